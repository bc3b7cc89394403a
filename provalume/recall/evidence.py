"""The entries of a memory's provenance."""

from dataclasses import dataclass

from provalume.model.enums import IntegrationState, Source, TrustState
from provalume.model.values import Value


@dataclass(frozen=True)
class Evidence(Value):
    event_id: str
    recorded_at: str
    source: Source


@dataclass(frozen=True)
class VerificationEvidence(Evidence):
    command: str
    passed: bool
    exit_code: int | None
    failure_signature: str
    excerpt: str


@dataclass(frozen=True)
class ReviewEvidence(Evidence):
    reviewer: str
    verdict: str
    independent: bool
    findings: tuple[str, ...]


@dataclass(frozen=True)
class IntegrationEvidence(Evidence):
    commit_sha: str
    branch: str
    state: IntegrationState


@dataclass(frozen=True)
class DecisionEvidence(Evidence):
    selected: str
    rejected: tuple[str, ...]
    rationale: str
    authority: str
    consequences: str


@dataclass(frozen=True)
class Transition(Value):
    """A step on the ladder, or a refusal of one when `allowed` is false."""

    memory_id: str
    from_state: TrustState
    to_state: TrustState
    policy_rule: str
    evidence_event_ids: tuple[str, ...]
    actor: str
    actor_source: Source
    recorded_at: str
    allowed: bool
    note: str
