import itertools
import json
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from provalume.text.output.causes.environment import is_environmental
from provalume.text.output.causes.failure_signs import shows_failure
from provalume.text.output.causes.finder import find_causes
from provalume.text.output.signatures import is_specific, signature
from provalume.text.plain_text import clean

FAILURES = Path(__file__).parents[3] / "eval" / "data" / "failures.jsonl"
NOISE = "10:11:12 INFO batch done, 0 errors\nwarning: failed to read .env, using defaults\n"

# Each report has `@` where two faults of the same kind differ.
REPORTS = {
    "bun": "(pass) cart > skips unsupported [0.03ms]\n5 | expect(total).toBe(1)\n    ^\n"
    "error: expect(received).toBe(expected)\n\nExpected: 1\nReceived: @\n\n"
    "      at <anonymous> (/a/b.test.ts:5:3)\n(fail) cart > totals [2.10ms]\n\n 1 pass\n 1 fail\n"
    " 2 expect() calls\nRan 2 tests across 1 file. [70.00ms]",
    "clang": "a.c:2:3: error: use of undeclared identifier '@'\n  2 | x;\n    | ^\n"
    "1 error generated.",
    "docker": "#8 [3/4] RUN build\n#8 0.412 /bin/sh: 1: @: not found\n"
    '#8 ERROR: process "/bin/sh -c build" did not complete successfully: exit code: 127',
    "dotnet": "  Failed Shop.Tests.Total [12 ms]\n  Error Message:\n   Assert.Equal() Failure\n"
    "Expected: 1\nActual:   @\n  Stack Trace:\n     at Shop.Tests.Total() in /a/T.cs:line 9\n",
    "exception group": "  + Exception Group Traceback (most recent call last):\n"
    '  |   File "a.py", line 2, in <module>\n  | ExceptionGroup: tasks (1 sub-exception)\n'
    "  +-+------- 1 -------\n    | KeyError: '@'\n    +-------",
    "go panic": "panic: runtime error: invalid memory address or nil pointer dereference\n\n"
    "goroutine 1 [running]:\nmain.@(0xc000012345)\n\t/app/m.go:7 +0x1d\nexit status 2",
    "go subtest": "=== RUN   TestA\n=== RUN   TestA/b\n    a_test.go:9: got @, want 1\n"
    "--- FAIL: TestA (0.00s)\n    --- FAIL: TestA/b (0.00s)\nFAIL\nFAIL\tshop\t0.009s",
    "gradle": "FAILURE: Build failed with an exception.\n\n* What went wrong:\n"
    "Execution failed for task ':compileJava'.\n> Could not resolve all files.\n"
    "   > Could not find shop:@:1.0.\n\n* Try:\n> Run with --stacktrace\n\nBUILD FAILED in 1s",
    "javac under maven": "[ERROR] COMPILATION ERROR :\n[ERROR] /a/A.java:[3,5] cannot find symbol\n"
    "  symbol:   variable @\n  location: class A\n[INFO] 1 error\n[INFO] BUILD FAILURE\n"
    "[ERROR] Failed to execute goal compile on project shop: Compilation failure",
    "jest diff": "  ● totals\n\n    expect(received).toEqual(expected)\n\n    - Expected  - 1\n"
    '    + Received  + 1\n\n    -   "b": 1,\n    +   "b": @,\n\n      at f (a.js:2:3)\n',
    "jvm chain": 'Exception in thread "main" java.lang.IllegalStateException: boot failed\n'
    "\tat A.main(A.java:2)\nCaused by: java.io.IOException: no @\n\tat A.f(A.java:9)\n",
    "mocha": "  1 failing\n\n  1) Cart\n       totals:\n\n      AssertionError: not equal:\n\n"
    "@ !== 10\n\n      at Context.<anonymous> (a.js:2:73)\n",
    "plain script": "packed cart\ntag @ is stale\ncleaning up",
    "psql": "psql:a.sql:2: ERROR:  duplicate key value\nDETAIL:  Key (a)=(@) already exists.",
    "pytest abbreviation": "____ test_a ____\nE   assert {'a': ...} == {'a': ...}\nE     \n"
    "E     Differing items:\nE     {'m': @} != {'m': 10}\n",
    "python source": 'Traceback (most recent call last):\n  File "a.py", line 2, in <module>\n'
    "    @[0]\nIndexError: list index out of range",
    "rspec": "Failures:\n\n  1) Cart totals\n     Failure/Error: expect(v).to eq(10)\n\n"
    "       expected: 10\n            got: @\n     # ./a_spec.rb:6:in `block'\n\n"
    "2 examples, 1 failure\n\nrspec ./a_spec.rb:4 # Cart totals",
    "shellcheck": "In a.sh line 4:\necho $@\n     ^--^ SC2086 (info): Double quote it.\n\n"
    'Did you mean:\necho "$x"',
    "sphinx": "index.rst:4: WARNING: undefined label: '@'\ndumping object inventory... done\n"
    "build finished with problems, 1 warning (with warnings treated as errors).",
    "surefire": "[ERROR] shop.CartTest.total -- Time elapsed: 0.01 s <<< FAILURE!\n"
    "org.opentest4j.AssertionFailedError: expected: <1> but was: <@>\n\tat a.B.c(B.java:1)\n"
    "[ERROR] Tests run: 1, Failures: 1, Errors: 0, Skipped: 0\n[INFO] BUILD FAILURE",
    "tcl": 'stock of @ is low\n    while executing\n"error $text"\n    (file "a.tcl" line 4)',
    "terraform": "╷\n│ Error: Unsupported argument\n│ \n│   on m.tf line 3:\n│    3:  x = 1\n│ \n"
    '│ An argument named "@" is not expected here.\n╵',
    "unknown trailer": "error: no stock of @\n\n\n\nerror: the release was called off",
    "valgrind": "==16== Invalid read of size 4\n==16==    at 0x109145: @ (a.c:3)\n==16== \n"
    "==16== ERROR SUMMARY: 1 errors from 1 contexts",
}


