import json
import subprocess
import sys
from pathlib import Path

import pytest

from provalume import PolicyViolation, Provalume, ScopeError, SignatureError
from provalume.store.inspection import dump
from tests.support import cli, cli_json, fail, scratch, stored_bytes, succeed, trust


@pytest.fixture
def backup(team, north, south, stranger):
    """An export of `north`, with trusted, untrusted, private, withdrawn and erased events."""
    south.pv.record_decision(selected="Use Postgres"), succeed(stranger.pv, "make")
    south.sync(), stranger.sync()
    fail(north.pv), north.pv.propose(text="A half-baked thought")
    north.pv.invalidate(north.fact("The port is 80").event_id)
    north.pv.erase(north.fact("A leak").event_id)
    north.fact("Größe: 数据库")
    north.sync()
    return Path(north.pv.export(team.folder / "backup", signer=True).directory)


@pytest.fixture
def small(pv, tmp_path):
    for number in range(3):
        pv.record_fact(statement=f"Fact {number}", source="human")
    return Path(pv.export(tmp_path / "small").directory)


def states(pv):
    return {
        it.text: it.trust_state
        for it in pv.memory_records(include_terminal=True, current_only=False)
    }


def edit(path, change):
    path.write_bytes(b"".join(change(path.read_bytes().splitlines(keepends=True))))


def verified_independently(folder):
    script = Path(__file__).with_name("verify_export.py")
    return subprocess.run([sys.executable, script, folder], capture_output=True).returncode == 0


def test_restoring_ones_own_export_gives_back_the_same_states(north, backup):
    with scratch() as restored:
        assert restored.import_records(backup, as_own=True).ok
        assert dump(restored._project.store) == dump(north.pv._project.store)
        assert restored.audit().ok
        assert restored.import_records(backup, as_own=True).accepted == 0


def test_a_restored_clone_goes_on_syncing(team, north, south, backup):
    again = team.clone("again", team.keys["north"])
    again.pv.import_records(backup, as_own=True)
    again.fact("After the restore")

    assert again.sync().ok and south.sync().ok
    assert "After the restore" in south.texts()


def test_anyone_elses_export_carries_no_trust_and_no_drafts(team, backup):
    other = team.clone("other")
    assert other.pv.import_records(backup).ok

    assert set(states(other.pv).values()) == {"observed", "invalidated"}
    assert b"half-baked" not in other.every_byte()
    assert other.pv.audit().ok and other.sync().ok
    assert states(other.pv)["Größe: 数据库"] == "reviewed"


def test_the_same_store_exports_the_same_bytes(north, backup, tmp_path):
    north.pv.export(tmp_path / "again", signer=True)

    for file in backup.iterdir():
        assert file.read_bytes() == (tmp_path / "again" / file.name).read_bytes()


def test_a_script_that_knows_only_the_format_verifies_an_export(backup):
    assert verified_independently(backup)
    edit(backup / "events.jsonl", lambda lines: lines[:-1])
    assert not verified_independently(backup)


def test_a_missing_line_shows_even_at_the_end(small):
    edit(small / "events.jsonl", lambda lines: lines[:-1])
    with scratch() as other:
        result = other.import_records(small)

    assert (result.ok, result.accepted) == (False, 2)
    assert "the manifest says 3" in result.rejected[0].reason


@pytest.mark.parametrize(
    "damage",
    [
        lambda line: line.replace(b"Fact 1", b"Fact 9"),
        lambda line: line.replace(b" human ", b" kernel "),
        lambda line: b"[1]\n",
        lambda line: b"\xff" + line,
        lambda line: b" " * 10 + b"x" * (9 << 20) + b"\n",
    ],
)
def test_a_bad_line_is_named_and_other_writers_still_arrive(pv, tmp_path, small, damage):
    with scratch() as second:
        second.import_records(small, as_own=True)
        second.record_fact(statement="From another writer")
        second.export(tmp_path / "both")
    edit(tmp_path / "both" / "events.jsonl", lambda it: [it[0], damage(it[1]), *it[2:]])
    with scratch() as other:
        result = other.import_records(tmp_path / "both")

        assert [it.line for it in result.rejected] == [0, 2, 0]
        assert sorted(states(other)) == ["Fact 0", "From another writer"]
        assert other.audit().ok


def test_an_export_imports_the_same_however_it_was_saved(pv, small):
    for file in small.iterdir():
        file.write_bytes(b"\xef\xbb\xbf" + file.read_bytes().replace(b"\n", b"\r\n\r\n"))
    with scratch() as other:
        assert other.import_records(small, as_own=True).ok
        assert states(other) == states(pv)


def test_a_signature_is_checked_and_can_be_required(team, south, stranger, backup):
    assert south.pv.import_records(backup, require_signature=True, apply=False).ok
    stranger.pv.export(team.folder / "theirs", signer=True)
    with pytest.raises(SignatureError, match="not in allowed_signers"):
        south.pv.import_records(team.folder / "theirs", require_signature=True)
    edit(backup / "events.jsonl", lambda lines: lines[:-1])
    with pytest.raises(SignatureError, match="not as it was signed"):
        south.pv.import_records(backup)
    edit(backup / "manifest.json", lambda lines: [lines[0].replace(b"north", b"south")])
    with pytest.raises(SignatureError, match="does not verify"):
        south.pv.import_records(backup)


def test_a_dry_run_stores_nothing(small):
    with scratch() as other:
        assert other.import_records(small, apply=False).accepted == 3
        assert other.events() == []


def test_another_projects_export_is_refused_unless_allowed(small):
    with Provalume.open(":memory:", project_id="blog", use_git=False) as blog:
        with pytest.raises(ScopeError):
            blog.import_records(small)
        result = blog.import_records(small, allow_foreign_project=True)
        assert [trust(blog, it) for it in result.events] == ["observed"] * 3


def test_an_export_cannot_carry_on_this_stores_chain(pv, small, tmp_path):
    with scratch() as earlier:
        edit(small / "events.jsonl", lambda lines: lines[:2])
        earlier.import_records(small, as_own=True)
        pv.export(tmp_path / "later")

        assert "own chain" in earlier.import_records(tmp_path / "later").conflicts[0].reason


def test_a_secret_refuses_the_export_and_leaves_nothing(repo, tracked, tmp_path):
    tracked.record_fact(statement="The licence is ACME-12345678")
    repo.write({"provalume.toml": "[redaction]\npatterns = ['ACME-\\d{8}']\n"})

    with repo.open() as stricter, pytest.raises(PolicyViolation, match="Nothing was exported"):
        stricter.export(tmp_path / "out")
    assert stored_bytes(tmp_path / "out") == b""


def test_the_commands_round_trip_and_only_an_operator_vouches(repo, tracked, tmp_path):
    tracked.record_decision(selected="Use Postgres")
    out, db = tmp_path / "out", ("--db", tmp_path / "new.db")
    exported = cli_json("export", "--out", out)
    refused = cli("import", out, "--as-own", *db, env={"CLAUDECODE": "1"})

    assert (exported["events"], exported["memories"], exported["transitions"]) == (1, 1, 4)
    assert (refused.returncode, db[1].exists()) == (1, False)
    assert cli_json("replay", out, "--as-own", *db)["memories"] == 1
    assert cli_json("import", out, *db)["duplicates"] == 1
    assert json.loads((out / "memories.jsonl").read_text())["trust_state"] == "integrated"
