import pytest

from provalume.text.shell import read_line
from provalume.text.shell.powershell import as_bash


@pytest.mark.parametrize(
    ("line", "bash"),
    [
        (r"pytest tests\unit -q", "pytest tests/unit -q"),
        ("$env:CI = '1'; npm.cmd test", "export CI=1; npm test"),
        (r"Set-Location -Path web; .\gradlew.bat test", "cd web; ./gradlew test"),
        (r'& "C:\Program Files\Go\go" vet', "'C:/Program Files/Go/go' vet"),
        ("pytest 2>&1 | Select-Object -Last 20", "pytest 2>&1 | tail"),
        ("cd web && npm test 2>$null", "cd web && npm test 2>/dev/null"),
        (r'rg "a\.b" src', r"rg 'a\.b' src"),
    ],
)
def test_a_simple_line_is_spelt_as_bash(line, bash):
    assert as_bash(line) == bash


@pytest.mark.parametrize(
    "line",
    [
        "if ($ready) { make }",
        "Remove-Item -Recurse build; make",
        'make "$target"',
        "make > build.log",
        "make &",
        "Write-Host 'it''s'",
        "make | ForEach-Object Trim",
        "$env:CI='1';" * 1_000,
    ],
    ids=lambda line: line[:30],
)
def test_anything_more_is_not_guessed_at(line):
    assert as_bash(line) is None


def test_a_line_that_only_powershell_would_take_is_the_same_work_as_in_bash():
    ours, theirs = (read_line(it) for it in ("cd web; ./check", r"Set-Location web; .\check.cmd"))

    assert theirs.parts[-1].key == ours.parts[-1].key
