"""Commands for a team."""

from collections.abc import Callable

COMMANDS: tuple[Callable[..., object], ...] = ()
