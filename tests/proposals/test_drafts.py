"""Drafts: submitting, revising and correcting."""

import logging

import pytest

from provalume import Source, TrustError, ValidationError
from provalume.journal.admission import PendingEvent
from provalume.journal.memory_lookup import with_copies
from provalume.model.policy import Policy, Signer
from tests.support import COMMIT, ORDER, fail, receive, rules, scratch, succeed, trust


def draft(pv, text="Coupons never stack.", agent="builder", **more):
    return pv.propose(text=text, agent=agent, **more)


def judge(pv, event, *, approved=True, **more):
    said = {"memory_id": event.event_id, "approved": approved}
    return pv.record_review(reviewer="operator", source="human", **said, **more)


def publish(pv, teammate, origin="enrolled"):
    """As a sync would: a private event travels as its header alone."""
    teammate._project.journal.adopt(Policy(signers={"enrolled": Signer("colleague")}), {})
    events = [it for it in pv.events(limit=10**6) if it.is_own]
    receive(teammate, [(it.header, None if it.private else it.body) for it in events], origin)


def shared_text(pv):
    return "".join(it.body for it in pv.events() if not it.private)


def queue(pv):
    return [it.text for it in pv.drafts()]


@pytest.fixture
def teammate():
    with scratch() as other:
        yield other


def test_nothing_of_a_draft_is_shared_until_it_is_submitted_or_approved(pv):
    filing = {"content": {"subject": "hush"}, "scope": "hush", "tags": ["hush"], "task_id": "t"}
    first, second, third = (draft(pv, f"Hush {n}.", **filing) for n in range(3))
    draft(pv, "Hush again.", revises=first.event_id)
    pv.record_review(reviewer="builder", approved=True, task_id="t")
    pv.reject(second.event_id, actor="operator", reason="Not hush.")
    pv.submit(draft(pv, "Open.", "other", replaces=third.event_id).event_id)
    pv.supersede(third.event_id, statement="Spoken.")

    assert "hush" not in shared_text(pv).lower()


def test_a_submission_is_whole_without_the_draft_and_takes_its_place(pv, teammate):
    event = draft(pv, scope="shop", tags=["money"], memory_type="decision")

    submitted = pv.submit(event.event_id)
    publish(pv, teammate)

    assert (submitted.status, submitted.trust_state) == ("submitted", "quarantined")
    assert pv.memory_records() == teammate.memory_records() == [pv.memories.get(event.event_id)]
    assert teammate.memories.get(event.event_id).memory_id == submitted.memory_id
    assert pv.submit(event.event_id) == submitted and len(pv.events()) == 2
    assert pv.audit().ok and teammate.rebuild(check_only=True).differences == ()


def test_a_draft_and_its_submission_are_found_together_for_erasure(pv):
    pv.submit(draft(pv).event_id)

    for event in pv.events():
        assert set(with_copies(pv._project.store, [event])) == set(pv.events())


@pytest.mark.parametrize(
    "approve",
    [
        judge,
        lambda pv, event: pv.promote(event.event_id, "observed", actor="operator"),
        lambda pv, _: pv.record_review(reviewer="checker", approved=True, task_id="t"),
    ],
    ids=["by id", "promotion", "by task"],
)
def test_a_draft_that_is_approved_unsubmitted_reaches_the_team(pv, teammate, approve):
    event = draft(pv, task_id="t")

    approve(pv, event)
    publish(pv, teammate)

    assert [it.text for it in teammate.recall("coupons")] == ["Coupons never stack."]
    assert trust(teammate, event) == trust(pv, event) and queue(pv) == []


def test_a_failure_report_keeps_its_kind_when_it_is_shared(pv, teammate):
    said = {"command": "make", "excerpt": "error: no rule"}
    event = pv.record_event("agent.failure_report", source="agent", payload=said, agent_profile="a")
    before = pv.memories.get(event.event_id).text

    judge(pv, event)
    publish(pv, teammate)

    assert teammate.memories.get(event.event_id).text == before
    assert teammate.preflight(command="make").matched


