"""Where a wall time falls in the journal, found without reading every header.

Wall time orders nothing: an import or a teammate's event may be older than all before it. So a
setting holds the range of both clocks for each block of rows. Headers never change, and rows that
it does not cover are read. Everything expects the caller's transaction.
"""

import json
import math
import sqlite3
from collections.abc import Iterator
from contextlib import suppress

from provalume._named_tuple import NamedTuple
from provalume.model.events import wall_ms_in

BLOCK_ROWS = 1_000
# A journal from an earlier release is covered over several writes, so that none takes long.
_MOST_BLOCKS_AT_ONCE = 25
_SETTING = "wall_times"


class Boundary(NamedTuple):
    """Two Lamport times, between which the events lie on either side of a wall time."""

    # No event before this is later than the wall time. It is infinite if none at all is.
    first_later: float
    # Every event after this is later. It is -1 if all are.
    last_earlier: int


class _Block(NamedTuple):
    earliest_ms: int
    latest_ms: int
    first_lamport: int
    last_lamport: int


def boundary_at(connection: sqlite3.Connection, wall_ms: int) -> Boundary:
    blocks = _saved_blocks(connection)
    later = [it.first_lamport for it in blocks if it.earliest_ms > wall_ms]
    earlier = [it.last_lamport for it in blocks if it.latest_ms <= wall_ms]
    mixed = [at for at, it in enumerate(blocks) if it.earliest_ms <= wall_ms < it.latest_ms]
    for first, count in [*((at, 1) for at in mixed), (len(blocks), 1 << 40)]:
        for wall, lamport in _times(connection, first, count):
            (later if wall > wall_ms else earlier).append(lamport)
    return Boundary(min(later, default=math.inf), max(earlier, default=-1))


def cover(connection: sqlite3.Connection, last_row: int) -> None:
    """Add the blocks that are full by this row."""
    blocks = _saved_blocks(connection)
    # A damaged header is for an audit to report, and must not fail the caller's write.
    with suppress(ValueError, LookupError, TypeError):
        for at in range(len(blocks), last_row // BLOCK_ROWS)[:_MOST_BLOCKS_AT_ONCE]:
            walls, lamports = zip(*_times(connection, at, 1), strict=True)
            blocks.append(_Block(min(walls), max(walls), min(lamports), max(lamports)))
    saved = json.dumps([_last_id(connection, len(blocks)), blocks], separators=(",", ":"))
    connection.execute("INSERT OR REPLACE INTO meta VALUES (?, ?)", (_SETTING, saved))


def _saved_blocks(connection: sqlite3.Connection) -> list[_Block]:
    """Nothing, unless they are of these very rows. A recovery may have numbered them afresh."""
    row = connection.execute("SELECT value FROM meta WHERE name = ?", (_SETTING,)).fetchone()
    with suppress(ValueError, TypeError):
        last_id, blocks = json.loads(row[0])
        if last_id == _last_id(connection, len(blocks)):
            return [_Block(*map(int, it)) for it in blocks]
    return []


def _last_id(connection: sqlite3.Connection, blocks: int) -> str:
    query = "SELECT hex(id) FROM events WHERE n = ?"
    return str((connection.execute(query, (blocks * BLOCK_ROWS,)).fetchone() or [""])[0])


def _times(connection: sqlite3.Connection, first: int, count: int) -> Iterator[tuple[int, int]]:
    """The wall time and the Lamport time of each event in some blocks."""
    query = "SELECT header, lamport FROM events WHERE n > ? AND n <= ?"
    rows = connection.execute(query, (first * BLOCK_ROWS, (first + count) * BLOCK_ROWS))
    return ((wall_ms_in(header), lamport) for header, lamport in rows)
