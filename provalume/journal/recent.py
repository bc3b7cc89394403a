"""What a hook records against during an upgrade: a private fold of the journal's latest events.

Half-built projections lack the newest events, so a conclusion from them could be false. These
lack only the oldest. A failure that they hold is there with all that came after it, so a pass
closes it and names its fix as usual. An older failure stays open until the next pass.
"""

import math
import time

from provalume.journal.projection import fold_between, is_current
from provalume.journal.upgrade import begin_upgrade
from provalume.store import projection_tables
from provalume.store.tables import Store

RECENT_EVENTS = 300
# Where those take longer than this, make do with a few: the record matters more than its fix.
MOST_SECONDS, FEW_EVENTS = 0.4, 20


class RecentFold:
    """Temporary tables, which hide the projections of the same names from this connection alone."""

    def __init__(self, store: Store) -> None:
        self._store = store
        store.connection.execute("PRAGMA temp_store = MEMORY")
        # This takes no write lock, so other hooks go on meanwhile.
        with store.reading():
            store.indexes_for_search = False
            self._position = store.last_lamport()
            if not self._fold_last(RECENT_EVENTS, time.monotonic() + MOST_SECONDS):
                self._drop_tables()
                self._fold_last(FEW_EVENTS, math.inf)

    def _fold_last(self, count: int, deadline: float) -> bool:
        """False if the time ran out first."""
        store = self._store
        projection_tables.create(store.connection, projection_tables.RECORDS, temporary=True)
        folded = store.lamport_behind(count)
        while folded < self._position and time.monotonic() < deadline:
            start, folded = folded, store.lamport_ahead(folded, FEW_EVENTS)
            fold_between(store, start, folded, heads=False)
        return folded >= self._position

    def catch_up(self) -> bool:
        """Call at the start of a write. False if the upgrade is over, so this fold is of no use."""
        if is_current(self._store):
            return False
        begin_upgrade(self._store)
        fold_between(self._store, self._position, self._store.last_lamport(), heads=False)
        return True

    def note_appended(self) -> None:
        """Call at the end of a write, whose own events have been folded as they were appended."""
        self._position = self._store.last_lamport()

    def close(self) -> None:
        with self._store.reading():
            self._drop_tables()
        self._store.indexes_for_search = True

    def _drop_tables(self) -> None:
        for name in projection_tables.RECORDS:
            projection_tables.drop(self._store.connection, name, temporary=True)
