"""Reading a JSON-lines file of any size, in any state, plain or compressed."""

import io
import json
import math
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO, cast

from provalume.model.values import Json

LONGEST_LINE = 32 << 20
COMPRESSED = ".jsonl.zst"
_BATCH_BYTES = 32 << 10
_LARGEST_BATCH = 16 << 20
_LARGEST_UNPACKED = 1 << 30


def objects(path: Path) -> Iterator[Json | None]:
    """Each line's object, or None for a line that is damaged or too long. May raise `OSError`."""
    offset, packed = 0, path.name.endswith(COMPRESSED)
    while True:
        # Every transcript is read at once, and there may be more of them than descriptors.
        with (_unpacked_from if packed else _opened_at)(path, offset) as file:
            # A compressed file is unpacked from its start each time, so its batches double.
            size = max(_BATCH_BYTES, min(offset, _LARGEST_BATCH) if packed else 0)
            batch = list(_batch(file, size, _LARGEST_UNPACKED if packed else math.inf))
            offset = file.tell()
        if not batch:
            return
        yield from (_parsed(line) for line in batch if not line.isspace())


@contextmanager
def _opened_at(path: Path, offset: int) -> Iterator[BinaryIO]:
    with path.open("rb") as file:
        file.seek(offset)
        yield file


@contextmanager
def _unpacked_from(path: Path, offset: int) -> Iterator[BinaryIO]:
    import zstandard

    with path.open("rb") as file:
        try:
            stream = zstandard.ZstdDecompressor().stream_reader(file, read_across_frames=True)
            stream.seek(offset)
            yield io.BufferedReader(cast(io.RawIOBase, stream))
        except zstandard.ZstdError as error:
            raise OSError(error) from None


def _batch(file: BinaryIO, size: int, largest_file: float) -> Iterator[bytes]:
    """Some lines. One that is too long comes out empty."""
    end = file.tell() + size
    while file.tell() < end and (line := file.readline(LONGEST_LINE)):
        whole = len(line) < LONGEST_LINE
        while not whole and line and not line.endswith(b"\n") and file.tell() <= largest_file:
            line = file.readline(_BATCH_BYTES)
        if file.tell() > largest_file:
            raise OSError("It unpacks to too much.")
        yield line if whole else b""


def _parsed(line: bytes) -> Json | None:
    with suppress(ValueError, RecursionError):
        if isinstance(found := json.loads(line.decode("utf-8-sig", errors="replace")), dict):
            return found
    return None
