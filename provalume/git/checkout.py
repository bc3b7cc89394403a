"""Finding the repository around a directory, from its files alone."""

import os
import re
import time
from pathlib import Path

from provalume._dataclass import dataclass, field
from provalume.git.process import DEADLINE_SECONDS, Git, if_known

STORE_FOLDER = ".provalume"
NO_DEADLINE = float("inf")


@dataclass(frozen=True)
class Checkout:
    # The top of this worktree, its own git directory, and the one that all worktrees share.
    root: Path
    git_dir: Path
    common_dir: Path
    # The monotonic time after which git is asked nothing more, where the caller has a deadline.
    until: float = field(default=NO_DEADLINE, compare=False)

    def git(self) -> Git:
        """A fresh deadline, for the calls of one operation."""
        return Git(self.root, min(DEADLINE_SECONDS, self.until - time.monotonic()))

    def main_worktree(self) -> Path | None:
        """None for a bare repository, or for one whose git directory stands by itself."""
        config = _read(self.common_dir / "config")
        if re.search(r"^\s*bare\s*=\s*true", config, re.MULTILINE | re.IGNORECASE):
            return None
        if named := re.search(r'^\s*worktree\s*=\s*"?([^"\n]+)', config, re.MULTILINE):
            return (self.common_dir / named[1].strip()).resolve()
        return self.common_dir.parent if self.common_dir.name == ".git" else None

    def superproject(self) -> "Checkout | None":
        """The checkout of which this one is a submodule."""
        outer = find_checkout(self.root.parent) if self.root.parent != self.root else None
        if outer is None:
            return None
        path = re.escape(self.root.relative_to(outer.root).as_posix())
        listed = re.search(rf'(?m)^\s*path\s*=\s*"?{path}"?\s*$', _read(outer.root / ".gitmodules"))
        return outer if listed else None

    def shallow_edge(self) -> str:
        """The commits at which a shallow clone's history is cut off. Empty in a full clone."""
        return _read(self.common_dir / "shallow")[:1_000]

    def branch(self) -> str | None:
        """The branch that is checked out, or being rebased. None on a detached head."""
        for name in ("HEAD", "rebase-merge/head-name", "rebase-apply/head-name"):
            ref = _read(f"{self.git_dir}/{name}").strip().removeprefix("ref: ")
            if ref == "refs/heads/.invalid":  # The references are in a reftable.
                return if_known(self.git().text_if_any("symbolic-ref", "-q", "--short", "HEAD"))
            if ref.startswith("refs/heads/"):
                return ref.removeprefix("refs/heads/")
        return None


def find_checkout(start: Path) -> Checkout | None:
    for folder in (start, *start.parents):
        git_dir = folder / ".git"
        if pointer := _read(git_dir).strip().removeprefix("gitdir: "):
            git_dir = (folder / pointer).resolve()
        # The store's folder is a repository only so that `git clean` spares it.
        if folder.name != STORE_FOLDER and _read(git_dir / "HEAD"):
            common_dir = git_dir / _read(git_dir / "commondir").strip()
            return Checkout(folder, git_dir, common_dir.resolve())
    return None


def _read(path: Path | str) -> str:
    try:
        with open(path, "rb", buffering=0) as file:  # noqa: PTH123
            return os.fsdecode(file.read())
    except (OSError, ValueError):
        return ""
