"""Looking at a store from outside the normal paths: copies, raw rows and comparisons."""

import marshal
import sqlite3
from collections import defaultdict
from collections.abc import Iterator
from contextlib import closing, suppress
from operator import methodcaller
from typing import Any, Literal

from blake3 import blake3

from provalume.model.enums import STATEMENTS
from provalume.model.events import Event
from provalume.model.memories import Memory
from provalume.store import full_text, projection_tables
from provalume.store.tables import Store

# Each projection without its row numbers, which depend on the order of arrival. A row that points
# at nothing still shows.
_CANONICAL = {
    "memories": "SELECT lower(hex(id)), hex(subject), type, trust, document FROM memories",
    "heads": "SELECT lower(hex(id)), writer, seq FROM heads",
    "links": "SELECT lower(hex(id)), key, links.lamport, note FROM links"
    " LEFT JOIN events USING (n)",
    "lookups": "SELECT lower(hex(id)), key, rank FROM lookups LEFT JOIN memories USING (m)",
    "postings": full_text.CANONICAL_ROWS,
    "vocabulary": "SELECT '', label, partition, memories, length FROM vocabulary",
}
_ID_START = 4
_SCHEMA = "SELECT type, name, sql FROM sqlite_master WHERE name NOT LIKE 'sqlite\\_%' ESCAPE '\\'"


def private_copy(store: Store) -> Store:
    """One snapshot of a store, in a temporary file that SQLite deletes when it is closed."""
    copy = Store(None, spill=True)
    try:
        with store.reading():
            store.setting("fold")  # Starts the snapshot.
            store.connection.backup(copy.connection)
    except BaseException:
        copy.close()
        raise
    # The whole file is about to be thrown away, so its freed pages need no overwriting.
    copy.connection.executescript("PRAGMA secure_delete = 0; PRAGMA cache_size = -64000")
    # A damaged text must be reported as one event's fault, and not stop the audit.
    copy.connection.text_factory = methodcaller("decode", "utf-8", "replace")
    return copy


def dump(store: Store) -> dict[str, list[Any]]:
    """Every projection in a form that the same events always give, in whatever order they came."""
    with store.reading():
        return {name: sorted(store.connection.execute(it)) for name, it in _CANONICAL.items()}


Fingerprints = dict[str, dict[str, int] | None]


def fingerprints(store: Store) -> Fingerprints:
    """For each projection, sums of its rows' hashes by the start of their ids. None if unreadable.

    A sum does not depend on order, and there are few enough sums to hold at any size. It
    expects a write transaction.
    """
    found: Fingerprints = {}
    for name, query in _CANONICAL.items():
        sums: dict[str, int] = defaultdict(int)
        try:
            if name == "links":
                found[name] = {
                    "": _in_stored_order(store, "SELECT * FROM links ORDER BY key, lamport, n")
                }
                continue
            if name == "postings":
                full_text.verify(store.connection)
            for row in store.connection.execute(query):
                sums[row[0][:_ID_START]] += int.from_bytes(blake3(marshal.dumps(row, 2)).digest(16))
            found[name] = sums
        except sqlite3.DatabaseError:
            found[name] = None
    return found


def _in_stored_order(store: Store, query: str) -> int:
    """One hash of many rows. A replay keeps the events' row numbers, so links need no joining."""
    rows, hasher = store.connection.execute(query), blake3()
    while batch := rows.fetchmany(256):
        hasher.update(marshal.dumps(batch, 2))  # Later versions depend on reference counts.
    return int.from_bytes(hasher.digest(16))


def differences(before: Fingerprints, after: Fingerprints) -> Iterator[tuple[str, str]]:
    """Each projection that changed, with the start of an id in a row that did."""
    for name, was in before.items():
        if was != (now := after[name]):
            changed = (was.items() ^ now.items()) if was is not None and now is not None else ()
            yield name, min((start for start, _ in changed), default="")


