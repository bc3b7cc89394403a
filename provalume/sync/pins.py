"""`provalume.lock`: chain heads kept in the code's own history, which a remote does protect."""

import re
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from provalume._dataclass import dataclass
from provalume._project import Project
from provalume.errors import PolicyViolation, StoreError, ValidationError
from provalume.journal.intake import forks_in
from provalume.model.events import Event
from provalume.model.policy import UNSIGNED
from provalume.model.sentences import counted
from provalume.model.values import Value
from provalume.store import segments
from provalume.store.tables import Store
from provalume.sync import committed_files
from provalume.text.plain_text import clean

LOCK_NAME = "provalume.lock"
_HEADING = (
    "# Written by `provalume pin`: a writer, the number of its last event, and that event's id.\n"
    "# The numbered lines keep writers apart, so that git can merge their pins."
)
_PIN = re.compile(r"([0-9a-f]{16})\s+(\d{1,15})\s+([0-9a-f]{64})", re.ASCII)
_CONFLICT = ("<<<<<<<", "|||||||", "=======", ">>>>>>>")
_SLOTS = 32


class Pin(NamedTuple):
    writer: str
    seq: int
    head: str


@dataclass(frozen=True)
class PinReport(Value):
    file: str
    pins: int
    changed: bool
    notes: tuple[str, ...]


def read_pins(raw: bytes, name: str = LOCK_NAME) -> set[Pin]:
    """Read the pins in the text of `provalume.lock`.

    Every line counts, so both sides of a merge do, even with its conflict markers left in.
    """
    pins = set()
    for number, line in enumerate(map(str.strip, clean(raw).split("\n")), start=1):
        if found := _PIN.fullmatch(line):
            pins.add(Pin(found[1], int(found[2]), found[3]))
        elif line and not line.startswith(("#", *_CONFLICT)):
            raise ValidationError(f"{name}, line {number} is not a pin: restore the file from git.")
    return pins


def pinned_here(project: Project) -> set[Pin]:
    return read_pins(committed_files.read(project.location.root / LOCK_NAME))


def pin(project: Project, *, accept_forks: bool) -> PinReport:
    """Pin the heads that the ledger is known to hold, or with no ledger those of the store."""
    # These load pydantic and cryptography, which an audit of the pins does without.
    from provalume.sync import publisher
    from provalume.sync.segments import names_of

    store, path, before = project.store, project.location.root / LOCK_NAME, pinned_here(project)
    with store.reading():
        published = names_of([it.path for it in segments.held_segments(store).values() if it.blob])
        heads = {Pin(it.writer, it.last, it.head) for it in published} or _local_heads(store)
        waiting = sum(1 for _ in publisher.outgoing_events(store)) if published else 0
        if not accept_forks and (forks := open_forks(store, before)):
            raise PolicyViolation(
                f"The chain of writer {forks[0].writer} forks at number {forks[0].seq}: find out"
                " why, then keep both sides with `provalume pin --accept-forks`.",
                rule="fork",
            )
        pins = _furthest(store, before | heads)
    if not pins:
        raise StoreError("There is nothing to pin: the store holds no shared events yet.")
    store.flush()  # A pin must not outlast the event that it names.
    changed = committed_files.write(path, _lock_file(pins))
    notes = _merge_by_union(project.location.root) if project.checkout else []
    if waiting:
        notes.append(
            f"Not pinned until `provalume sync` has sent them: {counted(waiting, 'event')}."
        )
    return PinReport(str(path), len(pins), changed, tuple(notes))


def _local_heads(store: Store) -> set[Pin]:
    from provalume.sync import publisher

    tips = [tip for it in publisher.own_writers(store) for tip in publisher.tips(store, it)]
    last = (next(publisher.unsealed_events(store, tip, set()), None) for tip in tips)
    return {Pin(it.writer, it.seq, it.event_id) for it in last if it}


def _furthest(store: Store, pins: set[Pin]) -> set[Pin]:
    """Drop the pins that a later one is known to cover. One that the store lacks always stays."""
    kept = {it for it in pins if store.event(it.head) is None}
    forked, seen, covered = forks_in(store), set(), set()
    for it in sorted(pins - kept, reverse=True):
        if it.writer not in seen or (it.writer in forked and it.head not in covered):
            kept.add(it)
            seen.add(it.writer)
            if it.writer in forked:
                covered |= _history(store, [it.head])
    return kept


def _history(store: Store, heads: Iterable[str]) -> set[str]:
    from provalume.sync.segments import ancestry

    return {it.event_id for head in heads if store.event(head) for it in ancestry(store, head)}


def open_forks(store: Store, pins: set[Pin], writers: Iterable[str] = ()) -> list[Event]:
    """For each fork with a side that no pin covers, that side's first event."""
    found = []
    for writer in sorted({*writers, *forks_in(store)}):
        events = list(store.of_writer(writer, 0, 2**62))
        # A side that is unsigned, or that shares nothing, has told no one a different story.
        told: set[str | None] = set()
        sides: dict[str | None, list[Event]] = {}
        for event in reversed(events):
            if event.event_id in told or not (event.private or event.signed_with == UNSIGNED):
                told.add(event.prev_event_hash)
                sides.setdefault(event.prev_event_hash, []).append(event)
        pinned = _history(store, [it.head for it in pins if it.writer == writer])
        for rivals in (it for it in sides.values() if len(it) > 1):
            found += [it for it in rivals if it.event_id not in pinned][:1]
    return found


def lost_pins(now: set[Pin], base: set[Pin]) -> list[Pin]:
    """The pins of the base that have vanished, or given way to an earlier event."""
    kept = base & now
    return sorted(
        pin
        for pin in base - kept
        if not any(it.writer == pin.writer and it.seq > pin.seq for it in now)
    )


def _lock_file(pins: set[Pin]) -> str:
    # Git merges changes to lines that are apart, and the numbered lines keep most writers apart.
    lines = [_HEADING]
    for slot in range(_SLOTS):
        here = sorted(it for it in pins if int(it.writer[:2], 16) * _SLOTS // 256 == slot)
        lines += [f"# {slot:02}", *(f"{it.writer} {it.seq} {it.head}" for it in here)]
    return "\n".join(lines) + "\n"


def _merge_by_union(root: Path) -> list[str]:
    path, rule = root / ".gitattributes", f"/{LOCK_NAME} merge=union"
    if LOCK_NAME.encode() in committed_files.read(path):
        return []
    committed_files.append(path, rule)
    return [f"Added `{rule}` to .gitattributes, so that two branches' pins never conflict."]
