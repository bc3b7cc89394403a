"""A 0.1 event as a pending event of ours. Only keys that had a meaning in 0.1 are given one."""

from dataclasses import replace

from provalume import validation
from provalume.extensions.notes import with_notes
from provalume.journal.admission import PendingEvent
from provalume.model.enums import (
    AGENT_CLAIMS,
    FACTS,
    LANDINGS,
    MILESTONES,
    REVIEWS,
    RUNS,
    EventType,
)
from provalume.model.events import mapping, texts
from provalume.model.values import Json, iso_time
from provalume.transfer.from_v01.files import OldEvent
from provalume.transfer.importer import Importer, whole_text

COMMANDS = RUNS | {EventType.AGENT_FAILURE_REPORT}
OUTCOMES = frozenset(it for it in EventType if it.startswith("warning.")) - {
    EventType.WARNING_SHOWN
}
_STATEMENTS = FACTS | {EventType.AGENT_OBSERVATION}

# The texts of each kind that is carried over. One that ends in ! is required.
_TEXTS: dict[str, str] = {
    **dict.fromkeys(COMMANDS, "command! excerpt purpose error_kind"),
    **dict.fromkeys(_STATEMENTS, "statement! subject reason"),
    **dict.fromkeys(REVIEWS, "reviewer subject finding"),
    **dict.fromkeys(LANDINGS, "target branch reason"),
    **dict.fromkeys(MILESTONES, "outcome task_category summary note"),
    **dict.fromkeys(OUTCOMES, ""),
    EventType.HUMAN_DECISION: "selected! question rationale authority consequences",
    EventType.HUMAN_INVALIDATION: "actor reason",
    EventType.HUMAN_REJECTION: "actor reason",
    EventType.BRANCH_REJECTED: "branch actor reason",
    EventType.AGENT_PROPOSAL: "text! memory_type",
    EventType.AGENT_OUTCOME_REPORT: "outcome task_category note",
    EventType.WARNING_SHOWN: "command subsystem",
}
CARRIED = frozenset(_TEXTS)


def pending_event_of(importer: Importer, old: OldEvent) -> PendingEvent:
    context: Json = old.context() | {"occurred_at": old.occurred_at and iso_time(old.occurred_at)}
    pending = importer.pending_event(
        EventType(old.event_type),
        importer.authority(old.source),
        _payload(old),
        old.recorded_at,
        **context,
    )
    poisoning = mapping(old.integrity.get("poisoning"))
    risk, is_prose = poisoning.get("risk"), old.event_type in _STATEMENTS | AGENT_CLAIMS
    if is_prose and isinstance(risk, int | float) and risk >= importer.project.guard.threshold:
        # What 0.1 took for an instruction stays in quarantine, whatever our screening finds.
        screened = {"risk": risk, "matches": texts(poisoning, "matches") or ["found by 0.1"]}
        return replace(pending, context=pending.context | {"screened": screened})
    return pending


def _payload(old: OldEvent) -> Json:
    kind, given, said = old.event_type, old.payload, {}
    for listed in _TEXTS[kind].split():
        name, needed = listed.rstrip("!"), listed.endswith("!")
        said[name] = (validation.required if needed else validation.text)(
            given.get(name), f"its {name}"
        )
    kept: Json = dict(said)
    if kind in _STATEMENTS:
        whole_text(said["statement"])
        kept["extra"] = {k: v for k, v in given.items() if k not in (*said, "replaces") and v}
    elif kind in REVIEWS:
        kept["findings"] = validation.remarks(given.get("findings"), "its findings")
    elif kind == EventType.HUMAN_DECISION:
        kept["rejected"] = validation.text_list(given.get("rejected"), "its rejected")
    elif kind == EventType.AGENT_PROPOSAL:
        whole_text(said["text"])
        kept = with_notes(kept | {"content": mapping(given.get("content"))}, ())
    elif kind in COMMANDS:
        status = validation.status(given.get("exit_code"))
        kept["exit_code"] = int("fail" in kind) if status is None else status
    return kept
