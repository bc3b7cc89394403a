"""Whether what changed between a failure and the pass that mended it has been taken back.

A scan follows only what a branch carried. This reads the worktree, so it also sees a fix that was
committed straight to the integration branch, or never committed, and needs no scan.
"""

from contextlib import closing, suppress
from functools import cached_property
from typing import NamedTuple

from provalume._project import Project
from provalume.capture.fixes import tree_of
from provalume.git.process import GitUnknown
from provalume.git.trees import Tree, changed_between, snapshot
from provalume.model.contexts import Context
from provalume.model.events import Event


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
        from provalume.git.merges import Merged, ScratchRepository

        with suppress(GitUnknown, OSError), closing(ScratchRepository(checkout, git)) as workshop:
            before, after = (
                workshop.tree(it.commit, it.changes, now.commit) for it in (broken, mended)
            )
            return workshop.merge(after, before, now.commit) is Merged.UNCHANGED
        return False
