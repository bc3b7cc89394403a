"""Read the verdict of each check in one section of an output."""

from collections.abc import Iterator, Sequence

from provalume._named_tuple import NamedTuple
from provalume.text.output.causes.failure_signs import shows_failure
from provalume.text.output.dialects import SCRIPT, TURBO, Dialect
from provalume.text.output.markers import Section
from provalume.text.output.printed import says
from provalume.text.output.speakers import Kind, dialect_for
from provalume.text.output.turns import TROUBLE, Run, Turn
from provalume.text.patterns import lazy
from provalume.text.shell.model import Line
from provalume.text.shell.parse import read_line

# How far a tool's closing lines can run on after its statement.
EPILOGUE = 4

# A script in Python is taken for the test runner itself, whose buffered output may come last.
_RUNS_IN_PROCESS = lazy(r"(?:^|/)python[\d.]*$|\.py$")
_COVERAGE = lazy(r"--cov|--collect-?[cC]overage|(?:c8|nyc|test:cov\w*)$")
_KEEPS_GOING = lazy(r" (?:--workspaces|-ws|--no-bail)\b|^bun (?:run )?(?:--filter|-F)")
_HUSHED = lazy(r"(?:pnpm|bun) (?:\S+ ){0,3}(?:-s|--silent)\b")


class Verdict(NamedTuple):
    """What a step's own lines show. `passed` is None when they show neither result."""

    part: int  # its place in `Line.parts`
    passed: bool | None
    own: range
    known_by: str = ""
    said: str = ""


def verdicts(run: Run, section: Section) -> Iterator[Verdict]:
    """Read a verdict for each step that printed into a section of the output.

    Work back from the last speaker, each taking its statement out of the reach of the rest.
    """
    stop, settled = section.span.stop, set[int]()
    for place in reversed(range(len(section.speakers))):
        if section.speakers[place].kind not in (Kind.CHECK, Kind.PROGRAM):
            continue
        turn = _Judge(run, section, place, range(section.span.start, stop), settled)
        if verdict := turn.verdict():
            yield verdict
            if turn.found and verdict.passed is not None and not turn.repeats:
                stop = turn.found[-1].start
                settled.add(place)


def _is_gagged(dialect: Dialect, words: Sequence[str]) -> bool:
    """Whether a tool is told to write its findings to a file, or to keep them to itself."""
    return bool(dialect.gagged) and says(f".*(?:{dialect.gagged})", " ".join(words))


