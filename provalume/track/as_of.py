"""Memories as they stood at a time or at a commit, folded from only the events until then."""

from collections.abc import Iterable, Sequence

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

    def last_lamport(self) -> int:
        """No memory that began after this time stood then. Expects the caller's transaction."""
        store, until = self._store, self._until
        return store.last_lamport() if until is None else store.last_lamport_until(until)

    def memories(self, aggregates: Iterable[Aggregate]) -> dict[Aggregate, list[Memory]]:
        """Each aggregate's memories as they stood. Expects the caller's transaction."""
        store, until = self._store, self._until
        histories = {
            aggregate: [
                it for it in store.linked(aggregate.key) if until is None or it.wall_ms <= until
            ]
            for aggregate in aggregates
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
