import pytest

from provalume.text.output.outcomes import outcomes_of
from provalume.text.shell import read_line

GREEN, RED = "3 passed in 0.12s", "FAILED tests/test_a.py::test_a - KeyError\n1 failed in 0.12s"
OK_A, OK_B = "ok  \texample.test/a\t0.1s", "ok  \texample.test/b\t(cached)"
UNUSED = '# example.test/a\na/a.go:2:8: "os" imported and not used'
JEST = (
    "Test Suites: 1 passed, 1 total\nTests:       1 passed, 1 total\nSnapshots:   0 total\n"
    "Time:        1.5 s\nRan all test suites."
)
BANNER = "> shop@1.0.0 {}\n> {}\n"


def read(command, output, exit_code=0):
    found = outcomes_of(read_line(command), exit_code, output)
    return {
        it.work.text: "failed" if not it.passed else it.known_by or "proved"
        for it in found
        if it.work.role in ("work", "install", "script")
    }


@pytest.mark.parametrize(
    ("command", "output"),
    [
        ("pytest 2>&1 | tail -5", f"{GREEN}\nShell cwd was reset to /repo"),
        ("pytest 2>&1 | head -20", GREEN),
        ("pytest || true", GREEN),
        ("pytest 2>/dev/null | tail -1", GREEN),
        ("pytest |& tee run.log | tail -3", GREEN),
        ("pytest 2>&1 | grep -E 'passed|failed'", GREEN),
        (r"pytest 2>&1 | grep 'passed\|failed' | tail -1", GREEN),
        ("pytest > /tmp/run.log 2>&1; tail -2 /tmp/run.log", GREEN),
        ("cat requirements.txt; pytest 2>&1 | tail", f"flask==2\n{GREEN}"),
        ("pytest 2>&1 | tail; git status --short; git diff", f"{GREEN}\n M a.py\n+error = 1"),
        ("pytest | tail -50", f"collected 3 items\n[...]\nests/test_a.py ...\n{GREEN}"),
        ("cat old.log; echo '== now =='; pytest | tail", f"{RED}\n== now ==\n{GREEN}"),
    ],
)
def test_a_summary_that_can_only_be_the_steps_own_is_read(command, output):
    assert read(command, output) == {"pytest": "summary"}


@pytest.mark.parametrize(
    ("command", "output"),
    [
        ("go test ./... | head -2", f"{OK_A}\n{OK_B}"),
        ("go test ./... | head -40 | tail -2", f"{OK_A}\n{OK_B}"),
        ("go test ./... | grep -v FAIL", OK_A),
        ("go test ./... | grep -E '^(ok|--- FAIL)'", OK_A),
        ("go test ./... | sort | tail -1", OK_A),
        ("go test ./... | tail", f"Output too large (90KB). Saved\n\nPreview:\n{OK_A}"),
        ("timeout 60 go test ./... | tail", OK_A),
        ("pytest | grep -o '[0-9]* passed.*'", GREEN),
        ("pytest | tail", f"collected 9 items\n... [900 characters truncated] ...\n{GREEN}"),
        ("pytest --cov=shop | tail -1", GREEN),
        ("pytest >> run.log; tail -1 run.log", GREEN),
        ("test -f x && pytest > run.log; tail -1 run.log", GREEN),
        ("pytest > run.log & sleep 1; tail -1 run.log", GREEN),
        ("pytest > /dev/null; echo '3 passed in 0.12s'", GREEN),
        ("cat old.log; pytest 2>&1 | tail", GREEN),
        ("pytest 2>&1 | tail; cat notes.txt", GREEN),
        ("for f in tests/*; do pytest $f | tail -1; done", f"1 failed in 0.1s\n{GREEN}"),
        ("make test 2>/dev/null | tail", GREEN),
        ("npm test 2>&1 | tail", "  3 passing (4ms)\n\nsrc/a.js: 2 problems"),
        ("./show-test-results.sh | tail", GREEN),
        ('pytest 2>&1 | tail -1; echo "exit: $?"', "collected 3 items\nexit: 0"),
        ("./deploy.sh && echo OK; true", "OK"),
        ("go build ./... 2>/dev/null | head", ""),
        ("go build ./... 2>&1 | grep cart", ""),
        ("timeout 9 go vet ./... 2>&1 | head", ""),
        ("test -f go.mod && go vet ./... 2>&1 | head; true", ""),
        ("cd api && go vet ./... 2>&1 | head; true", "bash: cd: api: No such file or directory"),
        ("go vet ./... 2>&1 | head", None),
        ("npx eslint . -o report.txt 2>&1 | tail", ""),
        ("npm run lint 2>&1 | tail -20", BANNER.format("lint", "eslint --output-file r.txt .")),
        ("flake8 --output-file=report.txt 2>&1 | tail", ""),
        ("flake8 -qq 2>&1 | tail", ""),
        ("golangci-lint run --out-format json:report.json 2>&1 | tail", ""),
        ("mvn -q -l build.log verify 2>&1 | tail", ""),
        ("pip install -qqq redis 2>&1 | tail", ""),
        ("uv sync -qq 2>&1 | tail", ""),
        ("npx jest --coverage 2>&1 | tail -5", JEST),
        ("npm run test:coverage 2>&1 | tail -5", JEST),
        ("npx jest --coverage 2>&1 | grep -E 'FAIL|^Test|^Snap|^Time|^Ran'", JEST),
        ("ls || set -o pipefail; go vet ./... 2>&1 | tail", UNUSED),
        ("npm run types 2>&1 | tail", "> tsc 'unclosed"),
    ],
)
def test_what_may_hide_a_failure_or_be_anothers_words_is_no_pass(command, output):
    assert set(read(command, output).values()) <= {"failed"}


