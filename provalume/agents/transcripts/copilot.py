"""Copilot CLI's transcripts: one line starts a call, and a later one completes it."""

from collections.abc import Iterator

from provalume.agents.hooks.clients.copilot import (
    EDIT_TOOLS,
    SHELL_TOOLS,
    edit_event,
    ending,
    without_preview,
)
from provalume.agents.hooks.events import AfterCommand, AfterEdit
from provalume.agents.transcripts.tool_calls import Setting, ToolCall
from provalume.model.events import mapping, text
from provalume.model.values import Json


class Reader:
    client = "copilot"

    def __init__(self) -> None:
        self._setting = Setting()
        self._calls: dict[str, ToolCall] = {}

    @staticmethod
    def started_in(line: Json) -> str:
        """A conversation's directory, if this line is of the kind that opens one."""
        context = mapping(mapping(line.get("data")).get("context"))
        return text(context, "cwd") if line.get("type") == "session.start" else ""

    def read(self, line: Json) -> Iterator[ToolCall]:
        kind, said = text(line, "type"), mapping(line.get("data"))
        name = text(said, "toolCallId")
        if kind in ("session.start", "session.resume", "session.context_changed"):
            self._move(text(said, "sessionId"), mapping(said.get("context", said)))
        elif kind == "tool.execution_start" and name and (moment := self._asked(said)):
            setting = self._setting._replace(model=text(said, "model"))
            self._calls[name] = ToolCall(moment, name, setting)
        elif kind == "tool.execution_complete":
            call = self._calls.pop(name, None)
            # A command that exits with an error is a success too. One that was refused is not.
            if call and said.get("success") is True:
                yield _with_result(call, mapping(said.get("result")))

    def _move(self, session: str, context: Json) -> None:
        if cwd := text(context, "cwd"):
            self._setting = Setting(self._setting.session or session, cwd, text(context, "branch"))

    def _asked(self, said: Json) -> AfterCommand | AfterEdit | None:
        tool, given = text(said, "toolName"), said.get("arguments")
        if tool in SHELL_TOOLS and (command := text(mapping(given), "command")):
            return AfterCommand(command, self._setting.cwd, None)
        return edit_event(given) if tool in EDIT_TOOLS else None


def _with_result(call: ToolCall, result: Json) -> ToolCall:
    if isinstance(call.moment, AfterEdit):
        return call
    # `content` also holds whatever hooks added.
    status, output = ending(text(result, "detailedContent") or text(result, "content"))
    ended = call.moment._replace(exit_code=status, output=without_preview(output))
    return call._replace(moment=ended)
