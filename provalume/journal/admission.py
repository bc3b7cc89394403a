"""What happens to text before it may be stored: validate, clean, redact, bound, screen."""

import math
import os
import re
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import lru_cache
from typing import Any

from provalume._dataclass import dataclass, field
from provalume._named_tuple import NamedTuple
from provalume.errors import ValidationError
from provalume.model.enums import FACTS, REVIEWS, RUNS, EventType, Source
from provalume.model.events import Event
from provalume.model.metadata import FILING_KEYS
from provalume.model.values import CONTEXT_FIELDS, Json
from provalume.text.patterns import lazy
from provalume.text.plain_text import clean, clip, one_line, shorten
from provalume.text.screening import screen, withhold
from provalume.text.secrets.redaction import (
    MARKER,
    baseline_families,
    is_secret_field,
    is_secret_name,
    redact,
)

LARGEST_BODY = 256 * 1024
LONGEST_TEXT = 20_000
LONGEST_LABEL = 500
DEEPEST_NESTING = 16
MOST_VALUES = 10_000

# Under these names a hexadecimal string is a git or event id. It is no secret, and a project's
# pattern for hexadecimal keys would otherwise cut the links between records.
_ID_NAMES = frozenset(
    {"commit_sha", "base_commit", "after_commit", "changes", "event_id", "memory_id", "replaces"}
    | {"blobs", "digest", "first_line", "watch", "successor", "on_landing", "key_id", "writer"}
    | {"evidence", "warning_event_id", "causal_parent_event_id", "resolves_signature", "target"}
    | {"revises", "retires"}
)
_ID = lazy(r"[0-9a-f]{7,64}")
_OUTPUT_NAMES = frozenset({"excerpt", "causes"})
# The format's own keys, which a project's pattern must not be able to rename.
_OUR_KEYS = frozenset(
    {*CONTEXT_FIELDS, *_ID_NAMES, *_OUTPUT_NAMES, "command", "work", "exit_code", "purpose"}
    | {"error_kind", "statement", "subject", "text", "selected", "rejected", "masked", "fixes"}
    | {*FILING_KEYS, "type", "known_by", "drafted_as"}
)
_CLAIMS = FACTS | RUNS | REVIEWS | {EventType.HUMAN_DECISION, EventType.DRAFT_SUBMITTED}


@dataclass(frozen=True)
class PendingEvent:
    """An event before it is admitted."""

    kind: str
    source: Source
    payload: Json = field(default_factory=dict)
    context: Json = field(default_factory=dict)
    targets: tuple[str, ...] = ()
    private: bool = False
    wall_ms: int | None = None
    # Secrets already taken out of output, which is redacted before it is cut down.
    redacted: tuple[str, ...] = ()


class Guard(NamedTuple):
    """The project's own secret patterns, and the risk at which text counts as an instruction."""

    patterns: tuple[re.Pattern[str], ...] = ()
    threshold: float = 0.5

    def redact(self, text: str | bytes) -> tuple[str, tuple[str, ...]]:
        return redact(clean(text), self.patterns)

    def safe(self, text: str | bytes) -> str:
        return self.redact(text)[0]

    def leaves_alone(self, path: str) -> bool:
        return "\n" not in path and self.withheld(self.safe(path)) == path

    def withheld(self, text: str) -> str:
        return withhold(text, self.threshold)[0]


def admit(pending: PendingEvent, guard: Guard) -> Json:
    """Validate, redact, bound and screen a pending event. Returns its body, less the salt."""
    scrubber = _Scrubber(guard, [*pending.redacted])
    body: Json = _Walk(scrubber, _Scrubber.label).over(pending.context)
    # A claim keeps its words and is quarantined. Anywhere else an instruction is withheld.
    is_claim = pending.kind in _CLAIMS or pending.kind.startswith("agent.")
    claimed = {k: v for k, v in pending.payload.items() if is_claim and k not in _OUTPUT_NAMES}
    others = {k: v for k, v in pending.payload.items() if k not in claimed}
    claimed = _Walk(scrubber, _Scrubber.words).over(claimed)
    others = _Walk(scrubber, _Scrubber.data).over(others)
    risk, matches = screen("\n".join(text for text, _ in strings(claimed)))
    if matches and risk >= guard.threshold:
        body["screened"] = {"risk": round(risk, 2), "matches": list(matches)}
    if scrubber.found:
        body["redacted"] = dict(Counter(scrubber.found))
    return body | {"payload": claimed | others}


class _Scrubber(NamedTuple):
    """Makes one string fit to store. `name` is the key that it stands under."""

    guard: Guard
    # The family of each secret that it has taken out.
    found: list[str]

    def words(self, text: str, name: str) -> str:
        if not text or is_id(text, name):
            return text
        if text != MARKER and is_secret_field(name, text):
            self.found.append("assignment")
            return MARKER
        return self._then(self._redacted(text), lambda it: clip(it, LONGEST_TEXT))

    def data(self, text: str, name: str) -> str:
        safe = self.words(text, name)
        return self._then(safe, self.guard.withheld) if name and not is_id(safe, name) else safe

    def label(self, text: str, name: str) -> str:
        safe = self.data(text, name)
        if name == "changes":
            return safe
        return self._then(safe, lambda it: shorten(one_line(it), LONGEST_LABEL))

    def _then(self, safe: str, change: Callable[[str], str]) -> str:
        # Cutting a text, or joining its lines, can lay bare a secret.
        changed = change(safe)
        return safe if changed == safe else self._redacted(changed)

    def _redacted(self, text: str) -> str:
        safe, families = self.guard.redact(text)
        self.found.extend(families)
        return safe


