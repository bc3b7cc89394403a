"""What the report says: recall's own labels, a bounded timeline, and nothing private."""

import pytest

from provalume import TrustError
from provalume.git.process import Git
from provalume.journal.admission import PendingEvent
from provalume.model.enums import EventType, Source
from provalume.model.policy import UNSIGNED
from tests.report.pages import entry, memories_in, page_of, seen
from tests.report.stores import MISSING, briefed
from tests.support import ORDER, REDIS, fail, receive, records, scratch, succeed

HOUR_MS = 3_600_000
DAY_MS = 24 * HOUR_MS
A_NOON_MS = 20_000 * DAY_MS + 12 * HOUR_MS


def on_day(pv, day):
    pv._project.journal.clock = lambda: A_NOON_MS + int(day * DAY_MS)


def operators(pv, statement, **fields):
    return pv.record_fact(statement=statement, source="human", **fields)


def strangers(pv, statement, origin):
    with scratch() as other:
        operators(other, statement)
        receive(pv, records(other), origin)


def test_every_label_is_the_one_that_recall_gives(repo, tracked):
    operators(tracked, "The total is one.", cite=["cart.py:1"])
    operators(tracked, "Carts last a day.", subject="carts")
    tracked.record_fact(statement="Carts last a week.", subject="carts")
    tracked.record_decision(selected="integer cents")
    tracked.invalidate(operators(tracked, "Tax is free.").event_id)
    tracked.propose(text=ORDER, agent="builder")
    advised = tracked.submit(tracked.propose(text="Mail is queued.", agent="builder").event_id)
    advice = PendingEvent(
        EventType.ADVICE_APPROVED, Source.KERNEL, {}, targets=(advised.memory_id,)
    )
    with tracked._project.store.writing():
        tracked._project.journal.append(advice)
    strangers(tracked, "From a file.", UNSIGNED)
    strangers(tracked, "From a stranger.", "a" * 16)
    repo.switch("mend", create=True)
    fail(tracked)
    mended = repo.commit({"cart.py": "total = 2\n"})
    succeed(tracked)
    repo.switch("main")
    repo.git("merge", "--quiet", "mend")
    tracked.scan()
    repo.git("revert", "--no-edit", mended)
    repo.commit({"cart.py": "total = 3\n"})
    tracked.scan()
    tracked.record_fact(statement="Elsewhere.", branch="other", commit_sha="5" * 40)

    entries = seen(tracked, private=True).entries
    recalled = tracked.recall(min_trust="quarantined", include_terminal=True, limit=200)

    assert {it.id: (it.label, it.notes, it.origin) for it in entries} == {
        it.memory_id: (it.trust_label, it.explanation.warnings, it.provenance_summary)
        for it in recalled
    }
    words = {word for it in entries for word in it.label.split(", ")}
    assert words >= {"stale", "contradicted", "reverted", "fix undone", "other branch", "vouched"}
    assert words >= {"advisory", "untrusted key", "unproved", "invalidated"}
    assert [it.text for it in entries if "current truth" in it.label] == [
        "Decision: integer cents."
    ]
    assert [it.text for it in entries if "imported" in it.marks] == ["From a file."]
    assert [it.text for it in entries if "instruction-like" in it.marks] == [ORDER]


def test_git_is_asked_no_more_often_for_more_memories(repo, tracked, monkeypatch):
    calls, call = [], Git.call
    monkeypatch.setattr(Git, "call", lambda *args, **feed: calls.append(1) or call(*args, **feed))

    def asked_after(numbers):
        for n in numbers:
            repo.commit({"cart.py": f"total = {n}\n"})
            succeed(tracked, f"make target-{n}")
            operators(tracked, f"The total is {n}.", cite=["cart.py"], branch=f"branch-{n}")
        calls.clear()
        seen(tracked)
        return len(calls)

    assert 0 < asked_after(range(5)) == asked_after(range(5, 12))


def test_a_failure_that_repeats_does_not_grow_the_page(pv):
    def size_after(count):
        for _ in range(count):
            fail(pv)
        return len(page_of(pv))

    before = size_after(20)
    assert size_after(300) < before + 20
    (gotcha,) = seen(pv).entries
    assert len(gotcha.timeline.moments) + sum(it.skipped for it in gotcha.timeline.moments) == 320


