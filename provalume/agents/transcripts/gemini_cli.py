"""Gemini CLI's transcripts: a message is written again each time one of its calls moves on."""

from collections.abc import Iterator
from pathlib import Path, PurePath

from provalume.agents.hooks.clients.files import tail
from provalume.agents.hooks.clients.gemini_cli import EDIT_TOOLS, SHELL_TOOL, ending
from provalume.agents.hooks.events import AfterCommand, AfterEdit
from provalume.agents.transcripts.tool_calls import Setting, ToolCall
from provalume.model.events import mapping, text
from provalume.model.values import Json

_LONGEST_PATH = 4096


def started_in(line: Json, path: Path) -> str:
    """A conversation's directory, if this line opens one. It is kept in a file above the chats."""
    if not (text(line, "sessionId") and text(line, "projectHash")):
        return ""
    # A subagent's transcript is one folder deeper.
    named = (tail(str(it / ".project_root"), _LONGEST_PATH) for it in path.absolute().parents[:3])
    return next(filter(None, named), b"").decode(errors="replace").strip()


class Reader:
    client = "gemini-cli"

    def __init__(self, cwd: str) -> None:
        self._setting = Setting(cwd=cwd)
        self._ended: set[str] = set()

    def read(self, line: Json) -> Iterator[ToolCall]:
        if not self._setting.session:
            self._setting = self._setting._replace(session=text(line, "sessionId"))
        setting = self._setting._replace(model=text(line, "model"))
        for call in _objects(line.get("toolCalls")):
            name = text(call, "id")
            if name and name not in self._ended and (moment := _moment(call, setting.cwd)):
                self._ended.add(name)
                yield ToolCall(moment, name, setting, text(call, "timestamp"))


def _moment(call: Json, cwd: str) -> AfterCommand | AfterEdit | None:
    """None for a call that has not ended, was refused, or is no command or edit."""
    tool, given = text(call, "name"), mapping(call.get("args"))
    if call.get("status") != "success":
        return None
    if tool in EDIT_TOOLS:
        return AfterEdit((text(given, "file_path"),))
    if tool != SHELL_TOOL or not (command := text(given, "command")):
        return None
    replies = (mapping(it.get("functionResponse")) for it in _objects(call.get("result")))
    told = "".join(text(mapping(it.get("response")), "output") for it in replies)
    ended = ending({"llmContent": told, "returnDisplay": call.get("resultDisplay")})
    return AfterCommand(command, str(PurePath(cwd, text(given, "dir_path"))), *ended)


def _objects(value: object) -> list[Json]:
    return [mapping(it) for it in value] if isinstance(value, list) else []
