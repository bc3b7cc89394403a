"""Folding a journal again in short steps, after another release has folded it.

Each step is one transaction, which saves its position in the `fold` setting. So anyone may take the
next step, and a kill loses at most one. Until the last step the setting names no release's rules:
every release takes the projections for stale, and one that folds them itself overwrites it.
"""

import math
import time
from contextlib import suppress

from provalume._named_tuple import NamedTuple
from provalume.model.fold_version import FOLD_VERSION
from provalume.model.policy import Policy
from provalume.store.database import StoreLockedError
from provalume.store.tables import Store

_CLEARING = f"{FOLD_VERSION} clearing"
_ADOPTING = f"{FOLD_VERSION} adopting keys"
_FOLDED_TO = f"{FOLD_VERSION} up to "
# A step holds the write lock for about this long, and the pause lets a waiting writer in.
STEP_SECONDS, _PAUSE_SECONDS = 0.1, 0.01
FIRST_STEP_EVENTS, MOST_STEP_EVENTS = 50, 500
# A journal of no more events than this is folded in one step.
SHORT_JOURNAL = 1_000


class UpgradeProgress(NamedTuple):
    folded: int
    events: int


def mark_stale(store: Store) -> None:
    """Have the journal fold everything again before the caller's transaction commits."""
    store.set("fold", "")


def is_current(store: Store) -> bool:
    return store.fold_setting() == str(FOLD_VERSION)


def upgrade_progress(store: Store) -> UpgradeProgress | None:
    """None if the projections are this release's, and whole. Expects the caller's transaction."""
    if is_current(store):
        return None
    return UpgradeProgress(store.count_until(_position(store) or 0), store.last_row())


def is_short(store: Store) -> bool:
    return store.last_row() <= SHORT_JOURNAL


def begin_upgrade(store: Store) -> None:
    """Have no release trust the projections, and keep the place of an upgrade that is under way."""
    if not _is_folding(store):
        store.set("fold", _CLEARING)


def begin_adoption(store: Store, before: Policy, rows: list[int]) -> None:
    """Begin an upgrade that folds only what these rows bear on, which `before` read otherwise."""
    from provalume.journal.key_adoption import Adoption

    Adoption(before, rows).save(store)
    store.set("fold", _ADOPTING)


def _is_folding(store: Store) -> bool:
    return store.fold_setting() == _ADOPTING or _position(store) is not None


def upgrade_if_stale(store: Store) -> None:
    """For a long-lived reader, beside which another release may have folded the store."""
    with store.snapshot():
        current = is_current(store)
    if not current:
        upgrade(store)


def upgrade(store: Store, until: float = math.inf) -> bool:
    """Take steps until the projections are current, and return whether they are.

    `until` is a time of `time.monotonic`. With one, it also stops when it meets another writer:
    that is a hook that has something to record, and will then carry on from here.
    """
    size, hurried = FIRST_STEP_EVENTS, until < math.inf
    try:
        while time.monotonic() < until:
            with store.writing(wait=0 if hurried else None):
                started, folding = time.monotonic(), _is_folding(store)
                if take_step(store, size):
                    return True
            spent = time.monotonic() - started
            if folding:  # How long a table took to drop says nothing of the pace.
                fitting = int(size * STEP_SECONDS / max(spent, STEP_SECONDS / 4))
                size = max(1, min(fitting, MOST_STEP_EVENTS))
            time.sleep(min(spent, _PAUSE_SECONDS))
    except StoreLockedError:
        if not hurried:
            raise
    return False


def take_step(store: Store, size: int) -> bool:
    """Drop one old table, or fold about `size` events, in the caller's transaction.

    Returns whether the upgrade is over.
    """
    from provalume.journal.key_adoption import Adoption
    from provalume.journal.projection import fold_between, refold

    if is_current(store):
        return True
    if is_short(store):
        refold(store)
        return True
    if store.fold_setting() == _ADOPTING and (adoption := Adoption.load(store)):
        adoption.take_step(store, size)
        if adoption.is_done:
            store.set("fold", str(FOLD_VERSION))
        return adoption.is_done
    position = _position(store)
    if position is None:
        _clear(store)
        return False
    end = store.lamport_ahead(position, size)
    fold_between(store, position, end)
    finished = end >= store.last_lamport()
    store.set("fold", str(FOLD_VERSION) if finished else f"{_FOLDED_TO}{end}")
    return finished


def _clear(store: Store) -> None:
    """The chains' heads stay: no rule changes them, and hooks append to them meanwhile."""
    from provalume.store import projection_tables

    names = (*projection_tables.RECORDS, *projection_tables.SEARCH)
    # Overwriting a large table would outlast a deadline. An erasure rewrites the whole file anyway.
    with store.leaving_freed_pages():
        old = (*names, *projection_tables.RETIRED)
        dropped = any(projection_tables.drop(store.connection, name) for name in old)
    if dropped:
        store.set("fold", _CLEARING)
    else:
        projection_tables.create(store.connection, names)
        store.set("fold", f"{_FOLDED_TO}-1")


def _position(store: Store) -> int | None:
    """The Lamport time up to which this release has folded, in an upgrade that is under way."""
    state = store.setting("fold") or ""
    with suppress(ValueError):
        return int(state.removeprefix(_FOLDED_TO)) if state.startswith(_FOLDED_TO) else None
    return None
