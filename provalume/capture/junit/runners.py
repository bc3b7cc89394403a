"""For each runner, the command that runs one reported test from the project's root."""

import posixpath
import re
import shlex
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from itertools import islice
from typing import NamedTuple

from provalume.capture.junit import javascript
from provalume.capture.junit.commands import Selection, argument, escape_pattern
from provalume.capture.junit.document import Report, ReportedTest
from provalume.capture.junit.folders import Folders

_MOST_FOLDERS = 40
_JVM_SOURCES = ("java", "kt", "groovy", "scala")


class Result(NamedTuple):
    test: str
    # Runs this test, and as few others as the runner allows. `preflight` finds the test by it.
    command: str
    # None for a test that is not known to have run.
    passed: bool | None
    # What it failed with. On a test that passed, what an earlier try failed with.
    error: str
    # The commands of the file and groups that it is in, which can fail before any test runs.
    within: tuple[str, ...]


def results(report: Report, folders: Folders) -> list[Result]:
    """One result for each test."""
    by_runner = defaultdict(list)
    for case in report.cases:
        by_runner[case.runner].append(case)
    found: dict[tuple[object, ...], Result] = {}
    for runner, cases in by_runner.items():
        selections = _RUNNERS[runner](report._replace(cases=cases), folders)
        for case, selection in zip(cases, selections, strict=True):
            result = _result(case, selection)
            same = (result.command, result.test, case.suites)
            found[same] = _again(found[same], result, runner) if same in found else result
    return list(found.values())


def _result(case: ReportedTest, selection: Selection) -> Result:
    group, name = case.group.strip(), case.name.strip()
    test = name if group in ("", name) else f"{group}.{name}"
    start = f"cd {shlex.quote(argument(selection.folder))} && " if selection.folder else ""
    command, *within = (start + shlex.join(it) for it in (selection.words, *selection.within))
    return Result(test, command, case.passed, case.error, tuple(within))


def _again(first: Result, second: Result, runner: str) -> Result:
    """A test is listed again for a failed teardown or a rerun. One failure is enough."""
    # Go has no teardown that is listed apart, so there the test has run twice.
    if runner == "go" and {first.passed, second.passed} == {True, False}:
        return first._replace(passed=True, error=first.error or second.error)
    if first.passed is False or second.passed is None:
        return first
    return second._replace(error=second.error or first.error)


def _pytest(report: Report, folders: Folders) -> Iterator[Selection]:
    choices = [_pytest_files(case) for case in report.cases]
    folder = folders.choose(
        [holder for file in files for holder in folders.find(file)] for files in set(choices)
    )
    for case, files in zip(report.cases, choices, strict=True):
        known = (it for it in files if it == case.file or folder in folders.find(it))
        guessed = (it for it in files if re.search(r"(^|/)(?!conftest)[^A-Z/][^/]*\.py$", it))
        file = next(known, None) or next(guessed, files[0])
        path = argument(folders.find(file).get(folder, file))
        if not case.group and path.endswith("/conftest.py"):
            yield Selection(folder, ["pytest", posixpath.dirname(path)])
            continue
        classes = case.group.split(".")[file.count("/") + 1 :]
        names = [*classes, case.name] if case.group and file.endswith(".py") else []
        # Only a doctest has a dot in its name.
        doctest = ["--doctest-modules"] if names and "." in case.name.partition("[")[0] else []
        node_id = "::".join([path, *names])
        ends = islice(re.finditer("/|::", node_id.partition("[")[0]), _MOST_FOLDERS)
        outer = [["pytest", node_id[: it.start()]] for it in ends]
        yield Selection(folder, ["pytest", *doctest, node_id], outer)


def _pytest_files(case: ReportedTest) -> tuple[str, ...]:
    """The files that a test may be in: pytest joins the path and the classes with dots."""
    if case.name.endswith((".txt", ".rst", ".md")) and case.group.endswith(case.name):
        return (case.group.removesuffix(case.name).replace(".", "/") + case.name,)
    # A module or folder that cannot be collected is reported under its own name, with no class.
    parts = (case.group or case.name).split(".")[:_MOST_FOLDERS]
    modules = tuple("/".join(parts[:count]) + ".py" for count in range(len(parts), 0, -1))
    return modules if case.group else (modules[0], "/".join([*parts, "conftest.py"]))


