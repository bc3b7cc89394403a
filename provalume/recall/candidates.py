"""The memories that a query may see: now, as of an earlier time, or at a commit."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import count, islice

from provalume.journal.memory_cases import aggregate_of
from provalume.model.aggregates import Aggregate, claim_aggregate
from provalume.model.enums import FINAL, MemoryType, ScopeLevel, TrustState, rung
from provalume.model.index_keys import topic_key
from provalume.model.memories import Memory
from provalume.model.values import milliseconds
from provalume.recall.contradictions import Contradictions
from provalume.recall.fusion import fuse
from provalume.recall.lexical import Matches
from provalume.recall.scores import prior
from provalume.recall.specs import (
    MOST_RESULTS,
    RankingPolicy,
    RecallQuery,
    filing_asked,
    rungs_from,
    terms_of,
)
from provalume.store.index_view import IndexView, memory_at
from provalume.store.places import EVERY, Wanted, lamport_of, partitions
from provalume.store.tables import Store
from provalume.text.search.index_terms import Asked
from provalume.track.as_of import PastView
from provalume.track.viewpoint import Viewpoint

# Memories, each with its match relative to the best one.
Weighted = list[tuple[Memory, float]]
_DEEPER = 8
_REFOLDED_AT_ONCE = 200


class Search:
    """The search for one query's candidates.

    `near` holds the places that are close in meaning, closest first.
    """

    def __init__(
        self,
        store: Store,
        query: RecallQuery,
        policy: RankingPolicy,
        asked: Sequence[Asked],
        near: Sequence[bytes] = (),
    ) -> None:
        self._store, self._query, self._policy = store, query, policy
        self._asked, self._near = asked, near
        self._limit = min(query.limit, MOST_RESULTS)
        self._most = max(policy.candidate_cap, 2 * self._limit)

    def candidates(self, viewpoint: Viewpoint) -> tuple[Weighted, Contradictions]:
        """The memories to score, each with its match. Expects the caller's transaction."""
        store = self._store
        if past := past_asked(store, self._query, viewpoint):
            found, among = self._as_it_was(past)
            return found, Contradictions(store, viewpoint.branch, among)
        weights, _ = self._weights(effort=1)
        shortlist = ((memory_at(store, it), weights[it]) for it in self._shortlist(weights))
        found = [(memory, weight) for memory, weight in shortlist if memory]
        return _relative(found), Contradictions(store, viewpoint.branch)

    def _weights(self, effort: int, begun_by: int | None = None) -> tuple[dict[bytes, float], bool]:
        """Each match's weight, and whether more effort would find no more."""
        wanted = wanted_by(self._query)._replace(begun_by=begun_by)
        if not (self._query.query or "").strip():
            index, most = IndexView(self._store, wanted), self._most * effort
            sizes = index.sizes(EVERY)
            newest = (it for partition in sizes for it in index.newest(EVERY, partition, most))
            return dict.fromkeys(newest, 0.0), max(sizes.values(), default=0) <= most
        matches = Matches(self._store, wanted, self._asked, self._limit, effort)
        weights = fuse(matches, self._near) if self._near else matches.weights
        return weights, matches.complete

    def _ranked(self, weights: dict[bytes, float]) -> list[bytes]:
        """By the part of the score that is known without reading a memory."""
        policy, known = self._policy, partitions()
        scale = policy.w_lex / (max(weights.values(), default=0) or 1)
        priors = {it: prior(known[it], policy) for it in {place[0] for place in weights}}
        ranked = sorted((-scale * w - priors[it[0]], it[1:], it) for it, w in weights.items())
        return [place for _, _, place in ranked]

    def _shortlist(self, weights: dict[bytes, float]) -> Iterable[bytes]:
        """The best, and the best of what is proved, which no flood of claims can displace."""
        ranked, known = self._ranked(weights), partitions()
        proved = (it for it in ranked if rung(known[it[0]].trust) > 1)
        return dict.fromkeys([*ranked[: self._most], *islice(proved, self._limit)])

    def _as_it_was(self, past: PastView) -> tuple[Weighted, list[Memory]]:
        """What a memory is now says nothing of what it was, so each is folded before it is cut."""
        store, states, found = self._store, states_asked(self._query), Weighted()
        excluded = terms_of(ScopeLevel, self._query.exclude_scopes, "A scope")
        then: dict[Aggregate, list[Memory]] = {}
        matched: dict[Aggregate, float] = {}
        matches = self._matches_until(past.last_lamport())
        while len(found) < self._most and (some := list(islice(matches, _REFOLDED_AT_ONCE))):
            fresh: dict[Aggregate, float] = {}
            for memory, weight in some:
                if (aggregate := aggregate_of(store, memory)) not in matched:
                    fresh[aggregate] = matched[aggregate] = weight
            aggregates = [*fresh, *_on_same_topics(store, fresh)]
            then |= past.memories(it for it in aggregates if it not in then)
            found += [
                (it, weight)
                for aggregate, weight in fresh.items()
                for it in then[aggregate]
                if it.trust_state in states and it.scope.level not in excluded
            ]
        return _relative(found), [memory for memories in then.values() for memory in memories]

    def _matches_until(self, lamport: int) -> Iterator[tuple[Memory, float]]:
        """Every match that had begun by a Lamport time, the best first."""
        seen: set[bytes] = set()
        for depth in count():
            weights, complete = self._weights(_DEEPER**depth, lamport)
            for place in self._ranked(weights):
                fresh = place not in seen and lamport_of(place) <= lamport
                if fresh and (memory := memory_at(self._store, place)):
                    seen.add(place)
                    yield memory, weights[place]
            if complete:
                return


def wanted_by(query: RecallQuery) -> Wanted:
    """The filters that the index applies. It knows only what memories are now."""
    filed, states = filing_asked(query), states_asked(query)
    types = terms_of(MemoryType, query.memory_types, "A memory type")
    bare = bool(types or (query.query or "").strip())
    if query.as_of is not None or query.commit_sha:
        return Wanted(list(TrustState), types, *filed, bare_episodes=bare)
    excluded = terms_of(ScopeLevel, query.exclude_scopes, "A scope")
    return Wanted(states, types, *filed, excluded, bare_episodes=bare)


def states_asked(query: RecallQuery) -> list[TrustState]:
    return [*rungs_from(query.min_trust), *(FINAL if query.include_terminal else ())]


def past_asked(store: Store, query: RecallQuery, viewpoint: Viewpoint) -> PastView | None:
    if query.as_of is None and not query.commit_sha:
        return None
    until = None if query.as_of is None else milliseconds(query.as_of, "as_of")
    return PastView(store, until, viewpoint if query.commit_sha else None)


def _relative(found: Weighted) -> Weighted:
    best = max((weight for _, weight in found), default=0) or 1
    return [(memory, weight / best) for memory, weight in found]


def _on_same_topics(store: Store, aggregates: dict[Aggregate, float]) -> list[Aggregate]:
    """The claims that might have contradicted these, whether or not they match the query."""
    stated = (
        it for it in aggregates if it.memory_type in (MemoryType.SEMANTIC, MemoryType.DECISION)
    )
    topics = {memory.subject_key for it in stated for memory in store.memories_of(it.key)}
    claims = (claim for topic in sorted(topics) for claim in store.linked(topic_key(topic)))
    return list(filter(None, map(claim_aggregate, claims)))
