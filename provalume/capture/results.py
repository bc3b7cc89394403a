"""Recording that a command passed or failed. Every way of reporting one ends here."""

from collections.abc import Sequence

from provalume._dataclass import replace
from provalume._project import Project
from provalume.capture.context import already_recorded
from provalume.capture.fixes import Fixes
from provalume.capture.output import PASS_EXCERPT, Output
from provalume.capture.placement import Placement
from provalume.journal.admission import PendingEvent
from provalume.model.aggregates import gotcha_aggregate
from provalume.model.contexts import Context
from provalume.model.enums import FAILURES, PASSES, EventType, Source
from provalume.model.events import Event
from provalume.model.fixes import entry_target
from provalume.model.index_keys import installs_key, uses_key
from provalume.model.indexes import forms_of
from provalume.model.payloads.commands import CommandPayload
from provalume.model.records import stored_fields
from provalume.model.runs import LONGEST_COMMAND, gives_up, main_parts
from provalume.model.values import Json
from provalume.text.output.outcomes import outcomes_of
from provalume.text.plain_text import clip
from provalume.text.shell import Line, Outcome, Role, Work, blame
from provalume.text.shell.content import strip_content

MOST_PARTS = 20


def record_result(
    project: Project,
    pending: PendingEvent,
    parts: Sequence[Work],
    output: Output,
    line: Sequence[Work] = (),
    also_fixed: Sequence[Json] = (),
) -> Event:
    """Append a result about `parts` of its command. `line` is a whole chain that passed.

    `also_fixed` holds the fixes of failures that the caller knows a pass to answer.
    """
    parts = parts[:MOST_PARTS]
    told = CommandPayload.of(pending)
    command, secrets = project.guard.redact(told.command)
    command, content = strip_content(command)
    command, output = clip(command.strip(), LONGEST_COMMAND), output.without(content)
    work = tuple(part.text for part in parts)
    payload = pending.payload | stored_fields(CommandPayload, command=command)
    if work != (command,):
        payload |= stored_fields(CommandPayload, work=work)
    if pending.kind in FAILURES:
        payload |= output.of_failure()
        if not output.causes and told.error_kind:
            payload |= stored_fields(CommandPayload, causes=(told.error_kind,))
    elif pending.kind in PASSES:
        payload |= output.of_pass()
    targets: tuple[str, ...] = ()
    with project.journal.writing():
        if earlier := already_recorded(project, pending):
            return earlier
        payload |= _place_in_history(project, pending, parts)
        if pending.kind in FAILURES:
            payload = _without_repeated_excerpt(project, payload, pending.source)
        elif _may_close(pending, parts):
            targets, fixes = Fixes(project, pending).find(parts, line, told.resolves_signature)
            targets += tuple(map(entry_target, also_fixed))
            if entries := (*fixes, *also_fixed):
                payload |= stored_fields(CommandPayload, fixes=entries)
        redacted = (*secrets, *output.redacted)
        return project.journal.append(
            replace(pending, payload=payload, targets=targets, redacted=redacted)
        )


def _may_close(pending: PendingEvent, parts: Sequence[Work]) -> bool:
    """Whether a result can answer failures. A step that nobody can run again is no one's fix."""
    passed = pending.kind in PASSES and not CommandPayload.of(pending).masked
    passed = passed and not Context.of(pending).is_of_another_tree
    return passed and pending.source is not Source.AGENT and not any(part.cut for part in parts)


def _place_in_history(project: Project, pending: PendingEvent, parts: Sequence[Work]) -> Json:
    """Note where a use stands among the others, so that a forecast compares like with like.

    `again` lists the forms for which this is no fresh try, and `returned` those that fail now
    although they passed last time.
    """
    store, run = project.store, project.label(Context.of(pending).run_id)
    failed = pending.kind in FAILURES
    # A pass that follows an install says nothing of a run that has installed nothing.
    prepared = not failed and store.linked_since(installs_key(run))
    again, returned = [], []
    for name, form in forms_of(parts).items():
        if run and (prepared or store.linked_since(uses_key(name, form, run))):
            again.append(name)
        elif failed:
            last = next(store.linked_newest(uses_key(name, form)), None)
            if last and last.event_type not in FAILURES:
                returned.append(name)
    return CommandPayload(again=tuple(again), returned=tuple(returned)).stored()


def _without_repeated_excerpt(project: Project, payload: Json, source: Source) -> Json:
    failure = CommandPayload.read(payload)
    # With no `causes` key, the excerpt is itself the cause.
    if "causes" not in payload or len(failure.excerpt) <= PASS_EXCERPT:
        return payload
    known = project.store.live_memory(gotcha_aggregate(failure.failure_signature, source).key)
    return payload | stored_fields(CommandPayload, excerpt="") if known else payload


def record_reported_result(
    project: Project,
    pending: PendingEvent,
    line: Line,
    output: Output,
    placement: Placement | None = None,
) -> Event:
    """Record a result that the caller vouches for, even that of a probe or a one-off script.

    With the line's `placement`, the result is given the tree that its steps ran on.
    """
    parts, whole = main_parts(line), False
    blamed: list[Work] = []
    exit_code = CommandPayload.of(pending).exit_code
    if pending.kind in FAILURES:
        status = exit_code or 1
        outcomes = blame(line, status, output.text, failure_shown=True) if len(parts) > 1 else ()
        blamed = [it.work for it in outcomes if it.certain and not it.passed and it.work in parts]
        # A line that only looks around and then calls `exit` failed by its own decision.
        parts = tuple(blamed) or (line.parts if gives_up(line) else parts)
    else:
        # A caller's excerpt may leave out any of the output, so an empty one is no silence.
        told = outcomes_of(line, 0, output.text or None) if not exit_code else ()
        results = [it for it in told if it.work in parts and it.known_by != "silence"]
        passes = [it for it in results if it.passed]
        if len(passes) < len(parts):
            pending, parts, output = _unproved(pending, parts, output, results)
        elif read := [it for it in passes if not it.certain]:
            known = stored_fields(CommandPayload, known_by=read[-1].known_by, exit_code=0)
            pending = replace(
                pending, kind=EventType.OUTPUT_PASSED, payload=pending.payload | known
            )
            output = output.part(read[-1].said)
        else:
            whole = True
    pending, works = (
        placement.placed(pending, parts, blamed) if placement else (pending, list(parts))
    )
    return record_result(project, pending, works, output, works if whole else ())


def _unproved(
    pending: PendingEvent, parts: tuple[Work, ...], output: Output, results: Sequence[Outcome]
) -> tuple[PendingEvent, tuple[Work, ...], Output]:
    """A reported pass whose status is a filter's or is not 0, or that selected nothing to run."""
    pending = replace(pending, payload=pending.payload | stored_fields(CommandPayload, masked=True))
    failure = next((it for it in results if not it.passed), None)
    if failure or (output.shows_failure and any(part.role is not Role.PROBE for part in parts)):
        pending = replace(pending, kind=EventType.VERIFICATION_FAILED)
    if failure:
        return pending, (failure.work,), output.part(failure.output)
    return pending, parts, output
