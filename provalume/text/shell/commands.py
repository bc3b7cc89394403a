"""Split shell text into simple commands that know where their words stand in it.

The grammar's tree has no offsets, and gives up on odd lines. This is coarser, and takes more.
"""

from collections.abc import Iterator

from provalume._named_tuple import NamedTuple
from provalume.text.patterns import lazy
from provalume.text.shell.mask import Masker
from provalume.text.shell.model import UnreadableError
from provalume.text.shell.words import unquote

# The grammar reads no more than this either.
MOST_TOKENS = 6000

_TOKEN = lazy(rb"[$<>]\(|\d?(?:&>>?|[<>]&|>[>|]?|<)|&&|\|[|&]?|[;&\n()]|[^\s;&|()<>$]++|\$")
_PARENTHESIS = lazy(rb"[()]")
_REDIRECTION = lazy(rb"\d?&?[<>][&>|]?")
_SEPARATORS = (b"&&", b"||", b"|", b"|&", b";", b"&", b"\n")
_OPENERS = ("(", "{", "if", "do", "case")
_CLOSERS = (")", "}", "fi", "done", "esac")
_LEADERS = ("then", "else", "elif", "while", "until", "!")


class Span(NamedTuple):
    """A word as it was typed, between two byte offsets."""

    start: int
    end: int
    raw: str

    @property
    def value(self) -> str:
        return unquote(self.raw)


class Command:
    """A simple command, or the end of a group, which holds the group's redirections."""

    def __init__(self) -> None:
        self.words: list[Span] = []
        self.here_strings: list[Span] = []
        self.saves = False  # its standard output goes to a file
        self.pipes = False  # into the next command
        self.opens = False  # it is the first of a group
        self.group: int | None = None  # the index at which the group that this ends began
        self.ends_subshell = False


def split_commands(masker: Masker, most_tokens: int = MOST_TOKENS) -> list[Command]:
    """Raises `UnreadableError` for too many words, or a substitution that is not closed."""
    commands, operator = [Command()], ""
    groups: list[tuple[int, str]] = []
    for word in _tokens(masker, most_tokens):
        last, token = commands[-1], bytes(masker.masked[word.start : word.end])
        if token in _SEPARATORS:
            if last.words or last.saves or last.group is not None:
                last.pipes = token in (b"|", b"|&")
                commands.append(Command())
            operator = ""
        elif _REDIRECTION.fullmatch(token) or word.raw == "<<<":
            operator = word.raw
        elif operator:
            _redirect(last, operator, word)
            operator = ""
        elif word.raw == ")" and groups and groups[-1][1] == "case":
            last.words.clear()  # They were a pattern.
        elif word.raw in ("(", ")") or (not last.words and word.raw in (*_OPENERS, *_CLOSERS)):
            if last.words:
                commands.append(Command())
            if word.raw in _OPENERS:
                commands[-1].opens = True
                groups.append((len(commands) - 1, word.raw))
            else:
                commands[-1].group = groups.pop()[0] if groups else 0
                commands[-1].ends_subshell = word.raw == ")"
        elif last.words or word.raw not in _LEADERS:
            last.words.append(word)
    return commands


def _redirect(command: Command, operator: str, target: Span) -> None:
    if operator == "<<<":
        command.here_strings.append(target)
    elif operator.lstrip("1&").startswith(">") and not target.value.startswith("/dev/"):
        command.saves |= not (operator.endswith("&") and target.raw in ("1", "2", "-"))


def _tokens(masker: Masker, most: int) -> Iterator[Span]:
    """Operators and whole words. A substitution is part of its word."""
    source, masked = masker.source, bytes(masker.masked)
    spans: list[tuple[int, int]] = []
    position, in_word = 0, False
    while match := _TOKEN.search(masked, position):
        start, position = match.span()
        substitutes = len(match[0]) == 2 and match[0].endswith(b"(")
        is_word = substitutes or not (
            match[0] in (*_SEPARATORS, b"(", b")") or _REDIRECTION.fullmatch(match[0])
        )
        if substitutes:
            position = _closing(masked, position)
        elif source.startswith(b"<<<", start):
            position = start + 3
        if is_word and in_word and spans[-1][1] == start:
            start = spans.pop()[0]
        spans.append((start, position))
        if len(spans) > most:
            raise UnreadableError
        in_word = is_word
    return (Span(start, end, source[start:end].decode(errors="replace")) for start, end in spans)


def _closing(masked: bytes, position: int) -> int:
    depth = 1
    for match in _PARENTHESIS.finditer(masked, position):
        depth += 1 if match[0] == b"(" else -1
        if not depth:
            return match.end()
    raise UnreadableError
