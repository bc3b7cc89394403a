"""An operator's request to lift a memory by one rung. It is granted only as the rules allow."""

from dataclasses import replace

from provalume._project import Project
from provalume.capture.context import add_git_context
from provalume.errors import TrustError
from provalume.journal.admission import PendingEvent
from provalume.journal.memory_cases import cases_of
from provalume.journal.memory_lookup import require_event, require_memory
from provalume.model import rules
from provalume.model.enums import AUTHORITIES, LADDER, EventType, TrustState, rung, term
from provalume.model.events import Event
from provalume.model.fold import fold_cases, leading_case
from provalume.model.memories import Memory
from provalume.model.payloads.verdicts import PromotionPayload, RefusalPayload
from provalume.model.rule_messages import RULES, unmet_rule
from provalume.model.rules import Case
from provalume.proposals.approval import trial_event
from provalume.review.judgements import record_judgement, target_memory


def promote(project: Project, pending: PendingEvent) -> Event:
    """Journal the promotion, or journal its refusal and raise `TrustError`."""
    target = term(TrustState, pending.payload.get("to"), "target")
    pending = add_git_context(project, pending, tree=False)
    with project.journal.writing():
        store = project.store
        memory = require_memory(store, pending.payload.get("memory_id", ""))
        asked = PromotionPayload.of(pending)
        cited = tuple(require_event(store, it).event_id for it in asked.evidence)
        payload = pending.payload | replace(asked, evidence=cited).stored()
        pending = replace(pending, payload=payload)
        cases = cases_of(store, memory)
        request = target_memory(pending, memory, cases)
        rule = _objection(memory, target, request) or _shortfall(project, cases, target, request)
        if rule is None:
            return record_judgement(project, pending, memory)
        payload = pending.payload | RefusalPayload(target, rule).stored()
        refusal = replace(pending, kind=EventType.PROMOTION_REFUSED, payload=payload)
        project.journal.append(
            replace(target_memory(refusal, memory, [leading_case(cases)]), private=True)
        )
    raise TrustError(
        f"{memory.memory_id[:12]} stays {memory.trust_state} ({rule}): {RULES[rule]}.",
        rule=rule,
        memory_id=memory.memory_id,
    )


def _objection(memory: Memory, target: TrustState, request: PendingEvent) -> str | None:
    if not memory.is_current:
        return "final-state"
    if request.source not in AUTHORITIES:
        return "untrusted-source"
    if target not in LADDER or rung(target) < rung(memory.trust_state):
        return "not-a-promotion"
    if target is TrustState.INTEGRATED and memory.memory_type in rules.NEVER_INTEGRATED:
        return "never-integrated"
    return "no-skipped-rung" if rung(target) > rung(memory.trust_state) + 1 else None


def _shortfall(
    project: Project, cases: list[Case], target: TrustState, request: PendingEvent
) -> str | None:
    """Fold the request in without storing it, so that the ladder itself gives the answer."""
    trial = trial_event(project, request)
    tried = [
        replace(case, verdicts=[*case.verdicts, trial])
        if case.claim.event_id in request.targets
        else case
        for case in cases
    ]
    if rung(fold_cases(tried).trust_state) >= rung(target):
        return None
    leading = leading_case(tried)
    rule = unmet_rule(leading) or "not-a-promotion"
    approval_would_do = rule in ("needs-approval", "needs-operator", "needs-proof")
    return (approval_would_do and rules.objection(leading, trial)) or rule
