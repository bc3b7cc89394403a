"""How much one scan does. It works in pieces, and keeps each piece that it finishes."""

import time
from collections.abc import Iterable, Iterator
from itertools import islice
from typing import TypeVar

from provalume._named_tuple import NamedTuple
from provalume.git.process import Git, GitUnknown

_Item = TypeVar("_Item")
FIRST_PIECE, _GROWTH = 10, 8


class AllowanceSpent(GitUnknown):
    """A scan stopped between two pieces, with more to do."""

    def __init__(self) -> None:
        super().__init__("there was more to follow than could be done in time")


class Allowance(NamedTuple):
    """A piece's size counts changes. Its changes share their git calls, so pieces grow."""

    # After this long, git is cut short.
    seconds: float
    # After this long, a kind of work stops at its first piece. None is `seconds`.
    patience: float | None = None
    first_piece: int = FIRST_PIECE
    largest_piece: int = 500
    # Whether to take up what earlier scans left, or a long run of new commits.
    takes_backlog: bool = True


class Pace:
    """Hands out pieces of work, and raises `AllowanceSpent` in place of one too many."""

    def __init__(self, allowance: Allowance, git: Git) -> None:
        self.allowance, self._git = allowance, git
        self._started = time.monotonic()
        self._has_begun = False
        git.seconds_left = allowance.seconds

    @property
    def seconds_left(self) -> float:
        return self._started + self.allowance.seconds - time.monotonic()

    def sizes(self) -> Iterator[int]:
        """The sizes of the pieces of one kind of work. Take one only when there is work for it."""
        allowance = self.allowance
        size, patience = allowance.first_piece, allowance.seconds
        while True:
            if self._has_begun:  # Each scan tries at least one piece.
                left = self.seconds_left
                self._git.seconds_left = min(self._git.seconds_left, left)
                if allowance.seconds - left >= patience:
                    raise AllowanceSpent
            self._has_begun = True
            yield size
            size = min(size * _GROWTH, allowance.largest_piece)
            patience = allowance.seconds if allowance.patience is None else allowance.patience

    def pieces(self, items: Iterable[_Item]) -> Iterator[list[_Item]]:
        """The items in order, a piece at a time. Each is read only when it is reached."""
        rest, sizes = iter(items), self.sizes()
        for first in rest:
            yield [first, *islice(rest, next(sizes) - 1)]

    def begin_backlog(self) -> None:
        """Call this before work that counts as a backlog."""
        if not self.allowance.takes_backlog:
            raise AllowanceSpent
