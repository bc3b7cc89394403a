"""A watch is one change that a scan follows, with the claims that it carries.

It is a private `change.noted` event, indexed by its paths, so that a new commit finds the changes
that it might bring or undo without looking at any other.
"""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass

from provalume._project import Project
from provalume.git import refs
from provalume.git.history import TrunkHistory
from provalume.git.process import Git, required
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


@dataclass(frozen=True)
class Watch:
    id: str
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
    """The watches behind these events. A later one may only add new paths to an earlier one."""
    renamed: dict[str, set[str]] = defaultdict(set)
    for event in noted:
        said = RenamingPayload.of(event)
        renamed[said.watch or event.event_id].update(said.renamed)
    watches = []
    for identity, paths in renamed.items():
        first = store.event(identity)
        if first and (change := read_change(first)):
            fate = in_branch_order(list(store.linked(fate_key(identity))))
            private = WatchPayload.of(first).drafts
            watches.append(
                Watch(identity, change, first.targets, private, frozenset(paths), tuple(fate))
            )
    return watches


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


class WatchBuilder:
    """Turns new claims into watches, asking git once for each tree."""

    def __init__(self, project: Project, git: Git, history: TrunkHistory, trunk: str) -> None:
        self._project = project
        self._git = git
        self._history = history
        self._trunk = trunk
        self.unfollowable: list[str] = []

    def pending_events(self, events: Iterable[Event]) -> list[PendingEvent]:
        groups: dict[tuple[Tested, bool], list[str]] = defaultdict(list)
        own = set()
        for event in filter(can_land, events):
            own |= {event.event_id} if event.is_own else set()
            if tested := tested_on(event):
                groups[tested, event.private].append(event.event_id)
        pending_events = []
        for (tested, private), claims in groups.items():
            change = (
                None
                if tested.partial
                else measure(self._git, self._project.guard, self._based(tested))
            )
            if change is None:
                # A teammate's commit may just not have been fetched. Their own scan follows it.
                self.unfollowable += [it for it in claims if it in own]
                continue
            payload = change.payload(drafts=private).stored()
            for start in range(0, len(claims), MOST_CLAIMS):
                named = tuple(claims[start : start + MOST_CLAIMS])
                pending_events.append(
                    PendingEvent(
                        EventType.CHANGE_NOTED, Source.KERNEL, payload, change.context(), named
                    )
                )
        return pending_events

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
