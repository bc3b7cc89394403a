"""A briefing never waits for a scan's backlog, is honest during one, and hooks work it off."""

from base64 import b64encode

import pytest

from provalume.conversation import scans
from provalume.git.process import Git
from provalume.text.allowed_signers import key_id
from provalume.track.scanner import Scanner
from tests.agents.hooks import Agent
from tests.counting import calls_of, events_read, git_calls
from tests.support import fail, receive, records, scratch, succeed

RATE = "The rate is five."


@pytest.fixture(autouse=True)
def small_pieces(monkeypatch):
    """A piece is of two changes, and no clock ends one."""
    monkeypatch.setenv("PROVALUME_HOOK_SECONDS", "300")
    for name in ("OPENING", "BETWEEN_COMMANDS"):
        small = getattr(scans, name)._replace(seconds=60, patience=0, first_piece=2)
        monkeypatch.setattr(scans, name, small)
    monkeypatch.setattr(scans, "FOR_BRIEFING", scans.FOR_BRIEFING._replace(seconds=60))


def attempts(repo, pv, number):
    """Passes on a tree each, which all land."""
    passes = []
    for at in range(number):
        repo.write({f"part{at}.py": f"size = {repo.head}\n"})
        passes.append(succeed(pv, f"make part{at}"))
        repo.commit()
    return passes


def landed(pv, events):
    return [pv.memories.get(it.event_id).is_landed for it in events]


def briefing(pv):
    return pv.conversation("next", agent="builder").briefing()


def state_on_a_branch(repo, pv, way="--no-ff"):
    repo.switch("side", create=True)
    repo.commit({"rate.py": "rate = 5\n"})
    fact = pv.record_fact(statement=RATE, source="human")
    repo.switch("main")
    repo.git("merge", way, "--no-edit", "side")
    return fact, repo.commit() if way == "--squash" else repo.head


def test_the_hooks_after_commands_work_a_backlog_off_newest_first(repo, tracked):
    passes, agent = attempts(repo, tracked, 6), Agent(repo, "talk")

    agent.start()
    assert landed(tracked, passes) == [False] * 4 + [True] * 2
    backlogs = [tracked.status()["scan_backlog"]]
    agent.edit("part0.py", (repo.path / "part0.py").read_text())
    assert landed(tracked, passes) == [False] * 2 + [True] * 4
    for _ in range(2):
        backlogs.append(tracked.status()["scan_backlog"])
        agent.after("make lint")

    assert all(landed(tracked, passes)) and all(backlogs)
    assert tracked.status()["scan_backlog"] == 0
    with calls_of(Scanner, "run") as scanned:
        agent.after("make lint")
    assert not scanned.called


def test_a_briefing_does_no_more_for_a_larger_backlog_and_none_of_it_once_hooks_do(repo, tracked):
    def cost_of_opening():
        with git_calls() as calls, events_read() as reads:
            briefing(tracked)
        return calls.call_count, reads.call_count

    passes = attempts(repo, tracked, 10)
    first = cost_of_opening()
    tracked.conversation("next", agent="builder").edited("part0.py")
    before, later = landed(tracked, passes), cost_of_opening()

    assert sum(before) == 4 and landed(tracked, passes) == before
    assert later < first


def test_briefings_work_a_backlog_off_if_nothing_else_runs(repo, tracked):
    passes = attempts(repo, tracked, 6)

    for done in (2, 4, 6):
        briefing(tracked)
        assert sum(landed(tracked, passes)) == done


@pytest.mark.parametrize("scanned", [False, True])
def test_a_fact_that_was_reverted_behind_a_backlog_is_not_told(repo, tracked, scanned):
    fact, merge = state_on_a_branch(repo, tracked)
    others = attempts(repo, tracked, 3)
    if scanned:
        assert tracked.scan().complete and RATE in briefing(tracked)
    repo.git("revert", "--no-edit", "--mainline", "1", merge)
    repo.commit({f"part{at}.py": "rewritten\n" for at in range(len(others))})

    assert RATE not in briefing(tracked)
    assert tracked.status()["scan_backlog"]
    assert tracked.scan().complete
    states = [it.state for it in tracked.explain(fact.event_id).integrations]
    assert states == ["accepted_user", "reverted"]


