"""Read the reports that span several lines: diagnostics, stack traces and failed tests."""

from provalume.text.output.causes import patterns as patterns
from provalume.text.output.causes.lines import OutputLine
from provalume.text.output.masking import mask
from provalume.text.patterns import verbose

MESSAGE_KINDS = ("text", "trouble", "error", "exception", "finding", "diagnostic")
_REACH = 12

_BUILT_IN_TYPE = verbose(r"'(?:NoneType|int|str|list|dict|tuple|float|bool|bytes|set)'")
_NAME_OR_VALUE = verbose(r"""['"`‘/_\d] | \w\.\w""")
_GROUP_MEMBER = verbose(r"\|\ [\w.]+(?::\ |$)")
_GO_CALL = verbose(r"[\w./*()-]+\(.*\)$")
_DETAIL_LABEL = verbose(r"(?i)(?:detail|reason|caused\ by|cause|symbol)\b:")
_UNSTABLE_DETAIL = verbose(r"location: | [{}\[\]]+,?$ | (?:errno|syscall|port|address):")


def diagnostic(lines: list[OutputLine], at: int) -> list[str]:
    """Return a compiler's or linter's message with whatever says where and what it is about."""
    line = lines[at]
    if patterns.LISTED.match(line.body):
        above = reversed(lines[max(at - 200, 0) : at])
        files = (o.text for o in above if not o.indent and patterns.LISTED_FILE.match(o.body))
        source = lines[at - 1].text if line.body.startswith("^") else ""
        return [*filter(None, [next(files, ""), source]), line.text]
    pointer = pointer_after(lines, at)
    if pointer is None:
        return message(lines, at)
    said = [line.text, lines[pointer].text]
    for other in lines[pointer + 1 : pointer + _REACH]:
        if other.kind in ("diagnostic", "warning", "error", "advice"):
            break
        if patterns.MARKER_LABEL.match(other.body):
            return [*said, other.text]
        if line.kind == "error" and other.kind in ("text", "trouble") and not other.indent:
            return [*said, other.text]
    return said


def pointer_after(lines: list[OutputLine], at: int) -> int | None:
    """Find the line that gives a message's position, for tools that put it underneath."""
    for index in range(at + 1, min(at + 4, len(lines))):
        body = lines[index].body
        if patterns.POINTER.match(body):
            return index
        if body and not body.startswith("with "):
            break
    return None


def message(lines: list[OutputLine], at: int) -> list[str]:
    """Return a message with its continuation, and with the line above if it points at that."""
    pointed_at = [lines[at - 1].text] if at and "  ^ " in lines[at].body else []
    return [*pointed_at, lines[at].text, *_continuation(lines, at)]


def _continuation(lines: list[OutputLine], at: int, limit: int = 3) -> list[str]:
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
        if line.kind not in MESSAGE_KINDS or not (belongs or (announced and not said)):
            break
        if not _UNSTABLE_DETAIL.match(line.body):
            said.append(line.text)
    return said[:limit]


def _introduces(lines: list[OutputLine], at: int) -> bool:
    return at < len(lines) and lines[at].body == "Caused by:"


def _is_underlined(lines: list[OutputLine], at: int) -> bool:
    return at + 1 < len(lines) and lines[at + 1].body[:1] in ("^", "~")


def _names_nothing(text: str) -> bool:
    """Tell whether a message, like `list index out of range`, could come from anywhere."""
    detail = mask(text).partition(": ")[2]
    return not _NAME_OR_VALUE.search(_BUILT_IN_TYPE.sub("", detail))


def python_traceback(lines: list[OutputLine], at: int) -> tuple[list[str], int]:
    """Return a traceback's root exception and its outermost wrapper, and where it ends."""
    if lines[at].body.startswith("+ Exception Group"):
        return _exception_group(lines, at)
    root, end = _one_traceback(lines, at)
    wrapper: list[str] = []
    while True:
        ahead = range(end, min(end + _REACH, len(lines)))
        link = next((i for i in ahead if patterns.CHAINED.match(lines[i].body)), None)
        if link is None or link + 2 >= len(lines):
            return root + [text for text in wrapper if text not in root], end
        wrapper, end = _one_traceback(lines, link + 2)


def _exception_group(lines: list[OutputLine], at: int) -> tuple[list[str], int]:
    end = at
    while end < len(lines) and lines[end].body.startswith(("+", "|")):
        end += 1
    return [line.text for line in lines[at:end] if _GROUP_MEMBER.match(line.body)], end


def _one_traceback(lines: list[OutputLine], at: int) -> tuple[list[str], int]:
    margin = lines[at].indent - (2 if lines[at].body.startswith("File") else 0)
    source: list[str] = []
    for index in range(at + 1, len(lines)):
        line = lines[index]
        if line.indent > max(margin, 0) or line.kind == "blank":
            if line.body and lines[index - 1].body.startswith('File "') and line.kind != "frame":
                source = [line.text]
        elif patterns.RAISED.match(line.body):
            said = [line.text, *(_continuation(lines, index, limit=2) or _itemised(lines, index))]
            unplaced = _names_nothing(line.body) or line.body.startswith("SyntaxError")
            restated = source and source[0].startswith("raise")
            return said + (source if unplaced and not restated else []), index + 1
        elif line.kind == "test":
            return [], index
    return [], len(lines)


def _itemised(lines: list[OutputLine], at: int) -> list[str]:
    """Return the first item of a message that goes on as `field` over an indented complaint."""
    item = lines[at + 1 : at + 3]
    if len(item) == 2 and item[0].kind == "text" and item[1].indent > item[0].indent:
        return [line.text for line in item] if " " not in item[0].body else []
    return []


def has_stack(lines: list[OutputLine], at: int) -> bool:
    """Tell whether a message stands directly above the stack trace that led to it."""
    head = lines[at]
    for line in lines[at + 1 : at + 3]:
        if line.kind == "frame":
            nested = line.indent > head.indent or line.body.endswith(":")
            return nested and not line.body.startswith('File "')
        if line.kind != "advice" and not head.body.startswith("Error"):
            break
    return False


def thrown_exception(lines: list[OutputLine], at: int) -> tuple[list[str], int]:
    """Return an exception that is printed above its stack, with its root cause, and its end."""
    said = message(lines, at)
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
    if lines[at].body.startswith("SyntaxError") and at >= 3 and _is_underlined(lines, at - 3):
        said.append(lines[at - 3].text)
    elif len(said) == 1 and _names_nothing((root or said)[0]):
        root += [frame for frame in frames if _is_own_frame(frame)][:1]
    return said + [text for text in root if text not in said], end


def _is_own_frame(frame: str) -> bool:
    is_heading = frame.endswith(":") or frame.startswith("[") or not _NAME_OR_VALUE.search(frame)
    return not (is_heading or patterns.LIBRARY_FRAME.search(frame))
