"""Putting a proposal to the extensions, which may veto or annotate it."""

from collections.abc import Callable, Sequence
from dataclasses import replace

from provalume._project import Project
from provalume.capture.claims import inherit_metadata
from provalume.capture.context import already_recorded
from provalume.errors import PolicyViolation
from provalume.extensions import calls
from provalume.extensions.config import Extension
from provalume.extensions.loader import Code
from provalume.extensions.notes import with_notes
from provalume.extensions.values import Lookups, Record, context_of, of_proposal
from provalume.journal.admission import PendingEvent, admit
from provalume.journal.memory_lookup import require_memory
from provalume.model import labels
from provalume.model.contexts import Context
from provalume.model.enums import EventType, MemoryType
from provalume.model.events import Event
from provalume.model.payloads.facts import FactPayload, LineagePayload
from provalume.model.payloads.proposals import ProposalPayload
from provalume.proposals.drafts import require_own

_MOST_REPEATS = 16


class _Answer(calls.Shape):
    veto: str | None = None
    notes: list[str] = []  # noqa: RUF012


def record_vetted(
    project: Project,
    extensions: Sequence[Extension],
    pending: PendingEvent,
    write: Callable[[PendingEvent], Event],
) -> Event:
    """Record a proposal with the extensions' notes, unless one of them vetoes it."""
    agent = project.label(Context.of(pending).agent_profile)
    with project.store.reading():
        if earlier := already_recorded(project, pending):
            return earlier
        proposal = _as_stored(project, pending, agent)
    repeats = 0
    while True:
        # No lock is held while they run, so they are asked again if what they read has changed.
        lookups = Lookups(project)
        notes = [note for it in extensions for note in _consult(lookups, it, proposal, agent)]
        with project.journal.writing():
            if repeats == _MOST_REPEATS or lookups.still_hold():
                return write(replace(pending, payload=with_notes(pending.payload, notes)))
        repeats += 1


def _as_stored(project: Project, pending: PendingEvent, agent: str) -> Record:
    """Redacted, and with what it takes over from the record that it revises or corrects."""
    payload, store = admit(pending, project.guard)["payload"], project.store
    earlier, lineage = [], LineagePayload.of(pending)
    if revised := lineage.revises:
        earlier.append(require_own(store, revised, agent))
    if replaced := lineage.replaces:
        earlier += [it for it in [require_memory(store, replaced)] if not it.private]
    for memory in earlier:
        payload = inherit_metadata(payload, memory)
    claim, fact = ProposalPayload.read(payload), FactPayload.read(payload)
    said, kind = claim.text, claim.memory_type
    if pending.kind == EventType.AGENT_OBSERVATION:
        said, kind = fact.statement or fact.text, MemoryType.SEMANTIC
    kinds = (kind, *(it.memory_type for it in earlier), MemoryType.SEMANTIC)
    return of_proposal(payload, str(next(filter(None, kinds))), said, project.journal.clock())


def _consult(lookups: Lookups, extension: Extension, proposal: Record, agent: str) -> list[str]:
    project, name = lookups.project, labels.name(extension.name)

    def ask(code: Code) -> _Answer:
        function = code.functions.get("on_proposal")
        context = context_of(lookups, extension.settings, agent)
        return calls.answer(_Answer, function(proposal, context) if function else None)

    try:
        answer = calls.attempt(project, extension, ask)
    except calls.ExtensionError as fault:
        calls.give_up_on(extension, fault)
        # Whoever reviews it should not take it for checked.
        return [f"extension {name} failed, and did not check this"]
    if answer.veto is not None:
        raise PolicyViolation(
            f"Nothing was saved, because {calls.attributed_text(project, extension, answer.veto)}:"
            " change the proposal.",
            rule="extension-veto",
        )
    notes = [it for it in answer.notes if it.strip()][: calls.MOST_NOTES]
    return [calls.attributed_text(project, extension, it) for it in notes]
