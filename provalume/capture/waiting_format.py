"""A waiting record as bytes: the results of one command or edit, redacted as for the store.

Whoever can write the folder can plant a file, so reading keeps only what a hook could have said.
The one exception is a record of `provalume run` that is sealed with the store's own secret.
"""

import json
from collections import Counter
from collections.abc import Sequence

from blake3 import blake3

from provalume._dataclass import replace
from provalume.capture.results import MOST_PARTS, IfNew, Result
from provalume.journal.admission import LONGEST_TEXT, Guard, PendingEvent, admit
from provalume.model.enums import EventType, Source
from provalume.model.payloads.commands import CommandPayload
from provalume.model.runs import parts_of
from provalume.model.values import CONTEXT_FIELDS, Json

FORMAT = 1
_MOST_REDACTIONS = 10_000
_HOOK_KINDS = {EventType.COMMAND_SUCCEEDED, EventType.COMMAND_FAILED, EventType.COMMAND_NOTED}
_HOOK_KINDS |= {EventType.OUTPUT_PASSED, EventType.EDIT_NOTED}
_AS_A_HOOK_SAYS_IT: dict[str, EventType] = {
    EventType.VERIFICATION_PASSED: EventType.COMMAND_SUCCEEDED,
    EventType.VERIFICATION_FAILED: EventType.COMMAND_FAILED,
}
_HOOK_PAYLOAD = {"command", "work", "exit_code", "excerpt", "causes", "files"}
_HOOK_PAYLOAD |= {"masked", "known_by", "one_off"}
_HOOK_CONTEXT = {"branch", "commit_sha", "base_commit", "changes", "more_changes", "tree"}
_HOOK_CONTEXT |= {"run_id", "agent_profile", "adapter", "model", "repository_id", "external_id"}
_RUN_PAYLOAD = {*_HOOK_PAYLOAD, "purpose"}
_RUN_CONTEXT = {*_HOOK_CONTEXT, *CONTEXT_FIELDS, "ran", "agent_shell"}


def encode(results: Sequence[Result], wall_ms: int, guard: Guard, secret: bytes | None) -> bytes:
    """A line with the seal, if there is a `secret`, and then a line of JSON."""
    entries = [
        {
            "kind": it.pending.kind,
            "source": it.pending.source,
            "wall_ms": it.pending.wall_ms or wall_ms,
            "body": admit(it.pending, guard),
            "line": [guard.safe(part.text) for part in it.line],
            "if_new": it.if_new,
        }
        for it in results
    ]
    said = json.dumps({"format": FORMAT, "results": entries}, ensure_ascii=False).encode()
    return b"%s\n%s" % (_seal(said, secret), said)


def decode(content: bytes, now_ms: int, secret: bytes | None) -> list[Result]:
    """Raises ValueError for anything that `encode` could not have written."""
    seal, _, said = content.partition(b"\n")
    sealed = bool(secret) and seal == _seal(said, secret)
    try:
        record = json.loads(said)
        if record["format"] != FORMAT or not 0 < len(record["results"]) <= MOST_PARTS:
            raise ValueError("It is no waiting record.")
        return [_result(it, now_ms, sealed=sealed) for it in record["results"]]
    except (LookupError, TypeError, AttributeError, RecursionError) as error:
        raise ValueError("It is no waiting record.") from error


def _seal(said: bytes, secret: bytes | None) -> bytes:
    return blake3(b"waiting\n" + said, key=secret).hexdigest().encode() if secret else b""


def _result(entry: Json, now_ms: int, *, sealed: bool) -> Result:
    body, kind = entry["body"], EventType(entry["kind"])
    if kind not in (*_HOOK_KINDS, *_AS_A_HOOK_SAYS_IT):
        raise ValueError("No hook records that kind of event.")
    source = Source(entry["source"])
    is_run = sealed and source is not Source.HUMAN
    payload_keys = _RUN_PAYLOAD if is_run else _HOOK_PAYLOAD
    context_keys = _RUN_CONTEXT if is_run else _HOOK_CONTEXT
    counts = Counter({name: min(it, _MOST_REDACTIONS) for name, it in _redactions(body)})
    pending = PendingEvent(
        kind,
        source,
        {name: it for name, it in body["payload"].items() if name in payload_keys},
        {name: it for name, it in body.items() if name in context_keys},
        wall_ms=max(1, min(int(entry["wall_ms"]), now_ms)),
        redacted=tuple(counts.elements()),
    )
    told, line = CommandPayload.of(pending), tuple(entry["line"][:MOST_PARTS])
    if any(len(it) > LONGEST_TEXT for it in (told.command, *told.work, *line)):
        raise ValueError("No hook records so long a command.")
    chain = parts_of("", line) if line else ()
    pending = pending if is_run else _as_a_hook_says_it(pending)
    return Result(pending, told.parts, chain, if_new=IfNew(entry["if_new"]))


def _redactions(body: Json) -> list[tuple[str, int]]:
    """How many secrets of each family were taken out. A family's name is stored unexamined."""
    found = list(body.get("redacted", {}).items())[:50]
    return [(name, int(it)) for name, it in found if len(name) < 40 and _is_a_name(name)]


def _is_a_name(name: str) -> bool:
    return name.replace("-", "_").isidentifier()


def _as_a_hook_says_it(pending: PendingEvent) -> PendingEvent:
    kind = _AS_A_HOOK_SAYS_IT.get(pending.kind, pending.kind)
    if kind == EventType.COMMAND_SUCCEEDED and CommandPayload.of(pending).masked:
        kind = EventType.COMMAND_NOTED
    is_weaker = pending.source in (Source.AGENT, Source.IMPORT)
    return replace(pending, kind=kind, source=pending.source if is_weaker else Source.ADAPTER)
