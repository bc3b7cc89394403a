"""Score what conversations are told on recorded runs, beside the same for the last release.

What counts as a trap, a test command or a scratch script is decided here by a few patterns that
share nothing with the product's rules.
"""

import argparse
import json
import os
import re
import subprocess
import sys
import tempfile
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from itertools import groupby
from pathlib import Path
from typing import Any

HERE = Path(__file__).resolve().parent
LAST_RELEASE = "3675b48"
HELD_OUT = ("chkit", "pytest")
Row = dict[str, Any]

# The words by which an error of the environment is recognised, in an output and in a briefing.
TRAP = re.compile(
    r"No module named '?[\w.]+|cannot import name '\w+'|Cannot find (?:module|package) ['\"]\S+"
    r"|[\w-]+(?=: command not found)|(?<=command not found: )[\w-]+|unrecognized arguments: [\w-]+"
    r"|externally-managed-environment|PEP 668|'ascii' codec|settings are not configured"
    r"|Permission denied|[Cc]onnection refused|Script not found \S+|minversion"
)
SAME_TRAP = {"PEP 668": "externally-managed-environment"}
LOOK_UP = re.compile(r"(?:cd \S+ && )?(?:grep|rg|cat(?! <<| >)|ls|find|sed -n|head|tail|git|gh)\b")
TESTS = re.compile(
    r"(?:^|[;&] *|\n)(?:\w+=\S+ )*(?:timeout \d+ )?"
    r"(?:\S*python[\d.]* (?:-m )?|bunx |npx )?(?:\S*/)?"
    r"(pytest|runtests\.py|unittest|django test|tox|go test|bun test|bun run test|vitest"
    r"|mise run test|turbo (?:run )?test|make test|npm test)(?![\w.])"
)
GREEN = re.compile(r"(?m)\b\d+ passed|^OK\b|^ok\s|^ *0 fail$|Tasks: +(\d+) successful, \1 total")
RED = re.compile(r"(?m)\b[1-9]\d* (?:failed|fail|errors?)\b|^FAIL|^--- FAIL|^Traceback|ERROR")
WRITTEN = re.compile(r"cat (?:<<-? ?\S+ )?> *(?:\S*/tmp/)?([\w.-]+\.(?:py|sh|[jt]s|go))")
ONE_OFF = re.compile(
    r"python[\d.]* (?:-c|- )|<<|(?:node|bun) -e|(?:^|[`&] ?)(?:git|gh|rm|mkdir|kill|sleep) "
    r"|\brepro\w*"
)
MEASURES = {
    "A trap that stopped two earlier runs was foretold": ("foretold", "traps"),
    "A test command that two earlier runs passed was told": ("told", "tests"),
    "Briefings that name a scratch script, a one-off or housekeeping": ("noisy", "briefings"),
    "Warnings with a way out, where an earlier run got past the error": ("ways", "passable"),
    "Warnings before a command: precision": ("right", "warnings"),
    "Warnings before a command: recall": ("right", "failures"),
    "Precision, counting failures that a pipe hid": ("shown", "warnings"),
    "Characters of briefings that are quoted content": ("content", "characters"),
}


def traps_in(text: str) -> set[str]:
    return {SAME_TRAP.get(found, found) for found in TRAP.findall(text)}


def traps_met(row: Row) -> set[str]:
    failed = row["exit_code"] != 0 or ("|" in row["command"] and not GREEN.search(row["output"]))
    return traps_in(row["output"]) if failed and not LOOK_UP.match(row["command"]) else set()


def tests_passed(row: Row) -> set[str]:
    hidden = re.search(r"[|;]", row["command"])
    green = GREEN.search(row["output"]) and not RED.search(row["output"])
    ran = set(TESTS.findall(row["command"])) if "<<" not in row["command"] else set()
    return ran if row["exit_code"] == 0 and len(ran) == 1 and (green or not hidden) else set()


def kind_of(row: Row) -> str:
    if TESTS.search(row["command"]):
        return "test"
    return "install" if re.search(r"\binstall\b", row["command"]) else ""


