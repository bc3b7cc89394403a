"""Asking the indexes whether they list anything, without loading what reads events and memories.

Each function expects the caller's transaction.
"""

from collections.abc import Iterable, Iterator
from itertools import combinations
from pathlib import PurePath

from provalume.model.fold_version import FOLD_VERSION
from provalume.model.index_keys import RULES_KEY, alternative_key, cited_key, named_key
from provalume.store.database import Database
from provalume.text.search.words import command_words

_RULES = (
    "SELECT json_extract(body, '$.payload.forbids.command')"
    " FROM links JOIN events USING (n) WHERE key = ?"
)


def has_current_indexes(store: Database) -> bool:
    """False during an upgrade, and when another release has folded the store."""
    row = store.connection.execute("SELECT value FROM meta WHERE name = 'fold'").fetchone()
    return row is not None and row[0] == str(FOLD_VERSION)


def names_any(store: Database, line: str, files: Iterable[PurePath]) -> bool:
    """Whether a decision rejected a word of a line, or a statement mentions one of the files."""
    keys = {*map(alternative_key, command_words(line))}
    keys.update(it for file in files for it in _mention_keys(file))
    query = "SELECT 1 FROM lookups WHERE key = ? LIMIT 1"
    return any(store.connection.execute(query, (it,)).fetchone() for it in keys)


def ruled_commands(store: Database) -> list[str]:
    """The command of every rule that was ever stated or proposed, whether or not it binds."""
    return [str(it) for (it,) in store.connection.execute(_RULES, (RULES_KEY,)) if it]


def _mention_keys(file: PurePath) -> Iterator[bytes]:
    """All that `track.mentions` could look up, whichever folder is the top of the worktree."""
    names = file.parts[1:]
    for start, end in combinations(range(len(names) + 1), 2):
        path = "/".join(names[start:end])
        yield from (
            (cited_key(path), named_key(path)) if end == len(names) else [named_key(f"{path}/")]
        )
