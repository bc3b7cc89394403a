"""Jobs that must cost no more than they need, each at a size and at ten times that size or more.

Each function gets a copy of a project from growth_stores.py, and returns its figures by name.
A hook is a whole process, as a client runs it. Everything else is called in this process.
"""

import json
import statistics
import subprocess
import time
from collections.abc import Callable
from contextlib import closing
from functools import partial
from itertools import count
from pathlib import Path
from typing import NamedTuple
from unittest import mock

import growth_stores as stores
import timing
import workload
from growth_stores import project

from provalume import Provalume
from provalume.git.process import Git
from provalume.journal.upgrade import is_current
from provalume.model.values import iso_time
from provalume.overview.overview import overview
from provalume.report.page import render
from provalume.store.tables import Store

Figures = dict[str, str]
TEAMMATES_EVENTS = 100
_MOST_HOOKS = 200
_CALLS = count()


def timed(job: Callable[[], object]) -> str:
    with mock.patch.object(Git, "call", autospec=True, side_effect=Git.call) as git:
        started = time.perf_counter()
        job()
        spent = time.perf_counter() - started
    return f"{spent * 1000:,.0f} ms" + (f", {git.call_count} of git" if git.call_count else "")


def median(job: Callable[[], object], repeats: int = 9) -> str:
    return f"{timing.median_ms(lambda _: job(), repeats):.3g} ms"


def scan(pv: Provalume) -> str:
    reports = []
    spent = timed(lambda: reports.append(pv.scan(timeout=3_600)))
    assert reports[0].complete, reports[0].problem
    return spent


def hook(folder: Path, event: str, **told) -> bytes:
    """What one of Claude Code's hooks prints. It must not meet its deadline."""
    payload = {"hook_event_name": event, "cwd": str(folder), "tool_use_id": str(next(_CALLS))}
    feed = json.dumps(payload | {"session_id": "talk"} | told).encode()
    line = [timing.PROGRAM, "hook", "claude-code"]
    done = subprocess.run(line, input=feed, cwd=folder, capture_output=True, check=True)
    log = folder / ".provalume" / "provalume.db-hooks" / "errors.log"
    assert not log.exists(), log.read_text()
    return done.stdout


def start(folder: Path) -> bytes:
    return hook(folder, "SessionStart", source="startup", session_id=f"talk-{next(_CALLS)}")


def lint(folder: Path) -> bytes:
    asked = {"tool_name": "Bash", "tool_input": {"command": "ruff check ."}}
    return hook(folder, "PostToolUse", **asked, **timing.printed("All checks passed!"))


def hooks_until(is_done: Callable[[], object], run: Callable[[], object]) -> str:
    """How many hooks it takes, and the longest of them."""
    spans = []
    while not is_done():
        assert len(spans) < _MOST_HOOKS, "The hooks make no progress."
        started = time.perf_counter()
        run()
        spans.append(time.perf_counter() - started)
    return f"{len(spans)}, of up to {max(spans) * 1000:,.0f} ms" if spans else "0"


def backlog_by_hooks(folder: Path) -> Figures:
    with project(folder) as (pv, _):
        figures = {"Hook: a conversation starts, none scanned": timed(lambda: start(folder))}
        landed = any(it.is_landed for it in pv.memory_records(limit=10))
        figures["The newest has landed by then"] = "yes" if landed else "NO"
        figures["Events of backlog that `status` shows"] = f"{pv.status()['scan_backlog']:,}"
        figures["Hooks after commands until there is none"] = hooks_until(
            lambda: not pv.status()["scan_backlog"], lambda: lint(folder)
        )
        figures["Hook: a conversation starts, all scanned"] = median(lambda: start(folder), 3)
        figures["Hook: after a command, all scanned"] = median(lambda: lint(folder), 3)
    return figures


def backlog_by_hand(folder: Path) -> Figures:
    with project(folder) as (pv, _):
        figures = {"`scan` of them all, on a tree for every 12": scan(pv)}
        (folder / "src" / "work.py").write_text("attempt = 'another'\n")
        stores.commit_all(folder)
        return figures | {"`scan` after a commit to their file": scan(pv)}


def judgements(folder: Path) -> Figures:
    with project(folder) as (pv, where):
        said = {"reviewer": "critic", "reviewed_branch": "side"}
        branch = timed(lambda: pv.record_event("review.approved", payload=said))
        figures = {"`review --branch`, each run on a tree of its own": branch}
        run = {"command": "pytest", "passed": True, "agent_profile": "builder"}
        pv.record_verification(**run, task_id="t")
        review = {"reviewer": "critic", "task_id": "t"}
        landing = {"commit_sha": workload.git(folder, "rev-parse", "main"), "task_id": "t"}
        jobs = {
            "A review of one": lambda: pv.record_review(**review, approved=True),
            "A landing of one": lambda: pv.record_event("integration.landed", **landing),
            "A revert of that one": lambda: pv.record_event("integration.reverted", **landing),
        }
        figures |= {name: timed(job) for name, job in jobs.items()}
        pv.record_verification(**run, task_id="u", purpose="Runs the tests")
        pv.record_verification(**run, task_id="v")
        figures["A review of one, where another states a purpose"] = timed(
            lambda: pv.record_review(reviewer="critic", task_id="v", approved=True)
        )
        workload.git(folder, "switch", "main")
        workload.git(folder, "merge", "--squash", where["commit_sha"])
        stores.commit_all(folder)
        workload.git(folder, "branch", "--delete", "--force", "side")
        return figures | {"First `scan`, after the branch's squash": scan(pv)}


