"""OpenCode has plug-ins and no hooks. Ours, `setup/opencode_plugin.js`, sends these payloads."""

from pathlib import PurePath

from provalume.agents.hooks.clients.codex import patched_paths
from provalume.agents.hooks.events import (
    AfterCommand,
    AfterEdit,
    AfterRead,
    BeforeCommand,
    Client,
    HookEvent,
    SessionStart,
    UserPrompt,
    denied_tool_use,
)
from provalume.model.values import Json, mapping, number, text

_SHELL = "bash"
_EDIT_TOOLS = ("edit", "write", "apply_patch")


def read(payload: Json) -> HookEvent | None:
    event, tool = text(payload, "hook_event_name"), text(payload, "tool_name")
    given, cwd = mapping(payload.get("tool_input")), text(payload, "cwd")
    if event == "SessionStart":
        return SessionStart()
    if event == "UserPromptSubmit":
        return UserPrompt(text(payload, "prompt"))
    if event == "PreToolUse" and tool == _SHELL and (command := text(given, "command")):
        return BeforeCommand(command, str(PurePath(cwd, text(given, "workdir"))))
    if event != "PostToolUse":
        return None
    if tool == "read":
        return AfterRead((text(given, "filePath"),))
    return finished_call(tool, given, mapping(payload.get("tool_response")), cwd)


def finished_call(
    tool: str, given: Json, result: Json, cwd: str
) -> AfterCommand | AfterEdit | None:
    """The command or the edit that a completed tool call was, if it was either."""
    if tool in _EDIT_TOOLS:
        path = text(given, "filePath")
        return AfterEdit((path,) if path else patched_paths(text(given, "patchText")))
    if tool != _SHELL or not (command := text(given, "command")):
        return None
    # After a time-out there is no status.
    status, output = number(mapping(result.get("metadata")), "exit"), text(result, "output")
    printed = "" if status is None or output == "(no output)" else output
    return AfterCommand(command, str(PurePath(cwd, text(given, "workdir"))), status, printed)


CLIENT = Client(
    "opencode",
    {
        "SessionStart": None,
        "UserPromptSubmit": None,
        "PreToolUse": _SHELL,
        "PostToolUse": "|".join((_SHELL, "read", *_EDIT_TOOLS)),
    },
    read,
    denied_tool_use,
)
