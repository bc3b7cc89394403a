"""Who writes to a store, and noticing that the store is a copy or has been rolled back.

Two stores that carried on one chain would fork it. So two small files stand beside the database.
The anchor never changes, and its inode and change time do not survive copying. The mark holds the
last sequence number written, which shows a database that was restored by itself.
"""

import os
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from blake3 import blake3

from provalume.errors import StoreError
from provalume.store.database import mark_of
from provalume.store.tables import Store


class Writer(NamedTuple):
    secret: bytes

    @property
    def id(self) -> str:
        return blake3(b"writer", key=self.secret).hexdigest(8)

    def salt(self, seq: int) -> str:
        """Keeps the hash in a header from confirming a guess at an erased body."""
        return blake3(b"salt %d" % seq, key=self.secret).hexdigest(16)


def stored_writer(store: Store) -> Writer | None:
    with suppress(ValueError):
        secret = bytes.fromhex(store.setting("secret") or "")
        return Writer(secret) if len(secret) == 32 else None
    return None


def current_writer(store: Store) -> Writer:
    """The writer to append as, which is a new one unless this is surely the same store."""
    writer, anchor = stored_writer(store), _anchor(store.path) if store.path else ""
    if writer and (store.setting("anchor") or "") == anchor and not _rolled_back(store, writer):
        return writer
    return start_writer(store, os.urandom(32))


def start_writer(store: Store, secret: bytes) -> Writer:
    store.set("secret", secret.hex())
    store.set("anchor", _anchor(store.path) if store.path else "")
    return Writer(secret)


def retire_writer(store: Store) -> None:
    """The next event starts a new chain."""
    store.set("secret", "")


def leave_mark(store: Store, writer: str, seq: int) -> None:
    """Note a committed event. The event is safe without the mark, so a failure is not an error."""
    if store.path:
        with suppress(OSError):
            # Written in place and at a fixed width, so that a reader never sees half of one.
            mark = os.open(mark_of(store.path), os.O_WRONLY | os.O_CREAT, 0o644)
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


def _rolled_back(store: Store, writer: Writer) -> bool:
    return lost_tail(store)[0] == writer.id


def lost_tail(store: Store) -> tuple[str, int]:
    """The writer that wrote last and how many of its events the store lacks, if it lacks any.

    It expects a write transaction: in a snapshot, another process's new event would seem lost.
    """
    if store.path:
        with suppress(OSError, ValueError), mark_of(store.path).open("rb", buffering=0) as mark:
            marked, seq = mark.read(64).decode().split()
            if (lost := int(seq) - (store.head(marked) or (0,))[0]) > 0:
                return marked, lost
    return "", 0
