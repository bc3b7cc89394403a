"""A set-up, a usual command and a trap, each put into words."""

from collections.abc import Sequence

from provalume.briefing.commands import generalise, is_whole, spelt_beside, step_identity
from provalume.briefing.history import RunHistory, RunStep, weakest
from provalume.briefing.items import TRAP, Item
from provalume.briefing.lessons import Lessons
from provalume.briefing.setup_steps import Setup, doubts, environments
from provalume.briefing.traps import Trap
from provalume.briefing.usual_commands import UsualCommand
from provalume.briefing.workspace import Workspace
from provalume.model import labels
from provalume.model.enums import TrustState, rung
from provalume.model.payloads.commands import CommandPayload
from provalume.model.sentences import failure_story, listed
from provalume.text.patterns import lazy
from provalume.text.plain_text import one_line, shorten
from provalume.text.shell import Work
from provalume.text.shell.purposes import Purpose

LONGEST_ERROR = 200
LONGEST_COMMAND = 300
MOST_ERRORS = 2
MOST_FAILING_TESTS = 4

_COUNT = lazy(r"\b\d+ (?:passed|passing|pass|examples|tests)\b")
_DURATION = lazy(r"\bin (\d+)(?:\.\d+)? ?s")
_FRAME = lazy(r"""\s|File "|at |Traceback""")
_PYTEST_MARK = lazy(r"^E +")
_JOBS = {Purpose.TEST: "tests", Purpose.TYPES: "type check"}


def setup_item(setup: Setup, history: RunHistory, workspace: Workspace) -> Item:
    folders = {path: workspace.has(path) for path in environments(setup)}
    missing = [labels.name(path) for path, there in folders.items() if there is False]
    notes = [f"This checkout has no {listed(missing, 2)} yet."] if missing else []
    if folders and all(folders.values()):
        notes.append(f"This checkout has {listed([*map(labels.name, folders)], 2)} already.")
    if changed := doubts(setup, workspace):
        notes.append(f"In doubt: {listed([*map(labels.name, changed)], 3)} changed since.")
    steps = [step for step, _ in setup.steps]
    return Item(
        "Set-up",
        weakest([*steps, setup.check]),
        history.memory_id(setup.check),
        "\n".join(shorten(it.text, 2 * LONGEST_COMMAND) for it in setup.works),
        setup.runs,
        " ".join(notes),
        _ids([*steps, setup.check]),
    )


def usual_item(usual: UsualCommand, history: RunHistory) -> Item:
    """A line that can be run as it stands, once any placeholder is filled in."""
    work, event = usual.work, usual.step.event
    command, comment = generalise(work), _JOBS.get(usual.purpose, str(usual.purpose))
    if is_whole(work):
        comment += _size_of(CommandPayload.of(event).excerpt)
    elif work.targets and usual.purpose is Purpose.TEST and not work.filters:
        comment += f", such as {shorten(work.targets[0], 60)}"
    said = f"{shorten(one_line(command), LONGEST_COMMAND)}  # {comment}"
    memory_id, evidence = history.memory_id(usual.step), _ids([usual.step])
    return Item("Usual command", usual.step.trust, memory_id, said, usual.runs, "", evidence)


def _size_of(verdict: str) -> str:
    """How many tests there are and how long they take, by which a model sets its time-out."""
    count, seconds = _COUNT.search(verdict), _DURATION.search(verdict)
    return (
        f": {count[0]}" + (f" in {max(1, int(seconds[1]))} s" if seconds else "") if count else ""
    )


def trap_item(traps: Sequence[Trap], lessons: Lessons, setups: Sequence[Setup]) -> Item:
    """One item for errors that stop the same work and have the same way out."""
    trap = traps[0]
    most = MOST_FAILING_TESTS if trap.is_in_code else MOST_ERRORS
    errors = "\n".join(_distinct([brief_error(it.cause) for it in traps])[:most])
    lesson = lessons.best([trap.cause], [trap.work])
    way = lesson.way_out if lesson else None
    cures = {step_identity(work) for _, work in way.steps} if way else set()
    prepared = bool(cures) and any(cures <= it.identity for it in setups)
    worked = [lessons.sentence(lesson)] if lesson and not prepared else []
    unmended = "No way out is known." if trap.is_in_code and not lesson else ""
    steps = [step for each in traps for step in each.meetings]
    steps += [step for step, _ in way.steps] if way else []
    return Item(
        TRAP,
        min(trap.failure.trust, lesson.trust if lesson else TrustState.VERIFIED, key=rung),
        lessons.history.memory_id(trap.failure),
        failure_story("" if trap.in_scripts else failed_command([trap.work]), errors, worked),
        trap.runs,
        "Without the set-up:" if prepared else unmended,
        (*_ids(steps), *([lesson.fix.event_id] if lesson else [])),
    )


def _distinct(errors: Sequence[str]) -> list[str]:
    """Without those that only repeat another, with more around it."""
    once = list(dict.fromkeys(errors))
    return [it for it in once if not any(other != it and other in it for other in once)]


def _ids(steps: Sequence[RunStep]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(step.event.event_id for step in steps))


def failed_command(parts: Sequence[Work]) -> str:
    return " && ".join(spelt_beside(part, part) for part in parts)


def brief_error(cause: str) -> str:
    """The lines that say what is wrong, without the frames that say where."""
    lines = [_PYTEST_MARK.sub("", line) for line in cause.splitlines()]
    told = [line for line in lines if not _FRAME.match(line)] or lines
    return shorten(one_line(" ".join(told)), LONGEST_ERROR)
