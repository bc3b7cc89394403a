"""Respell a command as it would be typed on one line, so that one rule covers every spelling.

A command also turns up as a list of arguments, quoted word by word, quoted as a whole or continued
over several lines. Each becomes the plain form by losing punctuation, so every character that is
left has a place in the original. Escapes, as in a URL, JSON or HTML, are undone the same way.
"""

from bisect import bisect_right
from collections.abc import Iterable, Iterator

from provalume.text.secrets.values import APOSTROPHE, compiled, starts

_Cut = tuple[int, int, str]  # start, end, and what is put in its place

# Each pattern matches only what is deleted, and is tried only on text that has its hint.
_PUNCTUATION = (
    ("\\\n", r"\\\n(?:(?<=[ \t]\\\n)[ \t]*+)?"),
    ("\\\r\n", r"\\\r\n(?:(?<=[ \t]\\\r\n)[ \t]*+)?"),
    ("$'", r"\$(?=')(?:(?<=[=: ]\$)|(?<=-[pP]\$))"),
    ("'\"'\"'", r"""'"'"(?=')"""),
    ("'\\''", r"'\\'(?=')"),
)
_LIST_HINTS = ("'-", '"-', "login'", 'login"', 'login\\"')
_ITEM = (
    rf"""'(?:[^'\n]|{APOSTROPHE}){{0,2000}}+'|"(?:[^"\\\n]|\\.){{0,2000}}+"|\\"[^"\\\n]*+\\["]"""
)
_LIST = rf"""(\\?["'])[\w./-][^\s"'\\]{{0,200}}+\1(?:(?:,\s{{0,80}}+| )(?:{_ITEM}))++"""
_ESCAPES = (
    ("%", r"%(?:25){0,2}(?P<hex>[2-7][0-9A-Fa-f])"),
    ("\\u", r"\\(?<!\\\\)\\{0,7}+u(?P<hex>[0-9A-Fa-f]{4})"),
    ("\\x", r"\\(?<!\\\\)\\{0,7}+x(?P<hex>[2-7][0-9A-Fa-f])"),
    ("&#x", r"&#x(?P<hex>[2-7][0-9A-Fa-f]);"),
)
_ENTITIES = {"&quot;": '"', "&#34;": '"', "&apos;": "'", "&#39;": "'", "&#039;": "'", "&amp;": "&"}
_ENTITIES |= {"&lt;": "<", "&gt;": ">", "&#61;": "="}


class Respelled:
    """`text` is the original with the cuts made."""

    def __init__(self, original: str, cuts: Iterable[_Cut]) -> None:
        pieces: list[str] = []
        self._starts: list[int] = []  # of each piece in `text`
        self._origins: list[int] = []  # of each piece in the original
        position = length = 0
        for start, end, filler in [*sorted(cuts), (len(original), len(original), "")]:
            if piece := original[position:start] + filler:
                pieces.append(piece)
                self._starts.append(length)
                self._origins.append(position)
                length += len(piece)
            position = max(position, end)
        self.text = "".join(pieces)

    def origin(self, position: int) -> int:
        """Give the place in the original of the character at `position`."""
        piece = bisect_right(self._starts, position) - 1
        return self._origins[piece] + position - self._starts[piece]


def escapes(text: str) -> Iterator[_Cut]:
    """Give each escape, with the character that it stands for."""
    for hint, pattern in _ESCAPES:
        if hint in text:
            found = compiled(pattern).finditer(text)
            yield from ((*it.span(), chr(int(it["hex"], 16))) for it in found)
    if "&" in text and any(entity in text for entity in _ENTITIES):
        found = compiled("|".join(_ENTITIES)).finditer(text)
        yield from ((*it.span(), _ENTITIES[it[0]]) for it in found)
    if "\\/" in text or '\\\\"' in text:
        found = compiled(r"""\\(?<!\\\\)\\{0,15}+["/]""").finditer(text)
        yield from ((*it.span(), it[0][-1]) for it in found)


def punctuation(text: str) -> Iterator[_Cut]:
    """Give what only spells a command another way."""
    for hint, pattern in _PUNCTUATION:
        if hint in text:
            yield from ((*match.span(), "") for match in compiled(pattern).finditer(text))
    if any(hint in text for hint in _LIST_HINTS):
        for match in compiled(_LIST).finditer(text):
            # `option('--token', 'name')` declares a flag and passes nothing.
            lead = text[max(match.start() - 2, 0) : match.end(1) + 1]
            if any(hint in match[0] for hint in _LIST_HINTS) and not starts(r"\w\(.-", lead):
                yield from _list_cuts(text, *match.span())


def _list_cuts(text: str, start: int, end: int) -> Iterator[_Cut]:
    previous, position = "", start
    for item in compiled(_ITEM).finditer(text, start, end):
        first, last = item.span()
        width = 2 if item[0][0] == "\\" else 1
        word = item[0][width:-width]
        if first > position:
            yield position, first, " "
        # Quotes show that a long flag's value is meant literally, so they stay.
        is_value = starts(r"--[\w-]+$", previous) and not word.startswith("-")
        if not is_value and starts(r"""-\S++$|[^\s"'`;&|<>,\\]++$""", word):
            yield first, first + width, ""
            # The last quote stays too, to part the word from the closing bracket.
            yield last - width, last - 1 if last == end else last, ""
        elif width == 2:
            yield from ((first, first + 1, ""), (last - 2, last - 1, ""))
        previous, position = word, last
