"""Read a line's output in rounds, to learn the results that its exit status does not give."""

from collections.abc import Iterable

from provalume._dataclass import replace
from provalume.text.output.causes.failure_signs import shows_failure
from provalume.text.output.dialects import TASKS
from provalume.text.output.markers import Marker, Section, sections, split_at_banners
from provalume.text.output.printed import Printed
from provalume.text.output.speakers import Kind, dialect_for, speakers
from provalume.text.output.turns import Run
from provalume.text.output.verdicts import Verdict, verdicts
from provalume.text.shell.blame import BROKEN_PIPE, INTERRUPTED, Outcome
from provalume.text.shell.model import DOERS, NO_PART, Line, Role

# Each result can show that a later step ran, and so let its output be read in the next round.
MOST_ROUNDS = 4

_NO_PACKAGE = (
    r"No projects (?:matched the filters|found in)|None of the selected packages has a"
    r"|No packages matched the filter|(?: *> *)? ?NX +No tasks were run"
)
_SHELL_COMPLAINT = r"\S*(?:sh|\(eval\)):(?: line)? ?(?:\d+|cd|source|\.):"
_ENDS_THE_SHELL = ("exit", "exec", "return", "trap", "break", "continue")
_NEVER_FAIL = ("echo", "printf", "true", ":", "export", "set", "unset", "sleep")


