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
