"""A review or a landing is folded without reading its command's other runs."""

import random

import pytest

from provalume import EventType
from provalume.journal.admission import PendingEvent
from provalume.journal.memory_cases import cases_of, judged_cases_of
from provalume.journal.projection import refold
from provalume.model.enums import Source
from provalume.review.judgements import target_memory
from provalume.store.inspection import dump
from tests.counting import events_read
from tests.stress.harness import scaled
from tests.support import COMMIT, receive, records, scratch, succeed, trust

SEEDS = scaled(3, 60)
JUDGEMENTS = [
    *[EventType.REVIEW_APPROVED, EventType.INTEGRATION_LANDED] * 3,
    EventType.REVIEW_CHANGES_REQUESTED,
    EventType.INTEGRATION_REVERTED,
    EventType.INTEGRATION_UNCERTAIN,
    EventType.PROMOTION_REFUSED,
    EventType.HUMAN_INVALIDATION,
]


def any_pass(dice, purposes, kinds):
    said = {"command": "pytest", "exit_code": 0, "purpose": dice.choice(purposes)}
    kind = dice.choice(kinds)
    if kind == "masked":
        kind, said = EventType.VERIFICATION_PASSED, said | {"masked": True}
    where = {"agent_profile": dice.choice("ab"), "branch": dice.choice(["main", "side"])}
    return PendingEvent(kind, Source.KERNEL, said, where)


def any_judgement(dice, passes):
    said = {"reviewer": dice.choice("abc"), "target": "user", "position": dice.randrange(1, 9)}
    named = tuple(dice.choices(passes, k=dice.randint(1, 3)))
    source = dice.choice([Source.KERNEL, Source.KERNEL, Source.HUMAN, Source.AGENT])
    return PendingEvent(dice.choice(JUDGEMENTS), source, said, {"commit_sha": COMMIT}, named)


@pytest.mark.parametrize("purposes", [[""], ["", "", "unit", "smoke"], ["unit", "smoke"]])
@pytest.mark.parametrize("proved", [0, 3])
def test_each_judgement_leaves_what_a_rebuild_would(purposes, proved):
    kinds = [EventType.VERIFICATION_PASSED] * proved + [EventType.OUTPUT_PASSED] * 2 + ["masked"]
    for seed in range(SEEDS):
        dice, passes = random.Random(seed), []
        with scratch() as pv:
            journal, store = pv._project.journal, pv._project.store
            for _ in range(scaled(10, 25)):
                for _ in range(dice.randrange(not passes, 3)):
                    passes.append(journal.append(any_pass(dice, purposes, kinds)).event_id)
                journal.append(any_judgement(dice, passes))
                live = dump(store)
                with store.writing():
                    refold(store)
                assert live == dump(store), seed
            for memory in pv.memory_records():
                with store.reading():
                    every, some = cases_of(store, memory), judged_cases_of(store, memory)
                review = PendingEvent(EventType.REVIEW_APPROVED, Source.HUMAN)
                assert target_memory(review, memory, some) == target_memory(review, memory, every)


def reads_to_review_and_land(runs, first, **fields):
    with scratch() as pv:
        with pv._project.journal.writing():
            succeed(pv, agent_profile="builder", **first)
            for _ in range(runs):
                succeed(pv, agent_profile="builder", **fields)
        passed = succeed(pv, agent_profile="builder", task_id="t", **fields)
        succeed(pv, agent_profile="builder", **fields)
        memory_id = pv.explain(passed.event_id).memory_id
        with events_read() as count:
            pv.record_review(reviewer="critic", approved=True, task_id="t")
            pv.record_event("integration.landed", commit_sha=COMMIT, task_id="t")
            pv.record_review(reviewer="other", approved=True, memory_id=memory_id)
            assert pv.memories.get(passed.event_id).trust_state == "integrated"
            pv.record_event("integration.reverted", commit_sha=COMMIT, task_id="t")
        assert trust(pv, passed) == "reviewed"
        return count.call_count


PURPOSE = {"purpose": "the unit tests"}


@pytest.mark.parametrize(("first", "others"), [({}, {}), (PURPOSE, PURPOSE), (PURPOSE, {})])
def test_more_runs_of_the_command_are_not_read(first, others):
    many, few = (reads_to_review_and_land(runs, first, **others) for runs in (100, 40))

    assert many == few


@pytest.mark.parametrize("origin", [None, "unsigned"])
def test_a_withdrawn_run_does_not_lead_to_its_commands_later_memory(origin):
    with scratch() as theirs, scratch() as ours:
        first, second = succeed(theirs), succeed(theirs)
        theirs.invalidate(first.event_id, reason="It tested nothing.")
        later = [succeed(theirs), succeed(theirs)]
        receive(ours, records(theirs), origin)

        assert ours.memories.get(second.event_id).memory_id == first.event_id
        assert ours.memories.get(later[1].event_id).memory_id == later[0].event_id
