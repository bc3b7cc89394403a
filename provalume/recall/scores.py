"""Scoring a memory that has already passed the filters."""

import math
from functools import lru_cache

from provalume.model.contents.procedures import ProcedureContent
from provalume.model.enums import (
    LADDER,
    Applicability,
    MemoryType,
    ReviewState,
    TrustState,
    VerificationState,
    rung,
)
from provalume.model.memories import Memory, runs_of
from provalume.model.values import DAY_MS
from provalume.recall.results import ScoreBreakdown
from provalume.recall.specs import RankingPolicy
from provalume.store.places import Partition

# For each kind: how much a reader usually wants it, and the days in which its recency halves.
_KINDS = {
    MemoryType.GOTCHA: (1.0, 90),
    MemoryType.DECISION: (1.0, 730),
    MemoryType.SEMANTIC: (1.0, 365),
    MemoryType.PROCEDURAL: (0.8, 180),
    MemoryType.PERFORMANCE: (0.3, 60),
    MemoryType.EPISODIC: (0.0, 14),
}
_SCOPES = {
    Applicability.CURRENT: 1.0,
    Applicability.UNCERTAIN: 0.5,
    Applicability.CROSS_SCOPE: 0.25,
    Applicability.HISTORICAL: 0.0,
}


def prior(partition: Partition, policy: RankingPolicy) -> float:
    """What trust and kind add to the score of everything in one partition of the index."""
    wanted = 0.0 if partition.minor else _KINDS[partition.kind][0]
    return policy.w_trust * _height(partition.trust) + policy.w_type * wanted


def _height(state: TrustState) -> float:
    return max(0, rung(state)) / (len(LADDER) - 1)


def score(
    memory: Memory,
    policy: RankingPolicy,
    *,
    lexical: float,
    applies: Applicability,
    contradicted: bool,
    now_ms: int,
) -> ScoreBreakdown:
    wanted, half_life = _KINDS[memory.memory_type]
    # One passing test among thousands is evidence, but seldom an answer.
    if memory.memory_type is MemoryType.PROCEDURAL and ProcedureContent.of(memory).test:
        wanted = 0.0
    evidence = (
        memory.verification_state is not VerificationState.UNKNOWN and not memory.stale,
        memory.review_state is ReviewState.APPROVED,
        memory.is_landed,
    )
    # Whole days, so that a score does not drift between two calls.
    age = max(0, now_ms - memory.last_ms) // DAY_MS
    runs = runs_of(memory)
    signals = (
        (lexical, policy.w_lex),
        (_height(memory.trust_state), policy.w_trust),
        (sum(evidence) / len(evidence), policy.w_evidence),
        # Which of two contradicting claims is newer must not decide between them.
        (0.0 if contradicted else 0.5 ** (age / half_life), policy.w_recency),
        (min(1.0, math.log1p(runs) / math.log1p(max(1, policy.usage_saturation))), policy.w_usage),
        (wanted, policy.w_type),
        (_SCOPES[applies], policy.w_scope),
        (float(contradicted), policy.p_contradiction),
        (memory.poisoning_risk, policy.p_poison),
    )
    parts = [signal for signal, _ in signals] + [signal * weight for signal, weight in signals]
    return ScoreBreakdown(*map(_rounded, parts))


@lru_cache(1_024, typed=True)  # Rounding to decimals is slow, and most signals have few values.
def _rounded(part: float) -> float:
    return round(part, 4)
