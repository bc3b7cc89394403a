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
from provalume.model.sentences import code, failure_story, listed
from provalume.text.patterns import lazy
from provalume.text.plain_text import one_line, shorten
from provalume.text.shell import Role, Work, read_line
from provalume.text.shell.purposes import Purpose, purpose_of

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
    if setup.fell_short:
        notes.append("The tests still failed after it.")
    steps = [step for step, _ in setup.steps]
    untried = not all(map(history.may_offer, setup.works))
    lines = dict.fromkeys(_setup_line(it, history) for it in setup.works)
    return Item(
        "Set-up",
        TrustState.OBSERVED if untried else weakest([*steps, setup.check]),
        history.memory_id(setup.check),
        "\n".join(lines),
        setup.runs,
        " ".join(notes),
        _ids([*steps, setup.check]),
    )


def _setup_line(work: Work, history: RunHistory) -> str:
    """A step that a rule is against keeps its place, as a comment with the rule's alternative."""
    if history.may_offer(work):
        return shorten(work.text, 2 * LONGEST_COMMAND)
    installed = " ".join([*work.scope, *work.targets]) if work.role is Role.INSTALL else ""
    step = f"The install of {code(installed)}" if installed else "A step here"
    return f"# {_ruled_out(step, history.alternative_to(work))}"


def _ruled_out(what: str, instead: str) -> str:
    return f"{what} is against a rule, which names {code(instead)} instead (untried)."


def usual_item(usual: UsualCommand, history: RunHistory) -> Item:
    """A line that can be run as it stands, once any placeholder is filled in."""
    work, event = usual.work, usual.step.event
    command, comment = generalise(work), _JOBS.get(usual.purpose, str(usual.purpose))
    if is_whole(work):
        comment += _size_of(CommandPayload.of(event)) if usual.purpose is Purpose.TEST else ""
    elif work.targets and usual.purpose is Purpose.TEST and not work.filters:
        comment += f", such as {shorten(work.targets[0], 60)}"
    said = f"{shorten(one_line(command), LONGEST_COMMAND)}  # {comment}"
    memory_id, evidence = history.memory_id(usual.step), _ids([usual.step])
    return Item("Usual command", usual.step.trust, memory_id, said, usual.runs, "", evidence)


def _size_of(passed: CommandPayload) -> str:
    """How many tests there are and how long they take, by which a model sets its time-out."""
    count, seconds = _COUNT.search(passed.excerpt), _DURATION.search(passed.excerpt)
    if not count or _may_count_other_tests(passed):
        return ""
    return f": {count[0]}" + (f" in {max(1, int(seconds[1]))} s" if seconds else "")


def _may_count_other_tests(passed: CommandPayload) -> bool:
    """Steps that one exit status proves share the line's output, which ends with the last's."""
    if passed.known_by or not passed.work:
        return False
    return [*map(purpose_of, read_line(passed.command).parts)].count(Purpose.TEST) > 1


def trap_item(traps: Sequence[Trap], lessons: Lessons, setups: Sequence[Setup]) -> Item:
    """One item for errors that stop the same work and have the same way out."""
    trap = traps[0]
    most = MOST_FAILING_TESTS if trap.is_in_code else MOST_ERRORS
    errors = "\n".join(_distinct([brief_error(it.cause) for it in traps])[:most])
    lesson = lessons.best([trap.cause], [trap.work])
    ruled = trap.way_out if trap.way_out and trap.way_out.instead and not lesson else None
    way = lesson.way_out if lesson else ruled
    cures = {step_identity(work) for _, work in way.steps} if way else set()
    prepared = bool(cures) and any(cures <= it.identity for it in setups)
    worked = [lessons.sentence(lesson)] if lesson and not prepared else []
    unmended = "No way out is known." if trap.is_in_code and not lesson else ""
    story = failure_story("" if trap.in_scripts else failed_command([trap.work]), errors, worked)
    if ruled and not prepared:
        story += f"\n{_ruled_out('What later worked', ruled.instead)}"
    steps = [step for each in traps for step in each.meetings]
    steps += [step for step, _ in way.steps] if way else []
    cured = lesson.trust if lesson else TrustState.OBSERVED if ruled else TrustState.VERIFIED
    return Item(
        TRAP,
        min(trap.failure.trust, cured, key=rung),
        lessons.history.memory_id(trap.failure),
        story,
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
