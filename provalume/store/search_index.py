"""Keeping the projections that serve `recall` in step. It expects the caller's transaction."""

import sqlite3
from binascii import crc32
from typing import NamedTuple

from provalume.model.chores import is_chore
from provalume.model.enums import MemoryType, TrustState, rung
from provalume.model.events import mapping, number
from provalume.model.memories import Memory
from provalume.model.search_terms import search_text
from provalume.store import full_text
from provalume.store.places import EVERY, LANDED, SCOPE, TAG, UNAPPROVED, place_of
from provalume.text.search.index_terms import text_terms

_COUNT = (
    "INSERT INTO vocabulary VALUES (?, ?, ?, ?) ON CONFLICT (label, partition) DO UPDATE"
    " SET memories = memories + excluded.memories, length = length + excluded.length"
)
_FORGET = "DELETE FROM vocabulary WHERE label = ? AND partition = ? AND memories = 0"
_LEAD = "INSERT OR IGNORE INTO leaders VALUES (?, ?)"
_UNLEAD = "DELETE FROM leaders WHERE kind = ? AND standing = ?"

_LED = (MemoryType.GOTCHA, MemoryType.DECISION, MemoryType.SEMANTIC, MemoryType.PROCEDURAL)


class _Entry(NamedTuple):
    """All that decides a memory's row."""

    place: bytes
    said: str
    labels: list[str]


def update(connection: sqlite3.Connection, old: Memory | None, new: Memory | None) -> None:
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
    return _Entry(place_of(memory), search_text(memory), [EVERY, *dict.fromkeys(labels)])


def _add(connection: sqlite3.Connection, entry: _Entry) -> None:
    terms, partition = text_terms(entry.said), entry.place[0]
    full_text.insert(connection, entry.place, terms, entry.labels, checksum(entry.said))
    connection.executemany(_COUNT, [(it, partition, 1, terms.length) for it in entry.labels])


def _remove(connection: sqlite3.Connection, entry: _Entry) -> None:
    length, partition = full_text.delete(connection, entry.place), entry.place[0]
    connection.executemany(_COUNT, [(it, partition, -1, -length) for it in entry.labels])
    connection.executemany(_FORGET, [(it, partition) for it in entry.labels])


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
