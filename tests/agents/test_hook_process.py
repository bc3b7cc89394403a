"""A hook never gets in the agent's way."""

import json
import os
import sqlite3
import subprocess
import sys
from contextlib import closing

import pytest

from provalume._project import locate
from provalume.agents.hooks.clients import client_named
from provalume.conversation.traces import Traces
from tests.agents.hooks import CLIENTS, Agent, send
from tests.support import PROGRAM, REDIS, TOKEN, Repo, cli, cli_json

USUAL_DEADLINE = {"PROVALUME_HOOK_SECONDS": ""}


def hook(payload, *arguments, **options):
    raw = payload if isinstance(payload, bytes) else json.dumps(payload).encode()
    done = cli("hook", *(arguments or ["claude-code"]), stdin=raw, **options)
    assert (done.returncode, done.stderr) == (0, "")
    return done.stdout


def failure(repo, output=REDIS):
    return Agent(repo, "one").result("pytest", 1, output)


def check(name):
    return next(
        it for it in json.loads(cli("doctor", "--json").stdout)["checks"] if it["check"] == name
    )


def test_a_reply_is_one_line_of_json(repo, tracked):
    tracked.record_decision(selected="integer cents")

    reply = json.loads(hook(Agent(repo, "one").payload("SessionStart"), "codex"))

    assert "integer cents" in reply["hookSpecificOutput"]["additionalContext"]


def test_where_there_is_no_store_a_hook_is_silent_and_makes_none(repo):
    assert hook(failure(repo)) == hook(b"nonsense") == ""
    assert not (repo.path / ".provalume").exists()


@pytest.mark.parametrize(
    "raw",
    [b"", b"{", b"[1]", b"\xff\x00", b"[" * 100_000, b'{"hook_event_name": "Later", "cwd": 3}'],
    ids=lambda raw: repr(raw[:8]),
)
def test_bad_input_is_passed_over(repo, tracked, raw):
    assert hook(raw) == ""
    assert tracked.events() == []


@pytest.mark.parametrize("client", CLIENTS)
def test_a_value_of_the_wrong_type_anywhere_is_no_error(repo, tracked, client):
    payload = Agent(repo, "one", client).result("pytest", 1, REDIS)

    for name in payload:
        for odd in (None, 7, [], {"command": [1]}, "\0\ud800"):
            send(client, payload | {name: odd})

    assert tracked.audit().ok
    assert "Unexpected" not in "".join(it.read_text() for it in repo.path.rglob("errors.log"))


def test_arguments_that_a_stale_set_up_passes_never_block(repo, tracked):
    assert hook(failure(repo), "claude-code", "--from-a-later-release") == ""
    assert hook(failure(repo), "no-such-client") == ""
    assert len(tracked.events()) == 1


def test_a_huge_output_is_bounded_and_its_error_kept(repo, tracked):
    hook(failure(repo, "compiling a module\n" * 2_700_000 + REDIS))

    assert REDIS in tracked.events()[0].body and len(tracked.events()[0].body) < 4_000


def test_a_locked_store_lets_the_agent_go_on_and_doctor_tells(repo, tracked):
    hook(failure(repo))
    with closing(sqlite3.connect(tracked.status()["database"], isolation_level=None)) as other:
        other.execute("BEGIN IMMEDIATE")
        assert hook(failure(repo), env=USUAL_DEADLINE) == ""

    assert "from claude-code" in check("capture")["detail"]
    assert not check("waiting")["ok"]
    hook(failure(repo))
    assert not list(repo.path.glob(".provalume/*-waiting/*.record"))
    assert sum(it.event_type == "command.failed" for it in tracked.events()) == 3


