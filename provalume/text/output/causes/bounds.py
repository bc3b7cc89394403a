"""Keep the work on a huge output, and the size of a cause, within fixed bounds."""

from provalume.text.output.causes.patterns import ERROR
from provalume.text.output.masking import ABSOLUTE_DIRECTORY
from provalume.text.patterns import verbose

MAX_CAUSE_LENGTH = 500

_LINE_LENGTH = 1_200
_WHOLE_LENGTH = 120_000
_HEAD_BYTES, _TAIL_BYTES = 15_000, 45_000
_BYTES_BEFORE, _BYTES_AFTER = 600, 1_500
_HITS_PER_CLUE = 6
_LOOKS_PER_CLUE = 40_000
_CLUES = (
    *(b"error:", b"error[", b"error ", b"exception", b"traceback (", b"\ne   ", b"__ ", b"panic"),
    *(b"fatal", b"fail", b"not ok", b"not found", b"no such", b"denied", b"undefined", b"cannot"),
)
_HARMLESS = verbose(r"\b(?:info|debug|warn(?:ing)?|passed|ok|0\ (?:errors?|fail\w*))\b")
_HEX_DIGITS = b"0123456789abcdef"
_NUMBER = verbose(r"\d+")


def lines_worth_reading(output: str) -> list[str]:
    """Split an output into lines. Of a huge one, keep the ends and the passages near clues."""
    if len(output) > _WHOLE_LENGTH:
        output = _passages(output.encode("utf-8", "replace"))
    return [_shorten_line(line) for line in output.split("\n")]


def fit(lines: list[str]) -> str:
    """Join lines into one cause, cutting it, if need be, at the same words on every run."""
    cause = "\n".join(lines)
    if len(cause) <= MAX_CAUSE_LENGTH:
        return cause
    lines = [ABSOLUTE_DIRECTORY.sub("…/", line) for line in lines]
    for allowance in (MAX_CAUSE_LENGTH, 440, 320, 220, 150, 110, 70, 40):
        cause = "\n".join(_elide(line, allowance) for line in lines)
        if len(cause) <= MAX_CAUSE_LENGTH:
            return cause
    return cause[:MAX_CAUSE_LENGTH].rstrip()


def _elide(line: str, allowance: int) -> str:
    """Drop the middle of a line: messages name their kind first and their subject last."""
    if _width(line) <= allowance:
        return line
    words = line.split()
    head = _words_within(words, allowance // 2)
    tail = _words_within(words[::-1], allowance // 2)[::-1]
    start = " ".join(head) or line[: allowance // 2]
    end = " ".join(tail) or line[-allowance // 2 :]
    return f"{start} … {end}"


def _words_within(words: list[str], allowance: int) -> list[str]:
    for count, word in enumerate(words):
        allowance -= _width(word) + 1
        if allowance < 0:
            return words[:count]
    return words


def _width(text: str) -> int:
    """Measure text as if all numbers were equally long, since their lengths vary by run."""
    return len(_NUMBER.sub("000", text))


def _shorten_line(line: str) -> str:
    if len(line) <= _LINE_LENGTH:
        return line
    half = _LINE_LENGTH // 2
    error = ERROR.search(line)
    start = error.start() if error and half < error.start() < len(line) - _LINE_LENGTH else 0
    return f"{line[start : start + half]} … {line[-half:]}"


def _passages(data: bytes) -> str:
    lowered = data.lower()
    spans = [(0, _HEAD_BYTES), (len(data) - _TAIL_BYTES, len(data))]
    for clue in _CLUES:
        spans += [(hit - _BYTES_BEFORE, hit + _BYTES_AFTER) for hit in _hits(lowered, clue)]
    kept: list[bytes] = []
    reached = 0
    for start, end in sorted(spans):
        # Widen to whole lines where a line break is near, so that no fragment is misread.
        start = max(start, 0)
        start = data.rfind(b"\n", max(start - _LINE_LENGTH, 0), start) + 1 or start
        end = max(data.find(b"\n", end, end + _LINE_LENGTH), end)
        if start > reached:
            kept.append(b"\n\n")
        kept.append(data[max(start, reached) : end])
        reached = max(reached, end)
    return b"".join(kept).decode("utf-8", "replace")


def _hits(lowered: bytes, clue: bytes) -> list[int]:
    """Find the first and last few places where a clue appears in a line of a new shape."""
    shapes: set[bytes] = set()
    hits: list[int] = []
    at = lowered.find(clue)
    for _ in range(_LOOKS_PER_CLUE):
        if at < 0:
            break
        before = lowered[max(at - 80, 0) : at + 1].rpartition(b"\n")[2]
        after = lowered[at + 1 : at + 80].partition(b"\n")[0]
        shape = (before + after).translate(None, _HEX_DIGITS)
        if shape not in shapes:
            shapes.add(shape)
            hits.append(at)
        at = lowered.find(clue, at + 1 + len(after))
    telling = [hit for hit in hits[:500] + hits[500:][-500:] if not _is_harmless(lowered, hit)]
    return telling[:_HITS_PER_CLUE] + telling[-_HITS_PER_CLUE // 2 :]


def _is_harmless(lowered: bytes, hit: int) -> bool:
    before = lowered[max(hit - 80, 0) : hit + 1].rpartition(b"\n")[2]
    after = lowered[hit + 1 : hit + 80].partition(b"\n")[0]
    return bool(_HARMLESS.search((before + after).decode("latin-1")))
