"""Recording a shell line that an agent ran: an event for each step whose result is known."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from provalume import validation
from provalume._dataclass import replace
from provalume._project import Project, StrPath
from provalume.capture.context import already_recorded, envelope, record
from provalume.capture.output import Output
from provalume.capture.placement import Placement
from provalume.capture.results import MOST_PARTS, record_result
from provalume.journal.admission import PendingEvent
from provalume.model.contents.gotchas import GotchaContent
from provalume.model.enums import PASSES, EventType, Source
from provalume.model.events import Event
from provalume.model.index_keys import gotchas_of_work_key
from provalume.model.payloads.commands import CommandPayload, EditPayload
from provalume.model.records import stored_fields
from provalume.model.runs import gives_up, main_parts, work_key
from provalume.text.output.outcomes import outcomes_of
from provalume.text.plain_text import clean
from provalume.text.remedies import may_change
from provalume.text.shell import Line, Outcome, Role, Work
from provalume.text.shell.blame import INTERRUPTED
from provalume.text.shell.model import DOERS


class _Note(NamedTuple):
    kind: EventType
    parts: Sequence[Work]
    # The outcome, if the output shows it and the exit status does not.
    read: Outcome | None = None
    own_output: str | None = None


def observe(
    project: Project,
    command: str,
    exit_code: int | None,
    printed: str | bytes | None,
    *,
    cwd: StrPath | None,
    fields: Mapping[str, Any],
    started_ns: int | None = None,
) -> list[Event]:
    """Record each part of a line whose result can be shown. Probes leave nothing.

    With `started_ns`, the time at which it began, an edit made while it ran is noticed.
    """
    status, directory = validation.status(exit_code), validation.path(cwd, "cwd")
    project = project.at(directory)
    pending = envelope(project, EventType.COMMAND_NOTED, Source.KERNEL, fields)
    ran = stored_fields(
        CommandPayload, command=validation.text(command, "command"), exit_code=status
    )
    pending = replace(pending, payload=ran)
    placement = Placement(project, pending, directory, started_ns=started_ns)
    if all(it.role is Role.PROBE for it in placement.line.parts):
        return []
    output = Output(project.guard, validation.output("" if printed is None else printed, "output"))
    outcomes = outcomes_of(placement.line, status, None if printed is None else output.text)
    return _observe(project, pending, placement, output, outcomes)


def observe_edits(project: Project, paths: Sequence[str], fields: Mapping[str, Any]) -> Event:
    pending = envelope(project, EventType.EDIT_NOTED, Source.KERNEL, fields)
    return record_edit(
        project, replace(pending, payload=stored_fields(EditPayload, files=tuple(paths)))
    )


def record_edit(project: Project, pending: PendingEvent) -> Event:
    paths = validation.text_list(pending.payload.get("files"), "path")
    files = tuple(project.at(path).directory(path) for path in map(clean, paths))
    return record(project, replace(pending, payload=stored_fields(EditPayload, files=files)))


def _observe(
    project: Project,
    pending: PendingEvent,
    placement: Placement,
    output: Output,
    outcomes: Sequence[Outcome],
) -> list[Event]:
    line = placement.line
    # `provalume run` has recorded its own steps, which must not count twice.
    ours = {part for part, step in zip(line.parts, line.steps, strict=True) if step.recorded}
    with project.store.reading():
        if earlier := already_recorded(project, pending):
            return [earlier]
        notes = [it for it in _notes(project, pending, line, outcomes) if ours.isdisjoint(it.parts)]
    failed = [it.work for it in outcomes if it.certain and not it.passed]
    passed = {it.work for it in outcomes if it.passed and it.certain}
    chain = [*map(placement.work, main_parts(line))] if passed.issuperset(main_parts(line)) else []
    # Git is asked before the store is locked.
    placed = [(it, *_placed(pending, placement, it, failed)) for it in notes[-MOST_PARTS:]]
    events: list[Event] = []
    with project.journal.writing():
        for note, noted, parts in placed:
            # The caller's id stands for the line, and so for its first event only.
            rest = {name: it for name, it in noted.context.items() if name != "external_id"}
            once = replace(noted, context=rest) if events else noted
            events.append(_record(project, once, note._replace(parts=parts), output, chain))
    return events


def _placed(
    pending: PendingEvent, placement: Placement, note: _Note, failed: Sequence[Work]
) -> tuple[PendingEvent, list[Work]]:
    """A note's event and steps, as of the place where they ran. Bookkeeping needs no tree."""
    pending, first = replace(pending, kind=note.kind), note.parts[0]
    if note.kind is EventType.EDIT_NOTED:
        work = placement.work(first)
        runnable = () if "\n" in work.text or work.cut else (work.text,)
        edit = EditPayload(files=tuple(placement.written(first)), work=runnable)
        return replace(pending, payload=edit.stored()), [work]
    if note.kind is EventType.COMMAND_NOTED:
        return pending, [placement.work(first)]
    if note.kind in PASSES and placement.is_outside(first):
        pending = replace(
            pending, payload=pending.payload | stored_fields(CommandPayload, one_off=True)
        )
    return placement.placed(pending, note.parts, failed)


