"""Sends each kind of event to the use case that knows what it needs and what it names."""

from collections.abc import Callable, Mapping
from typing import Any

from provalume import validation
from provalume._dataclass import replace
from provalume._project import Project
from provalume.capture.claims import record_change, record_completion
from provalume.capture.context import add_git_context, already_recorded, envelope, record
from provalume.capture.metadata import validate_metadata
from provalume.capture.observe import record_edit
from provalume.capture.output import Output
from provalume.capture.placement import Placement
from provalume.capture.results import record_reported_result
from provalume.config.settings import agent_shell
from provalume.errors import ValidationError
from provalume.journal.admission import PendingEvent
from provalume.journal.memory_lookup import require_event
from provalume.model.enums import FAILURES, LANDINGS, OURS_ALONE, REVIEWS, RUNS, EventType, Source
from provalume.model.events import Event
from provalume.model.payloads.bookkeeping import ToldPayload
from provalume.model.payloads.command_rules import Prohibition
from provalume.model.payloads.commands import CommandPayload
from provalume.model.payloads.facts import SupportPayload
from provalume.model.records import stored_fields
from provalume.model.values import Json
from provalume.proposals.drafts import record_proposal
from provalume.review import judgements
from provalume.review.promotion import promote
from provalume.track.citations import MOST_CITATIONS, cite
from provalume.track.fact_checks import accept_own, validate_check

# What Provalume works out for itself. A payload that held these could forge a fix or a count.
_DERIVED: tuple[str, ...] = (
    "work",
    "causes",
    "fixes",
    "again",
    "returned",
    "one_off",
    "already_counted",
)
_DERIVED += (
    "citations",
    "watch",
    "position",
    "carried",
    "reviewed_by",
    "on_landing",
    "retires",
    "drafted_as",
    "strays",
)
_REQUIRED: dict[str, str] = {
    EventType.FACT_OBSERVED: "statement",
    EventType.FACT_CHANGED: "statement",
    EventType.HUMAN_DECISION: "selected",
    EventType.AGENT_PROPOSAL: "text",
    EventType.AGENT_FAILURE_REPORT: "command",
    **dict.fromkeys(RUNS, "command"),
}


def record_event(
    project: Project, kind: EventType, source: Source, payload: Json, fields: Mapping[str, Any]
) -> Event:
    if kind in OURS_ALONE:
        raise ValidationError(f"Only Provalume itself records {kind} events.")
    if name := _REQUIRED.get(kind):
        validation.required(payload.get(name), name)
    told = {name: value for name, value in payload.items() if name not in _DERIVED}
    if kind not in RUNS and isinstance(told.get("command"), str):
        told["command"] = project.storable(told["command"])
    pending = replace(envelope(project, kind, source, fields), payload=told)
    return _ROUTES.get(kind, _record_plain)(project, pending)


def forbid(project: Project, terms: Prohibition, fields: Mapping[str, Any]) -> Event:
    """Record the operator's rule. From anyone else it is a proposal."""
    from provalume.capture.command_rules import record_rule, rule_proposal, validate_terms

    terms, shell = validate_terms(project, terms), agent_shell()
    pending = envelope(project, EventType.HUMAN_DECISION, Source.HUMAN, fields)
    if pending.source is Source.HUMAN and not shell:
        return record_rule(project, pending, terms)
    author = {"source": Source.AGENT, "agent_profile": fields.get("agent_profile") or shell}
    pending = envelope(project, EventType.AGENT_PROPOSAL, Source.AGENT, {**fields, **author})
    return _record_proposed(project, replace(pending, payload=rule_proposal(terms)))


def _record_run(project: Project, pending: PendingEvent) -> Event:
    payload = dict(pending.payload)
    cwd = validation.path(payload.pop("cwd", None), "cwd")
    output = Output(project.guard, validation.output(payload.pop("excerpt", ""), "excerpt"))
    status = validation.status(payload.get("exit_code"))
    failed = pending.kind in FAILURES or pending.kind == EventType.AGENT_FAILURE_REPORT
    payload |= stored_fields(CommandPayload, exit_code=int(failed) if status is None else status)
    project = project.at(cwd)
    pending = replace(pending, payload=payload)
    if pending.kind == EventType.AGENT_FAILURE_REPORT:
        pending = add_git_context(project, pending, tree=True)
        reported = pending.payload | output.of_failure()
        return record(project, replace(pending, payload=reported, redacted=output.redacted))
    placement = Placement(project, pending, cwd)
    return record_reported_result(project, pending, placement.line, output, placement)


