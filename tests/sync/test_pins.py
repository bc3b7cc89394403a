import json
import os

import pytest

from provalume.sync.pins import pin, read_pins
from tests.support import TOKEN, cli, cli_json, tamper
from tests.sync.team import REF
from tests.sync.test_bad_segments import fact, forged


def pins_of(clone, **options):
    pin(clone.pv._project, accept_forks=False, **options)
    return read_pins((clone.path / "provalume.lock").read_bytes())


@pytest.fixture
def pinned(team, north):
    """Two segments, pinned on main. Returns the ledger's tip between them."""
    north.fact("Totals are in cents"), north.fact("Prices exclude tax")
    north.sync()
    earlier = team.tip
    north.fact("Ships on Mondays")
    north.sync()
    pins_of(north)
    north.land()
    return earlier


def in_ci(team, branch="main", *arguments):
    job = team.checkout(f"ci-{os.urandom(3).hex()}", "--depth=1", "--branch", branch)
    done = cli("audit", "--remote", "origin", "--json", *arguments, cwd=job.path)
    assert not (job.path / ".provalume").exists() and not job.git("status", "--short")
    return done.returncode, json.loads(done.stdout)["summary"] if done.stdout else done.stderr


def proposed(clone, branch, files=None):
    clone.switch(branch, create=True)
    clone.commit(files)
    clone.git("push", "--quiet", "origin", branch)
    clone.switch("main")


def test_a_fresh_shallow_clone_audits_the_ledger_without_a_store(team, pinned):
    status, summary = in_ci(team, "main", "--strict")

    assert (status, summary.startswith("Audit passed")) == (0, True)


def test_no_ledger_is_nothing_to_audit_and_no_pins_is_a_warning(team, north):
    assert in_ci(team)[0] == 2
    north.fact("Totals are in cents")
    north.sync()

    assert [in_ci(team, "main", *it)[0] for it in ((), ("--strict",))] == [0, 1]


@pytest.mark.parametrize("fault", ["edited", "dropped", "reordered", "first lost", "last lost"])
def test_a_changed_ledger_fails_the_audit(team, pinned, fault):
    with team.tampering() as files:
        first, last = (files / it for it in team.segments())
        lines = first.read_text().splitlines(keepends=True)
        changed = {
            "edited": [it.replace("cents", "euros") for it in lines],
            "dropped": lines[:2] + lines[3:],
            "reordered": [lines[0], lines[2], lines[1], *lines[3:]],
        }
        if fault in changed:
            first.write_text("".join(changed[fault]))
        else:
            (first if fault == "first lost" else last).unlink()

    assert in_ci(team)[0] == 1


@pytest.mark.parametrize("deleted", [False, True])
def test_a_rolled_back_ledger_fails_the_audit_until_a_clone_restores_it(
    team, north, pinned, deleted
):
    team.remote.git("update-ref", *(("-d", REF) if deleted else (REF, pinned)))
    status, summary = in_ci(team)

    assert (status, "is pinned, but the ledger lacks it" in summary) == (1, True)
    north.sync()
    assert in_ci(team)[0] == 0


def test_a_fork_keeps_both_sides_and_fails_audits_until_both_are_pinned(team, north, south, pinned):
    before_the_last = north.pv.events(event_types=["writer.joined"])[0]
    with team.tampering() as files:
        forged(files, team.keys["north"], fact("Ships on Fridays"), after=before_the_last)
    south.pull()

    assert "forks at number" in in_ci(team)[1]
    assert "forks at number" in south.sync().faults[0]
    assert not north.sync().ok and not north.pv.audit().ok
    assert north.shared_state() == south.shared_state() and len(south.texts()) == 4
    assert cli("pin", cwd=north.path).returncode == 1
    cli_json("pin", "--accept-forks", cwd=north.path)
    north.fact("Life goes on")
    assert north.sync().ok and len(pins_of(north)) == 3
    north.land()
    assert north.pv.audit().ok and in_ci(team)[0] == 0


def test_a_secret_in_the_ledger_fails_the_audit(team, pinned):
    with team.tampering() as files:
        forged(files, team.keys["south"], fact(f"The token is {TOKEN}"))
    status, summary = in_ci(team)

    assert (status, "credential_scan" in summary, TOKEN in summary) == (1, True, False)


