"""What a JUnit XML report says: its tests, their verdicts and the runner that wrote it."""

import re
from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple
from xml.etree.ElementTree import Element, ParseError, TreeBuilder, XMLParser

from provalume.errors import ValidationError
from provalume.text.file_input import as_utf8, is_utf16

LARGEST_REPORT = 64 << 20
MOST_ELEMENTS = 1_000_000
DEEPEST = 100

_SUITES = ("testsuites", "testsuite")
_FAULTS = ("failure", "error")
_FLAKES = ("flakyFailure", "flakyError")
_OUTPUTS = ("system-out", "system-err")
_NOT_RUN = {"notrun", "disabled", "skipped", "suppressed", "ignored", "pending", "todo"}
_FAILED = {"fail", "failed", "failure", "error"}
_NO_CAUSE = re.compile(r"(?i)\W*(test )?(fail(ed|ure)?|error|.{0,60}\bexit.{0,40}\d)?\W*")
_NODE_TOTAL = re.compile(r"\s*(tests|pass|fail|cancelled) (\d{1,9})\s*")


class ReportedTest(NamedTuple):
    """One `<testcase>`."""

    runner: str
    # The names of the suites around it, outermost first.
    suites: tuple[str, ...]
    group: str
    name: str
    file: str
    # None for a test that is not known to have run.
    passed: bool | None
    # What it failed with. On a test that passed, what an earlier try failed with.
    error: str


class Report(NamedTuple):
    cases: list[ReportedTest]
    # Failures that the report counts, and lists no test for.
    unlisted_errors: int
    # Some suites are tests with subtests, and the report does not say which. Only Node does this.
    has_subtests: bool = False


class _Bounded(TreeBuilder):
    def __init__(self) -> None:
        super().__init__()
        self._seen = self._depth = 0
        # Node writes a run's totals as comments.
        self.totals: Counter[str] = Counter()

    def start(self, tag: str, attributes: dict[str, str], /) -> Element:
        self._seen, self._depth = self._seen + 1, self._depth + 1
        if self._seen > MOST_ELEMENTS or self._depth > DEEPEST:
            raise ParseError(f"it may hold {MOST_ELEMENTS:,} elements, nested {DEEPEST} deep")
        return super().start(tag.rpartition("}")[2], attributes)

    def end(self, tag: str, /) -> Element:
        self._depth -= 1
        return super().end(tag.rpartition("}")[2])

    def doctype(self, *_: object) -> None:
        # Entities can only be declared in one, and no test runner writes one.
        raise ParseError("it has a DOCTYPE, which is never read")

    def comment(self, text: str | None, /) -> Element:
        if total := _NODE_TOTAL.fullmatch(text or ""):
            self.totals[total[1]] = int(total[2])
        return super().comment(text)


def parse(raw: bytes, name: str) -> Report:
    """Read a report. `name` is how an error names it."""
    builder = _Bounded()
    # Once UTF-16 is converted, what the report declares no longer holds.
    parser = XMLParser(target=builder, encoding="utf-8" if is_utf16(raw) else None)
    try:
        legal = _legal(as_utf8(raw))
        # In pieces, since the parser goes on to the end of one after a fault.
        for start in range(0, len(legal), 1 << 20):
            parser.feed(legal[start : start + (1 << 20)])
        document = parser.close()
    except (ParseError, ValueError, LookupError) as error:
        raise ValidationError(f"{name} is not a JUnit report ({error}): check the file.") from None
    if document.tag not in _SUITES:
        raise ValidationError(f"{name} is XML, but not a JUnit report: it has no test suite.")
    is_node = not document.attrib and ("pass" in builder.totals or _has_nodes_classes(document))
    cases = list(_cases(document, "node" if is_node else "", ()))
    if is_node:
        return _node_report(cases, builder.totals)
    return Report(cases, _unlisted_errors(document))


def _has_nodes_classes(document: Element) -> bool:
    """Node 20 calls every class "test", as pytest does for a project whose tests are test.py."""
    groups = {it.get("classname") for it in document.iter("testcase")}
    return groups == {"test"} and document.find("testsuite[@name='pytest']") is None


def _legal(raw: bytes) -> bytes:
    """Runners copy escape codes into their reports, and XML forbids those."""
    raw = re.sub(rb"(?:\x1b|&#27;|&#x1[bB];|#x1B)\[[0-9;]*[A-Za-z]", b"", raw)
    return re.sub(rb"[\x00-\x08\x0b\x0c\x0e-\x1f]", b"", raw).lstrip()


