"""The fixed statements behind appending, folding and point look-ups.

They run on the `sqlite3` driver so that the quick commands never import SQLAlchemy. Every method
expects the caller's transaction.
"""

from __future__ import annotations

import json
import sqlite3
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from functools import cached_property
from itertools import chain
from operator import attrgetter
from typing import TYPE_CHECKING, cast

from provalume.model.enums import LADDER
from provalume.model.events import Event, read_event, targets_in
from provalume.model.memories import Memory, read_document
from provalume.model.policy import SUSPECT, Policy, read_policy
from provalume.store.database import Database

if TYPE_CHECKING:
    from provalume.store.memory_rows import MemoryRows

_LIVE = ", ".join(f"'{state}'" for state in LADDER)
_LINKED = "SELECT header, body, origin FROM links JOIN events USING (n) WHERE key = ?"
_NUMBERED = "SELECT n, header, body, origin FROM events"
_ROWS_AT_ONCE, _MOST_DECODED = 24, 64
_ROWS_BETWEEN_COVERS = 1_000
# An event on a list: the list's key, the event's Lamport time and row number, and any note.
Link = tuple[bytes, int, int, bytes | None]

SQL = {
    "setting": "SELECT value FROM meta WHERE name = ?",
    "set": "INSERT OR REPLACE INTO meta VALUES (?, ?)",
    "append": "INSERT INTO events (id, lamport, kind, header, body, origin)"
    " VALUES (?, ?, ?, ?, ?, ?)",
    "amend": "UPDATE events SET body = ?, origin = ? WHERE id = ?",
    "policy": "SELECT header, body, origin FROM events WHERE kind = 'policy.changed'"
    " AND origin IS NULL ORDER BY lamport DESC LIMIT 1",
    "of_writer": "SELECT header, body, origin FROM events WHERE lamport > ? AND lamport <= ?"
    " AND substr(header, 3, 16) = ? ORDER BY lamport",
    "event": "SELECT header, body, origin FROM events WHERE id = ?",
    "received": "SELECT header, body, origin FROM events WHERE id = ? AND origin IS NOT NULL",
    "signed": "SELECT n FROM events WHERE origin IN (SELECT value FROM json_each(?))",
    "event_row": "SELECT n FROM events WHERE id = ?",
    "event_ids": "SELECT id FROM events WHERE id BETWEEN ? AND ? LIMIT 2",
    "arrived": f"{_NUMBERED} WHERE n > ? AND n <= ? ORDER BY n DESC",
    "lamport": "SELECT max(lamport) FROM events",
    "last_row": "SELECT max(n) FROM events",
    "ahead": "SELECT lamport FROM events WHERE lamport > ? ORDER BY lamport LIMIT 1 OFFSET ?",
    "count": "SELECT count(*) FROM events WHERE lamport <= ?",
    "head": "SELECT seq, id FROM heads WHERE writer = ?",
    "raise_head": "INSERT INTO heads VALUES (?, ?, ?) ON CONFLICT (writer) DO UPDATE"
    " SET seq = excluded.seq, id = excluded.id WHERE (excluded.seq, excluded.id) > (seq, id)",
    "unlink": "DELETE FROM links WHERE key = ?",
    "unlink_one": "DELETE FROM links WHERE key = ? AND lamport = ? AND n = ?",
    "count_linked": "SELECT count(*) FROM links WHERE key = ? AND lamport > ?",
    "sum_notes": "SELECT count(note), total(CAST(note AS INTEGER)) FROM links WHERE key = ?",
    "headers": "SELECT n, header FROM links JOIN events USING (n) WHERE key = ?",
    "linked": f"{_LINKED} AND links.lamport > ? ORDER BY links.lamport",
    "linked_having": f"{_LINKED} AND instr(body, ?)",
    "times": "SELECT lamport, n FROM links WHERE key = ?",
    "linked_until": f"{_LINKED} AND links.lamport <= ? ORDER BY links.lamport DESC",
    "linked_but": f"{_LINKED} AND kind NOT IN (SELECT value FROM json_each(?))",
    "linked_newest": f"{_LINKED} ORDER BY links.lamport DESC",
    "notes": "SELECT n, note FROM links WHERE key = ? ORDER BY lamport DESC LIMIT ?",
    "newest_kind": "SELECT kind FROM links JOIN events USING (n) WHERE key = ?"
    " ORDER BY links.lamport DESC LIMIT 1",
    "at": "SELECT header, body, origin FROM events WHERE n = ?",
    "waiting": "SELECT n, header, body, origin FROM links JOIN events USING (n) WHERE key = ?",
    "linked_since": "SELECT 1 FROM links WHERE key = ? AND lamport >= ? LIMIT 1",
    "memory": "SELECT document FROM memories WHERE id = ?",
    "private": "SELECT document FROM memories WHERE instr(document, '\"private\":true')",
    "memory_ids": "SELECT id FROM memories WHERE id BETWEEN ? AND ? LIMIT 2",
    "live": f"SELECT document FROM memories WHERE subject = ? AND trust IN ({_LIVE})",
    "of_aggregate": "SELECT m, document FROM memories WHERE subject = ?",
    "looked_up": "SELECT document FROM lookups JOIN memories USING (m) WHERE key = ?",
    "ranked": "SELECT document FROM lookups JOIN memories USING (m) WHERE key = ?"
    " ORDER BY rank DESC",
}


