"""When hooks speak, and when they keep quiet."""

import pytest

from provalume import DIGEST_BANNER
from tests.agents.hooks import CLIENTS, Agent, context
from tests.support import ORDER, REDIS, TOKEN, WRONG_TOTAL, cli, fail, stored_bytes, succeed

PARALLEL = "pytest -n auto"
NO_XDIST = "pytest: error: unrecognized arguments: -n"


def meet_and_mend(agent):
    assert agent.run("pytest", 1, REDIS) == ""
    assert agent.run("pip install redis") == ""
    assert agent.run("pytest") == ""


def lay_trap(repo):
    for session in ("one", "two"):
        Agent(repo, session).run(PARALLEL, 4, NO_XDIST)


@pytest.mark.parametrize("first", CLIENTS)
@pytest.mark.parametrize("second", CLIENTS)
def test_a_fix_from_one_conversation_is_given_once_in_the_next(repo, tracked, first, second):
    meet_and_mend(Agent(repo, "one", first))
    agent = Agent(repo, "two", second)

    told = agent.run("pytest", 1, REDIS)

    assert told.startswith(DIGEST_BANNER)
    assert "What later worked: the same command passed after `pip install redis`" in told
    assert agent.after("pytest", 1, REDIS) == ""
    status = tracked.status()
    assert (status["fixes_offered"], status["characters_injected"]) == (1, len(told))


def test_a_different_error_gets_no_fix(repo, tracked):
    meet_and_mend(Agent(repo, "one"))

    assert Agent(repo, "two").run("pytest", 1, WRONG_TOTAL) == ""


def test_a_pass_that_nothing_explains_is_not_offered_as_a_fix(repo, tracked):
    fail(tracked, excerpt=REDIS, branch="main", commit_sha=repo.head)
    succeed(tracked, branch="main", commit_sha=repo.head)

    assert Agent(repo, "two").run("pytest", 1, REDIS) == ""


@pytest.mark.parametrize("client", CLIENTS)
def test_an_ordinary_edit_and_test_loop_hears_nothing(repo, tracked, client):
    agent, heard = Agent(repo, "one", client), ""

    for step, status in enumerate([1, 1, 0, 1, 0]):
        heard += agent.run("pytest", status, WRONG_TOTAL if status else "3 passed")
        heard += agent.edit("cart.py", f"total = {step}\n")

    assert heard == ""
    assert "changes to cart.py" in tracked.preflight(command="pytest").summary


def test_a_model_is_told_its_own_fix_only_once_it_may_have_forgotten(repo, tracked):
    agent = Agent(repo, "one")
    meet_and_mend(agent)

    assert agent.after("pytest", 1, REDIS) == ""
    assert "pip install redis" in Agent(repo, "one", subagent="a1").after("pytest", 1, REDIS)
    assert "pip install redis" in agent.start("compact")


@pytest.mark.parametrize("client", ["claude-code", "codex"])
def test_a_standing_trap_is_warned_of_once_and_never_approved(repo, tracked, client):
    lay_trap(repo)
    agent = Agent(repo, "three", client)

    reply = agent.before(PARALLEL)

    assert reply == {
        "hookSpecificOutput": {"hookEventName": "PreToolUse", "additionalContext": context(reply)}
    }
    assert "Likely to fail" in context(reply) and f"| {NO_XDIST}" in context(reply)
    assert agent.before(PARALLEL) is None
    assert agent.before("pytest") is None


@pytest.mark.parametrize("status", [4, 0])
def test_gemini_gets_a_warning_with_the_result_if_it_came_true(repo, tracked, status):
    lay_trap(repo)
    agent = Agent(repo, "three", "gemini-cli")

    assert agent.before(PARALLEL) is None
    told = agent.after(PARALLEL, status, NO_XDIST if status else "")

    assert ("Likely to fail" in told) == bool(status)


@pytest.mark.parametrize("client", CLIENTS)
def test_holding_denies_once_with_the_reason_and_lets_the_retry_through(repo, tracked, client):
    lay_trap(repo)
    agent = Agent(repo, "three", client, hold=True)

    reply = agent.before(PARALLEL)

    decision, reason = list(reply.get("hookSpecificOutput", reply).values())[-2:]
    assert decision == "deny" and NO_XDIST in reason and "Run it again" in reason
    assert agent.before(PARALLEL) is None


