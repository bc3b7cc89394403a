"""What 0.1 made of its events, read from its memories and transitions. Nothing here is a guess."""

from collections import defaultdict

from provalume.model.enums import (
    AGENT_CLAIMS,
    AUTHORITIES,
    FACTS,
    FAILURES,
    FINAL,
    PASSES,
    REVIEWS,
    EventType,
    MemoryType,
)
from provalume.model.events import text
from provalume.model.payloads.landings import LandingReportPayload
from provalume.model.payloads.verdicts import WithdrawalPayload
from provalume.transfer.from_v01.files import OldEvent, OldExport, OldLine, OldMemory, OldTransition

# The actor of every transition that 0.1 derived from an event.
_PROJECTOR = "provalume.projector"
_MOST_COVERED = 20
_MADE_OF = {
    MemoryType.SEMANTIC: FACTS,
    MemoryType.DECISION: frozenset({EventType.HUMAN_DECISION}),
    MemoryType.PROCEDURAL: PASSES,
    MemoryType.GOTCHA: FAILURES | (REVIEWS - {EventType.REVIEW_APPROVED}),
}
CLAIMS = AGENT_CLAIMS.union(*_MADE_OF.values())


class OldHistory:
    def __init__(self, export: OldExport) -> None:
        self.events = {it.record.id: it.record for it in export.events}
        self.memories = {it.record.id: it.record for it in export.memories}
        self._allowed = [it for it in export.transitions if it.record.allowed]
        self._members = {it.id: self._members_of(it) for it in self.memories.values()}
        self._asserting = {(name, it.id) for name, made in self._members.items() for it in made}
        self._naming: dict[str, dict[str, OldMemory]] = defaultdict(dict)
        for memory in self.memories.values():
            for identity in memory.source_event_ids:
                self._naming[identity][memory.id] = memory
        self.endings: dict[str, OldTransition] = {}
        for step in (it.record for it in self._allowed):
            if step.to_state in FINAL:
                self.endings.setdefault(step.memory_id, step)
            for identity in step.evidence_event_ids if step.memory_id in self.memories else ():
                self._naming[identity][step.memory_id] = self.memories[step.memory_id]
        self._by_signature: dict[str, list[OldMemory]] = defaultdict(list)
        for memory in self.memories.values():
            self._by_signature[text(memory.content, "failure_signature")].append(memory)
        self.successors = {
            it.supersedes_id: it for it in self.memories.values() if it.supersedes_id
        }
        self._lost_a_withdrawal = bool(self.endings.keys() - self.memories.keys())

    def _members_of(self, memory: OldMemory) -> list[OldEvent]:
        kinds = _MADE_OF.get(memory.memory_type, frozenset()) | AGENT_CLAIMS
        events = filter(None, map(self.events.get, dict.fromkeys(memory.source_event_ids)))
        members = sorted((it for it in events if it.event_type in kinds), key=order)
        # A review that is one memory's lesson is only a verdict on the others that list it.
        failures = [it for it in members if it.event_type in FAILURES]
        return failures or members

    def members(self, memory_id: str) -> list[OldEvent]:
        """The events that assert a memory, as opposed to those that judged or mended it."""
        return self._members.get(memory_id, [])

    def may_have_been_withdrawn(self, event: OldEvent) -> bool:
        """Whether a claim's memory is unreadable, in an export where one such was withdrawn."""
        return self._lost_a_withdrawal and event.event_type in CLAIMS and not self._naming[event.id]

    def judged_by(self, verdict: OldEvent) -> list[OldMemory]:
        named = dict(self._naming[verdict.id])
        typed = self.memories.get(WithdrawalPayload.of(verdict).memory_id)
        named |= {typed.id: typed} if typed and verdict.source in AUTHORITIES else {}
        return [it for it in named.values() if (it.id, verdict.id) not in self._asserting]

    def ended_by(self, verdict: OldEvent) -> list[OldEvent]:
        """The claims that a withdrawal or a changed fact put an end to."""
        ended = [it for it in self.judged_by(verdict) if it.trust_state in FINAL]
        return [claim for memory in ended for claim in self.members(memory.id)]

    def covered_by(self, verdict: OldEvent) -> list[OldEvent]:
        """The claims that a review or a landing was about: of each memory, those of its work."""
        covered = []
        for memory in self.judged_by(verdict):
            if memory.memory_type is MemoryType.GOTCHA or self._was_overruled(verdict, memory):
                continue
            earlier = [it for it in self.members(memory.id) if order(it) < order(verdict)]
            covered += _of_same_work(earlier, verdict)[-_MOST_COVERED:] or earlier[-1:]
        return covered

    def _was_overruled(self, verdict: OldEvent, memory: OldMemory) -> bool:
        """A rejection in review is final here. In 0.1 the work could still go on, and land."""
        later = filter(None, map(self.events.get, memory.source_event_ids))
        overruling = (EventType.REVIEW_APPROVED, EventType.INTEGRATION_LANDED)
        return verdict.event_type == EventType.REVIEW_REJECTED and any(
            it.event_type in overruling and order(it) > order(verdict) for it in later
        )

    def mended_by(self, fix: OldEvent) -> list[OldEvent]:
        """The last failure, before a pass or a landing, of each gotcha that it resolved."""
        signature = LandingReportPayload.of(fix).resolves_signature
        gotchas = [*(self._by_signature[signature] if signature else ()), *self.judged_by(fix)]
        failures = (
            [it for it in self.members(memory.id) if it.event_type in FAILURES]
            for memory in gotchas
        )
        earlier = ([it for it in listed if order(it) < order(fix)] for listed in failures)
        return [listed[-1] for listed in earlier if listed]

    def promotions(self) -> list[OldLine[OldTransition]]:
        """What an operator promoted by hand, which left no event."""
        steps = (it for it in self._allowed if it.record.actor != _PROJECTOR)
        return [it for it in steps if it.record.to_state not in FINAL]


def order(record: OldEvent | OldTransition) -> tuple[int, str]:
    return record.recorded_at, record.id


def _of_same_work(claims: list[OldEvent], verdict: OldEvent) -> list[OldEvent]:
    where = verdict.context()
    for name in ("attempt_id", "task_id", "branch"):
        same = [it for it in claims if name in where and it.context().get(name) == where[name]]
        if same:
            return same
    return []