def _filed_and_cited(project: Project, pending: PendingEvent) -> Json:
    """A statement's payload, with its metadata checked and what it cites fingerprinted."""
    payload = validate_metadata(project, pending.payload)
    if cited := validation.text_list(payload.pop("cite", None), "cite"):
        if len(cited) > MOST_CITATIONS:
            raise ValidationError(
                f"A claim may have {MOST_CITATIONS} citations: keep the main ones."
            )
        payload |= SupportPayload(citations=tuple(cite(project, typed) for typed in cited)).stored()
    return payload


def _record_claim(project: Project, pending: PendingEvent) -> Event:
    payload = _filed_and_cited(project, pending)
    if command := validation.text(payload.pop("check_command", None), "check").strip():
        payload |= SupportPayload(check_command=validate_check(project, command)).stored()
    if pending.kind not in _SUCCESSORS:
        # Only a supersession that took place may be shown as lineage.
        payload.pop("replaces", None)
    pending = add_git_context(project, replace(pending, payload=payload), tree=True)
    if pending.kind in (EventType.AGENT_PROPOSAL, EventType.AGENT_OBSERVATION):
        return _record_proposed(project, pending)
    return _write_claim(project, pending)


def _record_proposed(project: Project, pending: PendingEvent) -> Event:
    from provalume.extensions.config import enabled
    from provalume.extensions.notes import with_notes

    if extensions := enabled():
        from provalume.extensions.proposal_hook import record_vetted

        return record_vetted(project, extensions, pending, lambda it: _write_claim(project, it))
    return _write_claim(project, replace(pending, payload=with_notes(pending.payload, ())))


def _write_claim(project: Project, pending: PendingEvent) -> Event:
    with project.journal.writing():
        if earlier := already_recorded(project, pending):
            return earlier
        event = _SUCCESSORS.get(pending.kind, record)(project, pending)
        accept_own(project, event)
        return event


def _record_decision(project: Project, pending: PendingEvent) -> Event:
    return _record_plain(project, replace(pending, payload=_filed_and_cited(project, pending)))


def _record_completion(project: Project, pending: PendingEvent) -> Event:
    return record_completion(project, add_git_context(project, pending, tree=False))


def _record_outcome(project: Project, pending: PendingEvent) -> Event:
    with project.journal.writing():
        warning = require_event(project.store, pending.payload.get("warning_event_id", ""))
        if warning.event_type != EventType.WARNING_SHOWN:
            raise ValidationError("That event is no warning: give a result's warning_event_id.")
        payload = pending.payload | stored_fields(ToldPayload, warning_event_id=warning.event_id)
        targets = (warning.event_id, *warning.targets)
        context = {"causal_parent_event_id": warning.event_id} | pending.context
        return record(project, replace(pending, payload=payload, targets=targets, context=context))


def _record_plain(project: Project, pending: PendingEvent) -> Event:
    return record(project, add_git_context(project, pending, tree=False))


_Route = Callable[[Project, PendingEvent], Event]


def _each(route: _Route, *kinds: str) -> dict[str, _Route]:
    return dict.fromkeys(kinds, route)


_SUCCESSORS = {
    **_each(record_change, EventType.FACT_CHANGED),
    **_each(record_proposal, EventType.AGENT_PROPOSAL),
}
_ROUTES = {
    **_each(_record_run, *RUNS, EventType.AGENT_FAILURE_REPORT),
    **_each(_record_claim, EventType.FACT_OBSERVED, EventType.FACT_CHANGED),
    **_each(_record_claim, EventType.AGENT_PROPOSAL, EventType.AGENT_OBSERVATION),
    **_each(_record_decision, EventType.HUMAN_DECISION),
    **_each(_record_completion, EventType.ATTEMPT_COMPLETED, EventType.TASK_COMPLETED),
    **_each(judgements.record_review, *(REVIEWS - {EventType.REVIEW_FINDING})),
    **_each(judgements.record_landing, *LANDINGS),
    **_each(judgements.record_on_memory, EventType.HUMAN_INVALIDATION, EventType.HUMAN_REJECTION),
    **_each(judgements.reject_branch, EventType.BRANCH_REJECTED),
    **_each(record_edit, EventType.EDIT_NOTED),
    **_each(promote, EventType.HUMAN_PROMOTION),
    **_each(_record_outcome, EventType.WARNING_HEEDED, EventType.WARNING_IGNORED),
    **_each(_record_outcome, EventType.WARNING_FALSE_POSITIVE),
}
