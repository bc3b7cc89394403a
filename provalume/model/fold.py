"""State is a fold over an aggregate's events. Live writes, late events and `rebuild` all use it."""

from collections import defaultdict
from collections.abc import Iterable, Sequence

from blake3 import blake3

from provalume._dataclass import replace
from provalume.model import rules
from provalume.model.aggregates import Aggregate, judged_aggregates, own_aggregates
from provalume.model.content import content_after, content_after_fix
from provalume.model.contents.fates import Ending, LastLanding
from provalume.model.contents.procedures import ProcedureContent
from provalume.model.contents.statements import StatementContent, is_proposal
from provalume.model.enums import (
    FAILURES,
    FINAL,
    FIXES,
    RUNS,
    EventType,
    IntegrationState,
    ReviewState,
    TrustState,
    VerificationState,
    rung,
)
from provalume.model.events import Event, journal_order
from provalume.model.fold_version import FOLD_VERSION as FOLD_VERSION
from provalume.model.memories import Memory, memory_of
from provalume.model.metadata import FULL_ID
from provalume.model.payloads.commands import CommandPayload
from provalume.model.payloads.landings import LandingPayload
from provalume.model.payloads.proposals import AdvicePayload
from provalume.model.payloads.verdicts import verdict_of
from provalume.model.policy import Policy
from provalume.model.rules import Case, TrustChange
from provalume.model.values import Json
from provalume.model.witnesses import can_answer

_RECENT_MEMBERS = 7


def generations(aggregate: Aggregate, events: Iterable[Event], policy: Policy) -> list[list[Case]]:
    """Split an aggregate's members into its memories: one per withdrawal, and one that is live."""
    ordered = sorted(events, key=journal_order)
    members = {event.event_id: event for event in ordered if aggregate in own_aggregates(event)}
    verdicts: dict[str, list[Event]] = defaultdict(list)
    for event in ordered:
        for target in members.keys() & event.targets:
            if aggregate in judged_aggregates(event, members[target]):
                verdicts[target].append(event)
    groups: dict[Event | None, list[Case]] = defaultdict(list)
    for event_id, member in members.items():
        case = Case(aggregate, member, verdicts.get(event_id, ()), policy)
        ended = rules.withdrawal(case)
        if ended or not case.was_submitted:
            groups[ended].append(case)
    return list(groups.values())


def derive(aggregate: Aggregate, events: Iterable[Event], policy: Policy) -> list[Memory]:
    """All of an aggregate's memories, from nothing."""
    return [fold_cases(cases) for cases in generations(aggregate, events, policy)]


def fold_cases(cases: list[Case]) -> Memory:
    memory = _step(None, cases[0])
    for case in cases[1:]:
        memory = _step(memory, case)
    return _apply_withdrawal(memory, cases[0])


def advance(
    live: Memory | None, aggregate: Aggregate, event: Event, *, member: bool
) -> Memory | None:
    """The live memory after an event that sorts after all the aggregate's others.

    None means that one step cannot tell, and that the aggregate must be derived again.
    """
    if member:
        return _step(live, Case(aggregate, event))
    if live and event.event_type in FIXES and live.source_event_ids[-1] in event.targets:
        return _apply_fix(live, live.source_event_ids[-1], event)
    return None


def rejudge(
    live: Memory, leaders: Sequence[Case], named: Sequence[Case], last_purpose: int | None
) -> Memory | None:
    """A procedure after the last verdict of each `named` case, found without its other runs.

    `leaders` has the member that led it so far and then, if that has fallen, any that may lead in
    its place. `last_purpose` is the Lamport time of the last member that states a purpose. None
    means that the others must be read.
    """
    if any(rules.withdrawal(it) or it.was_submitted for it in named):
        return None
    best = max((*leaders, *named), key=lambda it: (case_merit(it), journal_order(it.claim)))
    content = live.content
    if last_purpose is not None:
        # A leader with no purpose of its own inherits one from those that led before it.
        if purpose := _own_purpose(live, best.claim):
            content = content | {"purpose": purpose}
        elif not _keeps_purpose(live, leaders[0], named, last_purpose):
            return None
    earlier = (replace(it, verdicts=it.verdicts[:-1]) for it in named)
    return replace(
        _alone(best, content),
        memory_id=live.memory_id,
        source_event_ids=live.source_event_ids,
        lamport=live.lamport,
        first_ms=live.first_ms,
        last_ms=live.last_ms,
        refusals=live.refusals + _count_refusals(named) - _count_refusals(earlier),
    )


