"""Following watches along the integration branch, and journalling what became of them."""

from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager
from dataclasses import replace
from functools import partial

from provalume._named_tuple import NamedTuple
from provalume._project import Project
from provalume.capture.claims import complete_supersessions
from provalume.git import refs
from provalume.git.history import Commit, TrunkHistory
from provalume.git.process import Git
from provalume.git.reviewers import reviewers_of
from provalume.git.rounds import Job, as_job
from provalume.git.trees import DELETED
from provalume.journal.admission import PendingEvent
from provalume.model.enums import EventType, Source
from provalume.model.events import Event
from provalume.model.index_keys import fate_key
from provalume.model.payloads.landings import LandingPayload, RenamingPayload
from provalume.track.presence import Inspector, Presence
from provalume.track.report import Findings
from provalume.track.trunk_walk import ABANDONED, LANDED, REVERTED, UNCERTAIN, TrunkWalk, Turn
from provalume.track.watches import Watch

_LOST = (
    "its tree cannot be followed: a commit is missing, or it had uncommitted files that are links,"
    " too large or too many (see `git status`)"
)


class _Outcome(NamedTuple):
    watch: Watch
    turns: list[Turn]
    # The paths that its files have been moved to.
    renamed: set[str]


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

    def follow(self, watches: Sequence[Watch], after: int | None) -> None:
        """Follow watches from a position, or from where each change left the branch."""
        self._expect(watches, after)
        self._journal_all(self._inspector.rounds.together(self._walk(it, after) for it in watches))

    def follow_afresh(self, watches: Sequence[Watch]) -> None:
        """After a rewrite, positions mean something else, so the journal's own order must serve."""
        self._expect(watches, None)
        outcomes = self._inspector.rounds.together(map(self._walk_afresh, watches))
        self._journal_all(outcomes, renumbered=True)

    def _expect(self, watches: Sequence[Watch], after: int | None) -> None:
        """Read, all at once, the part of the history that these walks will need."""
        changes, history = [it.change for it in watches], self._history
        bases = [it.tested.base for it in changes if it.blobs and after is None]
        named = {*bases, *(it.tested.commit for it in changes if not it.blobs)}
        unplaced = (it for it in named if it and not history.is_placed(it))
        history.expect(filter(None, self._inspector.trees.commits.get(unplaced).values()))
        if bases:
            history.touching((), min(map(history.fork_of, bases)))

    def _walk(self, watch: Watch, after: int | None) -> Job[_Outcome]:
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
        return _Outcome(watch, (yield from walk.over(self._history, after or 0)), walk.renamed)

    def _is_recent(self, told: Event, after: int) -> bool:
        position = LandingPayload.of(told).position or after + 1
        return position > after and told.event_type != ABANDONED

    def _walk_afresh(self, watch: Watch) -> Job[_Outcome]:
        history, change, last = self._history, watch.change, watch.landing
        walk = TrunkWalk(change, self._inspector, frozenset(), [])
        start = history.fork_of(change.tested.base) if change.blobs else 0
        turns = yield from walk.over(history, start)
        is_placed = any(it.kind in (LANDED, REVERTED) for it in turns)
        if not is_placed and last and last.event_type == LANDED:
            left = partial(self._inspector.departure, change, history.tip, moved=False)
            gone = change.blobs and (yield from as_job(left)) is Presence.REVERSED
            reason = "the branch's history was rewritten without it"
            turns = [Turn(REVERTED if gone else UNCERTAIN, history.at(history.length), reason)]
        if turns and watch.fate:
            ours, told = turns[-1], watch.fate[-1]
            unchanged = ours.kind == told.event_type and (
                ours.kind is not LANDED or ours.commit.id == told.commit_sha
            )
            turns = [] if unchanged else turns
        return _Outcome(watch, turns, walk.renamed)

    def only_strays(self, watches: Sequence[Watch]) -> set[str]:
        """The files of changes that are nothing else. No commit will ever bring them to notice."""
        return set().union(*self._inspector.rounds.each(self._only_strays, watches))

    def _only_strays(self, watch: Watch) -> list[str]:
        change = watch.change
        if change.tested.branch != self._trunk.name or change.tested.commit != change.tested.base:
            return []
        if any(old != DELETED for old, _ in change.blobs.values()):
            return []
        missing = self._inspector.missing(list(change.blobs), self._history.tip)
        return missing if len(missing) == len(change.blobs) else []

    def follow_deletion(self, watches: Sequence[Watch]) -> None:
        """Settle watches whose branches were deleted with none of their work landed."""
        ends = zip(watches, self._inspector.rounds.each(self._end_of, watches), strict=True)
        self._journal_all([_Outcome(watch, [end], set()) for watch, end in ends])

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

    def _journal_all(self, outcomes: Sequence[_Outcome], *, renumbered: bool = False) -> None:
        landings = [turn.commit for it in outcomes for turn in it.turns if turn.kind is LANDED]
        reviewers = reviewers_of(self._git, landings)
        for outcome in outcomes:
            self._journal(outcome, reviewers, numbered=not (renumbered or self._is_shallow))

    def _journal(
        self, outcome: _Outcome, reviewers: dict[Commit, list[str]], *, numbered: bool
    ) -> None:
        watch, turns, renamed = outcome
        pending_events = [
            self._pending_event(watch, it, reviewers.get(it.commit, []), numbered=numbered)
            for it in turns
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

    def _pending_event(
        self, watch: Watch, turn: Turn, reviewers: list[str], *, numbered: bool
    ) -> PendingEvent:
        commit = turn.commit
        position = commit.position if numbered else None
        said = LandingPayload(
            self._trunk.name, reason=turn.reason, watch=watch.id, position=position
        )
        if turn.kind is LANDED:
            carried = bool(watch.change.blobs)
            said = replace(said, target="user", carried=carried, reviewed_by=tuple(reviewers[:10]))
        payload = said.stored()
        context = {"branch": self._trunk.name, "commit_sha": commit.id, "scanned": True}
        return PendingEvent(turn.kind, Source.KERNEL, payload, context, watch.claims, watch.private)
