"""Which lines of a section, and which statement, can only be one step's own."""

from collections.abc import Callable

from provalume._named_tuple import NamedTuple
from provalume.text.output.causes.failure_signs import shows_failure
from provalume.text.output.dialects import TURBO
from provalume.text.output.filters import View
from provalume.text.output.markers import Section
from provalume.text.output.printed import Printed, says
from provalume.text.output.speakers import Kind, Speaker
from provalume.text.patterns import lazy
from provalume.text.shell.model import Line

_CRASH = (
    r"Traceback \(most|Fatal Python error|panic: |.*\b(?:Segmentation fault|core dumped)\b"
    r"|(?:.* )?(?:Killed|Terminated)(?::? |$)|.*: (?:command not found|No module named)"
)
TROUBLE = lazy(r"(?i)error|fail|fatal|not found|no such|cannot|denied|invalid|✖|✗|×|^[>$] ")
_EPILOGUE = (
    r" *(?:Time|Snapshots|Start at|Duration|Cached|Total Test time|Type Errors)\b|Ran \w+ test"
    r"| *\d+ (?:expect\(\) calls|pending|skipped|snapshots?)|[#ℹ] \w+ [\d.]+$|npm notice|Done in "
    r"|.*\|.*\||-{10}|={10}|Found \d+ warning|Finished in |Randomized with| *% Coverage|\[INFO\] "
    r"|\d+ actionable task|Destroying test database| *Doc-tests |running 0 tests"
)


class Run(NamedTuple):
    """What is known of the line's run, apart from the section in hand."""

    line: Line
    printed: Printed
    exit_code: int | None
    ended: bool  # it ran to its end, and was not interrupted or left running
    ran: Callable[[int], bool]


def _could_print(speaker: Speaker, text: str) -> bool:
    if speaker.kind is not Kind.CHECK:
        return speaker.kind is not Kind.LISTING
    row = speaker.dialect
    patterns = (row.passed, row.failed, row.empty, row.also)
    return bool(row.runs) or row is TURBO or any(says(it, text) for it in patterns)


