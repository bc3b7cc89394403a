"""Appending to the chain."""

import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager

from provalume.errors import IntegrityError, ValidationError
from provalume.journal.admission import Draft, Guard, admit
from provalume.journal.projection import Projector, current_policy, is_current, refold
from provalume.memory.events import NO_PREVIOUS, Event, Position, body_hash, read_event, seal
from provalume.memory.rules import Policy
from provalume.memory.terms import PRIVATE, EventType, Source
from provalume.memory.values import Json
from provalume.store.tables import Store
from provalume.store.writer import current_writer, leave_mark

LARGEST_BODY = 256 * 1024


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
            if policy == current_policy(self.store):
                return False
            self.append(Draft(EventType.POLICY_CHANGED, Source.KERNEL, policy._asdict(), context))
            refold(self.store)
        return True

    def receive(self, records: Iterable[tuple[str, str | None]]) -> int:
        """Store other writers' headers and bodies, in any order. Returns how many were new."""
        added = 0
        with self.writing():
            projector = Projector(self.store)
            for header, body in records:
                event = read_event(header, body, self.store.project_id)
                if body is not None and body_hash(body) != event.payload_hash:
                    raise IntegrityError(f"Event {event.event_id[:12]} does not match its hash.")
                if self.store.event(event.event_id) is None:
                    projector.apply(event, self.store.append(event))
                    added += 1
            projector.finish()
        return added
