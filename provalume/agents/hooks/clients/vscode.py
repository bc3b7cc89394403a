"""VS Code, from its documentation: no exit status is given, so only the output can show one."""

from provalume.agents.hooks.clients.codex import patched_paths
from provalume.agents.hooks.events import (
    AfterCommand,
    AfterEdit,
    AfterRead,
    BeforeCommand,
    BeforeCompaction,
    Client,
    HookEvent,
    SessionStart,
    denied_tool_use,
)
from provalume.model.values import Json, mapping, text, texts

# The documentation and the editor do not name the tools alike.
_SHELL_TOOLS = ("run_in_terminal", "runTerminalCommand")
_EDIT_TOOLS = (
    "create_file",
    "replace_string_in_file",
    "multi_replace_string_in_file",
    "insert_edit_into_file",
    "apply_patch",
    "createFile",
    "editFiles",
)


def normalise(payload: Json) -> Json:
    """The common fields are documented in two spellings."""
    camel = {"hook_event_name": "hookEventName", "session_id": "sessionId"}
    return {name: payload.get(it) for name, it in camel.items()} | payload


def read(payload: Json) -> HookEvent | None:
    # A prompt's hook is not documented to add context, so prompts are not read.
    event, tool = text(payload, "hook_event_name"), text(payload, "tool_name")
    given = mapping(payload.get("tool_input"))
    if event in ("SessionStart", "SubagentStart"):
        return SessionStart()
    if event == "PreCompact":
        return BeforeCompaction()
    if event == "PostToolUse" and tool == "read_file":
        return AfterRead(_paths(given))
    if event == "PostToolUse" and tool in _EDIT_TOOLS:
        return AfterEdit(_paths(given))
    command, cwd = text(given, "command"), text(payload, "cwd")
    if tool not in _SHELL_TOOLS or not command:
        return None
    if event == "PreToolUse":
        return BeforeCommand(command, cwd)
    if event != "PostToolUse":
        return None
    unfinished = given.get("isBackground") or given.get("mode") == "async"
    return AfterCommand(command, cwd, None, "" if unfinished else text(payload, "tool_response"))


def _paths(given: Json) -> tuple[str, ...]:
    several = given.get("replacements")
    edits = [given, *map(mapping, several if isinstance(several, list) else ())]
    named = [text(it, "filePath") or text(it, "path") for it in edits]
    named += [*texts(given, "files"), *patched_paths(text(given, "input"))]
    return tuple(dict.fromkeys(filter(None, named)))


CLIENT = Client(
    "vscode",
    # It ignores matchers.
    dict.fromkeys(("SessionStart", "SubagentStart", "PreCompact", "PreToolUse", "PostToolUse")),
    read,
    denied_tool_use,
    normalise=normalise,
    runs_others_hooks=True,
)
