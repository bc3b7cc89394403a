import pytest

from provalume.text.shell import read_line
from provalume.text.shell.blame import blame

PYTEST = "FAILED t/test_a.py::t - assert 1 == 2\n=== 1 failed, 2 passed in 0.1s ==="
TRACE = 'Traceback (most recent call last):\n  File "/p/b.py", line 1, in <module>\nKeyError: 1'


def verdicts(command: str, exit_code: int | None, output: str = "", *, shown: bool = False) -> str:
    """Spell outcomes as `+passed` and `-failed`, with `?` after an uncertain one."""
    outcomes = blame(read_line(command), exit_code, output, failure_shown=shown)
    return ", ".join(
        f"{'+' if o.passed else '-'}{o.work.key}{'' if o.certain else '?'}" for o in outcomes
    )


@pytest.mark.parametrize(
    ("command", "expected"),
    [
        ("a && b > log 2>&1", "+a, +b"),
        ("a; b", "+b"),
        ("a && b 2>&1 | tail", "+a, +tail"),
        ("set -o pipefail; a | tail", "+a, +tail"),
        ("bash -eo pipefail -c 'a | b; c'", "+a, +b, +c"),
        ("set -o pipefail; sh -c 'a | b'", "+b"),
        ("set -e; a; b && c; d", "+a, +d"),
        ("set -e; set +e; a; b", "+set +e, +b"),
        ("(set -e; a; b) && c", "+b, +c"),
        ("a || exit 1; b", "+a, +b"),
        ("a || { echo no; exit 2; }", "+a"),
        ("a || b && c", "+c"),
        ("a || true", ""),
        ("a || exit 0; b", ""),
        ("trap 'exit 0' EXIT; a", ""),
        ("! a", ""),
        ("a &", ""),
        ("if a; then b; fi", ""),
        ("for x in 1 2; do a $x; done", ""),
        ("Invoke-Build | Out-Null", ""),
    ],
)
def test_exit_zero_proves_only_the_parts_that_it_depends_on(command, expected):
    assert verdicts(command, 0) == expected


@pytest.mark.parametrize("exit_code", [None, -9, 124, 130, 137, 143])
def test_an_unknown_or_interrupted_run_is_neither_pass_nor_certain_failure(exit_code):
    assert verdicts("pytest", exit_code) == ""
    assert verdicts("pytest", exit_code, PYTEST, shown=True) == "-pytest?"


@pytest.mark.parametrize(
    ("command", "output", "expected"),
    [
        ("a", "", "-a"),
        ("a; b", "", "-b"),
        ("a || b", "", "-b"),
        ("a || exit 1", "", "-a"),
        ("cd . && echo go && a", "go", "+cd ., +echo go, -a"),
        ("cd x && a", "bash: line 1: cd: x: No such file or directory", "-cd x"),
        ("rm x && a", "rm: cannot remove 'inner': No such file or directory", "+rm x, -a"),
        ("a && b", "something broke", ""),
        ("a && b", "bash: b: command not found", "+a, -b"),
        ("ruff check && pytest", PYTEST, "+ruff check, -pytest"),
        ("ruff check && pytest", "Found 2 errors.", "-ruff check"),
        ("python a.py && python b.py", TRACE, "+a.py, -b.py"),
        ("pytest u && pytest t/test_a.py", PYTEST, "+pytest u, -pytest t/test_a.py"),
        ("./ci.sh && pytest", PYTEST, "-pytest?"),
        ("make test && pytest", PYTEST + "\nmake: *** [test] Error 1", ""),
        ("a | tail", "", "-a"),
        ("pytest | grep FAILED", PYTEST, "-pytest"),
        ("pytest | grep FAILED", "", "-grep FAILED?"),
        ("test -f x && a", "", ""),
        ("a && ! b", "", ""),
    ],
)
def test_a_failing_line_blames_only_a_part_shown_to_have_failed(command, output, expected):
    assert verdicts(command, 1, output) == expected


@pytest.mark.parametrize("exit_code", [1, 120, 141])
def test_being_cut_off_by_head_is_not_a_failure(exit_code):
    assert verdicts("pytest | head", exit_code, "t/test_a.py ....") == ""


@pytest.mark.parametrize(
    ("command", "expected"),
    [
        ("pytest 2>&1 | tail", "-pytest?, +tail"),
        ("pytest || true", "-pytest?"),
        ("pytest || echo FAILED", "-pytest?"),
        ("pytest; echo done", "-pytest?, +echo done"),
        ("pytest > log 2>&1; tail log", "-pytest?, +tail log"),
        ("mypy; pytest; true", "-pytest?, +true"),
        ("a; b; true", "+true"),
    ],
)
def test_a_masked_failure_goes_to_the_part_that_printed_it(command, expected):
    assert verdicts(command, 0, PYTEST, shown=True) == expected


@pytest.mark.parametrize(
    "command",
    [
        "cat log",
        "git log | head",
        "provalume preflight --command pytest",
        "pytest | tail; cat old.log",
        "pytest > /dev/null 2>&1; true",
        "a; echo 'error: only words'",
    ],
)
def test_a_failure_that_may_be_quoted_is_nobodys(command):
    assert all(o.passed for o in blame(read_line(command), 0, PYTEST, failure_shown=True))


def test_work_that_never_started_is_not_blamed_for_a_masked_failure():
    output = "bash: cd: x: No such file or directory"

    assert verdicts("cd x && pytest; true", 0, output, shown=True).startswith("-cd x?, +")
