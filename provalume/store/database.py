"""One SQLite connection: opening it safely, transactions, and errors that a person can act on."""

import os
import sqlite3
import time
from collections.abc import Iterator
from contextlib import AbstractContextManager, closing, contextmanager, suppress
from pathlib import Path

from provalume.errors import IntegrityError, SchemaVersionError, StoreError
from provalume.store.connection import PRAGMAS, FileConnection

SCHEMA_VERSION = 1
APPLICATION_ID = 0x50564C4D  # "PVLM"
LOCK_WAIT_SECONDS = 10.0
_MOST_WAITS = 12
_LAST_LIKELY_VERSION = 100


class StoreLockedError(StoreError):
    """Another connection held the lock for longer than this one would wait."""


class Database:
    """A connection that threads take turns on.

    With no `path` it is a scratch store: in memory, or with `spill` in a temporary file.
    """

    def __init__(
        self, path: Path | None, *, wait: float = LOCK_WAIT_SECONDS, spill: bool = False
    ) -> None:
        self.path = path
        self.mark = os.fspath(mark_of(path)) if path else ""
        self._wait = wait
        # What has been read in the current transaction, and is worth not reading twice.
        self.remembered: dict[str, object] = {}
        if path and not os.path.lexists(path):
            with suppress(OSError):
                mark_of(path).unlink()  # It is that of a store that was deleted or moved away.
        self._lock = FileConnection(path, wait=wait, spill=spill)
        try:
            with self._lock:
                self._prepare()
        except BaseException:
            self.close()
            raise

    @property
    def connection(self) -> sqlite3.Connection:
        return self._lock.get()

    @property
    def turn(self) -> AbstractContextManager[None]:
        """Keeps other threads, and forks, away for longer than one transaction."""
        return self._lock

    def close(self) -> None:
        self._lock.close()

    def snapshot(self) -> AbstractContextManager[None]:
        """One consistent view, for reading."""
        return self._transaction("BEGIN")

    def writing(self, *, wait: float | None = None) -> AbstractContextManager[None]:
        """All or nothing. `wait` shortens the time spent waiting for another writer, in seconds."""
        return self._transaction("BEGIN IMMEDIATE", wait)

    @contextmanager
    def attempt(self) -> Iterator[None]:
        """A part of the caller's transaction that is undone by itself if it fails."""
        self.connection.execute("SAVEPOINT attempt")
        try:
            yield
        except Exception:
            self.remembered.clear()
            if self.connection.in_transaction:
                self.connection.execute("ROLLBACK TO attempt")
                self.connection.execute("RELEASE attempt")
            raise
        self.connection.execute("RELEASE attempt")

    @contextmanager
    def _transaction(self, begin: str, wait: float | None = None) -> Iterator[None]:
        with self._lock:
            try:
                if self._lock.get().in_transaction:
                    yield
                    return
                self._lock.refresh()
                try:
                    self._begin(begin, wait)
                    self._check_file(begin)
                    yield
                    self._check_file(begin)
                    self._lock.get().execute("COMMIT")
                finally:
                    self.remembered.clear()
                    if (connection := self._lock.get()).in_transaction:
                        connection.execute("ROLLBACK")
            except sqlite3.Error as error:
                raise self._explained(error) from error

    def _check_file(self, begin: str) -> None:
        if begin != "BEGIN":
            self._lock.require_same_files()
        elif self._lock.was_overwritten():
            raise StoreLockedError(f"{self.path} changed while it was being read: try again.")

    def is_in_transaction(self) -> bool:
        """Whether the calling thread is inside a transaction."""
        try:
            with self._lock:
                return self.connection.in_transaction
        except sqlite3.Error as error:
            raise self._explained(error) from error

    def _begin(self, statement: str, wait: float | None) -> None:
        if wait is None and statement != "BEGIN" and self._wait >= LOCK_WAIT_SECONDS:
            self._begin_in_a_crowd(statement)
            return
        if wait is None or wait >= self._wait:
            self.connection.execute(statement)
            return
        self.connection.execute(f"PRAGMA busy_timeout = {int(wait * 1000)}")
        try:
            self.connection.execute(statement)
        finally:
            self.connection.execute(f"PRAGMA busy_timeout = {int(self._wait * 1000)}")

    def _begin_in_a_crowd(self, statement: str) -> None:
        """SQLite keeps no queue, so a writer may lose every race. Wait on while others commit."""
        for waits_left in reversed(range(_MOST_WAITS)):
            seen = self.pragma("data_version")
            try:
                self.connection.execute(statement)
                return
            except sqlite3.OperationalError as error:
                if _code(error) != "BUSY" or not waits_left or self.pragma("data_version") == seen:
                    raise

    @contextmanager
    def leaving_freed_pages(self) -> Iterator[None]:
        """Do not overwrite the pages that are freed meanwhile. `scrub` still clears them."""
        self.connection.execute("PRAGMA secure_delete = FAST")
        try:
            yield
        finally:
            self.connection.execute(f"PRAGMA secure_delete = {PRAGMAS['secure_delete']}")

    def flush(self) -> None:
        """Have all that is committed outlast a power cut. Not for use inside a transaction."""
        with self._lock:
            self.connection.executescript("PRAGMA synchronous = FULL; PRAGMA fullfsync = 1")
            try:
                with self.writing():
                    # A commit syncs the whole log, but only if it has a page to write.
                    self.connection.execute(f"PRAGMA application_id = {APPLICATION_ID}")
            finally:
                usual = f"PRAGMA synchronous = {PRAGMAS['synchronous']}; PRAGMA fullfsync = 0"
                self.connection.executescript(usual)

    def scrub(self) -> bool:
        """Leave no deleted byte in the file or its log. False if a reader kept the log in use."""
        with self._lock:
            try:
                self.connection.execute("VACUUM")
                return not self.pragma("wal_checkpoint(TRUNCATE)")
            except sqlite3.Error as error:
                raise self._explained(error) from error

    def pragma(self, name: str) -> object:
        return self.connection.execute(f"PRAGMA {name}").fetchone()[0]

    def _prepare(self) -> None:
        try:
            with self.snapshot():
                if self._format() == SCHEMA_VERSION:
                    return
            self._use_write_ahead_log()
        except sqlite3.Error as error:
            raise self._explained(error) from None
        except UnicodeDecodeError:  # SQLite's complaint quotes the damaged schema.
            raise self._damaged("its schema cannot be read") from None
        # One transaction, so that an interruption leaves the file as it was.
        with self.writing():
            # Another process may have done this while this one waited for the lock.
            found = self._format()
            if not found and self._was_written():
                raise self._damaged("it has been emptied")
            if not found:
                from provalume.store import projection_tables

                projection_tables.create_store(self.connection)
            elif found != SCHEMA_VERSION:
                from provalume.store import schema

                for older in range(found, SCHEMA_VERSION):
                    schema.MIGRATIONS[older](self.connection)
            self.connection.execute(f"PRAGMA application_id = {APPLICATION_ID}")
            self.connection.execute(f"PRAGMA user_version = {SCHEMA_VERSION}")

    def _format(self) -> int:
        """A store's format, or 0 for an empty file. Anything else is refused before any write."""
        application, version = self.pragma("application_id"), self.pragma("user_version")
        if application == APPLICATION_ID:
            if version not in range(1, _LAST_LIKELY_VERSION):
                raise self._damaged("its format number is none that a release gives")
            if version not in range(1, SCHEMA_VERSION + 1):
                raise SchemaVersionError(
                    f"{self.path} has format {version}, and this release reads {SCHEMA_VERSION}:"
                    " upgrade Provalume."
                )
            return int(str(version))
        tables = {name for (name,) in self.connection.execute("SELECT name FROM sqlite_master")}
        if not tables and not application:
            return 0
        if self._was_written():
            raise self._damaged("it is not a Provalume store any more")
        owner = "Provalume 0.1" if {"events", "memories"} <= tables else "another program"
        raise StoreError(
            f"{self.path} belongs to {owner}: move it away, or name another with --db."
        )

    def _use_write_ahead_log(self) -> None:
        # Changing the journal mode does not wait for locks as other statements do.
        deadline = time.monotonic() + self._wait
        while True:
            try:
                self.connection.execute("PRAGMA journal_mode = WAL")
                return
            except sqlite3.OperationalError as error:
                if _code(error) != "BUSY" or time.monotonic() > deadline:
                    raise
                time.sleep(0.01)

    def _explained(self, error: sqlite3.Error) -> StoreError:
        where, code = self.path or "The scratch store", _code(error)
        if isinstance(error, sqlite3.ProgrammingError) and "closed" in str(error):
            return StoreError(f"{where} has been closed: open it again.")
        if "no such module: fts5" in str(error):
            return StoreError(f"{where} needs FTS5: use a Python whose SQLite is built with it.")
        if code == "NOTADB" and self._was_written():
            return self._damaged("it is not a Provalume store any more")
        if code in _REMEDIES:
            kind = StoreLockedError if code == "BUSY" else StoreError
            return kind(f"{where} {_REMEDIES[code]}")
        return self._damaged(str(error))

    def _damaged(self, how: str) -> IntegrityError:
        where = self.path or "The scratch store"
        return IntegrityError(f"{where} is damaged ({how}): run `provalume doctor`.")

    def _was_written(self) -> bool:
        return os.path.lexists(self.mark)