def _cases(suite: Element, runner: str, suites: tuple[str, ...]) -> Iterator[ReportedTest]:
    if runner != "node":
        runner = _runner(suite, runner)
    if suite.tag == "testsuite":
        suites = (*suites, suite.get("name", ""))
    listed = suite.findall("testcase")
    verdicts = list(map(_verdict, listed))
    # jest-junit lists a todo as a pass that took no time, and leaves it out of the count.
    has_todos = runner == "jest" and _lists_more_than_it_counts(suite, verdicts)
    # With one failure in a suite, the suite's output can be about no other.
    shared = _output(suite) if verdicts.count(False) == 1 else ""
    for case, passed in zip(listed, verdicts, strict=True):
        group, name = case.get("classname", ""), case.get("name", "")
        if (group + name).strip():
            maybe_todo = has_todos and passed and not re.search("[1-9]", case.get("time", ""))
            file = case.get("file") or suite.get("file", "")
            error = _error(case, shared) if passed is False else _faults(case, _FLAKES)
            yield ReportedTest(
                runner, suites, group, name, file, None if maybe_todo else passed, error
            )
    for inner in (it for it in suite if it.tag in _SUITES):
        yield from _cases(inner, runner, suites)


def _lists_more_than_it_counts(suite: Element, verdicts: list[bool | None]) -> bool:
    """Failures are left aside, since a failed hook is also listed and not counted."""
    counted = _count(suite, "tests") - min(_count(suite, "failures"), verdicts.count(False))
    return "tests" in suite.attrib and len(verdicts) - verdicts.count(False) > counted


def _runner(suite: Element, outer: str) -> str:
    properties = {it.get("name") for it in suite.iterfind("properties/property")}
    if "go.version" in properties:
        return "go"
    if "java.version" in properties or "surefire" in " ".join(suite.attrib.values()):
        return "maven"
    # Inner suites are named by the tests' authors, who may well write "jest config".
    names = suite.get("name", "").split()
    return outer or next((it for it in ("pytest", "vitest", "jest") if it in names), "")


def _verdict(case: Element) -> bool | None:
    stated = {case.get(name, "").lower() for name in ("status", "result")}
    skips = case.findall("skipped")
    # Node runs a todo's body, and its failure does not fail the run.
    if any(it.get("type") == "todo" for it in skips):
        return None
    if stated & _FAILED or any(it.tag in _FAULTS for it in case):
        return False
    return None if skips or stated & _NOT_RUN else True


def _error(case: Element, suite_output: str) -> str:
    """Where a failure says only that it failed, its cause is in the output."""
    said = _faults(case, _FAULTS)
    if len(said) < 200 and _NO_CAUSE.fullmatch(said):
        return _output(case) or suite_output or said
    return said


def _faults(case: Element, tags: tuple[str, ...]) -> str:
    return "\n".join(dict.fromkeys(_fault(it) for it in case if it.tag in tags))


def _fault(element: Element) -> str:
    # A flake holds its trace in an element, beside that try's output.
    body = element.findtext("stackTrace") or element.text or "".join(element.itertext())
    said = [element.get("type"), element.get("message", "").strip()]
    return body.strip() or ": ".join(filter(None, said)) or element.tag


def _output(element: Element) -> str:
    return "\n".join(it.text or "" for it in element if it.tag in _OUTPUTS).strip()


def _count(suite: Element, name: str) -> int:
    stated = suite.get(name, "").strip()
    return int(stated) if stated.isdecimal() and len(stated) < 10 else 0


def _unlisted_errors(document: Element) -> int:
    counted = max(
        sum(_count(suite, name) for suite in level for name in ("failures", "errors"))
        for level in ([document], document.findall("testsuite"))
    )
    listed = sum(
        sum(it.tag in _FAULTS + _FLAKES for it in case) or _verdict(case) is False
        for case in document.iter("testcase")
    )
    return max(0, counted - listed)


def _node_report(cases: list[ReportedTest], totals: Counter[str]) -> Report:
    """A test with subtests is written as a suite, without its own verdict. The totals count it."""
    verdicts = Counter(case.passed for case in cases)
    unlisted = max(0, totals["fail"] + totals["cancelled"] - verdicts[False])
    has_subtests = bool(unlisted) or totals["pass"] > verdicts[True] or totals["tests"] > len(cases)
    failing = {
        case.suites[: depth + 1]
        for case in cases
        if case.passed is False
        for depth in range(len(case.suites))
    }
    if unlisted:
        # Any suite may be the test that failed after its subtests had passed.
        cases = [it._replace(passed=None) if it.passed and it.suites else it for it in cases]
    return Report(cases, max(0, unlisted - len(failing)), has_subtests)
