"""Find the lines of a command's output that say why it failed.

Outputs that share any one cause count as the same error, so a line that different faults have in
common must never stand alone. Only the most structured kind of report in an output is used, and
loose error messages, whose relation to each other is unknown, make a single cause together.
A verdict such as `deployment failed` is joined to whatever else was said last.
"""

from itertools import takewhile

from provalume._dataclass import replace
from provalume.text.output.causes import blocks as blocks
from provalume.text.output.causes import failed_tests as tests
from provalume.text.output.causes import patterns as patterns
from provalume.text.output.causes.bounds import fit
from provalume.text.output.causes.failure_signs import FAILED
from provalume.text.output.causes.launch_noise import TASK_VERDICT
from provalume.text.output.causes.lines import Kind, OutputLine, read_lines
from provalume.text.output.masking import mask
from provalume.text.output.signatures import is_specific, signature

MAX_CAUSES = 20

_MAX_REPORTS = 200
_MAX_LINES = 6
_NEARBY = 2
_LAST_WORDS = 3

Reports = list[list[str]]


def find_causes(output: str) -> tuple[str, ...]:
    """Return the lines that state each distinct failure in cleaned output, most telling first."""
    lines = _programs_own(read_lines(output))
    readers = (_failed_tests, _diagnostics, _crash, _findings, _loose_errors, _last_resort)
    reports = next(filter(None, (reader(lines) for reader in readers)), [])
    causes: dict[str, str] = {}
    for report in reports[:_MAX_REPORTS]:
        cause = fit(report[:_MAX_LINES])
        causes.setdefault(signature(cause), cause)
        if len(causes) == MAX_CAUSES:
            break
    return tuple(filter(is_specific, causes.values())) or tuple(causes.values())[:1]


def _programs_own(lines: list[OutputLine]) -> list[OutputLine]:
    """Leave out debug logging and all of a wrapper's lines but its verdict, if more was said."""
    own = [
        line
        for line in lines
        if line.kind != "verbose" and (line.kind != "wrapper" or TASK_VERDICT.search(line.text))
    ]
    return own if any(line.text for line in own) else lines


def _indexes(lines: list[OutputLine], *kinds: Kind) -> list[int]:
    return [index for index, line in enumerate(lines) if line.kind in kinds]


def _failed_tests(lines: list[OutputLine]) -> Reports:
    reports = _pytest_failures(lines)
    if reports:
        return reports
    headings = _indexes(lines, "test")[-_MAX_REPORTS * 5 :]
    found = ((at, tests.failed_test(lines, at)) for at in headings)
    return [_lead_up(lines, at, said) + said for at, said in found if len(said) > 1]


def _pytest_failures(lines: list[OutputLine]) -> Reports:
    reports: Reports = []
    explained: set[str] = set()
    for at, line in enumerate(lines):
        header = patterns.PYTEST_HEADER.match(line.body)
        if header and (said := tests.pytest_section(lines, at, header[1])):
            relayed = patterns.RELAYED_EXIT.search(said[-1])
            reports.append(said + (_captured_errors(lines, at) if relayed else []))
            explained.update((header[1], header[1].rpartition(" ")[2]))
    summaries = []
    for line in lines:
        if line.kind == "test" and (summary := patterns.PYTEST_SUMMARY.match(line.body)):
            name = (summary[1] or line.body.split()[1]).replace("::", ".")
            if name not in explained and (summary[1] or " - " in line.body):
                summaries.append([line.text])
    return (reports or _headless_section(lines)) + summaries


def _captured_errors(lines: list[OutputLine], at: int) -> list[str]:
    """Return the last words on stderr of the test whose section starts at a line."""
    section = list(takewhile(_is_within_section, (lines[i] for i in range(at + 1, len(lines)))))
    starts = [i for i, line in enumerate(section) if "- Captured stderr " in line.body]
    printed = section[starts[-1] + 1 :] if starts else []
    stderr = list(takewhile(lambda line: not patterns.PYTEST_END.match(line.body), printed))
    return _last_words(stderr, "trouble", "error", "exception", "diagnostic", "finding")


def _is_within_section(line: OutputLine) -> bool:
    return not (patterns.PYTEST_HEADER.match(line.body) or line.body.startswith("==="))


