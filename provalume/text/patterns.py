"""Regular expressions that are compiled when first used. A short process needs few of them."""

import re
from typing import Any, AnyStr, cast


class _Lazy:
    def __init__(self, source: str | bytes, flags: int) -> None:
        self._source, self._flags = source, flags

    def __getattr__(self, name: str) -> Any:
        # Once the method is an attribute, later calls cost no more than the pattern's own.
        found = vars(self)[name] = getattr(re.compile(self._source, self._flags), name)
        return found


def lazy(source: AnyStr, flags: int = 0) -> re.Pattern[AnyStr]:
    return cast("re.Pattern[AnyStr]", _Lazy(source, flags))


def verbose(source: str) -> re.Pattern[str]:
    return lazy(source, re.VERBOSE)


class Hinted:
    """A verbose pattern that is compiled and tried only on a text that holds one of its hints.

    Hints are parted by `|`, are in lower case, and match in any. Every match must hold one.
    """

    def __init__(self, hints: str, source: str) -> None:
        self.hints, self.pattern = hints.split("|"), verbose(source)

    def is_hinted_in(self, text: str) -> bool:
        return any(map(text.casefold().__contains__, self.hints))

    def search(self, text: str) -> re.Match[str] | None:
        return self.pattern.search(text) if self.is_hinted_in(text) else None

    def match(self, text: str) -> re.Match[str] | None:
        return self.pattern.match(text) if self.is_hinted_in(text) else None

    def sub(self, replacement: str, text: str) -> str:
        return self.pattern.sub(replacement, text) if self.is_hinted_in(text) else text
