"""Which claims are about the same thing, and when two of them disagree."""

from collections.abc import Mapping
from typing import Any

from provalume.model.events import text
from provalume.text.patterns import lazy

_NEGATION = lazy(r"\b(?:(?:does|do|did) ?(?:not|n['’]t)|not|never|no longer)\b|n['’]t\b")
_WORD = lazy(r"\w[\w+#]*")


def normalise(words: str) -> str:
    """A text without its case, punctuation and spacing."""
    return " ".join(_WORD.findall(words.casefold())) or words.strip()


def _assertion(content: Mapping[str, Any]) -> str:
    return text(content, "statement") or text(content, "selected") or text(content, "text")


def named_topic(content: Mapping[str, Any]) -> str:
    return normalise(
        text(content, "subject") or text(content, "question") or text(content, "purpose")
    )


def topic_of(content: Mapping[str, Any]) -> str:
    """A claim's subject. One without a subject shares a topic only with its own negation."""
    if named := named_topic(content):
        return named
    affirmed = _NEGATION.sub(" ", _assertion(content).casefold())
    # "does not use" and "uses" must meet.
    return " ".join(word.removesuffix("s") for word in normalise(affirmed).split())


def disagree(one: Mapping[str, Any], other: Mapping[str, Any]) -> bool:
    """Whether two claims on one topic say different things."""
    first, second = _assertion(one).casefold(), _assertion(other).casefold()
    if named_topic(one):
        return normalise(first) != normalise(second)
    return negations(first) % 2 != negations(second) % 2


def negations(statement: str) -> int:
    return len(_NEGATION.findall(statement.casefold()))