class Turn:
    """One speaker, in the part of its section that later speakers have not claimed."""

    def __init__(
        self, run: Run, section: Section, place: int, span: range, settled: set[int]
    ) -> None:
        self.run, self.printed, self.section, self.span = run, run.printed, section, span
        self.speaker = me = section.speakers[place]
        self.words = run.line.steps[me.part].words
        self.in_task = bool(me.dialect.runs)
        others = [(at, it) for at, it in enumerate(section.speakers) if it.part != me.part]
        self.earlier = [it for at, it in others if at < place]
        self.later = [it for at, it in others if at > place]
        self.unsettled = [it for at, it in others if at > place and at not in settled]
        self.found = self.printed.statements(me.dialects, span, in_task=self.in_task)
        self.repeats = me.dialect.repeats or self.in_task
        if outer := [it for it in self.found if it.dialect is TURBO]:
            self.found, self.repeats = outer, False
        else:
            # A later runner has claimed its own closing statement, but not those of its tasks.
            self.unsettled += [it for it in self.later if it.dialect.runs or it.dialect is TURBO]
        counted = self.printed.all if me.shares_pipe else section.span
        self.most_lines = None if self.printed.has_gap(counted) else len(counted)

    def _rivals(self, among: list[Speaker]) -> list[Speaker]:
        text = self.found[-1].text
        return [it for it in among if _could_print(it, text)]

    def _is_heard(self) -> bool:
        """Whether it must have printed something, be it only a complaint."""
        me = self.speaker
        shown = me.errors_shown and not me.view.greps and me.view.tail != 0
        talks = me.kind is Kind.CHECK and not self._may_be_silent()
        return talks and shown and me.view.shows_end(self.most_lines) and self.run.ran(me.part)

    def _may_be_silent(self) -> bool:
        pattern = self.speaker.dialect.silent
        return bool(pattern) and says(f".*{pattern}", " ".join(self.words))

    def _owns_statement(self) -> bool:
        """Whether no other step can have printed the last statement within reach."""
        before, after = self._rivals(self.earlier), self._rivals(self.unsettled)
        if not before and not after:
            return True
        if not self._is_heard() or any(it.kind is Kind.LOG for it in (*before, *after)):
            return False
        twins = [it for it in (*before, *after) if it.dialect is self.speaker.dialect]
        pooled = self.speaker.dialect.repeats and len(twins) == len(before) + len(after)
        if pooled and self._all_passed(twins):
            return True
        if after:
            lead = range(self.span.start, self.found[-1].start)
            programs = all(it.kind is Kind.PROGRAM for it in (*before, *after))
            alone = len(self.found) == 1 or self.speaker.dialect.repeats
            red = self.found[-1].result == "failed"
            return programs and alone and (red or not self._shows_failure(lead))
        if not self.repeats and len(twins) == len(before) == len(self.found) - 1:
            return True
        # A task need not print any statement, so the last one may be an earlier check's.
        if self.in_task and any(it.kind is Kind.CHECK for it in before):
            return False
        return self._ends_on_statement() and self._fits_tail() and not (twins and self.later)

    def _fits_tail(self) -> bool:
        """Whether its `tail` kept enough lines to hold the statement and what closes it."""
        limit, stop = self.speaker.view.tail, min(self._beyond_epilogue(), default=self.span.stop)
        return limit is None or stop - self.found[-1].start <= limit

    def _all_passed(self, twins: list[Speaker]) -> bool:
        """Whether several runs of one tool said nothing but that packages passed."""
        said = {at for it in self.found for at in range(it.start, it.stop)}
        if any(TROUBLE.search(self.printed.lines[at]) for at in self.span if at not in said):
            return False
        results = [it.result for it in self.found]
        return len(results) > len(twins) and set(results) == {"passed"}

    def _rest(self) -> range:
        return range(self.found[-1].stop, self.span.stop)

    def _beyond_epilogue(self) -> list[int]:
        known = set(self.printed.find(_EPILOGUE, self._rest(), in_task=self.in_task))
        return [at for at in self.printed.spoken(self._rest()) if at not in known]

    def _ends_on_statement(self) -> bool:
        """Whether what follows its statement is harmless, or plainly a later step's."""
        rest = self._beyond_epilogue()
        if not rest:
            return True
        if self.found[-1].result == "failed":
            return bool(self.later) or not self.printed.find(_CRASH, self._rest())
        if any(self._starts(it, rest[0]) for it in self.later):
            return True
        whole = self.speaker.in_order or self.speaker.view == View()
        return (
            whole
            and bool(self.later)
            and not any(TROUBLE.search(self.printed.lines[at]) for at in rest)
        )

    def _starts(self, speaker: Speaker, at: int) -> bool:
        """Whether a line is one with which another step's output may start."""
        line = range(at, at + 1)
        opens = self.printed.find(speaker.dialect.opens, line)
        stated = self.printed.statements([speaker.dialect], range(at, self.section.span.stop))
        return bool(opens) or any(it.start == at for it in stated[:1])

    def _shows_failure(self, span: range) -> bool:
        return bool(self.printed.find(_CRASH, span)) or shows_failure(self.printed.text(span))

    def _own(self) -> range:
        """The lines that can only be its own."""
        stop = self.found[-1].stop if self.found and self.later else self.span.stop
        if not self.earlier:
            return range(self.span.start, stop)
        start, view = self.span.start, self.speaker.view
        limit = min((it for it in (view.head, view.tail) if it is not None), default=None)
        if limit is not None:
            start = max(start, stop - limit)
        theirs = [
            it.dialect for it in self.earlier if it.kind is Kind.CHECK and not it.dialect.runs
        ]
        reach = range(start, self.found[-1].start if self.found else stop)
        if not self.repeats and (ended := self.printed.statements(theirs, reach)):
            return range(ended[-1].stop, stop)
        rows = {self.speaker.dialect, *(it.dialect for it in self.found)}
        opened = [at for row in rows for at in self.printed.find(row.opens, range(start, stop))]
        stated = [it.start for it in self.found if it.start >= start and self.repeats]
        if opened or limit is None:
            start = min([*opened, *stated], default=reach.stop)
        return range(start, stop)
