"""Folding a review or a landing of some passes, without reading their command's other runs."""

from collections import defaultdict
from collections.abc import Callable
from functools import cache

from provalume.model.aggregates import VERDICTS, WITHDRAWALS, Aggregate, judged_aggregates
from provalume.model.enums import PASSES
from provalume.model.events import Event, journal_order
from provalume.model.fold import rejudge
from provalume.model.index_keys import judgements_key, purposes_key
from provalume.model.rules import Case
from provalume.store.tables import Store


def fold_judgement(store: Store, verdict: Event) -> set[Aggregate]:
    """Fold the journal's last event onto the procedures that it judges, and return those done.

    The event must be on its lists already. What is not returned must be derived again.
    """
    if verdict.event_type not in VERDICTS or verdict.event_type in WITHDRAWALS:
        return set()
    named: dict[Aggregate, list[Event]] = defaultdict(list)
    for target in filter(None, map(store.event, set(verdict.targets))):
        for aggregate in judged_aggregates(verdict, target) if target.event_type in PASSES else ():
            named[aggregate].append(target)
    # One verdict may name thousands of passes, and is read once for all of them.
    event_at = cache(store.event_at)
    return {it for it, passes in named.items() if _fold(store, it, passes, event_at)}


def _fold(
    store: Store, aggregate: Aggregate, passes: list[Event], event_at: Callable[[int], Event]
) -> bool:
    def case_of(claim: Event) -> Case:
        naming = (event_at(n) for n, _ in store.notes(judgements_key(claim.event_id), -1))
        verdicts = [it for it in naming if aggregate in judged_aggregates(it, claim)]
        return Case(aggregate, claim, sorted(verdicts, key=journal_order), store.policy())

    live = store.live_memory(aggregate.key)
    leader = store.event(live.leader_id) if live else None
    if live is None or leader is None:
        return False
    has_purposes = store.linked_since(purposes_key(aggregate.key))
    memory = rejudge(live, case_of(leader), [*map(case_of, passes)], has_purposes=has_purposes)
    if memory:
        store.save([(aggregate.key, memory)])
    return memory is not None
