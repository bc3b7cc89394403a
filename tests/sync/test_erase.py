import sqlite3
from contextlib import closing

import pytest

from provalume import PolicyViolation, ValidationError
from provalume.sync import erasure
from provalume.sync.tombstones import Tombstones
from tests.support import cli, cli_json, fail, succeed, trust
from tests.sync.team import REF

LEAK = "Zebulon Quaxworth"


def traces(stored):
    """The search index folds case and keeps stems, so look for those too."""
    return [it for it in (b"zebulon", b"quaxw") if it in stored.lower()]


def leak(clone):
    event = fail(clone.pv, f"bill --to '{LEAK}'", f"Error: no account for {LEAK}")
    clone.pv.preflight(command=f"bill --to '{LEAK}'")
    return event


@pytest.mark.parametrize("eraser", ["north", "south"])
def test_after_erase_and_a_sync_no_store_holds_a_byte_of_it(team, north, south, eraser):
    kept, event = north.fact("Totals are in cents"), leak(north)
    north.sync(), south.sync()
    south.pv.preflight(command=f"bill --to '{LEAK}'")
    assert traces(north.every_byte()) and traces(south.every_byte())
    first, second = (north, south) if eraser == "north" else (south, north)

    assert first.pv.erase(event.event_id, reason="a customer's name", actor="ops").needs_sync
    assert not traces(first.every_byte())
    first.sync()
    assert second.sync().erased
    for clone in (north, south):
        assert not traces(clone.every_byte())
        assert clone.pv.audit().ok and trust(clone.pv, kept) == "reviewed"
    assert not traces(team.reachable_bytes())
    tombstone = next(it for it in second.pv.events(event_types=["event.erased"]) if not it.private)
    assert (tombstone.signed_by, tombstone.payload["reason"]) == (eraser, "a customer's name")
    assert cli("audit", "--remote", "origin", cwd=north.path).returncode == 0


def test_a_writer_with_an_unknown_key_can_erase_its_own(stranger, south):
    event = leak(stranger)
    stranger.sync(), south.sync()
    stranger.pv.erase(event.event_id)
    stranger.sync()

    assert south.sync().ok and not traces(south.every_byte())


def test_neither_an_old_export_nor_an_old_ledger_brings_it_back(team, north, south, tmp_path):
    event = leak(north)
    north.sync(), south.sync()
    old = team.tip
    north.pv.export(tmp_path / "old")
    north.pv.erase(event.event_id)
    north.sync()

    for as_own in (False, True):
        assert north.pv.import_records(tmp_path / "old", as_own=as_own).ok
    assert not traces(north.every_byte())
    team.remote.git("update-ref", REF, old)
    north.sync(fetch_only=True)
    assert not traces(north.every_byte())
    north.sync()
    south.fact("A stale clone goes on working")
    assert south.sync().ok
    assert not traces(south.every_byte() + team.reachable_bytes())


def test_a_store_that_starts_from_an_old_export_loses_it_at_its_first_sync(north, south, tmp_path):
    event = leak(north)
    north.sync()
    north.pv.export(tmp_path / "old")
    north.pv.erase(event.event_id)
    north.sync()
    south.pv.import_records(tmp_path / "old")
    assert traces(south.every_byte())

    assert south.sync().ok and not traces(south.every_byte())


def test_matching_finds_every_event_that_holds_the_text_and_does_not_repeat_it(north):
    leak(north)
    north.pv.propose(text=f"Ask {LEAK.upper()}")
    north.pv.record_decision(selected="Refund", rationale=f"{LEAK} asked")
    succeed(north.pv, "make", task_id=f"call {LEAK}")
    kept = north.fact("Totals are in cents")
    north.pv.erase(matching=LEAK.lower(), reason=f"{LEAK} asked to be forgotten")

    assert not traces(north.every_byte())
    assert [it.memory_id for it in north.pv.memory_records()] == [kept.event_id]
    assert north.pv.audit().ok


def test_a_memorys_id_erases_all_its_events_and_another_events_only_that(pv):
    first, second, _ = fail(pv), fail(pv), fail(pv)

    assert pv.erase(second.event_id).event_ids == (second.event_id,)
    assert pv.memory_records()[0].content["occurrences"] == 2
    assert len(pv.erase(first.event_id).event_ids) == 2
    assert pv.memory_records() == []


