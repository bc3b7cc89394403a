"""Recording that a command passed or failed. Every way of reporting one ends here."""

from collections.abc import Sequence
from enum import StrEnum
from itertools import groupby

from provalume._dataclass import replace
from provalume._named_tuple import NamedTuple
from provalume._project import Project
from provalume.capture.context import already_recorded
from provalume.capture.fixes import Fixes
from provalume.capture.output import PASS_EXCERPT, Output
from provalume.capture.placement import Placement
from provalume.journal.admission import PendingEvent
from provalume.model.aggregates import gotcha_aggregate
from provalume.model.contents.gotchas import GotchaContent
from provalume.model.contexts import Context
from provalume.model.enums import FAILURES, PASSES, EventType, Source
from provalume.model.events import Event
from provalume.model.fixes import entry_target
from provalume.model.index_keys import gotchas_of_work_key, installs_key, uses_key
from provalume.model.payloads.commands import CommandPayload
from provalume.model.records import stored_fields
from provalume.model.runs import LONGEST_COMMAND, gives_up, main_parts, work_key
from provalume.model.uses import forms_of
from provalume.model.values import Json
from provalume.text.output.outcomes import outcomes_of
from provalume.text.plain_text import clip
from provalume.text.shell import Line, Role, Work
from provalume.text.shell.blame import Outcome, blame
from provalume.text.shell.content import strip_content

MOST_PARTS = 20


class IfNew(StrEnum):
    """What becomes of a pass whose step turns out never to have failed."""

    KEEP = "keep"
    NOTE = "note"
    SKIP = "skip"


class Result(NamedTuple):
    """An event about `parts` of a command, or an edit, with all that the store has no part in."""

    pending: PendingEvent
    parts: Sequence[Work] = ()
    # A whole chain that passed.
    line: Sequence[Work] = ()
    # The fixes of failures that the caller knows a pass to answer.
    also_fixed: Sequence[Json] = ()
    if_new: IfNew = IfNew.KEEP


def record_result(
    project: Project,
    pending: PendingEvent,
    parts: Sequence[Work],
    output: Output,
    line: Sequence[Work] = (),
    also_fixed: Sequence[Json] = (),
) -> Event:
    """Prepare a result and append it."""
    result = prepare_result(project, pending, parts, output, line)
    return append_results(project, [result._replace(also_fixed=also_fixed)])[0]


def prepare_result(
    project: Project,
    pending: PendingEvent,
    parts: Sequence[Work],
    output: Output,
    line: Sequence[Work] = (),
) -> Result:
    """Cut a command and its output down to what is kept. It does not use the store."""
    # A loop gives the same step several times in a row, and the result is that one step's.
    parts = [next(same) for _, same in groupby(parts, lambda part: part.text)][:MOST_PARTS]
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
    redacted = (*secrets, *output.redacted)
    return Result(replace(pending, payload=payload, redacted=redacted), parts, line)


def identified(results: Sequence[Result], fallback: str) -> list[Result]:
    """The same results, with an id for the first if its caller gave none."""
    first, *rest = results
    context = first.pending.context
    if not Context.of(first.pending).external_id:
        context = context | stored_fields(Context, external_id=fallback)
    return [first._replace(pending=replace(first.pending, context=context)), *rest]


def append_results(
    project: Project, results: Sequence[Result], *, late: bool = False
) -> list[Event]:
    """Append one call's results, all or none, unless the first one's id is already recorded.

    A `late` pass answers no failure that happened after it.
    """
    if not results:
        return []
    with project.journal.writing():
        if earlier := already_recorded(project, results[0].pending):
            return [earlier]
        kept = [it for result in results if (it := _if_news(project, result))]
        if kept and (identity := Context.of(results[0].pending).external_id):
            kept = identified(kept, identity)
        return [project.journal.append(_completed(project, it, late=late)) for it in kept]


def _if_news(project: Project, result: Result) -> Result | None:
    pending = result.pending
    if result.if_new is IfNew.KEEP or has_failed_before(project, pending, result.parts[0]):
        return result
    if result.if_new is IfNew.SKIP:
        return None
    said = {name: it for name, it in pending.payload.items() if name not in ("excerpt", "one_off")}
    return Result(replace(pending, kind=EventType.COMMAND_NOTED, payload=said), result.parts)


def has_failed_before(project: Project, pending: PendingEvent, part: Work) -> bool:
    """A `cd` or a `cp` that works is news only where the same one has failed."""
    failed = project.store.looked_up(gotchas_of_work_key(work_key([part])))
    if pending.source is Source.IMPORT:
        earlier = (it for it in failed if it.last_ms <= (pending.wall_ms or it.last_ms))
        return any(it.source is Source.IMPORT and GotchaContent.of(it).stands for it in earlier)
    return any(it.source is not Source.IMPORT for it in failed)


def _completed(project: Project, result: Result, *, late: bool) -> PendingEvent:
    """A result's event, with its place in history and the failures that it answers."""
    pending, parts, line, also_fixed, _ = result
    if pending.kind == EventType.EDIT_NOTED:
        return pending
    payload = pending.payload | _place_in_history(project, pending, parts)
    targets: tuple[str, ...] = ()
    if pending.kind in FAILURES:
        payload = _without_repeated_excerpt(project, payload, pending.source)
    elif _may_close(pending, parts):
        declared = CommandPayload.of(pending).resolves_signature
        targets, fixes = Fixes(project, pending, late=late).find(parts, line, declared)
        targets += tuple(map(entry_target, also_fixed))
        if entries := (*fixes, *also_fixed):
            payload |= stored_fields(CommandPayload, fixes=entries)
    return replace(pending, payload=payload, targets=targets)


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
    prepared = run and not failed and store.linked_since(installs_key(run))
    again, returned = [], []
    for name, form in forms_of(parts).items():
        if run and (prepared or store.linked_since(uses_key(name, form, run))):
            again.append(name)
        elif failed:
            last = store.newest_kind(uses_key(name, form))
            if last and last not in FAILURES:
                returned.append(name)
    told = stored_fields(CommandPayload, again=tuple(again), returned=tuple(returned))
    return {name: forms for name, forms in told.items() if forms}


def _without_repeated_excerpt(project: Project, payload: Json, source: Source) -> Json:
    if "causes" not in payload:  # The excerpt is itself the cause.
        return payload
    failure = CommandPayload.read(payload)
    if len(failure.excerpt) <= PASS_EXCERPT:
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
    """Prepare a reported result and append it."""
    result = prepare_reported_result(project, pending, line, output, placement)
    return append_results(project, [result])[0]


def prepare_reported_result(
    project: Project,
    pending: PendingEvent,
    line: Line,
    output: Output,
    placement: Placement | None = None,
) -> Result:
    """A result that the caller vouches for, even that of a probe or a one-off script.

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
    return prepare_result(project, pending, works, output, works if whole else ())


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
