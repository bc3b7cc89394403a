"""Time whichever `provalume` this interpreter has, on one repository, and print JSON.

Usage: python timing.py STAGE FOLDER EVENTS
"""

import json
import os
import random
import sqlite3
import statistics
import subprocess
import sys
import time
from contextlib import closing
from pathlib import Path

import workload

from provalume import Provalume

CALLS = 40
PROCESSES = 15
HOOKS = 30
AUDITS = 3
BARE = "A bare interpreter"
PROGRAM = str(Path(sys.executable).with_name("provalume"))


def median_ms(action, count: int = CALLS) -> float:
    """`action` gets another number each time, so that no cache answers. One call warms up."""
    return medians_ms({"": action}, count)[""]


def medians_ms(actions: dict, count: int) -> dict[str, float]:
    """As `median_ms` for several, which take turns so that a busy spell falls on them all."""
    spans = {title: [] for title in actions}
    for number in range(count + 1):
        for title, action in actions.items():
            started = time.perf_counter()
            action(number)
            spans[title].append(time.perf_counter() - started)
    return {title: 1000 * statistics.median(it[1:]) for title, it in spans.items()}


def bout_for(number: int, events: int) -> int:
    """One of the last 900 bouts, or of the first."""
    bout = number * 7_919 % min(900, events // workload.BOUT - 1)
    return events // workload.BOUT - 1 - bout if number % 2 else bout + 1


def unseen(number: int) -> str:
    return f"pytest -q tests/unseen/test_{workload.word(number)}.py"


def fill(folder: Path, events: int) -> dict:
    where = workload.repository(folder)
    with Provalume.open(root=folder, project_id="bench") as pv:
        workload.fill(pv, range(events), where)
    store = folder / ".provalume" / "provalume.db"
    with closing(sqlite3.connect(store)) as database:
        database.execute("PRAGMA wal_checkpoint(TRUNCATE)")
    return {}


def calls(folder: Path, events: int) -> dict:
    where = workload.repository(folder)
    with Provalume.open(root=folder, project_id="bench") as pv:

        def hit(number):
            assert pv.preflight(command=workload.command(bout_for(number, events))).matched

        def miss(number):
            assert not pv.preflight(command=unseen(number)).matched

        def recall(number):
            bout = bout_for(number, events)
            assert pv.recall(f"{workload.area(bout)} {workload.word(bout)}")

        figures = {"hit": median_ms(hit), "miss": median_ms(miss), "recall": median_ms(recall)}
        figures["recall_common"] = median_ms(lambda n: pv.recall(workload.area(n)))
        figures["write"] = write_ms(pv, events, where)
        return figures | {"write_git": write_ms(pv, events + 1_000, {})}


def write_ms(pv, start: int, where: dict) -> float:
    """Times a whole bout at once, since its ten writes differ in cost."""

    def bout(number):
        for step in range(workload.BOUT):
            workload.write(pv, start + number * workload.BOUT + step, where)

    return median_ms(bout, 20) / workload.BOUT


def writes(folder: Path, events: int) -> dict:
    with Provalume.open(root=folder, project_id="bench") as pv:
        return {"write": write_ms(pv, events, workload.repository(folder))}


def run(command: str, *arguments: str) -> bytes:
    line = [PROGRAM, command, "--project", "bench", *arguments]
    return subprocess.run(line, check=True, capture_output=True).stdout


def cli_hit(folder: Path, events: int) -> dict:
    def hit(number):
        run("preflight", "--command", workload.command(bout_for(number, events)))

    return {"cli_hit": median_ms(hit, PROCESSES)}


def cli_miss(folder: Path, events: int) -> dict:
    return {"cli_miss": median_ms(lambda n: run("preflight", "--command", unseen(n)), PROCESSES)}


def cli_recall(folder: Path, events: int) -> dict:
    def recall(number):
        bout = bout_for(number, events)
        word = workload.word(bout)
        assert word.encode() in run("recall", f"{workload.area(bout)} {word}")

    return {"cli_recall": median_ms(recall, PROCESSES)}


def cli_audit(folder: Path, events: int) -> dict:
    return {"cli_audit": median_ms(lambda _: run("audit"), AUDITS)}


def journal(folder: Path, events: int) -> dict:
    with Provalume.open(root=folder, project_id="bench") as pv:
        figures = {}
        for name in ("audit", "rebuild"):
            started = time.perf_counter()
            assert getattr(getattr(pv, name)(), "ok", True)
            figures[name] = 1000 * (time.perf_counter() - started)
        return figures


def hook(event: str, conversation: str, call: str, **told) -> None:
    """Run one of Claude Code's hooks, as the client would."""
    payload = {"hook_event_name": event, "cwd": str(Path.cwd()), "tool_name": "Bash"} | told
    payload |= {"session_id": conversation, "tool_use_id": call}
    line = [PROGRAM, "hook", "claude-code"]
    subprocess.run(line, input=json.dumps(payload).encode(), capture_output=True, check=True)


def printed(output: str) -> dict:
    return {"tool_response": {"stdout": output, "stderr": "", "interrupted": False}}


def failed(bout: int) -> dict:
    return {"error": f"Exit code 1\n{workload.failure(bout, 0, random.Random(bout))}"}


def hook_figures(folder: Path, actions: dict) -> dict:
    """Time each action and a bare interpreter. One action records a pass, and one a failure."""
    bare = {BARE: lambda _: subprocess.run([sys.executable, "-c", ""], check=True)}
    figures = medians_ms(bare | actions, HOOKS)
    with Provalume.open(root=folder) as pv:
        recorded = pv.events(event_types=["command.failed", "command.succeeded"], limit=1_000)
    assert len(recorded) == 2 * (HOOKS + 1), "A hook failed: see `provalume doctor`."
    return {"hooks": figures}


def single_hooks(folder: Path, events: int) -> dict:
    """Each call is from a conversation of its own."""

    def one(event, suffix="", result=lambda _: {}):
        def action(number):
            bout, name = bout_for(number, events), f"{event}-{len(suffix)}-{number}"
            asked = {"command": workload.command(bout) + suffix}
            hook(event, name, name, tool_input=asked, **result(bout))

        return action

    def start(number):
        hook("SessionStart", f"start-{number}", "", source="startup")

    actions = {
        "Before a command": one("PreToolUse"),
        "Before a command with a pipe": one("PreToolUse", " 2>&1 | tail -20"),
        "Recording a failure": one("PostToolUseFailure", result=failed),
        "Recording a pass": one("PostToolUse", result=lambda _: printed("9 passed")),
        "The start of a conversation": start,
    }
    return hook_figures(folder, actions)


def hook_pairs(folder: Path, events: int) -> dict:
    """The hook before a command and the one after it, all in one conversation."""

    def pair(name, command, event, result):
        def action(number):
            bout, call = bout_for(number, events), f"{name}-{number}"
            asked = {"command": command(bout)}
            hook("PreToolUse", "pairs", call, tool_input=asked)
            hook(event, "pairs", call, tool_input=asked, **result(bout))

        return action

    def search(bout):
        return f"grep -rn 'value = {bout}$' src"

    def found(bout):
        return printed(f"src/{workload.word(bout)}.py:1:value = {bout}")

    hook("SessionStart", "pairs", "", source="startup")
    actions = {
        "Both hooks around a look-up such as `grep`": pair("look", search, "PostToolUse", found),
        "Both hooks around a passing test run": pair(
            "pass", workload.command, "PostToolUse", lambda _: printed("9 passed in 0.31s")
        ),
        "Both hooks around a failure": pair("fail", workload.command, "PostToolUseFailure", failed),
    }
    return hook_figures(folder, actions)


if __name__ == "__main__":
    os.chdir(sys.argv[2])
    in_process = (fill, calls, writes, journal)
    whole = (cli_hit, cli_miss, cli_recall, cli_audit, single_hooks, hook_pairs)
    stage = {it.__name__: it for it in (*in_process, *whole)}[sys.argv[1]]
    json.dump(stage(Path.cwd(), int(sys.argv[3])), sys.stdout)
