"""Memory for Pydantic AI: `Agent(..., capabilities=[ProvalumeCapability()])`."""

import copy
from asyncio import to_thread
from collections.abc import Awaitable, Callable
from typing import Any, Self, Unpack

from provalume.integrations._frameworks import requires
from provalume.integrations._frameworks.runs import AgentMemory, Options, Run
from provalume.integrations._frameworks.tool_results import text_of, with_details

with requires("pydantic-ai-slim"):
    from pydantic_ai import RunContext, ToolCallPart, ToolDefinition, ToolReturn
    from pydantic_ai.capabilities import AbstractCapability
    from pydantic_ai.exceptions import ApprovalRequired, CallDeferred, ToolFailed

__all__ = ["ProvalumeCapability"]


class ProvalumeCapability(AbstractCapability[Any]):
    """Briefs each run, and advises on and records its commands and edits.

    What it says reaches the model as data, and never with the application's authority.
    """

    authority = "none"

    def __init__(self, **options: Unpack[Options]) -> None:
        self._memory = AgentMemory("pydantic-ai", options)
        self._run: Run | None = None
        self._briefing = ""

    @classmethod
    def get_serialization_name(cls) -> None:
        """Its options are live objects, so it has no form in an agent's spec."""

    async def for_run(self, ctx: RunContext[Any]) -> Self:
        own = copy.copy(self)
        # A run with no prompt resumes after an approval, and would be held each time.
        own._run = await to_thread(self._memory.start, may_hold=ctx.prompt is not None)
        own._briefing = await to_thread(own._run.briefing, text_of(ctx.prompt))
        return own

    def get_instructions(self) -> str | None:
        return self._briefing or None

    async def wrap_tool_execute(
        self,
        ctx: RunContext[Any],
        *,
        call: ToolCallPart,
        tool_def: ToolDefinition,
        args: dict[str, Any],
        handler: Callable[[dict[str, Any]], Awaitable[Any]],
    ) -> Any:
        run, made = self._run, self._memory.tools.read(call.tool_name, args)
        if run is None or made is None:
            return await handler(args)
        if denial := await to_thread(run.denial, made):
            raise ToolFailed(denial)
        try:
            result = await handler(args)
        except (ApprovalRequired, CallDeferred):
            raise
        except Exception as error:
            await to_thread(run.record, made, error, call.tool_call_id)
            _advise(ctx, run)
            raise
        wrapped = isinstance(result, ToolReturn)
        ended = with_details(result.return_value, result.metadata) if wrapped else result
        await to_thread(run.record, made, ended, call.tool_call_id)
        _advise(ctx, run)
        return result


def _advise(ctx: RunContext[Any], run: Run) -> None:
    """Beside the result, which keeps its type."""
    if advice := run.advice():
        ctx.enqueue(advice)