_Treatment = Callable[[_Scrubber, str, str], str]


@lru_cache(1_024)  # One event's branch, run and command are mostly those of the last.
def _is_left_alone(guard: Guard, treatment: _Treatment, text: str, name: str) -> bool:
    scrubber = _Scrubber(guard, [])
    return treatment(scrubber, text, name) == text and not scrubber.found


def is_suspect(event: Event) -> bool:
    """Whether an event from elsewhere holds an instruction that its writer failed to flag."""
    if "screened" in event.context:
        return False
    said = [text for text, name in (*strings(event.payload), *strings(event.context)) if name]
    risk, matches = screen("\n".join(said))
    return bool(matches) and risk >= Guard().threshold


class Leaks(NamedTuple):
    """The families of the secrets that a stored event still holds."""

    # By the rules of every release, or by the project's patterns.
    refused: set[str]
    # By rules that its writer may not have had. These are worth a notice, and fail nothing.
    noticed: set[str]


def secrets_in(event: Event, guard: Guard) -> Leaks:
    texts: set[str] = set()
    pending: list[tuple[Any, str]] = [(event.payload, ""), (event.context, "")]
    for value, name in pending:
        if isinstance(value, dict):
            pending += [(item, key) for key, item in value.items()]
            texts.update([key for key in value if len(key) > 15])
        elif isinstance(value, list):
            pending += [(item, name) for item in value]
        elif value and isinstance(value, str) and not is_id(value, name):
            texts.add(value)
    found = {text: families for text in texts if (families := redact(text, guard.patterns)[1])}
    refused = {it for text in found for it in baseline_families(text, guard.patterns)}
    return Leaks(refused, {it for families in found.values() for it in families} - refused)


def secret_notice(event_ids: Sequence[str]) -> str:
    """Tell the operator of events in which only a newer rule finds a secret."""
    from provalume.model.sentences import listed

    first, others = event_ids[0][:12], [it[:12] for it in event_ids[1:]]
    more = f" The same goes for {listed(others, 5)}." if others else ""
    return (
        f"Event {first} may hold a secret that was not redacted when it was written: if so, revoke"
        f" the secret and run `provalume erase {first}`.{more}"
    )


def is_id(text: str, name: str) -> bool:
    return name in _ID_NAMES and _ID.fullmatch(text) is not None


def strings(value: Any, name: str = "") -> Iterator[tuple[str, str]]:
    """Every string in a JSON value, with the name that it stands under. Keys stand under none."""
    if isinstance(value, str):
        yield value, name
    elif isinstance(value, dict):
        for key, item in value.items():
            yield key, ""
            yield from strings(item, key)
    elif isinstance(value, list):
        for item in value:
            yield from strings(item, name)


class _Walk:
    """Copies a value as plain JSON, and has the scrubber treat each string, keys included."""

    def __init__(self, scrubber: _Scrubber, treatment: _Treatment) -> None:
        self._scrubber, self._treatment = scrubber, treatment
        self._seen = 0

    def _change(self, text: str, name: str) -> str:
        is_short = len(text) + len(name) <= LONGEST_LABEL
        if is_short and _is_left_alone(self._scrubber.guard, self._treatment, text, name):
            return text
        return self._treatment(self._scrubber, text, name)

    def _key(self, key: str) -> str:
        return key if key in _OUR_KEYS else self._change(key, "")

    def over(self, value: Any, name: str = "", depth: int = 0) -> Any:
        self._seen += 1
        if depth > DEEPEST_NESTING or self._seen > MOST_VALUES:
            raise ValidationError(
                f"An event may hold {MOST_VALUES:,} values, nested {DEEPEST_NESTING} deep:"
                " record less at once."
            )
        if isinstance(value, str):
            return self._change(str(value), name)
        if value is None or _is_number(value):
            return value
        if isinstance(value, Mapping):
            secret = is_secret_name(name)
            return {
                self._key(str(key)): self.over(item, name if secret else str(key), depth + 1)
                for key, item in value.items()
            }
        if isinstance(value, list | tuple):
            # In a list of arguments, a credential follows its flag.
            flags = [
                it if isinstance(it, str) and it.startswith("--") else "" for it in ("", *value)
            ]
            names = [
                flag[2:] if is_secret_name(flag[2:]) and "=" not in flag else name for flag in flags
            ]
            return [self.over(item, it, depth + 1) for item, it in zip(value, names, strict=False)]
        if isinstance(value, bytes | os.PathLike):
            return self._change(clean(os.fspath(value)), name)
        raise ValidationError(
            f"A {type(value).__name__} value cannot be stored: give text, finite numbers of"
            " 64 bits, lists or mappings."
        )


def _is_number(value: object) -> bool:
    if isinstance(value, float):
        return math.isfinite(value)
    return isinstance(value, int) and value.bit_length() < 64
