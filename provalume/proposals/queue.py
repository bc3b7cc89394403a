"""The review queue: the drafts that wait for the operator, and what became of an author's."""

from dataclasses import dataclass
from typing import Literal

from provalume._project import Project
from provalume.journal.memory_cases import cases_of
from provalume.journal.memory_lookup import find_memory, require_memory
from provalume.model import labels
from provalume.model.contents.statements import ProposalContent, StatementContent
from provalume.model.enums import ADVICE, EventType, MemoryType, TrustState
from provalume.model.events import Event, text
from provalume.model.index_keys import drafts_key
from provalume.model.likeness import likeness, words_of
from provalume.model.memories import Memory
from provalume.model.payloads.proposals import AdvicePayload
from provalume.model.payloads.verdicts import VerdictPayload, verdict_of
from provalume.model.rules import Case, withdrawal
from provalume.model.values import Json, Value
from provalume.proposals.drafts import earlier_attempts, is_by
from provalume.recall.contradictions import Contradictions
from provalume.recall.lexical import Matches
from provalume.recall.specs import rungs_from
from provalume.store.index_view import IndexView, memories_at
from provalume.store.places import UNAPPROVED, Wanted
from provalume.store.tables import Store
from provalume.text.search.index_terms import asked_terms
from provalume.track.citations import citations_of, describe

_RESEMBLANCE = 0.4
_MOST_RELATED = 3
_CANDIDATES = 20

Status = Literal["draft", "submitted", "approved", "rejected", "superseded", "invalidated"]
_ENDINGS: dict[TrustState, Status] = {
    TrustState.REJECTED: "rejected",
    TrustState.SUPERSEDED: "superseded",
    TrustState.INVALIDATED: "invalidated",
}
_ADVICE = {
    "approved": "A model advised approving it.",
    "rejected": "A model advised against it.",
    "failed": "The model reviewer gave no verdict. Submitting again asks again.",
}


@dataclass(frozen=True)
class Proposal(Value):
    """A claim that needs, or needed, someone's approval."""

    memory_id: str
    memory_type: MemoryType
    text: str
    status: Status
    trust_state: TrustState
    trust_label: str
    author: str
    provenance: str
    scope_path: str
    tags: tuple[str, ...]
    citations: tuple[str, ...]
    check: str
    # The ids of what it would supersede, and of the attempt before it.
    replaces: str | None
    revises: str | None
    # Why it was turned down, or what changes were asked for, in the reviewer's words.
    reason: str
    # The model reviewer's last answer: its `verdict`, and whatever else it gave.
    advice: Json
    resembles: tuple[str, ...] = ()
    contradicts: tuple[str, ...] = ()


def describe_proposal(draft: Proposal) -> str:
    """How a draft stands, for its author."""
    standing = "" if draft.status in draft.trust_label else f", {draft.status}"
    lines = [f"[{draft.trust_label}{standing}] {draft.memory_type} {draft.memory_id[:12]}"]
    lines += labels.quoted(draft.text)
    if draft.replaces and draft.status in ("draft", "submitted"):
        lines.append(f"Would replace {labels.name(draft.replaces[:12])}, once approved.")
    if draft.reason:
        lines += ["The reviewer's reason:", *labels.quoted(draft.reason)]
    if draft.advice and draft.status == "submitted":
        lines += [_ADVICE[draft.advice["verdict"]], *labels.quoted(text(draft.advice, "reason"))]
    return "\n".join(lines)


def waiting_ids(project: Project) -> list[str]:
    """The ids of what waits for the operator, oldest first."""
    store = project.store
    with store.reading():
        listed = IndexView(store, Wanted(rungs_from(None)), [UNAPPROVED]).places(UNAPPROVED)
        found = [it for it in memories_at(store, listed) if _needs_operator(store, it)]
        found.sort(key=lambda it: (it.lamport, it.memory_id))
        outdone = {old.memory_id for it in found for old in earlier_attempts(store, it)}
    return [it.memory_id for it in found if it.memory_id not in outdone]


