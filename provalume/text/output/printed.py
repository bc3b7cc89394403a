"""A line's output as numbered lines, without what the agent's client added, and its statements."""

import re
from bisect import bisect_right
from collections.abc import Iterable
from functools import cached_property, lru_cache
from itertools import accumulate
from typing import Literal

from provalume._named_tuple import NamedTuple
from provalume.text.output.dialects import Dialect
from provalume.text.patterns import lazy
from provalume.text.plain_text import clean

KEPT_AT_EACH_END = 1_000
LONGEST_LINE = 400

_CLIENTS_OWN = lazy(
    r"\((?:Bash completed with no output|no output|No content|empty)\)$|Shell cwd was reset to "
    r"|</?persisted-output>$"
)
_GAP = lazy(
    r"(?i)\[(?:\.\.\.|…)\]$|.*(?:\d (?:characters|chars|lines|tokens|bytes)|content|output) "
    r"(?:truncated|omitted|elided)(?! \(\d+ lines hidden)|.*\b(?:omitted|truncated) \d+ "
)
_PREVIEW = lazy(r"Output too large \(")
# What turbo, mise, pnpm and Compose put before each line of a task.
_PREFIX = lazy(r"^(?:\[[\w:@/.-]+\] |[\w@/.-]+[: ][a-z][\w:-]*: |[\w-]+-\d+ +\| )", re.M)

Result = Literal["passed", "failed", "empty"]
_RESULTS: tuple[Result, ...] = ("passed", "empty", "failed")


class Statement(NamedTuple):
    """A tool's verdict, on the lines from `start` up to but not including `stop`."""

    start: int
    stop: int
    result: Result
    text: str
    dialect: Dialect


@lru_cache(maxsize=512)
def _compiled(pattern: str) -> re.Pattern[str]:
    return re.compile(rf"^(?:{pattern})", re.M)


def says(pattern: str, text: str) -> bool:
    """Tell whether a line of the text starts with a pattern of the table."""
    return bool(pattern) and _compiled(pattern).search(text) is not None


class Printed:
    """`gaps` numbers the lines that stand for some that are missing."""

    def __init__(self, output: str) -> None:
        whole = clean(output).rstrip("\n").split("\n")
        if len(whole) > 2 * KEPT_AT_EACH_END:
            whole[KEPT_AT_EACH_END:-KEPT_AT_EACH_END] = ["[...]"]
        self._whole = [it for it in whole if not _CLIENTS_OWN.match(it)]
        self.lines = [it[:LONGEST_LINE].rstrip() for it in self._whole]
        self.gaps = [at for at, it in enumerate(self.lines) if _is_gap(it)]
        for at in self.gaps:
            # A cut may fall inside a line, and leave `2 passed` of `1 failed, 2 passed`.
            self.lines[at + 1 : at + 2] = ["…"] * (at + 1 < len(self.lines))
        if any(_PREVIEW.match(it) for it in self.lines[:3]):
            self.gaps.append(len(self.lines))
            self.lines.append("…")
        if not any(self.lines):
            self.lines = []
        self.all = range(len(self.lines))
        self._found: dict[tuple[str, bool], list[tuple[int, int, str]]] = {}

    def text(self, span: range) -> str:
        return "\n".join(self._whole[span.start : span.stop])

    def spoken(self, span: range) -> list[int]:
        return [at for at in span if self.lines[at]]

    def has_gap(self, span: range) -> bool:
        return any(at in span for at in self.gaps)

    def find(self, pattern: str, span: range, *, in_task: bool = False) -> list[int]:
        """Number the lines that start with a pattern, `in_task` also after a runner's prefix."""
        return [at for at, _, _ in self._matches(pattern, in_task) if at in span]

    def statements(
        self, dialects: Iterable[Dialect], span: range, *, in_task: bool = False
    ) -> list[Statement]:
        """Give the statements in order. Of two that end on one line, the worse is kept."""
        dialects, found = tuple(dialects), {}
        for result in _RESULTS:
            for dialect in reversed(dialects):
                for start, stop, text in self._matches(getattr(dialect, result), in_task):
                    if stop - 1 in span:
                        found[stop] = Statement(max(start, span.start), stop, result, text, dialect)
        return [found[stop] for stop in sorted(found)]

    def _matches(self, pattern: str, in_task: bool) -> list[tuple[int, int, str]]:
        if pattern and (pattern, in_task) not in self._found:
            found = []
            for text, starts in self._readings if in_task else self._readings[:1]:
                for match in _compiled(pattern).finditer(text):
                    first = bisect_right(starts, match.start()) - 1
                    stop = bisect_right(starts, match.end())
                    found.append((first, stop, text[starts[first] : starts[stop] - 1]))
            self._found[pattern, in_task] = sorted(set(found))
        return self._found.get((pattern, in_task), [])

    @cached_property
    def _readings(self) -> list[tuple[str, list[int]]]:
        """The text as it is and without tasks' prefixes, each with the offsets of its lines."""
        text = "\n".join(self.lines)
        return [
            (it, list(accumulate((len(line) + 1 for line in it.split("\n")), initial=0)))
            for it in dict.fromkeys([text, _PREFIX.sub("", text)])
        ]


def _is_gap(line: str) -> bool:
    marked = "..." in line or "…" in line or line.startswith(("[", "<"))
    return marked and _GAP.match(line) is not None
