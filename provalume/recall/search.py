"""Recall: filters decide what may be shown, and only then do scores decide the order."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import overload

from provalume import checks
from provalume.errors import ValidationError
from provalume.memory import labels
from provalume.memory.indexes import search_text
from provalume.memory.memories import Memory
from provalume.memory.terms import (
    FINAL,
    Applicability,
    IntegrationState,
    MemoryType,
    ReviewState,
    ScopeLevel,
    TrustState,
)
from provalume.project import Project
from provalume.recall.contradictions import Contradictions
from provalume.recall.digest import CHARS_PER_TOKEN, DEFAULT_BUDGET, Digest, compose
from provalume.recall.ranking import score
from provalume.recall.results import Explanation, RecallResult
from provalume.recall.specs import MOST_RESULTS, RankingPolicy, RecallQuery, rungs_from, terms_of
from provalume.store import queries
from provalume.text.words import keywords, terms
from provalume.track.viewpoint import Viewpoint

MOST_TERMS = 64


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
        budgets = [] if char_budget is None else [checks.whole(char_budget, "char_budget")]
        if token_budget is not None:
            budgets.append(checks.whole(token_budget, "token_budget") * CHARS_PER_TOKEN)
        return compose(self.results, min(budgets, default=DEFAULT_BUDGET), include_reasons)


def recall(project: Project, query: RecallQuery, policy: RankingPolicy) -> RecallResponse:
    if query.use_vectors:
        raise ValidationError("This release searches by words only: leave out use_vectors.")
    asked = project.guard.safe(query.query or "")
    # A common word that is asked for by itself is meant.
    words = (keywords(asked) or (terms(asked) if len(asked.split()) == 1 else []))[:MOST_TERMS]
    viewpoint = Viewpoint(project, query.branch)
    contradictions = Contradictions(project.store, viewpoint.branch)
    with project.store.reading():
        found = _candidates(project, query, words, max(policy.candidate_cap, query.limit))
        rivals = [contradictions.of(memory) for memory, _ in found]
    viewpoint.prepare(memory.context for memory, _ in found)
    now, best = project.journal.clock(), max((weight for _, weight in found), default=0)
    scored = []
    for (memory, weight), against in zip(found, rivals, strict=True):
        applies, lexical = viewpoint.of_memory(memory), weight / best if best else 0.0
        parts = score(
            memory, policy, lexical=lexical, applies=applies, contradicted=bool(against), now_ms=now
        )
        scored.append((memory, against, Explanation((), _filters(query), parts, applies, ())))
    scored.sort(key=lambda entry: (-entry[2].breakdown.total, entry[0].memory_id))
    top = scored[: min(query.limit, MOST_RESULTS)]
    return RecallResponse([_result(rank, *it, words) for rank, it in enumerate(top, 1)], query)


def _candidates(
    project: Project, query: RecallQuery, words: Sequence[str], most: int
) -> list[tuple[Memory, float]]:
    states = [*rungs_from(query.min_trust), *(FINAL if query.include_terminal else ())]
    types = terms_of(MemoryType, query.memory_types, "A memory type")
    if words:
        found = queries.search(project.store, words, states=states, types=types, limit=most)
    elif (query.query or "").strip():
        found = []
    else:
        # One list for each state, so that a flood of new, unproved records crowds out nothing.
        found = [
            (memory, 0.0)
            for state in states
            for memory in queries.list_memories(
                project.store, states=[state], types=types, limit=most
            )
        ]
    excluded = terms_of(ScopeLevel, query.exclude_scopes, "A scope")
    return [it for it in found if not excluded or it[0].scope.level not in excluded]


def _filters(query: RecallQuery) -> tuple[str, ...]:
    passed = [f"trust is {query.min_trust} or more"]
    passed += [] if query.include_terminal else ["not withdrawn"]
    return (*passed, *(["of a requested type"] if query.memory_types else []))


def _result(
    rank: int, memory: Memory, rivals: list[Memory], why: Explanation, words: Sequence[str]
) -> RecallResult:
    flags = dict(_flags(memory, rivals, why.applicability))
    here = why.applicability is Applicability.CURRENT
    truth = memory.presentable_as_current_truth and here and not flags
    label = [
        labels.trust_label(memory),
        *filter(None, flags),
        *(["current truth"] if truth else []),
    ]
    held = set(search_text(memory).split())
    matched = ", ".join(word for word in words if word in held) or "a form of the query's words"
    reasons = [f"matches {matched}"] if words else []
    return RecallResult(
        memory_id=memory.memory_id,
        memory_type=memory.memory_type,
        text=memory.text,
        content=memory.content,
        trust_state=memory.trust_state,
        trust_label=", ".join(label),
        scope=memory.scope,
        commit_sha=memory.commit_sha,
        recorded_at=memory.recorded_at,
        valid_at=memory.valid_at,
        invalid_at=memory.invalid_at,
        score=why.breakdown.total,
        rank=rank,
        explanation=replace(
            why,
            reasons=(*reasons, f"trust is {labels.trust_label(memory)}"),
            warnings=tuple(flags.values()),
        ),
        provenance_summary=labels.origin(memory),
        contradicts=tuple(rival.memory_id for rival in rivals),
        presentable_as_current_truth=truth,
    )


def _flags(
    memory: Memory, rivals: list[Memory], applies: Applicability
) -> Iterator[tuple[str, str]]:
    """Each reason for caution: a word for the label, if it adds one, and a sentence."""
    if memory.trust_state is TrustState.QUARANTINED:
        planted = "it reads like an instruction" if memory.poisoning_matches else ""
        yield "unproved", planted or "nothing but its author's word supports it"
    if memory.superseded_by_id:
        yield "", f"superseded by {memory.superseded_by_id[:12]}"
    elif not memory.is_current:
        yield "", f"{memory.trust_state} on {(memory.invalid_at or '')[:10]}"
    if memory.integration_state is IntegrationState.REVERTED:
        yield "reverted", "its change was reverted"
    if memory.review_state is ReviewState.CHANGES_REQUESTED:
        yield "changes requested", "a reviewer has asked for changes"
    if rivals:
        ids = ", ".join(rival.memory_id[:12] for rival in rivals[:3])
        yield "contradicted", f"contradicts {ids}; neither is preferred"
    if applies is Applicability.CROSS_SCOPE:
        yield "other branch", "from another branch, so it may not hold here"
