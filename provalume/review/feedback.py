"""Whether a memory helped. Feedback is journalled and counted, and no rule of trust reads it."""

from typing import NamedTuple

from provalume._dataclass import replace
from provalume._project import Project
from provalume.capture.context import envelope
from provalume.errors import TrustError
from provalume.journal.memory_lookup import require_memory
from provalume.model.enums import EventType, Source, TrustState
from provalume.model.events import Event, journal_order
from provalume.model.index_keys import feedback_key
from provalume.model.payloads.bookkeeping import FeedbackPayload
from provalume.model.values import DAY_MS
from provalume.proposals.submission import refuse_if_final
from provalume.store.tables import Store

_Ballot = tuple[str | None, str | None, int]


class Votes(NamedTuple):
    helpful: int
    harmful: int


def record_feedback(project: Project, typed: str, *, helpful: bool, agent: str) -> Event:
    """Journal a vote on a memory. The same vote again on one day returns the earlier event."""
    kind = EventType.FEEDBACK_HELPFUL if helpful else EventType.FEEDBACK_HARMFUL
    pending = envelope(
        project, kind, Source.AGENT if agent else Source.HUMAN, {"agent_profile": agent}
    )
    with project.journal.writing():
        memory = require_memory(project.store, typed)
        refuse_if_final(memory)
        if memory.trust_state is TrustState.QUARANTINED:
            raise TrustError(
                f"{memory.memory_id[:12]} is quarantined, so nobody relies on it: review it first.",
                rule="still-quarantined",
                memory_id=memory.memory_id,
            )
        ballot = None, project.label(agent) or None, project.journal.clock() // DAY_MS
        earlier = _ballots(project.store, memory.memory_id).get(ballot)
        if earlier and earlier.event_type == kind:
            return earlier
        said, named = FeedbackPayload(memory.memory_id).stored(), memory.source_event_ids[:1]
        return project.journal.append(
            replace(pending, payload=said, targets=named, private=memory.private)
        )


def count_votes(project: Project, memory_id: str) -> Votes:
    with project.store.reading():
        return votes(project.store, memory_id)


def votes(store: Store, memory_id: str) -> Votes:
    """Count a memory's helpful and harmful votes. Expects the caller's transaction."""
    kinds = [it.event_type for it in _ballots(store, memory_id).values()]
    return Votes(kinds.count(EventType.FEEDBACK_HELPFUL), kinds.count(EventType.FEEDBACK_HARMFUL))


def _ballots(store: Store, memory_id: str) -> dict[_Ballot, Event]:
    """Each voter's last word of each day, so that a loop cannot outvote a team."""
    given = sorted(store.linked(feedback_key(memory_id)), key=journal_order)
    return {
        (it.signed_with, it.agent_profile, it.wall_ms // DAY_MS): it
        for it in given
        if not it.capped and it.source is not Source.IMPORT
    }
