"""Aggregates: the groups of events that are folded together into memories.

An aggregate is the unit of folding: its memories depend on its own events and on nothing else.
"""

from provalume._named_tuple import NamedTuple
from provalume.model.drafts import is_from_home, stated_kind
from provalume.model.enums import (
    ADVICE,
    CHECKS,
    DOUBTS,
    FACTS,
    FAILURES,
    FIXES,
    LANDINGS,
    MILESTONES,
    REVIEWS,
    RUNS,
    TALLIES,
    EventType,
    MemoryType,
    Source,
    TrustState,
)
from provalume.model.events import Event, text
from provalume.model.index_keys import key
from provalume.model.payloads.commands import CommandPayload
from provalume.model.payloads.milestones import MilestonePayload
from provalume.model.payloads.proposals import ProposalPayload
from provalume.model.payloads.verdicts import ReviewPayload
from provalume.model.runs import is_screened, work_key

SUCCESSES = frozenset({"success", "succeeded", "passed", "approved", "completed", "ok", "done"})
DEFEATS = frozenset({"failure", "failed", "error", "rejected", "timeout", "timed_out"})

WITHDRAWALS: dict[str, tuple[TrustState, str]] = {
    EventType.HUMAN_INVALIDATION: (TrustState.INVALIDATED, "withdrawn"),
    EventType.HUMAN_REJECTION: (TrustState.REJECTED, "rejected"),
    EventType.REVIEW_REJECTED: (TrustState.REJECTED, "rejected-in-review"),
    EventType.BRANCH_REJECTED: (TrustState.REJECTED, "branch-rejected"),
    EventType.CHECK_REFUTED: (TrustState.INVALIDATED, "check-refuted"),
    EventType.FACT_SUPERSEDED: (TrustState.SUPERSEDED, "superseded"),
    EventType.DRAFT_REVISED: (TrustState.SUPERSEDED, "revised"),
    EventType.FACT_CHANGED: (TrustState.SUPERSEDED, "superseded"),
}
VERDICTS = frozenset(
    {
        *WITHDRAWALS,
        EventType.REVIEW_APPROVED,
        EventType.REVIEW_CHANGES_REQUESTED,
        EventType.HUMAN_PROMOTION,
        EventType.PROMOTION_REFUSED,
        *LANDINGS,
        *DOUBTS,
        *CHECKS,
        *ADVICE,
    }
)

_JUDGING = VERDICTS | FIXES | {EventType.DRAFT_SUBMITTED}

_CLAIM_TYPES: dict[str, MemoryType] = {
    **dict.fromkeys(FACTS, MemoryType.SEMANTIC),
    EventType.HUMAN_DECISION: MemoryType.DECISION,
    EventType.AGENT_OBSERVATION: MemoryType.SEMANTIC,
    EventType.AGENT_FAILURE_REPORT: MemoryType.GOTCHA,
    EventType.AGENT_OUTCOME_REPORT: MemoryType.EPISODIC,
}


class Aggregate(NamedTuple):
    memory_type: MemoryType
    key: bytes
    # A tally counts events that may also be claims of their own, so its ids and its verdicts
    # are kept apart from theirs.
    tally: bool = False


def claim_type(event: Event) -> MemoryType | None:
    """The kind of memory that an event asserts, if it asserts one."""
    kind = stated_kind(event)
    if event.body is None:
        return None
    if kind in RUNS and (ran := CommandPayload.of(event)).command:
        if kind in FAILURES:
            return MemoryType.GOTCHA
        return None if ran.one_off else MemoryType.PROCEDURAL
    if kind == EventType.AGENT_PROPOSAL:
        named = ProposalPayload.of(event).memory_type
        return MemoryType(named) if named in tuple(MemoryType) else MemoryType.SEMANTIC
    if kind in REVIEWS and kind != EventType.REVIEW_APPROVED:
        review = ReviewPayload.of(event)
        return MemoryType.GOTCHA if review.finding or review.findings else None
    return _CLAIM_TYPES.get(kind)


def _may_join_others(event: Event) -> bool:
    # Otherwise an agent's word, or a planted instruction, would ride on a group's evidence.
    return event.source is not Source.AGENT and not event.private and not is_screened(event)


