"""Current claims that disagree. They are flagged on both sides; nothing here picks a winner."""

from collections.abc import Iterable, Iterator
from itertools import islice

from provalume._dataclass import replace
from provalume.model.enums import IntegrationState, MemoryType, Source, TrustState, rung
from provalume.model.index_keys import corrects_key, topic_key
from provalume.model.memories import Memory
from provalume.model.metadata import overlap
from provalume.model.topics import disagree, normalise
from provalume.store.tables import Store

MOST_RIVALS = 10


def _asserts(memory: Memory) -> bool:
    # A quarantined claim must not be able to cast doubt on a proved one.
    return (
        memory.memory_type in (MemoryType.SEMANTIC, MemoryType.DECISION)
        and memory.is_current
        and memory.trust_state is not TrustState.QUARANTINED
        and memory.integration_state is not IntegrationState.REVERTED
        and memory.doubt != "abandoned"
    )


def _listings(memory: Memory) -> list[bytes]:
    named = ((topic_key, memory.subject_key), (corrects_key, memory.corrects))
    return [listing(name) for listing, name in named if name]


def _at_odds(memory: Memory, rival: Memory) -> bool:
    # Nor must a claim that no trusted key stands behind, or an imported one.
    weightless = rival.source is Source.IMPORT and rival.trust_state is TrustState.OBSERVED
    if weightless and rung(memory.trust_state) > 1:
        return False
    # Nor a model's advice, nor a correction that has yet to be approved.
    pending = rival.awaits_approval and rival.corrects == memory.memory_id
    if pending or (rival.advisory and not memory.advisory):
        return False
    if memory.corrects and memory.corrects == rival.corrects:
        return normalise(memory.text) != normalise(rival.text)
    alike = rival.memory_type is memory.memory_type
    return (
        alike
        and overlap(memory.scope_path, rival.scope_path)
        and disagree(memory.content, rival.content)
    )


class Contradictions:
    """Finds rivals as seen from one branch, reading each topic once."""

    def __init__(
        self, store: Store, branch: str | None, among: Iterable[Memory] | None = None
    ) -> None:
        """With `among`, rivals are sought in those memories, and not in the store as it is now."""
        self._store = store
        self._branch = branch
        self._topics: dict[bytes, list[Memory]] = {}
        for memory in filter(_asserts, among or ()):
            for listing in _listings(memory):
                self._topics.setdefault(listing, []).append(memory)

    def of(self, memory: Memory) -> list[Memory]:
        return list(islice(self._rivals(memory), MOST_RIVALS))

    def if_approved(self, draft: Memory) -> list[Memory]:
        return self.of(replace(draft, trust_state=TrustState.REVIEWED, advisory=False))

    def any_of(self, memory: Memory) -> bool:
        return any(self._rivals(memory))

    def _rivals(self, memory: Memory) -> Iterator[Memory]:
        seen = set()
        for listing in _listings(memory) if _asserts(memory) else ():
            if listing not in self._topics:
                self._topics[listing] = list(filter(_asserts, self._store.looked_up(listing)))
            for rival in self._topics[listing]:
                new = rival.memory_id not in seen
                if new and self._is_in_sight(rival, memory) and _at_odds(memory, rival):
                    seen.add(rival.memory_id)
                    yield rival

    def _is_in_sight(self, rival: Memory, memory: Memory) -> bool:
        """What another branch says, and has not landed, is no disagreement here."""
        everywhere = rival.is_landed or rival.trust_state is TrustState.INTEGRATED
        own = None if memory.is_landed else memory.branch
        return everywhere or self._branch is None or rival.branch in (None, own, self._branch)
