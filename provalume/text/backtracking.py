"""Telling, before it is run, a regular expression that could take exponential time."""

import re
from collections.abc import Iterator
from importlib import import_module
from typing import Any

# The parser that `re.compile` itself uses. It has no public name.
_PARSER, _COMPILER = import_module("re._parser"), import_module("re._compiler")

_REPEATS = ("MAX_REPEAT", "MIN_REPEAT")
_ONE_CHARACTER = ("LITERAL", "NOT_LITERAL", "ANY", "IN")
# A repeat counts for this many lengths at most, so that the limit allows five open ones in a row.
_LENGTHS = 100
_MOST_WAYS = _LENGTHS**5


def can_explode(pattern: re.Pattern[str]) -> bool:
    """Whether it may have very many ways to match one text, as `(a+)+` has. It errs towards yes."""
    return _ways(_PARSER.parse(pattern.pattern)) > _MOST_WAYS


def _ways(sequence: Any) -> int:
    total = 1
    for index, (kind, value) in enumerate(sequence):
        if kind.name in _REPEATS:
            ways = 1 if _is_fenced(sequence, index) else _ways_to_repeat(*value)
        elif kind.name == "BRANCH":
            ways = _ways_to_choose(value[1])
        else:
            ways = sum(map(_ways, _parts(value))) or 1
            # What is atomic or possessive is never entered again for another way.
            final = kind.name in ("ATOMIC_GROUP", "POSSESSIVE_REPEAT")
            ways = 1 if final and ways <= _MOST_WAYS else ways
        total = min(total * ways, _MOST_WAYS + 1)
    return total


def _ways_to_repeat(least: int, most: int, body: Any) -> int:
    return int(min(most - least + 1, _LENGTHS) * _ways(body) ** min(most, _LENGTHS))


def _ways_to_choose(branches: list[Any]) -> int:
    starts = {chr(it[0][1]).lower() for it in branches if it and it[0][0].name == "LITERAL"}
    return max(map(_ways, branches)) if len(starts) == len(branches) else sum(map(_ways, branches))


def _parts(value: Any) -> Iterator[Any]:
    for item in value if isinstance(value, tuple) else (value,):
        if isinstance(item, _PARSER.SubPattern):
            yield item


def _is_fenced(sequence: Any, index: int) -> bool:
    """Whether a run of one class has beside it a mark that it cannot match, as in `\\w+\\.`."""
    body = sequence[index][1][2]
    if len(body) != 1 or body[0][0].name not in _ONE_CHARACTER:
        return False
    beside = [sequence[index + 1]] if index + 1 < len(sequence) else []
    if index == 1 and len(sequence) == 2:
        beside.append(sequence[0])
    marks = [chr(value) for kind, value in beside if kind.name == "LITERAL"]
    matches = _COMPILER.compile(body, re.DOTALL).match
    return any(it.isascii() and not it.isalpha() and not matches(it) for it in marks)
