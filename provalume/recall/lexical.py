"""Matching words: BM25, for an amount of work that does not grow with the store.

Rare terms are read whole, and decide most queries. Common ones add their weight to the best of
those matches, and bring in only their newest memories.
"""

import math
from collections.abc import Iterable, Sequence
from heapq import nlargest

from provalume.store.places import EVERY, Wanted
from provalume.store.postings import Posting, Postings
from provalume.store.tables import Store
from provalume.text.indexing import Asked, is_everyday

MOST_TERMS = 64
SATURATION, LENGTH_NORM = 0.9, 0.75
# An identifier's words have each counted already.
WHOLE_WEIGHT = 0.5
# A term that this share of memories have, and at least this many, says little.
WEAK_SHARE, WEAK_COUNT = 0.5, 50
# Nor is one term that so many have an answer, at less than this share of the best weight.
OUTDONE = 0.5

# The work for one query, in postings: those read whole, the best that common terms are added to,
# the newest taken of a common term, and how far back two common terms are sought together.
READ_WHOLE, COMPLETED, SAMPLED, REACH = 1_500, 150, 150, 2_000
MOST_COMMON = 12


class Matches:
    """Weights by place. `each` is the fewest that a common term takes from any one shelf.

    A greater `effort` multiplies the work. `complete` tells whether more would change nothing.
    """

    def __init__(
        self, store: Store, wanted: Wanted, asked: Sequence[Asked], each: int, effort: int = 1
    ) -> None:
        asked = asked[:MOST_TERMS]
        index = self._index = Postings(store, wanted, [it.term for it in asked])
        self._each, self._effort = each * effort, effort
        self._sizes = {it.term: sizes for it in asked if (sizes := index.sizes(it.term))}
        self._average = max(1.0, index.total_length / max(1, index.holding[EVERY]))
        self._worth = {it.term: self._worth_of(it) for it in asked}
        # For each place, its weight and a mask of the terms that have added to it.
        self._found: dict[bytes, tuple[float, int]] = {}
        self._bits = {it.term: 1 << n for n, it in enumerate(asked)}
        self._weak = {it.term for it in asked if self._is_weak(it.term)}
        common = self._read_rare()
        self.complete = not common
        if common:
            self._add_common(sorted(common, key=self._weak.__contains__)[:MOST_COMMON])
        self.weights = self._telling(asked)

    def _worth_of(self, asked: Asked) -> float:
        holding, every = self._index.holding[asked.term], self._index.holding[EVERY]
        rarity = math.log1p((max(0, every - holding) + 0.5) / (holding + 0.5))
        return rarity * (SATURATION + 1) * (WHOLE_WEIGHT if asked.whole else 1)

    def _is_weak(self, term: str) -> bool:
        holding = self._index.holding
        return is_everyday(term) or holding[term] >= max(WEAK_COUNT, WEAK_SHARE * holding[EVERY])

    def _read_rare(self) -> list[str]:
        """Returns the terms that there was no room for, rarest first."""
        room, common = READ_WHOLE * self._effort, []
        for size, term in sorted((sum(it.values()), term) for term, it in self._sizes.items()):
            if size > room:
                common.append(term)
                continue
            room -= size
            for shelf in self._sizes[term]:
                self._add(term, self._index.newest(term, shelf))
        return common

    def _add_common(self, common: list[str]) -> None:
        found = self._found
        self._found = found = {it: found[it] for it in self._best()}
        if len(common) > 1:
            self._seek_together(*common[:2])
        # Each shelf is asked by itself, so that a flood on one crowds out nothing on another.
        for shelf in sorted({shelf for term in common for shelf in self._sizes[term]}):
            taken = 0
            for term in (it for it in common if shelf in self._sizes[it]):
                share = self._share(term, shelf, SAMPLED)
                self._add(term, self._index.newest(term, shelf, share))
                taken += min(share, self._sizes[term][shelf])
                if taken > share:
                    break
        for term in common:
            bit, sizes = self._bits[term], self._sizes[term]
            lacking = [it for it, (_, held) in found.items() if not held & bit and it[0] in sizes]
            self._add(term, self._index.at(term, lacking))

    def _best(self) -> list[bytes]:
        """The best so far, and the best of each shelf."""
        found, most = self._found, max(COMPLETED * self._effort, self._each)
        ranked = nlargest(len(found), found, key=lambda it: found[it][0])
        best, seen = [], dict.fromkeys(range(256), 0)
        for rank, place in enumerate(ranked):
            seen[place[0]] += 1
            if rank < most or seen[place[0]] <= self._each:
                best.append(place)
        return best

    def _seek_together(self, rarer: str, other: str) -> None:
        for shelf in sorted(self._sizes[rarer].keys() & self._sizes[other].keys()):
            reach, most = (self._share(rarer, shelf, it) for it in (REACH, SAMPLED))
            self._add(other, self._index.shared(other, rarer, shelf, reach, most))

    def _share(self, term: str, shelf: int, work: int) -> int:
        sizes = self._sizes[term]
        return max(self._each, work * self._effort * sizes[shelf] // sum(sizes.values()))

    def _add(self, term: str, postings: Iterable[Posting]) -> None:
        found, bit, worth = self._found, self._bits[term], self._worth[term]
        flat, slope = SATURATION * (1 - LENGTH_NORM), SATURATION * LENGTH_NORM / self._average
        for place, uses, length in postings:
            weight, held = found.get(place, (0.0, 0))
            if not held & bit:
                found[place] = weight + worth * uses / (uses + flat + slope * length), held | bit

    def _telling(self, asked: Sequence[Asked]) -> dict[bytes, float]:
        """Weak words alone make a match only where they are most of what was asked."""
        bits, holding = self._bits, self._index.holding
        strong = sum(bit for term, bit in bits.items() if term not in self._weak)
        half = sum(not it.whole for it in asked) / 2
        found = [
            (place, weight, held)
            for place, (weight, held) in self._found.items()
            if held & strong or not strong or held.bit_count() > half
        ]
        widespread = {bit for term, bit in bits.items() if holding[term] >= WEAK_COUNT}
        least = OUTDONE * max((weight for _, weight, _ in found), default=0)
        return {
            it: weight for it, weight, held in found if weight >= least or held not in widespread
        }
