"""Which lines differ between two versions of a file, and where a line has gone."""

import re
import tempfile
from collections.abc import Sequence
from difflib import SequenceMatcher
from pathlib import Path
from typing import NamedTuple

from provalume.git.process import Git, GitUnknown

Lines = Sequence[bytes]

_HEADER = re.compile(rb"(?m)^@@ -(\d+)(?:,(\d+))? \+(\d+)(?:,(\d+))? @@")
_DIFF = ("diff", "--no-index", "--text", "--no-color", "--no-ext-diff", "--no-textconv")
_NO_CONTEXT = ("--unified=0", "--inter-hunk-context=0")
# Likeness costs the square of a line's length.
_MOST_COMPARED = 200


class Hunk(NamedTuple):
    """Line numbers, from 1. An empty range starts at the line that follows it."""

    old: range
    new: range


def hunks_between(git: Git, old: Lines, new: Lines) -> list[Hunk]:
    with tempfile.TemporaryDirectory() as folder:
        paths = Path(folder, "old"), Path(folder, "new")
        for path, lines in zip(paths, (old, new), strict=True):
            path.write_bytes(b"".join(line + b"\n" for line in lines))
        status, output = git.call(*_DIFF, *_NO_CONTEXT, "--", *map(str, paths))
    if status not in (0, 1):
        raise GitUnknown("`git diff` failed")
    return [Hunk(_span(*it[:2]), _span(*it[2:])) for it in _HEADER.findall(output)]


def _span(start: bytes, size: bytes) -> range:
    first = int(start) + (size == b"0")
    return range(first, first + int(size or 1))


def line_after(hunks: Sequence[Hunk], line: int, old: Lines, new: Lines) -> int:
    """Where an old line is now. For a changed one, the likest of those that took its place."""
    moved = line
    for hunk in hunks:
        if line in hunk.old:
            was = old[line - 1][:_MOST_COMPARED]
            likeness = {
                it: SequenceMatcher(None, was, new[it - 1][:_MOST_COMPARED]).ratio()
                for it in hunk.new[:_MOST_COMPARED]
            }
            moved = max(likeness, key=likeness.__getitem__, default=hunk.new.start)
        elif hunk.old.stop <= line:
            moved = line + hunk.new.stop - hunk.old.stop
    return max(1, min(moved, len(new)))
