"""Generates docs/reference/cli.md from `--help`. `make docs` runs this."""

import io
from collections.abc import Iterator
from contextlib import redirect_stdout

from typer.main import get_command

from provalume.cli.app import build_app

APP = build_app()
WIDTH = 96
INTRODUCTION = """\
# Command line

Generated from `--help` by `make docs`. Exit codes are in [Settings](settings.md#exit-codes).
"""


def paths(command, path: tuple[str, ...] = ()) -> Iterator[tuple[str, ...]]:
    """The words that lead to each listed command, in the order of `--help`."""
    yield path
    for name, child in getattr(command, "commands", {}).items():
        if not child.hidden:
            yield from paths(child, (*path, name))


def help_of(path: tuple[str, ...]) -> str:
    with redirect_stdout(io.StringIO()) as printed:
        # A fixed width, so that the page does not depend on the terminal that made it.
        APP([*path, "--help"], prog_name="provalume", standalone_mode=False, terminal_width=WIDTH)
    return "\n".join(line.rstrip() for line in printed.getvalue().strip().splitlines())


def reference() -> str:
    sections = (
        f"## {' '.join(path) or 'provalume'}\n\n```text\n{help_of(path)}\n```\n"
        for path in paths(get_command(APP))
    )
    return "\n".join([INTRODUCTION, *sections])


if __name__ == "__main__":
    print(reference(), end="")
