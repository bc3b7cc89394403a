"""The projects that growth.py measures. Filling one can take minutes, so each is kept."""

import base64
import shutil
import subprocess
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ProcessPoolExecutor
from contextlib import contextmanager
from functools import partial
from pathlib import Path

import workload

from provalume import Provalume
from provalume.text.allowed_signers import key_id

TRUNK_COMMITS = 500
_KEY = b"\0\0\0\x0bssh-ed25519\0\0\0\x20" + bytes(range(32))
TEAMMATES_KEY = key_id(_KEY)
TEAMMATES_LINE = f"teammate ssh-ed25519 {base64.b64encode(_KEY).decode()}\n"

# How a history's events fall into runs. A bout is ten events.
RUN_OF_BOUT: dict[str, Callable[[int], str | None]] = {
    "many short runs": lambda bout: f"run-{bout}",
    "one huge run": lambda _: "run",
    "no runs": lambda _: None,
}


@contextmanager
def project(folder: Path) -> Iterator[tuple[Provalume, dict]]:
    where = workload.repository(folder)
    with Provalume.open(root=folder, project_id="bench") as pv:
        yield pv, where


def commit_all(folder: Path) -> None:
    workload.git(folder, "add", ".")
    workload.git(folder, "commit", "-m", "Work")


def history(folder: Path, events: int, shape: str) -> None:
    with project(folder) as (pv, where):
        for start in range(0, events, 1_000):
            with pv._project.journal.writing():
                for number in range(start, min(start + 1_000, events)):
                    run = RUN_OF_BOUT[shape](number // workload.BOUT)
                    workload.write(pv, number, where, run_id=run)


def receive_teammates(pv: Provalume, numbers: range, where: dict) -> None:
    """Take in these events of the workload, signed by a key that is not yet trusted."""
    with Provalume.open(":memory:", use_git=False) as theirs:
        workload.fill(theirs, numbers, where)
        with pv._project.journal.receiving() as intake:
            for _, event in theirs._project.store.all_events():
                intake.take(event.header, event.body, TEAMMATES_KEY)


def team(folder: Path, events: int) -> None:
    """Half of the events are a teammate's."""
    with project(folder) as (pv, where):
        workload.fill(pv, range(events // 2), where)
        receive_teammates(pv, range(events // 2, events), where)
        pv.scan(timeout=3_600)


def attempts(folder: Path, runs: int, branch: str, runs_per_tree: int) -> None:
    """One command's passes on uncommitted states of one file, the last of which is committed."""
    with project(folder) as (pv, _):
        workload.git(folder, "switch", "-C", branch)
        for number in range(runs):
            (folder / "src" / "work.py").write_text(f"attempt = {number // runs_per_tree}\n")
            pv.record_verification(command="pytest", passed=True, agent_profile="builder")
        commit_all(folder)


def add_commits(folder: Path, commits: Iterable[tuple[str, str, str, str]]) -> None:
    """Each is a branch, its parent or "" for the one before, a path and that file's text."""
    lines = []
    for branch, parent, path, text in commits:
        lines += [f"commit refs/heads/{branch}", "committer eval <e@example.com> 1700000000 +0000"]
        lines += ["data 0", *([f"from {parent}"] if parent else [])]
        lines += [f"M 100644 inline {path}", f"data {len(text)}", text]
    feed = "\n".join(lines).encode()
    subprocess.run(["git", "fast-import", "--quiet"], cwd=folder, input=feed, check=True)


def busy_file(number: int) -> str:
    return f"src/{workload.word(number % 50)}.py"


def branches(folder: Path, count: int) -> None:
    """Branches with a pass each. The integration branch has since changed all of their lines."""
    with project(folder) as (pv, where):
        start = where["commit_sha"]
        sides = [(f"side{it}", start, busy_file(it), f"side = {it}\n") for it in range(count)]
        trunk = [
            ("main", "" if it else start, busy_file(it), f"main = {it}\n")
            for it in range(TRUNK_COMMITS)
        ]
        add_commits(folder, sides + trunk)
        for number in range(count):
            workload.git(folder, "switch", "--force", f"side{number}")
            pv.record_verification(command="pytest", passed=True)


FILLS: dict[str, Callable[[Path, int], None]] = {
    **{shape: partial(history, shape=shape) for shape in RUN_OF_BOUT},
    "team": team,
    "attempts on main": partial(attempts, branch="main", runs_per_tree=12),
    "attempts on a branch": partial(attempts, branch="side", runs_per_tree=1),
    "branches": branches,
}


def kept(home: Path, kind: str, size: int) -> Path:
    """The project of a kind and size, which is filled unless `home` has it."""
    folder = home / f"{kind.replace(' ', '-')}-{size}"
    if not folder.exists():
        filling = folder.with_suffix(".filling")
        shutil.rmtree(filling, ignore_errors=True)
        FILLS[kind](filling, size)
        filling.rename(folder)
    return folder


def fill_all(home: Path, wanted: Iterable[tuple[str, int]]) -> None:
    """Fill projects on every core, the largest first, before anything is timed."""
    kinds, sizes = zip(*sorted(set(wanted), key=lambda it: -it[1]), strict=True)
    with ProcessPoolExecutor() as pool:
        list(pool.map(partial(kept, home), kinds, sizes))
