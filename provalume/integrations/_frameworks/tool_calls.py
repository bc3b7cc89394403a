"""Telling from a tool's name and arguments whether a call runs a shell line or touches a file."""

import re
import shlex
from collections.abc import Iterable, Mapping
from typing import NamedTuple

# A shell is known by a name that has only these words, so `ssh_command` and `sql_shell` are not.
_SHELLS = {"shell", "bash", "sh", "zsh", "terminal"}
_SHELL_WORDS = _SHELLS | {"run", "exec", "execute", "command", "commands", "cmd", "script"}
_SHELL_WORDS |= {"local", "system", "in", "tool"}
_COMMAND = ("command", "cmd", "commands", "command_line")
_SCRIPT = ("script", "line", "code", "argv", "args")
_DIRECTORY = ("cwd", "workdir", "working_directory", "working_dir", "directory")
_ELSEWHERE = ("host", "hostname", "container", "container_id", "pod")
_BACKGROUND = ("background", "run_in_background", "is_background")

_PATH = ("path", "file_path", "filepath", "filename", "file_name")
_EDITORS = {"write_file", "edit_file", "create_file", "delete_file", "file_delete", "str_replace"}
_EDITORS |= {"replace_in_file", "str_replace_editor", "str_replace_based_edit_tool"}
_READERS = {"read_file", "view_file"}


class ShellCall(NamedTuple):
    """One call of a shell tool. `cwd` is "" unless the call names a directory."""

    commands: tuple[str, ...]
    cwd: str = ""
    background: bool = False


class FileCall(NamedTuple):
    paths: tuple[str, ...]
    edits: bool = True


ToolCall = ShellCall | FileCall


class Tools(NamedTuple):
    """The user's own tools, each name with the argument that holds its command or its path.

    A tool that is given None is left alone, whatever its name suggests.
    """

    shells: Mapping[str, str | None]
    editors: Mapping[str, str | None]

    def may_matter(self, name: str) -> bool:
        """Whether `read` could recognise any call of this tool."""
        named = {**self.editors, **self.shells}
        if name in named:
            return named[name] is not None
        return _is_shell(name) or "_".join(_words(name)) in _EDITORS | _READERS

    def read(self, name: str, arguments: object) -> ToolCall | None:
        """What a call does, or None if it is of no concern to the memory."""
        if not isinstance(arguments, Mapping) or not self.may_matter(name):
            return None
        if argument := self.shells.get(name):
            return _shell_call(arguments, [argument])
        if argument := self.editors.get(name):
            return _file_call(arguments, [argument], edits=True)
        if not _is_shell(name):
            reads = "_".join(_words(name)) in _READERS or arguments.get("command") == "view"
            return _file_call(arguments, _PATH, edits=not reads)
        if any(map(arguments.get, _ELSEWHERE)):
            return None
        surely = _SHELLS.intersection(_words(name))
        return _shell_call(arguments, _COMMAND + _SCRIPT if surely else _COMMAND)


def _words(name: str) -> list[str]:
    return [word.lower() for word in re.findall(r"[A-Z]?[a-z0-9]+|[A-Z]+", name)]


def _is_shell(name: str) -> bool:
    return bool(words := _words(name)) and _SHELL_WORDS.issuperset(words)


def _texts(value: object) -> list[str]:
    values = value if isinstance(value, list | tuple) else [value]
    return [it for it in values if isinstance(it, str) and it]


def _shell_call(arguments: Mapping[str, object], names: Iterable[str]) -> ShellCall | None:
    name = next((it for it in names if arguments.get(it)), "")
    value = arguments.get(name)
    if isinstance(value, str):
        rest = arguments.get("args") if name != "args" else None
        commands = [f"{value} {_line(rest)}" if rest else value]
    elif not isinstance(value, list | tuple):
        return None
    else:
        # A list is several lines if its name says so, and otherwise the words of one.
        commands = _texts(value) if name in ("commands", "cmds", "lines") else [_line(value)]
    cwd = next((str(arguments[it]) for it in _DIRECTORY if arguments.get(it)), "")
    background = any(map(arguments.get, _BACKGROUND)) or arguments.get("mode") == "background"
    return ShellCall(tuple(commands), cwd, background) if commands else None


def _line(words: object) -> str:
    return shlex.join(map(str, words)) if isinstance(words, list | tuple) else str(words)


def _file_call(
    arguments: Mapping[str, object], names: Iterable[str], *, edits: bool
) -> FileCall | None:
    paths = next(filter(None, (_texts(arguments.get(it)) for it in names)), None)
    return FileCall(tuple(paths), edits) if paths else None
