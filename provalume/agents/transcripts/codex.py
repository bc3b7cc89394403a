"""Codex's transcripts. Newer ones list each finished item; older ones only what the model read."""

import re
import shlex
from collections.abc import Iterator

from provalume.agents.hooks.clients.codex import directory, execution_in, exit_status, patched_paths
from provalume.agents.hooks.clients.files import json_object
from provalume.agents.hooks.events import AfterCommand, AfterEdit
from provalume.agents.transcripts.tool_calls import Setting, ToolCall
from provalume.conversation.recorder import LONGEST_OUTPUT
from provalume.model.events import mapping, number, text, texts
from provalume.model.values import Json
from provalume.text.plain_text import clip

_SHELL_TOOLS = ("exec_command", "shell_command", "shell")
_SHELL = re.compile(r"(?:.*[/\\])?(?:(?:ba|z|da|k)?sh|pwsh|powershell)(?:\.exe)?", re.IGNORECASE)
_EXITED = re.compile(r"^(?:Exit code:|Process exited with code) (-?\d{1,10})$", re.MULTILINE)
_RUNNING = re.compile(r"^Process running with session ID (\d{1,18})$", re.MULTILINE)


class Reader:
    client = "codex"

    def __init__(self) -> None:
        self._setting = Setting()
        # Calls that have not ended, by their id; those left running, by process; and their polls.
        self._calls: dict[str, ToolCall] = {}
        self._running: dict[int | None, str] = {}
        self._polls: dict[str, str] = {}

    @staticmethod
    def started_in(line: Json) -> str:
        """A conversation's directory, if this line is of the kind that opens one."""
        opens = line.get("type") == "session_meta"
        return text(mapping(line.get("payload")), "cwd") if opens else ""

    def read(self, line: Json) -> Iterator[ToolCall]:
        said, step = mapping(line.get("payload")), None
        if line.get("type") == "session_meta" and not self._setting.session:
            session = text(said, "session_id") or text(said, "id")
            branch = text(mapping(said.get("git")), "branch")
            self._setting = Setting(session, text(said, "cwd"), branch)
        elif line.get("type") == "turn_context":
            cwd = text(said, "cwd") or self._setting.cwd
            self._setting = self._setting._replace(cwd=cwd, model=text(said, "model"))
        elif said.get("type") == "item_completed":
            step = self._item(line, mapping(said.get("item")))
        elif said.get("type") in ("function_call", "custom_tool_call"):
            self._open(said)
        elif said.get("type") in ("function_call_output", "custom_tool_call_output"):
            step = self._close(said)
        if step and step.call:
            self._calls.pop(step.call, None)
            yield step

    def _item(self, line: Json, item: Json) -> ToolCall | None:
        if item.get("type") == "FileChange" and item.get("status") == "completed":
            paths = tuple(mapping(item.get("changes")))
            return ToolCall(AfterEdit(paths), text(item, "id"), self._setting)
        if command := _spelt(texts(execution_in(line), "command")):
            cwd = directory(text(item, "cwd"), self._setting.cwd)
            ran = AfterCommand(command, cwd, exit_status(item), text(item, "aggregated_output"))
            return ToolCall(ran, text(item, "id"), self._setting)
        return None

    def _open(self, said: Json) -> None:
        tool, call, given = (
            text(said, "name"),
            text(said, "call_id"),
            json_object(text(said, "arguments")),
        )
        words = texts(given, "command")
        command = text(given, "cmd") or text(given, "command") or _spelt(words)
        cwd = directory(text(given, "workdir"), self._setting.cwd)
        if tool == "apply_patch" or (tool in _SHELL_TOOLS and words[:1] == ["apply_patch"]):
            patch = text(said, "input") or text(given, "input") or "".join(words[1:])
            setting = self._setting._replace(cwd=cwd)
            self._calls[call] = ToolCall(AfterEdit(patched_paths(patch)), call, setting)
        elif tool in _SHELL_TOOLS and command:
            self._calls[call] = ToolCall(AfterCommand(command, cwd, None), call, self._setting)
        elif tool == "write_stdin" and (polled := self._running.get(number(given, "session_id"))):
            self._polls[call] = polled
            if text(given, "chars"):
                # What was typed into it decides how it ends, and the command no longer does.
                self._calls.pop(polled, None)

    def _close(self, said: Json) -> ToolCall | None:
        call = self._polls.pop(text(said, "call_id"), text(said, "call_id"))
        if (step := self._calls.pop(call, None)) is None:
            return None
        status, process, output = _result(said)
        if isinstance(step.moment, AfterEdit):
            return step if status == 0 else None
        output = clip(step.moment.output + output, LONGEST_OUTPUT)
        step = step._replace(moment=step.moment._replace(exit_code=status, output=output))
        if process is not None:
            self._calls[call], self._running[process] = step, call
        # With neither a status nor a process, it was refused.
        return None if status is None else step


def _result(said: Json) -> tuple[int | None, int | None, str]:
    """The exit status, the process if it is still running, and the output."""
    if "metadata" in (wrapped := json_object(text(said, "output"))):
        return number(mapping(wrapped["metadata"]), "exit_code"), None, text(wrapped, "output")
    # Only the header is the client's. A command can print anything.
    header, divided, output = text(said, "output").partition("\nOutput:")
    status, process = (it.search(header if divided else "") for it in (_EXITED, _RUNNING))
    return (
        int(status[1]) if status else None,
        int(process[1]) if process else None,
        output.removeprefix("\n"),
    )


def _spelt(words: list[str]) -> str:
    """The line that a shell was given, or else the words as a line."""
    wrapped = len(words) > 2 and _SHELL.fullmatch(words[0])
    return words[-1] if wrapped and words[-2] in ("-c", "-lc", "-Command") else shlex.join(words)
