"""A watch is one change that a scan follows, with the claims that it carries.

It is a private `change.noted` event, indexed by its paths, so that a new commit finds the changes
that it might bring or undo without looking at any other.
"""

import math
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial

from provalume._named_tuple import NamedTuple
from provalume._project import Project
from provalume.git.history import TrunkHistory
from provalume.journal.admission import PendingEvent
from provalume.model.aggregates import claim_type
from provalume.model.enums import CHECKS, LANDINGS, PASSES, EventType, Source
from provalume.model.events import Event
from provalume.model.index_keys import fate_key
from provalume.model.payloads.landings import RenamingPayload, WatchPayload, in_branch_order
from provalume.model.rules import NEVER_INTEGRATED
from provalume.store.tables import Store
from provalume.track.changes import Change, Tested, measure, read_change, tested_on
from provalume.track.presence import Inspector

MOST_CLAIMS = 500
# A batch is followed before the next is read, so these bound what waits behind older work.
_EVENTS_FOR_A_TREE, _FEWEST_EVENTS = 8, 200


@dataclass(frozen=True)
class Watch:
    id: str
    lamport: int
    change: Change
    claims: tuple[str, ...]
    private: bool
    # Paths that its files have been moved to since.
    renamed: frozenset[str]
    # What has been journalled of it, in the order of the branch's history.
    fate: tuple[Event, ...]

    @property
    def landing(self) -> Event | None:
        """Its last landing or revert."""
        return next((it for it in reversed(self.fate) if it.event_type in LANDINGS), None)


def load(store: Store, noted: Iterable[Event]) -> list[Watch]:
    """The watches that these events began, in their order."""
    return [watch for it in noted if (watch := _read(store, it, ()))]


def listed(
    store: Store,
    keys: Iterable[bytes],
    *,
    until: float = math.inf,
    before: int | None = None,
    claims: set[str] | None = None,
) -> Iterator[Watch]:
    """The watches on these lists, newest first. Each is read only when it is reached.

    All are older than the Lamport time `before`, and carry one of the `claims` if any are given.
    One that is newer than `until` counts only if it is listed for a file that has moved.
    """
    renamed: dict[str, set[str]] = defaultdict(set)
    times: set[tuple[int, int]] = set()
    with store.reading():
        for key in keys:
            own = [it for it in store.times_on(key) if it[0] <= until]
            if own and claims is not None:
                carrying = {n for n, named in store.targets_on(key) if claims & named}
                own = [it for it in own if it[1] in carrying]
            times.update(own)
            # A later event adds new paths to an earlier one.
            for said in map(RenamingPayload.of, store.linked_having(key, '"renamed"')):
                renamed[said.watch].update(said.renamed)
        for first in filter(None, map(store.event, filter(None, renamed))):
            if claims is None or claims.intersection(first.targets):
                times.add((first.lamport, store.row_of(first)))
    for lamport, n in sorted(times, reverse=True):
        if before is None or lamport < before:
            with store.reading():
                event = store.event_at(n)
            if watch := _read(store, event, renamed.get(event.event_id, ())):
                yield watch


def _read(store: Store, noted: Event, renamed: Iterable[str]) -> Watch | None:
    change = None if RenamingPayload.of(noted).watch else read_change(noted)
    if change is None:
        return None
    with store.reading():
        fate = tuple(in_branch_order(list(store.linked(fate_key(noted.event_id)))))
    paths, private = frozenset(renamed), WatchPayload.of(noted).drafts
    return Watch(noted.event_id, noted.lamport, change, noted.targets, private, paths, fate)


def can_land(event: Event) -> bool:
    """Whether scans follow an event: a fact, a decision, a procedure, a fix or a check."""
    # Another program did not record what was uncommitted, so the tree that it saw is unknown.
    if "imported_from" in event.context:
        return False
    if event.event_type in CHECKS:
        # One that ran on a commit of the integration branch is placed by that commit alone.
        return bool(event.context.get("changes")) or event.commit_sha != event.base_commit
    if event.event_type in PASSES and event.targets:
        return True
    # An operator's decision stands on their authority, whatever becomes of the tree around it.
    decided = event.event_type == EventType.HUMAN_DECISION and event.source is Source.HUMAN
    return claim_type(event) not in (None, *NEVER_INTEGRATED) and not decided


