"""Why a memory has the trust that it has, read back from its events."""

from collections.abc import Iterator
from dataclasses import dataclass, field

from provalume._project import Project
from provalume.journal.memory_cases import cases_of
from provalume.journal.memory_lookup import find_memory
from provalume.model import rules
from provalume.model.aggregates import plain_kind
from provalume.model.enums import (
    FAILURES,
    LANDINGS,
    REVIEWS,
    RUNS,
    Applicability,
    EventType,
    IntegrationState,
    ResolutionStatus,
    ReviewState,
    TrustState,
    VerificationState,
)
from provalume.model.events import Event, journal_order
from provalume.model.fold import leading_case
from provalume.model.memories import Memory
from provalume.model.payloads.commands import CommandPayload
from provalume.model.payloads.decisions import DecisionPayload
from provalume.model.payloads.landings import LandingPayload
from provalume.model.payloads.verdicts import ReviewPayload
from provalume.model.rule_messages import unmet_rule
from provalume.model.rules import Case, TrustChange
from provalume.model.values import Json, Value
from provalume.recall import narrative
from provalume.recall.contradictions import Contradictions
from provalume.recall.corrections import CORRECTION_WAITING, awaiting_correction
from provalume.recall.evidence import (
    DecisionEvidence,
    IntegrationEvidence,
    ReviewEvidence,
    Transition,
    VerificationEvidence,
)
from provalume.recall.presentation import flagged_label
from provalume.store.tables import Store
from provalume.track.freshness import stale_reasons_by_id
from provalume.track.viewpoint import Viewpoint

_FAILED = FAILURES | {EventType.CHECK_FAILED, EventType.CHECK_REFUTED}
_RAN = RUNS | _FAILED | {EventType.CHECK_PASSED}


@dataclass(frozen=True)
class Provenance(Value):
    """A memory's evidence, and each step and refusal with its rule. `describe` tells it as text."""

    memory_id: str
    text: str
    trust_state: TrustState
    verification_state: VerificationState
    review_state: ReviewState
    integration_state: IntegrationState
    source_event_ids: tuple[str, ...]
    verifications: tuple[VerificationEvidence, ...]
    reviews: tuple[ReviewEvidence, ...]
    integrations: tuple[IntegrationEvidence, ...]
    decisions: tuple[DecisionEvidence, ...]
    author_agent: str | None
    adapter: str | None
    model: str | None
    effort: str | None
    supersedes_id: str | None
    superseded_by_id: str | None
    resolves_gotcha_id: str | None
    resolution: ResolutionStatus
    resolution_detail: str
    applicability: Applicability
    contradicts: tuple[str, ...]
    stale: bool
    stale_reason: str
    # The rule that keeps the memory from its next rung, if it has one.
    waiting_for: str | None
    transitions: tuple[Json, ...]
    story: str = field(repr=False)

    _hidden = ("story",)

    @property
    def has_independent_review(self) -> bool:
        return any(review.independent and review.verdict == "approved" for review in self.reviews)

    @property
    def passing_verifications(self) -> tuple[VerificationEvidence, ...]:
        return tuple(it for it in self.verifications if it.passed)

    @property
    def failing_verifications(self) -> tuple[VerificationEvidence, ...]:
        return tuple(it for it in self.verifications if not it.passed)

    def describe(self) -> str:
        return self.story


