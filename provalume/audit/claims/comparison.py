"""The worktree against the commit at which its branch left the base. Unknowns raise."""

import os
import re
from collections.abc import Iterable
from functools import cached_property

from provalume._project import Project
from provalume.audit.base_branch import Base
from provalume.audit.claims.results import Spot
from provalume.errors import ValidationError
from provalume.git import refs
from provalume.git.clones import is_whole
from provalume.git.hunks import Lines, hunks_between, line_after
from provalume.git.objects import read_files
from provalume.git.process import Git, if_known, required
from provalume.git.remotes import NETWORK_SECONDS
from provalume.git.trees import is_litter
from provalume.model import labels
from provalume.track.citations import Files, lines_of


def target_branch() -> str | None:
    """The branch into which GitHub's pull request or GitLab's merge request would go."""
    return _variable("GITHUB_BASE_REF", "CI_MERGE_REQUEST_TARGET_BRANCH_NAME")


def _variable(*names: str) -> str | None:
    return next(filter(None, map(os.environ.get, names)), None)


class Comparison:
    """What a branch changes, with its uncommitted edits. Raises `GitUnknown` if git cannot say."""

    def __init__(self, project: Project, base: Base) -> None:
        self.base, self.root = base, project.location.root
        self.worktree = Git(self.root, NETWORK_SECONDS)
        self._attached = project.branch()
        self.branch = self._attached or _variable(
            "GITHUB_HEAD_REF", "CI_MERGE_REQUEST_SOURCE_BRANCH_NAME"
        )
        self.head = self.worktree.require("rev-parse", "--verify", "HEAD")
        # A repository with the whole history of both sides, which the clone itself may lack.
        self.git = self._whole_history()
        fork = required(refs.merge_base(self.git, self.head, base.tip))
        if not fork:
            raise ValidationError(
                f"This branch shares no commit with {labels.name(base.name)}: check --base."
            )
        self.fork = fork
        self.uncommitted = self._uncommitted()
        # Each path that differs, with its name after the branch's commits.
        self.changed = {path: path for path in self.uncommitted} | self._committed()

    def _whole_history(self) -> Git:
        if is_whole(self.worktree) and required(refs.resolve(self.worktree, self.base.tip)):
            return self.worktree
        if fetched := self.base.history():
            return fetched
        raise ValidationError(
            "This clone is shallow or partial, so what the branch changes cannot be told: clone it"
            " in full (fetch-depth: 0, or GIT_DEPTH: 0), or push the branch and add --remote."
        )

    def _uncommitted(self) -> set[str]:
        options = "--porcelain", "-z", "--no-renames", "--untracked-files=all"
        entries = filter(None, self.worktree.require("status", *options).split("\0"))
        return {it[3:] for it in entries if not (it[0] == "?" and is_litter(it[3:]))}

    def _committed(self) -> dict[str, str]:
        options = "-r", "-z", "-M", "--name-status"
        listing = self.git.require("diff-tree", *options, self.fork, self.head, "--")
        fields = iter(filter(None, listing.split("\0")))
        changed: dict[str, str] = {}
        for status in fields:
            old = next(fields)
            new = next(fields) if status.startswith("R") else old
            changed |= {old: new, new: new}
        return changed

    @cached_property
    def commits(self) -> set[str]:
        """The branch's own."""
        return set(self.git.require("rev-list", self.head, f"^{self.fork}", "--").split())

    def read_before(self, paths: Iterable[str]) -> dict[str, Lines]:
        return self._read(self.fork, paths)

    def read_after(self, paths: Iterable[str]) -> dict[str, Lines]:
        """Committed files come from git, since a sparse checkout may not have them."""
        wanted = set(paths)
        committed = self._read(self.head, wanted - self.uncommitted)
        return {**committed, **(Files(self.root, None).read(wanted & self.uncommitted) or {})}

    def _read(self, commit: str, paths: Iterable[str]) -> dict[str, Lines]:
        """The history is whole, so only a very large file is unread. It is given no lines."""
        contents = required(read_files(self.git, commit, paths))
        return {path: lines_of(if_known(it) or b"") for path, it in contents.items()}

    def as_shown(self, spot: Spot) -> Spot:
        """A spot as reviewers see it: CI tests a merge, but annotates the request's last commit."""
        if not (spot.line and self._merged):
            return spot
        here = self.read_after([spot.path]).get(spot.path)
        there = self._read(self._merged, [spot.path]).get(spot.path)
        if not (here and there) or here == there:
            return spot
        hunks = hunks_between(self.worktree, here, there)
        return spot._replace(line=line_after(hunks, spot.line, here, there))

    @cached_property
    def _merged(self) -> str | None:
        """The request's last commit, if HEAD is a detached merge of it into the base."""
        parents = self.git.require("rev-parse", f"{self.head}^@")
        found = None if self._attached else re.fullmatch(rf"{self.fork}\n(\w+)", parents)
        return found[1] if found else None
