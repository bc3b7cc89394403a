"""What reads a store reads no more of it as it grows."""

from itertools import count

import pytest

from provalume.briefing import history, statements
from provalume.model.values import iso_time
from provalume.store.tables import Store
from tests.counting import calls_of, events_read
from tests.support import REDIS, fail, scratch, succeed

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


@pytest.mark.parametrize("run_of", [str, lambda _: "one huge run", lambda _: None])
def test_a_briefing_reads_no_more_once_its_bounds_are_reached(run_of, monkeypatch):
    monkeypatch.setattr(statements, "MOST_OF_A_KIND", 3)
    monkeypatch.setattr(history, "RECENT_RESULTS", 8)
    for listed in ("MEETINGS", "PREPARATIONS", "STEPS", "FOLLOWED"):
        monkeypatch.setattr(history, f"_MOST_{listed}", 8)

    def reads(bouts):
        with scratch() as pv:
            with pv._project.journal.writing():
                for bout in range(bouts):
                    fail(pv, excerpt=REDIS, run_id=run_of(bout))
                    succeed(pv, "pip install redis", run_id=run_of(bout))
                    succeed(pv, run_id=run_of(bout))
                    pv.record_fact(statement=f"Carts of kind {bout} expire.", source="human")
            with events_read() as events, calls_of(Store, "read_memory") as memories:
                assert "pip install redis" in pv.brief().text
            return events.call_count + memories.call_count

    assert reads(40) <= reads(10)
