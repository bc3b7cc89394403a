"""The three files of a Provalume 0.1 export."""

import hashlib
import io
import json
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import IO, Annotated, Any, Generic, Literal, NamedTuple, TypeVar

import pydantic

from provalume.errors import InterchangeError, UnknownRecordVersion
from provalume.model.enums import MemoryType, Source, TrustState
from provalume.model.sentences import counted
from provalume.model.values import CONTEXT_FIELDS, Json
from provalume.sync.json_lines import LONGEST_LINE, numbered_lines
from provalume.text.file_input import as_utf8, is_utf16
from provalume.transfer.foreign_fields import (
    Loose,
    Lowered,
    Text,
    Texts,
    Time,
    Unreadable,
    validate_fields,
)
from provalume.transfer.import_result import Issue
from provalume.transfer.manifest import EVENTS, MEMORIES, TRANSITIONS

RECORD_VERSION = 1


class OldRecord(Loose):
    id: Text


class OldEvent(OldRecord):
    model_config = pydantic.ConfigDict(extra="allow")

    event_type: Annotated[Text, Lowered]
    recorded_at: Time
    occurred_at: Time | None = None
    project_id: Text
    source: Annotated[Source, Lowered]
    payload: dict[str, Any]
    payload_hash: Text = ""
    integrity: dict[str, Any] = {}  # noqa: RUF012

    def context(self) -> dict[str, str]:
        given = self.model_extra or {}
        return {name: it for name in CONTEXT_FIELDS if isinstance(it := given.get(name), str)}


class OldMemory(OldRecord):
    memory_type: Annotated[MemoryType, Lowered]
    trust_state: Annotated[TrustState, Lowered]
    source_event_ids: Texts
    content: dict[str, Any] = {}  # noqa: RUF012
    supersedes_id: Text = ""
    invalid_at: Time | None = None


class OldTransition(OldRecord):
    memory_id: Text
    to_state: Annotated[TrustState, Lowered]
    allowed: bool
    recorded_at: Time
    evidence_event_ids: Texts = ()
    actor: Text = ""
    actor_source: Annotated[Source, Lowered] = Source.KERNEL
    note: Text = ""


_Kind = TypeVar("_Kind", bound=OldRecord)


class OldLine(NamedTuple, Generic[_Kind]):
    file: str
    number: int
    record: _Kind

    def issue(self, reason: str) -> Issue:
        return Issue(self.file, self.number, reason, self.record.id)


@dataclass
class OldExport:
    events: list[OldLine[OldEvent]] = field(default_factory=list)
    memories: list[OldLine[OldMemory]] = field(default_factory=list)
    transitions: list[OldLine[OldTransition]] = field(default_factory=list)
    unreadable: list[Issue] = field(default_factory=list)
    too_new: list[Issue] = field(default_factory=list)
    conflicts: list[Issue] = field(default_factory=list)


def is_v01_export(folder: Path) -> bool:
    """Whether a folder holds an export of 0.1, whose lines each state a record version."""
    if not (folder / EVENTS).is_file():
        return False
    with _opened(folder / EVENTS) as file:
        start = file.read(LONGEST_LINE)
    return b'"rv"' in start or (not start.strip() and (folder / TRANSITIONS).is_file())


def _opened(path: Path) -> IO[bytes]:
    with path.open("rb") as file:
        if is_utf16(start := file.read(2)):
            return io.BytesIO(as_utf8(start + file.read(), "replace"))
    return path.open("rb")


def read_export(folder: Path) -> OldExport:
    for name in (MEMORIES, TRANSITIONS):
        if not (folder / name).is_file():
            raise InterchangeError(
                f"{folder} has no {name}, which tells what was withdrawn: export it again."
            )
    export = OldExport()
    export.events += _lines(folder / EVENTS, OldEvent, export)
    export.memories += _lines(folder / MEMORIES, OldMemory, export)
    export.transitions += _lines(folder / TRANSITIONS, OldTransition, export)
    export.unreadable += _gaps(export)
    return export


def _gaps(export: OldExport) -> list[Issue]:
    """An export has no manifest, so a lost line shows only where another file names it."""
    events = {it for line in export.memories for it in line.record.source_event_ids}
    memories = {line.record.memory_id for line in export.transitions}
    lost = {
        EVENTS: events - {it.record.id for it in export.events},
        MEMORIES: memories - {it.record.id for it in export.memories},
    }
    explained = {it.file for it in (*export.unreadable, *export.too_new)}
    return [
        Issue(file, 0, f"it lacks {counted(len(ids), 'record')} that the other files name")
        for file, ids in lost.items()
        if ids and file not in explained
    ]


def _lines(path: Path, model: type[_Kind], export: OldExport) -> Iterator[OldLine[_Kind]]:
    seen: dict[str, OldLine[_Kind]] = {}
    with _opened(path) as file:
        for number, raw in numbered_lines(file):
            try:
                line = OldLine(path.name, number, validate_fields(model, _decoded(raw)))
            except UnknownRecordVersion as error:
                export.too_new.append(Issue(path.name, number, str(error)))
            except Unreadable as error:
                export.unreadable.append(Issue(path.name, number, str(error)))
            else:
                first = seen.setdefault(line.record.id, line)
                if first is line:
                    yield line
                elif first.record != line.record:
                    export.conflicts.append(line.issue(f"line {first.number} has the same id"))


def _decoded(raw: bytes) -> Json:
    if len(raw) > LONGEST_LINE:
        raise Unreadable(f"it is longer than {LONGEST_LINE >> 20} MiB")
    try:
        record = json.loads(raw.decode(), parse_float=_number)
    except UnicodeDecodeError:
        raise Unreadable("it is not UTF-8: save it in that encoding") from None
    except (ValueError, RecursionError):
        record = None
    if not isinstance(record, dict):
        raise Unreadable("it is not a JSON object")
    for name in ("rv", "schema_version"):
        if record.get(name, RECORD_VERSION) not in (RECORD_VERSION, str(RECORD_VERSION)):
            found = str(record[name])[:20]
            raise UnknownRecordVersion(f"it has {name} {found}, and this release reads 1")
    stated, payload = record.get("payload_hash"), record.get("payload")
    if stated and stated != payload_hash(payload) and stated != payload_hash(payload, "NFC"):
        raise Unreadable("its payload has been changed, and does not match its payload_hash")
    return record


def _number(spelled: str) -> float:
    """0.1 hashed a whole number as an integer, however it is spelled now."""
    number = float(spelled)
    return int(number) if number.is_integer() else number


def payload_hash(payload: object, form: Literal["NFC"] | None = None) -> str:
    spelled = json.dumps(payload, sort_keys=True, separators=(",", ":"), ensure_ascii=False)
    spelled = unicodedata.normalize(form, spelled) if form else spelled
    return f"sha256:{hashlib.sha256(spelled.encode(errors='replace')).hexdigest()}"
