"""Reports as the real runners write them: see tests/data/junit/README.md."""

import subprocess
import sys
from pathlib import Path

import pytest

from provalume import ValidationError
from provalume.capture import junit
from tests.support import cli, match

REPORTS = Path(__file__).parents[1] / "data" / "junit"
FILES = """
api/tests/test_cart.py api/tests/test_broken.py api/tests/v1.2/test_old.py api/tests/db/conftest.py
api/tests/test_guide.txt web/package.json web/src/cart.test.js web/src/broken.test.js
web/src/[id]/page.test.js vit/package.json vit/src/cart.test.js vit/src/broken.test.js
vit/src/hook.test.js nod/package.json nod/test/cart.test.js nod/test/broken.test.js
nod/test/[id]/page.test.js jvm/pom.xml jvm/src/test/java/shop/CartTest.java
jvm/src/test/java/shop/BootTest.java multi/tax/pom.xml multi/tax/src/test/java/bank/TaxTest.java
"""
REACTOR = "cd multi && mvn test -pl tax -am -Dsurefire.failIfNoSpecifiedTests=false"
COMMANDS = {
    "pytest": {
        "cd api && pytest tests/test_broken.py": False,
        "cd api && pytest tests/db": False,
        "cd api && pytest tests/test_cart.py::TestCart::TestEmpty::test_total": True,
        "cd api && pytest 'tests/test_cart.py::test_label[1.5]'": True,
        "cd api && pytest 'tests/test_cart.py::test_label[$(x)]'": True,
        "cd api && pytest tests/test_cart.py::test_known": None,
        "cd api && pytest tests/v1.2/test_old.py::test_old": True,
        "cd api && pytest --doctest-modules tests/test_cart.py::test_cart.helper": True,
        "cd api && pytest tests/test_guide.txt": True,
    },
    "jest": {
        "cd web && npx jest src/broken.test.js": False,
        "cd web && npx jest src/cart.test.js -t "
        r"'^cart costs \$5 \(net\) \[a\|b\] \+ 1\.5\?$'": False,
        "cd web && npx jest src/cart.test.js -t '^cart adds$'": True,
        "cd web && npx jest src/cart.test.js -t '^cart rounds$'": None,
        r"cd web && npx jest 'src/\[id\]/page.test.js' -t '^page$'": True,
    },
    "vitest": {
        "cd vit && npx vitest run src/broken.test.js": False,
        "cd vit && npx vitest run src/cart.test.js -t '^ ?cart (> )?empty (> )?adds$'": True,
        "cd vit && npx vitest run src/cart.test.js -t '^ ?cart (> )?rounds$'": None,
        "cd vit && npx vitest run src/hook.test.js -t '^ ?db '": False,
    },
    "node-20": {
        "cd nod && node --test test/broken.test.js": False,
        "cd nod && node --test '--test-name-pattern=^adds twice$'": True,
        """cd nod && node --test '--test-name-pattern=^says "hi" & <b>$'""": True,
        "cd nod && node --test '--test-name-pattern=^unfinished$'": None,
    },
    "node-20-subtests": {
        "cd nod && node --test '--test-name-pattern=^alone$'": True,
        "cd nod && node --test '--test-name-pattern=^parent$'": None,
        "cd nod && node --test '--test-name-pattern=^other$'": False,
    },
    "node-26": {
        "cd nod && node --test test/broken.test.js": False,
        "cd nod && node --test '--test-name-pattern=^cart empty adds$' test/cart.test.js": True,
        "cd nod && node --test '--test-name-pattern=^cart rounds$' test/cart.test.js": None,
        "cd nod && node --test '--test-name-pattern=^page$' 'test/[[]id]/page.test.js'": True,
    },
    "gotestsum": {
        "cd svc && go test example.com/shop/boot": False,
        r"cd svc && go test example.com/shop/cart -run '^TestTotal$/^1\.5$'": True,
    },
    "surefire-junit5": {
        "cd jvm && mvn test '-Dtest=shop.CartTest#rounds'": False,
        "cd jvm && mvn test '-Dtest=shop.CartTest#informed'": True,
        "cd jvm && mvn test '-Dtest=shop.CartTest$Empty#adds'": True,
    },
    "surefire-class": {"cd jvm && mvn test -Dtest=shop.BootTest": False},
    "surefire-junit4": {f"{REACTOR} '-Dtest=bank.TaxTest#rate+rate[1: a?b?c?d?]'": True},
}


