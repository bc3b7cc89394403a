"""`Journal`: appends events to this store's hash chain, and takes in other writers'."""

import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING, Protocol

from provalume.errors import StoreError, ValidationError
from provalume.journal.admission import LARGEST_BODY, Guard, PendingEvent, admit
from provalume.journal.upgrade import (
    UpgradeProgress,
    begin_adoption,
    begin_upgrade,
    is_current,
    is_short,
    mark_stale,
    upgrade,
    upgrade_if_stale,
    upgrade_progress,
)
from provalume.model.enums import PRIVATE, EventType, Source
from provalume.model.events import Event, Position, read_event, seal
from provalume.model.index_keys import TOMBSTONES_KEY, WRITERS_KEY
from provalume.model.policy import Policy
from provalume.model.values import Json
from provalume.store.connection import can_write
from provalume.store.database import StoreLockedError
from provalume.store.tables import Store
from provalume.store.writer import leave_mark, next_in_chain

if TYPE_CHECKING:
    from provalume.journal.intake import Intake


class Backlog(Protocol):
    """Records that wait outside the store. See capture/waiting.py."""

    def is_due(self) -> bool: ...

    def take_in(self) -> None: ...

    def committed(self) -> None: ...

    def out_of_reach(self) -> list[Path]: ...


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
        self.hurried = hurried
        self.backlog: Backlog | None = None
        # The upgrade that this journal found to be due, as it stood then.
        self.found_upgrade: UpgradeProgress | None = None
        # While this is true, the projections may not be read, and nothing can be appended.
        self.is_upgrading = False
        with store.reading():
            current = is_current(store)
        if not current:
            self._meet_upgrade(hurried=hurried)
        if store.path:
            store.fresh_snapshot = self._fresh_snapshot

    def _meet_upgrade(self, *, hurried: bool) -> None:
        with self.store.reading():
            short = is_short(self.store)
            self.found_upgrade = None if short else upgrade_progress(self.store)
        self.is_upgrading = hurried and not short
        if not self.is_upgrading:
            upgrade(self.store)

    def upgrade_until(self, deadline: float) -> None:
        """Carry the upgrade on until a time of `time.monotonic`, or until another writer comes."""
        self.is_upgrading = not upgrade(self.store, deadline)

    @contextmanager
    def _fresh_snapshot(self) -> Iterator[None]:
        """A snapshot with the records that waited in it, and with this release's projections."""
        store = self.store
        with store.turn:
            if self.backlog and self.backlog.is_due() and store.path and can_write(store.path):
                if not self.hurried:
                    upgrade_if_stale(store)
                with suppress(StoreError), self.writing(wait=0):
                    pass
            with store.snapshot():
                if self.hurried or is_current(store):
                    yield
                    return
            upgrade(store)
            with store.snapshot():
                yield

    @contextmanager
    def writing(self, *, wait: float | None = None) -> Iterator[None]:
        """One transaction, in which to look at the store and then append to it.

        It starts by taking in the records that wait.
        """
        if self.is_upgrading:
            raise StoreLockedError(f"{self.store.path} is being upgraded: try again.")
        with self.store.turn:
            if self._open:
                with self.store.writing(wait=wait):
                    yield
                return
            # Only whoever commits can tell that a waiting record's file may go.
            backlog = None if self.store.is_in_transaction() else self.backlog
            with self.store.writing(wait=wait):
                self._open, self._last = True, None
                try:
                    self._refold_if_stale()
                    if backlog:
                        backlog.take_in()
                    yield
                    self._refold_if_stale()
                finally:
                    self._open = False
                last = self._appended()
            if last:
                leave_mark(self.store, last.writer, last.seq)
            if backlog:
                backlog.committed()

    @contextmanager
    def attempt(self) -> Iterator[None]:
        """A part of the caller's transaction that is undone by itself if it fails."""
        last = self._last
        try:
            with self.store.attempt():
                yield
        except Exception:
            self._last = last
            raise

    def _refold_if_stale(self) -> None:
        if not self.is_upgrading and not is_current(self.store):
            from provalume.journal.projection import refold

            refold(self.store)

    def _appended(self) -> Event | None:
        return self._last

    def append(self, pending: PendingEvent) -> Event:
        """Admit a pending event, chain it and fold it, all or nothing."""
        # A reader, such as a hook with nothing to say, never loads the fold.
        from provalume.journal.projection import Projector

        body = admit(pending, self.guard)
        with self.writing():
            if pending.targets and pending.source is Source.KERNEL:
                from provalume.journal.command_rules import sparing_rules

                pending = sparing_rules(self.store, pending)
            event = self._last = self._sealed(pending, body)
            projector = Projector(self.store, in_order=True)
            projector.apply(event, self.store.append(event))
            projector.finish(event)
        return event

    def _sealed(self, pending: PendingEvent, body: Json) -> Event:
        """The event that comes next in this store's chain."""
        writer, seq, previous = next_in_chain(self.store)
        wall_ms = self.clock() if pending.wall_ms is None else pending.wall_ms
        header, stored = seal(
            Position(writer.id, seq, previous, self.store.last_lamport() + 1, wall_ms),
            pending.kind,
            pending.source,
            private=pending.private or pending.kind in PRIVATE,
            targets=tuple(dict.fromkeys(pending.targets)),
            body=body | {"salt": writer.salt(seq)},
        )
        if len(stored) > LARGEST_BODY:
            raise ValidationError("An event may hold 256 KiB of text: record less at once.")
        return read_event(header, stored, self.store.project_id)

    def adopt(self, policy: Policy, context: Json) -> bool:
        """Journal a policy that differs from the one in force, and refold what it bears on.

        If that is more than a `hurried` caller has time for, it is left to be done in steps.
        """
        from provalume.journal.partial_refold import is_quick_to_adopt, refolding

        with self.writing():
            before = self.store.policy()
            if policy == before:
                return False
            # Signers and keys bear only on events from elsewhere.
            alone = all(first.is_own for first in self.store.linked(WRITERS_KEY))
            rows = [] if alone else self.store.rows_signed_with(policy.keys_changed_since(before))
            pending = PendingEvent(
                EventType.POLICY_CHANGED, Source.KERNEL, policy.payload(), context
            )
            in_steps = self.hurried and not is_quick_to_adopt(self.store, rows, policy)
            with refolding(self.store, () if in_steps else rows):
                self.append(pending)
                self.store.remembered.clear()
            if in_steps and is_current(self.store):
                begin_adoption(self.store, before, rows)
            if policy[:2] != before[:2]:
                mark_stale(self.store)
            self.honour_tombstones()
            if self.hurried and not is_current(self.store) and not is_short(self.store):
                begin_upgrade(self.store)
                self.is_upgrading = True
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
