"""Composed queries: listings and counts. They expect the caller's transaction."""

import json
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from sqlalchemy import ColumnElement, Integer, Select, cast, func, literal, select

from provalume.model.enums import LADDER, TrustState
from provalume.model.events import Event
from provalume.model.memories import Memory
from provalume.model.metadata import ANYWHERE, MetadataFilter, in_scopes
from provalume.store.index_view import count_scopes
from provalume.store.schema import DIALECT, events, memories
from provalume.store.tables import Store

_scope = func.json_extract(memories.c.document, "$.content.scope")


def _rows(store: Store, query: Select[*tuple[Any, ...]]) -> list[Any]:
    compiled = query.compile(dialect=DIALECT, compile_kwargs={"render_postcompile": True})
    arguments = [compiled.params[name] for name in compiled.positiontup or ()]
    return store.connection.execute(str(compiled), arguments).fetchall()


def _matching(
    document: ColumnElement[Any], wanted: Mapping[str, str | None], prefix: str = ""
) -> list[ColumnElement[bool]]:
    return [
        func.json_extract(document, f"$.{prefix}{name}") == value
        for name, value in wanted.items()
        if value is not None
    ]


def _after_word(text: ColumnElement[Any], count: int) -> ColumnElement[Any]:
    for _ in range(count):
        text = func.substr(text, func.instr(text, " ") + 1)
    return text


def list_events(
    store: Store,
    *,
    kinds: Sequence[str] = (),
    sources: Sequence[str] = (),
    context: Mapping[str, str | None] | None = None,
    between: tuple[int | None, int | None] = (None, None),
    ascending: bool = True,
    limit: int | None = None,
    offset: int = 0,
) -> list[Event]:
    # A header starts with its format and its writer, so it breaks ties in journal order.
    order = [events.c.lamport, events.c.header]
    query = select(events.c.header, events.c.body, events.c.origin)
    query = query.where(*_matching(events.c.body, context or {}))
    if kinds:
        query = query.where(events.c.kind.in_(kinds))
    if sources:
        rest = _after_word(events.c.header, 7)
        query = query.where(func.substr(rest, 1, func.instr(rest, " ") - 1).in_(sources))
    since, until = between
    wall_ms = cast(_after_word(events.c.header, 5), Integer)
    if since is not None:
        query = query.where(wall_ms >= since)
    if until is not None:
        query = query.where(wall_ms <= until)
    query = query.order_by(*(order if ascending else [part.desc() for part in order]))
    rows = _rows(store, query.limit(limit).offset(offset))
    return [store.read_event(*stored) for stored in rows]


def _memories(
    types: Sequence[str], states: Iterable[str], context: Mapping[str, str | None]
) -> Select[Any]:
    query = select(memories.c.document).where(
        memories.c.trust.in_(list(states)), *_matching(memories.c.document, context, "context.")
    )
    return query.where(memories.c.type.in_(types)) if types else query


def _filed(store: Store, filed: MetadataFilter) -> list[ColumnElement[bool]]:
    def each(*arguments: object) -> Select[Any]:
        return select(func.json_each(*arguments).table_valued("value").c.value)

    tags = each(memories.c.document, "$.content.tags")
    conditions: list[ColumnElement[bool]] = [literal(tag).in_(tags) for tag in filed.tags]
    if filed.scopes:
        named = [it for it in count_scopes(store, TrustState) if in_scopes(it, filed.scopes)]
        conditions.append(_scope.in_(each(json.dumps(named))))
    return conditions


def list_memories(
    store: Store,
    *,
    states: Iterable[str],
    types: Sequence[str] = (),
    context: Mapping[str, str | None] | None = None,
    filed: MetadataFilter = ANYWHERE,
    limit: int | None = None,
    offset: int = 0,
) -> list[Memory]:
    """Memories, newest first: in the journal order of their first events."""
    first = func.json_extract(memories.c.document, "$.lamport")
    query = _memories(types, states, context or {}).where(*_filed(store, filed))
    query = query.order_by(first.desc(), memories.c.id)
    return [store.read_memory(row[0]) for row in _rows(store, query.limit(limit).offset(offset))]


def count_events(store: Store) -> dict[str, int]:
    return dict(_rows(store, select(events.c.kind, func.count()).group_by(events.c.kind)))


def statements(store: Store) -> list[Memory]:
    """Every current fact, decision and proposal."""
    proposed = func.json_extract(memories.c.document, "$.content.text").is_not(None)
    stated = memories.c.type.in_(["semantic", "decision"])
    rows = _rows(store, _memories([], LADDER, {}).where(stated | proposed))
    return [store.read_memory(document) for (document,) in rows]
