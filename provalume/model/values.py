"""What events, memories and results share: their context fields, times and JSON form."""

import json
import time
from collections.abc import Mapping
from typing import Any, ClassVar

from provalume._dataclass import field_names
from provalume.errors import ValidationError

Json = dict[str, Any]

DAY_MS = 86_400_000

# Where and by whom an event was recorded. Callers may give any of these.
CONTEXT_FIELDS = (
    "repository_id",
    "run_id",
    "task_id",
    "attempt_id",
    "agent_profile",
    "adapter",
    "model",
    "effort",
    "branch",
    "worktree",
    "base_commit",
    "commit_sha",
    "causal_parent_event_id",
    "occurred_at",
)

# The end of the year 2999. Another store may state a later time, which Windows cannot spell.
_LATEST_MS = 32_503_679_999_999

canonical = json.JSONEncoder(
    sort_keys=True, separators=(",", ":"), ensure_ascii=False, allow_nan=False
).encode


def iso_time(milliseconds: int) -> str:
    seconds, rest = divmod(min(milliseconds, _LATEST_MS), 1000)
    return time.strftime("%Y-%m-%dT%H:%M:%S", time.gmtime(seconds)) + f".{rest:03d}Z"


def milliseconds(moment: object, name: str = "the time") -> int:
    """Read a datetime or an ISO 8601 text. One without a zone is UTC."""
    from datetime import UTC, datetime

    try:
        parsed = moment if isinstance(moment, datetime) else datetime.fromisoformat(str(moment))
    except ValueError:
        parsed = None
    if parsed is None or not 1970 < parsed.year < 3000:
        raise ValidationError(f"{name} is not a usable time: write it as 2026-03-01T12:00:00Z.")
    return round(parsed.replace(tzinfo=parsed.tzinfo or UTC).timestamp() * 1000)


def plain(value: Any) -> Any:
    """Turn results into what `json.dumps` accepts."""
    if isinstance(value, Value):
        return value.as_dict()
    if isinstance(value, Mapping):
        return {str(key): plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [plain(item) for item in value]
    return str(value) if isinstance(value, str) else value


class Value:
    """A frozen dataclass with a JSON form: its fields, less `_hidden`, plus `_derived`."""

    _hidden: ClassVar[tuple[str, ...]] = ()
    _derived: ClassVar[tuple[str, ...]] = ()

    def as_dict(self) -> Json:
        own = [name for name in field_names(self) if name not in self._hidden]
        return {name: plain(getattr(self, name)) for name in (*own, *self._derived)}

    def model_dump(self, *, mode: str = "python") -> Json:
        """The same as `as_dict`, in either mode, for programs written against Provalume 0.1."""
        return self.as_dict()

    def model_dump_json(self, *, indent: int | None = None) -> str:
        return json.dumps(self.as_dict(), indent=indent)


class ContextField:
    """Exposes one text of an object's `context` as an attribute, None when it is absent."""

    def __set_name__(self, owner: type, name: str) -> None:
        self._name = name

    def __get__(self, holder: Any, owner: type) -> str | None:
        value = holder.context.get(self._name) if holder is not None else None
        return value if isinstance(value, str) else None


class HasContext(Value):
    """A value with the context in which it was recorded: its run, agent, branch and commit."""

    repository_id = ContextField()
    run_id = ContextField()
    task_id = ContextField()
    attempt_id = ContextField()
    agent_profile = ContextField()
    adapter = ContextField()
    model = ContextField()
    effort = ContextField()
    branch = ContextField()
    worktree = ContextField()
    base_commit = ContextField()
    commit_sha = ContextField()
    causal_parent_event_id = ContextField()
    occurred_at = ContextField()


def mapping(value: object) -> Json:
    return value if isinstance(value, dict) else {}


def text(source: Mapping[str, Any], name: str) -> str:
    value = source.get(name)
    return value if isinstance(value, str) else ""


def texts(source: Mapping[str, Any], name: str) -> list[str]:
    value = source.get(name)
    return [item for item in value if isinstance(item, str)] if isinstance(value, list) else []


def number(source: Mapping[str, Any], name: str) -> int | None:
    value = source.get(name)
    return value if isinstance(value, int) and not isinstance(value, bool) else None
