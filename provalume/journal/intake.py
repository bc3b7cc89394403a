"""Taking in events that were written elsewhere. Their bytes are kept as they were sealed."""

import json
from collections import defaultdict
from dataclasses import replace

from provalume.errors import IntegrityError
from provalume.journal.admission import LARGEST_BODY, is_suspect
from provalume.journal.projection import Projector, mark_stale
from provalume.memory.erasure import may_erase
from provalume.memory.events import Event, body_hash
from provalume.memory.policy import SUSPECT, UNSIGNED
from provalume.memory.subjects import key
from provalume.memory.terms import EventType
from provalume.store.tables import Store
from provalume.store.writer import retire_writer, stored_writer

UNSCRUBBED = "unscrubbed"


class Intake:
    """One batch, inside the caller's transaction. Nothing is complete until `finish`.

    What changes an event that is already folded marks the projections stale, and the journal
    folds them again before the transaction commits.
    """

    def __init__(self, store: Store) -> None:
        self._store = store
        self._projector = Projector(store)
        writer = stored_writer(store)
        self._own_writer = writer.id if writer else None
        self._tombstones: dict[str, list[Event]] = defaultdict(list)
        for tombstone in store.linked(key("tombstones")):
            self._remember(tombstone)
        self.added = 0
        self.erased = 0

    def take(self, header: str, body: str | None, origin: str | None) -> Event:
        """Store one event, or complete the copy that is here. Returns it as it was offered."""
        event = self._store.read_event(header, body, origin)
        if body is not None and (len(body) > LARGEST_BODY or body_hash(body) != event.payload_hash):
            raise IntegrityError(f"event {event.event_id[:12]} does not match its hash")
        kept = event
        if any(may_erase(it, event) for it in self._tombstones.get(event.event_id, ())):
            kept = self._store.read_event(header, None, origin)
        elif origin and event.capped and is_suspect(event):
            kept = self._store.read_event(header, body, origin.removesuffix(SUSPECT) + SUSPECT)
        if known := self._store.event(event.event_id):
            self._complete(known, kept)
        else:
            self._add(kept)
        return event

    def finish(self) -> None:
        self._projector.finish()

    def _add(self, event: Event) -> None:
        if event.writer == self._own_writer:
            # Something else has carried this chain on, so this store must not.
            retire_writer(self._store)
            self._own_writer = None
        if event.seq <= (self._store.head(event.writer) or (0,))[0] and self._follows(event):
            forks = forks_in(self._store)
            forks[event.writer] = min(event.seq, forks.get(event.writer, event.seq))
            self._store.set("forks", json.dumps(forks))
        self._projector.apply(event, self._store.append(event))
        self.added += 1
        if event.event_type == EventType.EVENT_ERASED:
            self._remember(event)
            self.erased += carry_out(self._store, event)

    def _follows(self, event: Event) -> bool:
        return event.prev_event_hash is None or self._store.event(event.prev_event_hash) is not None

    def _complete(self, known: Event, offered: Event) -> None:
        """A second copy may bring a body that was missing, or a better signature."""
        named = known.event_id in self._tombstones
        body = offered.body if known.body is None and not named else known.body
        weak = known.signed_with == UNSIGNED or (known.capped and not offered.capped)
        origin = offered.origin if weak and offered.signed_with != UNSIGNED else known.origin
        if origin and any((it.origin or "").endswith(SUSPECT) for it in (known, offered)):
            origin = origin.removesuffix(SUSPECT) + SUSPECT
        if (body, origin) != (known.body, known.origin):
            self._store.amend(replace(known, body=body, origin=origin))
            mark_stale(self._store)
            if known.event_type == EventType.EVENT_ERASED:
                self.erased += carry_out(self._store, self._store.event(known.event_id) or known)

    def _remember(self, tombstone: Event) -> None:
        for target in tombstone.targets:
            self._tombstones[target].append(tombstone)


def carry_out(store: Store, tombstone: Event) -> int:
    """Blank the bodies that a tombstone may erase. The files hold them until they are scrubbed."""
    targets = filter(None, map(store.event, tombstone.targets))
    doomed = [it for it in targets if it.body is not None and may_erase(tombstone, it)]
    for target in doomed:
        store.amend(replace(target, body=None))
    if doomed:
        mark_stale(store)
        store.set(UNSCRUBBED, "yes")
    return len(doomed)


def forks_in(store: Store) -> dict[str, int]:
    """For each writer whose chain has forked, the first number that two events share."""
    return dict(json.loads(store.setting("forks") or "{}"))
