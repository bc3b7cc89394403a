"""All that an extension is given: frozen copies, and a few look-ups in the store."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cached_property
from types import MappingProxyType
from typing import Any

from provalume._project import Project
from provalume.extensions.passages import Passage, split
from provalume.model import labels
from provalume.model.contexts import is_capped
from provalume.model.enums import MemoryType, TrustState
from provalume.model.indexes import tag_key
from provalume.model.memories import Memory
from provalume.model.metadata import filing_of
from provalume.model.values import Json, iso_time
from provalume.proposals.approval import is_approved
from provalume.proposals.drafts import is_by
from provalume.recall.results import RecallResult
from provalume.review.feedback import Votes, votes

KEEP_WHOLE = "secom-skip"


@dataclass(frozen=True)
class Record:
    """A memory, or a proposal that has no id yet."""

    memory_id: str
    memory_type: str
    text: str
    trust_state: str
    trust_label: str
    recorded_at: str
    scope_path: str
    tags: tuple[str, ...]
    extra: Mapping[str, Any]
    score: float = 0.0

    @property
    def may_shorten(self) -> bool:
        # The other kinds are commands and their output.
        is_prose = self.memory_type in (MemoryType.SEMANTIC, MemoryType.DECISION)
        return is_prose and KEEP_WHOLE not in self.tags

    @cached_property
    def passages(self) -> tuple[Passage, ...]:
        return split(self.text) if self.may_shorten else (Passage(self.text, True, ""),)


def frozen(value: Any) -> Any:
    if isinstance(value, Mapping):
        return MappingProxyType({key: frozen(item) for key, item in value.items()})
    return tuple(map(frozen, value)) if isinstance(value, list | tuple) else value


def _filed(content: Json) -> tuple[str, tuple[str, ...], Mapping[str, Any]]:
    filing = filing_of(content)
    return filing.scope, filing.tags, frozen(filing.extra)


def _record(it: Memory | RecallResult, label: str, score: float = 0.0) -> Record:
    standing = str(it.trust_state), label, it.recorded_at
    return Record(it.memory_id, str(it.memory_type), it.text, *standing, *_filed(it.content), score)


def of_result(result: RecallResult) -> Record:
    return _record(result, result.trust_label, result.score)


def of_proposal(payload: Json, kind: str, said: str, now_ms: int) -> Record:
    state = str(TrustState.QUARANTINED)
    return Record("", kind, said, state, state, iso_time(now_ms), *_filed(payload))


class Lookups:
    """Reads lists of memories by their keys, and can tell whether any has changed since."""

    def __init__(self, project: Project) -> None:
        self.project = project
        self._read: dict[bytes, list[Memory]] = {}

    def tagged(self, tag: str, ids: Mapping[str, object]) -> list[Memory]:
        if not all(name.endswith("_id") for name in ids):
            raise TypeError("only a key of extra that ends in _id can be looked up")
        listing = tag_key(tag, *next(((name, str(it)) for name, it in ids.items()), ()))
        if listing not in self._read:
            with self.project.store.reading():
                self._read[listing] = self._current(listing)
        return [
            memory
            for memory in self._read[listing]
            if all(str(memory.extra.get(name)) == str(it) for name, it in ids.items())
        ]

    def still_hold(self) -> bool:
        """Expects the caller's transaction."""
        return all(self._current(key) == it for key, it in self._read.items())

    def _current(self, listing: bytes) -> list[Memory]:
        store = self.project.store
        found = [store.memory(claim.event_id) for claim in store.linked(listing)]
        return [it for it in found if it and it.is_current]


@dataclass(frozen=True)
class Context:
    settings: Mapping[str, Any]
    # Who proposes or asks. Empty for the operator, or if nobody said.
    agent: str
    now: str
    records: Callable[..., tuple[Record, ...]]
    count: Callable[..., int]
    feedback: Callable[[str], Votes]
    # A recall's words, and the tags that it is narrowed to.
    query: str = ""
    tags: tuple[str, ...] = ()


def context_of(lookups: Lookups, settings: Mapping[str, Any], agent: str) -> Context:
    project, store = lookups.project, lookups.project.store

    def records(tag: str, *, approved: bool = False, **ids: object) -> tuple[Record, ...]:
        found = sorted(lookups.tagged(tag, ids), key=lambda it: (it.lamport, it.memory_id))
        shown = filter(is_approved if approved else may_see, found)
        return tuple(_record(it, labels.trust_label(it)) for it in shown)

    def may_see(memory: Memory) -> bool:
        with store.reading():
            return memory.trust_state is not TrustState.QUARANTINED or is_by(store, memory, agent)

    def count(tag: str, distinct: str, including: object = None, **ids: object) -> int:
        # Others' drafts are counted, and nothing else of them is told.
        found = [it for it in lookups.tagged(tag, ids) if _counts(it)]
        values = [including, *(it.extra.get(distinct) for it in found)]
        return len({str(it) for it in values if it is not None})

    def feedback(memory_id: str) -> Votes:
        with store.reading():
            return votes(store, memory_id)

    now = iso_time(project.journal.clock())
    return Context(frozen(settings), agent, now, records, count, feedback)


def _counts(memory: Memory) -> bool:
    suspect = memory.poisoning_matches or is_capped(memory)
    return not suspect or is_approved(memory)