def signatures(output):
    return {signature(cause) for cause in find_causes(clean(output)) if is_specific(cause)}


@pytest.fixture(scope="module")
def runs():
    rows = [json.loads(line) for line in FAILURES.read_text(encoding="utf-8").splitlines()]
    return [row | {"signatures": signatures(row["output"])} for row in rows]


def test_a_recorded_fault_is_recognised_and_never_mistaken_for_another(runs):
    recorded = [run for run in runs if run["run"] == 1]
    for run in runs:
        matches = [
            first["fault"]
            for first in recorded
            if first["tool"] == run["tool"] and first["signatures"] & run["signatures"]
        ]
        assert matches == [run["fault"]]


def test_the_cause_of_each_recorded_fault_is_among_the_first_three(runs):
    for run in runs:
        shown = " ".join(find_causes(clean(run["output"]))[:3])
        assert "".join(run["cause"].split()) in "".join(shown.split()), run["fault"]


@pytest.mark.parametrize("report", REPORTS.values(), ids=REPORTS)
def test_near_misses_share_no_signature(report):
    assert "alpha" in find_causes(report.replace("@", "alpha"))[0]
    assert not signatures(report.replace("@", "alpha")) & signatures(report.replace("@", "beta"))


@pytest.mark.parametrize("report", REPORTS.values(), ids=REPORTS)
def test_logging_before_a_failure_changes_nothing(report):
    report = report.replace("@", "alpha")

    assert find_causes(NOISE * 3 + report) == find_causes(report)


def test_a_chained_traceback_is_one_cause_with_its_root_first():
    output = (
        'Traceback (most recent call last):\n  File "a.py", line 2, in f\n    row[key]\n'
        "KeyError: 'sku'\n\nThe above exception was the direct cause of the following exception:"
        '\n\nTraceback (most recent call last):\n  File "a.py", line 4, in <module>\n'
        "    raise RuntimeError(text) from e\nRuntimeError: sync failed\n"
    )

    assert find_causes(output) == ("KeyError: 'sku'\nRuntimeError: sync failed",)


def test_each_distinct_failure_is_a_cause_and_warnings_and_trailers_are_not():
    output = (
        "a.c:1:1: warning: unused x\na.c:2:1: error: no y\na.c:9:1: error: no y\n"
        "b.c:3:1: error: no z\nmake: *** [Makefile:2: all] Error 2\n"
    )

    assert find_causes(output) == ("a.c:2:1: error: no y", "b.c:3:1: error: no z")


def test_a_numbered_list_is_not_a_list_of_failed_tests():
    output = "1) fetch\n   expected to take a while\n\n\nfatal: no remote named 'up'"

    assert find_causes(output) == ("fatal: no remote named 'up'",)


def test_chatter_after_a_verdict_is_not_taken_for_the_cause():
    assert find_causes("FAILED (failures=1)\nDatabase shop was dropped") == ("FAILED (failures=1)",)


def test_an_excerpt_is_its_own_cause():
    assert find_causes("deadlock in db fixture teardown") == ("deadlock in db fixture teardown",)
    assert find_causes("Killed\n") == ("Killed",)


def test_blank_output_has_no_cause():
    assert find_causes("") == find_causes(" \n\t\n") == ()


