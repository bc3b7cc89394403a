"""How far a command's result can be believed, by who saw it and how."""

from provalume.model.enums import WITNESSES, EventType, Source
from provalume.model.events import Event
from provalume.model.payloads.commands import CommandPayload
from provalume.model.runs import is_screened


def is_read_from_output(event: Event) -> bool:
    """Whether a result rests on what a step printed, because its exit status was hidden."""
    return event.event_type == EventType.OUTPUT_PASSED or CommandPayload.of(event).masked


def is_witnessed(event: Event) -> bool:
    """Whether a run was seen by a trusted source, with an exit status that was its own."""
    return event.source in WITNESSES and not is_read_from_output(event) and not is_screened(event)


def can_answer(passed: Event, failure_source: Source) -> bool:
    """Whether a pass may close a failure. An imported one closes only what was imported."""
    among_imports = passed.source is failure_source is Source.IMPORT
    sound = passed.body is not None and not CommandPayload.of(passed).masked
    return sound and not is_screened(passed) and (passed.source in WITNESSES or among_imports)
