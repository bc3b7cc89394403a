"""Folding the journal again: to repair the projections, or on a copy to check them."""

from collections.abc import Iterable
from contextlib import closing
from itertools import islice

from provalume._project import Project
from provalume.audit.chain import ChainCheck
from provalume.audit.report import ProjectionStats
from provalume.errors import IntegrityError
from provalume.journal.progress import Progress, no_progress
from provalume.journal.projection import refold
from provalume.model.enums import TrustState, rung
from provalume.recall.contradictions import Contradictions
from provalume.store import inspection
from provalume.store.tables import Link, Store

_AT_ONCE = 2_000


def replay(
    store: Store, progress: Progress, listings: Iterable[list[Link]] | None = None
) -> tuple[int, list[tuple[str, str]]]:
    """Refold in the caller's transaction. Returns the events read, and what came out otherwise."""
    before = inspection.fingerprints(store)
    events = refold(store, progress, listings)
    return events, list(inspection.differences(before, inspection.fingerprints(store)))


def rebuild(
    project: Project, *, check_only: bool, progress: Progress = no_progress
) -> ProjectionStats:
    if not check_only:
        return _rebuild(project, project.store, progress)
    with closing(inspection.private_copy(project.store)) as copy:
        return _rebuild(project, copy, progress)


def _rebuild(project: Project, store: Store, progress: Progress) -> ProjectionStats:
    with store.writing():
        # Folding an edited journal would turn the edit into memories that look sound.
        for finding in ChainCheck(store, None).findings(no_progress):
            if finding.check == "event_chain":
                raise IntegrityError(finding.message)
        restored = inspection.restore_schema(store)
        if lost := inspection.shortened_chain(store):
            raise IntegrityError(
                f"Writer {lost} has lost its last events: run `provalume recover`."
            )
        events, changed = replay(store, progress)
        return summarise(store, project.branch(), events, (*restored, *(it for it, _ in changed)))


def summarise(
    store: Store, branch: str | None, events: int, differences: tuple[str, ...] = ()
) -> ProjectionStats:
    states = inspection.count_memories(store, "trust")
    memories, contradicted = inspection.statements(store), 0
    while batch := list(islice(memories, _AT_ONCE)):
        # It keeps every topic that it has read, so one must not serve the whole store.
        contradictions = Contradictions(store, branch)
        contradicted += sum(map(contradictions.any_of, batch))
    return ProjectionStats(
        events_processed=events,
        memories_written=sum(states.values()),
        promotions=sum(max(0, rung(TrustState(it))) * count for it, count in states.items()),
        refusals=inspection.count_refusals(store),
        invalidations=states.get(TrustState.INVALIDATED, 0),
        supersessions=states.get(TrustState.SUPERSEDED, 0),
        rejections=states.get(TrustState.REJECTED, 0),
        contradictions=contradicted,
        differences=differences,
    )
