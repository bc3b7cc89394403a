"""Creating and dropping the tables that the fold fills. It expects the caller's transaction.

`schema.py` defines them. Loading SQLAlchemy would take much of a hook's deadline, so the statements
that it compiles are kept in `projections.sql`. So are the journal's, for a new store.
"""

import sqlite3
from collections.abc import Iterable
from pathlib import Path

STATEMENTS = Path(__file__).with_name("projections.sql")

JOURNAL = ("meta", "events", "segments")
# An earlier release that folds the store again drops these names alone. A table with a new name
# would be left behind, with erased text in it.
HEADS = ("heads",)
RECORDS = ("links", "memories", "lookups")
SEARCH = ("postings", "vocabulary")
# Earlier releases fill this one, and make it again when they fold the store.
RETIRED = ("leaders",)


def create_store(connection: sqlite3.Connection) -> None:
    """Create every table in an empty database."""
    create(connection, (*JOURNAL, *HEADS, *RECORDS, *SEARCH))


def reset(connection: sqlite3.Connection) -> None:
    """Replace the projections with empty ones, whatever shape or state they were in."""
    names = (*HEADS, *RECORDS, *SEARCH)
    for name in (*names, *RETIRED):
        drop(connection, name)
    create(connection, names)


def create(connection: sqlite3.Connection, names: Iterable[str]) -> None:
    sections = STATEMENTS.read_text(encoding="utf-8").split("\n-- table ")[1:]
    definitions = dict(section.split("\n", 1) for section in sections)
    for name in names:
        for statement in definitions[name].rstrip(";\n").split(";\n"):
            connection.execute(statement)


def drop(connection: sqlite3.Connection, name: str) -> bool:
    """Drop a table, and return whether there was one."""
    listed = "SELECT 1 FROM sqlite_master WHERE type = 'table' AND name = ?"
    existed = bool(connection.execute(listed, (name,)).fetchall())
    try:
        connection.execute(f"DROP TABLE IF EXISTS {name}")
    except sqlite3.DatabaseError:
        if name != "postings":
            raise
        _blank_full_text(connection, name)
        connection.execute(f"DROP TABLE {name}")
    return existed


def _blank_full_text(connection: sqlite3.Connection, name: str) -> None:
    """FTS5 drops only a table that it can open, so give a damaged one the parts of an empty one."""
    connection.execute("CREATE VIRTUAL TABLE temp.blank USING fts5(text)")
    for part, columns in (("config", "k, v"), ("data", "id INTEGER PRIMARY KEY, block")):
        connection.execute(f"DROP TABLE IF EXISTS {name}_{part}")
        connection.execute(f"CREATE TABLE {name}_{part} ({columns})")
        connection.execute(f"INSERT INTO {name}_{part} SELECT * FROM temp.blank_{part}")
    connection.execute("DROP TABLE temp.blank")
