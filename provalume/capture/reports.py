"""Recording a test report, test by test."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from blake3 import blake3

from provalume._project import Project
from provalume.capture import junit
from provalume.capture.context import add_git_context, already_recorded, envelope
from provalume.capture.fixes import Fixes
from provalume.capture.output import Output
from provalume.capture.results import record_result
from provalume.errors import ValidationError
from provalume.journal.admission import PendingEvent
from provalume.model.contents.gotchas import GotchaContent
from provalume.model.contexts import Context
from provalume.model.enums import EventType, Source
from provalume.model.fixes import Fix, entry_target
from provalume.model.index_keys import gotchas_of_work_key
from provalume.model.payloads.commands import CommandPayload
from provalume.model.records import stored_fields
from provalume.model.runs import main_parts, work_key
from provalume.model.values import Json, Value, canonical
from provalume.text.file_input import read_at_most

# Tests written in one transaction, so that a large report does not lock others out.
_BATCH = 200


@dataclass(frozen=True)
class ReportCounts(Value):
    passed: int
    failed: int
    skipped: int
    # How many of the passes and failures this store had not seen before.
    recorded: int
    # Failures that the report counts and lists no test for, such as a package that does not build.
    unlisted_errors: int = 0


def record_report(project: Project, path: Path, fields: Mapping[str, Any]) -> ReportCounts:
    """Record each test of a JUnit XML report.

    The results are taken to be of the worktree as it is now, unless `fields` name a commit.
    """
    raw = _read(path)
    report = junit.parse(raw, str(path))
    results = junit.results(report, junit.Folders(project.location.root, project.git(), path))
    pending = envelope(project, EventType.VERIFICATION_PASSED, Source.KERNEL, fields)
    pending = add_git_context(project, pending, tree=True, ignore=path.resolve())
    # An old report must not become evidence for a newer tree by being read again.
    digest = blake3(raw + canonical([pending.source]).encode()).hexdigest(8)
    ran, recorded = _evidence(results), 0
    for start in range(0, len(ran), _BATCH):
        with project.journal.writing():
            for index, result in enumerate(ran[start : start + _BATCH], start):
                context = pending.context | stored_fields(
                    Context, test_report=True, external_id=f"{digest}-{index}"
                )
                recorded += _record(project, replace(pending, context=context), result)
    counts = Counter(result.passed for result in results)
    return ReportCounts(counts[True], counts[False], counts[None], recorded, report.unlisted_errors)


def _evidence(results: list[junit.Result]) -> list[junit.Result]:
    """The results to record. Tests can share a command, and then it passed only if all did.

    A file or group stays in `within` for its first passing test, unless it failed itself.
    """
    failed = {result.command for result in results if result.passed is False}
    kept, settled = [], set(failed)
    for result in results:
        if result.passed is False:
            kept.append(result)
        elif result.passed and (result.error or result.command not in settled):
            within = tuple(it for it in result.within if it not in settled)
            kept.append(result._replace(passed=result.command not in failed, within=within))
            settled.update([result.command, *within])
    return kept


def _read(path: Path) -> bytes:
    refusal = ValidationError(f"{path} is over 64 MiB: have the runner leave test output out.")
    try:
        with path.open("rb") as file:
            return read_at_most(file, junit.LARGEST_REPORT, refusal)
    except (OSError, ValueError) as error:
        cause = getattr(error, "strerror", error)
        raise ValidationError(f"Cannot read {path} ({cause}): check the path.") from None


def _record(project: Project, pending: PendingEvent, result: junit.Result) -> bool:
    if already_recorded(project, pending):
        return False
    parts = main_parts(project.read_line(result.command))
    payload = stored_fields(CommandPayload, command=result.command, test=result.test)
    if result.error or not result.passed:
        # A flake is a failure and then a pass on one tree, and each needs an id of its own.
        own_id = Context.of(pending).external_id + ("-flake" if result.passed else "")
        failure = replace(
            pending,
            kind=EventType.VERIFICATION_FAILED,
            payload=payload | stored_fields(CommandPayload, exit_code=1),
            context=pending.context | stored_fields(Context, external_id=own_id),
        )
        record_result(project, failure, parts, Output(project.guard, result.error))
    if result.passed:
        pending = replace(pending, payload=payload | stored_fields(CommandPayload, exit_code=0))
        fixes = [fix for it in result.within for fix in _group_fixes(project, pending, it)]
        record_result(project, pending, parts, Output(project.guard, ""), parts, fixes)
    return True


def _group_fixes(project: Project, pending: PendingEvent, command: str) -> list[Json]:
    """The fixes for a file or group that a report listed as failing in place of its tests.

    One passing test shows that it loads. It does not show that `command` would pass.
    """
    parts = main_parts(project.read_line(command))
    known = project.store.ranked(gotchas_of_work_key(work_key(parts)))
    failures = {it.source_event_ids[-1] for it in known if GotchaContent.of(it).test}
    fixes = Fixes(project, pending).find(parts, parts)[1] if failures else []
    return [
        fix | stored_fields(Fix, broader=True) for fix in fixes if entry_target(fix) in failures
    ]
