"""Hooks that fire throughout a rebuild, an erasure and an import lose nothing."""

import json
import os
import subprocess
from collections import Counter

import pytest

from provalume import Provalume
from tests.agents.hooks import Agent
from tests.stress.harness import LEAK, command, scaled
from tests.support import PROGRAM

EVENTS = int(os.environ.get("PROVALUME_STRESS_EVENTS") or scaled(150, 100_000))
HOOKS_AT_ONCE = 2


def fill(pv, events):
    pv.record_fact(statement=f"The customer is {LEAK}.")
    for start in range(0, events, 1_000):
        with pv._project.journal.writing():
            for number in range(start, min(start + 1_000, events)):
                pv.record_fact(statement=f"Fact {number}: totals are in cents.")


def fire(agent, number):
    hook = subprocess.Popen([*PROGRAM, "hook", "claude-code"], stdin=subprocess.PIPE)
    payload = agent.result(f"make fired{number}", 2, "Error: no rule")
    hook.stdin.write(json.dumps(payload).encode())
    hook.stdin.close()
    return hook


@pytest.mark.parametrize("work", ["rebuild", "erase", "import"])
def test_hooks_lose_nothing_during(work, repo, tmp_path, monkeypatch):
    monkeypatch.setenv("PROVALUME_HOOK_SECONDS", str(scaled(20, 2.5)))
    repo.open().close()
    source = tmp_path / "other.db" if work == "import" else None
    with Provalume.open(source, root=repo.path, use_git=False) as pv:
        fill(pv, EVENTS)
    if source:
        assert command("export", "--db", source, "--out", tmp_path / "export").status == 0
    arguments = {
        "rebuild": ["rebuild"],
        "erase": ["erase", "--matching", LEAK, "--yes"],
        "import": ["import", str(tmp_path / "export")],
    }[work]
    folder = repo.path / ".provalume" / "provalume.db-waiting"
    agent, fired, waited = Agent(repo, "one"), 0, set()

    maintenance = subprocess.Popen([*PROGRAM, *arguments], stdout=subprocess.DEVNULL)
    while not fired or maintenance.poll() is None:
        hooks = [fire(agent, fired + it) for it in range(HOOKS_AT_ONCE)]
        assert [hook.wait() for hook in hooks] == [0] * HOOKS_AT_ONCE
        fired += HOOKS_AT_ONCE
        waited.update(folder.glob("*.record"))

    # A hook that reads the store at the wrong moment leaves an erasure to be finished.
    assert maintenance.wait() == 0 or (work == "erase" and command("erase", "--finish").status == 0)
    with repo.open() as pv:
        failed = [it for it in pv.events(limit=10**6) if it.event_type == "command.failed"]
        assert not pv.audit().errors
    numbers = [int(it.payload["command"].removeprefix("make fired")) for it in failed]
    assert Counter(numbers) == Counter(range(fired))
    rounds = [it // HOOKS_AT_ONCE for it in numbers]
    assert rounds in (sorted(rounds), sorted(rounds, reverse=True))
    assert not [*folder.glob("*.record"), *folder.glob("lost")]
    print(f"{work} of {EVENTS:,} events: {fired} hooks, of which {len(waited)} were seen waiting")
