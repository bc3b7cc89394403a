"""`scan`: find out from git what has landed, been reverted or been abandoned, and journal it."""

import time
from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager, closing
from itertools import islice

from provalume._project import Project
from provalume.errors import ValidationError
from provalume.git import refs
from provalume.git.history import TrunkHistory
from provalume.git.process import Git, GitUnknown, Unanswered
from provalume.model import labels
from provalume.model.index_keys import (
    WATCHES_KEY,
    branch_watches_key,
    watched_commit_key,
    watched_path_key,
)
from provalume.model.payloads.landings import RenamingPayload
from provalume.store.database import LOCK_WAIT_SECONDS, StoreLockedError
from provalume.track import untracked_files, watches
from provalume.track.follower import Follower
from provalume.track.policy import adopt_policy
from provalume.track.presence import Inspector
from provalume.track.report import Findings, ScanReport
from provalume.track.scan_progress import ScanProgress
from provalume.track.watches import Batch, Watch, WatchBuilder

SCAN_SECONDS = 30.0
_WATCHES_AT_ONCE = 50
# Even past its deadline, a scan waits this many seconds to save what it has found.
_SHORTEST_WAIT = 0.1
_OUT_OF_TIME = "there was more to follow than could be done in time"
_UNREADABLE = "git did not answer, or cannot read this repository: run `provalume doctor`."


