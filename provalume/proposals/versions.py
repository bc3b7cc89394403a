"""A draft through its revisions and its submission, each of which has an id of its own."""

from provalume._project import Project
from provalume.journal.memory_lookup import find_memory
from provalume.model.contexts import Context
from provalume.model.enums import EventType
from provalume.model.events import Event
from provalume.model.index_keys import drafts_key
from provalume.model.memories import Memory
from provalume.model.payloads.facts import LineagePayload
from provalume.store.tables import Store


def first_version(project: Project, memory_id: str) -> Event | None:
    """The event with which a memory began: its first draft, if that was written in this store."""
    store = project.store
    with store.reading():
        claim = store.event(memory_id)
        while claim and claim.is_own and (earlier := _version_before(store, claim)):
            claim = earlier
    return claim


def later_versions(project: Project, memory: Memory) -> list[Memory]:
    """The revisions that its author made of a memory in this store, and of those, oldest first."""
    store, versions = project.store, {memory.memory_id}
    with store.reading():
        found = []
        for claim in store.linked(drafts_key(memory.author_agent or ""), after=memory.lamport):
            if _id_before(claim) in versions:
                versions.add(claim.event_id)
                found.append(find_memory(store, claim.event_id))
    return list(filter(None, found))


def _id_before(claim: Event) -> str:
    if claim.event_type == EventType.DRAFT_SUBMITTED:
        return next(iter(claim.targets), "")
    # A second attempt that came with an id of its own, as an imported one does, starts afresh.
    return "" if Context.of(claim).external_id else LineagePayload.of(claim).revises


def _version_before(store: Store, claim: Event) -> Event | None:
    earlier = store.event(before) if (before := _id_before(claim)) else None
    return earlier if earlier and earlier.body is not None and earlier.is_own else None
