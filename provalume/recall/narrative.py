"""A memory's provenance as a chain of evidence that a person can read."""

from collections.abc import Iterator, Sequence

from provalume.model import labels
from provalume.model.aggregates import plain_kind
from provalume.model.contents.fates import LastLanding
from provalume.model.contents.statements import (
    FactContent,
    ProposalContent,
    StatementContent,
    is_proposal,
)
from provalume.model.enums import ADVICE, FAILURES, PASSES, EventType, IntegrationState
from provalume.model.events import Event
from provalume.model.fixes import Fix, FixKind
from provalume.model.memories import Memory
from provalume.model.payloads.commands import CommandPayload, DeclaredFixPayload
from provalume.model.payloads.facts import STATED
from provalume.model.payloads.landings import LandingPayload
from provalume.model.payloads.proposals import AdvicePayload
from provalume.model.payloads.verdicts import SupersessionPayload, verdict_of
from provalume.model.rule_messages import RULES
from provalume.model.rules import actor_of
from provalume.model.values import canonical
from provalume.recall.evidence import Transition
from provalume.track.citations import citations_of, describe

_SHOWN_AT_EACH_END = 4
_EXPLAINED = (*ADVICE, EventType.REVIEW_CHANGES_REQUESTED)

_HAPPENINGS: dict[str, str] = {
    **dict.fromkeys(PASSES, "passed"),
    **dict.fromkeys(FAILURES, "failed"),
    EventType.FACT_OBSERVED: "stated",
    EventType.FACT_CHANGED: "stated as a change",
    EventType.FACT_SUPERSEDED: "superseded",
    EventType.FIX_DECLARED: "a landing was reported as its fix",
    EventType.HUMAN_DECISION: "decided",
    EventType.AGENT_PROPOSAL: "proposed",
    EventType.DRAFT_SUBMITTED: "proposed, and shared with the team",
    EventType.DRAFT_REVISED: "revised",
    EventType.ADVICE_APPROVED: "a model advised approving it",
    EventType.ADVICE_REJECTED: "a model advised against it",
    EventType.ADVICE_FAILED: "the model reviewer gave no verdict",
    EventType.REVIEW_APPROVED: "approved",
    EventType.REVIEW_REJECTED: "rejected in review",
    EventType.REVIEW_CHANGES_REQUESTED: "changes requested",
    EventType.HUMAN_PROMOTION: "promoted",
    EventType.PROMOTION_REFUSED: "promotion asked for",
    EventType.HUMAN_INVALIDATION: "invalidated",
    EventType.HUMAN_REJECTION: "rejected",
    EventType.BRANCH_REJECTED: "branch rejected",
    EventType.INTEGRATION_LANDED: "landed",
    EventType.INTEGRATION_REVERTED: "reverted",
    EventType.INTEGRATION_UNCERTAIN: "became uncertain",
    EventType.INTEGRATION_ABANDONED: "abandoned",
    EventType.CHECK_PASSED: "check passed",
    EventType.CHECK_FAILED: "check failed",
    EventType.CHECK_REFUTED: "check failed",
}
_SUCCESSIONS = {
    "correction": "its successor was approved",
    "duplicate": "merged as a duplicate",
    "import": "superseded",
}


def narrate(
    memory: Memory,
    label: str,
    events: Sequence[Event],
    transitions: Sequence[Transition],
    waiting_for: str | None,
    rivals: Sequence[str],
    stale_reason: str,
) -> str:
    head = f"[{label}] {memory.memory_type} {memory.memory_id[:12]}"
    ladder = [line for transition in transitions for line in _step(transition)]
    if waiting_for and waiting_for not in ("never-integrated", "not-verifiable"):
        ladder.append(f"  {'next':<12} {waiting_for}: {RULES[waiting_for]}")
    sections = [
        [head, *labels.quoted(memory.text)],
        ["Evidence", *_timeline(events, transitions)],
        ["Trust", *ladder],
        [
            *metadata_lines(memory),
            *_support(memory),
            *_notes(memory, rivals),
            *([f"Stale: {stale_reason}."] if stale_reason else []),
        ],
    ]
    return "\n\n".join("\n".join(lines) for lines in sections if lines)


def _timeline(events: Sequence[Event], transitions: Sequence[Transition]) -> Iterator[str]:
    cited = {it for transition in transitions for it in transition.evidence_event_ids}
    skipped = 0
    for index, event in enumerate(events):
        near_end = min(index, len(events) - 1 - index) < _SHOWN_AT_EACH_END
        if not near_end and event.event_id not in cited:
            skipped += 1
            continue
        if skipped:
            yield f"  ... {skipped:,} more"
        skipped = 0
        when = event.recorded_at[:16].replace("T", " ")
        yield f"  {event.event_id[:12]}  {when}  {describe_event(event)}"
        if event.event_type in _EXPLAINED and event.event_id not in cited:
            yield from (f"  {'':<12}  {it}" for it in labels.quoted(verdict_of(event).reason))


def note_of(event: Event) -> str:
    """The words that came with a verdict. A scan's reason is shown with its flag instead."""
    said = verdict_of(event)
    scanned = event.event_type not in STATED and LandingPayload.of(event).watch
    return ("" if scanned else said.reason) or said.note or said.finding


