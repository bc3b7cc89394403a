"""Reading commits' trees for many changes, asking git once for each answer."""

from collections.abc import Iterable

from provalume.git.objects import Entry, entries_at, look_up
from provalume.git.process import Git, GitUnknown, required
from provalume.git.trees import diff_blobs

Blobs = dict[str, tuple[str, str]]


class TreeReader:
    """Commits are named by their ids. Raises `GitUnknown` when git cannot say."""

    def __init__(self, git: Git) -> None:
        self._git = git
        self._entries: dict[tuple[str, str], Entry | None] = {}
        self._diffs: dict[tuple[str, str], Blobs | None] = {}

    def entries(self, commit: str, paths: Iterable[str]) -> dict[str, Entry]:
        """What a commit has at each path. A path that is left out is not in it."""
        wanted = set(paths)
        if unread := [it for it in wanted if (commit, it) not in self._entries]:
            found = required(entries_at(self._git, commit, unread))
            self._entries |= {(commit, it): found.get(it) for it in unread}
        return {path: entry for path in wanted if (entry := self._entries[commit, path])}

    def diff(self, old: str, new: str) -> Blobs | None:
        """Each path that differs, with its blob in either commit. None if one of them is gone."""
        if (old, new) not in self._diffs:
            blobs = diff_blobs(self._git, old, new)
            # They are gone only if git says so.
            ends = {f"{it}^{{commit}}" for it in (old, new)}
            if blobs is None and required(look_up(self._git, ends)).keys() == ends:
                raise GitUnknown(self._git.unanswered("diff-tree").reason)
            self._diffs[old, new] = blobs
        known = self._diffs[old, new]
        return None if known is None else dict(known)
