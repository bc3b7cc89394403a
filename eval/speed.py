"""Run the same workloads on this release and on Provalume 0.1.4, and print the ratios."""

import argparse
import json
import os
import shutil
import subprocess
import sys
import tempfile
from collections import defaultdict
from dataclasses import dataclass, replace
from pathlib import Path

HERE = Path(__file__).resolve().parent
# Each stage is run this often, but for the one that takes the peer minutes. A busy spell only
# adds time, so each program's best round counts.
ROUNDS, SLOW = 5, "journal"


@dataclass(frozen=True)
class Store:
    """One table: the history to fill, the stages of timing.py to run on it, and the rows shown."""

    name: str
    events: int
    workload: str
    errors: str
    stages: tuple[str, ...]
    hooks: str
    rows: dict[str, str]


SMALL = Store(
    name="small",
    events=2_000,
    workload="bare",
    errors="short errors",
    stages=("cli_hit", "cli_recall", "writes", "cli_audit"),
    hooks="hook_pairs",
    rows={
        "cli_hit": "`provalume preflight`, whole process",
        "cli_recall": "`provalume recall`, whole process",
        "write": "A write, in process",
        "cli_audit": "`provalume audit`, whole process",
    },
)
LARGE = Store(
    name="large",
    events=10_000,
    workload="full",
    errors="whole reports",
    stages=("calls", "cli_hit", "cli_miss", "journal"),
    hooks="single_hooks",
    rows={
        "cli_hit": "`provalume preflight`, whole process, hit",
        "cli_miss": "`provalume preflight`, whole process, miss",
        "hit": "`preflight` in process, hit",
        "miss": "`preflight` in process, miss",
        "write": "`record_verification`, branch and commit given",
        "write_git": "`record_verification`, asking git",
        "recall": "`recall`, a rare and a common word",
        "recall_common": "`recall`, a common word",
        "rebuild": "`rebuild`",
        "audit": "`audit`",
        "bytes": "Bytes per event",
    },
)


def stage(python: Path | str, name: str, folder: Path, store: Store) -> dict:
    # Away from the checkout, so that each interpreter imports its own `provalume`.
    arguments = [python, HERE / "timing.py", name, folder, str(store.events)]
    environment = os.environ | {"WORKLOAD": store.workload}
    # Else our modules alone would be compiled at each start: pip has compiled the peer's.
    environment.pop("PYTHONDONTWRITEBYTECODE", None)
    return json.loads(subprocess.check_output(arguments, cwd=folder, env=environment))


def measure(store: Store, pythons: dict[str, Path], keep: Path | None) -> dict[str, dict]:
    """Each program's figures, by its name in `pythons`."""
    figures: dict[str, dict] = {}
    with tempfile.TemporaryDirectory() as scratch:
        home = (keep or Path(scratch)).absolute() / f"{store.name}-{store.events}"
        for who, python in pythons.items():
            if not (home / who).exists():
                (home / who).mkdir(parents=True)
                stage(python, "fill", home / who, store)
            stored = home / who / ".provalume" / "provalume.db"
            figures[who] = {"bytes": stored.stat().st_size / store.events}
        # The two take turns, each stage on a fresh copy, so that a busy spell falls on both.
        rounds = [name for name in store.stages for _ in range(1 if name == SLOW else ROUNDS)]
        turns = [(name, who) for name in rounds for who in pythons]
        taken = defaultdict(list)
        for name, who in (*turns, (store.hooks, "ours")):
            copy = shutil.copytree(home / who, Path(scratch, "copy"))
            for row, figure in stage(pythons[who], name, copy, store).items():
                taken[who, row].append(figure)
            shutil.rmtree(copy)
    for (who, row), found in taken.items():
        figures[who][row] = min(found)
    return figures


def shown(name: str, value: float) -> str:
    if name == "bytes":
        return f"{value:,.0f}"
    return f"{value / 1000:.1f} s" if value >= 999.5 else f"{value:.3g} ms"


def print_tables(store: Store, ours: dict, peer: dict | None = None) -> None:
    heading = f"At {store.events:,} events with {store.errors}"
    print(f"| {heading} | This release | Provalume 0.1.4 | Ratio |\n| --- | --- | --- | --- |")
    for name, title in store.rows.items():
        theirs = f"{shown(name, peer[name])} | {peer[name] / ours[name]:.1f}" if peer else "- | -"
        print(f"| {title} | {shown(name, ours[name])} | {theirs} |")
    bare = ours["hooks"]["A bare interpreter"]
    print("\n| Whole process | Time | Starts of a bare interpreter |\n| --- | --- | --- |")
    for title, value in ours["hooks"].items():
        print(f"| {title} | {shown('', value)} | {value / bare:.1f} |")
    print(flush=True)


def main() -> None:
    stores = {it.name: it for it in (SMALL, LARGE)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--peer", type=Path, help="a Python that has Provalume 0.1.4 installed")
    parser.add_argument("--store", choices=stores, help="time only this store")
    parser.add_argument("--events", type=int, help="fill each store with this many instead")
    parser.add_argument("--keep", type=Path, help="keep the filled stores here, for the next run")
    options = parser.parse_args()
    pythons = {"ours": Path(sys.executable)}
    if options.peer:
        pythons["peer"] = options.peer.absolute()
    for store in [stores[options.store]] if options.store else stores.values():
        sized = replace(store, events=options.events or store.events)
        print_tables(sized, **measure(sized, pythons, options.keep))


if __name__ == "__main__":
    main()