def test_the_events_behind_a_step_are_never_left_out(pv):
    for n in range(30):
        passed = succeed(pv, agent_profile="builder", task_id=f"task-{n}")
        if n == 15:
            review = pv.record_review(reviewer="reader", approved=True, task_id="task-15")

    timeline = entry(pv, passed).timeline

    assert timeline.steps[-1] == ("reviewed", "independent-review", review.event_id[:12])
    assert {it.event for it in timeline.steps} <= {it.event for it in timeline.moments}


def test_an_approval_that_did_not_count_says_so(pv):
    passed = succeed(pv, agent_profile="builder", task_id="task")
    pv.record_review(reviewer="builder", approved=True, task_id="task")

    assert [it.refused for it in entry(pv, passed).timeline.moments] == ["", "self-review"]


def test_private_drafts_and_private_events_stay_out_unless_asked_for(pv):
    first = pv.propose(text="An unshared hunch.", agent="builder")
    pv.submit(pv.propose(text="A second try.", agent="builder", revises=first.event_id).event_id)
    passed = succeed(pv)
    with pytest.raises(TrustError):
        pv.promote(passed.event_id, "reviewed", actor="unshared-name", actor_source="agent")

    shared, whole = page_of(pv), page_of(pv, private=True)

    assert "A second try." in shared
    for secret in ("unshared hunch", "unshared-name"):
        assert secret in whole and secret not in shared
    assert seen(pv).private_left_out == 1


def test_a_scope_narrows_the_page_but_hides_no_contradiction(pv):
    operators(pv, "The wider claim.", subject="port", scope="acme")
    operators(pv, "The port is 80.", subject="port", scope="acme/shop")
    fail(pv)

    page = page_of(pv, scopes=["acme/shop/**"])

    assert [it["label"] for it in memories_in(page)] == ["reviewed, vouched, contradicted"]
    assert "wider claim" not in page


def test_the_queue_is_that_of_review_and_shows_what_approving_would_do(pv):
    old = operators(pv, "Carts last a day.", subject="carts")
    fix = pv.propose(text="Carts last a week.", agent="builder", replaces=old.event_id)
    rival = pv.propose(text="Never.", agent="other", content={"subject": "carts"})

    assert seen(pv, private=True).queue == [it.memory_id for it in pv.drafts()]
    assert entry(pv, fix, private=True).relations == [("would_replace", old.event_id)]
    assert entry(pv, rival, private=True).relations == [("would_contradict", old.event_id)]

    pv.record_review(reviewer="operator", approved=True, memory_id=fix.event_id, source="human")
    approved = entry(pv, fix)
    assert (entry(pv, old).relations, approved.relations) == ([("superseded_by", approved.id)], [])


def test_the_trend_follows_a_failure_as_it_opens_closes_and_comes_back(pv):
    for day, happen in ((0, fail), (1, fail), (2, succeed), (4, fail)):
        on_day(pv, day)
        happen(pv)
    fail(pv, "make", REDIS)
    pv.invalidate(fail(pv, "tox", "error: withdrawn").event_id)
    fail(pv, "nox", "error: only said", source="agent")

    trend = seen(pv, private=True).trend

    assert trend.period_ms == DAY_MS
    assert (trend.first[-5:], trend.again[-5:]) == ([1, 0, 0, 0, 1], [0, 1, 0, 0, 1])
    assert trend.open[-6:] == [0, 1, 1, 0, 0, 2]


@pytest.mark.parametrize("day", [-5000, -51, -1.9, 0, 5000])
def test_any_clock_gives_a_bounded_trend_that_ends_with_what_is_open(pv, day):
    on_day(pv, day)
    fail(pv)
    fail(pv, "make", REDIS)
    on_day(pv, 0)
    succeed(pv, "make")

    whole = seen(pv)

    assert len(whole.trend.open) <= 52 and min(whole.trend.open) >= 0
    assert whole.trend.open[-1] == sum("open" in it.marks for it in whole.entries) == 1
    assert sum(whole.trend.first) == (0 if day < -365 else 2)


