"""A record whose correction is waiting says so, and loses nothing by it."""

import pytest

from tests.support import receive, records, scratch


def labels(pv, query="carts", **options):
    return [(it.text, it.trust_label) for it in pv.recall(query, **options)]


@pytest.mark.parametrize("approved", [True, False])
def test_the_original_says_so_until_the_correction_is_answered(pv, approved):
    old = pv.record_fact(statement="Carts last a day.")
    draft = pv.propose(text="Carts last a week.", agent="builder", replaces=old.event_id)
    assert labels(pv) == [("Carts last a day.", "observed, correction waiting")]
    assert "correction waiting" in pv.explain(old.event_id).describe()

    pv.record_review(reviewer="ingrid", approved=approved, memory_id=draft.event_id, source="human")

    assert "waiting" not in str(labels(pv, include_terminal=True))


def test_a_draft_cannot_take_a_decision_out_of_truth_or_out_of_the_briefing(pv):
    old = pv.record_decision(selected="integer cents")
    pv.propose(text="Use floats.", agent="builder", replaces=old.event_id)

    (found,) = pv.recall("cents")

    assert found.trust_label == "integrated, vouched, current truth, correction waiting"
    assert "integer cents" in pv.brief().text and "floats" not in pv.brief().text


def test_a_correction_that_is_trusted_as_far_comes_before_its_original(pv):
    old = pv.record_fact(statement="Idle carts last a day.")
    longer = "Since the spring release, and in every region, carts last a week."
    draft = pv.propose(text=longer, agent="builder", replaces=old.event_id, task_id="task")
    assert [it.text for it in pv.recall("idle carts", min_trust="quarantined")][1] == longer

    pv.submit(draft.event_id)
    pv.record_review(reviewer="reader", approved=True, task_id="task")

    assert labels(pv, "idle carts") == [
        (longer, "observed"),
        ("Idle carts last a day.", "observed, correction waiting"),
    ]


def test_an_untrusted_key_cannot_mark_what_is_proved(pv):
    old = pv.record_decision(selected="integer cents")
    with scratch() as other:
        receive(other, records(pv))
        other.submit(other.propose(text="Floats.", agent="a", replaces=old.event_id).event_id)
        receive(pv, records(other), "a" * 16)

    assert [it.replaces for it in pv.drafts()] == [old.event_id]
    assert labels(pv, "cents")[0][1] == "integrated, vouched, current truth"
