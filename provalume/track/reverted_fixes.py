"""Whether what changed between a failure and the pass that mended it has been taken back.

A scan follows only what a branch carried. This reads the worktree, so it also sees a fix that was
committed straight to the integration branch, or never committed, and needs no scan.
"""

from collections.abc import Iterable
from contextlib import closing, suppress
from functools import cached_property

from provalume._named_tuple import NamedTuple
from provalume._project import Project
from provalume.capture.fixes import tree_of
from provalume.git.process import GitUnknown
from provalume.git.trees import Tree, changed_between, changed_since, snapshot
from provalume.model.contexts import Context
from provalume.model.events import Event
from provalume.model.fixes import Fix, entry_target
from provalume.model.payloads.commands import CommandPayload

# Each costs several git calls.
_MOST_MERGES = 3


class RevertedFix(NamedTuple):
    files: tuple[str, ...] = ()
    wholly: bool = False


class RevertedFixes:
    def __init__(self, project: Project) -> None:
        self._project = project
        self._git = project.git()

    @cached_property
    def _now(self) -> Tree | None:
        return snapshot(self._git, ignore=[self._project.location.database]) if self._git else None

    def by_commits(self, fixes: Iterable[Fix]) -> set[Fix]:
        """Those of the fixes that were committed, and that commits have since taken back whole."""
        ends = {fix: events for fix in fixes if (events := self._events_of(fix))}
        now = self._now if ends else None
        if not (self._git and now):
            return set()
        trees = [tree_of(Context.of(it)) or now for events in ends.values() for it in events]
        changed = iter(changed_since(self._git, trees, now))
        back: list[Fix] = []
        edited: list[Fix] = []
        for fix, since_failure, since_pass in zip(ends, changed, changed, strict=True):
            if set(fix.files) <= set(since_pass or ()) - now.changes.keys():
                (edited if set(fix.files) & set(since_failure or ()) else back).append(fix)
        return {fix for fix in back + edited[:_MOST_MERGES] if self.of(*ends[fix]).wholly}

    def _events_of(self, fix: Fix) -> tuple[Event, Event] | None:
        """The failure and the pass around a fix, if its files were committed when it passed."""
        store = self._project.store
        with store.reading():
            passed = store.event(fix.event_id)
            entries = CommandPayload.of(passed).fixes if passed else ()
            own = (entry_target(it) for it in entries if Fix.read(it).files == fix.files)
            failure = next(filter(None, map(store.event, own)), None)
        if not (failure and passed):
            return None
        uncommitted = Context.of(passed).changed_blobs or {}
        return None if uncommitted.keys() & fix.files else (failure, passed)

    def of(self, failure: Event, passed: Event) -> RevertedFix:
        """Nothing, unless git can show it."""
        broken, mended = tree_of(Context.of(failure)), tree_of(Context.of(passed))
        if not broken or not mended or broken.partial or mended.partial:
            return RevertedFix()
        # An edit that git cannot see leaves both trees alike, and tells nothing.
        files = changed_between(self._git, broken, mended)
        now = self._now if files else None
        if not files or not now or now.partial:
            return RevertedFix()
        differing = changed_between(self._git, broken, now)
        if differing is None:
            return RevertedFix()
        back = tuple(sorted(set(files) - set(differing)))
        if len(back) == len(files) or self._is_reversed(set(files), broken, mended, now):
            return RevertedFix(tuple(files), wholly=True)
        return RevertedFix(back)

    def _is_reversed(self, files: set[str], broken: Tree, mended: Tree, now: Tree) -> bool:
        """Files that have had other edits since need a merge, which only commits can enter."""
        git, checkout = self._git, self._project.checkout
        if not (git and checkout and now.commit) or files & now.changes.keys():
            return False
        if not files <= set(changed_between(git, mended, now) or ()):
            return False
        from provalume.git.file_merges import Merged
        from provalume.git.merges import ScratchRepository

        with suppress(GitUnknown, OSError), closing(ScratchRepository(checkout, git)) as workshop:
            before, after = (
                workshop.tree(it.commit, it.changes, now.commit) for it in (broken, mended)
            )
            return workshop.merge(after, before, now.commit) is Merged.UNCHANGED
        return False
