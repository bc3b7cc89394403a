"""`provalume report`: the memory as one page."""

import os
from pathlib import Path
from typing import Annotated

from typer import Option

from provalume._project import output_path
from provalume.agents.setup import files
from provalume.cli.shared.exits import print_json
from provalume.cli.shared.options import AsJson, Db, Label, Scopes
from provalume.cli.shared.stores import open_store
from provalume.cli.shared.terminal import progress, show
from provalume.errors import ValidationError
from provalume.model.sentences import counted
from provalume.overview.overview import Overview, overview
from provalume.overview.selection import MOST_MEMORIES
from provalume.report.page import SIGNATURE, render


def report(
    out: Annotated[str, Option(metavar="FILE", help="The page to write.")],
    scopes: Scopes = None,
    private: Annotated[
        bool, Option("--include-private", help="Also drafts that have not been shared.")
    ] = False,
    every: Annotated[
        bool, Option("--all", help=f"Every memory, also beyond the newest {MOST_MEMORIES:,}.")
    ] = False,
    db: Db = None,
    project: Label = None,
    as_json: AsJson = False,
) -> None:
    """Write the memories and their evidence as one self-contained web page.

    Example: provalume report --out memory.html
    """
    path = destination(out)
    with open_store(db, project, missing="refuse") as found, progress("Reading memories") as tick:
        most = None if every else MOST_MEMORIES
        seen = overview(found, scopes=scopes or (), private=private, most=most, tick=tick)
    write(path, seen, owner_only=private)
    count, left_out, older = len(seen.entries), seen.private_left_out, seen.older_left_out
    if as_json:
        said = {"path": str(path), "memories": count, "private_left_out": left_out}
        print_json(said | ({"older_left_out": older} if older else {}))
        return
    show(f"Wrote {path}, with {count:,} {'memory' if count == 1 else 'memories'}.")
    if older:
        show(f"Left out {older:,} older {'memory' if older == 1 else 'memories'}: see --all.")
    if left_out:
        show(f"Left out {counted(left_out, 'private draft')}: see --include-private.", "dim")
    elif private:
        show("It includes what has not been shared with the team.", "dim")


def destination(typed: str) -> Path:
    """Where a page may go. A slip must not replace a source file, or the store."""
    try:
        path = Path(os.path.realpath(output_path(typed)))
        if path.exists() and not path.is_file():
            raise ValidationError(f"{path} is not a file: name one, such as memory.html.")
        if path.exists() and path.suffix.lower() not in (".html", ".htm"):
            with path.open("rb") as file:
                start = file.read(2048)
            if start and SIGNATURE not in start:
                raise ValidationError(f"{path} exists, and is not a page: name another file.")
        files.require_replaceable(path)
    except (OSError, RuntimeError, ValueError) as error:
        raise _unwritable(typed, error) from None
    return path


def write(path: Path, seen: Overview, *, owner_only: bool) -> None:
    try:
        files.write(path, render(seen), new_mode=0o600 if owner_only else 0o666)
    except OSError as error:
        raise _unwritable(str(path), error) from None


def _unwritable(name: str, error: Exception) -> ValidationError:
    cause = getattr(error, "strerror", None) or error
    return ValidationError(f"Cannot write {name} ({cause}): name another file.")
