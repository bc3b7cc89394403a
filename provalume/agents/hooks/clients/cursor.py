"""Cursor, from its documentation: a result is a string of JSON, and a failure has no status."""

from pathlib import PurePath

from provalume.agents.hooks.clients.files import json_object
from provalume.agents.hooks.events import (
    AfterCommand,
    AfterEdit,
    AfterRead,
    BeforeCommand,
    BeforeCompaction,
    Client,
    HookEvent,
    SessionStart,
)
from provalume.model.values import Json, number, text, texts

_EDIT_TOOLS = ("Write", "Delete")


def normalise(payload: Json) -> Json:
    """Only a command's payload has a directory. An event may be spelt as Claude Code spells it."""
    event = text(payload, "hook_event_name")
    return payload | {
        "hook_event_name": event[:1].lower() + event[1:],
        "session_id": text(payload, "conversation_id") or text(payload, "session_id"),
        "cwd": text(payload, "cwd") or "".join(texts(payload, "workspace_roots")[:1]),
    }


def read(payload: Json) -> HookEvent | None:
    # A prompt's hook can add no context, so prompts are not read.
    event, tool = text(payload, "hook_event_name"), text(payload, "tool_name")
    given = json_object(payload.get("tool_input"))
    if event == "sessionStart":
        return SessionStart()
    if event == "preCompact":
        return BeforeCompaction()
    if event == "postToolUse" and tool in ("Read", *_EDIT_TOOLS):
        paths = (text(given, "file_path") or text(given, "path"),)
        return AfterRead(paths) if tool == "Read" else AfterEdit(paths)
    command = text(given, "command")
    cwd = str(PurePath(text(payload, "cwd"), text(given, "working_directory")))
    if tool != "Shell" or not command:
        return None
    if event == "preToolUse":
        return BeforeCommand(command, cwd)
    if event == "postToolUse":
        result = json_object(payload.get("tool_output"))
        printed = (text(result, it) for it in ("output", "stdout", "stderr"))
        status = None if given.get("is_background") else number(result, "exitCode")
        return AfterCommand(command, cwd, status, "\n".join(filter(None, printed)))
    if event == "postToolUseFailure" and payload.get("failure_type") != "permission_denied":
        ended = payload.get("failure_type") == "error" and not payload.get("is_interrupt")
        return AfterCommand(command, cwd, None, text(payload, "error_message") if ended else "")
    return None


def _deny(reason: str) -> Json:
    return {"permission": "deny", "agent_message": reason}


def _add_context(_event: str, said: str) -> Json:
    return {"additional_context": said}


CLIENT = Client(
    "cursor",
    {
        "sessionStart": None,
        "sessionEnd": None,
        "preCompact": None,
        "preToolUse": "Shell",
        "postToolUse": "|".join(("Shell", "Read", *_EDIT_TOOLS)),
        "postToolUseFailure": "Shell",
    },
    read,
    _deny,
    hears_before=False,
    add_context=_add_context,
    normalise=normalise,
    runs_others_hooks=True,
)
