"""A set-up, a usual command, a trap and a way out, each put into words."""

from collections.abc import Sequence

from provalume.briefing.commands import generalised, is_experiment, is_whole
from provalume.briefing.history import History, RunStep, weakest
from provalume.briefing.items import Item
from provalume.briefing.setup_steps import Setup, doubts, environments
from provalume.briefing.traps import Trap
from provalume.briefing.usual_commands import UsualCommand
from provalume.briefing.ways_out import WayOut
from provalume.briefing.workspace import Workspace
from provalume.memory import labels
from provalume.memory.events import text
from provalume.memory.wording import code, listed
from provalume.text.cleaning import one_line, shorten
from provalume.text.patterns import lazy
from provalume.text.shell import Work, compare
from provalume.text.shell.purposes import Purpose
from provalume.text.shell.words import is_anchored, spell_path

TRAP = "Trap"
LONGEST_ERROR = 200
LONGEST_COMMAND = 300
MOST_ERRORS = 2
MOST_FAILING_TESTS = 4

_UNMENDED = "No run got past this."
_COUNT = lazy(r"\b\d+ (?:passed|passing|pass|examples|tests)\b")
_DURATION = lazy(r"\bin (\d+)(?:\.\d+)? ?s")
_FRAME = lazy(r"""\s|File "|at |Traceback""")
_JOBS = {Purpose.TEST: "tests", Purpose.TYPES: "type check"}


def setup_item(setup: Setup, history: History, workspace: Workspace) -> Item:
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


def usual_item(usual: UsualCommand, history: History) -> Item:
    """A line that can be run as it stands, once any placeholder is filled in."""
    work, event = usual.work, usual.step.event
    command, comment = generalised(work), _JOBS.get(usual.purpose, str(usual.purpose))
    if is_whole(work):
        comment += _size_of(text(event.payload, "excerpt"))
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


def trap_item(traps: Sequence[Trap], history: History, setups: Sequence[Setup]) -> Item:
    """One item for errors that stop the same work and have the same way out."""
    trap = traps[0]
    way, most = trap.way_out, MOST_FAILING_TESTS if trap.is_in_code else MOST_ERRORS
    errors = "\n".join(dict.fromkeys(brief_error(it.cause) for it in traps[:most]))
    cures = {work.key for _, work in way.steps} if way else set()
    prepared = bool(cures) and any(cures <= it.identity for it in setups)
    tried = "A run's own script" if trap.in_scripts else _command(trap.work, trap.work)
    lines = [f"{tried} failed:", errors]
    lines += [f"What later worked: {way_out_sentence(way)}."] if way and not prepared else []
    taken = [*(step for step, _ in way.steps), way.success] if way else []
    return Item(
        TRAP,
        weakest([trap.failure, *([way.success] if way else [])]),
        history.memory_id(trap.failure),
        "\n".join(lines),
        trap.runs,
        "Without that set-up:" if prepared else _UNMENDED if trap.is_in_code else "",
        _ids([*(it for each in traps for it in each.meetings), *taken]),
    )


def _ids(steps: Sequence[RunStep]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(step.event.event_id for step in steps))


def way_out_sentence(way: WayOut) -> str:
    if is_experiment(way.passed):
        passed = f"a script passed {_added(way)}".rstrip()
    elif generalised(way.passed) == generalised(way.failed):
        passed = "the same command passed"
    else:
        passed = f"{_command(way.passed, way.failed)} passed"
    steps = " and ".join(_command(work, way.failed) for _, work in way.steps)
    return f"{passed} after {steps}" if steps else passed


def _added(way: WayOut) -> str:
    return "" if way.steps else compare(way.failed, way.passed).difference


def _command(work: Work, failed: Work) -> str:
    """An absolute `cd` to where the failure was met is only how that run reached its checkout."""
    said = generalised(work)
    if is_anchored(failed.directory):
        said = said.replace(f"cd {spell_path(failed.directory)} && ", "")
    return code(said)


def brief_error(cause: str) -> str:
    """The lines that say what is wrong, without the frames that say where."""
    lines = cause.splitlines()
    told = [line for line in lines if not _FRAME.match(line)] or lines
    return shorten(one_line(" ".join(told)), LONGEST_ERROR)
