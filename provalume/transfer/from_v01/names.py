"""Which event of ours stands for an event of 0.1.

What came without the operator's word is a stand-in. If they vouch later, it is recorded again
under another name, and the stand-in is superseded.
"""

from collections import defaultdict
from collections.abc import Iterable

from provalume.journal.memory_cases import memories_in
from provalume.journal.memory_lookup import find_memory
from provalume.model import rules
from provalume.model.aggregates import (
    WITHDRAWALS,
    Aggregate,
    claim_aggregate,
    judgement_kind,
    own_aggregates,
)
from provalume.model.enums import EventType, Source
from provalume.model.events import Event
from provalume.model.fold import memory_id
from provalume.model.payloads.verdicts import SupersessionPayload
from provalume.review.judgements import target_claims
from provalume.transfer.from_v01.files import OldEvent
from provalume.transfer.importer import Importer, is_settled

_OWN, _STAND_IN = "provalume-0.1:own:", "provalume-0.1:"


class Names:
    def __init__(self, importer: Importer) -> None:
        self._importer, self._store = importer, importer.store
        self._as_own = importer.options.as_own

    def name(self, old_id: str) -> str:
        return (_OWN if self._as_own else _STAND_IN) + old_id

    def _known(self, old_id: str) -> Event | None:
        return self._importer.known(_OWN + old_id) or self._importer.known(_STAND_IN + old_id)

    def event(self, old_id: str) -> Event | None:
        """None if it has not arrived, or was erased."""
        found = self._known(old_id) if old_id else None
        return found if found and found.event_type != EventType.EVENT_ERASED else None

    def claims(self, olds: Iterable[OldEvent]) -> list[Event]:
        """Their events here. A draft that has been shared is here in its copy."""
        found = []
        for event in filter(None, (self.event(it.id) for it in olds)):
            if not event.private:
                found.append(event)
            elif memory := find_memory(self._store, event.event_id):
                found += filter(None, [self._store.event(memory.memory_id)])
        return list(dict.fromkeys(found))

    def standing(self, olds: Iterable[OldEvent]) -> list[Event]:
        """Those of their claims that nothing has withdrawn."""
        claims = self.claims(olds)
        aggregates = filter(None, set(map(claim_aggregate, claims)))
        live = {claim for aggregate in aggregates for claim in self._live(aggregate)}
        return [it for it in claims if it in live]

    def _live(self, aggregate: Aggregate) -> list[Event]:
        groups = memories_in(self._store, aggregate)
        return [it.claim for cases in groups if not rules.withdrawal(cases[0]) for it in cases]

    def is_due(self, old: OldEvent) -> bool:
        """Whether an event has yet to be recorded, or to be recorded as vouched for."""
        known = self._known(old.id)
        if known is None:
            return not self._importer.was_erased_elsewhere(old.event_type, old.recorded_at)
        is_stand_in = known.context.get("external_id") == _STAND_IN + old.id
        if not (self._as_own and is_stand_in):
            return False
        if claim_aggregate(known) is None:
            return known.event_type not in WITHDRAWALS
        memory = find_memory(self._store, known.event_id)
        return memory is not None and not is_settled(memory)

    def retire_stand_ins(self, old_ids: Iterable[str]) -> None:
        importer, heirs = self._importer, defaultdict[Aggregate, dict[Event, Event]](dict)
        for old_id in old_ids if self._as_own else ():
            stand_in = importer.known(_STAND_IN + old_id)
            if stand_in and (own := self.event(old_id)) and own != stand_in:
                for aggregate in own_aggregates(stand_in):
                    heirs[aggregate][stand_in] = own
        for aggregate, pairs in heirs.items():
            if live := [it for it in self._live(aggregate) if it in pairs]:
                said = SupersessionPayload(
                    self._memory_id(aggregate, pairs[live[0]]), why="import"
                ).stored()
                kind = judgement_kind(aggregate, EventType.FACT_SUPERSEDED)
                importer.append(
                    target_claims(importer.pending_event(kind, Source.HUMAN, said, None), live)
                )

    def _memory_id(self, like: Aggregate, event: Event) -> str:
        """The id of the memory of that kind to which an event belongs."""
        for aggregate in own_aggregates(event):
            for cases in memories_in(self._store, aggregate):
                if aggregate.memory_type is like.memory_type and any(
                    it.claim == event for it in cases
                ):
                    return memory_id(cases[0])
        return event.event_id
