"""Keeping the projections that serve `recall` in step. It expects the caller's transaction."""

import sqlite3
from binascii import crc32
from typing import NamedTuple

from provalume.model.chores import is_chore
from provalume.model.contents.statements import StatementContent, is_proposal
from provalume.model.enums import TrustState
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


def checksum(said: str) -> int:
    return crc32(said.encode(errors="replace"))


def _entry(memory: Memory) -> _Entry:
    content = memory.content
    labels = [TAG + tag for tag in memory.tags] if "tags" in content else []
    if "scope" in content and memory.scope_path:
        labels.append(SCOPE + memory.scope_path)
    if memory.awaits_approval or (is_proposal(content) and StatementContent.of(memory).corrects):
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