def claim_aggregate(event: Event) -> Aggregate | None:
    memory_type = claim_type(event)
    if memory_type is None:
        return None
    if event.event_type not in RUNS or not _may_join_others(event):
        return Aggregate(memory_type, key("claim", event.event_id))
    if memory_type is MemoryType.GOTCHA:
        return gotcha_aggregate(CommandPayload.of(event).failure_signature, event.source)
    return Aggregate(
        memory_type, _group(event.source, "procedure", work_key(CommandPayload.of(event).parts))
    )


def gotcha_aggregate(signature: str, source: Source = Source.KERNEL) -> Aggregate:
    return Aggregate(MemoryType.GOTCHA, _group(source, "gotcha", signature))


def _group(source: Source, *parts: str) -> bytes:
    # What is imported groups apart, so that it cannot reopen, close or add to what was witnessed.
    return key(*parts, "imported") if source is Source.IMPORT else key(*parts)


def episode_of(event: Event) -> tuple[str, str] | None:
    """The narrowest unit of work that an event belongs to: its level and its id."""
    own_level = event.event_type.partition(".")[0]
    for level in (own_level,) if event.event_type in MILESTONES else ("attempt", "task", "run"):
        if name := text(event.context, f"{level}_id"):
            return level, name
    return None


def succeeded(event: Event) -> bool | None:
    """How an attempt or a task ended, or None when the event does not say."""
    outcome = MilestonePayload.of(event).outcome.lower()
    return True if outcome in SUCCESSES else False if outcome in DEFEATS else None


def tally_aggregates(event: Event) -> list[Aggregate]:
    kind, aggregates = event.event_type, []
    if not _may_join_others(event) or (kind not in RUNS and kind not in MILESTONES):
        return []
    if episode := episode_of(event):
        # Attempts are often numbered afresh in each task.
        task = event.task_id or "" if episode[0] == "attempt" else ""
        group = _group(event.source, "episode", *episode, task)
        aggregates.append(Aggregate(MemoryType.EPISODIC, group, tally=True))
    ended = kind in (EventType.ATTEMPT_COMPLETED, EventType.TASK_COMPLETED)
    counts = (
        ended and succeeded(event) is not None and not MilestonePayload.of(event).already_counted
    )
    if counts and event.agent_profile:
        category = MilestonePayload.of(event).task_category
        profile = _group(event.source, "performance", event.agent_profile, category)
        aggregates.append(Aggregate(MemoryType.PERFORMANCE, profile, tally=True))
    return aggregates


def own_aggregates(event: Event) -> list[Aggregate]:
    """The aggregates of which an event is a member."""
    claim = claim_aggregate(event)
    return [claim, *tally_aggregates(event)] if claim else tally_aggregates(event)


def judgement_kind(aggregate: Aggregate, kind: str) -> str:
    """The kind under which a judgement is stored. That of a tally starts with the tally's type."""
    return f"{aggregate.memory_type}.{kind}" if aggregate.tally else kind


def plain_kind(verdict: Event) -> str:
    prefix, _, rest = verdict.event_type.partition(".")
    return rest if prefix in TALLIES else verdict.event_type


def may_judge(event: Event) -> bool:
    return plain_kind(event) in _JUDGING


def judged_aggregates(verdict: Event, target: Event) -> list[Aggregate]:
    """The aggregates that an event affects by naming `target`."""
    kind = plain_kind(verdict)
    # Another store's private events are here only to complete its chain.
    if verdict.private and not verdict.is_own and not target.private:
        return []
    if kind in (EventType.DRAFT_SUBMITTED, EventType.DRAFT_REVISED):
        return own_aggregates(target) if is_from_home(verdict, target) else []
    if kind in VERDICTS:
        return [s for s in own_aggregates(target) if judgement_kind(s, kind) == verdict.event_type]
    is_lesson = kind == EventType.FIX_DECLARED and target.event_type in REVIEWS
    answers = is_lesson or (kind in FIXES and target.event_type in FAILURES)
    claim = claim_aggregate(target) if answers else None
    return [claim] if claim else []
