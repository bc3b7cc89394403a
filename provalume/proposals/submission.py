"""Submitting a draft: its author shares it with the team."""

from provalume._project import Project
from provalume.errors import TrustError
from provalume.journal.memory_cases import cases_of
from provalume.model.events import Event
from provalume.model.memories import Memory
from provalume.model.runs import is_screened
from provalume.proposals.drafts import require_own, share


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


def refuse_if_final(memory: Memory) -> None:
    if not memory.is_current:
        successor = memory.superseded_by_id
        step = f"see {successor[:12]}" if successor else "fresh evidence starts a new memory"
        raise TrustError(
            f"{memory.memory_id[:12]} is {memory.trust_state}, which is final: {step}.",
            rule="final-state",
            memory_id=memory.memory_id,
        )
