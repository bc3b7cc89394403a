"""A damaged store is never called sound, and the way back that `doctor` names works."""

import random
import re
import shutil
import sqlite3
import traceback
from collections import Counter
from contextlib import closing

import pytest

from provalume import IntegrityError, Provalume
from tests.stress.harness import LEAK, command, copy_of, fill, opened, remedies, scaled, state
from tests.support import fail, records, stored_bytes, tamper, trust
from tests.sync.team import Team

PAGE = 4096


@pytest.fixture
def stored(tmp_path):
    with opened(tmp_path / "start" / "m.db") as pv:
        fill(pv, 8)
    return tmp_path / "start" / "m.db"


def flip(path, at, bit=0):
    raw = bytearray(path.read_bytes())
    raw[at] ^= 1 << bit
    path.write_bytes(raw)


def follow_doctor(path):
    """Do as `doctor` says, once. Returns the command, and its exit status."""
    for asked in (["status"], ["recall", "totals"], ["audit"]):
        done = command(*asked, "--db", path)
        assert done.err.count("\n") <= 1 and (done.status == 0 or done.out or done.err)
    advice = " ".join(remedies(path).values())
    if not advice:
        return "harmless", 0
    named = re.search(r"`provalume (recover|rebuild|erase --finish)`", advice)
    assert named, advice
    done = command(*named[1].split(), "--db", path)
    assert remedies(path) == {}, done
    return named[1], done.status


def each_damaged(stored, times, damage):
    chance, outcomes, failures, before = random.Random(9), Counter(), [], state(stored)
    for _ in range(times):
        path = copy_of(stored.parent) / stored.name
        where = damage(path, chance)
        try:
            way, status = follow_doctor(path)
            after = state(path)
            # Whatever is left is an earlier state of the store, and a loss is never kept quiet.
            assert after[0] == before[0][: len(after[0])]
            assert after == before or status == 1
            with opened(path) as pv:
                fail(pv)
        except Exception as error:
            failures.append(f"{path} at {where}: {traceback.format_exception(error)[-2:]}"[:700])
            continue
        outcomes[way + ("" if after == before else ", with a loss")] += 1
        shutil.rmtree(path.parent)
    print(f"{times} stores: {dict(outcomes)}")
    assert not failures, "\n".join(failures)


def test_a_flipped_bit_is_harmless_or_found_and_mended(stored):
    # Much of a file is empty space, where a flip would prove nothing.
    used = [at for at, byte in enumerate(stored.read_bytes()) if byte]

    def damage(path, chance):
        flip(path, at := chance.choice(used), bit := chance.randrange(8))
        return at, bit

    each_damaged(stored, scaled(5, 400), damage)


def test_a_truncated_store_is_found_and_what_is_left_is_kept(stored):
    def damage(path, chance):
        size = chance.randrange(stored.stat().st_size - PAGE)
        path.write_bytes(stored.read_bytes()[: size - size % chance.choice((1, PAGE))])
        return size

    each_damaged(stored, scaled(2, 100), damage)


def test_a_lost_page_is_found_and_what_is_left_is_kept(stored):
    def damage(path, chance):
        with path.open("r+b") as file:
            file.seek(at := chance.randrange(0, stored.stat().st_size, PAGE))
            file.write(chance.choice((bytes, chance.randbytes))(PAGE))
        return at

    each_damaged(stored, scaled(2, 100), damage)


@pytest.mark.parametrize(
    "place", [b"SQLite format", b"PVLM", b"no rule for piece3", b" fact.observed "]
)
def test_one_flipped_bit_in_the_files_header_or_in_an_event_loses_nothing(stored, place):
    before, raw = state(stored), stored.read_bytes()
    start = raw.index(before[0][12][1].encode()) if b"piece" in place else 0
    flip(stored, raw.index(place, start) + 2)

    assert follow_doctor(stored) == ("recover", 0)
    assert state(stored) == before


def test_an_emptied_store_is_not_taken_for_a_new_one_but_a_deleted_one_is(stored):
    stored.write_bytes(b"")
    with pytest.raises(IntegrityError, match="emptied"):
        opened(stored)

    stored.unlink()
    assert state(stored)[0] == []


