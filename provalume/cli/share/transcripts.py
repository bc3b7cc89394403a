"""The side of `import` that reads agent clients' transcripts."""

from pathlib import Path
from typing import TYPE_CHECKING

from provalume._project import Project
from provalume.cli.ask.brief import show_preview
from provalume.cli.shared.exits import OK, UNUSABLE, note, print_json
from provalume.cli.shared.terminal import progress, show
from provalume.model.sentences import counted

if TYPE_CHECKING:
    from provalume.agents.transcripts.importer import ImportReport


def holds_transcripts(path: Path) -> bool:
    """Whether `path` is an agent client's transcript, or a folder with one in it."""
    from provalume.agents.transcripts import importer

    return importer.holds_transcripts(path)


def import_transcripts(project: Project, path: Path | None, *, dry_run: bool, as_json: bool) -> int:
    """With no `path`, look in the clients' usual folders."""
    from provalume.agents.transcripts.discovery import usual_folders
    from provalume.agents.transcripts.importer import import_from

    places = [path] if path else usual_folders()
    with progress("Reading tool calls") as tick:
        report = import_from(project, places, dry_run=dry_run, tick=tick)
    if as_json:
        print_json(report)
    elif report.transcripts:
        _show(report)
        if not dry_run:
            show_preview(project)
    if files := report.unreadable_files:
        remedy = "check its owner, and that it is whole"
        note(f"{counted(len(files), 'file')} could not be read, such as {files[0]}: {remedy}.")
    if report.transcripts:
        return OK
    others = f" ({report.other_projects:,} of other projects)" if report.other_projects else ""
    remedy = "run this in the folder where they began" if path else "name their folder as PATH"
    note(f"No transcripts of this project in {', '.join(map(str, places))}{others}: {remedy}.")
    return UNUSABLE


def _show(report: "ImportReport") -> None:
    read = counted(report.transcripts, "transcript")
    if report.events:
        show(
            f"{'Would import' if report.dry_run else 'Imported'} {counted(report.events, 'event')}"
            f" from {read}: {report.failures:,} failed, {report.passes:,} passed,"
            f" {report.fixes:,} of those after a failure."
        )
    else:
        show(f"Nothing new in {read}.")
    left_out = [
        (report.already_known, "tool call", "already known"),
        (report.excluded, "command", "excluded by the settings"),
        (report.unreadable_lines, "line", "that could not be read"),
        (report.other_projects, "transcript", "of other projects"),
    ]
    if named := [f"{counted(count, noun)} {why}" for count, noun, why in left_out if count]:
        show(f"Left out: {', '.join(named)}.", "dim")
