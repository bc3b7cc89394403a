"""What the commands say in an ordinary week: only what is shown, and what to do next."""

import pytest

from provalume.model.labels import DIGEST_BANNER
from tests.support import Repo, cli, fail, match, rules, succeed


def fix_on_a_branch(repo, pv):
    fail(pv)
    repo.switch("fix", create=True)
    repo.commit({"cart.py": "total = 2\n"})
    passed = succeed(pv)
    repo.switch("main")
    return passed


def squash(repo):
    repo.git("merge", "--squash", "fix")
    return repo.commit()


@pytest.fixture
def remote(repo, tmp_path_factory):
    bare = tmp_path_factory.mktemp("remote")
    repo.git("init", "--quiet", "--bare", "--initial-branch=main", bare)
    repo.git("remote", "add", "origin", bare)
    repo.git("push", "--quiet", "origin", "main")
    return bare


def test_an_operator_is_no_independent_reviewer_of_their_own_fact(tracked, run):
    fact = tracked.record_fact(statement="The port is 80.", source="human", check="true")
    tracked.verify()

    assert "[reviewed, vouched]" in run("review", fact.event_id, "--approve")
    assert rules(tracked, fact) == ["operator-stated", "check-passed", "operator-authority"]


def test_failing_while_a_fix_waits_to_land_is_not_held_against_it(repo, tracked, run):
    passed = fix_on_a_branch(repo, tracked)
    repo.commit({"other.py": "1\n"})
    fail(tracked)
    assert match(tracked).what_later_worked.endswith("not seen here)")
    assert "It has failed again since, on branch main." in run("recall", "pytest")

    landing = squash(repo)
    tracked.scan()
    assert f"on a commit without {landing[:12]}" in match(tracked).what_later_worked
    assert "stale" not in run("explain", passed.event_id).lower()

    fail(tracked)
    assert match(tracked).what_later_worked.endswith("; it has failed again since")
    assert "it has failed on this branch since" in run("explain", passed.event_id)


def test_a_failure_on_a_tree_that_may_have_had_the_fix_counts_against_it(repo, tracked, run):
    passed = fix_on_a_branch(repo, tracked)
    repo.git("merge", "--squash", "fix")
    fail(tracked)
    repo.commit(), tracked.scan()

    assert match(tracked).what_later_worked.endswith("; it has failed again since")
    assert "it has failed on this branch since" in run("explain", passed.event_id)


def test_housekeeping_does_not_crowd_code_out_of_a_fix(repo, tracked):
    fail(tracked)
    repo.write(dict.fromkeys((".a", ".b", ".c", "provalume.lock", "tax.py"), "# 1\n"))
    succeed(tracked)

    assert "changes to tax.py, .a" in match(tracked).what_later_worked


def test_a_scan_says_what_landed_and_what_waits_for_a_push(repo, tracked, remote, run):
    passed = fix_on_a_branch(repo, tracked)
    landing = squash(repo)
    assert "once they are pushed" in run("scan")

    repo.git("push", "--quiet", "origin", "main")
    shown = run("scan")
    assert f"[landed] from fix at {landing[:12]}" in shown and "pushed" not in shown
    assert shown.index(DIGEST_BANNER) < shown.index("| `pytest` passed once.")
    assert f"waiting only for a review: {passed.event_id[:12]}." in shown


def test_a_new_clone_is_sent_to_sync_and_counts_only_its_own_warnings(
    repo, tracked, remote, run, tmp_path_factory, monkeypatch
):
    fail(tracked), tracked.preflight(command="pytest")
    run("sync"), run("pin"), repo.commit()
    repo.git("push", "--quiet", "origin", "main")
    assert run("status", "--json")["warnings"]["shown"] == 1
    clone = Repo(tmp_path_factory.mktemp("clone"))
    clone.git("clone", "--quiet", remote, ".")
    monkeypatch.chdir(clone.path)

    assert "`provalume sync`" in run("status", status=2)
    run("sync")
    assert run("status", "--json")["warnings"]["shown"] == 0


def test_stating_a_rival_fact_says_so_at_once(repo, run):
    first = run("fact", "The port is 80.", "--subject", "port", "--json")["memory_id"]

    assert f"contradicts {first[:12]}" in run("fact", "The port is 90.", "--subject", "port")
    assert "contradicts" not in run("fact", "The port is 70.", "--subject", "port", "--changed")


