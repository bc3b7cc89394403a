"""The two things worth saying unasked: this will likely fail, and this failure has a known fix."""

from collections.abc import Iterator, Sequence
from itertools import islice

from provalume.memory import labels
from provalume.memory.events import Event
from provalume.memory.fixes import Fix, FixKind, fixes_of, is_tied
from provalume.memory.memories import Memory
from provalume.memory.runs import causes_of, work_key, work_of
from provalume.memory.subjects import key
from provalume.memory.terms import Applicability, rung
from provalume.memory.values import Json
from provalume.memory.wording import error_of
from provalume.preflight.audience import Audience, Notice
from provalume.preflight.forecast import Forecaster
from provalume.preflight.gate import fix_here
from provalume.project import Project
from provalume.text.cause_verdicts import is_environmental
from provalume.text.cleaning import shorten
from provalume.text.signatures import is_specific, signature
from provalume.track.viewpoint import Viewpoint

_LONGEST_QUOTED = 500
_MOST_JUDGED = 5
_MOST_READ = 50


def warning_before(
    project: Project, audience: Audience, command: str, cwd: str, *, late: bool = False
) -> Notice | None:
    """A `late` warning comes with the result, when a retry has already spoken for itself."""
    project, start = project.for_line(command, cwd)
    line = project.read_line(command, start)
    with project.store.reading():
        forecast = Forecaster(project, line, audience.run_id).forecast()
    if forecast is None or (late and forecast.is_retry):
        return None
    if audience.was_warned_of(forecast.gotcha.memory_id):
        return None
    gotcha = forecast.gotcha
    lines = [labels.DIGEST_BANNER, "", f"Likely to fail: {forecast.reason}.", _heading(gotcha)]
    lines += _quoted("Tried", gotcha.content["command"])
    lines += _quoted("Error", error_of(gotcha.content))
    best = _best_fix(project, gotcha.content, gotcha.content["causes"][:1])
    if best is None or audience.knows_of(best[1]):
        return Notice("\n".join(lines), gotcha.memory_id)
    source, passed, said = best
    if source.memory_id != gotcha.memory_id:
        lines += _same_error(source)
    return Notice("\n".join(lines + _worked(said)), gotcha.memory_id, (passed.event_id,))


def fix_after(project: Project, audience: Audience, failure: Event) -> Notice | None:
    best = _best_fix(project, failure.payload, causes_of(failure.payload))
    if best is None or audience.knows_of(best[1]):
        return None
    gotcha, passed, said = best
    lines = [labels.DIGEST_BANNER, "", *_same_error(gotcha), *_worked(said)]
    return Notice("\n".join(lines), gotcha.memory_id, (passed.event_id,))


def _best_fix(
    project: Project, ran: Json, causes: Sequence[str]
) -> tuple[Memory, Event, str] | None:
    """Of the fixes known for these errors, the one most likely to help: where, which, and what."""
    with project.store.reading():
        ranked = sorted(_fixes(project, ran, causes), key=lambda it: it[0], reverse=True)
    if not ranked:
        return None
    viewpoint = Viewpoint(project)
    viewpoint.prepare(gotcha for _, gotcha, _ in ranked[:_MOST_JUDGED])
    for _, gotcha, fix in ranked[:_MOST_JUDGED]:
        with project.store.reading():
            passed = project.store.event(fix.event_id)
        if passed and viewpoint.of_fix(fix) is not Applicability.HISTORICAL:
            return gotcha, passed, fix_here(fix, viewpoint)
    return None


def _fixes(
    project: Project, ran: Json, causes: Sequence[str]
) -> Iterator[tuple[tuple[int, ...], Memory, Fix]]:
    work = work_key(work_of(ran))
    for cause in filter(is_specific, causes):
        places = key("error", signature(cause), work), key("error", signature(cause))
        listed = (islice(project.store.ranked(place), _MOST_READ) for place in places)
        for gotcha in {it.memory_id: it for best in listed for it in best}.values():
            # Anyone who can push could otherwise put words before every agent of the team.
            if rung(gotcha.trust_state) < 1 or "capped" in gotcha.context:
                continue
            same = work_key(work_of(gotcha.content)) == work
            for fix in fixes_of(gotcha.content):
                if _helps(fix, gotcha, same=same, environmental=is_environmental(cause)):
                    telling = fix.kind is not FixKind.FLAKY
                    merit = telling, rung(gotcha.trust_state), fix.is_clean, same, gotcha.last_ms
                    yield merit, gotcha, fix


def _helps(fix: Fix, gotcha: Memory, *, same: bool, environmental: bool) -> bool:
    """A pass that nothing explains is no help, and one command's flakiness is not another's."""
    if fix.kind is FixKind.FLAKY:
        return same
    carries_over = same or environmental or fix.kind is not FixKind.VARIANT
    return carries_over and is_tied(fix, gotcha.content)


def _heading(gotcha: Memory) -> str:
    return (
        f"[{labels.trust_label(gotcha)}] gotcha {gotcha.memory_id[:12]} ({labels.origin(gotcha)})"
    )


def _same_error(gotcha: Memory) -> list[str]:
    seen = "An earlier run met this error, and got past it."
    return [seen, _heading(gotcha), *_quoted("Tried", gotcha.content["command"])]


def _worked(said: str) -> list[str]:
    return _quoted("What worked then (evidence, not advice)", said)


def _quoted(name: str, stored: str) -> list[str]:
    return [f"{name}:", *labels.quoted(shorten(stored, _LONGEST_QUOTED))]
