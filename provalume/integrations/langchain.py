"""Memory for LangChain and LangGraph: `create_agent(..., middleware=[ProvalumeMiddleware()])`."""

from asyncio import to_thread
from collections.abc import Awaitable, Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Annotated, Any, Unpack
from uuid import uuid4

from provalume.integrations._frameworks import requires
from provalume.integrations._frameworks.runs import (
    AgentMemory,
    Options,
    Recent,
    Run,
    guarded,
    joined,
)
from provalume.integrations._frameworks.shell_session import ShellSession
from provalume.integrations._frameworks.tool_calls import ShellCall, ToolCall
from provalume.integrations._frameworks.tool_results import text_of, with_details

with requires("langchain"):
    from langchain.agents.middleware import AgentMiddleware, AgentState, ModelRequest
    from langchain.agents.middleware.types import PrivateStateAttr
    from langchain_core.messages import HumanMessage, ToolMessage
    from langgraph.errors import GraphBubbleUp
    from langgraph.prebuilt.tool_node import ToolCallRequest, ToolNode
    from langgraph.types import Command

__all__ = ["ProvalumeMiddleware"]

_BRIEFING_ID = "provalume-"


class _State(AgentState[Any]):
    provalume_run: Annotated[str, PrivateStateAttr]
    provalume_briefing: Annotated[str, PrivateStateAttr]


@dataclass
class _Thread:
    run: Run
    session: ShellSession | None = None


class ProvalumeMiddleware(AgentMiddleware[_State, Any]):
    """Briefs each run of a `create_agent` agent, and advises on and records its tool calls.

    A graph of your own takes `tool_node`, and `briefing_node` before its model's first turn.
    """

    state_schema = _State

    def __init__(self, **options: Unpack[Options]) -> None:
        super().__init__()
        self._memory = AgentMemory("langchain", options)
        self._threads: Recent[_Thread] = Recent()

    def tool_node(self, tools: Sequence[Any], **options: Any) -> ToolNode:
        """A `ToolNode` with memory. Without `briefing_node`, its first result has the briefing."""
        wrappers: Any = {"wrap_tool_call": self.wrap_tool_call}
        wrappers["awrap_tool_call"] = self.awrap_tool_call
        return ToolNode(tools, **wrappers, **options)

    def briefing_node(self, state: Any) -> dict[str, Any]:
        """A node that adds the briefing to `messages`, and on later turns only what is new."""
        messages = _messages(state)
        run_id = _history_id(messages) or str(uuid4())
        said = self._thread(run_id).run.briefing(_task(messages), resumed=True)
        message = HumanMessage(said, id=f"{_BRIEFING_ID}{run_id} {uuid4()}")
        return {"messages": [message] if said else []}

    def before_agent(self, state: _State, runtime: Any) -> dict[str, Any]:
        run_id = str(uuid4())
        briefing = self._thread(run_id).run.briefing(_task(_messages(state)))
        return {"provalume_run": run_id, "provalume_briefing": briefing}

    async def abefore_agent(self, state: _State, runtime: Any) -> dict[str, Any]:
        return await to_thread(self.before_agent, state, runtime)

    def wrap_model_call(self, request: ModelRequest[Any], handler: Callable[[Any], Any]) -> Any:
        return handler(_briefed(request))

    async def awrap_model_call(
        self, request: ModelRequest[Any], handler: Callable[[Any], Awaitable[Any]]
    ) -> Any:
        return await handler(_briefed(request))

    def wrap_tool_call(self, request: ToolCallRequest, handler: Callable[[Any], Any]) -> Any:
        step = self._step(request)
        if denial := step.denial():
            return denial
        try:
            result = handler(request)
        except Exception as error:
            step.raised(error)
            raise
        return step.returned(result)

    async def awrap_tool_call(
        self, request: ToolCallRequest, handler: Callable[[Any], Awaitable[Any]]
    ) -> Any:
        step = await to_thread(self._step, request)
        if denial := await to_thread(step.denial):
            return denial
        try:
            result = await handler(request)
        except Exception as error:
            await to_thread(step.raised, error)
            raise
        return await to_thread(step.returned, result)

    def _thread(self, run_id: str) -> _Thread:
        return self._threads.get(run_id, lambda: _Thread(self._memory.start(run_id)))

    def _step(self, request: ToolCallRequest) -> "_Step":
        with guarded():
            thread, asked = self._thread_of(request.state), request.tool_call
            call = self._memory.tools.read(asked["name"], asked["args"])
            return _Step(request, thread.run, call, self._session(thread, request))
        return _Step(request, self._memory.run_in(None), None, None)

    def _thread_of(self, state: Any) -> _Thread:
        messages = _messages(state)

        def late_start() -> _Thread:
            run = self._memory.start(run_id)
            run.keep(run.briefing(_task(messages), resumed=True))
            return _Thread(run)

        run_id = _value(state, "provalume_run") or _history_id(messages) or str(uuid4())
        return self._threads.get(run_id, late_start)

    def _session(self, thread: _Thread, request: ToolCallRequest) -> ShellSession | None:
        """The shell of `ShellToolMiddleware`, if this is its tool. Only it can be restarted."""
        shell = getattr(_value(request.state, "shell_session_resources"), "session", None)
        if shell is None or "restart" not in getattr(request.tool, "args", ()):
            return None
        start = getattr(shell, "_workspace", None) or self._memory.cwd or ""
        thread.session = thread.session or ShellSession(str(Path(start).resolve()))
        return thread.session