def _keeps_purpose(live: Memory, leader: Case, named: Sequence[Case], last_purpose: int) -> bool:
    """Whether a verdict is sure to leave unchanged which members with a purpose ever led."""
    moved = [
        it for it in named if case_merit(it) != case_merit(replace(it, verdicts=it.verdicts[:-1]))
    ]
    # The first pass that is proved starts the content afresh, if it leads.
    if any(case_merit(it)[0] < rung(TrustState.VERIFIED) for it in moved):
        return False
    if all(it.claim.lamport > last_purpose for it in moved):
        return True
    # After the leader, no member has led, and none will that has not risen.
    return case_merit(leader) >= merit(live) and all(
        journal_order(it.claim) >= journal_order(leader.claim)
        and not CommandPayload.of(it.claim).purpose
        for it in moved
    )


def _own_purpose(procedure: Memory, passed: Event) -> str:
    """The purpose that a pass is sure to have given its procedure, or ""."""
    ran = CommandPayload.of(passed)
    counted = (
        passed.event_type != EventType.OUTPUT_PASSED or ProcedureContent.of(procedure).how_read
    )
    return ran.purpose if counted and not ran.masked else ""


def _count_refusals(cases: Iterable[Case]) -> int:
    return sum(1 for case in cases for _ in rules.refusals(case))


def memory_id(case: Case) -> str:
    """A memory takes its id from its first event."""
    if not case.aggregate.tally:
        return case.claim.event_id
    return blake3(f"{case.aggregate.memory_type}\n{case.claim.event_id}".encode()).hexdigest()


def _step(before: Memory | None, case: Case) -> Memory:
    claim = case.claim
    memory = _alone(case, content_after(before.content if before else {}, case.aggregate, claim))
    if before:
        members = before.source_event_ids
        # A group is as trusted as its best member. One member's review and another's landing
        # never add up, since they are about different trees.
        leader = memory if merit(memory) >= merit(before) else before
        # Prose that came with a lesser member must not stand under the leader's label.
        prose = {name: leader.content[name] for name in leader.content.keys() & {"purpose"}}
        memory = replace(
            leader,
            memory_id=before.memory_id,
            content=memory.content | prose,
            source_event_ids=(members[0], *members[1:][1 - _RECENT_MEMBERS :], claim.event_id),
            lamport=before.lamport,
            first_ms=before.first_ms,
            last_ms=claim.wall_ms,
            refusals=before.refusals + memory.refusals,
        )
    for verdict in case.verdicts:
        if verdict.event_type in FIXES:
            memory = _apply_fix(memory, claim.event_id, verdict)
    return memory


def _apply_fix(gotcha: Memory, failure_id: str, later: Event) -> Memory:
    if not can_answer(later, gotcha.source):
        return gotcha
    return replace(gotcha, content=content_after_fix(gotcha.content, failure_id, later))


def case_merit(case: Case) -> tuple[int, int]:
    return merit(_alone(case, {}))


def merit(memory: Memory) -> tuple[int, int]:
    """Of a group's members, the last with the greatest merit leads it."""
    height = rung(memory.trust_state)
    if memory.integration_state is IntegrationState.REVERTED:
        # The flag shows until another member has landed or been reviewed.
        return min(height, rung(TrustState.VERIFIED)), 1
    return height, (1 if memory.doubt else 2) if memory.is_landed else 0


