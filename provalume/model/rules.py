"""The trust ladder. Each rule is a pure function that returns its name and its evidence.

A claim climbs on the verdicts that name it, whatever their order, and stops at the first rung
for which it has no evidence.
"""

from collections.abc import Callable, Iterator, Sequence

from provalume._dataclass import dataclass, replace
from provalume._named_tuple import NamedTuple
from provalume.model.aggregates import WITHDRAWALS, Aggregate, plain_kind
from provalume.model.drafts import is_agents_claim
from provalume.model.enums import (
    APPROVALS,
    AUTHORITIES,
    CHECKS,
    DOUBTS,
    FAILURES,
    LADDER,
    LANDINGS,
    RUNS,
    STATEMENTS,
    EventType,
    IntegrationState,
    MemoryType,
    ReviewState,
    Source,
    TrustState,
)
from provalume.model.events import Event
from provalume.model.payloads.landings import LandingPayload, in_branch_order
from provalume.model.payloads.verdicts import PromotionPayload, RefusalPayload, verdict_of
from provalume.model.policy import Policy
from provalume.model.runs import is_screened
from provalume.model.witnesses import is_witnessed

NEVER_INTEGRATED = (MemoryType.GOTCHA, MemoryType.EPISODIC, MemoryType.PERFORMANCE)
VOUCHING_RULES = frozenset({"operator-vouched", "operator-authority"})
# No later rung reads a model's advice, so what rests on it alone stays observed.
ADVISORY_RULE = "model-approved"


class TrustChange(NamedTuple):
    """A change of state, or a refusal of one, with the rule and the events behind it."""

    to_state: TrustState
    rule: str
    evidence: tuple[Event, ...]
    allowed: bool = True


@dataclass(frozen=True)
class Case:
    """One claim, with the reviews, landings and withdrawals that name it, in journal order."""

    aggregate: Aggregate
    claim: Event
    verdicts: Sequence[Event] = ()
    policy: Policy = Policy()

    def before(self, verdict: Event) -> "Case":
        return replace(self, verdicts=self.verdicts[: self.verdicts.index(verdict)])

    def counted(self, *kinds: str) -> list[Event]:
        if not self.verdicts:  # As for most claims.
            return []
        return [v for v in self.verdicts if plain_kind(v) in kinds and self.heeds(v)]

    def heeds(self, verdict: Event) -> bool:
        """Whether an event counts for this claim. An untrusted writer can only withdraw its own."""
        if verdict.event_type == EventType.DRAFT_REVISED:
            return True
        if verdict.source is not Source.IMPORT or plain_kind(verdict) not in WITHDRAWALS:
            return verdict.source in AUTHORITIES
        weightless = self.claim.capped or self.claim.source is Source.IMPORT
        own = verdict.signed_with == self.claim.signed_with
        return weightless and own and verdict.stated_source is not Source.ADAPTER

    def is_from_a_second_machine(self, approval: Event) -> bool:
        claim, holders = self.claim, self.policy.holders
        if approval.writer == claim.writer or (approval.is_own and claim.is_own):
            return False
        return bool(holders(approval.signed_with) & holders(claim.signed_with))

    @property
    def is_operators_word(self) -> bool:
        own = self.claim.source is Source.HUMAN and self.aggregate.memory_type in STATEMENTS
        return own and not self.is_agents_word

    @property
    def is_hosts_report(self) -> bool:
        return self.claim.source is Source.KERNEL and not self.is_agents_word

    @property
    def is_agents_word(self) -> bool:
        return self.claim.source is Source.AGENT or is_agents_claim(self.claim)

    @property
    def was_submitted(self) -> bool:
        """Whether a shared copy has taken this draft's place."""
        return any(it.event_type == EventType.DRAFT_SUBMITTED for it in self.verdicts)


def actor_of(event: Event) -> str:
    said = verdict_of(event)
    return said.reviewer or said.actor or event.agent_profile or ""


def _folded(name: str) -> str:
    return " ".join(name.casefold().split())


def objection(case: Case, approval: Event) -> str | None:
    """The name of the rule that refuses an approval, or None if the approval counts."""
    author, reviewer = _folded(case.claim.agent_profile or ""), _folded(actor_of(approval))
    if approval.source not in AUTHORITIES:
        return "untrusted-source"
    if approval.body is None or not reviewer:
        return "unknown-reviewer"
    if reviewer == author:
        return "self-review"
    if not author and approval.source is not Source.HUMAN:
        return "unknown-author"
    if is_screened(case.claim) and not _read_by_operator(approval):
        return "instruction-like-text"
    return "same-key" if case.is_from_a_second_machine(approval) else None


