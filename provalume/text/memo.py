"""Remembering what a pure function gave for a text. The same few texts come up again and again."""

from collections.abc import Callable
from functools import lru_cache, wraps
from typing import TypeVar

# Together these bound what one function's answers can hold on to.
_MOST_KEPT = 2_048
_LONGEST_KEPT = 2_000

_Result = TypeVar("_Result")


def memo(function: Callable[[str], _Result]) -> Callable[[str], _Result]:
    cached = lru_cache(_MOST_KEPT)(function)

    @wraps(function)
    def recalled(text: str) -> _Result:
        return cached(text) if len(text) <= _LONGEST_KEPT else function(text)

    return recalled
