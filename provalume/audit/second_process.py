"""The part of an audit that needs each event alone, done on another core.

The search for secrets and the keys of an event's lists do not depend on the fold. So a second
interpreter works them out while the first folds. It is started afresh, never forked, and runs none
of the caller's program. It opens no store: the two talk through temporary files that have no name.
"""

import gc
import os
import pickle
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from operator import itemgetter
from pathlib import Path
from typing import IO, Any

from provalume.errors import ProvalumeError
from provalume.journal.admission import Guard, Leaks, secrets_in
from provalume.model.events import read_event
from provalume.model.indexes import event_keys
from provalume.model.policy import read_policy
from provalume.store import inspection
from provalume.store.tables import Link, Store

# Below this, starting an interpreter takes longer than the work that it would take over.
FEWEST_EVENTS = 1_000
_AT_ONCE = 10_000
# Isolated, so that neither the current folder nor a variable decides what it imports.
_PROGRAM = (
    "import gc, sys; gc.disable(); sys.path[:] = sys.argv[2:];"
    " from provalume.audit.second_process import serve; serve(sys.argv[1])"
)


class SecondProcessError(Exception):
    """It could not do its part, which the audit must then do itself."""


class SecondProcess:
    """Its answers. Asking for one waits until it has ended."""

    def __init__(self, process: subprocess.Popen[bytes], answers: IO[bytes]) -> None:
        self._process, self._answers = process, answers
        self._leaks: dict[str, Leaks] | None = None

    def links(self) -> Iterator[list[Link]]:
        """Every event's `event_keys`, in batches."""
        if self._process.wait() != 0:
            raise SecondProcessError
        self._answers.seek(0)
        found: dict[str, Leaks] = {}
        for links, leaks in _batches(self._answers):
            found |= leaks
            yield links
        self._leaks = found

    def leaks(self) -> dict[str, Leaks]:
        """The events that hold a secret, by id and in journal order."""
        for _ in self.links() if self._leaks is None else ():
            pass
        return self._leaks or {}


def is_worthwhile(store: Store) -> bool:
    # In an embedded or frozen program, `sys.executable` is that program.
    is_python = Path(sys.executable or "").name.lower().startswith("python")
    return is_python and _cores() > 1 and store.last_row() >= FEWEST_EVENTS


def _cores() -> int:
    affinity = getattr(os, "sched_getaffinity", None)
    return len(affinity(0)) if affinity else os.cpu_count() or 1


@contextmanager
def started(store: Store, guard: Guard) -> Iterator[SecondProcess]:
    """Hand it the journal, inside the caller's transaction. Leaving the block ends it."""
    with ExitStack() as stack:
        try:
            asked, answers = (stack.enter_context(tempfile.TemporaryFile()) for _ in range(2))
            pickle.dump((guard, store.policy().payload()), asked)
            rows = inspection.numbered_events(store)
            while batch := rows.fetchmany(_AT_ONCE):
                pickle.dump(batch, asked)
            pickle.dump(None, asked)
            asked.seek(0)
            process = stack.enter_context(_launch(asked, answers))
        except (OSError, ProvalumeError) as error:
            raise SecondProcessError from error
        stack.callback(process.kill)
        yield SecondProcess(process, answers)


def _launch(asked: IO[bytes], answers: IO[bytes]) -> subprocess.Popen[bytes]:
    # An editable install may be found through a hook, and not on the path.
    path = [*filter(os.path.isabs, sys.path), str(Path(__file__).parents[2])]
    flags = ["-I", "-S", *(["-B"] if sys.dont_write_bytecode else [])]
    return subprocess.Popen(
        [sys.executable, *flags, "-c", _PROGRAM, __file__, *path],
        stdin=asked,
        stdout=answers,
        stderr=subprocess.DEVNULL,
        creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
    )


def _batches(file: IO[bytes]) -> Iterator[Any]:
    """What the other process wrote. It ends with None, so that a part cannot pass for the whole."""
    try:
        while (batch := pickle.load(file)) is not None:
            yield batch
    except (EOFError, pickle.UnpicklingError) as error:
        raise SecondProcessError from error


def serve(callers_file: str) -> None:
    """What the second process runs. Any error ends it with a status other than 0."""
    if not Path(callers_file).samefile(__file__):
        raise SecondProcessError("Another copy of Provalume was imported.")
    batches, answers = _batches(sys.stdin.buffer), sys.stdout.buffer
    guard, stored_policy = next(batches)
    policy = read_policy(stored_policy)
    for rows in batches:
        links: list[Link] = []
        leaks: dict[str, Leaks] = {}
        for n, header, body, origin in rows:
            event = read_event(header, body, "", origin, policy)
            links += [(key, event.lamport, n, note) for key, note in event_keys(event).items()]
            if any(found := secrets_in(event, guard)):
                leaks[event.event_id] = found
        pickle.dump((sorted(links, key=itemgetter(0)), leaks), answers)
        if len(rows) == _AT_ONCE:
            gc.collect()
    pickle.dump(None, answers)
    answers.flush()