def _headless_section(lines: list[OutputLine]) -> Reports:
    """Read the end of a pytest section whose heading was cut off, as `| tail` does."""
    marked = [at for at, line in enumerate(lines) if line.body.startswith("E   ")]
    starts = sorted(set(marked) - {at + 1 for at in marked})
    starts = [at for at in starts if patterns.MARKED_EXCEPTION.match(lines[at].body)]
    said = tests.marked_exception(lines, starts[-1], []) if starts else []
    return [said] if is_specific("\n".join(said)) else []


def _diagnostics(lines: list[OutputLine]) -> Reports:
    found = (
        (at, blocks.diagnostic(lines, at))
        for at, line in enumerate(lines)
        if line.kind == "diagnostic"
        or (line.kind in ("error", "text", "trouble") and blocks.pointer_after(lines, at))
    )
    return [_lead_up(lines, at, said) + said for at, said in found]


def _lead_up(lines: list[OutputLine], at: int, said: list[str]) -> list[str]:
    """Return what was said just above a report that holds only a position and a verdict."""
    bare = len(said) == 2 and said[0].endswith(":") and _is_verdict(said[1])
    return _last_words(lines[max(at - _LAST_WORDS, 0) : at], "trouble", "error") if bare else []


def _findings(lines: list[OutputLine]) -> Reports:
    return [blocks.diagnostic(lines, at) for at in _indexes(lines, "finding")[:_MAX_REPORTS]]


def _crash(lines: list[OutputLine]) -> Reports:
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
    # The source line or frame that comes with a verdict is the same whatever the reason.
    stated = (
        [text for text in said if text == said[0] or ": " in text] if _is_verdict(said[0]) else said
    )
    if patterns.RELAYED_EXIT.search(said[0]) or _gives_no_reason(stated):
        child = lines[:start]
        reason = _error_messages(child)[:3] or _crash_of(child)
        return _findings(child) or [_explained(reason, child) + said]
    later = [text for text in _error_messages(lines[end:]) if text not in said]
    # A stack trace under a logged warning was handled, if the program went on to another error.
    return [later if later and start and lines[start - 1].kind == "warning" else said + later]


def _crash_of(child: list[OutputLine]) -> list[str]:
    return [child[at].text for at in _indexes(child, "exception")[-1:]]


def _exception_at(lines: list[OutputLine], at: int) -> tuple[list[str], int]:
    line = lines[at]
    if patterns.TRACEBACK.match(line.body):
        return blocks.python_traceback(lines, at)
    is_message = line.kind in ("error", "trouble", "text") and not line.body.endswith(":")
    if line.kind == "exception" or (is_message and not line.indent and blocks.has_stack(lines, at)):
        return blocks.thrown_exception(lines, at)
    return [], at


def _excuses(line: OutputLine) -> bool:
    """Tell whether a line introduces the stack trace below it as harmless."""
    return line.body.startswith("Exception ignored")


def _loose_errors(lines: list[OutputLine]) -> Reports:
    said = _error_messages(lines)
    names = [lines[at].text for at in _indexes(lines, "test")]
    if names:
        return [[name, *said] for name in names[:_MAX_REPORTS]]
    said = said or _last_complaint(lines)
    return [_explained(said, lines)] if is_specific("\n".join(said)) else []


def _is_verdict(text: str) -> bool:
    return bool(patterns.VERDICT.search(patterns.BANNER.sub("", text)))


def _gives_no_reason(said: list[str]) -> bool:
    return all(_is_verdict(text) or not is_specific(text) for text in said)


def _explained(said: list[str], lines: list[OutputLine]) -> list[str]:
    """Put before a bare verdict what may be its reason: a complaint, or else the last words."""
    if not _gives_no_reason(said):
        return said
    rest = [
        replace(line, kind="blank") if line.text in said or _is_verdict(line.text) else line
        for line in lines
    ]
    reason = _error_messages(rest) or _last_complaint(rest) or _last_words(rest)
    return [text for text in reason if text not in said][-_LAST_WORDS:] + said[:_LAST_WORDS]