def test_erasing_a_withdrawal_does_not_revive_what_it_withdrew(pv):
    fact = pv.record_fact(statement="Totals are in cents")
    pv.erase(pv.invalidate(fact.event_id, reason=LEAK).event_id)

    assert trust(pv, fact) == "invalidated"


def test_a_text_too_short_to_mean_anything_is_refused(pv):
    with pytest.raises(ValidationError, match="at least 4"):
        pv.erase(matching=" a ")


def test_a_reader_that_keeps_the_log_alive_is_reported_and_the_erasure_can_be_finished(north):
    event, store = leak(north), north.pv._project.store
    store.connection.execute("PRAGMA busy_timeout = 50")
    with closing(sqlite3.connect(store.path)) as reader:
        reader.execute("BEGIN").execute("SELECT count(*) FROM events").fetchall()
        assert "erase --finish" in north.pv.erase(event.event_id).notes[0]

    assert cli("erase", "--finish", cwd=north.path).returncode == 0
    assert not traces(north.every_byte())


def test_the_command_asks_first_and_refuses_an_agent(north):
    event, here = leak(north), {"cwd": north.path}
    unconfirmed = cli("erase", event.event_id[:8], **here)
    agent = cli("erase", event.event_id, "--yes", env={"CLAUDECODE": "1"}, **here)

    assert (unconfirmed.returncode, "add --yes" in unconfirmed.stderr) == (2, True)
    assert (agent.returncode, bool(traces(north.every_byte()))) == (1, True)
    assert cli_json("erase", "--matching", "-", "--yes", stdin=f"{LEAK}\n".encode(), **here)
    assert not traces(north.every_byte())
    assert cli("erase", "--matching", LEAK, "--yes", **here).returncode == 2


def test_erasing_a_submitted_draft_erases_its_private_copy_too(north):
    draft = north.pv.propose(text=f"Ask {LEAK}", agent="coder")
    north.pv.submit(draft.event_id, agent="coder")
    north.pv.erase(north.pv.memory_records()[0].memory_id)

    assert not traces(north.every_byte())


def test_matches_in_a_branchs_name_are_listed_apart(north):
    north.git("switch", "--quiet", "-c", "quaxworth-fix")
    leak(north), north.fact("Totals are in cents")

    asked = cli("erase", "--matching", "quaxworth", cwd=north.path).stderr
    in_text, _, in_metadata = asked.partition("Only in the metadata of 1 event (branch: 1)")
    assert "bill --to" in in_text and "cents" not in in_text and "cents" in in_metadata


def test_the_integration_branchs_name_is_refused_where_nobody_is_asked(north):
    north.fact("Totals are in cents")

    with pytest.raises(PolicyViolation, match="integration branch"):
        north.pv.erase(matching="MAIN")
    assert cli("erase", "--matching", "main", "--yes", cwd=north.path).returncode == 1
    assert north.texts() == ["Totals are in cents"]


def test_only_the_operator_puts_back_a_body_that_an_untrusted_key_blanked(
    north, south, stranger, monkeypatch
):
    kept = north.fact("Totals are in cents")
    north.sync(), stranger.sync()
    with monkeypatch.context() as unruly:
        unruly.setattr(erasure, "_check_right", lambda *_: None)
        unruly.setattr(Tombstones, "has_erased", lambda *_: True)
        stranger.pv.erase(kept.event_id)
        stranger.sync()
    here = {"cwd": north.path}

    assert "blanked 1 event" in cli("sync", **here).stdout
    assert "cents" in cli("sync", "--restore", "--dry-run", **here).stdout
    assert cli("sync", "--restore", env={"CLAUDECODE": "1"}, **here).returncode == 1
    assert not south.sync().ok and not south.pv.audit().ok

    assert "Put back the text of 1 event" in cli("sync", "--restore", **here).stdout
    assert south.sync().ok and south.pv.audit().ok and south.texts() == ["Totals are in cents"]
    stranger.sync()
    assert "blanked" not in cli("sync", **here).stdout
