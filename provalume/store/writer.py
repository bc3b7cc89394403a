"""Who writes to a store, and noticing that the store is a copy or has been rolled back.

Two stores that carried on one chain would fork it. So two small files stand beside the database.
The anchor never changes, and its inode and change time do not survive copying. The mark holds the
last sequence number written, which shows a database that was restored by itself.
"""

import os
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from typing import cast

from blake3 import blake3

from provalume._named_tuple import NamedTuple
from provalume.errors import StoreError
from provalume.model.events import NO_PREVIOUS
from provalume.store.tables import Store


class Writer(NamedTuple):
    id: str
    secret: bytes

    def salt(self, seq: int) -> str:
        """Keeps the hash in a header from confirming a guess at an erased body."""
        return blake3(b"salt %d" % seq, key=self.secret).hexdigest(16)


@lru_cache(8)  # Every write asks.
def _writer_of(secret: str) -> Writer | None:
    with suppress(ValueError):
        if len(key := bytes.fromhex(secret)) == 32:
            return Writer(blake3(b"writer", key=key).hexdigest(8), key)
    return None


def stored_writer(store: Store) -> Writer | None:
    return _writer_of(store.setting("secret") or "")


def current_writer(store: Store) -> Writer:
    """The writer to append as, which is a new one unless this is surely the same store."""
    return next_in_chain(store)[0]


def next_in_chain(store: Store) -> tuple[Writer, int, str]:
    """The `current_writer`, its next sequence number, and the id of its event before that."""
    writer, anchor = stored_writer(store), _anchor(store.path) if store.path else ""
    if writer and (store.setting("anchor") or "") == anchor:
        seq, previous = store.head(writer.id) or (0, NO_PREVIOUS)
        marked, written = _read_mark(store)
        if marked != writer.id or written <= seq:
            return writer, seq + 1, previous
    return start_writer(store, os.urandom(32)), 1, NO_PREVIOUS


def start_writer(store: Store, secret: bytes) -> Writer:
    store.set("secret", secret.hex())
    store.set("anchor", _anchor(store.path) if store.path else "")
    return cast(Writer, _writer_of(secret.hex()))


def retire_writer(store: Store) -> None:
    """The next event starts a new chain."""
    store.set("secret", "")


def leave_mark(store: Store, writer: str, seq: int) -> None:
    """Note a committed event. The event is safe without the mark, so a failure is not an error."""
    if store.path:
        with suppress(OSError):
            # Written in place and at a fixed width, so that a reader never sees half of one.
            mark = os.open(store.mark, os.O_WRONLY | os.O_CREAT, 0o644)
            try:
                os.write(mark, f"{writer} {seq:015d}".encode())
            finally:
                os.close(mark)


def _anchor(database: Path) -> str:
    anchor = f"{database}-anchor"
    try:
        try:
            found = os.stat(anchor)  # noqa: PTH116
        except FileNotFoundError:
            os.close(os.open(anchor, os.O_WRONLY | os.O_CREAT, 0o644))
            found = os.stat(anchor)  # noqa: PTH116
    except OSError as error:
        raise StoreError(f"Cannot write {anchor} ({error.strerror}): check its folder.") from None
    return f"{found.st_ino} {found.st_ctime_ns}"


def lost_tail(store: Store) -> tuple[str, int]:
    """The writer that wrote last and how many of its events the store lacks, if it lacks any.

    It expects a write transaction: in a snapshot, another process's new event would seem lost.
    """
    marked, written = _read_mark(store)
    lost = written - (store.head(marked) or (0,))[0]
    return (marked, lost) if lost > 0 else ("", 0)


def _read_mark(store: Store) -> tuple[str, int]:
    """The writer and the sequence number last written. Empty and 0 if there is no sound mark."""
    try:
        mark = os.open(store.mark, os.O_RDONLY)
        try:
            marked, seq = os.read(mark, 64).decode().split()
        finally:
            os.close(mark)
        return marked, int(seq)
    except (OSError, ValueError):
        return "", 0