def scan(
    project: Project, seconds: float = SCAN_SECONDS, *, backlog_seconds: float | None = None
) -> ScanReport:
    """Follow the newest evidence first, for about `seconds`. The next scan goes on from there.

    Evidence that an earlier scan left is taken up only within the first `backlog_seconds`.
    """
    started = time.monotonic()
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
            scanner = _Scan(project, git, inspector, trunk, findings, started + seconds)
            scanner.run(started + (seconds if backlog_seconds is None else backlog_seconds))
    except StoreLockedError:
        return findings.report(trunk, "the store is busy: scan again.")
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
        deadline: float,
    ) -> None:
        self._deadline = deadline
        self._strays: set[str] = set()
        self._project, self._store = project, project.store
        self._git, self._inspector, self._trunk, self._findings = git, inspector, trunk, findings
        self._progress = progress = self._saved()
        # Deepening a shallow clone renumbers its history.
        self._shallow = project.checkout.shallow_edge() if project.checkout else ""
        same = progress.tip and progress.shallow == self._shallow
        self._history = TrunkHistory(
            git, trunk.tip, (progress.tip, progress.position) if same else None
        )
        self._follower = Follower(
            project, git, inspector, self._history, trunk, findings, self._writing
        )

    def run(self, backlog_deadline: float) -> None:
        self._findings.notes += adopt_policy(self._project, self._git, self._trunk)
        if self._project.journal.is_upgrading:
            raise StoreLockedError("The store is being folded under a new policy.")
        finished = False
        try:
            self._follow_history()
            self._catch_up()
            self._follow_new_claims(backlog_deadline)
            self._look_for_deleted_branches()
            finished = True
        finally:
            self._progress.unfinished = not finished
            self._save()
            if self._strays:
                where = f"Evidence from {labels.name(self._trunk.name)} has not landed"
                why = untracked_files.explain(self._strays)
                self._findings.notes.append(f"{where}, because {why}.")

    def _follow_history(self) -> None:
        """Bring the watches that have caught up to the branch's tip."""
        progress, history = self._progress, self._history
        if progress.tip and not history.continues:
            self._aim_at(history.tip)
            for watch in self._watches([WATCHES_KEY], before=progress.followed_from):
                self._follower.follow_afresh(watch)
                self._passed(watch)
        elif progress.tip and progress.tip != history.tip:
            self._findings.commits = history.length - progress.position
            # An interrupted scan's stretch is finished first, so that new commits never reset it.
            goal = history.position_of(progress.goal) if progress.goal else None
            if goal and progress.position < goal < history.length:
                self._follow_new_commits()
                progress.tip, progress.position = progress.goal, goal
            self._aim_at(history.tip)
            self._follow_new_commits()
        progress.tip, progress.position = history.tip, history.length
        progress.shallow = self._shallow
        self._aim_at("")
        self._save()

    def _aim_at(self, commit: str) -> None:
        if self._progress.goal != commit:
            self._progress.goal, self._progress.followed_from = commit, None

    def _passed(self, watch: Watch) -> None:
        self._progress.followed_from = watch.lamport
        self._check_time(self._deadline)

    def _follow_new_commits(self) -> None:
        history, progress = self._history, self._progress
        diffs = history.diffs(history.after(progress.position))
        paths = {self._project.guard.safe(it) for diff in diffs for it in diff.blobs}
        keys = [watched_path_key(path) for path in paths]
        keys += [watched_commit_key(commit) for commit in history.merged_since(progress.tip)]
        touched = self._watches(keys, until=progress.caught_up, before=progress.followed_from)
        while some := list(islice(touched, _WATCHES_AT_ONCE)):
            self._inspector.expect([watch.change for watch in some], diffs)
            for watch in some:
                self._follower.follow(watch, progress.position)
                self._passed(watch)

    def _follow_new_claims(self, backlog_deadline: float) -> None:
        """Give claims their watches and follow those, a batch at a time, the newest first."""
        trees, name = self._inspector.trees, self._trunk.name
        builder = WatchBuilder(self._project, self._git, trees, self._history, name)
        with self._store.reading():
            last_row = self._store.last_row()
        left_over = max((after for after, _ in self._progress.noted_above), default=0)
        while gaps := self._progress.gaps(last_row):
            after, until = gaps[0]
            if until < last_row:
                self._check_time(backlog_deadline if until <= left_over else self._deadline)
            batch = builder.newest_batch(after, until)
            self._note(batch)
            if batch.interruption:
                raise batch.interruption
            self._catch_up()

    def _note(self, batch: Batch) -> None:
        if batch.after == batch.until:
            return
        with self._writing():
            progress = self._saved()
            # Another scan may have noted these while this one was asking git.
            if not progress.has_noted_any(batch.after, batch.until):
                for pending in batch.watches:
                    self._project.journal.append(pending)
                self._follower.doubt(batch.unfollowable)
                progress.note(batch.after, batch.until)
                progress.save(self._store)
        self._progress.take_noted(progress)

    def _catch_up(self) -> None:
        """Follow each new watch from where its change left the branch."""
        progress = self._progress
        with self._store.reading():
            noted = list(self._store.linked(WATCHES_KEY, after=progress.caught_up))
        for start in range(0, len(noted), _WATCHES_AT_ONCE):
            some = noted[start : start + _WATCHES_AT_ONCE]
            firsts = [it for it in some if not RenamingPayload.of(it).watch]
            fresh = list(watches.load(self._store, firsts))[::-1]
            self._follower.expect([watch.change for watch in fresh if watch.change.blobs])
            for watch in fresh:
                self._follower.follow(watch, None)
                self._strays.update(self._follower.only_strays(watch))
                branch = watch.change.tested.branch
                if branch and branch != self._trunk.name and branch not in progress.branches:
                    progress.branches.append(branch)
                progress.caught_up = watch.lamport
                if watch.lamport < noted[-1].lamport:
                    self._check_time(self._deadline)
            progress.caught_up = some[-1].lamport
        self._save()

    def _look_for_deleted_branches(self) -> None:
        progress = self._progress
        existing = (
            set(map(self._project.label, refs.branch_names(self._git)))
            if progress.branches
            else set()
        )
        for branch in [it for it in progress.branches if it not in existing]:
            theirs = list(self._watches([branch_watches_key(branch)]))[::-1]
            self._follower.follow_deletion(theirs)
            progress.branches.remove(branch)
            self._save()

    def _watches(
        self, keys: Iterable[bytes], until: int | None = None, before: int | None = None
    ) -> Iterator[Watch]:
        """The watches on these lists, newest first, less any that have yet to catch up."""
        with self._store.reading():
            noted = {event for it in keys for event in self._store.linked(it)}
        ready = [
            it
            for it in noted
            if until is None or it.lamport <= until or RenamingPayload.of(it).watch
        ]
        return watches.load(self._store, ready, before=before)

    def _check_time(self, deadline: float) -> None:
        """Call this between pieces of work, so that each scan finishes at least one."""
        now = time.monotonic()
        self._git.seconds_left = min(self._git.seconds_left, self._deadline - now)
        if now >= deadline:
            raise GitUnknown(_OUT_OF_TIME)

    def _writing(self) -> AbstractContextManager[None]:
        left = max(self._deadline - time.monotonic(), _SHORTEST_WAIT)
        return self._project.journal.writing(wait=left if left < LOCK_WAIT_SECONDS else None)

    def _saved(self) -> ScanProgress:
        with self._store.reading():
            return ScanProgress.load(self._store)

    def _save(self) -> None:
        if self._saved() != self._progress:
            with self._writing():
                self._progress.save(self._store)
