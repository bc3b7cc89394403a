"""A segment: a run of one writer's events under a signed head. See docs/format.md."""

import re
from collections.abc import Collection, Iterator
from itertools import pairwise
from typing import NamedTuple

from provalume.errors import IntegrityError, InterchangeError
from provalume.model.events import FORMAT, Event, body_hash, chain_problem, read_event
from provalume.store.segments import HeldSegment
from provalume.store.tables import Store
from provalume.sync import ssh
from provalume.sync.json_lines import EventLine, Strict, decode_line, decode_versioned, encode_line
from provalume.sync.keys import Key

MOST_EVENTS = 2_000
MOST_BYTES = 4 << 20
LARGEST_READ = 32 << 20

_PATH = re.compile(r"([0-9a-f]{16})/(\d{12})-(\d{12})-([0-9a-f]{64})-([0-9a-f]{32})", re.ASCII)


class SegmentName(NamedTuple):
    """What a segment's path says of it. Reading the segment checks all of it."""

    writer: str
    first: int
    last: int
    head: str
    key_id: str

    @property
    def path(self) -> str:
        return f"{self.writer}/{self.first:012d}-{self.last:012d}-{self.head}-{self.key_id}"

    def statement(self, ledger: str) -> bytes:
        """What is signed. It covers no body, so a body can be erased and the signature stands."""
        return f"provalume/1/head\n{ledger} {self.writer} {self.last} {self.head}\n".encode()


def name_of(path: str) -> SegmentName | None:
    found = _PATH.fullmatch(path)
    return found and SegmentName(found[1], int(found[2]), int(found[3]), found[4], found[5])


def names_of(paths: Collection[str]) -> list[SegmentName]:
    return [name for path in paths if (name := name_of(path))]


class _Manifest(Strict):
    ledger: str
    signature: str


class Segment(NamedTuple):
    manifest: str
    lines: list[EventLine]
    # The headers alone, read as events.
    headers: list[Event]


def seal_segment(first: Event, head: Event, key: Key, ledger: str) -> HeldSegment:
    name = SegmentName(head.writer, first.seq, head.seq, head.event_id, key.id)
    manifest = {"format": FORMAT, "ledger": ledger, "signature": key.sign(name.statement(ledger))}
    return HeldSegment(name.path, encode_line(manifest).decode().strip())


def read_segment(name: SegmentName, content: bytes, ledger: str) -> Segment:
    """A segment whose headers hang from a head that its key signed. Bodies are checked later."""
    start, *rest = content.removesuffix(b"\n").split(b"\n", MOST_EVENTS + 1)
    manifest = decode_versioned(_Manifest, start)
    if manifest.ledger != ledger:
        raise InterchangeError("it was signed for another project's ledger")
    if len(rest) != name.last - name.first + 1 or not 0 < len(rest) <= MOST_EVENTS:
        raise InterchangeError(f"it should hold events {name.first} to {name.last}, and does not")
    lines = [_line(number, line) for number, line in enumerate(rest, start=2)]
    headers = [read_event(line.header, None) for line in lines]
    for before, event in pairwise(headers):
        if problem := chain_problem(before, event):
            raise InterchangeError(f"event number {event.seq} {problem}")
    head = headers[-1]
    if (head.writer, head.seq, head.event_id) != (name.writer, name.last, name.head):
        raise InterchangeError("its last event is not the head that it names")
    if any(it.private and line.body for it, line in zip(headers, lines, strict=True)):
        raise InterchangeError("it holds the body of a private event")
    if ssh.verify(manifest.signature, name.statement(ledger)) != name.key_id:
        raise InterchangeError("it was signed by another key than the one that it names")
    kept = {"format": FORMAT, "ledger": ledger, "signature": manifest.signature}
    return Segment(encode_line(kept).decode().strip(), lines, headers)


def _line(number: int, line: bytes) -> EventLine:
    try:
        return decode_line(EventLine, line)
    except InterchangeError as error:
        raise InterchangeError(f"line {number} is damaged: {error}") from None


def ancestry(store: Store, head: str | None) -> Iterator[Event]:
    """An event and those before it in its chain, newest first."""
    while head:
        event = store.event(head)
        if event is None:
            raise IntegrityError(f"Event {head[:12]} is missing: run `provalume doctor`.")
        # Signing a damaged event would have teammates refuse all that follows it.
        altered = event.body is not None and body_hash(event.body) != event.payload_hash
        if altered or event.event_id != head:
            raise IntegrityError(f"Event {head[:12]} is damaged: run `provalume recover`.")
        yield event
        head = event.prev_event_hash


def events_in(store: Store, name: SegmentName) -> list[Event]:
    wanted = range(name.last - name.first + 1)
    return [event for _, event in zip(wanted, ancestry(store, name.head), strict=False)][::-1]


def segment_bytes(manifest: str, events: list[Event], blank: Collection[str]) -> bytes:
    """A segment's file. Private events, and those in `blank`, stand in it as headers alone."""
    lines = (
        {"header": it.header} | ({} if it.private or it.event_id in blank else {"body": it.body})
        for it in events
    )
    return manifest.encode() + b"\n" + b"".join(map(encode_line, lines))