def test_at_most_twenty_causes_are_kept():
    causes = find_causes("".join(f"a.c:1:1: error: no v{n}\n" for n in range(50)))

    assert causes == tuple(f"a.c:1:1: error: no v{n}" for n in range(20))


def test_a_long_cause_keeps_both_ends_and_its_signature_in_any_checkout():
    report = "error: {}/a.txt " + "is quite wrong " * 50 + "near alpha"
    (short,), (long,) = (find_causes(report.format(root)) for root in ("/app", "/home/sam/a/shop"))

    assert len(long) <= 500
    assert long.endswith("near alpha")
    assert signature(short) == signature(long)


def test_an_error_is_found_in_the_middle_of_ten_megabytes():
    log = "".join(f"10:11:12 INFO batch {n} done, 0 errors, 0 failed\n" for n in range(100_000))

    assert find_causes(log + "a.c:1:2: error: no y\n" + log) == ("a.c:1:2: error: no y",)


@pytest.mark.parametrize("unit", ["a", "/a", "a.", "1", " ", "_ ", "a:1", "error: x\n", "\n"])
def test_repetitive_output_does_not_stall_the_parser(unit):
    assert len(find_causes(unit * (2_000_000 // len(unit)))) <= 1


@pytest.mark.parametrize(
    "output",
    [
        "=== 1 failed, 3 passed in 0.20s ===",
        "FAILED (errors=2)\nDestroying test database",
        "Test Suites: 1 failed, 1 passed, 2 total\nTests:       3 passed, 3 total",
        "ok  \tshop/a\t0.1s\nFAIL\tshop/b\t0.2s\nFAIL",
        "3 passed in 0.1s\na.py:3: error: Name 'x' is not defined",
        "[INFO] BUILD FAILURE\n[INFO] Total time: 1 s",
        "bash: line 1: ruff: command not found",
        'Traceback (most recent call last):\n  File "a.py", line 1, in <module>\nKeyError: 1',
    ],
)
def test_a_failing_verdict_or_a_final_crash_shows_failure(output):
    assert shows_failure(output)


@pytest.mark.parametrize(
    "output",
    [
        "",
        "test result: ok. 3 passed; 0 failed",
        "tests/a.py::test_error_page PASSED\n1 passed, 1 xfailed, 2 warnings in 0.1s",
        'Traceback (most recent call last):\n  File "a", line 1, in <module>\nKeyError: 1\n\nOK',
        'Traceback (most recent call last):\n  File "a.py", line 1, in check\nKeyError: 1',
        "=== 1 failed in 0.01s ===\n=== 9 passed in 0.20s ===",
        "a.c:1:1: warning: unused variable 'error'",
        "✖ 2 problems (0 errors, 2 warnings)",
        "make: [Makefile:2: clean] Error 1 (ignored)",
        "error: failed to encode 'a.txt'\nSwitched to a new branch 'fix'",
        "a.py:12:    raise ValueError('1 failed')",
    ],
)
def test_mentioning_errors_does_not_show_failure(output):
    assert not shows_failure(output)


@pytest.mark.parametrize(
    ("cause", "expected"),
    [
        ("ModuleNotFoundError: No module named 'yaml'", True),
        ("sh: 1: webpack: not found", True),
        ("pytest: error: unrecognized arguments: --timeout=120", True),
        ("mkdir: cannot create directory '/opt/a': Permission denied", True),
        ("error: externally-managed-environment", True),
        ("curl: (6) Could not resolve host: shop.test", True),
        ("UnicodeEncodeError: 'ascii' codec can't encode character", True),
        ("Error: Cannot find module 'express'", True),
        ("Error: Cannot find module './routes/cart'", False),
        ("KeyError: 'price'", False),
        ("HTTP Error 404: Not Found", False),
        ("test_a\nE   assert 'Permission denied' in out", False),
    ],
)
def test_only_the_machine_and_the_invocation_are_environmental(cause, expected):
    assert is_environmental(cause) is expected


DIRECTORIES = st.lists(st.from_regex(r"[a-z][a-z0-9_-]{3,9}", fullmatch=True), min_size=1)
SETTINGS = st.fixed_dictionaries(
    {
        "root": DIRECTORIES.map(lambda names: "/" + "/".join(names[:5])),
        "line": st.integers(1, 99_999),
        "colour": st.sampled_from(["", "\x1b[31m", "\x1b[1;38;5;9m"]),
        "seconds": st.floats(0, 999).map("{:.2f}".format),
    }
)
TEMPLATES = st.sampled_from(
    [
        "{colour}{root}/a.c:{line}:5: error: no y\n {line} | y;\nFailed in {seconds}s",
        "{colour}--- FAIL: TestA ({seconds}s)\n    {root}/a_test.go:{line}: got 1, want 2",
        "{root}/a.sh: line {line}: {colour}no reply from shop after {seconds} seconds",
        "{colour}RangeError: too deep\n    at f ({root}/a.js:{line}:3)",
    ]
)


@given(TEMPLATES, SETTINGS, SETTINGS)
def test_a_signature_ignores_paths_line_numbers_colours_and_timings(template, one, other):
    assert signatures(template.format(**one)) == signatures(template.format(**other)) != set()


FRAGMENTS = sorted({line for report in REPORTS.values() for line in report.split("\n")})


@given(st.lists(st.sampled_from([*FRAGMENTS, "E", "remote:", "npm error"]) | st.text()))
def test_no_output_crashes_the_parser(lines):
    output = clean("\n".join(lines))
    causes = find_causes(output)

    assert bool(causes) == bool(output.strip())
    assert all(0 < len(cause) <= 500 for cause in causes)
    assert len({signature(cause) for cause in causes}) == len(causes)
    assert shows_failure(output) in (True, False)


# Each says that something failed, and none says why.
ENDINGS = [
    "Error: build failed\nmake: *** [Makefile:3: all] Error 1",
    "Removed temporary files\nError: build failed",
    "Error: deployment failed",
    "Deploy failed, see above for details",
    "Build failed because of webpack errors",
    "Error: could not build the site",
    "FATAL: unable to continue",
    "rake aborted!",
    "generator failed at b.pl line 1.",
    "To r\n ! [remote rejected] HEAD -> main (pre-receive hook declined)\n"
    "error: failed to push some refs to 'r'",
    "error: Recipe `build` failed on line 4 with exit code 1",
    'task: Failed to run task "build": exit status 1',
    "husky - pre-commit script failed (code 1)",
    "scons: *** [app] Error 1\nscons: building terminated because of errors.",
    "error: failed to push some refs to 'origin'",
    'ERROR: failed to solve: process "/bin/sh -c ./b" did not complete successfully: exit code: 1',
    "nox > Command ./check.sh failed with exit code 1\nnox > Session lint failed.",
    "py311: exit 1 (0.3 seconds) /app> ./b pid=12\n  py311: FAIL code 1 (0.5 seconds)\n"
    "  evaluation failed :( (0.6 seconds)",
    "error Command failed with exit code 1.\n"
    "info Visit https://yarnpkg.com/en/docs/cli/run for documentation about this command.",
    "npm ERR! code ELIFECYCLE\nnpm ERR! errno 1\nnpm ERR! shop@1.0.0 build: `node b.js`\n"
    "npm ERR! Exit status 1\nnpm ERR! Failed at the shop@1.0.0 build script.\n"
    "npm ERR! This is probably not a problem with npm.",
    "Error: Command failed: node gen.js\n    at checkExecSyncError (node:child_process:890:11)",
    'Traceback (most recent call last):\n  File "b.py", line 3, in <module>\n    main()\n'
    "RuntimeError: build failed",
    'Traceback (most recent call last):\n  File "b.py", line 3, in <module>\n    main()\n'
    "subprocess.CalledProcessError: Command 'gen' returned non-zero exit status 1.",
]
REASONS = [
    "the checksum of @.tgz has changed",
    "cannot read @.yml",
    "error: no stock of @",
    "WARNING: @.lock is out of date",
]


@pytest.mark.parametrize("ending", ENDINGS)
def test_faults_that_end_in_the_same_verdict_share_no_signature(ending):
    for reason, gap in itertools.product(REASONS, ["\n", "\n\n\n\n"]):
        one, other = (reason.replace("@", it) + gap + ending for it in ("alpha", "beta"))

        assert "alpha" in find_causes(one)[0]
        assert not signatures(one) & signatures(other)
        assert signatures(f"10:11:12 INFO started\nBuilding shop\n{one}") == signatures(one)


@pytest.mark.parametrize(
    "report",
    [
        "@ is stale\nCMake Error at x.cmake:3 (message):\n  generation failed\n",
        "  --- stderr\n  @ is stale\n\n  thread 'main' panicked at b.rs:1:9:\n  codegen failed\n",
        "____ test_a ____\nE   CalledProcessError: 'gen' returned non-zero exit status 1.\n"
        "\n---- Captured stderr call ----\n@ is stale\n==== 1 failed ====",
    ],
    ids=["cmake", "build script", "pytest"],
)
def test_a_report_that_only_relays_a_childs_failure_takes_the_childs_words(report):
    assert "alpha" in find_causes(report.replace("@", "alpha"))[0]
    assert not signatures(report.replace("@", "alpha")) & signatures(report.replace("@", "beta"))
