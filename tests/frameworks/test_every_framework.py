"""What holds in each of the real frameworks. Run by `make test-frameworks`."""

import asyncio

import pytest

from provalume import DIGEST_BANNER, Provalume
from tests.frameworks.drivers import CONCURRENT, DRIVERS
from tests.frameworks.shop import (
    DECISION,
    FIX,
    HELD,
    STRUGGLE,
    decide,
    fail_lint_in_two_runs,
    recorded,
    results,
)
from tests.support import stored_bytes

each_framework = pytest.mark.parametrize("driver", DRIVERS)
SCHEMA = ("write_file", {"path": "schema.py", "content": "x = 1"})


@each_framework
def test_a_second_agent_is_briefed_on_what_the_first_one_met(driver, shop):
    assert DIGEST_BANNER not in driver().converse(*STRUGGLE)[-1]
    (shop.path / "schema.py").unlink()

    opening, later = driver().converse("ls")

    briefing = opening.partition(DIGEST_BANNER)[2]
    assert "schema.py" in briefing and "make generate" in briefing
    assert later.count(DIGEST_BANNER) == 1
    assert results()[0] == ("make test", "failed")
    assert results()[-1] == ("make test", "succeeded")


@each_framework
def test_after_a_failure_the_model_is_told_once_of_the_edit_that_mended_it(driver, shop):
    shop.commit({".gitignore": ""})
    agent = driver()
    agent.converse("make test", SCHEMA, "make test")
    (shop.path / "schema.py").unlink()

    before, after, later = agent.converse("make test", "make test")

    assert [it.payload["files"] for it in recorded("edit.")] == [["schema.py"]]
    assert FIX not in before
    assert "schema.py" in after.partition(FIX)[2][:300]
    assert later.count(FIX) == 1


@each_framework
def test_a_denied_command_does_not_run_and_the_model_reads_why(driver, shop):
    fail_lint_in_two_runs()

    _, denied, retried = driver(hold=True).converse("make lint", "make lint")

    assert HELD in denied and "ruff: command not found" in denied
    assert retried.count(HELD) == 1
    assert (shop.path / "lint.log").read_text() == "ran\n"
    assert len(results()) == 3


@each_framework
def test_a_task_brings_what_bears_on_it_and_is_not_stored(driver, shop):
    # The decision is too long for this briefing.
    (shop.path / "provalume.toml").write_text("[briefing]\nbudget = 400\n")
    decide("round coupon discounts downwards, " + "as the auditors have asked of us, " * 9)
    agent = driver()

    (plain,) = agent.converse()
    (helped,) = agent.converse(task="Apply coupon discounts for the zebra account")

    assert "downwards" not in plain and "downwards" in helped
    assert b"zebra" not in stored_bytes(shop.path / ".provalume")


@each_framework
def test_a_named_tool_that_states_no_status_never_passes(driver, shop):
    script = [("sandbox", {"line": line}) for line in ("make generate", "make test")]
    driver().converse(*script)
    assert results() == []

    driver(shells={"sandbox": "line"}).converse(*script)

    assert results() == [("make generate", "noted"), ("make test", "noted")]


@each_framework
def test_a_broken_store_does_not_stop_the_agent(driver, shop):
    decide()
    (shop.path / ".provalume" / "provalume.db").write_bytes(b"not a database" * 100)

    heard = driver(hold=True).converse(*STRUGGLE)

    assert len(heard) == 4 and "No such file" in heard[1]
    assert (shop.path / "schema.py").exists()


@pytest.mark.parametrize("driver", CONCURRENT)
def test_a_store_that_is_broken_by_closing_does_not_stop_the_agent(driver, shop, caplog):
    with Provalume.open() as pv:
        agent = driver(pv=pv)

    assert len(agent.converse(*STRUGGLE)) == 4
    assert "goes on without memory" in caplog.text


@pytest.mark.parametrize("driver", CONCURRENT)
def test_runs_of_one_agent_at_the_same_time_do_not_mix(driver, shop):
    fail_lint_in_two_runs()
    decide()
    agent = driver(hold=True)

    async def both():
        lines = (f"make generate NAME={name}" for name in "ab")
        return await asyncio.gather(*(agent.run("make lint", it, it) for it in lines))

    for heard in asyncio.run(both()):
        assert heard[-1].count(DECISION) == 1
        assert heard[-1].count(HELD) == 1
    runs = {(it.payload["command"], it.run_id) for it in recorded()[2:]}
    assert len(runs) == len({run for _, run in runs}) == 2
