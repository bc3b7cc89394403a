"""The manual is run, so that it cannot drift from the product."""

import os
import re
import shlex
import subprocess
import sys
from importlib.metadata import version
from pathlib import Path

import pytest

from tests.reference import reference
from tests.support import CHECKOUT, PROGRAM, cli

PAGES = sorted(
    page.relative_to(CHECKOUT).as_posix()
    for pattern in ("*.md", "docs/**/*.md", "adr/*.md")
    for page in CHECKOUT.glob(pattern)
)
FENCE = re.compile(r"^```(\w*)\n(.*?)^```$", re.MULTILINE | re.DOTALL)
RELATIVE_LINK = re.compile(r"\]\((?!\w+:)([^)\s]+)\)")
ID_OR_DATE = re.compile(r"\b[0-9a-f]{6,12}\b|\b\d{4}-\d\d-\d\d\b")


def read(page):
    return (CHECKOUT / page).read_text(encoding="utf-8")


def blocks(page, language):
    return [code for kind, code in FENCE.findall(read(page)) if kind == language]


def prose(page):
    return FENCE.sub("", read(page))


def anchors(page):
    headings = re.findall(r"^#+ (.+)$", prose(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", it.lower()).replace(" ", "-") for it in headings}


def resolves(page, link):
    name, _, anchor = link.partition("#")
    target = (CHECKOUT / page).parent / name if name else CHECKOUT / page
    return target.exists() and (not anchor or anchor in anchors(target))


def shows(shown, printed):
    """Whether output is as a page shows it, ids and dates aside. `...` stands for any lines."""
    lines = ID_OR_DATE.sub("#", shown).splitlines(keepends=True)
    pattern = "".join("(?:.*\n)*" if it == "...\n" else re.escape(it) for it in lines)
    return re.fullmatch(pattern, ID_OR_DATE.sub("#", printed)) is not None


def run_examples(page):
    """A page's Python blocks are one program, as they are for a reader who follows along."""
    program = "\n".join(blocks(page, "python"))
    done = subprocess.run(
        [sys.executable, "-c", program], capture_output=True, text=True, timeout=120
    )
    assert done.returncode == 0, done.stderr
    return done.stdout


@pytest.mark.skipif(
    f"typer=={version('typer')}\n" not in read("requirements-dev.txt"),
    reason="Each version of Typer lays out help in its own way.",
)
def test_the_command_reference_is_what_help_prints():
    assert read("docs/reference/cli.md") == reference(), "Run `make docs`."


@pytest.mark.parametrize("page", [page for page in PAGES if blocks(page, "python")])
def test_python_examples_run(page, repo):
    run_examples(page)


def test_the_readme_shows_the_warning_that_its_example_prints(repo):
    shown = blocks("README.md", "text")[1]

    assert shows(f"{shown}...\n", run_examples("README.md"))


def test_the_readme_opens_with_what_the_demo_prints():
    printed = cli("demo").stdout.replace(f"{Path(sys.executable).name} ", "python ")
    struggle, briefing = blocks("README.md", "console")[0], blocks("README.md", "text")[0]

    assert shows(f"...\n{struggle}...\n{briefing}...\n", printed)


def test_the_tour_prints_what_it_shows(monkeypatch):
    monkeypatch.setenv("PATH", str(Path(sys.executable).parent), prepend=os.pathsep)
    transcript = "".join(blocks("docs/start.md", "console"))
    steps = re.findall(r"^\$ (.+)\n((?:(?!\$ ).*\n)*)", transcript, re.MULTILINE)

    assert steps
    for command, shown in steps:
        line = re.sub("^provalume", lambda _: shlex.join(PROGRAM), command)
        done = subprocess.run(line, shell=True, capture_output=True, text=True, timeout=120)
        assert shows(shown, done.stdout), f"$ {command}\n{done.stdout}{done.stderr}"


def test_relative_links_resolve():
    links = [(page, link) for page in PAGES for link in RELATIVE_LINK.findall(prose(page))]

    assert links
    assert [(page, link) for page, link in links if not resolves(page, link)] == []
