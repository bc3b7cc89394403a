"""Score the results that a pipe or a `;` hides, on recorded runs. The commands are never executed.

    python eval/hidden_results.py RUNS.jsonl.gz... [--project NAME]... [--show]

The truth comes from two places, and neither shares code with the product:

- `summaries`: a few plain patterns say which summary the output of a hidden check holds.
- `rewritten`: a check that ran alone has a true exit status. It is given again behind a filter,
  with the output that the filter would leave and the filter's status, 0.
"""

import argparse
import re
import sys
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple

from score import Row, read, scratch

from provalume import Provalume

TARGET = 0.9
CUT = "[...]"


class Check(NamedTuple):
    command: str
    green: str
    red: str


CHECKS = (
    Check(
        r"pytest(?![-./\w])",
        r"\b[1-9]\d* passed.* in [\d.]+",
        r"\d+ (failed|errors?)\b.* in [\d.]+",
    ),
    Check(r"\S*runtests\.py|unittest|manage\.py test", r"^Ran [1-9].*\n+OK", r"^FAILED \("),
    Check(r"go test", r"^ok\s+\S+\s+(\(cached\)|[\d.]+s)$", r"^FAIL\b"),
    Check(r"golangci-lint run|mise run lint\S*", r"\b0 issues\.", r"\b[1-9]\d* issues:|ERROR task"),
    Check(r"bun test", r"^ *[1-9]\d* pass$", r"^ *[1-9]\d* (fail|errors?)$"),
    Check(
        r"(bun run|turbo run|turbo) (test|typecheck|lint|build|verify)\S*",
        r"Tasks: +([1-9]\d*) successful, \1 total",
        r"run failed|exited with code [1-9]",
    ),
)
LAUNCH = (
    r" *(?:\w+=\S* +|timeout \S+ +|time +|bunx +|\S*python[\d.]* +(?:-W\S* +)?(?:-m +)?)*"
    r"(?:\S*/bin/)?"
)
ARGUMENTS = r"""(?:'[^']*'|"[^"]*"|2>&1|\\\n|[^|;&\n'"])*"""
HEREDOC = re.compile(r"<<-? *['\"]?(\w+)['\"]?(.*?\n).*?^\1$", re.S | re.M)


def matching(pattern: str) -> Callable[[list[str]], list[str]]:
    return lambda lines: [it for it in lines if re.search(pattern, it)]


FILTERS: dict[str, Callable[[list[str]], list[str]]] = {
    "tail -20": lambda lines: lines[-20:],
    "tail -3": lambda lines: lines[-3:],
    "head -5": lambda lines: lines[:5],
    "grep -E 'passed|^ok|^OK|^Ran| pass'": matching("passed|^ok|^OK|^Ran| pass"),
    "grep -vE 'FAIL|fail|rror'": matching("^(?!.*(FAIL|fail|rror))"),
}


def calls(check: Check, command: str) -> list[bool]:
    """For each call of the check in a line, whether the line's status is hidden from it."""
    command = HEREDOC.sub(r"\2", command).strip()
    found = re.finditer(rf"(?:^|[;&|(\n]){LAUNCH}(?:{check.command}){ARGUMENTS}", command)
    return [bool(re.match(r"\||[^|]*?[;\n]", command[it.end() :])) for it in found]


def learned(pv: Provalume, check: Check, command: str, status: int | None, out: str) -> list[bool]:
    """The results that the product records for a check: True for each pass."""
    results = []
    for event in pv.observe(command=command, exit_code=status, output=out):
        work = event.payload.get("work") or [event.payload.get("command", "")]
        if event.event_type.endswith(("passed", "succeeded", "failed")) and calls(check, work[0]):
            results.append(not event.event_type.endswith("failed"))
    return results


def summary(check: Check, output: str) -> bool | None:
    plain = re.sub(r"\x1b\[[0-9;]*m", "", output)
    if re.search(check.red, plain, re.M):
        return False
    return True if re.search(check.green, plain, re.M) else None


def by_summaries(pv: Provalume, row: Row, check: Check) -> Iterator[tuple[str, bool]]:
    hidden, truth = calls(check, row["command"]), summary(check, row["output"])
    if not hidden or not all(hidden) or truth is None:
        return
    results = learned(pv, check, row["command"], row["exit_code"], row["output"])
    if truth:
        yield "hidden passes", True in results
        yield "no false failure", len(hidden) > 1 or False not in results
    else:
        yield "hidden failures", False in results
        # With several calls, the red summary may be any one's.
        yield "no false pass", results.count(True) < len(hidden)


def by_rewriting(pv: Provalume, row: Row, check: Check) -> Iterator[tuple[str, bool]]:
    alone = rf"(?:cd \S+ &&)?{LAUNCH}(?:{check.command}){ARGUMENTS}"
    if row["exit_code"] in (None, 124) or not re.fullmatch(alone, row["command"].strip()):
        return
    lines, passed = row["output"].rstrip("\n").split("\n"), row["exit_code"] == 0
    for spelt, apply in FILTERS.items():
        if CUT in lines and not spelt.startswith(("tail", "head")):
            continue
        command = f"{row['command'].strip().removesuffix('2>&1')} 2>&1 | {spelt}"
        results = learned(pv, check, command, 0, "\n".join(apply(lines)))
        if not passed:
            yield "rewritten: no false pass", True not in results
        else:
            yield "rewritten: no false failure", False not in results
        if spelt == "tail -20" and summary(check, "\n".join(apply(lines))) is not None:
            yield f"rewritten: {'passes' if passed else 'failures'}", passed in results


def score(rows: list[Row], *, show: bool) -> dict[str, dict[str, Counter[bool]]]:
    counts: dict[str, dict[str, Counter[bool]]] = defaultdict(lambda: defaultdict(Counter))
    with scratch() as pv:
        for row in rows:
            for check in (it for it in CHECKS if re.search(it.command, row["command"])):
                for name, right in (*by_summaries(pv, row, check), *by_rewriting(pv, row, check)):
                    counts[name][row["project"]][right] += 1
                    counts[name]["all"][right] += 1
                    if show and not right:
                        print(f"MISSED {name}: {row['command'][-300:]!r} => {row['exit_code']}")
                        print(f"    {row['output'][-300:]!r}")
    return counts


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("runs", nargs="+", type=Path)
    parser.add_argument("--project", action="append", help="score only this project")
    parser.add_argument("--show", action="store_true", help="print each disagreement")
    given = parser.parse_args()
    rows = [it for path in given.runs for it in read(path) if "command" in it]
    counts = score(
        [it for it in rows if it["project"] in (given.project or [it["project"]])], show=given.show
    )
    projects = [*sorted({project for it in counts.values() for project in it} - {"all"}), "all"]
    print("| Measure | " + " | ".join(projects) + " |\n" + "| --- " * (len(projects) + 1) + "|")
    met = True
    for name, by_project in sorted(counts.items()):
        cells = [f"{by_project[it][True]}/{by_project[it].total()}" for it in projects]
        share = by_project["all"][True] / by_project["all"].total()
        met &= share >= (1 if name.endswith("false pass") else TARGET)
        print(f"| {name} | {' | '.join(cells)} ({share:.1%}) |")
    return 0 if met else 1


if __name__ == "__main__":
    sys.exit(main())
