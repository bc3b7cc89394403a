"""Which extensions the user has enabled. Every recall asks, so "none" is answered cheaply."""

from collections.abc import Mapping
from functools import lru_cache
from io import BytesIO
from typing import Any

from provalume._named_tuple import NamedTuple
from provalume.config import user_config
from provalume.config.settings import read_toml
from provalume.errors import ValidationError
from provalume.recall.specs import MOST_RESULTS

TABLE = "extensions"
_DEFAULTS = {"enabled": True, "on_error": "open", "candidates": 50}


class Extension(NamedTuple):
    name: str
    fails_closed: bool
    # How many of a recall's best matches it is shown, if the limit is lower.
    candidates: int
    # The rest of its table, which is the extension's to read.
    settings: Mapping[str, Any]


def enabled() -> tuple[Extension, ...]:
    """In the order of the user's config, which is the order in which they run."""
    try:
        file = user_config.path()
        raw = file.read_bytes() if file.is_file() else b""
    except (OSError, RuntimeError):
        return ()
    # A slip elsewhere in the file must not stop the recalls of someone who has no extensions.
    return _read(raw, str(file)) if TABLE.encode() in raw.replace(b"\0", b"") else ()


@lru_cache(maxsize=1)
def _read(raw: bytes, file: str) -> tuple[Extension, ...]:
    tables = read_toml(BytesIO(raw), file).get(TABLE, {})
    if not isinstance(tables, dict) or not all(isinstance(it, dict) for it in tables.values()):
        raise ValidationError(
            f"{TABLE} in {file} holds more than tables: write each as [{TABLE}.NAME]."
        )
    return tuple(filter(None, (_extension(name, it, file) for name, it in tables.items())))


def _extension(name: str, table: dict[str, Any], file: str) -> Extension | None:
    on, on_error, most = (table.get(key, default) for key, default in _DEFAULTS.items())
    for key, sound, wanted in (
        ("enabled", isinstance(on, bool), "true or false"),
        ("on_error", on_error in ("open", "closed"), '"open" or "closed"'),
        ("candidates", type(most) is int and 1 <= most <= MOST_RESULTS, f"1 to {MOST_RESULTS}"),
    ):
        if not sound:
            raise ValidationError(f"{TABLE}.{name}.{key} in {file} is not valid: give {wanted}.")
    settings = {key: value for key, value in table.items() if key not in _DEFAULTS}
    return Extension(name, on_error == "closed", most, settings) if on else None