def test_a_pass_on_another_branch_is_not_shown_as_a_fix_here(repo, tracked):
    failed = fail(tracked)
    repo.switch("mend", create=True)
    repo.commit({"cart.py": "total = 2\n"})
    succeed(tracked)
    assert entry(tracked, failed).marks == ["fixed"]

    repo.switch("main")
    assert entry(tracked, failed).marks == ["passed elsewhere"]


def test_only_a_pass_that_something_explains_is_called_a_fix(repo, tracked):
    mended, flaky = fail(tracked), fail(tracked, "make", REDIS)
    succeed(tracked, "make")
    repo.commit({"cart.py": "total = 2\n"})
    succeed(tracked)

    fixed = entry(tracked, mended)
    assert (fixed.marks, entry(tracked, flaky).marks) == (["fixed"], ["flaky"])
    assert fixed.outcome.startswith("What later worked") and "cart.py" in fixed.outcome
    assert f"{fixed.text}\n{fixed.outcome}" == tracked.memories.get(mended.event_id).text


def test_current_truth_is_not_said_beside_a_reason_for_caution(pv):
    decision = pv.record_decision(selected="integer cents")
    assert entry(pv, decision).label == "integrated, vouched, current truth"

    pv.propose(text="Use floats.", agent="builder", replaces=decision.event_id)

    assert entry(pv, decision).label == "integrated, vouched, correction waiting"


def test_a_landing_is_green_only_once_it_has_made_a_record_integrated(repo, tracked):
    repo.switch("coupons", create=True)
    repo.commit({"cart.py": "total = 2\n"})
    draft = tracked.submit(tracked.propose(text="Coupons stack.", agent="builder").event_id)
    fact = operators(tracked, "The total is two.")
    repo.switch("main")
    repo.git("merge", "--quiet", "--no-ff", "--no-edit", "coupons")
    tracked.scan()

    landings = {
        it.id: (moment.said.partition(",")[0], moment.tone)
        for it in seen(tracked).entries
        for moment in it.timeline.moments
        if "landed" in moment.said
    }
    assert landings == {
        draft.memory_id: ("the code that it was recorded on landed", ""),
        fact.event_id: ("landed", "good"),
    }


def test_the_briefing_is_the_one_that_agents_get_and_the_rest_is_kept_apart(pv):
    for n in range(12):
        operators(briefed(pv) if n == 0 else pv, f"Rule {n} holds. " + "It is long. " * 25)

    items, told = seen(pv).briefing.items, pv.brief()

    assert [(it.heading, it.id, it.text) for it in items if it.fits] == [
        (it.heading, it.memory_id, it.text) for it in told.items
    ]
    assert sum(not it.fits for it in items) == told.left_out > 0


def test_a_trap_that_many_runs_met_still_shows_its_way_out(pv):
    for run in range(9):
        pv.observe(command="pytest", exit_code=1, output=MISSING, run_id=f"stuck-{run}")

    (trap,) = (it for it in seen(briefed(pv)).briefing.items if it.heading == "Trap")

    assert [it.result for it in trap.steps] == ["failed"] * 6 + ["passed"] * 2
    assert trap.steps[-2].command == "pip install -e ."


def test_a_briefing_item_that_is_out_of_scope_or_private_is_only_counted(repo, tracked):
    operators(briefed(tracked), "The port is 80.", scope="acme/shop")
    draft = tracked.propose(text="An unshared hunch.", agent="builder", check="git --version")
    tracked.accept_check(draft.event_id, command="git --version")
    tracked.verify()
    told = tracked.brief()
    assert "unshared hunch" in told.text

    scoped = seen(tracked, scopes=["acme/**"]).briefing

    assert [it.text for it in scoped.items] == ["The port is 80."]
    assert scoped.left_out == len(told.items) - 1 and seen(tracked).briefing.left_out == 1
    assert "unshared hunch" not in page_of(tracked)
    assert "unshared hunch" in page_of(tracked, private=True)
    for outside in ("pip install", "No module named", "run-0"):
        assert outside not in page_of(tracked, scopes=["acme/**"])
