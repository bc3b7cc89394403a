"""A long life: many hooks, many records and many repeats."""

import json
import sqlite3
import subprocess
import sys
from contextlib import closing

import anyio
import pytest
from mcp import Client

from provalume._project import locate
from provalume.agents.mcp.server import build
from provalume.agents.mcp.service import ServerOptions, Service
from tests.agents.hooks import Agent
from tests.stress.harness import opened, scaled
from tests.support import PROGRAM, REDIS, fail, match

# It adopts whatever a hook leaves behind, even in a session of its own.
ADOPTER = """
import ctypes, os, subprocess, sys

PR_SET_CHILD_SUBREAPER = 36
assert ctypes.CDLL(None).prctl(PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0) == 0
for payload in sys.stdin.buffer:
    subprocess.run(sys.argv[1:], input=payload, stdout=subprocess.DEVNULL, check=True)
try:
    os.waitpid(-1, os.WNOHANG)
except ChildProcessError:
    print("no child")
"""


@pytest.mark.skipif(sys.platform != "linux", reason="needs Linux to adopt orphans")
def test_hooks_leave_no_process_behind(repo, tracked):
    def adopted(command, payloads):
        lines = "\n".join(map(json.dumps, payloads))
        adopter = [sys.executable, "-c", ADOPTER, *command]
        return subprocess.check_output(adopter, input=lines, text=True)

    agent, count = Agent(repo, "one"), scaled(2, 100)
    payloads = [agent.result("pytest", it % 2, REDIS) for it in range(count)]

    said = adopted([*PROGRAM, "hook", "claude-code"], [agent.payload("SessionStart"), *payloads])

    assert said == "no child\n"
    assert len(tracked.events(event_types=["command.succeeded", "command.failed"])) == count
    assert adopted(["sh", "-c", "sleep 1 &"], [{}]) == ""


def test_what_a_model_is_sent_at_the_start_does_not_grow_with_the_store(repo, tracked):
    async def definitions():
        async with Client(build(Service(ServerOptions(locate())))) as client:
            tools = (await client.list_tools()).tools
            spelt = [it.model_dump(by_alias=True, exclude_none=True) for it in tools]
            return json.dumps(spelt) + client.instructions

    empty = anyio.run(definitions)
    assert Agent(repo, "one").start() == ""
    with tracked._project.journal.writing():
        for index in range(scaled(30, 10_000)):
            tracked.record_decision(selected=f"Choice {index}. " + "Reasons. " * 40)

    assert anyio.run(definitions) == empty and len(empty) < 5_000
    assert 0 < len(Agent(repo, "two").start()) <= 2_400


def test_a_repeated_failure_costs_the_disk_under_a_kilobyte(tmp_path):
    def used():
        with closing(sqlite3.connect(tmp_path / "m.db")) as database:
            pages, free, size = (
                database.execute(f"PRAGMA {it}").fetchone()[0]
                for it in ("page_count", "freelist_count", "page_size")
            )
        return (pages - free) * size

    # The file grows by pages, which random ids split at random: fewer repeats measure that luck.
    output, count = "collecting ...\n" * 200 + REDIS, scaled(1_000, 10_000)
    with opened(tmp_path / "m.db") as pv:
        fail(pv, excerpt=output)
        before = used()
        for _ in range(count):
            fail(pv, excerpt=output)

        print(f"{(used() - before) // count} bytes a repeat")
        assert used() - before < 1_000 * count
        assert match(pv).occurrences == count + 1
        assert pv.audit().findings == ()
