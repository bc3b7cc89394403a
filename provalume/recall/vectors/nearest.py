"""Keeping the vectors in step with the memories, and finding the nearest."""

from collections.abc import Callable, Sequence
from heapq import nsmallest
from typing import NamedTuple

from provalume._project import Project
from provalume.model.search_terms import search_text
from provalume.recall.vectors.config import read_config
from provalume.recall.vectors.model import Model, load
from provalume.store import vector_file
from provalume.store.index_view import memory_at
from provalume.store.places import Wanted, newest_first
from provalume.store.search_index import checksum
from provalume.store.tables import Store

NEAREST = 50
# No write waits for a model, so a recall embeds what has been written since: this many at most.
CAUGHT_UP = 100
_SAVED_AT_ONCE = 50


class Indexed(NamedTuple):
    memories: int
    embedded: int


def index(project: Project, progress: Callable[[], None] = lambda: None) -> Indexed:
    """Embed every memory that lacks a vector. An interrupted run keeps what it had saved."""
    store, model = project.store, load(read_config())
    vector_file.prune(store)
    checksums = vector_file.current(store)
    lacking = sorted(vector_file.missing(store, model.identity, checksums), key=newest_first)
    _embed(store, model, lacking, progress)
    return Indexed(len(checksums), len(lacking))


def nearest_places(project: Project, wanted: Wanted, said: str) -> list[bytes]:
    """The places closest to a question, closest first, among those that the filters let in."""
    store, config = project.store, read_config()
    model = load(config)
    if not said:
        return []
    allowed = vector_file.current(store, wanted)
    lacking = vector_file.missing(store, model.identity, allowed)
    _embed(store, model, nsmallest(CAUGHT_UP, lacking, key=newest_first), lambda: None)
    asked, close = model.embed(said), []
    for batch in vector_file.read(store, model.identity, allowed):
        whole = {place: vector for place, vector in batch if _fits(vector, model)}
        cosines = zip(model.similarities(asked, [*whole.values()]), whole, strict=True)
        close += [
            (-cosine, place) for cosine, place in cosines if cosine >= config.least_similarity
        ]
    return [place for _, place in nsmallest(NEAREST, close)]


def _fits(vector: object, model: Model) -> bool:
    return isinstance(vector, bytes) and len(vector) == model.size


def _embed(
    store: Store, model: Model, places: Sequence[bytes], progress: Callable[[], None]
) -> None:
    for start in range(0, len(places), _SAVED_AT_ONCE):
        with store.reading():
            found = {it: memory_at(store, it) for it in places[start : start + _SAVED_AT_ONCE]}
        made = []
        for place, memory in found.items():
            if memory:
                said = search_text(memory)
                made.append((place, checksum(said), model.embed(said)))
            progress()
        vector_file.write(store, model.identity, made)
