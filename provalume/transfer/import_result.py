"""An import's options and its result, whatever format it reads."""

from dataclasses import dataclass, field

from provalume.model.events import Event
from provalume.model.values import Json, Value


@dataclass(frozen=True)
class Issue(Value):
    """A record that was not taken. `line` is 0 when the whole file is meant."""

    file: str
    line: int
    reason: str
    record_id: str = ""

    def __str__(self) -> str:
        return f"{self.file}{f', line {self.line}' if self.line else ''}: {self.reason}."


@dataclass(frozen=True)
class ImportOptions:
    # The operator vouches for the records, so that they keep the trust that they state.
    as_own: bool = False
    allow_foreign_project: bool = False
    require_signature: bool = False
    # Records of a kind or version that this release does not know are no failure.
    quarantine_unknown: bool = False
    apply: bool = True
    # False leaves `ImportResult.events` empty, for a caller who needs only the count.
    keep_events: bool = True


@dataclass
class ImportResult(Value):
    """`memories` and `transitions` list the ids that were read. Memories are derived afresh."""

    events: list[Event] = field(default_factory=list)
    memories: list[str] = field(default_factory=list)
    transitions: list[str] = field(default_factory=list)
    accepted: int = 0
    skipped_duplicates: int = 0
    conflicts: list[Issue] = field(default_factory=list)
    rejected: list[Issue] = field(default_factory=list)
    quarantined: list[Issue] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)

    @property
    def ok(self) -> bool:
        return not self.conflicts and not self.rejected

    def accept(self, event: Event, options: ImportOptions) -> None:
        self.accepted += 1
        if options.keep_events:
            self.events.append(event)

    def as_dict(self) -> Json:
        issues = {name: getattr(self, name) for name in ("conflicts", "rejected", "quarantined")}
        return {
            "accepted": self.accepted,
            "memories_read": len(self.memories),
            "transitions_read": len(self.transitions),
            "duplicates": self.skipped_duplicates,
            **{name: [it.as_dict() for it in listed] for name, listed in issues.items()},
            "notes": self.notes,
            "ok": self.ok,
        }
