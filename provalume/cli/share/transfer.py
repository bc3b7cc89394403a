"""`provalume export`, `import` and `replay`."""

from collections.abc import Sequence
from enum import StrEnum
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from provalume._project import Project
from provalume.audit.replay import rebuild
from provalume.cli.govern.trust import operator_only
from provalume.cli.shared.exits import FAILED, OK, note, print_json
from provalume.cli.shared.options import AsJson, Db, Label
from provalume.cli.shared.stores import open_store
from provalume.cli.shared.terminal import progress, show
from provalume.errors import ValidationError
from provalume.model.sentences import counted, listed
from provalume.transfer.import_result import ImportOptions, ImportResult, Issue

_MOST_SHOWN = 20

AsOwn = Annotated[
    bool, Option("--as-own", help="Vouch for the records, so that they keep their trust.")
]
Foreign = Annotated[
    bool, Option("--allow-foreign-project", help="Take records from another project.")
]


class Format(StrEnum):
    JSONL = "jsonl"
    MARKDOWN = "markdown"


def export(
    out: Annotated[Path, Option("--out", "-o", metavar="DIR", help="The folder to write to.")],
    form: Annotated[
        Format, Option("--format", help="A backup, or shared records to read and edit.")
    ] = Format.JSONL,
    sign: Annotated[bool, Option("--sign", help="Sign it with the store's SSH key.")] = False,
    db: Db = None,
    project: Label = None,
    as_json: AsJson = False,
) -> int:
    """Write a complete backup as JSON lines, or the shared records as Markdown.

    Example: provalume export --out backup --sign
    """
    from provalume.transfer.export import export as export_store

    if form is Format.MARKDOWN and sign:
        raise ValidationError("Markdown carries no trust, so it is not signed: leave out --sign.")
    with open_store(db, project, missing="refuse") as found:
        if form is Format.MARKDOWN:
            return _export_pages(found, out, as_json=as_json)
        with progress("Exporting events") as tick:
            done = export_store(found, out, signer=sign, progress=tick)
    if as_json:
        print_json(done)
    else:
        memories = f"{done.memories:,} {'memory' if done.memories == 1 else 'memories'}"
        show(f"Exported {counted(done.events, 'event')} and {memories} to {done.directory}.")
    return OK


def _export_pages(project: Project, out: Path, *, as_json: bool) -> int:
    from provalume.transfer.markdown.page_export import export_pages

    with progress("Exporting records") as tick:
        done = export_pages(project, out, tick)
    if as_json:
        print_json(done)
    else:
        changes = f"{len(done.written):,} written, {len(done.removed):,} removed"
        show(f"Exported {counted(done.memories, 'record')} to {done.directory}: {changes}.")
        if done.restored:
            show(f"Note: undid edits that propose nothing in {listed(list(done.restored), 5)}.")
        _list("Left as it is", done.kept)
    return OK if done.ok else FAILED


def import_(
    path: Annotated[
        Path | None,
        Argument(metavar="[PATH]", help="What to import. Left out: this project's transcripts."),
    ] = None,
    as_own: AsOwn = False,
    foreign: Foreign = False,
    require_signature: Annotated[
        bool, Option("--require-signature", help="Refuse an export that no trusted key signed.")
    ] = False,
    quarantine_unknown: Annotated[
        bool, Option("--quarantine-unknown", help="Do not fail on records of a later format.")
    ] = False,
    dry_run: Annotated[bool, Option("--dry-run", help="Report, and store nothing.")] = False,
    db: Db = None,
    project: Label = None,
    as_json: AsJson = False,
) -> int:
    """Bring in an export, Markdown edits, a FAVA repository or transcripts, each only once.

    Example: provalume import backup --as-own
    """
    from provalume.cli.share.transcripts import holds_transcripts, import_transcripts
    from provalume.transfer.import_formats import holds_records

    options = ImportOptions(
        as_own, foreign, require_signature, quarantine_unknown, not dry_run, False
    )
    path = _usable(path, options) if path else None
    with open_store(db, project, missing="empty" if dry_run else "create") as found:
        if path is None or (not holds_records(path) and holds_transcripts(path)):
            return import_transcripts(found, path, dry_run=dry_run, as_json=as_json)
        result = _imported(found, path, options)
    if as_json:
        print_json(result)
    else:
        _show(result, "Would import" if dry_run else "Imported")
    return OK if result.ok else FAILED


def replay(
    path: Annotated[Path, Argument(metavar="DIR", help="An export.")],
    as_own: AsOwn = False,
    foreign: Foreign = False,
    db: Db = None,
    project: Label = None,
    as_json: AsJson = False,
) -> int:
    """Import an export, then derive every memory again from the journal.

    Example: provalume replay backup --db replayed.db
    """
    options = ImportOptions(as_own, foreign, keep_events=False)
    path = _usable(path, options)
    with open_store(db, project, missing="create") as found:
        result = _imported(found, path, options)
        with progress("Replaying events") as tick:
            stats = rebuild(found, check_only=False, progress=tick)
    if as_json:
        counts = {"rebuilt_from": stats.events_processed, "memories": stats.memories_written}
        print_json({"imported": result.accepted} | counts | result.as_dict())
    else:
        _show(result, "Imported")
        show(f"Derived every memory again from {counted(stats.events_processed, 'event')}.")
    return OK if result.ok else FAILED


def _usable(path: Path, options: ImportOptions) -> Path:
    """Checked before a store is opened, so that a slip creates none."""
    from provalume.transfer.import_formats import existing_path

    if options.as_own:
        operator_only("vouch for imported records")
    return existing_path(path)


def _imported(project: Project, path: Path, options: ImportOptions) -> ImportResult:
    from provalume.transfer.import_formats import import_records

    with progress("Importing records") as tick:
        return import_records(project, path, options, tick)


def _show(result: ImportResult, did: str) -> None:
    known = f"; {result.skipped_duplicates:,} already here" if result.skipped_duplicates else ""
    show(f"{did} {counted(result.accepted, 'event')}{known}.")
    for remark in result.notes:
        show(f"Note: {remark}")
    _list("Set aside", [*result.conflicts, *result.rejected, *result.quarantined])


def _list(heading: str, issues: Sequence[Issue]) -> None:
    for issue in issues[:_MOST_SHOWN]:
        note(f"{heading}: {issue}")
    if issues[_MOST_SHOWN:]:
        note(f"{heading}: {len(issues) - _MOST_SHOWN:,} more, which --json lists.")