@pytest.mark.parametrize(
    ("hold", "commands", "outcome"),
    [
        (False, [(PARALLEL, 4), ("pytest", 0)], "heeded"),
        (False, [(PARALLEL, 4), (PARALLEL, 4)], "ignored"),
        (False, [(PARALLEL, 0), ("make", 0)], "false_positive"),
        (False, [("make", 0), (PARALLEL, 4)], None),
        (True, [("pytest", 0), (PARALLEL, 4)], "heeded"),
        (True, [(PARALLEL, 4), ("pytest", 0)], "ignored"),
        (True, [(PARALLEL, 0)], "false_positive"),
    ],
)
def test_status_counts_what_came_of_a_warning(repo, tracked, hold, commands, outcome):
    lay_trap(repo)
    agent = Agent(repo, "three", hold=hold)
    agent.before(PARALLEL)

    for command, status in commands:
        agent.after(command, status, NO_XDIST if status else "")

    counted = {name for name, count in tracked.status()["warnings"].items() if count == 1}
    assert counted == {"shown", outcome} - {None}
    if outcome:
        shown, settled = tracked.events(event_types=["warning.shown", f"warning.{outcome}"])
        assert settled.causal_parent_event_id == shown.event_id


@pytest.mark.parametrize("client", CLIENTS)
def test_a_conversation_opens_with_what_is_proved_and_holds_here(repo, tracked, client):
    tracked.record_decision(selected="integer cents")
    tracked.record_fact(statement="Prices include tax.", source="human")
    tracked.propose(text="Coupons stack.", agent="builder")
    tracked.invalidate(tracked.record_fact(statement="We fax.", source="human").event_id)
    lay_trap(repo)
    earlier = Agent(repo, "two")
    earlier.run("make lint")
    earlier.run("pytest tests/test_cart.py::test_total", 1, WRONG_TOTAL)
    earlier.run("python scratch.py")
    repo.switch("side", create=True)
    repo.commit({"side.py": ""})
    tracked.record_fact(statement="Shipping is free.", source="human")
    repo.switch("main")

    digest = Agent(repo, "three", client).start()

    assert digest.startswith(DIGEST_BANNER)
    for wanted in ("integer cents", "Prices include tax", NO_XDIST, "| make lint"):
        assert wanted in digest
    for noise in ("Coupons", "fax", "test_total", "scratch.py", "Shipping"):
        assert noise not in digest


def test_opening_scans_so_that_landed_work_is_current(repo, tracked):
    repo.switch("side", create=True)
    repo.commit({"side.py": "x = 1\n"})
    tracked.record_fact(statement="Shipping is free.", source="human")
    repo.switch("main")
    repo.git("merge", "--squash", "side")
    repo.commit()

    assert "Shipping is free." in Agent(repo, "one").start()
    assert tracked.recall("shipping")[0].presentable_as_current_truth


def test_an_empty_store_injects_nothing_and_a_full_one_little(repo, tracked):
    assert Agent(repo, "one").start() == ""
    assert tracked.events() == []

    for index in range(120):
        tracked.record_decision(selected=f"Choice {index}. " + "Reasons. " * 200)

    assert 1_000 < len(Agent(repo, "one").start()) <= 2_400


def test_the_digest_comes_again_only_to_a_model_that_lacks_it(repo, tracked):
    tracked.record_decision(selected="integer cents")
    agent = Agent(repo, "one")

    assert [bool(agent.start(it)) for it in ("startup", "resume", "compact")] == [True, False, True]
    assert Agent(repo, "one", subagent="a1").start()


def test_gemini_gets_the_digest_with_the_first_result_after_compressing(repo, tracked):
    tracked.record_decision(selected="integer cents")
    agent = Agent(repo, "one", "gemini-cli")

    assert agent.send("PreCompress", trigger="auto") is None and agent.run("ls") == ""
    assert agent.send("PreCompress", trigger="manual") is None
    assert ["integer cents" in agent.run("ls") for _ in range(2)] == [True, False]


def test_neither_a_secret_nor_an_instruction_is_stored_or_repeated(repo, tracked):
    command, output = f"cd docs && deploy --token {TOKEN}", f"{ORDER}\n{REDIS}\n{TOKEN}"

    told = [Agent(repo, session).run(command, 1, output) for session in "abc"][-1]

    assert REDIS in told and ORDER not in told and TOKEN not in told
    assert TOKEN.encode() not in stored_bytes(repo.path / ".provalume")


