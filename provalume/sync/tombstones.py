"""Writing tombstones, and reading which of the ledger's files they bear on."""

from collections import defaultdict
from collections.abc import Collection

from provalume.journal.admission import PendingEvent
from provalume.journal.intake import carry_out, forks_in
from provalume.journal.journal import Journal
from provalume.model.enums import EventType, Source
from provalume.model.erasure import may_erase, team_would_erase
from provalume.model.events import Event, text
from provalume.model.index_keys import TOMBSTONES_KEY, external_id_key
from provalume.model.payloads.ledger import TombstonePayload
from provalume.store import inspection
from provalume.store.segments import HeldSegment
from provalume.store.tables import Store
from provalume.sync.segments import SegmentName, events_in, names_of

_TARGETS_AT_ONCE = 1_000
# The setting that lists the tombstones whose erasure the operator has chosen to undo.
_OVERRULED = "overruled_tombstones"
# Local bookkeeping that repeats the words of the events that it names.
_ECHOES = ("warning.", "hook.", "mcp.", EventType.CHECK_ACCEPTED)


def write_tombstones(
    journal: Journal, events: list[Event], source: Source, actor: str, reason: str
) -> list[str]:
    """Erase events inside the caller's transaction. Returns the tombstones' ids."""
    written = []
    # The team need not hear of a draft that it never saw.
    for private in (False, True):
        group = [it for it in events if it.private is private]
        for start in range(0, len(group), _TARGETS_AT_ONCE):
            part = group[start : start + _TARGETS_AT_ONCE]
            given = filter(None, (text(it.context, "external_id") for it in part if it.is_own))
            digests = tuple(external_id_key(it).hex() for it in given)
            said = TombstonePayload(actor, reason, digests).stored()
            targets = tuple(it.event_id for it in part)
            pending = PendingEvent(
                EventType.EVENT_ERASED, source, said, targets=targets, private=private
            )
            tombstone = journal.append(pending)
            carry_out(journal.store, tombstone)
            written.append(tombstone.event_id)
    return written


def local_notes_on(store: Store, ids: Collection[str]) -> list[Event]:
    """This store's notes on these events: a warning, say, repeats the command that it was about."""
    notes = (it for it in inspection.private_events(store) if it.event_type.startswith(_ECHOES))
    return [it for it in notes if it.body is not None and any(named in ids for named in it.targets)]


class Tombstones:
    """What has been erased, and which of the ledger's files that bears on."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._overruled = set((store.setting(_OVERRULED) or "").split())
        self._naming: dict[str, list[Event]] = defaultdict(list)
        for tombstone in store.linked(TOMBSTONES_KEY):
            if tombstone.private:
                continue
            for target in tombstone.targets:
                self._naming[target].append(tombstone)

    def withholds(self, event_id: str) -> bool:
        """Whether a body that is blank in the ledger must stay so."""
        return any(it.event_id not in self._overruled for it in self._naming.get(event_id, ()))

    def overrule(self, events: list[Event]) -> None:
        """Stop withholding these bodies. It revives nothing that was erased by right."""
        self._overruled.update(
            it.event_id for event in events for it in self._naming[event.event_id]
        )
        self._store.set(_OVERRULED, " ".join(sorted(self._overruled)))

    def erased(self) -> set[str]:
        named = filter(None, map(self._store.event, self._naming))
        return {it.event_id for it in named if it.body is None and self.has_erased(it)}

    def has_erased(self, event: Event) -> bool:
        """Whether the whole team holds an event to be erased, as far as this store can tell."""
        return any(
            may_erase(it, event)
            and (not it.is_own or team_would_erase(self._store.policy(), event))
            for it in self._naming.get(event.event_id, ())
        )

    def outdated(self, held: dict[str, HeldSegment]) -> set[str]:
        """The files that hold a body that is erased, or lack one that this store can give back."""
        by_writer = defaultdict(list)
        for name in names_of(held):
            by_writer[name.writer].append(name)
        paths = set()
        for event in filter(None, map(self._store.event, self._naming)):
            if event.private or not self.has_erased(event):
                continue
            for name in by_writer[event.writer]:
                if self._holds(name, event) and event.event_id not in held[name.path].blank:
                    paths.add(name.path)
        for segment in held.values():
            lacking = (self._store.event(it) for it in segment.blank if not self.withholds(it))
            paths.update(segment.path for it in lacking if it and it.body is not None)
        return paths

    def _holds(self, name: SegmentName, event: Event) -> bool:
        if not name.first <= event.seq <= name.last:
            return False
        forked = name.writer in forks_in(self._store)
        return not forked or event in events_in(self._store, name)
