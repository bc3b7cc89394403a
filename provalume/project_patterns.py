"""A project's own secret patterns. They come with a repository, so none may run for ever."""

import re
import signal
import sys
import warnings
from collections.abc import Callable, Iterator
from typing import NamedTuple, TypeVar

from provalume.errors import ValidationError
from provalume.text.backtracking import can_explode

LONGEST_PATTERN = 1_000
# Of processor time, for one text, and as much again for each million characters in it.
PATTERN_SECONDS = 1.0

_Found = TypeVar("_Found")


class ProjectPattern(NamedTuple):
    """Searches as a compiled pattern does, but raises rather than pass over a secret or hang."""

    compiled: re.Pattern[str]
    # How an error names it.
    name: str

    @property
    def pattern(self) -> str:
        return self.compiled.pattern

    def search(self, text: str) -> re.Match[str] | None:
        return self._timed(lambda: self.compiled.search(text), len(text))

    def finditer(self, text: str) -> Iterator[re.Match[str]]:
        return iter(self._timed(lambda: list(self.compiled.finditer(text)), len(text)))

    def _timed(self, search: Callable[[], _Found], length: int) -> _Found:
        if sys.platform == "win32":
            return search()
        try:
            before = signal.signal(signal.SIGVTALRM, self._give_up)
        except ValueError:
            return search()  # Only a main thread has this timer.
        try:
            signal.setitimer(signal.ITIMER_VIRTUAL, PATTERN_SECONDS * (1 + length / 1e6))
            return search()
        finally:
            signal.setitimer(signal.ITIMER_VIRTUAL, 0)
            signal.signal(signal.SIGVTALRM, before or signal.SIG_DFL)

    def _give_up(self, *_: object) -> None:
        raise ValidationError(f"{self.name} takes too long: bound its repeats, as in .{{0,80}}.")


def read_pattern(source: str, name: str) -> ProjectPattern:
    if len(source) > LONGEST_PATTERN:
        raise ValidationError(f"{name} is over {LONGEST_PATTERN:,} characters: split it.")
    try:
        with warnings.catch_warnings(action="error", category=FutureWarning):
            compiled = re.compile(source)
            explodes = can_explode(compiled)
    except FutureWarning as doubt:
        # Accepted, `[[:alpha:]]` would miss the secrets that its author meant it to find.
        raise ValidationError(
            f"{name} is ambiguous ({str(doubt).lower()}): put a backslash before that character,"
            " or spell out a class such as [:alpha:] as A-Za-z."
        ) from None
    except (re.error, OverflowError, RecursionError, ValueError) as error:
        raise ValidationError(f"{name} is not a regular expression ({error}).") from None
    if explodes:
        raise ValidationError(
            f"{name} could take for ever, since it nests or chains repeats:"
            " simplify it, or make them possessive, as in \\w++."
        )
    return ProjectPattern(compiled, name)
