import random

import pytest

from provalume import Provalume, ValidationError
from provalume.git.process import Git
from provalume.model.values import iso_time
from provalume.store import wall_times
from tests.counting import events_read
from tests.support import cli_json, scratch, succeed, tamper


def held(pv, **clock):
    return [(it.text, it.presentable_as_current_truth) for it in pv.recall("rate", **clock)]


def state(pv, statement, **more):
    return pv.record_fact(statement=statement, subject="rate", source="human", **more)


@pytest.mark.parametrize("committed", [True, False])
def test_at_answers_what_held_at_a_commit_though_since_superseded(repo, tracked, committed):
    before = repo.head
    first = repo.commit({"rate.py": "4\n"})
    state(tracked, "The rate is 4.")
    repo.commit({"rate.py": "5\n"}) if committed else repo.write({"rate.py": "5\n"})
    state(tracked, "The rate is 5.", changed=True)
    second = repo.commit()
    tracked.scan()

    assert held(tracked, commit_sha=before) == []
    assert held(tracked, commit_sha=first) == [("The rate is 4.", True)]
    assert held(tracked, commit_sha=second) == held(tracked) == [("The rate is 5.", True)]
    assert cli_json("recall", "rate", "--at", first[:8])[0]["trust_state"] == "integrated"


def test_at_follows_a_squash_its_revert_and_the_branch_itself(repo, tracked):
    repo.switch("side", create=True)
    repo.commit({"rate.py": "5\n"})
    state(tracked, "The rate is 5.")
    repo.switch("main")
    (
        repo.git("merge", "--squash", "side"),
        repo.commit(message="Squash"),
        repo.git("revert", "--no-edit", "HEAD"),
    )
    tracked.scan()

    assert held(tracked, commit_sha="main~2") == []
    assert held(tracked, commit_sha="main~1") == [("The rate is 5.", True)]
    assert tracked.recall("rate", commit_sha="main")[0].trust_label.endswith("reverted")
    assert tracked.recall("rate", commit_sha="side")[0].trust_label == "reviewed, vouched"


def test_what_was_invalidated_once_held_and_what_was_rejected_never_did(repo, tracked):
    then, outdated = repo.head, tracked.record_fact(statement="The rate is 4.")
    untrue = tracked.record_fact(statement="The rate is secret.")
    repo.commit()
    tracked.invalidate(outdated.event_id), tracked.reject(untrue.event_id, actor="operator")

    assert held(tracked, commit_sha=then) == [("The rate is 4.", False)]
    assert held(tracked, commit_sha="HEAD") == []


def test_as_of_answers_what_was_known_then_with_the_trust_it_had(pv):
    said = {"subject": "rate", "agent_profile": "a", "task_id": "t"}
    pv.record_fact(statement="The rate is 4.", recorded_at="2024-01-01", **said)
    pv.record_integration(commit_sha="5" * 40, task_id="t", recorded_at="2024-02-01")
    pv.record_fact(statement="It is nine.", recorded_at="2024-03-01", **said)
    pv.record_fact(statement="The rate is 5.", changed=True, recorded_at="2024-04-01", **said)

    def known(time):
        return [(it.text, it.trust_label) for it in pv.recall("4 5", as_of=time)]

    assert known("2023-12-31") == []
    assert known("2024-01-15") == [("The rate is 4.", "observed")]
    assert known("2024-02-01T00:00:00Z") == [("The rate is 4.", "verified")]
    assert known("2024-03-15") == [("The rate is 4.", "verified, contradicted")]
    assert known("2024-04-15") == [("The rate is 5.", "observed")]


@pytest.mark.parametrize(
    "clock", [{"commit_sha": "absent"}, {"commit_sha": "--all"}, {"as_of": "soon"}]
)
def test_an_unknown_commit_or_time_is_an_error(tracked, clock):
    with pytest.raises(ValidationError):
        tracked.recall("rate", **clock)


def test_without_git_nothing_is_current_truth_at_a_commit(pv):
    state(pv, "The rate is 4.", task_id="t")
    pv.record_integration(commit_sha="5" * 40, task_id="t")
    (result,) = pv.recall("rate", commit_sha="6" * 40)

    assert (result.explanation.applicability, result.presentable_as_current_truth) == (
        "uncertain",
        False,
    )


def test_a_pass_is_out_of_date_once_the_code_changes_but_not_when_it_is_committed(repo, tracked):
    repo.write({"cart.py": "total = 2\n"})
    succeed(tracked)
    repo.commit()
    assert tracked.recall("pytest")[0].trust_label == "verified"

    repo.write({"cart.py": "total = 3\n"})
    (result,) = tracked.recall("pytest")
    assert result.trust_label == "verified, last run is out of date"
    assert f"at {repo.git('rev-parse', 'HEAD~')[:12]} with uncommitted" in result.provenance_summary


def test_an_agents_note_that_the_tests_pass_stays_unproved(tracked):
    tracked.propose(text="The tests pass.", agent="a")
    tracked.scan()

    assert not tracked.recall("tests pass")
    (note,) = tracked.recall("tests pass", min_trust="quarantined")
    assert note.trust_label == "quarantined, unproved"


