"""What earlier commands of a line leave behind for later ones."""

import posixpath
import re

from provalume._named_tuple import NamedTuple
from provalume.text.patterns import lazy
from provalume.text.shell.launch import Launch
from provalume.text.shell.words import (
    ASSIGNMENT,
    Word,
    bounded,
    is_anchored,
    locate,
    plain,
    spell_path,
)

MOST_ENVIRONMENTS = 4

_TOP_LEVEL = lazy(r"(\$\(|`)git rev-parse --show-toplevel[)`]")
_HERE = lazy(r"^(\$PWD|\$\{PWD\}|\$\(pwd\))(?=/|$)")
# Assigning to these reaches child processes without `export`, since they are exported already.
_INHERITED = ("PATH", "HOME", "LANG")


class Enclosure(NamedTuple):
    """What started a shell whose commands mean nothing outside it, as `docker exec w sh -c`."""

    launch: Launch
    shell: "Shell"  # the one that it was started from
    assignments: tuple[Word, ...]  # the variables that it was started with
    start: str  # the directory that it starts in
    stdin: str  # the redirections that were made outside it
    saves: tuple[tuple[str, Word], ...]


class Shell:
    """The state of one shell. Fields are replaced, never changed in place, so copies are cheap."""

    def __init__(self, directory: str = "", root: str = "") -> None:
        self.root = root
        self.directory = directory
        self.previous = directory
        self.stack: tuple[str, ...] = ()
        self.assigned: dict[str, Word] = {}  # each word is the whole NAME=value
        self.exported: frozenset[str] = frozenset(_INHERITED)
        self.environments: tuple[tuple[str, str], ...] = ()  # the runner, and the command for it
        self.launchers: tuple[Word, ...] = ()  # what started this shell, as in `sudo sh -c`
        self.enclosure: Enclosure | None = None
        self.written: set[str] = set()  # shared between copies, as the files are
        self.errexit = False
        self.pipefail = False

    def fork(self) -> "Shell":
        twin = Shell()
        vars(twin).update(vars(self))
        return twin

    def enclosed(self, enclosure: Enclosure) -> "Shell":
        """Return a new shell. One in a container shares no paths with this one."""
        contained = bool(enclosure.launch.container)
        inner = Shell(enclosure.start, "" if contained else self.root)
        inner.enclosure = enclosure
        inner.written = set() if contained else self.written
        return inner

    def launch(self, words: list[Word], *, whole: bool = False) -> Launch:
        outer = self.enclosure.launch if self.enclosure else None
        return Launch(words, self.directory, outer, whole=whole)

    def enclosures(self) -> list[Enclosure]:
        """Return what this shell runs inside, outermost first."""
        return [*self.enclosure.shell.enclosures(), self.enclosure] if self.enclosure else []

    def from_start(self, path: str) -> str:
        """Respell a located path for the directory that this shell started in."""
        start = self.enclosure.start if self.enclosure else ""
        if not start or is_anchored(path):
            return path
        # Both are made absolute so that `relpath` never asks for the process's directory.
        base = start if start.startswith("/") else f"{self.root}/{start}"
        return posixpath.relpath(f"{self.root}/{path}", base)

    def known(self) -> dict[str, str]:
        return {
            name: word.value.partition("=")[2]
            for name, word in self.assigned.items()
            if not word.dynamic
        }

    def exports(self) -> list[Word]:
        return [word for name, word in self.assigned.items() if name in self.exported]

    def assign(self, word: Word, *, export: bool = False) -> None:
        name = word.value.partition("=")[0]
        if ASSIGNMENT.match(word.value):
            appends = name.endswith("+")
            name = name.rstrip("+")
            unknown = appends or word.dynamic or word.raw.startswith(f"{name}=(")
            self.assigned = {**self.assigned, name: word._replace(dynamic=unknown)}
        if export:
            self.exported |= {name}

    def forget(self, *names: str) -> None:
        self.assigned = {name: word for name, word in self.assigned.items() if name not in names}

    def apply(self, action: str, words: list[Word]) -> None:
        """Follow a command whose role is to change the shell."""
        values = [word.value for word in words[1:]]
        operands = [value for value in values if not re.fullmatch(r"-[-A-Za-z]+", value)]
        if action in ("cd", "pushd", "popd"):
            self._move(action, operands[0] if operands else "~")
        elif action in ("export", "declare", "typeset", "local", "readonly"):
            for word in words[1:]:
                self.assign(word, export=action == "export" or "-x" in values)
        elif action == "unset":
            self.forget(*operands)
        elif action == "set":
            self.set_options(values)
        elif action in ("source", ".") and operands:
            self._source(operands)
        elif action.endswith("deactivate"):
            self.environments = self.environments[:-1]
        elif " " in action:
            command = " ".join(plain(word.value).raw for word in words)
            self._enter(command, command)

    def set_options(self, values: list[str]) -> None:
        on = True
        for value in values:
            if re.fullmatch(r"[-+][a-zA-Z]+", value):
                on = value[0] == "-"
                self.errexit = on if "e" in value else self.errexit
            elif value == "errexit":
                self.errexit = on
            elif value == "pipefail":
                self.pipefail = on

    def _move(self, action: str, path: str) -> None:
        if action == "popd":
            place = self.stack[-1] if self.stack else self.directory
            self.stack = self.stack[:-1]
        elif path == "-":
            place = self.previous
        elif top := _TOP_LEVEL.match(path):
            place = locate("", f".{path[top.end() :]}", self.root)
        else:
            place = locate(self.directory, _HERE.sub(".", path), self.root)
        if action == "pushd":
            self.stack += (self.directory,)
        self.previous, self.directory = self.directory, bounded(place)

    def _source(self, operands: list[str]) -> None:
        path = locate(self.directory, operands[0], self.root) or "."
        folder, name = posixpath.split(path)
        command = " ".join(
            ["source", spell_path(self.from_start(path)), *(plain(v).raw for v in operands[1:])]
        )
        activates = folder and name == "activate" and len(operands) == 1
        self._enter(folder if activates else command, command)

    def _enter(self, runner: str, command: str) -> None:
        others = [entry for entry in self.environments if entry[0] != runner]
        self.environments = (*others, (runner, command))[-MOST_ENVIRONMENTS:]
