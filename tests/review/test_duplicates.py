import pytest

from provalume import PolicyViolation
from tests.support import fail, receive, records, scratch, trust

TEXT = "Invoice totals are stored as integer cents in the billing database."
NEARLY = "Invoice totals are always stored as integer cents in the billing database"


def fact(pv, statement=TEXT, **more):
    return pv.record_fact(statement=statement, **more)


def merges(plan):
    return [(it.memory_id, it.kept_id) for it in plan.merges]


def test_copies_are_superseded_by_the_most_trusted_and_links_lead_on_to_it(pv):
    copy, kept = fact(pv, TEXT.replace(" ", "\n")), fact(pv, source="human")
    draft = pv.propose(text=TEXT, agent="a")
    fact(pv, "Start.", links=[copy.event_id]), fail(pv), fail(pv)

    events = pv.merge_duplicates(pv.duplicates())

    for merged in (copy, draft):
        assert pv.memories.get(merged.event_id).superseded_by_id == kept.event_id
    assert [it.private for it in events] == [False, True]
    assert pv.recall("start", follow_links=True)[1].memory_id == kept.event_id
    assert pv.duplicates().duplicates == () and pv.audit().ok


def test_near_duplicates_are_reported_and_merged_only_on_request(pv):
    kept, near, twin = (fact(pv, it).event_id for it in (TEXT, NEARLY, NEARLY))

    assert [it.exact for it in pv.duplicates().duplicates] == [False, True]
    assert merges(pv.duplicates()) == [(twin, near)]
    assert merges(pv.duplicates(near=True)) == [(near, kept), (twin, kept)]


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ({"statement": f"{TEXT} Keep 30."}, {"statement": f"{TEXT} Keep 60."}),
        ({"statement": f"{TEXT} a < b"}, {"statement": f"{TEXT} a > b"}),
        ({}, {"statement": TEXT.replace("are", "are not")}),
        ({"scope": "shop"}, {"scope": "blog"}),
        ({"subject": "totals"}, {"subject": "refunds"}),
        ({}, {"statement": "Invoice totals are shown in euros."}),
    ],
)
def test_what_says_something_else_is_no_duplicate(pv, one, other):
    fact(pv, **one), fact(pv, **other)

    assert pv.duplicates(near=True).duplicates == ()


@pytest.mark.parametrize(
    ("kept", "copy", "why"),
    [
        ({}, {"tags": ["money"]}, "lacks its tags"),
        ({}, {"check": "make"}, "lacks its check"),
        ({"branch": "side"}, {"branch": "main"}, "has not landed"),
    ],
)
def test_a_copy_is_left_if_merging_would_lose_something(pv, kept, copy, why):
    fact(pv, source="human", **kept), fact(pv, **copy)

    plan = pv.duplicates()

    assert why in plan.duplicates[0].left_because and pv.merge_duplicates(plan) == []


@pytest.mark.parametrize("changed", [0, 1])
def test_a_plan_is_refused_whole_once_one_of_its_records_has_changed(pv, changed):
    pair = fact(pv), fact(pv)
    _, bystander = fact(pv, "Port 80."), fact(pv, "Port 80.")
    plan = pv.duplicates()

    pv.invalidate(pair[changed].event_id)

    with pytest.raises(PolicyViolation, match="have changed"):
        pv.merge_duplicates(plan)
    assert trust(pv, bystander) == "observed"


def test_two_clones_never_merge_one_pair_in_opposite_directions(pv):
    older, newer = fact(pv), fact(pv)
    with scratch() as other:
        receive(other, records(pv))
        for clone, liked in ((pv, older), (other, newer)):
            verdict = {"reviewer": "operator", "source": "human", "memory_id": liked.event_id}
            clone.record_review(approved=True, **verdict)
            clone.merge_duplicates(clone.duplicates())
        assert "the other way" in other.duplicates().duplicates[0].left_because
        receive(pv, records(other))

    assert [it.memory_id for it in pv.recall("invoice")] == [older.event_id]
