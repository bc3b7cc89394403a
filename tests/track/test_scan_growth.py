"""A scan keeps its progress, and neither it nor a review asks git more than the job needs."""

from itertools import count
from types import SimpleNamespace

import pytest

from provalume.git.history import TrunkHistory
from provalume.git.merges import ScratchRepository
from provalume.git.process import Git
from provalume.track import pace
from provalume.track import scan as scanning
from provalume.track.pace import Allowance, AllowanceSpent
from provalume.track.scan import open_scanner, scan
from provalume.track.trunk_walk import TrunkWalk
from tests.counting import calls_of, events_read, git_calls
from tests.support import Repo, succeed, trust


@pytest.fixture
def slow(monkeypatch):
    """Each look at the clock takes a scan 100 seconds, and its first piece is of two changes."""
    ticks = count(step=100)
    monkeypatch.setattr(pace, "time", SimpleNamespace(monotonic=lambda: next(ticks)))
    monkeypatch.setattr(scanning, "FIRST_PIECE", 2)


def facts_on_commits(repo, pv, number):
    facts = []
    for at in range(number):
        repo.commit({f"part{at}.py": f"size = {at}\n"})
        facts.append(pv.record_fact(statement=f"Part {at} is done.", source="human"))
    return facts


def landed(pv, facts):
    return [pv.memories.get(it.event_id).is_landed for it in facts]


def test_short_scans_take_the_newest_first_and_finish_between_them(repo, tracked, slow, run):
    facts = facts_on_commits(repo, tracked, 6)

    assert not scan(tracked._project, 50).complete
    assert any(landed(tracked, facts)[4:]) and not any(landed(tracked, facts)[:4])
    assert tracked.status()["scan_backlog"] >= 4
    for command in ("status", "doctor"):
        assert "behind by" in str(run(command))

    assert any(scan(tracked._project, 350).complete for _ in range(20))
    assert all(landed(tracked, facts))
    assert tracked.status()["scan_backlog"] == 0
    assert len(tracked.events(event_types=["change.noted"])) == 6


def test_what_git_answered_before_its_deadline_is_kept(repo, tracked, monkeypatch):
    monkeypatch.setattr(scanning, "FIRST_PIECE", 2)
    repo.switch("side", create=True)
    facts_on_commits(repo, tracked, 4)
    call = Git.call

    def tiring(git, *arguments, **options):
        if tracked.events(event_types=["change.noted"]):
            git.seconds_left = 0
        return call(git, *arguments, **options)

    with monkeypatch.context() as patched:
        patched.setattr(Git, "call", tiring)
        assert not tracked.scan().complete

    assert len(tracked.events(event_types=["change.noted"])) == 2
    assert tracked.scan().complete
    assert len(tracked.events(event_types=["change.noted"])) == 4


def test_short_scans_follow_a_merge_though_commits_keep_coming(repo, tracked, slow):
    repo.switch("side", create=True)
    facts = facts_on_commits(repo, tracked, 4)
    repo.switch("main")
    assert scan(tracked._project, 10**6).complete
    repo.git("merge", "--no-ff", "--no-edit", "side")

    for at in range(3):
        scan(tracked._project, 50)
        assert sum(landed(tracked, facts)) == at + 2
        repo.commit({"other.py": f"at = {at}\n"})

    assert scan(tracked._project, 10**6).complete
    assert len(tracked.events(event_types=["integration.landed"])) == 4


def test_a_change_is_held_only_against_the_commits_that_touch_its_files(repo, tracked):
    repo.switch("side", create=True)
    (fact,) = facts_on_commits(repo, tracked, 1)
    repo.switch("main")
    for at in range(5):
        repo.commit({"other.py": f"at = {at}\n"})
    repo.git("cherry-pick", "side")

    with calls_of(TrunkWalk, "_stop_at") as stops:
        tracked.scan()

    assert landed(tracked, [fact]) == [True] and stops.call_count == 1


