"""The bare repository beside a store that holds the ledger's git objects.

It goes by a new name while it is in use, and gets its own back only if the work ends in good
order. So a process that is killed leaves no lock or half-written object where the next would look,
and a git child that outlives it writes to a folder that no one reads. Callers take turns.
"""

import os
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import TypeVar

from provalume.errors import RemoteError, StoreError
from provalume.git.checkout import Checkout
from provalume.git.remotes import Remote, RemoteCache, remove_folder
from provalume.store.database import flush_path

_Result = TypeVar("_Result")


def through_cache(
    database: Path,
    remote: Remote,
    checkout: Checkout | None,
    work: Callable[[RemoteCache], _Result],
) -> _Result:
    """Run a repeatable job on the ledger's cache. If that proves damaged, replace it and retry."""
    for abandoned in _borrowed(database):
        with suppress(StoreError):  # An orphan may still be writing there.
            remove_folder(abandoned)
    folder = _borrow(database)
    reused = folder.exists()
    cache = RemoteCache(folder, remote, checkout)
    try:
        result = work(cache)
    except (RemoteError, StoreError):
        if cache.is_sound():
            _give_back(database, folder)
            raise
        remove_folder(folder)
        if not reused:
            raise
        return through_cache(database, remote, checkout, work)
    _give_back(database, folder)
    return result


def discard(database: Path) -> None:
    _borrow(database)
    for folder in _borrowed(database):
        remove_folder(folder)
    flush_path(database.parent)


def _resting(database: Path) -> Path:
    return Path(f"{database}-ledger")


def _borrow(database: Path) -> Path:
    folder = Path(f"{_resting(database)}.{os.urandom(4).hex()}")
    try:
        _resting(database).rename(folder)
    except OSError:
        remove_folder(_resting(database))
    return folder


def _give_back(database: Path, folder: Path) -> None:
    with suppress(OSError):
        folder.rename(_resting(database))


def _borrowed(database: Path) -> list[Path]:
    start = f"{_resting(database).name}."
    return [it for it in database.parent.iterdir() if it.name.startswith(start)]
