import json
import os
import sys
from pathlib import Path

import pytest
import typer

from provalume import DIGEST_BANNER, Provalume
from provalume.cli import fast_path
from provalume.cli.app import build_app
from tests.support import REDIS, TOKEN, cli, cli_json, fail, tamper, trust

AGENT = {"CLAUDECODE": "1"}


def test_the_main_job_from_a_failure_to_a_strict_audit(repo, tmp_path):
    path = {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}
    repo.commit(
        {"test_cart.py": "from cart import total\n\ndef test_total():\n    assert total == 22\n"}
    )
    repo.git("worktree", "add", "--quiet", "-b", "side", tmp_path / "side")

    assert cli("run", "--", "pytest", env=path).returncode == 1
    for place in (repo.path / "docs", tmp_path / "side"):
        assert "assert 1 == 22" in cli("preflight", "-c", "pytest", cwd=place).stdout
    repo.write({"cart.py": "total = 22\n"})
    assert cli("run", "--", "pytest", env=path).returncode == 0
    assert "passed after changes to cart.py" in cli("preflight", "--command=pytest").stdout
    assert cli("audit", "--strict").returncode == 0


def test_the_cli_finds_the_store_that_the_sdk_made(repo):
    with Provalume.open(project_id="my-project") as pv:
        fail(pv, branch="feature/parallel-tests")

    assert cli_json("status", cwd=repo.path / "docs")["project_id"] == "my-project"
    assert cli_json("preflight", "-c", "pytest")["matches"][0]["applicability"] == "cross_scope"


@pytest.mark.parametrize(
    ("arguments", "status"),
    [
        (["preflight", "-c", "pytest"], 0),
        (["recall", "cart"], 0),
        (["memories"], 0),
        (["events"], 0),
        (["doctor"], 0),
        (["explain", "abcdef"], 1),
        (["status"], 2),
        (["audit"], 2),
        (["rebuild"], 2),
    ],
)
def test_reading_never_creates_a_store(repo, arguments, status):
    assert cli(*arguments).returncode == status
    assert not (repo.path / ".provalume").exists()


@pytest.mark.parametrize(
    ("arguments", "status"),
    [
        (["audit", "--strict"], 2),
        (["recall", "--trust", "high"], 2),
        (["recall", "--digest", "5"], 1),
        (["events", "--type", "made.up"], 2),
        (["preflight"], 2),
        (["preflight", "--colour"], 2),
        (["preflight", "--error-file", "absent.log"], 2),
        (["run"], 2),
        (["fact", " "], 2),
        (["review", "abcdef"], 2),
        (["review", "abcdef", "--approve"], 1),
        (["invalidate", TOKEN], 1),
        (["supersede", "abcdef", "--with", "x"], 1),
        (["reject", "--branch", "main"], 2),
        (["reject", "--branch", "absent"], 1),
        (["status", "--db", "cart.py"], 2),
        (["init", "--integration-branch", "absent"], 2),
        (["eval", "--scenario", "absent"], 2),
        (["frobnicate"], 2),
    ],
)
def test_an_error_is_one_line_with_the_right_status(tracked, arguments, status):
    done = cli(*arguments)

    assert (done.returncode, done.stdout) == (status, "")
    assert done.stderr.startswith("provalume: ")
    assert done.stderr.count("\n") == 1
    assert "Unexpected" not in done.stderr
    assert TOKEN not in done.stderr


def test_an_operator_governs_a_claim_from_proposal_to_withdrawal(tracked):
    claim = cli_json("propose", "Coupons stack.", "--agent", "a", "--subject", "coupons")[
        "event_id"
    ]
    refused = cli("promote", claim[:8], "--to", "verified", "--json")
    assert (refused.returncode, json.loads(refused.stdout)["rule"]) == (1, "no-skipped-rung")
    assert cli("review", claim, "--approve", "--reviewer", "a").returncode == 1

    assert cli_json("review", claim[:8], "--approve")["trust_state"] == "reviewed"
    successor = cli_json(
        "supersede", claim, "--with", "Coupons do not stack.", "--reason", "Abuse."
    )
    assert "| Abuse." in cli("explain", claim).stdout
    assert cli_json("invalidate", successor["memory_id"])["trust_state"] == "invalidated"
    assert cli("reject", successor["memory_id"]).returncode == 1
    assert [it["trust_state"] for it in cli_json("memories")] == ["invalidated", "superseded"]


@pytest.mark.parametrize(
    "variable", ["CLAUDECODE", "CODEX_THREAD_ID", "GEMINI_CLI", "CURSOR_AGENT"]
)
def test_in_an_agents_shell_a_fact_is_a_proposal(tracked, variable):
    done = cli("fact", "The tests pass.", "--changed", "--json", env={variable: "1"})

    assert json.loads(done.stdout)["trust_state"] == "quarantined"
    assert "agent's shell" in done.stderr


