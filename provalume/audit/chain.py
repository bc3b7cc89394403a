"""Verifying the journal itself: every hash, every link, and that no secret got in."""

from collections.abc import Callable, Iterator

from provalume.audit.report import Finding
from provalume.errors import StoreError
from provalume.journal.admission import Guard, is_id, strings
from provalume.memory.events import Event, body_hash, read_event
from provalume.memory.terms import AUTHORITIES, EventType
from provalume.store.inspection import raw_events
from provalume.store.tables import Store
from provalume.text.redaction import redact


class ChainCheck:
    """One pass over the events, holding only each writer's last one.

    Without a guard it does not look for secrets.
    """

    def __init__(self, store: Store, guard: Guard | None) -> None:
        self._store = store
        self._guard = guard
        self._last: dict[str, Event] = {}
        self._bodiless: dict[str, Event] = {}

    def findings(self, progress: Callable[[], None]) -> Iterator[Finding]:
        for identity, lamport, kind, header, body in raw_events(self._store):
            progress()
            stored_id = identity.hex() if isinstance(identity, bytes) else repr(identity)
            try:
                event = read_event(header, body)
            except StoreError:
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
            yield from _secrets(event, self._guard) if self._guard else ()
        for event_id in self._bodiless:
            yield _fault(event_id, "has no body, and nothing says that it was erased")

    def _problem(self, event: Event, *, indexed: bool) -> str | None:
        before = self._last.get(event.writer)
        if not indexed:
            return "has a header that does not match its id or its columns"
        if event.body is not None and (
            not isinstance(event.body, str) or body_hash(event.body) != event.payload_hash
        ):
            return "has a body that does not match its hash"
        expected = before.seq + 1 if before else 1
        if event.seq > expected:
            return f"follows a gap: number {expected} is missing or out of order"
        if event.seq < expected or event.prev_event_hash != (before and before.event_id):
            return "does not follow the event before it"
        return (
            "is not later than the one before"
            if before and event.lamport <= before.lamport
            else None
        )

    def _note(self, event: Event) -> None:
        self._last[event.writer] = event
        if event.body is None:
            self._bodiless[event.event_id] = event
        if event.event_type == EventType.EVENT_ERASED and event.source in AUTHORITIES:
            for target in event.targets:
                self._bodiless.pop(target, None)


def _secrets(event: Event, guard: Guard) -> Iterator[Finding]:
    stored = [*strings(event.payload), *strings(event.context)]
    texts = [text for text, name in stored if name and not is_id(text, name)]
    texts += [text for text, name in stored if not name and len(text) > 15]
    families = {it for text in texts for it in redact(text, guard.patterns)[1]}
    if families:
        # A pattern may have joined the settings after the event was written.
        yield Finding(
            "credential_scan",
            "warning" if families == {"project"} else "error",
            f"Event {event.event_id[:12]} holds what looks like a secret"
            f" ({', '.join(sorted(families))}): revoke it.",
            {"event_id": event.event_id},
        )


def _fault(event_id: str, problem: str) -> Finding:
    message = f"Event {event_id[:12]} {problem}: restore the store from a copy."
    return Finding("event_chain", "error", message, {"event_id": event_id})
