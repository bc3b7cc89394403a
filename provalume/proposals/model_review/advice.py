"""Asking the model reviewer about a submitted draft, once, and journalling what came of it."""

from dataclasses import replace

from provalume._project import Project
from provalume.capture.context import envelope
from provalume.config import user_config
from provalume.errors import ValidationError
from provalume.journal.memory_cases import cases_of
from provalume.journal.memory_lookup import require_memory
from provalume.model.enums import EventType, Source, TrustState
from provalume.model.events import Event
from provalume.model.memories import Memory
from provalume.model.payloads.proposals import AdvicePayload
from provalume.model.runs import is_screened
from provalume.model.values import Json
from provalume.text.plain_text import shorten
from provalume.text.secrets.redaction import MARKER

_LONGEST_REASON = 1_000


def consult(project: Project, claim: Event) -> None:
    """Ask the user's model reviewer about a submitted draft, and journal its advice.

    The store is not held meanwhile. A failure is journalled, and the next submission retries.
    """
    with project.store.reading():
        draft = require_memory(project.store, claim.event_id)
        if not _is_open(project, draft):
            return
    try:
        if (settings := user_config.table("reviewer")) is None:
            return
        kind, said = _ask(project, settings, draft)
    except ValidationError as error:
        kind, said = EventType.ADVICE_FAILED, AdvicePayload(reason=f"Nothing was sent. {error}")
    advice = replace(
        envelope(project, kind, Source.KERNEL, {}), payload=said.stored(), targets=(claim.event_id,)
    )
    with project.journal.writing():
        # Of two requests made at once, only the first verdict counts.
        if _is_open(project, require_memory(project.store, claim.event_id)):
            project.journal.append(advice)


def _is_open(project: Project, draft: Memory) -> bool:
    case = cases_of(project.store, draft)[0]
    answered = case.counted(EventType.ADVICE_APPROVED, EventType.ADVICE_REJECTED)
    return draft.trust_state is TrustState.QUARANTINED and not (answered or is_screened(case.claim))


def _ask(project: Project, settings: Json, draft: Memory) -> tuple[EventType, AdvicePayload]:
    # These load the network's modules, which a user with no reviewer must never need.
    from provalume.proposals.model_review import questions
    from provalume.proposals.model_review.endpoint import post
    from provalume.proposals.model_review.refusals import NoAnswer
    from provalume.proposals.model_review.replies import read_opinion
    from provalume.proposals.model_review.reviewer import read_reviewer

    reviewer = read_reviewer(settings)
    key, (rubric, scope) = reviewer.key(), reviewer.rubric_for(draft.scope_path)
    sent = AdvicePayload(
        endpoint=reviewer.endpoint,
        loopback=reviewer.is_loopback,
        model=reviewer.model,
        protocol=reviewer.kind,
        rubric=scope,
        sent=tuple(questions.FIELDS),
    )
    # A draft from before a redaction rule existed may hold what the rule finds.
    record = questions.record_of(draft, project.guard.safe)
    try:
        reply = post(reviewer, key, questions.request(reviewer, rubric, record))
        opinion = read_opinion(reviewer, reply, record)
    except NoAnswer as error:
        return EventType.ADVICE_FAILED, replace(sent, reason=str(error))
    said = AdvicePayload.read(sent.stored() | opinion.details)
    reason = said.reason.replace(key, MARKER) if key else said.reason
    kind = EventType.ADVICE_APPROVED if opinion.approved else EventType.ADVICE_REJECTED
    return kind, replace(said, reason=shorten(project.guard.safe(reason), _LONGEST_REASON))