def test_work_in_twenty_folders_leaves_nothing_of_ours_in_git(repo, tracked):
    agent = Agent(repo, "one")
    for index in range(20):
        agent.edit(f"part{index}/a.py")
        agent.run(f"cd part{index} && make")

    assert all(it.startswith("?? part") for it in repo.git("status", "--short").splitlines())
    assert len(tracked.events(event_types=["command.succeeded"])) == 20


def test_paused_hooks_record_and_say_nothing(repo, tracked):
    lay_trap(repo)
    before = len(tracked.events())

    assert cli("pause", env={"CLAUDECODE": "1"}).returncode == 1
    assert cli("pause").returncode == 0
    assert Agent(repo, "three").run(PARALLEL, 4, NO_XDIST) == ""
    assert len(tracked.events()) == before
    assert "paused" in cli("doctor").stdout
    assert cli("resume").returncode == 0
    assert "Likely to fail" in Agent(repo, "three").run(PARALLEL, 4, NO_XDIST)


@pytest.mark.parametrize(
    ("command", "kept"),
    [
        ("psql -f reset.sql", False),
        ("cd docs && sudo psql shop", False),
        ("make && make deploy-prod", False),
        ("cd private && make", False),
        ("pytest private/test_pay.py::test_a", False),
        ("./private/run.sh", False),
        ("app --config=conf/prod.env", False),
        ("make > private/log", False),
        ("make deploy", True),
        ("psqlfmt a.sql", True),
        ("pytest privateer.py", True),
    ],
)
def test_excluded_commands_and_paths_are_not_captured(repo, tracked, command, kept):
    settings = "[capture]\nexclude_commands = ['psql', 'make deploy-*']\n"
    repo.commit({"provalume.toml": settings + "exclude_paths = ['private/', '*.env']\n"})

    Agent(repo, "one").run(command, 1, "error: no luck today")

    assert bool(tracked.events()) == kept


def test_an_excluded_file_is_never_named_but_still_counts_as_a_change(repo, tracked):
    repo.commit({"provalume.toml": "[capture]\nexclude_paths = ['private']\n"})
    agent = Agent(repo, "one")

    agent.run("pytest", 1, WRONG_TOTAL)
    agent.edit("private/salaries.py")
    agent.run("pytest")

    assert b"salaries" not in stored_bytes(repo.path / ".provalume")
    assert "passed after an edit" in tracked.preflight(command="pytest").summary


def test_a_way_out_that_the_briefing_gave_is_not_offered_again(repo, tracked):
    meet_and_mend(Agent(repo, "one"))
    agent = Agent(repo, "two")

    assert "pip install redis" in agent.start()
    assert agent.run("pytest", 1, REDIS) == ""


def test_status_counts_the_foretold_traps_that_a_run_then_did_not_meet(repo, tracked, run):
    lay_trap(repo)
    heedless, careful, idle = (Agent(repo, name) for name in ("heedless", "careful", "idle"))
    assert all(NO_XDIST in agent.start() for agent in (heedless, careful, idle))

    heedless.run(PARALLEL, 4, NO_XDIST)
    careful.run("pytest")

    assert tracked.status()["traps"] == {"foretold": 2, "not_met": 1}
    assert "2 foretold in briefings, and 1 of those then not met" in run("status")


@pytest.mark.parametrize(
    ("cure", "warned"), [("npm install", False), ("npm install -g mocha", True)]
)
def test_what_fresh_checkouts_lack_is_not_foretold_in_one_that_has_it(repo, tracked, cure, warned):
    repo.commit({".gitignore": "node_modules/\n"})
    for run in ("one", "two", "three"):
        talk = tracked.conversation(run)
        talk.after("npm test", exit_code=127, output="sh: 1: mocha: not found")
        talk.after(cure, exit_code=0, output="added 71 packages in 2s")
        talk.after("npm test", exit_code=0, output="  2 passing (9ms)")
    assert "Likely to fail" in tracked.conversation("fresh").before("npm test").text

    repo.write({"node_modules/mocha/package.json": "{}"})
    assert bool(tracked.conversation("ready").before("npm test")) == warned
