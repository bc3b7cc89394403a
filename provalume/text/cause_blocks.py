"""Read the reports that span several lines: diagnostics, stack traces and failed tests."""

from provalume.text import cause_patterns as patterns
from provalume.text.cause_lines import Line
from provalume.text.cause_patterns import Lazy

_MESSAGE_KINDS = ("text", "trouble", "error", "exception", "finding", "diagnostic")
_REACH = 12
_TEST_REACH = 80

_BUILT_IN_TYPE = Lazy(r"'(?:NoneType|int|str|list|dict|tuple|float|bool|bytes|set)'")
_NAME_OR_VALUE = Lazy(r"""['"`‘/_\d] | \w\.\w""")
_GO_CALL = Lazy(r"[\w./*()-]+\(.*\)$")
_DETAIL_LABEL = Lazy(r"(?i)(?:detail|reason|caused\ by|cause|symbol)\b:")
_UNSTABLE_DETAIL = Lazy(r"location: | [{}\[\]]+,?$ | (?:errno|syscall|port|address):")


def diagnostic(lines: list[Line], at: int) -> list[str]:
    """Return a compiler's or linter's message with whatever says where and what it is about."""
    line = lines[at]
    if patterns.LISTED.match(line.body):
        above = reversed(lines[max(at - 200, 0) : at])
        files = (o.text for o in above if not o.indent and patterns.LISTED_FILE.match(o.body))
        return [*filter(None, [next(files, "")]), line.text]
    pointer = pointer_after(lines, at)
    if pointer is None:
        return [line.text, *continuation(lines, at)]
    said = [line.text, lines[pointer].text]
    for other in lines[pointer + 1 : pointer + _REACH]:
        if other.kind in ("diagnostic", "warning", "error", "advice"):
            break
        if patterns.MARKER_LABEL.match(other.body):
            return [*said, other.text]
        if line.kind == "error" and other.kind in ("text", "trouble") and not other.indent:
            return [*said, other.text]
    return said


def pointer_after(lines: list[Line], at: int) -> int | None:
    """Find the line that gives a message's position, for tools that put it underneath."""
    for index in range(at + 1, min(at + 4, len(lines))):
        body = lines[index].body
        if patterns.POINTER.match(body):
            return index
        if body and not body.startswith("with "):
            break
    return None


def continuation(lines: list[Line], at: int, limit: int = 3) -> list[str]:
    """Return the lines that carry on a message: indented, labelled or announced by a colon."""
    head = lines[at]
    announced = head.body.endswith(":")
    said: list[str] = []
    for index in range(at + 1, min(at + _REACH, len(lines))):
        line = lines[index]
        if line.kind == "blank" and (announced or _introduces(lines, index + 1)) and not said:
            continue
        if line.kind == "excerpt" or _is_underlined(lines, index):
            continue
        if _introduces(lines, index):
            announced = True
            continue
        belongs = line.indent > head.indent or _DETAIL_LABEL.match(line.body)
        if line.kind not in _MESSAGE_KINDS or not (belongs or (announced and not said)):
            break
        if not _UNSTABLE_DETAIL.match(line.body):
            said.append(line.text)
    return said[:limit]


def _introduces(lines: list[Line], at: int) -> bool:
    return at < len(lines) and lines[at].body == "Caused by:"


def _is_underlined(lines: list[Line], at: int) -> bool:
    return at + 1 < len(lines) and lines[at + 1].body[:1] in ("^", "~")


def names_nothing(message: str) -> bool:
    """Tell whether a message, like `list index out of range`, could come from anywhere."""
    detail = message.partition(": ")[2] if ": " in message else ""
    return not _NAME_OR_VALUE.search(_BUILT_IN_TYPE.sub("", detail))


def python_traceback(lines: list[Line], at: int) -> tuple[list[str], int]:
    """Return a traceback's root exception and its outermost wrapper, and where it ends."""
    root, end = _one_traceback(lines, at)
    wrapper: list[str] = []
    while True:
        ahead = range(end, min(end + _REACH, len(lines)))
        link = next((i for i in ahead if patterns.CHAINED.match(lines[i].body)), None)
        if link is None or link + 2 >= len(lines):
            return root + [text for text in wrapper if text not in root], end
        wrapper, end = _one_traceback(lines, link + 2)


def _one_traceback(lines: list[Line], at: int) -> tuple[list[str], int]:
    margin = lines[at].indent - (2 if lines[at].body.startswith("File") else 0)
    source: list[str] = []
    for index in range(at + 1, len(lines)):
        line = lines[index]
        if line.indent > max(margin, 0) or line.kind == "blank":
            if line.body and lines[index - 1].body.startswith('File "') and line.kind != "frame":
                source = [line.text]
        elif patterns.RAISED.match(line.body):
            said = [line.text, *continuation(lines, index, limit=2)]
            unplaced = names_nothing(line.body) or line.body.startswith("SyntaxError")
            restated = source and source[0].startswith("raise")
            return said + (source if unplaced and not restated else []), index + 1
        elif line.kind == "test":
            return [], index
    return [], len(lines)


