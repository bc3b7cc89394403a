"""What a hook records against during an upgrade: a private fold of the journal's latest events.

Half-built projections lack the newest events, so a conclusion from them could be false. These
lack only the oldest. A failure that they hold is there with all that came after it, so a pass
closes it and names its fix as usual. An older failure stays open until the next pass.
"""

from provalume.journal.projection import fold_between, is_current
from provalume.journal.upgrade import begin_upgrade
from provalume.store import projection_tables
from provalume.store.tables import Store

RECENT_EVENTS = 300


class RecentFold:
    """Temporary tables, which hide the projections of the same names from this connection alone."""

    def __init__(self, store: Store) -> None:
        self._store = store
        store.connection.execute("PRAGMA temp_store = MEMORY")
        # This takes no write lock, so other hooks go on meanwhile.
        with store.reading():
            projection_tables.create(store.connection, projection_tables.RECORDS, temporary=True)
            store.indexes_for_search = False
            self._position = store.last_lamport()
            fold_between(store, store.lamport_behind(RECENT_EVENTS), self._position, heads=False)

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
            for name in projection_tables.RECORDS:
                projection_tables.drop(self._store.connection, name, temporary=True)
        self._store.indexes_for_search = True
