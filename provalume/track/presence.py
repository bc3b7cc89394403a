"""Whether a change is in a commit. Blob ids are the short cut, and a merge settles the rest."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from enum import Enum

from provalume._named_tuple import NamedTuple
from provalume.git.checkout import Checkout
from provalume.git.file_merges import Merged
from provalume.git.history import Diff
from provalume.git.merges import LaidTree, ScratchRepository
from provalume.git.objects import GitObject, contents_of, readable_blobs
from provalume.git.process import Git, required
from provalume.git.rounds import Answers, Rounds
from provalume.git.trees import DELETED
from provalume.track.changes import Change

Lines = Counter[bytes]
# A file's blob before and after.
Pair = tuple[str, str]
# Stands among a file's lines for the file itself, so that creating or deleting it is a change.
_THE_FILE = b"\0"
_BYTES_AT_ONCE = 8 << 20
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
    """Tells whether a change is present in a commit. Raises `GitUnknown` when git cannot say.

    Ask about many changes through `rounds`, and they share their git calls.
    """

    def __init__(self, checkout: Checkout, git: Git) -> None:
        self._git = git
        self.rounds = Rounds()
        self._workshop = ScratchRepository(checkout, git, self.rounds)
        self.trees = self._workshop.trees
        # None where a blob cannot be read.
        self._deltas = Answers(self.rounds, self._compare, weigh=_size, most=_MOST_LINES_KEPT)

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

    def _trees(self, change: Change, commit: str) -> tuple[LaidTree | None, LaidTree | None]:
        tested, workshop = change.tested, self._workshop
        return workshop.tree(tested.base), workshop.tree(
            tested.commit, dict(tested.uncommitted), commit
        )

    def may_move(self, change: Change, diff: Diff, *, backwards: bool) -> bool:
        """Whether a commit shares a changed line with a change, or with its reverse.

        One that shares none cannot have brought it or undone it, which spares most merges.
        """
        paths = change.blobs.keys() & diff.blobs.keys()
        deltas = self._deltas.get(_edits(change, diff))
        for path in paths:
            if diff.blobs[path][1] == change.blobs[path][not backwards]:
                return True
            ours, theirs = deltas[change.blobs[path]], deltas[diff.blobs[path]]
            if ours is None or theirs is None or not any(ours):
                return True
            added, removed = reversed(ours) if backwards else ours
            if added & theirs.added or removed & theirs.removed:
                return True
        return not change.exact

    def lacks_a_line(self, change: Change, diff: Diff) -> bool:
        """Whether a file that a commit wrote is sure to lack a line that a change adds to it."""
        files = _whole_files(change, diff)
        deltas = self._deltas.get(pair for both in files for pair in both)
        compared = ((deltas[ours], deltas[whole]) for ours, whole in files)
        return any(ours and whole and ours.added - whole.added for ours, whole in compared)

    def expect_edits(self, change: Change, diffs: Iterable[Diff]) -> None:
        """Have what `may_move` will need for these commits read along with the next blobs."""
        self._deltas.expect(pair for it in diffs for pair in _edits(change, it))

    def expect_files(self, change: Change, diffs: Iterable[Diff]) -> None:
        """As `expect_edits`, for `lacks_a_line`."""
        files = (both for it in diffs for both in _whole_files(change, it))
        self._deltas.expect(pair for both in files for pair in both)

    def _compare(self, pairs: list[Pair]) -> Iterator[tuple[Pair, _Delta | None]]:
        asked = {blob for pair in pairs for blob in pair} - {DELETED}
        for some, blobs in _in_reads(pairs, required(readable_blobs(self._git, asked))):
            lines = {DELETED: Lines()} | {
                blob: Lines([_THE_FILE, *filter(bytes.strip, content.splitlines())])
                for blob, content in required(contents_of(self._git, blobs)).items()
            }
            yield from (((old, new), _delta(lines.get(old), lines.get(new))) for old, new in some)


def _edits(change: Change, diff: Diff) -> Iterator[Pair]:
    for path in change.blobs.keys() & diff.blobs.keys():
        yield from (change.blobs[path], diff.blobs[path])


def _whole_files(change: Change, diff: Diff) -> list[tuple[Pair, Pair]]:
    """Each of a change's edits, with the file as a commit wrote it."""
    written = {it: diff.blobs[it][1] for it in change.blobs.keys() & diff.blobs.keys()}
    # Against no file, every line counts as added.
    return [(change.blobs[it], (DELETED, blob)) for it, blob in written.items() if blob != DELETED]


def _in_reads(
    pairs: Sequence[Pair], readable: dict[str, GitObject]
) -> Iterator[tuple[list[Pair], list[GitObject]]]:
    """The pairs in groups that are small enough to read at once, each with its blobs."""
    some: list[Pair] = []
    blobs: set[GitObject] = set()
    size = 0
    for place, pair in enumerate(pairs, 1):
        more = {readable[it] for it in pair if it in readable} - blobs
        some.append(pair)
        blobs |= more
        size += sum(it.size for it in more)
        if size >= _BYTES_AT_ONCE or place == len(pairs):
            yield some, list(blobs)
            some, blobs, size = [], set(), 0


def _size(delta: _Delta | None) -> int:
    return sum(map(len, delta or ()))


def _delta(before: Lines | None, after: Lines | None) -> _Delta | None:
    if before is None or after is None:
        return None
    return _Delta(frozenset(after - before), frozenset(before - after))
