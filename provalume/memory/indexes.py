"""The keys under which events and memories are found, so that nothing is scanned."""

import re
from collections.abc import Iterator, Sequence

from provalume.memory.content import fixed_elsewhere
from provalume.memory.events import Event, mapping, text, texts
from provalume.memory.memories import Memory
from provalume.memory.rules import is_agents_claim
from provalume.memory.runs import work_key, work_of
from provalume.memory.subjects import WITHDRAWALS, claim_type, key
from provalume.memory.terms import (
    AUTHORITIES,
    DOUBTS,
    FAILURES,
    LANDINGS,
    PRIVATE,
    RUNS,
    WITNESSES,
    EventType,
    MemoryType,
    Source,
)
from provalume.memory.topics import named_topic
from provalume.text.shell import Role, Work
from provalume.text.signatures import is_specific, signature
from provalume.text.words import keywords

_PATH = r"[\w.@+-]{1,80}(?:/[\w.@+-]{1,80}){0,12}\.[A-Za-z]\w{0,5}\b"


def event_keys(event: Event) -> Iterator[bytes]:
    """The lists that an event is on, besides those of its subjects."""
    yield from _ledger_keys(event)
    if event.is_own or not event.private:
        yield from _listings(event)


def _ledger_keys(event: Event) -> Iterator[bytes]:
    if event.seq == 1:
        yield key("writers")
    if event.event_type == EventType.WRITER_JOINED:
        yield key("joined", event.writer)
    if event.event_type == EventType.EVENT_ERASED:
        yield key("tombstones")
        # What was erased must not come back when its transcript is imported again.
        forgotten = texts(event.payload, "digest") if event.is_own else []
        yield from (key("erased-id", digest) for digest in forgotten)


def _listings(event: Event) -> Iterator[bytes]:
    kind, payload = event.event_type, event.payload
    if claim_type(event):
        yield from _claim_keys(event)
    if kind == EventType.DRAFT_SUBMITTED:
        yield from (key("submitted", target) for target in event.targets)
    if event.is_own and (caller_id := text(event.context, "external_id")):
        yield key("external_id", caller_id)
    if event.private and (audience := text(payload, "audience")):
        yield key("told", audience)
    if kind == EventType.WARNING_FALSE_POSITIVE:
        yield from (key("false-alarm", target) for target in event.targets)
    if kind == EventType.ATTEMPT_COMPLETED and (event.task_id or event.attempt_id):
        yield key("attempts", event.task_id or event.attempt_id or "")
    if event.source in AUTHORITIES:
        yield from _tracking_keys(event)
    if kind == EventType.EDIT_NOTED:
        yield from (key(name, event.run_id or "") for name in ("edits", "activity"))
    if (kind in RUNS or kind == EventType.COMMAND_NOTED) and event.body is not None:
        yield from _run_keys(event)


def _claim_keys(claim: Event) -> Iterator[bytes]:
    for name in ("attempt_id", "task_id", "branch", "commit_sha"):
        if value := text(claim.context, name):
            yield key(name, value)
    if "check_command" in claim.payload:
        yield key("checks")
    if claim.is_own and is_agents_claim(claim):
        yield key("drafts", claim.agent_profile or "")
    if topic := named_topic(claim.payload) or named_topic(mapping(claim.payload.get("content"))):
        yield key("topic", topic)


def _tracking_keys(event: Event) -> Iterator[bytes]:
    kind, payload = event.event_type, event.payload
    # A teammate accepts checks and follows changes for their own store, and never for this one.
    if kind in PRIVATE and not event.is_own:
        return
    if kind == EventType.CHECK_ACCEPTED:
        yield from (key("accepted", it, text(payload, "command")) for it in event.targets)
    elif kind == EventType.CHANGE_NOTED:
        paths = [*texts(payload, "paths"), *texts(payload, "renamed")]
        yield from (key("watches"), key("watches", event.branch or ""))
        yield from (key("watched-path", path) for path in paths)
        yield from [] if paths else [key("watched-commit", event.commit_sha or "")]
    elif kind in WITHDRAWALS:
        yield from (key("withdrawn", target) for target in event.targets)
    elif kind in LANDINGS or kind in DOUBTS:
        yield from (key("fate", target) for target in event.targets)
        yield from [key("fate", watch)] if (watch := text(payload, "watch")) else []


