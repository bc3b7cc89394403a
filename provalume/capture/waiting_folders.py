"""The folders in which records wait for a writer: beside the store, and in linked worktrees."""

import os
import stat
import time
from contextlib import suppress
from pathlib import Path

from provalume._named_tuple import NamedTuple
from provalume._project import ProjectLocation
from provalume.errors import StoreError
from provalume.git.checkout import STORE_FOLDER, find_checkout
from provalume.git.home import refuse_if_tracked
from provalume.model.values import iso_time

LARGEST_RECORD = 8 << 20
_RECORD, _PARTIAL = ".record", ".partial"
_ABANDONED_SECONDS = 60
_NO_LINKS = getattr(os, "O_NOFOLLOW", 0) | getattr(os, "O_NONBLOCK", 0) | getattr(os, "O_BINARY", 0)


class WaitingFolder(NamedTuple):
    """Each record is one file, whose name starts with the time at which it was made."""

    path: Path
    # The folder that the user chose. No link may lead elsewhere below it.
    top: Path

    def records(self) -> list[Path]:
        if not os.access(self.path, os.F_OK):  # As before nearly every read and write.
            return []
        try:
            names = os.listdir(self.path)  # noqa: PTH208
        except OSError:
            return []
        return [self.path / it for it in names if it.endswith((_RECORD, _PARTIAL))]

    def refusal(self) -> str:
        """Why nothing may be left here or taken from here. Empty if there is no reason."""
        inside = [it for it in (self.path, *self.path.parents) if self.top in it.parents]
        if link := next(filter(os.path.islink, inside), None):
            return f"{link} is a link"
        try:
            if checkout := find_checkout(self._outside):
                refuse_if_tracked(self.path, checkout)
        except StoreError:
            return f"git tracks {self.path}, or a file beside it"
        return ""

    @property
    def _outside(self) -> Path:
        """Where to look for the project's repository. The store's folder nests one of its own."""
        return self.top.parent if self.top.name == STORE_FOLDER else self.top

    def put(self, made_ns: int, content: bytes) -> None:
        """Add a record, whole or not at all. Raises OSError."""
        self._create()
        partial = self.path / f"{made_ns:020d}-{os.urandom(8).hex()}{_PARTIAL}"
        try:
            _write(partial, content, os.O_EXCL)
            partial.rename(partial.with_suffix(_RECORD))
        finally:
            partial.unlink(missing_ok=True)

    @property
    def loss_log(self) -> Path:
        """One line for each record that was lost. It holds times alone, so no erasure clears it."""
        return self.path / "lost"

    def note_loss(self) -> None:
        """Raises OSError."""
        self._create()
        _write(self.loss_log, f"{iso_time(time.time_ns() // 1_000_000)}\n".encode(), os.O_APPEND)

    def losses(self) -> int:
        with suppress(OSError, ValueError):
            return read_record(self.loss_log).count(b"\n")
        return 0

    def _create(self) -> None:
        if not self.top.is_dir():
            raise FileNotFoundError(self.top)
        self.path.mkdir(mode=0o700, parents=True, exist_ok=True)
        with suppress(FileExistsError):
            _write(self.path / ".gitignore", b"*\n", os.O_EXCL)


class WaitingFolders:
    """One store's folders. A scratch store has none."""

    def __init__(self, location: ProjectLocation) -> None:
        self._location = location
        database, checkout = location.database, location.checkout
        self._name = f"{database.name}-waiting" if database else ""
        # Where this process may leave a record, the better place first.
        self.own = (
            [WaitingFolder(database.parent / self._name, database.parent)] if database else []
        )
        # Only the repository's usual store is that of every linked worktree.
        homes = (location.main_root, checkout.common_dir) if checkout else ()
        self._is_shared = bool(database) and any(
            self.own[0].top == it / STORE_FOLDER for it in homes
        )
        if checkout and self._is_shared and checkout.git_dir != checkout.common_dir:
            self.own.append(self._inside(checkout.root))
        self._listed: tuple[int, list[WaitingFolder]] = (0, self.own)

    def all(self) -> list[WaitingFolder]:
        checkout = self._location.checkout
        if not checkout or not self._is_shared:
            return self.own
        worktrees = f"{checkout.common_dir}/worktrees"
        if not os.access(worktrees, os.F_OK):
            return self._listed[1]
        with suppress(OSError):
            changed = os.stat(worktrees).st_mtime_ns  # noqa: PTH116
            if changed != self._listed[0]:
                roots = [_worktree_root(it) for it in Path(worktrees).iterdir()]
                folders = [*self.own, *(self._inside(it) for it in roots if it)]
                # One that git is still making is looked for again.
                self._listed = changed if all(roots) else 0, list(dict.fromkeys(folders))
        return self._listed[1]

    def put(self, made_ns: int, content: bytes) -> bool:
        """False if no folder would take the record."""
        for folder in self._usable():
            with suppress(OSError):
                folder.put(made_ns, content)
                return True
        return False

    def note_loss(self) -> None:
        for folder in self._usable():
            with suppress(OSError):
                return folder.note_loss()
        return None

    def _usable(self) -> "filter[WaitingFolder]":
        return filter(lambda it: self._location.has_store and not it.refusal(), self.own)

    def _inside(self, worktree: Path) -> WaitingFolder:
        return WaitingFolder(worktree / STORE_FOLDER / self._name, worktree)


def is_being_written(record: Path) -> bool:
    """Whether a file is unfinished, and its writer may still be alive."""
    try:
        return record.suffix == _PARTIAL and (
            time.time() - record.lstat().st_mtime < _ABANDONED_SECONDS
        )
    except OSError:
        return True


def read_record(path: Path) -> bytes:
    """Raises OSError if it cannot be read, and ValueError if it is no plain file of a fit size."""
    found = path.lstat()
    if not stat.S_ISREG(found.st_mode) or found.st_size > LARGEST_RECORD:
        raise ValueError(f"{path} is no record.")
    with open(os.open(path, os.O_RDONLY | _NO_LINKS), "rb") as file:  # noqa: PTH123
        return file.read(LARGEST_RECORD)


def _write(path: Path, content: bytes, mode: int) -> None:
    flags = os.O_WRONLY | os.O_CREAT | _NO_LINKS | mode
    with open(os.open(path, flags, 0o600), "wb") as file:  # noqa: PTH123
        file.write(content)


def _worktree_root(git_dir: Path) -> Path | None:
    with suppress(OSError, ValueError):
        if named := os.fsdecode((git_dir / "gitdir").read_bytes()).rstrip("\n"):
            return (git_dir / named).resolve().parent
    return None
