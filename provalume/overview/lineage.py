"""How memories stand to one another: succession, disagreement, fixes and links."""

from collections.abc import Container, Iterator, Sequence
from typing import NamedTuple

from provalume.journal.memory_lookup import find_memory
from provalume.model.contents.gotchas import GotchaContent
from provalume.model.contents.statements import StatementContent
from provalume.model.enums import EventType
from provalume.model.memories import Memory
from provalume.model.metadata import FULL_ID
from provalume.model.rules import Case
from provalume.store.tables import Store


class MemoryRelation(NamedTuple):
    kind: str
    # A memory's id or, where the store has no such memory, the id that was given.
    target: str


class Lineage:
    """Finds the relations between memories. Expects the caller's transaction."""

    def __init__(self, store: Store, memories: Container[str]) -> None:
        """`memories` holds ids that are known to be memories'."""
        self._store = store
        self._memories = memories
        self._owners: dict[str, str] = {}
        self._drafts: dict[str, Sequence[str]] = {}

    def learn(self, memory: Memory, cases: Sequence[Case]) -> None:
        """Note whose events these are, which spares reading a large group again for each link."""
        if not cases[0].aggregate.tally:
            self._owners |= {case.claim.event_id: memory.memory_id for case in cases}
        if cases[0].claim.event_type == EventType.DRAFT_SUBMITTED:
            self._drafts[memory.memory_id] = cases[0].claim.targets[:1]

    def former_ids(self, memory: Memory) -> list[str]:
        """The id of the draft that a memory was, if the store too takes that id for this memory."""
        named = filter(FULL_ID.fullmatch, self._drafts.get(memory.memory_id, ()))
        return [it for it in named if self._resolved(it) == memory.memory_id]

    def of(self, memory: Memory) -> list[MemoryRelation]:
        named = (it for it in self._named(memory) if FULL_ID.fullmatch(it[1]))
        found = (MemoryRelation(kind, self._resolved(target)) for kind, target in named)
        return [it for it in dict.fromkeys(found) if it.target != memory.memory_id]

    def _named(self, memory: Memory) -> Iterator[tuple[str, str]]:
        yield "superseded_by", memory.superseded_by_id or ""
        yield "revises", StatementContent.of(memory).revises
        if FULL_ID.fullmatch(memory.corrects or ""):
            # Only the old record's own ending shows that it was replaced.
            old = self._store.memory(self._resolved(memory.corrects or ""))
            if old is None or self._successor(old) != memory.memory_id:
                pending = old is not None and old.is_current and memory.is_current
                yield "would_replace" if pending else "meant_to_replace", memory.corrects or ""
        for fix in GotchaContent.of(memory).fixes:
            if fix.command:
                yield "followed_by", fix.event_id
        yield from ((f"link:{link.type}", link.target) for link in memory.links)

    def _successor(self, memory: Memory) -> str:
        named = memory.superseded_by_id or ""
        return self._resolved(named) if FULL_ID.fullmatch(named) else ""

    def _resolved(self, identity: str) -> str:
        if identity in self._memories:
            return identity
        if identity not in self._owners:
            found = find_memory(self._store, identity)
            self._owners[identity] = found.memory_id if found else identity
        return self._owners[identity]
