"""Clearing erased text out of every file that a store keeps."""

from contextlib import AbstractContextManager, nullcontext
from pathlib import Path

from provalume._project import Project
from provalume.git.remotes import remove_folder
from provalume.journal.intake import UNSCRUBBED
from provalume.model.enums import Source
from provalume.store import full_text, vector_file
from provalume.store.segments import file_lock
from provalume.sync import cache
from provalume.sync.tombstones import Tombstones, local_notes_on, write_tombstones

STILL_IN_LOG = (
    "Another process is reading the store, so its log may still hold erased text:"
    " close that process, then run `provalume erase --finish`."
)
_TURN_SECONDS = 120
_UNDER_WAY = "under way"


def damaged_copies(database: Path) -> Path:
    """The folder in which `recover` keeps the files that it replaced."""
    return Path(f"{database}-damaged")


def taking_turns(project: Project) -> AbstractContextManager[None]:
    """A lock that keeps one store's syncs and erasures apart. Recording goes on meanwhile."""
    return turn_at(project.store.path) if project.store.path else nullcontext()


def turn_at(database: Path) -> AbstractContextManager[None]:
    return file_lock(Path(f"{database}-turn"), _TURN_SECONDS)


def scrub(project: Project) -> list[str]:
    """Finish any erasure, this process's or an interrupted one's. Returns what is left undone."""
    store = project.store
    with store.reading():
        if not store.setting(UNSCRUBBED):
            return []
    with project.journal.writing():
        notes = local_notes_on(store, Tombstones(store).erased())
        write_tombstones(project.journal, notes, Source.KERNEL, "", "it repeated what was erased")
        full_text.purge(store.connection)
        store.set(UNSCRUBBED, _UNDER_WAY)
    store.flush()
    if store.path:
        remove_folder(damaged_copies(store.path))
        cache.discard(store.path)
        # A hook's error may quote what it was given.
        Path(f"{store.path}-hooks", "errors.log").unlink(missing_ok=True)
    vector_file.prune(store)
    if not store.scrub():
        return [STILL_IN_LOG]
    with store.writing():
        # A scan takes no turn, and may have honoured another tombstone meanwhile.
        if store.setting(UNSCRUBBED) == _UNDER_WAY:
            store.set(UNSCRUBBED, "")
    return []
