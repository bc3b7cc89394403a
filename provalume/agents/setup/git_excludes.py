"""Keeping files that hold this machine's paths out of git's sight.

An untracked file would also be part of every tested change, and one that is never committed would
keep all of them from landing.
"""

import re
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from provalume._project import ProjectLocation
from provalume.agents.setup import files
from provalume.errors import ProvalumeError
from provalume.git.process import Git

_MARK = b"# Written by `provalume setup`\n"


def is_visible(location: ProjectLocation, path: Path) -> bool:
    """Whether `git add --all` would take it."""
    if location.checkout is None or not path.is_relative_to(location.root):
        return False
    # check-ignore refuses literal pathspecs, and counts a tracked file as not ignored.
    git = Git(location.root, env={"GIT_LITERAL_PATHSPECS": "0"})
    return git.call("check-ignore", "--quiet", "--", _name(location, path)).status == 1


def can_hide(location: ProjectLocation, path: Path) -> bool:
    if not is_visible(location, path) or not re.fullmatch(
        r"[\w./-]+", _name(location, path), re.ASCII
    ):
        return False
    return Git(location.root).text("ls-files", "--", _name(location, path)) == ""


def hide(location: ProjectLocation, paths: Sequence[Path]) -> None:
    """Where git's folder cannot be written, the files stay as they are."""
    _edit(location, paths, hidden=True)


def reveal(location: ProjectLocation, paths: Sequence[Path]) -> None:
    _edit(location, [it for it in paths if it.is_relative_to(location.root)], hidden=False)


def _edit(location: ProjectLocation, paths: Sequence[Path], *, hidden: bool) -> None:
    if location.checkout is None:
        return
    with suppress(OSError, ProvalumeError):
        exclude = files.real_path(location.checkout.common_dir / "info" / "exclude", None)
        listed = before = files.read(exclude) or b""
        for path in paths:
            entry = _MARK + f"/{_name(location, path)}\n".encode(errors="replace")
            listed = listed.replace(entry, b"")
            if hidden:
                listed += b"\n" * (listed[-1:] not in b"\n") + entry
        if listed != before:
            files.require_replaceable(exclude)
            files.write(exclude, listed)


def _name(location: ProjectLocation, path: Path) -> str:
    return path.relative_to(location.root).as_posix()
