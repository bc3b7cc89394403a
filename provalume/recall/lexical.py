"""Matching words: FTS5 finds a bounded number of memories, and BM25 weighs each of them.

Rare terms bring in all their memories, and decide most queries. Common ones bring in only their
newest. FTS5's own `bm25()` is of no use here: it counts quarantined and withdrawn rows too.
"""

import math
from collections.abc import Iterable, Sequence

from provalume._named_tuple import NamedTuple
from provalume.store.full_text import TextRow
from provalume.store.index_view import IndexView
from provalume.store.places import EVERY, Wanted
from provalume.store.tables import Store
from provalume.text.search.index_terms import Asked, count_terms, has_phrase, is_everyday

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
# Seeking more pairs of terms than this takes longer than reading all that have one of them.
_MOST_PAIRS = 32


class _Match(NamedTuple):
    weight: float
    held: frozenset[str]
    # Weak words alone make a match only where they are most of what was asked.
    counts: bool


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
        self._half = sum(not it.whole for it in asked) / 2
        self._sizes = {it: sizes for it in (*terms, *phrases) if (sizes := index.sizes(it))}
        self._present = [it for it in self._worth if it in self._sizes]
        self._found: dict[bytes, _Match] = {}
        # By a text's length and its count of each term. Many texts are alike in these.
        self._weighed: dict[tuple[int, tuple[int, ...]], _Match] = {}
        self.complete = True
        rows = self._read(self._present, may_skip=not phrases)
        rows += self._read([it for it in phrases if it in self._sizes], may_skip=False)
        self.weights = self._weigh_matches()
        for phrase in phrases:
            bonus = self._worth_of_phrase(phrase)
            for place in dict.fromkeys(row[0] for row in rows if has_phrase(row[1], phrase)):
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

    def _is_widespread(self, term: str) -> bool:
        return self._index.holding[term] >= WEAK_COUNT

    def _is_outdone(self, term: str, least: float) -> bool:
        """Whether no memory can be a match by this term alone. One with a phrase always can."""
        return self._is_widespread(term) and self._worth.get(term, math.inf) < least

    def _is_weak(self, term: str) -> bool:
        holding = self._index.holding
        return is_everyday(term) or holding[term] >= max(WEAK_COUNT, WEAK_SHARE * holding[EVERY])

    def _read(self, terms: Sequence[str], *, may_skip: bool) -> list[TextRow]:
        """Weigh the memories that these terms bring in, and return their rows.

        With `may_skip`, a memory is left unread if it is sure to be outdone.
        """
        rare, common = self._split_by_rarity(terms)
        self.complete = self.complete and not common
        scarce = [it for it in rare if not self._is_widespread(it)]
        rows, rare = self._read_whole(scarce), [it for it in rare if it not in scarce]
        least = self._least_weight() if may_skip else 0
        outdone = [it for it in rare if self._is_outdone(it, least)]
        if len(outdone) * (len(outdone) + len(common)) > _MOST_PAIRS:
            outdone = []
        rows += self._read_whole([it for it in rare if it not in outdone])
        for partition in self._partitions_of(outdone):
            here, others = self._on(partition, outdone), self._on(partition, common)
            rows += self._weigh(self._index.texts_with_two(here, others, partition))
        if len(common) == 1 and self._is_outdone(common[0], least):
            return rows  # Whatever has a second term has been read.
        sampled = sorted(common, key=self._weak.__contains__)[:MOST_COMMON]
        for partition in self._partitions_of(sampled):
            rows += self._weigh(self._sample(self._on(partition, sampled), partition))
        return rows

    def _read_whole(self, terms: Sequence[str]) -> list[TextRow]:
        rows: list[TextRow] = []
        for partition in self._partitions_of(terms):
            rows += self._index.texts(self._on(partition, terms), partition)
        return self._weigh(rows)

    def _partitions_of(self, terms: Iterable[str]) -> list[int]:
        """Each is asked by itself, so that a flood on one crowds out nothing on another."""
        return sorted({partition for it in terms for partition in self._sizes[it]})

    def _on(self, partition: int, terms: Iterable[str]) -> list[str]:
        return [it for it in terms if partition in self._sizes[it]]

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

    def _sample(self, common: Sequence[str], partition: int) -> list[TextRow]:
        """The newest that have the two rarest of these terms, and the newest that have one."""
        rows: list[TextRow] = []
        if len(common) > 1:
            reach, most = (self._share(common[0], partition, it) for it in (REACH, SAMPLED))
            rows += self._index.texts_with_both(common[0], common[1], partition, reach, most)
        taken = 0
        for term in common:
            share = self._share(term, partition, SAMPLED)
            rows += self._index.texts([term], partition, share)
            taken += min(share, self._sizes[term][partition])
            if taken > share:
                break
        return rows

    def _share(self, term: str, partition: int, work: int) -> int:
        sizes = self._sizes[term]
        return max(self._each, work * self._effort * sizes[partition] // sum(sizes.values()))

    def _weigh(self, rows: list[TextRow]) -> list[TextRow]:
        """Note the match of each row, and return the rows."""
        found, weighed = self._found, self._weighed
        counted = count_terms(self._present, [row[1:4] for row in rows])
        for row, counts in zip(rows, counted, strict=True):
            alike = row[4], counts
            found[row[0]] = weighed.get(alike) or weighed.setdefault(alike, self._match(*alike))
        return rows

    def _match(self, length: int, counts: Sequence[int]) -> _Match:
        held = {term: count for term, count in zip(self._present, counts, strict=True) if count}
        damping = SATURATION * (1 - LENGTH_NORM + LENGTH_NORM * length / self._average)
        # An exact sum does not depend on the order of the terms.
        weight = math.fsum([self._worth[it] / (1 + damping / n) for it, n in held.items()])
        all_weak = len(self._weak) == len(self._worth)
        telling = all_weak or len(held) > self._half or not self._weak.issuperset(held)
        return _Match(weight, frozenset(held), bool(held) and telling)

    def _least_weight(self) -> float:
        """Below this, a memory that has only one widespread term is outdone by one already read."""
        return OUTDONE * max((it.weight for it in self._weighed.values() if it.counts), default=0)

    def _weigh_matches(self) -> dict[bytes, float]:
        widespread = {frozenset([it]) for it in self._present if self._is_widespread(it)}
        least = self._least_weight()
        return {
            place: weight
            for place, (weight, held, counts) in self._found.items()
            if counts and (weight >= least or held not in widespread)
        }
