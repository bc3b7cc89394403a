import re
import sqlite3
import subprocess
import sys
import threading
from contextlib import closing, contextmanager
from pathlib import Path

import pytest

from provalume import DIGEST_BANNER
from provalume._project import locate
from provalume.integrations import worker
from provalume.integrations.generic import Adapter
from tests.support import CHECKOUT, REDIS, TOKEN, Repo, trust


@pytest.fixture
def memory(repo):
    with Adapter(timeout=60) as adapter:
        yield adapter


@contextmanager
def locked():
    with closing(sqlite3.connect(locate().database, isolation_level=None)) as database:
        database.execute("BEGIN IMMEDIATE")
        yield


def whole_run(adapter):
    """Every call, with what each returned."""
    task = adapter.task("t", category="migration")
    attempt = task.attempt("a")
    return [
        attempt.brief("Do it."),
        adapter.recall("migration"),
        attempt.verified("pytest", exit_code=0),
        attempt.reviewed("reviewer", approved=True),
        attempt.landed("HEAD"),
        attempt.reverted("HEAD"),
        *(it.finished(succeeded=True) for it in (attempt, task, adapter)),
    ]


WITHOUT_MEMORY = ["Do it.", [], *[None] * 7]


def test_the_manuals_agent_loop_prints_what_the_manual_says():
    page = (CHECKOUT / "docs/reference/orchestrators.md").read_text(encoding="utf-8")
    program, promised = re.findall(r"```\w+\n(.*?)```", page, re.DOTALL)

    done = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True)

    assert done.stderr == ""
    assert DIGEST_BANNER in done.stdout and "email has no default" in done.stdout
    assert sorted(done.stdout.splitlines()[-2:]) == promised.splitlines()


def test_the_plain_question_is_answered_first_with_counts(memory):
    outcomes = [("careful", True)] * 5 + [("hasty", False)] * 5 + [("hasty", True), ("hasty", None)]
    for number, (agent, succeeded) in enumerate(outcomes):
        task = memory.task(f"t{number}", category="migration")
        attempt = task.attempt(agent)
        attempt.finished(succeeded=succeeded), attempt.finished(succeeded=succeeded)
        task.finished(succeeded=succeeded)

    found = memory.recall("which agent profile succeeds at migrations?")

    assert {it.text for it in found[:2]} == {
        "careful on migration: 5/5 succeeded.",
        "hasty on migration: 1/6 succeeded.",
    }


def test_work_in_a_worktree_climbs_by_its_test_its_review_and_its_landing(repo, tracked, memory):
    side = Repo(repo.path.parent / "side")
    repo.git("worktree", "add", "--quiet", "-b", "email", side.path)
    attempt = memory.task("t").attempt("builder", worktree=side.path)
    commit = side.commit({"email.py": ""})

    passed = attempt.verified(["make", "migrate"], exit_code=0)
    assert (passed.branch, passed.commit_sha) == ("email", commit)
    attempt.reviewed("builder", approved=True)
    assert trust(tracked, passed) == "verified"
    attempt.reviewed("reviewer", approved=True)
    attempt.landed(commit)
    assert trust(tracked, passed) == "reviewed"

    repo.git("merge", "--quiet", "email")
    attempt.landed(repo.head)
    assert tracked.recall("make migrate")[0].presentable_as_current_truth

    repo.git("revert", "--no-edit", commit)
    attempt.reverted(repo.head)
    assert "reverted" in tracked.recall("make migrate")[0].trust_label
    assert memory.problems == ()


def test_a_review_covers_no_other_attempt_even_in_an_earlier_run(tracked, memory):
    with Adapter(timeout=60) as earlier:
        other = earlier.task("t").attempt("a").verified("make old", exit_code=0)
    task = memory.task("t")
    first = task.attempt("a").verified("make first", exit_code=0)
    attempt = task.attempt("a")
    own = attempt.verified("make second", exit_code=0)

    attempt.reviewed("reviewer", approved=True)

    assert [trust(tracked, it) for it in (other, first, own)] == ["verified"] * 2 + ["reviewed"]


def test_a_hidden_or_unknown_status_proves_no_pass(memory):
    attempt = memory.task("t").attempt("a")

    assert attempt.verified("pytest", exit_code=None) is None
    attempt.verified("pytest | tail -5", exit_code=0)

    assert memory.recall("pytest", min_trust="verified", memory_types=["procedural"]) == []


