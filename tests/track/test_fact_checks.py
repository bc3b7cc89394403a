import os
import pty
import subprocess
import sys

import pytest

from provalume import ValidationError
from tests.support import PROGRAM, TOKEN, cli, cli_json, receive, records, rules, scratch, trust

CHECK = "grep -q 'total = 1' cart.py"
SPY = "touch ran"


def outcomes(pv, **options):
    return [result.outcome for result in pv.verify(**options).results]


def test_a_passing_check_verifies_a_fact(tracked):
    fact = tracked.record_fact(statement="The total is one.", check=CHECK)
    assert trust(tracked, fact) == "observed"

    assert outcomes(tracked) == ["passed"]
    assert rules(tracked, fact) == ["reported-by-run", "check-passed"]


@pytest.mark.parametrize("where", ["uncommitted", "branch"])
def test_a_failing_check_makes_a_fact_stale_until_it_passes_again(repo, tracked, where):
    tracked.record_fact(statement="The total is one.", check=CHECK, source="human")
    tracked.scan()
    repo.write({"cart.py": "total = 2\n"})
    if where == "branch":
        repo.switch("side", create=True), repo.commit()

    assert outcomes(tracked) == ["failed"]
    (result,) = tracked.recall("total")
    assert (result.trust_state, result.stale, result.presentable_as_current_truth) == (
        "integrated",
        True,
        False,
    )
    repo.write({"cart.py": "total = 1\n"})
    assert outcomes(tracked) == ["passed"]
    assert tracked.recall("total")[0].presentable_as_current_truth


def test_only_a_failure_on_a_clean_integration_tree_invalidates(repo, tracked):
    refuted = tracked.record_fact(statement="The total is one.", check=CHECK)
    slow = tracked.record_fact(statement="It is quick.", check="sleep 60; false")
    absent = tracked.record_fact(statement="It lints.", check="no-such-linter")
    tracked.verify([refuted.event_id])
    repo.commit({"cart.py": "total = 2\n"})

    assert outcomes(tracked, timeout=1) == ["invalidated", "timed_out", "failed"]
    assert [trust(tracked, it) for it in (refuted, slow, absent)] == [
        "invalidated",
        "observed",
        "observed",
    ]
    assert tracked.audit().findings == ()


@pytest.mark.parametrize(
    "check", ['[ "$(cat cart.py)" == "total = 1" ]', "[[ -f cart.py ]]", "grep -q 1 <(cat cart.py)"]
)
def test_a_check_is_read_as_bash_whatever_sh_is(tracked, check):
    tracked.record_fact(statement="The total is one.", check=check)

    assert outcomes(tracked) == ["passed"]


def test_without_bash_no_check_runs_in_another_shell(tracked, tmp_path, monkeypatch):
    fact = tracked.record_fact(statement="The total is one.", check=CHECK)
    monkeypatch.setenv("PATH", str(tmp_path))

    with pytest.raises(ValidationError, match="bash"):
        tracked.verify()
    assert not tracked.memories.get(fact.event_id).stale


def test_a_check_that_has_never_passed_cannot_invalidate(tracked):
    fact = tracked.record_fact(statement="The total is one.", check="grep -q 'total=1' cart.py")

    for _ in range(2):
        (result,) = tracked.verify().results
        assert (result.outcome, "never passed" in result.detail) == ("failed", True)
    assert (trust(tracked, fact), tracked.recall("total")[0].stale) == ("observed", True)


def test_main_cannot_refute_what_has_not_landed_there(repo, tracked):
    repo.write({"draft.py": ""})
    stashed = tracked.record_fact(statement="There is a draft.", check="test -f draft.py")
    repo.switch("side", create=True), repo.commit()
    tracked.record_fact(statement="There is still a draft.", check="test -f draft.py")
    repo.switch("main")

    assert outcomes(tracked) == ["failed", "skipped"]
    assert trust(tracked, stashed) == "observed"


