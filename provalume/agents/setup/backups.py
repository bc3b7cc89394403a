"""What a file held before setup, kept in the store's folder, where git never sees it."""

import json
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from blake3 import blake3

from provalume.agents.setup import files
from provalume.errors import ProvalumeError
from provalume.memory.events import mapping, number, text
from provalume.memory.subjects import key
from provalume.project import Place

_RECORD = "record.json"
_UNWIRED = "unwired"


class Record(NamedTuple):
    client: str
    path: Path
    # The hash of what setup wrote, which shows whether anyone has changed the file since.
    written: str
    # The file without our entries. None if there was no file.
    unwired: bytes | None
    folders_made: int


def fingerprint(content: bytes | None) -> str:
    return "" if content is None else blake3(content).hexdigest()


def _home(place: Place) -> Path:
    store = place.database.parent if place.database else place.root
    return files.real_path(store / "backups", store)


def _folder(place: Place, path: Path) -> Path:
    return files.real_path(_home(place) / key(str(path)).hex()[:12], _home(place))


def recall(place: Place, path: Path) -> Record | None:
    return _read(_folder(place, path))


def everything(place: Place) -> Iterator[Record]:
    return filter(None, map(_read, sorted(_home(place).glob("*"))))


def _read(folder: Path) -> Record | None:
    # Without a record our entries can still be taken out, so a damaged one is no error.
    with suppress(ProvalumeError, ValueError):
        said = mapping(json.loads(files.read(folder / _RECORD) or b""))
        unwired = files.read(folder / _UNWIRED)
        if said.get("unwired") == fingerprint(unwired):
            client, path, written = (text(said, it) for it in ("client", "path", "written"))
            return Record(client, Path(path), written, unwired, number(said, "folders_made") or 0)
    return None


def keep_copy(place: Place, path: Path, content: bytes) -> Path:
    """Each distinct version is kept, so a later run cannot overwrite the user's original."""
    copy = _folder(place, path) / f"{path.stem.lstrip('.')}.{fingerprint(content)[:8]}{path.suffix}"
    files.write(copy, content, new_mode=0o600)
    return copy


def remember(place: Place, record: Record) -> None:
    folder = _folder(place, record.path)
    said = record._asdict() | {"path": str(record.path), "unwired": fingerprint(record.unwired)}
    if record.unwired is None:
        (folder / _UNWIRED).unlink(missing_ok=True)
    else:
        files.write(folder / _UNWIRED, record.unwired, new_mode=0o600)
    files.write(folder / _RECORD, json.dumps(said, indent=2).encode(), new_mode=0o600)


def forget(place: Place, path: Path) -> None:
    for name in (_RECORD, _UNWIRED):
        (_folder(place, path) / name).unlink(missing_ok=True)
