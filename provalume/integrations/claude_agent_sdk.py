"""Memory for the Claude Agent SDK: `options = with_memory(options)`."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any, Unpack, cast

from provalume import Advice, Conversation
from provalume.agents.hooks import events
from provalume.agents.hooks.clients.claude_code import CLIENT
from provalume.integrations._frameworks import requires
from provalume.integrations._frameworks.runs import AgentMemory, Options, Recent, guarded
from provalume.integrations._frameworks.tool_calls import ToolCall

with requires("claude-agent-sdk"):
    from anyio.to_thread import run_sync
    from claude_agent_sdk import ClaudeAgentOptions, HookMatcher

__all__ = ["with_memory"]

_TOOL_EVENTS = ("PreToolUse", "PostToolUse", "PostToolUseFailure")


def with_memory(options: ClaudeAgentOptions, /, **settings: Unpack[Options]) -> ClaudeAgentOptions:
    """A copy of `options` with Provalume's hooks after any that it has. `cwd` defaults to its."""
    if options.cwd:
        settings.setdefault("cwd", options.cwd)
    servers = options.mcp_servers if isinstance(options.mcp_servers, Mapping) else {}
    local = {name for name, server in servers.items() if server.get("type") == "sdk"}
    respond: Any = _Hooks(AgentMemory("claude-agent-sdk", settings), local).respond
    # The SDK has no SessionStart, so the briefing comes with the first prompt.
    matchers = {name: it for name, it in CLIENT.events.items() if name != "SessionStart"}
    matchers |= {name: f"^(?:{matchers[name]}|mcp__.*)$" for name in _TOOL_EVENTS}
    hooks = dict(cast("dict[Any, list[HookMatcher]]", options.hooks or {}))
    for name, matcher in {**matchers, "PreCompact": None}.items():
        hooks[name] = [*hooks.get(name, ()), HookMatcher(matcher=matcher, hooks=[respond])]
    return replace(options, hooks=hooks)


class _Listener:
    """The main model of a session, or one subagent."""

    def __init__(self, memory: AgentMemory, payload: Mapping[str, Any]) -> None:
        # Hooks from a settings file use the same id, so nothing is said or recorded twice.
        talk = memory.conversation(payload["session_id"], cwd=payload["cwd"])
        self.talk = talk.subagent(payload["agent_id"]) if talk and payload.get("agent_id") else talk
        self.run = memory.run_in(self.talk)
        self._briefed = False
        # After a line, the client reports the directory in which it ended.
        self._started_in: dict[str, str] = {}

    def tell(self, talk: Conversation, event: events.HookEvent | None, call_id: str) -> Advice:
        match event:
            case events.SessionStart():
                return Advice(talk.briefing(resumed=True))
            case events.UserPrompt(text) if not self._briefed:
                self._briefed = True
                return Advice(talk.briefing(text, resumed=True))
            case events.UserPrompt(text):
                return talk.prompt(text)
            case events.BeforeCommand(command, cwd):
                self._started_in[call_id] = cwd
                return talk.before(command, cwd=cwd)
            case events.AfterCommand(command, cwd, status, output):
                cwd = self._started_in.pop(call_id, cwd)
                return talk.after(
                    command, exit_code=status, output=output, cwd=cwd, call_id=call_id
                )
            case events.AfterEdit(paths):
                return talk.edited(*paths, call_id=call_id)
            case events.AfterRead(paths):
                return talk.read(*paths)
        return Advice()

    def tell_of_own_tool(self, call: ToolCall, payload: Mapping[str, Any]) -> Advice:
        if payload["hook_event_name"] == "PreToolUse":
            denial = self.run.denial(call)
            return Advice(denial, deny=bool(denial))
        failed = payload["hook_event_name"] == "PostToolUseFailure"
        result = RuntimeError(payload.get("error")) if failed else payload.get("tool_response")
        self.run.record(call, result, payload["tool_use_id"])
        return Advice(self.run.advice())


class _Hooks:
    def __init__(self, memory: AgentMemory, local_servers: set[str]) -> None:
        self._memory, self._local_servers = memory, local_servers
        self._listeners: Recent[_Listener] = Recent()

    async def respond(self, payload: dict[str, Any], *_: object) -> dict[str, Any]:
        with guarded():
            advice = await run_sync(self._advice, payload)
            if advice.deny:
                return CLIENT.deny(advice.text)
            if advice:
                return events.with_context(payload["hook_event_name"], advice.text)
        return {}

    def _advice(self, payload: dict[str, Any]) -> Advice:
        who = (payload["session_id"], payload.get("agent_id"))
        listener = self._listeners.get(who, lambda: _Listener(self._memory, payload))
        if listener.talk is None:
            return Advice()
        if payload["hook_event_name"] == "PreCompact":
            listener.talk.compacted()
        if call := self._own_tool_call(payload):
            return listener.tell_of_own_tool(call, payload)
        return listener.tell(listener.talk, CLIENT.read(payload), payload.get("tool_use_id", ""))

    def _own_tool_call(self, payload: Mapping[str, Any]) -> ToolCall | None:
        """A tool of another process may work on another machine, so it must be named in full."""
        name, tools = payload.get("tool_name", ""), self._memory.tools
        server, _, tool = name.removeprefix("mcp__").partition("__")
        if name in tools.shells or name in tools.editors:
            return tools.read(name, payload["tool_input"])
        return tools.read(tool, payload["tool_input"]) if server in self._local_servers else None
