"""Making one ranking of the matches by words and the memories that are close in meaning."""

from collections.abc import Sequence
from heapq import nlargest

from provalume.recall.lexical import Matches
from provalume.store.places import newest_first

# A match at the head of both rankings earns twice what one at the head of either does.
FUSION_OFFSET = 10
# The best match by words is clear if it weighs this many times as much as the next.
CLEAR_LEAD = 1.05
_GREATEST_LEAD = 2.0


def fuse(matches: Matches, near: Sequence[bytes]) -> dict[bytes, float]:
    """Reciprocal rank fusion, in which a clear match by words keeps its lead.

    Ranks alone forget how far ahead the first was. Among similar texts, the second by words would
    pass it whenever the model put that one a little closer.
    """
    weights = matches.weights
    fused: dict[bytes, float] = {}
    ranks: dict[float, int] = {}  # Equal matches share a rank.
    for rank, place in enumerate(sorted(weights, key=lambda it: (-weights[it], newest_first(it)))):
        fused[place] = 1 / (FUSION_OFFSET + ranks.setdefault(weights[place], rank + 1))
    for rank, place in enumerate(near, 1):
        fused[place] = fused.get(place, 0) + 1 / (FUSION_OFFSET + rank)
    if weights:
        best, *second = nlargest(2, weights, key=weights.__getitem__)
        lead = min(_GREATEST_LEAD, weights[best] / weights[second[0]]) if second else _GREATEST_LEAD
        if lead >= CLEAR_LEAD and matches.is_substantial(best):
            rival = max((it for place, it in fused.items() if place != best), default=0)
            fused[best] = max(fused[best], lead * rival)
    return fused
