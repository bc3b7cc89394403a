"""The two ways in which a draft reaches the team: its author submits it, or it is approved."""

from collections.abc import Iterable

from provalume.capture.drafts import require_own, share
from provalume.errors import TrustError
from provalume.journal.admission import PendingEvent, admit
from provalume.journal.members import cases_of
from provalume.memory import rules
from provalume.memory.events import NO_PREVIOUS, Event, Position, read_event, seal
from provalume.memory.memories import Memory
from provalume.memory.runs import is_screened
from provalume.memory.terms import AGENT_CLAIMS, APPROVALS
from provalume.project import Project


def submit(project: Project, typed: str, author: str | None) -> Event:
    """Share a draft, and return the shared event. Submitting it again adds nothing."""
    with project.journal.writing():
        memory = require_own(project.store, typed, author and project.label(author))
        refuse_if_final(memory)
        case = cases_of(project.store, memory)[0]
        if not case.claim.private:
            return case.claim
        if is_screened(case.claim):
            raise TrustError(
                f"{memory.memory_id[:12]} reads like an instruction to an agent:"
                " revise it into a plain statement.",
                rule="instruction-like-text",
                memory_id=memory.memory_id,
            )
        return share(project, case)


def share_if_approved(
    project: Project, verdict: PendingEvent, claims: Iterable[Event]
) -> list[Event]:
    """The claims for a verdict to name, with a shared copy for each draft that it will lift."""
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
    """A verdict as the rules would see it, without storing it."""
    body = admit(verdict, project.guard)
    nowhere = Position("0" * 16, 1, NO_PREVIOUS, 1, 0)
    return read_event(
        *seal(nowhere, verdict.kind, verdict.source, private=True, targets=(), body=body)
    )


def refuse_if_final(memory: Memory) -> None:
    if not memory.is_current:
        successor = memory.superseded_by_id
        step = f"see {successor[:12]}" if successor else "fresh evidence starts a new memory"
        raise TrustError(
            f"{memory.memory_id[:12]} is {memory.trust_state}, which is final: {step}.",
            rule="final-state",
            memory_id=memory.memory_id,
        )