@pytest.fixture
def monorepo(repo):
    manifests = {
        "svc/go.mod": "module example.com/shop\n",
        "multi/pom.xml": "<modules><module>tax</module></modules>",
    }
    repo.write(dict.fromkeys(FILES.split(), "") | manifests)
    return repo


def outcomes(pv):
    """Whether each recorded command last passed."""
    events = sorted(pv.events(limit=1000), key=lambda it: it.lamport)
    return {
        it.payload["command"]: not it.payload["exit_code"] for it in events if "test" in it.payload
    }


def record(pv, text, path="report.xml"):
    Path(path).write_text(text)
    return pv.record_junit(path)


def still_open(pv):
    return [it.content["open"] for it in pv.memory_records() if "open" in it.content]


@pytest.mark.parametrize("report", COMMANDS)
def test_the_command_runs_that_test_from_the_root(monorepo, tracked, monkeypatch, report):
    if report.startswith("node-20"):  # It names no files.
        monkeypatch.chdir("nod")
    tracked.record_junit(REPORTS / f"{report}.xml")
    recorded = outcomes(tracked)

    assert {command: recorded.get(command) for command in COMMANDS[report]} == COMMANDS[report]


def test_a_recorded_pytest_command_really_runs_one_test(repo, tracked):
    def run(line):
        line = line.replace("pytest", f"{sys.executable} -Bm pytest -p no:cacheprovider", 1)
        return subprocess.run(line, shell=True, capture_output=True, text=True).stdout

    test = "import pytest\n@pytest.mark.parametrize('a', ['x', 'x] $(y)::z'])\n"
    repo.write({"my api/tests/test_a.py": test + "def test_a(a): assert a == 'x'\n"})
    run("cd 'my api' && pytest --junitxml=../report.xml")
    tracked.record_junit("report.xml")
    (failed,) = (command for command, passed in outcomes(tracked).items() if not passed)

    assert "= 1 failed in" in run(failed)


def test_two_packages_with_the_same_files_are_told_apart_or_the_report_is_refused(repo, tracked):
    repo.write({"a/tests/test_x.py": "", "b/tests/test_x.py": ""})
    report = '<testsuite name="pytest"><testcase classname="tests.test_x" name="t"/></testsuite>'

    with pytest.raises(ValidationError, match="in a or in b"):
        record(tracked, report)
    record(tracked, report, "b/report.xml")
    assert outcomes(tracked) == {"cd b && pytest tests/test_x.py::t": True}


@pytest.mark.parametrize(
    ("suite", "group", "name", "pattern"),
    [
        ("cart", "cart empty", "adds", "'^cart empty adds$'"),
        ("src/a.test.js", "src/a.test.js", "adds", "'(^| )adds$'"),
    ],
)
def test_jests_other_templates_still_select_the_test(tmp_path, suite, group, name, pattern):
    case = f'<testsuite name="{suite}"><testcase classname="{group}" name="{name}"/></testsuite>'
    report = junit.parse(f'<testsuites name="jest tests">{case}</testsuites>'.encode(), "")

    (result,) = junit.results(report, junit.Folders(tmp_path, None, tmp_path))
    assert result.command.endswith(f"-t {pattern}")


