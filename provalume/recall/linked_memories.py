"""Following the links of recall's results, by one hop."""

from collections.abc import Iterator, Sequence

from provalume.journal.memory_lookup import aggregate_of, find_memory
from provalume.model.enums import TrustState
from provalume.model.memories import Memory
from provalume.model.metadata import Link, links_of
from provalume.recall.results import RecallResult
from provalume.store.tables import Store
from provalume.track.as_of import PastView


def linked_memories(
    store: Store,
    results: Sequence[RecallResult],
    states: Sequence[TrustState],
    past: PastView | None,
) -> dict[str, tuple[Memory, str]]:
    """What the results link to, by id, each with the reason. Expects the caller's transaction."""
    shown = {result.memory_id for result in results}
    found: dict[str, tuple[Memory, str]] = {}
    for result in results:
        for link in links_of(result.content):
            # A link lets in nothing that the reader's least trust would keep out.
            memory = next((it for it in _line(store, link, past) if it.trust_state in states), None)
            if memory and memory.memory_id not in shown:
                reason = f"linked from {result.memory_id[:12]} as {link.type}"
                found.setdefault(memory.memory_id, (memory, reason))
    return found


def _line(store: Store, link: Link, past: PastView | None) -> Iterator[Memory]:
    """A link's target, then each record that superseded the one before."""
    seen: set[str] = set()
    identity: str | None = link.target
    while identity and identity not in seen:
        seen.add(identity)
        memory = find_memory(store, identity)
        if memory and past:
            (then,) = past.memories([aggregate_of(store, memory)]).values()
            memory = {it.memory_id: it for it in then}.get(memory.memory_id)
        if memory:
            yield memory
        identity = memory.superseded_by_id if memory else None