def _alone(case: Case, content: Json) -> Memory:
    """The memory that one member would make by itself, before any withdrawal."""
    claim = case.claim
    steps = [step for step in rules.climb(case) if step.to_state not in FINAL]
    judged = bool(case.verdicts)
    if judged and is_proposal(content):
        content = _as_approved(content, case)
    fields = {
        "memory_id": memory_id(case),
        "memory_type": case.aggregate.memory_type,
        "source": claim.source,
        "trust_state": steps[-1].to_state if steps else TrustState.QUARANTINED,
        "content": content,
        "context": _brief(claim.context),
        "source_event_ids": (claim.event_id,),
        "leader_id": claim.event_id,
        "lamport": claim.lamport,
        "first_ms": claim.wall_ms,
        "last_ms": claim.wall_ms,
        "verification_state": _verification(case, steps),
        "landing": _landing(case) if judged else {},
        "review_state": rules.review_state(case) if judged else ReviewState.NONE,
        "integration_state": rules.integration_state(case) if judged else IntegrationState.NONE,
        "vouched": any(step.rule in rules.VOUCHING_RULES for step in steps),
        "advisory": bool(steps) and steps[0].rule == rules.ADVISORY_RULE,
        "private": claim.private,
        "awaits_approval": _awaits_approval(case, steps),
        "refusals": len(list(rules.refusals(case))) if judged else 0,
    }
    return memory_of(fields)


def _as_approved(proposal: Json, case: Case) -> Json:
    """A proposal's content, which says that it replaces what it corrects once it has been read."""
    corrected = StatementContent.read(proposal).corrects
    if not corrected or not _was_read(case):
        return proposal
    rest = {name: value for name, value in proposal.items() if name != "corrects"}
    return rest | StatementContent(replaces=corrected).stored()


def _was_read(case: Case) -> bool:
    ended = rules.withdrawal(case)
    # Advice that was given in another program may have replaced the original there.
    replaced = any(AdvicePayload.of(it).replaced for it in case.counted(EventType.ADVICE_APPROVED))
    return replaced or bool(rules.read_approvals(case.before(ended) if ended else case))


def _awaits_approval(case: Case, steps: list[TrustChange]) -> bool:
    """A statement that nobody has approved yet. Only running a command settles what it does."""
    if case.aggregate.tally or case.claim.event_type in RUNS or (steps and not case.is_agents_word):
        return False
    reviewed = any(step.to_state is TrustState.REVIEWED for step in steps)
    return not reviewed and not rules.approvals(case, TrustState.OBSERVED)


def _brief(context: Json) -> Json:
    """A context that says whether there were uncommitted changes, without listing them."""
    brief = {name: value for name, value in context.items() if name != "changes"}
    return brief | {"dirty": True} if context.get("changes") else brief


def _landing(case: Case) -> Json:
    last, doubt = rules.last_landing(case), rules.doubt(case)
    commit = (last.commit_sha or "") if last else None
    if doubt is None:
        return LastLanding(commit).stored()
    return LastLanding(
        commit, doubt.event_type.partition(".")[2], LandingPayload.of(doubt).reason
    ).stored()


def _verification(case: Case, steps: list[TrustChange]) -> VerificationState:
    claim, check = case.claim, rules.last_check(case)
    if check:
        passed = check.event_type == EventType.CHECK_PASSED
        return VerificationState.PASSED if passed else VerificationState.FAILED
    if not any(step.rule.startswith("command-") for step in steps):
        return VerificationState.UNKNOWN
    return VerificationState.FAILED if claim.event_type in FAILURES else VerificationState.PASSED


def _apply_withdrawal(memory: Memory, case: Case) -> Memory:
    verdict = rules.withdrawal(case)
    if verdict is None:
        return memory
    step = rules.climb(case)[-1]
    said = verdict_of(verdict)
    cause = said.successor if FULL_ID.fullmatch(said.successor) else verdict.event_id
    ending = Ending(step.rule, cause, verdict.wall_ms, said.reason or said.finding).stored()
    return replace(memory, trust_state=step.to_state, ending=ending, awaits_approval=False)


def leading_case(cases: list[Case]) -> Case:
    """The member from which a memory has its trust."""
    return max(reversed(cases), key=case_merit)
