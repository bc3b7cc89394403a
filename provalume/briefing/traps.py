"""Traps: errors of the environment or of the project that the next run is likely to meet too."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from provalume._named_tuple import NamedTuple
from provalume.briefing.commands import is_housekeeping
from provalume.briefing.history import Listed, RunHistory, RunStep, one_a_run
from provalume.briefing.ways_out import Ending, WayOut, follow, ruled_out_way, ways_out_of
from provalume.briefing.workspace import Workspace
from provalume.text.output.causes.environment import is_environmental
from provalume.text.patterns import lazy
from provalume.text.shell import Work
from provalume.text.shell.environments import adds_dependency

# With no way out, an error that may lie in the code must have stopped this many runs.
RUNS_FOR_PROJECT_ERROR = 3
# A trap retires once as many runs as met it, or this many, have done the same and not met it.
RUNS_TO_RETIRE = 3
_MOST_RECURRING = 24
_MOST_SINGLE = 12
_TROUBLE = lazy(r"(?i)error|fail|exception|panic|fatal|cannot|can't|could not|unable|not found")
_WARNING = lazy(r"\wWarning: ")
_ASSERTION = lazy(r"(?i)assert|\bexpect|\bfail")


class Trap(NamedTuple):
    error: bytes
    cause: str
    runs: int
    # The latest failure that shows it best: of a project's command, if any met it.
    failure: RunStep
    work: Work
    # Whether only a run's own scripts have met it.
    in_scripts: bool
    way_out: WayOut | None
    # Its first meeting in each of the latest runs.
    meetings: tuple[RunStep, ...]

    @property
    def is_in_code(self) -> bool:
        """Whether it is a check that simply fails, and that no run has got to pass."""
        return self.way_out is None and not self.in_scripts and not is_environmental(self.cause)


def find_traps(history: RunHistory, workspace: Workspace) -> list[Trap]:
    """The traps that stand, those that stopped the most runs first."""
    traps = (_trap(history, workspace, error, met) for error, met in _candidates(history.recent))
    return [trap for trap in traps if trap]


def _candidates(recent: Sequence[Listed]) -> Iterator[tuple[bytes, list[Listed]]]:
    """Errors with each run's first meeting, newest run first."""
    meetings: dict[bytes, list[Listed]] = defaultdict(list)
    for result in reversed(recent):
        for error in result.note.errors:
            meetings[error].append(result)
    runs = {error: one_a_run(met)[::-1] for error, met in meetings.items()}
    order = sorted(runs, key=lambda it: (-len(runs[it]), -runs[it][0].note.wall_ms))
    # Errors that always come together, as from several modules that cannot load, are one trap.
    distinct = {tuple(it.row for it in runs[error]): error for error in reversed(order)}
    errors = [it for it in order if distinct[tuple(met.row for met in runs[it])] == it]
    recurring = [error for error in errors if len(runs[error]) > 1]
    single = [it for it in errors if len(runs[it]) == 1 and runs[it][0].note.purpose]
    for error in (*recurring[:_MOST_RECURRING], *single[:_MOST_SINGLE]):
        yield error, runs[error]


def _trap(
    history: RunHistory, workspace: Workspace, error: bytes, meetings: Sequence[Listed]
) -> Trap | None:
    latest = history.first_meetings(error)[: len(meetings)]
    failures = [it for it in latest if history.memory_of(it)]
    runs = len(meetings) - len(latest) + len(failures)
    failures = [it for it in failures if not all(map(is_housekeeping, it.parts))]
    if not failures:
        return None
    cause = failures[0].errors[error]
    way_out = next(iter(ways_out_of(history, workspace, error)), None)
    way_out = way_out or ruled_out_way(history, workspace, error)
    endings = (follow(history, workspace, it, error) for it in ([] if way_out else failures))
    met = [(it, part) for it in failures for part in it.parts if not is_housekeeping(part)]
    met = ([(way_out.failure, way_out.failed)] if way_out else []) + met
    own = next((it for it in met if not workspace.is_private(*it)), None)
    trap = Trap(error, cause, runs, *(own or met[0]), own is None, way_out, tuple(failures))
    if trap.in_scripts and any(workspace.names_own_file(it, cause) for it in failures):
        return None
    if not _is_trap(trap, mended=Ending.MENDED in endings):
        return None
    return None if _has_retired(history, trap, meetings) else trap


def _is_trap(trap: Trap, *, mended: bool) -> bool:
    if trap.runs == 1:
        # A dependency that was added to the manifest is there for every later run.
        lasting = trap.way_out and any(adds_dependency(it) for _, it in trap.way_out.steps)
        return trap.way_out is not None and not trap.in_scripts and not lasting
    if trap.way_out or (is_environmental(trap.cause) and not mended and not trap.in_scripts):
        return True
    if trap.runs < RUNS_FOR_PROJECT_ERROR or not _is_telling(trap.cause):
        return False
    # Runs that write their own scripts each stumble afresh. A test that edits mend is just work.
    return not _ASSERTION.search(trap.cause) if trap.in_scripts else not mended


def _is_telling(cause: str) -> bool:
    """A warning, or a line with no word of trouble, is a cause only for lack of a better."""
    return _TROUBLE.search(cause) is not None and not _WARNING.search(cause)


def _has_retired(history: RunHistory, trap: Trap, meetings: Sequence[Listed]) -> bool:
    """Whether later runs did the same, without taking its way out, and did not meet it."""
    if trap.in_scripts:
        return False
    in_code = trap.is_in_code
    forms = {it.note.exact if in_code else it.note.shape for it in meetings}
    met_by, since = {it.note.run for it in meetings}, meetings[0].note.wall_ms
    spared = one_a_run(
        it
        for it in history.recent
        if it.note.passed and it.note.wall_ms >= since and it.note.run not in met_by
        if (it.note.exact if in_code else it.note.shape) in forms
    )
    needed = 1 if in_code else min(trap.runs, RUNS_TO_RETIRE)
    unaided = (it for it in spared[: 2 * RUNS_TO_RETIRE] if not _was_aided(history, trap, it))
    return len(spared) >= needed and sum(1 for _ in unaided) >= needed


def _was_aided(history: RunHistory, trap: Trap, passed: Listed) -> bool:
    cures = {work.action for _, work in trap.way_out.steps} if trap.way_out else set()
    steps = history.steps(history.step(passed).run) if cures else ()
    return any(part.action in cures for step in steps for part in step.parts)
