"""Whether a shell line runs a given command, however either is spelt."""

import posixpath
import re
from collections.abc import Iterator, Sequence
from fnmatch import fnmatchcase
from functools import lru_cache

from provalume.text.patterns import lazy
from provalume.text.shell.arguments import describe
from provalume.text.shell.calls import Call
from provalume.text.shell.executions import ELSEWHERE, Execution, find_executions
from provalume.text.shell.launchers import program_name
from provalume.text.shell.model import Place
from provalume.text.shell.tools import NAMES, SCRIPTS
from provalume.text.shell.tools.spellings import ABBREVIATING, FILE_TOOLS
from provalume.text.shell.words import is_anchored, locate

_GLOB = lazy(r"[*?\[]")
_HOME = lazy(r"^(?:~|\$HOME|\$\{HOME\})(?=/|$)")
_HERE = lazy(r"^(?:\$PWD|\$\{PWD\}|\$\(pwd\)|`pwd`)(?=/|$)")
_TOP = lazy(r"^(?:\$\(|`)git rev-parse --show-toplevel[)`]")
_MODE = lazy(r"0?([0-7]{3})")
_QUOTING = str.maketrans("", "", "'\"\\\n")
_LONGEST_GLOB = 300


class CommandPattern:
    """One simple command, perhaps behind launchers such as `sudo`, which must then be there too."""

    def __init__(self, execution: Execution) -> None:
        self._execution, self._call = execution, Call(execution)
        outer = execution.launcher
        # `python manage.py` and `./manage.py` are one command.
        if outer and "/" in execution.program and _is_interpreter(outer):
            outer = outer.launcher
        self._launcher = CommandPattern(outer) if outer else None
        name = program_name(execution.program)
        self._names = {self._call.tool, *(it for it, same in NAMES.items() if same == name)}

    def find(self, line: str, place: Place) -> list[Execution]:
        """The programs of a line that are this command. A line without its name is not parsed."""
        bare = line.translate(_QUOTING)
        if not any(name in bare for name in self._names):
            return []
        return [it for it in _executions(line, place) if self.matches(it, place)]

    def find_as_spelt(self, line: str, place: Place) -> list[Execution]:
        """As `find`, but narrowly enough to grant an exception.

        `python3` is then not `python`, and where operands are named, no others may join them.
        """
        typed, named = posixpath.normpath(self._execution.program), len(self._call.operands)
        found = (it for it in self.find(line, place) if posixpath.normpath(it.program) == typed)
        return [it for it in found if not named or len(Call(it).operands) <= named]

    def matches(self, execution: Execution, place: Place) -> bool:
        wanted = self._call
        if not self._is_program(execution, place):
            return False
        call = Call(execution, wanted.action)
        if not f"{call.action} ".startswith(f"{wanted.action} "):
            return False
        if call.asks_for_help or (call.rehearses and not wanted.rehearses):
            return False
        directory = execution.directory
        for move in call.moves:
            directory = locate(directory, move, place.root)
        here = place._replace(directory=directory)
        return (
            all(_has_flag(call, name, values) for name, values in wanted.flags.items())
            and all(_has_operand(call, wanted, it, here) for it in wanted.operands)
            and all(_any_fits(execution.variables, it) for it in self._execution.variables)
            and self._has_launcher(execution, place)
        )

    def _is_program(self, execution: Execution, place: Place) -> bool:
        typed, name = self._execution.program, program_name(execution.program)
        if name.partition(" ")[0] != self._call.tool:
            return False
        installed = is_anchored(typed) or posixpath.basename(typed) in SCRIPTS
        if "/" not in typed or installed or "venv/" in typed or "node_modules/" in typed:
            return True
        # A project's own script is known by its path.
        here = place._replace(directory=execution.directory)
        return "/" in execution.program and _is_path(execution.program, typed, here)

    def _has_launcher(self, execution: Execution, place: Place) -> bool:
        wanted = self._launcher
        return wanted is None or any(wanted.matches(it, place) for it in _launchers(execution))


