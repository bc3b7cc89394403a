"""The way out of an error that a task quotes, as when the person pastes a failed run."""

from provalume._project import Project
from provalume.briefing.items import Item
from provalume.briefing.lessons import Lessons
from provalume.briefing.sentences import brief_error, failed_command
from provalume.model.contents.gotchas import GotchaContent
from provalume.model.sentences import failure_story
from provalume.text.output.causes.finder import find_causes
from provalume.text.patterns import lazy
from provalume.text.plain_text import shorten

# An error may follow the person's own words on its line, or stand in backticks.
_INLINE = lazy(r"\b[A-Z]\w{0,60}(?:Error|Exception): [^`\n]{1,300}")
_MOST_INLINE = 3
_LONGEST_COMMAND, _LONGEST_STORY = 100, 600


def known_error(project: Project, task: str) -> Item | None:
    """Find the way out of an error that a task quotes.

    Only the very error that a run got past counts: nothing here matches by likeness.
    """
    said = project.guard.safe(task)
    causes = [*find_causes(said), *_INLINE.findall(said)[:_MOST_INLINE]]
    lessons = Lessons(project)
    with project.store.reading():
        if (lesson := lessons.best(causes, ())) is None:
            return None
        worked = lessons.sentence(lesson)
    tried = shorten(failed_command(GotchaContent.of(lesson.gotcha).parts), _LONGEST_COMMAND)
    error = brief_error(lesson.cause)
    return Item(
        "Known error",
        str(lesson.trust),
        lesson.gotcha.memory_id,
        shorten(failure_story(tried, error, [worked]), _LONGEST_STORY),
        note="An earlier run got past it.",
        evidence=(lesson.fix.event_id,),
    )
