"""The few words by which a listing shows what an event is about."""

from provalume.model.drafts import stated_kind
from provalume.model.enums import EventType
from provalume.model.events import Event
from provalume.model.payloads.commands import CommandPayload
from provalume.model.payloads.decisions import DecisionPayload
from provalume.model.payloads.facts import STATED, FactPayload
from provalume.model.payloads.milestones import MilestonePayload
from provalume.model.payloads.proposals import ProposalPayload
from provalume.model.payloads.verdicts import VerdictPayload


def gist_of(event: Event) -> str:
    """An event's statement or command, or else the words that came with it. It may be empty."""
    kind, fact = stated_kind(event), FactPayload.of(event)
    if kind == EventType.AGENT_PROPOSAL:
        return ProposalPayload.of(event).text
    if kind == EventType.HUMAN_DECISION:
        return DecisionPayload.of(event).selected
    if kind in STATED:
        return fact.statement or fact.text
    verdict = VerdictPayload.of(event)
    said = CommandPayload.of(event).command or verdict.finding or verdict.reason
    return said or MilestonePayload.of(event).outcome or fact.subject
