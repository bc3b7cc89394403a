"""An event: a permanent header that is chained by hash, and a body that can be erased.

The layout is specified in docs/format.md.
"""

import json
import re
from collections.abc import Mapping
from typing import Any

from blake3 import blake3

from provalume._dataclass import assemble, dataclass, field
from provalume._named_tuple import NamedTuple
from provalume.errors import IntegrityError, SchemaVersionError
from provalume.model.enums import EventType, Source
from provalume.model.policy import SUSPECT, UNSIGNED, Policy
from provalume.model.values import CONTEXT_FIELDS, HasContext, Json, canonical, iso_time
from provalume.model.values import mapping as mapping
from provalume.model.values import number as number
from provalume.model.values import text as text
from provalume.model.values import texts as texts
from provalume.text.patterns import lazy

FORMAT = 1
NO_PREVIOUS = "-"

_HEADER = lazy(
    r"1 ([0-9a-f]{16}) (\d{1,15}) (-|[0-9a-f]{64}) (\d{1,15}) (\d{1,14}) ([a-z_.]{1,64})"
    r" (human|kernel|adapter|agent|import) (shared|private) ([0-9a-f]{64})((?: [0-9a-f]{64})*)",
    re.ASCII,
)
_WORDS_BEFORE_WALL_TIME, _WORDS_BEFORE_TARGETS = 5, 10
_KNOWN_KINDS: dict[str, str] = {kind.value: kind for kind in EventType}
_SOURCES = {source.value: source for source in Source}


def _refuse(constant: str) -> None:
    raise ValueError(constant)


_decode = json.JSONDecoder(parse_constant=_refuse).decode


def header_hash(header: str) -> str:
    return blake3(b"provalume/1/header\n" + header.encode(errors="replace")).hexdigest()


def body_hash(body: str) -> str:
    return blake3(b"provalume/1/body\n" + body.encode(errors="replace")).hexdigest()


@dataclass(frozen=True, eq=False)
class Event(HasContext):
    """One entry of the journal. Its id is the hash of its header."""

    event_id: str
    writer: str
    seq: int
    prev_event_hash: str | None
    lamport: int
    wall_ms: int
    # An EventType, or plain text for a kind that a later release wrote.
    event_type: str
    # What it counts as here: `import` if it is capped, whatever its header says.
    source: Source
    private: bool
    payload_hash: str
    targets: tuple[str, ...]
    payload: Json
    context: Json
    header: str = field(repr=False)
    body: str | None = field(repr=False)
    project_id: str = ""
    origin: str | None = None
    # The name under which a teammate's key is enrolled.
    signed_by: str | None = None

    schema_version = FORMAT
    _hidden = ("header", "body", "context", "wall_ms", "origin")
    _derived = ("schema_version", "recorded_at", "event_hash", "redaction", *CONTEXT_FIELDS)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Event) and (other.header, other.body) == (self.header, self.body)

    def __hash__(self) -> int:
        return hash(self.event_id)

    @property
    def event_hash(self) -> str:
        return self.event_id

    @property
    def is_own(self) -> bool:
        return self.origin is None

    @property
    def signed_with(self) -> str | None:
        """The id of the key that signed for it, or UNSIGNED. None for this store's own."""
        return self.origin and self.origin.removesuffix(SUSPECT)

    @property
    def capped(self) -> bool:
        """Whether it came from outside, with no trusted key behind it."""
        return not self.is_own and self.signed_by is None

    @property
    def stated_source(self) -> Source:
        return Source(self.header.split(" ", 8)[7])

    @property
    def recorded_at(self) -> str:
        return iso_time(self.wall_ms)

    @property
    def is_agent_sourced(self) -> bool:
        return self.source is Source.AGENT

    @property
    def is_evidence(self) -> bool:
        kinds = ("verification.", "command.s", "command.f", "review.", "integration.", "human.")
        return not self.is_agent_sourced and self.event_type.startswith(kinds)

    @property
    def redaction(self) -> Json:
        return redaction_report(self.context)


def redaction_report(context: Mapping[str, Any]) -> Json:
    counts = mapping(context.get("redacted"))
    total = sum(count for count in counts.values() if isinstance(count, int))
    return {"applied": bool(counts), "count": total, "families": sorted(counts)}