def _last_words(lines: list[OutputLine], *also: Kind) -> list[str]:
    """Nothing marks any of these as the reason, so several are kept."""
    spoken = (lines[at].text for at in _indexes(lines, "text", "warning", *also)[-_MAX_REPORTS:])
    return [text for text in spoken if is_specific(text)][-_LAST_WORDS:]


def _error_messages(lines: list[OutputLine]) -> list[str]:
    """Collect the labelled errors, and the complaints next to them, which often hold the reason."""
    errors = set(_indexes(lines, "error"))
    near = {at + step for at in errors for step in range(-_NEARBY, _NEARBY + 1)}
    chosen = [at for at in _indexes(lines, "error", "trouble", "logged") if at in near]
    return _messages(lines, chosen)


def _last_complaint(lines: list[OutputLine]) -> list[str]:
    """Return the last run of unlabelled complaints, and the final message in case that is why."""
    indexes = _indexes(lines, "logged", "trouble")
    if not indexes:
        return []
    first = len(indexes) - 1
    while first > 0 and indexes[first] - indexes[first - 1] <= _NEARBY:
        first -= 1
    last = _last_message(lines)
    return _messages(lines, indexes[first:] + ([last] if last > indexes[-1] else []))


def _messages(lines: list[OutputLine], indexes: list[int]) -> list[str]:
    distinct: dict[str, str] = {}
    for at in indexes[:_MAX_REPORTS] + indexes[_MAX_REPORTS:][-1:]:
        for text in blocks.message(lines, at):
            distinct.setdefault(mask(text), text)
    said = list(distinct.values())
    return said[: _MAX_LINES - 2] + said[_MAX_LINES - 2 :][-2:]


def _last_resort(lines: list[OutputLine]) -> Reports:
    """With no error in sight, blame a difference, the warnings or the last thing that was said."""
    hunk = next((at for at, line in enumerate(lines) if patterns.DIFF_HUNK.match(line.body)), None)
    if hunk is not None:
        changed = [o.text for o in lines[hunk:] if o.body[:1] in "+-<>" and o.body.strip("-")]
        if changed:
            return [changed]
    last = _last_message(lines)
    warnings = _indexes(lines, "warning")
    placed = [at for at in warnings if _has_position(lines, at)]
    if placed and _warnings_are_to_blame(lines, placed[-1], last):
        return [blocks.diagnostic(lines, at) for at in placed[:_MAX_REPORTS]]
    closing = [at for at in (last, *warnings) if at >= max(last, 0)]
    if closing:
        said = _messages(lines, closing)
        # What stands just above a verdict may be tidying up, which any failure would print.
        judged = any(it.kind == "wrapper" or _is_verdict(it.text) for it in lines[max(last, 0) :])
        earlier = _last_words(lines[: closing[0]]) if judged else []
        return [earlier[1 - _LAST_WORDS :] + said]
    remaining = [line for line in _before_verdict(lines) if line.text]
    remaining = [line for line in remaining if line.kind != "wrapper"] or remaining
    return [[remaining[-1].text]] if remaining else []


def _has_position(lines: list[OutputLine], at: int) -> bool:
    body = lines[at].body
    placed = patterns.LOCATED.match(body) or patterns.LISTED.match(body)
    return bool(placed or blocks.pointer_after(lines, at))


def _last_message(lines: list[OutputLine]) -> int:
    spoken = _indexes(_before_verdict(lines), "text", "trouble")[-_MAX_REPORTS:]
    return next((at for at in reversed(spoken) if is_specific(lines[at].text)), -1)


def _before_verdict(lines: list[OutputLine]) -> list[OutputLine]:
    """Drop what follows a test run's verdict, which is tidying up or buffered chatter."""
    verdicts = [at for at in _indexes(lines, "boilerplate") if FAILED.search(lines[at].body)]
    return lines[: verdicts[-1] + 1] if verdicts else lines


def _warnings_are_to_blame(lines: list[OutputLine], warning: int, last_message: int) -> bool:
    """Tell whether nothing follows the last warning but its own source line or suggestion."""
    if last_message < warning or patterns.LISTED.match(lines[warning].body):
        return True
    return last_message - warning <= _NEARBY and lines[last_message].indent > 0
