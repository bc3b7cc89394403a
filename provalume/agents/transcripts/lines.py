"""Reading a JSON-lines file of any size, in any state."""

import json
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import BinaryIO

from provalume.model.values import Json

LONGEST_LINE = 32 << 20
_BATCH_BYTES = 32 << 10


def objects(path: Path) -> Iterator[Json | None]:
    """Each line's object, or None for a line that is damaged or too long. May raise `OSError`."""
    offset = 0
    while True:
        # Every transcript is read at once, and there may be more of them than descriptors.
        with path.open("rb") as file:
            file.seek(offset)
            batch = list(_batch(file))
            offset = file.tell()
        if not batch:
            return
        yield from (_parsed(line) for line in batch if not line.isspace())


def _batch(file: BinaryIO) -> Iterator[bytes]:
    """Some lines. One that is too long comes out empty."""
    end = file.tell() + _BATCH_BYTES
    while file.tell() < end and (line := file.readline(LONGEST_LINE)):
        whole = len(line) < LONGEST_LINE
        while not whole and line and not line.endswith(b"\n"):
            line = file.readline(_BATCH_BYTES)
        yield line if whole else b""


def _parsed(line: bytes) -> Json | None:
    with suppress(ValueError, RecursionError):
        if isinstance(found := json.loads(line.decode("utf-8-sig", errors="replace")), dict):
            return found
    return None
