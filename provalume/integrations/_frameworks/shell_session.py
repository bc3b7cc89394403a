"""Following the directory of a shell that lives on from one call to the next."""

import os
import re
from pathlib import Path

_MOVES = re.compile(r"(?<![\w./-])(?:cd|pushd|popd)(?![\w./-])")
_SUBSHELL = re.compile(r"\([^()]*\)")
_LEADING_CD = re.compile(
    r"""\s*cd[ \t]+(?:([\w./@+][\w./@+-]*)|"([^"$`\\]+)"|'([^']+)')[ \t]*(?:&&|[;\n]|\Z)"""
)


class ShellSession:
    """Only a plain `cd` that opens a line is followed. After any other move the place is unknown,
    until such a `cd` names an absolute path.
    """

    def __init__(self, start: str) -> None:
        self._start = start
        self._cwd: str | None = start

    def restart(self) -> None:
        self._cwd = self._start

    def directory_for(self, command: str) -> str | None:
        """Where a line is to be taken to start, or None if that is unknown."""
        return self._cwd or (self._start if Path(_target(command)).is_absolute() else None)

    def follow(self, command: str) -> None:
        """Take note of a line that has run."""
        moves = len(_MOVES.findall(_SUBSHELL.sub("", command)))
        if not moves:
            return
        start, target = self.directory_for(command), _target(command)
        if moves > 1 or not (start and target):
            self._cwd = None
        elif (moved := Path(os.path.normpath(Path(start, target)))).is_dir():
            self._cwd = str(moved)


def _target(command: str) -> str:
    found = _LEADING_CD.match(command)
    return found[found.lastindex or 0] if found else ""
