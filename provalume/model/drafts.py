"""A draft is private. Submitting it appends a shared copy, which takes its place.

The copy is whole in itself, so a teammate folds the same memory without ever seeing the draft.
"""

from provalume.model.enums import AGENT_CLAIMS, EventType
from provalume.model.events import Event
from provalume.model.payloads.proposals import SubmissionPayload


def is_agents_claim(claim: Event) -> bool:
    return claim.event_type.startswith("agent.") or claim.event_type == EventType.DRAFT_SUBMITTED


def stated_kind(event: Event) -> str:
    """An event's kind or, for a submission, that of the draft which it copies."""
    if event.event_type != EventType.DRAFT_SUBMITTED:
        return event.event_type
    kind = SubmissionPayload.of(event).drafted_as
    return kind if kind in AGENT_CLAIMS else EventType.AGENT_PROPOSAL


def is_from_home(event: Event, draft: Event) -> bool:
    """Whether an event comes from the store that holds a private draft, as a submission must."""
    return draft.private and event.signed_with == draft.signed_with