def _names_a_record(approval: Event) -> bool:
    return verdict_of(approval).memory_id is not None


def _read_by_operator(approval: Event) -> bool:
    """An operator who names one record has read it; a review of a whole task may not have."""
    return approval.source is Source.HUMAN and _names_a_record(approval)


def approvals(case: Case, target: TrustState) -> tuple[Event, ...]:
    """The independent approvals that reach `target`. A promotion reaches only what it asks for."""

    def reaches(approval: Event) -> bool:
        if plain_kind(approval) != EventType.HUMAN_PROMOTION:
            return True
        return PromotionPayload.of(approval).to in LADDER[LADDER.index(target) :]

    # An operator can vouch from any of their machines. It is just no second opinion.
    harmless = (None,) if target is TrustState.REVIEWED else (None, "same-key")
    counted = filter(reaches, case.counted(*APPROVALS))
    return tuple(it for it in counted if objection(case, it) in harmless)


def read_approvals(case: Case) -> tuple[Event, ...]:
    """The approvals that name this very record. Only such a one lets it replace another."""
    return tuple(it for it in approvals(case, TrustState.VERIFIED) if _names_a_record(it))


def changes_wanted(case: Case) -> list[Event]:
    """Requests for changes that neither their reviewer nor an operator has approved since."""
    waiting: list[Event] = []
    for verdict in case.counted(EventType.REVIEW_CHANGES_REQUESTED, *APPROVALS):
        if plain_kind(verdict) == EventType.REVIEW_CHANGES_REQUESTED:
            waiting.append(verdict)
        elif verdict.body is not None and verdict.source is Source.HUMAN:
            waiting = []
        elif reviewer := _folded(actor_of(verdict)):
            waiting = [request for request in waiting if _folded(actor_of(request)) != reviewer]
    return waiting


def last_landing(case: Case) -> Event | None:
    return next(reversed(in_branch_order(case.counted(*LANDINGS))), None)


def doubt(case: Case) -> Event | None:
    """The finding that a change's fate is unknown, unless a landing or a revert has followed it."""
    reports = in_branch_order(case.counted(*LANDINGS, *DOUBTS))
    return reports[-1] if reports and reports[-1].event_type in DOUBTS else None


def last_check(case: Case) -> Event | None:
    return next(reversed(case.counted(*CHECKS)), None)


def _passed_checks(case: Case) -> tuple[Event, ...]:
    # A check is run only once it has been accepted, so its pass needs no other witness.
    return tuple(case.counted(EventType.CHECK_PASSED)[-1:])


def _landing_evidence(case: Case) -> tuple[Event, ...]:
    return tuple(case.counted(EventType.INTEGRATION_LANDED)[-1:])


def to_observed(case: Case) -> TrustChange | None:
    claim, state = case.claim, TrustState.OBSERVED
    if not case.is_agents_word and not is_screened(claim):
        rule = "operator-stated" if claim.source is Source.HUMAN else "reported-by-run"
        return TrustChange(state, "imported" if claim.source is Source.IMPORT else rule, (claim,))
    approved = approvals(case, state)
    if approved:
        return TrustChange(state, "approved-by-another", approved)
    if is_screened(claim):
        return None
    if checked := _passed_checks(case):
        return TrustChange(state, "check-accepted", checked)
    advice = case.counted(EventType.ADVICE_APPROVED, EventType.ADVICE_REJECTED)[-1:]
    advised = advice and advice[0].event_type == EventType.ADVICE_APPROVED
    return TrustChange(state, ADVISORY_RULE, tuple(advice)) if advised else None


def to_verified(case: Case) -> TrustChange | None:
    claim, state = case.claim, TrustState.VERIFIED
    if claim.event_type in RUNS and not case.aggregate.tally:
        rule = "command-failed" if claim.event_type in FAILURES else "command-passed"
        return TrustChange(state, rule, (claim,)) if is_witnessed(claim) else None
    if case.aggregate.memory_type not in STATEMENTS:
        return None
    if checked := _passed_checks(case):
        return TrustChange(state, "check-passed", checked)
    if case.is_operators_word:
        return TrustChange(state, "operator-vouched", (claim,))
    if case.is_hosts_report and (landed := _landing_evidence(case)):
        return TrustChange(state, "own-change-landed", (claim, *landed))
    vouchers = tuple(filter(_read_by_operator, approvals(case, state)))
    return TrustChange(state, "operator-vouched", vouchers) if vouchers else None