def _go(report: Report, folders: Folders) -> Iterator[Selection]:
    modules = defaultdict(list)
    for folder in folders.find("go.mod"):
        if stated := re.search(r'(?m)^module[ \t]+"?([^\s"]+)', folders.manifest(folder, "go.mod")):
            modules[stated[1]].append(folder)
    for case in report.cases:
        # The class and the suite can each be shortened by an option.
        package = max(case.group, *case.suites[-1:], "", key=len)
        module = max(
            (it for it in modules if f"{package}/".startswith(f"{it}/")), key=len, default=""
        )
        folder = folders.choose([modules.get(module, ())])
        whole = ["go", "test", argument(package)]
        if case.name == "TestMain":  # gotestsum's name for a package that failed outside its tests
            yield Selection(folder, whole)
        else:
            pattern = "/".join(f"^{escape_pattern(part)}$" for part in case.name.split("/"))
            yield Selection(folder, [*whole, "-run", pattern], [whole])


def _maven(report: Report, folders: Folders) -> Iterator[Selection]:
    groups = [case.group or "".join(case.suites[-1:]) for case in report.cases]
    sources = {group.partition("$")[0].replace(".", "/") for group in groups}
    module = folders.choose(_maven_modules(source, folders) for source in sources)
    folder, options = _reactor(module, folders)
    for case, group in zip(report.cases, groups, strict=True):
        whole = ["mvn", "test", *options, f"-Dtest={group}"]
        # A class that failed before its tests, or a display name, which selects nothing.
        method = re.fullmatch(r"([\w$]+)([({\[].*)?", case.name)
        if method is None or case.name in (group, "initializationError"):
            yield Selection(folder, whole)
            continue
        name, rest = method[1], method[2] or ""
        # JUnit 4 knows a parameterised test by its whole name, and JUnit 5 by its method only.
        if rest.startswith("["):
            name += "+" + name + re.sub(r"[,+#*!%/\\]", "?", rest)
        yield Selection(folder, [*whole[:-1], f"{whole[-1]}#{name}"], [whole])


def _maven_modules(source: str, folders: Folders) -> Iterator[str]:
    for extension in _JVM_SOURCES:
        for folder in folders.find(f"{source}.{extension}"):
            yield from folders.above(folder, "pom.xml")[:1]


def _reactor(module: str, folders: Folders) -> tuple[str, list[str]]:
    """Where to start Maven, and its options, so that the modules which one needs are built too."""
    top = module
    for parent in folders.above(module, "pom.xml")[1:]:
        if f"<module>{top.removeprefix(parent).lstrip('/')}<" in folders.manifest(
            parent, "pom.xml"
        ):
            top = parent
    if top == module:
        return top, []
    inner = argument(module.removeprefix(top).lstrip("/"))
    return top, ["-pl", inner, "-am", "-Dsurefire.failIfNoSpecifiedTests=false"]


def _other(report: Report, _: Folders) -> Iterator[Selection]:
    """A name to find the test by. The suites are part of it where the class does not tell."""
    suites = defaultdict(set)
    for case in report.cases:
        suites[case.group, case.name].add(case.suites)
    for case in report.cases:
        unclear = not case.group.strip() or len(suites[case.group, case.name]) > 1
        outer: Sequence[str] = [it for it in case.suites if unclear and it != case.name]
        names = (it.strip() for it in (*outer, case.group, case.name))
        yield Selection("", ["junit-test", *filter(None, names)])


_RUNNERS: dict[str, Callable[[Report, Folders], Iterator[Selection]]] = {
    "pytest": _pytest,
    "jest": javascript.jest,
    "vitest": javascript.vitest,
    "node": javascript.node,
    "go": _go,
    "maven": _maven,
    "": _other,
}