def test_pins_never_shrink_or_vanish_against_the_base(team, north, pinned):
    (now,) = pins_of(north)
    earlier = next(it for it in north.pv.events() if it.seq == now.seq - 1)
    proposed(north, "vanish", {"provalume.lock": None})
    proposed(
        north, "shrink", {"provalume.lock": f"{now.writer} {earlier.seq} {earlier.event_id}\n"}
    )

    for branch in ("vanish", "shrink"):
        status, summary = in_ci(team, branch)
        assert (status, "has lost or lowered 1 pin" in summary) == (1, True)
    north.switch("vanish")
    assert "has lost or lowered" in north.pv.audit().summary()


def test_a_branch_that_is_only_behind_its_base_passes(team, north, pinned):
    proposed(north, "old", {"cart.py": "total = 2\n"})
    north.fact("Later")
    north.sync()
    pins_of(north)
    north.land()

    assert in_ci(team, "old")[0] == 0


def test_a_branch_cannot_enrol_its_own_key_for_the_audit(team, north, stranger, pinned):
    stranger.pull()
    stranger.pv.record_decision(selected="Use Redis")
    stranger.sync()
    cli_json("enrol", cwd=stranger.path)
    proposed(stranger, "master")
    job = team.checkout("job", "--depth=1", "--branch", "master")
    report = cli_json("audit", "--remote", "origin", cwd=job.path)

    assert report["stats"]["memories_by_trust"] == {"observed": 1, "reviewed": 3}


@pytest.mark.parametrize("attributes", [True, False])
def test_two_branches_pins_merge_without_a_conflict(team, north, pinned, attributes):
    """A host may ignore merge drivers. Then different writers' lines must keep apart alone."""
    from provalume.sync.pins import Pin, _lock_file

    (start,) = pins_of(north)
    north.commit({} if attributes else {".gitattributes": None})
    writers = [start.writer] * 2 if attributes else ["0" * 16, "f" * 16]
    ours, theirs = (Pin(it, 90 + n, str(n) * 64) for n, it in enumerate(writers))
    kept = set() if attributes else {start}
    proposed(north, "theirs", {"provalume.lock": _lock_file(kept | {theirs})})
    north.commit({"provalume.lock": _lock_file(kept | {ours})})
    north.git("merge", "--quiet", "--no-edit", "theirs")

    assert read_pins((north.path / "provalume.lock").read_bytes()) == kept | {ours, theirs}


def test_a_local_audit_sees_a_store_cut_short_by_its_pins(repo, tracked):
    tracked.record_fact(statement="Totals are in cents")
    tracked.record_event("commit.recorded")
    cli_json("pin")
    assert cli("audit", "--strict").returncode == 0
    store = repo.path / ".provalume" / "provalume.db"
    tamper(store, "DELETE FROM events WHERE kind = 'commit.recorded'", "DELETE FROM heads")
    tracked.rebuild()

    assert "this store has lost it" in tracked.audit().summary()


def test_a_teammates_pin_is_only_a_warning_until_the_next_sync(south, pinned):
    south.pull()
    south.fact("Mine")
    report = south.pv.audit()

    assert (report.ok, "provalume sync" in report.warnings[0].message) == (True, True)
    south.sync()
    assert not south.pv.audit().findings


def test_a_lock_file_reads_the_same_however_it_was_saved(north, pinned):
    raw = (north.path / "provalume.lock").read_bytes()

    assert read_pins(b"\xef\xbb\xbf" + raw.replace(b"\n", b"\r\n\r\n")) == read_pins(raw) != set()


def test_a_linked_lock_file_is_never_written_through(north, pinned, tmp_path):
    (north.path / "provalume.lock").unlink()
    (north.path / "provalume.lock").symlink_to(tmp_path / "outside")

    assert cli("pin", cwd=north.path).returncode == 2
    assert not (tmp_path / "outside").exists()


def test_a_rollback_is_annotated_in_a_shallow_clone(team, pinned):
    job = team.checkout("job", "--depth=1", "--no-tags")
    job.git("switch", "--quiet", "--detach")

    def play():
        arguments = "audit", "--remote", "origin", "--strict"
        return cli(*arguments, cwd=job.path, env={"GITHUB_ACTIONS": "true"})

    assert play().returncode == 0
    team.remote.git("update-ref", REF, pinned)
    done = play()
    assert done.returncode == 1
    assert "\n::error title=Provalume pins,file=provalume.lock::Event number" in done.stdout
