"""What a memory holds, and how one more event changes it."""

from provalume.model.aggregates import Aggregate, episode_of, succeeded
from provalume.model.drafts import stated_kind
from provalume.model.enums import FAILURES, REVIEWS, RUNS, EventType, MemoryType
from provalume.model.events import Event, mapping, number, text, texts
from provalume.model.fixes import WORKAROUNDS, FixKind
from provalume.model.metadata import FILING_KEYS, FULL_ID, metadata_of
from provalume.model.runs import causes_of, failure_signature, how_read, work_texts
from provalume.model.values import Json, iso_time
from provalume.text.remedies import missing_wrapper

_FILES_KEPT = 20
# Readers take these for what the fold made of runs, decisions and proposals, so no fact has them.
_RESERVED = frozenset(
    {"text", "drafted_as", "proposed", "selected", "rejected", "occurrences", "causes", "open"}
    | {"resolution", "workaround", "worked_around", "reopened", "failure_signature", *FILING_KEYS}
    | {"missing_wrapper"}
)


def content_after(before: Json, aggregate: Aggregate, event: Event) -> Json:
    """The content after `event` joins a memory. `before` is empty for its first event."""
    if aggregate.tally:
        is_episode = aggregate.memory_type is MemoryType.EPISODIC
        return _episode(before, event) if is_episode else _performance(before, event)
    if event.event_type in RUNS or stated_kind(event) == EventType.AGENT_FAILURE_REPORT:
        is_gotcha = aggregate.memory_type is MemoryType.GOTCHA
        return _gotcha(before, event) if is_gotcha else _procedure(before, event)
    return _statement(event) | metadata_of(event.payload)


def _pick(source: Json, *names: str) -> Json:
    return {name: text(source, name) for name in names}


def _run(before: Json, event: Event) -> Json:
    payload = event.payload
    return {
        "command": " && ".join(work_texts(payload)),
        **({"work": work} if len(work := texts(payload, "work")) > 1 else {}),
        **({"test": test} if (test := text(payload, "test")) else {}),
        "exit_code": number(payload, "exit_code"),
        "purpose": text(payload, "purpose") or text(before, "purpose"),
        "occurrences": before.get("occurrences", 0) + 1,
    }


def _procedure(before: Json, event: Event) -> Json:
    # One hidden status must not be counted among real passes, nor real passes among hidden ones.
    masked, was_masked = bool(event.payload.get("masked")), bool(before.get("masked"))
    if before and masked and not was_masked:
        return before
    if masked:
        return _run(before, event) | {"masked": True}
    before = {} if was_masked else before
    # Passes that were only read are counted apart, and stand for the group until one is proved.
    read, only_read = before.get("read_passes", 0), not before or "how_read" in before
    if event.event_type != EventType.OUTPUT_PASSED:
        content = _run({} if only_read else before, event)
        return content | {"read_passes": read} if read else content
    if only_read:
        before = _run(before, event) | {"how_read": how_read(event.payload)}
    return before | {"read_passes": read + 1}


def _gotcha(before: Json, event: Event) -> Json:
    payload = event.payload
    files = [*texts(payload, "files"), *(changes_of(event.context) or ()), *texts(before, "files")]
    wrapper = missing_wrapper(causes_of(payload), text(payload, "command"))
    return {
        **before,
        **_run(before, event),
        **({"missing_wrapper": wrapper} if wrapper else {}),
        "causes": causes_of(payload),
        "excerpt": text(payload, "excerpt") or text(before, "excerpt"),
        "error_kind": text(payload, "error_kind") or text(before, "error_kind"),
        "failure_signature": failure_signature(payload),
        "files": list(dict.fromkeys(files))[:_FILES_KEPT],
        "last_seen_at": iso_time(event.wall_ms),
        "resolution": before.get("resolution"),
        "open": True,
        "worked_around": False,
        "reopened": before.get("reopened") or before.get("open") is False,
        "branch": event.branch,
    }


def changes_of(context: Json) -> dict[str, str] | None:
    """The uncommitted (path, blob id) pairs of the tree that was tested, or None if unknown."""
    pairs = context.get("changes")
    if not isinstance(pairs, list):
        return None
    return {str(pair[0]): str(pair[1]) for pair in pairs if isinstance(pair, list) and pair[1:]}