class Reading:
    def __init__(
        self, line: Line, exit_code: int | None, printed: Printed, blamed: Iterable[Outcome]
    ) -> None:
        self.line, self.exit_code, self.printed = line, exit_code, printed
        places = {id(part): index for index, part in enumerate(line.parts)}
        self.blamed = {places[id(it.work)]: it for it in blamed}
        self.known = {i: it for i, it in self.blamed.items() if it.certain}
        self.sections = sections(line, list(speakers(line)), printed)
        self.heard: set[int] = set()  # steps that the output shows to have run
        self.own: dict[int, range] = {}
        stopped = exit_code is None or exit_code < 0 or exit_code in INTERRUPTED
        # Some clients drop the output of a line that failed.
        ended = not stopped and (exit_code == 0 or bool(printed.lines))
        self.run = Run(line, printed, exit_code, ended, self._ran)

    def outcomes(self, *, plain: bool) -> tuple[Outcome, ...]:
        for _ in range(0 if plain else MOST_ROUNDS):
            before = len(self.known), len(self.heard)
            for section in self.sections:
                doubted = self._doubted(section)
                for part in split_at_banners(self.line, doubted, self.printed, self._ran):
                    self._read(part)
            if before == (len(self.known), len(self.heard)):
                break
        # A guess from the whole output gives way to whatever was read from a step's own lines.
        failed = any(not it.passed and not it.certain for it in self.known.values())
        results = self.known if failed else self.blamed | self.known
        return tuple(
            replace(it, output=self._own_output(index, it))
            for index, it in sorted(results.items())
            if not (it.passed and self._selected_nothing(index))
        )

    def _own_output(self, index: int, outcome: Outcome) -> str | None:
        own, printed = self.own.get(index), self.printed
        if not own or own == printed.all:
            return None
        # An exit status may be explained by an error stream that came out of turn.
        strayed = outcome.certain and not outcome.passed and not self.line.steps[index].joined
        return None if strayed and not shows_failure(printed.text(own)) else printed.text(own)

    def _doubted(self, section: Section) -> Section:
        """A log may be an earlier run's, unless the step that writes it is known to have run."""
        heard = [
            it._replace(kind=Kind.LOG) if it.log_of_run and not self._ran(it.part) else it
            for it in section.speakers
        ]
        return section._replace(speakers=heard)

    def _read(self, section: Section) -> None:
        read = list(verdicts(self.run, section))
        self.own |= {it.part: it.own for it in read if it.own}
        if section.closed_by and self._is_the_echo(section, section.closed_by):
            self._note_marker(section.closed_by)
        for verdict in read:
            if verdict.passed is not None and self._stands(verdict, section):
                self._note(verdict.part, verdict.passed, verdict.known_by, verdict.said)
                if verdict.known_by == "summary":
                    self._note_ran(verdict.part, verdict.said)

    def _note(self, index: int, passed: bool, known_by: str = "", said: str = "") -> None:
        earlier = self.known.get(index)
        # Two readings that disagree show no pass.
        if not earlier or (earlier.passed and not earlier.certain and not passed):
            self.known[index] = Outcome(self.line.parts[index], passed, False, known_by, said)

    def _note_ran(self, index: int, said: str) -> None:
        self.heard.add(index)
        for earlier in self.line.steps[index].after:
            self._note(earlier, True, "next step", said)

    def _is_the_echo(self, section: Section, marker: Marker) -> bool:
        """Whether a marker is borne out by what comes before it."""
        after = self.line.steps[marker.part].after
        if any(i in self.known and not self.known[i].passed for i in after):
            return False
        if marker.status is not None:
            return self.run.ended
        gated = after & {it.part for it in section.speakers}
        return not (gated and shows_failure(self.printed.text(section.span)))

    def _note_marker(self, marker: Marker) -> None:
        step = self.line.steps[marker.part]
        if marker.status == 0 and step.reports:
            staged = "pipestatus" in " ".join(step.words).lower()
            for index in step.reports.passes:
                # After a chain that stopped early, the stages are some other pipeline's.
                if not staged or self._ran(index):
                    self._note(index, True, "status", marker.text)
        elif marker.status and marker.status not in (*INTERRUPTED, *BROKEN_PIPE) and step.reports:
            self._note_culprit(step.reports.causes)
        elif marker.status is None:
            self._note_culprit(step.rescues)
        self._note_ran(marker.part, marker.text)

    def _note_culprit(self, causes: frozenset[int]) -> None:
        suspects = [i for i in causes if not self._passed(i)]
        if len(suspects) == 1 and suspects[0] != NO_PART and self._ran(suspects[0]):
            readers = self.line.steps[suspects[0]].into
            cut_off = any(self.line.parts[i].action == "head" for i in readers)
            if self.line.parts[suspects[0]].role in DOERS and not cut_off:
                self._note(suspects[0], False)

    def _stands(self, verdict: Verdict, section: Section) -> bool:
        """Whether a verdict agrees with the line's status and with the other steps' complaints."""
        step = self.line.steps[verdict.part]
        if any(self._complains(i) for i in step.into):
            return False
        if any(i in self.known and not self.known[i].passed for i in step.after):
            return False
        if not verdict.passed:
            return self._is_own_failure(verdict)
        if not self.exit_code or not step.decides:
            return True
        # The line failed, and this step can be the reason, unless another is shown to be.
        failed = (i for i, it in (self.blamed | self.known).items() if not it.passed)
        return any(i != verdict.part and self.line.steps[i].decides for i in failed)

    def _is_own_failure(self, verdict: Verdict) -> bool:
        """Whether a failure that is no statement cannot be what another step printed."""
        line = self.line
        if verdict.known_by:
            return True
        others = [i for i in range(len(line.parts)) if i != verdict.part]
        if any(self._complains(i) for i in others if line.parts[i].role not in DOERS):
            return False
        strays = (line.steps[i] for i in others if line.parts[i].role in DOERS)
        return all(it.joined or it.muted for it in strays)

    def _ran(self, index: int) -> bool:
        step = self.line.steps[index]
        stages = {index, *(i for i in step.into if self.line.steps[i].gates == step.gates)}
        if stages & self.heard or any(i in self.known for i in stages):
            return True
        if step.loose or any(it.action in _ENDS_THE_SHELL for it in self.line.parts[:index]):
            return False
        return all(map(self._passed, step.gates))

    def _passed(self, index: int) -> bool:
        if index == NO_PART or index in self.known:
            return index != NO_PART and self.known[index].passed
        work, step = self.line.parts[index], self.line.steps[index]
        if work.action in _NEVER_FAIL:
            return True
        # These say so when they fail.
        files = work.role is Role.EDIT and work.tool != "git"
        filters = step.piped and work.action in ("head", "tail", "tee", "cat")
        says_so = work.action in ("cd", "pushd", "source", ".") or files or filters
        return says_so and not (step.muted or (step.into and step.joined) or self._complains(index))

    def _complains(self, index: int) -> bool:
        name = self.line.parts[index].tool
        return any(f"{name}: " in it[:60] and _names(it, name) for it in self.printed.lines) or (
            name in ("cd", "source", ".")
            and bool(self.printed.find(_SHELL_COMPLAINT, self.printed.all))
        )

    def _selected_nothing(self, index: int) -> bool:
        """Whether all that a step's own lines say is that it had nothing to run."""
        dialect = dialect_for(self.line.parts[index], self.line.steps[index].words)
        if not dialect:
            return False
        if dialect.counts and "test" in self.line.steps[index].words and not self.printed.gaps:
            whole = self.printed.find(dialect.opens, self.printed.all)
            return bool(whole) and not self.printed.find(dialect.counts, self.printed.all)
        section = next((s for s in self.sections if index in [it.part for it in s.speakers]), None)
        span = section.span if section else self.printed.all
        rows, in_task = ((dialect, *TASKS), True) if dialect.runs else ((dialect,), False)
        if in_task and self.printed.find(_NO_PACKAGE, span):
            return True
        if not any(self.printed.find(it.empty, span, in_task=in_task) for it in rows):
            return False
        found = self.printed.statements(rows, span, in_task=in_task)
        passes = [it for it in found if it.result == "passed" and it.dialect.empty]
        speaker = (
            next((it for it in section.speakers if it.part == index), None) if section else None
        )
        cut = self.printed.has_gap(span) or (speaker and not speaker.view.shows_all(len(span)))
        return not passes and not (cut and dialect.repeats)


def _names(line: str, name: str) -> bool:
    return any(it.rpartition("/")[2] == name for it in line.split(": ")[:3])
