"""A project's own secret patterns. They come with a repository, so none may run for ever."""

import re
import warnings
from collections.abc import Iterator
from typing import NamedTuple

import regex

from provalume.errors import ValidationError

LONGEST_PATTERN = 1_000
# With each repeat written out its least number of times, as `regex` does when it compiles.
LONGEST_UNROLLED = 5_000
# Of processor time, for one text, and as much again for each million characters in it.
PATTERN_SECONDS = 1.0

# An escape, a set, a comment, a count or any other character.
_PIECE = r"(?s)\\N\{[^}]*\}|\\.|\[\^?\]?(?:\\.|[^\]\\])*\]|\(\?#[^)]*\)|\{\d*,?\d*\}|."


class ProjectPattern(NamedTuple):
    """Searches as a compiled pattern does, but raises rather than pass over a secret or hang."""

    pattern: str
    compiled: "regex.Pattern[str]"
    # How an error names it.
    name: str

    def search(self, text: str) -> "regex.Match[str] | None":
        return next(self.finditer(text), None)

    def finditer(self, text: str) -> "Iterator[regex.Match[str]]":
        seconds = PATTERN_SECONDS * (1 + len(text) / 1e6)
        try:
            # Every match or none: a search that is cut short must not pass for a whole one.
            return iter(list(self.compiled.finditer(text, timeout=seconds)))
        except (TimeoutError, MemoryError):
            raise ValidationError(
                f"{self.name} takes too long: bound its repeats, as in .{{0,80}}."
            ) from None


def read_pattern(source: str, name: str) -> ProjectPattern:
    """Compile a pattern in the syntax of `re`. `name` is how an error names it."""
    if len(source) > LONGEST_PATTERN:
        raise ValidationError(f"{name} is over {LONGEST_PATTERN:,} characters: split it.")
    try:
        # `regex` accepts more than `re`, which earlier releases in a team read the same file with.
        with warnings.catch_warnings(action="error", category=FutureWarning):
            re.compile(source)
        pieces = re.findall(_PIECE, source)
        # To `re` a brace that opens no count is a brace. To `regex`, `{e}` allows a misspelling.
        plain = "".join(r"\{" if piece == "{" else piece for piece in pieces)
        if _unrolled_length(pieces) <= LONGEST_UNROLLED:
            return ProjectPattern(source, regex.compile(plain, regex.VERSION0), name)
    except FutureWarning as doubt:
        raise ValidationError(
            f"{name} is ambiguous ({str(doubt).lower()}): put a backslash before that character,"
            " or spell out a class such as [:alpha:] as A-Za-z."
        ) from None
    except (re.error, regex.error, OverflowError, RecursionError, ValueError) as error:
        raise ValidationError(f"{name} is not a regular expression ({error}).") from None
    raise ValidationError(f"{name} repeats too much: lower its counts, or nest fewer repeats.")


def _unrolled_length(pieces: list[str]) -> int:
    """The time-out does not cover compiling, where `a{4000000000}` would take all memory."""
    groups, last = [0], 0
    for piece in pieces:
        if piece == "(":
            groups.append(0)
        elif count := re.match(r"\+|\{(\d+)", piece):
            more = last * int(count[1] or 1)
            groups[-1], last = groups[-1] + more, last + more
        elif not (last and (piece.isspace() or piece.startswith("(?#"))):
            last = groups.pop() if piece == ")" and len(groups) > 1 else 1
            groups[-1] += last
    return sum(groups)