def test_a_fact_whose_merge_was_reset_behind_a_backlog_is_not_told(repo, tracked):
    base = repo.head
    state_on_a_branch(repo, tracked)
    attempts(repo, tracked, 3)
    assert tracked.scan().complete and RATE in briefing(tracked)
    repo.git("reset", "--hard", base)

    assert RATE not in briefing(tracked)
    assert tracked.status()["scan_backlog"]


@pytest.mark.parametrize("behind", [0, 3], ids=["in its turn", "out of its turn"])
def test_a_merge_that_only_an_unfinished_scan_saw_is_noticed_to_be_reset(repo, tracked, behind):
    attempts(repo, tracked, 3)
    repo.switch("side", create=True)
    repo.commit({"rate.py": "rate = 5\n"})
    fact = tracked.record_fact(statement=RATE, source="human")
    repo.switch("main")
    attempts(repo, tracked, behind)
    assert tracked.scan().complete
    base = repo.commit({f"part{at}.py": "rewritten\n" for at in range(3)})
    repo.git("merge", "--no-ff", "--no-edit", "side")
    assert RATE in briefing(tracked) and tracked.status()["scan_backlog"]

    repo.git("reset", "--hard", base)

    assert RATE not in briefing(tracked)
    assert tracked.scan().complete and landed(tracked, [fact]) == [False]


def test_a_reset_that_only_an_unfinished_scan_saw_is_noticed_to_be_undone(repo, tracked):
    base = repo.head
    fact, _ = state_on_a_branch(repo, tracked)
    attempts(repo, tracked, 3)
    tip = repo.head
    assert tracked.scan().complete
    repo.git("reset", "--hard", base)
    assert RATE not in briefing(tracked) and tracked.status()["scan_backlog"]

    repo.git("reset", "--hard", tip)

    assert tracked.scan().complete and landed(tracked, [fact]) == [True]


def test_a_briefing_that_a_new_key_puts_off_comes_with_a_later_result(repo, tracked, monkeypatch):
    monkeypatch.setattr("provalume.journal.partial_refold.FEW_READS", 0)
    monkeypatch.setattr("provalume.journal.upgrade.SHORT_JOURNAL", 0)
    key = b"\0\0\0\x0bssh-ed25519\0\0\0\x20" + bytes(32)
    with scratch() as theirs:
        theirs.record_decision(selected="integer cents")
        receive(tracked, records(theirs), key_id(key))
    repo.commit({"allowed_signers": f"ann ssh-ed25519 {b64encode(key).decode()}\n"})
    agent = Agent(repo, "talk")

    assert agent.start() == ""
    assert "integer cents" in agent.after("make lint") + agent.after("make lint")


def test_a_fact_that_was_squashed_in_behind_a_backlog_is_told(repo, tracked):
    state_on_a_branch(repo, tracked, "--squash")
    passes = attempts(repo, tracked, 4)

    assert RATE in briefing(tracked)
    assert not landed(tracked, passes)[0]


def test_what_could_not_be_followed_is_left_out(repo, tracked, monkeypatch):
    _, merge = state_on_a_branch(repo, tracked)
    tracked.scan()
    repo.git("revert", "--no-edit", "--mainline", "1", merge)
    tracked.record_fact(statement="The port is 8080.", source="human")
    call = Git.call

    def stuck(git, *arguments, **options):
        if arguments[0] == "diff-tree" and "-M" in arguments:
            git.seconds_left = 0
        return call(git, *arguments, **options)

    monkeypatch.setattr(Git, "call", stuck)
    said = briefing(tracked)

    assert "8080" in said and RATE not in said
    talk = tracked.conversation("next", agent="builder")
    with calls_of(Scanner, "run") as scanned:
        for at in range(4):
            talk.after(f"make lint{at}", exit_code=0)
    assert scanned.call_count == 2


def test_a_fix_that_was_reverted_behind_a_backlog_is_not_offered(repo, tracked):
    missing = "ModuleNotFoundError: No module named 'yaml'"
    repo.commit({"requirements.txt": "flask\n"})
    for run in ("a", "b", "c"):
        fail(tracked, excerpt=missing, run_id=run)
    repo.write({"requirements.txt": "flask\npyyaml\n"})
    passed = succeed(tracked, run_id="d")
    assert "requirements.txt" in tracked.brief().text
    repo.git("revert", "--no-edit", repo.commit())
    attempts(repo, tracked, 3)

    assert "requirements.txt" in tracked.brief().text
    assert "requirements.txt" not in briefing(tracked)
    assert tracked.explain(passed.event_id).integrations[-1].state == "reverted"
