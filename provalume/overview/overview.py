"""Everything that a store holds, labelled as recall labels it, in a fixed number of git calls."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

from provalume._project import Project
from provalume.git import refs
from provalume.journal.memory_lookup import aggregate_of, cases_of, memories_in
from provalume.model import fold, labels
from provalume.model.enums import Applicability, MemoryType, Source
from provalume.model.events import mapping, text
from provalume.model.fixes import fixes_of
from provalume.model.memories import Memory
from provalume.model.metadata import in_scopes
from provalume.model.rules import Case
from provalume.model.values import canonical
from provalume.overview import failures
from provalume.overview.lineage import Lineage, MemoryRelation
from provalume.overview.timeline import Timeline, timeline_of
from provalume.proposals.queue import still_waiting, waiting_ids
from provalume.recall.assessment import assess
from provalume.recall.contradictions import Contradictions
from provalume.recall.results import RecallResult
from provalume.store.tables import Store
from provalume.text.plain_text import clean
from provalume.track.citations import citations_of, describe
from provalume.track.viewpoint import Viewpoint

# Finding what a draft resembles takes a search of the whole store.
_DRAFTS_COMPARED = 50


@dataclass(frozen=True)
class OverviewEntry:
    id: str
    kind: MemoryType
    # Recall's own label, with a sentence for each of its flags.
    label: str
    notes: Sequence[str]
    current_truth: bool
    # What else a reader may narrow to, such as `imported` or `open`.
    marks: Sequence[str]
    text: str
    origin: str
    scope: str
    tags: Sequence[str]
    # Its subject, citations, check and metadata, by name.
    fields: dict[str, str]
    first_ms: int
    last_ms: int
    runs: int
    timeline: Timeline
    relations: Sequence[MemoryRelation]


@dataclass(frozen=True)
class Overview:
    project: str
    branch: str
    commit: str
    made_ms: int
    scopes: Sequence[str]
    private: bool
    private_left_out: int
    # The most recently active first.
    entries: Sequence[OverviewEntry]
    # The ids of what waits for the operator, oldest first.
    queue: Sequence[str]
    trend: failures.Trend


def overview(
    project: Project,
    *,
    scopes: Sequence[str] = (),
    private: bool = False,
    tick: Callable[[], None] = lambda: None,
) -> Overview:
    """Gather the memories and their evidence for the report.

    `private` lets in what has not been shared with the team. `tick` is called per memory.
    """
    store, viewpoint, now = project.store, Viewpoint(project), project.journal.clock()
    with store.reading():
        every = {it.memory_id: it for it in store.all_memories()}
        wanted = [it for it in every.values() if not scopes or in_scopes(it.scope_path, scopes)]
        shown = [it for it in wanted if private or not it.private]
        shown.sort(key=lambda it: (-it.last_ms, -it.lamport, it.memory_id))
        rivalry, lineage = Contradictions(store, viewpoint.branch), Lineage(store, every)
        timelines, histories = {}, {}
        for memory, cases in _with_cases(store, shown):
            timelines[memory.memory_id] = timeline_of(memory, cases, private=private)
            lineage.learn(memory, cases)
            if failures.is_failure(memory):
                histories[memory.memory_id] = failures.history_of(memory, cases)
            tick()
        queued = [every[it] for it in waiting_ids(project) if it in timelines]
        queue = dict(_queue(project, rivalry, queued))
        entries = []
        for memory, result in zip(shown, assess(project, viewpoint, shown, rivalry), strict=True):
            marks = [*_marks(memory, viewpoint), *(["waiting"] * (memory.memory_id in queue))]
            relations = [MemoryRelation("contradicts", it) for it in result.contradicts]
            relations += [*lineage.of(memory), *queue.get(memory.memory_id, ())]
            entries.append(_entry(memory, result, marks, timelines[memory.memory_id], relations))
    return Overview(
        project=labels.name(store.project_id, 200),
        branch=labels.name(viewpoint.branch or ""),
        commit=(viewpoint.git and refs.resolve(viewpoint.git, "HEAD")) or "",
        made_ms=now,
        scopes=[labels.name(project.label(it), 200) for it in scopes],
        private=private,
        private_left_out=len(wanted) - len(shown),
        entries=entries,
        queue=list(queue),
        trend=failures.trend_of(histories, now),
    )


def _with_cases(store: Store, memories: Sequence[Memory]) -> Iterator[tuple[Memory, list[Case]]]:
    """Each subject's events are read once, however many memories they make."""
    read: dict[str, list[Case]] = {}
    for memory in memories:
        if memory.memory_id not in read:
            groups = memories_in(store, aggregate_of(store, memory))
            read |= {fold.memory_id(cases[0]): cases for cases in groups}
        yield memory, read.pop(memory.memory_id, []) or cases_of(store, memory)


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


def _marks(memory: Memory, viewpoint: Viewpoint) -> Iterator[str]:
    capped = memory.context.get("capped")
    if capped != "untrusted" and (capped or memory.source is Source.IMPORT):
        yield "imported"
    if memory.private:
        yield "private"
    if memory.poisoning_matches:
        yield "instruction-like"
    if failures.is_failure(memory):
        if memory.content["open"]:
            yield "open"
        elif viewpoint.of_fix(fixes_of(memory.content)[0]) is Applicability.CROSS_SCOPE:
            yield "passed elsewhere"
        if memory.content["occurrences"] > 1:
            yield "recurring"


def _entry(
    memory: Memory,
    result: RecallResult,
    marks: Sequence[str],
    timeline: Timeline,
    relations: Sequence[MemoryRelation],
) -> OverviewEntry:
    ran = memory.memory_type in (MemoryType.GOTCHA, MemoryType.PROCEDURAL)
    return OverviewEntry(
        id=memory.memory_id,
        kind=memory.memory_type,
        label=result.trust_label,
        notes=result.explanation.warnings,
        current_truth=result.presentable_as_current_truth,
        marks=marks,
        text=clean(memory.text),
        origin=result.provenance_summary,
        scope=labels.name(memory.scope_path, 200),
        tags=[labels.name(tag, 100) for tag in memory.tags],
        fields=_fields(memory),
        first_ms=memory.first_ms,
        last_ms=memory.last_ms,
        runs=memory.content.get("occurrences", 0) if ran else 0,
        timeline=timeline,
        relations=relations,
    )


def _fields(memory: Memory) -> dict[str, str]:
    content = memory.content
    proposed = {k: v for k, v in mapping(content.get("proposed")).items() if k != "subject"}
    fields = {
        "Subject": text(content, "subject"),
        "Cites": "\n".join(map(describe, citations_of(memory))),
        "Check": text(content, "check_command"),
        "Details": "\n".join(canonical(it) for it in (proposed, memory.extra) if it),
    }
    return {name: clean(value) for name, value in fields.items() if value}
