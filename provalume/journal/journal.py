"""Appending to the chain."""

import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

from provalume.errors import StoreError, ValidationError
from provalume.journal.admission import LARGEST_BODY, Draft, Guard, admit
from provalume.journal.projection import Projector, is_current, mark_stale, refold
from provalume.memory.events import NO_PREVIOUS, Event, Position, read_event, seal
from provalume.memory.policy import Policy
from provalume.memory.subjects import key
from provalume.memory.terms import PRIVATE, EventType, Source
from provalume.memory.values import Json
from provalume.store.tables import Store
from provalume.store.writer import current_writer, leave_mark

if TYPE_CHECKING:
    from provalume.journal.intake import Intake

_QUICKLY_REFOLDED = 1_000


def wall_clock() -> int:
    return time.time_ns() // 1_000_000


class Journal:
    def __init__(
        self,
        store: Store,
        guard: Guard,
        clock: Callable[[], int] = wall_clock,
        *,
        hurried: bool = False,
    ) -> None:
        """A `hurried` caller has a deadline, within which only a short journal can be refolded."""
        self.store = store
        self.guard = guard
        self.clock = clock
        self._open = False
        self._last: Event | None = None
        with store.reading():
            current = is_current(store)
            if hurried and not current and store.last_lamport() > _QUICKLY_REFOLDED:
                raise StoreError("Another release folded this store: run `provalume rebuild`.")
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
            projector = Projector(self.store, in_order=True)
            projector.apply(event, self.store.append(event))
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
            self.honour_tombstones()
        return True

    def honour_tombstones(self) -> None:
        """Carry out every erasure that the policy in force allows."""
        from provalume.journal.intake import carry_out

        with self.writing():
            for tombstone in list(self.store.linked(key("tombstones"))):
                carry_out(self.store, tombstone)

    @contextmanager
    def receiving(self, *, bound: bool = False) -> Iterator["Intake"]:
        """One transaction, in which to take in other writers' events in any order."""
        from provalume.journal.intake import Intake

        with self.writing():
            intake = Intake(self.store, bound=bound)
            yield intake
            intake.finish()

    def in_batches(self, jobs: Iterable[Callable[[], None]]) -> None:
        """Give each job a transaction, so that other writers get their turn.

        Once a job has called for everything to be folded again, the rest share its transaction.
        """
        waiting = iter(jobs)
        for job in waiting:
            with self.writing():
                job()
                while not is_current(self.store) and (another := next(waiting, None)):
                    another()
