"""`scan`: find out from git what has landed, been reverted or been abandoned, and journal it."""

import json
from collections.abc import Iterable, Sequence
from contextlib import closing
from dataclasses import asdict, dataclass, field, replace

from provalume._project import Project
from provalume.capture.claims import complete_supersessions
from provalume.errors import ValidationError
from provalume.git import refs
from provalume.git.history import TrunkHistory, reviewers_of
from provalume.git.process import Git, GitUnknown, Unanswered
from provalume.git.trees import DELETED
from provalume.journal.admission import PendingEvent
from provalume.model import labels
from provalume.model.enums import EventType, Source
from provalume.model.events import Event
from provalume.model.index_keys import (
    WATCHES_KEY,
    branch_watches_key,
    fate_key,
    watched_commit_key,
    watched_path_key,
)
from provalume.model.payloads.landings import LandingPayload, RenamingPayload
from provalume.track import untracked_files, watches
from provalume.track.policy import adopt_policy
from provalume.track.presence import Inspector, Presence
from provalume.track.report import Findings, ScanReport
from provalume.track.trunk_walk import ABANDONED, LANDED, REVERTED, UNCERTAIN, TrunkWalk, Turn
from provalume.track.watches import Watch, WatchBuilder

SCAN_SECONDS = 30.0
_BATCH = 2_000
_UNREADABLE = "git did not answer, or cannot read this repository: run `provalume doctor`."
_LOST = (
    "its tree cannot be followed: a commit is missing, or it had uncommitted files that are links,"
    " too large or too many (see `git status`)"
)


@dataclass
class _Cursor:
    """How far scanning has got. Losing it costs time and nothing else."""

    # The last event row whose claims have watches, and the last watch that has caught up.
    noted: int = 0
    caught_up: int = 0
    tip: str = ""
    position: int = 0
    shallow: str = ""
    # The branches with watches, so that one's deletion is noticed.
    branches: list[str] = field(default_factory=list)


def scan(project: Project, seconds: float = SCAN_SECONDS) -> ScanReport:
    git = project.git()
    if git is None or project.checkout is None:
        raise ValidationError("There is no git repository to scan here: run this inside one.")
    git.seconds_left = min(git.seconds_left, seconds)
    trunk, findings = project.trunk(git), Findings(project.store)
    if isinstance(trunk, Unanswered):
        return findings.report(None, _UNREADABLE)
    if trunk is None:
        return findings.report(None, _why_no_trunk(git))
    git = Git(git.directory, seconds)
    try:
        with closing(Inspector(project.checkout, git)) as inspector:
            _Scan(project, git, inspector, trunk, findings).run()
    except GitUnknown as unknown:
        remedy = "scan again, with a longer --timeout if need be."
        return findings.report(trunk, f"{unknown.reason}: {remedy}")
    return findings.report(trunk)


def _why_no_trunk(git: Git) -> str:
    if refs.resolve(git, "HEAD") is None:
        return "the repository has no commits yet."
    return "no integration branch is known: name it with `provalume init --integration-branch`."


