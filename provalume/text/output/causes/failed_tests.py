"""Read what test runners report about each failed test."""

from provalume.text.output.causes import patterns as patterns
from provalume.text.output.causes.blocks import MESSAGE_KINDS, python_traceback
from provalume.text.output.causes.lines import OutputLine
from provalume.text.patterns import verbose

_MARKED_REACH = 30
_TEST_REACH = 80

_DIFFERENCE = verbose(r"E\ +(?:(?!assert|Assert).*\ !=\ |(?:Left|Right)\ contains|Extra\ items)")
_DIFF_LINE = verbose(r"E\ +[-+]\ (?!\ *(?:where|and)\ )")


def pytest_section(lines: list[OutputLine], at: int, title: str) -> list[str]:
    """Return a test's name with the first and last exception marked `E` in its section."""
    raised: list[list[str]] = []
    source: list[str] = []
    for index in range(at + 1, len(lines)):
        body = lines[index].body
        if patterns.PYTEST_HEADER.match(body) or patterns.PYTEST_END.match(body):
            break
        if body.startswith("> "):
            source = [lines[index].text]
        elif _is_marked(lines[index]) and not _is_marked(lines[index - 1]):
            raised.append(marked_exception(lines, index, source))
        elif body.startswith("Traceback (") and not raised:
            raised.append(python_traceback(lines, index)[0])
    if not raised:
        return []
    said = raised[0] + [text for text in raised[-1] if text not in raised[0]]
    # A broken import or fixture is the same error whichever test meets it first.
    return said if title.startswith("ERROR ") else [title, *said]


def marked_exception(lines: list[OutputLine], at: int, source: list[str]) -> list[str]:
    """Return the lines that matter in a run of pytest's `E` lines."""
    run: list[str] = []
    for line in lines[at : at + _MARKED_REACH]:
        if not _is_marked(line):
            break
        if line.body != "E":
            run.append(line.text)
    message = run[0][1:].strip() if run else ""
    if message.startswith('File "'):
        return [run[0], *run[1:2], *run[2:][-1:]]
    if message in ("assert False", "assert 0", "AssertionError"):
        return run[:1] + source
    if not message.startswith(("assert ", "AssertionError: assert ")):
        return run[:3]
    if "..." not in message:
        return run[:1]
    # The values were abbreviated, and the part left out may be the part that differs.
    differences = [text for text in run if _DIFFERENCE.match(text)][:1]
    return run[:1] + (differences or [text for text in run if _DIFF_LINE.match(text)][:2])


def _is_marked(line: OutputLine) -> bool:
    return line.body == "E" or line.body.startswith("E  ")


def failed_test(lines: list[OutputLine], at: int) -> list[str]:
    """Return a failed test's heading and the lines under it that say what went wrong."""
    head = lines[at]
    if "panicked at" in head.body:
        return [head.text, *_paragraph(lines, at + 1)]
    if head.body.startswith("(fail) "):
        return [head.text, *_error_above(lines, at)]
    said: list[str] = []
    plain: list[str] = []
    for index in range(at + 1, min(at + _TEST_REACH, len(lines))):
        line = lines[index]
        if line.body.startswith("Traceback ("):
            return [head.text, *python_traceback(lines, index)[0]]
        if _ends_test(line, bool(said)):
            break
        if patterns.TEST_BOOKKEEPING.match(line.body):
            continue
        if _is_telling(line) or _is_title(lines, index):
            said.append(line.text)
        elif line.kind == "text" and line.indent > head.indent:
            plain.append(line.text)
    details = said[:5] or plain[:2]
    return [head.text, *(details or _reported_above(lines, at))]


def _ends_test(line: OutputLine, explained: bool) -> bool:
    if line.kind in ("test", "passed"):
        return True
    if line.kind == "frame":
        return explained
    is_count = line.kind == "boilerplate" and not _is_telling(line)
    return is_count and any(map(str.isdigit, line.body)) and any(map(str.isalpha, line.body))


def _is_telling(line: OutputLine) -> bool:
    if line.kind == "boilerplate":
        # A line of bare values has no words of its own, like a count.
        wordless = not any(map(str.isalpha, line.body.lower().replace("expected", "")))
        return wordless and bool(patterns.COMPARISON.search(line.body))
    if line.kind == "text":
        return bool(patterns.COMPARISON.search(line.body))
    return line.kind in MESSAGE_KINDS


def _is_title(lines: list[OutputLine], at: int) -> bool:
    """Tell whether a line finishes a test's name, which some runners spread over two lines."""
    return lines[at].body.endswith(":") and any(
        o.kind == "test" for o in lines[max(at - 3, 0) : at]
    )


def _paragraph(lines: list[OutputLine], at: int) -> list[str]:
    said: list[str] = []
    for line in lines[at : at + 4]:
        if line.kind in ("blank", "advice", "frame", "test"):
            break
        said.append(line.text)
    return said


def _error_above(lines: list[OutputLine], at: int) -> list[str]:
    """Return the error of a runner that, like Bun, names a test only after its report."""
    for index in range(at - 1, max(at - _TEST_REACH, 0) - 1, -1):
        if lines[index].kind in ("test", "passed"):
            break
        if lines[index].kind in ("error", "exception"):
            return [line.text for line in lines[index:at] if _is_telling(line)][:5]
    return []


def _reported_above(lines: list[OutputLine], at: int) -> list[str]:
    """Return the messages that a verbose runner printed between a test's start and its verdict."""
    words = lines[at].body.replace(",", " ").split()
    said: list[OutputLine] = []
    for line in reversed(lines[max(at - _TEST_REACH, 0) : at]):
        started = patterns.TEST_STARTED.match(line.body)
        if started and started[1] in words and said:
            first = next((index for index, other in enumerate(said) if _is_telling(other)), -1)
            return [other.text for other in said[first:][:5]]
        if line.kind in ("test", "passed"):
            said = []
        elif line.kind in (*MESSAGE_KINDS, "boilerplate"):
            said.insert(0, line)
    return []
