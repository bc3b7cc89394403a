"""A scan keeps its progress, and neither it nor a review asks git more than the job needs."""

from itertools import count
from types import SimpleNamespace

import pytest

from provalume.git.merges import ScratchRepository
from provalume.git.process import Git
from provalume.track import scan as scanning
from provalume.track import watches
from provalume.track.scan import scan
from provalume.track.trunk_walk import TrunkWalk
from tests.counting import calls_of, git_calls
from tests.support import succeed, trust


@pytest.fixture
def slow(monkeypatch):
    """Each look at the clock takes a scan 100 seconds, and a batch holds two trees."""
    ticks = count(step=100)
    monkeypatch.setattr(scanning, "time", SimpleNamespace(monotonic=lambda: next(ticks)))
    monkeypatch.setattr(watches, "BATCH_TREES", 2)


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


def test_new_evidence_is_followed_while_a_backlog_is_left_alone(repo, tracked, slow):
    old = facts_on_commits(repo, tracked, 5)
    scan(tracked._project, 50)
    repo.commit({"new.py": "rate = 5\n"})
    new = tracked.record_fact(statement="The rate is five.", source="human")

    scan(tracked._project, 10**6, backlog_seconds=0)

    assert landed(tracked, [new, *old[:3]]) == [True, False, False, False]


def test_what_git_answered_before_its_deadline_is_kept(repo, tracked, monkeypatch):
    repo.switch("side", create=True)
    facts_on_commits(repo, tracked, 4)
    call, diffs = Git.call, count()

    def tiring(git, *arguments, **options):
        if arguments[0] == "diff-tree" and next(diffs) == 2:
            git.seconds_left = 0
        return call(git, *arguments, **options)

    monkeypatch.setattr(Git, "call", tiring)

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

    for at in range(4):
        scan(tracked._project, 50)
        assert sum(landed(tracked, facts)) == at + 1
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

    with calls_of(TrunkWalk, "_at") as stops:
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

    with calls_of(ScratchRepository, "merge") as merges:
        tracked.scan()

    assert landed(tracked, [fact]) == [True] and merges.call_count == 1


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
