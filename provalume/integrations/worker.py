"""Doing memory's work on a thread of its own, so that a host waits only as long as it chose."""

import logging
import os
import queue
import threading
import time
from collections import deque
from collections.abc import Callable
from concurrent.futures import Future
from typing import Any, TypeVar

from provalume.errors import describe
from provalume.text.plain_text import clean, one_line, shorten
from provalume.text.secrets.redaction import redact

MOST_WAITING = 1_000
_MOST_PROBLEMS = 100
_Result = TypeVar("_Result")

log = logging.getLogger("provalume")


class Worker:
    """Runs jobs in order. No error and no delay of theirs reaches the caller."""

    def __init__(self, timeout: float) -> None:
        self.timeout = timeout
        self.problems: deque[str] = deque(maxlen=_MOST_PROBLEMS)
        self._stopped = False
        self._set_up()

    def _set_up(self) -> None:
        self._process = os.getpid()
        self._jobs: queue.SimpleQueue[tuple[Callable[[], Any], Future[Any]] | None]
        self._jobs = queue.SimpleQueue()
        self._lock = threading.Lock()
        self._overdue: Future[Any] | None = None
        # A daemon, so that a stuck store cannot keep the host from exiting.
        self._thread = threading.Thread(target=self._work, name="provalume", daemon=True)

    def _own_lock(self) -> threading.Lock:
        """A forked child has no thread, and the jobs that it inherits are its parent's to do."""
        if self._process != os.getpid():
            self._set_up()
        return self._lock

    def do(self, job: Callable[[float], _Result], *, even_late: bool) -> _Result | None:
        """The job's result, or None if it failed or is late. `even_late` keeps a late job.

        The job is told the `time.monotonic` at which the caller stops waiting for it.
        """
        future: Future[_Result | None] = Future()
        with self._own_lock():
            if self._overdue and not self._overdue.done():
                # One wait has shown that memory is stuck. Nobody waits again until it catches up.
                if even_late and self._enqueue(lambda: job(0), future):
                    self._overdue = future
                return None
            until = time.monotonic() + self.timeout
            if not self._enqueue(lambda: job(until), future):
                return None
        try:
            return future.result(until - time.monotonic())
        except TimeoutError:
            self._overdue = future
            self.report(f"Memory did not answer in {self.timeout:g} s: run `provalume doctor`.")
            return None

    def stop(self, last: Callable[[], object]) -> None:
        """Allow what is waiting one more `timeout`, then leave it to finish or not."""
        with self._own_lock():
            if self._stopped or self._thread.ident is None:
                self._stopped = True
                return
            self._stopped = True
            self._jobs.put((last, Future()))
            self._jobs.put(None)
        self._thread.join(self.timeout)
        if self._thread.is_alive():
            self.report("Memory was still busy at the end: the last records may be lost.")

    def report(self, problem: str) -> None:
        line = shorten(one_line(redact(clean(problem))[0]), 600)
        if line not in tuple(self.problems):
            self.problems.append(line)
            log.warning("%s", line)

    def _enqueue(self, job: Callable[[], Any], future: Future[Any]) -> bool:
        try:
            if self._stopped:
                raise RuntimeError("the adapter is closed")
            if self._jobs.qsize() >= MOST_WAITING:
                raise RuntimeError(f"{MOST_WAITING:,} are waiting")
            if self._thread.ident is None:
                self._thread.start()
        except RuntimeError as error:
            self.report(f"A call was dropped because {error}: it is not in memory.")
            return False
        self._jobs.put((job, future))
        return True

    def _work(self) -> None:
        for job, future in iter(self._jobs.get, None):
            result = None
            try:
                result = job()
            except Exception as error:
                self.report(describe(error))
            future.set_result(result)
