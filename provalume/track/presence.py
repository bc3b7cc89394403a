"""Whether a change is in a commit. Blob ids are the short cut, and a merge settles the rest."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from contextlib import suppress
from enum import Enum
from typing import NamedTuple

from provalume.git.checkout import Checkout
from provalume.git.file_merges import Merged
from provalume.git.history import Diff
from provalume.git.merges import ScratchRepository
from provalume.git.objects import read_blobs
from provalume.git.process import Git, GitUnknown, required
from provalume.git.tree_reader import TreeReader
from provalume.git.trees import DELETED
from provalume.track.changes import Change, Tested

Lines = Counter[bytes]
# A file's blob before and after.
Pair = tuple[str, str]
# Stands among a file's lines for the file itself, so that creating or deleting it is a change.
_THE_FILE = b"\0"
_PAIRS_AT_ONCE = 100
_MOST_LINES_KEPT = 1_000_000


class _Delta(NamedTuple):
    added: frozenset[bytes]
    removed: frozenset[bytes]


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
        self.trees = TreeReader(git)
        # None where a blob cannot be read.
        self._deltas: dict[Pair, _Delta | None] = {}
        self._lines_kept = 0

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
        entries = self.trees.entries(commit, paths)
        return [path for path in paths if path not in entries]

    def expect_trees(self, trees: Iterable[Tested], commit: str) -> None:
        """Load, all at once, what holding these uncommitted trees against a commit will need."""
        paths: dict[str, set[str]] = defaultdict(set)
        blobs: set[str] = set()
        for tested in trees:
            blobs.update(blob for _, blob in tested.uncommitted)
            for it in filter(None, (commit, tested.base, tested.commit)):
                paths[it].update(path for path, _ in tested.uncommitted)
        self._workshop.look_for(blobs)
        for it, wanted in paths.items():
            with suppress(GitUnknown):  # A commit may be gone, which `measure` finds out.
                self.trees.entries(it, wanted)

    def _states(self, change: Change, commit: str) -> set[str]:
        """For each path, whether the commit has its `old` blob, its `new` one or an `other`."""
        if not change.exact:
            return {"other"}
        entries, states = self.trees.entries(commit, change.blobs), set()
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
        self._load(pair for path in paths for pair in (change.blobs[path], diff.blobs[path]))
        for path in paths:
            if diff.blobs[path][1] == change.blobs[path][not backwards]:
                return True
            ours, theirs = self._deltas[change.blobs[path]], self._deltas[diff.blobs[path]]
            if ours is None or theirs is None or not any(ours):
                return True
            added, removed = reversed(ours) if backwards else ours
            if added & theirs.added or removed & theirs.removed:
                return True
        return not change.exact

    def lacks_a_line(self, change: Change, diff: Diff, ahead: Iterable[Diff] = ()) -> bool:
        """Whether a file that a commit wrote is sure to lack a line that a change adds to it.

        What the commits `ahead` will need is loaded at the same time.
        """

        def pairs_in(commit: Diff) -> list[tuple[Pair, Pair]]:
            written = {it: commit.blobs[it][1] for it in change.blobs.keys() & commit.blobs.keys()}
            # Against no file, every line counts as added.
            kept = (it for it in written if written[it] != DELETED)
            return [(change.blobs[it], (DELETED, written[it])) for it in kept]

        self._load(pair for it in (diff, *ahead) for both in pairs_in(it) for pair in both)
        deltas = ((self._deltas[ours], self._deltas[whole]) for ours, whole in pairs_in(diff))
        return any(ours and whole and ours.added - whole.added for ours, whole in deltas)

    def expect(self, changes: Sequence[Change], diffs: Sequence[Diff]) -> None:
        """Load, all at once, what comparing these changes and commits will need."""
        watched, touched = ({path for it in side for path in it.blobs} for side in (changes, diffs))
        both = watched & touched
        sides = [it.blobs for it in changes] + [it.blobs for it in diffs]
        self._load(blobs[path] for blobs in sides for path in both & blobs.keys())

    def _load(self, pairs: Iterable[Pair]) -> None:
        wanted = dict.fromkeys(pairs)
        if wanted.keys() <= self._deltas.keys():
            return
        if self._lines_kept > _MOST_LINES_KEPT:
            self._deltas, self._lines_kept = {}, 0
        unread = [it for it in wanted if it not in self._deltas]
        for start in range(0, len(unread), _PAIRS_AT_ONCE):
            some = unread[start : start + _PAIRS_AT_ONCE]
            lines = self._read({blob for pair in some for blob in pair})
            for old, new in some:
                delta = self._deltas[old, new] = _delta(lines.get(old), lines.get(new))
                self._lines_kept += sum(map(len, delta or ()))

    def _read(self, blobs: set[str]) -> dict[str, Lines]:
        contents = required(read_blobs(self._git, blobs - {DELETED}))
        return {DELETED: Lines()} | {
            blob: Lines([_THE_FILE, *filter(bytes.strip, content.splitlines())])
            for blob, content in contents.items()
        }


def _delta(before: Lines | None, after: Lines | None) -> _Delta | None:
    if before is None or after is None:
        return None
    return _Delta(frozenset(after - before), frozenset(before - after))