def test_what_was_found_out_about_a_draft_follows_it(tracked):
    event = draft(tracked, check="git --version")
    tracked.accept_check(event.event_id, command="git --version")
    tracked.verify(), tracked.scan()
    tracked.record_review(
        reviewer="checker", approved=False, changes_requested=True, memory_id=event.event_id
    )

    tracked.submit(event.event_id)

    memory = tracked.memories.get(event.event_id)
    assert (memory.trust_state, memory.review_state) == ("verified", "changes_requested")
    assert [it.outcome for it in tracked.verify().results] == ["passed"]
    judge(tracked, event)
    assert trust(tracked, event) == "integrated"


def test_rejecting_a_branch_does_not_bring_a_submitted_draft_back(pv):
    pv.submit(draft(pv, branch="side").event_id)

    pv.record_event("branch.rejected", source="human", payload={"branch": "side"})

    assert [it.trust_state for it in pv.memory_records(include_terminal=True)] == ["rejected"]


def test_an_approval_never_covers_text_that_was_written_after_it_was_read(pv):
    read = draft(pv, scope="shop")
    revised = draft(pv, "Coupons always stack.", revises=read.event_id)

    with pytest.raises(TrustError, match=revised.event_id[:12]):
        judge(pv, read)
    assert (trust(pv, read), trust(pv, revised)) == ("superseded", "quarantined")
    assert [(it.revises, it.scope_path) for it in pv.drafts()] == [(read.event_id, "shop")]


def test_a_submitted_attempt_gives_way_only_when_its_revision_is_approved(pv, teammate):
    first = draft(pv, "One.")
    pv.submit(first.event_id)
    second = draft(pv, "Two.", revises=first.event_id)
    third = draft(pv, "Three.", revises=second.event_id)
    publish(pv, teammate)
    assert (queue(pv), queue(teammate)) == (["Three."], ["One."])

    judge(pv, third)
    publish(pv, teammate)

    assert trust(teammate, first) == "superseded" and queue(teammate) == []
    assert "Two." not in shared_text(pv)


def test_only_its_author_revises_or_submits_a_draft(pv):
    event, fact = draft(pv), pv.record_fact(statement="Tax is rounded.")

    for attempt in (
        lambda: draft(pv, agent="other", revises=event.event_id),
        lambda: pv.submit(event.event_id, agent="other"),
    ):
        with pytest.raises(TrustError, match="another author's"):
            attempt()
    with pytest.raises(ValidationError, match="no draft"):
        pv.submit(fact.event_id)
    judge(pv, event)
    with pytest.raises(ValidationError, match="replaces"):
        draft(pv, revises=event.event_id)


def test_an_instruction_cannot_be_submitted(pv):
    event = draft(pv, ORDER)

    with pytest.raises(TrustError, match="instruction"):
        pv.submit(event.event_id)
    pv.record_review(reviewer="checker", approved=True, memory_id=event.event_id)

    assert ORDER not in shared_text(pv) and queue(pv) == [ORDER]


def test_the_original_stands_until_its_correction_is_approved_by_id(pv):
    original = pv.record_decision(selected="floats", question="money")
    correction = draft(pv, "Use cents.", replaces=original.event_id, task_id="t")
    pv.submit(correction.event_id)
    assert pv.recall("floats")[0].presentable_as_current_truth
    assert pv.memories.get(correction.event_id).supersedes_id is None

    pv.record_review(reviewer="builder", approved=True, memory_id=correction.event_id)
    pv.record_review(reviewer="checker", approved=True, task_id="t")
    assert trust(pv, original) == "integrated" and queue(pv) == ["Use cents."]

    judge(pv, correction)
    successor = pv.memories.get(correction.event_id)
    assert (successor.supersedes_id, successor.memory_type) == (original.event_id, "decision")
    assert pv.memories.get(original.event_id).superseded_by_id == successor.memory_id
    assert queue(pv) == []


