"""The lists on which events are found, so that nothing is scanned."""

from collections.abc import Iterator

from provalume.model.aggregates import VERDICTS, WITHDRAWALS, claim_aggregate, claim_type
from provalume.model.drafts import is_agents_claim
from provalume.model.enums import (
    AGENT_CLAIMS,
    AUTHORITIES,
    DOUBTS,
    FAILURES,
    FEEDBACK,
    LANDINGS,
    PASSES,
    PRIVATE,
    RUNS,
    WITNESSES,
    EventType,
    Source,
)
from provalume.model.events import Event, text
from provalume.model.index_keys import (
    CHECKS_KEY,
    RULES_KEY,
    TOMBSTONES_KEY,
    WATCHES_KEY,
    WRITERS_KEY,
    accepted_key,
    activity_key,
    attempts_key,
    branch_watches_key,
    claims_key,
    counted_key,
    drafts_key,
    edits_key,
    erased_id_key,
    external_id_key,
    false_alarms_key,
    fate_key,
    feedback_key,
    first_uses_key,
    installs_key,
    joined_key,
    judgements_key,
    key,
    purposes_key,
    steps_key,
    submitted_key,
    told_key,
    topic_key,
    uses_key,
    watched_commit_key,
    watched_path_key,
    withdrawn_key,
)
from provalume.model.payloads.bookkeeping import FeedbackPayload, ToldPayload
from provalume.model.payloads.checks import AcceptancePayload
from provalume.model.payloads.command_rules import RulePayload
from provalume.model.payloads.commands import CommandPayload, EditPayload
from provalume.model.payloads.facts import FilingPayload, SupportPayload
from provalume.model.payloads.landings import LandingPayload, RenamingPayload, WatchPayload
from provalume.model.payloads.ledger import TombstonePayload
from provalume.model.result_lists import result_keys, run_of
from provalume.model.topics import claim_topic
from provalume.model.uses import FailureNote, forms_of
from provalume.text.remedies import effect_of
from provalume.text.shell import Role

LONGEST_ID = 100
# The kinds that put text before a model.
TELLING = (
    EventType.HOOK_BRIEFED,
    EventType.HOOK_OFFERED,
    EventType.HOOK_HELPED,
    EventType.WARNING_SHOWN,
)


def event_keys(event: Event) -> dict[bytes, bytes | None]:
    """The lists that an event is on, besides those of its aggregates, with its note on each."""
    keys: dict[bytes, bytes | None] = dict.fromkeys((*_ledger_keys(event), *_fold_keys(event)))
    kind = event.event_type
    if event.body is not None and (kind in TELLING or kind.startswith("warning.")):
        chars = ToldPayload.of(event).chars
        keys[counted_key(kind)] = b"%d" % chars if chars > 0 else None
    if event.is_own or not event.private:
        keys |= dict.fromkeys(_listings(event))
        keys |= _run_keys(event)
    return keys


def _ledger_keys(event: Event) -> Iterator[bytes]:
    if event.seq == 1:
        yield WRITERS_KEY
    if event.event_type == EventType.WRITER_JOINED:
        yield joined_key(event.writer)
    if event.event_type == EventType.EVENT_ERASED:
        yield TOMBSTONES_KEY
        # What was erased must not come back when its transcript is imported again.
        forgotten = TombstonePayload.of(event).digest if event.is_own else ()
        yield from (erased_id_key(digest) for digest in forgotten)


def _fold_keys(event: Event) -> Iterator[bytes]:
    """The lists by which a judgement is folded without reading a command's other runs."""
    kind = event.event_type
    if kind in VERDICTS or kind == EventType.DRAFT_SUBMITTED:
        yield from map(judgements_key, event.targets)
    elif kind in PASSES and CommandPayload.of(event).purpose and (group := claim_aggregate(event)):
        yield purposes_key(group.key)


