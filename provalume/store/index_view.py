"""Reading the search index, with fixed statements. Everything expects the caller's transaction."""

import json
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice

from provalume.memory.filing import in_scopes
from provalume.memory.memories import Memory
from provalume.store import full_text
from provalume.store.full_text import all_of, any_of, label_token, span_of
from provalume.store.places import (
    EVERY,
    SCOPE,
    TAG,
    Shelf,
    Wanted,
    id_start,
    is_label,
    newest_first,
    place_of,
    shelves,
)
from provalume.store.tables import Store
from provalume.text.indexing import TextTerms

# A term's memories on one shelf are counted up to here, and estimated from there on.
MOST_COUNTED = 2_000

_COUNTS = (
    "SELECT label, shelf, memories, length FROM vocabulary"
    " WHERE label IN (SELECT value FROM json_each(?))"
)
_SCOPES = "SELECT label, shelf, memories FROM vocabulary WHERE label > '$' AND label < '%'"
_MEMORY = "SELECT document FROM memories WHERE id BETWEEN ? AND ? ORDER BY id"
_LEADERS = "SELECT standing FROM leaders WHERE kind = ? ORDER BY standing LIMIT ?"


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
        self._shelf_sizes: dict[int, int] = {}
        filing = (label for group in self._groups for label in group)
        self._count_labels([EVERY, *filter(is_label, terms), *filing])
        for term in dict.fromkeys(it for it in terms if not is_label(it)):
            for shelf, memories in self._count_term(term):
                self._note(term, shelf, memories)
        self._room = {it: self._room_on(it) for it in self._counts.get(EVERY, ())}

    def sizes(self, term: str) -> dict[int, int]:
        """For each shelf that may have any, about the most memories with this term that it has."""
        counts = self._counts.get(term, {}).items()
        found = {it: min(count, self._room.get(it, 0)) for it, count in counts}
        return {number: count for number, count in found.items() if count}

    def texts(
        self, terms: Sequence[str], shelf: int, most: int = -1
    ) -> Iterator[tuple[bytes, TextTerms]]:
        """The newest on a shelf that have any of these terms, each after its place."""
        query = self._filtered(any_of(terms), shelf)
        return full_text.texts(self._connection, query, span_of(shelf, shelf), most)

    def texts_with_both(
        self, term: str, other: str, shelf: int, reach: int, most: int
    ) -> Iterator[tuple[bytes, TextTerms]]:
        """Those that have the other term too, among the newest `reach` that have the first."""
        query = self._filtered(any_of([term]), shelf)
        span = full_text.narrowed(self._connection, query, span_of(shelf, shelf), reach)
        return full_text.texts(self._connection, all_of([query, any_of([other])]), span, most)

    def newest(self, label: str, shelf: int, most: int = -1) -> dict[bytes, int]:
        """The places on a shelf that have a label, each with the checksum of its memory's text."""
        query = self._filtered(any_of([label_token(label)]), shelf)
        return full_text.checksums(self._connection, query, span_of(shelf, shelf), most)

    def places(self, label: str, most: int | None = None) -> list[bytes]:
        """The newest, whatever their shelves."""
        each = -1 if most is None else min(most, 1 << 62)
        found = [it for shelf in self.sizes(label) for it in self.newest(label, shelf, each)]
        return sorted(found, key=newest_first)[:most]

    def checksums(self) -> dict[bytes, int]:
        """Every memory's place, with the checksum of its text."""
        return dict(it for shelf in self.sizes(EVERY) for it in self.newest(EVERY, shelf).items())

    def _count_labels(self, labels: Sequence[str]) -> None:
        known = shelves()
        for label, number, count, length in self._connection.execute(_COUNTS, [json.dumps(labels)]):
            if number in known and known[number].trust in self._wanted.states:
                if label == EVERY:
                    self._shelf_sizes[number] = count
                    self.total_length += length
                self._note(label, number, count)

    def _note(self, term: str, shelf: int, memories: int) -> None:
        if shelf in self._shelf_sizes or is_label(term):
            self.holding[term] += memories
            if self._wanted.admits(shelves()[shelf]):
                self._counts.setdefault(term, {})[shelf] = memories

    def _count_term(self, term: str) -> Iterator[tuple[int, int]]:
        """Shelves, with how many of their memories have a term. A rare term takes one query."""
        query = any_of([term])
        first, last = min(self._shelf_sizes, default=1), max(self._shelf_sizes, default=0)
        while first <= last:
            span = span_of(first, last)
            counts = full_text.count_by_shelf(self._connection, query, span, MOST_COUNTED)
            if sum(counts.values()) < MOST_COUNTED:
                yield from counts.items()
                return
            first, _ = counts.popitem()  # The count stopped in the middle of this shelf.
            yield from counts.items()
            if not counts:
                yield first, self._estimate(query, first)
                first += 1

    def _estimate(self, query: str, shelf: int) -> int:
        """From the share of the shelf's newest memories that match."""
        every = any_of([label_token(EVERY)])
        span = full_text.narrowed(self._connection, every, span_of(shelf, shelf), MOST_COUNTED)
        matching = sum(full_text.count_by_shelf(self._connection, query, span, -1).values())
        return max(MOST_COUNTED, self._shelf_sizes.get(shelf, 0) * matching // MOST_COUNTED)

    def _labels_on(self, shelf: int) -> list[list[str]]:
        counts = self._counts
        return [[it for it in group if shelf in counts.get(it, ())] for group in self._groups]

    def _room_on(self, shelf: int) -> int:
        """The most memories that the filters can let in from a shelf."""
        counts = self._counts
        sizes = (sum(counts[it][shelf] for it in labels) for labels in self._labels_on(shelf))
        return min(sizes, default=counts[EVERY][shelf])

    def _filtered(self, query: str, shelf: int) -> str:
        return all_of([query, *(any_of(map(label_token, it)) for it in self._labels_on(shelf))])


def memory_at(store: Store, place: bytes) -> Memory | None:
    """The index only points: a memory that does not itself belong at the place is not returned."""
    return next((it for it in _starting(store, id_start(place)) if place_of(it) == place), None)


def memories_at(store: Store, places: Iterable[bytes]) -> list[Memory]:
    return [memory for place in places if (memory := memory_at(store, place))]


def leading(store: Store, kind: str, most: int) -> list[Memory]:
    """The proved memories of a kind that matter most: open, often met, trusted, then recent."""
    rows = store.connection.execute(_LEADERS, (kind, most)).fetchall()
    return [it for (standing,) in rows for it in islice(_starting(store, id_start(standing)), 1)]


def _starting(store: Store, start: bytes) -> Iterator[Memory]:
    rows = store.connection.execute(_MEMORY, (start, start + b"\xff" * 24)).fetchall()
    return (store.read_memory(document) for (document,) in rows)


def count_scopes(store: Store, states: Iterable[str]) -> dict[str, int]:
    found: Counter[str] = Counter()
    known, wanted = shelves(), set(states)
    for label, number, memories in store.connection.execute(_SCOPES):
        if number in known and known[number].trust in wanted:
            found[label.removeprefix(SCOPE)] += memories
    return dict(found)


def count_shelves(store: Store, label: str = EVERY) -> dict[Shelf, int]:
    rows, known = store.connection.execute(_COUNTS, (json.dumps([label]),)), shelves()
    return {known[number]: memories for _, number, memories, _ in rows if number in known}
