"""`import`: tell what a folder holds, and hand it to the reader for that."""

from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from provalume._project import Project
from provalume.errors import InterchangeError, SignatureError, ValidationError
from provalume.journal.progress import Progress, no_progress
from provalume.sync.scrubber import scrub, taking_turns
from provalume.transfer.from_fava.files import trails_of
from provalume.transfer.from_fava.migration import import_fava
from provalume.transfer.from_v01.files import is_v01_export
from provalume.transfer.from_v01.migration import import_v01
from provalume.transfer.import_result import ImportOptions, ImportResult
from provalume.transfer.manifest import MANIFEST
from provalume.transfer.markdown.folder import holds_pages
from provalume.transfer.markdown.page_import import import_pages
from provalume.transfer.restore import restore

_Reader = Callable[[Project, Path, ImportOptions, Progress], ImportResult]


class _Rehearsed(Exception):
    """Ends the transaction of a dry run, so that all of it is undone."""


def import_records(
    project: Project, path: Path, options: ImportOptions, progress: Progress = no_progress
) -> ImportResult:
    """Import a folder or a file in any format that we read.

    Importing the same records again adds nothing, so an interrupted import can be run again.
    """
    if options.apply:
        with taking_turns(project):
            result = _read(project, path, options, progress)
            result.notes += scrub(project)
        return result
    with suppress(_Rehearsed), project.journal.writing():
        result = _read(project, path, options, progress)
        raise _Rehearsed
    return result


def existing_path(typed: Path) -> Path:
    if not (path := typed.expanduser()).exists():
        raise InterchangeError(f"There is no {path}: check the path.")
    return path


def holds_records(path: Path) -> bool:
    with suppress(OSError):
        return _reader_for(path) is not None
    # Importing will name what cannot be read.
    return True


def _reader_for(path: Path) -> _Reader | None:
    if (path / MANIFEST).is_file():
        return restore
    if is_v01_export(path):
        return import_v01
    if trails_of(path):
        return import_fava
    return import_pages if holds_pages(path) else None


def _read(project: Project, path: Path, options: ImportOptions, progress: Progress) -> ImportResult:
    try:
        path = existing_path(path)
        if (reader := _reader_for(path)) is None:
            raise InterchangeError(
                f"{path} holds nothing to import: give the folder of an export, or a FAVA Trails"
                " data repository."
            )
        if options.require_signature and reader is not restore:
            raise SignatureError(
                f"{path} is refused, as only this release's JSON exports have a signature to check."
            )
        return reader(project, path, options, progress)
    except OSError as error:
        name = error.filename or path
        raise ValidationError(f"Cannot read {name} ({error.strerror}): check it.") from None
