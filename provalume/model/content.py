"""What a memory holds, and how one more event changes it."""

from provalume.model.aggregates import Aggregate, episode_of, succeeded
from provalume.model.contents.gotchas import GotchaContent
from provalume.model.contents.procedures import ProcedureContent
from provalume.model.contents.tallies import EpisodeContent, PerformanceContent
from provalume.model.contexts import Context
from provalume.model.drafts import stated_kind
from provalume.model.enums import FAILURES, RUNS, EventType, MemoryType
from provalume.model.events import Event
from provalume.model.fixes import WORKAROUNDS, Fix, FixKind, entry_target
from provalume.model.metadata import metadata_of
from provalume.model.payloads.commands import CommandPayload
from provalume.model.payloads.milestones import MilestonePayload
from provalume.model.records import stored_fields
from provalume.model.statements import statement_of
from provalume.model.values import Json, iso_time
from provalume.text.remedies import missing_wrapper

_FILES_KEPT = 20
_NO_PASSES = ProcedureContent()


def content_after(before: Json, aggregate: Aggregate, event: Event) -> Json:
    """The content after `event` joins a memory. `before` is empty for its first event."""
    if aggregate.tally:
        is_episode = aggregate.memory_type is MemoryType.EPISODIC
        return _episode(before, event) if is_episode else _performance(before, event)
    if event.event_type in RUNS or stated_kind(event) == EventType.AGENT_FAILURE_REPORT:
        is_gotcha = aggregate.memory_type is MemoryType.GOTCHA
        return _gotcha(before, event) if is_gotcha else _procedure(before, event)
    if stated_kind(event) == EventType.AGENT_OUTCOME_REPORT:
        report = MilestonePayload.of(event)
        said = stored_fields(
            EpisodeContent,
            outcome=report.outcome,
            task_category=report.task_category,
            note=report.note,
        )
        return said | metadata_of(event.payload)
    return statement_of(event)


def _run(before: GotchaContent | ProcedureContent, ran: CommandPayload) -> Json:
    """The fields that a gotcha and a procedure share."""
    content = stored_fields(ProcedureContent, work=ran.work) if len(ran.work) > 1 else {}
    if ran.test:
        content |= stored_fields(ProcedureContent, test=ran.test)
    return content | stored_fields(
        ProcedureContent,
        command=ran.shell_text,
        exit_code=ran.exit_code,
        purpose=ran.purpose or before.purpose,
        occurrences=before.occurrences + 1,
    )


def _procedure(stored: Json, event: Event) -> Json:
    before, ran = ProcedureContent.read(stored), CommandPayload.of(event)
    # One hidden status must not be counted among real passes, nor real passes among hidden ones.
    if ran.masked:
        if before.occurrences and not before.masked:
            return stored
        return _run(before, ran) | stored_fields(ProcedureContent, masked=True)
    before = _NO_PASSES if before.masked else before
    # Passes that were only read are counted apart, and stand for the group until one is proved.
    read, only_read = before.read_passes, not before.occurrences or bool(before.how_read)
    if event.event_type != EventType.OUTPUT_PASSED:
        content = _run(_NO_PASSES if only_read else before, ran)
        return content | stored_fields(ProcedureContent, read_passes=read) if read else content
    if only_read:
        stored = _run(before, ran) | stored_fields(ProcedureContent, how_read=ran.how_read)
    return stored | stored_fields(ProcedureContent, read_passes=read + 1)


def _gotcha(stored: Json, event: Event) -> Json:
    before, ran = GotchaContent.read(stored), CommandPayload.of(event)
    files = [*ran.files, *(Context.of(event).changed_blobs or ()), *before.files]
    content = stored | _run(before, ran)
    if wrapper := missing_wrapper(ran.stated_causes, ran.command):
        content |= stored_fields(GotchaContent, missing_wrapper=wrapper)
    return content | stored_fields(
        GotchaContent,
        causes=tuple(ran.stated_causes),
        excerpt=ran.excerpt or before.excerpt,
        error_kind=ran.error_kind or before.error_kind,
        failure_signature=ran.failure_signature,
        files=tuple(dict.fromkeys(files))[:_FILES_KEPT],
        last_seen_at=iso_time(event.wall_ms),
        resolution=before.resolution,
        open=True,
        worked_around=False,
        reopened=before.reopened or not before.stands,
        branch=event.branch,
    )


def changes_of(context: Json) -> dict[str, str] | None:
    """The uncommitted (path, blob id) pairs of the tree that was tested, or None if unknown."""
    return Context.read(context).changed_blobs


def content_after_fix(stored: Json, failure_id: str, later: Event) -> Json:
    """A gotcha's content after a pass that names one of its failures."""
    passed, where = CommandPayload.of(later), Context.of(later)
    # The entry is kept whole, with any keys that a later release has given it.
    described = (it for it in passed.fixes if entry_target(it) == failure_id)
    entry = next(described, None) or stored_fields(Fix, kind=FixKind.UNKNOWN)
    fix = stored_fields(Fix, command=passed.shell_text) | entry
    fix |= stored_fields(
        Fix,
        event_id=later.event_id,
        recorded_at=later.recorded_at,
        branch=where.branch,
        commit_sha=where.commit_sha,
        dirty=bool(where.changes),
    )
    said = Fix.read(entry)
    if said.lands_pass and not (before := GotchaContent.read(stored)).stands:
        # It names the commit of a fix that has passed, and that pass's fate is still the fix's.
        closer = Fix.read(before.resolution or {})
        fix |= stored_fields(Fix, event_id=closer.event_id, command=closer.command)
    answered = stored | stored_fields(GotchaContent, resolution=fix, reopened=False)
    if said.kind in WORKAROUNDS:
        return answered | stored_fields(GotchaContent, workaround=fix, worked_around=True)
    return answered | stored_fields(GotchaContent, open=False)


def _episode(stored: Json, event: Event) -> Json:
    level, name = episode_of(event) or ("", "")
    task = event.task_id or "" if level == "attempt" else ""
    told = stored_fields(
        EpisodeContent,
        level=level,
        name=name,
        agent_profile=event.agent_profile or "",
        task_id=task,
    )
    if event.event_type in FAILURES:
        told |= stored_fields(EpisodeContent, failed=EpisodeContent.read(stored).failed + 1)
    elif event.event_type not in RUNS:
        end = MilestonePayload.of(event)
        told |= stored_fields(EpisodeContent, outcome=end.outcome, task_category=end.task_category)
        told |= stored_fields(EpisodeContent, summary=end.summary, note=end.note)
    elif not CommandPayload.of(event).masked:
        told |= stored_fields(EpisodeContent, passed=EpisodeContent.read(stored).passed + 1)
    # What this event leaves unsaid stays as it was.
    return stored | {field: value for field, value in told.items() if value}


def _performance(stored: Json, event: Event) -> Json:
    before = PerformanceContent.read(stored)
    attempts, successes = before.attempts + 1, before.successes + bool(succeeded(event))
    return PerformanceContent(
        agent_profile=event.agent_profile,
        task_category=MilestonePayload.of(event).task_category,
        attempts=attempts,
        successes=successes,
        success_rate=round(successes / attempts, 4),
    ).stored()
