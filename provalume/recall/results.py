"""The results of `recall`, with the parts of each score."""

from provalume._dataclass import dataclass
from provalume.model.enums import Applicability, MemoryType, TrustState
from provalume.model.memories import Scope
from provalume.model.metadata import Link
from provalume.model.values import Json, Value


@dataclass(frozen=True)
class ScoreBreakdown(Value):
    """Signals from 0 to 1, then what each adds. Contributions less penalties give `total`."""

    lexical: float
    trust: float
    evidence: float
    recency: float
    usage: float
    type_match: float
    scope: float
    contradiction: float
    poisoning: float
    lexical_contribution: float
    trust_contribution: float
    evidence_contribution: float
    recency_contribution: float
    usage_contribution: float
    type_contribution: float
    scope_contribution: float
    contradiction_penalty: float
    poisoning_penalty: float

    _derived = ("total",)

    @property
    def total(self) -> float:
        return round(sum([part for _, _, part in self.as_table()]), 4)

    def as_table(self) -> list[tuple[str, float, float]]:
        """Rows of name, signal and signed part of the total."""
        return [
            ("lexical", self.lexical, self.lexical_contribution),
            ("trust", self.trust, self.trust_contribution),
            ("evidence", self.evidence, self.evidence_contribution),
            ("recency", self.recency, self.recency_contribution),
            ("usage", self.usage, self.usage_contribution),
            ("type", self.type_match, self.type_contribution),
            ("scope", self.scope, self.scope_contribution),
            ("contradiction", self.contradiction, -self.contradiction_penalty),
            ("poisoning", self.poisoning, -self.poisoning_penalty),
        ]


@dataclass(frozen=True)
class Explanation(Value):
    reasons: tuple[str, ...]
    filters_passed: tuple[str, ...]
    breakdown: ScoreBreakdown
    applicability: Applicability
    warnings: tuple[str, ...]


@dataclass(frozen=True)
class RecallResult(Value):
    memory_id: str
    memory_type: MemoryType
    text: str
    content: Json
    trust_state: TrustState
    # The state with what qualifies it, such as "reviewed, vouched" or "integrated, reverted".
    trust_label: str
    scope: Scope
    scope_path: str
    tags: tuple[str, ...]
    links: tuple[Link, ...]
    commit_sha: str | None
    recorded_at: str
    valid_at: str
    invalid_at: str | None
    score: float
    rank: int
    explanation: Explanation
    provenance_summary: str
    # The ids of current memories that say otherwise.
    contradicts: tuple[str, ...]
    # Its check or its command has failed since, or what it cites has changed.
    stale: bool
    stale_reason: str
    presentable_as_current_truth: bool
    # The passages of `text` that an extension picked for digests. Empty for all of it.
    extract: str = ""

    _hidden = ("extract",)
