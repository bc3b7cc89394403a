"""Recording facts, and the milestones from which episodes and statistics are folded."""

from dataclasses import replace

from provalume.capture.context import record
from provalume.errors import TrustError, ValidationError
from provalume.journal.admission import Draft, admit
from provalume.journal.members import require_memory
from provalume.memory.events import Event, text
from provalume.memory.memories import Memory
from provalume.memory.subjects import key, succeeded
from provalume.memory.terms import AUTHORITIES, EventType, MemoryType, TrustState
from provalume.memory.topics import topic_of
from provalume.project import Project

_STATEMENTS = (MemoryType.SEMANTIC, MemoryType.DECISION)


def record_change(project: Project, draft: Draft) -> Event:
    """Record a fact that supersedes the one it names, or else those on its subject."""
    with project.journal.writing():
        body = admit(draft, project.guard)
        named = text(draft.payload, "replaces")
        earlier = [_replaceable(project, named)] if named else _on_subject(project, body)
        payload = dict(draft.payload)
        if named and not text(payload, "subject"):
            old = earlier[0].content
            payload["subject"] = text(old, "subject") or text(old, "question")
        # Text that will be quarantined must not displace what was believed before it.
        if "screened" in body or draft.source not in AUTHORITIES:
            if named and draft.source in AUTHORITIES:
                raise TrustError(
                    "The new statement reads like an instruction to an agent: reword it.",
                    rule="instruction-like-text",
                    memory_id=earlier[0].memory_id,
                )
            earlier = []
            payload.pop("replaces", None)
        if earlier:
            payload["replaces"] = earlier[-1].memory_id
        targets = tuple(memory.memory_id for memory in earlier)
        return record(project, replace(draft, payload=payload, targets=targets))


def _replaceable(project: Project, typed: str) -> Memory:
    memory = require_memory(project.store, typed)
    short = memory.memory_id[:12]
    if not memory.is_current:
        raise TrustError(
            f"{short} is already {memory.trust_state}, which is final: record a new fact.",
            rule="final-state",
            memory_id=memory.memory_id,
        )
    if memory.memory_type not in _STATEMENTS and "text" not in memory.content:
        raise ValidationError(
            f"{short} is made of evidence, which a statement cannot replace: invalidate it."
        )
    return memory


def _on_subject(project: Project, body: dict[str, object]) -> list[Memory]:
    payload, branch = body["payload"], text(body, "branch")
    assert isinstance(payload, dict)
    facts = [
        memory
        for memory in project.store.looked_up(key("topic", topic_of(payload)))
        if memory.memory_type is MemoryType.SEMANTIC and memory.is_current
        if memory.trust_state is not TrustState.QUARANTINED
    ]
    # Another branch's unlanded fact is left alone when there is one nearer to hand.
    near = [fact for fact in facts if fact.is_landed or fact.branch in (None, branch)]
    return sorted(near or facts, key=lambda fact: fact.lamport)


def record_completion(project: Project, draft: Draft) -> Event:
    """Record the end of an attempt or a task, counting each piece of work only once."""
    told = {name: project.label(text(draft.context, name)) for name in draft.context}
    task, attempt = told.get("task_id"), told.get("attempt_id")

    def counts_already(earlier: Event) -> bool:
        if earlier.agent_profile != told.get("agent_profile") or succeeded(earlier) is None:
            return False
        return draft.kind == EventType.TASK_COMPLETED or (
            attempt is not None and earlier.attempt_id == attempt
        )

    with project.journal.writing():
        earlier = project.store.linked(key("attempts", task or attempt or ""))
        if any(map(counts_already, earlier)):
            draft = replace(draft, payload=draft.payload | {"already_counted": True})
        return record(project, draft)
