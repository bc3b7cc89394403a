"""The few files that the operator commits. A repository is not trusted, so no link is followed."""

from pathlib import Path

from provalume.errors import PathConfinementError, ValidationError
from provalume.git.objects import LARGEST_READ


def read(path: Path) -> bytes:
    """Empty if there is no such file."""
    if path.is_symlink():
        raise PathConfinementError(f"{path} is a link: replace it with a plain file.")
    try:
        with path.open("rb") as file:
            raw = file.read(LARGEST_READ + 1)
    except FileNotFoundError:
        return b""
    except OSError as error:
        raise ValidationError(f"Cannot read {path} ({error.strerror}): check the file.") from None
    if len(raw) > LARGEST_READ:
        raise ValidationError(f"{path} is larger than {LARGEST_READ >> 20} MiB: check the file.")
    # A line added to UTF-16 as UTF-8 could never be read.
    wide = raw.startswith((b"\xff\xfe", b"\xfe\xff"))
    return raw.decode("utf-16", errors="replace").encode() if wide else raw


def write(path: Path, text: str | bytes) -> bool:
    """False if the file already says so."""
    raw = text.encode() if isinstance(text, str) else text
    if read(path).replace(b"\r\n", b"\n") == raw.replace(b"\r\n", b"\n"):
        return False
    try:
        path.write_bytes(raw)
    except OSError as error:
        raise ValidationError(
            f"Cannot write {path} ({error.strerror}): check its folder."
        ) from None
    return True


def append(path: Path, line: str) -> None:
    before = read(path)
    end = b"\r\n" if b"\r\n" in before else b"\n"
    write(path, before + (end if before[-1:] not in b"\n" else b"") + line.encode() + end)
