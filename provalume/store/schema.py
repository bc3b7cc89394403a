"""The tables, and how a store is brought up to this release's format."""

import sqlite3
from collections.abc import Callable, Iterator

from sqlalchemy import Column, Index, Integer, LargeBinary, MetaData, Table, Text, text
from sqlalchemy.dialects import sqlite
from sqlalchemy.schema import CreateIndex, CreateTable

from provalume.store import projection_tables

DIALECT = sqlite.dialect()
metadata = MetaData()

meta = Table(
    "meta",
    metadata,
    Column("name", Text, primary_key=True),
    Column("value", Text, nullable=False),
    sqlite_with_rowid=False,
)

# The journal. `header` and `body` are the record; the other columns repeat the header for indexes.
events = Table(
    "events",
    metadata,
    Column("n", Integer, primary_key=True),
    Column("id", LargeBinary, nullable=False),
    Column("lamport", Integer, nullable=False),
    Column("kind", Text, nullable=False),
    Column("header", Text, nullable=False),
    Column("body", Text),
    # NULL for this store's own events. See model/policy.py.
    Column("origin", Text),
    Index("events_by_id", "id", unique=True),
    Index("events_by_lamport", "lamport"),
    # The policy is needed to read events, and so must be found before anything has been folded.
    Index("events_of_policy", "origin", "lamport", sqlite_where=text("kind = 'policy.changed'")),
)

# The signed parts of the team's ledger that this store holds, and so can write again.
segments = Table(
    "segments",
    metadata,
    Column("path", Text, primary_key=True),
    Column("manifest", Text, nullable=False),
    # The file as last seen on the remote: its blob id, and the shared events that had no body.
    Column("blob", Text, nullable=False),
    Column("blank", Text, nullable=False),
)

# The remaining tables are projections: `rebuild` empties them and folds the journal again.
heads = Table(
    "heads",
    metadata,
    Column("writer", Text, primary_key=True),
    Column("seq", Integer, nullable=False),
    Column("id", LargeBinary, nullable=False),
    sqlite_with_rowid=False,
)

links = Table(
    "links",
    metadata,
    Column("key", LargeBinary, primary_key=True),
    Column("lamport", Integer, primary_key=True),
    Column("n", Integer, primary_key=True),
    Column("note", LargeBinary),
    sqlite_with_rowid=False,
)

memories = Table(
    "memories",
    metadata,
    Column("m", Integer, primary_key=True),
    Column("id", LargeBinary, nullable=False),
    Column("subject", LargeBinary, nullable=False),
    Column("type", Text, nullable=False),
    Column("trust", Text, nullable=False),
    Column("document", Text, nullable=False),
    Index("memories_by_id", "id", unique=True),
    Index("memories_by_subject", "subject", "trust"),
)

lookups = Table(
    "lookups",
    metadata,
    Column("key", LargeBinary, primary_key=True),
    Column("rank", Integer, primary_key=True),
    Column("m", Integer, primary_key=True),
    sqlite_with_rowid=False,
)

# The search index. Its terms are ours, so FTS5 only has to split them at spaces. It keeps its rows,
# from which a match is weighed. See full_text.py.
postings = text(
    "CREATE VIRTUAL TABLE postings USING fts5(\n"
    "\twords, forms, labels, headline UNINDEXED, length UNINDEXED, place UNINDEXED,\n"
    "\tchecksum UNINDEXED, tokenize = ascii, columnsize = 0\n)"
)

# How many memories in each partition have a label, and the length of their texts together.
vocabulary = Table(
    "vocabulary",
    metadata,
    Column("label", Text, primary_key=True),
    Column("partition", Integer, primary_key=True),
    Column("memories", Integer, nullable=False),
    Column("length", Integer, nullable=False),
    sqlite_with_rowid=False,
)

# The one table of the file of embeddings. See vector_file.py.
vectors = Table(
    "vectors",
    MetaData(),
    Column("id", LargeBinary, primary_key=True),
    Column("checksum", Integer, nullable=False),
    Column("model", Text, nullable=False),
    Column("vector", LargeBinary, nullable=False),
)

_REFUSE = "BEGIN SELECT RAISE(ABORT, 'the journal is append-only'); END"
_TRIGGERS = (
    f"CREATE TRIGGER events_refuse_delete BEFORE DELETE ON events {_REFUSE}",
    # A body may be erased, or arrive after its header, and an origin may be learned later.
    "CREATE TRIGGER events_refuse_update BEFORE UPDATE ON events WHEN NEW.body != OLD.body"
    " OR (NEW.n, NEW.id, NEW.lamport, NEW.kind, NEW.header)"
    f" IS NOT (OLD.n, OLD.id, OLD.lamport, OLD.kind, OLD.header) {_REFUSE}",
    # INSERT OR REPLACE deletes without firing the delete trigger.
    "CREATE TRIGGER events_refuse_replace BEFORE INSERT ON events"
    f" WHEN EXISTS (SELECT 1 FROM events WHERE id = NEW.id OR n = NEW.n) {_REFUSE}",
)


Migration = Callable[[sqlite3.Connection], None]

# From each format to the next. A step never rewrites an event's bytes, and needs no care for the
# projections: raising FOLD_VERSION makes those again.
MIGRATIONS: dict[int, Migration] = {}


def create_vectors(connection: sqlite3.Connection) -> None:
    connection.execute(str(CreateTable(vectors, if_not_exists=True).compile(dialect=DIALECT)))


def projection_statements() -> str:
    """The text of `projections.sql`."""
    tables = (meta, events, segments, heads, links, memories, lookups, vocabulary)
    sections = {it.name: ";\n".join(map(str.strip, _definitions(it))) for it in tables}
    sections["events"] = ";\n".join((sections["events"], *_TRIGGERS))
    sections["postings"] = str(postings.compile(dialect=DIALECT))
    lines = ["-- Written from schema.py by `python -m provalume.store.schema`."]
    for name, statements in sections.items():
        lines += ["", f"-- table {name}", *map(str.rstrip, f"{statements};".splitlines())]
    return "\n".join(lines).expandtabs(4) + "\n"


def _definitions(*tables: Table) -> Iterator[str]:
    for table in tables:
        yield str(CreateTable(table).compile(dialect=DIALECT))
        for index in sorted(table.indexes, key=lambda index: str(index.name)):
            yield str(CreateIndex(index).compile(dialect=DIALECT))


if __name__ == "__main__":
    projection_tables.STATEMENTS.write_text(projection_statements(), encoding="utf-8")
