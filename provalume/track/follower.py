"""Following one watch along the integration branch, and journalling what became of it."""

from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager
from dataclasses import replace

from provalume._project import Project
from provalume.capture.claims import complete_supersessions
from provalume.git import refs
from provalume.git.history import TrunkHistory, reviewers_of
from provalume.git.process import Git
from provalume.git.trees import DELETED
from provalume.journal.admission import PendingEvent
from provalume.model.enums import EventType, Source
from provalume.model.events import Event
from provalume.model.index_keys import (
    fate_key,
)
from provalume.model.payloads.landings import LandingPayload, RenamingPayload
from provalume.track.changes import Change
from provalume.track.presence import Inspector, Presence
from provalume.track.report import Findings
from provalume.track.trunk_walk import ABANDONED, LANDED, REVERTED, UNCERTAIN, TrunkWalk, Turn
from provalume.track.watches import Watch

_LOST = (
    "its tree cannot be followed: a commit is missing, or it had uncommitted files that are links,"
    " too large or too many (see `git status`)"
)


class Follower:
    """Raises `GitUnknown` when git cannot say. What it has journalled is not journalled twice."""

    def __init__(
        self,
        project: Project,
        git: Git,
        inspector: Inspector,
        history: TrunkHistory,
        trunk: refs.Trunk,
        findings: Findings,
        writing: Callable[[], AbstractContextManager[None]],
    ) -> None:
        """`writing` opens a transaction of the journal."""
        self._project, self._git, self._inspector = project, git, inspector
        self._history, self._trunk, self._findings = history, trunk, findings
        self._writing = writing
        self._is_shallow = bool(project.checkout and project.checkout.shallow_edge())

    def expect(self, changes: Sequence[Change]) -> None:
        """Load, all at once, what following these changes from their start will need."""
        history = self._history
        commits = {
            commit
            for it in changes
            for commit in history.touching(it.blobs, history.fork_of(it.tested.base))
        }
        self._inspector.expect(changes, history.diffs(sorted(commits, key=lambda it: it.position)))

    def follow(self, watch: Watch, after: int | None) -> None:
        """Follow a watch from a position, or from where its change left the branch."""
        if watch.change.blobs:
            after = self._history.fork_of(watch.change.tested.base) if after is None else after
            # An interrupted scan may have journalled part of this stretch already.
            told = [
                self._history.position_of(it.commit_sha or "")
                for it in watch.fate[-1:]
                if self._is_recent(it, after)
            ]
            after = max([after, *filter(None, told)])
        walk = TrunkWalk(
            watch.change, self._inspector, watch.renamed, [it.event_type for it in watch.fate]
        )
        self._journal(watch, list(walk.over(self._history, after or 0)), walk.renamed)

    def _is_recent(self, told: Event, after: int) -> bool:
        position = LandingPayload.of(told).position or after + 1
        return position > after and told.event_type != ABANDONED

    def follow_afresh(self, watch: Watch) -> None:
        """After a rewrite, positions mean something else, so the journal's own order must serve."""
        history, change, last = self._history, watch.change, watch.landing
        walk = TrunkWalk(change, self._inspector, frozenset(), [])
        turns = list(walk.over(history, history.fork_of(change.tested.base) if change.blobs else 0))
        if (
            not any(it.kind in (LANDED, REVERTED) for it in turns)
            and last
            and last.event_type == LANDED
        ):
            gone = (
                change.blobs
                and self._inspector.departure(change, history.tip, moved=False) is Presence.REVERSED
            )
            reason = "the branch's history was rewritten without it"
            turns = [Turn(REVERTED if gone else UNCERTAIN, history.at(history.length), reason)]
        if turns and watch.fate:
            ours, told = turns[-1], watch.fate[-1]
            unchanged = ours.kind == told.event_type and (
                ours.kind is not LANDED or ours.commit.id == told.commit_sha
            )
            turns = [] if unchanged else turns
        self._journal(watch, turns, walk.renamed, renumbered=True)

    def only_strays(self, watch: Watch) -> list[str]:
        """The files of a change that is nothing else. No commit will ever bring it to notice."""
        change = watch.change
        if change.tested.branch != self._trunk.name or change.tested.commit != change.tested.base:
            return []
        if any(old != DELETED for old, _ in change.blobs.values()):
            return []
        missing = self._inspector.missing(list(change.blobs), self._history.tip)
        return missing if len(missing) == len(change.blobs) else []

    def follow_deletion(self, theirs: Sequence[Watch]) -> None:
        """Settle the watches of a branch that has been deleted."""
        changed = [watch for watch in theirs if watch.change.blobs]
        # Once any of its work has landed, the rest is just earlier states of that work.
        if not any(watch.landing for watch in changed):
            for watch in (it for it in theirs if not it.fate):
                self._journal(watch, [self._end_of(watch)], set())

    def _end_of(self, watch: Watch) -> Turn:
        tip = self._history.at(self._history.length)
        found = (
            self._inspector.arrival(watch.change, tip.id) if watch.change.blobs else Presence.ABSENT
        )
        if found is Presence.PARTLY:
            return Turn(UNCERTAIN, tip, found.value)
        if found is Presence.PRESENT:
            return Turn(LANDED, tip, "this commit holds its change")
        return Turn(ABANDONED, tip, "its branch was deleted without landing")

    def doubt(self, claims: Sequence[str]) -> None:
        """Journal that these claims' trees cannot be followed."""
        if claims:
            pending = PendingEvent(
                UNCERTAIN, Source.KERNEL, {"reason": _LOST}, {"scanned": True}, tuple(claims), True
            )
            self._findings.add(self._project.journal.append(pending))

    def _journal(
        self, watch: Watch, turns: Sequence[Turn], renamed: set[str], *, renumbered: bool = False
    ) -> None:
        pending_events = [
            self._pending_event(watch, turn, numbered=not (renumbered or self._is_shallow))
            for turn in turns
        ]
        if moved := sorted(renamed - watch.renamed):
            payload = RenamingPayload(watch.id, tuple(moved)).stored()
            pending_events.append(PendingEvent(EventType.CHANGE_NOTED, Source.KERNEL, payload))
        if not pending_events:
            return
        with self._writing():
            # Another scan may have journalled the same meanwhile.
            if sum(1 for _ in self._project.store.linked(fate_key(watch.id))) == len(watch.fate):
                for event in map(self._project.journal.append, pending_events):
                    self._findings.add(event, watch.change.tested.branch)
                    if event.event_type == LANDED:
                        complete_supersessions(self._project, event)

    def _pending_event(self, watch: Watch, turn: Turn, *, numbered: bool) -> PendingEvent:
        commit = turn.commit
        position = commit.position if numbered else None
        said = LandingPayload(
            self._trunk.name, reason=turn.reason, watch=watch.id, position=position
        )
        if turn.kind is LANDED:
            reviewers = tuple(reviewers_of(self._git, [commit.id, *commit.parents[1:2]])[:10])
            carried = bool(watch.change.blobs)
            said = replace(said, target="user", carried=carried, reviewed_by=reviewers)
        payload = said.stored()
        context = {"branch": self._trunk.name, "commit_sha": commit.id, "scanned": True}
        return PendingEvent(turn.kind, Source.KERNEL, payload, context, watch.claims, watch.private)
