"""A shell line's syntax, as a small tree that follows the shell's precedence."""

from typing import Literal

from provalume._named_tuple import NamedTuple

Kind = Literal[
    "command", "sequence", "chain", "pipeline", "subshell", "negation", "background", "maybe", "for"
]


class Heredoc(NamedTuple):
    delimiter: str  # as typed, since quoting it stops expansion in the body
    body: str


class Redirect(NamedTuple):
    operator: str
    target: str
    heredoc: Heredoc | None = None


class Node(NamedTuple):
    """A command or a construct. A `maybe` holds statements that may or may not run."""

    kind: Kind
    children: tuple["Node", ...] = ()
    words: tuple[str, ...] = ()  # a command's words, a chain's operators, a loop's name and values
    redirects: tuple[Redirect, ...] = ()
