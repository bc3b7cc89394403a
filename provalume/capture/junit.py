"""Reading JUnit XML as pytest, Jest, Maven and gotestsum write it."""

import re
import shlex
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple
from xml.etree.ElementTree import Element, ParseError, TreeBuilder, XMLParser

from provalume.errors import ValidationError

LARGEST_REPORT = 64 << 20
MOST_ELEMENTS = 1_000_000
DEEPEST = 100
_MOST_FOLDERS = 40


class Result(NamedTuple):
    test: str
    # The command that runs this test alone, by which `preflight` finds it.
    command: str
    # None for a test that was skipped.
    passed: bool | None
    output: str = ""


class _Bounded(TreeBuilder):
    _seen = _depth = 0

    def start(self, tag: str, attributes: dict[str, str], /) -> Element:
        self._seen, self._depth = self._seen + 1, self._depth + 1
        if self._seen > MOST_ELEMENTS or self._depth > DEEPEST:
            raise ParseError(f"it may hold {MOST_ELEMENTS:,} elements, nested {DEEPEST} deep")
        return super().start(tag, attributes)

    def end(self, tag: str, /) -> Element:
        self._depth -= 1
        return super().end(tag)

    def doctype(self, *_: object) -> None:
        # Entities can only be declared in one, and no test runner writes one.
        raise ParseError("it has a DOCTYPE, which is never read")


def parse(raw: bytes, name: str, root: Path) -> list[Result]:
    """One result for each test. `root` is where pytest's module names are looked for."""
    # A shell that saves a report as UTF-16 leaves its declaration saying UTF-8.
    wide = raw[:2] in (b"\xff\xfe", b"\xfe\xff")
    parser = XMLParser(target=_Bounded(), encoding="utf-8" if wide else None)
    try:
        legal = _legal(raw.decode("utf-16").encode() if wide else raw)
        # In pieces, since the parser goes on to the end of one after a fault.
        for start in range(0, len(legal), 1 << 20):
            parser.feed(legal[start : start + (1 << 20)])
        document = parser.close()
    except (ParseError, ValueError, LookupError) as error:
        raise ValidationError(f"{name} is not a JUnit report ({error}): check the file.") from None
    for element in document.iter():
        element.tag = element.tag.rpartition("}")[2]
    if document.tag not in ("testsuites", "testsuite"):
        raise ValidationError(f"{name} is XML, but not a JUnit report: it has no test suite.")
    results: dict[str, Result] = {}
    for result in _results(document, root):
        # A test is listed again for a failed teardown or a rerun. One failure is enough.
        if result.command not in results or results[result.command].passed is not False:
            results[result.command] = result
    return list(results.values())


def _legal(raw: bytes) -> bytes:
    """Runners copy escape codes into their reports, and XML forbids those."""
    raw = re.sub(rb"(?:\x1b|&#27;|&#x1[bB];|#x1B)\[[0-9;]*[A-Za-z]", b"", raw)
    return re.sub(rb"[\x00-\x08\x0b\x0c\x0e-\x1f]", b"", raw).removeprefix(b"\xef\xbb\xbf").lstrip()


def _results(document: Element, root: Path) -> Iterator[Result]:
    for suite in (it for it in document.iter() if it.tag in ("testsuites", "testsuite")):
        runner = _runner(document, suite)
        for case in suite.findall("testcase"):
            group, name = case.get("classname", "").strip(), case.get("name", "").strip()
            if not (group or name):
                continue
            faults = [it for it in case if it.tag in ("failure", "error")]
            skipped = case.find("skipped") is not None or case.get("status") in (
                "notrun",
                "disabled",
            )
            command = shlex.join(_command(runner, group, name, case.get("file"), root))
            test = name if group in ("", name) else f"{group}.{name}"
            passed = False if faults else None if skipped else True
            yield Result(test, command, passed, "\n".join(map(_fault, faults)))


def _fault(element: Element) -> str:
    said, body = element.get("message", "").strip(), "".join(element.itertext()).strip()
    return body or ": ".join(filter(None, [element.get("type"), said]))


def _runner(document: Element, suite: Element) -> str:
    properties = {it.get("name") for it in suite.iterfind("properties/property")}
    names = f"{document.get('name', '')} {suite.get('name', '')}".split()
    if "go.version" in properties:
        return "go"
    if "java.version" in properties or "surefire" in " ".join(suite.attrib.values()):
        return "maven"
    return next((runner for runner in ("pytest", "jest") if runner in names), "")


def _command(runner: str, group: str, name: str, file: str | None, root: Path) -> list[str]:
    if runner == "pytest":
        return ["pytest", _node_id(group, name, file, root)]
    if runner == "jest":
        return ["jest", file, "-t", name] if file else ["jest", "-t", name]
    if runner == "maven":
        return ["mvn", "test", f"-Dtest={group}#{name}"]
    if runner == "go":
        return ["go", "test", group, "-run", "/".join(f"^{part}$" for part in name.split("/"))]
    return ["junit-test", *filter(None, [group, name])]


def _node_id(group: str, name: str, file: str | None, root: Path) -> str:
    """pytest joins the module's path and the classes with dots, so the two must be told apart."""
    # A module that cannot be imported is reported under its own name, with no class.
    parts, tests = (group.split("."), [name]) if group else (name.split("."), [])
    counts = range(min(len(parts), _MOST_FOLDERS), 0, -1)
    modules = ["/".join(parts[:count]) + ".py" for count in counts]
    known = (it for it in modules if it == file or _exists(root / it))
    guessed = (it for it in modules if not it.rpartition("/")[2][0].isupper())
    module = next(known, None) or next(guessed, modules[0])
    return "::".join([module, *parts[module.count("/") + 1 :], *tests])


def _exists(path: Path) -> bool:
    try:
        return path.is_file()
    except (OSError, ValueError):
        return False
