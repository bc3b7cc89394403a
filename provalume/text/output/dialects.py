"""How each tool says that it passed or failed. To add a tool, add a row under its action.

Patterns are matched from the start of a line, and may run on over the next lines. Real output for
the rows is in `tests/data/verdicts.jsonl`.
"""

from typing import Literal

from provalume._named_tuple import NamedTuple


class Shortfall(NamedTuple):
    """How a runner says that coverage is too low, though its summary says that all passed."""

    sample: str = "FAIL Required test coverage of 90%"
    reach: int = 4  # the shortest `tail` that shows it


class Dialect(NamedTuple):
    """One tool's closing statements, and what else is needed to read them safely."""

    passed: str = ""
    failed: str = ""
    empty: str = ""  # it selected nothing to run
    spoils: str = ""  # a line that means failure even beside a statement of a pass
    red: tuple[str, ...] = ()  # samples of failure, all of which a `grep` has to let through
    counts: str = ""  # a line without which its `test` goal passed on no tests
    opens: str = ""  # a line that only comes near the start of its output
    also: str = ""  # lines of its own that another tool prints as a verdict
    repeats: bool = False  # it gives a statement for each package, suite or finding
    sums_up: bool = True  # a failure anywhere in the run shows in its last lines
    silent: str = ""  # matches its words when it prints nothing on success
    gagged: str = ""  # matches its words when it prints nothing on failure either
    chatter: str = ""  # lines that do not break its silence
    on_stdout: bool = False  # every failure shows on standard output
    shortfall: Shortfall = Shortfall()
    # It runs other tools, and ends with a line of its own whenever one fails, or only sometimes.
    runs: Literal["", "announcing", "quietly"] = ""


_ALWAYS = "."
_TWICE_QUIET = r" (?:-qq|(?:-q|--quiet) (?:-q|--quiet))"
_N = r"[1-9]\d*"
_COUNTS = r"(?:\d+ [a-z]+(?: [a-z]+)?, ){0,8}"
_PYTEST_END = r"(?:, \d+ [a-z]+(?: [a-z]+)?){0,8} in [\d.]+ ?s(?:econds)?(?: \([\d:]+\))?(?: =+)?$"
_RAN = r"tests? in [\d.]+s\n\n?"
_GO_FINDING = r"(?:vet: )?\S+\.go:\d+:\d+: "
_GO_CHATTER = r"go: (?:downloading|finding|found) "
_FINISHED = r" *Finished .{1,80} target\(s\) in "
_UNCOMPILED = r"error: (?:could not compile|failed to|no such command|could not find)"
_THRESHOLD = r"(?:Jest: .*threshold|ERROR: Coverage for )"

