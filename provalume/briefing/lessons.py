"""This failed, and this worked: the one ranking behind briefings, hooks, `preflight` and MCP."""

from collections.abc import Iterator, Sequence
from itertools import islice

from provalume._named_tuple import NamedTuple
from provalume._project import Project
from provalume.briefing.commands import generalise, is_experiment, spelt_beside
from provalume.briefing.history import RunHistory, weakest
from provalume.briefing.items import may_be_told
from provalume.briefing.ways_out import WayOut, ways_out_of
from provalume.briefing.workspace import Workspace
from provalume.model.contents.gotchas import GotchaContent
from provalume.model.enums import Applicability, TrustState, rung
from provalume.model.fixes import WORKAROUNDS, Fix, FixKind
from provalume.model.index_keys import gotchas_of_error_key
from provalume.model.memories import Memory
from provalume.model.result_lists import errors_in, run_of
from provalume.model.runs import main_parts, work_key
from provalume.model.sentences import what_worked
from provalume.text.output.causes.environment import is_environmental
from provalume.text.output.signatures import signature
from provalume.text.shell import Work, read_line
from provalume.text.shell.compare import compare
from provalume.track.viewpoint import Viewpoint

_MOST_JUDGED = 5
_MOST_READ = 50
_DECLARED = (FixKind.DECLARED, FixKind.LANDED)


class Lesson(NamedTuple):
    """A fix for an error. `gotcha` is the failure that it followed."""

    gotcha: Memory
    cause: str
    fix: Fix
    trust: TrustState
    runs: int = 1
    # Set if the fix was found by following a run, and not recorded with a pass.
    way_out: WayOut | None = None


class Lessons:
    """Finds and ranks the known fixes for an error. Expects the caller's transaction."""

    def __init__(self, project: Project, viewpoint: Viewpoint | None = None) -> None:
        self._store, self.viewpoint = project.store, viewpoint or Viewpoint(project)
        self.history = RunHistory(project.store)
        self.workspace = Workspace(project, self.history)

    def best(self, causes: Sequence[str], tried: Sequence[Work]) -> Lesson | None:
        """Of the fixes for these errors that still stand, the likeliest to help `tried`."""
        work = work_key(tried)
        found = [
            lesson
            for error, cause in errors_in(causes).items()
            for lesson in (*self._followed(error, cause, tried), *self._recorded(cause, work))
        ]
        ranked = sorted(found, key=lambda it: _merit(it, work), reverse=True)[:_MOST_JUDGED]
        # What a step did to the environment holds, whatever became of the code around it.
        self.viewpoint.prepare(it.gotcha for it in ranked if it.way_out is None)
        standing = (it for it in ranked if it.way_out or not self._is_undone(it.fix))
        return next(standing, None)

    def sentence(self, lesson: Lesson) -> str:
        return what_worked(lesson.fix) if lesson.way_out else self.viewpoint.worded(lesson.fix)

    def _is_undone(self, fix: Fix) -> bool:
        return self.viewpoint.of_fix(fix) is Applicability.HISTORICAL

    def _followed(self, error: bytes, cause: str, tried: Sequence[Work]) -> Iterator[Lesson]:
        for way in ways_out_of(self.history, self.workspace, error):
            gotcha = self.history.memory_of(way.failure)
            fits = bool(way.steps) or not tried or _carries_over(way, cause, tried)
            if gotcha and fits:
                steps = [way.failure, *(step for step, _ in way.steps), way.success]
                yield Lesson(gotcha, cause, _fix_of(way), weakest(steps), way.runs, way)

    def _recorded(self, cause: str, work: str) -> Iterator[Lesson]:
        places = (
            gotchas_of_error_key(signature(cause), work),
            gotchas_of_error_key(signature(cause)),
        )
        listed = (islice(self._store.ranked(place), _MOST_READ) for place in places)
        for gotcha in {it.memory_id: it for best in listed for it in best}.values():
            parts = GotchaContent.of(gotcha).parts
            same = work_key(parts) == work
            # Anyone who can push could otherwise put words before every agent of the team.
            for fix in GotchaContent.of(gotcha).fixes if may_be_told(gotcha) else ():
                if _helps(fix, gotcha, cause, same=same) and _is_safe(self.history, fix, gotcha):
                    passed = self._store.event(fix.event_id)
                    # No later run has the script that this one mended.
                    if passed and self.workspace.are_own_scripts(run_of(passed), parts, fix.files):
                        continue
                    proved = passed and passed.is_evidence and rung(gotcha.trust_state) > 1
                    trust = TrustState.VERIFIED if proved else TrustState.OBSERVED
                    yield Lesson(gotcha, cause, fix, trust)


def _merit(lesson: Lesson, work: str) -> tuple[int, ...]:
    """A declared fix, then what most runs did, then what worked for this very command."""
    fix, gotcha = lesson.fix, lesson.gotcha
    same = work_key(GotchaContent.of(gotcha).parts) == work
    telling = (same and fix.kind in _DECLARED, fix.kind is not FixKind.FLAKY)
    plain = (fix.is_clean, -len(fix.steps), lesson.way_out is not None)
    return (*telling, lesson.runs, *plain, same, rung(lesson.trust), gotcha.last_ms)


def _fix_of(way: WayOut) -> Fix:
    failed, passed, event = way.failed, way.passed, way.success.event
    steps = tuple(spelt_beside(work, failed) for _, work in way.steps)
    unchanged = generalise(passed) == generalise(failed)
    kind = FixKind.STEP if steps and (unchanged or is_experiment(passed)) else FixKind.VARIANT
    if is_experiment(passed):
        command, difference = "", "" if steps else compare(failed, passed).difference
    else:
        command, difference = spelt_beside(passed, failed), ""
    return Fix(kind, command, difference, steps=steps, event_id=event.event_id)


def _carries_over(way: WayOut, cause: str, tried: Sequence[Work]) -> bool:
    """Another way to run one tool is no help with another, unless the machine is at fault."""
    return is_environmental(cause) or any(it.family == way.failed.family for it in tried)


def _helps(fix: Fix, gotcha: Memory, cause: str, *, same: bool) -> bool:
    """A pass that nothing explains is no help, and one command's flakiness is not another's."""
    if fix.kind is FixKind.FLAKY:
        return same
    if not same and fix.changes_code and any(map(is_experiment, GotchaContent.of(gotcha).parts)):
        return False
    # Among many changed files, or beside other flags, nothing shows which change was the cure.
    muddled = fix.more_files or (fix.kind in WORKAROUNDS and not is_environmental(cause))
    if fix.changes_code and muddled and fix.kind not in _DECLARED:
        return False
    carries_over = same or is_environmental(cause) or fix.kind is not FixKind.VARIANT
    return carries_over and GotchaContent.of(gotcha).is_tied_to(fix)


def _is_safe(history: RunHistory, fix: Fix, gotcha: Memory) -> bool:
    def parts(line: str) -> tuple[Work, ...]:
        return main_parts(read_line(line))

    failed = next(iter(GotchaContent.of(gotcha).parts), None)
    instead = parts(fix.command) if fix.kind in WORKAROUNDS else ()
    steps = (part for step in fix.steps for part in parts(step))
    return all(map(history.may_offer, steps)) and all(
        history.may_offer(it, failed) for it in instead
    )
