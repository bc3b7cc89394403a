import json
import shutil
import sqlite3
from contextlib import closing

import pytest
from blake3 import blake3

from provalume import IntegrityError, Provalume
from provalume.journal.admission import PendingEvent
from provalume.model.enums import Source
from provalume.store.writer import start_writer
from tests.support import TOKEN, fail, receive, records, scratch, succeed, tamper, trust


def test_the_chain_can_be_verified_from_its_specification_alone(pv):
    fail(pv), succeed(pv), pv.propose(text="Carts expire.")

    previous = "-"
    for seq, (header, body) in enumerate(records(pv), start=1):
        version, _, number, link, *_, body_hash = header.split(" ")[:10]
        assert (version, int(number), link) == ("1", seq, previous)
        assert blake3(b"provalume/1/body\n" + body.encode()).hexdigest() == body_hash
        previous = blake3(b"provalume/1/header\n" + header.encode()).hexdigest()
    assert previous == pv.status()["chain_head"]


def test_a_header_holds_no_free_text_and_equal_bodies_hash_apart(pv):
    first, second = (pv.record_fact(statement="Zebras.", branch="okapi") for _ in range(2))

    assert "Zebras" not in first.header
    assert "okapi" not in first.header
    assert first.payload_hash != second.payload_hash


def test_the_same_calls_give_the_same_bytes_with_the_clock_and_the_secret_fixed():
    def history():
        with scratch() as pv:
            pv._project.journal.clock = lambda: 1_700_000_000_000
            with pv._project.store.writing():
                start_writer(pv._project.store, b"k" * 32)
            fail(pv), succeed(pv), pv.record_decision(selected="pytest")
            return records(pv), pv.recall("pytest").digest().text

    assert history() == history()


@pytest.mark.parametrize(
    "statement",
    [
        "DELETE FROM events",
        "UPDATE events SET body = '{}'",
        "UPDATE events SET kind = 'x', body = NULL",
        "INSERT OR REPLACE INTO events SELECT n, id, lamport, kind, header, '{}', NULL FROM events",
    ],
)
def test_triggers_refuse_to_change_the_journal(tmp_path, statement):
    with Provalume.open(tmp_path / "m.db") as pv:
        fail(pv)
    with closing(sqlite3.connect(tmp_path / "m.db")) as raw, pytest.raises(sqlite3.IntegrityError):
        raw.execute(statement)


def test_an_erased_body_leaves_the_chain_whole_and_raises_no_trust(tmp_path):
    with Provalume.open(tmp_path / "m.db") as pv:
        fact = pv.record_fact(statement="Invoices go by fax.")
        gone = pv.record_fact(statement="A private detail.")
        verdict = pv.invalidate(fact.event_id, reason="Another private detail.")
        erased = (gone.event_id, verdict.event_id)
        pv._project.journal.append(PendingEvent("event.erased", Source.HUMAN, targets=erased))
        tamper(tmp_path / "m.db", "UPDATE events SET body = NULL WHERE n IN (2, 3)")
        pv.rebuild()

        assert pv.audit().ok
        assert trust(pv, fact) == "invalidated"
        assert pv.explain(gone.event_id) is None


def test_an_unknown_kind_is_kept_and_an_altered_body_is_not(pv):
    with scratch() as later:
        later._project.journal.append(PendingEvent("future.thing", Source.KERNEL, {"x": 1}))
        ((header, body),) = records(later)

    with pytest.raises(IntegrityError):
        receive(pv, [(header, json.dumps({"payload": {"x": 2}}))])
    assert receive(pv, [(header, body)] * 2) == 1
    assert [it.payload for it in pv.events(event_types=["future.thing"])] == [{"x": 1}]
    assert pv.audit().ok


def test_an_event_and_its_projections_commit_together(pv, monkeypatch):
    def crash(*_):
        raise RuntimeError

    with monkeypatch.context() as patched, pytest.raises(RuntimeError):
        patched.setattr("provalume.store.tables.Store.save", crash)
        fail(pv)

    assert pv.events() == []
    assert fail(pv).seq == 1


def test_a_repeated_event_id_records_nothing_twice(pv):
    assert fail(pv, event_id="job-1") == fail(pv, event_id="job-1")
    assert len(pv.events()) == 1


def write(path):
    with Provalume.open(path) as pv:
        event = fail(pv, excerpt=TOKEN)
        assert pv.audit().ok
        return event.writer, event.seq


def test_a_store_keeps_its_writer_when_reopened_or_moved(tmp_path):
    writer, _ = write(tmp_path / "a" / "m.db")
    (tmp_path / "a").rename(tmp_path / "b")

    assert write(tmp_path / "b" / "m.db") == (writer, 2)


def test_a_copied_store_continues_as_a_new_writer(tmp_path):
    writer, _ = write(tmp_path / "a" / "m.db")
    shutil.copytree(tmp_path / "a", tmp_path / "b")

    assert write(tmp_path / "b" / "m.db")[0] != writer
    assert write(tmp_path / "a" / "m.db") == (writer, 2)


def test_a_restored_database_continues_as_a_new_writer(tmp_path):
    path = tmp_path / "m.db"
    writer, _ = write(path)
    backup = path.read_bytes()
    write(path)
    path.write_bytes(backup)

    assert write(path)[0] != writer


def test_a_store_that_another_version_folded_is_folded_again(tmp_path):
    write(tmp_path / "m.db")
    tamper(
        tmp_path / "m.db", "UPDATE meta SET value = '0' WHERE name = 'fold'", "DROP TABLE lookups"
    )

    with Provalume.open(tmp_path / "m.db") as pv:
        assert pv.preflight(command="pytest").matched
