"""The bearer token. It never comes from the command line, which other users can read."""

import os
import re
import secrets
from pathlib import Path
from typing import NamedTuple

from provalume.config.user_config import read_private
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
    value = (read_private(file) if file else os.environ[VARIABLE]).strip()
    if not _TOKEN.fullmatch(value):
        raise ValidationError(
            f"{file or VARIABLE} holds no usable token: give 16 or more letters and digits."
        )
    return Token(value)
