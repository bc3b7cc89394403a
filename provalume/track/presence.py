"""Whether a change is in a commit. Blob ids are the short cut, and a merge settles the rest."""

from collections import Counter
from collections.abc import Iterable, Sequence
from enum import Enum

from provalume.git.checkout import Checkout
from provalume.git.file_merges import Merged
from provalume.git.history import Diff
from provalume.git.merges import ScratchRepository
from provalume.git.objects import Entry, entries_at, read_blobs
from provalume.git.process import Git, required
from provalume.git.trees import DELETED
from provalume.track.changes import Change

Lines = Counter[bytes]
# Stands among a file's lines for the file itself, so that creating or deleting it is a change.
_THE_FILE = b"\0"
_MOST_CACHED = 500


class Presence(Enum):
    PRESENT = "all of the change is there"
    ABSENT = "it is not there"
    REVERSED = "this commit undoes all of its change"
    PARTLY = "only part of the change is there"
    UNKNOWN = "the same lines were changed in another way"


class Inspector:
    """Tells whether a change is present in a commit. Raises `GitUnknown` when git cannot say."""

    def __init__(self, checkout: Checkout, git: Git) -> None:
        self._git = git
        self._workshop = ScratchRepository(checkout, git)
        self._lines: dict[str, Lines | None] = {}
        self._deltas: dict[tuple[str, str], tuple[Lines, Lines]] = {}

    def close(self) -> None:
        self._workshop.close()

    def arrival(self, change: Change, commit: str) -> Presence:
        """Whether a change that has not landed is present in a commit."""
        states = self._states(change, commit)
        if states == {"new"}:
            return Presence.PRESENT
        if "old" in states:
            return Presence.PARTLY if "new" in states else Presence.ABSENT
        before, after = self._trees(change, commit)
        if after is None and change.tested.uncommitted:
            # Content that was tested and never committed is in no commit.
            return Presence.ABSENT
        merged = self._workshop.merge(before, after, commit)
        return {Merged.UNCHANGED: Presence.PRESENT, Merged.CHANGED: Presence.ABSENT}.get(
            merged, Presence.UNKNOWN
        )

    def departure(self, change: Change, commit: str, *, moved: bool) -> Presence:
        """What a commit has left of a change that had landed. `moved`: a file of it was renamed."""
        states = self._states(change, commit)
        if states == {"new"}:
            return Presence.PRESENT
        if states == {"old"} and not moved:
            return Presence.REVERSED
        before, after = self._trees(change, commit)
        undone = self._workshop.merge(after, before, commit)
        if undone is not Merged.CHANGED:
            return Presence.REVERSED if undone is Merged.UNCHANGED else Presence.UNKNOWN
        merged = self._workshop.merge(before, after, commit)
        if merged is Merged.CHANGED and moved:
            return Presence.UNKNOWN
        return {Merged.UNCHANGED: Presence.PRESENT, Merged.CHANGED: Presence.PARTLY}.get(
            merged, Presence.UNKNOWN
        )

    def missing(self, paths: Sequence[str], commit: str) -> list[str]:
        """The paths at which a commit has nothing."""
        entries = self._entries(paths, commit)
        return [path for path in paths if path not in entries]

    def _entries(self, paths: Iterable[str], commit: str) -> dict[str, Entry]:
        return required(entries_at(self._git, commit, paths))

    def _states(self, change: Change, commit: str) -> set[str]:
        """For each path, whether the commit has its `old` blob, its `new` one or an `other`."""
        if not change.exact:
            return {"other"}
        entries, states = self._entries(change.blobs, commit), set()
        for path, (old, new) in change.blobs.items():
            entry = entries.get(path)
            found = entry.id if entry else DELETED
            states.add("new" if found == new else "old" if found == old else "other")
        return states

    def _trees(self, change: Change, commit: str) -> tuple[str | None, str | None]:
        tested, workshop = change.tested, self._workshop
        return workshop.tree(tested.base), workshop.tree(
            tested.commit, dict(tested.uncommitted), commit
        )

    def may_move(self, change: Change, diff: Diff, *, backwards: bool) -> bool:
        """Whether a commit shares a changed line with a change, or with its reverse.

        One that shares none cannot have brought it or undone it, which spares most merges.
        """
        paths = change.blobs.keys() & diff.blobs.keys()
        pairs = [pair for path in paths for pair in (change.blobs[path], diff.blobs[path])]
        self._read(blob for pair in pairs for blob in pair)
        for path in paths:
            if diff.blobs[path][1] == change.blobs[path][not backwards]:
                return True
            ours, theirs = self._delta(*change.blobs[path]), self._delta(*diff.blobs[path])
            if ours is None or theirs is None or not any(ours):
                return True
            added, removed = reversed(ours) if backwards else ours
            if added & theirs[0] or removed & theirs[1]:
                return True
        return not change.exact

    def _delta(self, old: str, new: str) -> tuple[Lines, Lines] | None:
        before, after = (Lines() if it == DELETED else self._lines[it] for it in (old, new))
        if before is None or after is None:
            return None
        if (old, new) not in self._deltas:
            self._deltas[old, new] = after - before, before - after
        return self._deltas[old, new]

    def expect(self, changes: Sequence[Change], diffs: Sequence[Diff]) -> None:
        """Load, all at once, the blobs that comparing these changes and commits will need."""
        watched, touched = ({path for it in side for path in it.blobs} for side in (changes, diffs))
        both = watched & touched
        pairs = [
            it.blobs[path]
            for side in (changes, diffs)
            for it in side
            for path in both & it.blobs.keys()
        ]
        self._read(blob for pair in pairs[: _MOST_CACHED // 2] for blob in pair)

    def _read(self, blobs: Iterable[str]) -> None:
        wanted = set(blobs) - {DELETED}
        if wanted <= self._lines.keys():
            return
        if len(self._lines) > _MOST_CACHED:
            self._lines = {it: self._lines[it] for it in wanted & self._lines.keys()}
            self._deltas.clear()
        unread = wanted - self._lines.keys()
        contents = required(read_blobs(self._git, unread))
        for blob in unread:
            content = contents.get(blob)
            lines = None if content is None else filter(bytes.strip, content.splitlines())
            self._lines[blob] = None if lines is None else Lines([_THE_FILE, *lines])
