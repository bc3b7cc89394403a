"""The order of a scan's work, and the keeping of its progress."""

from collections.abc import Sequence
from contextlib import AbstractContextManager, suppress
from functools import cached_property

from provalume._project import Project
from provalume.git import refs
from provalume.git.history import TrunkHistory
from provalume.git.process import Git, GitUnknown
from provalume.model import labels
from provalume.model.events import Event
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
from provalume.track.pace import Allowance, Pace
from provalume.track.policy import adopt_policy
from provalume.track.presence import Inspector
from provalume.track.report import Findings
from provalume.track.scan_progress import ScanProgress
from provalume.track.watches import Batch, Watch, WatchBuilder

# More new commits than this are a backlog.
FEW_COMMITS = 200
# Even past its deadline, a scan waits this many seconds to save what it has found.
_SHORTEST_WAIT = 0.1


class Scanner:
    """One scan of the integration branch."""

    def __init__(
        self,
        project: Project,
        git: Git,
        inspector: Inspector,
        trunk: refs.Trunk,
        allowance: Allowance,
    ) -> None:
        self.trunk, self.findings = trunk, Findings(project.store)
        self._project, self._store = project, project.store
        self._git, self._inspector = git, inspector
        self._strays: set[str] = set()
        self._progress = self._saved()
        self._pace = Pace(allowance, git)
        # Deepening a shallow clone renumbers its history.
        self._shallow = project.checkout.shallow_edge() if project.checkout else ""

    @cached_property
    def _history(self) -> TrunkHistory:
        progress = self._progress
        same = progress.tip and progress.shallow == self._shallow
        seen = (progress.tip, progress.position) if same else None
        return TrunkHistory(self._git, self.trunk.tip, seen)

    @cached_property
    def _is_rewritten(self) -> bool:
        """Whether the branch has lost a commit to which any watch was followed."""
        progress, history = self._progress, self._history
        if progress.rewritten or (progress.tip and not history.continues):
            return True
        return bool(progress.reached) and not history.position_of(progress.reached)

    @cached_property
    def _follower(self) -> Follower:
        tools = self._git, self._inspector, self._history
        return Follower(self._project, *tools, self.trunk, self.findings, self._writing)

    @cached_property
    def _builder(self) -> WatchBuilder:
        return WatchBuilder(self._project, self._inspector, self._history, self.trunk.name)

    def run(self) -> None:
        """Raises `GitUnknown` or `StoreLockedError` if it cannot finish."""
        self.findings.notes += adopt_policy(self._project, self._git, self.trunk)
        if self._project.journal.is_upgrading:
            raise StoreLockedError("The store is being folded under a new policy.")
        finished = False
        try:
            self._follow_history()
            self._follow_lagging()
            self._follow_new_claims()
            self._look_for_deleted_branches()
            finished = True
        finally:
            self._progress.unfinished = not finished
            self._save()
            if self._strays:
                where = f"Evidence from {labels.name(self.trunk.name)} has not landed"
                why = untracked_files.explain(self._strays)
                self.findings.notes.append(f"{where}, because {why}.")

    def _follow_history(self) -> None:
        """Bring the watches that have caught up to the branch's tip."""
        progress = self._progress
        if progress.goal:
            self._pace.begin_backlog()
        history = self._history
        if self._is_rewritten:
            self._reach_tip()
            self._aim_at(history.tip)
            stale = watches.listed(self._store, [WATCHES_KEY], before=progress.followed_from)
            for some in self._pace.pieces(stale):
                self._follower.follow_afresh(some)
                progress.followed_from = some[-1].lamport
        elif progress.tip and progress.tip != history.tip:
            self.findings.commits = history.length - progress.position
            if self.findings.commits > FEW_COMMITS:
                self._pace.begin_backlog()
            self._reach_tip()
            # An interrupted scan's stretch is finished first, so that new commits never reset it.
            goal = history.position_of(progress.goal) if progress.goal else None
            if goal and progress.position < goal < history.length:
                self._follow_new_commits()
                progress.tip, progress.position = progress.goal, goal
            self._aim_at(history.tip)
            self._follow_new_commits()
        progress.tip, progress.position = history.tip, history.length
        progress.shallow, progress.reached = self._shallow, ""
        progress.rewritten = self._is_rewritten = False
        self._aim_at("")
        self._save()

    def _reach_tip(self) -> None:
        """Call this before following some watches to a tip that the others may never see."""
        progress, tip = self._progress, self.trunk.tip
        if self._is_rewritten and progress.reached != tip:
            progress.followed_from = None
        progress.reached, progress.rewritten = tip, self._is_rewritten

    def _aim_at(self, commit: str) -> None:
        if self._progress.goal != commit:
            self._progress.goal, self._progress.followed_from = commit, None

    def _follow_new_commits(self) -> None:
        progress = self._progress
        touched = watches.listed(
            self._store,
            self._touched_keys(),
            until=progress.caught_up,
            before=progress.followed_from,
        )
        for some in self._pace.pieces(touched):
            self._follower.follow(some, progress.position)
            progress.followed_from = some[-1].lamport

    def _touched_keys(self) -> list[bytes]:
        """The lists of the watches on which the commits that have not been followed may bear."""
        history, progress = self._history, self._progress
        diffs = history.diffs(history.after(progress.position))
        paths = map(self._project.guard.safe, {it for diff in diffs for it in diff.blobs})
        merged = history.merged_since(progress.tip)
        return [*map(watched_path_key, paths), *map(watched_commit_key, merged)]

    def _follow_lagging(self) -> None:
        lagging = self._lagging()
        if any(not RenamingPayload.of(it).watch for it in lagging):
            self._pace.begin_backlog()
            for some in self._pace.pieces(lagging):
                self._catch_up(some)

    def _follow_new_claims(self) -> None:
        """Give claims their watches and follow those, a batch at a time, the newest first."""
        with self._store.reading():
            last_row = self._store.last_row()
        left_over, sizes = self._progress.left_over, self._pace.sizes()
        while gaps := self._progress.gaps(last_row):
            if gaps[0][1] <= left_over:
                self._pace.begin_backlog()
            taken = gaps if self._pace.allowance.takes_backlog else gaps[:1]
            self._note(self._builder.newest_batch(taken, next(sizes)))
            self._catch_up(self._lagging())

    def _note(self, batch: Batch) -> None:
        with self._writing():
            progress = self._saved()
            # Another scan may have noted these while this one was asking git.
            if not any(progress.has_noted_any(*it) for it in batch.stretches):
                for pending in batch.watches:
                    self._project.journal.append(pending)
                self._follower.doubt(batch.unfollowable)
                for stretch in batch.stretches:
                    progress.note(*stretch)
                progress.save(self._store)
        self._progress.take_noted(progress)

    def _lagging(self) -> list[Event]:
        """The events of the watches that have yet to catch up, oldest first."""
        with self._store.reading():
            return list(self._store.linked(WATCHES_KEY, after=self._progress.caught_up))

    def _catch_up(self, noted: Sequence[Event]) -> None:
        """Follow the next of the lagging watches, each from where its change left the branch."""
        progress = self._progress
        fresh = watches.load(self._store, noted)
        self._follower.follow(fresh, None)
        self._strays |= self._follower.only_strays(fresh)
        branches = (it.change.tested.branch for it in fresh)
        named = [it for it in branches if it and it != self.trunk.name]
        progress.branches = list(dict.fromkeys([*progress.branches, *named]))
        progress.caught_up = noted[-1].lamport if noted else progress.caught_up
        self._save()

    def _look_for_deleted_branches(self) -> None:
        progress = self._progress
        names = refs.branch_names(self._git) if progress.branches else set()
        unnamed = [it for it in progress.branches if it not in names]
        labelled = set(map(self._project.label, names)) if unnamed else set()
        deleted = [it for it in unnamed if it not in labelled]
        if deleted and progress.unfinished:
            self._pace.begin_backlog()
        for some in self._pace.pieces(it for name in deleted for it in self._unlanded(name)):
            self._follower.follow_deletion(some)
        for name in deleted:
            progress.branches.remove(name)

    def _unlanded(self, branch: str) -> list[Watch]:
        """A deleted branch's watches of which nothing is known, oldest first."""
        theirs = []
        for watch in watches.listed(self._store, [branch_watches_key(branch)]):
            # Once any of its work has landed, the rest is just earlier states of that work.
            if watch.change.blobs and watch.landing:
                return []
            theirs.append(watch)
        return [it for it in reversed(theirs) if not it.fate]

    def allow(self, allowance: Allowance) -> None:
        """Give the scan a new allowance, which counts from now."""
        self._pace = Pace(allowance, self._git)

    def follow_first(self, claims: Sequence[Event]) -> set[str]:
        """After a `run` that did not finish, follow only these claims, in their order.

        Returns the ids of those whose fate is still unknown.
        """
        unknown = {it.event_id for it in claims}
        with suppress(GitUnknown, StoreLockedError):
            rows, behind = self._unnoted(claims), self._behind_with(unknown)
            unknown &= {*rows, *(it for watch in behind for it in watch.claims)}
            for some in self._pace.pieces(it for it in claims if it.event_id in unknown):
                ids = {it.event_id for it in some}
                self._bring_to_tip([it for it in behind if not ids.isdisjoint(it.claims)])
                self._note_and_follow([it for it in some if it.event_id in rows], rows)
                unknown -= ids
        return unknown

    def _unnoted(self, claims: Sequence[Event]) -> dict[str, int]:
        """The row of each claim that has no watch yet, by its id."""
        with self._store.reading():
            rows = {it.event_id: self._store.row_of(it) for it in claims}
        return {it: n for it, n in rows.items() if not self._progress.has_noted_any(n - 1, n)}

    def _behind_with(self, claims: set[str]) -> list[Watch]:
        """The watches of these claims that have not been followed to the branch's tip."""
        progress, store = self._progress, self._store
        lagging = (it for it in self._lagging() if claims.intersection(it.targets))
        behind = {it.id: it for it in watches.load(store, lagging)}
        if self._is_rewritten or (progress.tip and progress.tip != self.trunk.tip):
            keys = [WATCHES_KEY] if self._is_rewritten else self._touched_keys()
            behind |= {it.id: it for it in watches.listed(store, keys, claims=claims)}
        return list(behind.values())

    def _note_and_follow(self, claims: Sequence[Event], rows: dict[str, int]) -> None:
        if not claims:
            return
        earlier = set(self._lagging())
        stretches = [(rows[it.event_id] - 1, rows[it.event_id]) for it in claims]
        self._note(self._builder.batch(stretches, claims))
        noted = [it for it in self._lagging() if it not in earlier]
        if earlier or self._progress.tip != self.trunk.tip or self._is_rewritten:
            self._bring_to_tip(watches.load(self._store, noted))
        else:
            self._catch_up(noted)

    def _bring_to_tip(self, some: Sequence[Watch]) -> None:
        """Follow watches out of their turn. When that comes, nothing is journalled twice."""
        progress = self._progress
        if self._is_rewritten or progress.tip != self.trunk.tip:
            self._reach_tip()
            self._save()
        if self._is_rewritten:
            self._follower.follow_afresh(some)
        else:
            lagging = [it for it in some if it.lamport > progress.caught_up]
            self._follower.follow(lagging, None)
            self._follower.follow([it for it in some if it not in lagging], progress.position)

    def _writing(self) -> AbstractContextManager[None]:
        left = max(self._pace.seconds_left, _SHORTEST_WAIT)
        return self._project.journal.writing(wait=left if left < LOCK_WAIT_SECONDS else None)

    def _saved(self) -> ScanProgress:
        with self._store.reading():
            return ScanProgress.load(self._store)

    def _save(self) -> None:
        if self._saved() != self._progress:
            with self._writing():
                self._progress.save(self._store)
