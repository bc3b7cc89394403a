"""What a command loads, and that the quick parser changes nothing but that."""

import subprocess
import sys

import pytest

from provalume.cli import fast_path
from provalume.cli.app import dispatch

_LIBRARIES = {"sqlalchemy", "pydantic", "typer", "rich", "tree_sitter", "mcp", "yaml"}
_TYPER = {"typer", "pydantic"}  # Some of its releases convert values with pydantic.
# Some commands leave by `os._exit`, which calls no exit handler.
_SPY = (
    "import atexit, os, sys; os._exit = sys.exit; atexit.register(lambda: print(*sys.modules));"
    "import provalume.__main__"
)


@pytest.fixture(autouse=True)
def store(repo, monkeypatch):
    monkeypatch.chdir(repo.path)
    with repo.open() as pv:
        pv.record_fact(statement="Totals are in cents.")
        pv.record_fact(statement="Totals are rounded once.")


def loaded_by(*arguments):
    printed = subprocess.check_output([sys.executable, "-c", _SPY, *arguments], text=True).split()
    assert "provalume.cli.fast_path" in printed
    return set(printed)


@pytest.mark.parametrize("arguments", [["preflight", "-c", "pytest"], ["run", "--", "true"]])
def test_the_quick_commands_load_nothing_heavy(repo, arguments):
    with repo.open() as pv:
        pv.record_verification(command="pytest", passed=False, excerpt="KeyError: 'total'")

    loaded = loaded_by(*arguments)

    assert "provalume.journal.journal" in loaded
    assert not loaded & {*_LIBRARIES, "socket", "dataclasses"}


@pytest.mark.parametrize(
    ("arguments", "needed"),
    [
        (["recall", "totals", "-n", "3"], set()),
        (["brief"], set()),
        (["recall", "--trust", "verified"], _TYPER),
        (["fact", "Prices are net."], _TYPER),
    ],
)
def test_a_command_loads_only_the_libraries_that_it_uses(arguments, needed):
    assert loaded_by(*arguments) & _LIBRARIES <= needed


def test_the_version_is_printed_without_loading_the_library():
    assert not loaded_by("--version") & {*_LIBRARIES, "sqlite3", "provalume._project"}


@pytest.mark.parametrize(
    "line",
    [
        "--version",
        "recall",
        "recall totals",
        "recall --limit=1 totals --project shop",
        "recall totals -n 2 -n 1",
        "recall nothing --json --explain",
        "brief",
        "brief round --json the totals",
    ],
)
def test_the_quick_parser_gives_what_typer_gives(line, capsys):
    quick = fast_path.dispatch(line.split()), capsys.readouterr()

    assert quick == (dispatch(line.split()), capsys.readouterr())


@pytest.mark.parametrize(
    "line",
    ["recall a b", "recall -n 0", "recall a -n", "recall a -h", "brief --all", "brief -- -x"],
)
def test_mistakes_and_rare_options_are_left_to_typer(line):
    assert fast_path.dispatch(line.split()) is None
