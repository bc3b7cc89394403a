"""What it costs to sync 100 new events into a small ledger and into a large one.

Usage: python eval/syncing.py [SIZE ...]
"""

import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from provalume import Provalume

NEW, ROUNDS = 100, 5
WHERE = {"branch": "main", "commit_sha": "5" * 40}


def git(folder, *arguments):
    identity = "-c", "user.name=eval", "-c", "user.email=eval@example.com"
    subprocess.run(["git", *identity, *arguments], cwd=folder, check=True, capture_output=True)


def write(pv, numbers):
    """Three failures to each pass, over as many commands as a fifth of the events."""
    with pv._project.journal.writing():
        for number in numbers:
            pv.record_verification(
                command=f"pytest tests/test_part_{number // 5}.py",
                passed=number % 4 == 3,
                excerpt=f"E   KeyError: 'field_{number // 5}'",
                **WHERE,
            )


def timed(action):
    """Wall and processor seconds, those of git and ssh-keygen included."""
    wall, processor = time.perf_counter(), sum(os.times()[:4])
    report = action()
    return time.perf_counter() - wall, sum(os.times()[:4]) - processor, report


def measure(folder, size):
    git(folder, "init", "--bare", "--initial-branch=main", "shop.git")
    git(folder, "clone", "shop.git", "north")
    subprocess.run(["ssh-keygen", "-qN", "", "-t", "ed25519", "-f", folder / "key"], check=True)
    os.environ["PROVALUME_SIGNING_KEY"] = str(folder / "key")
    (folder / "north" / "allowed_signers").write_text("team " + (folder / "key.pub").read_text())
    for step in (("add", "."), ("commit", "-m", "Start"), ("push", "origin", "HEAD:main")):
        git(folder / "north", *step)
    git(folder, "clone", "shop.git", "south")
    with (
        Provalume.open(root=folder / "north") as north,
        Provalume.open(root=folder / "south") as south,
    ):
        write(north, range(size))
        first = timed(north.sync)[0], timed(south.sync)[0]
        rounds = []
        for start in range(size, size + NEW * ROUNDS, NEW):
            write(north, range(start, start + NEW))
            sending, receiving = timed(north.sync), timed(south.sync)
            assert sending[2].sent == receiving[2].received == NEW
            rounds.append((*sending[:2], *receiving[:2]))
    return [1000 * statistics.median(it) for it in zip(*rounds, strict=True)], first


def main():
    print(f"Syncing {NEW} new events: median of {ROUNDS}, wall time (processor time)")
    print(f"{'Ledger':>9}  {'Send':>18}  {'Receive':>18}  First send, first receive")
    for size in map(int, sys.argv[1:] or (1_000, 100_000)):
        with tempfile.TemporaryDirectory() as folder:
            costs, first = measure(Path(folder).resolve(), size)
        cells = [f"{costs[at]:.0f} ms ({costs[at + 1]:.0f} ms)" for at in (0, 2)]
        print(f"{size:>9,}  {cells[0]:>18}  {cells[1]:>18}  {first[0]:.1f} s, {first[1]:.1f} s")


if __name__ == "__main__":
    main()
