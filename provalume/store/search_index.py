"""Keeping the projections that serve `recall` in step. It expects the caller's transaction."""

import sqlite3
from binascii import crc32
from collections import Counter

from provalume._named_tuple import NamedTuple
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


class Entry(NamedTuple):
    """All that decides a memory's row."""

    place: bytes
    said: str
    labels: list[str]


def update(connection: sqlite3.Connection, gone: list[Entry], come: list[Entry]) -> None:
    """Take some memories' rows out, and put others in."""
    counts: Counter[tuple[str, int]] = Counter()
    lengths: Counter[tuple[str, int]] = Counter()

    def count(entry: Entry, sign: int, length: int) -> None:
        for label in entry.labels:
            counts[label, entry.place[0]] += sign
            lengths[label, entry.place[0]] += sign * length

    # FTS5 writes a new segment whenever row ids fall, and they rise with the places.
    for entry in sorted(gone):
        count(entry, -1, full_text.delete(connection, entry.place))
    for entry in sorted(come):
        terms = text_terms(entry.said)
        full_text.insert(connection, entry.place, terms, entry.labels, checksum(entry.said))
        count(entry, 1, terms.length)
    connection.executemany(_COUNT, [(*it, change, lengths[it]) for it, change in counts.items()])
    if gone:
        connection.executemany(_FORGET, counts)


def checksum(said: str) -> int:
    return crc32(said.encode(errors="replace"))


def entry_of(memory: Memory) -> Entry:
    content = memory.content
    labels = [TAG + tag for tag in memory.tags] if "tags" in content else []
    if "scope" in content and memory.scope_path:
        labels.append(SCOPE + memory.scope_path)
    if memory.awaits_approval or (is_proposal(content) and StatementContent.of(memory).corrects):
        labels.append(UNAPPROVED)
    if memory.is_landed and memory.trust_state is TrustState.VERIFIED and not is_chore(memory):
        labels.append(LANDED)
    return Entry(place_of(memory), search_text(memory), [EVERY, *dict.fromkeys(labels)])
