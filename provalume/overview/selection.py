"""Which memories a report reads, when a store has more than a page can hold."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice, zip_longest
from typing import NamedTuple

from provalume.model.aggregates import claim_aggregate
from provalume.model.enums import TrustState
from provalume.model.memories import Memory
from provalume.model.metadata import in_scopes
from provalume.model.result_lists import RESULTS
from provalume.store import index_view
from provalume.store.places import EVERY, Wanted
from provalume.store.tables import Store

MOST_MEMORIES = 5_000
# A memory is listed by its first event, so this share of the room is kept for the latest results.
_RECENT_SHARE = 5


class Selection(NamedTuple):
    memories: dict[str, Memory]
    # How many memories were not read: in all, and in the scopes that were asked for.
    unread: int = 0
    unread_in_scope: int = 0


def select(
    store: Store, scopes: Sequence[str], most: int | None, needed: Iterable[str]
) -> Selection:
    """About `most` memories, and as many from the scopes. Expects the caller's transaction.

    The ids that are `needed` and the private memories are always among them.
    """
    total = sum(index_view.count_partitions(store).values())
    if most is None or total <= most:
        return Selection({it.memory_id: it for it in store.all_memories()})
    firsts = chain(map(store.memory, needed), _of_latest_results(store, most // _RECENT_SHARE))
    read = {it.memory_id: it for it in firsts if it}
    fresh = (it for it in _newest(store, (), most) if it.memory_id not in read)
    read |= {it.memory_id: it for it in islice(fresh, max(0, most - len(read)))}
    read |= {it.memory_id: it for it in store.private_memories()}
    if not scopes:
        return Selection(read, total - len(read), total - len(read))
    read |= {it.memory_id: it for it in islice(_newest(store, scopes, most), most)}
    filed = index_view.count_scopes(store, TrustState).items()
    wanted = sum(count for scope, count in filed if in_scopes(scope, scopes))
    held = sum(in_scopes(it.scope_path, scopes) for it in read.values())
    return Selection(read, total - len(read), max(0, wanted - held))


def _of_latest_results(store: Store, most: int) -> Iterator[Memory | None]:
    events = (store.event_at(row) for row, _ in store.notes(RESULTS, most))
    aggregates = dict.fromkeys(filter(None, map(claim_aggregate, events)))
    return (store.live_memory(it.key) for it in aggregates)


def _newest(store: Store, scopes: Sequence[str], most: int) -> Iterator[Memory]:
    """The newest of each kind and trust in turn, so that the common ones crowd out no others."""
    index = index_view.IndexView(store, Wanted(list(TrustState), scopes=scopes))
    listed = [index.newest(EVERY, partition, most) for partition in sorted(index.sizes(EVERY))]
    places = filter(None, chain.from_iterable(zip_longest(*listed)))
    return filter(None, (index_view.memory_at(store, it) for it in places))
