"""Generated lines run in a real bash, with stubs that replay real output and its status."""

import json
import random
import re
import shutil
import subprocess
from collections import Counter
from pathlib import Path

import pytest

from provalume.text.output.outcomes import outcomes_of
from provalume.text.shell import read_line

pytestmark = pytest.mark.skipif(not shutil.which("bash"), reason="needs bash")

DATA = Path(__file__).parents[2] / "data" / "verdicts.jsonl"
# Each tool, and the lines of its output that go to standard error.
TO_STDERR = {
    "pytest -q --color=yes": "^$^",
    "pytest": "^$^",
    "python -m unittest": "",
    "go test ./...": r"^#|^c/",
    "go build ./...": "",
    "go vet ./...": "",
    "ruff check cart.py": "^$^",
    "jest j.test": "",
    "tsc --noEmit": "^$^",
    "cargo test": r"^error|^ +[A-Z]",
    "cargo build": "",
    "make test": "^make",
    "make check": "^make",
    "npm test": "^(?!>)",
    "npm run check": "^(?!>|error TS|  +[TP])",
    "npm run typecheck": "^$^",
    "bun run test": r"^\$|^error|ERROR",
    "turbo run test": "ERROR",
}
CRASH = 'Traceback (most recent call last):\n  File "run", line 1, in <module>\nOSError: no disk\n'
STUB = """
stub() {
  local line; echo $STEP >> ran
  while IFS= read -r line; do
    if [[ $line == 2* ]]; then echo "${line:1}" >&2; else echo "${line:1}"; fi
  done < $STEP.says
  return $(< $STEP.status)
}
for name in pytest python go ruff jest tsc cargo make npm bun turbo
do eval "$name() { stub; }"; done
"""
ENDINGS = (
    *("", " 2>&1", " 2>&1 | tail -20", " 2>&1 | tail -20", " 2>&1 | tail -3", " | tail -2"),
    *(" 2>&1 | head -3", " 2>&1 | head -60", " 2>&1 | head -9 | tail -3", " |& tail -6"),
    *(" 2>/dev/null | tail", " >/dev/null", " >/dev/null 2>&1", " 2>&1 | tee run.log | tail -8"),
    *(" 2>&1 | grep -E 'passed|^ok|OK|Ran'", " 2>&1 | grep -iv fail", " 2>&1 | grep -iE 'ok|fail'"),
    *(" >run.log 2>&1; tail -5 run.log", " >>old.log 2>&1; head -4 old.log", " 2>&1 | sort | tail"),
    *('; echo "exit: $?"', ' 2>&1 | tail -1; echo "exit: $?"', " && echo OK", " || true"),
    *(' 2>&1 | tail -1; echo "rc=${PIPESTATUS[0]}"', " >/dev/null 2>&1 && echo fine || echo broke"),
    *(" 2>&1 | tail -2 && echo fine", " >run.log 2>&1; rc=$?; tail -2 run.log; echo rc $rc"),
)
OTHERS = (
    *("echo ---", "echo '=== next ==='", "cat old.log", "cat run.log", "cat notes.txt", "false"),
    *("echo '3 passed in 0.1s'", "cd missing", "ls notes.txt", "set -e", "set -o pipefail", "true"),
)
GROUPS = ("{}", "{}", "{}", "{}", "{}", "( {} ) 2>&1 | tail -7", "( {} ) | head -12", "! {}")


def behaviours():
    found = {command: [] for command in TO_STDERR}
    for sample in map(json.loads, DATA.read_text(encoding="utf-8").splitlines()):
        if sample["command"] in found:
            errors = re.compile(TO_STDERR[sample["command"]])
            lines = sample["output"].splitlines()
            says = "".join(f"{2 if errors.search(it) else 1}{it}\n" for it in lines)
            found[sample["command"]].append((sample["exit_code"], says))
    return found


def generated(chance, folder, tools):
    """A line, and the status that each of its numbered steps has if it runs."""
    line, statuses = "", {}
    for step in range(chance.randint(1, 4)):
        line += chance.choice(["; ", "; ", "\n", " && ", " && ", " || "]) if line else ""
        if chance.random() < 0.25:
            line += chance.choice(OTHERS)
            continue
        command = chance.choice(list(tools))
        status, says = chance.choice(tools[command])
        if chance.random() < 0.1 and not command.startswith(("make", "bun")):
            status, says = 1, "".join(f"2{it}\n" for it in CRASH.splitlines())
        (folder / f"{step}.says").write_text(says, encoding="utf-8")
        (folder / f"{step}.status").write_text(str(status))
        statuses[step] = status
        line += f"STEP={step} {command}{chance.choice(ENDINGS)}"
    return chance.choice(GROUPS).format(line), statuses


def run(line, folder):
    green = "ok  \texample.test/shop\t0.1s\nRan 2 tests in 0.1s\n\nOK\n12 passed in 0.31s\n"
    for name in ("old.log", "run.log", "notes.txt"):
        (folder / name).write_text(green)
    (folder / "ran").write_text("")
    done = subprocess.run(
        [shutil.which("bash"), "-c", STUB + line],
        cwd=folder,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        encoding="utf-8",
        check=False,
    )
    return done.returncode, done.stdout.strip("\n"), (folder / "ran").read_text().split()


def test_no_pass_is_given_to_a_step_that_failed_or_never_ran(tmp_path):
    chance, tools, read = random.Random(0), behaviours(), Counter()
    for _ in range(200):
        line, statuses = generated(chance, tmp_path, tools)
        exit_code, output, ran = run(line, tmp_path)
        for outcome in outcomes_of(read_line(line), exit_code, output):
            if outcome.passed and (step := re.search(r"STEP=(\d)", outcome.work.text)):
                assert step[1] in ran, (line, output)
                assert statuses[int(step[1])] == 0, (line, output)
                read[outcome.known_by] += 1
    assert all(read[way] for way in ("summary", "status", "silence", "next step"))