def _needs_operator(store: Store, memory: Memory) -> bool:
    if memory.awaits_approval:
        return True
    # A review of a whole task lifts a correction, but nobody has yet read it beside its original.
    original = find_memory(store, StatementContent.of(memory).corrects)
    return original is not None and original.is_current


def still_waiting(project: Project, identity: str) -> Proposal | None:
    """One claim of the queue, with the records that it resembles or contradicts."""
    store = project.store
    with store.reading():
        memory = find_memory(store, identity)
        if not memory or not memory.is_current or not _needs_operator(store, memory):
            return None
        rivals = [it.memory_id for it in Contradictions(store, None).if_approved(memory)]
        known = {memory.memory_id, memory.corrects, *rivals, *ProposalContent.of(memory).retires}
        alike = [it for it in _similar_ids(store, memory) if it not in known][:_MOST_RELATED]
        rivals = [it for it in rivals if it != memory.corrects]
        return _proposal(store, memory, resembles=tuple(alike), contradicts=tuple(rivals))


def of_author(project: Project, author: str, limit: int | None) -> list[Proposal]:
    """An author's latest attempts, newest first, whatever became of them."""
    store, found = project.store, list[Proposal]()
    with store.reading():
        for claim in store.linked_newest(drafts_key(author)):
            memory = store.memory(claim.event_id)
            if memory and not memory.superseded_by_id and is_by(store, memory, author):
                found.append(_proposal(store, memory))
            if len(found) == limit:
                break
    return found


def read_proposal(project: Project, typed: str) -> Proposal:
    with project.store.reading():
        return _proposal(project.store, require_memory(project.store, typed))


def _similar_ids(store: Store, memory: Memory) -> list[str]:
    states = [*rungs_from(None), TrustState.REJECTED, TrustState.INVALIDATED]
    wanted = Wanted(states, (memory.memory_type, MemoryType.SEMANTIC, MemoryType.DECISION))
    weights = Matches(store, wanted, asked_terms(memory.text), _CANDIDATES).weights
    best = sorted(weights, key=lambda place: (-weights[place], place))[:_CANDIDATES]
    found, own = memories_at(store, best), words_of(memory.text)
    scored = sorted((-likeness(own, words_of(it.text)), it.memory_id) for it in found)
    return [identity for score, identity in scored if -score >= _RESEMBLANCE]


def _proposal(store: Store, memory: Memory, **related: tuple[str, ...]) -> Proposal:
    case = cases_of(store, memory)[0]
    status: Status = "draft" if memory.private else "submitted"
    if not memory.awaits_approval:
        status = _ENDINGS.get(memory.trust_state, "approved")
    return Proposal(
        memory_id=memory.memory_id,
        memory_type=memory.memory_type,
        text=memory.text,
        status=status,
        trust_state=memory.trust_state,
        trust_label=labels.trust_label(memory),
        author=memory.author_agent or "",
        provenance=labels.origin(memory, case.claim.signed_by or ""),
        scope_path=memory.scope_path,
        tags=memory.tags,
        citations=tuple(map(describe, citations_of(memory))),
        check=StatementContent.of(memory).check_command,
        replaces=memory.corrects,
        revises=StatementContent.of(memory).revises or None,
        reason=_reason(case) if status != "approved" else "",
        advice=next(map(_advice, reversed(case.counted(*ADVICE))), {}),
        **related,
    )


def _reason(case: Case) -> str:
    asked = case.counted(EventType.REVIEW_CHANGES_REQUESTED)
    verdict = withdrawal(case) or next(reversed(asked), None)
    said = verdict_of(verdict) if verdict else VerdictPayload()
    return "\n".join(filter(None, [said.reason, said.finding, *said.findings]))


def _advice(event: Event) -> Json:
    said = AdvicePayload.of(event)
    shown = AdvicePayload(
        endpoint=said.endpoint,
        model=said.model,
        reason=said.reason,
        probability=said.probability,
        threshold=said.threshold,
    )
    return {"verdict": event.event_type.partition(".")[2]} | shown.stored()
