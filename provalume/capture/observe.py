"""Turning a shell line that an agent ran into only the evidence that it really gives."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from provalume import checks
from provalume.capture.context import already_recorded, envelope, record, situated
from provalume.capture.output import Output
from provalume.capture.results import MOST_PARTS, record_result
from provalume.frozen import replace
from provalume.journal.admission import Draft
from provalume.memory.events import Event
from provalume.memory.runs import gives_up, main_parts, work_key
from provalume.memory.subjects import key
from provalume.memory.terms import PASSES, EventType, Source
from provalume.memory.values import Json
from provalume.project import Project, StrPath
from provalume.text.cleaning import clean
from provalume.text.patterns import lazy
from provalume.text.remedies import may_change
from provalume.text.shell import Line, Outcome, Role, Work, blame
from provalume.text.shell.blame import INTERRUPTED
from provalume.text.shell.edits import written_paths
from provalume.text.shell.model import DOERS
from provalume.text.shell.words import is_anchored

MOST_FILES = 50
_OUR_RUN = lazy(r"\bprovalume(?:\.exe)?\s+run\s")


class _Note(NamedTuple):
    kind: EventType
    parts: Sequence[Work]
    # The outcome, if the output shows it and the exit status does not.
    read: Outcome | None = None


def observe(
    project: Project,
    command: str,
    exit_code: int | None,
    printed: str | bytes,
    *,
    cwd: StrPath | None,
    fields: Mapping[str, Any],
) -> list[Event]:
    """Record each part of a line whose result can be shown. Probes leave nothing."""
    status, directory = checks.status(exit_code), checks.path(cwd, "cwd")
    project = project.at(directory)
    draft = envelope(project, EventType.COMMAND_NOTED, Source.KERNEL, fields)
    draft = replace(
        draft, payload={"command": checks.words(command, "command"), "exit_code": status}
    )
    line = project.read_line(draft.payload["command"], directory)
    # `provalume run` has recorded its own result, which must not count twice.
    if _OUR_RUN.search(draft.payload["command"]) or all(it.role is Role.PROBE for it in line.parts):
        return []
    return _observe(project, draft, line, Output(project.guard, checks.output(printed, "output")))


def observe_edits(project: Project, paths: Sequence[str], fields: Mapping[str, Any]) -> Event:
    draft = envelope(project, EventType.EDIT_NOTED, Source.KERNEL, fields)
    return record_edit(project, replace(draft, payload={"files": paths}))


def record_edit(project: Project, draft: Draft) -> Event:
    paths = checks.several(draft.payload.get("files"), "path")
    files = [project.at(path).directory(path) for path in map(clean, paths)]
    return record(project, replace(draft, payload={"files": files}))


def _observe(project: Project, draft: Draft, line: Line, output: Output) -> list[Event]:
    status = draft.payload["exit_code"]
    outcomes = blame(line, status, output.text, failure_shown=output.shows_failure)
    with project.store.reading():
        if earlier := already_recorded(project, draft):
            return [earlier]
        notes = list(_notes(project, draft, line, outcomes))[-MOST_PARTS:]
    evidence = any(it.kind not in (EventType.EDIT_NOTED, EventType.COMMAND_NOTED) for it in notes)
    placed = situated(project, draft, tree=True) if evidence else draft
    passed = {it.work for it in outcomes if it.passed and it.certain}
    chain = main_parts(line) if passed.issuperset(main_parts(line)) else ()
    events = []
    with project.journal.writing():
        for note in notes:
            events.append(_record(project, placed, line, note, output, chain))
            # The caller's id stands for the line, and so for its first event only.
            rest = {name: it for name, it in placed.context.items() if name != "external_id"}
            placed = replace(placed, context=rest)
    return events


def _notes(
    project: Project, draft: Draft, line: Line, outcomes: Sequence[Outcome]
) -> Iterator[_Note]:
    status = draft.payload["exit_code"]
    if gives_up(line) and any(
        it.certain and not it.passed and it.work.action == "exit" for it in outcomes
    ):
        yield _Note(EventType.COMMAND_FAILED, line.parts)
        return
    results = {outcome.work: outcome for outcome in outcomes}
    doers = [part for part in line.parts if part.role in DOERS]
    broke = status is not None and status > 0 and status not in INTERRUPTED
    unexplained = broke and not outcomes and len(doers) > 1
    for part in dict.fromkeys(line.parts):
        result = results.get(part)
        if part.role is Role.PROBE:
            continue
        if result and not result.passed:
            yield _Note(EventType.COMMAND_FAILED, [part], None if result.certain else result)
            if result.certain:
                return
            continue
        if part.role is Role.EDIT:
            yield _Note(EventType.EDIT_NOTED, [part])
        if result and not result.certain and part.role in DOERS:
            yield _Note(EventType.OUTPUT_PASSED, [part], result)
        elif (
            result and result.certain and (part.role in DOERS or _has_history(project, draft, part))
        ):
            yield _Note(EventType.COMMAND_SUCCEEDED, [part])
        elif (part.role in DOERS and not unexplained) or _sets_up_later_lines(part, line):
            yield _Note(EventType.COMMAND_NOTED, [part])
    if unexplained:
        # The chain failed, and no part of it can be shown to be the one.
        yield _Note(EventType.COMMAND_FAILED, doers)


def _sets_up_later_lines(part: Work, line: Line) -> bool:
    """Whether a step changes the shell for lines to come. One in its own line shows it there."""
    later = line.parts[line.parts.index(part) + 1 :]
    return (
        part.role is Role.SETUP and may_change(part) and all(it.role not in DOERS for it in later)
    )


def _has_history(project: Project, draft: Draft, part: Work) -> bool:
    """A `cd` or a `cp` that works is news only where the same one has failed."""
    failed = project.store.looked_up(key("work", work_key([part])))
    if draft.source is Source.IMPORT:
        earlier = (it for it in failed if it.last_ms <= (draft.wall_ms or it.last_ms))
        return any(it.source is Source.IMPORT and it.content["open"] for it in earlier)
    return any(it.source is not Source.IMPORT for it in failed)


def _record(
    project: Project, draft: Draft, line: Line, note: _Note, output: Output, chain: Sequence[Work]
) -> Event:
    if note.kind is EventType.EDIT_NOTED:
        edit = _edit(project, draft.payload["command"], line, note.parts[0])
        return project.journal.append(_bare(draft, note.kind, edit))
    if note.kind is EventType.COMMAND_NOTED:
        draft = _bare(draft, note.kind, draft.payload)
    payload = dict(draft.payload)
    if note.read and note.read.passed:
        payload["known_by"] = note.read.known_by
        output = Output(project.guard, note.read.said)
    elif note.read:
        payload["masked"] = True
    if note.kind in PASSES:
        payload["exit_code"] = 0
        if note.parts[0].routine or note.parts[0].role not in (Role.WORK, Role.INSTALL):
            payload["one_off"] = True
    last = chain if chain and note.parts[0] == chain[-1] else ()
    noted = replace(draft, kind=note.kind, payload=payload)
    return record_result(project, noted, note.parts, output, last)


def _edit(project: Project, command: str, line: Line, part: Work) -> Json:
    """The project's files that a step wrote, and the step itself if it can be run again."""
    paths = written_paths(part, line.steps[line.parts.index(part)], command) or []
    files = [it for it in map(project.directory, paths[:MOST_FILES]) if it and not is_anchored(it)]
    files = [it for it in files if not project.settings.excludes(it)]
    work = [] if "\n" in part.text or part.cut else [part.text]
    return {name: it for name, it in (("files", files), ("work", work)) if it}


def _bare(draft: Draft, kind: EventType, payload: Json) -> Draft:
    """Bookkeeping needs no tree."""
    context = {name: it for name, it in draft.context.items() if "changes" not in name}
    return replace(draft, kind=kind, payload=payload, context=context)