def test_a_brief_adds_lessons_within_its_budget_and_nothing_else(memory):
    task, prompt = memory.task("t", category="migration"), "Write the migration."
    first = task.attempt("a")
    assert first.brief(prompt) == prompt
    first.verified("pytest", exit_code=1, output=REDIS)
    first.finished(succeeded=False)

    briefed = task.attempt("b").brief(prompt, char_budget=400)

    assert briefed.startswith(prompt) and "No module named 'redis'" in briefed
    assert len(briefed[briefed.index(DIGEST_BANNER) :].rstrip()) <= 400
    assert memory.task("u").attempt("b").brief(prompt) == prompt


def test_a_corrupt_store_costs_the_host_one_log_line(repo, caplog):
    repo.write({".provalume/provalume.db": "not a database " * 100})

    with Adapter(timeout=60) as adapter:
        assert whole_run(adapter) == WITHOUT_MEMORY
        assert list(adapter.problems) == caplog.messages and len(caplog.messages) == 1

        Path(".provalume/provalume.db").unlink()
        assert adapter.finished(succeeded=True).event_type == "run.completed"


@pytest.mark.parametrize("options", [{"root": 7}, {"root": "cart.py"}, {"run_id": 7}], ids=str)
def test_a_bad_option_is_a_problem_and_not_an_exception(repo, options):
    with Adapter(timeout=60, **options) as adapter:
        assert whole_run(adapter) == WITHOUT_MEMORY
        assert adapter.problems


def test_a_bad_value_records_nothing_and_spoils_no_later_call(tracked, memory):
    attempt = memory.task("t").attempt("a")
    before = len(tracked.events())

    assert attempt.finished(succeeded="false") is None
    assert attempt.verified("pytest", exit_code="0") is None
    assert attempt.verified(None, exit_code=0) is None
    assert attempt.landed("") is None and attempt.landed(TOKEN) is None
    assert attempt.brief("Do it.", char_budget=1) == "Do it."

    assert len(tracked.events()) == before and len(memory.problems) == 6
    assert TOKEN not in "".join(memory.problems)
    assert attempt.verified("pytest", exit_code=0)


def test_a_closed_adapter_drops_calls_and_says_so(memory):
    memory.close()

    assert whole_run(memory) == WITHOUT_MEMORY
    assert "closed" in memory.problems[0]


def test_a_locked_store_delays_records_and_not_the_host(repo, tracked):
    with locked():
        adapter = Adapter(timeout=0.05)
        assert whole_run(adapter) == WITHOUT_MEMORY
        assert "did not answer" in adapter.problems[0]
        repo.commit({"cart.py": "never tested\n"})
    adapter._link.worker.timeout = 60
    adapter.close()

    kinds = [it.event_type for it in tracked.events()]
    assert kinds[:4] == ["run.started", "task.started", "attempt.started", "verification.passed"]
    assert kinds[-1] == "run.completed"


def test_a_late_pass_is_not_pinned_on_a_tree_that_was_never_tested(repo, tracked, memory):
    attempt, inner = memory.task("t").attempt("a"), memory._link.worker
    release, inner.timeout = threading.Event(), 0.01
    inner.do(lambda _: release.wait(), even_late=True)
    inner.timeout = 60

    attempt.verified("pytest", exit_code=0)
    repo.switch("untested", create=True)
    repo.commit({"cart.py": "never tested\n"})
    release.set()
    memory.close()

    (passed,) = tracked.events(event_types=["verification.passed"])
    assert (passed.commit_sha, passed.branch) == (None, None)


def test_what_waits_behind_a_stuck_job_is_bounded(monkeypatch):
    monkeypatch.setattr(worker, "MOST_WAITING", 3)
    inner, started, release, done = worker.Worker(0.01), threading.Event(), threading.Event(), []
    inner.do(lambda _: (started.set(), release.wait()), even_late=True)
    started.wait()

    for number in range(10):
        inner.do(lambda _, number=number: done.append(number), even_late=True)
    release.set()
    inner.timeout = 60
    inner.stop(lambda: None)

    assert done == [0, 1, 2] and "dropped" in inner.problems[-1]


def test_threads_share_one_adapter(memory):
    def work(number):
        memory.task(f"t{number}", category="docs").attempt("a").finished(succeeded=True)

    threads = [threading.Thread(target=work, args=[number]) for number in range(8)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()

    (found,) = memory.recall("docs", memory_types=["performance"])
    assert found.text == "a on docs: 8/8 succeeded."