def test_in_an_agents_shell_nothing_is_decided_approved_or_withdrawn(tracked):
    fact = tracked.record_fact(statement="Carts expire.", branch="side")
    identity = fact.event_id
    for arguments in (
        ["review", identity, "--approve"],
        ["promote", identity, "--to", "verified"],
        ["invalidate", identity],
        ["supersede", identity, "--with", "No."],
        ["reject", identity],
        ["reject", "--branch", "side"],
        ["init", "--integration-branch", "main"],
    ):
        done = cli(*arguments, env=AGENT)
        assert (done.returncode, "only an operator" in done.stderr) == (1, True)

    assert cli_json("decide", "Redis", env=AGENT)["trust_state"] == "quarantined"
    assert trust(tracked, fact) == "observed"
    assert cli("run", "--", "true", env=AGENT).returncode == 0
    assert "run by Provalume in a claude-code shell" in cli("recall", "true").stdout


def test_stored_text_is_never_read_as_markup(tracked):
    text = "See [/usr/lib] and [bold]this[/bold] :smile:"
    identity = cli_json("fact", text)["memory_id"]

    for arguments in (["recall", "--explain"], ["memories"], ["events"], ["explain", identity]):
        printed = cli(*arguments).stdout
        assert printed.startswith(DIGEST_BANNER)
        assert text in printed


def test_a_terminal_that_cannot_show_a_character_gets_a_stand_in(tracked):
    fail(tracked, excerpt="error: ‘x’ undeclared")

    for arguments in (["preflight", "-c", "pytest"], ["recall"]):
        assert "?x? undeclared" in cli(*arguments, env={"PYTHONIOENCODING": "ascii"}).stdout


def test_block_exits_1_only_on_a_certain_repeated_unresolved_match(tracked):
    def status(*flags):
        return cli("preflight", "-c", "pytest", *flags, stdin=REDIS.encode()).returncode

    fail(tracked, excerpt=REDIS), fail(tracked, excerpt=REDIS)

    assert [
        status("--block"),
        status("--error-file", "-"),
        status("--error-file", "-", "--block"),
    ] == [0, 0, 1]


def test_strict_fails_on_a_warning_and_a_fault_fails_either_way(repo, tracked):
    fail(tracked, excerpt="licence ACME-1 expired")
    repo.write({"provalume.toml": "[redaction]\npatterns = ['ACME-\\d']"})
    assert [cli("audit").returncode, cli("audit", "--strict").returncode] == [0, 1]

    tamper(tracked.status()["database"], "DELETE FROM lookups")
    assert [
        cli(*it).returncode for it in (["audit"], ["rebuild", "--check"], ["rebuild"], ["audit"])
    ] == [1, 1, 0, 0]


def test_doctor_names_the_module_and_a_remedy_for_each_failed_check(repo):
    repo.write({".provalume/provalume.db": "ruined " * 200, "provalume.toml": "[redact]"})
    done = cli("doctor", "--json")
    checks = {it["check"]: it for it in json.loads(done.stdout)["checks"]}

    assert done.returncode == 1
    assert str(Path(fast_path.__file__).parent.parent) in checks["provalume"]["detail"]
    assert {name for name, it in checks.items() if it["remedy"]} == {"settings", "store"}


@pytest.mark.parametrize("env", [{}, AGENT])
def test_the_demo_tells_its_whole_story_and_leaves_nothing_behind(tmp_path, env):
    done = cli("demo", env={"TMPDIR": str(tmp_path), **env})

    assert (done.returncode, done.stderr) == (0, "")
    for sign in (
        "This failed once",
        "(changed: cart.py)",
        "self-review",
        "[integrated, current truth]",
        "[superseded]",
        "[quarantined",
        "Audit passed",
    ):
        assert sign in done.stdout
    assert list(tmp_path.iterdir()) == list(Path.cwd().iterdir()) == []


def test_the_trust_scenarios_pass_and_can_fail(monkeypatch):
    from provalume.audit.scenarios import play

    assert cli_json("eval")["passed"]
    monkeypatch.setattr("provalume.model.rules.objection", lambda *_: None)
    assert not play(["self-review"])["passed"]


@pytest.mark.parametrize("name", fast_path.OPTIONS)
def test_the_quick_parser_knows_the_options_that_help_lists(name):
    parameters = typer.main.get_command(build_app()).commands[name].params
    declared = {flag: it.name for it in parameters for flag in it.opts if flag.startswith("-")}

    assert declared == fast_path.OPTIONS[name]