def content_after_fix(before: Json, failure_id: str, later: Event) -> Json:
    """A gotcha's content after a pass that names one of its failures."""
    fixes = later.payload.get("fixes")
    described = (mapping(fix) for fix in (fixes if isinstance(fixes, list) else ()))
    fix = next(
        (fix for fix in described if fix.get("event_id") == failure_id), {"kind": FixKind.UNKNOWN}
    )
    fix = {
        "command": " && ".join(work_texts(later.payload)),
        **fix,
        "event_id": later.event_id,
        "recorded_at": later.recorded_at,
        **_pick(later.context, "branch", "commit_sha"),
        "dirty": bool(later.context.get("changes")),
    }
    if fix.get("lands_pass") and before.get("open") is False:
        # It names the commit of a fix that has passed, and that pass's fate is still the fix's.
        fix |= _pick(mapping(before.get("resolution")), "event_id", "command")
    if text(fix, "kind") in WORKAROUNDS:
        return before | {
            "resolution": fix,
            "workaround": fix,
            "worked_around": True,
            "reopened": False,
        }
    return before | {"resolution": fix, "open": False, "reopened": False}


def is_fixed_elsewhere(content: Json) -> bool:
    """Whether a failure was closed on another branch than its own, which may never get the fix."""
    branches = text(content, "branch"), text(mapping(content.get("resolution")), "branch")
    return content.get("open") is False and all(branches) and branches[0] != branches[1]


def _statement(event: Event) -> Json:
    payload, kind = event.payload, stated_kind(event)
    if kind == EventType.AGENT_PROPOSAL:
        # Kept under its own name: a proposer's keys must not pass for ours, such as `resolution`.
        offered = mapping(payload.get("content"))
        subject = text(payload, "subject") or text(offered, "subject")
        kept = ("citations", "check_command", "retires")
        support = {name: payload[name] for name in kept if name in payload}
        # It is said to replace something only once it has been approved.
        named = {"corrects": text(payload, "replaces"), "revises": text(payload, "revises")}
        support |= {name: it for name, it in named.items() if FULL_ID.fullmatch(it)}
        return {"text": text(payload, "text"), "subject": subject, "proposed": offered} | support
    if kind == EventType.HUMAN_DECISION:
        said = _pick(payload, "question", "selected", "rationale", "authority", "consequences")
        return said | {"rejected": texts(payload, "rejected")}
    if kind in REVIEWS:
        said = _pick(payload, "reviewer", "subject", "finding")
        return said | {"findings": texts(payload, "findings"), "verdict": kind.partition(".")[2]}
    if kind == EventType.AGENT_OUTCOME_REPORT:
        return _pick(payload, "outcome", "task_category", "note")
    extra = {name: value for name, value in payload.items() if name not in _RESERVED}
    if event.capped and "replaces" in extra:
        extra["corrects"] = extra.pop("replaces")
    statement = text(payload, "statement") or text(payload, "text")
    return extra | {"statement": statement, "subject": text(payload, "subject")}


def _episode(before: Json, event: Event) -> Json:
    level, name = episode_of(event) or ("", "")
    names = ("agent_profile", "task_id") if level == "attempt" else ("agent_profile",)
    told = _pick(event.context, *names)
    if event.event_type in RUNS:
        result = "failed" if event.event_type in FAILURES else "passed"
        hidden = result == "passed" and event.payload.get("masked")
        told[result] = before.get(result, 0) + (not hidden)
    else:
        told |= _pick(event.payload, "outcome", "task_category", "summary", "note")
    return before | {"level": level, "name": name} | {k: v for k, v in told.items() if v}


def _performance(before: Json, event: Event) -> Json:
    attempts = before.get("attempts", 0) + 1
    successes = before.get("successes", 0) + bool(succeeded(event))
    return {
        "agent_profile": event.agent_profile,
        "task_category": text(event.payload, "task_category"),
        "attempts": attempts,
        "successes": successes,
        "success_rate": round(successes / attempts, 4),
    }
