"""Asking the indexes whether they list anything, without loading what reads events and memories.

Each function expects the caller's transaction.
"""

from collections.abc import Iterable

from provalume.model.fold_version import FOLD_VERSION
from provalume.model.index_keys import RULES_KEY
from provalume.store.database import Database

_RULES = (
    "SELECT json_extract(body, '$.payload.forbids.command')"
    " FROM links JOIN events USING (n) WHERE key = ?"
)


def has_current_indexes(store: Database) -> bool:
    """False during an upgrade, and when another release has folded the store."""
    row = store.connection.execute("SELECT value FROM meta WHERE name = 'fold'").fetchone()
    return row is not None and row[0] == str(FOLD_VERSION)


def lists_any_memory(store: Database, keys: Iterable[bytes]) -> bool:
    query = "SELECT 1 FROM lookups WHERE key = ? LIMIT 1"
    return any(store.connection.execute(query, (it,)).fetchone() for it in keys)


def ruled_commands(store: Database) -> list[str]:
    """The command of every rule that was ever stated or proposed, whether or not it binds."""
    return [str(it) for (it,) in store.connection.execute(_RULES, (RULES_KEY,)) if it]
