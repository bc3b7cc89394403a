"""Recording facts, and the milestones from which episodes and statistics are folded."""

from provalume._dataclass import replace
from provalume._project import Project
from provalume.capture.context import record
from provalume.errors import TrustError, ValidationError
from provalume.journal.admission import PendingEvent, admit
from provalume.journal.memory_lookup import full_id, require_memory
from provalume.model.aggregates import succeeded
from provalume.model.contents.statements import DecisionContent, StatementContent, is_proposal
from provalume.model.enums import AUTHORITIES, STATEMENTS, EventType, MemoryType, TrustState
from provalume.model.events import Event, text
from provalume.model.index_keys import attempts_key, topic_key
from provalume.model.memories import Memory
from provalume.model.metadata import metadata_of
from provalume.model.payloads.facts import FactPayload, FilingPayload, LineagePayload
from provalume.model.payloads.milestones import MilestonePayload
from provalume.model.payloads.verdicts import SupersessionPayload
from provalume.model.records import stored_fields
from provalume.model.topics import topic_of
from provalume.model.values import Json


def record_change(project: Project, pending: PendingEvent) -> Event:
    """Record a fact that supersedes the one it names, or else those on its subject."""
    with project.journal.writing():
        body = admit(pending, project.guard)
        named = LineagePayload.of(pending).replaces
        earlier = [require_replaceable(project, named)] if named else _on_subject(project, body)
        payload = dict(pending.payload)
        # Nothing of a private draft may be copied into a shared event.
        if named and not earlier[0].private:
            payload = inherit_metadata(payload, earlier[0])
        # Text that will be quarantined must not displace what was believed before it.
        if "screened" in body or pending.source not in AUTHORITIES:
            if named and pending.source in AUTHORITIES:
                raise TrustError(
                    "The new statement reads like an instruction to an agent: reword it.",
                    rule="instruction-like-text",
                    memory_id=earlier[0].memory_id,
                )
            earlier = []
            payload.pop("replaces", None)
        # Supersession is final, and a branch may never land. So what holds on the integration
        # branch stands until the change that replaces it arrives there.
        waiting = [] if named else [it for it in earlier if _must_wait(project, it, body)]
        if earlier:
            later = tuple(memory.memory_id for memory in waiting)
            payload |= LineagePayload(earlier[-1].memory_id, on_landing=later).stored()
        targets = tuple(memory.memory_id for memory in earlier if memory not in waiting)
        return record(project, replace(pending, payload=payload, targets=targets))


def inherit_metadata(payload: Json, earlier: Memory) -> Json:
    """A successor's payload, with its predecessor's subject and metadata where it gives none."""
    subject = StatementContent.of(earlier).subject or DecisionContent.of(earlier).question
    kept = {"subject": subject, **metadata_of(earlier.content)}
    return payload | {name: value for name, value in kept.items() if not payload.get(name)}


def _must_wait(project: Project, earlier: Memory, body: Json) -> bool:
    branch, base = text(body, "branch"), text(body, "base_commit")
    has_change = bool(base) and (base != text(body, "commit_sha") or bool(body.get("changes")))
    if not has_change or not branch or earlier.branch == branch or project.is_trunk(branch):
        return False
    return earlier.is_landed or project.is_trunk(earlier.branch or "")


def complete_supersessions(project: Project, landing: Event) -> None:
    """Carry out the supersessions that were waiting for these claims to land."""
    store = project.store
    for claim in filter(None, map(store.event, landing.targets)):
        waiting = [it for it in LineagePayload.of(claim).on_landing if full_id(store, it) == it]
        standing = [it.memory_id for it in map(store.memory, waiting) if it and it.is_current]
        if standing and (successor := store.memory(claim.event_id)) and successor.is_current:
            said = SupersessionPayload(claim.event_id, reason=FactPayload.of(claim).reason).stored()
            where = {"commit_sha": landing.commit_sha}
            project.journal.append(
                PendingEvent(
                    EventType.FACT_SUPERSEDED, landing.source, said, where, tuple(standing)
                )
            )


def is_statement(memory: Memory) -> bool:
    return memory.memory_type in STATEMENTS or is_proposal(memory.content)


def require_replaceable(project: Project, typed: str) -> Memory:
    memory = require_memory(project.store, typed)
    short = memory.memory_id[:12]
    if not memory.is_current:
        raise TrustError(
            f"{short} is already {memory.trust_state}, which is final: record a new fact.",
            rule="final-state",
            memory_id=memory.memory_id,
        )
    if not is_statement(memory):
        raise ValidationError(
            f"{short} is made of evidence, which a statement cannot replace: invalidate it."
        )
    return memory


def _on_subject(project: Project, body: Json) -> list[Memory]:
    payload, branch = body["payload"], text(body, "branch")
    topic, scope = topic_of(FactPayload.read(payload).stored()), FilingPayload.read(payload).scope
    facts = [
        memory
        for memory in project.store.looked_up(topic_key(topic))
        if memory.memory_type is MemoryType.SEMANTIC and memory.is_current
        if memory.trust_state is not TrustState.QUARANTINED
        if memory.scope_path == scope
    ]
    # Another branch's unlanded fact is left alone when there is one nearer to hand.
    near = [
        it
        for it in facts
        if it.is_landed or it.branch in (None, branch) or project.is_trunk(it.branch or "")
    ]
    return sorted(near or facts, key=lambda fact: fact.lamport)


def record_completion(project: Project, pending: PendingEvent) -> Event:
    """Record the end of an attempt or a task, counting each piece of work only once."""
    told = {name: project.label(text(pending.context, name)) for name in pending.context}
    task, attempt = told.get("task_id"), told.get("attempt_id")

    def counts_already(earlier: Event) -> bool:
        if earlier.agent_profile != told.get("agent_profile") or succeeded(earlier) is None:
            return False
        return pending.kind == EventType.TASK_COMPLETED or (
            attempt is not None and earlier.attempt_id == attempt
        )

    with project.journal.writing():
        earlier = project.store.linked(attempts_key(task or attempt or ""))
        if any(map(counts_already, earlier)):
            pending = replace(
                pending,
                payload=pending.payload | stored_fields(MilestonePayload, already_counted=True),
            )
        return record(project, pending)
