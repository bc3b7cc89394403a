"""Recall: filters decide what may be shown, and only then do scores decide the order."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import overload

from provalume import validation
from provalume._dataclass import dataclass, replace
from provalume._project import Project
from provalume.errors import EmbedderUnavailable
from provalume.journal.memory_cases import aggregate_of
from provalume.journal.memory_lookup import find_memory
from provalume.model.contexts import is_capped
from provalume.model.enums import TrustState, rung
from provalume.model.labels import trust_label
from provalume.model.memories import Memory
from provalume.model.metadata import Link, links_of
from provalume.recall.candidates import Search, Weighted, past_asked, states_asked, wanted_by
from provalume.recall.contradictions import Contradictions
from provalume.recall.digest import CHARS_PER_TOKEN, DEFAULT_BUDGET, Digest, compose
from provalume.recall.presentation import Scored, present
from provalume.recall.results import RecallResult
from provalume.recall.scores import score
from provalume.recall.specs import MOST_RESULTS, RankingPolicy, RecallQuery
from provalume.store import vector_file
from provalume.store.tables import Store
from provalume.text.search.index_terms import Asked, asked_terms
from provalume.track.as_of import PastView
from provalume.track.viewpoint import Viewpoint


@dataclass(frozen=True)
class RecallResponse(Sequence[RecallResult]):
    """The results, best first. It can be iterated, indexed and tested for truth."""

    results: list[RecallResult]
    query: RecallQuery

    def __len__(self) -> int:
        return len(self.results)

    @overload
    def __getitem__(self, index: int) -> RecallResult: ...
    @overload
    def __getitem__(self, index: slice) -> list[RecallResult]: ...
    def __getitem__(self, index: int | slice) -> RecallResult | list[RecallResult]:
        return self.results[index]

    def digest(
        self,
        *,
        char_budget: int | None = None,
        token_budget: int | None = None,
        include_reasons: bool = False,
    ) -> Digest:
        """Text for a prompt, within the smaller budget. A token counts as 4 characters."""
        budgets = [] if char_budget is None else [validation.integer(char_budget, "char_budget")]
        if token_budget is not None:
            budgets.append(validation.integer(token_budget, "token_budget") * CHARS_PER_TOKEN)
        return compose(self.results, min(budgets, default=DEFAULT_BUDGET), include_reasons)


def recall(project: Project, query: RecallQuery, policy: RankingPolicy) -> RecallResponse:
    said = project.guard.safe(query.query or "")
    asked = asked_terms(said)
    viewpoint = Viewpoint(project, query.branch, query.commit_sha)
    near = _near(project, query, said if asked else "")
    if (query.query or "").strip() and not asked:
        return RecallResponse([], query)
    with project.store.reading():
        search = Search(project.store, query, policy, asked, near)
        found, contradictions = search.candidates(viewpoint)
        rivals = [contradictions.of(memory) for memory, _ in found]
    results = score_candidates(project, viewpoint, query, policy, asked, found, rivals)
    if query.follow_links:
        results += follow_links(project, viewpoint, query, policy, results, contradictions)
    return RecallResponse(results, query)


def _near(project: Project, query: RecallQuery, said: str) -> list[bytes]:
    """Vectors that were asked for must work. Those that are merely on give way to words."""
    unasked = query.use_vectors is None
    if not (query.use_vectors or (unasked and said and vector_file.exists(project.store))):
        return []
    from provalume.recall import vectors

    try:
        wanted = wanted_by(query)
        return (
            vectors.nearest_places(project, wanted, said) if not unasked or vectors.is_on() else []
        )
    except EmbedderUnavailable:
        if unasked:
            return []
        raise


def follow_links(
    project: Project,
    viewpoint: Viewpoint,
    query: RecallQuery,
    policy: RankingPolicy,
    results: Sequence[RecallResult],
    contradictions: Contradictions | None = None,
) -> list[RecallResult]:
    """What the results link to, labelled like any other. It does not count against the limit."""
    store = project.store
    contradictions = contradictions or Contradictions(store, viewpoint.branch)
    with store.reading():
        targets = _linked_memories(
            store, results, states_asked(query), past_asked(store, query, viewpoint)
        )
        found = [(memory, 0.0) for memory, _ in targets.values()]
        rivals = [contradictions.of(memory) for memory, _ in found]
    unbounded = replace(query, limit=MOST_RESULTS, memory_types=(), scopes=(), tags=())
    further = []
    for result in score_candidates(project, viewpoint, unbounded, policy, [], found, rivals):
        reason, why = targets[result.memory_id][1], result.explanation
        further.append(
            replace(
                result,
                rank=len(results) + result.rank,
                explanation=replace(why, reasons=(reason, *why.reasons)),
                provenance_summary=f"{reason}, {result.provenance_summary}",
            )
        )
    return further


def score_candidates(
    project: Project,
    viewpoint: Viewpoint,
    query: RecallQuery,
    policy: RankingPolicy,
    asked: Sequence[Asked],
    found: Weighted,
    rivals: Sequence[Sequence[Memory]],
) -> list[RecallResult]:
    """Score and label the candidates, best first. `rivals` holds what contradicts each."""
    viewpoint.prepare((memory for memory, _ in found), fates=False)
    now = project.journal.clock()
    scored = []
    for (memory, lexical), against in zip(found, rivals, strict=True):
        applies = viewpoint.of_memory(memory)
        parts = score(
            memory, policy, lexical=lexical, applies=applies, contradicted=bool(against), now_ms=now
        )
        scored.append(Scored(memory, against, applies, parts))
    scored.sort(key=lambda it: (-it.parts.total, it.memory.memory_id))
    scored = _proof_first(_corrections_first(scored))
    top = scored[: min(query.limit, MOST_RESULTS)]
    viewpoint.prepare(it.memory for it in top)
    return present(project, viewpoint, query, asked, top)


def _corrections_first(scored: list[Scored]) -> list[Scored]:
    """A correction that is trusted and applies just as far as its original comes before it."""

    def standing(it: Scored) -> tuple[str, str]:
        return trust_label(it.memory), it.applies

    corrections: dict[tuple[str, ...], list[Scored]] = defaultdict(list)
    for it in scored:
        if it.memory.corrects and it.memory.is_current and not it.memory.poisoning_matches:
            corrections[it.memory.corrects, *standing(it)].append(it)
    if not corrections:
        return scored
    ordered: dict[str, Scored] = {}

    def place(it: Scored) -> None:
        for correction in corrections.pop((it.memory.memory_id, *standing(it)), ()):
            place(correction)
        ordered.setdefault(it.memory.memory_id, it)

    for it in scored:
        place(it)
    return list(ordered.values())


def _proof_first(scored: list[Scored]) -> list[Scored]:
    """What no trusted key stands behind comes after what is proved, however well it is worded."""
    proved = [index for index, it in enumerate(scored) if rung(it.memory.trust_state) > 1]
    end = proved[-1] + 1 if proved else 0

    def is_from_stranger(it: Scored) -> bool:
        return is_capped(it.memory) and rung(it.memory.trust_state) <= 1

    return sorted(scored[:end], key=is_from_stranger) + scored[end:]


def _linked_memories(
    store: Store,
    results: Sequence[RecallResult],
    states: Sequence[TrustState],
    past: PastView | None,
) -> dict[str, tuple[Memory, str]]:
    """What the results link to, by id, each with the reason. Expects the caller's transaction."""
    shown = {result.memory_id for result in results}
    found: dict[str, tuple[Memory, str]] = {}
    for result in results:
        for link in links_of(result.content):
            # A link lets in nothing that the reader's least trust would keep out.
            memory = next(
                (
                    it
                    for it in _target_and_successors(store, link, past)
                    if it.trust_state in states
                ),
                None,
            )
            if memory and memory.memory_id not in shown:
                reason = f"linked from {result.memory_id[:12]} as {link.type}"
                found.setdefault(memory.memory_id, (memory, reason))
    return found


def _target_and_successors(store: Store, link: Link, past: PastView | None) -> Iterator[Memory]:
    """A link's target, then each record that superseded the one before."""
    seen: set[str] = set()
    identity: str | None = link.target
    while identity and identity not in seen:
        seen.add(identity)
        memory = find_memory(store, identity)
        if memory and past:
            (then,) = past.memories([aggregate_of(store, memory)]).values()
            memory = {it.memory_id: it for it in then}.get(memory.memory_id)
        if memory:
            yield memory
        identity = memory.superseded_by_id if memory else None
