"""Matching words: FTS5 finds a bounded number of memories, and BM25 weighs each of them.

Rare terms bring in all their memories, and decide most queries. Common ones bring in only their
newest. FTS5's own `bm25()` is of no use here: it counts quarantined and withdrawn rows too.
"""

import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from provalume.store.index_view import IndexView
from provalume.store.places import EVERY, Wanted
from provalume.store.tables import Store
from provalume.text.search.index_terms import Asked, TextTerms, is_everyday

MOST_TERMS, MOST_PHRASES = 64, 4
SATURATION, LENGTH_NORM = 0.9, 0.75
# An identifier's words have each counted already.
WHOLE_WEIGHT = 0.5
# A term that this share of memories have, and at least this many, says little.
WEAK_SHARE, WEAK_COUNT = 0.5, 50
# Nor is one term that so many have an answer, at less than this share of the best weight.
OUTDONE = 0.5

# The work for one query, in memories: those of the rare terms, the newest taken of a common term,
# and how far back two common terms are sought together.
READ_WHOLE, SAMPLED, REACH = 1_500, 150, 2_000
MOST_COMMON = 12


class _Match(NamedTuple):
    weight: float
    held: frozenset[str]


class Matches:
    """Weights by place. `each` is the fewest that a common term takes from any one partition.

    A greater `effort` multiplies the work. `complete` tells whether more would change nothing.
    """

    def __init__(
        self, store: Store, wanted: Wanted, asked: Sequence[Asked], each: int, effort: int = 1
    ) -> None:
        phrases = [it.term for it in asked if it.is_phrase][:MOST_PHRASES]
        asked = [it for it in asked if not it.is_phrase][:MOST_TERMS]
        terms = [it.term for it in asked]
        index = self._index = IndexView(store, wanted, [*terms, *phrases])
        self._each, self._effort = each * effort, effort
        self._average = max(1.0, index.total_length / max(1, index.holding[EVERY]))
        self._worth = {it.term: self._worth_of(it) for it in asked}
        self._weak = {term for term in terms if self._is_weak(term)}
        self._sizes = {it: sizes for it in (*terms, *phrases) if (sizes := index.sizes(it))}
        self.complete = True
        texts = dict(self._candidates(terms)) | dict(self._candidates(phrases))
        self._found = {place: self._weigh(text) for place, text in texts.items()}
        self.weights = self._weigh_matches(asked)
        for phrase in phrases:
            bonus = self._worth_of_phrase(phrase)
            for place in (place for place, text in texts.items() if text.has_phrase(phrase)):
                self.weights[place] = self.weights.get(place, self._found[place].weight) + bonus

    def is_substantial(self, place: bytes) -> bool:
        """Whether a match has two of the asked terms that are not weak, or all that were asked."""
        held = self._found[place].held
        return len(held - self._weak) > 1 or len(held) == len(self._worth)

    def _worth_of(self, asked: Asked) -> float:
        """The most that a term can add to a weight."""
        holding, every = self._index.holding[asked.term], self._index.holding[EVERY]
        rarity = math.log1p((max(0, every - holding) + 0.5) / (holding + 0.5))
        return rarity * (SATURATION + 1) * (WHOLE_WEIGHT if asked.whole else 1)

    def _worth_of_phrase(self, phrase: str) -> float:
        """No less than its words can weigh apart, so that whatever has them in order is ahead."""
        apart = sum(self._worth.get(term, 0) for term in dict.fromkeys(phrase.split()))
        return max(apart, self._worth_of(Asked(phrase, phrase)))

    def _is_weak(self, term: str) -> bool:
        holding = self._index.holding
        return is_everyday(term) or holding[term] >= max(WEAK_COUNT, WEAK_SHARE * holding[EVERY])

    def _candidates(self, terms: Sequence[str]) -> Iterator[tuple[bytes, TextTerms]]:
        rare, common = self._split_by_rarity([it for it in terms if it in self._sizes])
        self.complete = self.complete and not common
        common = sorted(common, key=self._weak.__contains__)[:MOST_COMMON]
        # Each partition is asked by itself, so that a flood on one crowds out nothing on another.
        for partition in sorted(
            {partition for it in (*rare, *common) for partition in self._sizes[it]}
        ):
            if here := [it for it in rare if partition in self._sizes[it]]:
                yield from self._index.texts(here, partition)
            yield from self._sample(
                [it for it in common if partition in self._sizes[it]], partition
            )

    def _split_by_rarity(self, terms: Sequence[str]) -> tuple[list[str], list[str]]:
        """The terms that there is room to read whole, and the others. Both are rarest first."""
        room, rare, common = READ_WHOLE * self._effort, [], []
        for size, term in sorted((sum(self._sizes[it].values()), it) for it in terms):
            if size > room:
                common.append(term)
            else:
                room -= size
                rare.append(term)
        return rare, common

    def _sample(self, common: Sequence[str], partition: int) -> Iterator[tuple[bytes, TextTerms]]:
        """The newest that have the two rarest of these terms, and the newest that have one."""
        if len(common) > 1:
            reach, most = (self._share(common[0], partition, it) for it in (REACH, SAMPLED))
            yield from self._index.texts_with_both(common[0], common[1], partition, reach, most)
        taken = 0
        for term in common:
            share = self._share(term, partition, SAMPLED)
            yield from self._index.texts([term], partition, share)
            taken += min(share, self._sizes[term][partition])
            if taken > share:
                return

    def _share(self, term: str, partition: int, work: int) -> int:
        sizes = self._sizes[term]
        return max(self._each, work * self._effort * sizes[partition] // sum(sizes.values()))

    def _weigh(self, text: TextTerms) -> _Match:
        worth, counted = self._worth, text.counted()
        held = frozenset(worth.keys() & counted)
        damping = SATURATION * (1 - LENGTH_NORM + LENGTH_NORM * text.length / self._average)
        # An exact sum does not depend on the order of a set.
        weight = math.fsum([worth[it] / (1 + damping / counted.count(it)) for it in held])
        return _Match(weight, held)

    def _weigh_matches(self, asked: Sequence[Asked]) -> dict[bytes, float]:
        """Weak words alone make a match only where they are most of what was asked."""
        strong = self._worth.keys() - self._weak
        half = sum(not it.whole for it in asked) / 2
        found = {
            place: it
            for place, it in self._found.items()
            if it.held and (not strong or len(it.held) > half or not it.held.isdisjoint(strong))
        }
        holding = self._index.holding
        widespread = {frozenset([term]) for term in self._worth if holding[term] >= WEAK_COUNT}
        least = OUTDONE * max((it.weight for it in found.values()), default=0)
        return {
            place: it.weight
            for place, it in found.items()
            if it.weight >= least or it.held not in widespread
        }
