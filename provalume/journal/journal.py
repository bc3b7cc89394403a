"""Appending to the chain."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from provalume.errors import ValidationError
from provalume.journal.admission import LARGEST_BODY, Draft, Guard, admit
from provalume.journal.intake import Intake, carry_out
from provalume.journal.projection import Projector, is_current, mark_stale, refold
from provalume.memory.events import NO_PREVIOUS, Event, Position, read_event, seal
from provalume.memory.policy import Policy
from provalume.memory.subjects import key
from provalume.memory.terms import PRIVATE, EventType, Source
from provalume.memory.values import Json
from provalume.store.tables import Store
from provalume.store.writer import current_writer, leave_mark


def wall_clock() -> int:
    return time.time_ns() // 1_000_000


class Journal:
    def __init__(self, store: Store, guard: Guard, clock: Callable[[], int] = wall_clock) -> None:
        self.store = store
        self.guard = guard
        self.clock = clock
        self._open = False
        self._last: Event | None = None
        with store.reading():
            current = is_current(store)
        if not current:
            with self.writing():
                pass  # Starting to write folds the journal again.

    @contextmanager
    def writing(self, *, wait: float | None = None) -> Iterator[None]:
        """One transaction, in which to look at the store and then append to it."""
        with self.store.writing(wait=wait):
            if self._open:
                yield
                return
            self._open, self._last = True, None
            try:
                if not is_current(self.store):
                    refold(self.store)
                yield
                if not is_current(self.store):
                    refold(self.store)
            finally:
                self._open = False
            last = self._appended()
        if last:
            leave_mark(self.store, last.writer, last.seq)

    def _appended(self) -> Event | None:
        return self._last

    def append(self, draft: Draft) -> Event:
        """Admit a draft, chain it and fold it, all or nothing."""
        body = admit(draft, self.guard)
        with self.writing():
            writer = current_writer(self.store)
            seq, previous = self.store.head(writer.id) or (0, NO_PREVIOUS)
            wall_ms = self.clock() if draft.wall_ms is None else draft.wall_ms
            header, stored = seal(
                Position(writer.id, seq + 1, previous, self.store.last_lamport() + 1, wall_ms),
                draft.kind,
                draft.source,
                private=draft.private or draft.kind in PRIVATE,
                targets=tuple(dict.fromkeys(draft.targets)),
                body=body | {"salt": writer.salt(seq + 1)},
            )
            if len(stored) > LARGEST_BODY:
                raise ValidationError("An event may hold 256 KiB of text: record less at once.")
            event = self._last = read_event(header, stored, self.store.project_id)
            projector = Projector(self.store)
            projector.apply(event, self.store.append(event), newest=True)
            projector.finish()
        return event

    def adopt(self, policy: Policy, context: Json) -> bool:
        """Journal a policy that differs from the one in force, and fold everything under it."""
        with self.writing():
            before = self.store.policy()
            if policy == before:
                return False
            self.append(Draft(EventType.POLICY_CHANGED, Source.KERNEL, policy.payload(), context))
            self.store.remembered.clear()
            # Signers and keys bear only on events from elsewhere.
            alone = all(first.is_own for first in self.store.linked(key("writers")))
            if not alone or policy[:2] != before[:2]:
                mark_stale(self.store)
            for tombstone in list(self.store.linked(key("tombstones"))):
                carry_out(self.store, tombstone)
        return True

    @contextmanager
    def receiving(self) -> Iterator[Intake]:
        """One transaction, in which to take in other writers' events in any order."""
        with self.writing():
            intake = Intake(self.store)
            yield intake
            intake.finish()
