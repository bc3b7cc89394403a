"""Verifying the journal itself: every hash, every link, and that no secret got in."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress

from provalume.audit.report import Finding
from provalume.errors import StoreError
from provalume.journal.admission import Guard, Leaks, secret_notice, secrets_in
from provalume.model.enums import EventType
from provalume.model.erasure import may_erase
from provalume.model.events import Event, body_hash, chain_problem
from provalume.store.inspection import raw_events
from provalume.store.tables import Store


class ChainCheck:
    """One pass over the events, holding only each writer's last one.

    Without a guard it does not look for secrets.
    """

    def __init__(self, store: Store, guard: Guard | None) -> None:
        self._store = store
        self._guard = guard
        self._last: dict[str, Event] = {}
        self._bodiless: dict[str, Event] = {}
        self._tombstones: list[Event] = []
        self._leaks: dict[str, Leaks] = {}
        # For each writer whose chain has forked, the first event of the second side.
        self.forks: dict[str, Event] = {}

    def findings(self, progress: Callable[[], None]) -> Iterator[Finding]:
        for identity, lamport, kind, *stored in raw_events(self._store):
            progress()
            stored_id = identity.hex() if isinstance(identity, bytes) else repr(identity)
            try:
                event = self._store.read_event(*stored)
            except (StoreError, AttributeError, TypeError):
                yield _fault(stored_id, "cannot be read")
                continue
            indexed = (stored_id, lamport, kind) == (
                event.event_id,
                event.lamport,
                event.event_type,
            )
            if problem := self._problem(event, indexed=indexed):
                yield _fault(stored_id, f"(number {event.seq} of writer {event.writer}) {problem}")
            self._note(event)
            if self._guard and any(leaks := secrets_in(event, self._guard)):
                self._leaks[event.event_id] = leaks
        yield from self._missing_bodies()
        yield from leak_findings(self._leaks)

    def _problem(self, event: Event, *, indexed: bool) -> str | None:
        if not indexed:
            return "has a header that does not match its id or its columns"
        if event.body is not None and (
            not isinstance(event.body, str) or body_hash(event.body) != event.payload_hash
        ):
            return "has a body that does not match its hash"
        before = last = self._last.get(event.writer)
        if last and last.event_id != event.prev_event_hash:
            before = self._stored(event.prev_event_hash)
        problem = chain_problem(before, event)
        if problem is None and before is not last:
            self.forks.setdefault(event.writer, event)
        return problem

    def _stored(self, event_id: str | None) -> Event | None:
        with suppress(StoreError):
            return self._store.event(event_id) if event_id else None
        return None

    def _note(self, event: Event) -> None:
        self._last[event.writer] = event
        if event.body is None and (event.is_own or not event.private):
            self._bodiless[event.event_id] = event
        if event.event_type == EventType.EVENT_ERASED:
            self._tombstones.append(event)

    def _missing_bodies(self) -> Iterator[Finding]:
        for tombstone in self._tombstones:
            for target in self._bodiless.keys() & tombstone.targets:
                if may_erase(tombstone, self._bodiless[target]):
                    del self._bodiless[target]
        for event_id, event in self._bodiless.items():
            problem = "has no body, and nothing says that it was erased"
            if event.is_own:
                yield _fault(event_id, problem)
            else:
                remedy = (
                    "run `provalume sync --restore` on a clone that holds it, or enrol the key"
                    " that erased it"
                )
                message = f"Event {event_id[:12]} {problem} by right: {remedy}."
                yield Finding("missing_body", "error", message, {"event_id": event_id})


def leak_findings(leaks: Mapping[str, Leaks]) -> Iterator[Finding]:
    """`leaks` has the events that hold a secret, by id."""
    yield from (_leak(event_id, it.refused) for event_id, it in leaks.items() if it.refused)
    # One finding, and the last, so that notices cannot crowd a fault out of the report.
    if noticed := [event_id for event_id, it in leaks.items() if not it.refused]:
        yield Finding("credential_scan", "info", secret_notice(noticed), {"event_ids": noticed})


def _leak(event_id: str, families: set[str]) -> Finding:
    # A pattern may have joined the settings after the event was written.
    return Finding(
        "credential_scan",
        "warning" if families == {"project"} else "error",
        f"Event {event_id[:12]} holds what looks like a secret"
        f" ({', '.join(sorted(families))}): revoke it, then `provalume erase` the event.",
        {"event_id": event_id},
    )


def _fault(event_id: str, problem: str) -> Finding:
    message = f"Event {event_id[:12]} {problem}: run `provalume recover`."
    return Finding("event_chain", "error", message, {"event_id": event_id})