def journal_order(event: Event) -> tuple[int, str, int, str]:
    # The id decides only between the two sides of a fork.
    return event.lamport, event.writer, event.seq, event.event_id


def chain_problem(before: Event | None, event: Event) -> str | None:
    """What keeps an event from following another in a chain, or from starting one."""
    expected = before.seq + 1 if before else 1
    if event.seq > expected:
        return f"follows a gap: number {event.seq - 1} is missing or out of order"
    same_writer = before is None or before.writer == event.writer
    if (
        event.seq < expected
        or event.prev_event_hash != (before and before.event_id)
        or not same_writer
    ):
        return "does not follow the event before it"
    if before and event.lamport <= before.lamport:
        return "is not later than the one before"
    return None


# A body may come from any release or program, so the fold reads it through these and never fails.


class Position(NamedTuple):
    """Where the next event goes: in its writer's chain, and in logical and wall time."""

    writer: str
    seq: int
    previous: str
    lamport: int
    wall_ms: int


def seal(
    at: Position, kind: str, source: Source, *, private: bool, targets: tuple[str, ...], body: Json
) -> tuple[str, str]:
    """The header and the body of a new event, as they are stored."""
    stored = canonical(body)
    visibility = "private" if private else "shared"
    words = (FORMAT, *at, kind, source, visibility, body_hash(stored), *targets)
    return " ".join(map(str, words)), stored


def read_event(
    header: str,
    body: str | None,
    project_id: str = "",
    origin: str | None = None,
    policy: Policy | None = None,
) -> Event:
    """Parse stored bytes. The body's hash is checked by `audit` and where events arrive."""
    parts = _HEADER.fullmatch(header) if isinstance(header, str) else None
    if parts is None:
        raise _unreadable(header)
    writer, seq, previous, lamport, wall, kind, source, visibility, digest, targets = parts.groups()
    event_id = header_hash(header)
    try:
        context = {} if body is None else mapping(_decode(body))
    except (ValueError, TypeError, RecursionError):
        raise IntegrityError(
            f"The body of event {event_id[:12]} is damaged: run `provalume audit`."
        ) from None
    context.pop("salt", None)
    context.pop("capped", None)
    signer = None
    if origin is not None:
        key_id = origin.removesuffix(SUSPECT)
        signer = policy.signer(key_id, writer, int(seq)) if policy else None
        if key_id != origin:
            context["screened"] = {"risk": 1.0, "matches": ["found on arrival"]}
        if signer is None:
            context["capped"] = UNSIGNED if key_id == UNSIGNED else "untrusted"
            source = source if source == Source.AGENT else Source.IMPORT
    fields = {
        "event_id": event_id,
        "writer": writer,
        "seq": int(seq),
        "prev_event_hash": None if previous == NO_PREVIOUS else previous,
        "lamport": int(lamport),
        "wall_ms": int(wall),
        "event_type": _KNOWN_KINDS.get(kind, kind),
        "source": _SOURCES[source],
        "private": visibility == "private",
        "payload_hash": digest,
        "targets": tuple(targets.split()),
        "payload": mapping(context.pop("payload", None)),
        "context": context,
        "header": header,
        "body": body,
        "project_id": project_id,
        "origin": origin,
        "signed_by": signer.name if signer else None,
    }
    return assemble(Event, fields)


def wall_ms_in(header: str) -> int:
    """A stored header's wall time, without the cost of reading its event."""
    return int(header.split(" ", _WORDS_BEFORE_WALL_TIME + 1)[_WORDS_BEFORE_WALL_TIME])


def targets_in(header: str) -> frozenset[str]:
    """The ids that a stored header names, without the cost of reading its event."""
    return frozenset(header.split(" ")[_WORDS_BEFORE_TARGETS:])


def _unreadable(header: object) -> Exception:
    version = re.match(r"([2-9]|[1-9]\d{1,3}) ", str(header))
    if version:
        return SchemaVersionError(
            f"An event has format {version[1]}, and this release reads {FORMAT}: upgrade Provalume."
        )
    return IntegrityError("An event's header is damaged: run `provalume audit`.")