def _listings(event: Event) -> Iterator[bytes]:
    kind = event.event_type
    if claim_type(event):
        yield from _claim_keys(event)
    if kind == EventType.DRAFT_SUBMITTED:
        yield from (submitted_key(target) for target in event.targets)
    if event.is_own and (caller_id := text(event.context, "external_id")):
        yield external_id_key(caller_id)
    if event.private and kind not in AGENT_CLAIMS and (audience := ToldPayload.of(event).audience):
        yield told_key(audience)
    if kind in FEEDBACK:
        yield feedback_key(FeedbackPayload.of(event).memory_id)
    if kind == EventType.WARNING_FALSE_POSITIVE:
        yield from (false_alarms_key(target) for target in event.targets)
    if kind == EventType.ATTEMPT_COMPLETED and (event.task_id or event.attempt_id):
        yield attempts_key(event.task_id or event.attempt_id or "")
    if event.source in AUTHORITIES:
        yield from _tracking_keys(event)
    if kind == EventType.EDIT_NOTED:
        yield from (edits_key(event.run_id or ""), activity_key(event.run_id or ""))
        yield activity_key(run_of(event))
        if any(map(effect_of, EditPayload.of(event).parts)):
            yield steps_key(event.run_id or "")


def _claim_keys(claim: Event) -> Iterator[bytes]:
    for name in ("attempt_id", "task_id", "branch", "commit_sha"):
        if value := text(claim.context, name):
            yield claims_key(name, value)
    # Results are most of the claims, and are neither checked nor filed. Few of the others are.
    stated = () if claim.event_type in RUNS else claim.payload
    if "check_command" in stated and SupportPayload.of(claim).check_command:
        yield CHECKS_KEY
    if "forbids" in stated and RulePayload.of(claim).forbids:
        yield RULES_KEY
    if claim.is_own and is_agents_claim(claim):
        yield drafts_key(claim.agent_profile or "")
    if topic := claim_topic(claim):
        yield topic_key(topic)
    for tag in FilingPayload.of(claim).tags[:32] if "tags" in stated else ():
        extra = FilingPayload.of(claim).extra
        named = sorted(name for name in extra if name.endswith("_id"))[:8]
        yield tag_key(tag)
        yield from (tag_key(tag, name, it) for name in named if (it := extra_id(extra[name])))


def tag_key(tag: str, *extra: str) -> bytes:
    """Lists the claims with a tag, or only those with one name and value in `extra`."""
    return key("tag", tag, *extra)


def extra_id(value: object) -> str:
    """A value of `extra` as it is looked up. Empty if it cannot be."""
    written = str(value) if type(value) in (str, int) else ""
    return written if written.strip() and len(written) <= LONGEST_ID else ""


def _tracking_keys(event: Event) -> Iterator[bytes]:
    kind = event.event_type
    # A teammate accepts checks and follows changes for their own store, and never for this one.
    if kind in PRIVATE and not event.is_own:
        return
    if kind == EventType.CHECK_ACCEPTED:
        yield from (accepted_key(it, AcceptancePayload.of(event).command) for it in event.targets)
    elif kind == EventType.CHANGE_NOTED:
        paths = [*WatchPayload.of(event).paths, *RenamingPayload.of(event).renamed]
        yield from (WATCHES_KEY, branch_watches_key(event.branch or ""))
        yield from (watched_path_key(path) for path in paths)
        if not paths:
            yield watched_commit_key(event.commit_sha or "")
    elif kind in WITHDRAWALS:
        yield from (withdrawn_key(target) for target in event.targets)
    elif kind in LANDINGS or kind in DOUBTS:
        yield from (fate_key(target) for target in event.targets)
        if watch := LandingPayload.of(event).watch:
            yield fate_key(watch)


def _run_keys(event: Event) -> dict[bytes, bytes | None]:
    kind, run = event.event_type, event.run_id or ""
    # What is imported tells the story of its own run, and has no say in a forecast.
    witnessed = event.source in WITNESSES
    counts = witnessed or (run and event.is_own and event.source is Source.IMPORT)
    if not counts or event.body is None or (kind not in RUNS and kind != EventType.COMMAND_NOTED):
        return {}
    parts = CommandPayload.of(event).parts
    keys = [activity_key(run_of(event))]
    # What a teammate did, in no particular run, was not done here.
    if (run or event.is_own) and kind not in FAILURES:
        if any(part.role is Role.INSTALL for part in parts):
            keys.append(installs_key(run))
        if any(map(effect_of, parts)):
            keys.append(steps_key(run))
    if not witnessed:
        return dict.fromkeys(keys) | result_keys(event, parts)
    first = []
    for name, form in forms_of(parts).items():
        keys.append(uses_key(name, form))
        if run:
            keys.append(uses_key(name, form, run))
        if name not in CommandPayload.of(event).again:
            first.append(first_uses_key(name, form))
    note = FailureNote.of(event).packed() if first and kind in FAILURES else None
    return dict.fromkeys(keys) | dict.fromkeys(first, note) | result_keys(event, parts)
