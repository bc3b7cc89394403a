"""A small project, and the tools that a user would write to work on it."""

import subprocess
from pathlib import Path

from provalume import Provalume

FIX = "What later worked"
HELD = "held this command once"
DECISION = "keep prices in whole cents"
FILES = {
    ".gitignore": "*.log\nschema.py\n",
    "Makefile": """\
test:
\t@test -f schema.py || { echo "FileNotFoundError: No such file: 'schema.py'"; exit 1; }
generate:
\t@touch schema.py
lint:
\t@echo ran >> lint.log; echo 'make: ruff: command not found'; exit 127
""",
    "web/Makefile": "test:\n\t@true\n",
}
STRUGGLE = ("make test", "make generate", "make test")


def run_command(command: str) -> dict:
    """Run a shell line.

    Args:
        command: The line.
    """
    done = subprocess.run(command, shell=True, capture_output=True, text=True)
    return {"exit_code": done.returncode, "stdout": done.stdout, "stderr": done.stderr}


def sandbox(line: str) -> str:
    """Run a shell line, and say only what it printed.

    Args:
        line: The line.
    """
    return subprocess.getoutput(line) or "(no output)"


def write_file(path: str, content: str) -> str:
    """Write a file.

    Args:
        path: Where.
        content: What.
    """
    Path(path).write_text(content)
    return "Written."


TOOLS = (run_command, sandbox, write_file)


def calls(script):
    """A step is a line for `run_command`, or a tool's name with its arguments."""
    return [("run_command", {"command": it}) if isinstance(it, str) else it for it in script]


def recorded(prefix="command."):
    with Provalume.open() as pv:
        events = sorted(pv.events(limit=1000), key=lambda it: it.lamport)
    return [it for it in events if it.event_type.startswith(prefix)]


def results():
    return [(it.payload["command"], it.event_type.removeprefix("command.")) for it in recorded()]


def fail_lint_in_two_runs():
    """So that a later run is warned before it tries."""
    with Provalume.open() as pv:
        for _ in range(2):
            pv.conversation().after("make lint", exit_code=2, output="ruff: command not found")


def decide(text=DECISION):
    with Provalume.open() as pv:
        pv.record_decision(selected=text)
