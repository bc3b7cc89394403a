"""Proposals: first attempts, revisions and corrections, and sharing one with the team."""

from collections.abc import Iterable
from dataclasses import replace

from provalume._dataclass import field_names
from provalume._project import Project
from provalume.capture.claims import inherit_metadata, require_replaceable
from provalume.errors import TrustError, ValidationError
from provalume.journal.admission import PendingEvent
from provalume.journal.memory_cases import cases_of
from provalume.journal.memory_lookup import find_memory, require_memory
from provalume.model.contents.statements import ProposalContent
from provalume.model.contexts import Context
from provalume.model.drafts import is_agents_claim
from provalume.model.enums import (
    CHECKS,
    DOUBTS,
    LANDINGS,
    EventType,
    MemoryType,
    Source,
    TrustState,
)
from provalume.model.events import Event
from provalume.model.index_keys import accepted_key
from provalume.model.memories import Memory
from provalume.model.payloads.facts import LineagePayload, SupportPayload
from provalume.model.payloads.proposals import ProposalPayload, SubmissionPayload
from provalume.model.payloads.verdicts import SupersessionPayload, VerdictPayload, verdict_of
from provalume.model.rules import Case
from provalume.model.values import Json
from provalume.store.tables import Store

MOST_RETIRED = 20
_CARRIED = (*LANDINGS, *DOUBTS, *CHECKS, EventType.REVIEW_CHANGES_REQUESTED)


def record_proposal(project: Project, pending: PendingEvent) -> Event:
    """Record a private draft. Expects the caller's transaction."""
    revised, replaced = LineagePayload.of(pending).revises, LineagePayload.of(pending).replaces
    payload = {k: v for k, v in pending.payload.items() if k not in field_names(LineagePayload)}
    author = project.label(Context.of(pending).agent_profile)
    earlier = _revisable(project.store, revised, author) if revised else None
    if earlier:
        payload = _inherit_from(payload, earlier) | _lineage(project.store, earlier).stored()
    if replaced:
        original = require_replaceable(project, replaced)
        if original.awaits_approval and is_by(project.store, original, author):
            raise ValidationError(f"{original.memory_id[:12]} is still a draft: revise it instead.")
        # Submitting this draft must not share anything of another's.
        payload = payload if original.private else _inherit_from(payload, original)
        payload |= LineagePayload(replaces=original.memory_id).stored()
    kind = ProposalPayload.read(payload).memory_type or MemoryType.SEMANTIC
    payload |= ProposalPayload(memory_type=kind).stored()
    event = project.journal.append(replace(pending, payload=payload))
    if earlier and _lapses(earlier):
        said, named = SupersessionPayload(event.event_id).stored(), (earlier.memory_id,)
        project.journal.append(
            PendingEvent(EventType.DRAFT_REVISED, Source.AGENT, said, targets=named)
        )
    return event


def _lapses(attempt: Memory) -> bool:
    """Whether a revision ends it at once, because nobody but its author can have relied on it."""
    return attempt.private and attempt.trust_state is TrustState.QUARANTINED


def _inherit_from(payload: Json, earlier: Memory) -> Json:
    claim = ProposalPayload.read(payload)
    kind = claim.memory_type or earlier.memory_type
    settled = ProposalPayload(memory_type=kind, subject=claim.stated_subject)
    return inherit_metadata(payload | settled.stored(), earlier)


def _lineage(store: Store, earlier: Memory) -> LineagePayload:
    """An attempt that others have seen cannot be unsaid in private, so an approval retires it."""
    attempts = [*ProposalContent.of(earlier).retires, earlier.memory_id]
    shared = [it for it in find_memories(store, attempts) if it.is_current and not _lapses(it)]
    retires = tuple(it.memory_id for it in shared)[-MOST_RETIRED:]
    return LineagePayload(
        replaces=earlier.corrects or "", revises=earlier.memory_id, retires=retires
    )


def _revisable(store: Store, typed: str, author: str) -> Memory:
    memory = require_own(store, typed, author)
    short = memory.memory_id[:12]
    if memory.superseded_by_id:
        raise TrustError(
            f"{short} was replaced by {memory.superseded_by_id[:12]}: start from that one.",
            rule="final-state",
            memory_id=memory.memory_id,
        )
    if memory.is_current and not memory.awaits_approval:
        raise ValidationError(f"{short} is no longer a draft: propose one that replaces it.")
    return memory


def require_own(store: Store, typed: str, author: str | None) -> Memory:
    """The proposal with this id, or `TrustError` if it is another's. None acts for any author."""
    memory = require_memory(store, typed)
    short = memory.memory_id[:12]
    if not is_agents_claim(cases_of(store, memory)[0].claim):
        raise ValidationError(f"{short} is no draft: give the id of a proposal.")
    if author is not None and not is_by(store, memory, author):
        raise TrustError(
            f"{short} is another author's draft: propose your own.",
            rule="not-the-author",
            memory_id=memory.memory_id,
        )
    return memory


def is_by(store: Store, memory: Memory, author: str) -> bool:
    """Whether this store's agent of that name wrote a memory. A teammate's namesake did not."""
    claim = store.event(memory.memory_id)
    own = claim is not None and claim.is_own and claim.source is Source.AGENT
    return own and (memory.author_agent or "") == author


def share(project: Project, case: Case) -> Event:
    """Append a draft's shared copy, with what has been found out about it so far."""
    claim, journal = case.claim, project.journal
    payload = claim.payload | SubmissionPayload(claim.event_type).stored()
    context = {name: value for name, value in claim.context.items() if name != "external_id"}
    copy = PendingEvent(
        EventType.DRAFT_SUBMITTED, claim.source, payload, context, (claim.event_id,)
    )
    submitted = journal.append(copy)
    command = SupportPayload.of(claim).check_command
    accepted = list(project.store.linked(accepted_key(claim.event_id, command)))
    for verdict in (*accepted[:1], *case.counted(*_CARRIED)):
        journal.append(_copy_for(verdict, submitted))
    return submitted


def _copy_for(verdict: Event, claim: Event) -> PendingEvent:
    # A finding has made its own memory once already.
    said = verdict_of(verdict)
    lesson = " ".join([said.finding, *said.findings]).strip()
    dropped = ("finding", "findings", "memory_id")
    payload = {name: value for name, value in verdict.payload.items() if name not in dropped}
    payload |= VerdictPayload(reason=lesson).stored()
    context = {name: value for name, value in verdict.context.items() if name != "external_id"}
    named = (claim.event_id,)
    return PendingEvent(
        verdict.event_type, verdict.source, payload, context, named, wall_ms=verdict.wall_ms
    )


def earlier_attempts(store: Store, memory: Memory) -> list[Memory]:
    """The submitted drafts that this one is to take the place of. It can name only its author's."""
    claim = store.event(memory.memory_id)
    return [
        it
        for it in find_memories(store, ProposalContent.of(memory).retires[:MOST_RETIRED])
        if it.awaits_approval and it.author_agent == memory.author_agent
        if claim and (first := store.event(it.memory_id)) and first.signed_with == claim.signed_with
    ]


def find_memories(store: Store, ids: Iterable[str]) -> list[Memory]:
    return [memory for it in ids if len(it) == 64 and (memory := find_memory(store, it))]
