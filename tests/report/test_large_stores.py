"""A report reads what its page can hold, and says what it leaves out."""

from provalume.overview import samples
from provalume.store.tables import Store
from tests.counting import calls_of, events_read
from tests.report.pages import entry, seen
from tests.support import COMMIT, fail, scratch, succeed


def withdrawn_facts(pv, number, **fields):
    with pv._project.journal.writing():
        for at in range(number):
            said = pv.record_fact(statement=f"Plan {at} is free.", source="human", **fields)
            pv.invalidate(said.event_id)


def test_old_memories_that_matter_are_kept_and_the_rest_are_counted(pv):
    decided = pv.record_decision(selected="integer cents")
    shared = pv.submit(pv.propose(text="Mail is queued.", agent="builder").event_id)
    pv.propose(text="Mail is slow.", agent="builder")
    failed = fail(pv)
    withdrawn_facts(pv, 30)

    page = seen(pv, most=10)

    held = {it.id for it in page.entries}
    assert held >= {decided.event_id, shared.memory_id, failed.event_id}
    assert (len(held), page.private_left_out, page.older_left_out) == (9, 1, 24)
    assert {it.text for it in page.entries} >= {f"Plan {at} is free." for at in range(24, 30)}
    assert (len(seen(pv, most=None).entries), seen(pv, most=None).unread) == (33, 0)


def test_a_scope_has_room_of_its_own(pv):
    withdrawn_facts(pv, 4, scope="shop/api")
    withdrawn_facts(pv, 20, scope="shop/web")

    page = seen(pv, most=5, scopes=["shop/api"])

    assert (len(page.entries), page.older_left_out, page.unread) == (4, 0, 15)
    assert seen(pv, most=5, scopes=["shop/web"]).older_left_out == 15


def test_no_more_is_read_of_a_larger_store():
    def reads(size):
        with scratch() as pv:
            withdrawn_facts(pv, size)
            with events_read() as events, calls_of(Store, "read_memory") as memories:
                seen(pv, most=10)
        return events.call_count, memories.call_count

    assert reads(15) == reads(45)


def test_the_ends_of_a_long_history_give_the_timeline_that_all_of_it_would(pv, monkeypatch):
    with pv._project.journal.writing():
        passes = [
            succeed(pv, agent_profile="builder", task_id=f"t{at}", run_id="r") for at in range(120)
        ]
    pv.record_review(reviewer="critic", approved=True, task_id="t50")
    pv.record_event("integration.landed", commit_sha=COMMIT, task_id="t50")
    pv.record_event("integration.landed", commit_sha=COMMIT, task_id="t70")
    succeed(pv, agent_profile="builder")

    sampled = entry(pv, passes[0])
    monkeypatch.setattr(samples, "LONG_HISTORY", 1_000)

    assert sampled == entry(pv, passes[0])
    assert sum(it.skipped + 1 for it in sampled.timeline.moments) == 124


def test_the_command_says_what_is_left_out_and_all_brings_it_in(tracked, run, monkeypatch):
    monkeypatch.setattr("provalume.cli.ask.report.MOST_MEMORIES", 5)
    withdrawn_facts(tracked, 8)

    assert "Left out 3 older memories: see --all." in str(run("report", "--out", "page.html"))
    for flags, counts in [((), (5, 3)), (("--all",), (8, 0))]:
        said = run("report", "--out", "page.html", "--json", *flags)
        assert (said["memories"], said.get("older_left_out", 0)) == counts
