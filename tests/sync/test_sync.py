import shutil
import subprocess

import pytest

from provalume import ScopeError, ValidationError
from provalume.errors import PolicyViolation, RemoteError
from provalume.git.ledger import LedgerRef
from provalume.sync import publisher
from tests.support import PROGRAM, REDIS, Repo, cli, cli_json, fail, match, succeed, trust
from tests.sync.team import REF, Clone, Team


def test_a_failure_and_its_fix_reach_a_teammate(north, south):
    fail(north.pv, "pytest -n auto tests", REDIS)
    succeed(north.pv, "pytest -p no:xdist tests")

    assert north.sync().sent == 3
    assert south.sync().received == 3
    found = match(south.pv, "pytest -n auto tests")
    assert (found.trust_state, "no:xdist" in found.what_later_worked) == ("verified", True)
    assert south.pv.audit().ok


def test_a_sync_with_nothing_new_changes_nothing(team, north, south):
    assert (south.sync().sent, team.tip) == (0, "")
    north.fact("Totals are in cents")
    north.sync()
    tip = team.tip

    assert [it.sync().received for it in (north, south, south)] == [0, 2, 0]
    assert team.tip == tip


def test_sync_leaves_the_users_repository_as_it_was(north):
    def state():
        return north.git("for-each-ref"), north.git("status", "-s"), north.git("count-objects")

    north.fact("Totals are in cents")
    before = state()
    north.sync()

    assert state() == before


def test_drafts_and_bookkeeping_stay_home(team, north, south):
    fail(north.pv)
    north.pv.propose(text="A half-baked thought", agent="coder")
    north.pv.preflight(command="pytest", subsystem="locally-asked")
    north.fact("Totals are in cents")
    north.sync(), south.sync()

    for seen in (team.reachable_bytes(), south.every_byte()):
        assert (b"cents" in seen, b"half-baked" in seen, b"locally-a" in seen) == (
            True,
            False,
            False,
        )
    assert south.pv.audit().ok


def test_a_dry_run_lists_what_would_leave_and_fetch_only_sends_nothing(team, north, south):
    south.fact("Prices exclude tax")
    south.sync()
    tip, fact = team.tip, north.fact("Totals are in cents")
    north.pv.propose(text="A half-baked thought")

    assert north.sync(dry_run=True).outgoing == (fact,)
    assert north.sync(fetch_only=True).received == 2
    assert team.tip == tip
    assert "Totals are in cents" in cli("sync", "--dry-run", cwd=north.path).stdout
    north.sync()
    assert north.sync(dry_run=True).outgoing == ()


def test_two_corrections_of_one_fact_both_survive_as_a_disagreement(north, south):
    old = north.fact("The port is 80", subject="port")
    north.sync(), south.sync()
    north.pv.supersede(old.event_id, statement="The port is 8080")
    south.pv.supersede(old.event_id, statement="The port is 9090")
    north.fact("Carts expire"), south.fact("Totals are in cents")
    north.sync(), south.sync(), north.sync()
    merged = north.shared_state()
    south.sync(), north.sync()

    assert north.shared_state() == south.shared_state() == merged
    rivals = ["The port is 8080", "The port is 9090"]
    assert north.texts() == ["Carts expire", *rivals, "Totals are in cents"]
    for memory in north.pv.memory_records():
        assert bool(north.pv.explain(memory.memory_id).contradicts) is (memory.text in rivals)


def test_no_remote_and_an_unreachable_one_are_told_apart(repo, tracked, tmp_path):
    with pytest.raises(ValidationError, match="no remote named 'origin'"):
        tracked.sync()
    repo.git("remote", "add", "origin", tmp_path / "gone.git")
    with pytest.raises(RemoteError, match="origin cannot be reached"):
        tracked.sync()


def test_a_refused_push_says_why_and_loses_nothing(team, north, south):
    hook = team.remote.path / "hooks" / "pre-receive"
    hook.write_text("#!/bin/sh\necho no custom refs >&2\nexit 1\n")
    hook.chmod(0o755)
    north.fact("Totals are in cents")

    with pytest.raises(RemoteError, match="no custom refs"):
        north.sync()
    hook.unlink()
    assert (north.sync().sent, south.sync().received) == (2, 2)


def test_a_sync_that_dies_after_its_push_can_be_run_again(north, south, monkeypatch):
    push = LedgerRef.push

    def dying(*arguments, **options):
        push(*arguments, **options)
        raise KeyboardInterrupt

    north.fact("Totals are in cents")
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(LedgerRef, "push", dying)
        north.sync()

    assert north.sync().ok and south.sync().ok
    assert north.shared_state() == south.shared_state()


def test_the_projects_transport_settings_apply(team, north, south):
    north.git("config", "remote.origin.url", "shop:")
    north.git("config", f"url.{team.remote.path}.insteadOf", "shop:")
    south.git("config", "remote.origin.url", "../shop.git")
    north.fact("Totals are in cents")

    assert (north.sync().sent, south.sync().received) == (2, 2)


