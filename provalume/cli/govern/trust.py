"""`provalume review`, `promote`, `invalidate`, `supersede` and `reject`."""

from typing import Annotated

from typer import Argument, Option

from provalume import validation
from provalume._project import Project
from provalume.cli.govern.review_queue import work_through
from provalume.cli.shared.exits import note, print_json
from provalume.cli.shared.operator import agent_shell_after_asking
from provalume.cli.shared.options import (
    OPERATOR,
    Actor,
    AsJson,
    Db,
    Label,
    MemoryId,
    Reason,
    Subject,
)
from provalume.cli.shared.stores import open_store
from provalume.cli.shared.terminal import show
from provalume.client import Provalume
from provalume.errors import TrustError, UnknownId, ValidationError
from provalume.extensions.notes import notes_of
from provalume.model import labels
from provalume.model.contents.statements import FactContent, is_proposal
from provalume.model.enums import EventType, Source, TrustState
from provalume.model.events import Event
from provalume.model.payloads.verdicts import (
    BranchRejectionPayload,
    BranchReviewPayload,
    VerdictPayload,
    verdict_of,
)
from provalume.model.records import Payload, stored_fields
from provalume.model.rule_messages import RULES
from provalume.model.sentences import counted, listed
from provalume.recall.lists import memories_judged_by, required_memory, rivals_of
from provalume.track import untracked_files

_MOST_RIVALS = 3


def operator_only(action: str) -> None:
    if shell := agent_shell_after_asking():
        raise TrustError(
            f"This is an agent's shell ({shell}), and only an operator may {action}:"
            " ask them to run this in their own terminal.",
            rule="agent-shell",
        )


def show_standing(project: Project, typed: str, event: Event | None, *, as_json: bool) -> None:
    """Say how a memory stands after a command."""
    memory = required_memory(project, typed)
    rivals = rivals_of(project, memory)
    notes = notes_of(memory.content) if memory.awaits_approval else []
    if as_json:
        written = ({"event_id": event.event_id} if event else {}) | (
            {"notes": notes} if notes else {}
        )
        print_json(
            {"ok": True, "memory_id": memory.memory_id, "trust_state": memory.trust_state} | written
        )
        return
    line = f"[{labels.trust_label(memory)}] {memory.memory_type} {memory.memory_id[:12]}"
    if memory.corrects and memory.awaits_approval:
        line += f", to replace {labels.name(memory.corrects[:12])} once approved"
    elif memory.supersedes_id and memory.is_current and event:
        line += f", superseding {labels.name(memory.supersedes_id[:12])}"
        line += " once it lands" if FactContent.of(memory).on_landing else ""
    show("\n".join([line, *labels.quoted(memory.text), *(f"Note: {it}." for it in notes)]))
    if rivals:
        named = listed([it.memory_id[:12] for it in rivals], _MOST_RIVALS)
        show(f"Note: it contradicts {named}. Withdraw the wrong one with `provalume invalidate`.")
    if memory.poisoning_matches and memory.trust_state is TrustState.QUARANTINED:
        note(f"It stays quarantined: {RULES['instruction-like-text']}.")


def review(
    memory_id: Annotated[
        str | None, Argument(metavar="[ID]", help="The memory. With none, the queue.")
    ] = None,
    approve: Annotated[
        bool, Option("--approve", help="Approve. By id, this also vouches.")
    ] = False,
    reject: Annotated[bool, Option("--reject", help="Turn down, for good.")] = False,
    branch: Annotated[
        str | None,
        Option(metavar="NAME", help="Review the memories that stand at this branch's tip."),
    ] = None,
    reason: Reason = "",
    reviewer: Annotated[str, Option(metavar="NAME", help="Who is reviewing.")] = OPERATOR,
    db: Db = None,
    project: Label = None,
    as_json: AsJson = False,
) -> None:
    """Step through the drafts that wait, or approve or reject a memory or a branch's memories.

    Example: provalume review --branch round-totals --approve
    """
    queued = memory_id is None and branch is None and not (approve or reject or reason)
    if not queued and (memory_id is None) == (branch is None):
        raise ValidationError("Give either a memory's id or --branch.")
    if not queued and approve == reject:
        first = " To read it first, use `provalume explain`." if memory_id else ""
        raise ValidationError(f"Give either --approve or --reject.{first}")
    operator_only("review drafts" if queued else "approve or reject a memory")
    validation.required(reviewer, "The reviewer")
    with open_store(db, project, missing="refuse") as found:
        pv = Provalume(found)

        def record(approved: bool, why: str, named: Payload) -> Event:
            kind = EventType.REVIEW_APPROVED if approved else EventType.REVIEW_REJECTED
            verdict = stored_fields(VerdictPayload, reviewer=reviewer, reason=why) | named.stored()
            return pv.record_event(kind, source=Source.HUMAN, payload=verdict)

        def judge(typed: str, approved: bool, why: str) -> None:
            event = record(approved, why, VerdictPayload(memory_id=typed))
            _raise_if_refused(pv, event)
            show_standing(found, typed, event, as_json=as_json)

        if queued:
            work_through(found, judge, as_json=as_json)
        elif branch:
            _report_all(
                found, record(approve, reason, BranchReviewPayload(branch)), as_json=as_json
            )
        else:
            judge(memory_id or "", approve, reason)


