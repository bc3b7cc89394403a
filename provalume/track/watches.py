"""A watch is one change that a scan follows, with the claims that it carries.

It is a private `change.noted` event, indexed by its paths, so that a new commit finds the changes
that it might bring or undo without looking at any other.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import NamedTuple

from provalume._project import Project
from provalume.git import refs
from provalume.git.history import TrunkHistory
from provalume.git.process import Git, GitUnknown, required
from provalume.git.tree_reader import TreeReader
from provalume.journal.admission import PendingEvent
from provalume.model.aggregates import claim_type
from provalume.model.enums import CHECKS, LANDINGS, PASSES, EventType, Source
from provalume.model.events import Event
from provalume.model.index_keys import fate_key
from provalume.model.payloads.landings import RenamingPayload, WatchPayload
from provalume.model.rules import NEVER_INTEGRATED, in_branch_order
from provalume.store.tables import Store
from provalume.track.changes import Change, Tested, measure, read_change, tested_on

MOST_CLAIMS = 500
# A batch is followed before the next is read, so these bound what waits behind older work.
BATCH_TREES, _BATCH_EVENTS = 10, 1_000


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


def load(store: Store, noted: Iterable[Event], *, before: int | None = None) -> Iterator[Watch]:
    """The watches behind these events, newest first. Each is read when it is reached.

    A later event may only add new paths to an earlier one. `before` is a Lamport time.
    """
    renamed: dict[str, set[str]] = defaultdict(set)
    firsts: dict[str, Event | None] = {}
    with store.reading():
        for event in noted:
            said = RenamingPayload.of(event)
            identity = said.watch or event.event_id
            renamed[identity].update(said.renamed)
            firsts[identity] = store.event(identity) if said.watch else event
    for first in sorted(filter(None, firsts.values()), key=lambda it: -it.lamport):
        if (before is None or first.lamport < before) and (change := read_change(first)):
            with store.reading():
                fate = tuple(in_branch_order(list(store.linked(fate_key(first.event_id)))))
            paths, private = frozenset(renamed[first.event_id]), WatchPayload.of(first).drafts
            yield Watch(first.event_id, first.lamport, change, first.targets, private, paths, fate)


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
    """The watches for the claims in a stretch of rows, oldest first."""

    after: int
    until: int
    watches: list[PendingEvent]
    # This store's claims whose trees cannot be followed.
    unfollowable: list[str]
    # Why the stretch is shorter than it was meant to be.
    interruption: GitUnknown | None


class WatchBuilder:
    """Turns new claims into watches, asking git once for each tree."""

    def __init__(
        self, project: Project, git: Git, trees: TreeReader, history: TrunkHistory, trunk: str
    ) -> None:
        self._project = project
        self._git = git
        self._trees = trees
        self._history = history
        self._trunk = trunk
        self._changes: dict[Tested, Change | None] = {}

    def newest_batch(self, after: int, until: int) -> Batch:
        """The last few trees' watches between two rows, as far back as git answers."""
        claims, after = self._newest_claims(after, until)
        self._history.expect(filter(None, (tested.commit for _, _, tested in claims)))
        interruption = None
        for n, _, tested in claims:
            try:
                self._measure(tested)
            except GitUnknown as unknown:
                after, interruption = n, unknown
                break
        groups: dict[tuple[Tested, bool], list[Event]] = defaultdict(list)
        for n, claim, tested in reversed(claims):
            if n > after:
                groups[tested, claim.private].append(claim)
        batch = Batch(after, until, [], [], interruption)
        for (tested, private), members in groups.items():
            if change := self._changes[tested]:
                batch.watches.extend(_watches_of(change, members, private=private))
            else:
                # A teammate's commit may just not have been fetched. Their own scan follows it.
                batch.unfollowable.extend(it.event_id for it in members if it.is_own)
        return batch

    def _newest_claims(self, after: int, until: int) -> tuple[list[tuple[int, Event, Tested]], int]:
        """A batch's claims with their rows and trees, and the row that the batch comes after."""
        store, after = self._project.store, max(after, until - _BATCH_EVENTS)
        claims: list[tuple[int, Event, Tested]] = []
        trees: set[Tested] = set()
        with store.reading():
            for n, event in store.newest_arrivals(after, until):
                if can_land(event) and (tested := tested_on(event)):
                    trees.add(tested)
                    if len(trees) > BATCH_TREES:
                        return claims, n
                    claims.append((n, event, tested))
        return claims, after

    def _measure(self, tested: Tested) -> None:
        if tested.partial:
            self._changes[tested] = None
        elif tested not in self._changes:
            self._changes[tested] = measure(self._trees, self._project.guard, self._based(tested))

    def _based(self, tested: Tested) -> Tested:
        """The same tree, with the commit at which it left the integration branch."""
        commit = tested.commit
        if commit and len(commit) != len(self._history.tip):
            commit = required(refs.resolve(self._git, commit)) or commit
        if commit is None or tested.base not in (None, commit):
            return tested._replace(commit=commit)
        entry = self._history.entry_of(commit)
        base: str | None = commit
        if entry is None:
            base = tested.base or self._fork_of(commit)
        elif entry.id != commit:
            # Being an ancestor is not enough: `merge -s ours` takes a commit and drops its work.
            base = required(refs.merge_base(self._git, commit, entry.parents[0]))
        elif tested.base is None and tested.branch not in (None, self._trunk) and entry.parents:
            # A branch's commit that has been fast-forwarded carried at least its own change.
            base = entry.parents[0]
        return tested._replace(commit=commit, base=base)

    def _fork_of(self, commit: str) -> str | None:
        """None for a commit that this clone lacks, or that shares no history with the branch."""
        here = required(refs.resolve(self._git, commit))
        return required(refs.merge_base(self._git, here, self._history.tip)) if here else None


def _watches_of(change: Change, claims: list[Event], *, private: bool) -> Iterator[PendingEvent]:
    payload = change.payload(drafts=private).stored()
    for start in range(0, len(claims), MOST_CLAIMS):
        named = tuple(it.event_id for it in claims[start : start + MOST_CLAIMS])
        yield PendingEvent(EventType.CHANGE_NOTED, Source.KERNEL, payload, change.context(), named)