TURBO = Dialect(
    passed=rf" *Tasks: +({_N}) successful, \1 total$",
    failed=r" *Tasks: +(\d+) successful, (?!\1 )\d+ total$",
    empty=r" *Tasks: +0 successful, 0 total$",
    spoils=r" *ERROR +run failed|Failed: +\S+#",
    red=(" Tasks:    1 successful, 2 total",),
    opens=r" *• (?:Packages in scope|turbo )|turbo \d",
)
_PYTEST = Dialect(
    passed=rf"(?:=+ )?{_N} passed(?!.*\d (?:errors?|(?:subtests )?failed)\b){_PYTEST_END}",
    failed=rf"(?:=+ )?{_COUNTS}{_N} (?:failed|errors?){_PYTEST_END}",
    empty=rf"(?:=+ )?(?:no tests ran|\d+ (?:skipped|deselected|warnings?)(?!.*\d (?:err|x)))"
    rf"{_PYTEST_END}",
    spoils=r"FAIL Required test coverage|ERROR: Coverage failure|INTERNALERROR>"
    r"|!+ (?:KeyboardInterrupt|_pytest\.outcomes\.Exit|Interrupted)|.*: KeyboardInterrupt$",
    red=("1 failed, 2 passed in 0.12s", "=== 1 failed in 0.12s ==="),
    opens=r"=+ (?:test session starts|ERRORS|FAILURES) =|[.sFExX]+ +\[ *\d+%\]$"
    r"|ImportError while loading conftest|ERROR: (?:usage|file or directory not found)",
    on_stdout=True,
)
_UNITTEST = Dialect(
    passed=rf"Ran ({_N}) {_RAN}OK(?! \((?:skipped|SKIP)=\1\))(?: \(.*\))?$",
    failed=r"FAILED \((?:failures|errors|unexpected successes|skipped|SKIP)=.*\)$",
    empty=rf"Ran (?:0 {_RAN}(?:OK|NO TESTS RAN).*|(\d+) {_RAN}OK \(skipped=\1\))$",
    red=("FAILED (failures=1)", "FAILED (errors=1)"),
    opens=r"={70}$|Found \d+ test\(s\)|Testing against Django",
)
_REFORMATS = Dialect(
    passed=r"(?:\d+ files? reformatted, )?\d+ files? (?:already formatted|(?:would be )?left "
    r"unchanged)\.?$|\d+ files? reformatted\.?$",
    failed=rf"{_N} files? would be reformatted|.*\b{_N} files? (?:failed|would fail) to reformat",
    empty=r"warning: No Python files found|No Python files are present",
    spoils=r"error: ",
)
_PIP = Dialect(
    passed=r"Successfully installed \S|Requirement already satisfied: .*$(?!\n(?:Coll|Req|  ))",
    spoils=r"ERROR: (?!pip's dependency resolver)|error: |Traceback ",
    opens=r"(?:Collecting|Obtaining|Looking in|Processing) ",
    repeats=True,
    silent=r" (?:-q+|--quiet)\b",
    gagged=r" (?:-qqq|(?:(?:-q+|--quiet) ){2}(?:-q|--quiet))",
    chatter=r"WARNING: |DEPRECATION: |\[notice\] ",
)
_UV = Dialect(
    passed=r"(?:Installed|Audited|Checked) \d+ packages? in \d",
    spoils=r"error: | *× ",
    gagged=_TWICE_QUIET,
    silent=r" (?:-q+|--quiet)\b",
)
_NPM_ERROR = r"npm (?:ERR!|error) "
_PNPM_ERROR = r"\s?(?:ELIFECYCLE|ERR_PNPM_\w+)\s|\u2009ERROR\u2009|\S+ [\w:-]+: Failed$"
_YARN_ERROR = r"error (?:Command |An unexpected|\S+: )|➤ YN0000: (?:· )?Failed with errors"
_BUN_ERROR = r'error: script ".*" (?:exited with code|was terminated)|.*: Exited with code [1-9]'
_GO_CHECK = Dialect(
    failed=_GO_FINDING,
    empty=r'go: warning: ".*" matched no packages',
    opens=r"# \S+$",
    repeats=True,
    silent=_ALWAYS,
    chatter=_GO_CHATTER,
)
_COMPILER = Dialect(
    failed=r"\S+:\d+(?::\d+)?: (?:fatal )?error: |collect2: error|\S+: error: linker command",
    repeats=True,
    silent=_ALWAYS,
)
_MAKE_ERROR = r"g?make(?:\[\d+\])?: (?:\*\*\* (?!.*\(ignored\))|Target .* not remade)"
_MSBUILD_ERROR = r"Build FAILED\.|Build failed with \d|.*: error (?:CS|MSB|NU|NETSDK)\d+"
_QUIET = Dialect(silent=_ALWAYS)