class _Judge(Turn):
    """Says what a speaker's own lines show."""

    def verdict(self) -> Verdict | None:
        me = self.speaker
        if me.log_of_run and not self.run.ran(me.part):
            return None
        if self.found and self._owns_statement():
            return self._stated()
        if self._is_silent():
            return Verdict(me.part, True, range(0), "silence")
        return self._unstated()

    def _stated(self) -> Verdict:
        index, own = self.speaker.part, self._own()
        counted = [it for it in self.found if it.stop > own.start] if self.repeats else []
        counted = counted or self.found[-1:]
        results = [it.result for it in counted]
        shared = bool(self._rivals(self.earlier))
        if results[-1] == "failed" or ("failed" in results and not shared and self._adds_up()):
            return Verdict(index, False, own, "summary")
        if self._is_spoilt():
            alone = not self.earlier and not self.later
            placed = self.speaker.in_order or self.span == self.printed.all
            return Verdict(index, False if alone and placed else None, own)
        if "failed" in results or "passed" not in results or not self._is_final():
            return Verdict(index, None, own)
        said = next(it.text for it in reversed(counted) if it.result == "passed")
        lines = [" ".join(it.strip(" =").split()) for it in said.split("\n")]
        return Verdict(index, True, own, "summary", ", ".join(filter(None, lines)))

    def _adds_up(self) -> bool:
        """Whether one failed statement fails the step. A script may be expecting the failure."""
        own = [it for it in self.found if it.dialect is self.speaker.dialect]
        return any(it.result == "failed" for it in own)

    def _is_spoilt(self) -> bool:
        me, last = self.speaker, self.found[-1]
        span = self.span if me.in_order else self.printed.all
        if last.dialect is TURBO:
            span = self._rest() if me.in_order else span
        elif not self.repeats and len(self.found) > 1 and me.in_order:
            span = range(self.found[-2].stop, span.stop)
        patterns = {it.dialect.spoils for it in self.found} | {me.dialect.failed * self.in_task}
        return any(self.printed.find(it, span, in_task=self.in_task) for it in patterns)

    def _is_final(self) -> bool:
        """Whether nothing that was cut, filtered or printed afterwards can hold a failure."""
        me, last, rest = self.speaker, self.found[-1], self._rest()
        if not me.errors_shown and not me.dialect.on_stdout:
            return False
        if not me.view.shows_end(self.most_lines) or not self._lets_failures_through():
            return False
        if self.printed.has_gap(rest if self.repeats else rest[:EPILOGUE]):
            return False
        if self.repeats and (not self._has_ended() or self._may_hide_earlier_failure()):
            return False
        strays = not me.in_order and not me.dialect.on_stdout
        if strays and any(it.result == "failed" for it in self.found):
            return False
        in_process = me.dialect is SCRIPT and any(map(_RUNS_IN_PROCESS.search, self.words[:3]))
        quietly = me.dialect.runs == "quietly" or _HUSHED.search(" ".join(self.words))
        if quietly and not in_process and last.dialect is not me.dialect:
            return self._ends_on_statement()
        others_work = any(it.kind in (Kind.CHECK, Kind.PROGRAM) for it in self.later)
        return others_work or not self._shows_failure(rest)

    def _has_ended(self) -> bool:
        timed = any(word.endswith("timeout") and word[0] != "-" for word in self.words)
        # A client that cuts the output of a failed line may drop its end without a word.
        cut = self.run.exit_code != 0 and bool(self.printed.gaps)
        return self.run.ended and not timed and not cut

    def _may_hide_earlier_failure(self) -> bool:
        """Whether a failure could lie above what is shown, and not be repeated at the end."""
        me = self.speaker
        inner = self.found[-1].dialect if me.dialect.runs == "quietly" else me.dialect
        unsummed = not (me.dialect.sums_up and inner.sums_up)
        unsummed |= _KEEPS_GOING.search(" ".join(self.words)) is not None
        # Tools set their reports apart with blank lines, all of which a client may have trimmed.
        lines = None if self.most_lines is None else self.most_lines + EPILOGUE
        return unsummed and not me.view._replace(greps=()).shows_all(lines)

    def _lets_failures_through(self) -> bool:
        me, last = self.speaker, self.found[-1]
        if any(map(_COVERAGE.match, self.words)):
            sample, reach = last.dialect.shortfall
            short = me.view.tail is not None and me.view.tail < reach
            if short or not me.view.lets_through([sample]):
                return False
        if me.dialect is SCRIPT or last.dialect is TURBO:
            return me.view.lets_through(last.dialect.red)
        return all(me.view.lets_through(it.red) for it in (me.dialect, last.dialect))

    def _unstated(self) -> Verdict | None:
        """Judge a step that gave no statement by its own lines, where those can be told."""
        me = self.speaker
        if not self.run.ran(me.part) or not self.printed.spoken(self.span):
            return None
        own = self.span
        if self.earlier or self.later:
            opened = self.printed.find(me.dialect.opens, self.span)
            if self.later or not opened or not self._is_heard():
                return None
            if any(it.kind is Kind.LOG or it.dialect is me.dialect for it in self.earlier):
                return None
            own = range(opened[0], self.span.stop)
        failed = self.printed.find(me.dialect.spoils, own) or shows_failure(self.printed.text(own))
        return Verdict(me.part, False if failed else None, own)

    def _is_silent(self) -> bool:
        """Whether it is a checker that surely ran to its end and printed nothing."""
        me = self.speaker
        if me.kind is not Kind.CHECK or not (self._may_be_silent() or me.dialect.chatter):
            return False
        if _is_gagged(me.dialect, self.words):
            return False
        if not (me.errors_shown and self._has_ended() and self.run.ran(me.part)):
            return False
        chatter = self.printed.find(me.dialect.chatter, self.span)
        if not me.view.shows_all(self.most_lines if me.shares_pipe else len(chatter)):
            return False
        rows = self._announced_checkers(chatter) if self.in_task else [me.dialect]
        if not rows or self.printed.has_gap(self.section.span):
            return False
        if not me.in_order and not self._is_quiet_elsewhere(rows):
            return False
        return self._has_no_room([at for at in self.printed.spoken(self.span) if at not in chatter])

    def _announced_checkers(self, banners: list[int]) -> list[Dialect]:
        """The rows of the commands that a runner says it runs, if all are silent checkers."""
        said = [self.printed.lines[at] for at in banners if not self.earlier and not self.later]
        commands = [it.partition("$ ")[2] or it[2:] for it in said if "$ " in it or it[0] == ">"]
        line = read_line(commands[-1]) if commands else Line(())
        rows = [
            dialect_for(it, step.words) for it, step in zip(line.parts, line.steps, strict=True)
        ]
        silent = [
            row
            for row, step in zip(rows, line.steps, strict=True)
            if row and row.silent == "." and not _is_gagged(row, step.words)
        ]
        return silent if len(silent) == len(rows) and all(it.proved for it in line.steps) else []

    def _is_quiet_elsewhere(self, rows: list[Dialect]) -> bool:
        """Whether nothing in the output could be its error stream, arriving out of turn."""
        stated = self.printed.statements(rows, self.printed.all)
        troubled = any(TROUBLE.search(it) for it in self.printed.lines if it[:1] not in "$>")
        return not stated and not troubled

    def _has_no_room(self, lines: list[int]) -> bool:
        """Whether the lines on both sides of its turn are other steps' own."""
        if self.earlier and lines:
            talkers = [it for it in self.earlier if not it.dialect.silent or it.dialect.passed]
            ended = self.printed.statements([it.dialect for it in talkers[-1:]], self.span)
            if talkers and (not ended or ended[-1].result == "failed"):
                return False
            lines = [at for at in lines if not ended or at >= ended[-1].stop]
        if lines and self._starts(self.speaker, lines[0]):
            return False
        return not lines or any(self._starts(it, lines[0]) for it in self.later)
