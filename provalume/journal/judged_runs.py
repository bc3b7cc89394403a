"""Folding a review or a landing of some passes, without reading their command's other runs."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from functools import cache, partial
from itertools import islice, takewhile

from provalume.model.aggregates import (
    VERDICTS,
    WITHDRAWALS,
    Aggregate,
    judged_aggregates,
    own_aggregates,
)
from provalume.model.enums import PASSES, TrustState, rung
from provalume.model.events import Event, journal_order
from provalume.model.fold import case_merit, merit, rejudge
from provalume.model.index_keys import judgements_key, purposes_key
from provalume.model.rules import Case, withdrawal
from provalume.store.tables import Store

# So many events before a leader are tried first, as the passes of one branch tend to fare alike.
_NEARBY = 30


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
    live = store.live_memory(aggregate.key)
    leader = store.event(live.leader_id) if live else None
    if live is None or leader is None:
        return False
    judged = partial(case_of, store, aggregate, event_at=event_at)
    leaders = [judged(leader)]
    if case_merit(leaders[0]) < merit(live):
        leaders += _successors(store, leaders[0], merit(live), judged)
    stated = next(store.linked_newest(purposes_key(aggregate.key)), None)
    memory = rejudge(live, leaders, [*map(judged, passes)], stated.lamport if stated else None)
    if memory:
        store.save([(aggregate.key, memory)])
    return memory is not None


def case_of(
    store: Store, aggregate: Aggregate, claim: Event, event_at: Callable[[int], Event] | None = None
) -> Case:
    """A pass, or a member of a tally, with the verdicts that name it."""
    rows = (n for n, _ in store.notes(judgements_key(claim.event_id), -1))
    naming = map(event_at or store.event_at, rows)
    verdicts = [it for it in naming if aggregate in judged_aggregates(it, claim)]
    return Case(aggregate, claim, sorted(verdicts, key=journal_order), store.policy())


def _successors(
    store: Store, fallen: Case, lost: tuple[int, int], judged: Callable[[Event], Case]
) -> list[Case]:
    """The members that may lead in place of one that has fallen from the merit `lost`."""
    aggregate, key = fallen.aggregate, fallen.aggregate.key

    def standing(events: Iterable[Event]) -> Iterator[Case]:
        cases = (judged(it) for it in events if aggregate in own_aggregates(it))
        return (it for it in cases if not withdrawal(it) and not it.was_submitted)

    # No other member had more merit, and no later one had as much.
    nearby = islice(store.linked_until(key, fallen.claim.lamport), _NEARBY)
    if equal := next((it for it in standing(nearby) if case_merit(it) == lost), None):
        return [*standing(_alongside(store, equal))]
    named = {it for verdict in store.linked_but(key, PASSES) for it in verdict.targets}
    found = [*standing(filter(None, map(store.event, named)))]
    # That is the most that a pass can have with no verdict.
    ceiling = min(lost[0], rung(TrustState.VERIFIED)), 0
    if max(map(case_merit, found), default=ceiling) <= ceiling:
        for case in standing(store.linked_newest(key)):
            found.append(case)
            if case_merit(case) >= ceiling:
                return [*found, *standing(_alongside(store, case))]
    return found


def _alongside(store: Store, case: Case) -> Iterator[Event]:
    """The events of its aggregate that share a member's Lamport time, as teammates' may."""
    lamport = case.claim.lamport
    return takewhile(
        lambda it: it.lamport == lamport, store.linked_until(case.aggregate.key, lamport)
    )
