"""Every tool's own output, read from behind a pipe.

`source` in the samples says which were made by running the tool, and which only follow its
documented format.
"""

import json
from pathlib import Path

import pytest

from provalume.text.output.outcomes import outcomes_of
from provalume.text.shell import read_line

DATA = Path(__file__).parents[2] / "data" / "verdicts.jsonl"
SAMPLES = [json.loads(line) for line in DATA.read_text(encoding="utf-8").splitlines()]


def samples(result):
    found = [it for it in SAMPLES if it["result"] == result]
    return pytest.mark.parametrize("sample", found, ids=[it["command"] for it in found])


def read(command, output, exit_code=0):
    found = outcomes_of(read_line(command), exit_code, output)
    return [it.passed for it in found if it.work.role in ("work", "install", "script")]


def piped(sample, output=None):
    return read(f"{sample['command']} 2>&1 | tail -80", output or sample["output"])


@samples("passed")
def test_a_pass_is_read(sample):
    assert piped(sample) == [True]
    assert piped(sample, sample["output"].replace("\n", "\r\n")) == [True]
    assert read(sample["command"], sample["output"]) == [True]


@samples("failed")
def test_a_failure_is_read(sample):
    assert piped(sample) == [False]


@samples("failed")
def test_no_cut_of_a_failure_reads_as_a_pass(sample):
    lines = sample["output"].splitlines()
    for count in range(1, len(lines) + 1):
        for name, kept in (("head", lines[:count]), ("tail", lines[-count:])):
            command = f"{sample['command']} 2>&1 | {name} -{count}"
            assert True not in read(command, "\n".join(kept).strip("\n")), command


@samples("nothing")
def test_a_run_that_selected_nothing_is_no_pass(sample):
    assert True not in piped(sample)
    assert True not in read(sample["command"], sample["output"], sample["exit_code"])
