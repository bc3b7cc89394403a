"""A hook leaves early only when the whole of it would have said nothing and recorded nothing."""

import json
import random
import sqlite3
import subprocess
import sys
from contextlib import closing
from unittest import mock

import pytest

from provalume.agents.hooks import runner
from provalume.conversation.traces import Traces, compaction_note
from tests.agents.hooks import Agent, send

COMMANDS = [
    *("grep -rn total src", "ls src", "rg total", "git log -3", "git status", "tree", "du -sh ."),
    *("cat src/cart.py", "head -5 ./src/../src/cart.py", "cat free.py", "sed -n 1,5p lib/tax.py"),
    *("tail 'docs/a b.md'", "cat link/cart.py", "cat cart.py", "wc -l free.py", "ls > free.py"),
    *("echo $(make)", "make", "sed -i s/a/b/ free.py", "find . -exec rg a {} +"),
]
FILES = ["src/cart.py", "lib/tax.py", "docs/a b.md", "free.py", "link/cart.py", "../outer/tax.py"]
PROMPTS = ["yes", "/clear", "go on", "How does the cart keep totals in cents?"]


@pytest.fixture
def store(repo):
    repo.write(dict.fromkeys(FILES[:4], "x = 1\n"))
    (repo.path / "link").symlink_to("src")
    (repo.path.parent / "outer").symlink_to(repo.path / "lib")
    with repo.open() as pv:
        for said in ("cart.py keeps totals in cents.", "lib/ is vendored.", "docs/* is generated."):
            pv.record_fact(statement=said)
        pv.record_decision(selected="ls -R", rejected=["tree"])
        pv.forbid("rg", instead="grep")
        pv.forbid("git log", warn=True)
        pv.forbid("/usr/bin/du")  # No word of a line finds this one in the index.
    return repo.path / ".provalume/provalume.db"


def sql(store, statement):
    with closing(sqlite3.connect(store)) as connection, connection:
        return connection.execute(statement).fetchall()


def leaves_early(client, payload):
    """The early answer, and the reply of a hook that goes on whatever that answer is."""
    answers, decide = [], runner.has_nothing_to_do
    with mock.patch.object(runner, "has_nothing_to_do", lambda *it: answers.append(decide(*it))):
        reply = send(client, payload)
    return answers == [True], reply


def random_payload(rng, agent):
    line = " | ".join(rng.choices(COMMANDS, k=rng.choice((1, 1, 2))))
    read = {"file_path": str(agent.repo.path / rng.choice(FILES))}
    return rng.choice(
        [
            agent.payload("PreToolUse", tool_name="Bash", tool_input={"command": line}),
            agent.result(line),
            agent.result(line, 2, "error: no such thing"),
            agent.payload("PostToolUse", tool_name="Read", tool_input=read),
            agent.payload("UserPromptSubmit", prompt=rng.choice(PROMPTS)),
        ]
    ) | {"cwd": str(agent.repo.path / rng.choice(("", "", "src")))}


def test_a_client_that_hears_nothing_before_a_command_is_told_a_rule_with_its_result(repo, store):
    left, reply = leaves_early("gemini-cli", Agent(repo, "one", "gemini-cli").result("git log -3"))

    assert not left and "Discouraged" in json.dumps(reply)


def test_whenever_a_hook_leaves_early_nothing_would_have_been_said_or_recorded(repo, store):
    rng, early, spoken = random.Random(5), 0, 0
    for number in range(250):
        payload = random_payload(rng, Agent(repo, f"run-{number}"))
        if rng.random() < 0.05:
            Traces(store).keep(compaction_note(f"run-{number}", ""), "yes")
        before = sql(store, "SELECT count(*) FROM events")
        left, reply = leaves_early("claude-code", payload)
        if left:
            assert (reply, sql(store, "SELECT count(*) FROM events")) == (None, before), payload
        early, spoken = early + left, spoken + bool(reply)

    assert early > 25 and spoken > 25
    assert Traces(store).errors() == []


