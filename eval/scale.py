"""Measure this release as one store grows to 10,000, 100,000 and 1,000,000 events.

From the second size on, the store also holds one failure repeated 10,000 times.
Another table has the jobs of growth.py.
"""

import argparse
import os
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import growth
import growth_stores
import timing
import workload

from provalume import Provalume

REPEATS = 10_000


def grow(folder: Path, start: int, size: int) -> None:
    where = workload.repository(folder)
    with Provalume.open(root=folder, project_id="bench") as pv:
        repeats = 10 if not start else REPEATS - 10 if start <= REPEATS else 0
        with pv._project.journal.writing():
            workload.repeat_one_failure(pv, repeats, where)
        workload.fill(pv, range(start + repeats, size), where)


def quick(folder: Path, size: int) -> dict[str, float]:
    calls, where = timing.calls(folder, size), workload.repository(folder)
    with Provalume.open(root=folder) as pv:
        again = timing.median_ms(lambda _: workload.repeat_one_failure(pv, 1, where))
        return {
            "Write": calls["write"],
            "Write the repeated failure": again,
            "Preflight, hit": calls["hit"],
            "Preflight, miss": calls["miss"],
            "Preflight, the repeated failure": timing.median_ms(
                lambda _: pv.preflight(command=workload.HOT)
            ),
            "Briefing": timing.median_ms(lambda _: pv.brief(), 10),
            "Recall, a rare and a common word": calls["recall"],
            "Recall, a common word": calls["recall_common"],
        }


def long_command(folder: Path, *arguments: str) -> str:
    """Its time and its peak memory. `wait4` is not on Windows."""
    started = time.perf_counter()
    process = subprocess.Popen([timing.PROGRAM, *arguments], cwd=folder, stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    process.returncode = status
    assert status == 0, arguments
    megabytes = usage.ru_maxrss / (1e6 if sys.platform == "darwin" else 1e3)
    return f"{time.perf_counter() - started:.1f} s, {megabytes:.0f} MB"


def measure(filled: Path, size: int) -> dict[str, str]:
    with tempfile.TemporaryDirectory() as scratch:
        folder = shutil.copytree(filled, Path(scratch, "copy"))
        os.chdir(folder)
        figures = {
            "`rebuild`": long_command(folder, "rebuild"),
            "`audit`": long_command(folder, "audit"),
        }
        figures["`export`"] = long_command(folder, "export", "--out", f"{scratch}/out")
        stored = (folder / ".provalume" / "provalume.db").stat().st_size
        calls = {name: f"{it:.3g} ms" for name, it in quick(folder, size).items()}
        os.chdir(filled)
    return calls | figures | {"Bytes per event": f"{stored / size:,.0f}"}


def _figures(case: growth.Case, filled: Path) -> growth.Figures:
    with tempfile.TemporaryDirectory() as scratch:
        return case.measure(shutil.copytree(filled, Path(scratch, "copy").resolve()))


def print_growth(divisor: int, keep: Path | None, kinds: list[str]) -> None:
    cases = [it for it in growth.CASES if it.kind in kinds or not kinds]
    sizes = {it: [max(it.least, size // divisor) for size in it.sizes] for it in cases}
    with tempfile.TemporaryDirectory() as scratch:
        home = (keep or Path(scratch)).absolute()
        growth_stores.fill_all(home, ((it.kind, size) for it in cases for size in sizes[it]))
        print("| Job | Sizes | At the first | At the second |\n| --- | --- | --- | --- |")
        for case, both in sizes.items():
            small, large = (_figures(case, growth_stores.kept(home, case.kind, it)) for it in both)
            for name in small:
                told = f"{both[0]:,} and {both[1]:,} {case.unit}"
                print(f"| {name} | {told} | {small[name]} | {large[name]} |", flush=True)


def print_store(sizes: list[int], keep: Path | None) -> None:
    columns = []
    with tempfile.TemporaryDirectory() as scratch:
        home = (keep or Path(scratch)).absolute()
        for start, size in zip([0, *sizes], sizes, strict=False):
            if not (home / str(size)).exists():
                if start:
                    shutil.copytree(home / str(start), home / "growing")
                grow(home / "growing", start, size)
                (home / "growing").rename(home / str(size))
            columns.append(measure(home / str(size), size))
            print(f"{size:,}: {columns[-1]}", file=sys.stderr)
    print(f"| Events | {' | '.join(f'{it:,}' for it in sizes)} |")
    print("| --- " * (len(columns) + 1) + "|")
    for name in columns[0]:
        print(f"| {name} | {' | '.join(it[name] for it in columns)} |")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sizes", nargs="*", type=int, default=[10_000, 100_000, 1_000_000])
    parser.add_argument("--keep", type=Path, help="keep the filled stores here, for the next run")
    parser.add_argument("--smaller", type=int, default=1, metavar="N", help="divide all sizes by N")
    parser.add_argument("--only", choices=["store", "growth"], help="print one of the two tables")
    parser.add_argument(
        "--kind",
        action="append",
        default=[],
        choices=growth_stores.FILLS,
        help="of the growth table, print only the rows on this kind of project",
    )
    options = parser.parse_args()
    if options.only != "store":
        print_growth(options.smaller, options.keep, options.kind)
        print()
    if options.only != "growth":
        # The workload needs a first size that is no smaller than the repeats.
        least = min(REPEATS, *options.sizes)
        sizes = {max(least, it // options.smaller) for it in options.sizes}
        print_store(sorted(sizes), options.keep)


if __name__ == "__main__":
    main()