@pytest.mark.parametrize("clock", [{}, {"commit_sha": "HEAD"}])
def test_recall_asks_git_no_more_for_more_memories(repo, tracked, monkeypatch, clock):
    real, calls, counts = Git.call, [], []
    monkeypatch.setattr(Git, "call", lambda *a, **k: calls.append(a) or real(*a, **k))
    for batch in range(2):
        for index in range(6):
            name = f"part{batch}{index}"
            repo.switch(name, create=True)
            repo.commit({name: name})
            tracked.record_fact(statement=f"The rate of {name}.", cite=[name])
            succeed(tracked, f"make rate {name}")
            repo.commit({name: None, f"{name}.moved": name})
        calls.clear()
        assert len(tracked.recall("rate", limit=50, **clock)) == 12 * (batch + 1)
        counts.append(len(calls))

    assert counts[0] == counts[1]


@pytest.mark.parametrize("checked", ["with the fact", "on a later commit", "uncommitted"])
def test_at_keeps_a_check_that_passed_on_a_branch_which_was_squashed(repo, tracked, checked):
    repo.switch("side", create=True)
    repo.commit({"rate.py": "5\n"})
    claim = tracked.propose(text="The rate is 5.", check="grep -q 5 rate.py", agent="a")
    tracked.accept_check(claim.event_id, command="grep -q 5 rate.py")
    if checked != "with the fact":
        (repo.write if checked == "uncommitted" else repo.commit)({"more.py": "6\n"})
    tracked.verify()
    repo.commit(), repo.switch("main"), repo.git("merge", "--squash", "side")
    repo.commit(message="Squash"), repo.git("branch", "-D", "side")
    tracked.scan()

    assert [it.trust_state for it in tracked.recall("rate", commit_sha="HEAD")] == ["verified"]
    assert tracked.audit().findings == ()


@pytest.mark.parametrize("committed", [True, False])
def test_at_leaves_out_a_check_whose_own_tree_never_landed(repo, tracked, committed):
    repo.switch("side", create=True)
    first = repo.commit({"rate.py": "4\n"})
    claim = tracked.propose(text="The rate is 5.", check="grep -q 5 cart.py", agent="a")
    tracked.accept_check(claim.event_id, command="grep -q 5 cart.py")
    (repo.commit if committed else repo.write)({"cart.py": "5\n"})
    assert tracked.verify().ok
    repo.git("checkout", "."), repo.switch("main"), repo.git("merge", first)
    tracked.scan()

    assert [it.trust_state for it in tracked.recall("rate")] == ["verified"]
    assert held(tracked, commit_sha="HEAD") == []


@pytest.fixture
def small_blocks(monkeypatch):
    monkeypatch.setattr(wall_times, "BLOCK_ROWS", 5)
    monkeypatch.setattr("provalume.store.tables._ROWS_BETWEEN_COVERS", 5)


def at_time(pv, wall_ms):
    pv._project.journal.clock = lambda: wall_ms
    return pv


@pytest.mark.parametrize("saved", [None, "{", '["AB", [[0, 0, 0, 0]]]'])
def test_a_time_is_placed_rightly_among_clocks_that_disagree(pv, small_blocks, saved):
    dice, store = random.Random(1), pv._project.store
    walls = [dice.choice([at, at, at, dice.randrange(1, 40)]) for at in range(1, 34)]
    times = [(it, succeed(at_time(pv, it)).lamport) for it in walls]
    with store.writing():
        if saved:
            store.set("wall_times", saved)
        for asked in range(41):
            assert wall_times.boundary_at(store.connection, asked) == (
                min((it for wall, it in times if wall > asked), default=float("inf")),
                max((it for wall, it in times if wall <= asked), default=-1),
            )


def test_what_came_after_the_time_asked_is_not_read(small_blocks, monkeypatch):
    headers, wall_ms_in = [], wall_times.wall_ms_in
    monkeypatch.setattr(wall_times, "wall_ms_in", lambda it: headers.append(it) or wall_ms_in(it))

    def reads_with(later, start=1_700_000_000_000):
        with scratch() as pv:
            for at in range(1, 4 + later):
                succeed(at_time(pv, start + at * 1000), "make rate")
                pv.record_fact(statement=f"The rate of plan {at} is low.", source="human")
            headers.clear()
            with events_read() as early:
                found = pv.recall("rate", as_of=iso_time(start + 3000))
            assert len(found) == 4
            assert [it.content["occurrences"] for it in found if "command" in it.content] == [3]
            with events_read() as now:
                pv.recall("make", as_of=iso_time(start + 10**9))
            return early.call_count, now.call_count, len(headers)

    assert reads_with(10) == reads_with(40)


def test_a_damaged_header_stops_no_later_write(tmp_path, small_blocks):
    path = tmp_path / "store.db"
    with Provalume.open(path, use_git=False) as pv:
        succeed(pv, "make one"), succeed(pv, "make two")
        tamper(path, "UPDATE events SET header = 'torn' WHERE n = 1")

        assert [succeed(pv, f"make part{at}").seq for at in range(4)] == [3, 4, 5, 6]
