"""Codex: the payload has no exit status, so it is looked up in the transcript."""

import json
import re
from contextlib import suppress
from pathlib import Path

from provalume.agents.hooks.clients.files import tail
from provalume.agents.hooks.events import (
    AfterCommand,
    AfterEdit,
    BeforeCommand,
    Client,
    HookEvent,
    SessionStart,
    UserPrompt,
    denied_tool_use,
)
from provalume.model.values import Json, mapping, number, text
from provalume.text.patterns import lazy

_SEARCHED_BYTES = (256 << 10, 32 << 20)
_PATCHED = lazy(r"^\*\*\* (?:(?:Add|Update|Delete) File|Move to): (.+?)\r?$", re.MULTILINE)


def read(payload: Json) -> HookEvent | None:
    event, tool = text(payload, "hook_event_name"), text(payload, "tool_name")
    command, cwd = text(mapping(payload.get("tool_input")), "command"), text(payload, "cwd")
    if event in ("SessionStart", "SubagentStart"):
        return SessionStart(resumed=payload.get("source") == "resume")
    if event == "UserPromptSubmit":
        return UserPrompt(text(payload, "prompt"))
    if event == "PostToolUse" and tool == "apply_patch":
        return AfterEdit(patched_paths(command))
    if tool != "Bash" or not command:
        return None
    if event == "PreToolUse":
        return BeforeCommand(command, cwd)
    if event != "PostToolUse":
        return None
    item = _execution(text(payload, "transcript_path"), text(payload, "tool_use_id"))
    # After polling, the payload holds only the last chunk of the output.
    output = text(item, "aggregated_output") or text(payload, "tool_response")
    # The payload's directory may be the session's, and not the call's `workdir`.
    return AfterCommand(command, directory(text(item, "cwd"), cwd), exit_status(item), output)


def directory(named: str, start: str) -> str:
    """A directory as a transcript names it, by a path from `start` or by a URL."""
    if named.startswith("file://"):
        from urllib.parse import unquote

        named = re.sub("^/(?=[A-Za-z]:)", "", unquote(named.removeprefix("file://")))
    return str(Path(start, named)) if named else start


def patched_paths(patch: str) -> tuple[str, ...]:
    return tuple(dict.fromkeys(_PATCHED.findall(patch)))


def execution_in(line: Json) -> Json:
    """The finished command that a transcript's line describes, if it describes one."""
    said = mapping(line.get("payload"))
    item = mapping(said.get("item"))
    finished = said.get("type") == "item_completed" and item.get("type") == "CommandExecution"
    return item if finished else {}


def exit_status(item: Json) -> int | None:
    """Read a command's exit status from what the transcript says of it.

    The format is Codex's own and may change, so a pass needs both of its signs.
    """
    status = number(item, "exit_code")
    if item.get("status") == "completed" or (status and item.get("status") == "failed"):
        return status
    return None


def _execution(transcript: str, call: str) -> Json:
    wanted = json.dumps(call).encode()
    for most in _SEARCHED_BYTES if call else ():
        for line in reversed(tail(transcript, most).split(b"\n")):
            if wanted in line:
                with suppress(ValueError, RecursionError):
                    item = execution_in(mapping(json.loads(line)))
                    if item.get("id") == call:
                        return item
    return {}


CLIENT = Client(
    "codex",
    {
        "SessionStart": None,
        "SessionEnd": None,
        "SubagentStart": None,
        "UserPromptSubmit": None,
        "PreToolUse": "Bash",
        "PostToolUse": "Bash|apply_patch",
    },
    read,
    denied_tool_use,
)
