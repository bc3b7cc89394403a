"""What cannot be written in time waits in a file, and the next writer takes it in once."""

import json
import os
import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing, contextmanager

import pytest

from provalume.agents.hooks import responder
from provalume.agents.hooks.deadline import Overdue
from provalume.capture import observe, waiting
from provalume.conversation import conversation
from provalume.errors import StoreError
from tests.agents.hooks import Agent
from tests.support import PROGRAM, REDIS

PASSWORD = "DB_PASSWORD=correct-horse-7"
LINES = [
    ("pytest", 1, REDIS),
    ("pip install redis", 0, ""),
    ("cd . && pytest 2>&1 | tail -3", 0, "3 passed in 0.1s"),
    ("mkdir out", 1, "mkdir: cannot create directory 'out': Permission denied"),
    ("mkdir out && export MODE=fast", 0, ""),
    ("./build.sh && ./check.sh", 1, "error: out of widgets"),
    ("./build.sh && ./check.sh", 0, ""),
    (f"cat > notes.py <<EOF\nprivate words\nEOF\n{PASSWORD} make", 2, f"Error: {PASSWORD} is bad"),
    ("make docs", 130, ""),
]


@pytest.fixture(autouse=True)
def store(repo, monkeypatch):
    monkeypatch.setattr(responder, "LOCK_WAIT_SECONDS", 0.01)
    with repo.open() as pv:
        pv.record_fact(statement="Totals are in cents.")


@contextmanager
def locked(repo):
    with closing(sqlite3.connect(repo.path / ".provalume/provalume.db")) as lock:
        lock.execute("BEGIN IMMEDIATE")
        yield


def folder(top):
    return top / ".provalume" / "provalume.db-waiting"


def left(top):
    return sorted(folder(top).glob("*.record"))


def results(repo):
    with repo.open() as pv:
        found = sorted(pv.events(limit=1_000), key=lambda it: it.lamport)
        assert not pv.audit().errors
    return [it for it in found if it.event_type.startswith(("command", "output", "edit", "verif"))]


def leave(repo, command="pytest", status=1, output=REDIS):
    with locked(repo):
        assert not Agent(repo, "one").after(command, status, output)
    return left(repo.path)[-1]


def comparable(event):
    fixes = [it | {"event_id": ""} for it in event.payload.get("fixes", ())]
    context = {name: it for name, it in event.context.items() if name != "external_id"}
    if event.event_type == "command.noted":
        context = {}
    said = event.payload | {"fixes": fixes}
    return event.event_type, event.source, said, context, len(event.targets)


def test_waiting_records_become_the_events_that_would_have_been_written(repo):
    def work():
        agent = Agent(repo, "one")
        for line in LINES:
            agent.after(*line)
        agent.send("PostToolUse", tool_name="Write", tool_input={"file_path": "cart.py"})

    repo.write({"draft.py": "total = 1\n"})
    with locked(repo):
        work()
    kept = b"".join(it.read_bytes() for it in left(repo.path))
    (repo.path / "draft.py").rename(repo.path.parent / "draft.py")
    waited = results(repo)
    assert not left(repo.path) and not repo.git("status", "--porcelain")
    (repo.path.parent / "draft.py").rename(repo.path / "draft.py")
    shutil.rmtree(repo.path / ".provalume")
    repo.open().close()
    work()

    assert b"redis" in kept and b"correct-horse" not in kept and b"private words" not in kept
    assert [*map(comparable, waited)] == [*map(comparable, results(repo))]


def test_a_file_that_outlives_its_intake_is_not_recorded_again(repo):
    path = leave(repo)
    content = path.read_bytes()
    (first,) = results(repo)
    path.write_bytes(content)

    assert results(repo) == [first] and not path.exists()


def test_a_hook_that_cannot_clear_the_backlog_queues_behind_it(repo, monkeypatch):
    for number in range(5):
        leave(repo, f"make t{number}")
    monkeypatch.setattr(waiting, "HURRIED_SECONDS", 0)
    Agent(repo, "one").after("make t5", 1, REDIS)

    assert len(left(repo.path)) == 3
    assert [it.payload["command"] for it in results(repo)] == [f"make t{it}" for it in range(6)]


def test_a_late_pass_answers_no_failure_that_came_after_it(repo):
    path = leave(repo, "pytest", 0, "3 passed")
    held = path.rename(repo.path.parent / path.name)
    Agent(repo, "two").after("pytest", 1, REDIS)
    held.rename(path)

    assert [it.targets for it in results(repo)] == [(), ()]


@pytest.mark.parametrize("moment", ["outcomes_of", "append_results", "settle"])
def test_a_hook_whose_time_runs_out_is_recorded_once_with_its_tree(repo, monkeypatch, moment):
    from provalume.capture import results as module

    holder = {"outcomes_of": observe, "append_results": module}.get(moment, conversation.Audience)
    real = getattr(holder, moment)

    def overdue(*_, **__):
        monkeypatch.setattr(holder, moment, real)
        raise Overdue

    monkeypatch.setattr(holder, moment, overdue)
    Agent(repo, "one").after("pytest", 1, REDIS)

    assert getattr(holder, moment) is real
    assert [it.commit_sha for it in results(repo)] == [repo.git("rev-parse", "HEAD").strip()]


