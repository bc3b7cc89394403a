"""Which claims a review or a landing from the host program is about."""

from collections.abc import Iterable, Iterator

from provalume._project import Project
from provalume.journal.admission import PendingEvent
from provalume.model.aggregates import claim_type
from provalume.model.contexts import Context
from provalume.model.events import Event, text
from provalume.model.index_keys import ClaimField, claims_key
from provalume.model.payloads.landings import LandingPayload, LandingReportPayload
from provalume.model.payloads.verdicts import ReviewPayload
from provalume.model.rules import NEVER_INTEGRATED
from provalume.model.topics import normalise


def claims_under(project: Project, name: ClaimField, value: str) -> Iterator[Event]:
    store = project.store
    claims = store.linked(claims_key(name, project.label(value))) if value else ()
    # A draft that has been submitted is here in its shared copy.
    return (it for it in claims if not it.private or store.memory(it.event_id))


def reviewable_claims(claims: Iterable[Event]) -> list[Event]:
    """The facts, decisions and procedures among some claims. A review changes no failure."""
    unique = {claim.event_id: claim for claim in claims}.values()
    return [claim for claim in unique if claim_type(claim) not in NEVER_INTEGRATED]


def of_same_work(project: Project, pending: PendingEvent) -> list[Event]:
    """The claims that share a pending event's attempt or its task."""
    attempt, task = (project.label(text(pending.context, it)) for it in ("attempt_id", "task_id"))

    def agrees(claim: Event) -> bool:
        # An approval of the second attempt says nothing of the first, and "attempt 1" of one
        # task is not that of another.
        pairs = ((attempt, claim.attempt_id), (task, claim.task_id))
        return all(ours == theirs for ours, theirs in pairs if ours and theirs)

    shared = (
        *claims_under(project, "attempt_id", attempt),
        *claims_under(project, "task_id", task),
    )
    return reviewable_claims(filter(agrees, shared))


def covered_claims(project: Project, pending: PendingEvent) -> list[Event]:
    """The claims that share a pending event's attempt, its task or its subject."""
    own = of_same_work(project, pending)
    subject = normalise(project.label(ReviewPayload.of(pending).subject))
    on_subject = reviewable_claims(claims_under(project, "topic", subject))
    # Where the work has its own claim on the subject, that is the one meant, and not its rivals.
    return own if set(own) & set(on_subject) else [*own, *on_subject]


def landed_with(project: Project, pending: PendingEvent) -> list[Event]:
    """What a landing or a revert carries. With no id or subject: its branch, or its commit."""
    return [it for it in _named_by_landing(project, pending) if not Context.of(it).is_tree_in_doubt]


def _named_by_landing(project: Project, pending: PendingEvent) -> list[Event]:
    if {"attempt_id", "task_id"} & pending.context.keys() or LandingReportPayload.of(
        pending
    ).subject:
        return covered_claims(project, pending)
    branch, commit = LandingPayload.of(pending).branch, Context.of(pending).commit_sha
    # Naming the integration branch says where the work went, not which work it was.
    if branch and not project.is_trunk(branch):
        return reviewable_claims(claims_under(project, "branch", branch))
    at_commit = claims_under(project, "commit_sha", commit)
    return reviewable_claims(claim for claim in at_commit if not Context.of(claim).changes)
