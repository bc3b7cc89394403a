import pytest

from provalume import TrustError, ValidationError
from tests.support import COMMIT, ORDER, fail, match, rules, succeed, trust


def reject_branch(pv, branch, source="human"):
    return pv.record_event("branch.rejected", source=source, payload={"branch": branch})


def test_promotion_climbs_one_rung_at_a_time_and_survives_a_rebuild(pv):
    claim = pv.propose(text="Coupons stack.", agent="a")
    reached = [
        pv.promote(claim.event_id[:8], rung, actor="operator").trust_state
        for rung in ("observed", "verified", "reviewed")
    ]
    pv.rebuild()

    assert reached == ["observed", "verified", "reviewed"]
    assert rules(pv, claim) == ["approved-by-another", "operator-vouched", "independent-review"]


@pytest.mark.parametrize(
    ("target", "who", "rule"),
    [
        ("verified", {"actor": "operator"}, "no-skipped-rung"),
        ("rejected", {"actor": "operator"}, "not-a-promotion"),
        ("observed", {"actor": "a"}, "self-review"),
        ("observed", {"actor": "b", "actor_source": "agent"}, "untrusted-source"),
    ],
)
def test_a_refused_promotion_is_journalled_with_its_rule(pv, target, who, rule):
    claim = pv.propose(text="Coupons stack.", agent="a")

    with pytest.raises(TrustError) as refusal:
        pv.promote(claim.event_id, target, **who)
    assert (refusal.value.rule, refusal.value.memory_id) == (rule, claim.event_id)
    assert rules(pv, claim, allowed=False) == [rule]
    assert trust(pv, claim) == "quarantined"


def test_no_promotion_stands_in_for_a_run_or_a_landing(pv):
    claim = pv.propose(text="`make` passes.", memory_type="procedural", agent="a")
    pv.promote(claim.event_id, "observed", actor="operator")
    fact = pv.record_fact(statement="Carts expire.", source="human")

    with pytest.raises(TrustError, match="needs-command-result"):
        pv.promote(claim.event_id, "verified", actor="operator")
    with pytest.raises(TrustError, match="needs-landing"):
        pv.promote(fact.event_id, "integrated", actor="operator")


def test_a_change_supersedes_by_subject_and_keeps_both_records_linked(pv):
    old = pv.record_fact(statement="Sessions last 30 minutes.", subject="session ttl")
    other = pv.record_fact(statement="Carts expire.", subject="carts")
    new = pv.record_fact(
        statement="Sessions last an hour.", subject="Session TTL", changed=True, reason="SSO"
    )

    before, after = pv.explain(old.event_id), pv.explain(new.event_id)
    assert (before.trust_state, before.superseded_by_id) == ("superseded", new.event_id)
    assert (after.trust_state, after.supersedes_id) == ("observed", old.event_id)
    assert before.transitions[-1]["note"] == "SSO"
    assert trust(pv, other) == "observed"
    assert [it.memory_id for it in pv.recall("sessions")] == [new.event_id]


def test_a_change_spares_another_branchs_fact_when_its_own_has_one(pv):
    ours, theirs = (pv.record_fact(statement=it, subject="db", branch=it) for it in ("a", "b"))
    pv.record_fact(statement="c", subject="db", branch="a", changed=True)

    assert (trust(pv, ours), trust(pv, theirs)) == ("superseded", "observed")


@pytest.mark.parametrize("change", [{"statement": ORDER}, {"statement": "No.", "source": "agent"}])
def test_a_quarantined_change_displaces_nothing(pv, change):
    old = pv.record_fact(statement="Releases come from main.", subject="releases")
    new = pv.record_fact(subject="releases", changed=True, **change)

    assert (trust(pv, old), trust(pv, new)) == ("observed", "quarantined")
    assert pv.explain(new.event_id).supersedes_id is None


def test_a_final_state_stays_final(pv):
    fact = pv.record_fact(statement="Invoices go by fax.", agent_profile="a", task_id="t")
    pv.invalidate(fact.event_id, reason="The line is closed.")
    pv.record_review(reviewer="b", approved=True, task_id="t")
    pv.record_integration(commit_sha=COMMIT, task_id="t")
    pv.reject(fact.event_id, actor="operator")

    assert trust(pv, fact) == "invalidated"
    assert rules(pv, fact, allowed=False) == ["final-state"] * 3
    with pytest.raises(TrustError, match="final"):
        pv.supersede(fact.event_id, statement="Invoices go by post.")


def test_fresh_evidence_after_a_withdrawal_starts_a_successor(pv):
    first, second = fail(pv), fail(pv)
    pv.invalidate(second.event_id)
    assert not pv.preflight(command="pytest").matched

    third = fail(pv)
    assert (match(pv).memory_id, match(pv).occurrences) == (third.event_id, 1)
    assert trust(pv, first) == trust(pv, second) == "invalidated"


def test_rejecting_a_branch_withdraws_only_that_branchs_evidence(pv):
    on_branch, on_main = succeed(pv, branch="redis"), succeed(pv, branch="main")
    decision = pv.record_decision(selected="integer cents", branch="redis")
    reject_branch(pv, "redis")

    assert (trust(pv, on_branch), trust(pv, on_main)) == ("rejected", "verified")
    assert trust(pv, decision) == "integrated"


def test_a_rejected_branch_keeps_its_lessons_at_a_lower_confidence(pv):
    fail(pv, branch="redis")
    reject_branch(pv, "redis")

    lesson = match(pv, branch="main")
    assert (lesson.trust_state, lesson.confidence) == ("rejected", 0.51)


def test_an_agent_withdraws_nothing(pv):
    fact = pv.record_fact(statement="Carts expire.", branch="redis")
    reject_branch(pv, "redis", source="agent")
    pv.record_event("human.invalidation", source="agent", payload={"memory_id": fact.event_id})

    assert trust(pv, fact) == "observed"


@pytest.mark.parametrize("unknown", ["0123456789ab", "", "no such id", None, "abc"])
def test_an_unknown_id_is_an_error_and_writes_nothing(pv, unknown):
    for call in (
        lambda: pv.invalidate(unknown),
        lambda: pv.reject(unknown, actor="operator"),
        lambda: pv.promote(unknown, "observed", actor="operator"),
        lambda: pv.supersede(unknown, statement="New."),
        lambda: pv.record_warning_outcome(warning_event_id=unknown, heeded=True),
    ):
        with pytest.raises(ValidationError):
            call()
    assert pv.explain(unknown) is None
    assert pv.events() == []
