"""Children forked from the warm test process, and the commands that a user would run."""

import contextlib
import io
import json
import os
import shutil
import signal
import sys
import time
import traceback
from pathlib import Path
from select import select
from typing import NamedTuple

import pytest

from provalume import Provalume
from provalume.cli.app import dispatch
from provalume.cli.shared.exits import run_guarded
from provalume.store.inspection import dump
from tests.support import fail, records, succeed

LONG = os.environ.get("PROVALUME_STRESS") == "1"
LEAK = "Zebulon Quaxworth"
needs_fork = pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
# Under xdist the test process has a thread, which holds nothing that a child needs.
forks_knowingly = pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
_PATIENCE = 300


def scaled(short, long):
    return long if LONG else short


class Child:
    """Runs `work(say)`. What it says reaches the parent even if it is killed the next moment."""

    def __init__(self, work):
        self._reading, writing = os.pipe()
        self.pid = os.fork()
        if self.pid == 0:
            self._live(work, writing)
        os.close(writing)
        os.read(self._reading, 1)
        self.started = time.monotonic()

    @staticmethod
    def _live(work, pipe):
        def say(value):
            os.write(pipe, json.dumps(value).encode() + b"\n")

        try:
            os.write(pipe, b".")
            work(say)
            say({"ended": None})
        except BaseException:
            say({"ended": traceback.format_exc()})
        finally:
            os._exit(0)

    def wait(self, seconds=None, *, helpers_too=False):
        """What it said, and whether it had ended. After `seconds` it is killed."""
        heard, deadline = b"", self.started + (_PATIENCE if seconds is None else seconds)
        with os.fdopen(self._reading, "rb", buffering=0) as pipe:
            while (left := deadline - time.monotonic()) > 0 and select([pipe], [], [], left)[0]:
                heard += (more := pipe.read(1 << 16))
                if not more:
                    break
            self.lasted = time.monotonic() - self.started
            if helpers_too:
                self._kill_helpers()
            os.kill(self.pid, signal.SIGKILL)
            os.waitpid(self.pid, 0)
            heard += pipe.readall()
        said = [json.loads(line) for line in heard.split(b"\n")[:-1]]
        ended = bool(said) and isinstance(said[-1], dict) and "ended" in said[-1]
        failure = said.pop()["ended"] if ended else None
        assert failure is None, failure
        assert ended or seconds is not None, "The child hung."
        return said, ended

    def _kill_helpers(self):
        """Its git and ssh-keygen, which would outlive it. A push is spared: it runs the remote."""
        os.kill(self.pid, signal.SIGSTOP)
        with contextlib.suppress(OSError):
            for pid in Path(f"/proc/{self.pid}/task/{self.pid}/children").read_text().split():
                if b"push" not in Path(f"/proc/{pid}/cmdline").read_bytes().split(b"\0"):
                    os.killpg(int(pid), signal.SIGKILL)


class Done(NamedTuple):
    status: int
    out: str
    err: str


def command(*arguments):
    """A command's own code, run in this process."""
    words = [str(it) for it in arguments]

    out, err = io.StringIO(), io.StringIO()
    with contextlib.redirect_stdout(out), contextlib.redirect_stderr(err):
        status = run_guarded(lambda: dispatch(words), as_json=False)
    return Done(status, out.getvalue(), err.getvalue())


def remedies(database):
    """What `doctor` advises for each check that did not pass."""
    done = command("doctor", "--db", database, "--json")
    assert done.out, done.err
    return {it["check"]: it["remedy"] for it in json.loads(done.out)["checks"] if it["remedy"]}


def opened(database):
    return Provalume.open(database, use_git=False)


def fill(pv, rounds):
    """Failures, fixes, facts, withdrawals and drafts, some too long for one page."""
    for it in range(rounds):
        fail(pv, f"make part{it % 7}", f"error: no rule for piece{it}\n" + "context\n" * (it % 5))
        succeed(pv, f"make part{it % 7}")
        fact = pv.record_fact(
            statement=f"Rule {it}: " + "totals are in cents. " * (1 + it % 3 * 90)
        )
        pv.invalidate(fact.event_id, reason="wrong") if it % 2 else pv.propose(text=f"Idea {it}")


def state(database):
    with opened(database) as pv:
        return records(pv), dump(pv._project.store)


def assert_sound(database):
    with opened(database) as pv:
        errors = pv.audit().errors
    assert not errors, errors


def copy_of(folder, numbers=iter(range(sys.maxsize))):  # noqa: B008
    return Path(shutil.copytree(folder, f"{folder}-{next(numbers)}", symlinks=True))
