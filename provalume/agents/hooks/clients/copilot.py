"""Copilot CLI: every command "succeeds", and its exit status is the last line of its result."""

from provalume.agents.hooks.clients.codex import patched_paths
from provalume.agents.hooks.clients.files import json_object, tail
from provalume.agents.hooks.events import (
    AfterCommand,
    AfterEdit,
    AfterRead,
    BeforeCommand,
    BeforeCompaction,
    Client,
    HookEvent,
    SessionStart,
    UserPrompt,
)
from provalume.model.values import Json, mapping, text
from provalume.text.patterns import lazy

# Each tool has a name of its own, and Claude Code's name in a hook that is written in its style.
SHELL_TOOLS = ("bash", "powershell")
_READ_TOOLS = ("view", "read")
EDIT_TOOLS = ("create", "write", "edit", "apply_patch")
_KEPT_OF_SAVED = 200_000
_ENDED = lazy(r"<(?:shellId: \S{1,200} completed|exited) with exit code (\d{1,10})>")
_SAVED = lazy(r"Output too large to read at once \([^)\n]{1,20}\)\. Saved to: (.{1,4096})\n")


def normalise(payload: Json) -> Json:
    """Spell a payload in camel case, which names no event, as the other kind is spelt."""
    if "hook_event_name" in payload:
        return payload
    signs = {
        "toolResult": "PostToolUse",
        "error": "PostToolUseFailure",
        "toolName": "PreToolUse",
        "prompt": "UserPromptSubmit",
        "source": "SessionStart",
        "trigger": "PreCompact",
    }
    result = mapping(payload.get("toolResult"))
    return payload | {
        "hook_event_name": next((it for sign, it in signs.items() if sign in payload), ""),
        "session_id": payload.get("sessionId"),
        "tool_name": payload.get("toolName"),
        "tool_input": payload.get("toolArgs"),
        "tool_result": {
            "result_type": result.get("resultType"),
            "text_result_for_llm": result.get("textResultForLlm"),
        },
    }


def read(payload: Json) -> HookEvent | None:
    event, tool = text(payload, "hook_event_name"), text(payload, "tool_name").lower()
    if event == "SessionStart":
        return SessionStart(resumed=payload.get("source") == "resume")
    if event == "UserPromptSubmit":
        return UserPrompt(text(payload, "prompt"))
    if event == "PreCompact":
        return BeforeCompaction()
    given, result = payload.get("tool_input"), mapping(payload.get("tool_result"))
    command, cwd = text(json_object(given), "command"), text(payload, "cwd")
    if event == "PreToolUse" and tool in SHELL_TOOLS and command:
        return BeforeCommand(command, cwd)
    if event != "PostToolUse" or result.get("result_type") != "success":
        return None
    if tool in SHELL_TOOLS and command:
        status, output = ending(text(result, "text_result_for_llm"))
        return AfterCommand(command, cwd, status, _saved_output(output) or without_preview(output))
    if tool in _READ_TOOLS:
        return AfterRead((text(json_object(given), "path"),))
    return edit_event(given) if tool in EDIT_TOOLS else None


def edit_event(given: object) -> AfterEdit:
    """An edit names its path, or else is a patch: bare, or as its `input`."""
    named = json_object(given)
    if path := text(named, "path"):
        return AfterEdit((path,))
    patch = text(named, "input") or (given if isinstance(given, str) else "")
    return AfterEdit(patched_paths(patch))


def ending(result: str) -> tuple[int | None, str]:
    """The exit status and the output. A command that is still running has neither."""
    output, _, last = result.rstrip().rpartition("\n")
    found = _ENDED.fullmatch(last)
    return (int(found[1]), output) if found else (None, "")


def without_preview(output: str) -> str:
    """Nothing, if all that is left of a long output is its start and the client's own words."""
    return "" if _SAVED.match(output) else output


def _saved_output(output: str) -> str:
    found = _SAVED.match(output)
    # A command can print such a notice too, and must not have us read any file that it names.
    if not found or "-copilot-tool-output-" not in found[1].replace("\\", "/").rpartition("/")[2]:
        return ""
    return tail(found[1], _KEPT_OF_SAVED).decode(errors="replace")


def _deny(reason: str) -> Json:
    return {"permissionDecision": "deny", "permissionDecisionReason": reason}


def _add_context(_event: str, said: str) -> Json:
    return {"additionalContext": said}


CLIENT = Client(
    "copilot",
    # Events that are named in Claude Code's style take its matchers and its tools' names.
    {
        "SessionStart": None,
        "SessionEnd": None,
        "UserPromptSubmit": None,
        "PreCompact": None,
        "PreToolUse": "Bash|PowerShell",
        "PostToolUse": "Bash|PowerShell|Read|Edit|Write",
    },
    read,
    _deny,
    add_context=_add_context,
    normalise=normalise,
    runs_others_hooks=True,
)
