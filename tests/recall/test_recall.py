import pytest

from provalume import EventFilter, MemoryFilter
from tests.support import COMMIT, fail, succeed


def test_a_scores_parts_add_up_and_trust_breaks_a_tie(pv):
    pv.record_fact(statement="Carts expire soon.", source="human")
    pv.record_fact(statement="Carts expire late.")
    results = pv.recall("carts")

    assert [it.trust_state for it in results] == ["reviewed", "observed"]
    for result in results:
        parts = result.explanation.breakdown.as_dict()
        added = sum(value for name, value in parts.items() if name.endswith("_contribution"))
        taken = sum(value for name, value in parts.items() if name.endswith("_penalty"))
        assert added - taken == pytest.approx(result.score) == parts["total"]


def test_only_an_integrated_memory_is_current_truth(pv):
    pv.record_decision(selected="carts in SQL")
    pv.record_fact(statement="Carts expire.", source="human")
    succeed(pv, "make carts")

    truth = {it.trust_label: it.presentable_as_current_truth for it in pv.recall("carts")}
    assert truth == {
        "integrated, vouched, current truth": True,
        "reviewed, vouched": False,
        "verified": False,
    }


def test_contradicting_facts_are_both_flagged_and_recency_does_not_choose(pv):
    for minutes, year in ((30, 2020), (60, 2024)):
        said = {"statement": f"Sessions last {minutes} minutes.", "subject": "session ttl"}
        pv.record_fact(**said, source="human", task_id="t", recorded_at=f"{year}-01-01")
    pv.record_integration(commit_sha=COMMIT, task_id="t")
    one, other = pv.recall("sessions")

    assert (one.contradicts, other.contradicts) == ((other.memory_id,), (one.memory_id,))
    assert one.score == other.score
    assert not (one.presentable_as_current_truth or other.presentable_as_current_truth)
    assert pv.audit().stats["unresolved_contradictions"] == 2

    pv.invalidate(one.memory_id)
    assert pv.recall("sessions")[0].presentable_as_current_truth


@pytest.mark.parametrize(
    ("second", "flagged"),
    [
        ({"statement": "The cart does not use Redis."}, True),
        ({"statement": "the cart uses redis"}, False),
        ({"statement": "The cart uses cents."}, False),
        ({"statement": "The cart does not use Redis.", "source": "agent"}, False),
        ({"statement": "The cart does not use Redis.", "branch": "side"}, False),
    ],
)
def test_only_a_current_claim_that_says_otherwise_is_a_contradiction(pv, second, flagged):
    first = pv.record_fact(statement="The cart uses Redis.", branch="main")
    pv.record_fact(**second)

    results = {it.memory_id: it for it in pv.recall("cart", branch="main")}
    assert bool(results[first.event_id].contradicts) is flagged


def test_another_branchs_knowledge_is_labelled(pv):
    fail(pv, branch="side")

    assert pv.recall("pytest", branch="main")[0].trust_label == "verified, other branch"
    assert pv.recall("pytest", branch="side")[0].trust_label == "verified"


def test_listings_filter_and_page(pv):
    first = fail(pv, branch="side", recorded_at="2024-01-01T00:00:00Z")
    second = pv.propose(text="Carts expire.", agent="a", content={"subject": "Carts"})

    assert pv.events(EventFilter(ascending=False), limit=1) == [second]
    assert (
        pv.events(sources=["agent"])
        == pv.events(offset=1)
        == pv.events(since="2025-01-01")
        == [second]
    )
    assert pv.events(branch="side") == pv.events(until="2024-01-01") == [first]
    for asked in (
        {"author_agent": "a"},
        {"subject_key": "carts"},
        {"trust_states": ["quarantined"]},
    ):
        assert [it.memory_id for it in pv.memory_records(MemoryFilter(**asked))] == [
            second.event_id
        ]
    assert [it.memory_id for it in pv.memory_records(min_trust="verified")] == [first.event_id]


def test_explain_tells_the_chain_and_what_is_still_missing(pv):
    failure = fail(pv)
    passed = succeed(pv, agent_profile="a", task_id="t")
    review = pv.record_review(reviewer="b", approved=True, task_id="t")
    provenance = pv.explain(passed.event_id)

    assert provenance.resolves_gotcha_id == failure.event_id
    assert provenance.has_independent_review
    assert (
        f"independent-review: approved by someone other than its author ({review.event_id[:12]})"
        in provenance.describe()
    )
    assert provenance.waiting_for == "needs-landing"
    assert [it.passed for it in pv.explain(failure.event_id).verifications] == [False, True]


def test_a_procedure_neither_hides_a_later_failure_nor_takes_on_unreviewed_prose(pv):
    passed = succeed(pv, agent_profile="a", task_id="t")
    pv.record_review(reviewer="b", approved=True, task_id="t")
    pv.record_integration(commit_sha=COMMIT, task_id="t")
    succeed(pv, agent_profile="c", purpose="shows that the data can be wiped")
    assert pv.memories.get(passed.event_id).presentable_as_current_truth

    fail(pv)
    (result,) = pv.recall(memory_types=["procedural"])
    assert (result.trust_label, result.text) == ("integrated, stale", "`pytest` passed twice.")
    assert not pv.memories.get(passed.event_id).presentable_as_current_truth
