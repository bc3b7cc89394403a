"""Reading what is left of a damaged store. Nothing that it yields has been checked."""

import shutil
import sqlite3
import tempfile
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import Any, NamedTuple

_UNREADABLE = (sqlite3.Error, UnicodeDecodeError, MemoryError)
# The fields of SQLite's file header that are alike in every store, by offset. A page count of
# zero has SQLite go by the file's size.
_HEADER = {
    0: b"SQLite format 3\0\x10\0\2\2\0\x40\x20\x20",
    28: bytes(4),
    44: (4).to_bytes(4) + bytes(8) + (1).to_bytes(4),
}
# More rows than hang from one inner page.
_MOST_MISSES = 10_000


class Row(NamedTuple):
    identity: bytes
    header: bytes
    body: bytes | None
    origin: bytes | None


class Remains:
    def __init__(self, connection: sqlite3.Connection) -> None:
        self._connection = connection
        # False once anything could not be read.
        self.is_whole = True

    def settings(self) -> dict[str, str]:
        found = {}
        with suppress(*_UNREADABLE):
            for name, value in self._connection.execute("SELECT * FROM meta"):
                with suppress(AttributeError, UnicodeDecodeError):
                    found[name.decode()] = value.decode()
        return found

    def heads(self) -> list[tuple[str, int, str]]:
        """Each writer with the number and the id of its last event. Empty if unreadable."""
        with suppress(*_UNREADABLE, AttributeError, TypeError, ValueError):
            rows = self._connection.execute("SELECT * FROM heads")
            return [(writer.decode(), int(seq), head.hex()) for writer, seq, head in rows]
        return []

    def events(self) -> Iterator[Row]:
        """Each row in the order of arrival, in which an event follows the one before it."""
        # A scan ends at the first bad page, and a look-up by number can get past it.
        n = misses = 0
        while misses < _MOST_MISSES:
            n += 1
            try:
                row = self._one("SELECT * FROM events WHERE rowid = ?", n)
                if row is None and not self._one("SELECT 1 FROM events WHERE rowid > ?", n):
                    return
            except _UNREADABLE:
                row = None
            if row and len(row) == 7 and all(isinstance(it, bytes | None) for it in row[4:]):
                misses = 0
                yield Row(row[1], row[4] or b"", *row[5:])
            else:
                self.is_whole, misses = False, misses + 1

    def _one(self, query: str, n: int) -> Any:
        return self._connection.execute(f"{query} LIMIT 1", (n,)).fetchone()


@contextmanager
def remains_of(database: Path) -> Iterator[Remains]:
    """Open what can still be read of a damaged store.

    It works on a copy, which lies beside the file so that an erasure finds it after a kill.
    """
    with tempfile.TemporaryDirectory(dir=database.parent) as folder:
        copy = Path(shutil.copyfile(database, Path(folder, "copy")))
        with suppress(FileNotFoundError):
            shutil.copyfile(f"{database}-wal", f"{copy}-wal")
        with copy.open("r+b") as file:
            for offset, field in _HEADER.items():
                file.seek(offset)
                file.write(field)
        with closing(sqlite3.connect(copy, isolation_level=None)) as connection:
            connection.text_factory = bytes
            # The first has SQLite overlook a short file, and the parts of a schema that are bad.
            connection.executescript("PRAGMA writable_schema = 1; PRAGMA trusted_schema = 0")
            yield Remains(connection)
