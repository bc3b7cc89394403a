"""What a reader can ask for. Enum fields also take their values as text."""

from collections.abc import Mapping, Sequence
from datetime import datetime
from enum import StrEnum
from typing import Any, TypeVar

from provalume import validation
from provalume._dataclass import dataclass, field_names, replace
from provalume.errors import ValidationError
from provalume.model.enums import LADDER, TrustState, term
from provalume.model.metadata import MetadataFilter
from provalume.model.values import Value

MOST_RESULTS = 200
_TEXTS = (str, str | None)


@dataclass(frozen=True, kw_only=True)
class EventFilter(Value):
    project_id: str | None = None
    event_types: Sequence[str] = ()
    sources: Sequence[str] = ()
    run_id: str | None = None
    task_id: str | None = None
    attempt_id: str | None = None
    branch: str | None = None
    commit_sha: str | None = None
    since: str | datetime | None = None
    until: str | datetime | None = None
    limit: int = 100
    offset: int = 0
    ascending: bool = True


@dataclass(frozen=True, kw_only=True)
class MemoryFilter(Value):
    project_id: str | None = None
    memory_types: Sequence[str] = ()
    trust_states: Sequence[str] = ()
    min_trust: str | None = None
    # Either of these two lets in the invalidated, the superseded and the rejected.
    include_terminal: bool = False
    current_only: bool = True
    branch: str | None = None
    commit_sha: str | None = None
    run_id: str | None = None
    task_id: str | None = None
    attempt_id: str | None = None
    subject_key: str | None = None
    author_agent: str | None = None
    # Globs, of which one must match, and tags, of which all must be there.
    scopes: Sequence[str] = ()
    tags: Sequence[str] = ()
    limit: int = 50
    offset: int = 0


@dataclass(frozen=True, kw_only=True)
class RecallQuery(Value):
    project_id: str | None = None
    query: str = ""
    repository_id: str | None = None
    branch: str | None = None
    commit_sha: str | None = None
    run_id: str | None = None
    task_id: str | None = None
    agent_profile: str | None = None
    memory_types: Sequence[str] = ()
    min_trust: str = TrustState.OBSERVED
    include_terminal: bool = False
    exclude_scopes: Sequence[str] = ()
    # Globs, of which one must match, and tags, of which all must be there.
    scopes: Sequence[str] = ()
    tags: Sequence[str] = ()
    follow_links: bool = False
    limit: int = 10
    # None follows the user's own config.
    use_vectors: bool | None = None
    as_of: str | datetime | None = None


@dataclass(frozen=True, kw_only=True)
class RankingPolicy(Value):
    """The weights of a recall score. They order results, and never let one in or keep one out."""

    w_lex: float = 1.0
    w_trust: float = 0.2
    w_evidence: float = 0.05
    w_recency: float = 0.05
    w_usage: float = 0.05
    w_type: float = 0.15
    w_scope: float = 0.1
    p_contradiction: float = 0.1
    p_poison: float = 0.5
    # How many runs of a command earn the whole usage weight.
    usage_saturation: int = 10
    # How many matches are read and scored in full. Twice the limit, if that is more.
    candidate_cap: int = 30


_Spec = TypeVar("_Spec", EventFilter, MemoryFilter, RecallQuery)
_Term = TypeVar("_Term", bound=StrEnum)


def override_spec(kind: type[_Spec], spec: _Spec | None, changes: Mapping[str, Any]) -> _Spec:
    """A spec with keyword arguments laid over it, checked."""
    if spec is not None and not isinstance(spec, kind):
        raise ValidationError(f"spec must be a {kind.__name__}, or left out.")
    validation.known_names(changes, field_names(kind))
    result = replace(spec or kind(), **changes)
    for name, hint in kind.__annotations__.items():
        if hint is int:
            validation.integer(getattr(result, name), name)
        elif hint in _TEXTS:
            validation.text(getattr(result, name), name)
    return result


def terms_of(vocabulary: type[_Term], values: object, name: str) -> list[_Term]:
    return [term(vocabulary, value, name) for value in validation.text_list(values, name)]


def filing_asked(spec: MemoryFilter | RecallQuery) -> MetadataFilter:
    return MetadataFilter(
        validation.text_list(spec.scopes, "scopes"), validation.text_list(spec.tags, "tags")
    )


def rungs_from(least: str | None) -> list[TrustState]:
    state = term(TrustState, least or TrustState.QUARANTINED, "The least trust")
    if state not in LADDER:
        raise ValidationError(f"{state} is not a rung: use one of {', '.join(LADDER)}.")
    return list(LADDER[LADDER.index(state) :])
