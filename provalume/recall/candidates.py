"""The memories that a query is allowed to see, now or on one of the two clocks."""

from collections.abc import Sequence

from provalume.journal.members import subject_of
from provalume.memory.filing import Filed
from provalume.memory.memories import Memory
from provalume.memory.subjects import Subject, claim_subject, key
from provalume.memory.terms import FINAL, MemoryType, ScopeLevel, TrustState
from provalume.memory.values import milliseconds
from provalume.project import Project
from provalume.recall.contradictions import Contradictions
from provalume.recall.specs import RecallQuery, filing_asked, rungs_from, terms_of
from provalume.store import queries
from provalume.store.tables import Store
from provalume.track.past import Past
from provalume.track.viewpoint import Viewpoint

Weighted = list[tuple[Memory, float]]


def candidates(
    project: Project, query: RecallQuery, words: Sequence[str], viewpoint: Viewpoint, cap: int
) -> tuple[Weighted, Contradictions]:
    """Memories with their lexical weights. Expects the caller's transaction."""
    store, most = project.store, max(cap, query.limit)
    states, filed = states_asked(query), filing_asked(query)
    types = terms_of(MemoryType, query.memory_types, "A memory type")
    excluded = terms_of(ScopeLevel, query.exclude_scopes, "A scope")
    among = None
    if (past := past_asked(store, query, viewpoint)) is None:
        found = _matching(store, words, states, types, filed, most)
    else:
        # What a memory is now says nothing of what it was, so none can be cut beforehand.
        weights: dict[Subject, float] = {}
        for memory, weight in _matching(store, words, list(TrustState), types, filed, None):
            weights.setdefault(subject_of(store, memory), weight)
        then = past.memories([*weights, *_on_same_topics(store, weights)])
        among = [memory for memories in then.values() for memory in memories]
        found = [(it, weights[s]) for s in weights for it in then[s] if it.trust_state in states]
        found = found[:most] if words else found
    allowed = [it for it in found if not excluded or it[0].scope.level not in excluded]
    return allowed, Contradictions(store, viewpoint.branch, among)


def states_asked(query: RecallQuery) -> list[TrustState]:
    return [*rungs_from(query.min_trust), *(FINAL if query.include_terminal else ())]


def past_asked(store: Store, query: RecallQuery, viewpoint: Viewpoint) -> Past | None:
    if query.as_of is None and not query.commit_sha:
        return None
    until = None if query.as_of is None else milliseconds(query.as_of, "as_of")
    return Past(store, until, viewpoint if query.commit_sha else None)


def _matching(
    store: Store,
    words: Sequence[str],
    states: Sequence[str],
    types: Sequence[str],
    filed: Filed,
    most: int | None,
) -> Weighted:
    if words:
        return queries.search(store, words, states=states, types=types, filed=filed, limit=most)
    # One list for each state, so that a flood of new, unproved records crowds out nothing.
    listed = (
        queries.list_memories(store, states=[it], types=types, filed=filed, limit=most)
        for it in states
    )
    return [(memory, 0.0) for memories in listed for memory in memories]


def _on_same_topics(store: Store, subjects: dict[Subject, float]) -> list[Subject]:
    """The claims that might have contradicted these, whether or not they match the query."""
    stated = (it for it in subjects if it.memory_type in (MemoryType.SEMANTIC, MemoryType.DECISION))
    topics = {memory.subject_key for it in stated for memory in store.memories_of(it.key)}
    claims = (claim for topic in sorted(topics) for claim in store.linked(key("topic", topic)))
    return list(filter(None, map(claim_subject, claims)))
