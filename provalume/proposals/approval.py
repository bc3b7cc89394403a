"""What approving a draft does: it is shared, and what it corrects is superseded.

`review/judgements.py` records the approval and calls these. `model/rules.py` says if it counts.
"""

from collections.abc import Iterable

from provalume._project import Project
from provalume.capture.claims import is_statement
from provalume.journal.admission import PendingEvent, admit
from provalume.journal.memory_cases import cases_of
from provalume.journal.memory_lookup import require_memory
from provalume.model import rules
from provalume.model.contents.statements import ProposalContent, is_proposal
from provalume.model.enums import (
    AGENT_CLAIMS,
    APPROVALS,
    EventType,
    IntegrationState,
    ReviewState,
    TrustState,
    rung,
)
from provalume.model.events import NO_PREVIOUS, Event, Position, read_event, seal
from provalume.model.memories import Memory
from provalume.model.payloads.verdicts import SupersessionPayload, verdict_of
from provalume.proposals.drafts import earlier_attempts, find_memories, share


def share_if_approved(
    project: Project, verdict: PendingEvent, claims: Iterable[Event]
) -> list[Event]:
    """Share each draft that an approval will lift. Returns the claims, with copies for drafts."""
    named = list(claims)
    drafts = [it for it in named if it.private and it.event_type in AGENT_CLAIMS]
    if verdict.kind not in APPROVALS or not drafts:
        return named
    trial, copies = trial_event(project, verdict), {}
    for memory in filter(None, (project.store.memory(it.event_id) for it in drafts)):
        case = cases_of(project.store, memory)[0]
        if memory.is_current and rules.objection(case, trial) is None:
            copies[case.claim] = share(project, case)
    return [copies.get(claim, claim) for claim in named]


def trial_event(project: Project, verdict: PendingEvent) -> Event:
    """The event that a pending one would become, to be tried against the rules and not stored."""
    body = admit(verdict, project.guard)
    nowhere = Position("0" * 16, 1, NO_PREVIOUS, 1, 0)
    return read_event(
        *seal(nowhere, verdict.kind, verdict.source, private=True, targets=(), body=body)
    )


def complete_correction(project: Project, approval: Event) -> None:
    """Supersede what an approved proposal set out to replace. Expects the caller's transaction."""
    store = project.store
    memory = require_memory(store, verdict_of(approval).memory_id or "")
    if not is_proposal(memory.content):
        return
    if not (memory.supersedes_id or ProposalContent.of(memory).retires):
        return
    if approval not in rules.read_approvals(cases_of(store, memory)[0]):
        return
    originals = [it for it in find_memories(store, [memory.corrects or ""]) if is_statement(it)]
    where = {"commit_sha": approval.commit_sha, "branch": approval.branch}
    said = SupersessionPayload(memory.memory_id, rules.actor_of(approval), "correction").stored()
    for old in (*originals, *earlier_attempts(store, memory)):
        if old.is_current and old.memory_id != memory.memory_id:
            kind, named = EventType.FACT_SUPERSEDED, (old.memory_id,)
            project.journal.append(
                PendingEvent(kind, approval.source, said, where, named, old.private)
            )


def is_approved(memory: Memory) -> bool:
    """Someone with the authority stands behind it. A run's report or a model's advice is less."""
    reviewed = rung(memory.trust_state) >= rung(TrustState.REVIEWED)
    backed = reviewed or memory.vouched or memory.review_state is ReviewState.APPROVED
    undone = memory.stale or memory.integration_state is IntegrationState.REVERTED
    return backed and not undone
