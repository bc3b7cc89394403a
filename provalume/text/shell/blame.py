"""Work out what one observed run of a line shows about each of its parts."""

import posixpath
import re

from provalume._dataclass import dataclass
from provalume.text.patterns import lazy
from provalume.text.shell.arguments import describe
from provalume.text.shell.model import DOERS, Line, Role, Work
from provalume.text.shell.words import locate

INTERRUPTED = (124, 129, 130, 137, 143)
# SIGPIPE, and Python's status when it cannot flush to a closed pipe.
BROKEN_PIPE = (120, 141)
SEARCHED_LINES = 400
LONGEST_SEARCHED_LINE = 400

_ESCAPE = lazy(r"\x1b\[[0-9;?]*[A-Za-z]")
_TROUBLE = lazy(
    r"(?i)error|fatal|fail|traceback|not found|no such|cannot|can't|denied|invalid|unable|\(\d+\) "
)
_ABOUT_A_FILE = lazy(r"No such file|cannot (access|stat|remove|create|open)")


@dataclass(frozen=True)
class Outcome:
    """The result of one part, `certain` when the exit status shows it and not just the output."""

    work: Work
    passed: bool
    certain: bool
    # How a pass that is not certain was read, and the line of output that says so, if one does.
    known_by: str = ""
    said: str = ""
    # The part's own lines, when those are only some of the output.
    output: str | None = None


def blame(
    line: Line, exit_code: int | None, output: str, *, failure_shown: bool
) -> tuple[Outcome, ...]:
    """Give an outcome, in the line's order, for each part whose result can be shown.

    `exit_code` is None when it is not known. `failure_shown` says that the output plainly shows a
    failure, which is all there is to go on when the status is masked.
    """
    run = _Run(line, output)
    results: dict[int, tuple[bool, bool]] = {}
    if exit_code == 0:
        results = {i: (True, True) for i, step in enumerate(line.steps) if step.proved}
    elif exit_code is not None and exit_code > 0 and exit_code not in INTERRUPTED:
        results = run.explain_status(exit_code, failure_shown=failure_shown)
    explained = any(not passed and run.does_work(i) for i, (passed, _) in results.items())
    if failure_shown and not explained:
        failed = {i for i, (passed, _) in results.items() if not passed}
        if (source := run.source_of_output(failed)) is not None:
            results.setdefault(source, (False, False))
    return tuple(Outcome(line.parts[i], *results[i]) for i in sorted(results))