def shortened_chain(store: Store) -> str | None:
    """A writer whose recorded head is further on than its events go."""
    last = "SELECT writer FROM heads WHERE NOT EXISTS (SELECT 1 FROM events WHERE id = heads.id)"
    # A head that is merely wrong shows in the replay, and `rebuild` mends it.
    fewer = " AND seq > (SELECT count(*) FROM events WHERE substr(header, 3, 16) = writer)"
    with suppress(sqlite3.OperationalError):
        if row := store.connection.execute(last + fewer).fetchone():
            return str(row[0])[:16]
    return None


def raw_events(store: Store) -> Iterator[tuple[Any, ...]]:
    """Id, Lamport time, kind, header, body and origin as stored, in journal order."""
    return store.connection.execute(
        "SELECT id, lamport, kind, header, body, origin FROM events ORDER BY lamport, header"
    )


def numbered_events(store: Store) -> sqlite3.Cursor:
    """Row number, header, body and origin as stored, in journal order."""
    return store.connection.execute(
        "SELECT n, header, body, origin FROM events ORDER BY lamport, header"
    )


def count_events(store: Store) -> int:
    return int(store.connection.execute("SELECT count(*) FROM events").fetchone()[0])


def count_memories(store: Store, by: Literal["type", "trust"]) -> dict[str, int]:
    return dict(store.connection.execute(f"SELECT {by}, count(*) FROM memories GROUP BY 1"))


def count_refusals(store: Store) -> int:
    """The verdicts that memories have refused. A document leaves the key out while it is 0."""
    query = (
        "SELECT total(json_extract(document, '$.refusals')) FROM memories"
        """ WHERE instr(document, '"refusals":')"""
    )
    return int(store.connection.execute(query).fetchone()[0])


def statements(store: Store) -> Iterator[Memory]:
    """The facts and decisions, in any state."""
    query = "SELECT document FROM memories WHERE type IN (?, ?)"
    return (store.read_memory(it) for (it,) in store.connection.execute(query, STATEMENTS))


def private_events(store: Store) -> Iterator[Event]:
    """This store's own drafts and bookkeeping."""
    rows = store.connection.execute(
        "SELECT header, body, origin FROM events"
        " WHERE origin IS NULL AND instr(header, ' private ')"
    )
    return (store.read_event(*stored) for stored in rows)


def schema_differences(store: Store) -> list[tuple[str, str]]:
    """The type and name of each table, index or trigger that is missing, altered or foreign."""
    expected, found = _expected(), _objects(store.connection)
    return [it for it in sorted({*expected, *found}) if not _alike(it, expected, found)]


def restore_schema(store: Store) -> list[str]:
    """Restore the journal's triggers and indexes, and drop foreign ones. Returns the names."""
    expected = _expected()
    wrong = [it for it in schema_differences(store) if it[0] in ("trigger", "index")]
    for kind, name in wrong:
        quoted = name.replace('"', '""')
        store.connection.execute(f'DROP {kind} IF EXISTS "{quoted}"')
        if name.startswith("events_") and (kind, name) in expected:
            store.connection.execute(expected[kind, name])
    return [name for _, name in wrong]


_Objects = dict[tuple[str, str], str]


def _expected() -> _Objects:
    with closing(sqlite3.connect(":memory:")) as model:
        projection_tables.create_store(model)
        return _objects(model)


def _objects(connection: sqlite3.Connection) -> _Objects:
    return {(kind, name): sql for kind, name, sql in connection.execute(_SCHEMA)}


def _alike(item: tuple[str, str], expected: _Objects, found: _Objects) -> bool:
    if item not in expected or item not in found:
        return False
    # SQLAlchemy's white space differs between its versions.
    return "".join(expected[item].split()) == "".join(found[item].split())


def damage(store: Store) -> str | None:
    """SQLite's first complaint about the file."""
    found = str(store.pragma("integrity_check(1)"))
    return None if found == "ok" else " ".join(found.split())
