"""Landings that name a fix, and approvals that resolve a lesson."""

import pytest

from provalume.integrations.orkestra import OrkestraAdapter, OrkestraContext
from tests.support import WRONG_TOTAL, fail, match, succeed

FINDING = "The total ignores tax."


@pytest.fixture
def host(repo, tracked):
    """Orkestra tests in worktrees that it does not name, and lands on a branch of the run's."""
    repo.git("branch", "run")
    adapter = OrkestraAdapter(tracked, OrkestraContext("shop", run_id="r", branch="run"))
    adapter.verification(command="pytest", passed=False, excerpt=WRONG_TOTAL, task_id="t1")
    return adapter


def merge_the_fix(repo):
    repo.switch("task", create=True)
    mended = repo.commit({"cart.py": "total = 2\n"})
    repo.switch("run")
    repo.git("merge", "--quiet", "--no-ff", "--no-edit", "task")
    landed = repo.git("rev-parse", "HEAD").strip()
    repo.switch("main")
    return mended, landed


@pytest.mark.parametrize("declared_by", ["pass", "landing", None])
def test_the_landed_commit_is_the_fix_after_a_pass_has_closed_the_failure(repo, host, declared_by):
    said = {declared_by: {"resolves_signature": match(host.pv).failure_signature}}
    host.verification(command="pytest", passed=True, task_id="t2", **said.get("pass", {}))
    mended, landed = merge_the_fix(repo)
    host.integration_landed(commit_sha=landed, task_id="t2", **said.get("landing", {}))
    host.verification(command="pytest", passed=True, task_id="t3")

    (found,) = host.preflight(command="pytest").matches
    assert (found.resolved, found.resolution_commit_sha) == (True, landed)
    assert found.what_later_worked.endswith(f"see `git show {mended[:12]} -- cart.py`")
    assert ("reported as the fix" in found.what_later_worked) is bool(declared_by)
    assert not match(host.pv).resolved, "main does not have the commit"
    assert host.pv.rebuild().differences == ()


def test_another_tasks_landing_is_not_the_fix(repo, host):
    host.verification(command="pytest", passed=True, task_id="t2")
    host.integration_landed(commit_sha=merge_the_fix(repo)[1], task_id="t9")

    assert "unknown" in host.preflight(command="pytest").matches[0].what_later_worked


def test_a_declared_fix_is_flagged_when_its_work_is_reverted(pv):
    fail(pv)
    signature = match(pv).failure_signature
    succeed(pv, task_id="t")
    pv.record_integration(commit_sha="5" * 40, task_id="t", resolves_signature=signature)
    assert match(pv).resolved

    pv.record_event("integration.reverted", task_id="t", commit_sha="6" * 40)
    assert not match(pv).resolved


def test_a_declared_fix_does_not_share_the_fate_of_other_work_that_passed(pv):
    fail(pv)
    signature = match(pv).failure_signature
    succeed(pv, task_id="turned down")
    pv.record_review(reviewer="ada", approved=False, task_id="turned down")
    pv.record_integration(commit_sha="5" * 40, task_id="t", resolves_signature=signature)

    assert match(pv).resolved


def find_fault(pv, **work):
    return pv.record_review(reviewer="ada", approved=False, finding=FINDING, **work)


@pytest.mark.parametrize(
    "work", [{"task_id": "t", "attempt_id": "2"}, {"task_id": "later", "subject": "Cart totals"}]
)
def test_a_later_approval_resolves_a_reviews_lesson(pv, work):
    lesson = find_fault(pv, subject="cart totals", task_id="t", attempt_id="1")
    before = pv.explain(lesson.event_id).trust_state
    pv.record_review(reviewer="bo", approved=True, **work)

    found, story = match(pv, "", subsystem="cart"), pv.explain(lesson.event_id)
    assert (found.resolved, found.what_later_worked) == (True, "bo later approved the work")
    assert "Resolved: bo later approved" in pv.recall("total ignores tax").results[0].text
    assert "resolved, since bo approved the work" in story.describe()
    assert story.trust_state == before
    assert pv.rebuild().differences == ()


def test_an_approval_of_one_memory_resolves_what_was_found_in_it(pv):
    fact = pv.record_fact(statement="Totals include tax.", agent_profile="builder")
    lesson = find_fault(pv, memory_id=fact.event_id, changes_requested=True)
    pv.record_review(reviewer="ada", approved=True, memory_id=fact.event_id)

    assert "Resolved" in pv.explain(lesson.event_id).text


@pytest.mark.parametrize(
    "approval",
    [
        {"reviewer": "bo", "task_id": "other", "attempt_id": "1"},
        {"reviewer": "bo", "task_id": "t", "subject": "the docs"},
        {"reviewer": "Builder", "task_id": "t"},
        {"reviewer": "bo", "task_id": "t", "source": "agent"},
    ],
)
def test_a_lesson_stands_after_an_approval_of_other_work_or_without_weight(pv, approval):
    succeed(pv, task_id="t", agent_profile="builder")
    find_fault(pv, subject="cart totals", task_id="t", attempt_id="1", changes_requested=True)
    pv.record_review(approved=True, **approval)

    assert not match(pv, "", subsystem="cart").resolved
