"""Recording reviews, landings and withdrawals. A draft is approved in `record_judgement`."""

from collections.abc import Iterable
from dataclasses import replace

from provalume._project import Project
from provalume.capture.claims import complete_supersessions
from provalume.capture.context import add_git_context, already_recorded, record
from provalume.errors import UnknownId, ValidationError
from provalume.journal.admission import PendingEvent
from provalume.journal.memory_cases import cases_of, judged_cases_of, memories_in
from provalume.journal.memory_lookup import require_memory
from provalume.model import rules
from provalume.model.aggregates import WITHDRAWALS, claim_aggregate, claim_type, judgement_kind
from provalume.model.contexts import Context
from provalume.model.enums import AUTHORITIES, EventType, IntegrationState, Source, TrustState
from provalume.model.events import Event
from provalume.model.fold import leading_case
from provalume.model.memories import Memory
from provalume.model.payloads.landings import LandingPayload
from provalume.model.payloads.verdicts import (
    BranchRejectionPayload,
    BranchReviewPayload,
    RefusalPayload,
    VerdictPayload,
)
from provalume.model.rules import Case
from provalume.proposals.approval import complete_correction, share_if_approved
from provalume.proposals.submission import refuse_if_final
from provalume.review.branches import check_landing, claims_at_tip
from provalume.review.coverage import claims_under, covered_claims, landed_with, of_same_work
from provalume.review.resolutions import declare_fixes, lessons_of, resolve_lessons

_MOST_STRAYS = 100


def target_claims(pending: PendingEvent, claims: Iterable[Event]) -> PendingEvent:
    """A pending event that targets these claims. It is private if all of them are."""
    named = list(claims)
    # A verdict on drafts alone would tell a team about records that it cannot see.
    private = bool(named) and all(claim.private for claim in named)
    return replace(pending, targets=tuple(claim.event_id for claim in named), private=private)


def target_memory(pending: PendingEvent, memory: Memory, cases: list[Case]) -> PendingEvent:
    """A pending event that targets a memory's claims: all to withdraw it, else those that rise."""
    if pending.kind not in WITHDRAWALS:
        leading = leading_case(cases)
        cases = [it for it in cases if it.verdicts or it is leading or it is cases[-1]]
    kind = judgement_kind(cases[0].aggregate, pending.kind)
    payload = pending.payload | VerdictPayload(memory_id=memory.memory_id).stored()
    named = replace(pending, kind=kind, payload=payload)
    return target_claims(named, (case.claim for case in cases))


def record_on_memory(project: Project, pending: PendingEvent) -> Event:
    """Record a judgement of the memory that the payload's `memory_id` names."""
    pending = add_git_context(project, pending, tree=False)
    with project.journal.writing():
        if earlier := already_recorded(project, pending):
            return earlier
        memory = require_memory(project.store, pending.payload.get("memory_id", ""))
        if pending.kind not in WITHDRAWALS:
            refuse_if_final(memory)
        return record_judgement(project, pending, memory)


def record_judgement(project: Project, pending: PendingEvent, memory: Memory) -> Event:
    """Append a judgement of one memory. An approval shares a draft, and completes a correction."""
    store = project.store
    if memory.private:
        (claim,) = share_if_approved(project, pending, [cases_of(store, memory)[0].claim])
        memory = require_memory(store, claim.event_id)
    cases = (cases_of if pending.kind in WITHDRAWALS else judged_cases_of)(store, memory)
    verdict = project.journal.append(target_memory(pending, memory, cases))
    resolve_lessons(project, verdict, (it for case in cases for it in case.verdicts))
    complete_correction(project, verdict)
    return verdict


def _record_over(project: Project, pending: PendingEvent, claims: Iterable[Event]) -> Event:
    return already_recorded(project, pending) or project.journal.append(
        target_claims(pending, share_if_approved(project, pending, claims))
    )


