"""Recording a test report, test by test."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from blake3 import blake3

from provalume.capture import junit
from provalume.capture.context import already_recorded, envelope, situated
from provalume.capture.output import Output
from provalume.capture.results import record_verdict
from provalume.errors import ValidationError
from provalume.journal.admission import Draft
from provalume.memory.terms import EventType, Source
from provalume.memory.values import Value, canonical
from provalume.project import Project

# Tests written in one transaction, so that a large report does not lock others out.
_BATCH = 200


@dataclass(frozen=True)
class ReportCounts(Value):
    passed: int
    failed: int
    skipped: int
    # How many of the passes and failures this store had not seen before.
    recorded: int


def record_report(project: Project, path: Path, fields: Mapping[str, Any]) -> ReportCounts:
    """The results are taken to be of the worktree as it is now, unless `fields` name a commit."""
    raw = _read(path)
    results = junit.parse(raw, str(path), project.place.root)
    draft = envelope(project, EventType.VERIFICATION_PASSED, Source.KERNEL, fields)
    draft = situated(project, draft, tree=True, ignore=path.resolve())
    # An old report must not become evidence for a newer tree by being read again.
    report = blake3(raw + canonical([draft.source]).encode()).hexdigest(8)
    ran, recorded = [it for it in results if it.passed is not None], 0
    for start in range(0, len(ran), _BATCH):
        with project.journal.writing():
            for index, result in enumerate(ran[start : start + _BATCH], start):
                context = draft.context | {"test_report": True, "external_id": f"{report}-{index}"}
                recorded += _record(project, replace(draft, context=context), result)
    passed = sum(bool(result.passed) for result in ran)
    return ReportCounts(passed, len(ran) - passed, len(results) - len(ran), recorded)


def _read(path: Path) -> bytes:
    try:
        with path.open("rb") as file:
            raw = file.read(junit.LARGEST_REPORT + 1)
    except (OSError, ValueError) as error:
        cause = getattr(error, "strerror", error)
        raise ValidationError(f"Cannot read {path} ({cause}): check the path.") from None
    if len(raw) > junit.LARGEST_REPORT:
        raise ValidationError(
            f"{path} is over 64 MiB: have the runner leave test output out of it."
        )
    return raw


def _record(project: Project, draft: Draft, result: junit.Result) -> bool:
    if already_recorded(project, draft):
        return False
    kind = EventType.VERIFICATION_PASSED if result.passed else EventType.VERIFICATION_FAILED
    payload = {"command": result.command, "test": result.test, "exit_code": int(not result.passed)}
    line, output = project.read_line(result.command), Output(project.guard, result.output)
    record_verdict(project, replace(draft, kind=kind, payload=payload), line, output)
    return True
