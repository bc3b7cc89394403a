"""The part of a long history that a timeline shows, read without the rest."""

from itertools import islice

from provalume.journal.judged_runs import case_of
from provalume.model.aggregates import Aggregate, own_aggregates
from provalume.model.enums import MemoryType
from provalume.model.events import Event, journal_order
from provalume.model.memories import Memory
from provalume.model.rules import Case
from provalume.store.tables import Store

LONG_HISTORY = 100
# More than a timeline shows of either end, since some may be private.
_FROM_EACH_END = 12


def sampled_cases(store: Store, memory: Memory, aggregate: Aggregate) -> list[Case] | None:
    """The first and last members, and the leading one. None if all of them must be read.

    That is so for a failure, whose every time is charted, and where a verdict was refused or has
    split the aggregate. Expects the caller's transaction.
    """
    if memory.memory_type is MemoryType.GOTCHA or memory.refusals:
        return None
    key = aggregate.key
    if len(store.notes(key, LONG_HISTORY + 1)) <= LONG_HISTORY or store.memories_of(key)[1:]:
        return None

    def member_for(event: Event) -> Event | None:
        named = filter(None, map(store.event, event.targets))
        if aggregate in own_aggregates(event):
            return event
        return next((it for it in named if aggregate in own_aggregates(it)), None)

    ends = [islice(it, _FROM_EACH_END) for it in (store.linked(key), store.linked_newest(key))]
    members = {store.event(memory.leader_id), *(member_for(it) for end in ends for it in end)}
    return [
        case_of(store, aggregate, it) for it in sorted(filter(None, members), key=journal_order)
    ]
