"""What a store remembers of the ledger's files. Each function expects the caller's transaction."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import NamedTuple

from provalume._forks import ForkGuard
from provalume.errors import StoreError
from provalume.store.tables import Store


class HeldSegment(NamedTuple):
    """A segment whose events are all in the store."""

    path: str
    manifest: str
    # Empty until the segment has been seen on a remote.
    blob: str = ""
    # The shared events that have no body in that blob.
    blank: tuple[str, ...] = ()


def held_segments(store: Store) -> dict[str, HeldSegment]:
    rows = store.connection.execute("SELECT path, manifest, blob, blank FROM segments")
    return {row[0]: HeldSegment(row[0], row[1], row[2], tuple(row[3].split())) for row in rows}


def hold(store: Store, segment: HeldSegment) -> None:
    row = *segment[:3], " ".join(segment.blank)
    store.connection.execute("INSERT OR REPLACE INTO segments VALUES (?, ?, ?, ?)", row)


def forget_all(store: Store) -> None:
    store.connection.execute("DELETE FROM segments")


@contextmanager
def file_lock(path: Path, wait: float) -> Iterator[None]:
    """Hold a lock on a file. SQLite's works on every system, and ends when its process does."""
    try:
        connection = sqlite3.connect(path, timeout=wait, isolation_level=None)
    except sqlite3.Error as error:
        raise StoreError(f"Cannot open {path} ({error}): make its folder writable.") from None
    with ForkGuard(), closing(connection):
        try:
            # With no journal the lock needs no space, and leaves nothing behind a kill.
            connection.execute("PRAGMA journal_mode = OFF")
            connection.execute("BEGIN EXCLUSIVE")
        except sqlite3.Error as error:
            if "locked" not in str(error):
                raise StoreError(f"Cannot lock {path} ({error}): delete that file.") from None
            raise StoreError("Another sync or erasure is at work: try again after it.") from None
        yield