def test_status_says_that_the_hooks_are_paused(tracked, run):
    run("pause")
    assert "paused" in run("status")
    run("resume")
    assert "paused" not in run("status")


def test_a_refusal_names_the_memory_and_how_it_stands(tracked, run):
    fact = tracked.record_fact(statement="The port is 80.").event_id
    run("invalidate", fact)

    assert f"{fact[:12]} stays invalidated" in run("invalidate", fact, status=1)
    assert "provalume explain" in run("review", fact, status=2)


def test_a_review_says_what_still_waits_for_the_operator(repo, tracked, run):
    passed = fix_on_a_branch(repo, tracked)
    repo.switch("fix")
    tracked.propose(text="The total is 2.", agent="builder")
    repo.switch("main"), squash(repo), tracked.scan()
    assert f"waiting only for a review: {passed.event_id[:12]}." in run("review")

    assert "stays observed until" in run("review", "--branch", "fix", "--approve")
    assert run("review") == "No drafts are waiting.\n"


def test_a_sync_with_no_remote_leaves_no_store_behind(repo, run):
    assert "no remote" in run("sync", status=2)
    assert not (repo.path / ".provalume").exists()


def test_an_erased_event_is_listed_as_such(tracked, run):
    tracked.erase(tracked.record_fact(statement="Call 555-0100.").event_id, reason="a number")

    assert "(erased or private)" in run("events", "--type", "fact.observed")


def test_a_time_that_cannot_be_read_is_named_by_its_flag(run):
    assert "--as-of is not a usable time" in run("recall", "--as-of", "yesterday", status=2)


@pytest.mark.parametrize("listing", ["memories", "recall"])
def test_episodes_with_no_outcome_are_listed_only_on_request(tracked, run, listing):
    def listed(*options):
        return " ".join(it["text"] for it in run(listing, *options, "--json"))

    fail(tracked, run_id="first"), fail(tracked, run_id="second")
    assert "pytest" in listed("--limit", "1") and "no outcome" not in listed()
    assert listed("--type", "episodic").count("no outcome reported") == 2
    assert "Run first" in tracked.recall("first")[0].text

    tracked.record_event("run.completed", payload={"outcome": "success"}, run_id="second")
    assert "Run second: success" in listed() and "Run first" not in listed()
    assert tracked.audit().findings == ()


def test_explain_opens_with_the_flags_that_recall_shows(repo, tracked, run):
    said = {"subject": "total", "source": "human"}
    repo.switch("fix", create=True)
    repo.commit({"cart.py": "total = 2\n"})
    fact = tracked.record_fact(statement="The total is two.", cite=["cart.py"], **said)
    repo.switch("main")
    repo.git("revert", "--no-edit", squash(repo))
    tracked.scan()
    rival = tracked.record_fact(statement="The port is 80.", subject="port")
    tracked.record_fact(statement="The port is 90.", subject="port")

    for event, flags in ((fact, "stale, reverted"), (rival, "contradicted")):
        (label,) = (it.trust_label for it in tracked.recall() if it.memory_id == event.event_id)
        assert flags in label and f"[{label}] semantic" in run("explain", event.event_id)


def test_a_warning_says_when_trust_rests_on_the_operators_word(tracked, run):
    tracked.record_decision(selected="Use uv", rejected=["poetry"])

    assert "Trust         integrated, vouched (" in run("preflight", "-c", "poetry install")
    (found,) = run("preflight", "-c", "poetry install", "--json")["matches"]
    assert found["trust_state"] == "integrated"


@pytest.mark.parametrize(
    ("line", "advised"),
    [
        ("fact Prices are in cents", True),
        ("forbid git push --force", True),
        ("recall cart total", True),
        ("recall cart --jsno", False),
        ("status of it", False),
    ],
)
def test_words_that_wanted_quotes_are_told_so(repo, line, advised):
    done = cli(*line.split(), cwd=repo.path)

    assert (done.returncode, "in quotes" in done.stderr) == (2, advised)


@pytest.mark.parametrize("name", ["allowed_signers", "provalume.lock"])
def test_a_new_clone_of_a_team_is_sent_to_fetch_its_rules(repo, name):
    repo.commit({name: ""})

    assert "`provalume sync`" in cli("brief", cwd=repo.path).stderr
    assert "`provalume sync`" in cli("init", cwd=repo.path).stdout