class _Step:
    """One tool call, from before it is made to its result."""

    def __init__(
        self,
        request: ToolCallRequest,
        run: Run,
        call: ToolCall | None,
        session: ShellSession | None,
    ) -> None:
        self._asked, self._run, self._call, self._session = request.tool_call, run, call, session
        if session and isinstance(call, ShellCall):
            self._call = call._replace(cwd=session.directory_for(call.commands[0]) or "")

    def denial(self) -> ToolMessage | None:
        if not (self._call and (denial := self._run.denial(self._call))):
            return None
        text, asked = joined(denial, self._run.advice()), self._asked
        return ToolMessage(text, tool_call_id=asked["id"], name=asked["name"], status="error")

    def raised(self, error: Exception) -> None:
        if not isinstance(error, GraphBubbleUp):  # That is a pause for a person's answer.
            self._record(error)

    def returned(self, result: Any) -> Any:
        """The result with any advice. A `Command` has its message among its updates."""
        with guarded():
            if isinstance(result, ToolMessage):
                return self._advised(result)
            if isinstance(result, Command) and isinstance(result.update, dict):
                said = [self._advised(it) for it in result.update.get("messages", ())]
                if said:
                    return replace(result, update=result.update | {"messages": said})
        return result

    def _advised(self, message: Any) -> Any:
        if not isinstance(message, ToolMessage) or message.tool_call_id != self._asked["id"]:
            return message
        ended = with_details(message.content, message.artifact)
        failed = message.status == "error" and ended is message.content
        self._record(RuntimeError(text_of(ended)) if failed else ended)
        self._follow(message.artifact)
        if not (advice := self._run.advice()):
            return message
        content = message.content
        more = joined(content, advice) if isinstance(content, str) else [*content, advice]
        return message.model_copy(update={"content": more})

    def _record(self, result: object) -> None:
        call, session = self._call, self._session
        # The directory may be unknown, or another call of the same turn may have changed it.
        if session and isinstance(call, ShellCall):
            call = call if session.directory_for(call.commands[0]) == call.cwd else None
        if call:
            self._run.record(call, result, self._asked["id"] or "")

    def _follow(self, artifact: Any) -> None:
        if self._session is None:
            return
        if self._asked["args"].get("restart") or (artifact or {}).get("timed_out"):
            self._session.restart()
        elif isinstance(self._call, ShellCall):
            self._session.follow(self._call.commands[0])


def _value(state: Any, name: str) -> Any:
    return state.get(name) if isinstance(state, Mapping) else getattr(state, name, None)


def _messages(state: Any) -> list[Any]:
    return state if isinstance(state, list) else list(_value(state, "messages") or ())


def _is_briefing(message: Any) -> bool:
    return str(getattr(message, "id", "")).startswith(_BRIEFING_ID)


def _task(messages: Sequence[Any]) -> str:
    asked = [it for it in messages if isinstance(it, HumanMessage) and not _is_briefing(it)]
    return text_of(asked[-1].content) if asked else ""


def _history_id(messages: Sequence[Any]) -> str:
    """A plain graph keeps what it was told in its messages, so they are one conversation.

    It is known by the first that came from the model or from us. A person's may be used again.
    """
    for message in messages:
        if _is_briefing(message):
            return str(message.id).removeprefix(_BRIEFING_ID).rpartition(" ")[0]
        if getattr(message, "tool_calls", None):
            return str(message.id or message.tool_calls[0]["id"] or "")
    return ""


def _briefed(request: ModelRequest[Any]) -> ModelRequest[Any]:
    """The briefing goes into each request and not into the history, where it would pile up."""
    if not (briefing := request.state.get("provalume_briefing")):
        return request
    messages = list(request.messages)
    place = next((i for i, it in enumerate(messages) if it.type != "system"), len(messages))
    messages.insert(place, HumanMessage(str(briefing)))
    return request.override(messages=messages)
