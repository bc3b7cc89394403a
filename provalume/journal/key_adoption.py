"""Following a change of trusted keys in short steps, when a hook has no time to do it at once.

The events that the keys signed are listed anew, then those that name them, and then their
aggregates are derived again. To any other reader it is an upgrade. Everything expects the caller's
transaction.
"""

import json
from contextlib import suppress
from dataclasses import dataclass, field

from provalume.journal.partial_refold import placements, relist, with_judgements
from provalume.journal.projection import settle
from provalume.model.aggregates import Aggregate
from provalume.model.enums import MemoryType
from provalume.model.policy import Policy, read_policy
from provalume.store.tables import Store

_SETTING = "fold.adoption"
# Each step loads and saves all that is left, which smaller steps would not repay.
_FEWEST_READS = 200


@dataclass
class Adoption:
    """What is left to do."""

    # The policy under which the events at the rows are still listed.
    before: Policy
    signed: list[int]
    judgements: list[int] = field(default_factory=list)
    unsettled: set[Aggregate] = field(default_factory=set)

    @classmethod
    def load(cls, store: Store) -> "Adoption | None":
        with suppress(ValueError, TypeError, AttributeError):
            before, signed, judgements, unsettled = json.loads(store.setting(_SETTING) or "")
            aggregates = {
                Aggregate(MemoryType(kind), bytes.fromhex(key), tally)
                for kind, key, tally in unsettled
            }
            return cls(read_policy(before), list(signed), list(judgements), aggregates)
        return None

    @property
    def is_done(self) -> bool:
        return not (self.signed or self.judgements or self.unsettled)

    def save(self, store: Store) -> None:
        unsettled = [(it.memory_type, it.key.hex(), it.tally) for it in self.unsettled]
        left = [self.before.payload(), self.signed, self.judgements, unsettled]
        store.set(_SETTING, "" if self.is_done else json.dumps(left))

    def take_step(self, store: Store, size: int) -> None:
        """Read about `size` events, and save what is left."""
        size = max(size, _FEWEST_READS)
        if self.signed:
            rows = _take(store, self.signed, size)
            with store.under_policy(self.before):
                naming = with_judgements(store, rows) - rows
            # One landing may name hundreds of these events, and is listed anew only once.
            self.judgements = list(naming.union(self.judgements).difference(self.signed))
            self._relist(store, rows)
        elif self.judgements:
            self._relist(store, _take(store, self.judgements, size))
        else:
            while self.unsettled and size > 0:
                aggregate = self.unsettled.pop()
                size -= 1 + store.count_linked(aggregate.key)
                settle(store, [aggregate])
        self.save(store)

    def _relist(self, store: Store, rows: set[int]) -> None:
        with store.under_policy(self.before):
            old = placements(store, rows)
        self.unsettled |= relist(store, old, placements(store, rows))


def _take(store: Store, rows: list[int], reads: int) -> set[int]:
    """Remove rows from the end, until their events and those that they name are so many."""
    taken = set()
    while rows and reads > 0:
        taken.add(n := rows.pop())
        reads -= 1 + len(store.event_at(n).targets)
    return taken
