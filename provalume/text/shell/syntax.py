"""Parse shell text into nodes, loading the grammar only for text that needs it."""

from provalume.text.patterns import lazy
from provalume.text.shell.nodes import Node

MOST_PLAIN_WORDS = 100

_PLAIN = lazy(r"[A-Za-z.][A-Za-z0-9_./-]*(?: [A-Za-z0-9_./-][A-Za-z0-9_./:,=-]*)*")
_KEYWORDS = frozenset(
    """case coproc declare do done elif else esac export fi for function if in local readonly select
    then time typeset unset unsetenv until while""".split()  # noqa: SIM905
)


def parse(text: str) -> Node:
    """Parse shell text, or raise `UnreadableError`."""
    if node := parse_plain_words(text):
        return node
    from provalume.text.shell.grammar import by_grammar

    return by_grammar(text)


def parse_plain_words(text: str) -> Node | None:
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
