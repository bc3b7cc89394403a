"""Printing for people. Stored text is only ever plain text here, never markup."""

import os
import re
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING

from provalume.model.labels import DIGEST_BANNER, inert
from provalume.text.plain_text import clean, one_line

if TYPE_CHECKING:
    from rich.console import Console

# With one of these, Rich may write styles to what is no terminal.
_FORCING = ("FORCE_COLOR", "TTY_COMPATIBLE")
_COLOURS = {
    "quarantined": "red",
    "observed": "yellow",
    "verified": "cyan",
    "reviewed": "blue",
    "integrated": "green",
    "invalidated": "dim",
    "superseded": "dim",
    "rejected": "dim",
    "refused": "red",
    "landed": "green",
    "reverted": "red",
    "uncertain": "yellow",
    "abandoned": "dim",
    "passed": "green",
    "ok": "green",
    "failed": "red",
    "error": "red",
    "warning": "yellow",
}
# Anchored at the start of a line, where stored text never stands.
_STYLES = {
    rf"^{re.escape(DIGEST_BANNER)}$": "dim",
    r"^(Evidence|Trust)$|^This failed .*|^Likely to fail.*": "bold",
    r"^Note: .*": "yellow",
    **{rf"^\[{word}[^\]\n]*\]|^  {word} ": colour for word, colour in _COLOURS.items()},
}


def console() -> "Console":
    from rich.console import Console

    return Console(markup=False, highlight=False, emoji=False, soft_wrap=True)


def _plain(text: str) -> str:
    """In a GitHub Actions log, a line that starts with `::` is a command."""
    return re.sub(r"(?m)^([^\S\n]*):(?=:)", r"\1: ", inert(clean(text)))


def _is_unstyled() -> bool:
    """Whether Rich, which is slow to load, would add nothing but to expand tabs."""
    return not (sys.stdout and sys.stdout.isatty()) and not any(it in os.environ for it in _FORCING)


def show(text: str, style: str = "") -> None:
    said = _plain(text)
    if _is_unstyled() and "\t" not in said:
        print(said, flush=True)
        return
    from rich.text import Text

    styled = Text(said, style=style)
    for pattern, colour in _STYLES.items():
        styled.highlight_regex(f"(?m){pattern}", colour)
    console().print(styled)


def show_table(rows: Sequence[Sequence[str]], header: Sequence[str] = ()) -> None:
    """Aligned columns. On a terminal a listing's last column is cut to fit."""
    if not rows and not header:
        return
    from rich.text import Text

    out = console()
    cells = [[one_line(_plain(cell)) for cell in row] for row in (header, *rows) if row]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    for index, row in enumerate(cells):
        line = Text(style="bold" if header and index == 0 else "")
        for cell, width in zip(row[:-1], widths, strict=False):
            line.append(cell.ljust(width + 2), _COLOURS.get(cell.partition(",")[0]))
        line.append(row[-1])
        if header and out.is_terminal:
            line.truncate(out.width, overflow="ellipsis")
        out.print(line)


def is_interactive() -> bool:
    return all(stream and stream.isatty() for stream in (sys.stdin, sys.stdout))


def ask(question: str) -> str | None:
    """A line from the terminal, or None when its input has ended."""
    print(question, end="", flush=True)
    line = sys.stdin.readline()
    if not line:
        print()
    return line.strip() if line else None


@contextmanager
def progress(doing: str) -> Iterator[Callable[[], None]]:
    """A callback to call once per event. It shows a count while stderr is a terminal."""
    if not sys.stderr.isatty():
        yield lambda: None
        return
    from rich.console import Console
    from rich.progress import Progress, SpinnerColumn, TextColumn

    columns = SpinnerColumn(), TextColumn("{task.description} {task.completed:,.0f}")
    with Progress(*columns, console=Console(stderr=True), transient=True) as display:
        task = display.add_task(doing, total=None)
        yield lambda: display.advance(task)
