"""The folder of a Markdown export, and which of its files are records."""

from collections.abc import Iterable, Iterator
from fnmatch import fnmatchcase
from glob import escape
from pathlib import Path

from provalume.text.plain_text import clean
from provalume.transfer.front_matter import markdown_files

MARKER = ".provalume-records"
_EXPLANATION = """\
# This folder holds Provalume's records as Markdown.
# `provalume import` reads each .md file in it, except those that match a line below.
"""


def root_of(path: Path) -> Path | None:
    """The export that a file or a folder is part of."""
    whole = path.absolute()
    return next((it for it in (whole, *whole.parents) if (it / MARKER).is_file()), None)


def holds_pages(path: Path) -> bool:
    if path.is_dir():
        return root_of(path) is not None
    return path.suffix.lower() == ".md" and path.is_file()


def pages_in(path: Path) -> Iterator[tuple[str, Path]]:
    """Each page at or under a path, with its name within the export."""
    root = root_of(path) or path.absolute().parent
    if not path.is_dir():
        yield path.absolute().relative_to(root).as_posix(), path
        return
    lines = map(str.strip, clean((root / MARKER).read_bytes()).splitlines())
    ignored = [it for it in lines if it and not it.startswith("#")]
    for file in markdown_files(path.absolute()):
        name = file.relative_to(root).as_posix()
        if not any(fnmatchcase(name, it) for it in ignored):
            yield name, file


def mark(folder: Path, others: Iterable[str]) -> None:
    """`others` were in the folder before its first export, and are no proposals."""
    names = sorted({"README.md", *(escape(it) for it in others if it.isprintable())})
    listing = "".join(f"{it}\n" for it in names)
    with (folder / MARKER).open("xb") as file:
        file.write((_EXPLANATION + listing).encode())
