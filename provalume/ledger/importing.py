"""`import`: tell what a folder holds, and hand it to the reader for that."""

from contextlib import suppress
from pathlib import Path

from provalume.audit.replay import Progress, quietly
from provalume.errors import InterchangeError, ValidationError
from provalume.ledger.arrivals import ImportResult, Options
from provalume.ledger.manifest import MANIFEST
from provalume.ledger.restoring import restore
from provalume.ledger.scrubbing import scrub, taking_turns
from provalume.project import Project


class _Rehearsed(Exception):
    """Ends the transaction of a dry run, so that all of it is undone."""


def import_records(
    project: Project, path: Path, options: Options, progress: Progress = quietly
) -> ImportResult:
    """Importing the same records again adds nothing, so an interrupted import can be run again."""
    if options.apply:
        with taking_turns(project):
            result = _read(project, path, options, progress)
            result.notes += scrub(project)
        return result
    with suppress(_Rehearsed), project.journal.writing():
        result = _read(project, path, options, progress)
        raise _Rehearsed
    return result


def holds_records(path: Path) -> bool:
    return (path / MANIFEST).is_file()


def _read(project: Project, path: Path, options: Options, progress: Progress) -> ImportResult:
    try:
        if not path.exists():
            raise InterchangeError(f"There is no {path}: check the path.")
        if (path / MANIFEST).is_file():
            return restore(project, path, options, progress)
    except OSError as error:
        name = error.filename or path
        raise ValidationError(f"Cannot read {name} ({error.strerror}): check it.") from None
    raise InterchangeError(f"{path} holds nothing to import: give the folder of an export.")
