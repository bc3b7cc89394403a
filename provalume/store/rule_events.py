"""Reading rules, and recorded commands, from the journal alone. Each is a scan of the table."""

from collections.abc import Collection, Iterator

from provalume.model.events import Event
from provalume.store.tables import Store

_OF_KINDS = "SELECT header, body, origin FROM events WHERE kind IN ({})"


def events_holding(store: Store, kinds: Collection[str], text: str) -> list[Event]:
    """The events of these kinds whose stored body holds a text."""
    query = f"{_of_kinds(kinds)} AND instr(body, ?)"
    return [store.read_event(*row) for row in store.connection.execute(query, (*kinds, text))]


def events_naming(store: Store, kinds: Collection[str], targets: set[str]) -> list[Event]:
    """The events of these kinds that have one of these ids among their targets."""
    rows = store.connection.execute(_of_kinds(kinds), tuple(kinds))
    return [store.read_event(*row) for row in rows if not targets.isdisjoint(row[0].split()[10:])]


def latest_events(store: Store, kinds: Collection[str], most: int) -> Iterator[Event]:
    rows = store.connection.execute(f"{_of_kinds(kinds)} ORDER BY n DESC LIMIT ?", (*kinds, most))
    return (store.read_event(*row) for row in rows)


def _of_kinds(kinds: Collection[str]) -> str:
    return _OF_KINDS.format(", ".join("?" * len(kinds)))
