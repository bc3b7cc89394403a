"""`likely_to_fail`: whether the record is strong enough to speak without being asked.

"It failed once" is not, since a command that is run again after an edit mostly passes.
"""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import takewhile

from provalume._named_tuple import NamedTuple
from provalume._project import Project
from provalume.model.contents.gotchas import GotchaContent
from provalume.model.enums import FAILURES
from provalume.model.events import Event
from provalume.model.index_keys import (
    RunList,
    activity_key,
    edits_key,
    false_alarms_key,
    first_uses_key,
    steps_key,
    uses_key,
)
from provalume.model.memories import Memory
from provalume.model.payloads.commands import CommandPayload
from provalume.model.runs import main_parts, only_relays, work_key
from provalume.model.uses import FailureNote, forms_of
from provalume.preflight.tool_traps import LEAST_AGREEING, LEAST_SHARE, WINDOW, tool_trap
from provalume.text.output.causes.environment import is_environmental
from provalume.text.shell import Line, Role, Work

RUNS_THAT_EDITED = 3


class Forecast(NamedTuple):
    gotcha: Memory
    reason: str
    # The line that failed, if this is an unchanged retry of its step in the same run.
    retry_of: str = ""


class Forecaster:
    def __init__(self, project: Project, line: Line, run_id: str) -> None:
        self._project = project
        self._store = project.store
        self._line = line
        self._run = run_id
        self._aggregates: dict[Event, bytes] = {}

    def forecast(self) -> Forecast | None:
        parts, chain = self._line.parts, main_parts(self._line)
        for index, part in enumerate(parts):
            idle = part.role is Role.PROBE or only_relays(part, self._line)
            if not idle and (found := self._of([part], parts[:index])):
                return found
        return self._of(chain, ()) if len(chain) > 1 else None

    def _of(self, unit: Sequence[Work], before: Sequence[Work]) -> Forecast | None:
        """`before` holds the parts of the line that would run first."""
        forms = forms_of(unit)
        if self._run and (last := self._last_use("exact", forms["exact"], self._run)):
            return self._unchanged_retry(last, before)
        for name, form in forms.items():
            # Once a run has used a form, its own experience outweighs that of other runs.
            if self._run and self._last_use(name, form, self._run):
                return None
            history = self._store.notes(first_uses_key(name, form), WINDOW)
            agreeing = self._agreeing(history)
            # An error that only one target has shown says nothing about the others.
            works = {work_key(CommandPayload.of(it).parts) for it in agreeing}
            if agreeing and (name == "exact" or len(works) >= LEAST_AGREEING):
                return self._standing_trap(name, form, agreeing, before)
            if history and history[0][1] is None:
                return None
        return self._tool_trap(unit[0], before) if len(unit) == 1 else None

    def _tool_trap(self, work: Work, before: Sequence[Work]) -> Forecast | None:
        failures = tool_trap(self._store, work, self._run)
        believed = [it for it in failures if self._standing(it)]
        if len(believed) < LEAST_AGREEING or self._may_be_cured(believed, before):
            return None
        gotcha = self._standing(believed[0])
        reason = f"the same error stopped this tool in {len(believed)} recent runs"
        return Forecast(gotcha, reason) if gotcha else None

    def _agreeing(self, history: Sequence[tuple[int, bytes | None]]) -> list[Event]:
        """The first uses, newest first, that met the commonest error, if enough of them did."""
        failures = {n: FailureNote.unpacked(note) for n, note in history if note}
        least = max(LEAST_AGREEING, LEAST_SHARE * len(history))
        if len(failures) < least:
            return []
        counts = Counter(error for it in failures.values() for error in it.errors)
        commonest = max(sorted(counts), key=counts.__getitem__)
        agreeing = {n: it for n, it in failures.items() if commonest in it.errors}
        if len(agreeing) < least:
            return []
        aggregates = {self._store.event_at(n): it.aggregate for n, it in agreeing.items()}
        self._aggregates |= aggregates
        return list(aggregates)

    def _last_use(self, comparison: str, form: str, run: str = "") -> Event | None:
        return next(self._store.linked_newest(uses_key(comparison, form, run)), None)

    def _unchanged_retry(self, last: Event, before: Sequence[Work]) -> Forecast | None:
        idle = all(part.role in (Role.PROBE, Role.SETUP) for part in before)
        if last.event_type not in FAILURES or not idle or any(self._following(last, activity_key)):
            return None
        gotcha = self._standing(last)
        if gotcha is None or not GotchaContent.of(gotcha).stands or self._tree_changed(last):
            return None
        reason = "it failed in this run, and nothing has changed since"
        return Forecast(gotcha, reason, CommandPayload.of(last).command)

    def _standing_trap(
        self, name: str, form: str, agreeing: list[Event], before: Sequence[Work]
    ) -> Forecast | None:
        latest = agreeing[0]
        gotcha, newest = self._standing(latest), self._last_use(name, form)
        believed = sum(self._gotcha_of(it) is not None for it in agreeing)
        if gotcha is None or newest is None or believed < LEAST_AGREEING:
            return None
        # A later pass ends the matter, unless this failure keeps coming back after passes, as
        # it does where each run starts on a fresh machine.
        returns = sum(name in CommandPayload.of(it).returned for it in agreeing)
        passed_since = newest.event_type not in FAILURES or not GotchaContent.of(gotcha).stands
        if (passed_since and returns < LEAST_AGREEING) or self._may_be_cured(agreeing, before):
            return None
        where = "runs" if latest.run_id else "tries"
        return Forecast(gotcha, f"the same error stopped it in {len(agreeing)} recent {where}")

    def _may_be_cured(self, agreeing: list[Event], before: Sequence[Work]) -> bool:
        """Whether something has been done since that the runs which failed had not done."""
        from provalume.text.remedies import may_change, tie

        latest = agreeing[0]
        causes = CommandPayload.of(latest).stated_causes[:1]
        in_code = not any(map(is_environmental, causes)) and not self._outlasts_edits(agreeing)
        listings = (steps_key, edits_key) if in_code else (steps_key,)

        def may_cure(part: Work) -> bool:
            if part.role is Role.EDIT and in_code:
                return True
            # An installer that refuses to work is not cured by what it installs when forced to.
            same_tool = any(part.action == it.action for it in CommandPayload.of(latest).parts)
            return bool(tie(part, causes)) or (may_change(part) and not same_tool)

        done = {_step(part) for part in before if may_cure(part)}
        for event in (it for listing in listings for it in self._following(latest, listing)):
            parts = CommandPayload.of(event).parts
            if not parts:  # An edit of a file, whose content is unknown.
                return True
            done |= {_step(part) for part in parts if may_cure(part)}
        if done:
            for failure in agreeing:
                done -= self._steps_before(failure, listings)
        return bool(done or (in_code and self._tree_changed(latest)))

    def _tree_changed(self, failure: Event) -> bool | None:
        from provalume.capture.fixes import tree_changed

        return tree_changed(self._project, failure)

    def _outlasts_edits(self, agreeing: Sequence[Event]) -> bool:
        """Whether several other runs each edited the code, and then met the error all the same."""
        edited = 0
        for failure in (it for it in agreeing if it.run_id and it.run_id != self._run):
            edit = next(self._store.linked(edits_key(failure.run_id or "")), None)
            edited += bool(edit and edit.lamport < failure.lamport)
        return edited >= RUNS_THAT_EDITED

    def _steps_before(self, failure: Event, listings: Sequence[RunList]) -> set[str]:
        """What a failure's own line, and its run until then, had done to no avail."""
        # Within one run a repeated step may act on other files, so only other runs count.
        if not failure.run_id or failure.run_id == self._run:
            return set()
        parts = list(self._project.read_line(CommandPayload.of(failure).command).parts)
        for listing in listings:
            events = self._store.linked(listing(failure.run_id))
            for event in takewhile(lambda it: it.lamport < failure.lamport, events):
                parts += CommandPayload.of(event).parts
        return {_step(part) for part in parts}

    def _standing(self, failure: Event) -> Memory | None:
        """A failure's gotcha, unless it has been withdrawn or called a false alarm since."""
        gotcha = self._gotcha_of(failure)
        alarms = false_alarms_key(gotcha.memory_id if gotcha else "")
        return None if self._store.linked_since(alarms, failure.lamport) else gotcha

    def _gotcha_of(self, failure: Event) -> Memory | None:
        gotcha = self._store.live_memory(
            self._aggregates.get(failure) or FailureNote.of(failure).aggregate
        )
        # One that began after this failure is the successor of a withdrawn one.
        return gotcha if gotcha and gotcha.lamport <= failure.lamport else None

    def _following(self, failure: Event, listing: RunList) -> Iterator[Event]:
        """The entries after a failure on this run's list, and on that of no run."""
        for run in dict.fromkeys((self._run or failure.run_id or "", "")):
            yield from self._store.linked(listing(run), after=failure.lamport)


def _step(part: Work) -> str:
    """Checking out a revision is the same step whatever the revision, and so is an install
    whatever its flags. Other steps are exact."""
    if part.role is Role.INSTALL:
        return " ".join([part.action, *part.scope, *part.targets])
    return part.shape if part.action in ("git checkout", "git switch", "git reset") else part.key