def record_review(project: Project, pending: PendingEvent) -> Event:
    # An id of the wrong type must be refused, and not widen the review to the whole task.
    if "memory_id" in pending.payload:
        return record_on_memory(project, pending)
    if BranchReviewPayload.of(pending).reviewed_branch:
        return review_branch(project, pending)
    placed = add_git_context(project, pending, tree=False)
    with project.journal.writing():
        claims = covered_claims(project, pending)
        if pending.kind != EventType.REVIEW_APPROVED:
            # The work that it names can be turned down even after landing. A subject cannot.
            named = [it for it in of_same_work(project, pending) if it.source is not Source.HUMAN]
            claims = [*named, *_unsettled_claims(project, claims)]
        review = _record_over(project, placed, claims)
        resolved = resolve_lessons(project, review, lessons_of(project, review))
    if not review.targets and not resolved and claim_type(review) is None:
        import logging

        logging.getLogger("provalume").warning(
            "Review %s covers no memory: record the claims first, under its task, attempt or"
            " subject, or give a memory_id.",
            review.event_id[:12],
        )
    return review


def review_branch(project: Project, pending: PendingEvent) -> Event:
    """Review a branch's claims as they stand at its tip."""
    branch = BranchReviewPayload.of(pending).reviewed_branch
    tip, claims, strays = claims_at_tip(project, branch)
    said = BranchReviewPayload(branch, tuple(sorted(strays)[:_MOST_STRAYS]))
    pending = replace(pending, payload=pending.payload | said.stored())
    placed = replace(pending, context=pending.context | {"branch": branch, "commit_sha": tip})
    with project.journal.writing():
        if pending.kind != EventType.REVIEW_APPROVED:
            claims = _unsettled_claims(project, claims)
        if not claims:
            raise UnknownId(f"No memory stands at the tip of {branch}: see `provalume memories`.")
        review = _record_over(project, placed, claims)
        resolve_lessons(project, review, lessons_of(project, review))
        return review


def record_landing(project: Project, pending: PendingEvent) -> Event:
    commit, git, arrived = Context.of(pending).commit_sha, project.git(), True
    if git:
        commit, arrived = check_landing(project, git, commit or "HEAD")
        pending = replace(pending, context=pending.context | {"commit_sha": commit})
    if (
        branch := LandingPayload.of(pending).branch
        or Context.of(pending).branch
        or project.branch()
    ):
        pending = replace(pending, payload=pending.payload | LandingPayload(branch=branch).stored())
    placed = add_git_context(project, pending, tree=False)
    with project.journal.writing():
        claims = landed_with(project, pending)
        if arrived or pending.kind == EventType.INTEGRATION_REVERTED:
            landing = record(project, target_claims(placed, claims))
            if landing.event_type == EventType.INTEGRATION_LANDED and landing.source in AUTHORITIES:
                complete_supersessions(project, landing)
                declare_fixes(project, landing, claims)
            return landing
        # The report is kept, and lands nothing. A scan will land the work if it does arrive.
        said = RefusalPayload(TrustState.INTEGRATED, "not-on-integration-branch").stored()
        refusal = replace(placed, kind=EventType.PROMOTION_REFUSED, payload=said)
        reported = record(project, placed)
        record(project, target_claims(refusal, claims))
        if reported.source in AUTHORITIES:
            # The fix is on a branch of the host's own, and is told as being there.
            declare_fixes(project, reported, claims, branch=branch)
        return reported


def reject_branch(project: Project, pending: PendingEvent) -> Event:
    """Withdraw the evidence that was recorded on a branch and has not landed."""
    branch = BranchRejectionPayload.of(pending).branch or Context.of(pending).branch
    if not branch or project.is_trunk(branch):
        raise ValidationError("Name a branch to reject, other than the integration branch.")
    payload = pending.payload | BranchRejectionPayload(branch).stored()
    pending = add_git_context(project, replace(pending, payload=payload), tree=False)
    with project.journal.writing():
        claims = _unsettled_claims(project, claims_under(project, "branch", branch))
        return record(project, target_claims(pending, claims))


def _unsettled_claims(project: Project, claims: Iterable[Event]) -> list[Event]:
    """Leave out what has ended, landed or been decided: turning down work does not undo those."""
    wanted = {claim.event_id: claim for claim in claims}
    for aggregate in filter(None, {claim_aggregate(claim) for claim in wanted.values()}):
        for cases in memories_in(project.store, aggregate):
            for case in filter(_is_settled, cases):
                wanted.pop(case.claim.event_id, None)
    return list(wanted.values())


def _is_settled(case: Case) -> bool:
    landing = rules.integration_state(case)
    if landing is IntegrationState.REVERTED:
        return rules.withdrawal(case) is not None
    decided = any(step.to_state is TrustState.INTEGRATED for step in rules.climb(case))
    return decided or landing is not IntegrationState.NONE or rules.withdrawal(case) is not None
