"""What one program goes on to run: the words of other commands, or shell text."""

import posixpath
import re
from collections.abc import Sequence
from itertools import pairwise, takewhile
from typing import NamedTuple

from provalume.text.patterns import lazy
from provalume.text.shell.arguments import Arguments, describe
from provalume.text.shell.tools import NAMES

_VERSION = lazy(r"(?:(?<=python)|(?<=pypy)|(?<=pip)|(?<=ruby)|(?<=php))[\d.]+$|(?<=.)@[\w.^~-]+$")
_SCRIPT_FLAG = lazy(r"-[a-z]*c|--command|-Command")
_FIND_ACTIONS = ("-exec", "-execdir", "-ok", "-okdir")
# Launchers that hide a command's status, and so have no row in the table of tools. Each has its
# flags that take a value, and how many operands stand before its command.
_OTHER_LAUNCHERS = {
    "busybox": ("", 0),
    "chroot": ("", 1),
    "coproc": ("", 0),
    "flock": ("-w -E", 1),
    "git bisect run": ("", 0),
    "noglob": ("", 0),
    "strace": ("-e -o -p -s", 0),
    "systemd-run": ("-u -p -E", 0),
    "taskset": ("", 1),
    "xargs": ("-a -d -E -I -L -n -P -s --max-args --max-procs --delimiter", 0),
}
# The same, for those that join the words and give them to a shell.
_JOINING_LAUNCHERS = {
    "eval": ("", 0),
    "git submodule foreach": ("", 0),
    "parallel": ("-j -n -I --jobs", 0),
    "ssh": ("-b -c -D -E -F -i -J -l -L -o -p -R -S", 1),
    "watch": ("-n --interval", 0),
}


class Handover(NamedTuple):
    """`own` counts the arguments that the launcher reads itself."""

    own: int
    commands: Sequence[Sequence[str]] = ()
    script: str = ""
    directory: str = ""
    elsewhere: bool = False  # in a container or on another machine, whose paths are not ours
    runs_input: bool = False  # it is a shell that runs its standard input


def program_name(typed: str) -> str:
    """A program as the table of tools names it, wherever it is installed and in any version."""
    name = re.sub(r"(?i)\.(exe|cmd|bat)$", "", posixpath.basename(typed.replace("\\", "/")))
    name = _VERSION.sub("", name)
    return NAMES.get(name, name)


def handover(name: str, values: list[str], given: str = "") -> Handover:
    """What a program runs. `given` is its standard input, where the line spells that out."""
    if name == "find":
        return Handover(len(values), _found_commands(values))
    if name == "trap":
        return Handover(len(values), script="".join(values[:1]))
    if name in ("su", "runuser", "script", "flock", "fish", "pwsh", "powershell"):
        texts = [text for flag, text in pairwise(values) if _SCRIPT_FLAG.fullmatch(flag)]
        if texts:
            return Handover(len(values), script=texts[0])
    return _listed(name, values, given) or _by_table(name, values)


def _listed(name: str, values: list[str], given: str) -> Handover | None:
    nested = " ".join([name, *values[:2]])
    name, own = (nested, 2) if name == "git" else (name, 0)
    if not (row := _OTHER_LAUNCHERS.get(name) or _JOINING_LAUNCHERS.get(name)):
        return None
    valued, skips = row
    while own < len(values) and (values[own].startswith("-") or skips):
        skips -= not values[own].startswith("-")
        own += 2 if values[own] in valued.split() else 1
    rest = values[own:]
    if name in _JOINING_LAUNCHERS:
        remote = name == "ssh"
        return Handover(own, (), " ".join(rest), elsewhere=remote, runs_input=remote and not rest)
    if name == "xargs" and rest and given:
        filled = [it.replace("{}", given.strip()) for it in rest]
        rest = filled if filled != rest else [*rest, *given.split()]
    return Handover(own, [rest])


def _by_table(name: str, values: list[str]) -> Handover:
    arguments = Arguments(name, values)
    tool, own = arguments.tool, arguments.rest
    rest = values[own:]
    if name in ("yarn", "pnpm", "bun") and not tool.starts and " run" in arguments.action:
        # What is no script of the project's is a program among its dependencies.
        return Handover(len(values), [values[1:] if values[:1] == ["run"] else values])
    if not tool.starts or arguments.has("reads") or arguments.has("rehearses"):
        return Handover(len(values))
    if tool.starts == "interpreter":
        return _interpreted(arguments, rest)
    named = {flag.name: flag.value or "" for flag in arguments.flags}
    kinds = {flag.kind: flag.value or "" for flag in arguments.flags}
    start = Handover(own, directory=kinds.get("chdir", ""), elsewhere=tool.starts == "container")
    if kinds.get("script") or (len(rest) == 1 and " " in rest[0]):
        return start._replace(script=kinds.get("script") or rest[0])
    entry = [named["--entrypoint"]] if named.get("--entrypoint") else []
    return start._replace(commands=[[*entry, *rest]])


def _interpreted(arguments: Arguments, rest: list[str]) -> Handover:
    own = arguments.rest
    inline = next((flag for flag in arguments.flags if flag.kind == "inline"), None)
    is_shell = describe(arguments.action).inline == "-c"
    if inline and inline.name == "-m" and inline.value:
        return Handover(own, [[inline.value, *rest]])
    if inline:
        return Handover(own, script=rest[0]) if is_shell and rest else Handover(own + len(rest))
    if not rest or rest[0] == "-" or any(flag.name == "-s" for flag in arguments.flags):
        return Handover(own + len(rest), runs_input=is_shell)
    return Handover(own, [[posixpath.join(".", rest[0]), *rest[1:]]])


def _found_commands(values: list[str]) -> list[list[str]]:
    """The commands of `find`, with what it looks for in the place of `{}` where that is plain."""
    starts = list(takewhile(lambda it: not it.startswith(("-", "(", "!")), values)) or ["."]
    actions = [at for at, value in enumerate(values) if value in _FIND_ACTIONS]
    tests = values[: actions[0]] if actions else []
    names = [value for flag, value in pairwise(tests) if flag == "-name"]
    narrowed = {it for it in tests if it.startswith("-")} - {
        "-name",
        "-type",
        "-maxdepth",
        "-prune",
    }
    found = [posixpath.join(start, *names[:1]) for start in starts]
    found = ["{}"] if narrowed or {"!", "f"} & set(tests) else found
    commands = (takewhile(lambda it: it not in (";", "+"), values[at + 1 :]) for at in actions[:8])
    return [
        [it for word in words for it in (found if word == "{}" else [word])] for words in commands
    ]
