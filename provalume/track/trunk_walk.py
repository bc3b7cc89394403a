"""Walking the integration branch with one change, to see where it arrives and where it leaves."""

from collections.abc import Iterator, Sequence

from provalume._named_tuple import NamedTuple
from provalume.git.history import Commit, Diff, TrunkHistory
from provalume.git.rounds import Deferred, Job
from provalume.model.enums import EventType
from provalume.track import untracked_files
from provalume.track.changes import Change
from provalume.track.presence import Inspector, Presence

LANDED = EventType.INTEGRATION_LANDED
REVERTED = EventType.INTEGRATION_REVERTED
UNCERTAIN = EventType.INTEGRATION_UNCERTAIN
ABANDONED = EventType.INTEGRATION_ABANDONED
_MOST_AHEAD = 500
# A walk that has waited so often is likely to wait at every commit.
_FEW_WAITS = 6
_Stop = tuple[Commit, Diff]


class Turn(NamedTuple):
    """Something that happened to a change at one commit."""

    kind: EventType
    commit: Commit
    reason: str


class TrunkWalk:
    """One change's way along a stretch of commits."""

    def __init__(
        self, change: Change, inspector: Inspector, renamed: frozenset[str], told: Sequence[str]
    ) -> None:
        """`told` holds the kinds of what is already known to have happened, in order."""
        self._change = change
        self._inspector = inspector
        self.renamed = set(renamed)
        self._landed = [it for it in told if it in (LANDED, REVERTED)][-1:] == [LANDED]
        self._doubted = list(told[-1:]) == [UNCERTAIN]
        self._waits = 0

    def over(self, history: TrunkHistory, after: int) -> Job[list[Turn]]:
        """What happens to the change after a position, as a job for the inspector's rounds."""
        change = self._change
        if not change.blobs:
            # With no change, it has landed when its commit has, and there is nothing to revert.
            entry = history.entry_of(change.tested.commit or "") if change.tested.commit else None
            reason = "its commit is on the branch, and it has no change"
            return [Turn(LANDED, entry, reason)] if entry and not self._landed else []
        turns = []
        for stops, place in self._stops(history, after):
            if turn := (yield from self._stop_at(stops, place)):
                self._doubted = turn.kind is UNCERTAIN
                self._landed = self._landed if self._doubted else turn.kind is LANDED
                turns.append(turn)
        return turns

    def _stops(self, history: TrunkHistory, after: int) -> Iterator[tuple[list[_Stop], int]]:
        """The commits that may bear on the change. It follows the change's files as they move."""
        change = self._change
        paths: set[str] = set()
        while paths != (paths := change.blobs.keys() | self.renamed):
            # A change too large to list, or with an odd path, may lie anywhere in a commit.
            commits = history.touching(paths, after) if change.exact else history.after(after)
            stops = list(zip(commits, history.diffs(commits), strict=True))
            for place, (commit, diff) in enumerate(stops):
                moved = {diff.renames[path] for path in paths & diff.renames.keys()}
                self.renamed |= moved
                yield stops, place
                after = commit.position
                if moved - paths:
                    break

    def _stop_at(self, stops: list[_Stop], place: int) -> Job[Turn | None]:
        while True:
            try:
                return self._at(*stops[place])
            except Deferred:
                self._expect(stops[place : place + _MOST_AHEAD])
                yield

    def _expect(self, ahead: list[_Stop]) -> None:
        """Have git read what the next commits will need, while the walk waits in any case."""
        change, inspector, diffs = self._change, self._inspector, (diff for _, diff in ahead)
        self._waits += 1
        if self._is_awaited:
            inspector.expect_files(change, diffs)
        elif not (self._doubted or self.renamed):
            inspector.expect_edits(change, diffs)
        if self._waits == _FEW_WAITS and change.exact:
            self._waits = 0
            inspector.trees.expect((commit.id for commit, _ in ahead), list(change.blobs))

    @property
    def _is_awaited(self) -> bool:
        """Only its arrival can end the doubt about a change that has not landed."""
        return self._doubted and not self._landed and not self.renamed

    def _at(self, commit: Commit, diff: Diff) -> Turn | None:
        change, inspector = self._change, self._inspector
        sure = self._doubted or self.renamed
        if not sure and not inspector.may_move(change, diff, backwards=self._landed):
            return None
        if self._is_awaited and inspector.lacks_a_line(change, diff):
            return None
        if self._landed:
            found = inspector.departure(change, commit.id, moved=bool(self.renamed))
            # Later work on the same lines is how code goes on. It is not a revert.
            doubtful = found is Presence.PARTLY
        else:
            found = inspector.arrival(change, commit.id)
            doubtful = found is Presence.UNKNOWN
            settled = found is Presence.PRESENT or self._doubted
            if not settled and (paths := untracked_files.in_the_way(change, inspector, commit.id)):
                return Turn(UNCERTAIN, commit, untracked_files.explain(paths))
        if found is Presence.PRESENT and (self._doubted or not self._landed):
            return Turn(LANDED, commit, self._way(commit))
        if found is Presence.REVERSED:
            return Turn(REVERTED, commit, found.value)
        return Turn(UNCERTAIN, commit, found.value) if doubtful and not self._doubted else None

    def _way(self, commit: Commit) -> str:
        if commit.id == self._change.tested.commit:
            return "its commit is on the branch"
        return (
            "a merge brought its change" if commit.parents[1:] else "this commit holds its change"
        )
