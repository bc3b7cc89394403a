import subprocess
from pathlib import Path

import pytest

from provalume import TrustError, ValidationError
from tests.support import cli, cli_json, fail, rules, succeed, trust
from tests.sync.team import make_key


def key_seen_by(clone, event):
    return next(it for it in clone.pv.events() if it == event).signed_by


def test_evidence_under_an_unknown_key_stops_at_observed_and_says_so(stranger, south):
    claims = succeed(stranger.pv), stranger.pv.record_decision(selected="Use Redis")
    assert "provalume enrol" in stranger.sync().notes[-1]

    assert "held at `observed`" in south.sync().notes[-1]
    assert [trust(south.pv, it) for it in claims] == ["observed", "observed"]
    assert [trust(stranger.pv, it) for it in claims] == ["verified", "integrated"]
    assert "untrusted key" in south.pv.recall("Redis").digest().text


def test_an_unknown_key_withdraws_its_own_and_no_one_elses(north, stranger):
    theirs, own = north.fact("Totals are in cents"), stranger.fact("Prices exclude tax")
    north.sync(), stranger.sync()
    stranger.pv.invalidate(theirs.event_id), stranger.pv.invalidate(own.event_id)
    stranger.sync(), north.sync()

    assert (trust(north.pv, theirs), trust(north.pv, own)) == ("reviewed", "invalidated")
    assert rules(north.pv, theirs, allowed=False) == ["untrusted-key"]


def test_an_unknown_key_cannot_close_a_failure_that_was_proved(north, stranger):
    fail(north.pv)
    north.sync(), stranger.sync()
    stranger.write({"cart.py": "total = 2\n"})
    succeed(stranger.pv)
    stranger.sync(), north.sync()

    assert not north.pv.preflight(command="pytest").matches[0].what_later_worked


def test_enrolling_counts_once_it_has_landed_and_lifts_earlier_evidence(stranger, south):
    passed = succeed(stranger.pv)
    stranger.sync()
    assert cli_json("enrol", cwd=stranger.path)["name"] == "operator@example.com"
    assert not cli_json("enrol", cwd=stranger.path)["changed"]
    south.write({"allowed_signers": (stranger.path / "allowed_signers").read_text()})
    south.commit()
    south.sync()
    assert trust(south.pv, passed) == "observed"

    south.git("push", "--quiet")
    south.sync()
    assert trust(south.pv, passed) == "verified"
    assert south.pv.audit().ok


def test_a_revoked_key_keeps_its_past_and_loses_its_future(north, south):
    before = succeed(south.pv, "make build")
    south.sync(), north.sync()
    cli_json("enrol", "south", "--revoke", cwd=north.path)
    north.land()
    after = succeed(south.pv, "make deploy")
    south.sync(), north.sync()

    assert (trust(north.pv, before), trust(north.pv, after)) == ("verified", "observed")
    north.land({"allowed_signers": ""})
    north.sync()
    assert trust(north.pv, before) == "observed"


def test_ones_own_key_on_a_second_machine_is_no_independent_reviewer(team, north, south):
    laptop = team.clone("laptop", team.keys["north"])
    passed = succeed(north.pv, agent_profile="coder")
    north.sync(), laptop.sync()
    laptop.pv.record_review(reviewer="someone", approved=True, memory_id=passed.event_id)
    laptop.sync(), south.sync()
    assert (trust(south.pv, passed), rules(south.pv, passed, allowed=False)) == (
        "verified",
        ["same-key"],
    )

    south.pv.record_review(reviewer="someone", approved=True, memory_id=passed.event_id)
    south.sync(), north.sync()
    assert trust(north.pv, passed) == "reviewed"


def test_one_command_enrols_a_ci_job(team, north, monkeypatch):
    secret = team.folder / "ci-secret"
    assert "PROVALUME_SIGNING_KEY" in cli("enrol", "ci", "--new-key", secret, cwd=north.path).stdout
    north.land()
    job = team.clone("job")
    passed = succeed(job.pv)
    with monkeypatch.context() as patch:
        patch.setenv("PROVALUME_SIGNING_KEY", secret.read_text().strip())
        job.sync()
    north.sync()

    assert (trust(north.pv, passed), key_seen_by(north, passed)) == ("verified", "ci")
    assert b"PRIVATE KEY" not in job.every_byte()
    inside = cli("enrol", "ci", "--new-key", "key", cwd=north.path)
    assert (inside.returncode, (north.path / "key").exists()) == (2, False)


@pytest.mark.parametrize("place", ["home", "git"])
def test_a_writer_signs_with_the_key_that_it_already_uses(team, stranger, south, place):
    if place == "home":
        (Path.home() / ".ssh").mkdir()
        team.keys["north"].rename(Path.home() / ".ssh" / "id_ed25519")
    else:
        stranger.git("config", "gpg.format", "ssh")
        stranger.git("config", "user.signingkey", f"{team.keys['north']}.pub")
    passed = succeed(stranger.pv)
    stranger.sync(), south.sync()

    assert key_seen_by(south, passed) == "north"


def test_a_locked_key_says_how_to_unlock_it_and_still_fetches(team, north, south):
    lock = ["ssh-keygen", "-q", "-p", "-N", "a passphrase", "-f", team.keys["north"]]
    subprocess.run(lock, check=True, capture_output=True)
    succeed(north.pv), south.fact("Totals are in cents")
    south.sync()

    assert north.sync(fetch_only=True).received == 2
    with pytest.raises(ValidationError, match="ssh-add"):
        north.sync()


def test_a_change_of_key_starts_a_new_chain_and_loses_nothing(team, north, south):
    succeed(north.pv, "make one")
    north.sync()
    unsent = succeed(north.pv, "make two")
    cli_json("enrol", "north-2", "--key", make_key(team.folder / "second"), cwd=north.path)
    north.land(), south.pull()
    later = succeed(north.pv, "make three")

    assert north.sync().ok and south.sync().ok
    assert (key_seen_by(south, unsent), key_seen_by(south, later)) == ("north", "north-2")


def test_erasing_anothers_event_takes_a_trusted_key(north, stranger):
    theirs = north.fact("Totals are in cents")
    north.sync(), stranger.sync()

    with pytest.raises(TrustError, match="takes a trusted key"):
        stranger.pv.erase(theirs.event_id)
    assert stranger.texts() == ["Totals are in cents"]
