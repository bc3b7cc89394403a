"""How given memories stand for the reader: their labels and reasons for caution, as in recall."""

from collections.abc import Sequence

from provalume._project import Project
from provalume.model.memories import Memory
from provalume.recall.contradictions import Contradictions
from provalume.recall.presentation import Scored, present, unflagged
from provalume.recall.results import RecallResult
from provalume.recall.scores import score
from provalume.recall.specs import RankingPolicy, RecallQuery
from provalume.track.viewpoint import Viewpoint


def assess(
    project: Project,
    viewpoint: Viewpoint,
    memories: Sequence[Memory],
    contradictions: Contradictions | None = None,
) -> list[RecallResult]:
    """One result for each memory, in the order given, in a fixed number of git calls."""
    with project.store.reading():
        contradictions = contradictions or Contradictions(project.store, viewpoint.branch)
        rivals = [contradictions.of(memory) for memory in memories]
    viewpoint.prepare(memories)
    policy, scored = RankingPolicy(), []
    for memory, against in zip(memories, rivals, strict=True):
        applies = viewpoint.of_memory(memory)
        parts = score(
            memory, policy, lexical=0.0, applies=applies, contradicted=bool(against), now_ms=0
        )
        scored.append(Scored(memory, against, applies, parts))
    return present(project, viewpoint, RecallQuery(), [], scored)


def settled(project: Project, memories: Sequence[Memory]) -> set[str]:
    """The ids of those that hold in the reader's worktree, with no reason for caution."""
    viewpoint = Viewpoint(project)
    with project.store.reading():
        contradictions = Contradictions(project.store, viewpoint.branch)
        rivalled = [(memory, contradictions.of(memory)) for memory in memories]
    viewpoint.prepare(memories)
    return {it.memory_id for it in unflagged(project, viewpoint, rivalled)}
