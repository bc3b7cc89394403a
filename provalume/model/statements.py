"""What the memory of a fact, a decision, a proposal or a review's finding holds."""

from provalume._dataclass import field_names
from provalume.model.contents.gotchas import GotchaContent
from provalume.model.contents.procedures import ProcedureContent
from provalume.model.contents.statements import (
    DecisionContent,
    FactContent,
    LessonContent,
    ProposalContent,
    StatementContent,
)
from provalume.model.drafts import stated_kind
from provalume.model.enums import REVIEWS, EventType, Source
from provalume.model.events import Event
from provalume.model.metadata import FULL_ID, metadata_of
from provalume.model.payloads.decisions import DecisionPayload
from provalume.model.payloads.facts import (
    FactPayload,
    FilingPayload,
    LineagePayload,
    SupportPayload,
)
from provalume.model.payloads.proposals import ProposalPayload, SubmissionPayload
from provalume.model.payloads.verdicts import ReviewPayload
from provalume.model.records import stored_fields
from provalume.model.values import Json

_OTHERS = (
    DecisionContent,
    ProposalContent,
    GotchaContent,
    ProcedureContent,
    SubmissionPayload,
    FilingPayload,
)
# Everyday names that are read only once a memory's kind is known.
_HARMLESS = {"command", "exit_code", "excerpt", "files", "branch", "test", "rationale", "authority"}
# A reader that takes any memory would take these for another kind's fields, so no fact has them.
_RESERVED = {"corrects", "revises"}.union(*map(field_names, _OTHERS)) - _HARMLESS


def statement_of(event: Event) -> Json:
    """The content of the memory that a statement makes."""
    kind = stated_kind(event)
    if kind == EventType.AGENT_PROPOSAL:
        content = _proposal(event)
    elif kind == EventType.HUMAN_DECISION:
        content = DecisionContent(**vars(DecisionPayload.of(event))).stored()
        content |= StatementContent(citations=SupportPayload.of(event).citations).stored()
    elif kind in REVIEWS:
        review, verdict = ReviewPayload.of(event), kind.partition(".")[2]
        content = LessonContent(
            review.reviewer, review.subject, review.finding, review.findings, verdict
        ).stored()
    else:
        content = _fact(event)
    return content | metadata_of(event.payload)


def _proposal(event: Event) -> Json:
    claim, lineage, support = (
        ProposalPayload.of(event),
        LineagePayload.of(event),
        SupportPayload.of(event),
    )
    # It is said to replace something only once it has been approved.
    corrects, revises = (
        it if FULL_ID.fullmatch(it) else "" for it in (lineage.replaces, lineage.revises)
    )
    own = ProposalContent(claim.text, claim.stated_subject, claim.content, lineage.retires)
    shared = StatementContent(
        check_command=support.check_command,
        citations=support.citations,
        corrects=corrects,
        revises=revises,
    )
    return own.stored() | shared.stored()


def _fact(event: Event) -> Json:
    # Programs written for Provalume 0.1 read their own keys from the content itself.
    kept = {name: value for name, value in event.payload.items() if name not in _RESERVED}
    if event.capped and "replaces" in kept:
        kept["corrects"] = kept.pop("replaces")
    if event.stated_source is Source.IMPORT:
        # What another program approved comes as a fact, and may have been a second attempt.
        kept |= StatementContent(revises=LineagePayload.of(event).revises).stored()
    fact = FactPayload.of(event)
    return kept | stored_fields(
        FactContent, statement=fact.statement or fact.text, subject=fact.subject
    )
