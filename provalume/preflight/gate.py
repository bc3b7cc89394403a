"""Answer a preflight question: search for failures, rules and notes that bear on it."""

import os
from collections.abc import Callable, Sequence
from contextlib import suppress

from provalume._dataclass import replace
from provalume._project import Project, StrPath
from provalume.journal.command_rules import read_rules
from provalume.model.contents.gotchas import GotchaContent
from provalume.model.memories import Memory
from provalume.preflight.command_rules import place_of
from provalume.preflight.forecast import Forecast, Forecaster
from provalume.preflight.matcher import (
    SAME_KIND_OF_CALL,
    Hit,
    Question,
    find,
)
from provalume.preflight.request import Findings, PreflightRequest
from provalume.preflight.results import FORBIDS, PreflightMatch, PreflightResult
from provalume.preflight.ruled_out import decision_hits, rule_matches
from provalume.text.shell.model import Place


def preflight(project: Project, request: PreflightRequest) -> PreflightResult:
    project, cwd = project.for_line(request.command, request.cwd)
    request = replace(request, cwd=cwd)
    causes = _causes(project, request.error) if request.error else []
    directories = _directories(project, cwd)
    place = place_of(project.location, directories[0])
    with project.store.reading():
        hits, forecast = _search(project, request, causes, directories, place)
        rules = rule_matches(project, request.command, place)
        ruling = {it.memory.memory_id for it in read_rules(project.store)}
    # A rule matches by its own terms, and never by its words.
    hits = [it for it in hits if it.memory.memory_id not in ruling]
    notes = [*rules, *_file_notes(project, request, hits)]
    if not (hits or notes):
        return PreflightResult()
    forbidden = any(FORBIDS in match.match_reasons for match, _ in rules)
    # Most commands match nothing, and need none of what tells of a match.
    from provalume.preflight.findings import report

    return report(project, request, Findings(hits, notes, forbidden, ruling, forecast, causes))


def _file_notes(
    project: Project, request: PreflightRequest, hits: Sequence[Hit]
) -> list[tuple[PreflightMatch, str]]:
    if not request.files:
        return []
    from provalume.preflight.file_notes import file_notes

    known = {hit.memory.memory_id for hit in hits}
    notes = file_notes(project, request.files, request.branch)
    return [note for note in notes if note[0].memory_id not in known]


def _causes(project: Project, error: str | bytes) -> list[str]:
    from provalume.capture.output import Output

    return Output(project.guard, error).causes


def _search(
    project: Project,
    request: PreflightRequest,
    causes: Sequence[str],
    directories: Sequence[StrPath],
    place: Callable[[], Place],
) -> tuple[list[Hit], Forecast | None]:
    files = [project.directory(path) for path in request.files]
    subsystem, hits, forecast = project.guard.safe(request.subsystem), [], None
    for cwd in directories:
        line = project.read_line(request.command, cwd)
        hits = find(project.store, Question(line, causes, subsystem, files))
        forecast = Forecaster(project, line, project.label(request.run_id)).forecast()
        if forecast or any(hit.reasons[0].startswith("same command") for hit in hits):
            break
    hits += decision_hits(project, request.command, place, hits)
    if forecast and all(hit.memory.memory_id != forecast.gotcha.memory_id for hit in hits):
        hits.append(Hit(forecast.gotcha, SAME_KIND_OF_CALL, ("same call on other targets",)))
    if request.command and not causes:
        # A wrapper that was missing cannot stop a command that leaves it out.
        hits = [it for it in hits if not _is_unwrapped(it.memory, request.command)]
        forecast = (
            None if forecast and _is_unwrapped(forecast.gotcha, request.command) else forecast
        )
    return hits, forecast


def _is_unwrapped(memory: Memory, command: str) -> bool:
    return bool(GotchaContent.of(memory).wrapper_dropped_by(command))


def _directories(project: Project, cwd: StrPath | None) -> list[StrPath]:
    """A caller who names no directory may mean the one that they are in, or the root."""
    if cwd is not None:
        return [cwd]
    with suppress(OSError):
        here = project.directory(os.getcwd())  # noqa: PTH109
        if here and not os.path.isabs(here):  # noqa: PTH117
            return [here, ""]
    return [""]
