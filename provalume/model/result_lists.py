"""The lists from which a briefing is derived: recent results, each error's meetings, set-ups.

Each entry carries a short note, so that runs can be counted without reading their events.
"""

import struct
from collections.abc import Sequence
from functools import lru_cache

from provalume._named_tuple import NamedTuple
from provalume.model.enums import FAILURES, PASSES, WITNESSES
from provalume.model.events import Event
from provalume.model.index_keys import key
from provalume.model.payloads.commands import CommandPayload
from provalume.model.runs import is_screened, work_key
from provalume.text.output.signatures import is_specific, signature
from provalume.text.shell import Role, Work
from provalume.text.shell.purposes import Purpose, purpose_of

RESULTS = key("results")
PREPARATIONS = key("preparations")
MOST_ERRORS = 5

_TAG_BYTES = 6
# A command's forms are compared only among the few thousand latest results.
_FORM_BYTES = 4
_DAY_MS = 86_400_000
_PURPOSES = (None, *Purpose)
_FIXED = struct.Struct(f">Q?B{_TAG_BYTES}s{_FORM_BYTES}s{_FORM_BYTES}s{_FORM_BYTES}s")
_RUN_START = struct.calcsize(">Q?B")
# Every briefing, and every question about a tool, reads the same latest notes.
_MOST_UNPACKED = 4_096


class ResultNote(NamedTuple):
    """A step's result. The tags are short hashes, which serve only to be compared."""

    wall_ms: int
    passed: bool
    purpose: Purpose | None
    run: bytes
    family: bytes
    shape: bytes
    exact: bytes
    errors: tuple[bytes, ...]

    @classmethod
    def of(cls, event: Event, parts: Sequence[Work]) -> "ResultNote":
        failed = event.event_type in FAILURES
        return cls(
            event.wall_ms,
            not failed,
            purpose_of(parts[0]) if len(parts) == 1 else None,
            tag(run_of(event)),
            tag(*(part.family for part in parts))[:_FORM_BYTES],
            tag(*(part.shape for part in parts))[:_FORM_BYTES],
            tag(*(part.runner for part in parts), work_key(parts))[:_FORM_BYTES],
            tuple(errors_in(CommandPayload.of(event).stated_causes)) if failed else (),
        )

    def packed(self) -> bytes:
        purpose = _PURPOSES.index(self.purpose)
        return _FIXED.pack(self.wall_ms, self.passed, purpose, *self[3:7]) + b"".join(self.errors)

    @staticmethod
    @lru_cache(_MOST_UNPACKED)
    def unpacked(note: bytes) -> "ResultNote":
        wall_ms, passed, purpose, run, family, shape, exact = _FIXED.unpack_from(note)
        starts = range(_FIXED.size, len(note), _TAG_BYTES)
        errors = tuple(note[at : at + _TAG_BYTES] for at in starts)
        return ResultNote(wall_ms, passed, _PURPOSES[purpose], run, family, shape, exact, errors)


def by_run(notes: Sequence[tuple[int, bytes | None]]) -> list[tuple[int, bytes]]:
    """Each run's oldest of these packed notes, which come newest first. So do the runs."""
    end = _RUN_START + _TAG_BYTES
    return list({it[_RUN_START:end]: (row, it) for row, it in notes if it}.values())


def tag(*names: str) -> bytes:
    return key(*names)[:_TAG_BYTES]


def errors_in(causes: Sequence[str]) -> dict[bytes, str]:
    """The first few causes that identify an error, by their tags."""
    errors: dict[bytes, str] = {}
    for cause in filter(is_specific, causes):
        if len(errors) < MOST_ERRORS:
            errors.setdefault(tag(signature(cause)), cause)
    return errors


def meetings_key(error: bytes) -> bytes:
    """The index key of the failures that showed one error, whatever their command."""
    return key("met", error.hex())


def tool_key(work: Work) -> bytes:
    """Lists a tool's results under one runner. An installer is the same in every folder."""
    return key("tool", work.runner, work.action if work.role is Role.INSTALL else work.family)


def run_of(event: Event) -> str:
    """The run that an event is part of. What a store records outside any run is one run a day."""
    return event.run_id or f"{event.writer} day {event.wall_ms // _DAY_MS}"


def result_keys(event: Event, parts: Sequence[Work]) -> dict[bytes, bytes | None]:
    """The lists that a witnessed step is on, with its note on each."""
    # A report's tests come in thousands, and none of them is a command that anyone ran.
    if not parts or CommandPayload.of(event).test or is_screened(event):
        return {}
    keys: dict[bytes, bytes | None] = {}
    failed = event.event_type in FAILURES
    if not failed and any(map(_prepares, parts)):
        keys[PREPARATIONS] = tag(run_of(event))
    if failed or (event.event_type in PASSES and not CommandPayload.of(event).masked):
        note = ResultNote.of(event, parts)
        lists = [RESULTS, *map(meetings_key, note.errors)]
        # What is imported has no say in a forecast.
        lists += [tool_key(parts[0])] if note.purpose and event.source in WITNESSES else []
        keys |= dict.fromkeys(lists, note.packed())
    return keys


def _prepares(part: Work) -> bool:
    """Builds are left out, since most are checks and would crowd out the rest."""
    from provalume.text.remedies import may_change

    return may_change(part) and purpose_of(part) is not Purpose.BUILD
