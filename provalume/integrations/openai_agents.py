"""Memory for the OpenAI Agents SDK: `agent = with_memory(agent)`."""

import copy
import inspect
import json
import shlex
import weakref
from asyncio import to_thread
from collections.abc import Awaitable, Callable
from contextlib import suppress
from dataclasses import dataclass, replace
from threading import Lock
from typing import Any, TypeVar, Unpack

from provalume.integrations._frameworks import requires
from provalume.integrations._frameworks.runs import AgentMemory, Options, Run, guarded, joined
from provalume.integrations._frameworks.tool_calls import FileCall, ShellCall, ToolCall
from provalume.integrations._frameworks.tool_results import Outcome, text_of

with requires("openai-agents"):
    import agents
    from agents import ToolGuardrailFunctionOutput as Verdict

__all__ = ["with_memory"]

_Context = TypeVar("_Context")


def with_memory(
    agent: agents.Agent[_Context], /, **options: Unpack[Options]
) -> agents.Agent[_Context]:
    """A clone of `agent` that has memory, as have the agents that are listed as its handoffs."""
    return _clone(agent, AgentMemory("openai-agents", options), {})


def _clone(
    agent: agents.Agent[Any], memory: AgentMemory, done: dict[int, agents.Agent[Any]]
) -> agents.Agent[Any]:
    if isinstance(getattr(agent.instructions, "__self__", None), _Adapter):
        return agent
    if id(agent) not in done:
        adapter = _Adapter(memory, agent.instructions)
        tools = [adapter.watched(tool) for tool in agent.tools]
        done[id(agent)] = clone = agent.clone(instructions=adapter.instructions, tools=tools)
        clone.handoffs = [
            _clone(it, memory, done) if isinstance(it, agents.Agent) else it
            for it in agent.handoffs
        ]
    return done[id(agent)]


async def _resolved(value: Any) -> Any:
    return await value if inspect.isawaitable(value) else value


@dataclass
class _Turns:
    """One agent's turns in one run. It holds its `anchor`, whose id must not be used again."""

    anchor: object
    run: Run
    briefing: str | None = None


class _Adapter:
    def __init__(self, memory: AgentMemory, instructions: Any) -> None:
        self._memory, self._instructions = memory, instructions
        self._turns: dict[int, _Turns] = {}
        self._lock = Lock()

    async def instructions(
        self, context: agents.RunContextWrapper[Any], agent: agents.Agent[Any]
    ) -> Any:
        own = self._instructions
        own = await _resolved(own(context, agent)) if callable(own) else own
        with guarded():
            turns = await to_thread(self._turns_of, context, may_hold=True)
            if turns.briefing is None:
                asked = [it for it in context.turn_input if it.get("role") == "user"]
                task = text_of(asked[-1].get("content")) if asked else ""
                turns.briefing = await to_thread(turns.run.briefing, task)
            return joined(own, turns.briefing) or own
        return own

    def watched(self, tool: agents.Tool) -> agents.Tool:
        if isinstance(tool, agents.FunctionTool) and self._memory.tools.may_matter(tool.name):
            # Guardrails leave the tool's own approval, time-out and error handling as they are.
            tool = copy.copy(tool)
            before: Any = agents.ToolInputGuardrail(self._before_function, "provalume")
            after: Any = agents.ToolOutputGuardrail(self._after_function, "provalume")
            tool.tool_input_guardrails = [*(tool.tool_input_guardrails or ()), before]
            tool.tool_output_guardrails = [*(tool.tool_output_guardrails or ()), after]
        elif self._memory.tools.shells.get(tool.name, "") is None:
            return tool
        elif isinstance(tool, agents.ShellTool) and (execute := tool.executor):
            return replace(tool, executor=lambda request: self._shell(execute, request))
        elif isinstance(tool, agents.LocalShellTool):
            start = tool.executor
            return replace(tool, executor=lambda request: self._local_shell(start, request))
        elif isinstance(tool, agents.ApplyPatchTool):
            return replace(tool, editor=_Editor(tool.editor, self._run))
        return tool

    def _turns_of(self, context: agents.RunContextWrapper[Any], *, may_hold: bool) -> _Turns:
        # A run has no id. Its contexts share `usage`, but so do those of an agent used as a tool.
        anchor = getattr(context, "_tool_invocations", context.usage)
        with self._lock:
            if id(anchor) not in self._turns:
                self._turns[id(anchor)] = _Turns(anchor, self._memory.start(may_hold=may_hold))
                weakref.finalize(context.usage, self._turns.pop, id(anchor), None)
            return self._turns[id(anchor)]

    async def _run(self, context: agents.RunContextWrapper[Any]) -> Run:
        # A run that starts with a tool resumes after an approval, and would be held each time.
        return (await to_thread(self._turns_of, context, may_hold=False)).run

    def _function_call(self, data: agents.ToolInputGuardrailData) -> ToolCall | None:
        with suppress(ValueError, RecursionError):
            arguments = json.loads(data.context.tool_arguments)
            return self._memory.tools.read(data.context.tool_name, arguments)
        return None

    async def _before_function(self, data: agents.ToolInputGuardrailData) -> Verdict:
        run, call = await self._run(data.context), self._function_call(data)
        denial = await to_thread(run.denial, call) if call else ""
        return Verdict.reject_content(denial) if denial else Verdict.allow()

    async def _after_function(self, data: agents.ToolOutputGuardrailData) -> Verdict:
        run = await self._run(data.context)
        if call := self._function_call(data):
            await to_thread(run.record, call, data.output, data.context.tool_call_id)
        # An image would be lost as text, so the advice waits for the next result.
        media = isinstance(
            data.output, list | agents.ToolOutputImage | agents.ToolOutputFileContent
        )
        if media or not (advice := run.advice()):
            return Verdict.allow()
        # To replace a result is the one way in which a guardrail can add to it.
        shown = data.output.text if isinstance(data.output, agents.ToolOutputText) else data.output
        return Verdict.reject_content(joined(str(shown), advice))

    async def _shell(self, execute: Any, request: agents.ShellCommandRequest) -> Any:
        run, action = await self._run(request.ctx_wrapper), request.data.action
        call = ShellCall(tuple(action.commands))
        if denial := await to_thread(run.denial, call):
            refused = agents.ShellCallOutcome("exit", exit_code=126)
            return agents.ShellResult([agents.ShellCommandOutput(stderr=denial, outcome=refused)])
        result = await _recorded_if_raised(run, call, lambda: execute(request))
        if not isinstance(result, agents.ShellResult):
            await to_thread(run.record, call, result, request.data.call_id)
            return joined(str(result), run.advice())
        with guarded():
            await to_thread(_record_each, run, request.data, result)
            return _with_advice(result, run, action.max_output_length)
        return result

    async def _local_shell(self, execute: Any, request: agents.LocalShellCommandRequest) -> Any:
        run, action = await self._run(request.ctx_wrapper), request.data.action
        call = ShellCall((shlex.join(action.command),), action.working_directory or "")
        if denial := await to_thread(run.denial, call):
            return denial
        result = await _recorded_if_raised(run, call, lambda: execute(request))
        await to_thread(run.record, call, result, request.data.call_id)
        return joined(result, run.advice())


