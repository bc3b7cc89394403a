"""Reading and replacing a file that belongs to someone else."""

import os
import secrets
import stat
from contextlib import suppress
from pathlib import Path

from provalume.errors import PathConfinementError, ValidationError

LARGEST_FILE = 2 << 20


def real_path(path: Path, root: Path | None) -> Path:
    """Where a write to `path` would go. With a `root`, no link may lead out of its worktree."""
    real = Path(os.path.realpath(path))
    top = root and Path(os.path.realpath(root))
    if top and (not real.is_relative_to(top) or ".git" in real.relative_to(top).parts):
        raise PathConfinementError(
            f"{path} is a link to {real}, outside the project's files: replace the link."
        )
    for part in (path, path.parent):
        if part.is_symlink() and not os.path.exists(part):  # noqa: PTH110
            raise ValidationError(f"{part} is a link to nothing: remove it.")
    return real


def read(path: Path) -> bytes | None:
    """None when there is no such file."""
    try:
        about = path.stat()
        if not stat.S_ISREG(about.st_mode) or about.st_size > LARGEST_FILE:
            raise ValidationError(f"{path} is not a settings file: move it away.")
        return path.read_bytes()
    except FileNotFoundError:
        return None
    except NotADirectoryError:
        # Some releases of Codex left an empty `.codex` behind.
        file = next((it for it in path.parents if it.exists()), path.parent)
        raise ValidationError(
            f"{file} is a file where a folder is needed: remove it, or rename it."
        ) from None
    except OSError as error:
        raise ValidationError(f"Cannot read {path} ({error.strerror}): check it.") from None


def require_replaceable(path: Path) -> None:
    if path.exists():
        about = path.stat()
        # Renaming over a read-only file would work, and so would defeat its owner's choice.
        if not about.st_mode & stat.S_IWUSR or not os.access(path, os.W_OK):
            raise ValidationError(f"{path} is read-only: make it writable.")
        if about.st_nlink > 1:
            raise ValidationError(f"{path} has a hard link that would be cut: use a symbolic one.")
    folder = next(it for it in path.parents if it.exists())
    if not os.access(folder, os.W_OK):
        raise ValidationError(f"{folder} is read-only: make it writable.")


def missing_folders(path: Path) -> int:
    return sum(not folder.exists() for folder in path.parents)


def write(path: Path, content: bytes, *, new_mode: int = 0o666) -> None:
    """Replace a file at one stroke, keeping its mode and its owner."""
    path.parent.mkdir(parents=True, exist_ok=True)
    about = path.stat() if path.exists() else None
    temporary = path.with_name(f".{path.name}.{secrets.token_hex(4)}")
    mode = 0o600 if about else new_mode
    try:
        with open(temporary, "xb", opener=lambda name, flags: os.open(name, flags, mode)) as file:
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        if about:
            if hasattr(os, "chown"):
                with suppress(PermissionError):
                    os.chown(temporary, about.st_uid, about.st_gid)
            temporary.chmod(stat.S_IMODE(about.st_mode))
        temporary.replace(path)
    finally:
        temporary.unlink(missing_ok=True)


def delete(path: Path, folders: int) -> None:
    """Delete a file, and up to `folders` of those above it if that leaves them empty."""
    path.unlink(missing_ok=True)
    for folder in list(path.parents)[:folders]:
        with suppress(OSError):
            folder.rmdir()
