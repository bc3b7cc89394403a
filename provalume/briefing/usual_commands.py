"""The usual commands: how a project, or a package of it, is tested, linted, checked and built."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence

from provalume._named_tuple import NamedTuple
from provalume.briefing.commands import closeness, is_one_test, is_whole, is_within
from provalume.briefing.history import Listed, RunHistory, RunStep, one_a_run
from provalume.briefing.workspace import Workspace
from provalume.text.output.causes.environment import is_environmental
from provalume.text.shell import Work
from provalume.text.shell.purposes import Purpose
from provalume.text.shell.words import is_anchored

PURPOSES = (Purpose.TEST, Purpose.LINT, Purpose.TYPES, Purpose.FORMAT, Purpose.BUILD)
# Only so many of the latest runs that passed a check of some purpose have a say in how it is done.
VOTING_RUNS = 40
# A command is no longer usual once it has failed to start in so many runs since it last passed.
BROKEN_RUNS = 2
MOST_WAYS = 3
_MOST_FAMILIES = 12
_MOST_SPELLINGS = 16


class UsualCommand(NamedTuple):
    purpose: Purpose
    step: RunStep
    work: Work
    runs: int


def find_usual_commands(
    history: RunHistory, workspace: Workspace, folder: str
) -> list[UsualCommand]:
    """By purpose, then those of the package that holds `folder`, then the commonest."""
    found = [it for purpose in PURPOSES for it in _of_purpose(history, workspace, purpose, folder)]
    # A path outside the checkout is another project, unless it is where most of the work is done.
    weights: Counter[str] = Counter()
    for command in found:
        weights[command.work.directory if is_anchored(command.work.directory) else ""] += (
            command.runs
        )
    home = max(weights, key=weights.__getitem__, default="")
    inside = (it for it in found if _is_at_home(it.work.directory, home))
    return [it for purpose in _grouped(inside) for it in _distinct(purpose, folder)]


def _is_at_home(directory: str, home: str) -> bool:
    return not is_anchored(directory) or (bool(home) and is_within(directory, home))


def _grouped(commands: Iterator[UsualCommand]) -> list[list[UsualCommand]]:
    groups: dict[Purpose, list[UsualCommand]] = defaultdict(list)
    for command in commands:
        groups[command.purpose].append(command)
    return list(groups.values())


def _distinct(commands: Sequence[UsualCommand], folder: str) -> Iterator[UsualCommand]:
    """The first way to serve a purpose, and those others that tell the reader something new.

    Another way needs more than one run behind it. So does another package's command, which must
    also use a tool of its own, unless nothing nearer serves the purpose.
    """
    told: list[UsualCommand] = []
    for command in sorted(commands, key=lambda it: (-closeness(it.work, folder), -it.runs)):
        work = command.work
        beside = [it for it in told if _package(it.work) == _package(work)]
        nearer = [it for it in told if closeness(it.work, folder) > closeness(work, folder)]
        # The project's own runner is the same program from whichever folder it is started.
        same = any(it.work.tool == work.tool for it in told if work.action == "./script")
        same = same or any(_call(it.work) == _call(work) for it in beside)
        if not closeness(work, folder):
            same = same or any(it.work.tool == work.tool for it in nearer)
        if not same and len(beside) < MOST_WAYS and (command.runs > 1 or not (beside or nearer)):
            told.append(command)
            yield command


def _package(work: Work) -> str:
    return "" if is_anchored(work.directory) else work.directory


def _call(work: Work) -> str:
    return work.family.rpartition("&& ")[2]


def _of_purpose(
    history: RunHistory, workspace: Workspace, purpose: Purpose, folder: str
) -> Iterator[UsualCommand]:
    results = [it for it in history.recent if it.note.purpose is purpose]
    passes = [it for it in results if it.note.passed]
    voters = {it.note.run for it in one_a_run(passes)[:VOTING_RUNS]}
    families: dict[bytes, list[Listed]] = defaultdict(list)
    for result in (it for it in passes if it.note.run in voters):
        families[result.note.family].append(result)
    for passed in sorted(families.values(), key=lambda it: -len(one_a_run(it)))[:_MOST_FAMILIES]:
        runs = len(one_a_run(passed))
        best = _best_spelling(history, workspace, passed, folder)
        if best is None or (runs == 1 and is_one_test(best[1])):
            continue
        if not _is_broken(history, results, passed, best[0]):
            yield UsualCommand(purpose, *best, runs)


def _best_spelling(
    history: RunHistory, workspace: Workspace, passes: Sequence[Listed], folder: str
) -> tuple[RunStep, Work] | None:
    """Of one tool's passes, the one to copy: of this package, on everything, as most runs did."""
    exact, shapes = (_runs_by(passes, form) for form in ("exact", "shape"))
    latest = list({it.note.exact: it for it in reversed(passes)}.values())[::-1]
    latest.sort(key=lambda it: (-exact[it.note.exact], -shapes[it.note.shape], -it.note.wall_ms))
    spellings = [(it.note, history.step(it)) for it in latest[:_MOST_SPELLINGS]]

    def merit(index: int) -> tuple[int, ...]:
        note, step = spellings[index]
        work = step.parts[0]
        breadth = (is_whole(work), not is_one_test(work), not work.scope)
        return (closeness(work, folder), *breadth, shapes[note.shape], -index)

    for index in sorted(range(len(spellings)), key=merit, reverse=True):
        step = spellings[index][1]
        work = step.parts[0]
        own = not workspace.is_private(step, work)
        if own and history.may_offer(work) and history.memory_of(step):
            return step, work
    return None


def _runs_by(passes: Sequence[Listed], form: str) -> Counter[bytes]:
    return Counter(name for name, _ in {(getattr(it.note, form), it.note.run) for it in passes})


def _is_broken(
    history: RunHistory, results: Sequence[Listed], passes: Sequence[Listed], shown: RunStep
) -> bool:
    """Whether the command itself has stopped working, as when its script or task is gone."""
    last = passes[0].note
    since = [
        it for it in results if it.note.family == last.family and it.note.wall_ms > last.wall_ms
    ]
    failures = [history.step(it) for it in one_a_run(since)[:BROKEN_RUNS]]
    refused = [
        it
        for it in failures
        if it.parts[0].runner == shown.parts[0].runner
        and any(map(is_environmental, it.errors.values()))
    ]
    return len(refused) == BROKEN_RUNS