def to_reviewed(case: Case) -> TrustChange | None:
    state = TrustState.REVIEWED
    if not (case.verdicts or case.is_operators_word) or changes_wanted(case):
        return None
    if approved := tuple(it for it in approvals(case, state) if not _is_own_say(case, it)):
        return TrustChange(state, "independent-review", approved)
    if case.is_operators_word:
        return TrustChange(state, "operator-authority", (case.claim,))
    return _reviewed_in_git(case)


def _is_own_say(case: Case, approval: Event) -> bool:
    """An operator who approves what they stated themselves has given no second opinion."""
    claim = case.claim
    same_store = approval.writer == claim.writer or (approval.is_own and claim.is_own)
    return case.is_operators_word and same_store and not claim.agent_profile


def _reviewed_in_git(case: Case) -> TrustChange | None:
    author = _folded(case.claim.agent_profile or "")
    for landing in case.counted(EventType.INTEGRATION_LANDED):
        said = LandingPayload.of(landing)
        # A fact that came with no change was in nothing that a reviewer read.
        if not said.carried and case.claim.event_type not in RUNS:
            continue
        reviewers = {_folded(it.partition("<")[0]) for it in said.reviewed_by}
        if case.policy.reviewed_by_trailers and reviewers - {author}:
            return TrustChange(TrustState.REVIEWED, "reviewed-by-trailer", (landing,))
        if case.policy.landing_is_review and said.watch:
            return TrustChange(TrustState.REVIEWED, "landing-is-review", (landing,))
    return None


def to_integrated(case: Case) -> TrustChange | None:
    state = TrustState.INTEGRATED
    if case.aggregate.memory_type in NEVER_INTEGRATED:
        return None
    if case.aggregate.memory_type is MemoryType.DECISION and case.is_operators_word:
        return TrustChange(state, "operator-authority", (case.claim,))
    landed = _landing_evidence(case)
    return TrustChange(state, "change-landed", landed) if landed else None


_RULES: tuple[Callable[[Case], TrustChange | None], ...] = (
    to_observed,
    to_verified,
    to_reviewed,
    to_integrated,
)


def withdrawal(case: Case) -> Event | None:
    """The verdict that ended a claim. It is read from the header, so erasure cannot undo it."""
    return next(iter(case.counted(*WITHDRAWALS)), None)


def climb(case: Case) -> list[TrustChange]:
    """Every change of trust that a claim has earned, in order, ending with any withdrawal."""
    ended = withdrawal(case)
    if ended:
        case = case.before(ended)
    steps = []
    for rule in _RULES:
        if (step := rule(case)) is None:
            break
        steps.append(step)
    if ended:
        steps.append(TrustChange(*WITHDRAWALS[plain_kind(ended)], (ended,)))
    return steps


def refusals(case: Case) -> Iterator[TrustChange]:
    """The verdicts on a claim that were not honoured, each with the rule that refused it."""
    ended, over = withdrawal(case), False
    for verdict in case.verdicts:
        kind, wanted = plain_kind(verdict), _requested_state(verdict)
        if kind == EventType.PROMOTION_REFUSED:
            rule: str | None = RefusalPayload.of(verdict).rule or "refused"
        elif over:
            rule = "final-state"
        elif not case.heeds(verdict):
            rule = "untrusted-key" if verdict.capped else "untrusted-source"
        else:
            rule = objection(case, verdict) if kind in APPROVALS else None
        if rule and wanted:
            yield TrustChange(wanted, rule, (verdict,), allowed=False)
        over = over or verdict is ended


def _requested_state(verdict: Event) -> TrustState | None:
    kind = plain_kind(verdict)
    if kind in WITHDRAWALS:
        return WITHDRAWALS[kind][0]
    if kind == EventType.REVIEW_APPROVED:
        return TrustState.REVIEWED
    if kind == EventType.INTEGRATION_LANDED:
        return TrustState.INTEGRATED
    named = PromotionPayload.of(verdict).to
    return TrustState(named) if named in tuple(TrustState) else None


def review_state(case: Case) -> ReviewState:
    if case.counted(EventType.REVIEW_REJECTED):
        return ReviewState.REJECTED
    if changes_wanted(case):
        return ReviewState.CHANGES_REQUESTED
    return ReviewState.APPROVED if approvals(case, TrustState.REVIEWED) else ReviewState.NONE


def integration_state(case: Case) -> IntegrationState:
    last = last_landing(case)
    return state_after(last) if last else IntegrationState.NONE


def state_after(landing: Event) -> IntegrationState:
    if landing.event_type == EventType.INTEGRATION_REVERTED:
        return IntegrationState.REVERTED
    accepted = LandingPayload.of(landing).target == "user"
    return IntegrationState.ACCEPTED_USER if accepted else IntegrationState.INTEGRATED_RUN