def branches(folder: Path) -> Figures:
    def on_main(commits: list[tuple[str, str]]) -> None:
        tip = workload.git(folder, "rev-parse", "main")
        chain = (("main", "" if at else tip, *it) for at, it in enumerate(commits))
        stores.add_commits(folder, chain)

    with project(folder) as (pv, _):
        sides = workload.git(folder, "branch", "--format=%(refname:short)").split()
        sides.remove("main")
        figures = {f"First `scan`, after {stores.TRUNK_COMMITS} commits": scan(pv)}
        figures["`scan` with nothing new"] = scan(pv)
        on_main([(stores.busy_file(it), f"later = {it}\n") for it in range(5)])
        figures["`scan` after 5 more commits"] = scan(pv)
        on_main([(stores.busy_file(it), f"side = {it}\n") for it in range(0, len(sides), 2)])
        figures["`scan` after half of the branches are squashed"] = scan(pv)
        workload.git(folder, "switch", "--force", "main")
        workload.git(folder, "branch", "--delete", "--force", *sides)
        return figures | {"`scan` after all are deleted": scan(pv)}


def _is_adopted(folder: Path) -> bool:
    """Read without opening the project, which would finish the work."""
    with closing(Store(folder / ".provalume" / "provalume.db")) as store, store.snapshot():
        return is_current(store) and stores.TEAMMATES_KEY in store.policy().signers


def _hooks_to_adopt(folder: Path) -> str:
    """Each of these hooks starts a conversation."""
    (folder / "allowed_signers").write_text(stores.TEAMMATES_LINE)
    stores.commit_all(folder)
    return hooks_until(lambda: _is_adopted(folder), lambda: start(folder))


def busy_key(folder: Path) -> Figures:
    return {"Hooks until a key that signed half is adopted": _hooks_to_adopt(folder)}


def whole_store(folder: Path) -> Figures:
    with project(folder) as (pv, where):
        events, early = pv.status()["events"], iso_time(pv._project.store.event_at(100).wall_ms)
        stores.receive_teammates(pv, range(events, events + TEAMMATES_EVENTS), where)
        adopted = _hooks_to_adopt(folder)
        secret = pv.record_fact(statement="The password is hunter2.", source="human")
        pages = []
        return {
            f"Hooks until a key that signed {TEAMMATES_EVENTS} is adopted": adopted,
            "`status`": median(pv.status),
            "`recall --as-of` an early time": median(lambda: pv.recall("module", as_of=early), 3),
            "`recall --as-of` now": median(
                lambda: pv.recall("module", as_of=iso_time(secret.wall_ms)), 3
            ),
            "`report`": timed(lambda: pages.append(render(overview(pv._project)))),
            "Its page": f"{len(pages[0]) / 1e6:.1f} MB",
            "Erasing one, with the rewriting of the file": timed(lambda: pv.erase(secret.event_id)),
        }


def briefings(folder: Path, shape: str) -> Figures:
    with project(folder) as (pv, _):
        figures = {f"Briefing, {shape}": median(pv.brief)}
        figures[f"Hook: the first conversation starts, {shape}"] = timed(lambda: start(folder))
        spans = []
        for _ in range(5):
            lint(folder)
            started = time.perf_counter()
            start(folder)
            spans.append(time.perf_counter() - started)
        figures[f"Hook: a later one starts, {shape}"] = f"{1000 * statistics.median(spans):.0f} ms"
    return figures


class Case(NamedTuple):
    measure: Callable[[Path], Figures]
    # One of `growth_stores.FILLS`.
    kind: str
    # What its sizes count.
    unit: str
    sizes: tuple[int, int]
    # A smaller run goes no lower.
    least: int = 1


CASES = [
    Case(backlog_by_hooks, "attempts on main", "runs of one command", (500, 5_000)),
    Case(backlog_by_hand, "attempts on main", "runs of one command", (500, 5_000)),
    Case(judgements, "attempts on a branch", "runs of one command", (500, 5_000)),
    Case(branches, "branches", "branches", (30, 300)),
    Case(busy_key, "team", "events", (1_400, 14_000), least=100),
    Case(whole_store, "many short runs", "events", (10_000, 100_000), least=100),
    # The second must take under twice as long as the first.
    *(
        Case(partial(briefings, shape=shape), shape, "events", (1_000, 100_000), least=1_000)
        for shape in stores.RUN_OF_BOUT
    ),
]
