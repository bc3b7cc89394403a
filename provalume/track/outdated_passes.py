"""Whether a memory's command is known to pass on the reader's tree, or only on an earlier one."""

from collections.abc import Iterable, Sequence
from itertools import islice

from provalume._project import Project
from provalume.capture.interval import tree_of
from provalume.git.process import Git
from provalume.git.trees import Tree, changed_since, snapshot
from provalume.journal.memory_cases import cases_of
from provalume.model.contents.procedures import ProcedureContent
from provalume.model.contents.statements import StatementContent
from provalume.model.contexts import Context
from provalume.model.enums import PASSES, Applicability, EventType, MemoryType, VerificationState
from provalume.model.events import Event
from provalume.model.memories import Memory, is_made_of_runs
from provalume.model.payloads.commands import CommandPayload
from provalume.text.patterns import lazy
from provalume.track.packages import Packages
from provalume.track.refutation import is_named_by
from provalume.track.viewpoint import Viewpoint

_MOST_PASSES = 4
# One of these, with plain words and no recursion, reads only the files that it names.
_PLAIN_READER = lazy(r"(?:! )?(?:grep|test|\[\[?|cmp|diff) [^$`;&|<>(){}]*")
_RECURSION = lazy(r" -[a-zA-Z]{0,20}[rR]|recurs")


def out_of_date(project: Project, viewpoint: Viewpoint, memories: Sequence[Memory]) -> set[str]:
    """The procedures and checked facts that have not passed since a file that may matter changed.

    Where git cannot tell, a memory is out of date.
    """
    git = viewpoint.git
    passed = [
        it
        for it in memories
        if it.verification_state is VerificationState.PASSED
        and (it.memory_type is MemoryType.PROCEDURAL or StatementContent.of(it).check_command)
        and viewpoint.of_memory(it) is Applicability.CURRENT
    ]
    if not (git and viewpoint.tip and passed):
        return set()
    ours = [project.location.database]
    now = snapshot(git, ignore=ours) if viewpoint.is_worktree else Tree(viewpoint.tip, {})
    if now is None:
        return {it.memory_id for it in passed}
    with project.store.reading():
        trees = {it.memory_id: _trees_passed_on(project, it) for it in passed}
    changes, packages = _changes_since(git, [*trees.values()], now), Packages(git)

    def holds(memory: Memory, tree: Tree) -> bool:
        changed = changes[_name(tree)]
        if changed is None or (changed and (tree.partial or now.partial)):
            return False
        return not (changed and _may_affect(packages, memory, changed))

    return {it.memory_id for it in passed if not any(holds(it, at) for at in trees[it.memory_id])}


def _trees_passed_on(project: Project, memory: Memory) -> list[Tree]:
    """The known trees of its last few passes, the latest first."""
    if is_made_of_runs(memory):
        runs = filter(None, map(project.store.event, reversed(memory.source_event_ids)))
        passes: Iterable[Event] = (
            it for it in runs if it.event_type in PASSES and not CommandPayload.of(it).masked
        )
    else:
        cases = cases_of(project.store, memory)
        passes = [it for case in cases for it in case.counted(EventType.CHECK_PASSED)][::-1]
    return list(islice(filter(None, map(_tree_of, passes)), _MOST_PASSES))


def _tree_of(event: Event) -> Tree | None:
    """A caller who names a commit, and no changes, speaks of that commit."""
    context = Context.of(event)
    return tree_of(context) or (Tree(context.commit_sha, {}) if context.commit_sha else None)


def _changes_since(git: Git, trees: Sequence[list[Tree]], now: Tree) -> dict[str, list[str] | None]:
    # Only so many commits are compared, so every memory's latest pass comes before any other.
    ranked = (its[rank] for rank in range(_MOST_PASSES) for its in trees if rank < len(its))
    distinct = {_name(tree): tree for tree in ranked}
    return dict(zip(distinct, changed_since(git, [*distinct.values()], now), strict=True))


def _may_affect(packages: Packages, memory: Memory, changed: Sequence[str]) -> bool:
    if is_made_of_runs(memory):
        return packages.may_affect(ProcedureContent.of(memory).parts, changed)
    check = StatementContent.of(memory).check_command
    if _PLAIN_READER.fullmatch(check) and not _RECURSION.search(check):
        return any(is_named_by(check, path) for path in changed)
    return True


def _name(tree: Tree) -> str:
    return f"{tree.commit} {sorted(tree.changes.items())}"
