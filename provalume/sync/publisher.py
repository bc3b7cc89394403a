"""What a sync sends: this store's new events, and whatever the ledger has lost."""

from collections.abc import Iterator
from typing import NamedTuple

from provalume._project import Project
from provalume.errors import IntegrityError, InterchangeError, PolicyViolation
from provalume.journal.admission import PendingEvent, secrets_in
from provalume.journal.intake import forks_in
from provalume.model.enums import EventType, Source
from provalume.model.events import Event
from provalume.model.index_keys import WRITERS_KEY
from provalume.model.payloads.ledger import JoinPayload
from provalume.model.sentences import counted
from provalume.store import segments
from provalume.store.segments import HeldSegment
from provalume.store.tables import Store
from provalume.store.writer import current_writer
from provalume.sync import keys
from provalume.sync.keys import Key, bound_key
from provalume.sync.segments import (
    MOST_BYTES,
    MOST_EVENTS,
    SegmentName,
    ancestry,
    events_in,
    names_of,
    read_segment,
    seal_segment,
    segment_bytes,
)
from provalume.sync.tombstones import Tombstones


def own_writers(store: Store) -> list[str]:
    """This store's writers: the present one, and those from before a copy or a change of key."""
    return [it.writer for it in store.linked(WRITERS_KEY) if it.is_own]


def tips(store: Store, writer: str) -> list[str]:
    """The ends of a writer's chain. Only a fork has more than one."""
    head = store.head(writer)
    if writer not in forks_in(store):
        return [head[1]] if head else []
    previous = {it.event_id: it.prev_event_hash for it in store.of_writer(writer, 0, 2**62)}
    return sorted(previous.keys() - set(previous.values()))


def unsealed_events(store: Store, tip: str, heads: set[str]) -> Iterator[Event]:
    """Own events in no segment yet, newest first, from the last one that is shared."""
    started = False
    for event in ancestry(store, tip):
        if event.event_id in heads:
            return
        started = started or (event.is_own and not event.private)
        if started:
            yield event


def outgoing_events(store: Store) -> Iterator[Event]:
    """The shared events that no remote has been seen to hold."""
    heads = {
        it.head
        for it in names_of([it.path for it in segments.held_segments(store).values() if it.blob])
    }
    for writer in own_writers(store):
        for tip in tips(store, writer):
            yield from (it for it in unsealed_events(store, tip, heads) if not it.private)


def seal_own(project: Project, signing: Key, ledger: str) -> list[str]:
    """Sign all own events that are in no segment. Returns what the operator should hear."""
    store, notes = project.store, []
    _bind(project, signing)
    with store.reading():
        heads = {name.head for name in names_of(segments.held_segments(store))}
        chains = [(writer, tip) for writer in own_writers(store) for tip in tips(store, writer)]
    for writer, tip in chains:
        with store.reading():
            runs, bound = list(_runs(store, tip, heads)), bound_key(store, writer)
        if not runs:
            continue
        signer = signing if bound in (None, signing.id) else keys.key_by_id(project, bound or "")
        if signer is None:
            notes.append(
                f"The last events of writer {writer} stay here, as the key that signs for it is"
                f" gone: name that key in {keys.VARIABLE} to send them."
            )
            continue
        for first, head in reversed(runs):
            held = seal_segment(first, head, signer, ledger)
            with project.journal.writing():
                segments.hold(store, held)
    return notes


def _bind(project: Project, signing: Key) -> None:
    """Have the present writer name its key before it first publishes."""
    store = project.store
    with project.journal.writing():
        writer = current_writer(store).id
        shares = (next(unsealed_events(store, tip, set()), None) for tip in tips(store, writer))
        if not bound_key(store, writer) and any(shares):
            said = JoinPayload(signing.id).stored()
            joined = PendingEvent(EventType.WRITER_JOINED, Source.KERNEL, said)
            project.journal.append(joined)


def _runs(store: Store, tip: str, heads: set[str]) -> Iterator[tuple[Event, Event]]:
    """The first and the last event of each new segment, newest first."""
    first = head = None
    size = 0
    for event in unsealed_events(store, tip, heads):
        if head and first and (head.seq - event.seq >= MOST_EVENTS or size > MOST_BYTES):
            yield first, head
            head, size = None, 0
        first, head = event, head or event
        size += len(event.header) + (0 if event.private else len(event.body or ""))
    if first and head:
        yield first, head


class Rewrite(NamedTuple):
    """A segment as the ledger should hold it."""

    content: bytes
    blank: tuple[str, ...]
    # How many shared events it holds.
    shared: int
    # The events that leave for the first time, and deserve a notice about a secret.
    noticed: list[str]


def rewrite(
    project: Project, name: SegmentName, segment: HeldSegment, tombstones: Tombstones, ledger: str
) -> Rewrite:
    events = events_in(project.store, name)
    shared = [it for it in events if not it.private]
    # Whoever blanked a body may know of a key that this clone has not heard of yet.
    withheld = {it for it in segment.blank if tombstones.withholds(it)}
    blank = tuple(it.event_id for it in shared if it.body is None or it.event_id in withheld)
    noticed = [] if segment.blob else refuse_secrets(project, shared)
    content = segment_bytes(segment.manifest, events, set(blank))
    try:
        read_segment(name, content, ledger)
    except InterchangeError as error:
        raise IntegrityError(
            f"This store's copy of {name.path[:42]} is damaged ({error}): run `provalume recover`."
        ) from None
    return Rewrite(content, blank, len(shared), noticed)


def refuse_secrets(project: Project, events: list[Event]) -> list[str]:
    """Raise if an event holds a secret. Return the ids of those that only a newer rule suspects."""
    found = [(it, leaks) for it in events if any(leaks := secrets_in(it, project.guard))]
    if refused := [(event, leaks.refused) for event, leaks in found if leaks.refused]:
        event, families = refused[0]
        more = f" So do {counted(len(refused) - 1, 'other')}." if refused[1:] else ""
        raise PolicyViolation(
            f"Nothing was sent, as event {event.event_id[:12]} holds what looks like a secret"
            f" ({', '.join(sorted(families))}): run `provalume erase {event.event_id[:12]}`.{more}",
            rule="secret-found",
        )
    return [event.event_id for event, _ in found]
