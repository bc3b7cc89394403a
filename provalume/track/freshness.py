"""Whether what a memory rests on still stands in the reader's files."""

from collections.abc import Sequence

from provalume.capture.fixes import tree_of
from provalume.git.trees import Tree, changed_between, snapshot
from provalume.memory.events import text
from provalume.memory.indexes import forms_of
from provalume.memory.memories import Memory
from provalume.memory.runs import work_of
from provalume.memory.subjects import key
from provalume.memory.terms import FAILURES, Applicability, MemoryType, VerificationState
from provalume.project import Project
from provalume.track.citations import Files, citations_of, stale_reasons
from provalume.track.viewpoint import Viewpoint

# Each older commit costs a git call. Beyond these, a pass on another commit counts as out of date.
_MOST_COMPARED = 3


def stale(project: Project, viewpoint: Viewpoint, memories: Sequence[Memory]) -> dict[str, str]:
    """Why each stale memory is so, by id: a check or a run failed, or what it cites changed."""
    reasons = {it.memory_id: "its check failed when it was last run" for it in memories if it.stale}
    with project.store.reading():
        failing = [it.memory_id for it in memories if _has_failed_since(project, viewpoint, it)]
    reasons |= dict.fromkeys(failing, "it has failed on this branch since")
    # Another branch's files are not here to be compared.
    cited = [it for it in memories if it.is_current and citations_of(it)]
    cited = [it for it in cited if viewpoint.of_memory(it) is not Applicability.CROSS_SCOPE]
    commit = None if viewpoint.is_worktree else viewpoint.tip
    files = Files(project.place.root, viewpoint.git, commit)
    return (stale_reasons(files, cited) if cited else {}) | reasons


def _has_failed_since(project: Project, viewpoint: Viewpoint, memory: Memory) -> bool:
    if memory.memory_type is not MemoryType.PROCEDURAL or "command" not in memory.content:
        return False
    uses = key("uses", "exact", forms_of(work_of(memory.content))["exact"])
    last = next(project.store.linked_newest(uses), None) if viewpoint.is_worktree else None
    if not last or last.event_type not in FAILURES or last.branch != viewpoint.branch:
        return False
    # The branch went on failing while the fix waited to land, which says nothing against the fix.
    landed = text(memory.landing, "commit_sha") if memory.is_landed else ""
    return not (landed and viewpoint.came_without(last, landed))


def out_of_date(project: Project, viewpoint: Viewpoint, memories: Sequence[Memory]) -> set[str]:
    """The procedures whose last pass was on another tree than the worktree is now."""
    passed = [
        it
        for it in memories
        if it.memory_type is MemoryType.PROCEDURAL
        and it.verification_state is VerificationState.PASSED
        if viewpoint.of_memory(it) is Applicability.CURRENT
    ]
    git = viewpoint.git if passed and viewpoint.is_worktree else None
    now = snapshot(git, ignore=[project.place.database]) if git else None
    if now is None:
        return set()
    with project.store.reading():
        latest = {it.memory_id: project.store.event(it.source_event_ids[-1]) for it in passed}
    trees = {name: tree for name, it in latest.items() if it and (tree := tree_of(it.context))}
    differs: dict[str, bool] = {}
    for tree in trees.values():
        if (name := _name(tree)) not in differs:
            able = git if len(differs) < _MOST_COMPARED else None
            differs[name] = changed_between(able, tree, now) != []
    return {memory_id for memory_id, tree in trees.items() if differs[_name(tree)]}


def _name(tree: Tree) -> str:
    return f"{tree.commit} {sorted(tree.changes.items())}"
