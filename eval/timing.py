"""Time whichever `provalume` this interpreter has, on one repository, and print JSON.

Usage: python timing.py fill|calls|whole|journal|hooks FOLDER EVENTS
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
PROCESSES = 21
PROGRAM = str(Path(sys.executable).with_name("provalume"))


def median_ms(action, count: int = CALLS) -> float:
    """`action` gets another number each time, so that no cache answers. One call warms up."""
    spans = []
    for number in range(count + 1):
        started = time.perf_counter()
        action(number)
        spans.append(time.perf_counter() - started)
    return 1000 * statistics.median(spans[1:])


def bout_for(number: int, events: int) -> int:
    """One of the last 900 bouts, or of the first."""
    bout = number * 7_919 % 900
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

        def bouts(start, where):
            """A whole bout at a time, since its ten writes differ in cost."""

            def bout(number):
                for step in range(workload.BOUT):
                    workload.write(pv, start + number * workload.BOUT + step, where)

            return median_ms(bout, 20) / workload.BOUT

        figures = {"hit": median_ms(hit), "miss": median_ms(miss), "recall": median_ms(recall)}
        figures["recall_common"] = median_ms(lambda n: pv.recall(workload.area(n)))
        return figures | {"write": bouts(events, where), "write_git": bouts(events + 1_000, {})}


def whole(folder: Path, events: int) -> dict:
    def preflight(command):
        arguments = [PROGRAM, "preflight", "--project", "bench", "--command", command]
        subprocess.run(arguments, cwd=folder, check=True, capture_output=True)

    return {
        "cli_hit": median_ms(lambda n: preflight(workload.command(bout_for(n, events))), PROCESSES),
        "cli_miss": median_ms(lambda n: preflight(unseen(n)), PROCESSES),
    }


def journal(folder: Path, events: int) -> dict:
    with Provalume.open(root=folder, project_id="bench") as pv:
        figures = {}
        for name in ("audit", "rebuild"):
            started = time.perf_counter()
            assert getattr(getattr(pv, name)(), "ok", True)
            figures[name] = 1000 * (time.perf_counter() - started)
        return figures


def hooks(folder: Path, events: int) -> dict:
    """Claude Code's hooks. Each call is from a conversation of its own."""

    def hook(event, **told):
        def action(number):
            said = {name: it(number) for name, it in told.items()}
            payload = {"hook_event_name": event, "cwd": str(folder), "tool_name": "Bash"} | said
            payload |= {"session_id": f"{event}-{number}", "tool_use_id": f"{told}-{number}"}
            arguments = [PROGRAM, "hook", "claude-code"]
            subprocess.run(
                arguments, input=json.dumps(payload).encode(), capture_output=True, check=True
            )

        return median_ms(action, PROCESSES)

    def plain(number):
        return {"command": workload.command(bout_for(number, events))}

    def piped(number):
        return {"command": f"{plain(number)['command']} 2>&1 | tail -20"}

    def failed(number):
        return (
            f"Exit code 1\n{workload.failure(bout_for(number, events), 0, random.Random(number))}"
        )

    def passed(number):
        return {"stdout": "9 passed", "stderr": "", "interrupted": False}

    figures = {
        "A bare interpreter": median_ms(
            lambda _: subprocess.run([sys.executable, "-c", ""], check=True), PROCESSES
        ),
        "Before a command": hook("PreToolUse", tool_input=plain),
        "Before a command with a pipe": hook("PreToolUse", tool_input=piped),
        "Recording a failure": hook("PostToolUseFailure", tool_input=plain, error=failed),
        "Recording a pass": hook("PostToolUse", tool_input=plain, tool_response=passed),
        "The start of a conversation": hook("SessionStart", source=lambda _: "startup"),
    }
    with Provalume.open(root=folder) as pv:
        recorded = pv.events(event_types=["command.failed", "command.succeeded"], limit=1_000)
    assert len(recorded) == 2 * (PROCESSES + 1), "A hook failed: see `provalume doctor`."
    return {"hooks": figures}


if __name__ == "__main__":
    os.chdir(sys.argv[2])
    stage = {it.__name__: it for it in (fill, calls, whole, journal, hooks)}[sys.argv[1]]
    json.dump(stage(Path.cwd(), int(sys.argv[3])), sys.stdout)
