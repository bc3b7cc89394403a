"""Find the lines of a command's output that say why it failed.

Outputs that share any one cause count as the same error, so a line that different faults have in
common must never stand alone. Only the most structured kind of report in an output is used, and
loose error messages, whose relation to each other is unknown, make a single cause together.
"""

from provalume.text import cause_blocks as blocks
from provalume.text import cause_patterns as patterns
from provalume.text.cause_bounds import fit
from provalume.text.cause_lines import Kind, Line, read_lines
from provalume.text.cause_verdicts import is_environmental, shows_failure
from provalume.text.signatures import is_specific, mask, signature

__all__ = ["find_causes", "is_environmental", "shows_failure"]

MAX_CAUSES = 20

_MAX_REPORTS = 200
_MAX_LINES = 6
_NEARBY = 2

Reports = list[list[str]]


def find_causes(output: str) -> tuple[str, ...]:
    """Return the lines that state each distinct failure in cleaned output, most telling first."""
    lines = read_lines(output)
    readers = (_failed_tests, _diagnostics, _crash, _findings, _loose_errors, _last_resort)
    reports = next(filter(None, (reader(lines) for reader in readers)), [])
    causes: dict[str, str] = {}
    for report in reports[:_MAX_REPORTS]:
        cause = fit(report[:_MAX_LINES])
        causes.setdefault(signature(cause), cause)
        if len(causes) == MAX_CAUSES:
            break
    return tuple(filter(is_specific, causes.values())) or tuple(causes.values())[:1]


def _indexes(lines: list[Line], *kinds: Kind) -> list[int]:
    return [index for index, line in enumerate(lines) if line.kind in kinds]


def _failed_tests(lines: list[Line]) -> Reports:
    reports = _pytest_failures(lines)
    if reports:
        return reports
    headings = _indexes(lines, "test")[-_MAX_REPORTS * 5 :]
    return [said for at in headings if len(said := blocks.failed_test(lines, at)) > 1]


def _pytest_failures(lines: list[Line]) -> Reports:
    reports: Reports = []
    explained: set[str] = set()
    for at, line in enumerate(lines):
        header = patterns.PYTEST_HEADER.match(line.body)
        if header and (said := blocks.pytest_section(lines, at, header[1])):
            reports.append(said)
            explained.update((header[1], header[1].rpartition(" ")[2]))
    summaries = []
    for line in lines:
        if line.kind == "test" and (summary := patterns.PYTEST_SUMMARY.match(line.body)):
            name = (summary[1] or line.body.split()[1]).replace("::", ".")
            if name not in explained and (summary[1] or " - " in line.body):
                summaries.append([line.text])
    return (reports or _headless_section(lines)) + summaries


def _headless_section(lines: list[Line]) -> Reports:
    """Read the end of a pytest section whose heading was cut off, as `| tail` does."""
    marked = [at for at, line in enumerate(lines) if line.body.startswith("E   ")]
    starts = sorted(set(marked) - {at + 1 for at in marked})
    said = blocks.marked_exception(lines, starts[-1], []) if starts else []
    return [said] if is_specific("\n".join(said)) else []


def _diagnostics(lines: list[Line]) -> Reports:
    return [
        blocks.diagnostic(lines, at)
        for at, line in enumerate(lines)
        if line.kind == "diagnostic"
        or (line.kind in ("error", "text", "trouble") and blocks.pointer_after(lines, at))
    ]


def _findings(lines: list[Line]) -> Reports:
    return [blocks.diagnostic(lines, at) for at in _indexes(lines, "finding")[:_MAX_REPORTS]]


def _crash(lines: list[Line]) -> Reports:
    """Report the last exception, since a program that printed another outlived the earlier ones."""
    said: list[str] = []
    start = end = at = 0
    while at < len(lines):
        found, after = _exception_at(lines, at)
        if found and not (at and _excuses(lines[at - 1])):
            said, start, end = found, at, after
        at = max(after, at + 1)
    if not said:
        return []
    if patterns.RELAYED_EXIT.search(said[0]) or not is_specific("\n".join(said)):
        child = lines[:start]
        return _findings(child) or [_error_messages(child)[:3] + said]
    return [said + [text for text in _error_messages(lines[end:]) if text not in said]]


def _exception_at(lines: list[Line], at: int) -> tuple[list[str], int]:
    line = lines[at]
    if patterns.TRACEBACK.match(line.body):
        return blocks.python_traceback(lines, at)
    has_stack = any(other.kind == "frame" for other in lines[at + 1 : at + 3])
    if line.kind == "exception" or (line.body.startswith(("Error:", "Error [")) and has_stack):
        return blocks.thrown(lines, at)
    return [], at


def _excuses(line: Line) -> bool:
    """Tell whether a line introduces the stack trace below it as harmless."""
    return line.body.startswith("Exception ignored")


def _loose_errors(lines: list[Line]) -> Reports:
    said = _error_messages(lines)
    tests = [lines[at].text for at in _indexes(lines, "test")]
    if tests:
        return [[test, *said] for test in tests[:_MAX_REPORTS]]
    said = said or _last_cluster(lines, _indexes(lines, "logged", "trouble"))
    return [said] if is_specific("\n".join(said)) else []


def _error_messages(lines: list[Line]) -> list[str]:
    """Collect the labelled errors, and the complaints next to them, which often hold the reason."""
    errors = set(_indexes(lines, "error"))
    near = {at + step for at in errors for step in range(-_NEARBY, _NEARBY + 1)}
    chosen = [at for at in _indexes(lines, "error", "trouble", "logged") if at in near]
    return _messages(lines, chosen)


def _last_cluster(lines: list[Line], indexes: list[int]) -> list[str]:
    first = len(indexes) - 1
    while first > 0 and indexes[first] - indexes[first - 1] <= _NEARBY:
        first -= 1
    return _messages(lines, indexes[first:])


def _messages(lines: list[Line], indexes: list[int]) -> list[str]:
    distinct: dict[str, str] = {}
    for at in indexes[:_MAX_REPORTS] + indexes[_MAX_REPORTS:][-1:]:
        for text in (lines[at].text, *blocks.continuation(lines, at)):
            distinct.setdefault(mask(text), text)
    said = list(distinct.values())
    return said[: _MAX_LINES - 2] + said[_MAX_LINES - 2 :][-2:]


def _last_resort(lines: list[Line]) -> Reports:
    """With no error in sight, blame a difference, the warnings or the last thing that was said."""
    hunk = next((at for at, line in enumerate(lines) if patterns.DIFF_HUNK.match(line.body)), None)
    if hunk is not None:
        changed = [o.text for o in lines[hunk:] if o.body[:1] in "+-<>" and o.body.strip("-")]
        if changed:
            return [changed]
    spoken = _indexes(lines, "text", "trouble")[-_MAX_REPORTS:]
    last = next((at for at in reversed(spoken) if is_specific(lines[at].text)), -1)
    warnings = _indexes(lines, "warning")
    if warnings and last <= warnings[-1] + (_NEARBY if last > 0 and lines[last].indent else 0):
        return [blocks.diagnostic(lines, at) for at in warnings[:_MAX_REPORTS]]
    if last >= 0:
        return [[lines[last].text]]
    remaining = [line.text for line in lines if line.text]
    return [remaining[-1:]] if remaining else []
