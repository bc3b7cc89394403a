"""Score whichever `provalume` this interpreter has, and print the counts as JSON.

It uses only calls that Provalume 0.1.4 shares, apart from `observe` and its kin where they exist,
so that both are measured by the same code. The commands in the data are never executed.
"""

import gzip
import json
import re
import sys
from collections import Counter, defaultdict
from collections.abc import Iterable
from itertools import groupby
from pathlib import Path
from typing import Any

from provalume import Provalume

Row = dict[str, Any]
Counts = dict[str, Counter[str]]

DATA = Path(__file__).parent / "data"
TUNED_PROJECT = "django"
OBSERVES = hasattr(Provalume, "observe")


def read(path: Path) -> list[Row]:
    with (gzip.open if path.suffix == ".gz" else open)(path, "rt", encoding="utf-8") as lines:
        return [json.loads(line) for line in lines if line.strip()]


def scratch() -> Provalume:
    return Provalume.open(":memory:", project_id="eval", use_git=False)


def bare(text: str) -> str:
    return "".join(re.sub(r"\x1b\[[0-9;]*[A-Za-z]", "", text).split())


def fitted(text: str) -> str:
    """Provalume 0.1.4 refuses a field of over 8,192 characters, so it gets the end of one."""
    return text if OBSERVES else text[-8_000:]


def record_failure(pv: Provalume, row: Row) -> None:
    command, excerpt = fitted(row["command"]), fitted(row["output"])
    pv.record_verification(
        command=command, passed=False, exit_code=row["exit_code"], excerpt=excerpt
    )


def remembering(row: Row) -> Provalume:
    pv = scratch()
    record_failure(pv, row)
    return pv


def is_certain(pv: Provalume, row: Row) -> bool:
    warning = pv.preflight(command=row["command"], error_text=fitted(row["output"]), record=False)
    return any(match.confidence == 1 for match in warning.matches)


def score_failures(rows: list[Row]) -> Counts:
    """Each fault's first run is recorded in a store of its own, and its later runs are asked."""
    counts: Counts = defaultdict(Counter)
    for tool in sorted({row["tool"] for row in rows}):
        ours = [row for row in rows if row["tool"] == tool]
        stores = {row["fault"]: remembering(row) for row in ours if row["run"] == 1}
        tally: Counter[str] = Counter()
        for row in ours:
            own = stores[row["fault"]]
            if row["run"] == 1:
                summary = own.preflight(command=row["command"], record=False).summary
                # Each line of a quotation starts with a mark, which is no part of the cause.
                shown = re.sub(r"(?m)^ +\| ", "", summary)
                tally.update(faults=1, shown=bare(row["cause"]) in bare(shown))
                continue
            others = (pv for pv in stores.values() if pv is not own)
            wrong = any(is_certain(pv, row) for pv in others)
            tally.update(repeats=1, recognised=is_certain(own, row), falsely_certain=wrong)
        # No part of this file is held out: the matcher was tuned on all of it.
        counts["all"].update(tally)
    return counts


def score_pairs(rows: list[Row]) -> Counts:
    counts: Counts = defaultdict(Counter)
    for index, row in enumerate(rows):
        pv = remembering({"command": row["failed"], "exit_code": 1, "output": "error: it broke"})
        right = pv.preflight(command=row["next"], record=False).matched == row["warn"]
        for part in ("all", "checked" if index % 2 else "tuned"):
            counts[part].update(pairs=1, right=right)
    return counts


def score_runs(rows: list[Row]) -> Counts:
    counts: Counts = defaultdict(Counter)
    by_store = sorted(rows, key=lambda row: (row["source"], row["project"]))
    for (_, project), steps in groupby(by_store, lambda row: (row["source"], row["project"])):
        for row, tally in replay(list(steps)):
            parts = ["all", "tuned" if project == TUNED_PROJECT else "checked"]
            parts += [] if "pip install" in row["command"] else ["without pip install"]
            for part in parts:
                counts[part].update(tally)
    return counts


def replay(steps: list[Row]) -> Iterable[tuple[Row, dict[str, int]]]:
    with scratch() as pv:
        for index, row in enumerate(steps):
            if "command" not in row:
                if OBSERVES:
                    pv.observe_edit(run_id=row["run"])
                continue
            failed = row["exit_code"] != 0
            tally = _ours(pv, steps, index) if OBSERVES else _peers(pv, row)
            warned = tally["warnings"]
            yield row, tally | {"failures": int(failed), "right": int(warned and failed)}


def _ours(pv: Provalume, steps: list[Row], index: int) -> dict[str, int]:
    from fixes import fix_was_taken

    row = steps[index]
    ran = {"command": row["command"], "run_id": row["run"]}
    warned = pv.preflight(**ran, record=False).likely_to_fail
    events = pv.observe(**ran, exit_code=row["exit_code"], output=row["output"])
    showed_failure = any(event.event_type == "command.failed" for event in events)
    hidden = warned and showed_failure and row["exit_code"] == 0
    taken = fix_was_taken(pv, steps, index) if showed_failure else None
    return {
        "warnings": int(warned),
        "hidden_failures": int(hidden),
        "fixes_named": int(taken is not None),
        "fixes_taken": int(bool(taken)),
    }


def _peers(pv: Provalume, row: Row) -> dict[str, int]:
    warned = pv.preflight(command=fitted(row["command"]), record=False).matched
    # Its warnings depend on failures alone, and recording every pass would take it hours.
    if row["exit_code"] != 0:
        record_failure(pv, row)
    return {"warnings": int(warned)}


def main(agent_runs: str = "") -> None:
    scores = {
        "failures": score_failures(read(DATA / "failures.jsonl")),
        "pairs": score_pairs(read(DATA / "command-pairs.jsonl")),
        "runs": score_runs(read(Path(agent_runs))) if agent_runs else {},
    }
    json.dump(scores, sys.stdout)


if __name__ == "__main__":
    main(*sys.argv[1:])