@pytest.mark.parametrize(
    ("command", "output", "expected"),
    [
        ("go vet . 2>&1 | head", "(Bash completed with no output)", {"go vet .": "silence"}),
        ("gcc a.c -o a 2>&1 | head", "", {"gcc a.c -o a": "silence"}),
        ("npx jest --coverage 2>&1 | tail -20", JEST, {"npx jest --coverage": "summary"}),
        ('./build.sh; echo "exit: $?"', "exit: 0", {"./build.sh": "status"}),
        ('./build.sh; echo "exit: $?"', "exit: 3", {"./build.sh": "failed"}),
        ("./build.sh | tail -1; echo rc=${PIPESTATUS[0]}", "x\nrc=0", {"./build.sh": "status"}),
        ("./build.sh >log; rc=$?; ls; echo rc=$rc", "log\nrc=0", {"./build.sh": "status"}),
        ("./build.sh && echo built || echo broke", "built", {"./build.sh": "next step"}),
        ("./build.sh && echo built || echo broke", "broke", {"./build.sh": "failed"}),
        (
            "pytest a | tail -2; pytest b | tail -2",
            f"{RED}\n{GREEN}",
            {"pytest a": "failed", "pytest b": "summary"},
        ),
        (
            "go build . 2>&1 | head && go test ./a 2>&1 | tail",
            OK_A,
            {"go build .": "silence", "go test ./a": "summary"},
        ),
        (
            "go vet ./a 2>&1 | head; echo ---; go test ./b 2>&1 | tail",
            f"{UNUSED}\n---\n{OK_B}",
            {"go vet ./a": "failed", "go test ./b": "summary"},
        ),
        (
            "npm run types 2>&1 | tail -20; npm run unit 2>&1 | tail -20",
            f"{BANNER.format('types', 'tsc')}\n{BANNER.format('unit', 'mocha')}\n  1 failing",
            {"npm run types": "silence", "npm run unit": "failed"},
        ),
    ],
)
def test_each_step_gets_its_own_result(command, output, expected):
    assert read(command, output) == expected


def test_a_later_runners_tasks_do_not_speak_for_an_earlier_step():
    output = "2 problems\nweb:test:   1 passing (4ms)\n Tasks:    1 successful, 1 total"

    assert read("npm run lint 2>&1 | tail -1; turbo run test 2>&1 | tail", output) == {
        "turbo run test": "summary"
    }


