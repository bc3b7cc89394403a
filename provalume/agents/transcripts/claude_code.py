"""Claude Code's transcripts: a call is in one message, and its result in a later one."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from provalume.agents.hooks.clients.claude_code import (
    EDIT_TOOLS,
    SHELL_TOOLS,
    edit_event,
    failure,
    success,
)
from provalume.agents.hooks.events import AfterCommand, AfterEdit
from provalume.agents.transcripts.tool_calls import Setting, ToolCall
from provalume.model.events import mapping, text
from provalume.model.values import Json

_ONE_COMMAND = re.compile(r"(?:cd [^;&|\n]+&&)?(?:[^;&|\n]|>&)+")


class _Call(NamedTuple):
    # An edit, or the input of a shell call.
    asked: AfterEdit | Json
    setting: Setting


class Reader:
    client = "claude-code"

    def __init__(self) -> None:
        self._calls: dict[str, _Call] = {}

    @staticmethod
    def started_in(line: Json) -> str:
        """A conversation's directory, if this line is of the kind that opens one."""
        is_message = line.get("type") in ("user", "assistant") and text(line, "sessionId")
        return text(line, "cwd") if is_message else ""

    def read(self, line: Json) -> Iterator[ToolCall]:
        for block in _blocks(mapping(line.get("message"))):
            if line.get("type") == "assistant" and block.get("type") == "tool_use":
                self._open(line, block)
            elif line.get("type") == "user" and block.get("type") == "tool_result":
                yield from self._close(line, block)

    def _open(self, line: Json, block: Json) -> None:
        tool, given = text(block, "name"), mapping(block.get("input"))
        if tool in EDIT_TOOLS or (tool in SHELL_TOOLS and text(given, "command")):
            # A fork copies its parent's lines, and says whose they were.
            session = text(line, "requestSessionId") or text(line, "sessionId")
            branch, model = text(line, "gitBranch"), text(line["message"], "model")
            setting = Setting(session, text(line, "cwd"), "" if branch == "HEAD" else branch, model)
            asked = given if tool in SHELL_TOOLS else edit_event(given)
            self._calls[text(block, "id")] = _Call(asked, setting)

    def _close(self, line: Json, block: Json) -> Iterator[ToolCall]:
        name = text(block, "tool_use_id")
        if not name or name not in self._calls:
            return
        asked, setting = self._calls.pop(name)
        if isinstance(asked, AfterEdit):
            if not block.get("is_error"):
                yield ToolCall(asked, name, setting)
            return
        if ended := _ending(asked, block, line.get("toolUseResult")):
            yield ToolCall(AfterCommand(asked["command"], setting.cwd, *ended), name, setting)
        # Calls that were made together run in turn, each from where the last one ended.
        for other, call in self._calls.items() if text(line, "cwd") else ():
            self._calls[other] = call._replace(setting=call.setting._replace(cwd=line["cwd"]))


def _ending(given: Json, block: Json, response: object) -> tuple[int | None, str] | None:
    """None for a command that was denied, and so never ran."""
    said = text(block, "content") or "\n".join(text(it, "text") for it in _blocks(block))
    if block.get("is_error"):
        return failure(said) if said.startswith("Exit code ") else None
    if given.get("run_in_background"):
        return None, ""
    if isinstance(response, dict) and "stdout" in response:
        return success(response)
    # Older releases keep only the text of a subagent's result. It does not show that a `grep`
    # at the end of a chain made a success of its failure, and shows a time-out only in words.
    plain = _ONE_COMMAND.fullmatch(given["command"].strip()) and "background" not in said[:300]
    return 0 if plain and block.get("is_error") is False else None, said


def _blocks(holder: Json) -> list[Json]:
    content = holder.get("content")
    return [it for it in content if isinstance(it, dict)] if isinstance(content, list) else []