def _report_all(project: Project, verdict: Event, *, as_json: bool) -> None:
    covered = memories_judged_by(project, verdict)
    if not covered:
        raise UnknownId("That review covers no current memory: see `provalume memories`.")
    if stray := list(BranchReviewPayload.of(verdict).strays):
        note(
            "Some of the branch's evidence was not reviewed,"
            f" because {untracked_files.explain(stray)}."
        )
    if as_json:
        states = [{"memory_id": it.memory_id, "trust_state": it.trust_state} for it in covered]
        print_json({"ok": True, "event_id": verdict.event_id, "memories": states, "strays": stray})
    else:
        did = "Approved" if verdict.event_type == EventType.REVIEW_APPROVED else "Rejected"
        show(f"{did} what stands at the tip of {labels.location_label(verdict.context)}.")
        show(f"{labels.DIGEST_BANNER}\n")
        for memory in covered:
            show_standing(project, memory.memory_id, None, as_json=False)
        if any(it.trust_state is TrustState.OBSERVED and is_proposal(it.content) for it in covered):
            show("Note: a draft stays observed until you approve it by id, or its check passes.")


def _raise_if_refused(pv: Provalume, verdict: Event) -> None:
    """A verdict that does not count is journalled all the same, but the command has failed."""
    provenance = pv.explain(verdict_of(verdict).memory_id or "")
    steps = provenance.transitions if provenance else ()
    ours = [step for step in steps if verdict.event_id in step["evidence_event_ids"]]
    if provenance and ours and not any(step["allowed"] for step in ours):
        rule = ours[0]["policy_rule"]
        stays = f"{provenance.memory_id[:12]} stays {provenance.trust_state}"
        raise TrustError(f"{stays} ({rule}): {RULES[rule]}.", rule=rule)


def promote(
    memory_id: MemoryId,
    to: Annotated[TrustState, Option("--to", metavar="RUNG", help="The next rung.")],
    actor: Actor = OPERATOR,
    remark: Annotated[str, Option("--note", help="Why. Kept with the record.")] = "",
    db: Db = None,
    project: Label = None,
    as_json: AsJson = False,
) -> None:
    """Lift a memory by one rung, if the rules allow it.

    Example: provalume promote 3f2a9c --to verified
    """
    operator_only("promote a memory")
    with open_store(db, project, missing="refuse") as found:
        memory = Provalume(found).promote(memory_id, to, actor=actor, note=remark)
        show_standing(found, memory.memory_id, None, as_json=as_json)


def invalidate(
    memory_id: MemoryId,
    reason: Reason = "",
    actor: Actor = OPERATOR,
    db: Db = None,
    project: Label = None,
    as_json: AsJson = False,
) -> None:
    """Withdraw a memory that is no longer true, for good.

    Example: provalume invalidate 3f2a9c --reason "The fax line is closed."
    """
    operator_only("withdraw a memory")
    with open_store(db, project, missing="refuse") as found:
        pv = Provalume(found)
        event = pv.invalidate(memory_id, actor=actor, reason=reason)
        _raise_if_refused(pv, event)
        show_standing(found, memory_id, event, as_json=as_json)


def supersede(
    memory_id: MemoryId,
    statement: Annotated[str, Option("--with", metavar="TEXT", help="What is true now.")],
    subject: Subject = "",
    reason: Reason = "",
    db: Db = None,
    project: Label = None,
    as_json: AsJson = False,
) -> None:
    """Replace a fact or a decision. Both records are kept, linked.

    Example: provalume supersede 3f2a9c --with "Sessions last 60 minutes."
    """
    operator_only("supersede a memory")
    with open_store(db, project, missing="refuse") as found:
        pv = Provalume(found)
        event = pv.supersede(memory_id, statement=statement, subject=subject, reason=reason)
        show_standing(found, event.event_id, event, as_json=as_json)


def reject(
    memory_id: Annotated[str | None, Argument(metavar="[ID]", help="The memory.")] = None,
    branch: Annotated[
        str | None, Option(metavar="NAME", help="Reject all unlanded evidence of this branch.")
    ] = None,
    reason: Reason = "",
    actor: Actor = OPERATOR,
    db: Db = None,
    project: Label = None,
    as_json: AsJson = False,
) -> None:
    """Turn down a memory, or a branch's evidence, for good.

    Example: provalume reject --branch try-redis --reason "Not worth a second datastore."
    """
    if (memory_id is None) == (branch is None):
        raise ValidationError("Give either a memory's id or --branch.")
    operator_only("reject a memory or a branch")
    with open_store(db, project, missing="refuse") as found:
        pv = Provalume(found)
        if memory_id is not None:
            event = pv.reject(memory_id, actor=actor, reason=reason)
            _raise_if_refused(pv, event)
            show_standing(found, memory_id, event, as_json=as_json)
            return
        verdict = BranchRejectionPayload(branch or "", actor, reason).stored()
        event = pv.record_event(EventType.BRANCH_REJECTED, source=Source.HUMAN, payload=verdict)
    if not event.targets:
        raise UnknownId(f"Branch {branch} has no unlanded evidence to reject: check its name.")
    if as_json:
        print_json({"ok": True, "event_id": event.event_id, "withdrawn": len(event.targets)})
    else:
        show(f"Rejected {counted(len(event.targets), 'record')} of branch {branch}.")
        show("Its failures remain as lessons in preflight.", "dim")