def _notes(
    project: Project, pending: PendingEvent, line: Line, outcomes: Sequence[Outcome]
) -> Iterator[_Note]:
    status = CommandPayload.of(pending).exit_code
    if gives_up(line) and any(
        it.certain and not it.passed and it.work.action == "exit" for it in outcomes
    ):
        yield _Note(EventType.COMMAND_FAILED, line.parts)
        return
    passed = {it.work for it in outcomes if it.passed}
    doers = [part for part in line.parts if part.role in DOERS and part not in passed]
    broke = status is not None and status > 0 and status not in INTERRUPTED
    unexplained = broke and all(it.passed for it in outcomes) and len(doers) > 1
    for part, result in _results(line, outcomes):
        if part.role is Role.PROBE:
            continue
        if result and not result.passed:
            read = None if result.certain else result
            yield _Note(EventType.COMMAND_FAILED, [part], read, result.output)
            if result.certain:
                return
            continue
        if part.role is Role.EDIT:
            yield _Note(EventType.EDIT_NOTED, [part])
        if result and not result.certain and part.role in DOERS:
            yield _Note(EventType.OUTPUT_PASSED, [part], result, result.said)
        elif (
            result
            and result.certain
            and (part.role in DOERS or _has_history(project, pending, part))
        ):
            yield _Note(EventType.COMMAND_SUCCEEDED, [part], own_output=result.output)
        elif (part.role in DOERS and not unexplained) or _sets_up_later_lines(part, line):
            yield _Note(EventType.COMMAND_NOTED, [part])
    if unexplained:
        # The chain failed, and no part of it can be shown to be the one.
        yield _Note(EventType.COMMAND_FAILED, doers)


def _results(line: Line, outcomes: Sequence[Outcome]) -> Iterator[tuple[Work, Outcome | None]]:
    """Each step in order, with its outcome. One that is run again counts once for each result."""
    latest = {(it.work, it.passed): it for it in outcomes}
    kept = {id(it.work): it for it in latest.values()}
    told = {it.work for it in outcomes}
    for part in line.parts:
        if id(part) in kept or part not in told:
            yield part, kept.pop(id(part), None)
            told.add(part)


def _sets_up_later_lines(part: Work, line: Line) -> bool:
    """Whether a step changes the shell for lines to come. One in its own line shows it there."""
    later = line.parts[line.parts.index(part) + 1 :]
    return (
        part.role is Role.SETUP and may_change(part) and all(it.role not in DOERS for it in later)
    )


def _has_history(project: Project, pending: PendingEvent, part: Work) -> bool:
    """A `cd` or a `cp` that works is news only where the same one has failed."""
    failed = project.store.looked_up(gotchas_of_work_key(work_key([part])))
    if pending.source is Source.IMPORT:
        earlier = (it for it in failed if it.last_ms <= (pending.wall_ms or it.last_ms))
        return any(it.source is Source.IMPORT and GotchaContent.of(it).stands for it in earlier)
    return any(it.source is not Source.IMPORT for it in failed)


def _record(
    project: Project, pending: PendingEvent, note: _Note, output: Output, chain: Sequence[Work]
) -> Event:
    if note.kind is EventType.EDIT_NOTED:
        return project.journal.append(pending)
    payload = dict(pending.payload)
    if note.read and note.read.passed:
        payload |= stored_fields(CommandPayload, known_by=note.read.known_by)
    elif note.read:
        payload |= stored_fields(CommandPayload, masked=True)
    if note.kind in PASSES:
        payload |= stored_fields(CommandPayload, exit_code=0)
        if note.parts[0].routine or note.parts[0].role not in (Role.WORK, Role.INSTALL):
            payload |= stored_fields(CommandPayload, one_off=True)
    last = chain if chain and note.parts[0] == chain[-1] else ()
    own = output.part(note.own_output)
    return record_result(project, replace(pending, payload=payload), note.parts, own, last)
