"""The real Copilot CLI and OpenCode. A start is slow, so each conversation shows several things."""

import pytest

from provalume.agents.setup import launch
from provalume.model.labels import DIGEST_BANNER
from tests.agents.setup.test_setup import wire
from tests.clients.drivers import INSTALLED, ClaudeCode, Copilot, OpenCode
from tests.clients.test_real_clients import (
    FIX,
    MAKEFILE,
    MISSING,
    crowd_out_of_the_briefing,
    fail_then_mend,
    results,
)
from tests.support import cli_json, stored_bytes

both = pytest.mark.parametrize("kind", [Copilot, OpenCode])
TYPECHECK = """\
typecheck:
\t@test -f schema.py || { echo "FileNotFoundError: No such file: 'schema.py'"; exit 1; }
generate:
\t@touch schema.py
"""


@pytest.fixture
def agent(repo, tmp_path, kind):
    repo.commit({"Makefile": MAKEFILE + TYPECHECK, ".gitignore": "*.log\nschema.py\n"})
    yield kind(repo.path, tmp_path / kind.name)
    log = repo.path / ".provalume" / "provalume.db-hooks" / "errors.log"
    assert not log.exists(), log.read_text()


@both
def test_the_version_that_is_driven_is_the_pinned_one(agent):
    pins = (INSTALLED.parent / "tests" / "clients" / "packages.txt").read_text().split()
    (pin,) = (it for it in pins if agent.name in it)

    assert pin.rpartition("@")[2] in agent.version()


@both
def test_a_second_agent_is_briefed_on_what_the_first_one_met(agent, repo):
    cli_json("setup", agent.name)
    struggle = map(agent.shell, ["make typecheck", "make generate", "make typecheck"])
    test = agent.shell("make test")
    agent.converse(*struggle, test, agent.create("settings.ini", "[shop]"), test)
    for name in ("schema.py", "settings.ini"):
        (repo.path / name).unlink()

    opening, after, later, *_ = agent.converse(test, test, agent.background("make slow"))

    assert "make generate" in opening.partition(DIGEST_BANNER)[2].partition("Trap [")[2][:600]
    assert "settings.ini" in after.rpartition(FIX)[2][:300]
    assert opening.count(FIX) + 1 == after.count(FIX) == later.count(FIX)
    assert results().count("command.succeeded") == 3


@both
def test_a_prompt_a_read_and_mcp_reach_the_model_and_its_word_is_no_operators(agent, repo):
    cli_json("setup", agent.name)
    asked, cited = "Stripe delivers a webhook more than once.", "Totals are generated."
    cli_json("fact", asked)
    cli_json("fact", cited, "--cite", "cart.py")
    crowd_out_of_the_briefing(repo)
    agent.prompt = "Why are Stripe webhooks handled twice, Wilhelmina?"
    claim = agent.shell("provalume fact 'The sky is green.'")

    heard = agent.converse(agent.read("cart.py"), *agent.mcp("recall", query="totals"), claim)

    assert [it.count(asked) for it in heard] == [1, 1, 1, 1]
    assert [it.count(cited) for it in heard[:2]] == [0, 1] and heard[2].count(cited) > 1
    assert b"Wilhelmina" not in stored_bytes(repo.path / ".provalume")
    with repo.open() as pv:
        (claimed,) = (it for it in pv.memory_records(limit=100) if it.text == "The sky is green.")
    assert claimed.trust_state == "quarantined"


@both
def test_a_held_command_does_not_run_and_its_retry_does(agent, repo):
    cli_json("setup", agent.name, "--hold")
    with repo.open() as pv:
        for number in range(6):
            talk = pv.conversation(run_id=f"earlier {number // 2}", agent=agent.name)
            talk.after("make lint", exit_code=2, output="make: ruff: command not found")

    _, held, _ = agent.converse(*[agent.shell("make lint")] * 2)

    assert "Provalume held this command once" in held
    assert (repo.path / "lint.log").read_text() == "ran\n"


@both
def test_a_program_that_is_gone_blocks_nothing_and_the_transcript_is_imported(agent, repo):
    (hooks, _) = (repo.path / it["path"] for it in cli_json("setup", agent.name)["files"])
    hooks.write_text(hooks.read_text().replace("bin/provalume", "bin/gone"))

    assert MISSING in fail_then_mend(agent)[1]
    assert results() == []
    assert cli_json("import", env={"HOME": str(agent.home), "XDG_DATA_HOME": ""})["fixes"] == 1


@pytest.mark.parametrize("kind", [Copilot])
@pytest.mark.parametrize("wired", ["claude-code", "claude-code copilot vscode"])
def test_copilot_is_heard_once_whichever_clients_hooks_it_runs(agent, repo, wired):
    for name in wired.split():
        cli_json("setup", name)
    cli_json("fact", asked := "Stripe delivers a webhook more than once.")
    crowd_out_of_the_briefing(repo)
    agent.prompt = "Why are Stripe webhooks handled twice?"

    opening, *_ = agent.converse(*[agent.shell("make test")] * 2)

    assert (opening.count("Warehouse 39 "), opening.count(asked)) == (1, 1)
    assert results() == ["command.failed"] * 2


@pytest.mark.parametrize("kind", [ClaudeCode, Copilot])
def test_claude_codes_hook_in_its_form_for_windows_is_heard(agent, monkeypatch):
    monkeypatch.setattr(launch, "on_windows", lambda: True)
    wire("claude-code")

    agent.converse(agent.shell("make test"))

    assert results() == ["command.failed"]
