"""Walking the integration branch with one change, to see where it arrives and where it leaves."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from provalume.git.history import Commit, Diff, TrunkHistory
from provalume.model.enums import EventType
from provalume.track import untracked_files
from provalume.track.changes import Change
from provalume.track.presence import Inspector, Presence

LANDED = EventType.INTEGRATION_LANDED
REVERTED = EventType.INTEGRATION_REVERTED
UNCERTAIN = EventType.INTEGRATION_UNCERTAIN
ABANDONED = EventType.INTEGRATION_ABANDONED
_MOST_AHEAD = 100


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
        # The commits whose files are read together, should the change come into doubt.
        self._ahead: list[Diff] = []

    def over(self, history: TrunkHistory, after: int) -> Iterator[Turn]:
        change = self._change
        if not change.blobs:
            # With no change, it has landed when its commit has, and there is nothing to revert.
            entry = history.entry_of(change.tested.commit or "") if change.tested.commit else None
            if entry and not self._landed:
                yield Turn(LANDED, entry, "its commit is on the branch, and it has no change")
            return
        for commit, diff in self._stops(history, after):
            if turn := self._at(commit, diff):
                self._doubted = turn.kind is UNCERTAIN
                self._landed = self._landed if self._doubted else turn.kind is LANDED
                yield turn

    def _stops(self, history: TrunkHistory, after: int) -> Iterator[tuple[Commit, Diff]]:
        """The commits that may bear on the change. It follows the change's files as they move."""
        change = self._change
        paths: set[str] = set()
        while paths != (paths := change.blobs.keys() | self.renamed):
            # A change too large to list, or with an odd path, may lie anywhere in a commit.
            commits = history.touching(paths, after) if change.exact else history.after(after)
            diffs = history.diffs(commits)
            self._inspector.expect([change], diffs)
            self._ahead = diffs[:_MOST_AHEAD]
            for commit, diff in zip(commits, diffs, strict=True):
                moved = {diff.renames[path] for path in paths & diff.renames.keys()}
                self.renamed |= moved
                yield commit, diff
                after = commit.position
                if moved - paths:
                    break

    def _at(self, commit: Commit, diff: Diff) -> Turn | None:
        change, inspector = self._change, self._inspector
        sure = self._doubted or self.renamed
        if not sure and not inspector.may_move(change, diff, backwards=self._landed):
            return None
        # Only its arrival can end the doubt about a change that has not landed.
        awaited = self._doubted and not self._landed and not self.renamed
        if awaited:
            ahead, self._ahead = self._ahead, []
            if inspector.lacks_a_line(change, diff, ahead):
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
