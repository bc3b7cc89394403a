"""Finding a memory or an event: by an id that someone typed, or by what names it."""

import re
from collections.abc import Iterable

from provalume.errors import UnknownId, ValidationError
from provalume.model.aggregates import WITHDRAWALS, claim_aggregate, own_aggregates
from provalume.model.contents.fates import Ending
from provalume.model.drafts import is_from_home
from provalume.model.enums import EventType
from provalume.model.events import Event
from provalume.model.index_keys import judgements_key, submitted_key
from provalume.model.memories import Memory, is_made_of_runs
from provalume.store.tables import Store

SHORTEST_ID = 4


def full_id(store: Store, typed: str) -> str | None:
    """Expand a shortened id of an event or a memory, as git does."""
    prefix = typed.strip().lower() if isinstance(typed, str) else ""
    if not re.fullmatch(rf"[0-9a-f]{{{SHORTEST_ID},64}}", prefix):
        return None
    found = store.ids_starting(prefix)
    if len(found) > 1:
        raise ValidationError(f"More than one id starts with {prefix}: give more of it.")
    return found[0] if found else None


def find_memory(store: Store, typed: str) -> Memory | None:
    """The memory with this id, or the one of which this event is a member."""
    identity = full_id(store, typed)
    if identity is None:
        return None
    if memory := store.memory(identity):
        return memory
    if shared := _submission_of(store, identity):
        return shared
    event = store.event(identity)
    if event is None:
        return None
    from provalume.journal.memory_cases import memories_in
    from provalume.model.fold import memory_id

    for aggregate in own_aggregates(event)[:1]:
        # A command may have thousands of runs, and only a withdrawal parts one from the others.
        kinds = (it.event_type for it in store.linked(judgements_key(identity)))
        if not (event.private or aggregate.tally) and WITHDRAWALS.keys().isdisjoint(kinds):
            return store.live_memory(aggregate.key)
        for cases in memories_in(store, aggregate):
            if any(case.claim.event_id == identity for case in cases):
                return store.memory(memory_id(cases[0]))
    return None


def _submission_of(store: Store, draft_id: str) -> Memory | None:
    """A draft's id goes on naming it after it has been shared, for teammates too."""
    draft = store.event(draft_id)
    copies = store.linked(submitted_key(draft_id))
    copy = next((it for it in copies if draft and is_from_home(it, draft)), None)
    return store.memory(copy.event_id) if copy else None


def with_copies(store: Store, claims: Iterable[Event]) -> list[Event]:
    """The claims, plus each draft's submitted copy and each copy's draft."""
    found = list(claims)
    for claim in found[:]:
        copies = store.linked(submitted_key(claim.event_id))
        found += [it for it in copies if is_from_home(it, claim)]
        if claim.event_type == EventType.DRAFT_SUBMITTED:
            drafts = filter(None, map(store.event, claim.targets))
            found += [it for it in drafts if is_from_home(claim, it)]
    return list(dict.fromkeys(found))


def memories_named(store: Store, verdict: Event) -> list[Memory]:
    """The memories that a verdict is about: each aggregate's live one, or those that it ended."""
    claims = filter(None, map(store.event, verdict.targets))
    aggregates = filter(None, dict.fromkeys(map(claim_aggregate, claims)))
    ends = verdict.event_type in WITHDRAWALS
    return [
        memory
        for aggregate in aggregates
        for memory in store.memories_of(aggregate.key)
        if (Ending.read(memory.ending).event == verdict.event_id if ends else memory.is_current)
    ]


def require_memory(store: Store, typed: str) -> Memory:
    if memory := find_memory(store, typed):
        return memory
    raise UnknownId(f"No memory has the id {_shown(typed)}: see `provalume memories`.")


def require_event(store: Store, typed: str) -> Event:
    if (identity := full_id(store, typed)) and (event := store.event(identity)):
        return event
    raise UnknownId(f"No event has the id {_shown(typed)}: see `provalume events`.")


def signer_of(store: Store, memory: Memory) -> str:
    """The enrolled name of whoever signed for a statement. Empty for this store's own."""
    if is_made_of_runs(memory):
        return ""
    with store.reading():
        claim = store.received_event(memory.memory_id)
    return (claim.signed_by if claim else None) or ""


def _shown(typed: object) -> str:
    return repr(typed)[:70]