def test_a_change_in_conflict_is_not_merged_with_each_later_commit(repo, tracked):
    repo.commit({"rate.py": "rate = 0\n"})
    repo.switch("side", create=True)
    repo.commit({"rate.py": "rate = 50\n"})
    fact = tracked.record_fact(statement="The rate is fifty.", source="human")
    repo.switch("main")
    for rate in (1, 2, 3, 4, 50):
        repo.commit({"rate.py": f"rate = {rate}\n"})

    with calls_of(ScratchRepository, "_graft") as merges:
        tracked.scan()

    assert landed(tracked, [fact]) == [True] and merges.call_count == 1


def test_a_later_scan_does_not_list_the_whole_history(repo, tracked, monkeypatch):
    monkeypatch.setattr("provalume.git.history._FIRST_REACH", 2)
    for _ in range(8):
        repo.commit()
    tracked.scan()
    repo.git("switch", "--quiet", "--create", "side", "HEAD~")
    (fact,) = facts_on_commits(repo, tracked, 1)
    repo.switch("main")
    repo.git("merge", "--no-edit", "side")

    with calls_of(TrunkHistory, "_add") as added:
        tracked.scan()

    assert landed(tracked, [fact]) == [True]
    assert sum(len(it.args[1]) for it in added.call_args_list) <= 3


def test_a_short_scan_reads_only_the_watches_that_it_follows(repo, tracked):
    def reads_after(attempts):
        for at in range(attempts):
            repo.write({"work.py": f"attempt = {attempts, at}\n"})
            succeed(tracked)
        assert tracked.scan().complete
        repo.commit({"work.py": f"done = {attempts}\n"})
        short = Allowance(60, patience=0, first_piece=2)
        with (
            open_scanner(tracked._project, short) as scanner,
            events_read() as reads,
            pytest.raises(AllowanceSpent),
        ):
            scanner.run()
        return reads.call_count

    assert reads_after(3) == reads_after(9)


def calls_to_scan(folder, branches, way):
    """For a first scan, and for one after the branches have been merged and then deleted."""
    lines = [f"line {it}\n" for it in range(5 * branches + 5)]
    repo = Repo.create(folder, {"long.txt": "".join(lines)})
    with repo.open() as pv:
        facts = []
        for at in range(branches):
            repo.git("switch", "--quiet", "--create", f"side{at}", "main")
            repo.write({"long.txt": "".join(lines).replace(f"line {5 * at}\n", f"side {at}\n")})
            # A caller who names the commit gives no base.
            where = {"commit_sha": repo.commit(), "branch": f"side{at}"} if way == "named" else {}
            facts.append(pv.record_fact(statement=f"Part {at} is done.", source="human", **where))
            repo.commit()
        repo.switch("main")
        repo.commit({"long.txt": "".join(lines) + "more\n"})
        with git_calls() as first:
            assert way == "named" or pv.scan().complete
        for at in range(branches):
            repo.git("merge", "--squash" if way == "squash" else "--no-edit", f"side{at}")
            repo.commit()
            repo.git("branch", "-D", f"side{at}")
        with git_calls() as later:
            assert pv.scan().complete
        assert all(landed(pv, facts))
    return first.call_count, later.call_count


@pytest.mark.parametrize("way", ["squash", "named"])
def test_a_scan_asks_git_no_more_for_more_branches(repo, tmp_path, way):
    if "--stdin" not in repo.git("merge-tree", "-h", check=False):
        pytest.skip("Before 2.39, git makes one merge in a call.")
    many, few = calls_to_scan(tmp_path / "many", 7, way), calls_to_scan(tmp_path / "few", 3, way)

    assert many == few


def test_reviewing_a_branch_asks_git_no_more_for_more_tested_trees(repo, tracked):
    def calls_to_review(branch, trees):
        repo.switch(branch, create=True)
        for at in range(trees):
            repo.write({f"{branch}.py": f"attempt = {at}\n"})
            passed = succeed(tracked, f"make {branch}", agent_profile="builder")
        repo.commit()
        with git_calls() as calls:
            said = {"reviewer": "critic", "reviewed_branch": branch}
            tracked.record_event("review.approved", payload=said)
        assert trust(tracked, passed) == "reviewed"
        repo.switch("main")
        return calls.call_count

    assert calls_to_review("long", 10) <= calls_to_review("short", 2)
