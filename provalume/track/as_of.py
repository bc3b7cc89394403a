"""Memories as they stood at a time or at a commit, folded from only the events until then."""

import math
from collections.abc import Iterable, Sequence
from functools import cached_property

from provalume.git.objects import entries_at
from provalume.git.process import required
from provalume.git.trees import DELETED
from provalume.model.aggregates import VERDICTS, Aggregate, plain_kind
from provalume.model.contexts import Context
from provalume.model.enums import CHECKS, DOUBTS, FACTS, LANDINGS, EventType
from provalume.model.events import Event
from provalume.model.fold import derive
from provalume.model.index_keys import fate_key
from provalume.model.memories import Memory
from provalume.store.tables import Store
from provalume.store.wall_times import Boundary, boundary_at
from provalume.track.viewpoint import Viewpoint

# These speak of one tree. A review or a rejection speaks of the claim, at whatever commit.
_OF_A_TREE = (
    LANDINGS
    | DOUBTS
    | FACTS
    | {EventType.HUMAN_INVALIDATION, EventType.CHECK_REFUTED, EventType.FACT_SUPERSEDED}
)


class PastView:
    """The store as of an earlier time, or at a commit.

    `until` is a wall time in milliseconds, and `at` stands at a commit. Either may be None.
    """

    def __init__(self, store: Store, until: int | None, at: Viewpoint | None) -> None:
        self._store = store
        self._until = until
        self._at = at if at and at.tip else None

    @cached_property
    def _boundary(self) -> Boundary:
        if self._until is None:
            return Boundary(math.inf, self._store.last_lamport())
        return boundary_at(self._store.connection, self._until)

    def last_lamport(self) -> int:
        """No memory that began after this time stood then. Expects the caller's transaction."""
        return self._boundary.last_earlier

    def memories(self, aggregates: Iterable[Aggregate]) -> dict[Aggregate, list[Memory]]:
        """Each aggregate's memories as they stood. Expects the caller's transaction."""
        asked = list(aggregates)
        changed = self._refolded([it for it in asked if self._may_have_changed(it)])
        return {
            it: changed[it] if it in changed else self._store.memories_of(it.key) for it in asked
        }

    def _may_have_changed(self, aggregate: Aggregate) -> bool:
        since = self._boundary.first_later
        later = since < math.inf and self._store.linked_since(aggregate.key, int(since))
        return later or self._at is not None

    def _refolded(self, aggregates: Sequence[Aggregate]) -> dict[Aggregate, list[Memory]]:
        store, until = self._store, math.inf if self._until is None else self._until
        histories = {
            it: [e for e in store.linked_until(it.key, self.last_lamport()) if e.wall_ms <= until]
            for it in aggregates
        }
        if self._at:
            held = self._held(self._at, {it for events in histories.values() for it in events})
            histories = {it: [e for e in events if e in held] for it, events in histories.items()}
        policy = store.policy()
        return {
            aggregate: derive(aggregate, events, policy) for aggregate, events in histories.items()
        }

    def _held(self, at: Viewpoint, events: set[Event]) -> set[Event]:
        """The events that bear on the commit."""
        # A check is evidence from a tree of its own, and travels with that tree as a claim does.
        claims = [
            it for it in events if plain_kind(it) not in VERDICTS or it.event_type in FACTS | CHECKS
        ]
        landings = {it: self._landings_of(it) for it in claims}
        commits = {it for found in landings.values() for it in found}
        at.look_up([*commits, *(event.commit_sha or "" for event in events)])
        blobs = self._blobs(at, claims)

        def holds(event: Event) -> bool:
            if event not in landings:
                return (
                    plain_kind(event) not in _OF_A_TREE or at.holds(event.commit_sha) is not False
                )
            if any(map(at.holds, landings[event])):
                return True
            pairs = (Context.of(event).changed_blobs or {}).items()
            committed = all(blobs.get(path, DELETED) == blob for path, blob in pairs)
            # Evidence that git cannot place is let in, and labelled uncertain.
            return committed and at.holds(event.commit_sha) is not False

        return set(filter(holds, events))

    def _landings_of(self, claim: Event) -> list[str]:
        told = self._store.linked(fate_key(claim.event_id))
        return [it.commit_sha or "" for it in told if it.event_type == EventType.INTEGRATION_LANDED]

    def _blobs(self, at: Viewpoint, claims: Sequence[Event]) -> dict[str, str]:
        """The commit's blob at each path that was uncommitted when some claim was recorded."""
        paths = {path for claim in claims for path in Context.of(claim).changed_blobs or ()}
        entries = required(entries_at(at.git, at.tip, paths)) if at.git and at.tip else {}
        return {path: entry.id for path, entry in entries.items()}
