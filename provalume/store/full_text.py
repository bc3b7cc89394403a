"""The FTS5 table: a row for each memory. Everything expects the caller's transaction.

A row's id is the start of its memory's place. FTS5 gives matches in the order of their ids, so a
range of ids is a partition, read newest first, in whatever order the rows were written.
"""

import sqlite3
from collections.abc import Iterable, Sequence

from provalume._named_tuple import NamedTuple
from provalume.store.places import id_start, lamport_of
from provalume.text.search.index_terms import TextTerms

# A row id is a partition (8 bits), an age (32) and a tie-break (23), which leaves room to count on.
_AGE_BITS, _TIE_BITS, _ID_BITS = 32, 23, 22
_PARTITION_SHIFT = _AGE_BITS + _TIE_BITS
# No term of a text holds this sign.
_LABEL_MARK = "§"

_MATCHING = "FROM postings WHERE postings MATCH ? AND rowid BETWEEN ? AND ? ORDER BY rowid LIMIT ?"
# FTS5 keeps the columns in this table, as c0, c1 and so on. A join reads them in half its time.
_MATCHING_ROWS = (
    "FROM postings AS p CROSS JOIN postings_content ON id = p.rowid"
    " WHERE postings MATCH ? AND p.rowid BETWEEN ? AND ? ORDER BY p.rowid LIMIT ?"
)
_ROW = "FROM postings WHERE rowid BETWEEN ? AND ? AND place = ? LIMIT 1"
_INSERT = (
    "INSERT INTO postings (rowid, words, forms, headline, length, labels, place, checksum)"
    " VALUES (?, ?, ?, ?, ?, ?, ?, ?)"
)
_COUNT = (
    f"SELECT id >> {_PARTITION_SHIFT}, count(*) FROM (SELECT rowid AS id {_MATCHING})"
    " GROUP BY 1 ORDER BY 1"
)
# All that a row holds, but for the tie-break.
CANONICAL_ROWS = (
    f"SELECT lower(hex(substr(place, 7))), rowid >> {_TIE_BITS}, words, forms, headline, length,"
    " labels, place, checksum FROM postings"
)
# A place, and then the fields of `TextTerms`. A query reads hundreds, so it is left a plain row.
TextRow = tuple[bytes, str, str, str, int]


class Span(NamedTuple):
    """The first and the last of some row ids."""

    low: int
    high: int


def span_of(first_partition: int, last_partition: int) -> Span:
    return Span(first_partition << _PARTITION_SHIFT, ((last_partition + 1) << _PARTITION_SHIFT) - 1)


def span_until(partition: int, lamport: int) -> Span:
    """The rows of a partition whose memories had begun by a Lamport time."""
    return span_of(partition, partition)._replace(low=_first_row(partition, lamport))


def _first_row(partition: int, lamport: int) -> int:
    age = max(0, (1 << _AGE_BITS) - 1 - lamport)
    return ((partition << _AGE_BITS) + age) << _TIE_BITS


def label_token(label: str) -> str:
    """A label may hold any character, and must still be one token."""
    return _LABEL_MARK + label.encode(errors="surrogatepass").hex()


def any_of(tokens: Iterable[str]) -> str:
    """A query for a row with one of these. Several tokens with spaces between are a phrase."""
    strings = ('"' + token.replace('"', '""') + '"' for token in tokens)
    return f"({' OR '.join(f'words : {it}' if ' ' in it else it for it in strings)})"


def all_of(queries: Iterable[str]) -> str:
    return " AND ".join(queries)


def insert(
    connection: sqlite3.Connection,
    place: bytes,
    terms: TextTerms,
    labels: Sequence[str],
    checksum: int,
) -> None:
    row_id = _own_span(place).low
    while connection.execute("SELECT 1 FROM postings WHERE rowid = ?", (row_id,)).fetchall():
        row_id += 1
    tokens = " ".join(map(label_token, labels))
    connection.execute(_INSERT, (row_id, *terms, tokens, place, checksum))


def delete(connection: sqlite3.Connection, place: bytes) -> int:
    """Returns the length of the text that was there, in terms."""
    found = connection.execute(f"SELECT rowid, length {_ROW}", (*_own_span(place), place))
    for row_id, length in found.fetchall():
        connection.execute("DELETE FROM postings WHERE rowid = ?", (row_id,))
        return int(length)
    return 0


def checksum_at(connection: sqlite3.Connection, place: bytes) -> int | None:
    row = connection.execute(f"SELECT checksum {_ROW}", (*_own_span(place), place)).fetchone()
    return row[0] if row else None


def _own_span(place: bytes) -> Span:
    """Where a memory's row is: at the start of this, unless another row was there first."""
    start = _first_row(place[0], lamport_of(place))
    tie = int.from_bytes(id_start(place)) >> (64 - _ID_BITS)
    return Span(start + tie, start + (1 << _TIE_BITS) - 1)


def texts(connection: sqlite3.Connection, query: str, span: Span, most: int = -1) -> list[TextRow]:
    """The place and the terms of each match, newest first."""
    statement = f"SELECT c5, c0, c1, c3, c4 {_MATCHING_ROWS}"
    return connection.execute(statement, (query, *span, most)).fetchall()


def checksums(
    connection: sqlite3.Connection, query: str, span: Span, most: int = -1
) -> dict[bytes, int]:
    """The place of each match, newest first, with the checksum of its text."""
    return dict(connection.execute(f"SELECT c5, c6 {_MATCHING_ROWS}", (query, *span, most)))


def count_by_partition(
    connection: sqlite3.Connection, query: str, span: Span, most: int
) -> dict[int, int]:
    """How the first `most` matches are spread over the partitions, in the partitions' order."""
    return dict(connection.execute(_COUNT, (query, *span, most)))


def narrowed(connection: sqlite3.Connection, query: str, span: Span, most: int) -> Span:
    """The start of a span, as far as its first `most` matches reach."""
    last = f"SELECT rowid {_MATCHING} OFFSET ?"
    row = connection.execute(last, (query, *span, 1, most - 1)).fetchone()
    return Span(span.low, row[0]) if row else span


def purge(connection: sqlite3.Connection) -> None:
    """Index the rows afresh. Until then, the index keeps the terms of rows that were deleted."""
    connection.execute("INSERT INTO postings (postings) VALUES ('rebuild')")


def verify(connection: sqlite3.Connection) -> None:
    """Raises unless the index is that of the rows. It writes nothing, but needs the write lock."""
    connection.execute("INSERT INTO postings (postings) VALUES ('integrity-check')")
