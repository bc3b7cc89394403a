import random
import signal
import sqlite3
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress

import pytest

from provalume import Provalume, StoreError
from provalume.store.tables import Store
from tests.support import fail

WRITER = """
import sys
from provalume import Provalume
import provalume._event_routes, provalume.store.schema
print("ready", flush=True)
sys.stdin.readline()
pv = Provalume.open(use_git=False)
for index in range(int(sys.argv[2])):
    event = pv.record_verification(
        command=f"make {sys.argv[1]}", passed=False, excerpt=f"error: no rule for part{index}"
    )
    print(event.event_id, flush=True)
"""


def start_together(names, events):
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    writers = [
        subprocess.Popen([sys.executable, "-c", WRITER, name, str(events)], **pipes)
        for name in names
    ]
    assert [writer.stdout.readline() for writer in writers] == ["ready\n"] * len(names)
    for writer in writers:
        writer.stdin.close()
    return writers


def test_sixteen_processes_that_open_a_new_store_at_once_lose_nothing(repo):
    writers = start_together([f"w{index}" for index in range(16)], 50)
    acknowledged = [line.strip() for writer in writers for line in writer.stdout]

    assert [writer.wait() for writer in writers] == [0] * 16
    with Provalume.open() as pv:
        events = pv.events(limit=1000)
        assert sorted(event.event_id for event in events) == sorted(acknowledged)
        assert [event.seq for event in events] == list(range(1, 801))
        assert pv.status()["memories_by_type"] == {"gotcha": 800}
        assert pv.audit().findings == ()
    assert repo.git("status", "--porcelain") == ""


def test_writers_killed_at_any_moment_lose_nothing_that_was_acknowledged():
    chance, acknowledged = random.Random(7), set()
    for turn in range(5):
        writers = start_together([f"w{turn}x{index}" for index in range(4)], 10**6)
        time.sleep(chance.uniform(0, 0.05) if turn == 0 else chance.uniform(0.3, 0.6))
        for writer in writers:
            writer.send_signal(signal.SIGKILL)
            acknowledged.update(line[:-1] for line in writer.stdout if line.endswith("\n"))
            writer.wait()

    with Provalume.open() as pv:
        stored = {event.event_id for event in pv.events(limit=10**6)}
        assert acknowledged
        assert acknowledged <= stored
        assert {memory.memory_id for memory in pv.memory_records(limit=10**6)} == stored
        assert pv.audit().findings == ()


def test_threads_may_share_one_object(tmp_path):
    with Provalume.open(tmp_path / "m.db") as pv:

        def work(index):
            fail(pv, f"make part{index % 4}")
            return pv.preflight(command=f"make part{index % 4}").matched and bool(pv.recall("make"))

        with ThreadPoolExecutor(8) as pool:
            assert all(pool.map(work, range(80)))
        assert sum(it.content["occurrences"] for it in pv.memory_records()) == 80
        assert pv.audit().ok


@pytest.mark.parametrize("others_commit", [True, False])
def test_a_writer_waits_on_only_while_others_commit(tmp_path, monkeypatch, others_commit):
    monkeypatch.setattr("provalume.store.database.LOCK_WAIT_SECONDS", 0.01)
    path, races = tmp_path / "m.db", []
    with closing(Store(path, wait=0.01)) as store, closing(sqlite3.connect(path)) as rival:

        def win_three_races(statement):
            if statement == "BEGIN IMMEDIATE":
                races.append(statement)
                rival.commit() if others_commit else None
                if len(races) <= 3:
                    rival.execute("INSERT INTO meta VALUES (?, '')", (len(races),))

        rival.execute("INSERT INTO meta VALUES ('first', '')")
        store.connection.set_trace_callback(win_three_races)
        with suppress(StoreError), store.writing():
            races.append("won")

    assert (len(races), races[-1] == "won") == ((5, True) if others_commit else (1, False))
