"""The few files that the operator commits. A repository is not trusted, so no link is followed."""

from pathlib import Path

from provalume.errors import PathConfinementError, ValidationError
from provalume.git.objects import LARGEST_READ
from provalume.text.file_input import as_utf8, read_at_most


def read(path: Path) -> bytes:
    """A file's content as UTF-8, so that a line can be added. Empty if there is no such file."""
    if path.is_symlink():
        raise PathConfinementError(f"{path} is a link: replace it with a plain file.")
    refusal = ValidationError(f"{path} is larger than {LARGEST_READ >> 20} MiB: check the file.")
    try:
        with path.open("rb") as file:
            return as_utf8(read_at_most(file, LARGEST_READ, refusal), "replace")
    except FileNotFoundError:
        return b""
    except OSError as error:
        raise ValidationError(f"Cannot read {path} ({error.strerror}): check the file.") from None


def write(path: Path, text: str | bytes) -> bool:
    """Write a file. Returns False if it already held this text."""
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
