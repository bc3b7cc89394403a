"""Hooks alone bring a store that another release folded up to this one."""

import json
import sqlite3
import subprocess
import sys
import time
from contextlib import closing

import pytest

from provalume._project import locate, open_project
from provalume.journal import projection, upgrade
from provalume.journal.journal import Journal
from provalume.store.inspection import dump
from tests.agents.hooks import Agent
from tests.support import PROGRAM, REDIS, fail

FACTS = 40
KILLED_UPGRADE = """
import os, sys
from provalume import Provalume
from provalume.journal import projection, upgrade

upgrade.SHORT_JOURNAL = 0
take_step, left = upgrade.take_step, [int(sys.argv[1])]

def step_and_die(store, size):
    finished = take_step(store, 5)
    left[0] -= 1
    return finished if left[0] else os._exit(9)

upgrade.take_step = step_and_die
Provalume.open()
"""


def execute(statement):
    with closing(sqlite3.connect(locate().database)) as database, database:
        return database.execute(statement).fetchall()


def fold_by_other_rules():
    execute("UPDATE meta SET value = '1' WHERE name = 'fold'")
    execute("UPDATE memories SET document = 'of another shape'")


def progress():
    project = open_project(locate(), hurried=True)
    project.store.close()
    return project.journal.found_upgrade


def fill(repo, facts):
    with repo.open() as pv, pv._project.journal.writing():
        fail(pv, "make docs", "Error: no theme")
        pv.record_decision(selected="integer cents")
        for number in range(facts):
            pv.record_fact(statement=f"Fact {number}")


@pytest.fixture
def stale(repo, monkeypatch):
    """A store whose upgrade takes many hooks, as each has time for two small steps."""

    def two_steps(journal, _):
        with journal.store.writing():
            journal.is_upgrading = not any(upgrade.take_step(journal.store, 4) for _ in range(2))

    fill(repo, FACTS)
    fold_by_other_rules()
    monkeypatch.setattr(upgrade, "SHORT_JOURNAL", 10)
    monkeypatch.setattr(Journal, "upgrade_until", two_steps)
    return repo


def finish(agent):
    for _ in range(FACTS):
        assert not agent.before("ls")
        if progress() is None:
            return
    pytest.fail("The upgrade does not end.")


def take_in(repo):
    with repo.open() as pv:
        pv.events()


def assert_sound(repo):
    with repo.open() as pv:
        upgraded = dump(pv._project.store)
        assert pv.audit().findings == ()
        pv.rebuild()
        assert dump(pv._project.store) == upgraded
        assert len({it.writer for it in pv.events(limit=10**6)}) == 1
    assert not (repo.path / ".provalume" / "provalume.db-hooks" / "errors.log").exists()


def test_a_failure_and_its_fix_are_learned_in_the_middle_of_an_upgrade(stale):
    agent = Agent(stale, "one")
    agent.run("pytest", 1, REDIS)
    agent.run("pip install redis")
    agent.run("pytest", 0, "3 passed in 0.1s")

    assert 0 < progress().folded < FACTS
    finish(agent)
    assert "pip install redis" in Agent(stale, "two").run("pytest", 1, REDIS)
    assert_sound(stale)


def test_nothing_is_told_until_the_upgrade_is_over_and_then_the_briefing_is(stale):
    first, second = Agent(stale, "one"), Agent(stale, "two")
    first.after("pytest", 1, REDIS), first.after("pip install redis"), first.after("pytest")

    assert not second.start() + second.after("pytest", 1, REDIS) + second.edit("cart.py")
    assert progress()
    assert (
        execute("SELECT kind FROM events WHERE kind GLOB 'hook.*' OR kind GLOB 'warning.*'") == []
    )
    finish(first)
    assert "integer cents" in second.after("ls")


def test_an_older_failure_is_answered_once_the_upgrade_is_over(stale):
    agent = Agent(stale, "one")
    while progress().folded < 5:
        agent.before("ls")
    agent.after("make docs")
    take_in(stale)

    ((body,),) = execute("SELECT body FROM events WHERE kind = 'command.succeeded'")
    assert "fixes" in json.loads(body)["payload"]


def test_an_edit_during_a_run_is_still_noticed(stale):
    agent = Agent(stale, "one")
    agent.before("pytest")
    time.sleep(0.02)
    stale.write({"cart.py": "total = 2\n"})
    agent.after("pytest")
    assert progress()
    take_in(stale)

    ((body,),) = execute("SELECT body FROM events WHERE kind = 'command.succeeded'")
    assert json.loads(body)["tree"] == "unknown"


def test_a_call_that_two_hooks_report_is_recorded_once(stale):
    agent = Agent(stale, "one")
    for _ in range(2):
        agent.send("PostToolUseFailure", **agent.result("pytest", 1, REDIS) | {"tool_use_id": "a"})
    take_in(stale)

    assert execute("SELECT count(*) FROM events WHERE kind = 'command.failed'") == [(1,)]


def test_a_record_left_during_an_upgrade_comes_before_the_next_writers(stale):
    Agent(stale, "one").after("pytest", 1, REDIS)
    with stale.open() as pv:
        passed = pv.record_verification(command="pytest", passed=True)

    assert len(passed.targets) == 1
    assert_sound(stale)


@pytest.mark.parametrize("steps", [2, 10])
def test_a_kill_loses_one_step_and_nothing_else(stale, steps):
    killed = subprocess.run([sys.executable, "-c", KILLED_UPGRADE, str(steps)])

    assert killed.returncode == 9 and bool(progress().folded) == (steps == 10)
    finish(Agent(stale, "one"))
    assert_sound(stale)


def test_steps_start_small_and_stay_bounded_however_quick_they_are(stale, monkeypatch):
    spans, fold_between = [], projection.fold_between

    def noting(store, after, until):
        spans.append(until - max(0, after))
        fold_between(store, after, until)

    monkeypatch.setattr(projection, "fold_between", noting)
    for name, value in {"FIRST_STEP_EVENTS": 2, "MOST_STEP_EVENTS": 10, "STEP_SECONDS": 60}.items():
        monkeypatch.setattr(upgrade, name, value)
    stale.open().close()

    assert spans == [2, 8, 10, 10, 10, 2]


def test_doctor_shows_an_upgrade_and_status_finishes_it(stale, run):
    while progress().folded < 5:
        Agent(stale, "one").before("ls")
    folded = progress().folded

    assert f"in progress, at {folded} of {FACTS + 2} events" in run("doctor")
    assert f"an upgrade was in progress, at {folded} events" in run("status")
    assert "upgrade" not in run("status").replace(str(stale.path), "") and progress() is None


def test_an_open_handle_never_reads_half_built_projections(stale):
    with stale.open() as pv:
        fold_by_other_rules()
        Agent(stale, "one").before("ls")

        assert progress() and pv.recall("cents")


def test_hooks_that_run_together_lose_no_record(repo):
    fill(repo, upgrade.SHORT_JOURNAL)
    fold_by_other_rules()
    hooks = [
        subprocess.Popen([*PROGRAM, "hook", "claude-code"], stdin=subprocess.PIPE) for _ in range(3)
    ]
    for number, hook in enumerate(hooks):
        hook.stdin.write(json.dumps(Agent(repo, "one").result(f"make t{number}", 2)).encode())
        hook.stdin.close()

    assert [hook.wait() for hook in hooks] == [0, 0, 0]
    take_in(repo)
    assert execute("SELECT count(*) FROM events WHERE kind = 'command.failed'") == [(3,)]
    assert_sound(repo)