def mark_of(database: Path) -> Path:
    """The file that names the last event written. See writer.py."""
    return Path(f"{database}-mark")


def is_open_elsewhere(database: Path) -> bool:
    """Whether any connection has a store open, as far as a damaged file lets SQLite tell."""
    try:
        with closing(sqlite3.connect(database, timeout=1, isolation_level=None)) as probe:
            probe.executescript("PRAGMA locking_mode = EXCLUSIVE; BEGIN EXCLUSIVE; ROLLBACK")
    except (sqlite3.Error, UnicodeDecodeError) as error:
        return isinstance(error, sqlite3.Error) and _code(error) == "BUSY"
    return False


def flush_path(path: Path) -> None:
    """Write a file, or a folder's list of files, to the disk. Not every system can."""
    with suppress(OSError):
        handle = os.open(path, os.O_RDONLY if path.is_dir() else os.O_RDWR)
        try:
            os.fsync(handle)
        finally:
            os.close(handle)


_REMEDIES = {
    "BUSY": "is locked by another process: try again when it has finished.",
    "LOCKED": "is locked by another process: try again when it has finished.",
    "FULL": "cannot grow because the disk is full: free some space and try again.",
    "IOERR": "could not be read or written: check that its disk is not full or failing.",
    # SQLite gives the log the mode of the store, so that may have become read-only too.
    "READONLY": "is read-only: make it, the files beside it and their folder writable.",
    "CANTOPEN": "cannot be opened: check that it is a file in a folder that you can write to.",
    "NOTADB": "is not a Provalume store: move it away, or name another with --db.",
}


def _code(error: sqlite3.Error) -> str:
    """SQLite's primary result code, such as BUSY."""
    return f"{getattr(error, 'sqlite_errorname', '')}__".split("_")[1]
