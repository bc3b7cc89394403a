"""FAVA's ids, which outlast an edit and a submission, for our records, whose ids do not."""

from itertools import count

from provalume._project import Project
from provalume.journal.memory_lookup import find_memory
from provalume.model.contexts import Context
from provalume.model.enums import MemoryType, TrustState
from provalume.model.events import Event
from provalume.model.index_keys import external_id_key
from provalume.model.memories import Memory
from provalume.model.payloads.fava import FavaDetails
from provalume.proposals.versions import first_version, later_versions
from provalume.store import queries
from provalume.store.tables import Store
from provalume.text.patterns import lazy

_ULID = lazy(r"[0-9A-HJKMNP-TV-Z]{26}")
_IMPORTED_AS = lazy(r"fava:(.+):[0-9]+")


def thought_id_of(project: Project, memory_id: str) -> str:
    """The id that a record had in FAVA, or else that of its first draft."""
    first = first_version(project, memory_id)
    if first is None:
        return memory_id
    return _fava_id(first) or first.event_id


def versions_named(project: Project, thought_id: str) -> list[Memory]:
    """What an id of ours or of FAVA's may stand for, the latest first. Drafts are among them."""
    store, typed = project.store, thought_id.strip()
    with store.reading():
        found = _imported(store, typed) or find_memory(store, typed) or _received(store, typed)
    if found is None:
        return []
    return [found, *later_versions(project, found)][::-1]


def _fava_id(claim: Event) -> str:
    named = _IMPORTED_AS.fullmatch(Context.of(claim).external_id) if claim.is_own else None
    return named[1] if named else ""


def _imported(store: Store, thought_id: str) -> Memory | None:
    """Of the versions that this store imported, the last one shared, or else the last."""
    versions = []
    for number in count():
        claim = next(store.linked(external_id_key(f"fava:{thought_id}:{number}")), None)
        if claim is None:
            break
        versions.append(find_memory(store, claim.event_id))
    return max(filter(None, reversed(versions)), key=lambda it: not it.private, default=None)


def _received(store: Store, thought_id: str) -> Memory | None:
    """A teammate's import has FAVA's id only in `extra`, as has any later record that copies it."""
    if not _ULID.fullmatch(thought_id):
        return None
    kinds = (MemoryType.SEMANTIC, MemoryType.DECISION)
    oldest_first = reversed(queries.list_memories(store, states=TrustState, types=kinds))
    named = (it for it in oldest_first if FavaDetails.within(it.extra).thought_id == thought_id)
    return next((it for it in named if not it.private), None)
