"""The commands that run one reported test of Jest, Vitest or `node --test`."""

import posixpath
import re
from collections.abc import Iterator, Sequence
from functools import cache

from provalume.capture.junit.commands import Selection, argument, escape_pattern
from provalume.capture.junit.document import Report, ReportedTest
from provalume.capture.junit.folders import Folders, is_absolute

_SCRIPT = re.compile(r"\.[cm]?[jt]sx?$")
_TEST_FILE = re.compile(r"(?:[._](?:test|spec)|__tests__[/\\]\S{1,200})\.[cm]?[jt]sx?$")
# jest-junit lists a file that cannot load, or whose last hook fails, as a test by these names.
_JEST_LOAD, _JEST_HOOK = "Test suite failed to run", "Test execution failure: could be caused by"
_MOST_GROUPS = 20


def jest(report: Report, folders: Folders) -> Iterator[Selection]:
    places = _places([_jest_file(case) for case in report.cases], folders)
    for case, (folder, file) in zip(report.cases, places, strict=True):
        # Jest reads a path as a pattern. A dot matches itself, and is left for `preflight` to read.
        whole = (
            ["npx", "jest", escape_pattern(file).replace(r"\.", ".")] if file else ["npx", "jest"]
        )
        if case.group == _JEST_LOAD or _JEST_HOOK in case.name:
            yield Selection(folder, whole)
        else:
            yield Selection(folder, [*whole, "-t", _jest_pattern(case)], [whole] if file else [])


def _jest_file(case: ReportedTest) -> str:
    if case.group == _JEST_LOAD:
        return case.file or case.name
    named = (it for it in (*case.suites[-1:], case.group) if _TEST_FILE.search(it))
    return case.file or next((it for it in named if " " not in it), "")


def _jest_pattern(case: ReportedTest) -> str:
    """Jest matches the groups and the title, joined by spaces. jest-junit's templates vary."""
    if case.group == case.name:
        start, name = "^", case.name.removeprefix(" ")
    elif case.suites and case.group.startswith(case.suites[-1]) and _holds_only_groups(case):
        start, name = "^", f"{case.group} {case.name}"
    else:
        start, name = "(^| )", case.name.removeprefix(" ")
    return start + escape_pattern(name).replace(" \u203a ", " (\u203a )?") + "$"


def _holds_only_groups(case: ReportedTest) -> bool:
    repeated = case.group.endswith(case.name) or case.name.startswith(case.group)
    return bool(case.suites[-1]) and not repeated and not _SCRIPT.search(case.suites[-1])


def vitest(report: Report, folders: Folders) -> Iterator[Selection]:
    files = [case.file or "".join(case.suites[-1:]) or case.group for case in report.cases]
    groups = {
        (file, group)
        for case, file in zip(report.cases, files, strict=True)
        for group in _vitest_groups(case.name)
    }
    for case, named, (folder, file) in zip(
        report.cases, files, _places(files, folders), strict=True
    ):
        whole = ["npx", "vitest", "run", *filter(None, [file])]
        if case.name in (named, case.group):
            yield Selection(folder, whole)
            continue
        # A group whose hook failed is listed as a test.
        is_group = case.passed is False and (named, case.name) in groups
        outer = [[*whole, "-t", _vitest_pattern(it, " ")] for it in _vitest_groups(case.name)]
        pattern = _vitest_pattern(case.name, " " if is_group else "$")
        yield Selection(folder, [*whole, "-t", pattern], [whole, *outer])


def _vitest_groups(name: str) -> list[str]:
    parts = name.split(" > ", _MOST_GROUPS)
    return [" > ".join(parts[:end]) for end in range(1, len(parts))]


def _vitest_pattern(name: str, end: str) -> str:
    """The report joins groups with ` > `, which a title may hold too. The filter uses a space."""
    return "^ ?" + escape_pattern(name).replace(" > ", " (> )?") + end


def node(report: Report, folders: Folders) -> Iterator[Selection]:
    files = [case.file or (case.name if _is_node_file(case) else "") for case in report.cases]
    for case, (folder, file) in zip(report.cases, _places(files, folders), strict=True):
        # Since it names files in its reports, Node also reads a path as a glob.
        path = [re.sub(r"[\[*?]", r"[\g<0>]", file) if case.file else file] if file else []
        whole = ["node", "--test", *path]
        if _is_node_file(case):
            yield Selection(folder, whole)
            continue
        if report.has_subtests and case.suites:
            name = case.suites[0]  # A subtest exists only once its parent runs.
        else:
            # Node 20, which names no file, matches a test's own name and not its groups'.
            name = " ".join([*case.suites, case.name]) if case.file else case.name
        # Node 20 escapes a quote twice.
        pattern = escape_pattern(name.replace("&quot;", '"'))
        words = ["node", "--test", f"--test-name-pattern=^{pattern}$", *path]
        yield Selection(folder, words, [whole] if file else [])


def _is_node_file(case: ReportedTest) -> bool:
    """A file that fails outside its tests, or has none, is listed as a test."""
    name = case.name.replace("\\", "/")
    if case.suites or not _SCRIPT.search(name):
        return False
    if case.file:
        return f"/{case.file}".replace("\\", "/").endswith("/" + name.lstrip("/"))
    return is_absolute(name) or " " not in name


def _places(files: Sequence[str], folders: Folders) -> list[tuple[str, str]]:
    """For each file, the folder to run in and its path from there. A file may be "", unknown."""
    paths = {it: posixpath.normpath(it.replace("\\", "/")) if it else "" for it in files}
    relative = {it for it in paths.values() if it and not is_absolute(it)}

    @cache
    def usual() -> str:
        holders = [found for it in relative if (found := folders.find(it))]
        return folders.choose(holders or [folders.find("package.json")])

    places = {}
    for file, path in paths.items():
        if is_absolute(path) and (found := folders.located(path)):
            package = next(iter(folders.above(posixpath.dirname(found), "package.json")), "")
            places[file] = package, argument(found.removeprefix(package).lstrip("/"))
        else:
            places[file] = usual(), argument(path)
    return [places[file] for file in files]
