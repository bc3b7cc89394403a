"""Plain listings of events, memories and scopes."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

from provalume import validation
from provalume._project import Project
from provalume.journal.memory_lookup import find_memory, memories_named, require_memory
from provalume.model.enums import (
    FINAL,
    Applicability,
    EventType,
    IntegrationState,
    MemoryType,
    Source,
    TrustState,
)
from provalume.model.events import Event
from provalume.model.labels import trust_label
from provalume.model.memories import Memory
from provalume.model.metadata import in_scopes
from provalume.model.topics import normalise
from provalume.model.values import milliseconds
from provalume.recall.contradictions import Contradictions
from provalume.recall.specs import EventFilter, MemoryFilter, filing_asked, rungs_from, terms_of
from provalume.store import index_view
from provalume.store.places import EVERY, Wanted
from provalume.store.tables import Store
from provalume.track.freshness import stale_reasons_by_id
from provalume.track.outdated_passes import out_of_date
from provalume.track.viewpoint import Viewpoint

_PLACES = ("run_id", "task_id", "attempt_id", "branch", "commit_sha")


def _wanted(project: Project, spec: object, names: Iterable[str]) -> dict[str, str | None]:
    values = {name: getattr(spec, name) for name in names}
    return {name: project.label(value) for name, value in values.items() if value}


def events(project: Project, spec: EventFilter) -> list[Event]:
    from provalume.store import queries

    since, until = (None if it is None else milliseconds(it) for it in (spec.since, spec.until))
    named = validation.text_list(spec.event_types, "event_types")
    with project.store.reading():
        # Kinds that a later release wrote can be asked for once they are in the journal.
        foreign = set(named) - set(EventType)
        if foreign:
            foreign &= queries.count_events(project.store).keys()
        kinds = terms_of(EventType, [it for it in named if it not in foreign], "An event type")
        return queries.list_events(
            project.store,
            kinds=[*kinds, *foreign],
            sources=terms_of(Source, spec.sources, "A source"),
            context=_wanted(project, spec, _PLACES),
            between=(since, until),
            ascending=spec.ascending,
            limit=spec.limit,
            offset=spec.offset,
        )


def memories(project: Project, spec: MemoryFilter, *, bare_episodes: bool = True) -> list[Memory]:
    final = FINAL if spec.include_terminal or not spec.current_only else ()
    states = terms_of(TrustState, spec.trust_states, "A trust state")
    context = _wanted(project, spec, _PLACES)
    context["agent_profile"] = spec.author_agent and project.label(spec.author_agent)
    wanted = Wanted(
        states or [*rungs_from(spec.min_trust), *final],
        terms_of(MemoryType, spec.memory_types, "A memory type"),
        *filing_asked(spec),
        bare_episodes=bare_episodes,
    )
    with project.store.reading():
        found = _list_memories(project.store, spec, wanted, context)
    return _flag_doubtful(project, found)


def _list_memories(
    store: Store, spec: MemoryFilter, wanted: Wanted, context: dict[str, str | None]
) -> list[Memory]:
    from provalume.store import queries

    by_subject = spec.subject_key is not None
    if not by_subject and not any(context.values()):
        newest = index_view.IndexView(store, wanted).places(EVERY, spec.offset + spec.limit)
        return index_view.memories_at(store, newest[spec.offset :])
    found = queries.list_memories(
        store,
        states=wanted.states,
        types=list(wanted.types),
        context=context,
        filed=filing_asked(spec),
        limit=None if by_subject else spec.limit,
        offset=0 if by_subject else spec.offset,
    )
    if not by_subject:
        return found
    topic = normalise(spec.subject_key or "")
    return [it for it in found if it.subject_key == topic][spec.offset :][: spec.limit]


def scopes(project: Project, globs: Iterable[str], min_trust: str) -> dict[str, int]:
    wanted = validation.text_list(globs, "A glob") or ["**"]
    with project.store.reading():
        counts = index_view.count_scopes(project.store, rungs_from(min_trust))
    return {scope: count for scope, count in counts.items() if in_scopes(scope, wanted)}


def required_memory(project: Project, typed: str) -> Memory:
    """The memory as it is stored, without a reader's flags. Raises if there is none."""
    with project.store.reading():
        return require_memory(project.store, typed)


def rivals_of(project: Project, memory: Memory) -> list[Memory]:
    """What contradicts a memory, seen from the reader's branch."""
    with project.store.reading():
        return list(Contradictions(project.store, project.branch()).of(memory))


def memories_judged_by(project: Project, judgement: Event) -> list[Memory]:
    with project.store.reading():
        return memories_named(project.store, judgement)


def memory(project: Project, typed: str) -> Memory | None:
    with project.store.reading():
        found = find_memory(project.store, typed)
    return _flag_doubtful(project, [found])[0] if found else None


def _flag_doubtful(project: Project, found: list[Memory]) -> list[Memory]:
    """Mark what would otherwise pass for current truth."""
    if not (settled := [it for it in found if it.presentable_as_current_truth]):
        return found
    viewpoint = Viewpoint(project)
    doubtful = {name for name, words in _flags(project, viewpoint, settled).items() if words}
    doubtful |= out_of_date(project, viewpoint, settled)
    doubtful |= {
        it.memory_id for it in settled if viewpoint.of_memory(it) is not Applicability.CURRENT
    }
    return [replace(it, flagged=True) if it.memory_id in doubtful else it for it in found]


def flagged_labels(project: Project, found: Sequence[Memory]) -> list[str]:
    """Each one's state, with the flags that hold whichever branch it is from."""
    flags = _flags(project, Viewpoint(project), [it for it in found if it.is_current])
    return [", ".join([trust_label(it), *flags.get(it.memory_id, ())]) for it in found]


def _flags(
    project: Project, viewpoint: Viewpoint, current: Sequence[Memory]
) -> dict[str, list[str]]:
    if not current:
        return {}
    viewpoint.prepare(current)
    dated = stale_reasons_by_id(project, viewpoint, current)
    with project.store.reading():
        rivalry = Contradictions(project.store, viewpoint.branch)
        flags: dict[str, list[str]] = {}
        for memory in current:
            words = flags[memory.memory_id] = []
            if memory.memory_id in dated:
                words.append("stale")
            if memory.integration_state is IntegrationState.REVERTED:
                words.append("reverted")
            if memory.doubt:
                words.append(memory.doubt)
            if rivalry.any_of(memory):
                words.append("contradicted")
    return flags