async def _recorded_if_raised(run: Run, call: ShellCall, execute: Callable[[], Any]) -> Any:
    try:
        return await _resolved(execute())
    except Exception as error:
        await to_thread(run.record, call, error)
        raise


def _record_each(run: Run, data: agents.ShellCallData, result: agents.ShellResult) -> None:
    """An output belongs to the command that it names, or if all have one, to that in its place."""
    commands = data.action.commands
    for place, entry in enumerate(result.output):
        command = commands[place] if len(commands) == len(result.output) else None
        if command := entry.command if entry.command in commands else command:
            ended = Outcome(entry.exit_code, text_of([entry.stdout, entry.stderr]))
            outcome = ended if entry.outcome.type == "exit" else Outcome()
            run.record(ShellCall((command,)), outcome, f"{data.call_id} {place}")


def _with_advice(result: agents.ShellResult, run: Run, limit: int | None) -> agents.ShellResult:
    if not result.output or not (advice := run.advice()):
        return result
    entries = list(result.output)
    if limit or result.max_output_length:  # The SDK keeps only the start of the output.
        entries[0] = replace(entries[0], stdout=joined(advice, entries[0].stdout))
    else:
        entries[-1] = replace(entries[-1], stdout=joined(entries[-1].stdout, advice))
    return replace(result, output=entries)


class _Editor:
    """The user's `ApplyPatchEditor`, with each change recorded."""

    def __init__(self, editor: Any, run_of: Callable[[Any], Awaitable[Run]]) -> None:
        self._editor, self._run_of = editor, run_of

    async def _apply(self, operation: agents.ApplyPatchOperation) -> Any:
        result = await _resolved(getattr(self._editor, operation.type)(operation))
        done = agents.ApplyPatchResult(output=result) if isinstance(result, str | None) else result
        if operation.ctx_wrapper is None or getattr(done, "status", None) == "failed":
            return result
        run = await self._run_of(operation.ctx_wrapper)
        paths = tuple(filter(None, (operation.path, operation.move_to)))
        await to_thread(run.record, FileCall(paths), result)
        if isinstance(done, agents.ApplyPatchResult) and (advice := run.advice()):
            return replace(done, output=joined(done.output or "", advice))
        return result

    create_file = update_file = delete_file = _apply