@pytest.mark.parametrize(
    ("report", "cause", "mended"),
    [
        ("pytest", "money", '<testcase classname="tests.test_broken" name="test_a"/>'),
        ("pytest", "redis", '<testcase classname="tests.db.test_db" name="test_a"/>'),
        ("jest", "money", '<testcase classname=" a" name=" a" file="src/broken.test.js"/>'),
        ("vitest", "no database", '<testcase file="src/hook.test.js" name="db &gt; reads"/>'),
        ("surefire-class", "no database", '<testcase classname="shop.BootTest" name="reads"/>'),
    ],
)
def test_a_failure_before_any_test_ran_is_closed_by_a_test_that_passes(
    monorepo, tracked, report, cause, mended
):
    monorepo.write({"api/tests/db/test_db.py": ""})
    tracked.record_junit(REPORTS / f"{report}.xml")
    before = outcomes(tracked)
    monorepo.write({"money.txt": "1"})
    # Two packages have a src/broken.test.js, so the report's own folder decides.
    record(tracked, f'<testsuite name="{report}">{mended}</testsuite>', "web/report.xml")

    (closed,) = (it for it in tracked.memory_records() if it.content.get("open") is False)
    assert cause in closed.content["excerpt"]
    assert "money.txt" in match(tracked, closed.content["command"]).what_later_worked
    # The report may be of one test alone, so the whole file is not said to have passed.
    assert before.items() < outcomes(tracked).items()


def test_a_passing_test_does_not_close_what_its_file_still_fails_with(tracked):
    hook = '<testcase name="Test execution failure: could be caused by test hooks">'
    cases = f'{hook}<failure>Error: port in use</failure></testcase><testcase name="b"/>'
    record(tracked, f'<testsuite name="jest" file="a.test.js">{cases}</testsuite>')

    assert still_open(tracked) == [True]


def test_a_passing_test_does_not_close_a_failed_run_of_its_file(tracked):
    tracked.record_verification(command="pytest test_a.py", passed=False, excerpt="KeyError: b")
    record(tracked, '<testsuite name="pytest"><testcase classname="test_a" name="t"/></testsuite>')

    assert still_open(tracked) == [True]


def test_a_flake_is_remembered_with_its_error(tracked):
    counts = tracked.record_junit(REPORTS / "surefire-flake.xml")
    found = match(tracked, "mvn test -Dtest=bank.HookTest#calls")

    assert (counts.passed, counts.failed, counts.unlisted_errors) == (1, 0, 0)
    assert "webhook timed out" in found.failure_evidence
    assert "flaky" in found.what_later_worked
    assert tracked.record_junit(REPORTS / "surefire-flake.xml").recorded == 0


@pytest.mark.parametrize(("report", "said"), [("gotestsum", True), ("pytest", False)])
def test_an_error_that_is_counted_and_not_listed_is_mentioned(repo, report, said):
    assert (
        "1 error with no test" in cli("record", "--junit", REPORTS / f"{report}.xml").stderr
    ) == said


def test_tests_of_one_name_are_told_apart_by_their_suites(pv):
    suites = (
        '<testsuite name="Cart"><testcase name="loads"><failure>KeyError</failure></testcase>'
        '</testsuite><testsuite name="Login"><testcase name="loads"/></testsuite>'
    )
    record(pv, f"<testsuites>{suites}</testsuites>")

    assert outcomes(pv) == {"junit-test Cart loads": False, "junit-test Login loads": True}


@pytest.mark.parametrize(
    ("fault", "own", "cause"),
    [
        ('<error message="exited with error code 1"/>', "", "redis"),
        ('<failure message="Failed"/>', "<system-err>OSError: disk full</system-err>", "disk full"),
        ('<failure message="KeyError: coupon"/>', "", "coupon"),
    ],
)
def test_output_gives_the_cause_where_the_failure_does_not(pv, fault, own, cause):
    shared = "<system-out>ModuleNotFoundError: No module named 'redis'</system-out>"
    record(pv, f'<testsuite><testcase name="a">{fault}{own}</testcase>{shared}</testsuite>')

    assert cause in match(pv, "junit-test a").failure_evidence
