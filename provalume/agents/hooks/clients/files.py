"""Reading the end of a file that a client's payload points to."""

import os
from pathlib import Path


def tail(name: str, most: int) -> bytes:
    """The whole lines in a regular file's last `most` bytes. Nothing if it cannot be read."""
    try:
        if not name or not Path(name).is_file():
            return b""
        with Path(name).open("rb") as file:
            start = max(0, file.seek(0, os.SEEK_END) - most)
            file.seek(start)
            found = file.read(most)
    except (OSError, ValueError):
        return b""
    return found.partition(b"\n")[2] if start else found
