"""Decide what a command is for, looking into the commands that it hands to others."""

import re
from collections.abc import Iterator
from itertools import dropwhile

from provalume.text.shell.arguments import describe
from provalume.text.shell.launch import Launch
from provalume.text.shell.model import Role, UnreadableError
from provalume.text.shell.nodes import Node
from provalume.text.shell.state import Shell
from provalume.text.shell.streams import Streams, apply_redirects
from provalume.text.shell.syntax import parse
from provalume.text.shell.words import ASSIGNMENT, Word, expand, is_temporary, locate, plain

MOST_NESTED_SHELLS = 3

_HARMLESS = (Role.PROBE, Role.SETUP)


def is_routine(launch: Launch) -> bool:
    return describe(launch.action).routine or any(
        flag.kind == "rehearses" and flag.value not in ("false", "none") for flag in launch.flags
    )


def role_of(launch: Launch, streams: Streams, shell: Shell) -> Role:
    tool = describe(launch.action)
    kinds = {flag.kind for flag in launch.flags}
    bare = not launch.targets and not launch.flags
    if "reads" in kinds or (launch.asks and tool.role is not Role.SETUP):
        return Role.PROBE
    if "edits" in kinds:
        return Role.EDIT
    if launch.action in ("xargs", "find"):
        return _delegated_role(launch)
    if _only_inspects(launch) or _reads_remotely(launch):
        return Role.PROBE
    if bare and launch.action in ("git branch", "git tag", "git remote"):
        return Role.PROBE
    versioned = tool.starts == "interpreter" or tool.subcommands
    *before, last = (word.value for word in launch.shown)
    alone = len(before) == 1 or before[-1:] == [launch.action]
    if versioned and last == "-v" and alone:
        return Role.PROBE
    return Role.SCRIPT if _is_one_off(launch, streams, shell) else tool.role or Role.WORK


def _delegated_role(launch: Launch) -> Role:
    """Give `xargs` and `find -exec` the role of the command that they run."""
    values = [word.value for word in launch.shown]
    marks = [index for index, value in enumerate(values) if value in ("-exec", "-execdir")]
    inner = values[marks[0] + 1 :] if marks else []
    inner = launch.targets if launch.action == "xargs" else inner
    if not inner:
        return Role.PROBE
    started = Launch([plain(value) for value in inner], "")
    if started.shell_text is not None or started.action in ("xargs", "find"):
        return Role.SCRIPT
    return role_of(started, Streams(), Shell())


def _is_one_off(launch: Launch, streams: Streams, shell: Shell) -> bool:
    tool = describe(launch.action)
    if tool.starts == "interpreter":
        return launch.inline or streams.piped or bool(streams.stdin.text)
    if launch.script:
        path = locate(launch.directory, launch.script)
        return is_temporary(path) or path in shell.written
    places = [locate(launch.directory, target) for target in launch.targets or ["."]]
    return bool(tool.finds) and all(map(is_temporary, places))


def _only_inspects(launch: Launch) -> bool:
    pattern = describe(launch.action).inspects
    given = [flag.value or "" for flag in launch.flags if flag.name in ("-c", "-e", "-f")]
    # The first operand is the database.
    statements = [*launch.targets[1:], *given] if pattern else []
    return bool(statements) and all(re.fullmatch(pattern, text) for text in statements)


def _is_remote(launch: Launch) -> bool:
    """Tell whether the first operand is a host, and the rest a command for it."""
    return describe(launch.action).starts == "remote"


def _reads_remotely(launch: Launch) -> bool:
    if not _is_remote(launch):
        return False
    words = launch.targets[2:] if launch.targets[1:2] == ["--"] else launch.targets[1:]
    # ssh joins its words and hands them to a shell.
    command = ["sh", "-c", " ".join(words)]
    try:
        inner = list(_launches([plain(value) for value in command], 0))
        if not inner or not all(map(_is_harmless, inner)):
            return False
    except UnreadableError:
        return False
    # `ssh host true` tries the connection.
    return any(describe(it.action).quotes for it in inner)


def _is_harmless(launch: Launch) -> bool:
    # One hop is followed, which bounds the work.
    return not _is_remote(launch) and role_of(launch, Streams(), Shell()) in _HARMLESS


def _launches(words: list[Word], depth: int) -> Iterator[Launch]:
    if not words:
        return
    launch = Launch(words, "")
    if launch.shell_text is None:
        yield launch
    elif depth < MOST_NESTED_SHELLS:
        yield from _launches_under(parse(launch.shell_text), depth + 1)
    else:
        raise UnreadableError


def _launches_under(node: Node, depth: int) -> Iterator[Launch]:
    """Give every command of a construct, or raise if it writes a file or hides a command."""
    hides = any("$(" in raw or "`" in raw for raw in node.words)
    if hides or apply_redirects(Streams(), node.redirects, Shell()).saves:
        raise UnreadableError
    if node.kind == "command":
        raws = dropwhile(ASSIGNMENT.match, node.words)
        yield from _launches([word for raw in raws for word in expand(raw, {})], depth)
    for child in node.children:
        yield from _launches_under(child, depth)
