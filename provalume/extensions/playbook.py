"""The playbook, after ACE: approved rules boost or demote results, and flag anti-patterns."""

from collections import defaultdict
from collections.abc import Sequence
from functools import lru_cache
from typing import Annotated, Literal, NamedTuple, Self

import pydantic
from pydantic import Field

from provalume.extensions.calls import Shape, fault_in
from provalume.extensions.values import Context, Record
from provalume.model.enums import MemoryType, TrustState, rung
from provalume.model.metadata import ancestry
from provalume.model.values import DAY_MS, Json, milliseconds, plain
from provalume.text.plain_text import one_line, shorten
from provalume.text.search.words import terms

TAG = "ace-playbook"
WEAKEST, STRONGEST = 0.5, 2.0
_LONGEST_QUOTE = 180


class _Settings(Shape):
    # A proposed decision that is shorter than this is asked for its reasons.
    min_decision_chars: int = Field(80, ge=0)


class _Match(pydantic.BaseModel, extra="forbid"):
    """All that is given must hold. A condition that is not known must not pass for met."""

    memory_type: MemoryType | None = None
    tags_include: list[str] = []
    tags_exclude: list[str] = []
    words: list[str] = []
    trust_below: Literal["observed", "verified", "reviewed", "integrated"] | None = None
    age_lt_days: float | None = None
    age_gt_days: float | None = None

    def holds(self, record: Record, now: str) -> bool:
        below = self.trust_below
        return (
            self.memory_type in (None, record.memory_type)
            and set(self.tags_include) <= set(record.tags)
            and not set(self.tags_exclude) & set(record.tags)
            and (below is None or rung(TrustState(record.trust_state)) < rung(TrustState(below)))
            and (self.age_lt_days is None or _age(record, now) < self.age_lt_days)
            and (self.age_gt_days is None or _age(record, now) > self.age_gt_days)
            and (not self.words or _terms(" ".join(self.words)) <= _terms(record.text))
        )


class _Action(pydantic.BaseModel, extra="forbid"):
    boost: Annotated[float, Field(ge=1, le=100)] = 1
    deprioritize: Annotated[float, Field(gt=0, le=1)] = 1


class _Terms(pydantic.BaseModel, extra="ignore"):
    """A rule's `extra`. Counts that it gives for itself are among what is ignored."""

    rule_type: str = ""
    match: _Match
    action: _Action = _Action()
    weight: Annotated[float, Field(gt=0, le=10)] = 1

    @pydantic.model_validator(mode="after")
    def _does_something(self) -> Self:
        if self.rule_type != "anti_pattern" and self.action == _Action():
            raise ValueError("a rule needs an action, or the rule_type anti_pattern")
        return self


class _Rule(NamedTuple):
    record: Record
    terms: _Terms
    helpful: int
    harmful: int

    def covers(self, record: Record, now: str) -> bool:
        inside = self.record.scope_path in ancestry(record.scope_path)
        return inside and TAG not in record.tags and self.terms.match.holds(record, now)

    @property
    def factor(self) -> float:
        """A new rule acts as written. Harm wears it down to nothing, and never turns it round."""
        strength = 2 * (self.helpful + 1) / (self.helpful + self.harmful + 2)
        action = self.terms.action
        return _bounded((action.boost * action.deprioritize) ** (strength * self.terms.weight))

    @property
    def name(self) -> str:
        return f"rule {self.record.memory_id[:12]} ({self.helpful} helpful, {self.harmful} harmful)"


def on_proposal(proposal: Record, context: Context) -> Json:
    settings = _Settings(**context.settings)
    if TAG in proposal.tags:
        fault = _fault(proposal)
        return {"veto": f"this is no usable rule: {fault}"} if fault else {}
    notes = _flags([it for it in _rules(context) if it.covers(proposal, context.now)])
    is_decision = proposal.memory_type == MemoryType.DECISION
    if is_decision and len(proposal.text) < settings.min_decision_chars:
        notes.append("a decision this short may lack its reasons")
    return {"notes": notes}


def on_recall(results: Sequence[Record], context: Context) -> Json:
    _Settings(**context.settings)
    rules = _rules(context)
    notes, reasons, scores = {}, defaultdict(list), {}
    # Scores are dealt out by place, so that where no rule applies the order stays as it came.
    for result, score in zip(
        results, sorted((it.score for it in results), reverse=True), strict=True
    ):
        identity, factor = result.memory_id, 1.0
        applying = [it for it in rules if it.covers(result, context.now)]
        if flags := _flags(applying):
            notes[identity] = flags
        elif TAG in result.tags and (fault := _fault(result)):
            notes[identity] = [f"this rule is not applied: {fault}"]
        for rule in (it for it in applying if it.factor != 1):
            factor *= rule.factor
            reasons[identity].append(f"{rule.name} weighs it by {rule.factor:.2f}")
        scores[identity] = score + abs(score) * (_bounded(factor) - 1)
    return {"order": sorted(scores, key=lambda it: -scores[it]), "notes": notes, "reasons": reasons}


def _rules(context: Context) -> list[_Rule]:
    return [
        _Rule(it, _Terms.model_validate(plain(it.extra)), *context.feedback(it.memory_id))
        for it in context.records(TAG, approved=True)
        if not _fault(it)
    ]


def _fault(rule: Record) -> str:
    try:
        _Terms.model_validate(plain(rule.extra))
    except pydantic.ValidationError as error:
        return f"in its extra, {fault_in(error)}"
    return ""


def _flags(rules: Sequence[_Rule]) -> list[str]:
    return [
        f"anti-pattern by {it.name}: {shorten(one_line(it.record.text), _LONGEST_QUOTE)}"
        for it in rules
        if it.terms.rule_type == "anti_pattern"
    ]


def _age(record: Record, now: str) -> float:
    return (milliseconds(now) - milliseconds(record.recorded_at)) / DAY_MS


@lru_cache(maxsize=512)
def _terms(text: str) -> frozenset[str]:
    return frozenset(terms(text))


def _bounded(factor: float) -> float:
    return min(STRONGEST, max(WEAKEST, factor))
