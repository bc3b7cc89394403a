"""The callback through which a long job reports each step."""

from collections.abc import Callable

Progress = Callable[[], None]


def no_progress() -> None:
    """A progress callback for callers who show none."""
