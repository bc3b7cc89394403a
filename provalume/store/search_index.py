"""The projections that serve `recall`. Each function expects the caller's transaction."""

import sqlite3
from collections.abc import Iterator
from typing import Any

from provalume.memory.memories import Memory
from provalume.memory.search_terms import search_text

# The fold writes to `search` itself: with trusted_schema off, SQLite 3.40 refuses FTS5 in triggers.
_SEARCH = "CREATE VIRTUAL TABLE search USING fts5(terms, content='', tokenize='porter ascii')"
_ADD = "INSERT INTO search (rowid, terms) VALUES (?, ?)"
_DROP = "INSERT INTO search (search, rowid, terms) VALUES ('delete', ?, ?)"

# Each without its row numbers, and starting with the id of the memory that a row is about.
CANONICAL = {
    "search": "SELECT lower(hex(id)), terms FROM (SELECT doc, group_concat(term || ':' || offset)"
    " AS terms FROM (SELECT * FROM temp.search_terms ORDER BY doc, offset) GROUP BY doc)"
    " LEFT JOIN memories ON m = doc",
    "search sizes": "SELECT lower(hex(memories.id)), hex(sz) FROM search_docsize"
    " LEFT JOIN memories ON m = search_docsize.id",
    "search settings": "SELECT '', k, v FROM search_config WHERE k != 'version'"
    " UNION ALL SELECT '', 'totals', hex(block) FROM search_data WHERE id = 1 AND EXISTS"
    " (SELECT 1 FROM memories)",
}


def reset(connection: sqlite3.Connection) -> None:
    connection.execute("DROP TABLE IF EXISTS search")
    connection.execute(_SEARCH)


def update(connection: sqlite3.Connection, m: int, old: Memory | None, new: Memory | None) -> None:
    """Follow a change to the memory in row `m`."""
    # The index keeps no text, so removing an entry takes the terms that it was made from.
    old_terms, new_terms = (search_text(it) if it else None for it in (old, new))
    if old_terms != new_terms:
        if old_terms is not None:
            connection.execute(_DROP, (m, old_terms))
        if new_terms is not None:
            connection.execute(_ADD, (m, new_terms))


def canonical_rows(connection: sqlite3.Connection, name: str) -> Iterator[tuple[Any, ...]]:
    run = connection.execute
    run("CREATE VIRTUAL TABLE temp.search_terms USING fts5vocab(main, search, instance)")
    try:
        yield from run(CANONICAL[name])
    finally:
        run("DROP TABLE temp.search_terms")


def check(connection: sqlite3.Connection) -> None:
    """Raises if the index's own structure is broken. FTS5 spells this check as a write."""
    connection.execute("INSERT INTO search (search) VALUES ('integrity-check')")