class _Run:
    def __init__(self, line: Line, output: str) -> None:
        self.line = line
        self.parts = line.parts
        self.steps = line.steps
        lines = [text for text in output.splitlines() if text.strip()]
        if len(lines) > 2 * SEARCHED_LINES:
            lines = lines[:SEARCHED_LINES] + lines[-SEARCHED_LINES:]
        self.lines = [_ESCAPE.sub("", text[:LONGEST_SEARCHED_LINE]) for text in lines]

    def does_work(self, index: int) -> bool:
        return self.parts[index].role in DOERS

    def explain_status(self, code: int, *, failure_shown: bool) -> dict[int, tuple[bool, bool]]:
        """Find the part behind a failing status, and the parts that must have passed before it."""
        suspects = [i for i, step in enumerate(self.steps) if step.decides]
        culprit, certain = self._culprit(suspects, code)
        if culprit is None or self._was_cut_off(culprit, code, failure_shown=failure_shown):
            return {}
        earlier = self.steps[culprit].after if certain else frozenset()
        return {**dict.fromkeys(earlier, (True, True)), culprit: (False, certain)}

    def _culprit(self, suspects: list[int], code: int) -> tuple[int | None, bool]:
        if len(suspects) == 1 and not self.line.opaque:
            return suspects[0], True
        plausible = [i for i in suspects if self._may_fail_unnamed(i, code)]
        # A utility's complaint ends a chain, so one followed by much else was someone else's.
        named = self._named(suspects, recent=self.lines[-3:] if plausible else self.lines)
        # A filter that was misused may follow its complaint with a long usage text.
        filters = [i for i in suspects if self.steps[i].piped and not self.does_work(i)]
        named = named or self._named(filters, recent=self.lines)
        if len(named) == 1:
            # An earlier script or task may have run the same tool and printed its telltale.
            earlier = [i for i in plausible if i < named[0] and self.does_work(i)]
            mimics = [i for i in earlier if not describe(self.parts[i].action).telltale]
            return named[0], not mimics or not self._telltales(named[0])
        if self.line.opaque or named:
            return None, False
        if len(plausible) == 1:
            return plausible[0], True
        # A `grep` that printed nothing failed, whatever became of the command that fed it.
        filters = [i for i in plausible if self.steps[i].piped and not self.does_work(i)]
        one_pipeline = len(filters) == 1 and all(
            i == filters[0] or filters[0] in self.steps[i].into for i in plausible
        )
        return (filters[0], False) if one_pipeline and not self.lines else (None, False)

    def _may_fail_unnamed(self, index: int, code: int) -> bool:
        """Utilities say so when they fail, so without a complaint most are not suspects."""
        work, step = self.parts[index], self.steps[index]
        if work.action == "exit":
            return not work.targets or not work.targets[0].isdigit() or work.targets == (str(code),)
        if self.does_work(index) or (step.muted and work.action not in ("echo", "printf")):
            return True
        if work.action in ("source", ".", "xargs") or work.role is Role.EDIT:
            # These run other programs, whose complaints carry other names.
            return work.action == "xargs" or (work.role is Role.SETUP and not self.lines)
        return describe(work.action).silent and code == 1

    def _was_cut_off(self, index: int, code: int, *, failure_shown: bool) -> bool:
        """Tell whether the part may have failed only because its reader had seen enough."""
        readers = [self.parts[i] for i in self.steps[index].into]
        if readers and code in BROKEN_PIPE:
            return True
        if not self.does_work(index) or not any(reader.action == "head" for reader in readers):
            return False
        shown = failure_shown or self._named([index], recent=self.lines)
        return not shown or any("Broken pipe" in text for text in self.lines)

    def source_of_output(self, failed: set[int]) -> int | None:
        """Find the part that printed the failure in the output, unless it may be a quotation."""
        ran = [i for i, step in enumerate(self.steps) if not step.after & failed]
        doers = [i for i in ran if self.does_work(i)]
        logs = {path for i in doers for path in self._logs(i)}
        read = {path for i in ran if self._prints_files(i) for path in self._files(i)}
        if any(self._may_quote(i, logs) for i in ran):
            return None
        doers = [i for i in doers if not self.steps[i].hidden or read & set(self._logs(i))]
        others = [i for i in ran if not self.does_work(i)]
        named = self._named(doers, recent=self.lines)
        if len(named) == 1:
            return named[0]
        if complaining := self._named(others, recent=self.lines):
            alone = len(complaining) == 1 and not named
            return (
                complaining[0] if alone and self.parts[complaining[0]].role != Role.PROBE else None
            )
        return doers[0] if len(doers) == 1 else None

    def _logs(self, index: int) -> list[str]:
        return [path for i in (index, *self.steps[index].into) for path in self.steps[i].writes]

    def _files(self, index: int) -> list[str]:
        work = self.parts[index]
        # The first operand of these is a pattern or a program.
        skip = re.fullmatch(r"[efz]?grep|rg|ag|sed|g?awk|jq|yq", work.action) is not None
        skip = skip and not any(flag.startswith("-e ") for flag in work.flags)
        operands = () if work.action in ("tr", "cut", "sort") else work.targets[skip:]
        return [locate(work.directory, target) for target in operands]

    def _prints_files(self, index: int) -> bool:
        work = self.parts[index]
        return work.role is Role.PROBE and describe(work.action).quotes and self._is_shown(index)

    def _is_shown(self, index: int) -> bool:
        step = self.steps[index]
        feeds_work = any(self.does_work(i) or self.steps[i].writes for i in step.into)
        return not step.hidden and not step.writes and not feeds_work

    def _relays(self, index: int) -> bool:
        """Tell whether the part prints a download, and has not itself said that it failed."""
        work = self.parts[index]
        pattern = describe(work.action).relays
        if not pattern or not re.search(pattern, " ".join(work.flags)):
            return False
        return self._is_shown(index) and not self._named([index], recent=self.lines)

    def _may_quote(self, index: int, logs: set[str]) -> bool:
        work = self.parts[index]
        if work.action in ("echo", "printf") and work.role is Role.PROBE:
            # Only a sentence can pass for a failure; `|| echo FAILED` just reports one.
            said = " ".join(work.targets)
            return bool(re.search(r"(?i)(error|fatal|failed)\w*: |traceback", said))
        if work.action == "find":
            return work.role is Role.PROBE and "-exec" in work.flags
        if not self._prints_files(index):
            return self._relays(index)
        files = self._files(index)
        if work.action == "xargs":
            return True
        return not set(files) <= logs if files else not self.steps[index].piped

    def _named(self, among: list[int], *, recent: list[str]) -> list[int]:
        """Give the parts that the output singles out as having failed."""
        evidence = {}
        for index in among:
            lines = self.lines if self.does_work(index) else recent
            if found := self._complaints(index, lines) + self._telltales(index):
                evidence[index] = found
        # Another run of the same tool, outside the suspects, could have printed the same.
        rivals = {work.action for i, work in enumerate(self.parts) if i not in among}
        shared = [i for i in evidence if self.does_work(i) and self.parts[i].action in rivals]
        if len(evidence) < 2 and not shared:
            return list(evidence)
        same_tool = len({self.parts[i].tool for i in evidence}) == 1
        exact = [i for i, lines in evidence.items() if _mentions(lines, self.parts[i])]
        if same_tool and len(exact) == 1:
            return exact
        return list(evidence) if len(evidence) > 1 else []

    def _telltales(self, index: int) -> list[str]:
        pattern = describe(self.parts[index].action).telltale
        return [text for text in self.lines if re.search(pattern, text)] if pattern else []

    def _complaints(self, index: int, lines: list[str]) -> list[str]:
        work = self.parts[index]
        names = {work.tool, posixpath.basename(work.program)}
        name = "|".join(re.escape(name) for name in sorted(names) if name)
        pattern = rf"(?:^|: )(?:\S*/)?(?:{name}): |not found: (?:{name})$|^\S+:(?:{name}):\d+: "
        found = [text for text in lines if any(name in text for name in names)]
        said = [text for text in found if re.search(pattern, text)]
        if not self.does_work(index):
            said = [text for text in said if "warning" not in text.lower()]
            return [t for t in said if not _ABOUT_A_FILE.search(t) or _mentions([t], work)]
        frame = work.tool
        if work.action == "python":
            frame = "<string>" if any(item.startswith("-c ") for item in work.scope) else "<stdin>"
        trace = re.compile(rf'File "(.*/)?{re.escape(frame)}", line \d+(, in <module>|$)')
        missing = f"No module named {work.tool}"
        return [text for text in said if _TROUBLE.search(text)] + [
            text
            for text in lines
            if text.endswith(missing) or (frame in text and trace.search(text))
        ]


def _mentions(lines: list[str], work: Work) -> bool:
    names = [posixpath.basename(target) or target for target in work.targets[:50]]
    names.extend(work.action.split()[2:])
    return any(name in text for name in names if name for text in lines)