@pytest.mark.parametrize("exit_code", [None, 124])
def test_a_line_that_did_not_end_shows_only_what_a_tool_said_of_its_whole_run(exit_code):
    assert read("pytest | tail; sleep 900", GREEN, exit_code) == {"pytest": "summary"}
    assert read("pytest | tail; sleep 900", RED, exit_code) == {"pytest": "failed"}
    assert read("go test ./...", OK_A, exit_code) == {}
    assert read("go vet ./...", "", exit_code) == {}


def test_a_failing_status_outweighs_a_green_summary():
    assert read("pytest | tail", GREEN, 1) == {"pytest": "failed"}


@pytest.mark.parametrize("status", [0, 2])
def test_a_misused_filter_is_not_the_tests_failure(status):
    usage = "grep: unrecognized option `--- FAIL'\nusage: grep [-abc]\n\t[-e]\n\t[-f]\n\t[file ...]"

    assert read("go test . 2>&1 | grep -E '--- FAIL'", usage, status) == {}


@pytest.mark.parametrize("banner", [BANNER, "> {}\n> {}\n"], ids=["named", "unnamed"])
@pytest.mark.parametrize("build", ["tsc", "vite build", "node scripts/build.js", "tsc -p ."])
@pytest.mark.parametrize(
    ("printed", "result"),
    [
        ("  2 passing (9ms)", "summary"),
        ("  1 passing (9ms)\n  1 failing", "failed"),
        (" Exception during run: Error: Cannot find module '../dist/sum'", "failed"),
    ],
)
def test_npms_banners_part_its_tasks_whatever_their_scripts_say(banner, build, printed, result):
    output = f"{banner.format('build', build)}\n\n{banner.format('test', 'mocha test')}\n{printed}"

    found = read("npm run build && npm test 2>&1 | tail -30", output)

    assert found == {"npm run build": "proved", "npm test": result}


@pytest.mark.parametrize(
    ("before", "test", "result"),
    [
        ("built", "npm test", "summary"),
        (
            BANNER.format("build", "npm run gen") + BANNER.format("gen", "tsc"),
            "npm test",
            "summary",
        ),
        ("built", "npm test -s", None),
    ],
)
def test_a_banner_that_names_the_script_needs_no_count(before, test, result):
    last = BANNER.format("test", "mocha") + "\n  2 passing (9ms)"

    found = read(f"npm run build 2>&1 | tail -9 && {test} 2>&1 | tail -30", f"{before}\n{last}")

    assert found.get(test) == result


MOCHA_GREEN = BANNER.format("test", "mocha test") + "  2 passing (9ms)\n"
MOCHA_RED = BANNER.format("test", "mocha test") + "  1 passing (9ms)\n  1 failing\n"
WORKSPACE_FAILED = "npm error Lifecycle script `test` failed with error:\nnpm error code 1\n"


@pytest.mark.parametrize(
    ("first", "test", "output"),
    [
        ("npm run build | tail -1;", "npm test -ws", MOCHA_RED + WORKSPACE_FAILED + MOCHA_GREEN),
        (
            "npm run build | tail -1;",
            "npm test",
            MOCHA_RED + BANNER.format("e2e", "mocha e2e") + "  2 passing (9ms)",
        ),
        (
            "npm run build &&",
            "npm test",
            BANNER.format("build", "vite build") + WORKSPACE_FAILED + MOCHA_GREEN,
        ),
        (
            "npm run check &&",
            "npm test --if-present",
            BANNER.format("check", "npm test -w core") + MOCHA_GREEN,
        ),
        (
            "pnpm -C a test 2>&1 | tail -30;",
            "pnpm -C b test",
            "> a@1.0.0 test /shop/a\n> mocha test\n  2 passing (9ms)",
        ),
    ],
    ids=["workspaces", "nested", "first workspace cut", "no such script", "one banner for two"],
)
def test_a_banner_that_may_not_open_the_step_proves_no_pass(first, test, output):
    found = read(f"{first} {test} 2>&1 | tail -30", output)

    assert found.get(test) in (None, "failed")
    assert found.get("npm run build") != "failed"
