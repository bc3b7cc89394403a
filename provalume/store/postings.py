"""Reading the search index, with fixed statements. Everything expects the caller's transaction."""

import json
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice

from provalume.memory.filing import in_scopes
from provalume.memory.memories import Memory
from provalume.store.places import (
    EVERY,
    SCOPE,
    TAG,
    Shelf,
    Wanted,
    id_start,
    newest_first,
    place_of,
    shelves,
    span,
)
from provalume.store.tables import Store

# A place, how much the term counts there, and the length of that memory's text.
Posting = tuple[bytes, int, int]

_ANY_OF = "IN (SELECT value FROM json_each({}))"
_COUNTS = f"SELECT term, shelf, memories, uses FROM vocabulary WHERE term {_ANY_OF.format('?')}"
_SCOPES = "SELECT term, shelf, memories FROM vocabulary WHERE term > '$' AND term < '%'"
_MEMORY = "SELECT document FROM memories WHERE id BETWEEN ? AND ? ORDER BY id"
_LEADERS = "SELECT standing FROM leaders WHERE kind = ? ORDER BY standing LIMIT ?"

_COLUMNS = "SELECT p.place, p.uses, p.length"
_BY_TERM = f"{_COLUMNS} FROM postings p WHERE p.term = :term AND p.place BETWEEN :low AND :high"
_BY_LABEL = (
    f"{_COLUMNS} FROM postings other CROSS JOIN postings p WHERE other.term = :other"
    " AND other.place BETWEEN :low AND :high AND p.term = :term AND p.place = other.place"
)
_BY_PAIR = (
    f"{_COLUMNS} FROM (SELECT place FROM postings WHERE term = :other"
    " AND place BETWEEN :low AND :high ORDER BY place LIMIT :reach) other"
    " CROSS JOIN postings p WHERE p.term = :term AND p.place = other.place"
)
_FILED = (
    " AND EXISTS (SELECT 1 FROM postings f INDEXED BY postings_of_filing"
    f" WHERE f.place = p.place AND f.term < '%' AND +f.term {_ANY_OF})"
)
# A glob that names many large scopes is quicker to test than to walk.
_FEW_LABELS, _FEW_FILED = 16, 2_000
_AT_ONCE = 64
_AT = f"{_COLUMNS} FROM postings p WHERE term = ? AND place IN ({', '.join('?' * _AT_ONCE)})"


class Postings:
    """The index as one reader's filters let them see it. No method returns anything else."""

    def __init__(self, store: Store, wanted: Wanted, terms: Sequence[str] = ()) -> None:
        self._run = store.connection.execute
        # A memory must have one label from each group.
        self._groups = [[TAG + tag] for tag in dict.fromkeys(wanted.tags)]
        if wanted.scopes:
            named = count_scopes(store, wanted.states)
            self._groups.append([SCOPE + it for it in named if in_scopes(it, wanted.scopes)])
        self._filters = {f"group{n}": json.dumps(it) for n, it in enumerate(self._groups)}
        self._conditions = "".join(_FILED.format(f":{name}") for name in self._filters)
        # What the reader's least trust hides has no say in how rare a word is.
        self.holding: Counter[str] = Counter()
        self.total_length = 0
        self._counts: dict[str, dict[int, int]] = {}
        names = [EVERY, *terms, *(label for group in self._groups for label in group)]
        known = shelves()
        for term, number, memories, uses in self._run(_COUNTS, (json.dumps(names),)):
            if (shelf := known.get(number)) and shelf.trust in wanted.states:
                self.holding[term] += memories
                self.total_length += uses if term == EVERY else 0
                if wanted.admits(shelf):
                    self._counts.setdefault(term, {})[number] = memories
        self._narrowest = {it: self._narrowest_on(it) for it in self._counts.get(EVERY, ())}

    def sizes(self, term: str) -> dict[int, int]:
        """For each shelf that may have any, the most memories with this term that it can have."""
        counts = self._counts.get(term, {}).items()
        found = {it: min(count, self._narrowest.get(it, (0, []))[0]) for it, count in counts}
        return {number: count for number, count in found.items() if count}

    def newest(self, term: str, shelf: int, most: int = -1) -> Iterator[Posting]:
        """It walks along the term's list or the filter's, whichever is shorter."""
        filed, labels = self._narrowest[shelf]
        few = len(labels) <= _FEW_LABELS or filed <= _FEW_FILED
        if not (labels and few and filed < self._counts[term][shelf]):
            return self._read(_BY_TERM, "p", shelf, term=term, most=most)
        each = (
            self._read(_BY_LABEL, "other", shelf, term=term, other=it, most=most) for it in labels
        )
        return islice(sorted(chain.from_iterable(each)), None if most < 0 else most)

    def shared(self, term: str, other: str, shelf: int, reach: int, most: int) -> Iterator[Posting]:
        """The term's postings among the newest `reach` memories that have the other."""
        return self._read(_BY_PAIR, "other", shelf, term=term, other=other, reach=reach, most=most)

    def at(self, term: str, places: Sequence[bytes]) -> Iterator[Posting]:
        """The term's postings at places that another method gave."""
        for start in range(0, len(places), _AT_ONCE):
            some = places[start : start + _AT_ONCE]
            yield from self._run(_AT, (term, *some, *[None] * (_AT_ONCE - len(some))))

    def places(self, term: str, most: int | None = None) -> list[bytes]:
        """The newest, whatever their shelves."""
        each = -1 if most is None else min(most, 1 << 62)
        found = [it[0] for shelf in self.sizes(term) for it in self.newest(term, shelf, each)]
        return sorted(found, key=newest_first)[:most]

    def checksums(self) -> dict[bytes, int]:
        """Every memory's place, with the checksum of its text."""
        rows = (it for shelf in self.sizes(EVERY) for it in self.newest(EVERY, shelf))
        return {place: checksum for place, _, checksum in rows}

    def _read(self, statement: str, walked: str, shelf: int, **values: object) -> Iterator[Posting]:
        values["low"], values["high"] = span(shelf)
        newest = f"{statement}{self._conditions} ORDER BY {walked}.place LIMIT :most"
        return self._run(newest, values | self._filters)

    def _narrowest_on(self, shelf: int) -> tuple[int, list[str]]:
        """The group of labels that the fewest memories on a shelf have, after their number."""
        counts = self._counts
        here = ([it for it in group if shelf in counts.get(it, ())] for group in self._groups)
        sizes = ((sum(counts[it][shelf] for it in labels), labels) for labels in here)
        return min(sizes, default=(counts[EVERY][shelf], []))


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
    for term, number, memories in store.connection.execute(_SCOPES):
        if number in known and known[number].trust in wanted:
            found[term.removeprefix(SCOPE)] += memories
    return dict(found)


def count_shelves(store: Store, term: str = EVERY) -> dict[Shelf, int]:
    rows, known = store.connection.execute(_COUNTS, (json.dumps([term]),)), shelves()
    return {known[number]: memories for _, number, memories, _ in rows if number in known}