def test_one_data_repository_holds_several_projects_apart(team, north, south, tmp_path):
    data = Repo.create(tmp_path / "data").path
    (tmp_path / "other").mkdir()
    other = Team(tmp_path / "other").clone("blog")
    north.fact("Totals are in cents"), other.fact("Posts are in Markdown")
    north.sync(remote=data)

    with pytest.raises(ScopeError, match="--ledger NAME"):
        other.sync(remote=data)
    other.sync(remote=data, ledger="blog")
    with pytest.raises(ScopeError):
        south.sync(remote=data, ledger="blog")
    south.sync(remote=data)
    south.fact("Prices exclude tax")
    south.sync(), north.sync(), other.sync()
    assert (len(north.texts()), other.texts(), team.tip) == (2, ["Posts are in Markdown"], "")
    other.pv.close()


def test_any_clone_can_carry_the_whole_ledger_to_a_new_remote(team, north, south, tmp_path):
    north.fact("Totals are in cents")
    north.sync(), south.sync()
    data = Repo.create(tmp_path / "data")
    south.sync(remote=data.path)

    assert data.git("rev-parse", f"{REF}^{{tree}}") == team.remote.git(
        "rev-parse", f"{REF}^{{tree}}"
    )


def test_a_long_chain_is_cut_into_segments(team, north, south, monkeypatch):
    monkeypatch.setattr(publisher, "MOST_EVENTS", 3)
    for number in range(7):
        north.fact(f"Fact {number}")
    north.sync(), south.sync()

    assert len(team.segments()) == 4
    assert north.shared_state() == south.shared_state()


def test_a_secret_that_a_later_pattern_finds_stops_the_push(team, north):
    event = north.fact("The licence is ACME-12345678")
    north.pv.close()
    north.write({"provalume.toml": "[redaction]\npatterns = ['ACME-\\d{8}']\n"})

    with pytest.raises(PolicyViolation, match=f"erase {event.event_id[:12]}"):
        north.start().sync()
    north.pv.erase(event.event_id)
    assert north.sync().ok
    assert b"ACME-1234" not in team.reachable_bytes()


def test_eight_clones_that_push_at_once_lose_nothing(team):
    clones = [team.clone(f"clone-{number}") for number in range(8)]
    for number, clone in enumerate(clones):
        clone.fact(f"Fact {number}")
    running = [subprocess.Popen([*PROGRAM, "sync"], cwd=it.path) for it in clones]

    assert [it.wait() for it in running] == [0] * 8
    assert clones[0].sync().ok
    assert clones[0].texts() == [f"Fact {number}" for number in range(8)]


@pytest.mark.parametrize("synced_before", [False, True])
@pytest.mark.parametrize("copy_first", [False, True])
@pytest.mark.parametrize("name", ["north", "stranger"])
def test_a_copied_store_loses_nothing(team, south, name, copy_first, synced_before):
    original = team.clone(name)
    original.fact("Early")
    synced_before and original.sync()
    original.fact("Before the copy")
    shutil.copytree(original.path, team.folder / "copy")
    copy = Clone(team.folder / "copy").start()
    team.clones.append(copy)
    original.fact("In the original"), copy.fact("In the copy")
    order = (copy, original) if copy_first else (original, copy)

    assert all(it.sync().ok for it in (*order, south, *order))
    assert len(south.texts()) == 4
    assert south.texts() == copy.texts() == original.texts()
    assert all(it.pv.audit().ok for it in (south, copy, original))


def test_a_restored_store_gets_its_own_later_events_back_with_their_trust(team, stranger, south):
    store = stranger.path / ".provalume"
    stranger.fact("Early")
    stranger.sync()
    shutil.copytree(store, team.folder / "backup")
    stranger.pv.propose(text="A draft that the backup lacks")
    lost = stranger.fact("After the backup")
    stranger.sync()
    stranger.pv.close()
    shutil.rmtree(store)
    shutil.copytree(team.folder / "backup", store)
    stranger.start().fact("After the restore")

    assert stranger.sync().ok and south.sync().ok
    assert len(stranger.texts()) == len(south.texts()) == 3
    assert trust(stranger.pv, lost) == "reviewed"
    assert stranger.pv.audit().ok


def test_an_agent_may_sync_but_not_choose_where_to(north, tmp_path):
    north.fact("Totals are in cents")
    shell = {"cwd": north.path, "env": {"CLAUDECODE": "1"}}
    refused = cli("sync", "--remote", Repo.create(tmp_path / "elsewhere").path, **shell)

    assert (refused.returncode, "only an operator" in refused.stderr) == (1, True)
    assert cli_json("sync", **shell)["sent"] == 2
