import pytest

from provalume import ValidationError
from tests.support import COMMIT, fail, rules, succeed, trust


@pytest.mark.parametrize(
    ("review", "covered"),
    [
        ({"task_id": "t"}, True),
        ({"attempt_id": "1"}, True),
        ({"subject": "Cart  rounding"}, True),
        ({"task_id": "t", "attempt_id": "2"}, False),
        ({"task_id": "u", "attempt_id": "1"}, False),
        ({"task_id": "u"}, False),
        ({"run_id": "r"}, False),
        ({}, False),
    ],
)
def test_a_review_covers_claims_that_share_its_attempt_task_or_subject(pv, review, covered):
    where = {"task_id": "t", "attempt_id": "1", "run_id": "r"}
    claim = pv.propose(
        text="Totals round.", content={"subject": "cart rounding"}, agent="a", **where
    )
    pv.record_review(reviewer="b", approved=True, **review)

    assert trust(pv, claim) == ("observed" if covered else "quarantined")


def test_a_review_does_not_cover_what_is_claimed_after_it(pv):
    pv.record_review(reviewer="b", approved=True, task_id="t")

    assert trust(pv, succeed(pv, agent_profile="a", task_id="t")) == "verified"


@pytest.mark.parametrize(
    ("landing", "covered"),
    [
        ({"task_id": "t"}, True),
        ({"subject": "carts"}, True),
        ({"branch": "feature"}, True),
        ({"branch": "feature", "task_id": "u"}, False),
        ({"branch": "main"}, False),
        ({}, False),
    ],
)
def test_a_landing_covers_its_own_work_only(pv, landing, covered):
    fact = pv.record_fact(statement="Carts expire.", subject="carts", task_id="t", branch="feature")
    pv.record_integration(commit_sha=COMMIT, **landing)

    assert trust(pv, fact) == ("verified" if covered else "observed")


def test_a_made_up_commit_lands_nothing(tracked):
    fact = tracked.record_fact(statement="Carts expire.", task_id="t")

    with pytest.raises(ValidationError, match="no commit"):
        tracked.record_integration(commit_sha=COMMIT, task_id="t")
    assert trust(tracked, fact) == "observed"


def test_a_rejecting_review_ends_the_claims_and_keeps_the_failure_and_the_finding(pv):
    fact = pv.record_fact(statement="Carts live in Redis.", task_id="t")
    failure = fail(pv, task_id="t")
    finding = "A second datastore is not worth it."
    pv.record_review(
        reviewer="b", approved=False, subject="cart storage", finding=finding, task_id="t"
    )

    assert (trust(pv, fact), trust(pv, failure)) == ("rejected", "verified")
    assert finding in pv.preflight(subsystem="cart storage").summary


def test_rejecting_new_work_on_a_subject_spares_what_has_landed(pv):
    landed = pv.record_fact(statement="Carts live in SQL.", subject="carts", task_id="old")
    pv.record_integration(commit_sha=COMMIT, task_id="old")
    rival = pv.record_fact(statement="Carts live in Redis.", subject="carts")
    pv.record_review(reviewer="b", approved=False, subject="carts")

    assert (trust(pv, landed), trust(pv, rival)) == ("verified", "rejected")


def test_a_review_of_one_task_does_not_approve_a_rival_on_its_subject(pv):
    ours, rival = (
        succeed(pv, f"make {it}", purpose="build", task_id=it, agent_profile="a") for it in "tu"
    )
    pv.record_review(reviewer="b", approved=True, task_id="t", subject="build")

    assert (trust(pv, ours), trust(pv, rival)) == ("reviewed", "verified")


def test_a_review_that_names_its_task_can_reject_it_after_landing(pv):
    fact = pv.record_fact(statement="Carts expire.", task_id="t")
    pv.record_integration(commit_sha=COMMIT, task_id="t")
    pv.record_review(reviewer="b", approved=False, task_id="t", findings=[{"note": "Untrue."}])

    assert trust(pv, fact) == "rejected"


def test_a_commit_that_is_not_on_the_integration_branch_lands_nothing(repo, tracked):
    repo.switch("side", create=True)
    commit = repo.commit({"cart.py": "total = 2\n"})
    fact = tracked.record_fact(statement="Carts expire.", task_id="t")
    tracked.record_integration(commit_sha=commit, task_id="t")
    assert rules(tracked, fact, allowed=False) == ["not-on-integration-branch"]
    assert trust(tracked, fact) == "observed"

    repo.git("branch", "--force", "main", commit)
    tracked.record_integration(commit_sha=commit[:8], task_id="t")
    assert trust(tracked, fact) == "verified"