# A key may hold several actions, with commas between them.
_ROWS: dict[str, Dialect] = {
    # Python
    "pytest": _PYTEST,
    "unittest,django test,manage.py test,setup.py test,nose2,nosetests": _UNITTEST,
    "sympy": Dialect(
        passed=rf"=* ?tests finished: {_N} passed(?!.*\d (?:failed|exceptions)),.* in [\d.]+ sec",
        failed=rf"=* ?tests finished: .*\b{_N} (?:failed|exceptions)",
        empty=r"=* ?tests finished: 0 passed,(?: \d+ skipped,)? in ",
        spoils=r"DO \*NOT\* COMMIT!",
        red=("= tests finished: 2 passed, 1 failed, in 0.12 seconds =",),
    ),
    "tox": Dialect(
        passed=r" +congratulations :\)",
        failed=r" +evaluation failed :\(|ERROR: +\S+: commands failed",
        red=("  evaluation failed :( (1.2 seconds)",),
        also=_PYTEST.passed + "|" + _PYTEST.failed,
        on_stdout=True,
    ),
    "nox": Dialect(
        passed=r"nox > (?:Session \S+ was successful|\* \S+: success)",
        failed=r"nox > (?:Session \S+ (?:failed|aborted|interrupted)|\* \S+: (?:failed|aborted))",
        also=_PYTEST.passed + "|" + _PYTEST.failed,
        repeats=True,
        sums_up=False,
    ),
    "mypy": Dialect(
        passed=rf"Success: no issues found in {_N} source file",
        failed=rf"Found {_N} errors? in \d+ files?",
        red=("Found 1 error in 1 file (checked 2 source files)",),
        opens=r"\S+\.pyi?:\d+(?::\d+)?: (?:error|note): ",
        on_stdout=True,
    ),
    "pyright,basedpyright": Dialect(
        passed=r"0 errors, \d+ warnings?, \d+ (?:information|note)",
        failed=rf"{_N} errors?, \d+ warnings?, \d+ (?:information|note)",
        red=("1 error, 0 warnings, 0 informations",),
    ),
    "ruff check,ty check": Dialect(
        passed=r"All checks passed!$|Found \d+ errors? \(\d+ fixed, 0 remaining\)",
        failed=rf"Found {_N} (?:diagnostics?$|errors?(?:\.$| \(\d+ fixed, {_N} remaining))",
        empty=r"warning: No Python files found.*\nAll checks passed!$",
        red=("Found 1 error.",),
    ),
    "ruff format,black": _REFORMATS,
    "flake8,pycodestyle": Dialect(
        failed=r"\S+\.py:\d+:\d+: [A-Z]+\d{3} ",
        repeats=True,
        silent=_ALWAYS,
        gagged=rf" --output-file|{_TWICE_QUIET}",
    ),
    "isort": Dialect(
        failed=r"ERROR: .* Imports are incorrectly sorted",
        repeats=True,
        silent=_ALWAYS,
        chatter=r"Skipped \d+ files",
    ),
    "pylint": Dialect(
        passed=r"Your code has been rated at 10\.00/10",
        spoils=r"\S+\.py:\d+:\d+: [CRWEF]\d{4}: ",
    ),
    "py_compile,pyflakes,shellcheck,actionlint,staticcheck": _QUIET,
    "pre-commit run": Dialect(
        passed=r".*\.{3}Passed$",
        failed=r".*\.{3}Failed$",
        empty=r".*\(no files to check\)Skipped$",
        repeats=True,
        sums_up=False,
    ),
    "sphinx-build,sphinx": Dialect(
        passed=r"build succeeded(?:, \d+ warnings?)?\.$", failed=r"build finished with problems"
    ),
    "build": Dialect(passed=r"Successfully built \S+\.(?:whl|tar\.gz)", failed=r"ERROR Backend "),
    "pip install": _PIP,
    "uv sync,uv add,uv pip install,uv pip sync": _UV,
    # JavaScript
    "jest": Dialect(
        passed=rf"Test Suites: (?!.*failed).*\nTests: +(?!.*failed){_COUNTS}{_N} passed, \d+ total",
        failed=rf"Test Suites: {_N} failed.*(?:\nTests: .*)?|Tests: +{_N} failed"
        r"|● Validation Error:$",
        empty=r"No tests found, exiting with code 0|Tests: +(?:\d+ (?:skipped|todo), )*\d+ total",
        spoils=_THRESHOLD,
        red=("Test Suites: 1 failed, 1 total", "Tests:       1 failed, 1 total"),
        opens=r" ?(?:PASS|FAIL) +\S+\.[cm]?[jt]sx?\b",
        shortfall=Shortfall('Jest: "global" coverage threshold for lines (90%) not met: 50%', 8),
    ),
    "vitest": Dialect(
        passed=rf" *Test Files +{_N} passed.*\n *Tests +{_N} passed.*",
        failed=rf" *Test Files +{_N} failed.*(?:\n *Tests .*)?| *Tests +{_N} failed",
        empty=r"No test files found, exiting with code 0| *Tests +\d+ (?:skipped|todo)\b",
        spoils=rf" *(?:Type )?Errors +{_N} |{_THRESHOLD}",
        red=(" Test Files  1 failed (1)", "     Errors  1 error"),
        opens=r" RUN +v\d",
        shortfall=Shortfall("ERROR: Coverage for lines (50%) does not meet global threshold (90%)"),
    ),
    "mocha": Dialect(
        passed=rf" +{_N} passing \(\w+\)$(?!(?:\n +\d+ pending)?\n +\d+ failing)",
        failed=rf" +{_N} failing$| ?Exception during run: |Error: No test files found",
        empty=r" +0 passing \(\w+\)$(?!(?:\n +\d+ pending)?\n +\d+ failing)",
        spoils=_THRESHOLD,
        red=("  1 failing",),
    ),
    "bun test": Dialect(
        passed=rf" *{_N} pass\n(?: *\d+ (?:skip|todo|filtered out)\n){{0,3}} *0 fail$",
        failed=rf" *{_N} fail$",
        empty=r" *0 pass\n(?: *\d+ (?:skip|todo|filtered out)\n){0,3} *0 fail$",
        spoils=rf" +{_N} errors?$",
        red=(" 1 fail",),
        opens=r"bun test v\d",
    ),
    "node --test": Dialect(
        passed=rf"[#ℹ] pass {_N}\n[#ℹ] fail 0$",
        failed=rf"[#ℹ] fail {_N}$",
        empty=r"[#ℹ] pass 0\n[#ℹ] fail 0\n[#ℹ] cancelled 0$",
        spoils=rf"[#ℹ] cancelled {_N}|[#ℹ] Error: .*coverage",
        red=("# fail 1", "ℹ fail 1", "# cancelled 1"),
        opens=r"TAP version ",
        on_stdout=True,
    ),
    # Its failures are listed above the count of passes, so the start of that list has to show.
    "playwright test": Dialect(
        passed=rf"\n +(?:\d+ skipped\n +)?{_N} passed \([\d.]+m?[smh]\)$",
        failed=rf"  {_N} (?:failed|interrupted)$",
        spoils=r" +\d+ errors? w\w+ not a part of any test|  \d+ did not run",
        red=("  1 failed",),
        opens=r"Running \d+ tests? using",
        repeats=True,
    ),
    "ava": Dialect(
        passed=rf" +{_N} tests? passed$",
        failed=rf" +{_N} (?:tests?|hooks?) failed$",
        spoils=r" +\d+ (?:uncaught exception|unhandled rejection)| +✘ ",
        repeats=True,
        sums_up=False,
    ),
    "deno test": Dialect(
        passed=rf"ok \| {_N} passed.* \| 0 failed",
        failed=r"FAILED \| \d+ passed",
        empty=r"ok \| 0 passed \| 0 failed",
    ),
    "tsc,vue-tsc,tsgo": Dialect(
        failed=r"(?:\S.*(?:\(\d+,\d+\):|:\d+:\d+ -) )?error TS\d+: ", repeats=True, silent=_ALWAYS
    ),
    "eslint": Dialect(
        passed=r"✖ \d+ problems? \(0 errors, ",
        failed=rf"✖ \d+ problems? \({_N} error",
        spoils=r"ESLint found too many warnings|Oops! Something went wrong",
        silent=_ALWAYS,
        gagged=r" (?:-o|--output-file)\b",
    ),
    "prettier": Dialect(
        passed=r"All matched files use Prettier code style!",
        failed=r"\[warn\] Code style issues found",
        spoils=r"\[error\] ",
        opens=r"Checking formatting\.\.\.",
    ),
    "biome": Dialect(
        passed=rf"(?:Checked|Formatted) {_N} files? in \d.*$(?!\nFound \d+ error)",
        failed=rf"(?:Checked|Formatted) \d+ files? in \d.*\nFound {_N} errors?\.$",
        empty=r"(?:Checked|Formatted) 0 files in ",
        spoils=r" +[×✖] (?:Some (?:errors|warnings) were emitted|No files were processed)",
    ),
    "oxlint": Dialect(
        passed=r"Found \d+ warnings? and 0 errors",
        failed=rf"Found \d+ warnings? and {_N} error",
        spoils=r"Exceeded maximum number of warnings",
    ),
    "vite build": Dialect(
        passed=r"✓ built in \d",
        failed=r"error during build:",
        opens=r"vite v\d",
        repeats=True,
    ),
    "webpack": Dialect(
        passed=r"webpack [\d.]+ compiled (?:successfully|with \d+ warnings? in)",
        failed=r"webpack [\d.]+ compiled with \d+ error",
        repeats=True,
        sums_up=False,
    ),
    "npm install,npm ci": Dialect(
        passed=r"(?:(?:added|removed|changed) \d+ packages?|up to date)\b.* in \d+m?[sm]$",
        failed=_NPM_ERROR,
        repeats=True,
    ),
    "pnpm install,pnpm add": Dialect(passed=r"Done in [\d.]+m?s", failed=_PNPM_ERROR),
    "yarn install,yarn add": Dialect(
        passed=r"Done in [\d.]+s|➤ YN0000: (?:· )?Done (?:with warnings )?in", failed=_YARN_ERROR
    ),
    "bun install,bun add": Dialect(
        passed=r" ?\d+ packages? installed \[|Checked \d+ installs? across .* \["
        r"|\[[\d.]+m?s\] done$",
        spoils=r"error: |Failed to install",
        opens=r"bun (?:install|add) v\d",
    ),
    # Go
    "go test": Dialect(
        passed=r"ok +\t\S+\t(?:[\d.]+s|\(cached\))(?!.*\[no tests to run\]).*",
        failed=r"FAIL(?:$|\t\S)",
        empty=r"ok +\t.*\[no tests to run\]$|\? +\t\S+\t\[no test files\]$"
        r'|go: warning: ".*" matched no packages',
        spoils=r"--- FAIL: |go: (?!downloading|finding|found|warning)|panic: ",
        red=("FAIL", "FAIL\texample.test/a\t0.1s", "FAIL\texample.test/a [build failed]"),
        opens=r"=== RUN |--- (?:FAIL|PASS|SKIP): |PASS$|# \S+ \[\S+\.test\]$",
        also=_GO_FINDING,
        repeats=True,
    ),
    "gotestsum": Dialect(
        passed=rf"DONE {_N} tests(?:, \d+ skipped)? in ",
        failed=r"DONE \d+ tests.* \d+ (?:failures?|errors?)\b",
        empty=r"DONE 0 tests in ",
    ),
    "go build,go vet,go install": _GO_CHECK,
    "go mod tidy,go mod download": _QUIET._replace(chatter=_GO_CHATTER),
    "gofmt,goimports,gofumpt": _QUIET,
    "golangci-lint run": Dialect(
        passed=r"0 issues\.$",
        failed=rf"{_N} issues:$",
        spoils=r"level=error|ERRO ",
        red=("1 issues:",),
        also=_GO_FINDING,
        silent=_ALWAYS,
        gagged=r" --(?:output\.[\w-]+\.path|out-format[= ][\w,-]+:)",
    ),
    # Rust
    "cargo test": Dialect(
        passed=rf"test result: ok\. {_N} passed;.*",
        failed=rf"test result: FAILED\.|error: (?:(?:doc)?test|\d+ targets?) failed|{_UNCOMPILED}",
        empty=r"test result: ok\. 0 passed; 0 failed; \d+ ignored; 0 measured",
        red=("test result: FAILED. 1 passed; 1 failed", "error: test failed, to rerun pass"),
        opens=r" +(?:Compiling|Running) \S|running \d+ tests?$",
        also=_FINISHED,
        repeats=True,
    ),
    "cargo nextest": Dialect(
        passed=rf" +Summary \[.*\] {_N} tests? run: {_N} passed(?!.*(?:failed|timed out))",
        failed=rf"error: test run failed|{_UNCOMPILED}",
        also=_FINISHED,
    ),
    "cargo build,cargo check,cargo clippy,cargo doc": Dialect(
        passed=_FINISHED,
        failed=_UNCOMPILED,
        red=("error: could not compile `a` (lib) due to 1 previous error",),
        opens=r" +(?:Compiling|Checking) \S+ v\d",
        silent=r" (?:-q|--quiet)\b",
    ),
    "cargo fmt,rustfmt": Dialect(failed=r"Diff in \S", repeats=True, silent=_ALWAYS),
    # Java and .NET
    "mvn": Dialect(
        passed=r"\[INFO\] BUILD SUCCESS$",
        failed=r"\[INFO\] BUILD FAILURE$|\[ERROR\] (?:Failed to execute goal|-> \[Help 1\]"
        r"|\[Help 1\] http)",
        spoils=r"\[ERROR\] (?:Tests run:|There are test failures)",
        red=("[INFO] BUILD FAILURE",),
        counts=rf"(?:\[\w+\] )?Tests run: {_N}",
        opens=r"\[INFO\] Scanning for projects",
        gagged=r" (?:-l|--log-file)\b",
        on_stdout=True,
        silent=r" (?:-q|--quiet)\b",
    ),
    "gradle": Dialect(
        passed=r"BUILD SUCCESSFUL in \d",
        failed=r"BUILD FAILED in \d",
        spoils=r"\d+ tests? completed, \d+ failed",
        red=("BUILD FAILED in 2s",),
        silent=r" (?:-q|--quiet)\b",
    ),
    "dotnet build,dotnet publish": Dialect(
        passed=r"Build succeeded(?:\.$| (?:with \d+ warning\(s\) )?in )"
        r"| +0 Error\(s\)\n\nTime Elapsed ",
        failed=rf"Build FAILED\.|Build failed with \d| +{_N} Error\(s\)$",
        red=("Build FAILED.",),
        on_stdout=True,
    ),
    "dotnet test": Dialect(
        passed=rf"Passed! +- Failed: +0, Passed: +{_N}.*"
        rf"|Test summary: total: \d+, failed: 0, succeeded: {_N}.*",
        failed=rf"Failed! +- Failed: +{_N}|Test summary: total: \d+, failed: {_N}|Test Run Failed",
        empty=r"No test (?:matches the given testcase filter|is available in)",
        spoils=rf"{_MSBUILD_ERROR}|Test Run Aborted",
        red=("Failed!  - Failed:     1, Passed:     2", "a.cs(1,2): error CS1002: ; expected"),
        repeats=True,
        sums_up=False,
    ),
    # Ruby and PHP
    "rspec": Dialect(
        passed=rf"({_N}) examples?, 0 failures(?:, (?!\1 )\d+ pending)?$",
        failed=rf"\d+ examples?, (?:{_N} failures?|0 failures.* errors? occurred)",
        empty=r"0 examples, 0 failures$|(\d+) examples?, 0 failures, \1 pending$",
        spoils=r"SimpleCov failed|.* coverage .* is below the expected minimum",
        red=("2 examples, 1 failure",),
        opens=r"Failures:$",
    ),
    "rails test": Dialect(
        passed=rf"({_N}) (?:runs|tests), \d+ assertions, 0 failures, 0 errors, (?!\1 )\d+ ",
        failed=rf"\d+ (?:runs|tests), \d+ assertions, (?:{_N} failures|0 failures, {_N} errors)",
        empty=r"(\d+) (?:runs|tests), 0 assertions, 0 failures, 0 errors, \1 skips",
        spoils=r"SimpleCov failed",
        red=("2 runs, 2 assertions, 1 failures, 0 errors, 0 skips",),
        opens=r"Run options: ",
    ),
    "rubocop": Dialect(
        passed=rf"{_N} files? inspected, (?:no offenses detected|(\d+) offenses? detected, \1 "
        r"offenses? corrected)$",
        failed=rf"\d+ files? inspected, ({_N}) offenses? detected(?!, \1 offenses? corrected)",
        empty=r"0 files inspected",
        opens=r"Inspecting \d+ file",
    ),
    "bundle install": Dialect(passed=r"Bundle complete! ", failed=r"An error occurred while inst"),
    "phpunit": Dialect(
        passed=rf"OK \({_N} tests?, \d+ assertions?\)",
        failed=r"(?:FAILURES|ERRORS)!$|Tests: \d+, Assertions: \d+, (?:Errors|Failures): ",
        empty=r"No tests executed!",
        red=("FAILURES!", "ERRORS!"),
        opens=r"PHPUnit \d",
        on_stdout=True,
    ),
    "pest,artisan test": Dialect(
        passed=rf" +Tests: +(?!.*failed){_COUNTS}{_N} passed \(\d+ assertion",
        failed=rf" +Tests: +{_COUNTS}{_N} failed\b.*assertion",
    ),
    "phpstan": Dialect(passed=r" \[OK\] No errors", failed=r" \[ERROR\] Found \d+ error"),
    "composer install": Dialect(
        passed=r"Generating (?:optimized )?autoload files",
        failed=r"Your requirements could not be resolved|Script .* returned with error code",
        repeats=True,
    ),
    # C and C++
    "gcc,g++,cc,c++,clang,clang++,javac": _COMPILER,
    "ctest": Dialect(
        passed=rf"100% tests passed(?:, 0 tests failed)? out of {_N}",
        failed=rf"\d+% tests passed, {_N} tests failed out of|Errors while running CTest",
        empty=r"No tests were found!!!",
        red=("50% tests passed, 1 tests failed out of 2",),
        opens=r"Test project ",
    ),
    "googletest": Dialect(
        passed=rf"\[  PASSED  \] {_N} tests?\.$",
        failed=rf" ?{_N} FAILED TESTS?$",
        empty=r"\[  PASSED  \] 0 tests\.$(?!\n\[  FAILED)",
        spoils=r"\[  FAILED  \] |SUMMARY: \w+Sanitizer",
    ),
    "catch2": Dialect(
        passed=rf"All tests passed \(\d+ assertions? in {_N} test case",
        failed=r"test cases: .*\| +[1-9]\d* failed$",
    ),
    "meson test": Dialect(
        passed=rf"Ok: +{_N} *\n(?:Expected Fail: .*\n)?Fail: +0\b",
        failed=rf"Fail: +{_N}",
        spoils=rf"(?:Unexpected Pass|Timeout): +{_N}",
    ),
    "cmake": Dialect(
        passed=r"-- Build files have been written to: |\[100%\] Built target ",
        failed=rf"-- Configuring incomplete|ninja: build stopped|{_MAKE_ERROR}",
        spoils=r"CMake Error",
        repeats=True,
    ),
    "ninja": Dialect(passed=r"ninja: no work to do", failed=r"ninja: (?:build stopped|error)"),
    # Task runners
    "turbo": TURBO,
    "make": Dialect(failed=_MAKE_ERROR, red=("make: *** [a] Error 1",), runs="announcing"),
    "just": Dialect(failed=r"error: [Rr]ecipe `.*` (?:failed|was terminated)", runs="announcing"),
    "task": Dialect(failed=r"task: Failed to run task", runs="announcing"),
    "rake": Dialect(failed=r"rake aborted!", runs="quietly"),
    "mise": Dialect(
        passed=r"Finished in [\d.]+m?s$",
        failed=r"(?:\[\S+\] |mise )ERROR ",
        opens=r"\[\S+\] \$ ",
        chatter=r"\[\S+\] \$ ",
        runs="announcing",
    ),
    "npm run": Dialect(
        failed=_NPM_ERROR,
        # The script's own line follows, and must not pass for another banner: `> vite build`.
        opens=r"> (?:\S+@\S+ \S+$|\S+$(?=\n> ))",
        chatter=r"> |npm (?:warn|notice) ",
        runs="quietly",
    ),
    "pnpm run": Dialect(
        failed=_PNPM_ERROR, opens=r"> \S+ \S+ /", chatter=r"> |\$ ", runs="announcing"
    ),
    "yarn run,yarn workspace": Dialect(
        passed=r"Done in [\d.]+s\.$",
        failed=_YARN_ERROR,
        opens=r"yarn run v",
        chatter=r"yarn run v|\$ |warning ",
        runs="quietly",
    ),
    "bun run": Dialect(failed=_BUN_ERROR, opens=r"\$ \S", chatter=r"\$ ", runs="announcing"),
    "composer test,composer run,poe,deno task": Dialect(runs="quietly"),
    "nx,lerna": Dialect(runs="quietly", sums_up=False),
}

DIALECTS = {action: row for actions, row in _ROWS.items() for action in actions.split(",")}
# A project's own script, which may run any tool.
SCRIPT = Dialect(runs="quietly")
# What a task may print. An installer's success says nothing of the task that it prepares for.
TASKS = tuple(
    row
    for actions, row in _ROWS.items()
    if (row.passed or row.failed) and "install" not in actions.split(",")[0] and row is not _UV
)


def dialect_of(action: str) -> Dialect | None:
    """Give the row for "tool subcommand ...", or the nearest above it."""
    while action and action not in DIALECTS:
        action = action.rpartition(" ")[0]
    return DIALECTS.get(action)
