"""Ending a hook on time, whatever it is waiting for."""

import os
import signal
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress

DEADLINE_SECONDS = 2.5
LATE = "Stopped at its deadline: if this recurs, raise PROVALUME_HOOK_SECONDS."


class Overdue(BaseException):
    """A hook's time is up. It is no `Exception`, so that no handler on the way swallows it."""


def seconds_allowed(usual: float) -> float:
    with suppress(ValueError):
        if 0 < (chosen := float(os.environ.get("PROVALUME_HOOK_SECONDS", ""))) < 600:
            return chosen
    return usual


def _interrupt(*_: object) -> None:
    raise Overdue


@contextmanager
def within(seconds: float) -> Iterator[None]:
    """Raise `Overdue` in the main thread, which rolls back its write and kills its git."""
    if sys.platform == "win32":
        # Without a timer signal, all that can be done is to leave. SQLite drops an open write.
        import threading

        watchdog = threading.Timer(seconds, os._exit, [0])
        watchdog.daemon = True
        watchdog.start()
        try:
            yield
        finally:
            watchdog.cancel()
        return
    signal.signal(signal.SIGALRM, _interrupt)
    signal.signal(signal.SIGTERM, _interrupt)
    signal.setitimer(signal.ITIMER_REAL, seconds)
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_REAL, 0)
