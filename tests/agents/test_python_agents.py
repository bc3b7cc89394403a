"""`pv.conversation()` and its async twin: what hooks get, and never an error."""

import asyncio
import inspect
import sqlite3
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

from provalume import Advice, AsyncConversation, Conversation, Provalume
from provalume._project import locate, open_project
from provalume.conversation.traces import Traces
from provalume.preflight.command_rules import UNCHECKED
from tests.agents.hooks import Agent
from tests.support import cli

MISSING = "ModuleNotFoundError: No module named 'redis'"


def struggle(talk):
    talk.after("pytest", exit_code=1, output=MISSING)
    talk.after("pip install redis", exit_code=0)
    talk.after("pytest", exit_code=0, output="3 passed in 0.1s")


def everything(talk):
    return [
        talk.briefing("Store integer cents"),
        talk.prompt("Store integer cents"),
        talk.read("cart.py"),
        talk.before("pytest"),
        talk.after("pytest", exit_code=1, output=MISSING),
        talk.edited("cart.py"),
        talk.compacted(),
    ]


def test_a_python_agent_is_told_exactly_what_a_hook_is_told(repo, tracked):
    tracked.record_decision(selected="integer cents")
    struggle(tracked.conversation("first"))

    briefing = tracked.conversation("second").briefing()

    assert "integer cents" in briefing and briefing == Agent(repo, "third").start()


def test_the_next_run_hears_the_way_out_once(pv):
    struggle(pv.conversation("first", agent="builder"))
    talk = pv.conversation("second")

    advice = talk.after("pytest", exit_code=1, output=MISSING)

    assert "pip install redis" in advice.text and not advice.deny
    assert not pv.conversation("second").after("pytest", exit_code=1, output=MISSING)
    assert pv.events(run_id="first")[0].agent_profile == "builder"


def test_hold_denies_a_likely_failure_once(tracked):
    for run in "abc":
        tracked.conversation(run).after("pytest", exit_code=1, output=MISSING)
    talk = tracked.conversation(hold=True)

    first, second = talk.before("pytest"), talk.before("pytest")

    assert first.deny and "redis" in first.text and second == Advice()


def test_a_model_that_forgot_or_never_heard_is_briefed_again(pv):
    pv.record_decision(selected="integer cents")
    talk = pv.conversation()
    briefing = talk.briefing()

    assert talk.briefing(resumed=True) == ""
    assert talk.subagent("helper").briefing(resumed=True) == briefing
    talk.compacted()
    assert [talk.edited("a.py").text for _ in range(2)] == [briefing, ""]


def test_commands_and_paths_start_in_the_conversations_folder(repo, tracked):
    tracked.conversation(cwd="web").edited("cart.js", repo.path / "README.md")

    assert tracked.events()[0].payload["files"] == ["web/cart.js", "README.md"]


def test_a_pause_holds_for_python_agents(repo, tracked):
    tracked.record_decision(selected="integer cents")
    cli("pause")

    assert not any(everything(tracked.conversation()))
    assert len(tracked.events()) == 1


def test_an_excluded_command_is_not_recorded(repo):
    repo.write({"provalume.toml": '[capture]\nexclude_commands = ["pytest"]\n'})
    with repo.open() as pv:
        pv.conversation().after("uv run pytest", exit_code=1, output=MISSING)

        assert pv.events() == []


@pytest.mark.parametrize("fault", ["closed", "damaged"])
def test_a_failing_store_is_logged_and_never_raised(repo, caplog, fault):
    place = locate()
    with (
        Provalume(open_project(place, lock_wait=0.01)) as pv,
        closing(sqlite3.connect(place.database, isolation_level=None)) as other,
    ):
        talk = pv.conversation()
        if fault == "closed":
            pv.close()
        else:
            other.execute("DROP TABLE events")

        said = [str(it) for it in everything(talk) if it]

    assert said == [UNCHECKED]
    assert fault in caplog.text and fault in Traces(place.database).errors()[-1]


def test_a_locked_store_is_no_fault_and_the_next_writer_takes_the_failure_in(repo, caplog):
    place = locate()
    with (
        Provalume(open_project(place, lock_wait=0.01)) as pv,
        closing(sqlite3.connect(place.database, isolation_level=None)) as other,
    ):
        other.execute("BEGIN IMMEDIATE")
        assert not any(everything(pv.conversation()))
        assert other.execute("SELECT count(*) FROM events").fetchone() == (0,)

    with repo.open() as pv:
        pv.record_decision(selected="integer cents")
        assert pv.preflight(command="pytest").matched
    assert not caplog.text


def test_a_wrong_argument_is_logged_with_its_name(pv, caplog):
    assert not pv.conversation().after("pytest", exit_code="1")
    assert "exit_code must be a whole number" in caplog.text


def test_a_scratch_store_leaves_no_file(tmp_path, monkeypatch):
    folder = tmp_path / "empty"
    folder.mkdir()
    monkeypatch.chdir(folder)
    with Provalume.open(":memory:") as pv:
        talk = pv.conversation()
        everything(talk)
    everything(talk)

    assert list(folder.iterdir()) == []


def test_threads_lose_nothing_and_only_one_hears_the_way_out(pv):
    struggle(pv.conversation())
    talk = pv.conversation("crowd")

    with ThreadPoolExecutor(6) as pool:
        told = [*pool.map(lambda _: talk.after("pytest", exit_code=1, output=MISSING), range(6))]

    assert sum("pip install redis" in it.text for it in told) == 1
    assert len(pv.events(run_id="crowd", event_types=["command.failed"])) == 6


def test_the_event_loop_runs_on_while_a_write_waits(repo, tracked):
    async def unlock_meanwhile(other):
        talk = tracked.async_conversation("one")
        waiting = asyncio.create_task(talk.after("pytest", exit_code=1, output=MISSING))
        await asyncio.sleep(0.05)
        assert not waiting.done()
        other.execute("ROLLBACK")
        return await waiting

    with closing(sqlite3.connect(locate().database, isolation_level=None)) as other:
        other.execute("BEGIN IMMEDIATE")
        assert asyncio.run(unlock_meanwhile(other)) == Advice()

    assert [it.event_type for it in tracked.events()] == ["command.failed"]


def test_the_async_twin_has_the_same_methods():
    def methods(kind):
        public = {name: it for name, it in vars(kind).items() if not name.startswith("_")}
        return {name: inspect.signature(it).parameters for name, it in public.items()}

    assert methods(AsyncConversation) == methods(Conversation)
