"""Reading a file from outside: within a size, and as UTF-8 however it was saved."""

import codecs
from typing import IO


def read_at_most(file: IO[bytes], most: int, refusal: Exception) -> bytes:
    """All of a file, pipe or reply. Raises `refusal` if it holds more than `most` bytes."""
    raw = file.read(most + 1)
    if len(raw) > most:
        raise refusal
    return raw


def is_utf16(start: bytes) -> bool:
    """Whether a file starts with the mark that Windows PowerShell's `>` writes."""
    return start.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))


def as_utf8(raw: bytes, errors: str = "strict") -> bytes:
    """Drop a byte order mark, and convert UTF-16. Other bytes come back unchecked."""
    if is_utf16(raw):
        return raw.decode("utf-16", errors).encode()
    return raw.removeprefix(codecs.BOM_UTF8)
