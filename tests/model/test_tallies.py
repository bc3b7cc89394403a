from tests.support import fail, succeed


def complete(pv, outcome, attempt, *, task="t", agent="a", category="migration"):
    said = {"outcome": outcome, "task_category": category}
    where = {"task_id": task, "attempt_id": attempt, "agent_profile": agent}
    return pv.record_event("attempt.completed", payload=said, **where)


def texts(pv, memory_type):
    return sorted(memory.text for memory in pv.memory_records(memory_types=[memory_type]))


def test_an_attempt_is_one_episode_however_many_commands_it_ran(pv):
    where = {"task_id": "t", "attempt_id": "1", "agent_profile": "a"}
    fail(pv, **where)
    succeed(pv, **where)
    succeed(pv, "ruff check", **where)
    complete(pv, "success", "1")

    assert texts(pv, "episodic") == [
        "Attempt 1 of task t by a (migration): success. Commands: 2 passed, 1 failed."
    ]


def test_a_command_outside_any_run_makes_no_episode(pv):
    fail(pv)

    assert texts(pv, "episodic") == []


def test_statistics_give_denominators_by_profile_and_category(pv):
    complete(pv, "failed", "1")
    complete(pv, "success", "2")
    complete(pv, "success", "1", task="u", agent="b")
    complete(pv, "cancelled", "2", task="u", agent="b")

    assert texts(pv, "performance") == [
        "a on migration: 1/2 succeeded.",
        "b on migration: 1/1 succeeded.",
    ]
    assert "1/2" in pv.recall("which profile succeeds at migrations").digest().text


def test_one_piece_of_work_is_counted_once(pv):
    complete(pv, "success", "1")
    complete(pv, "success", "1")
    done = {"outcome": "success", "task_category": "migration"}
    pv.record_event("task.completed", payload=done, task_id="t", agent_profile="a")

    assert texts(pv, "performance") == ["a on migration: 1/1 succeeded."]


def test_an_agents_own_report_is_no_statistic(pv):
    pv.record_event(
        "attempt.completed", source="agent", payload={"outcome": "ok"}, agent_profile="a"
    )
    pv.record_event("agent.outcome_report", source="agent", payload={"outcome": "success"})

    assert [it.trust_state for it in pv.memory_records()] == ["quarantined"]


def test_withdrawing_an_episode_leaves_the_failure_that_it_counted(pv):
    fail(pv, run_id="r")
    (episode,) = pv.memory_records(memory_types=["episodic"])
    pv.invalidate(episode.memory_id)

    assert [it.memory_type for it in pv.memory_records()] == ["gotcha"]
    assert pv.explain(episode.memory_id).trust_state == "invalidated"
