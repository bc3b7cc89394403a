"""Whatever a process acknowledges is stored, though it forks or loses its file."""

import multiprocessing
import os
import shutil
import subprocess
import threading
import time
from contextlib import closing

import pytest

from provalume import Provalume
from provalume.errors import StoreError
from provalume.git.process import Git
from provalume.integrations.worker import Worker
from tests.stress.harness import forks_knowingly, needs_fork, scaled

pytestmark = [needs_fork, forks_knowingly]
inherited = {}


def in_child(work):
    child = multiprocessing.get_context("fork").Process(target=work, daemon=True)
    child.start()
    return child


def succeeded(child):
    child.join(120)
    return child.exitcode == 0


def count(repo, kind):
    with repo.open() as pv:
        assert pv.audit().findings == ()
        return sum(it.event_type == kind for it in pv.events(limit=10**6))


def fail(pv, name):
    pv.record_verification(command=f"./job {name}", passed=False, excerpt="Error: no such table")


@pytest.mark.parametrize("handle", ["inherited", "fresh"])
def test_a_child_goes_on_recording_after_its_parent_has_closed(repo, handle):
    fork, writes = multiprocessing.get_context("fork"), scaled(5, 500)
    opened, closed = fork.Event(), fork.Event()

    def work():
        own = parent if handle == "inherited" else repo.open()
        fail(own, "first")
        opened.set()
        closed.wait()
        for number in range(writes):
            fail(own, number)

    with repo.open() as parent:
        fail(parent, "before")
        child = in_child(work)
        assert opened.wait(60)
        fail(parent, "after")
    closed.set()

    assert succeeded(child)
    assert count(repo, "verification.failed") == writes + 3


def test_a_child_never_keeps_the_pipes_of_another_threads_git_open(repo, monkeypatch):
    started, over, replies = threading.Event(), multiprocessing.get_context("fork").Event(), []
    communicate = subprocess.Popen.communicate

    def slowly(*arguments, **options):
        started.set()
        time.sleep(0.2)
        return communicate(*arguments, **options)

    def ask():
        replies.append(Git(repo.path, 10).call("hash-object", "--stdin", feed=b"text"))

    monkeypatch.setattr(subprocess.Popen, "communicate", slowly)
    thread = threading.Thread(target=ask)
    thread.start()
    assert started.wait(60)
    child = in_child(over.wait)
    thread.join()
    over.set()

    assert succeeded(child) and replies[0].status == 0


def pooled(number):
    fail(inherited["pv"], number)
    inherited["talk"].after(f"make pool{number}", exit_code=2, output="Error: no rule")


def test_a_pool_forked_while_threads_record_loses_nothing(repo):
    jobs, stop, done = scaled(6, 1_000), threading.Event(), []

    def keep_busy(record):
        while not stop.wait(0.001):
            done.append(record(len(done)))

    with repo.open() as pv:
        talk = pv.conversation("run", agent="builder")
        inherited.update(pv=pv, talk=talk)
        records = (
            lambda number: fail(pv, f"thread{number}"),
            lambda number: talk.after(f"make thread{number}", exit_code=2, output="Error: no rule"),
        )
        threads = [threading.Thread(target=keep_busy, args=[it]) for it in records]
        for record, thread in zip(records, threads, strict=True):
            done.append(record("first"))
            thread.start()
        try:
            with multiprocessing.get_context("fork").Pool(2, maxtasksperchild=2) as pool:
                pool.map_async(pooled, range(jobs), chunksize=1).get(scaled(120, 3_600))
        finally:
            stop.set()
            for thread in threads:
                thread.join()

    stored = count(repo, "verification.failed") + count(repo, "command.failed")
    assert stored == 2 * jobs + len(done)


def test_a_child_forked_inside_a_transaction_refuses_the_store_and_harms_nothing(repo):
    def work():
        for use in (lambda: fail(pv, "child"), repo.open):
            with pytest.raises(StoreError, match="forked during a transaction"):
                use()

    with repo.open() as pv, pv._project.journal.writing():
        fail(pv, "parent")
        assert succeeded(in_child(work))

    assert count(repo, "verification.failed") == 1


def test_a_scratch_store_and_an_adapters_worker_go_on_in_a_child():
    worker = Worker(60)

    def work():
        assert worker.do(lambda _: len(pv.events()), even_late=True) == 1

    with closing(Provalume.open(":memory:", use_git=False)) as pv:
        worker.do(lambda _: fail(pv, "parent"), even_late=True)
        assert succeeded(in_child(work))
    worker.stop(lambda: None)


@pytest.mark.parametrize("fate", ["deleted", "made anew", "replaced", "log deleted"])
def test_a_handle_whose_file_has_gone_raises(repo, fate):
    database = repo.path / ".provalume" / "provalume.db"
    with repo.open() as pv:
        fail(pv, "kept")
        if fate == "replaced":
            os.replace(shutil.copy(database, repo.path / "copy"), database)  # noqa: PTH105
        elif fate == "log deleted":
            database.with_name("provalume.db-wal").unlink()
        else:
            shutil.rmtree(database.parent)
        if fate == "made anew":
            repo.open().close()

        with pytest.raises(StoreError, match="deleted or replaced"):
            fail(pv, "lost")