def plant(path, change):
    seal, _, said = path.read_bytes().partition(b"\n")
    record = json.loads(said)
    change(record["results"][0])
    path.write_bytes(seal + b"\n" + json.dumps(record).encode())


def test_a_planted_file_claims_no_more_than_a_hook_could(repo):
    def boast(entry):
        entry |= {"kind": "verification.passed", "source": "human", "wall_ms": 10**14}
        entry["body"] |= {"ran": True, "test_report": True}
        entry["body"]["payload"] |= {"fixes": [{"kind": "landed"}], "resolves_signature": "0" * 32}

    plant(leave(repo, "make", 0, ""), boast)
    (event,) = results(repo)

    assert (event.event_type, event.source) == ("command.succeeded", "adapter")
    assert not {"ran", "test_report", "fixes", "resolves_signature"} & {
        *event.context,
        *event.payload,
    }
    assert event.wall_ms < 10**13


@pytest.mark.parametrize("fault", ["approval", "noise", "link"])
def test_a_file_that_is_no_record_is_counted_as_lost_even_after_an_erasure(repo, run, fault):
    path = leave(repo)
    if fault == "approval":
        plant(path, lambda entry: entry.update(kind="review.approved"))
    elif fault == "noise":
        path.write_bytes(b"\n" + b"[" * 100_000)
    else:
        path.symlink_to(path.rename(repo.path.parent / "elsewhere"))

    assert results(repo) == [] and not left(repo.path)
    run("erase", "--matching", "in cents", "--yes")
    assert "1 record could not be kept" in run("doctor")


def test_a_record_that_can_be_neither_written_nor_left_is_counted(repo, run, monkeypatch):
    monkeypatch.setattr(observe, "outcomes_of", lambda *_: 1 / 0)
    Agent(repo, "one").after("pytest", 1, REDIS)

    assert "1 record could not be kept" in run("doctor")


@pytest.mark.parametrize("fault", ["tracked", "link"])
def test_a_worktrees_folder_is_refused_if_it_came_with_a_checkout(repo, run, fault):
    record, linked = leave(repo), repo.path.parent / "linked"
    repo.git("worktree", "add", "-q", str(linked))
    home = linked / ".provalume" if fault == "tracked" else repo.path.parent / "elsewhere"
    (home / "provalume.db-waiting").mkdir(parents=True)
    record.rename(home / "provalume.db-waiting" / record.name)
    if fault == "tracked":
        repo.git("-C", str(linked), "add", "-f", ".provalume")
    else:
        (linked / ".provalume").symlink_to(home)

    assert results(repo) == [] and left(linked)
    assert "1 record refused" in run("doctor")
    with repo.open() as pv:
        assert "may hold the text" in pv.erase(matching="redis").notes[0]


def test_doctor_counts_what_waits_and_an_erasure_reaches_it(repo, run):
    leave(repo, output="Error: no account for Zebulon")
    assert "1 record in " in run("doctor")

    run("erase", "--matching", "Zebulon", "--yes")
    files = [it for it in (repo.path / ".provalume").rglob("*") if it.is_file()]
    assert not any(b"Zebulon" in it.read_bytes() for it in files)


def test_a_conversation_leaves_its_record_when_its_store_was_replaced(repo):
    database = repo.path / ".provalume/provalume.db"
    with repo.open() as pv:
        os.replace(shutil.copy(database, repo.path.parent / "copy"), database)  # noqa: PTH105
        pv.conversation("run", agent="builder").after("pytest", exit_code=1, output=REDIS)
        with pytest.raises(StoreError):
            pv.record_fact(statement="Lost.")

    assert len(results(repo)) == 1


@pytest.fixture
def sandbox(repo):
    """Runs the program in a linked worktree, with the main one read-only."""
    linked = repo.path.parent / "linked"
    repo.git("worktree", "add", "-q", str(linked))
    confine = 'mount --bind "$0" "$0" && mount -o remount,bind,ro "$0" && exec "$@"'
    prefix = ["unshare", "-rm", "sh", "-c", confine, str(repo.path)]
    if not shutil.which("unshare") or subprocess.run([*prefix, "true"]).returncode:
        pytest.skip("needs a mount namespace")

    def inside(*arguments, given=""):
        words = [*prefix, *PROGRAM, *arguments]
        return subprocess.run(words, cwd=linked, input=given, capture_output=True, text=True)

    inside.path = linked
    return inside


def test_a_sandbox_that_can_write_only_its_worktree_reads_and_records(repo, sandbox):
    Agent(repo, "one").after("pytest", 1, REDIS)
    payload = Agent(repo, "two").result("make", 2, "Error: no rule") | {"cwd": str(sandbox.path)}

    assert "cents" in sandbox("recall", "totals").stdout
    assert "redis" in sandbox("preflight", "--command", "pytest").stdout
    assert "cents" in sandbox("brief").stdout and "cents" in sandbox("memories").stdout
    sandbox("hook", "claude-code", given=json.dumps(payload))
    ran = sandbox("run", "--", sys.executable, "-c", "pass")

    assert ran.returncode == 0 and "waits" in ran.stderr and len(left(sandbox.path)) == 2
    assert not repo.git("-C", str(sandbox.path), "status", "--porcelain")
    assert [(it.event_type, it.source, it.branch) for it in results(repo)[1:]] == [
        ("command.failed", "adapter", "linked"),
        ("verification.passed", "kernel", "linked"),
    ]
