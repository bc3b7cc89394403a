"""What a wrapper, a runner or a container is given to run: a command's words, or shell text."""

import posixpath
import re
from itertools import pairwise

from provalume._named_tuple import NamedTuple
from provalume.text.patterns import lazy
from provalume.text.shell.arguments import Arguments, describe
from provalume.text.shell.model import Role
from provalume.text.shell.tools import NAMES, TOOLS
from provalume.text.shell.words import ASSIGNMENT, Word, plain

# Programs whose names are far more often a project's task or an image's subcommand.
_TASK_NAMES = ("test", "coverage", "diff", "patch", "export", "exec", "eval", "set", "task")
_TEXT_FLAG = lazy(r"-[elux]*c")
_MAY_MASK = lazy(r"[|;\n!]|(?<![&>])&(?![&>])")


class Script(NamedTuple):
    opening: list[Word]  # the launcher's words, after which any other text could stand as well
    text: Word


def given_script(arguments: Arguments, own: list[Word], rest: list[Word]) -> Script | None:
    """Return the shell text that a launcher runs. `own` is its name and the words that it reads."""
    given = next((flag for flag in arguments.flags if flag.kind == "script"), None)
    if given and given.value and not rest:
        span = arguments.script_words
        others = [word for at, word in enumerate(own, -1) if at not in span and word.value != "--"]
        text = plain(given.value)._replace(dynamic=own[span.stop].dynamic)
        return Script([*others, plain(given.name)], text)
    if arguments.tool.takes_text and len(rest) == 1 and re.search(r"[\s;|&]", rest[0].value):
        return Script(own, rest[0])
    if (
        _is_shell(_entry_point(arguments))
        and len(rest) == 2
        and _TEXT_FLAG.fullmatch(rest[0].value)
    ):
        return Script([*own, rest[0]], rest[1])
    return None


def gives_command(arguments: Arguments, rest: list[Word]) -> bool:
    """Tell whether the words after a launcher's own are surely a program and its arguments."""
    program = next((word.value for word in rest if not ASSIGNMENT.match(word.value)), None)
    if program is None or _entry_point(arguments):
        return False
    if not arguments.tool.own_words:
        return True
    name = program.rstrip("0123456789.")
    known = name in TOOLS or name in NAMES or re.match(r"\.?/|[\w.-]*bin/", program) is not None
    return known and program not in _TASK_NAMES


def passes_on_masking_text(arguments: Arguments, words: list[Word]) -> bool:
    """Tell whether a program that is not seen through starts a shell that may hide a failure."""
    if arguments.tool.role not in (None, Role.WORK):
        return False
    values = [word.value for word in words]
    texts = [text for flag, text in pairwise(values) if _TEXT_FLAG.fullmatch(flag)]
    if not any(map(_MAY_MASK.search, texts)):
        return False
    return arguments.tool.starts == "container" or any(_is_shell(it) or it == "su" for it in values)


def _is_shell(program: str) -> bool:
    return " " not in program and describe(posixpath.basename(program)).inline == "-c"


def _entry_point(arguments: Arguments) -> str:
    return next((flag.value or "" for flag in arguments.flags if flag.name == "--entrypoint"), "")
