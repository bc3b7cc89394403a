"""Shortening a text by leaving out whole sentences, and which of them may never be left out.

An extension only picks passages by number, so an extract holds no word that was not stored.
"""

import re
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

GAP = "[…]"

_FENCED = r"^[ \t]*(?P<fence>```|~~~)(?s:.*?)(?:^[ \t]*(?P=fence).*$|\Z)"
# A line break inside a paragraph may be mere wrapping, so only these start a new block.
_ITEM = r"[ \t]*(?:[-*+•]|\d+[.)])[ \t]"
_BOUNDARY = re.compile(
    rf"(?P<whole>{_FENCED}|`[^`\n]*`|\([^()\n]*\)|\"[^\"\n]*\"|“[^“”\n]*”|^{_ITEM}"
    r"|\b(?:e\.g|i\.e|etc|vs|cf|approx|incl|Mrs?|Ms|Dr|St|[A-Z])\.)"
    rf"|(?<=[.!?])\s+(?=[A-Z`])(?!```)|\n(?:[ \t]*\n)+|\n(?={_ITEM}|#|[ \t]*(?:```|~~~))",
    re.MULTILINE,
)
_CODE = re.compile(r"`|~~~|[{}|=<>$\\]|\w\(|\w_\w|\w/\w|(?<!\S)--?\w|^(?: {4}|\t)", re.MULTILINE)
_CAUTION = re.compile(
    r"n['’]t\b|\b(?:no|not|never|none|nor|neither|nothing|nobody|nowhere|cannot|dont|without"
    r"|unless|until|except\w*|only|but|however|(?:al)?though|instead|rather|otherwise|if|must"
    r"|avoid\w*|forbid\w*|prohibit\w*|ban(?:s|ned)?|refus\w+|reject\w*|den(?:y|ies|ied)|stop\w*"
    r"|disabl\w+|disallow\w*|deprecat\w+|obsolete|outdated|supersed\w+|revert\w*|withdr[ae]w\w*"
    r"|remov\w+|replac\w+|abandon\w*|dropped|retired|ignor\w+|disregard\w*|formerly|previously"
    r"|wrong\w*|false|incorrect\w*|invalid|mistake\w*|myth|bad|broken?|fail\w*|warning|caution"
    r"|danger\w*|hardly|rarely|seldom|impossible|hypothe\w+|suppose|assum\w+|non-\w+"
    r"|un(?:safe|true|able|likely|\w{3,}ed))\b",
    re.IGNORECASE,
)
_LABEL = re.compile(r"\A(?:#|\*\*|\[)|\A(?:\S+ ){0,3}\S+:\s|:\Z|:\n|\b[A-Z]{4,}\b")
_REFERS_BACK = re.compile(
    r"\b(?:it|its|this|these|those|they|them|their|such|above|former|latter|instead|otherwise"
    r"|however|same)\b|\A\W*(?:that|but|so|then|and|or|also|yet|there|except|unless|both|not?)\b"
    r"|\b(?:that|so)\W*\Z",
    re.IGNORECASE,
)
_REFERS_ON = re.compile(r"\A#|:\Z|\b(?:following|follows|below|next)\b", re.IGNORECASE)
_ENGLISH = re.compile(r"\b(?:the|and|with|that|from|are|every|each)\b", re.IGNORECASE)


class Passage(NamedTuple):
    """A sentence, a list item or a block of code."""

    text: str
    # Whether it stays, whatever an extension picks.
    required: bool
    # The white space that came before it.
    lead: str


def split(text: str) -> tuple[Passage, ...]:
    pieces = list(_pieces(text))
    said = [piece for _, piece in pieces]
    kept = _completed(said, (n for n, it in enumerate(said) if n == 0 or _must_stay(it)))
    return tuple(Passage(piece, n in kept, lead) for n, (lead, piece) in enumerate(pieces))


def extract(passages: Sequence[Passage], picked: Iterable[int]) -> str:
    """The picked passages with all that they need, in their own order, and a mark in each gap."""
    required = (n for n, it in enumerate(passages) if it.required)
    kept = _completed([it.text for it in passages], [*picked, *required])
    parts = [
        it.lead + (it.text if n in kept else GAP)
        for n, it in enumerate(passages)
        if n in kept or n - 1 in kept
    ]
    return "".join(parts)


def _pieces(text: str) -> Iterator[tuple[str, str]]:
    start, lead = 0, ""
    for found in _BOUNDARY.finditer(text):
        if not found["whole"] and text[start : found.start()].strip():
            yield lead, text[start : found.start()]
            start, lead = found.end(), found[0]
    if text[start:].strip():
        yield lead, text[start:]


def _must_stay(piece: str) -> bool:
    # Only in English can a negation be told from a filler.
    foreign = not _ENGLISH.search(piece) or any(it.isalpha() and not it.isascii() for it in piece)
    return foreign or any(it.search(piece.rstrip()) for it in (_CODE, _CAUTION, _LABEL))


def _completed(pieces: Sequence[str], picked: Iterable[int]) -> set[int]:
    """With the neighbours that they speak of, lest "That is wrong" fall on another sentence."""
    kept: set[int] = set()
    waiting = list(picked)
    while waiting:
        if (n := waiting.pop()) in kept or not 0 <= n < len(pieces):
            continue
        kept.add(n)
        if _REFERS_BACK.search(pieces[n]):
            waiting.append(n - 1)
        if _REFERS_ON.search(pieces[n].rstrip()):
            waiting.append(n + 1)
        if re.match(_ITEM, pieces[n]):
            # An item means what its list's opening says, and half a list reads as a whole one.
            waiting += [n - 1, *(it for it in [n + 1] if _is_item(pieces, it))]
        elif _is_item(pieces, n + 1):
            waiting.append(n + 1)
    return kept


def _is_item(pieces: Sequence[str], n: int) -> bool:
    return n < len(pieces) and re.match(_ITEM, pieces[n]) is not None
