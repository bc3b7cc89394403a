"""What a memory holds when someone wrote it: a fact, a decision, a proposal or a lesson."""

from collections.abc import Mapping
from typing import Any

from provalume._dataclass import dataclass
from provalume.model.payloads.facts import Citation
from provalume.model.records import Content
from provalume.model.values import Json


@dataclass(frozen=True)
class FactContent(Content):
    statement: str
    subject: str
    reason: str = ""
    on_landing: tuple[str, ...] = ()


@dataclass(frozen=True)
class DecisionContent(Content):
    question: str
    selected: str
    rejected: tuple[str, ...]
    rationale: str
    authority: str
    consequences: str


@dataclass(frozen=True)
class ProposalContent(Content):
    """An agent's own words, whatever kind of memory it says they are."""

    text: str
    subject: str
    # Kept under its own name: a proposer's keys must not pass for ours, such as `resolution`.
    proposed: Json
    retires: tuple[str, ...] = ()

    @property
    def details(self) -> Json:
        """What its proposer added, apart from the subject."""
        return {name: value for name, value in self.proposed.items() if name != "subject"}


@dataclass(frozen=True)
class LessonContent(Content):
    """What a review found."""

    reviewer: str
    subject: str
    finding: str
    findings: tuple[str, ...]
    verdict: str


@dataclass(frozen=True)
class StatementContent(Content):
    """The keys that several kinds share, for a reader that takes any memory."""

    subject: str = ""
    check_command: str = ""
    citations: tuple[Citation, ...] = ()
    # The memory that it has replaced or, until someone with the right agrees, would replace.
    replaces: str = ""
    corrects: str = ""
    revises: str = ""


def is_proposal(content: Mapping[str, Any]) -> bool:
    """Whether this is a `ProposalContent`. The fold gives no other kind its first field."""
    return "text" in content