@lru_cache(maxsize=512)
def read_pattern(command: str) -> CommandPattern | None:
    """None unless the text is one command: no chain, pipe or substitution."""
    executions = find_executions(command)
    # `yarn build` is the script of that name, whatever program it may also be.
    if executions[1:] and program_name(executions[-2].program) in ("yarn", "pnpm", "bun"):
        executions = executions[: -1 if " run" in Call(executions[-2]).action else None]
    if not executions or len(executions) != 1 + len(list(_launchers(executions[-1]))):
        return None
    return CommandPattern(executions[-1]) if program_name(executions[-1].program) else None


@lru_cache(maxsize=4)
def _executions(line: str, place: Place) -> list[Execution]:
    return find_executions(line, place.directory, place.root)


def _launchers(execution: Execution) -> Iterator[Execution]:
    outer = execution.launcher
    while outer:
        yield outer
        outer = outer.launcher


def _is_interpreter(execution: Execution) -> bool:
    return describe(program_name(execution.program)).starts == "interpreter"


def _any_fits(values: Sequence[str], glob: str) -> bool:
    return any(it == glob or fnmatchcase(it, glob) for it in values)


def _has_flag(call: Call, name: str, values: Sequence[str]) -> bool:
    if name not in call.flags:
        # A flag that no row lists may be abbreviated too.
        started = (it for it in call.flags if len(it) > 4 and name.startswith(it))
        return call.tool in ABBREVIATING and not values and any(started)
    given = [*call.flags[name], *call.maybe_values.get(name, ())]
    return all(_any_fits(given, value) for value in values)


def _has_operand(call: Call, wanted: Call, operand: str, place: Place) -> bool:
    if call.tool in ("chmod", "chown", "chgrp") and operand == wanted.operands[0]:
        mode = _MODE.fullmatch(operand)
        spellings = [mode[1], f"0{mode[1]}"] if mode else [operand]
        return any(_any_fits(call.operands[:1], it) for it in spellings)
    if any(_is_path(it, operand, place) for it in call.operands if it):
        return True
    deeper = call.action.removeprefix(wanted.action).split()
    words = [*deeper, *call.operands, *call.maybe_operands]
    return call.tool not in FILE_TOOLS and _any_fits(words, operand)


def _is_path(typed: str, wanted: str, place: Place) -> bool:
    """Whether a path in a line is the one that a rule names from the root. Either may be a glob."""
    if place.directory.startswith(ELSEWHERE):
        # Where a container has the checkout is unknown, so it is taken to start there.
        place = Place(place.directory.removeprefix(ELSEWHERE).lstrip("/"))
    path, goal = _located(typed, place), _located(wanted, place._replace(directory=""))
    if _GLOB.search(wanted) and "/" not in wanted:
        return not is_anchored(path) and fnmatchcase(posixpath.basename(path), wanted)
    # Removing all that a folder holds comes to the same as removing the folder.
    whole, whole_goal = (re.sub(r"(?<=.)/\*+$|(?<=^/)\*+$", "", it) for it in (path, goal))
    if whole == whole_goal or _globs_to(path, goal):
        return True
    if whole_goal in ("/", "~", place.home):
        return _globs_to(goal, path)
    return is_anchored(path) == is_anchored(goal) and fnmatchcase(path, goal)


def _located(path: str, place: Place) -> str:
    if top := _TOP.match(path):
        return locate("", f".{path[top.end() :]}", place.root)
    located = locate(place.directory, _HERE.sub(".", path), place.root)
    return locate("", _HOME.sub(lambda _: place.home or "~", located), place.root)


def _globs_to(glob: str, path: str) -> bool:
    """As a shell expands a glob: within one name, and to a hidden file only if it says so."""
    globs, names = glob.split("/"), path.split("/")
    if not path or len(glob) > _LONGEST_GLOB or len(globs) != len(names):
        return False
    return bool(_GLOB.search(glob)) and all(
        fnmatchcase(name, it) and it.startswith(".") >= name.startswith(".")
        for it, name in zip(globs, names, strict=True)
    )
