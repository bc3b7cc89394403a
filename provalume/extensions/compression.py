"""Compression, after SECOM: a digest gets the sentences of a long record that say the most."""

from collections import Counter
from collections.abc import Sequence, Set

from pydantic import Field

from provalume.extensions.calls import Shape
from provalume.extensions.values import Context, Record
from provalume.model.likeness import words_of
from provalume.model.values import Json
from provalume.recall.digest import LONGEST_ITEM

# One word of the query outweighs the best that a sentence can score without any.
_ASKED = 2.0


class _Settings(Shape):
    compression_threshold_chars: int = Field(500, ge=1)
    target_compress_rate: float = Field(0.6, gt=0, lt=1)


def on_recall(results: Sequence[Record], context: Context) -> Json:
    settings, asked = _Settings(**context.settings), words_of(context.query)
    long = [it for it in results if len(it.text) >= settings.compression_threshold_chars]
    rate = settings.target_compress_rate
    return {"keep": {it.memory_id: _picked(it, asked, rate) for it in long if it.may_shorten}}


def _picked(record: Record, asked: Set[str], rate: float) -> list[int]:
    """Greedily, by the query's words and then by how much of the record is not yet covered."""
    passages = record.passages
    words = [words_of(it.text) for it in passages]
    counts = Counter(word for held in words for word in held)
    picked = [n for n, it in enumerate(passages) if it.required]
    covered = {word for n in picked for word in words[n]}
    room = min(rate * len(record.text), LONGEST_ITEM) - sum(len(passages[n].text) for n in picked)
    left, total = [n for n, it in enumerate(passages) if not it.required], counts.total() or 1

    def worth(n: int) -> float:
        fresh = sum(counts[word] for word in words[n] - covered)
        return _ASKED * len(words[n] & asked) + fresh / total

    while left:
        best = max(left, key=worth)
        # What answers the query is kept even without room, or the match would be a riddle.
        if len(passages[best].text) <= room or (words[best] & asked) - covered:
            picked.append(best)
            covered |= words[best]
            room -= len(passages[best].text)
        left = [
            n
            for n in left
            if n != best and (len(passages[n].text) <= room or (words[n] & asked) - covered)
        ]
    return picked
