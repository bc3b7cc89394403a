"""Applying the fold to the store. Recording, receiving and rebuilding share this path."""

from collections.abc import Callable, Iterable, Mapping
from operator import itemgetter

from provalume._named_tuple import NamedTuple
from provalume.model.aggregates import Aggregate, judged_aggregates, may_judge, own_aggregates
from provalume.model.events import Event
from provalume.model.fold_version import FOLD_VERSION
from provalume.model.index_keys import waiting_key
from provalume.model.indexes import event_keys
from provalume.model.memories import Memory
from provalume.store.tables import Link, Store

_MOST_HELD = 5_000
_MOST_LINKS_HELD = 200_000
_MOST_RECENT = 500


class EventLinks(NamedTuple):
    """The aggregates that an event joins, those that it judges, and all of its lists."""

    own: list[Aggregate]
    judged: set[Aggregate]
    links: list[Link]

    @property
    def aggregates(self) -> set[Aggregate]:
        return {*self.own, *self.judged}


def links_of(
    store: Store, event: Event, n: int, *, listed: bool = True, known: Mapping[str, Event] = {}
) -> EventLinks:
    """Where the event at row `n` belongs. A target that is not yet here gets a waiting list.

    Unless `listed`, the lists of `event_keys` are left out. Folding reads none of them.
    A target that is `known` is not read again.
    """
    own = own_aggregates(event)
    judged: set[Aggregate] = set()
    keys = event_keys(event) if listed else {}
    # A warning or a tombstone names events too, and changes no memory by that.
    for target_id in event.targets if may_judge(event) else ():
        if target := known.get(target_id) or store.event(target_id):
            judged.update(judged_aggregates(event, target))
        else:
            keys[waiting_key(target_id)] = None
    keys |= dict.fromkeys(it.key for it in (*own, *judged))
    return EventLinks(own, judged, [(key, event.lamport, n, note) for key, note in keys.items()])


def settle(store: Store, aggregates: Iterable[Aggregate]) -> None:
    """Derive these aggregates' memories from nothing."""
    from provalume.model.fold import derive

    for aggregate in sorted(aggregates):
        store.replace(aggregate.key, derive(aggregate, store.linked(aggregate.key), store.policy()))


class Projector:
    """Folds events inside the caller's transaction. Nothing is complete until `finish`."""

    def __init__(
        self, store: Store, *, in_order: bool = False, listed: bool = True, afresh: bool = False
    ) -> None:
        """`in_order` promises rising Lamport times, and that no later event is yet folded.

        `afresh` promises that the projections are empty, and that no event changes meanwhile.
        """
        self._afresh, self._has_saved = afresh, not afresh
        # A verdict or a pass mostly names an event that came shortly before it.
        self._recent: dict[str, Event] = {}
        self._store = store
        self._in_order = in_order
        self._listed = listed
        self._lamport = -1
        self._advanced: dict[Aggregate, Memory] = {}
        self._unsettled: set[Aggregate] = set()
        self._links: list[Link] = []
        self._heads: dict[str, Event] = {}

    def apply(self, event: Event, n: int) -> None:
        """Fold one stored event."""
        may_be_late = not self._in_order or event.lamport == self._lamport
        self._lamport = event.lamport
        if may_be_late:
            self._save_links()
        own, judged, links = links_of(
            self._store, event, n, listed=self._listed, known=self._recent
        )
        if self._afresh:
            if len(self._recent) >= _MOST_RECENT:
                self._recent.clear()
            self._recent[event.event_id] = event
        for aggregate in {*own, *judged}:
            late = may_be_late and self._store.linked_since(aggregate.key, event.lamport)
            if late or (aggregate in own and aggregate in judged):
                self._unsettled.add(aggregate)
            else:
                self._advance(aggregate, event, member=aggregate in own)
        self._links += links
        head = self._heads.get(event.writer)
        if head is None or (head.seq, head.event_id) < (event.seq, event.event_id):
            self._heads[event.writer] = event
        if not self._in_order:
            self._save_links()
            self._release_waiting(event)
        if len(self._advanced) > _MOST_HELD:
            self._save_advanced()
        if len(self._links) > _MOST_LINKS_HELD:
            self._save_links()

    def finish(self, appended: Event | None = None) -> None:
        """`appended` is the event applied, if it is the only one and the journal's last."""
        self._save_links()
        self._save_advanced()
        if appended and self._unsettled:
            from provalume.journal.judged_runs import fold_judgement

            self._unsettled -= fold_judgement(self._store, appended)
        # A verdict or a late event may change what came before it.
        settle(self._store, self._unsettled)
        self._unsettled.clear()

    def _save_links(self) -> None:
        if self._links:
            # In key order, a large batch touches each page of the table once.
            self._store.link(sorted(self._links, key=itemgetter(0)))
        for head in self._heads.values():
            self._store.raise_head(head)
        self._links, self._heads = [], {}

    def _release_waiting(self, target: Event) -> None:
        for n, verdict in self._store.take_linked(waiting_key(target.event_id)):
            aggregates = judged_aggregates(verdict, target)
            self._store.link([(it.key, verdict.lamport, n, None) for it in aggregates])
            self._unsettled.update(aggregates)

    def _advance(self, aggregate: Aggregate, event: Event, *, member: bool) -> None:
        if aggregate in self._unsettled:
            return
        from provalume.model.fold import advance

        live = self._advanced.get(aggregate)
        if live is None and self._has_saved:
            live = self._store.live_memory(aggregate.key)
        if memory := advance(live, aggregate, event, member=member):
            self._advanced[aggregate] = memory
        else:
            self._unsettled.add(aggregate)

    def _save_advanced(self) -> None:
        if not self._advanced:
            return
        settled = (it for it in self._advanced.items() if it[0] not in self._unsettled)
        self._store.save((aggregate.key, memory) for aggregate, memory in settled)
        self._advanced.clear()
        self._has_saved = True


def fold_between(store: Store, after: int, until: int) -> None:
    """Fold the events between two Lamport times, onto projections that hold no later one."""
    projector = Projector(store, in_order=True)
    for n, event in store.events_between(after, until):
        projector.apply(event, n)
    projector.finish()


def refold(
    store: Store,
    progress: Callable[[], None] | None = None,
    listings: Iterable[list[Link]] | None = None,
) -> int:
    """Throw the projections away and fold the whole journal again. Returns the events read.

    `listings` has every event's `event_keys`, if they are worked out elsewhere. It is read last.
    """
    from provalume.store import projection_tables

    projection_tables.reset(store.connection)
    projector, count = Projector(store, in_order=True, listed=listings is None, afresh=True), 0
    for n, event in store.all_events():
        projector.apply(event, n)
        count += 1
        if progress:
            progress()
    projector.finish()
    for links in listings or ():
        store.link(links)
    store.set("fold", str(FOLD_VERSION))
    return count
