"""Writing memories with their look-up keys and search terms, inside the caller's transaction."""

import sqlite3
from collections.abc import Callable, Iterable

from provalume._named_tuple import NamedTuple
from provalume.model.lookups import memory_keys
from provalume.model.memories import Memory, read_document, to_document
from provalume.store import search_index

SQL = {
    "row": "SELECT m, document FROM memories WHERE id = ?",
    "add": "INSERT INTO memories VALUES (NULL, ?, ?, ?, ?, ?)",
    "change": "UPDATE memories SET document = ? WHERE m = ?",
    "change_trust": "UPDATE memories SET trust = ?, document = ? WHERE m = ?",
    "drop": "DELETE FROM memories WHERE m = ?",
    "index": "INSERT INTO lookups VALUES (?, ?, ?)",
    "unindex": "DELETE FROM lookups WHERE key = ? AND rank = ? AND m = ?",
}
_MOST_KEPT = 128


class _Indexed(NamedTuple):
    """Where a memory is found. It follows from the memory's document alone."""

    trust: str
    keys: set[tuple[bytes, int]]
    entry: search_index.Entry | None

    @classmethod
    def of(cls, memory: Memory) -> "_Indexed":
        return cls(memory.trust_state, memory_keys(memory), search_index.entry_of(memory))


_NOWHERE = _Indexed("", set(), None)
# A memory's row number, with where it was found and where it is to be.
_Change = tuple[int, _Indexed, _Indexed]


class MemoryRows:
    def __init__(self) -> None:
        # By document, for those saved last: a command that has just run tends to run again.
        self._recent: dict[str, _Indexed] = {}

    def save(
        self,
        connection: sqlite3.Connection,
        memories: Iterable[tuple[bytes, Memory]],
        read: Callable[[str], Memory],
    ) -> None:
        """Each memory comes once, with its aggregate's key. `read` decodes a stored document."""
        changes: list[_Change] = []
        for aggregate, memory in memories:
            identity, document = bytes.fromhex(memory.memory_id), to_document(memory)
            m, stored = connection.execute(SQL["row"], (identity,)).fetchone() or (0, None)
            if document == stored:
                continue
            old, new = self._take(stored, read) if stored else _NOWHERE, _Indexed.of(memory)
            if stored is None:
                row = identity, aggregate, memory.memory_type, new.trust, document
                m = connection.execute(SQL["add"], row).lastrowid
            elif new.trust == old.trust:  # Naming the column would rewrite its index.
                connection.execute(SQL["change"], (document, m))
            else:
                connection.execute(SQL["change_trust"], (new.trust, document, m))
            if new != old:
                changes.append((m, old, new))
            self._keep(document, new)
        if changes:
            _reindex(connection, changes)

    def drop(self, connection: sqlite3.Connection, rows: list[tuple[int, str]]) -> None:
        """Delete memories, given by row number and document."""
        connection.executemany(SQL["drop"], [(m,) for m, _ in rows])
        _reindex(connection, [(m, self._take(it, read_document), _NOWHERE) for m, it in rows])

    def _take(self, document: str, read: Callable[[str], Memory]) -> _Indexed:
        return self._recent.pop(document, None) or _Indexed.of(read(document))

    def _keep(self, document: str, indexed: _Indexed) -> None:
        self._recent[document] = indexed
        if len(self._recent) > _MOST_KEPT:
            del self._recent[next(iter(self._recent))]


def _reindex(connection: sqlite3.Connection, changes: list[_Change]) -> None:
    # In key order, a large batch touches each page of the table once.
    if lost := [(*it, m) for m, old, new in changes for it in old.keys - new.keys]:
        connection.executemany(SQL["unindex"], sorted(lost))
    if gained := [(*it, m) for m, old, new in changes for it in new.keys - old.keys]:
        connection.executemany(SQL["index"], sorted(gained))
    if moved := [(old.entry, new.entry) for _, old, new in changes if old.entry != new.entry]:
        search_index.update(
            connection, [old for old, _ in moved if old], [new for _, new in moved if new]
        )