class Batch(NamedTuple):
    """The watches for the claims in some stretches of rows, oldest first."""

    # Each as (after, until).
    stretches: Sequence[tuple[int, int]]
    watches: list[PendingEvent]
    # This store's claims whose trees cannot be followed.
    unfollowable: list[str]


class WatchBuilder:
    """Turns new claims into watches. The trees of a batch share their git calls."""

    def __init__(
        self, project: Project, inspector: Inspector, history: TrunkHistory, trunk: str
    ) -> None:
        self._project, self._history, self._trunk = project, history, trunk
        self._trees, self._rounds = inspector.trees, inspector.rounds
        self._changes: dict[Tested, Change | None] = {}

    def newest_batch(self, gaps: Sequence[tuple[int, int]], most_trees: int) -> Batch:
        """The watches for the last few trees in some stretches of rows, which come newest first."""
        store, room = self._project.store, max(_FEWEST_EVENTS, most_trees * _EVENTS_FOR_A_TREE)
        claims: list[Event] = []
        trees: set[Tested] = set()
        unread = 0
        with store.reading():
            rows = (row for gap in gaps for row in store.newest_arrivals(*gap))
            for count, (n, event) in enumerate(rows):
                tested = tested_on(event) if can_land(event) else None
                trees.update([tested] if tested else [])
                if count == room or len(trees) > most_trees:
                    unread = n
                    break
                claims += [event] if tested else []
        stretches = [(max(after, unread), until) for after, until in gaps if until > unread]
        return self.batch(stretches, claims[::-1])

    def batch(self, stretches: Sequence[tuple[int, int]], claims: Sequence[Event]) -> Batch:
        """The watches for all the claims that these stretches hold."""
        groups: dict[tuple[Tested, bool], list[Event]] = defaultdict(list)
        for claim in claims:
            if tested := tested_on(claim):
                groups[tested, claim.private].append(claim)
        self._measure([it for it, _ in groups if not it.partial and it not in self._changes])
        batch = Batch(stretches, [], [])
        for (tested, private), members in groups.items():
            if change := self._changes.get(tested):
                batch.watches.extend(_watches_of(change, members, private=private))
            else:
                # A teammate's commit may just not have been fetched. Their own scan follows it.
                batch.unfollowable.extend(it.event_id for it in members if it.is_own)
        return batch

    def _measure(self, trees: Sequence[Tested]) -> None:
        ids = self._trees.commits.get(it.commit for it in trees if it.commit)
        unbased = (ids[it.commit] for it in trees if it.commit and it.base in (None, it.commit))
        self._history.expect(filter(None, unbased))
        based = [self._based(it, ids[it.commit]) if it.commit else it for it in trees]
        changes = self._rounds.each(partial(measure, self._trees, self._project.guard), based)
        self._changes.update(zip(trees, changes, strict=True))

    def _based(self, tested: Tested, commit: str | None) -> Tested:
        """The same tree, with the commit at which it left the integration branch.

        `commit` is its commit's full id, or None if this clone lacks it.
        """
        if commit is None or tested.base not in (None, commit):
            return tested._replace(commit=commit or tested.commit)
        entry = self._history.entry_of(commit)
        base: str | None = commit
        if entry is None:
            base = tested.base or self._history.base_of(commit)
        elif entry.id != commit:
            # Being an ancestor is not enough: `merge -s ours` takes a commit and drops its work.
            base = self._history.base_of(commit)
        elif tested.base is None and tested.branch not in (None, self._trunk) and entry.parents:
            # A branch's commit that has been fast-forwarded carried at least its own change.
            base = entry.parents[0]
        return tested._replace(commit=commit, base=base)


def _watches_of(change: Change, claims: list[Event], *, private: bool) -> Iterator[PendingEvent]:
    payload = change.payload(drafts=private).stored()
    for start in range(0, len(claims), MOST_CLAIMS):
        named = tuple(it.event_id for it in claims[start : start + MOST_CLAIMS])
        yield PendingEvent(EventType.CHANGE_NOTED, Source.KERNEL, payload, change.context(), named)
