"""The two things worth saying unasked: this will likely fail, and this failure has a way out."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from provalume._project import Project
from provalume.model import labels
from provalume.model.contents.gotchas import GotchaContent
from provalume.model.enums import Source, rung
from provalume.model.events import Event
from provalume.model.memories import Memory
from provalume.model.payloads.commands import CommandPayload
from provalume.preflight.shown_warnings import HELD, Audience, Notice
from provalume.text.shell import Role, Work

if TYPE_CHECKING:
    from provalume.briefing.lessons import Lesson

BUDGET = 600


def warning_before(
    project: Project, audience: Audience, command: str, cwd: str, *, late: bool = False
) -> Notice | None:
    """A `late` warning comes with the result, when a retry has already spoken for itself."""
    from provalume.preflight.forecast import Forecaster

    project, start = project.for_line(command, cwd)
    line = project.read_line(command, start)
    if all(part.role is Role.PROBE for part in line.parts):
        return None
    with project.store.reading():
        forecast = Forecaster(project, line, audience.run_id).forecast()
    if forecast is None:
        return None
    # A model that runs a failed step again under another filter knows, and wants to read more.
    if forecast.retry_of and (late or forecast.retry_of != project.storable(command).strip()):
        return None
    gotcha = forecast.gotcha
    # A wrapper that was missing cannot stop a command that leaves it out.
    if audience.was_warned_of(gotcha) or GotchaContent.of(gotcha).wrapper_dropped_by(command):
        return None
    content = GotchaContent.of(gotcha)
    lesson, worked = _best_lesson(project, content.causes[:1], content.parts)
    if lesson and not forecast.retry_of and _is_installed_here(project, lesson):
        return None
    if lesson and audience.knows_of(lesson.fix.event_id):
        lesson, worked = None, []
    heading = ("Likely to fail", f"{forecast.reason.capitalize()}.")
    said = _message(heading, gotcha, lesson, worked, BUDGET - len(HELD))
    return Notice(said, gotcha.memory_id, (lesson.fix.event_id,) if lesson else ())


def _is_installed_here(project: Project, lesson: "Lesson") -> bool:
    """Whether the cure was only to install the project, into folders that this checkout has.

    Fresh checkouts meet such an error every time, which says nothing of one that is ready.
    """
    from provalume.model.fixes import FixKind
    from provalume.text.shell.environments import environment_made, installs_project
    from provalume.text.shell.words import locate

    if lesson.way_out is None or lesson.fix.kind is not FixKind.STEP or project.git() is None:
        return False
    steps = [work for _, work in lesson.way_out.steps]
    made = [locate(it.directory, name) for it in steps if (name := environment_made(it))]
    only_installs = all(installs_project(it) or environment_made(it) for it in steps)
    there = bool(made) and all((project.location.root / it).is_dir() for it in made)
    return only_installs and there


def fix_after(project: Project, audience: Audience, failure: Event) -> Notice | None:
    ran = CommandPayload.of(failure)
    lesson, worked = _best_lesson(project, ran.stated_causes, ran.parts)
    passed = lesson.fix.event_id if lesson else ""
    if lesson is None or audience.knows_of(passed) or audience.was_briefed_on(passed):
        return None
    heading = ("Known error", "An earlier run got past it.")
    said = _message(heading, lesson.gotcha, lesson, worked, BUDGET)
    return Notice(said, lesson.gotcha.memory_id, (passed,))


def _best_lesson(
    project: Project, causes: Sequence[str], tried: Sequence[Work]
) -> tuple["Lesson | None", list[str]]:
    """The lesson, and the sentence that tells what worked."""
    from provalume.briefing.lessons import Lessons

    lessons = Lessons(project)
    with project.store.reading():
        lesson = lessons.best(causes, tried)
        return lesson, [lessons.sentence(lesson)] if lesson else []


def _message(
    heading: tuple[str, str],
    gotcha: Memory,
    lesson: "Lesson | None",
    worked: Sequence[str],
    budget: int,
) -> str:
    """What failed is cut short before what worked is, since the model has the first already."""
    from provalume.briefing.items import Item, text_of
    from provalume.briefing.sentences import brief_error, failed_command
    from provalume.model.sentences import error_of, failure_story
    from provalume.text.plain_text import shorten

    proved = lesson is None or rung(lesson.trust) > 1
    trust = labels.trust_label(gotcha) if proved else "observed"
    trust += ", imported" if gotcha.source is Source.IMPORT else ""
    error = brief_error(lesson.cause if lesson else error_of(GotchaContent.of(gotcha)))
    for room in (200, 100, 50):
        tried = shorten(failed_command(GotchaContent.of(gotcha).parts), room)
        story = failure_story(tried, shorten(error, room), worked)
        said = text_of([Item(heading[0], trust, gotcha.memory_id, story, note=heading[1])])
        if len(said) <= budget:
            break
    return shorten(said, budget)
