"""From a memory back to its events: each claim in it, with the verdicts on that claim."""

from provalume.errors import IntegrityError
from provalume.model.aggregates import Aggregate, own_aggregates
from provalume.model.enums import PASSES
from provalume.model.fold import generations, memory_id
from provalume.model.memories import Memory
from provalume.model.rules import Case
from provalume.store.tables import Store


def memories_in(store: Store, aggregate: Aggregate) -> list[list[Case]]:
    """An aggregate's claims, each with its judgements, grouped by the memory that they make."""
    return generations(aggregate, store.linked(aggregate.key), store.policy())


def aggregate_of(store: Store, memory: Memory) -> Aggregate:
    first = store.event(memory.source_event_ids[0])
    if first is None:
        raise _out_of_step()
    for aggregate in own_aggregates(first):
        if aggregate.memory_type is memory.memory_type:
            return aggregate
    raise _out_of_step()


def cases_of(store: Store, memory: Memory) -> list[Case]:
    """Every member of a memory, each with the verdicts that name it."""
    aggregate = aggregate_of(store, memory)
    for cases in memories_in(store, aggregate):
        if memory_id(cases[0]) == memory.memory_id:
            return cases
    raise _out_of_step()


def judged_cases_of(store: Store, memory: Memory) -> list[Case]:
    """As `cases_of`, but it may leave out passes that are not judged, leading or the last."""
    leader = store.event(memory.leader_id)
    aggregate = aggregate_of(store, memory)
    if leader is None or leader.event_type not in PASSES or aggregate.tally:
        return cases_of(store, memory)
    verdicts = list(store.linked_but(aggregate.key, PASSES))
    ids = {memory.source_event_ids[-1], *(it for verdict in verdicts for it in verdict.targets)}
    events = {leader, *verdicts, *filter(None, map(store.event, ids))}
    for cases in generations(aggregate, events, store.policy()):
        if any(it.claim == leader for it in cases):
            return cases
    raise _out_of_step()


def _out_of_step() -> IntegrityError:
    return IntegrityError("A memory does not match the journal: run `provalume audit`.")
