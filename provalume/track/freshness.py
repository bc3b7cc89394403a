"""Whether what a memory rests on still stands in the reader's files."""

from collections.abc import Sequence

from provalume._project import Project
from provalume.model.contents.fates import LastLanding
from provalume.model.contents.procedures import ProcedureContent
from provalume.model.enums import FAILURES, Applicability, MemoryType
from provalume.model.index_keys import uses_key
from provalume.model.memories import Memory, is_made_of_runs
from provalume.model.uses import forms_of
from provalume.track.citations import Files, citations_of, stale_reasons
from provalume.track.viewpoint import Viewpoint


def stale_reasons_by_id(
    project: Project, viewpoint: Viewpoint, memories: Sequence[Memory]
) -> dict[str, str]:
    """Why each stale memory is so, by id: a check or a run failed, or what it cites changed."""
    reasons = {it.memory_id: "its check failed when it was last run" for it in memories if it.stale}
    with project.store.reading():
        failing = [it.memory_id for it in memories if _has_failed_since(project, viewpoint, it)]
    reasons |= dict.fromkeys(failing, "it has failed on this branch since")
    # Another branch's files are not here to be compared.
    cited = [it for it in memories if it.is_current and citations_of(it)]
    cited = [it for it in cited if viewpoint.of_memory(it) is not Applicability.CROSS_SCOPE]
    commit = None if viewpoint.is_worktree else viewpoint.tip
    files = Files(project.location.root, viewpoint.git, commit)
    return (stale_reasons(files, cited) if cited else {}) | reasons


def _has_failed_since(project: Project, viewpoint: Viewpoint, memory: Memory) -> bool:
    if memory.memory_type is not MemoryType.PROCEDURAL or not is_made_of_runs(memory):
        return False
    uses = uses_key("exact", forms_of(ProcedureContent.of(memory).parts)["exact"])
    if not viewpoint.is_worktree or project.store.newest_kind(uses) not in FAILURES:
        return False
    last = next(project.store.linked_newest(uses))
    if last.branch != viewpoint.branch:
        return False
    # The branch went on failing while the fix waited to land, which says nothing against the fix.
    landed = (LastLanding.read(memory.landing).commit_sha or "") if memory.is_landed else ""
    return not (landed and viewpoint.came_without(last, landed))
