"""What there is to look for in a task that a person has written."""

from provalume._named_tuple import NamedTuple
from provalume.text.patterns import lazy
from provalume.text.plain_text import clean, clip
from provalume.text.search.relevance import Sentence, sentences

# What is asked for stands at the start or the end. The middle of a long prompt is pasted matter.
_LONGEST_TASK = 4_000
_SLASH_COMMAND = lazy(r"\s*/[\w:-]+(?:\s|\Z)")
# Reading errors is slow to load, so it waits for a sign of one.
_TROUBLE = lazy(r"(?i)err|exception|fail|fatal|panic|cannot|not found|no such|denied|refused")


class Task(NamedTuple):
    # The task's text, if it may quote an error.
    trouble: str
    # Its sentences, if any says enough to match a statement.
    sentences: list[Sentence]


def read_task(said: str) -> Task:
    """Both parts are empty for a reply such as "yes", and for a client's own command."""
    if _SLASH_COMMAND.match(said):
        return Task("", [])
    said = clean(clip(said, _LONGEST_TASK))
    asked = sentences(said)
    is_telling = any(len(set(sentence)) > 1 for sentence in asked)
    return Task(said if _TROUBLE.search(said) else "", asked if is_telling else [])
