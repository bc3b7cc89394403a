"""What a file held before setup, kept in the store's folder, where git never sees it."""

import json
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from blake3 import blake3

from provalume._project import ProjectLocation
from provalume.agents.setup import files
from provalume.errors import ProvalumeError
from provalume.model.events import mapping, number, text
from provalume.model.index_keys import key

_RECORD = "record.json"
_UNWIRED = "unwired"


class Backup(NamedTuple):
    client: str
    path: Path
    # The hash of what setup wrote, which shows whether anyone has changed the file since.
    written: str
    # The file without our entries. None if there was no file.
    unwired: bytes | None
    folders_made: int


def fingerprint(content: bytes | None) -> str:
    return "" if content is None else blake3(content).hexdigest()


def _home(location: ProjectLocation) -> Path:
    store = location.database.parent if location.database else location.root
    return files.real_path(store / "backups", store)


def _folder(location: ProjectLocation, path: Path) -> Path:
    return files.real_path(_home(location) / key(str(path)).hex()[:12], _home(location))


def find_backup(location: ProjectLocation, path: Path) -> Backup | None:
    return _read(_folder(location, path))


def all_backups(location: ProjectLocation) -> Iterator[Backup]:
    return filter(None, map(_read, sorted(_home(location).glob("*"))))


def _read(folder: Path) -> Backup | None:
    # Without a record our entries can still be taken out, so a damaged one is no error.
    with suppress(ProvalumeError, ValueError):
        said = mapping(json.loads(files.read(folder / _RECORD) or b""))
        unwired = files.read(folder / _UNWIRED)
        if said.get("unwired") == fingerprint(unwired):
            client, path, written = (text(said, it) for it in ("client", "path", "written"))
            return Backup(client, Path(path), written, unwired, number(said, "folders_made") or 0)
    return None


def keep_copy(location: ProjectLocation, path: Path, content: bytes) -> Path:
    """Each distinct version is kept, so a later run cannot overwrite the user's original."""
    copy = (
        _folder(location, path) / f"{path.stem.lstrip('.')}.{fingerprint(content)[:8]}{path.suffix}"
    )
    files.write(copy, content, new_mode=0o600)
    return copy


def remember(location: ProjectLocation, record: Backup) -> None:
    folder = _folder(location, record.path)
    said = record._asdict() | {"path": str(record.path), "unwired": fingerprint(record.unwired)}
    if record.unwired is None:
        (folder / _UNWIRED).unlink(missing_ok=True)
    else:
        files.write(folder / _UNWIRED, record.unwired, new_mode=0o600)
    files.write(folder / _RECORD, json.dumps(said, indent=2).encode(), new_mode=0o600)


def forget(location: ProjectLocation, path: Path) -> None:
    for name in (_RECORD, _UNWIRED):
        (_folder(location, path) / name).unlink(missing_ok=True)