@pytest.mark.parametrize("due", ["upgrade", "record", "briefing", "damage"])
@pytest.mark.parametrize("has_run", [False, True])
def test_a_look_up_does_not_leave_early_while_something_is_due(repo, store, due, has_run):
    agent, asked = Agent(repo, "one"), {"tool_name": "Bash", "tool_input": {"command": "ls src"}}
    payload = agent.result("cat free.py") if has_run else agent.payload("PreToolUse", **asked)
    assert leaves_early("claude-code", payload)[0]
    if due == "upgrade":
        sql(store, "UPDATE meta SET value = '0' WHERE name = 'fold'")
    elif due == "record":
        repo.write({".provalume/provalume.db-waiting/1.record": ""})
    elif due == "briefing":
        Traces(store).keep(compaction_note("one", ""), "yes")
    else:
        store.write_bytes(b"no store" * 100)

    assert not leaves_early("claude-code", payload)[0]


def test_leaving_early_clears_the_note_of_a_start(repo, store):
    Traces(store).note_start("one", "", "ls src")
    Agent(repo, "one").after("ls src")

    assert Traces(store).started_at("one", "", "ls src") is None


def test_a_hook_with_work_to_do_opens_the_store_once(repo, store):
    with mock.patch.object(sqlite3, "connect", wraps=sqlite3.connect) as connect:
        Agent(repo, "one").before("pytest")

    assert connect.call_count == 1


def loaded_by(payloads):
    code = (
        "import io, json, sys; from provalume.cli import fast_path\n"
        "for payload in json.load(sys.stdin):\n"
        "    sys.stdin = io.TextIOWrapper(io.BytesIO(json.dumps(payload).encode()))\n"
        "    fast_path.dispatch(['hook', 'claude-code'])\n"
        "print(*sys.modules)"
    )
    said = subprocess.check_output(
        [sys.executable, "-c", code], input=json.dumps(payloads).encode()
    )
    return {it.removeprefix("provalume.") for it in said.decode().split()}


def test_a_hook_with_nothing_to_do_loads_neither_the_parser_nor_the_journal(repo, store):
    agent, line = Agent(repo, "one"), "grep -n 'x =' free.py | head -3"
    payloads = [
        agent.payload("PreToolUse", tool_name="Bash", tool_input={"command": line}),
        agent.result(line),
        agent.payload("PostToolUse", tool_name="Read", tool_input={"file_path": "free.py"}),
        agent.payload("UserPromptSubmit", prompt="yes"),
    ]
    loaded = loaded_by(payloads)

    assert "store.listings" in loaded
    assert not loaded & {"journal", "model.enums", "text.shell", "text.secrets", "subprocess"}


def test_the_result_of_a_search_needs_no_store_unless_a_briefing_is_owed(repo, store):
    payload = Agent(repo, "one").result("grep -rn total src")
    assert "sqlite3" not in loaded_by([payload])
    Traces(store).keep(compaction_note("one", ""), "yes")

    assert "Forbidden: `rg`" in json.dumps(send("claude-code", payload))


def test_a_hook_before_a_command_loads_nothing_that_reads_its_result(repo, store):
    given = {"tool_name": "Bash", "tool_input": {"command": "pytest"}}
    loaded = loaded_by([Agent(repo, "one").payload("PreToolUse", **given)])

    assert "preflight.forecast" in loaded
    assert not loaded & {"capture.observe", "text.output.dialects", "briefing.file_help", "client"}
    assert not loaded & {"model.fold", "store.memory_rows", "text.output.masking", "dataclasses"}


def test_a_plain_pass_loads_nothing_that_reads_output(repo, store):
    loaded = loaded_by([Agent(repo, "one").result("pytest", 0, "9 passed in 0.3s")])

    assert sql(store, "SELECT 1 FROM events WHERE kind = 'command.succeeded'")
    assert not loaded & {"text.output.reading", "text.output.causes.patterns", "dataclasses"}
