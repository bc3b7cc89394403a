"""Reading what a payload holds at one remove: the end of a file, or JSON inside a string."""

import json
import os
from contextlib import suppress
from pathlib import Path

from provalume.model.values import Json, mapping


def json_object(value: object) -> Json:
    """An object, or the one that a string spells. Empty for anything else."""
    with suppress(ValueError, RecursionError):
        return mapping(json.loads(value) if isinstance(value, str) else value)
    return {}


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
