"""Folding again only what some stored events bear on, once they read differently.

That happens when a body is erased, or when the trust in a key changes. The projections come out as
a `rebuild` would leave them. Everything here expects the caller's transaction.
"""

from collections.abc import Collection, Iterator
from contextlib import contextmanager

from provalume.journal.projection import links_of, settle
from provalume.journal.upgrade import is_current, mark_stale
from provalume.model.aggregates import Aggregate, own_aggregates
from provalume.store.tables import Link, Store

# A changed event is read, unlisted, listed and folded: about this many times the cost of one read.
_COST_OF_A_CHANGE = 3
# So few reads take no time to speak of, whatever share of the journal they are.
FEW_READS = 5_000


@contextmanager
def refolding(store: Store, rows: Collection[int], most_reads: int | None = None) -> Iterator[None]:
    """Follow a change that the block makes to how the events at these rows read.

    The change may not give an event its first aggregate, as a body that arrives late does. If it
    would take more than `most_reads` reads of an event, by default as many as folding everything,
    the projections are marked stale instead.
    """
    most = max(FEW_READS, store.last_row()) if most_reads is None else most_reads
    affected = _affected(store, rows, most) if is_current(store) else None
    if affected is None:
        yield
        mark_stale(store)
        return
    old_links, old_aggregates = _placed(store, affected)
    yield
    new_links, new_aggregates = _placed(store, affected)
    store.unlink(old_links - new_links)
    store.link(list(new_links - old_links))
    # A memory may move to another aggregate and keep its id, so all of them go before any comes.
    for aggregate in old_aggregates:
        store.replace(aggregate.key, [])
    settle(store, old_aggregates | new_aggregates)


def _affected(store: Store, rows: Collection[int], most_reads: int) -> set[int] | None:
    """The rows, with those of the judgements that name them. None if that is too much work."""
    reads = len(rows) * _COST_OF_A_CHANGE
    if reads > most_reads:
        return None
    ids: set[str] = set()
    joined: set[Aggregate] = set()
    touched: set[Aggregate] = set()
    for n in rows:
        event = store.event_at(n)
        ids.add(event.event_id)
        joined.update(own_aggregates(event))
        touched.update(links_of(store, event, n).aggregates)
    if reads + sum(store.count_linked(it.key) for it in touched) > most_reads:
        return None
    naming = (n for it in joined for n, named in store.targets_on(it.key) if ids & named)
    return {*rows, *naming}


def _placed(store: Store, rows: set[int]) -> tuple[set[Link], set[Aggregate]]:
    links: set[Link] = set()
    aggregates: set[Aggregate] = set()
    for n in rows:
        found = links_of(store, store.event_at(n), n)
        links.update(found.links)
        aggregates.update(found.aggregates)
    return links, aggregates