def explain(project: Project, typed: str) -> Provenance | None:
    viewpoint = Viewpoint(project)
    with project.store.reading():
        memory = find_memory(project.store, typed)
        if memory is None:
            return None
        cases = cases_of(project.store, memory)
        against = Contradictions(project.store, viewpoint.branch).of(memory)
        corrected = awaiting_correction(project.store, [memory])
        resolves = _gotcha_resolved(project.store, cases)
    viewpoint.prepare([memory])
    stale_reason = stale_reasons_by_id(project, viewpoint, [memory]).get(memory.memory_id, "")
    label = flagged_label(viewpoint, memory, against, stale_reason)
    label += f", {CORRECTION_WAITING}" if corrected else ""
    rivals, leading = tuple(it.memory_id for it in against), leading_case(cases)
    events = sorted(
        {it for case in cases for it in (case.claim, *case.verdicts)}, key=journal_order
    )
    transitions = transitions_of(memory, cases, leading)
    # What an untrusted key says of another's claim is in the story, and is no evidence.
    claims = {case.claim for case in cases}
    counted = [it for it in events if not it.capped or it in claims or leading.claim.capped]
    unreadable = [event.event_id[:12] for event in events if event.body is None]
    return Provenance(
        memory_id=memory.memory_id,
        text=memory.text,
        trust_state=memory.trust_state,
        verification_state=memory.verification_state,
        review_state=memory.review_state,
        integration_state=memory.integration_state,
        source_event_ids=tuple(case.claim.event_id for case in cases),
        verifications=tuple(_verification(it) for it in counted if it.event_type in _RAN),
        reviews=tuple(dict(_reviews(cases)).values()),
        integrations=tuple(_integration(it) for it in counted if it.event_type in LANDINGS),
        decisions=tuple(
            _decision(it) for it in events if it.event_type == EventType.HUMAN_DECISION
        ),
        author_agent=memory.author_agent,
        adapter=memory.adapter,
        model=memory.model,
        effort=memory.effort,
        supersedes_id=memory.supersedes_id,
        superseded_by_id=memory.superseded_by_id,
        resolves_gotcha_id=resolves,
        resolution=ResolutionStatus.UNRESOLVABLE if unreadable else ResolutionStatus.RESOLVED,
        resolution_detail=f"no body for {', '.join(unreadable)}" if unreadable else "",
        applicability=viewpoint.of_memory(memory),
        contradicts=rivals,
        stale=bool(stale_reason),
        stale_reason=stale_reason,
        waiting_for=unmet_rule(leading),
        transitions=tuple(transition.as_dict() for transition in transitions),
        story=narrative.narrate(
            memory, label, events, transitions, unmet_rule(leading), rivals, stale_reason
        ),
    )


def _gotcha_resolved(store: Store, cases: list[Case]) -> str | None:
    passes = [case.claim for case in cases if case.claim.event_type in RUNS and case.claim.targets]
    gotcha = find_memory(store, passes[-1].targets[0]) if passes else None
    return gotcha.memory_id if gotcha else None


def transitions_of(memory: Memory, cases: list[Case], leading: Case) -> list[Transition]:
    steps, state, told = rules.climb(leading), TrustState.QUARANTINED, []
    for step in steps:
        told.append(_transition(memory, state, step))
        state = step.to_state
    refused = {
        (step.rule, step.evidence): (case, step) for case in cases for step in rules.refusals(case)
    }
    for case, step in refused.values():
        earlier = case.before(step.evidence[0])
        then = [TrustState.QUARANTINED, *(it.to_state for it in rules.climb(earlier))][-1]
        told.append(_transition(memory, then, step))
    return told


def _transition(memory: Memory, before: TrustState, step: TrustChange) -> Transition:
    last = step.evidence[-1]
    return Transition(
        memory_id=memory.memory_id,
        from_state=before,
        to_state=step.to_state,
        policy_rule=step.rule,
        evidence_event_ids=tuple(event.event_id for event in step.evidence),
        actor=rules.actor_of(last),
        actor_source=last.source,
        recorded_at=last.recorded_at,
        allowed=step.allowed,
        note=narrative.note_of(last),
    )


def _verification(event: Event) -> VerificationEvidence:
    ran, failed = CommandPayload.of(event), event.event_type in _FAILED
    return VerificationEvidence(
        event_id=event.event_id,
        recorded_at=event.recorded_at,
        source=event.source,
        command=ran.command,
        passed=not failed and not ran.masked,
        exit_code=ran.exit_code,
        failure_signature=ran.failure_signature if event.event_type in FAILURES else "",
        excerpt=ran.excerpt or "\n".join(ran.causes),
    )


def _reviews(cases: list[Case]) -> Iterator[tuple[str, ReviewEvidence]]:
    for case in cases:
        for event in (it for it in case.verdicts if plain_kind(it) in REVIEWS):
            findings = ReviewPayload.of(event).finding, *ReviewPayload.of(event).findings
            yield (
                event.event_id,
                ReviewEvidence(
                    event_id=event.event_id,
                    recorded_at=event.recorded_at,
                    source=event.source,
                    reviewer=rules.actor_of(event),
                    verdict=plain_kind(event).partition(".")[2],
                    independent=rules.objection(case, event) is None,
                    findings=tuple(filter(None, findings)),
                ),
            )


def _integration(event: Event) -> IntegrationEvidence:
    return IntegrationEvidence(
        event_id=event.event_id,
        recorded_at=event.recorded_at,
        source=event.source,
        commit_sha=event.commit_sha or "",
        branch=LandingPayload.of(event).branch,
        state=rules.state_after(event),
    )


def _decision(event: Event) -> DecisionEvidence:
    said = DecisionPayload.of(event)
    return DecisionEvidence(
        event_id=event.event_id,
        recorded_at=event.recorded_at,
        source=event.source,
        selected=said.selected,
        rejected=said.rejected,
        rationale=said.rationale,
        authority=said.authority,
        consequences=said.consequences,
    )