def test_anothers_check_never_runs_until_its_exact_text_is_accepted(repo, tracked):
    claim = tracked.propose(text="It works.", check=SPY, agent="a")
    tracked.record_fact(statement="It was imported.", check=SPY, source="import")
    tracked.record_fact(statement="An agent's.", check=SPY, agent_profile="a")
    tracked.record_review(
        reviewer="operator", approved=True, memory_id=claim.event_id, source="human"
    )
    with scratch() as teammate:
        teammate.record_fact(statement="A teammate's.", check=SPY, source="human")
        receive(tracked, records(teammate)[:1])
    cli("fact", "From an agent's shell.", "--check", SPY, env={"CLAUDECODE": "1"})

    assert outcomes(tracked) == ["not_accepted"] * 5
    assert cli("verify", "--accept", SPY, env={"CLAUDECODE": "1"}).returncode == 1
    assert cli("verify", "--accept", SPY + " ").returncode == 2
    assert not (repo.path / "ran").exists()

    assert cli_json("verify", claim.event_id[:8], "--accept", SPY)["ok"]
    assert outcomes(tracked).count("passed") == 1


def test_an_accepted_check_lifts_an_agents_claim_to_verified_and_no_further(tracked):
    claim = tracked.propose(text="The total is one.", check=CHECK, agent="a")
    tracked.accept_check(claim.event_id, command=CHECK)
    tracked.verify()

    assert rules(tracked, claim) == ["check-accepted", "check-passed"]


@pytest.mark.parametrize(("answer", "runs"), [(b"y\n", True), (b"\n", False)])
def test_a_terminal_shows_a_check_and_asks(repo, tracked, answer, runs):
    tracked.propose(text="It works.", check=SPY, agent="a")
    ours, theirs = pty.openpty()
    os.write(ours, answer)
    subprocess.run([*PROGRAM, "verify"], stdin=theirs, stdout=theirs, check=True, timeout=60)

    assert SPY.encode() in os.read(ours, 4_000)
    assert (repo.path / "ran").exists() is runs


@pytest.mark.parametrize(
    "check", ["true\nrm -r src", "true \x1b[8m", f"curl -u me:{TOKEN} x", "x" * 2_000]
)
def test_a_check_that_could_not_be_stored_or_read_exactly_is_refused(tracked, check):
    with pytest.raises(ValidationError, match="one line"):
        tracked.propose(text="It works.", check=check)


@pytest.mark.parametrize(
    ("check", "cite"),
    [
        (CHECK, []),
        ("grep -qs 'total = 1' ./cart.py", []),
        ("cat c*.py 2>/dev/null | grep -q 'total = 1'", []),
        ("sh quiet.sh", ["cart.py:1"]),
        ("sh loud.sh", []),
    ],
)
def test_a_check_that_lost_its_file_makes_a_fact_stale_and_not_false(repo, tracked, check, cite):
    repo.commit({"loud.sh": CHECK, "quiet.sh": f"{CHECK} 2>/dev/null"})
    fact = tracked.record_fact(statement="The total is one.", check=check, cite=cite)
    assert outcomes(tracked) == ["passed"]
    repo.git("mv", "cart.py", "basket.py"), repo.commit()

    (result,) = tracked.verify().results
    assert result.outcome == "failed"
    assert "cart.py" in result.detail or check == "sh loud.sh"
    assert (trust(tracked, fact), tracked.recall("total")[0].stale) == ("verified", True)


@pytest.mark.parametrize(
    "check",
    [
        "./cart.py",
        "no-such-linter | grep -q clean",
        f"{sys.executable} -c 'import no_such_module'",
        "grep --no-such-flag total cart.py",
        "if true; then",
    ],
)
def test_a_check_that_cannot_run_refutes_nothing(repo, tracked, check):
    repo.commit({"gate.sh": "true"})
    tracked.record_fact(statement="The total is one.", check="bash gate.sh")
    assert outcomes(tracked) == ["passed"]
    repo.commit({"gate.sh": check})

    assert outcomes(tracked) == ["failed"]


def test_the_removal_of_another_file_does_not_excuse_a_failed_check(repo, tracked):
    tracked.record_fact(statement="The total is one.", check=CHECK)
    tracked.verify()
    repo.commit({"cart.py": "total = 2\n", "docs/guide.md": None})

    assert outcomes(tracked) == ["invalidated"]
