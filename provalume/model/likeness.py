"""How alike two statements are, by their words alone."""

import re
from collections.abc import Set

from provalume.model.topics import negations
from provalume.text.search.words import keywords

_FIGURE = re.compile(r"\d+(?:[.,]\d+)*|[<>!=]=|[<>=≤≥≠]|(?<!\w)-(?=\d)")


def words_of(statement: str) -> frozenset[str]:
    return frozenset(word.removesuffix("s") or word for word in keywords(statement))


def likeness(one: Set[str], other: Set[str]) -> float:
    """The share of two sets of words that both have, from 0 to 1."""
    return len(one & other) / len(one | other) if one and other else 0.0


def particulars(statement: str) -> tuple[str, ...]:
    """What two wordings of one statement must share: its figures, and how often it says no."""
    return str(negations(statement)), *_FIGURE.findall(statement)