class Project:
    """What the earlier runs of one project have shown."""

    def __init__(self) -> None:
        self.traps: Counter[str] = Counter()
        self.tests: Counter[str] = Counter()
        self.passable: set[str] = set()
        self.scripts: set[str] = set()

    def score(self, run: list[Row]) -> Counter[str]:
        commands = [row for row in run if "command" in row]
        met = {trap for row in commands for trap in traps_met(row)}
        passed = {tool for row in commands for tool in tests_passed(row)}
        tally = self._of_briefing(run[0]["briefing"], met, passed)
        for row in commands:
            tally.update(self._of_warning(row))
        self.traps.update(met)
        self.tests.update(passed)
        self.passable.update(_got_past(commands))
        self.scripts.update(it for row in commands for it in WRITTEN.findall(row["command"]))
        return tally

    def _of_briefing(self, briefing: str, met: set[str], passed: set[str]) -> Counter[str]:
        quoted = [line[2:] for line in briefing.splitlines() if line.startswith("| ")]
        offered = [it for it in quoted if " failed" not in it and not TRAP.search(it)]
        traps = [trap for trap in met if self.traps[trap] >= 2]
        tests = [tool for tool in passed if self.tests[tool] >= 2]
        words = set(re.findall(r"[\w.-]*\w", "\n".join(quoted)))
        noisy = words & self.scripts or any(map(ONE_OFF.search, quoted))
        return Counter(
            traps=len(traps),
            foretold=len(traps_in(briefing).intersection(traps)),
            tests=len(tests),
            told=sum(any(tool in line for line in offered) for tool in tests),
            briefings=int(bool(briefing)),
            noisy=int(bool(noisy)),
            characters=len(briefing),
            content=sum(map(len, quoted)),
        )

    def _of_warning(self, row: Row) -> dict[str, int]:
        failed, warning = row["exit_code"] != 0, row["warning"]
        passable = bool(traps_in(warning) & self.passable)
        shown = failed or bool(traps_met(row) or RED.search(row["output"]))
        return {
            "failures": int(failed),
            "warnings": int(bool(warning)),
            "right": int(bool(warning) and failed),
            "shown": int(bool(warning) and shown),
            "passable": int(passable),
            "ways": int(passable and bool(re.search(r"What (?:later )?worked", warning))),
        }


def _got_past(commands: list[Row]) -> Iterator[str]:
    """The traps after which the run passed the same kind of work."""
    waiting: dict[str, set[str]] = defaultdict(set)
    for row in commands:
        kind, met = kind_of(row), traps_met(row)
        if kind and met:
            waiting[kind] |= met
        elif tests_passed(row) if kind == "test" else kind and row["exit_code"] == 0:
            yield from waiting.pop(kind, ())


def score(rows: Iterable[Row]) -> dict[str, Counter[str]]:
    counts: dict[str, Counter[str]] = defaultdict(Counter)
    for (_, name), steps in groupby(rows, lambda row: (row["source"], row["project"])):
        project = Project()
        for _, run in groupby(steps, lambda row: row["run"]):
            tally = project.score(list(run))
            for part in ("all", "held out" if name in HELD_OUT else "tuned"):
                counts[part].update(tally)
    return counts


def table(ours: dict[str, Counter[str]], before: dict[str, Counter[str]]) -> str:
    def cell(counts: Counter[str], above: str, below: str) -> str:
        share = f"{counts[above]:,}/{counts[below]:,}"
        return f"{share} ({counts[above] / counts[below]:.1%})" if counts[below] else "-"

    lines = ["| Measure | Projects | This release | 0.2.0 |", "| --- | --- | --- | --- |"]
    for measure, names in MEASURES.items():
        for part in (it for it in ("all", "held out") if it in ours):
            cells = [cell(it[part], *names) for it in (ours, before)]
            lines.append(f"| {measure} | {part} | {' | '.join(cells)} |")
    return "\n".join(lines)


def replayed(runs: list[Path], folder: Path) -> list[Path]:
    """Replay under this release and under the last, side by side. Gives the two files."""
    archive = subprocess.check_output(
        ["git", "archive", LAST_RELEASE, "provalume"], cwd=HERE.parent
    )
    subprocess.run(["tar", "-x", "-C", folder], input=archive, check=True)
    files, players = [folder / "ours.jsonl", folder / "before.jsonl"], []
    for path, source in zip(files, (HERE.parent, folder), strict=True):
        with path.open("w") as file:
            environment = os.environ | {"PYTHONPATH": str(source)}
            command = [sys.executable, HERE / "replay.py", *runs]
            players.append(subprocess.Popen(command, stdout=file, env=environment))
    if any([player.wait() for player in players]):  # noqa: C419
        sys.exit("A replay failed: see its error above.")
    return files


def scored(path: Path) -> dict[str, Counter[str]]:
    with path.open(encoding="utf-8") as lines:
        return score(map(json.loads, lines))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("runs", nargs="+", type=Path, help="agent-runs and team-runs, as .jsonl.gz")
    with tempfile.TemporaryDirectory() as folder:
        print(table(*map(scored, replayed(parser.parse_args().runs, Path(folder)))))


if __name__ == "__main__":
    main()