def _values(rows: int, columns: int) -> str:
    return ", ".join([f"({', '.join('?' * columns)})"] * rows)


class Store(Database):
    # The label that events and memories are handed out with. It filters nothing.
    project_id = ""
    # Brings the store up to date for a read that is not part of a larger transaction.
    fresh_snapshot: Callable[[], AbstractContextManager[None]] | None = None

    def reading(self) -> AbstractContextManager[None]:
        """One consistent snapshot."""
        if self.fresh_snapshot and not self.is_in_transaction():
            return self.fresh_snapshot()
        return self.snapshot()

    def _run(self, statement: str, arguments: Sequence[object] = ()) -> sqlite3.Cursor:
        return self._lock.get().execute(statement, arguments)

    def setting(self, name: str) -> str | None:
        row = self._run(SQL["setting"], (name,)).fetchone()
        return row[0] if row else None

    def set(self, name: str, value: str) -> None:
        self.remembered.pop("fold", None)
        self._run(SQL["set"], (name, value))

    def fold_setting(self) -> str | None:
        """The `fold` setting, which one transaction asks for again and again."""
        if "fold" not in self.remembered:
            found = self.setting("fold")
            if not self._lock.get().in_transaction:
                return found
            self.remembered["fold"] = found
        return cast("str | None", self.remembered["fold"])

    # The journal

    def append(self, event: Event) -> int:
        """Store an event and return its row number."""
        row = bytes.fromhex(event.event_id), event.lamport, event.event_type
        stored = event.header, event.body, event.origin
        n = self._run(SQL["append"], (*row, *stored)).lastrowid or 0
        if n % _ROWS_BETWEEN_COVERS == 0:
            from provalume.store import wall_times

            wall_times.cover(self.connection, n)
        return n

    def amend(self, event: Event) -> None:
        """Store an event's body, or its lack of one, and its origin."""
        self._run(SQL["amend"], (event.body, event.origin, bytes.fromhex(event.event_id)))

    def read_event(self, header: str, body: str | None, origin: str | None) -> Event:
        policy = None if origin is None else self.policy()
        return read_event(header, body, self.project_id, origin, policy)

    def policy(self) -> Policy:
        """The policy in force."""
        if "policy" not in self.remembered:
            latest = next(self._events("policy"), None)
            self.remembered["policy"] = read_policy(latest.payload) if latest else Policy()
        return cast(Policy, self.remembered["policy"])

    @contextmanager
    def under_policy(self, policy: Policy) -> Iterator[None]:
        """Read events as another policy would have them."""
        self.remembered["policy"] = policy
        try:
            yield
        finally:
            self.remembered.pop("policy", None)

    def of_writer(self, writer: str, after: int, until: int) -> Iterator[Event]:
        """A writer's events between two Lamport times."""
        return self._events("of_writer", after, until, writer)

    def event(self, event_id: str) -> Event | None:
        return next(self._events("event", bytes.fromhex(event_id)), None)

    def received_event(self, event_id: str) -> Event | None:
        """As `event`, but None for one of this store's own."""
        return next(self._events("received", bytes.fromhex(event_id)), None)

    def row_of(self, event: Event) -> int:
        return int(self._run(SQL["event_row"], (bytes.fromhex(event.event_id),)).fetchone()[0])

    def rows_signed_with(self, key_ids: Collection[str]) -> list[int]:
        """The row numbers of the events that these keys signed for. It decodes no event."""
        if not key_ids:
            return []
        origins = json.dumps([it + mark for it in key_ids for mark in ("", SUSPECT)])
        return [n for (n,) in self._run(SQL["signed"], (origins,))]

    def all_events(self) -> Iterator[tuple[int, Event]]:
        """Every event with its row number, by logical time."""
        rows = self._run(f"{_NUMBERED} ORDER BY lamport, header")
        return ((n, self.read_event(*stored)) for n, *stored in rows)

    def events_between(self, after: int, until: int) -> Iterator[tuple[int, Event]]:
        """The part of `all_events` that lies between two Lamport times."""
        query = f"{_NUMBERED} WHERE lamport > ? AND lamport <= ? ORDER BY lamport, header"
        return ((n, self.read_event(*stored)) for n, *stored in self._run(query, (after, until)))

    def newest_arrivals(self, after: int, until: int) -> Iterator[tuple[int, Event]]:
        """The events between two row numbers, last first. Each is read only when it is reached."""
        rows = self._run(SQL["arrived"], (after, until))
        return ((n, self.read_event(*stored)) for n, *stored in rows)

    def last_lamport(self) -> int:
        return self._run(SQL["lamport"]).fetchone()[0] or 0

    def last_row(self) -> int:
        """How many events there are, found without counting them."""
        return self._run(SQL["last_row"]).fetchone()[0] or 0

    def count_until(self, lamport: int) -> int:
        return int(self._run(SQL["count"], (lamport,)).fetchone()[0])

    def lamport_ahead(self, after: int, count: int) -> int:
        """The Lamport time that is `count` events on from another, or the last."""
        row = self._run(SQL["ahead"], (after, count - 1)).fetchone()
        return row[0] if row else self.last_lamport()

    def head(self, writer: str) -> tuple[int, str] | None:
        row = self._run(SQL["head"], (writer,)).fetchone()
        return (row[0], row[1].hex()) if row else None

    def heads(self) -> dict[str, tuple[int, str]]:
        rows = self._run("SELECT writer, seq, id FROM heads")
        return {writer: (seq, identity.hex()) for writer, seq, identity in rows}

    def raise_head(self, event: Event) -> None:
        self._run(SQL["raise_head"], (event.writer, event.seq, bytes.fromhex(event.event_id)))

    def ids_starting(self, prefix: str) -> list[str]:
        """A few ids of events and memories with this prefix: enough to see if it is ambiguous."""
        span = [bytes.fromhex(prefix.ljust(64, digit)) for digit in "0f"]
        rows = [*self._run(SQL["event_ids"], span), *self._run(SQL["memory_ids"], span)]
        return sorted({found.hex() for (found,) in rows})

    # Lists of events, by key

    def link(self, rows: list[Link]) -> None:
        # One statement for many rows takes half the time of one for each.
        for start in range(0, len(rows), _ROWS_AT_ONCE):
            some = rows[start : start + _ROWS_AT_ONCE]
            statement = f"INSERT OR IGNORE INTO links VALUES {_values(len(some), 4)}"
            self._run(statement, [*chain.from_iterable(some)])

    def unlink(self, rows: Iterable[Link]) -> None:
        self.connection.executemany(SQL["unlink_one"], (it[:3] for it in rows))

    def count_linked(self, key: bytes, *, after: int = -1) -> int:
        return int(self._run(SQL["count_linked"], (key, after)).fetchone()[0])

    def sum_notes(self, key: bytes) -> tuple[int, int]:
        """How many of a key's events have a note, and the sum of those notes, which are numbers."""
        count, total = self._run(SQL["sum_notes"], (key,)).fetchone()
        return count, int(total)

    def targets_on(self, key: bytes) -> Iterator[tuple[int, frozenset[str]]]:
        """The row number of each of a key's events, with the ids that it names."""
        return ((n, targets_in(header)) for n, header in self._run(SQL["headers"], (key,)))

    def notes(self, key: bytes, most: int) -> list[tuple[int, bytes | None]]:
        """The row numbers of a key's newest events, with their notes. It reads no event."""
        return self._run(SQL["notes"], (key, most)).fetchall()

    def event_at(self, n: int) -> Event:
        return next(self._events("at", n))

    def linked(self, key: bytes, *, after: int = -1) -> Iterator[Event]:
        """A key's events, oldest first. `after` is a Lamport time."""
        return self._events("linked", key, after)

    def linked_having(self, key: bytes, text: str) -> Iterator[Event]:
        """A key's events whose stored bodies hold some text. No others are decoded."""
        return self._events("linked_having", key, text)

    def times_on(self, key: bytes) -> list[tuple[int, int]]:
        """The Lamport time and the row number of each of a key's events."""
        return self._run(SQL["times"], (key,)).fetchall()

    def linked_until(self, key: bytes, lamport: int) -> Iterator[Event]:
        """A key's events up to a Lamport time, newest first."""
        return self._events("linked_until", key, lamport)

    def linked_but(self, key: bytes, kinds: Iterable[str]) -> Iterator[Event]:
        """A key's events of other kinds than these, in no order."""
        return self._events("linked_but", key, json.dumps(list(kinds)))

    def linked_newest(self, key: bytes) -> Iterator[Event]:
        return self._events("linked_newest", key)

    def newest_kind(self, key: bytes) -> str | None:
        """The kind of a key's newest event. It decodes no event."""
        row = self._run(SQL["newest_kind"], (key,)).fetchone()
        return row[0] if row else None

    def linked_since(self, key: bytes, lamport: int = 0) -> bool:
        return self._run(SQL["linked_since"], (key, lamport)).fetchone() is not None

    def take_linked(self, key: bytes) -> list[tuple[int, Event]]:
        """Empty a list, and return what it held with row numbers."""
        rows = self._run(SQL["waiting"], (key,)).fetchall()
        if rows:
            self._run(SQL["unlink"], (key,))
        return [(n, self.read_event(*stored)) for n, *stored in rows]

    def _events(self, statement: str, *arguments: object) -> Iterator[Event]:
        return (self.read_event(*stored) for stored in self._run(SQL[statement], arguments))

    # Memories

    def memory(self, memory_id: str) -> Memory | None:
        return next(self._memories("memory", bytes.fromhex(memory_id)), None)

    def all_memories(self) -> Iterator[Memory]:
        query = "SELECT document FROM memories ORDER BY id"
        return (self.read_memory(it) for (it,) in self._run(query))

    def private_memories(self) -> Iterator[Memory]:
        """No index lists these, but no others are decoded."""
        return (it for it in self._memories("private") if it.private)

    def memories_of(self, aggregate: bytes) -> list[Memory]:
        return [self.read_memory(it) for _, it in self._run(SQL["of_aggregate"], (aggregate,))]

    def live_memory(self, aggregate: bytes) -> Memory | None:
        row = self._run(SQL["live"], (aggregate,)).fetchone()
        return self.read_memory_once(row[0]) if row else None

    def looked_up(self, key: bytes) -> list[Memory]:
        found = [self.read_memory_once(it) for (it,) in self._run(SQL["looked_up"], (key,))]
        return sorted(found, key=attrgetter("memory_id"))

    def keys_in_use(self, keys: Sequence[bytes]) -> list[bytes]:
        """Those of these keys that list any memory, in the order given."""
        used: set[bytes] = set()
        for start in range(0, len(keys), _ROWS_AT_ONCE):
            some = keys[start : start + _ROWS_AT_ONCE]
            query = (
                f"SELECT column1 FROM (VALUES {_values(len(some), 1)})"
                " WHERE EXISTS (SELECT 1 FROM lookups WHERE key = column1)"
            )
            used.update(key for (key,) in self._run(query, some))
        return [it for it in keys if it in used]

    def ranked(self, key: bytes) -> Iterator[Memory]:
        """A key's memories, those that matter most first. Each is read only when it is reached."""
        return self._memories("ranked", key)

    def save(self, memories: Iterable[tuple[bytes, Memory]]) -> None:
        """Write memories, each with its aggregate's key, and bring their indexes in line."""
        self._rows.save(self.connection, memories, self.read_memory_once)

    def replace(self, aggregate: bytes, memories: list[Memory]) -> None:
        """Make these the only memories of an aggregate."""
        kept = {memory.memory_id for memory in memories}
        held = self._run(SQL["of_aggregate"], (aggregate,)).fetchall()
        self._rows.drop(
            self.connection, [it for it in held if self.read_memory(it[1]).memory_id not in kept]
        )
        self.save((aggregate, memory) for memory in memories)

    @cached_property
    def _rows(self) -> MemoryRows:
        from provalume.store.memory_rows import MemoryRows

        return MemoryRows()

    def _memories(self, statement: str, *arguments: object) -> Iterator[Memory]:
        return (self.read_memory(stored) for (stored,) in self._run(SQL[statement], arguments))

    def read_memory_once(self, document: str) -> Memory:
        """As `read_memory`, for one that the transaction may well meet again under another key."""
        decoded = cast("dict[str, Memory]", self.remembered.setdefault("memories", {}))
        if document not in decoded:
            if len(decoded) >= _MOST_DECODED:
                decoded.clear()
            decoded[document] = self.read_memory(document)
        return decoded[document]

    def read_memory(self, document: str) -> Memory:
        return read_document(document, self.project_id)