def forms_of(parts: Sequence[Work]) -> dict[str, str]:
    """The two ways in which uses of a command are compared: exactly, and whatever the targets."""
    return {
        "exact": "\n".join(f"{part.runner}: {part.key}" for part in parts),
        "shape": "\n".join(part.shape for part in parts),
    }


def _run_keys(event: Event) -> Iterator[bytes]:
    parts, run = work_of(event.payload), event.run_id or ""
    # What is imported tells the story of its own run, and has no say in a forecast.
    witnessed = event.source in WITNESSES
    if not (witnessed or (run and event.is_own and event.source is Source.IMPORT)):
        return
    # What a teammate installed, in no particular run, was not installed here.
    installs = any(part.role is Role.INSTALL for part in parts) and (run or event.is_own)
    if installs and event.event_type not in FAILURES:
        yield key("installs", run)
    if run:
        yield key("activity", run)
    for name, form in forms_of(parts).items() if witnessed else ():
        yield key("uses", name, form)
        if run:
            yield key("uses", name, form, run)
        if name not in texts(event.payload, "again"):
            yield key("first-uses", name, form)


def fix_keys(passed: Work) -> list[bytes]:
    """Where to find the open failures that a pass might be related to."""
    targets = [target.removesuffix("...").rstrip("/") or "." for target in passed.targets[:50]]
    return [key("open", passed.family, target) for target in targets or [""]]


def _open_keys(failed: Work) -> Iterator[bytes]:
    """A failure is listed under its first target and under each wider one that holds it."""
    yield from fix_keys(failed)[:1]
    for target in failed.targets[:1]:
        wider = [target[: found.start()] for found in re.finditer(r"[/.:\[]", target)][:12]
        yield from (key("open", failed.family, name) for name in (".", *filter(None, wider)))


def memory_keys(memory: Memory) -> set[bytes]:
    """The keys by which `preflight` and the search for contradictions find a memory."""
    content = memory.content
    # A rejected branch keeps its lessons: its failures happened, whatever became of its code.
    if not memory.is_current and memory.ending["rule"] != "branch-rejected":
        return set()
    if memory.memory_type is MemoryType.GOTCHA:
        return set(_gotcha_keys(memory))
    keys = {key("topic", memory.subject_key)} if memory.subject_key else set()
    keys |= {key("corrects", memory.corrects)} if memory.corrects else set()
    for alternative in texts(content, "rejected"):
        # Every word of an alternative must be in a command, so any one of them is index enough.
        keys.update(key("alternative", word) for word in keywords(alternative)[:1])
    return keys


def _gotcha_keys(gotcha: Memory) -> Iterator[bytes]:
    content = gotcha.content
    if content.get("open", True):
        yield from (key("file", path) for path in files_of(gotcha))
        yield from (key("area", word) for word in areas_of(gotcha))
    if "occurrences" not in content:
        return
    parts = work_of(content)
    yield key("work", work_key(parts))
    if (content["open"] or fixed_elsewhere(content)) and gotcha.is_current:
        yield from _open_keys(parts[0]) if len(parts) == 1 else [key("open", work_key(parts))]
    yield from (key("error", signature(cause)) for cause in content["causes"] if is_specific(cause))


def files_of(gotcha: Memory) -> set[str]:
    """The files that a failure's command or error names, and those that were being changed."""
    named = " ".join([text(gotcha.content, "command"), *texts(gotcha.content, "causes")[:3]])
    found = [path.removeprefix("./") for path in re.findall(_PATH, named)]
    return {*found[:10], *texts(gotcha.content, "files")}


def areas_of(gotcha: Memory) -> set[str]:
    """The words that say which part of a project a failure belongs to."""
    content = gotcha.content
    arguments = text(content, "command")[:200].partition(" ")[2]
    named = " ".join([text(content, "subject"), text(content, "purpose"), arguments])
    return {word for word in keywords(named)[:12] if len(word) > 2}
