"""Folding again only what some stored events bear on, once they read differently.

That happens when a body is erased, or when the trust in a key changes. The projections come out as
a `rebuild` would leave them. Everything here expects the caller's transaction.
"""

from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager

from provalume._named_tuple import NamedTuple
from provalume.journal.projection import links_of, settle
from provalume.journal.upgrade import is_current, mark_stale
from provalume.model.aggregates import Aggregate, own_aggregates
from provalume.model.enums import MemoryType
from provalume.model.index_keys import judgements_key
from provalume.model.policy import Policy
from provalume.store.tables import Link, Store

# A changed event is read, unlisted, listed and folded: about this many times the cost of one read.
_COST_OF_A_CHANGE = 3
# So few reads take no time to speak of, whatever share of the journal they are.
FEW_READS = 5_000


class Placements(NamedTuple):
    """The lists that some events are on, and the aggregates that they join or judge."""

    links: set[Link]
    aggregates: set[Aggregate]


@contextmanager
def refolding(store: Store, rows: Collection[int]) -> Iterator[None]:
    """Follow a change that the block makes to how the events at these rows read.

    The change may not give an event its first aggregate, as a body that arrives late does. If it
    would take more reads than folding everything, the projections are marked stale instead.
    """
    if not (is_current(store) and _takes_at_most(store, rows, max(FEW_READS, store.last_row()))):
        yield
        mark_stale(store)
        return
    affected = with_judgements(store, rows)
    old = placements(store, affected)
    yield
    settle(store, relist(store, old, placements(store, affected)))


def is_quick_to_adopt(store: Store, rows: Collection[int], policy: Policy) -> bool:
    """Whether these rows leave only small aggregates, and join only small ones under a policy."""
    with store.under_policy(policy):
        joins_few = _takes_at_most(store, rows, FEW_READS)
    return joins_few and _takes_at_most(store, rows, FEW_READS)


def _takes_at_most(store: Store, rows: Collection[int], most_reads: int) -> bool:
    """Whether refolding for these rows would read no more than so many events."""
    reads = len(rows) * _COST_OF_A_CHANGE
    touched = placements(store, rows).aggregates if reads <= most_reads else ()
    return reads + sum(store.count_linked(it.key) for it in touched) <= most_reads


def with_judgements(store: Store, rows: Iterable[int]) -> set[int]:
    """The rows, with those of the events that judge or answer them."""
    found, ids, joined = set(rows), set[str](), set[Aggregate]()
    for event in map(store.event_at, list(found)):
        ids.add(event.event_id)
        found.update(n for n, _ in store.notes(judgements_key(event.event_id), -1))
        # That list has neither a failure's fixes nor the verdicts on a tally.
        own = own_aggregates(event)
        joined.update(it for it in own if it.tally or it.memory_type is MemoryType.GOTCHA)
    return found | {n for it in joined for n, named in store.targets_on(it.key) if ids & named}


def placements(store: Store, rows: Iterable[int]) -> Placements:
    placed = Placements(set(), set())
    for n in rows:
        found = links_of(store, store.event_at(n), n)
        placed.links.update(found.links)
        placed.aggregates.update(found.aggregates)
    return placed


def relist(store: Store, old: Placements, new: Placements) -> set[Aggregate]:
    """Move events to their new lists. Returns the aggregates that must then be derived again."""
    store.unlink(old.links - new.links)
    store.link(list(new.links - old.links))
    # A memory may move to another aggregate and keep its id, so all of them go before any comes.
    for aggregate in old.aggregates:
        store.replace(aggregate.key, [])
    return old.aggregates | new.aggregates
