"""What reads a store reads no more of it as it grows."""

from itertools import count

import pytest

from provalume.model.values import iso_time
from provalume.store.tables import Store
from tests.counting import calls_of, events_read
from tests.support import scratch, succeed

START_MS = 1_700_000_000_000


def store_of(size):
    pv, ticks = scratch(), count(START_MS, 1_000)
    pv._project.journal.clock = lambda: next(ticks)
    with pv._project.journal.writing():
        for number in range(size):
            pv.record_fact(statement=f"Carts of kind {number} expire.", source="human")
            succeed(pv)
    return pv


def test_status_takes_sqlite_no_more_steps_in_a_larger_store():
    def steps(size):
        with store_of(size) as pv:
            taken = count()
            pv._project.store.connection.set_progress_handler(lambda: next(taken) * 0, 1)
            assert pv.status()["events"] == 2 * size
            return next(taken)

    assert steps(100) < 1.2 * steps(10)


@pytest.mark.parametrize("counter", [events_read, lambda: calls_of(Store, "read_memory")])
def test_recall_as_of_a_time_reads_nothing_that_began_later(counter):
    def reads(size):
        with store_of(size) as pv, counter() as calls:
            assert len(pv.recall("carts", as_of=iso_time(START_MS))) == 1
            return calls.call_count

    assert reads(50) == reads(5)
