"""Generates docs/reference/cli.md from `--help`. `make docs` runs this."""

import io
import re
from collections.abc import Iterator
from contextlib import redirect_stdout

from typer.main import get_command

from provalume.cli.app import build_app

APP = build_app()
WIDTH = 96
INTRODUCTION = """\
# Command line

Generated from `--help` by `make docs`. Exit codes are in [Settings](settings.md#exit-codes).

Every command takes `--help`. These options are described here, and only named below:

| Option | Effect |
| --- | --- |
"""
COMMON = {
    "--db FILE": "Use this store, not the project's own.",
    "--project NAME": "The project's label.",
    "--json": "Print JSON.",
}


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


def section(path: tuple[str, ...]) -> str:
    """A command's help, with the options that most commands share only named."""
    text, common = re.sub(r"\n  -h, --help .*", "", help_of(path)), []
    for option, effect in COMMON.items():
        text, found = re.subn(rf"\n  {option} +{re.escape(effect)}(?=\n|$)", "", text)
        common += [f"`{option.split()[0]}`"] * found
    text = text.removesuffix("\n\nOptions:")
    also = f"\nTakes {', '.join(common)}.\n" if common else ""
    return f"## {' '.join(path) or 'provalume'}\n\n```text\n{text}\n```\n{also}"


def reference() -> str:
    table = "".join(f"| `{option}` | {effect} |\n" for option, effect in COMMON.items())
    return "\n".join([INTRODUCTION + table, *map(section, paths(get_command(APP)))])


if __name__ == "__main__":
    print(reference(), end="")
