"""`Journal`: appends events to this store's hash chain, and takes in other writers'."""

import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

from provalume.errors import ValidationError
from provalume.journal.admission import LARGEST_BODY, Guard, PendingEvent, admit
from provalume.journal.projection import Projector, is_current, mark_stale, refold
from provalume.journal.upgrade import (
    UpgradeProgress,
    is_short,
    upgrade,
    upgrade_if_stale,
    upgrade_progress,
)
from provalume.model.enums import PRIVATE, EventType, Source
from provalume.model.events import NO_PREVIOUS, Event, Position, read_event, seal
from provalume.model.index_keys import TOMBSTONES_KEY, WRITERS_KEY
from provalume.model.policy import Policy
from provalume.model.values import Json
from provalume.store.tables import Store
from provalume.store.writer import current_writer, leave_mark

if TYPE_CHECKING:
    from provalume.journal.intake import Intake
    from provalume.journal.recent import RecentFold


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
        """Opening finishes an upgrade, unless the caller is `hurried` and the journal is long."""
        self.store = store
        self.guard = guard
        self.clock = clock
        self._open = False
        self._last: Event | None = None
        self._recent: RecentFold | None = None
        # The upgrade that this journal found to be due, as it stood then.
        self.found_upgrade: UpgradeProgress | None = None
        # While this is true, read the projections only inside `recording_only`.
        self.is_upgrading = False
        with store.reading():
            current = is_current(store)
        if not current:
            self._meet_upgrade(hurried=hurried)
        if store.path and not hurried:
            store.before_reading = upgrade_if_stale

    def _meet_upgrade(self, *, hurried: bool) -> None:
        with self.store.reading():
            short = is_short(self.store)
            self.found_upgrade = None if short else upgrade_progress(self.store)
        self.is_upgrading = self.store.polls_for_lock = hurried and not short
        if not self.is_upgrading:
            upgrade(self.store)

    def upgrade_until(self, deadline: float) -> None:
        """Carry the upgrade on until a time of `time.monotonic`, or until another writer comes."""
        self.is_upgrading = not upgrade(self.store, deadline)

    @contextmanager
    def recording_only(self) -> Iterator[None]:
        """Append during an upgrade. The store shows only recent memories, so tell none of them."""
        from provalume.journal.recent import RecentFold

        self._recent = RecentFold(self.store)
        try:
            yield
        finally:
            self._drop_recent()

    def _drop_recent(self) -> None:
        if self._recent:
            self._recent.close()
        self._recent = None

    @contextmanager
    def writing(self, *, wait: float | None = None) -> Iterator[None]:
        """One transaction, in which to look at the store and then append to it."""
        with self.store.writing(wait=wait):
            if self._open:
                yield
                return
            self._open, self._last = True, None
            try:
                if self._recent and not self._recent.catch_up():
                    self._drop_recent()
                self._refold_if_stale()
                yield
                self._refold_if_stale()
            finally:
                self._open = False
            if self._recent:
                self._recent.note_appended()
            last = self._appended()
        if last:
            leave_mark(self.store, last.writer, last.seq)

    def _refold_if_stale(self) -> None:
        if not self._recent and not is_current(self.store):
            refold(self.store)

    def _appended(self) -> Event | None:
        return self._last

    def append(self, pending: PendingEvent) -> Event:
        """Admit a pending event, chain it and fold it, all or nothing."""
        body = admit(pending, self.guard)
        with self.writing():
            writer = current_writer(self.store)
            seq, previous = self.store.head(writer.id) or (0, NO_PREVIOUS)
            wall_ms = self.clock() if pending.wall_ms is None else pending.wall_ms
            header, stored = seal(
                Position(writer.id, seq + 1, previous, self.store.last_lamport() + 1, wall_ms),
                pending.kind,
                pending.source,
                private=pending.private or pending.kind in PRIVATE,
                targets=tuple(dict.fromkeys(pending.targets)),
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
            self.append(
                PendingEvent(EventType.POLICY_CHANGED, Source.KERNEL, policy.payload(), context)
            )
            self.store.remembered.clear()
            # Signers and keys bear only on events from elsewhere.
            alone = all(first.is_own for first in self.store.linked(WRITERS_KEY))
            if not alone or policy[:2] != before[:2]:
                mark_stale(self.store)
            self.honour_tombstones()
        return True

    def honour_tombstones(self) -> None:
        """Carry out every erasure that the policy in force allows."""
        from provalume.journal.intake import carry_out

        with self.writing():
            for tombstone in list(self.store.linked(TOMBSTONES_KEY)):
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
