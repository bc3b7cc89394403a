"""What following git costs in a small repository and in a large one.

Each has memories on many branches, half of which have landed, and then gains 20 commits: one
squash of a waiting branch, one revert, and 18 that edit a file which many of the changes touched.
"""

import os
import statistics
import subprocess
import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path
from unittest.mock import patch

from provalume import Provalume
from provalume.git.process import Git

# Commits, memories and the branches that they are spread over.
SIZES = {"small": (50, 20, 10), "large": (5_000, 2_000, 400)}
ROUNDS = 5
SHARED = "CHANGES.txt"
# One branch in this many also adds a line to the shared file.
SHARING = 10


class Repository:
    """Commits are written with `git fast-import`, since thousands are needed."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.shared = [f"line {index}" for index in range(30)]
        self._pending: list[str] = []
        self._started = False
        subprocess.run(["git", "init", "--quiet", "--initial-branch=main", path], check=True)

    def commit(self, files: dict[str, str | None], branch: str = "main") -> None:
        lines = [
            f"commit refs/heads/{branch}",
            "committer eval <eval@example.com> 0 +0000",
            "data 0",
        ]
        if self._started and (branch != "main" or not self._pending):
            lines.append("from refs/heads/main^0")
        for name, content in files.items():
            data = f"M 644 inline {name}\ndata {len(content or '')}\n{content}"
            lines.append(f"D {name}" if content is None else data)
        self._pending.append("\n".join(lines) + "\n")

    def flush(self) -> None:
        stream = "".join(self._pending).encode()
        subprocess.run(["git", "fast-import", "--quiet"], cwd=self.path, input=stream, check=True)
        self._pending, self._started = [], True

    def with_line(self, line: str) -> dict[str, str | None]:
        return {SHARED: "\n".join([*self.shared, line]) + "\n"}


def feature(repository: Repository, index: int) -> dict[str, str | None]:
    shared = repository.with_line(f"feature {index}") if index % SHARING == 0 else {}
    return {f"features/f{index}.py": f"value = {index}\n"} | shared


def build(path: Path, commits: int, memories: int, branches: int) -> tuple[Repository, Provalume]:
    repository = Repository(path)
    repository.commit(repository.with_line("start"))
    for index in range(commits - branches // 2 - 1):
        repository.commit({f"src/m{index % 200}.py": f"value = {index}\n"})
    repository.flush()
    pv = Provalume.open(root=path)
    for index in range(branches):
        files = feature(repository, index)
        repository.commit(files, f"feature-{index}")
        repository.flush()
        for number in range(memories // branches):
            pv.record_fact(
                statement=f"Feature {index} has rule {number}.", branch=f"feature-{index}"
            )
        if index % 2 == 0:
            repository.commit(files)
            repository.shared += [f"feature {index}"] if SHARED in files else []
            repository.flush()
    return repository, pv


def processor_seconds() -> float:
    """Ours and git's. Unlike wall time, it hardly depends on what else the machine is doing."""
    return sum(os.times()[:4])


def measured(work: Callable[[], object]) -> tuple[float, int, object]:
    with patch.object(Git, "call", autospec=True, side_effect=Git.call) as calls:
        started = processor_seconds()
        result = work()
        return (processor_seconds() - started) * 1_000, calls.call_count, result


def twenty_commits(repository: Repository, turn: int) -> None:
    name = f"features/f{2 * turn + 1}.py"
    repository.commit(feature(repository, 2 * turn + 1))
    repository.commit({name: None})
    for index in range(18):
        repository.shared.insert(0, f"note {turn} {index}")
        repository.commit({SHARED: "\n".join(repository.shared) + "\n"})
    repository.flush()


def row(name: str, commits: int, memories: int, branches: int) -> str:
    with tempfile.TemporaryDirectory() as folder:
        repository, pv = build(Path(folder).resolve(), commits, memories, branches)
        first, first_calls, report = measured(partial(pv.scan, timeout=600))
        assert len(report.landed) == memories // 2, report
        scans = []
        for turn in range(ROUNDS):
            twenty_commits(repository, turn)
            scans.append(measured(pv.scan))
            report = scans[-1][2]
            assert len(report.landed) == len(report.reverted) == memories // branches, report
        idle = measured(pv.scan)[:2]
        recalls = [
            measured(partial(pv.recall, "feature", commit_sha=at))[1] for at in (None, "main")
        ]
        pv.close()
    median = [statistics.median(scan[part] for scan in scans) for part in (0, 1)]
    size = f"{name}: {commits:,} commits, {memories:,} memories"
    cells = [
        size,
        *(f"{ms:,.0f} ms, {calls:,} calls" for ms, calls in ((first, first_calls), median, idle)),
    ]
    return f"| {' | '.join(cells)} | {recalls[0]} | {recalls[1]} |"


if __name__ == "__main__":
    print("\nProcessor time, git's included, and git calls.\n")
    print("| Repository | First scan | After 20 commits | Nothing new | Git calls: recall | --at |")
    print("| --- | --- | --- | --- | --- | --- |")
    for name, size in SIZES.items():
        print(row(name, *size))