def test_a_memory_that_differs_from_the_journal_is_mended_by_a_rebuild(stored):
    before = state(stored)
    tamper(stored, "UPDATE memories SET document = replace(document, 'cents', 'euros')")

    assert follow_doctor(stored) == ("rebuild", 0)
    assert state(stored) == before


def test_doctor_does_not_call_sound_what_it_has_not_checked(stored, monkeypatch):
    monkeypatch.setattr("provalume.audit.doctor._MOST_AUDITED", 5)
    said = command("doctor", "--db", stored).out

    assert "sound" not in said and "hashes not checked" in said


def test_a_backup_fills_a_gap_and_the_events_behind_it_follow(stored, tmp_path):
    with opened(stored) as pv:
        fact = pv.record_fact(statement="Prices exclude tax")
        fail(pv, "make lost")
        pv.export(tmp_path / "backup")
        pv.invalidate(fact.event_id, reason="wrong")
    before = state(stored)
    tamper(stored, "UPDATE events SET body = '{}' WHERE instr(body, 'make lost')")

    done = command("recover", "--db", stored)
    assert done.status == 1 and f"counts again, as {fact.event_id[:12]} did" in done.err
    assert command("import", tmp_path / "backup", "--as-own", "--db", stored).status == 0
    assert command("recover", "--db", stored).status == 0
    assert state(stored) == before


def test_the_team_gives_back_what_was_published_and_no_chain_forks(tmp_path):
    with closing(Team(tmp_path, ("north", "south"))) as team:
        north, south = team.clone("north"), team.clone("south")
        fact, path = north.fact("Totals are in cents"), north.pv._project.store.path
        north.sync()
        north.pv.close()
        path.write_bytes(b"\0" * PAGE)

        assert command("recover", "--db", path).status == 1
        north.start(team.keys["north"]).fact("Prices exclude tax")
        assert north.sync().ok and south.sync().ok
        assert north.texts() == south.texts() == ["Prices exclude tax", "Totals are in cents"]
        assert trust(north.pv, fact) == "reviewed" and north.pv.audit().ok


def test_an_erasure_outlasts_the_loss_of_its_tombstone_and_reaches_the_old_files(stored, tmp_path):
    with opened(stored) as pv:
        leaked, later = pv.record_fact(statement=f"Ask {LEAK}"), fail(pv, "call Yolanda")
        pv.export(tmp_path / "backup")
        pv.erase(leaked.event_id)
    tamper(stored, "DELETE FROM events WHERE kind = 'event.erased'")

    assert follow_doctor(stored) == ("recover", 1)
    with opened(stored) as pv:
        pv.import_records(tmp_path / "backup", as_own=True)
        assert not any(LEAK in (body or "") for _, body in records(pv))
        pv.erase(later.event_id)
    assert b"Yolanda" not in stored_bytes(stored.parent)


def test_recovery_lifts_no_one_elses_word(stored, tmp_path):
    with opened(stored) as pv:
        pv.export(tmp_path / "theirs")
    with Provalume.open(path := tmp_path / "other.db", project_id=pv.project_id) as other:
        other.import_records(tmp_path / "theirs")
    before = state(path)
    tamper(path, "UPDATE events SET origin = 'unsignee'")

    assert command("recover", "--db", path).status == 0
    assert state(path) == before


def test_recovery_leaves_alone_a_store_in_use_or_of_a_later_format_and_refuses_an_agent(
    stored, monkeypatch
):
    with opened(stored):
        assert "Another process" in command("recover", "--db", stored).err
    with closing(sqlite3.connect(stored)) as raw:
        raw.execute("PRAGMA user_version = 2")
    assert "upgrade Provalume" in command("recover", "--db", stored).err
    monkeypatch.setenv("CLAUDECODE", "1")
    assert "agent" in command("recover", "--db", stored).err
    assert not stored.with_name("m.db-damaged").exists()


def test_a_store_with_a_damaged_format_number_can_be_set_aside_by_hand(stored):
    before, folder = state(stored), stored.with_name("m.db-damaged") / "0001"
    flip(stored, 63, 1)
    folder.mkdir(parents=True)
    stored.rename(folder / "store")

    assert command("recover", "--db", stored).status == 0
    assert state(stored) == before