def describe_event(event: Event) -> str:
    """What an event says, who said it and where, in one line."""
    said = _HAPPENINGS.get(plain_kind(event), event.event_type)
    if event.body is None:
        return f"{said} (its body is erased or private)"
    if event.event_type in ADVICE:
        return f"{said}{_adviser(event)}"
    if event.event_type == EventType.FACT_SUPERSEDED:
        said = _SUCCESSIONS.get(SupersessionPayload.of(event).why, "its successor landed")
    if event.event_type == EventType.FIX_DECLARED:
        said = _declaration(event) or said
    if event.event_type not in STATED and CommandPayload.of(event).masked:
        said = "showed a failure" if event.event_type in FAILURES else "ran, status hidden"
    if event.event_type == EventType.OUTPUT_PASSED:
        said = "passed, read from its output"
    if actor := actor_of(event):
        said += (
            f" by {labels.who(actor)}"
            if actor != event.agent_profile
            else f" ({labels.who(actor)})"
        )
    if event.event_type not in STATED and (reviewers := LandingPayload.of(event).reviewed_by):
        said += f" with Reviewed-by: {labels.name('; '.join(reviewers).replace(',', ';'))}"
    where = labels.location_label(event.context)
    teller = labels.source_label(event.source, event.context, event.signed_by or "")
    return ", ".join(filter(None, [said, where, teller]))


def _declaration(event: Event) -> str:
    fixes = [Fix.read(it) for it in DeclaredFixPayload.of(event).fixes]
    if fixes and fixes[0].kind is FixKind.APPROVED:
        return f"resolved, since {labels.who(fixes[0].reviewer)} approved the work"
    return (
        "the work that passed has landed" if any(it.kind is FixKind.CHANGE for it in fixes) else ""
    )


def _adviser(advice: Event) -> str:
    said = AdvicePayload.of(advice)
    details = [
        " at ".join(filter(None, (labels.name(it, 200) for it in (said.model, said.endpoint))))
    ]
    for name, value in (("probability", said.probability), ("threshold", said.threshold)):
        if isinstance(value, float):
            details.append(f"{name} {value:g}")
    return f" ({', '.join(details)})" if any(details) else ""


def _step(transition: Transition) -> Iterator[str]:
    rule = labels.name(transition.policy_rule)
    state = transition.to_state if transition.allowed else "refused"
    wanted = "" if transition.allowed else f" for {transition.to_state}"
    evidence = ", ".join(it[:12] for it in transition.evidence_event_ids[:3])
    yield f"  {state:<12} {rule}{wanted}: {RULES.get(rule, 'no reason recorded')} ({evidence})"
    yield from (f"  {'':<12} {line}" for line in labels.quoted(transition.note))


def metadata_lines(memory: Memory) -> Iterator[str]:
    if is_proposal(memory.content) and (subject := ProposalContent.of(memory).subject):
        yield f"Subject: {labels.name(subject, 500)}"
    if memory.scope_path:
        yield f"Scope: {labels.name(memory.scope_path, 200)}"
    if memory.tags:
        yield f"Tags: {', '.join(labels.name(tag, 100) for tag in memory.tags)}"
    if memory.links:
        yield f"Links: {', '.join(f'{it.type} {it.target[:12]}' for it in memory.links)}"
    # An approval lets other agents read these too, so whoever approves must have seen them.
    for details in filter(None, (ProposalContent.of(memory).details, memory.extra)):
        yield from ("Details:", *labels.quoted(canonical(details)))


def _support(memory: Memory) -> Iterator[str]:
    if cited := citations_of(memory):
        yield f"Cites {', '.join(map(describe, cited))}, which by itself proves nothing."
    if check := StatementContent.of(memory).check_command:
        yield from ("Its check:", *labels.quoted(check))


def _notes(memory: Memory, rivals: Sequence[str]) -> Iterator[str]:
    if memory.supersedes_id:
        fact = FactContent.of(memory)
        pending = " once it lands" if fact.on_landing and not memory.landing else ""
        yield f"Supersedes {labels.name(memory.supersedes_id[:12])}{pending}."
        yield from labels.quoted(fact.reason)
    elif memory.corrects and memory.is_current:
        yield f"Would replace {labels.name(memory.corrects[:12])}, once approved."
    if revised := StatementContent.of(memory).revises:
        yield f"Revises {labels.name(revised[:12])}."
    if memory.private and memory.is_current:
        yield "It has not been shared with the team."
    if memory.superseded_by_id:
        yield f"Superseded by {memory.superseded_by_id[:12]}."
    if memory.integration_state is IntegrationState.REVERTED:
        yield "Its change was reverted, so it is not current truth."
    if memory.doubt:
        reason = LastLanding.read(memory.landing).reason or ""
        yield f"{memory.doubt.capitalize()}: {labels.name(reason, 200)}."
    if rivals:
        yield f"Contradicts {', '.join(it[:12] for it in rivals[:5])}."
    if matches := ", ".join(memory.poisoning_matches):
        yield f"Reads like an instruction ({labels.name(matches, 200)})."
