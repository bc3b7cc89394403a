"""Recording a shell line that an agent ran: an event for each step whose result is known."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext
from typing import Any

from provalume import validation
from provalume._dataclass import replace
from provalume._named_tuple import NamedTuple
from provalume._project import Project, StrPath
from provalume.capture.context import already_recorded, envelope
from provalume.capture.output import Output
from provalume.capture.placement import Placement
from provalume.capture.results import (
    MOST_PARTS,
    IfNew,
    Result,
    append_results,
    has_failed_before,
    prepare_result,
)
from provalume.capture.waiting import waiting_records
from provalume.journal.admission import PendingEvent
from provalume.model.enums import PASSES, EventType, Source
from provalume.model.events import Event
from provalume.model.payloads.commands import CommandPayload, EditPayload
from provalume.model.records import stored_fields
from provalume.model.runs import gives_up, main_parts
from provalume.text.output.outcomes import outcomes_of
from provalume.text.output.sandboxes import is_sandbox_refusal
from provalume.text.plain_text import clean
from provalume.text.remedies import may_change
from provalume.text.shell import Line, Role, Work
from provalume.text.shell.blame import INTERRUPTED, Outcome
from provalume.text.shell.model import DOERS

# Appends one call's results, or does something else with them.
Keep = Callable[[Project, Sequence[Result]], list[Event]]


class _Note(NamedTuple):
    kind: EventType
    parts: Sequence[Work]
    # The outcome, if the output shows it and the exit status does not.
    read: Outcome | None = None
    own_output: str | None = None
    if_new: IfNew = IfNew.KEEP


def observe(
    project: Project,
    command: str,
    exit_code: int | None,
    printed: str | bytes | None,
    *,
    cwd: StrPath | None,
    fields: Mapping[str, Any],
    started_ns: int | None = None,
    keep: Keep = append_results,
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
    if not waiting_records(project).avoids_store:
        with project.store.reading():
            if earlier := already_recorded(project, pending):
                return [earlier]
    output = Output(project.guard, validation.output("" if printed is None else printed, "output"))
    outcomes = outcomes_of(placement.line, status, None if printed is None else output.text)
    failed = status != 0 or not all(it.passed for it in outcomes)
    if failed and is_sandbox_refusal(command, output.text):
        unknown = stored_fields(CommandPayload, command=command, exit_code=None)
        pending, outcomes = replace(pending, payload=unknown), ()
    return keep(project, _prepared(project, pending, placement, output, outcomes))


def observe_edits(
    project: Project, paths: Sequence[str], fields: Mapping[str, Any], keep: Keep = append_results
) -> list[Event]:
    pending = envelope(project, EventType.EDIT_NOTED, Source.KERNEL, fields)
    return keep(project, [_edit(project, pending, paths)])


def record_edit(project: Project, pending: PendingEvent) -> Event:
    return append_results(project, [_edit(project, pending, pending.payload.get("files"))])[0]


def _edit(project: Project, pending: PendingEvent, named: object) -> Result:
    paths = validation.text_list(named, "path")
    files = tuple(project.at(path).directory(path) for path in map(clean, paths))
    return Result(replace(pending, payload=stored_fields(EditPayload, files=files)))


def _prepared(
    project: Project,
    pending: PendingEvent,
    placement: Placement,
    output: Output,
    outcomes: Sequence[Outcome],
) -> list[Result]:
    line = placement.line
    # `provalume run` has recorded its own steps, which must not count twice.
    ours = {part for part, step in zip(line.parts, line.steps, strict=True) if step.recorded}
    with _reading(project):
        notes = [it for it in _notes(project, pending, line, outcomes) if ours.isdisjoint(it.parts)]
    failed = [it.work for it in outcomes if it.certain and not it.passed]
    passed = {it.work for it in outcomes if it.passed and it.certain}
    chain = [*map(placement.work, main_parts(line))] if passed.issuperset(main_parts(line)) else []
    results: list[Result] = []
    for note in notes[-MOST_PARTS:]:
        noted, parts = _placed(pending, placement, note, failed)
        # The caller's id stands for the line, and so for its first event only.
        rest = {name: it for name, it in noted.context.items() if name != "external_id"}
        once = replace(noted, context=rest) if results else noted
        results.append(_result(project, once, note._replace(parts=parts), output, chain))
    return results


def _reading(project: Project) -> AbstractContextManager[None]:
    return nullcontext() if waiting_records(project).avoids_store else project.store.reading()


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
        elif result and result.certain and (if_new := _if_new(project, pending, part, line)):
            yield _Note(EventType.COMMAND_SUCCEEDED, [part], None, result.output, if_new)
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


def _if_new(project: Project, pending: PendingEvent, part: Work, line: Line) -> IfNew | None:
    """On what terms a step's pass is recorded. None if it is no news."""
    if part.role in DOERS:
        return IfNew.KEEP
    waiting = waiting_records(project)
    # Its failure may be among the records that wait, so this is decided when it is appended.
    if pending.source is not Source.IMPORT and (waiting.avoids_store or waiting.any_waits()):
        return IfNew.NOTE if _sets_up_later_lines(part, line) else IfNew.SKIP
    return IfNew.KEEP if has_failed_before(project, pending, part) else None


def _result(
    project: Project, pending: PendingEvent, note: _Note, output: Output, chain: Sequence[Work]
) -> Result:
    if note.kind is EventType.EDIT_NOTED:
        return Result(pending)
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
    result = prepare_result(project, replace(pending, payload=payload), note.parts, own, last)
    return result._replace(if_new=note.if_new)