@pytest.mark.parametrize(
    ("client", "fault"), [("claude-code", "locked"), *((it, "corrupt") for it in CLIENTS)]
)
def test_no_event_blocks_or_waits_for_its_deadline_on_a_bad_store(repo, client, fault):
    with repo.open() as pv:
        pv.record_decision(selected="integer cents")
    database, agent = locate().database, Agent(repo, "one", client)
    payloads = [agent.result("pytest", status, REDIS) for status in (0, 1)]
    payloads += [payloads[0] | {"hook_event_name": it} for it in dict(client_named(client).events)]

    with closing(sqlite3.connect(database, isolation_level=None)) as other:
        if fault == "locked":
            other.execute("BEGIN IMMEDIATE")
        else:
            database.write_bytes(b"x" * 4096)
        replies = [send(client, it) for it in payloads]

    assert "deny" not in json.dumps(replies)
    errors = "".join(Traces(database).errors())
    assert errors and "deadline" not in errors and "Unexpected" not in errors


def test_a_secret_in_an_error_stays_out_of_the_log(repo, tracked):
    with closing(sqlite3.connect(locate().database)) as database, database:
        refuse = f"SELECT RAISE(ABORT, 'no room for {TOKEN}')"
        database.execute(f"CREATE TRIGGER broken BEFORE INSERT ON events BEGIN {refuse}; END")

    send("claude-code", failure(repo))

    (logged,) = Traces(locate().database).errors()
    assert "no room for" in logged and TOKEN not in logged


def test_with_a_corrupt_store_doctor_fails_and_shows_the_last_good_capture(repo):
    database = cli_json("init")["database"]
    hook(failure(repo))
    with open(database, "r+b") as file:  # noqa: PTH123
        file.write(b"x" * 4096)

    assert hook(failure(repo)) == ""
    report = cli("doctor")
    assert report.returncode == 1
    assert "last good capture at" in report.stdout and "not a Provalume store" in report.stdout


def test_input_that_never_ends_is_given_up_on(repo, tracked):
    with subprocess.Popen(
        [*PROGRAM, "hook", "codex"],
        stdin=subprocess.PIPE,
        env=os.environ | {"PROVALUME_HOOK_SECONDS": "0.2"},
    ) as process:
        assert process.wait(60) == 0

    assert "deadline" in check("hooks")["detail"]


def test_a_hung_git_is_killed_and_the_failure_recorded_without_a_tree(repo, tracked, tmp_path):
    fake, pids = tmp_path / "bin" / "git", tmp_path / "pids"
    fake.parent.mkdir()
    fake.write_text(f"#!/bin/sh\necho $$ >> {pids}\nexec sleep 300\n")
    fake.chmod(0o755)
    path = f"{fake.parent}{os.pathsep}{os.environ['PATH']}"

    hook(failure(repo), env={"PATH": path, "PROVALUME_HOOK_SECONDS": "7"})

    assert [(it.event_type, it.commit_sha) for it in tracked.events()] == [("command.failed", None)]
    for pid in pids.read_text().split():
        with pytest.raises(ProcessLookupError):
            os.kill(int(pid), 0)


def test_the_branch_is_found_under_a_path_with_spaces_and_another_script(tmp_path):
    repo = Repo.create(tmp_path / "My Projects" / "тест (1)", {"a.py": ""})
    with repo.open() as pv:
        hook(failure(repo))

        assert pv.events()[0].branch == "main"


def test_hooks_around_a_command_load_nothing_heavy(repo, tracked):
    code = (
        "import sys; from provalume.cli import fast_path\n"
        "fast_path.dispatch(['hook', 'claude-code'])\n"
        "print(*{'sqlalchemy', 'pydantic', 'typer', 'rich', 'mcp'} & set(sys.modules), end='')"
    )
    before = Agent(repo, "one").payload("PreToolUse", tool_name="Bash", tool_input={"command": "x"})

    for payload in (before, failure(repo)):
        loaded = subprocess.check_output(
            [sys.executable, "-c", code], input=json.dumps(payload).encode()
        )
        assert loaded == b""
    assert len(tracked.events()) == 1
