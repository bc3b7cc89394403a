"""Bodies that the ledger lacks because of an erasure that no trusted key stands behind.

A sync never puts one back by itself: the erasure may have been meant, by a teammate whose key is
not yet enrolled. The operator decides, and a later tombstone needs a new decision.
"""

from provalume._project import Project
from provalume.model.events import Event, journal_order
from provalume.store import segments
from provalume.sync.publisher import refuse_secrets
from provalume.sync.tombstones import Tombstones


def blanked_events(project: Project) -> list[Event]:
    """The events that this store holds whole, and that the last sync found blank."""
    store = project.store
    with store.reading():
        blank = {it for held in segments.held_segments(store).values() for it in held.blank}
        if not blank:
            return []
        tombstones = Tombstones(store)
        named = filter(None, map(store.event, filter(tombstones.withholds, blank)))
        whole = [it for it in named if it.body is not None and not tombstones.has_erased(it)]
    return sorted(whole, key=journal_order)


def restore_blanked(project: Project) -> list[Event]:
    """Have the next sync give those bodies back. Raises if one holds a secret."""
    with project.journal.writing():
        events = blanked_events(project)
        refuse_secrets(project, events)
        Tombstones(project.store).overrule(events)
    return events
