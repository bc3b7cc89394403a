"""The events that say what a FAVA record says: its text, its filing and its verdicts."""

import re
from collections.abc import Callable

from provalume._dataclass import replace
from provalume.capture.metadata import MOST_LINKS, validate_metadata
from provalume.journal.admission import PendingEvent
from provalume.model.enums import EventType, LinkType, MemoryType, Source, TrustState
from provalume.model.memories import Memory
from provalume.model.metadata import Link
from provalume.model.payloads.facts import LineagePayload
from provalume.model.payloads.fava import EXTRA_KEY, REVIEW_KEYS, FavaDetails
from provalume.model.payloads.proposals import AdvicePayload
from provalume.model.payloads.verdicts import SupersessionPayload, VerdictPayload
from provalume.model.values import Json
from provalume.transfer.from_fava.files import Thought
from provalume.transfer.importer import Importer, whole_text


def proposal(importer: Importer, thought: Thought, filing: Json) -> PendingEvent:
    said = filing | {"text": whole_text(thought.body), "memory_type": kind_of(thought)}
    return _claim(
        importer, thought, EventType.AGENT_PROPOSAL, importer.authority(Source.AGENT), said
    )


def statement(importer: Importer, thought: Thought, filing: Json) -> PendingEvent:
    """An approved record with nobody behind its approval. It is observed, as any import is."""
    is_decision = kind_of(thought) is MemoryType.DECISION
    kind = EventType.HUMAN_DECISION if is_decision else EventType.FACT_OBSERVED
    said = filing | {"selected" if is_decision else "statement": whole_text(thought.body)}
    return _claim(importer, thought, kind, Source.IMPORT, said)


def _claim(
    importer: Importer, thought: Thought, kind: str, source: Source, said: Json
) -> PendingEvent:
    fields = thought.fields
    return importer.pending_event(
        kind, source, said, fields.created_at, agent_profile=fields.agent_id
    )


def kind_of(thought: Thought) -> MemoryType:
    filed_as = thought.namespace.partition("/")[0]
    decides = thought.fields.source_type in ("decision", "user_input")
    is_decision = decides or filed_as in ("decisions", "preferences")
    return MemoryType.DECISION if is_decision else MemoryType.SEMANTIC


def approval(importer: Importer, thought: Thought, *, replaced: bool) -> PendingEvent:
    """`replaced`: the approval retired an earlier record, which advice given here never does."""
    gate, name = thought.gate, approval_name(thought, thought.approver)
    reviewer = thought.approval.actor or gate.reviewer
    if thought.approver == "human":
        kind, source = EventType.REVIEW_APPROVED, Source.HUMAN
        said = VerdictPayload(reviewer=reviewer or "operator", reason=gate.reasoning).stored()
    else:
        kind, source = EventType.ADVICE_APPROVED, Source.KERNEL
        said = AdvicePayload(
            model=gate.model or reviewer,
            reason=gate.reasoning,
            probability=gate.noul_probability,
            threshold=gate.threshold,
            replaced=replaced,
        ).stored()
    return importer.pending_event(kind, source, said, thought.judged_ms, external_id=name)


def approval_name(thought: Thought, approver: str) -> str:
    return f"fava:{thought.id}:{approver}"


def withdrawal(importer: Importer, thought: Thought) -> PendingEvent:
    gate, status = thought.gate, thought.fields.validation_status
    kind, source = EventType.HUMAN_INVALIDATION, Source.KERNEL
    said = VerdictPayload(
        reason="It was tombstoned." if status == "tombstoned" else "It was superseded."
    )
    if status == "rejected":
        kind, source = EventType.HUMAN_REJECTION, Source.HUMAN if gate.kind == "human" else source
        said = VerdictPayload(actor=gate.reviewer, reason=gate.reasoning)
    return importer.pending_event(
        kind, importer.authority(source), said.stored(), thought.judged_ms
    )


def supersession(importer: Importer, successor: Thought, heir: Memory, why: str) -> PendingEvent:
    source = importer.authority(Source.HUMAN if successor.approver == "human" else Source.KERNEL)
    said = SupersessionPayload(heir.memory_id, why=why).stored()
    return importer.pending_event(EventType.FACT_SUPERSEDED, source, said, successor.judged_ms)


def filing(
    importer: Importer, thought: Thought, find: Callable[[str], Memory | None], *, replaces: bool
) -> Json:
    """A record's scope, tags, links, lineage and metadata, with FAVA's ids turned into ours."""
    fields, metadata = thought.fields, thought.fields.metadata
    named = [(it.type, it.target_id) for it in fields.relationships]
    named += [(LinkType.REFERENCES, fields.intent_ref), (LinkType.SUPERSEDES, fields.supersedes_id)]
    lineage = LineagePayload()
    if replaces and (original := find(fields.supersedes_id)):
        lineage = LineagePayload(replaces=original.memory_id)
        # Only a fact or a proposal has a place for it. A decision keeps the link.
        named = named if kind_of(thought) is MemoryType.DECISION else named[:-1]
    if fields.parent_id != fields.supersedes_id:
        parent = find(fields.parent_id)
        if parent and _is_second_attempt(thought, parent):
            lineage = replace(lineage, revises=parent.memory_id)
        named.append((LinkType.REFERENCES, fields.parent_id))
    targets = [(kind, it, find(it)) for kind, it in dict.fromkeys(named) if it]
    links = [Link(kind, found.memory_id) for kind, _, found in targets if found]
    unlinked = [
        f"{kind}:{it}"
        for place, (kind, it, found) in enumerate(targets)
        if not found or place >= MOST_LINKS
    ]
    given = {
        "scope": re.sub(r"[\s\\*?\[\]]", "-", thought.scope),
        "tags": metadata.tags,
        "links": links[:MOST_LINKS],
        "extra": {name: it for name, it in metadata.extra.items() if name not in REVIEW_KEYS}
        | {EXTRA_KEY: _kept(thought, unlinked)},
    }
    return validate_metadata(importer.project, given) | lineage.stored()


def _is_second_attempt(thought: Thought, parent: Memory) -> bool:
    same_author = (parent.author_agent or "") == thought.fields.agent_id
    return same_author and parent.trust_state is TrustState.REJECTED


def _kept(thought: Thought, unlinked: list[str]) -> Json:
    """What has no counterpart here. FAVA's branch is free text, and places nothing in git."""
    fields, metadata = thought.fields, thought.fields.metadata
    return FavaDetails(
        thought_id=thought.id,
        source_type=fields.source_type,
        confidence=fields.confidence,
        preference=thought.namespace.partition("preferences/")[2],
        project=metadata.project,
        branch=metadata.branch,
        unlinked=tuple(unlinked),
    ).stored()
