"""Applying the fold to the store. Recording, receiving and rebuilding share this path."""

from collections.abc import Callable

from provalume.memory.events import Event
from provalume.memory.fold import advance, derive
from provalume.memory.indexes import event_keys
from provalume.memory.memories import Memory
from provalume.memory.subjects import FOLD_VERSION, Subject, judged_subjects, key, own_subjects
from provalume.store.tables import Store

_MOST_HELD = 5_000


class Projector:
    """Folds events inside the caller's transaction. Nothing is complete until `finish`."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._advanced: dict[Subject, Memory] = {}
        self._unsettled: set[Subject] = set()

    def apply(self, event: Event, n: int, *, newest: bool = False) -> None:
        """Fold one stored event. `newest` promises that it sorts after every other."""
        own = own_subjects(event)
        judged, missing = self._judged(event)
        for subject in {*own, *judged}:
            late = not newest and self._store.linked_since(subject.key, event.lamport)
            if late or (subject in own and subject in judged):
                self._unsettled.add(subject)
            else:
                self._advance(subject, event, member=subject in own)
        subjects = [subject.key for subject in (*own, *judged)]
        self._store.link(dict.fromkeys([*subjects, *missing]) | event_keys(event), event, n)
        self._store.raise_head(event)
        if not newest:
            self._release_waiting(event)
        if len(self._advanced) > _MOST_HELD:
            self._save_advanced()

    def finish(self) -> None:
        self._save_advanced()
        for subject in sorted(self._unsettled):
            # A verdict or a late event may change what came before it, so start from nothing.
            self._store.replace(
                subject.key, derive(subject, self._store.linked(subject.key), self._store.policy())
            )
        self._unsettled.clear()

    def _judged(self, event: Event) -> tuple[set[Subject], list[bytes]]:
        """The subjects that an event names, and a waiting list for each target not yet here."""
        subjects: set[Subject] = set()
        missing = []
        for target_id in event.targets:
            if target := self._store.event(target_id):
                subjects.update(judged_subjects(event, target))
            else:
                missing.append(key("waiting", target_id))
        return subjects, missing

    def _release_waiting(self, target: Event) -> None:
        for n, verdict in self._store.take_linked(key("waiting", target.event_id)):
            subjects = judged_subjects(verdict, target)
            self._store.link(dict.fromkeys(it.key for it in subjects), verdict, n)
            self._unsettled.update(subjects)

    def _advance(self, subject: Subject, event: Event, *, member: bool) -> None:
        if subject in self._unsettled:
            return
        live = self._advanced.get(subject) or self._store.live_memory(subject.key)
        if memory := advance(live, subject, event, member=member):
            self._advanced[subject] = memory
        else:
            self._unsettled.add(subject)

    def _save_advanced(self) -> None:
        for subject, memory in self._advanced.items():
            if subject not in self._unsettled:
                self._store.save(subject.key, memory)
        self._advanced.clear()


def mark_stale(store: Store) -> None:
    """Have the journal fold everything again before the caller's transaction commits."""
    store.set("fold", "")


def is_current(store: Store) -> bool:
    return store.setting("fold") == str(FOLD_VERSION)


def refold(store: Store, progress: Callable[[], None] | None = None) -> int:
    """Throw the projections away and fold the whole journal again. Returns the events read."""
    from provalume.store.schema import reset_projections

    reset_projections(store.connection)
    projector, count = Projector(store), 0
    for n, event in store.all_events():
        projector.apply(event, n)
        count += 1
        if progress:
            progress()
    projector.finish()
    store.set("fold", str(FOLD_VERSION))
    return count
