"""Reading the search index, with fixed statements. Everything expects the caller's transaction."""

import json
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence

from provalume.model.memories import Memory
from provalume.model.metadata import in_scopes
from provalume.store import full_text
from provalume.store.full_text import TextRow, all_of, any_of, label_token, span_of, span_until
from provalume.store.places import (
    EVERY,
    SCOPE,
    TAG,
    Partition,
    Wanted,
    id_start,
    is_label,
    newest_first,
    partitions,
    place_of,
)
from provalume.store.tables import Store

# A term's memories in one partition are counted up to here, and estimated from there on.
MOST_COUNTED = 2_000

_COUNTS = (
    "SELECT label, partition, memories, length FROM vocabulary"
    " WHERE label IN (SELECT value FROM json_each(?))"
)
_SCOPES = "SELECT label, partition, memories FROM vocabulary WHERE label > '$' AND label < '%'"
_MEMORY = "SELECT document FROM memories WHERE id BETWEEN ? AND ? ORDER BY id"


class IndexView:
    """The index as one reader's filters let them see it. No method returns anything else.

    `terms` are the words, phrases and labels that the reader will ask about.
    """

    def __init__(self, store: Store, wanted: Wanted, terms: Sequence[str] = ()) -> None:
        self._connection, self._wanted = store.connection, wanted
        # A memory must have one label from each group.
        self._groups = [[TAG + tag] for tag in dict.fromkeys(wanted.tags)]
        if wanted.scopes:
            named = count_scopes(store, wanted.states)
            self._groups.append([SCOPE + it for it in named if in_scopes(it, wanted.scopes)])
        # What the reader's least trust hides has no say in how rare a word is.
        self.holding: Counter[str] = Counter()
        self.total_length = 0
        self._counts: dict[str, dict[int, int]] = {}
        self._partition_sizes: dict[int, int] = {}
        filing = (label for group in self._groups for label in group)
        self._count_labels([EVERY, *filter(is_label, terms), *filing])
        for term in dict.fromkeys(it for it in terms if not is_label(it)):
            for partition, memories in self._count_term(term):
                self._note(term, partition, memories)
        self._room = {it: self._room_on(it) for it in self._counts.get(EVERY, ())}

    def sizes(self, term: str) -> dict[int, int]:
        """For each partition, an upper estimate of its memories that have this term."""
        counts = self._counts.get(term, {}).items()
        found = {it: min(count, self._room.get(it, 0)) for it, count in counts}
        return {number: count for number, count in found.items() if count}

    def texts(self, terms: Sequence[str], partition: int, most: int = -1) -> list[TextRow]:
        """The newest in a partition that have any of these terms."""
        query = self._filtered(any_of(terms), partition)
        return full_text.texts(self._connection, query, self._span(partition), most)

    def texts_with_two(
        self, terms: Sequence[str], others: Sequence[str], partition: int
    ) -> list[TextRow]:
        """Those in a partition that have one of `terms`, and a second of those or of `others`."""
        pairs = [
            all_of([any_of([term]), any_of(seconds)])
            for index, term in enumerate(terms, 1)
            if (seconds := [*terms[index:], *others])
        ]
        if not pairs:
            return []
        query = self._filtered(f"({' OR '.join(pairs)})", partition)
        return full_text.texts(self._connection, query, self._span(partition))

    def texts_with_both(
        self, term: str, other: str, partition: int, reach: int, most: int
    ) -> list[TextRow]:
        """Those that have the other term too, among the newest `reach` that have the first."""
        query = self._filtered(any_of([term]), partition)
        span = full_text.narrowed(self._connection, query, self._span(partition), reach)
        return full_text.texts(self._connection, all_of([query, any_of([other])]), span, most)

    def newest(self, label: str, partition: int, most: int = -1) -> dict[bytes, int]:
        """The places in a partition that have a label, each with its text's checksum."""
        query = self._filtered(any_of([label_token(label)]), partition)
        return full_text.checksums(self._connection, query, self._span(partition), most)

    def places(self, label: str, most: int | None = None) -> list[bytes]:
        """The newest, whatever their partitions."""
        each = -1 if most is None else min(most, 1 << 62)
        found = [
            it for partition in self.sizes(label) for it in self.newest(label, partition, each)
        ]
        return sorted(found, key=newest_first)[:most]

    def checksums(self) -> dict[bytes, int]:
        """Every memory's place, with the checksum of its text."""
        return dict(
            it for partition in self.sizes(EVERY) for it in self.newest(EVERY, partition).items()
        )

    def _span(self, partition: int) -> full_text.Span:
        until = self._wanted.begun_by
        return span_of(partition, partition) if until is None else span_until(partition, until)

    def _count_labels(self, labels: Sequence[str]) -> None:
        known = partitions()
        for label, number, count, length in self._connection.execute(_COUNTS, [json.dumps(labels)]):
            if number in known and known[number].trust in self._wanted.states:
                if label == EVERY:
                    self._partition_sizes[number] = count
                    self.total_length += length
                self._note(label, number, count)

    def _note(self, term: str, partition: int, memories: int) -> None:
        if partition in self._partition_sizes or is_label(term):
            self.holding[term] += memories
            if self._wanted.admits(partitions()[partition]):
                self._counts.setdefault(term, {})[partition] = memories

    def _count_term(self, term: str) -> Iterator[tuple[int, int]]:
        """Partitions, with how many of their memories have a term. A rare term takes one query."""
        query = any_of([term])
        first, last = min(self._partition_sizes, default=1), max(self._partition_sizes, default=0)
        while first <= last:
            span = span_of(first, last)
            counts = full_text.count_by_partition(self._connection, query, span, MOST_COUNTED)
            if sum(counts.values()) < MOST_COUNTED:
                yield from counts.items()
                return
            first, _ = counts.popitem()  # The count stopped in the middle of this partition.
            yield from counts.items()
            if not counts:
                yield first, self._estimate(query, first)
                first += 1

    def _estimate(self, query: str, partition: int) -> int:
        """From the share of the partition's newest memories that match."""
        every = any_of([label_token(EVERY)])
        span = full_text.narrowed(
            self._connection, every, span_of(partition, partition), MOST_COUNTED
        )
        matching = sum(full_text.count_by_partition(self._connection, query, span, -1).values())
        return max(MOST_COUNTED, self._partition_sizes.get(partition, 0) * matching // MOST_COUNTED)

    def _labels_on(self, partition: int) -> list[list[str]]:
        counts = self._counts
        return [[it for it in group if partition in counts.get(it, ())] for group in self._groups]

    def _room_on(self, partition: int) -> int:
        """The most memories that the filters can let in from a partition."""
        counts = self._counts
        sizes = (
            sum(counts[it][partition] for it in labels) for labels in self._labels_on(partition)
        )
        return min(sizes, default=counts[EVERY][partition])

    def _filtered(self, query: str, partition: int) -> str:
        return all_of([query, *(any_of(map(label_token, it)) for it in self._labels_on(partition))])


def memory_at(store: Store, place: bytes) -> Memory | None:
    """The memory at a place in the index, or None if the index is wrong about it."""
    start = id_start(place)
    for (document,) in store.connection.execute(_MEMORY, (start, start + b"\xff" * 24)).fetchall():
        if place_of(memory := store.read_memory_once(document)) == place:
            return memory
    return None


def memories_at(store: Store, places: Iterable[bytes]) -> list[Memory]:
    return [memory for place in places if (memory := memory_at(store, place))]


def count_scopes(store: Store, states: Iterable[str]) -> dict[str, int]:
    found: Counter[str] = Counter()
    known, wanted = partitions(), set(states)
    for label, number, memories in store.connection.execute(_SCOPES):
        if number in known and known[number].trust in wanted:
            found[label.removeprefix(SCOPE)] += memories
    return dict(found)


def count_partitions(store: Store, label: str = EVERY) -> dict[Partition, int]:
    rows, known = store.connection.execute(_COUNTS, (json.dumps([label]),)), partitions()
    return {known[number]: memories for _, number, memories, _ in rows if number in known}
