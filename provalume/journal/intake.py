"""Taking in events that were written elsewhere. Their bytes are kept as they were sealed."""

import json
import math
import re
from collections import defaultdict
from contextlib import suppress

from provalume._dataclass import replace
from provalume.errors import IntegrityError
from provalume.journal.admission import DEEPEST_NESTING, LARGEST_BODY, is_suspect
from provalume.journal.partial_refold import refolding
from provalume.journal.projection import Projector
from provalume.journal.upgrade import mark_stale
from provalume.model.enums import EventType
from provalume.model.erasure import may_erase
from provalume.model.events import Event, body_hash, header_hash
from provalume.model.index_keys import TOMBSTONES_KEY
from provalume.model.policy import SUSPECT, UNSIGNED
from provalume.store.tables import Store
from provalume.store.writer import retire_writer, stored_writer

UNSCRUBBED = "unscrubbed"

# Part of the format, so it must not grow with what `clean` removes: old events would be refused.
_CONTROLS = r"\x00-\x08\x0b-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff"
_CONTROLS += r"\U000e0000-\U000e007f"
_HIDDEN = re.compile(f"[{_CONTROLS}]")
_BREAK = re.compile(r"\n")


class BadBody(IntegrityError):
    """The fault is in what was offered, and not in the store."""


class Intake:
    """One batch, inside the caller's transaction. Nothing is complete until `finish`.

    A second copy that changes a folded event marks the projections stale, and the journal folds
    them again before the transaction commits.
    """

    def __init__(self, store: Store, *, bound: bool = False) -> None:
        """`bound` says that the events' key is the one that their writer's chain names."""
        self._store = store
        self._bound = bound
        self._projector = Projector(store)
        writer = stored_writer(store)
        self._own_writer = writer.id if writer else None
        self._tombstones: dict[str, list[Event]] = defaultdict(list)
        for tombstone in store.linked(TOMBSTONES_KEY):
            self._remember(tombstone)
        self.added = 0
        self.erased = 0

    def take(self, header: str, body: str | None, origin: str | None) -> Event:
        """Store one event, or complete the copy that is here. Returns it as it was offered."""
        event = read_foreign_event(self._store, header, body, origin)
        kept = event
        if self._is_erased(event):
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

    def _is_erased(self, event: Event) -> bool:
        return any(may_erase(it, event) for it in self._tombstones.get(event.event_id, ()))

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
            self._carry_out(event)

    def _follows(self, event: Event) -> bool:
        return event.prev_event_hash is None or self._store.event(event.prev_event_hash) is not None

    def _complete(self, known: Event, other: Event) -> None:
        """A second copy may bring a body that was missing, or a better signature."""
        named = known.event_id in self._tombstones
        weak = known.signed_with == UNSIGNED or (known.capped and (self._bound or not other.capped))
        origin = other.origin if weak and other.signed_with != UNSIGNED else known.origin
        # A tombstone's right was judged by the key that the event had then.
        gone = named and (origin is None or origin == known.origin)
        # Where no tombstone has that right, the ledger's signed copy is an operator's restoration.
        gone = gone and not (self._bound and not self._is_erased(known))
        body = other.body if known.body is None and not gone else known.body
        # An own event always has its body, unless it was erased.
        origin = known.origin if origin is None and body is None and not named else origin
        if origin and any((it.origin or "").endswith(SUSPECT) for it in (known, other)):
            origin = origin.removesuffix(SUSPECT) + SUSPECT
        if (body, origin) != (known.body, known.origin):
            self._store.amend(replace(known, body=body, origin=origin))
            mark_stale(self._store)
            # Who may erase what depends on the keys behind both events.
            tombstones = [*self._tombstones.get(known.event_id, ())]
            if known.event_type == EventType.EVENT_ERASED:
                tombstones.append(known)
            for it in tombstones:
                self._carry_out(self._store.event(it.event_id) or it)

    def _carry_out(self, tombstone: Event) -> None:
        self._projector.finish()  # What it holds back may repeat the text.
        self.erased += carry_out(self._store, tombstone)

    def _remember(self, tombstone: Event) -> None:
        for target in tombstone.targets:
            self._tombstones[target].append(tombstone)


def read_foreign_event(store: Store, header: str, body: str | None, origin: str | None) -> Event:
    """Read an event from elsewhere, refusing a body that no writer's admission would let in."""
    named = f"event {header_hash(header)[:12]}"
    event = store.read_event(header, None, origin)
    if body is None:
        return event
    if len(body) > LARGEST_BODY:
        raise BadBody(f"{named} has a body of over {LARGEST_BODY >> 10} KiB")
    if body_hash(body) != event.payload_hash:
        raise BadBody(f"{named} does not match its hash")
    with suppress(IntegrityError):
        event = store.read_event(header, body, origin)
        labels = [it for it in event.context.values() if isinstance(it, str)]
        said = event.payload, event.context
        if all(_is_plain(it, _HIDDEN) for it in said) and _is_plain(labels, _BREAK):
            return event
    raise BadBody(f"{named} has a body that is not plain JSON")


def _is_plain(value: object, forbidden: re.Pattern[str], depth: int = 0) -> bool:
    if isinstance(value, str):
        return not forbidden.search(value)
    if isinstance(value, dict | list):
        items = [*value, *value.values()] if isinstance(value, dict) else value
        return depth <= DEEPEST_NESTING + 1 and all(
            _is_plain(it, forbidden, depth + 1) for it in items
        )
    if isinstance(value, float):
        return math.isfinite(value)
    return not isinstance(value, int) or value.bit_length() < 64


def carry_out(store: Store, tombstone: Event) -> int:
    """Blank the bodies that a tombstone may erase. The files hold them until they are scrubbed."""
    targets = filter(None, map(store.event, tombstone.targets))
    doomed = [it for it in targets if it.body is not None and may_erase(tombstone, it)]
    if doomed:
        with refolding(store, [store.row_of(it) for it in doomed]):
            for target in doomed:
                store.amend(replace(target, body=None))
        store.set(UNSCRUBBED, "yes")
    return len(doomed)


def forks_in(store: Store) -> dict[str, int]:
    """For each writer whose chain has forked, the first number that two events share."""
    return dict(json.loads(store.setting("forks") or "{}"))
