import subprocess
import sys
from pathlib import Path

import pytest

from provalume import ValidationError
from tests.support import cli, cli_json, match, succeed

JEST = """<?xml version="1.0" encoding="UTF-8"?>
<testsuites name="jest tests" tests="3" failures="1" errors="0" time="0.425">
  <testsuite name="cart" errors="0" failures="1" skipped="1" time="0.389" tests="3">
    <testcase classname="cart adds" name="cart adds" time="0.002">
    </testcase>
    <testcase classname="cart total" name="cart total" time="0.002">
      <failure>Error: \x1b[2mexpect(received).toBe(expected)\x1b[22m // Object.is equality

Expected: 1250
Received: 1200
    at Object.toBe (/shop/cart.test.js:1:90)
    at new Promise (&lt;anonymous&gt;)</failure>
    </testcase>
    <testcase classname="cart later" name="cart later" time="0"><skipped/></testcase>
  </testsuite>
</testsuites>"""
GO = """<?xml version="1.0" encoding="UTF-8"?>
<testsuites tests="3" failures="1" errors="0" time="1.815398">
<testsuite tests="3" failures="1" time="0.004000" name="example.com/shop">
<properties><property name="go.version" value="go1.19.8 linux/amd64"></property></properties>
<testcase classname="example.com/shop" name="TestTotal/cents" time="0.000000">
<failure message="Failed" type="">=== RUN   TestTotal/cents
    cart_test.go:4: got 1200, want 1250&#xA;    --- FAIL: TestTotal/cents (0.00s)&#xA;</failure>
</testcase>
<testcase classname="example.com/shop" name="TestLater"><skipped message="SKIP"/></testcase>
<testcase classname="example.com/shop" name="TestAdds" time="0.000000"></testcase>
</testsuite>
</testsuites>"""
MAVEN = """<?xml version="1.0" encoding="UTF-8"?>
<testsuite name="shop.CartTest" time="0.04" tests="3" errors="0" skipped="1" failures="1">
  <properties><property name="java.version" value="17.0.15"/></properties>
  <testcase name="total" classname="shop.CartTest" time="0.02">
    <failure type="java.lang.AssertionError"><![CDATA[
java.lang.AssertionError: expected:<1250> but was:<1200>
\tat shop.CartTest.total(CartTest.java:9)
]]></failure>
  </testcase>
  <testcase name="adds" classname="shop.CartTest" time="0"/>
  <testcase name="later" classname="shop.CartTest" time="0"><skipped/></testcase>
</testsuite>"""
SAVINGS = {
    "plain": str.encode,
    "with a BOM, a blank line and CRLF": lambda it: f"\n{it}".replace("\n", "\r\n").encode(
        "utf-8-sig"
    ),
}


@pytest.mark.parametrize("saving", SAVINGS)
@pytest.mark.parametrize(
    ("report", "command"),
    [
        (JEST, "npx jest -t '^cart total$'"),
        (GO, "go test example.com/shop -run '^TestTotal$/^cents$'"),
        (MAVEN, "mvn test -Dtest=shop.CartTest#total"),
    ],
    ids=["jest", "gotestsum", "maven"],
)
def test_each_test_is_evidence_for_the_command_that_runs_it(pv, report, command, saving):
    Path("report.xml").write_bytes(SAVINGS[saving](report))

    assert pv.record_junit("report.xml").as_dict() == {
        "passed": 1,
        "failed": 1,
        "skipped": 1,
        "recorded": 2,
        "unlisted_errors": 0,
    }
    assert "1200" in match(pv, command).failure_evidence
    assert "read from a test report" in match(pv, command).provenance
    assert pv.record_junit("report.xml").recorded == 0


def test_pytests_own_reports_record_a_failure_and_then_its_fix(repo, tracked):
    def report():
        subprocess.run(
            [sys.executable, "-Bm", "pytest", "--junitxml=report.xml"], capture_output=True
        )
        return cli_json("record", "--junit", "report.xml")

    test = "from cart import total\nclass TestCart:\n    def test_total(self): assert total == 22\n"
    repo.commit({"tests/test_cart.py": test + "def test_other(): pass\n"})
    command = "pytest tests/test_cart.py::TestCart::test_total"
    assert report()["failed"] == 1
    assert "assert 1 == 22" in match(tracked, command).failure_evidence

    repo.write({"cart.py": "total = 22\n"})
    assert report()["passed"] == 2
    assert match(tracked, command).what_later_worked.endswith("after changes to cart.py")


def test_a_test_that_also_errored_has_not_passed(pv):
    cases = '<testcase name="a"><error message="teardown broke"/></testcase><testcase name="a"/>'
    Path("report.xml").write_text(f"<testsuite>{cases}</testsuite>")

    assert (pv.record_junit("report.xml").failed, len(pv.memory_records())) == (1, 1)


def test_a_report_from_an_agents_shell_proves_nothing(tracked):
    Path("report.xml").write_text(GO)
    assert "proposals" in cli("record", "--junit", "report.xml", env={"GEMINI_CLI": "1"}).stderr

    assert [it.trust_state for it in tracked.memory_records()] == ["quarantined"] * 2


@pytest.mark.parametrize(
    "content",
    [
        '<!DOCTYPE x [<!ENTITY a "expanded">]><testsuite><testcase name="&a;"/></testsuite>',
        '<!DOCTYPE x [<!ENTITY a SYSTEM "b.txt">]><testsuite><testcase name="&a;"/></testsuite>',
        '<testsuite><testcase name="a"/><testcase',
        "<project/>",
        '<?xml version="1.0" encoding="made-up"?><testsuite/>',
        "",
    ],
)
def test_entities_and_broken_reports_are_refused_by_name(pv, content):
    Path("report.xml").write_text(content)

    with pytest.raises(ValidationError, match=r"report\.xml"):
        pv.record_junit("report.xml")
    assert pv.events() == []


PYTEST = """<testsuite name="pytest">
<testcase classname="tests.unit.test_cart" name="test_total"><failure>assert 1200 == 1250</failure>
</testcase></testsuite>"""


@pytest.mark.parametrize(
    ("report", "command", "shown"),
    [
        (PYTEST, "pytest", True),
        (PYTEST, "uv run pytest -q -n auto tests", True),
        (PYTEST, "pytest tests/unit/test_cart.py", True),
        (PYTEST, "pytest tests/e2e", False),
        (PYTEST, "pytest -k tax", False),
        (PYTEST, "pytest -m slow", False),
        (PYTEST, "pytest --ignore tests/unit", False),
        (PYTEST, "pytest --version", False),
        (PYTEST, "cd web && pytest", False),
        (JEST, "npx jest", True),
        (MAVEN, "mvn test", True),
        (GO, "go test ./...", True),
        (GO, "go test", False),
    ],
    ids=lambda it: str(it)[-30:],
)
def test_a_reported_failure_is_shown_for_a_command_that_includes_it(pv, report, command, shown):
    Path("report.xml").write_text(report)
    pv.record_junit("report.xml")
    warning = pv.preflight(command=command)

    assert [it.confidence for it in warning.matches] == [0.8] * shown
    assert ("1200" in warning.summary, warning.likely_to_fail) == (shown, False)


def test_a_reported_failure_is_not_shown_for_a_command_that_has_passed_since(pv):
    succeed(pv, "pytest")
    Path("report.xml").write_text(PYTEST)
    pv.record_junit("report.xml")
    assert pv.preflight(command="pytest").matched

    succeed(pv, "python -m pytest")
    assert not pv.preflight(command="python -m pytest").matched
