"""A memory's place in the search index: its partition, and its position within that.

A place is a partition (1 byte), an age (5) and the start of the memory's id (8). So a term's
memories lie grouped by what filters ask about, newest first, whatever their order of arrival.
"""

from collections.abc import Collection
from functools import cache

from provalume._named_tuple import NamedTuple
from provalume.model.enums import MemoryType, ScopeLevel, TrustState
from provalume.model.memories import Memory

# Labels, which no text can spell. Every memory has the first.
EVERY = "*"
UNAPPROVED = "?unapproved"
LANDED = "?landed"
TAG, SCOPE = "#", "$"

_STATES, _TYPES = tuple(TrustState), tuple(MemoryType)
_OLDEST = (1 << 40) - 1
_ID_BYTES = 8


class Partition(NamedTuple):
    trust: TrustState
    kind: MemoryType
    # One passing test, of which a report may bring thousands, or an episode that only counts
    # commands, of which each conversation leaves one.
    minor: bool
    level: ScopeLevel


def place_of(memory: Memory) -> bytes:
    trust, kind = memory.trust_state, memory.memory_type
    on_branch = trust is not TrustState.INTEGRATED and bool(memory.branch)
    number = (
        _STATES.index(trust) << 5 | _TYPES.index(kind) << 2 | _is_minor(memory) << 1 | on_branch
    )
    age = _OLDEST - min(memory.lamport, _OLDEST)
    return (number << 40 | age).to_bytes(6) + bytes.fromhex(memory.memory_id[: 2 * _ID_BYTES])


def _is_minor(memory: Memory) -> bool:
    if memory.memory_type is MemoryType.EPISODIC:
        return memory.content.keys().isdisjoint(("outcome", "summary", "note", "text"))
    return memory.memory_type is MemoryType.PROCEDURAL and "test" in memory.content


def is_label(term: str) -> bool:
    return term.startswith((EVERY, "?", TAG, SCOPE))


def lamport_of(place: bytes) -> int:
    return _OLDEST - int.from_bytes(place[1:-_ID_BYTES])


def id_start(place: bytes) -> bytes:
    return place[-_ID_BYTES:]


def newest_first(place: bytes) -> bytes:
    """A sort key that ignores partitions."""
    return place[1:]


@cache
def partitions() -> dict[int, Partition]:
    levels = ScopeLevel.PROJECT, ScopeLevel.BRANCH
    return {
        t << 5 | k << 2 | low: Partition(trust, kind, low > 1, levels[low & 1])
        for t, trust in enumerate(_STATES)
        for k, kind in enumerate(_TYPES)
        for low in range(4)
    }


class Wanted(NamedTuple):
    """What a reader's filters let in. No `types` is every type."""

    states: Collection[str]
    types: Collection[str] = ()
    # Globs, of which one must match, and tags, of which all must be there.
    scopes: Collection[str] = ()
    tags: Collection[str] = ()
    excluded_levels: Collection[str] = ()
    # Whether to let in the episodes that only count commands.
    bare_episodes: bool = True
    # The last Lamport time at which a memory may have begun. It changes no count.
    begun_by: int | None = None

    def admits(self, partition: Partition) -> bool:
        if partition.minor and partition.kind is MemoryType.EPISODIC and not self.bare_episodes:
            return False
        typed = not self.types or partition.kind in self.types
        return (
            typed and partition.trust in self.states and partition.level not in self.excluded_levels
        )
