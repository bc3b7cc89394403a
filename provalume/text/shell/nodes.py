"""A shell line's syntax, as a small tree that follows the shell's precedence."""

from typing import Literal, NamedTuple

from provalume.text.patterns import lazy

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


MOST_PLAIN_WORDS = 100

_PLAIN = lazy(r"[A-Za-z.][A-Za-z0-9_./-]*(?: [A-Za-z0-9_./-][A-Za-z0-9_./:,=-]*)*")
_KEYWORDS = frozenset(
    """case coproc declare do done elif else esac export fi for function if in local readonly select
    then time typeset unset unsetenv until while""".split()  # noqa: SIM905
)


def parse(text: str) -> Node:
    """Parse shell text, or raise `UnreadableError`."""
    if node := plainly(text):
        return node
    from provalume.text.shell.syntax import by_grammar

    return by_grammar(text)


def plainly(text: str) -> Node | None:
    """What the grammar would give for bare words joined by `&&`, without the time to load it."""
    if text.count(" ") > MOST_PLAIN_WORDS or len(text) > 20 * MOST_PLAIN_WORDS:
        return None
    links = []
    for command in text.split(" && "):
        words = tuple(command.split(" "))
        if words[0] in _KEYWORDS or not _PLAIN.fullmatch(command):
            return None
        links.append(Node("command", words=words))
    chain = Node("chain", tuple(links), ("&&",) * (len(links) - 1))
    return Node("sequence", (chain if links[1:] else links[0],))
