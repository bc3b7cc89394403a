"""Which claims are about the same thing, and when two of them disagree."""

from collections.abc import Mapping
from typing import Any

from provalume._dataclass import dataclass, field_names
from provalume.model.drafts import stated_kind
from provalume.model.enums import EventType
from provalume.model.events import Event
from provalume.model.payloads.facts import STATED, FactPayload
from provalume.model.payloads.proposals import ProposalPayload
from provalume.model.records import Record
from provalume.text.patterns import lazy

_NEGATION = lazy(r"\b(?:(?:does|do|did) ?(?:not|n['’]t)|not|never|no longer)\b|n['’]t\b")
_WORD = lazy(r"\w[\w+#]*")


@dataclass(frozen=True)
class _Wording(Record):
    """The names under which each kind of claim gives its topic, and what it asserts."""

    subject: str = ""
    question: str = ""
    purpose: str = ""
    statement: str = ""
    selected: str = ""
    text: str = ""


def normalise(words: str) -> str:
    """A text without its case, punctuation and spacing."""
    return " ".join(_WORD.findall(words.casefold())) or words.strip()


def _assertion(content: Mapping[str, Any]) -> str:
    said = _Wording.read(content)
    return said.statement or said.selected or said.text


def named_topic(content: Mapping[str, Any]) -> str:
    said = _Wording.read(content)
    named = said.subject or said.question or said.purpose
    return named and normalise(named)


def claim_topic(claim: Event) -> str:
    """The topic that a claim names. A caller's own keys name none."""
    if stated_kind(claim) == EventType.AGENT_PROPOSAL:
        return normalise(ProposalPayload.of(claim).stated_subject)
    if claim.event_type in STATED:
        return normalise(FactPayload.of(claim).subject)
    return named_topic(claim.payload)


def topic_of(content: Mapping[str, Any]) -> str:
    """A claim's subject. One without a subject shares a topic only with its own negation."""
    if not any(map(content.get, field_names(_Wording))):  # As for most results of commands.
        return ""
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
