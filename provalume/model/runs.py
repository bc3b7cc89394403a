"""Reading the events that say a command ran."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from blake3 import blake3

from provalume.model.enums import WITNESSES, EventType, Source
from provalume.model.events import Event, text, texts
from provalume.text.memo import memo
from provalume.text.output.signatures import signature
from provalume.text.shell import Line, Role, Work, read_line

LONGEST_COMMAND = 2_000
# As many as the shell reader gives for one line. Another store could list thousands.
_MOST_PARTS = 400


def main_parts(line: Line) -> tuple[Work, ...]:
    """The parts that a line is run for: not its `cd`, nor the filters around real work."""
    for minor in ((Role.SETUP, Role.PROBE, Role.EDIT), (Role.SETUP, Role.PROBE), (Role.SETUP,)):
        if parts := tuple(part for part in line.parts if part.role not in minor):
            return parts
    return line.parts


def gives_up(line: Line) -> bool:
    """Whether a line calls `exit` and runs nothing else that could be blamed for its status."""
    idle = all(part.role in (Role.PROBE, Role.SETUP) for part in line.parts)
    return idle and len(line.parts) > 1 and any(part.action == "exit" for part in line.parts)


def work_texts(command: str, work: Sequence[str]) -> Sequence[str]:
    """The shell text that a result is about, which may be one part of the line that was typed."""
    return work if 0 < len(work) <= _MOST_PARTS else (command,)


def parts_of(command: str, work: Sequence[str]) -> tuple[Work, ...]:
    """The steps that a result is about, from its stored `command` and `work`."""
    shells = work_texts(command, work)
    return _main_parts_of(shells[0]) if len(shells) == 1 else sum(map(_main_parts_of, shells), ())


def work_of(payload: Mapping[str, Any]) -> tuple[Work, ...]:
    return parts_of(text(payload, "command"), texts(payload, "work"))


@memo
def _main_parts_of(shell: str) -> tuple[Work, ...]:
    return main_parts(read_line(shell))


def work_key(parts: Iterable[Work]) -> str:
    return "\n".join([part.key for part in parts])


def causes_of(payload: Mapping[str, Any]) -> list[str]:
    """The lines that state each failure. They are left out when they are the whole excerpt."""
    return texts(payload, "causes") or list(filter(None, [text(payload, "excerpt")]))


def failure_signature(payload: Mapping[str, Any]) -> str:
    """One name for a command together with the set of errors that it gave."""
    errors = sorted({signature(cause) for cause in causes_of(payload)})
    named = "\0".join((work_key(work_of(payload)), *errors))
    return blake3(named.encode()).hexdigest(16)


def is_screened(event: Event) -> bool:
    return "screened" in event.context


def is_read_from_output(event: Event) -> bool:
    """Whether a result rests on what a step printed, because its exit status was hidden."""
    return event.event_type == EventType.OUTPUT_PASSED or bool(event.payload.get("masked"))


def how_read(payload: Mapping[str, Any]) -> str:
    """Say how a pass that was read from output is known."""
    said = " ".join(text(payload, "excerpt").split())
    sign = {"silence": "it printed nothing", "next step": "the step that waited on it ran"}
    return f"read from its output: {sign.get(text(payload, 'known_by'), said)}".rstrip(": ")


def is_witnessed(event: Event) -> bool:
    """Whether a run was seen by a trusted source, with an exit status that was its own."""
    return event.source in WITNESSES and not is_read_from_output(event) and not is_screened(event)


def can_answer(passed: Event, failure_source: Source) -> bool:
    """Whether a pass may close a failure. An imported one closes only what was imported."""
    among_imports = passed.source is failure_source is Source.IMPORT
    sound = passed.body is not None and not passed.payload.get("masked") and not is_screened(passed)
    return sound and (passed.source in WITNESSES or among_imports)
