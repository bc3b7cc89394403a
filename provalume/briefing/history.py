"""What earlier runs did, read from bounded lists so that the cost does not grow with the store."""

from collections.abc import Iterable, Iterator
from functools import cached_property
from itertools import islice

from provalume._named_tuple import NamedTuple
from provalume.briefing.command_rules import alternative_to, may_offer
from provalume.journal.command_rules import read_rules
from provalume.model.aggregates import claim_aggregate
from provalume.model.enums import FAILURES, PASSES, EventType, TrustState
from provalume.model.events import Event
from provalume.model.index_keys import activity_key, withdrawn_key
from provalume.model.memories import Memory
from provalume.model.payloads.commands import CommandPayload
from provalume.model.result_lists import (
    PREPARATIONS,
    RESULTS,
    ResultNote,
    errors_in,
    meetings_key,
    run_of,
)
from provalume.model.runs import is_screened
from provalume.model.witnesses import is_witnessed
from provalume.store.tables import Store
from provalume.text.shell import Work

RECENT_RESULTS = 2_000
FOLLOWED_RUNS = 6
_MOST_MEETINGS = 200
_MOST_PREPARATIONS = 300
_MOST_STEPS = 150
_MOST_FOLLOWED = 60


class RunStep(NamedTuple):
    """One thing that a run did. An edit by a tool has no parts."""

    event: Event
    parts: tuple[Work, ...]

    @classmethod
    def of(cls, event: Event) -> "RunStep":
        return cls(event, CommandPayload.of(event).parts)

    @property
    def run(self) -> str:
        return run_of(self.event)

    @property
    def passed(self) -> bool:
        return self.event.event_type in PASSES and not CommandPayload.of(self.event).masked

    @property
    def failed(self) -> bool:
        return self.event.event_type in FAILURES

    @property
    def is_edit(self) -> bool:
        return self.event.event_type == EventType.EDIT_NOTED

    @property
    def errors(self) -> dict[bytes, str]:
        return errors_in(CommandPayload.of(self.event).stated_causes) if self.failed else {}

    @property
    def trust(self) -> TrustState:
        proved = (self.passed or self.failed) and is_witnessed(self.event)
        return TrustState.VERIFIED if proved else TrustState.OBSERVED


class Listed(NamedTuple):
    """A result on a list. `row` finds its event."""

    row: int
    note: ResultNote


class RunHistory:
    """Reads what earlier runs did. Every method expects the caller's transaction."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._meetings: dict[bytes, list[RunStep]] = {}

    @cached_property
    def recent(self) -> list[Listed]:
        """The latest results, newest first."""
        return self._listed(RESULTS, RECENT_RESULTS)

    def meetings(self, error: bytes) -> list[Listed]:
        """The latest failures that showed an error, newest first."""
        return self._listed(meetings_key(error), _MOST_MEETINGS)

    def first_meetings(self, error: bytes) -> list[RunStep]:
        """Where each of the latest runs that met an error first did, newest run first."""
        if error not in self._meetings:
            firsts = one_a_run(reversed(self.meetings(error)))
            self._meetings[error] = [self.step(it) for it in firsts[::-1][:FOLLOWED_RUNS]]
        return self._meetings[error]

    def _listed(self, listing: bytes, most: int) -> list[Listed]:
        notes = self._store.notes(listing, most)
        listed = [Listed(row, ResultNote.unpacked(note)) for row, note in notes if note]
        # Transcripts can be imported long after the runs that followed them were recorded.
        return sorted(listed, key=lambda it: -it.note.wall_ms)

    def prepared_runs(self) -> Iterator[str]:
        """The latest runs that installed something, newest first."""
        return (run_of(self._store.event_at(row)) for row in self._last_preparations.values())

    def struggling_runs(self) -> Iterator[str]:
        """Those of them that did so after a failure, as far back as `recent` reaches."""
        first_failures = {it.note.run: it.row for it in self.recent if not it.note.passed}
        for run, row in self._last_preparations.items():
            if first_failures.get(run, row) < row:
                yield run_of(self._store.event_at(row))

    @cached_property
    def _last_preparations(self) -> dict[bytes, int]:
        """The row of each run's last, by the run's tag."""
        rows: dict[bytes, int] = {}
        for row, run in self._store.notes(PREPARATIONS, _MOST_PREPARATIONS):
            rows.setdefault(run or b"", row)
        return rows

    def step(self, listed: Listed) -> RunStep:
        return RunStep.of(self._store.event_at(listed.row))

    def steps(self, run: str) -> Iterator[RunStep]:
        """A run's first steps."""
        return _as_steps(self._store.linked(activity_key(run)), _MOST_STEPS)

    def steps_after(self, step: RunStep) -> Iterator[RunStep]:
        later = self._store.linked(activity_key(step.run), after=step.event.lamport)
        return _as_steps(later, _MOST_FOLLOWED)

    def memory_of(self, step: RunStep) -> Memory | None:
        """The memory that a result is part of. None if it has none, or was withdrawn."""
        aggregate = claim_aggregate(step.event)
        memory = self._store.live_memory(aggregate.key) if aggregate else None
        return memory if memory and not self.is_withdrawn(step) else None

    def memory_id(self, step: RunStep) -> str:
        """The id by which `explain` and `invalidate` know a result."""
        memory = self.memory_of(step)
        return memory.memory_id if memory else step.event.event_id

    def may_offer(self, step: Work, instead_of: Work | None = None) -> bool:
        return may_offer(self._store, step, instead_of)

    def alternative_to(self, step: Work) -> str:
        return alternative_to(self._store, step)

    @property
    def has_alternatives(self) -> bool:
        return any(it.terms.instead for it in read_rules(self._store))

    def is_withdrawn(self, step: RunStep) -> bool:
        return self._store.linked_since(withdrawn_key(step.event.event_id))


def _as_steps(events: Iterable[Event], most: int) -> Iterator[RunStep]:
    return (RunStep.of(it) for it in islice(events, most) if not is_screened(it))


def one_a_run(results: Iterable[Listed]) -> list[Listed]:
    """The first of each run's results."""
    firsts: dict[bytes, Listed] = {}
    for result in results:
        firsts.setdefault(result.note.run, result)
    return list(firsts.values())


def weakest(steps: Iterable[RunStep]) -> TrustState:
    """The trust of something that rests on all of these steps."""
    proved = all(step.trust is TrustState.VERIFIED for step in steps)
    return TrustState.VERIFIED if proved else TrustState.OBSERVED