def test_a_rejected_correction_changes_nothing_and_its_revision_still_corrects(pv):
    original = pv.record_fact(statement="Port 80.")
    first = draft(pv, "Port eighty-one.", replaces=original.event_id)
    judge(pv, first, approved=False, finding="Use digits.")
    assert trust(pv, original) == "observed"
    assert [(it.status, it.reason) for it in pv.drafts(agent="builder")] == [
        ("rejected", "Use digits.")
    ]

    judge(pv, draft(pv, "Port 81.", revises=first.event_id))

    assert (trust(pv, original), trust(pv, first)) == ("superseded", "rejected")


def test_evidence_cannot_be_corrected_by_a_statement(pv):
    with pytest.raises(ValidationError, match="made of evidence"):
        draft(pv, replaces=fail(pv).event_id)


def test_two_corrections_from_two_clones_both_survive_as_a_disagreement(pv, teammate):
    original = pv.record_fact(statement="Carts last a day.")
    publish(pv, teammate)
    for clone, text in ((pv, "Carts last a week."), (teammate, "Carts last an hour.")):
        judge(clone, draft(clone, text, replaces=original.event_id))

    publish(pv, teammate), publish(teammate, pv)

    for clone in (pv, teammate):
        one, other = clone.recall("carts")
        assert (one.contradicts, other.contradicts) == ((other.memory_id,), (one.memory_id,))
        assert trust(clone, original) == "superseded"


def test_an_untrusted_writers_approval_lifts_and_replaces_nothing(pv, teammate):
    original = pv.record_fact(statement="Carts last a day.")
    publish(pv, teammate)
    correction = draft(teammate, "Carts never end.", replaces=original.event_id)
    judge(teammate, correction)

    publish(teammate, pv, "unsigned")

    assert (trust(pv, original), trust(pv, correction)) == ("observed", "quarantined")
    assert rules(pv, correction, allowed=False) == ["untrusted-key"]
    assert queue(pv) == ["Carts never end."]


@pytest.mark.parametrize("junk", ["abcd", 5, ["x", 5], {"a": None}])
def test_a_malformed_submission_from_elsewhere_does_not_stop_the_queue(pv, teammate, junk):
    names = ("replaces", "revises", "retires", "scope", "tags", "links", "extra", "drafted_as")
    payload = {"text": "Odd.", **dict.fromkeys(names, junk)}
    teammate._project.journal.append(PendingEvent("draft.submitted", Source.AGENT, payload))
    publish(teammate, pv, "unsigned")

    (entry,) = pv.drafts()

    assert (entry.replaces, entry.revises) == (None, None)
    pv.record_review(reviewer="operator", approved=True, source="human", memory_id=entry.memory_id)
    assert [it.text for it in pv.recall(follow_links=True)] == ["Odd."]


def test_the_queue_names_what_a_draft_resembles_and_contradicts(pv):
    rival = pv.record_fact(statement="Coupons do not stack.")
    alike = pv.record_fact(statement="Gift coupons stack.")
    pv.record_fact(statement="Coupons are printed in the warehouse every Monday.")
    succeed(pv, source="agent", commit_sha=COMMIT)
    draft(pv, "Coupons stack.")

    (entry,) = pv.drafts()

    assert (entry.contradicts, entry.resembles) == ((rival.event_id,), (alike.event_id,))
    assert pv.status()["drafts_waiting"] == 1


def test_a_review_that_covers_nothing_says_so(pv, caplog):
    succeed(pv, task_id="t")
    with caplog.at_level(logging.WARNING, "provalume"):
        pv.record_review(reviewer="checker", approved=True, task_id="t")
        pv.record_review(reviewer="checker", approved=False, finding="A lesson of its own.")
        assert not caplog.records
        pv.record_review(reviewer="checker", approved=True, task_id="typo")

    assert "covers no memory" in caplog.text
