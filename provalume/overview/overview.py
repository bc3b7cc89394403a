"""What a store holds, labelled as recall labels it, in a fixed number of git calls."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial

from provalume._project import Project
from provalume.git import refs
from provalume.git.process import if_known
from provalume.journal.memory_cases import aggregate_of, cases_of, memories_in
from provalume.model import fold, labels
from provalume.model.aggregates import Aggregate
from provalume.model.events import Event
from provalume.model.memories import Memory
from provalume.model.metadata import in_scopes
from provalume.model.rules import Case
from provalume.overview import failures
from provalume.overview.briefing_items import ShownBriefing, known_items, shown_briefing
from provalume.overview.entries import OverviewEntry, entry_of, marks_of
from provalume.overview.lineage import Lineage, MemoryRelation
from provalume.overview.samples import sampled_cases
from provalume.overview.selection import MOST_MEMORIES, select
from provalume.overview.timeline import Timeline, timeline_of
from provalume.proposals.queue import still_waiting, waiting_ids
from provalume.recall.assessment import assess
from provalume.recall.contradictions import Contradictions
from provalume.store.tables import Store
from provalume.track.viewpoint import Viewpoint

# Finding what a draft resembles takes a search of the whole store.
_DRAFTS_COMPARED = 50
_DOUBTS = {"stale", "contradicted", "reverted"}
_NOT_FIXED = {"open", "fix undone", "passed elsewhere"}


@dataclass(frozen=True)
class LeftOut:
    """Counts of what is private or out of scope, so that a page gives no false all-clear."""

    memories: int
    open: int
    waiting: int
    doubted: int


@dataclass(frozen=True)
class Overview:
    project: str
    branch: str
    commit: str
    made_ms: int
    scopes: Sequence[str]
    private: bool
    private_left_out: int
    left_out: LeftOut
    # The memories that were not read, in all and in the scopes. They are in no other count.
    unread: int
    older_left_out: int
    # The most recently active first.
    entries: Sequence[OverviewEntry]
    # The ids of what waits for the operator, oldest first.
    queue: Sequence[str]
    trend: failures.Trend
    briefing: ShownBriefing


def overview(
    project: Project,
    *,
    scopes: Sequence[str] = (),
    private: bool = False,
    most: int | None = MOST_MEMORIES,
    tick: Callable[[], None] = lambda: None,
) -> Overview:
    """Gather the memories and their evidence for the report.

    `private` lets in what has not been shared with the team. `tick` is called per memory.
    Of more than `most` memories, the older are left unread.
    """
    store, viewpoint, now = project.store, Viewpoint(project), project.journal.clock()
    known = known_items(project)
    with store.reading():
        waiting = dict.fromkeys(waiting_ids(project))
        selected = select(store, scopes, most, [*waiting, *(it.memory_id for it in known)])
        every = selected.memories
        wanted = [it for it in every.values() if not scopes or in_scopes(it.scope_path, scopes)]
        shown = [it for it in wanted if private or not it.private]
        shown.sort(key=lambda it: (-it.last_ms, -it.lamport, it.memory_id))
        rivalry, lineage = Contradictions(store, viewpoint.branch), Lineage(store, every)
        timelines, histories = _read_events(store, shown, lineage, tick, private=private)
        queue = dict(_queue(project, rivalry, [every[it] for it in waiting if it in timelines]))
        assessed = [*shown, *(it for it in every.values() if it.memory_id not in timelines)]
        results, entries, hidden = assess(project, viewpoint, assessed, rivalry), [], []
        for memory, result in zip(assessed, results, strict=True):
            marks = [*marks_of(memory, viewpoint, waiting=memory.memory_id in waiting)]
            if timeline := timelines.get(memory.memory_id):
                queued = queue.get(memory.memory_id, ())
                entries.append(entry_of(memory, result, marks, timeline, lineage, queued))
            else:
                hidden.append({*result.trust_label.split(", "), *marks})
    return Overview(
        project=labels.name(store.project_id, 200),
        branch=labels.name(viewpoint.branch or ""),
        commit=(viewpoint.git and if_known(refs.resolve(viewpoint.git, "HEAD"))) or "",
        made_ms=now,
        scopes=[labels.name(project.label(it), 200) for it in scopes],
        private=private,
        private_left_out=len(wanted) - len(shown),
        left_out=_left_out(hidden),
        unread=selected.unread,
        older_left_out=selected.unread_in_scope,
        entries=entries,
        queue=list(queue),
        trend=failures.trend_of(histories, now),
        briefing=shown_briefing(store, known, timelines, private=private),
    )


def _left_out(hidden: Sequence[set[str]]) -> LeftOut:
    """`hidden` holds each memory's words and marks."""

    def having(wanted: set[str]) -> int:
        return sum(not wanted.isdisjoint(words) for words in hidden)

    return LeftOut(len(hidden), having(_NOT_FIXED), having({"waiting"}), having(_DOUBTS))


def _read_events(
    store: Store,
    shown: Sequence[Memory],
    lineage: Lineage,
    tick: Callable[[], None],
    *,
    private: bool,
) -> tuple[dict[str, Timeline], dict[str, failures.FailureHistory]]:
    """Each memory's timeline and each failure's history, by id. `lineage` learns on the way."""
    timelines, histories = {}, {}
    for memory, cases, is_sample in _with_cases(store, shown):
        later = partial(_count_later, store, cases[0].aggregate) if is_sample else None
        timelines[memory.memory_id] = timeline_of(memory, cases, private=private, count_later=later)
        lineage.learn(memory, cases)
        if failures.is_failure(memory):
            histories[memory.memory_id] = failures.history_of(memory, cases)
        tick()
    return timelines, histories


def _count_later(store: Store, aggregate: Aggregate, event: Event) -> int:
    return store.count_linked(aggregate.key, after=event.lamport)


def _with_cases(
    store: Store, memories: Sequence[Memory]
) -> Iterator[tuple[Memory, list[Case], bool]]:
    """Each memory's cases, and whether they are only a sample.

    An aggregate's events are read once, however many memories they make.
    """
    read: dict[str, list[Case]] = {}
    for memory in memories:
        if memory.memory_id not in read:
            aggregate = aggregate_of(store, memory)
            if sample := sampled_cases(store, memory, aggregate):
                yield memory, sample, True
                continue
            groups = memories_in(store, aggregate)
            read |= {fold.memory_id(cases[0]): cases for cases in groups}
        yield memory, read.pop(memory.memory_id, []) or cases_of(store, memory), False


def _queue(
    project: Project, rivalry: Contradictions, waiting: Sequence[Memory]
) -> Iterator[tuple[str, list[MemoryRelation]]]:
    for place, draft in enumerate(waiting):
        standing = {it.memory_id for it in rivalry.of(draft)} | {draft.corrects}
        rivals = [it.memory_id for it in rivalry.if_approved(draft)]
        related = [MemoryRelation("would_contradict", it) for it in rivals if it not in standing]
        if place < _DRAFTS_COMPARED and (read := still_waiting(project, draft.memory_id)):
            related += [MemoryRelation("resembles", it) for it in read.resembles]
        yield draft.memory_id, related
