"""Who may see a draft: its author, the operator, and an agent that the operator lets in."""

from collections.abc import Callable
from dataclasses import replace

from provalume._project import Project
from provalume.errors import UnknownId
from provalume.model import labels
from provalume.model.enums import LADDER, TrustState
from provalume.model.memories import Memory
from provalume.proposals.drafts import is_by
from provalume.recall.lists import required_memory
from provalume.recall.provenance import Provenance, explain
from provalume.recall.results import RecallResult
from provalume.recall.search import recall
from provalume.recall.specs import MOST_RESULTS, RankingPolicy, RecallQuery

# Which drafts of others the operator has opened to an agent.
Grant = Callable[[Memory], bool]


def visible_memory(project: Project, agent: str, typed: str, grant: Grant | None = None) -> Memory:
    """The memory that an id names. Another's draft gets the same answer as no memory at all."""
    found = explain(project, typed)
    if not found or not (_has_risen(found) or _is_open(project, agent, found.memory_id, grant)):
        raise UnknownId(f"No memory has the id {labels.name(typed)}: use recall.")
    return required_memory(project, found.memory_id)


def recall_with_own_drafts(
    project: Project, agent: str, query: RecallQuery, limit: int, grant: Grant | None = None
) -> list[RecallResult]:
    """Quarantined text from anywhere else may have been planted, and reaches no model."""

    def search(least: TrustState, most: int) -> list[RecallResult]:
        return recall(project, replace(query, min_trust=least, limit=most), RankingPolicy()).results

    found = search(TrustState.QUARANTINED, MOST_RESULTS)
    visible = {
        it.memory_id: it
        for it in found
        if it.trust_state is not TrustState.QUARANTINED
        or _is_open(project, agent, it.memory_id, grant)
    }
    if len(found) == MOST_RESULTS:
        # A flood of other agents' drafts must not crowd out what is proved.
        for result in search(TrustState.OBSERVED, limit):
            visible.setdefault(result.memory_id, result)
    return list(visible.values())[:limit]


def _is_open(project: Project, agent: str, memory_id: str, grant: Grant | None) -> bool:
    memory = required_memory(project, memory_id)
    return is_own(project, agent, memory) or (grant is not None and grant(memory))


def is_own(project: Project, agent: str, memory: Memory) -> bool:
    with project.store.reading():
        return is_by(project.store, memory, agent)


def _has_risen(provenance: Provenance) -> bool:
    """Whether it ever left quarantine. A draft that was turned down is still its author's alone."""
    return any(it["allowed"] and it["to_state"] in LADDER[1:] for it in provenance.transitions)
