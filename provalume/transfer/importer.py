"""Carrying records into the journal: once each, at their own times, and marked as imported."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from itertools import islice
from typing import TypeVar

from provalume._project import Project
from provalume.capture.context import already_recorded
from provalume.errors import InterchangeError, PolicyViolation, ValidationError
from provalume.journal.admission import LONGEST_TEXT, PendingEvent
from provalume.journal.memory_cases import cases_of
from provalume.journal.progress import Progress
from provalume.model.enums import EventType, Source, TrustState, rung
from provalume.model.events import Event
from provalume.model.index_keys import TOMBSTONES_KEY
from provalume.model.memories import Memory
from provalume.model.values import Json
from provalume.proposals.drafts import share
from provalume.review.judgements import target_memory
from provalume.store.writer import current_writer
from provalume.transfer.import_result import ImportOptions, ImportResult, Issue

_BATCH = 200
_Record = TypeVar("_Record")


class Importer:
    """Appends another program's records to the journal, in batches.

    `origin` is what provenance will say that the records were imported from.
    """

    def __init__(
        self, project: Project, options: ImportOptions, origin: str, progress: Progress
    ) -> None:
        # The records are of other trees than today's, so git has nothing to say about them.
        self.project = replace(project, checkout=None)
        self.store = project.store
        self.options = options
        self.result = ImportResult()
        self._origin = origin
        self._progress = progress
        with self.store.reading():
            self._erased_elsewhere = set(self._erasures())

    def _erasures(self) -> Iterator[tuple[str, int]]:
        """Only this store's own tombstones remember a name. Any erased header keeps its time."""
        for tombstone in self.store.linked(TOMBSTONES_KEY):
            for event in filter(None, map(self.store.event, tombstone.targets)):
                if event.body is None and not (event.is_own and tombstone.is_own):
                    yield event.event_type, event.wall_ms

    def each(
        self,
        records: Iterable[_Record],
        take: Callable[[_Record], object],
        issue: Callable[[_Record, str], Issue],
    ) -> None:
        """Take each record whole or not at all. One that is refused does not stop the rest."""

        def take_all(batch: list[_Record]) -> None:
            for record in batch:
                self._progress()
                before = self.store.last_lamport()
                try:
                    with self.store.attempt():
                        take(record)
                except (InterchangeError, PolicyViolation, ValidationError) as error:
                    self.result.rejected.append(issue(record, str(error).rstrip(".")))
                else:
                    self._count(before)

        waiting = iter(records)
        batches = iter(lambda: list(islice(waiting, _BATCH)), [])
        self.project.journal.in_batches(partial(take_all, batch) for batch in batches)

    def _count(self, before: int) -> None:
        if self.store.last_lamport() == before:
            return
        added: list[Event] = []
        writer = current_writer(self.store).id
        event = self.store.event((self.store.head(writer) or (0, ""))[1])
        while event and event.lamport > before:
            added.append(event)
            event = self.store.event(event.prev_event_hash) if event.prev_event_hash else None
        for event in reversed(added):
            self.result.accept(event, self.options)

    def known(self, name: str) -> Event | None:
        """The event that was recorded under a name, or the tombstone that erased it."""
        if self.project.label(name) != name:
            raise InterchangeError("its id would be redacted: check the redaction patterns")
        asked = PendingEvent(EventType.IMPORT_APPLIED, Source.IMPORT, context={"external_id": name})
        return already_recorded(self.project, asked)

    def was_erased_elsewhere(self, kind: str, wall_ms: int) -> bool:
        return (kind, wall_ms) in self._erased_elsewhere

    def authority(self, source: Source) -> Source:
        """A source that carries weight does so only on the operator's word."""
        return source if self.options.as_own else Source.IMPORT

    def pending_event(
        self, kind: str, source: Source, payload: Json, wall_ms: int | None, **context: object
    ) -> PendingEvent:
        said = {name: it for name, it in payload.items() if it not in (None, "", [], {})}
        where = {name: it for name, it in context.items() if it} | {"imported_from": self._origin}
        return PendingEvent(kind, source, said, where, wall_ms=wall_ms)

    def append(self, pending: PendingEvent) -> Event:
        return self.project.journal.append(pending)

    def judge(self, pending: PendingEvent, memory: Memory) -> Event:
        return self.append(target_memory(pending, memory, cases_of(self.store, memory)))

    def share(self, memory: Memory) -> Memory:
        """A draft's shared copy, which keeps the draft's time."""
        with self.at(memory.first_ms):
            copy = share(self.project, cases_of(self.store, memory)[0])
        return self.store.memory(copy.event_id) or memory

    @contextmanager
    def at(self, wall_ms: int) -> Iterator[None]:
        """Date what other use cases append. The caller's transaction keeps other writers out."""
        journal = self.project.journal
        clock, journal.clock = journal.clock, lambda: wall_ms
        try:
            yield
        finally:
            journal.clock = clock

    def set_aside_unknown(self, issues: Iterable[Issue]) -> None:
        lenient = self.options.quarantine_unknown
        (self.result.quarantined if lenient else self.result.rejected).extend(issues)


def is_settled(memory: Memory) -> bool:
    """Whether a memory's fate has been decided here, which no later import may change."""
    return not memory.is_current or rung(memory.trust_state) > rung(TrustState.OBSERVED)


def whole_text(body: str) -> str:
    """Admission cuts the middle out of a long text, and an approval must not cover the remains."""
    if not body.strip():
        raise InterchangeError("it has no text")
    if len(body) > LONGEST_TEXT:
        raise InterchangeError(f"its text is over {LONGEST_TEXT:,} characters: split it")
    return body
