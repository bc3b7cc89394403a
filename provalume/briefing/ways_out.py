"""Ways out: what runs did between meeting an error and their next pass of that kind of work."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from enum import Enum, auto

from provalume._named_tuple import NamedTuple
from provalume.briefing.commands import is_experiment, is_within, step_identity
from provalume.briefing.history import RunHistory, RunStep
from provalume.briefing.workspace import Workspace
from provalume.text.output.causes.environment import is_environmental
from provalume.text.patterns import lazy
from provalume.text.remedies import FITS, MAY_FIT, Effect, effect_of, may_change, tie
from provalume.text.shell import Work
from provalume.text.shell.compare import Relation, compare
from provalume.text.shell.purposes import Purpose, purpose_of

MOST_STEPS = 4
_WRONG_FOLDER = lazy(
    r"(?i)package\.json|makefile|go\.mod|cargo\.toml|pyproject|no such file|can't open file"
    r"|directory not found|missing script|script not found|no tests"
)
_MOST_PARTS = 3
_MAKES_ENVIRONMENT = ("venv", "virtualenv", "uv venv", "conda create")


class WayOut(NamedTuple):
    """How one run got from `failed` to `passed`. With no steps, the other command is the way."""

    failure: RunStep
    failed: Work
    steps: tuple[tuple[RunStep, Work], ...]
    success: RunStep
    passed: Work
    # How many runs took the same way.
    runs: int = 1
    # Set if a rule is against it: that rule's alternative, which is all that may be told of it.
    instead: str = ""

    @property
    def identity(self) -> tuple[str, ...]:
        if self.steps:
            return tuple(step_identity(work) for _, work in self.steps)
        if self.passed.family != self.failed.family and not is_experiment(self.passed):
            return (self.passed.family,)
        before, after = _manner(self.failed), _manner(self.passed)
        return tuple(sorted(after - before) or sorted(f"not {it}" for it in before - after))


class Ending(Enum):
    """What came of an error in a run that shows no way out of it."""

    MENDED = auto()  # the same work passed after an edit
    UNKNOWN = auto()


def ways_out_of(history: RunHistory, workspace: Workspace, error: bytes) -> list[WayOut]:
    """The different ways in which the latest runs that met an error got past it, best first."""
    endings = (follow(history, workspace, it, error) for it in history.first_meetings(error))
    return _ranked(it for it in endings if isinstance(it, WayOut))


def follow(
    history: RunHistory, workspace: Workspace, failure: RunStep, error: bytes
) -> WayOut | Ending:
    """Follow a run from a failure to its next pass of the same kind of work."""
    found = list(_endings(history, failure, error))
    for way in found:
        if isinstance(way, WayOut) and _may_be_offered(history, workspace, way):
            return way
    return Ending.MENDED if Ending.MENDED in found else Ending.UNKNOWN


def ruled_out_way(history: RunHistory, workspace: Workspace, error: bytes) -> WayOut | None:
    """The best of the ways out that a rule is against, if that rule gives an alternative."""
    failures = history.first_meetings(error) if history.has_alternatives else ()
    endings = (it for failure in failures for it in _endings(history, failure, error))
    ways = (it for it in endings if isinstance(it, WayOut) and _stands(history, workspace, it))
    marked = (it._replace(instead=_alternative(history, it)) for it in ways)
    return next(iter(_ranked(it for it in marked if it.instead)), None)


def _alternative(history: RunHistory, way: WayOut) -> str:
    # A rule against the very command that failed says nothing of the cure.
    if not history.may_offer(way.failed):
        return ""
    cures = [work for _, work in way.steps] or [way.passed]
    named = [history.alternative_to(it) for it in cures if not history.may_offer(it)]
    return named[-1] if named and all(named) else ""


def _endings(history: RunHistory, failure: RunStep, error: bytes) -> Iterator[WayOut | Ending]:
    for part in failure.parts[:_MOST_PARTS]:
        yield _follow(failure, part, history.steps_after(failure), error, failure.errors[error])


def _ranked(ways: Iterable[WayOut]) -> list[WayOut]:
    """One of each different way: what most runs did, then the shortest, then the first given."""
    alike: dict[tuple[str, ...], list[WayOut]] = defaultdict(list)
    for way in ways:
        alike[way.identity].append(way)
    counted = [
        min(same, key=lambda it: len(_manner(it.passed)))._replace(runs=len(same))
        for same in alike.values()
    ]
    return sorted(counted, key=lambda it: (-it.runs, len(it.steps), len(it.identity)))


def _follow(
    failure: RunStep, failed: Work, later: Iterable[RunStep], error: bytes, cause: str
) -> WayOut | Ending:
    environmental = is_environmental(cause)
    done: list[tuple[RunStep, Work]] = []
    edited = gone = False
    for step in later:
        if error in step.errors:
            # Whatever was done until now did not cure it, though later steps may build on it.
            done, gone = [it for it in done if it[1].action in _MAKES_ENVIRONMENT], False
        elif step.failed:
            gone = gone or any(part.family == failed.family for part in step.parts)
        elif step.passed and len(step.parts) == 1 and _is_same_kind(failed, step.parts[0]):
            passed = step.parts[0]
            way = WayOut(failure, failed, _cures(done, failed, passed, cause), step, passed)
            if _explains(way, cause, environmental=environmental, edited=edited):
                return way
            if _covers(way.passed, failed):
                return Ending.MENDED if edited else Ending.UNKNOWN
        if not step.failed:
            done += [(step, it) for it in step.parts if _may_cure(it, cause, gone=gone)]
        edited = edited or (step.is_edit and not any(map(may_change, step.parts)))
    return Ending.UNKNOWN


def _may_cure(work: Work, cause: str, *, gone: bool) -> bool:
    """Once the error is `gone` and the tool fails in another way, most steps are meant for that."""
    tied = tie(work, [cause])
    if gone or is_experiment(work):
        return tied >= FITS
    return bool(tied) or may_change(work)


def _is_same_kind(failed: Work, passed: Work) -> bool:
    if passed.cut or is_experiment(failed) != is_experiment(passed):
        return False
    purpose = purpose_of(failed)
    if purpose is Purpose.INSTALL:
        # Installing something else gets nobody what they wanted.
        wanted, got = {*failed.targets, *failed.scope}, {*passed.targets, *passed.scope}
        varied = passed.action == failed.action and _manner(passed) > _manner(failed)
        return purpose_of(passed) is purpose and (varied or _is_same_install(wanted, got, passed))
    if passed.family == failed.family or is_experiment(failed):
        return True
    # One package's pass says nothing of another's.
    near = is_within(passed.directory, failed.directory) or not passed.directory
    if purpose is None:
        return near and (passed.action, passed.targets) == (failed.action, failed.targets)
    return near and purpose_of(passed) is purpose


def _is_same_install(wanted: set[str], got: set[str], passed: Work) -> bool:
    return passed.action not in _MAKES_ENVIRONMENT and (wanted <= got if wanted else not got)


def _covers(passed: Work, failed: Work) -> bool:
    return compare(failed, passed).relation is not Relation.UNRELATED


def _cures(
    done: Sequence[tuple[RunStep, Work]], failed: Work, passed: Work, cause: str
) -> tuple[tuple[RunStep, Work], ...]:
    """Of the steps that changed something, those most closely tied to the error, in order."""
    distinct = {work.key: (step, work) for step, work in done}.values()
    ties = {work.key: tie(work, [cause]) for _, work in distinct}
    # Where the command itself gained a flag, only a step with a close tie shares the credit.
    varied = {*passed.flags, *passed.variables} - {*failed.flags, *failed.variables}
    least = FITS if varied else min(FITS, max(ties.values(), default=0))
    # A build between two runs of the tests is mostly just another check.
    likely = [it for it in distinct if least or effect_of(it[1]) is not Effect.BUILD]
    chosen = [it for it in likely if ties[it[1].key] >= least and not _is_unused(it[1], passed)]
    needed = [it for it in distinct if it[1].action in _MAKES_ENVIRONMENT and it not in chosen]
    return (*(it for it in needed if not _is_unused(it[1], passed)), *chosen[-MOST_STEPS:])


def _is_unused(step: Work, passed: Work) -> bool:
    """Whether a step made an environment that the pass did not run in."""
    if step.action not in _MAKES_ENVIRONMENT:
        return False
    return not any(name in passed.text for name in step.targets or ("",))


def _explains(way: WayOut, cause: str, *, environmental: bool, edited: bool) -> bool:
    """Whether what the run did, and not an edit or another choice of tests, got it past."""
    failed, passed = way.failed, way.passed
    tied = max((tie(work, [cause]) for _, work in way.steps), default=0)
    if tied >= FITS and (environmental or not is_experiment(failed)):
        return environmental or _covers(passed, failed) or not passed.targets
    if not environmental:
        varied = _manner(failed) != _manner(passed)
        return _covers(passed, failed) and not edited and (varied or tied >= MAY_FIT)
    if is_experiment(failed):
        return bool(_manner(passed) - _manner(failed)) and passed.family == failed.family
    if way.steps and (tied or not edited):
        return True
    if passed.tool == failed.tool and passed.directory != failed.directory:
        return _WRONG_FOLDER.search(cause) is not None  # Otherwise it is another package's pass.
    return passed.family != failed.family or _manner(failed) != _manner(passed)


def _manner(work: Work) -> set[str]:
    """How a command is run, apart from what it is run on."""
    return {*work.flags, *work.variables, *filter(None, [work.runner])}


def _stands(history: RunHistory, workspace: Workspace, way: WayOut) -> bool:
    """Whether nothing of it was withdrawn, and another run has the scripts that it needs."""
    if any(map(history.is_withdrawn, (way.failure, way.success, *(it for it, _ in way.steps)))):
        return False
    if any(workspace.is_unavailable(*it) for it in way.steps):
        return False
    return is_experiment(way.failed) or not workspace.is_scratch(way.success, way.passed)


def _may_be_offered(history: RunHistory, workspace: Workspace, way: WayOut) -> bool:
    if not _stands(history, workspace, way):
        return False
    steps_are_safe = all(history.may_offer(work) for _, work in way.steps)
    return steps_are_safe and history.may_offer(way.passed, instead_of=way.failed)
