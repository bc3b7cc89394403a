"""Embeddings, in a file beside the store. It is a cache: deleting it loses nothing but time.

A vector is kept under its memory's id and the checksum of the text that it was made from, so one
whose memory has changed or gone matches nothing.
"""

import sqlite3
from collections.abc import Iterable, Iterator, Mapping
from contextlib import closing, contextmanager
from pathlib import Path
from weakref import WeakKeyDictionary

from provalume._forks import ForkGuard
from provalume.errors import EmbedderUnavailable, StoreError
from provalume.model.enums import TrustState
from provalume.store import full_text
from provalume.store.database import LOCK_WAIT_SECONDS
from provalume.store.index_view import IndexView
from provalume.store.places import Wanted, id_start
from provalume.store.tables import Store

_ROWS_AT_ONCE = 8_192

# A scratch store's vectors live as long as it does.
_scratch: WeakKeyDictionary[Store, sqlite3.Connection] = WeakKeyDictionary()
_scratch_lock = ForkGuard()


def path_of(store: Store) -> Path | None:
    return Path(f"{store.path}-vectors") if store.path else None


def exists(store: Store) -> bool:
    path = path_of(store)
    return path.exists() if path else store in _scratch


def current(store: Store, wanted: Wanted | None = None) -> dict[bytes, int]:
    """Places, each with the checksum of its memory's text."""
    with store.reading():
        return IndexView(store, wanted or Wanted(list(TrustState))).checksums()


def missing(store: Store, model: str, checksums: Mapping[bytes, int]) -> list[bytes]:
    with _opened(store) as file:
        held = dict(file.execute("SELECT id, checksum FROM vectors WHERE model = ?", (model,)))
    return [place for place, it in checksums.items() if held.get(id_start(place)) != it]


def read(
    store: Store, model: str, checksums: Mapping[bytes, int]
) -> Iterator[list[tuple[bytes, bytes]]]:
    """The vectors that were made from exactly these texts, with their places, in batches."""
    places = {(id_start(place), checksum): place for place, checksum in checksums.items()}
    with _opened(store) as file:
        rows = file.execute("SELECT id, checksum, vector FROM vectors WHERE model = ?", (model,))
        while some := rows.fetchmany(_ROWS_AT_ONCE):
            yield [(places[it[:2]], it[2]) for it in some if it[:2] in places]


def write(store: Store, model: str, made: Iterable[tuple[bytes, int, bytes]]) -> None:
    """Keep each place's checksum and vector, unless its text has gone in the meantime."""
    with _opened(store) as file, file:
        # An erasure takes this lock to prune, so it comes wholly before or wholly after.
        file.execute("BEGIN IMMEDIATE")
        with store.reading():
            for place, checksum, vector in made:
                if full_text.checksum_at(store.connection, place) == checksum:
                    row = id_start(place), checksum, model, vector
                    file.execute("INSERT OR REPLACE INTO vectors VALUES (?, ?, ?, ?)", row)


def prune(store: Store) -> None:
    """Leave no byte of a vector whose text is no longer in the store."""
    if not exists(store):
        return
    try:
        with _opened(store) as file:
            with file:
                file.execute("BEGIN IMMEDIATE")
                kept = {(id_start(place), it) for place, it in current(store).items()}
                gone = set(file.execute("SELECT id, checksum FROM vectors")) - kept
                file.executemany("DELETE FROM vectors WHERE id = ? AND checksum = ?", gone)
            if gone:
                file.execute("VACUUM")
    except EmbedderUnavailable:
        _remove(store)


def _remove(store: Store) -> None:
    for suffix in ("", "-journal") if store.path else ():
        path = Path(f"{path_of(store)}{suffix}")
        try:
            path.unlink(missing_ok=True)
        except OSError as error:
            raise StoreError(f"Cannot delete {path} ({error.strerror}): delete it.") from None


@contextmanager
def _opened(store: Store) -> Iterator[sqlite3.Connection]:
    path = path_of(store)
    try:
        if path is None:
            with _scratch_lock:
                if store not in _scratch:
                    _scratch[store] = _connect(":memory:")
                yield _scratch[store]
        else:
            if not path.exists():
                path.touch(0o600)
            with ForkGuard(), closing(_connect(path)) as file:
                yield file
    except (sqlite3.Error, OSError) as error:
        remedy = "try again" if "locked" in str(error) else "delete it, and run `provalume vectors`"
        raise EmbedderUnavailable(f"{path} cannot be used ({error}): {remedy}.") from None


def _connect(name: Path | str) -> sqlite3.Connection:
    file = sqlite3.connect(
        name, timeout=LOCK_WAIT_SECONDS, isolation_level=None, check_same_thread=False
    )
    try:
        file.executescript("PRAGMA trusted_schema = 0; PRAGMA secure_delete = 1")
        if not file.execute("PRAGMA table_info(vectors)").fetchall():
            from provalume.store.schema import create_vectors

            create_vectors(file)
    except sqlite3.Error:
        file.close()
        raise
    return file
