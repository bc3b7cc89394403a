"""The projections that serve `recall`. Each function expects the caller's transaction.

FTS5 would rank every match of a common word, and order matches by when they arrived. These tables
can be read newest first within what a filter allows, and hold no row numbers.
"""

import json
import sqlite3
from binascii import crc32
from collections.abc import Iterator
from typing import Any, NamedTuple

from provalume.memory.chores import is_chore
from provalume.memory.events import mapping, number
from provalume.memory.memories import Memory
from provalume.memory.search_terms import search_text, term_counts
from provalume.memory.terms import MemoryType, TrustState, rung
from provalume.store.places import EVERY, LANDED, SCOPE, TAG, UNAPPROVED, place_of

# For each table, its key and then its other columns.
_TABLES = {
    # Under `EVERY`, `uses` is the length of the memory's text and `length` is its checksum.
    "postings": (("term TEXT", "place BLOB"), ("uses INTEGER", "length INTEGER")),
    "vocabulary": (("term TEXT", "shelf INTEGER"), ("memories INTEGER", "uses INTEGER")),
    # What the opening digest chooses from.
    "leaders": (("kind TEXT", "standing BLOB"), ()),
}
CANONICAL = tuple(_TABLES)

_POST = "INSERT OR IGNORE INTO postings SELECT key, ?1, value, ?2 FROM json_each(?3)"
_POST_ONE = "INSERT OR IGNORE INTO postings VALUES (?, ?, ?, ?)"
_UNPOST = "DELETE FROM postings WHERE place = ?1 AND term IN (SELECT key FROM json_each(?2))"
_COUNT = (
    "INSERT INTO vocabulary SELECT key, ?1, ?2, ?2 * value FROM json_each(?3) WHERE true"
    " ON CONFLICT (term, shelf) DO UPDATE"
    " SET memories = memories + excluded.memories, uses = uses + excluded.uses"
)
_FORGET = (
    "DELETE FROM vocabulary WHERE shelf = ?1 AND memories = 0"
    " AND term IN (SELECT key FROM json_each(?2))"
)
_LEAD = "INSERT OR IGNORE INTO leaders VALUES (?, ?)"
_UNLEAD = "DELETE FROM leaders WHERE kind = ? AND standing = ?"

_LED = (MemoryType.GOTCHA, MemoryType.DECISION, MemoryType.SEMANTIC, MemoryType.PROCEDURAL)
_ROWS_AT_ONCE = 8_192


class _Entry(NamedTuple):
    """All that decides a memory's postings."""

    place: bytes
    said: str
    labels: list[str]


def update(connection: sqlite3.Connection, m: int, old: Memory | None, new: Memory | None) -> None:
    """Follow a change to a memory."""
    before, after = old and _entry(old), new and _entry(new)
    if before != after:
        if before:
            _remove(connection, before)
        if after:
            _add(connection, after)
    was, now = old and _standing(old), new and _standing(new)
    if was != now:
        if was:
            connection.execute(_UNLEAD, was)
        if now:
            connection.execute(_LEAD, now)


def checksum(said: str) -> int:
    return crc32(said.encode(errors="replace"))


def _entry(memory: Memory) -> _Entry:
    content = memory.content
    labels = [TAG + tag for tag in memory.tags] if "tags" in content else []
    if "scope" in content and memory.scope_path:
        labels.append(SCOPE + memory.scope_path)
    if memory.awaits_approval or ("corrects" in content and "text" in content):
        labels.append(UNAPPROVED)
    if memory.is_landed and memory.trust_state is TrustState.VERIFIED and not is_chore(memory):
        labels.append(LANDED)
    return _Entry(place_of(memory), search_text(memory), labels)


def _terms(entry: _Entry) -> tuple[str, int]:
    """Each term's uses as a JSON object, which SQLite takes in one statement, and the length."""
    uses, length = term_counts(entry.said)
    return json.dumps({EVERY: length, **dict.fromkeys(entry.labels, 1), **uses}), length


def _add(connection: sqlite3.Connection, entry: _Entry) -> None:
    uses, length = _terms(entry)
    connection.execute(_POST_ONE, (EVERY, entry.place, length, checksum(entry.said)))
    connection.execute(_POST, (entry.place, length, uses))
    connection.execute(_COUNT, (entry.place[0], 1, uses))


def _remove(connection: sqlite3.Connection, entry: _Entry) -> None:
    uses, _ = _terms(entry)
    connection.execute(_UNPOST, (entry.place, uses))
    connection.execute(_COUNT, (entry.place[0], -1, uses))
    connection.execute(_FORGET, (entry.place[0], uses))


def _standing(memory: Memory) -> tuple[str, bytes] | None:
    """A key that sorts first what is still open, often met, trusted, then recent."""
    if memory.memory_type not in _LED or rung(memory.trust_state) < rung(TrustState.VERIFIED):
        return None
    content = memory.content
    lasting = content.get("open") or mapping(content.get("resolution")).get("kind") == "install"
    met = (number(content, "occurrences") or 0) + 2 * bool(content.get("worked_around"))
    merit = bool(lasting) << 30 | max(0, min(met, (1 << 30) - 1))
    merit = merit << 1 | (memory.trust_state is TrustState.INTEGRATED)
    merit = merit << 48 | max(0, min(memory.last_ms, (1 << 48) - 1))
    rank = ((1 << 80) - 1 - merit).to_bytes(10)
    return memory.memory_type.value, rank + bytes.fromhex(memory.memory_id[:16])


def canonical_rows(connection: sqlite3.Connection, name: str) -> Iterator[tuple[Any, ...]]:
    """A table's whole content, in the order of its key, with many of its rows joined in each."""
    key, rest = (_names(columns) for columns in _TABLES[name])
    spelled = " || ".join(f"quote({it}) || ' '" for it in f"{key}, {rest}".strip(", ").split(", "))
    start = connection.execute(f"SELECT {key} FROM {name} ORDER BY {key} LIMIT 1").fetchone()
    onward, seen = f"FROM {name} WHERE ({key}) >= (?, ?)", set()
    while start:
        seen.add(start)
        skip = f"SELECT {key} {onward} ORDER BY {key} LIMIT 1 OFFSET {_ROWS_AT_ONCE}"
        end = connection.execute(skip, start).fetchone()
        # Damaged text does not read back as it is stored, and could lead round in a circle.
        end = None if end in seen else end
        until = f"AND ({key}) < (?, ?)" if end else ""
        joined = f"SELECT '', group_concat({spelled}) {onward} {until}"
        yield connection.execute(joined, (*start, *(end or ()))).fetchone()
        start = end


def _names(columns: tuple[str, ...]) -> str:
    return ", ".join(column.split()[0] for column in columns)


def check(connection: sqlite3.Connection) -> None:
    """Raises if a table cannot be read."""
    for name in _TABLES:
        connection.execute(f"SELECT 1 FROM {name} LIMIT 1").fetchall()
