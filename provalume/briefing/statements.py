"""The decisions, facts and approved how-tos that hold where the reader stands."""

from collections.abc import Iterable
from itertools import islice

from provalume._named_tuple import NamedTuple
from provalume._project import Project
from provalume.briefing.items import may_be_told
from provalume.model.enums import MemoryType
from provalume.model.lookups import statements_key
from provalume.model.memories import Memory
from provalume.recall.assessment import settled
from provalume.store.tables import Store

KINDS = (MemoryType.DECISION, MemoryType.PROCEDURAL, MemoryType.GOTCHA, MemoryType.SEMANTIC)
MOST_OF_A_KIND = 60


class Statements(NamedTuple):
    # For each kind, the most trusted first, then the newest.
    standing: dict[MemoryType, list[Memory]]
    # Whether some kind has more than were read.
    more: bool


def listed_statements(store: Store) -> Statements:
    """Those that may be told wherever they hold. Expects the caller's transaction."""
    listed = [list(islice(store.ranked(statements_key(it)), MOST_OF_A_KIND + 1)) for it in KINDS]
    found = [[it for it in kind[:MOST_OF_A_KIND] if may_be_told(it)] for kind in listed]
    more = any(len(kind) > MOST_OF_A_KIND for kind in listed)
    return Statements(dict(zip(KINDS, found, strict=True)), more)


def find_statements(project: Project) -> Statements:
    """The statements that hold in the reader's tree, by kind.

    What is flagged, contradicted or of another branch is left to `recall`, which says so.
    """
    with project.store.reading():
        listed = listed_statements(project.store)
    found = listed.standing.values()
    holding = settled(project, [memory for kind in found for memory in kind])
    standing = [_once(it for it in kind if it.memory_id in holding) for kind in found]
    return Statements(dict(zip(KINDS, standing, strict=True)), listed.more)


def _once(statements: Iterable[Memory]) -> list[Memory]:
    """Of those that were stated again in the same words, the first given."""
    firsts: dict[str, Memory] = {}
    for memory in statements:
        firsts.setdefault(memory.text, memory)
    return list(firsts.values())
