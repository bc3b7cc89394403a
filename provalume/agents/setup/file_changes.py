"""Making a plan's changes: all of them or none, each after its backup."""

from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from provalume._project import ProjectLocation
from provalume.agents.setup import backups, files
from provalume.agents.setup.plan import FileChange, plan_removal
from provalume.errors import ValidationError


def check(changes: Sequence[FileChange]) -> None:
    for change in changes:
        if change.action != "unchanged":
            files.require_replaceable(change.file.real)


def apply(
    location: ProjectLocation, changes: Sequence[FileChange], *, removing: bool
) -> dict[Path, Path]:
    """Returns the backup of each file that had one made."""
    due = [it for it in changes if it.action != "unchanged"]
    # Worked out first, because the first write makes the folder that the second would have made.
    records = [_record(location, change) for change in due]
    done: list[tuple[FileChange, backups.Backup]] = []
    copies = {}
    try:
        for change, record in zip(due, records, strict=True):
            file = change.file
            if files.read(file.real) != file.raw:
                raise ValidationError(f"{file.path} changed while setup ran: run it again.")
            # Removal must not bring a deleted store's folder back.
            if file.raw is not None and location.has_store:
                copies[file.path] = backups.keep_copy(location, file.real, file.raw)
            _set(file.real, change.after, record.folders_made)
            done.append((change, record))
        for change, record in done:
            backups.forget(location, change.file.real) if removing else backups.remember(
                location, record
            )
    except BaseException as error:
        for change, record in reversed(done):
            with suppress(OSError):
                _set(change.file.real, change.file.raw, record.folders_made)
        if isinstance(error, OSError):
            where = error.filename2 or error.filename or file.path
            raise ValidationError(
                f"Cannot write {where} ({error.strerror}): mend that, and run setup again."
            ) from None
        raise
    return copies


def _record(location: ProjectLocation, change: FileChange) -> backups.Backup:
    file = change.file
    earlier = backups.find_backup(location, file.real)
    made = files.missing_folders(file.real) or (earlier.folders_made if earlier else 0)
    written, unwired = backups.fingerprint(change.after), plan_removal(location, file).after
    return backups.Backup(file.target.name, file.real, written, unwired, made)


def _set(path: Path, content: bytes | None, folders_made: int) -> None:
    if content is None:
        files.delete(path, folders_made)
    else:
        files.write(path, content)
