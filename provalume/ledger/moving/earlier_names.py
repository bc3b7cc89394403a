"""Which event of ours stands for an event of 0.1.

What came without the operator's word is a stand-in. If they vouch later, it is recorded again
under another name, and the stand-in is superseded.
"""

from collections import defaultdict
from collections.abc import Iterable

from provalume.journal.members import find_memory, memories_in
from provalume.ledger.moving.earlier_files import OldEvent
from provalume.ledger.moving.porter import Porter, is_settled
from provalume.memory import rules
from provalume.memory.events import Event
from provalume.memory.fold import memory_id
from provalume.memory.subjects import (
    WITHDRAWALS,
    Subject,
    claim_subject,
    own_subjects,
    verdict_kind,
)
from provalume.memory.terms import EventType, Source
from provalume.review.verdicts import naming

_OWN, _STAND_IN = "provalume-0.1:own:", "provalume-0.1:"


class Names:
    def __init__(self, porter: Porter) -> None:
        self._porter, self._store = porter, porter.store
        self._as_own = porter.options.as_own

    def name(self, old_id: str) -> str:
        return (_OWN if self._as_own else _STAND_IN) + old_id

    def _known(self, old_id: str) -> Event | None:
        return self._porter.known(_OWN + old_id) or self._porter.known(_STAND_IN + old_id)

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
        subjects = filter(None, set(map(claim_subject, claims)))
        live = {claim for subject in subjects for claim in self._live(subject)}
        return [it for it in claims if it in live]

    def _live(self, subject: Subject) -> list[Event]:
        groups = memories_in(self._store, subject)
        return [it.claim for cases in groups if not rules.withdrawal(cases[0]) for it in cases]

    def is_due(self, old: OldEvent) -> bool:
        """Whether an event has yet to be recorded, or to be recorded as vouched for."""
        known = self._known(old.id)
        if known is None:
            return not self._porter.was_erased_elsewhere(old.event_type, old.recorded_at)
        is_stand_in = known.context.get("external_id") == _STAND_IN + old.id
        if not (self._as_own and is_stand_in):
            return False
        if claim_subject(known) is None:
            return known.event_type not in WITHDRAWALS
        memory = find_memory(self._store, known.event_id)
        return memory is not None and not is_settled(memory)

    def retire_stand_ins(self, old_ids: Iterable[str]) -> None:
        porter, heirs = self._porter, defaultdict[Subject, dict[Event, Event]](dict)
        for old_id in old_ids if self._as_own else ():
            stand_in = porter.known(_STAND_IN + old_id)
            if stand_in and (own := self.event(old_id)) and own != stand_in:
                for subject in own_subjects(stand_in):
                    heirs[subject][stand_in] = own
        for subject, pairs in heirs.items():
            if live := [it for it in self._live(subject) if it in pairs]:
                said = {"successor": self._memory_id(subject, pairs[live[0]]), "why": "import"}
                kind = verdict_kind(subject, EventType.FACT_SUPERSEDED)
                porter.append(naming(porter.draft(kind, Source.HUMAN, said, None), live))

    def _memory_id(self, like: Subject, event: Event) -> str:
        """The id of the memory of that kind to which an event belongs."""
        for subject in own_subjects(event):
            for cases in memories_in(self._store, subject):
                if subject.memory_type is like.memory_type and any(
                    it.claim == event for it in cases
                ):
                    return memory_id(cases[0])
        return event.event_id