class _Scan:
    def __init__(
        self,
        project: Project,
        git: Git,
        inspector: Inspector,
        trunk: refs.Trunk,
        findings: Findings,
    ) -> None:
        self._project, self._store = project, project.store
        self._git, self._inspector, self._trunk, self._findings = git, inspector, trunk, findings
        self._cursor = cursor = self._saved()
        # Deepening a shallow clone renumbers its history.
        self._shallow = project.checkout.shallow_edge() if project.checkout else ""
        same = cursor.tip and cursor.shallow == self._shallow
        self._history = TrunkHistory(
            git, trunk.tip, (cursor.tip, cursor.position) if same else None
        )

    def run(self) -> None:
        cursor, history = self._cursor, self._history
        self._findings.notes += adopt_policy(self._project, self._git, self._trunk)
        if cursor.tip and not history.continues:
            for watch in self._watches([WATCHES_KEY]):
                self._follow_afresh(watch)
        elif cursor.tip and cursor.tip != history.tip:
            self._follow_new_commits()
        cursor.tip, cursor.position, cursor.shallow = history.tip, history.length, self._shallow
        self._save()
        self._note_new_claims()
        self._catch_up()
        self._look_for_deleted_branches()

    def _follow_new_commits(self) -> None:
        history, cursor = self._history, self._cursor
        commits = history.after(cursor.position)
        self._findings.commits = len(commits)
        paths = {
            self._project.guard.safe(it) for diff in history.diffs(commits) for it in diff.blobs
        }
        keys = [watched_path_key(path) for path in paths]
        keys += [watched_commit_key(commit) for commit in history.merged_since(cursor.tip)]
        touched = self._watches(keys, until=cursor.caught_up)
        self._inspector.expect([watch.change for watch in touched], history.diffs(commits))
        for watch in touched:
            self._follow(watch, cursor.position)

    def _note_new_claims(self) -> None:
        cursor = self._cursor
        noter = WatchBuilder(self._project, self._git, self._history, self._trunk.name)
        while True:
            with self._store.reading():
                arrivals = self._store.arrivals(cursor.noted, _BATCH)
            if not arrivals:
                return
            pending_events = noter.pending_events(event for _, event in arrivals)
            with self._project.journal.writing():
                # Another scan may have noted these while this one was asking git.
                if (theirs := self._saved().noted) > cursor.noted:
                    cursor.noted, noter.unfollowable = theirs, []
                    continue
                for pending in pending_events:
                    self._project.journal.append(pending)
                self._doubt(noter.unfollowable)
                cursor.noted, noter.unfollowable = arrivals[-1][0], []
                self._save()

    def _doubt(self, claims: Sequence[str]) -> None:
        if claims:
            pending = PendingEvent(
                UNCERTAIN, Source.KERNEL, {"reason": _LOST}, {"scanned": True}, tuple(claims), True
            )
            self._findings.add(self._project.journal.append(pending))

    def _catch_up(self) -> None:
        """Follow each new watch from where its change left the branch."""
        cursor = self._cursor
        with self._store.reading():
            noted = list(self._store.linked(WATCHES_KEY, after=cursor.caught_up))
        in_the_way: set[str] = set()
        try:
            for event in noted:
                with self._store.reading():
                    renames = RenamingPayload.of(event).watch
                    fresh = [] if renames else watches.load(self._store, [event])
                for watch in fresh:
                    self._follow(watch, None)
                    in_the_way.update(self._only_strays(watch))
                    branch = watch.change.tested.branch
                    if branch and branch != self._trunk.name and branch not in cursor.branches:
                        cursor.branches.append(branch)
                cursor.caught_up = event.lamport
        finally:
            self._save()
            if in_the_way:
                where = f"Evidence from {labels.name(self._trunk.name)} has not landed"
                self._findings.notes.append(
                    f"{where}, because {untracked_files.explain(in_the_way)}."
                )

    def _only_strays(self, watch: Watch) -> list[str]:
        """The files of a change that is nothing else. No commit will ever bring it to notice."""
        change = watch.change
        if change.tested.branch != self._trunk.name or change.tested.commit != change.tested.base:
            return []
        if any(old != DELETED for old, _ in change.blobs.values()):
            return []
        missing = self._inspector.missing(list(change.blobs), self._history.tip)
        return missing if len(missing) == len(change.blobs) else []

    def _follow(self, watch: Watch, after: int | None) -> None:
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

    def _follow_afresh(self, watch: Watch) -> None:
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

    def _look_for_deleted_branches(self) -> None:
        cursor = self._cursor
        existing = (
            set(map(self._project.label, refs.branch_names(self._git)))
            if cursor.branches
            else set()
        )
        for branch in [it for it in cursor.branches if it not in existing]:
            theirs = self._watches([branch_watches_key(branch)])
            changed = [watch for watch in theirs if watch.change.blobs]
            # Once any of its work has landed, the rest is just earlier states of that work.
            if not any(watch.landing for watch in changed):
                for watch in (it for it in theirs if not it.fate):
                    self._journal(watch, [self._end_of(watch)], set())
            cursor.branches.remove(branch)
            self._save()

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

    def _journal(
        self, watch: Watch, turns: Sequence[Turn], renamed: set[str], *, renumbered: bool = False
    ) -> None:
        pending_events = [
            self._pending_event(watch, turn, numbered=not (renumbered or self._shallow))
            for turn in turns
        ]
        if moved := sorted(renamed - watch.renamed):
            payload = RenamingPayload(watch.id, tuple(moved)).stored()
            pending_events.append(PendingEvent(EventType.CHANGE_NOTED, Source.KERNEL, payload))
        if not pending_events:
            return
        with self._project.journal.writing():
            # Another scan may have journalled the same meanwhile.
            if sum(1 for _ in self._store.linked(fate_key(watch.id))) == len(watch.fate):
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

    def _watches(self, keys: Iterable[bytes], until: int | None = None) -> list[Watch]:
        """The watches on these lists, less any that have yet to catch up."""
        with self._store.reading():
            noted = {event for it in keys for event in self._store.linked(it)}
            ready = [
                it
                for it in noted
                if until is None or it.lamport <= until or RenamingPayload.of(it).watch
            ]
            return watches.load(self._store, sorted(ready, key=lambda event: event.lamport))

    def _saved(self) -> _Cursor:
        with self._store.reading():
            try:
                return _Cursor(**json.loads(self._store.setting("scan") or "{}"))
            except (ValueError, TypeError):
                return _Cursor()

    def _save(self) -> None:
        if self._saved() != self._cursor:
            with self._store.writing():
                self._cursor.noted = max(self._cursor.noted, self._saved().noted)
                self._store.set("scan", json.dumps(asdict(self._cursor)))
