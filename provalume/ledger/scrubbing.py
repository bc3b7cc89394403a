"""Clearing erased text out of every file that a store keeps."""

from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from pathlib import Path

from provalume.git.remotes import remove_folder
from provalume.journal.intake import UNSCRUBBED
from provalume.ledger.tombstones import Tombstones, bury, echoes
from provalume.memory.terms import Source
from provalume.project import Project
from provalume.store import vector_file
from provalume.store.segments import exclusively

STILL_IN_LOG = (
    "Another process is reading the store, so its log may still hold erased text:"
    " close that process, then run `provalume erase --finish`."
)
_TURN_SECONDS = 120


def cache_folder(database: Path) -> Path:
    """The bare repository that holds the ledger's git objects."""
    return Path(f"{database}-ledger")


@contextmanager
def taking_turns(project: Project) -> Iterator[None]:
    """Keeps syncs and erasures of one store apart. Recording goes on meanwhile."""
    path = project.store.path
    with exclusively(Path(f"{path}-turn"), _TURN_SECONDS) if path else nullcontext():
        yield


def scrub(project: Project) -> list[str]:
    """Finish any erasure, this process's or an interrupted one's. Returns what is left undone."""
    store = project.store
    with store.reading():
        if not store.setting(UNSCRUBBED):
            return []
    with project.journal.writing():
        notes = echoes(store, Tombstones(store).erased())
        bury(project.journal, notes, Source.KERNEL, "", "it repeated what was erased")
    if store.path:
        remove_folder(cache_folder(store.path))
        # A hook's error may quote what it was given.
        Path(f"{store.path}-hooks", "errors.log").unlink(missing_ok=True)
    vector_file.prune(store)
    if not store.scrub():
        return [STILL_IN_LOG]
    with store.writing():
        store.set(UNSCRUBBED, "")
    return []
