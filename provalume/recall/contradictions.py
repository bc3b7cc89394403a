"""Current claims that disagree. They are flagged on both sides; nothing here picks a winner."""

from collections.abc import Iterable, Iterator
from itertools import islice

from provalume.memory.memories import Memory
from provalume.memory.subjects import key
from provalume.memory.terms import IntegrationState, MemoryType, TrustState
from provalume.memory.topics import disagree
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


class Contradictions:
    """Finds rivals as seen from one branch, reading each topic once."""

    def __init__(
        self, store: Store, branch: str | None, among: Iterable[Memory] | None = None
    ) -> None:
        """With `among`, rivals are sought in those memories, and not in the store as it is now."""
        self._store = store
        self._branch = branch
        self._topics: dict[str, list[Memory]] = {}
        for memory in filter(_asserts, among or ()):
            self._topics.setdefault(memory.subject_key, []).append(memory)

    def of(self, memory: Memory) -> list[Memory]:
        return list(islice(self._rivals(memory), MOST_RIVALS))

    def any_of(self, memory: Memory) -> bool:
        return any(self._rivals(memory))

    def _rivals(self, memory: Memory) -> Iterator[Memory]:
        topic = memory.subject_key
        if not topic or not _asserts(memory):
            return
        if topic not in self._topics:
            self._topics[topic] = list(filter(_asserts, self._store.looked_up(key("topic", topic))))
        yield from (
            rival
            for rival in self._topics[topic]
            if rival.memory_type is memory.memory_type
            and self._is_in_sight(rival, memory)
            and disagree(memory.content, rival.content)
        )

    def _is_in_sight(self, rival: Memory, memory: Memory) -> bool:
        """What another branch says, and has not landed, is no disagreement here."""
        everywhere = rival.is_landed or rival.trust_state is TrustState.INTEGRATED
        own = None if memory.is_landed else memory.branch
        return everywhere or self._branch is None or rival.branch in (None, own, self._branch)
