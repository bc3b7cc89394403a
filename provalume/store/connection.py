"""A store's connection to its file, which outlasts a fork and knows when that file has gone."""

import os
import sqlite3
from contextlib import suppress
from pathlib import Path

from provalume._forks import ForkGuard
from provalume.errors import StoreError

# With a write-ahead log, NORMAL survives a killed process. A power cut may lose the last commits
# but leaves the store whole. What must outlast one is followed by `flush`.
PRAGMAS = {"trusted_schema": 0, "synchronous": 1, "secure_delete": 1}
# The most that a connection keeps of its file. The default would not hold the indexes.
_CACHE_KIB = 16_000

FileId = tuple[int, int] | None
# Files whose connection came through a fork. This process cannot lock them.
_inherited: set[FileId] = set()


class FileConnection(ForkGuard):
    """Opens its connection when it is first needed, and again after a fork. It is its own lock.

    With no `path` it is a scratch store: in memory, or with `spill` in a temporary file.
    """

    def __init__(self, path: Path | None, *, wait: float, spill: bool) -> None:
        self._path, self._wait, self._spill = path, wait, spill
        self._name, self._log_name = str(path), f"{path}-wal"
        self._open: sqlite3.Connection | None = None
        self._closed = False
        self._file: FileId = None
        self._log: FileId = None
        # The file's state, while it is being read without locks.
        self._unlocked_at: tuple[int, int] | None = None
        super().__init__()

    def get(self) -> sqlite3.Connection:
        if self._open is None:
            with self:
                self._open = self._open or self._connect()
        return self._open

    def close(self) -> None:
        with self:
            self._closed = True
            self._disconnect()

    def refresh(self) -> None:
        """Call between transactions. A reader that takes no locks must look for changes itself."""
        if self._unlocked_at and (self.was_overwritten() or _file_id(self._log_name)):
            self._disconnect()

    def was_overwritten(self) -> bool:
        """Whether the file has changed under a reader that takes no locks."""
        return self._unlocked_at is not None and self._unlocked_at != _state(self._path)

    def require_same_files(self) -> None:
        """Raise if a commit would go to a file, or to a log, that has lost its name."""
        if self._path:
            log = _file_id(self._log_name)
            self._log = self._log or log
            if _file_id(self._name) != self._file or log != self._log:
                raise self._gone()

    def before_fork(self) -> None:
        if self._path and self._open and not self._open.in_transaction:
            self._disconnect()

    def after_fork_in_child(self) -> None:
        if self._path and self._open:
            import ctypes

            # Never freed, since closing it would roll back the parent's transaction.
            ctypes.pythonapi.Py_IncRef(ctypes.py_object(self._open))
            _inherited.add(self._file)
            self._open = None

    def _disconnect(self) -> None:
        if self._open:
            self._open.close()
        self._open = self._log = self._unlocked_at = None

    def _connect(self) -> sqlite3.Connection:
        path = self._path
        if self._closed:
            raise StoreError(f"{path or 'The scratch store'} has been closed: open it again.")
        if path is None:
            return self._configured("" if self._spill else ":memory:")
        found = _file_id(path)
        if self._file and found != self._file:
            raise self._gone()
        if found and found in _inherited:
            raise StoreError(
                f"This process was forked during a transaction on {path}, so it cannot use that"
                " store: fork between calls, or use the `spawn` start method."
            )
        try:
            connection = self._configured(str(path))
        except sqlite3.OperationalError:
            # SQLite reads through a log, and cannot make one here. With none, the file holds all.
            if not found or can_write(path) or os.path.lexists(self._log_name):
                raise
            self._unlocked_at = _state(path)
            connection = self._configured(f"{path.absolute().as_uri()}?immutable=1", uri=True)
        self._file = self._file or _file_id(path)
        self._log = _file_id(self._log_name)
        return connection

    def _configured(self, name: str, *, uri: bool = False) -> sqlite3.Connection:
        connection = sqlite3.connect(
            name, timeout=self._wait, isolation_level=None, check_same_thread=False, uri=uri
        )
        try:
            for pragma, value in (PRAGMAS | {"cache_size": -_CACHE_KIB}).items():
                connection.execute(f"PRAGMA {pragma} = {value}")
        except BaseException:
            connection.close()
            raise
        return connection

    def _gone(self) -> StoreError:
        return StoreError(
            f"{self._path} was deleted or replaced while it was open, so nothing was recorded:"
            " open it again."
        )


def can_write(database: Path) -> bool:
    return os.access(database, os.W_OK) and os.access(database.parent, os.W_OK)


def _file_id(path: Path | str) -> FileId:
    try:
        found = os.stat(path)  # noqa: PTH116
    except OSError:
        return None
    return found.st_dev, found.st_ino


def _state(path: Path | None) -> tuple[int, int] | None:
    with suppress(OSError):
        found = os.stat(path or "")  # noqa: PTH116
        return found.st_mtime_ns, found.st_size
    return None
