"""Run the same workloads on this release and on Provalume 0.1.4, and print the ratios."""

import argparse
import json
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

HERE = Path(__file__).resolve().parent
STAGES = ("calls", "whole", "journal")
ROWS = {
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
}


def stage(python: Path | str, name: str, folder: Path, events: int) -> dict:
    # Away from the checkout, so that each interpreter imports its own `provalume`.
    arguments = [python, HERE / "timing.py", name, folder, str(events)]
    return json.loads(subprocess.check_output(arguments, cwd=folder))


def shown(name: str, value: float) -> str:
    if name == "bytes":
        return f"{value:,.0f}"
    return f"{value / 1000:.1f} s" if value >= 1000 else f"{value:.3g} ms"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--peer", type=Path, help="a Python that has Provalume 0.1.4 installed")
    parser.add_argument("--events", type=int, default=10_000)
    parser.add_argument("--keep", type=Path, help="keep the filled stores here, for the next run")
    options = parser.parse_args()
    pythons = [sys.executable, *([options.peer.absolute()] if options.peer else [])]
    figures: list[dict] = [{} for _ in pythons]
    with tempfile.TemporaryDirectory() as scratch:
        filled = [(options.keep or Path(scratch)).absolute() / it for it in ("ours", "peer")]
        for index, python in enumerate(pythons):
            if not filled[index].exists():
                filled[index].mkdir(parents=True)
                stage(python, "fill", filled[index], options.events)
            stored = filled[index] / ".provalume" / "provalume.db"
            figures[index]["bytes"] = stored.stat().st_size / options.events
        # The two take turns, each stage on a fresh copy, so that a busy spell falls on both.
        for name in (*STAGES, "hooks"):
            for index, python in enumerate(pythons[:1] if name == "hooks" else pythons):
                copy = shutil.copytree(filled[index], Path(scratch, f"{name}-{index}"))
                figures[index] |= stage(python, name, copy, options.events)
    ours, peer = figures[0], figures[1] if options.peer else {}
    print(
        f"| At {options.events:,} events | This release | Provalume 0.1.4 | Ratio |",
        "| --- | --- | --- | --- |",
        sep="\n",
    )
    for name, title in ROWS.items():
        theirs = f"{shown(name, peer[name])} | {peer[name] / ours[name]:.1f}" if peer else "- | -"
        print(f"| {title} | {shown(name, ours[name])} | {theirs} |")
    bare = ours["hooks"]["A bare interpreter"]
    print("\n| Whole process | Time | Times a bare interpreter |\n| --- | --- | --- |")
    for title, value in ours["hooks"].items():
        print(f"| {title} | {shown('', value)} | {value / bare:.1f} |")


if __name__ == "__main__":
    main()