def thrown(lines: list[Line], at: int) -> tuple[list[str], int]:
    """Return an exception that is printed above its stack, with its root cause, and its end."""
    said = [lines[at].text, *continuation(lines, at)]
    root: list[str] = []
    frames: list[str] = []
    end = at + 1
    for index in range(at + 1, len(lines)):
        line = lines[index]
        if patterns.CAUSED_BY.match(line.body):
            root, frames = [line.text], []
        elif line.kind == "frame" or _GO_CALL.match(line.body):
            frames.append(line.text)
        elif index - end >= 4 or line.kind in ("test", "exception", "error"):
            break
        else:
            continue
        end = index + 1
    if len(said) == 1 and names_nothing((root or said)[0].rpartition('" ')[2]):
        root += [frame for frame in frames if _is_own_frame(frame)][:1]
    return said + [text for text in root if text not in said], end


def _is_own_frame(frame: str) -> bool:
    is_heading = frame.endswith(":") or frame.startswith("[")
    return not (is_heading or patterns.LIBRARY_FRAME.search(frame))


def pytest_section(lines: list[Line], at: int, title: str) -> list[str]:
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


def marked_exception(lines: list[Line], at: int, source: list[str]) -> list[str]:
    """Return the lines that matter in a run of pytest's `E` lines."""
    run: list[str] = []
    for line in lines[at : at + _REACH]:
        if not _is_marked(line):
            break
        run += [line.text] if line.body != "E" else []
    message = run[0][1:].strip() if run else ""
    if message.startswith('File "'):
        return [run[0], *run[1:2], *run[2:][-1:]]
    if message.endswith(":"):
        return run[:3]
    return run[:1] + (source if message in ("assert False", "AssertionError") else [])


def _is_marked(line: Line) -> bool:
    return line.body == "E" or line.body.startswith("E  ")


def failed_test(lines: list[Line], at: int) -> list[str]:
    """Return a failed test's heading and the lines under it that say what went wrong."""
    head = lines[at]
    if "panicked at" in head.body:
        return [head.text, *_paragraph(lines, at + 1)]
    said: list[str] = []
    plain: list[str] = []
    for index in range(at + 1, min(at + _TEST_REACH, len(lines))):
        line = lines[index]
        if line.body.startswith("Traceback ("):
            return [head.text, *python_traceback(lines, index)[0]]
        if _ends_test(line, bool(said)):
            break
        if line.kind not in _MESSAGE_KINDS and not _is_comparison(line):
            continue
        if patterns.TEST_BOOKKEEPING.match(line.body):
            continue
        if line.kind != "text" or patterns.COMPARISON.search(line.body) or _is_title(lines, index):
            said.append(line.text)
        elif line.indent > head.indent:
            plain.append(line.text)
    details = said[:5] or plain[:2]
    return [head.text, *(details or _reported_above(lines, at))]


def _ends_test(line: Line, explained: bool) -> bool:
    if line.kind in ("test", "passed"):
        return True
    if line.kind == "frame":
        return explained
    is_count = line.kind == "boilerplate" and not _is_comparison(line)
    return is_count and any(map(str.isdigit, line.body)) and any(map(str.isalpha, line.body))


def _is_comparison(line: Line) -> bool:
    return line.kind == "boilerplate" and line.body.lstrip("# ").lower().startswith("expected")


def _is_title(lines: list[Line], at: int) -> bool:
    """Tell whether a line finishes a test's name, which some runners spread over two lines."""
    return lines[at].body.endswith(":") and any(
        o.kind == "test" for o in lines[max(at - 3, 0) : at]
    )


def _paragraph(lines: list[Line], at: int) -> list[str]:
    said: list[str] = []
    for line in lines[at : at + 4]:
        if line.kind in ("blank", "advice", "frame", "test"):
            break
        said.append(line.text)
    return said


def _reported_above(lines: list[Line], at: int) -> list[str]:
    """Return the messages that a verbose runner printed between a test's start and its verdict."""
    said: list[Line] = []
    for line in reversed(lines[max(at - _TEST_REACH, 0) : at]):
        if line.body.startswith(("=== RUN", "[ RUN")):
            telling = [o for o in said if o.kind != "text" or patterns.COMPARISON.search(o.body)]
            return [other.text for other in (telling or said)[:5]]
        if line.kind in ("test", "passed"):
            break
        if line.kind in _MESSAGE_KINDS:
            said.insert(0, line)
    return []
