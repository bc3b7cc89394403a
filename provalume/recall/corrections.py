"""Corrections that wait for approval.

A waiting correction is unproved, so it is no flag: it takes nothing from the original's trust, and
does not keep the original out of briefings.
"""

from collections.abc import Iterable

from provalume.model.contents.statements import is_proposal
from provalume.model.contexts import is_capped
from provalume.model.enums import STATEMENTS, rung
from provalume.model.index_keys import corrects_key
from provalume.model.memories import Memory
from provalume.store.tables import Store

CORRECTION_WAITING = "correction waiting"


def awaiting_correction(store: Store, memories: Iterable[Memory]) -> set[str]:
    """The ids of those for which a correction waits. Expects the caller's transaction."""
    return {
        memory.memory_id
        for memory in memories
        if memory.is_current and (memory.memory_type in STATEMENTS or is_proposal(memory.content))
        if any(_waits(it, memory) for it in store.looked_up(corrects_key(memory.memory_id)))
    }


def _waits(correction: Memory, original: Memory) -> bool:
    # Whoever can push must not be able to mark what is proved.
    weightless = is_capped(correction) and rung(original.trust_state) > 1
    return correction.is_current and not correction.supersedes_id and not weightless
