"""The words that select a test, and how a name is kept from being read as anything else."""

import re
from collections.abc import Sequence
from typing import NamedTuple


class Selection(NamedTuple):
    # Where the runner is started, relative to the project's root.
    folder: str
    words: Sequence[str]
    # The words that select the file and the groups around the test.
    within: Sequence[Sequence[str]] = ()


def escape_pattern(name: str) -> str:
    """A pattern for exactly this text, in JavaScript and in Go. `re.escape` escapes spaces too."""
    return re.sub(r"[\\^$.*+?()[\]{}|]", r"\\\g<0>", name)


def argument(path: str) -> str:
    """A path that no program takes for an option."""
    return f"./{path}" if path.startswith("-") else path
