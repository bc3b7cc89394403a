"""The bearer token. It never comes from the command line, which other users can read."""

import os
import re
import secrets
import stat
import sys
from pathlib import Path
from typing import NamedTuple

from provalume.errors import ValidationError

VARIABLE = "PROVALUME_MCP_TOKEN"
_TOKEN = re.compile(r"[!-~]{16,1024}")


class Token(NamedTuple):
    value: str
    # If so, nobody else knows it yet.
    generated: bool = False


def find_token(file: Path | None) -> Token:
    if file is None and VARIABLE not in os.environ:
        return Token(secrets.token_urlsafe(32), generated=True)
    value = (_read_private(file) if file else os.environ[VARIABLE]).strip()
    if not _TOKEN.fullmatch(value):
        raise ValidationError(
            f"{file or VARIABLE} holds no usable token: give 16 or more letters and digits."
        )
    return Token(value)


def _read_private(path: Path) -> str:
    try:
        about = path.stat()
        if not stat.S_ISREG(about.st_mode):
            raise ValidationError(f"{path} is not a regular file: name one that is.")
        if sys.platform != "win32" and (about.st_mode & 0o077 or about.st_uid != os.geteuid()):
            raise ValidationError(f"{path} is not yours alone: own it, and `chmod 600` it.")
        with path.open("rb") as file:
            return file.read(4_096).decode("utf-8-sig", errors="replace")
    except OSError as error:
        raise ValidationError(f"Cannot read {path} ({error.strerror}): check its name.") from None
