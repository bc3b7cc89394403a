"""Faults of a ledger whose files are each sound, such as a fork or an untrusted writer."""

from collections.abc import Iterator
from contextlib import suppress

from provalume._project import Project
from provalume.errors import ValidationError
from provalume.model.events import Event
from provalume.store import segments
from provalume.store.tables import Store
from provalume.sync.pins import Pin, open_forks, pinned_here
from provalume.sync.segments import names_of
from provalume.sync.tombstones import Tombstones


def ledger_faults(project: Project) -> Iterator[str]:
    store = project.store
    pins: set[Pin] = set()
    with suppress(ValidationError):
        pins = pinned_here(project)
    with store.reading():
        forks = open_forks(store, pins)
        tombstones = Tombstones(store)
        blank = [
            store.event(it) for held in segments.held_segments(store).values() for it in held.blank
        ]
        missing = [it for it in blank if it and it.body is None and not tombstones.has_erased(it)]
    yield from map(describe_fork, forks)
    for event in missing[:5]:
        yield f"Event {event.event_id[:12]} has no body, and no one with the right has erased it."


def describe_fork(side: Event) -> str:
    return (
        f"The chain of writer {side.writer} forks at number {side.seq}, and both sides are kept:"
        " find out why, then run `provalume pin --accept-forks`."
    )


def untrusted_writers(store: Store) -> set[str]:
    """The other writers in the ledger whose latest events no trusted key stands behind."""
    policy = store.policy()
    names = sorted(names_of(segments.held_segments(store)), key=lambda name: name.last)
    latest = {it.writer: it for it in names if it.key_id not in policy.own_keys}
    return {it.writer for it in latest.values() if not policy.signer(it.key_id, it.writer, it.last)}
