"""Jobs that must cost no more than they need, each at a size and at ten times that size.

Each function builds its case in an empty folder, and returns its figures by name.
"""

import subprocess
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

import timing
import workload

from provalume import Provalume
from provalume.model.policy import Policy, Signer
from provalume.model.values import iso_time
from provalume.overview.overview import overview

Figures = dict[str, str]
TEAMMATES_EVENTS = 100


def timed(job: Callable[[], object]) -> str:
    started = time.perf_counter()
    job()
    return f"{(time.perf_counter() - started) * 1000:,.0f} ms"


@contextmanager
def project(folder: Path) -> Iterator[tuple[Provalume, dict]]:
    where = workload.repository(folder)
    with Provalume.open(root=folder, project_id="bench") as pv:
        yield pv, where


def run_on_trees(pv: Provalume, folder: Path, runs: int, trees: int) -> None:
    """One command's passes, spread over so many uncommitted states of one file."""
    for number in range(runs):
        (folder / "src" / "work.py").write_text(f"attempt = {number * trees // runs}\n")
        pv.record_verification(command="pytest", passed=True, agent_profile="builder")


def backlog(folder: Path, runs: int) -> Figures:
    with project(folder) as (pv, _):
        run_on_trees(pv, folder, runs, max(1, runs // 12))
        workload.git(folder, "add", ".")
        workload.git(folder, "commit", "-m", "Work")
        first = timed(pv.conversation("first", agent="builder").briefing)
        landed = any(it.is_landed for it in pv.memory_records(limit=10))
        second = timed(pv.conversation("second", agent="builder").briefing)
        rest = timed(lambda: pv.scan(timeout=3_600))
        assert pv.status()["scan_backlog"] == 0
    return {
        "A conversation starts, none of them scanned": first,
        "The newest has landed by then": "yes" if landed else "NO",
        "The next conversation starts": second,
        "`scan` does the rest": rest,
    }


def judgements(folder: Path, runs: int) -> Figures:
    with project(folder) as (pv, where):
        workload.git(folder, "switch", "-c", "side")
        run_on_trees(pv, folder, runs, runs)
        workload.git(folder, "add", ".")
        workload.git(folder, "commit", "-m", "Work")
        said = {"reviewer": "critic", "reviewed_branch": "side"}
        branch = timed(lambda: pv.record_event("review.approved", payload=said))
        pv.record_verification(command="pytest", passed=True, agent_profile="builder", task_id="t")
        task = timed(lambda: pv.record_review(reviewer="critic", approved=True, task_id="t"))
        landing = {"commit_sha": where["commit_sha"], "task_id": "t"}
        landed = timed(lambda: pv.record_event("integration.landed", **landing))
    return {"`review --branch`": branch, "A review of one": task, "A landing of one": landed}


def _commit(branch: str, path: str, text: str, parent: str = "") -> str:
    """One commit, as `git fast-import` reads it."""
    lines = [f"commit refs/heads/{branch}", "committer eval <eval@example.com> 1700000000 +0000"]
    lines += ["data 0", *([f"from {parent}"] if parent else [])]
    return "\n".join([*lines, f"M 100644 inline {path}", f"data {len(text)}", text, ""])


def branches(folder: Path, count: int) -> Figures:
    with project(folder) as (pv, where):
        start, paths = where["commit_sha"], sorted(it.name for it in (folder / "src").iterdir())
        stream = [
            _commit(f"side{it}", f"src/{paths[it % 50]}", f"side = {it}\n", start)
            for it in range(count)
        ]
        stream += [
            _commit("main", f"src/{paths[it % 50]}", f"main = {it}\n", "" if it else start)
            for it in range(500)
        ]
        feed = "".join(stream).encode()
        subprocess.run(["git", "fast-import", "--quiet"], cwd=folder, input=feed, check=True)
        for number in range(count):
            workload.git(folder, "switch", "--force", f"side{number}")
            pv.record_verification(command="pytest", passed=True)
        return {"First `scan`, after 500 commits": timed(lambda: pv.scan(timeout=3_600))}


def whole_store(folder: Path, events: int) -> Figures:
    key = "SHA256:teammate"
    with project(folder) as (pv, where), Provalume.open(":memory:", use_git=False) as theirs:
        workload.fill(pv, range(100), where)
        early = iso_time(pv.events(limit=100)[-1].wall_ms)
        workload.fill(pv, range(100, events), where)
        workload.fill(theirs, range(events, events + TEAMMATES_EVENTS), where)
        with pv._project.journal.receiving() as intake:
            for event in theirs.events(limit=10 * TEAMMATES_EVENTS):
                intake.take(event.header, event.body, key)
        trusting = Policy(signers={key: Signer("teammate")})
        adopted = timed(lambda: pv._project.journal.adopt(trusting, {}))
        secret = pv.record_fact(statement="The password is hunter2.", source="human")
        return {
            f"Adopting a key that signed {TEAMMATES_EVENTS}": adopted,
            "Erasing one, with the rewriting of the file": timed(lambda: pv.erase(secret.event_id)),
            "`status`": f"{timing.median_ms(lambda _: pv.status(), 5):.3g} ms",
            "`recall --as-of` an early time": timed(lambda: pv.recall("module", as_of=early)),
            "Gathering the report, which shows every memory": timed(lambda: overview(pv._project)),
        }


# How a history's events fall into runs. A bout is ten events.
RUN_OF_BOUT: dict[str, Callable[[int], str | None]] = {
    "many short runs": lambda bout: f"run-{bout}",
    "one huge run": lambda _: "run",
    "no runs": lambda _: None,
}


def fill_runs(pv: Provalume, events: int, where: dict, shape: str) -> None:
    for start in range(0, events, 1_000):
        with pv._project.journal.writing():
            for number in range(start, min(start + 1_000, events)):
                run = RUN_OF_BOUT[shape](number // workload.BOUT)
                workload.write(pv, number, where, run_id=run)


def briefings(folder: Path, events: int) -> Figures:
    figures = {}
    for shape in RUN_OF_BOUT:
        with project(folder / shape) as (pv, where):
            fill_runs(pv, events, where, shape)
            figures[f"Briefing, {shape}"] = f"{timing.median_ms(lambda _: pv.brief(), 10):.3g} ms"
    return figures


class Case(NamedTuple):
    measure: Callable[[Path, int], Figures]
    # What its sizes count.
    unit: str
    sizes: tuple[int, int]
    # A smaller run goes no lower.
    least: int = 1


CASES = [
    Case(backlog, "runs of one command", (500, 5_000)),
    Case(judgements, "runs of one command", (500, 5_000)),
    Case(branches, "branches", (30, 300)),
    Case(whole_store, "events", (10_000, 100_000), least=100),
    # The second must take under twice as long as the first.
    Case(briefings, "events", (1_000, 100_000), least=1_000),
]
