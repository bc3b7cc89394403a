"""A memory: what the fold makes of one aggregate's events."""

import json
from functools import cached_property

from provalume._dataclass import assemble, dataclass, field, field_names
from provalume.errors import IntegrityError
from provalume.model.contents.fates import Ending, LastLanding
from provalume.model.contents.statements import StatementContent
from provalume.model.enums import (
    FINAL,
    IntegrationState,
    MemoryType,
    ReviewState,
    ScopeLevel,
    Source,
    TrustState,
    VerificationState,
)
from provalume.model.events import FORMAT, mapping, redaction_report, texts
from provalume.model.metadata import Link, links_of
from provalume.model.payloads.facts import FilingPayload
from provalume.model.records import read_once
from provalume.model.values import HasContext, Json, Value, canonical, iso_time


@dataclass(frozen=True)
class Scope(Value):
    level: ScopeLevel
    project_id: str
    repository_id: str | None
    branch: str | None
    run_id: str | None
    task_id: str | None
    attempt_id: str | None
    agent_profile: str | None

    def describe(self) -> str:
        return f"branch {self.branch}" if self.branch else f"project {self.project_id}"


@dataclass(frozen=True)
class Memory(HasContext):
    """One remembered thing. Its context is that of the evidence that gives it its trust."""

    memory_id: str
    memory_type: MemoryType
    source: Source
    trust_state: TrustState
    content: Json
    context: Json
    # The first member and the latest few. `explain` reads them all.
    source_event_ids: tuple[str, ...]
    # The logical time of the first event, and the wall times of the first and the last.
    lamport: int
    first_ms: int
    last_ms: int
    verification_state: VerificationState = VerificationState.UNKNOWN
    review_state: ReviewState = ReviewState.NONE
    integration_state: IntegrationState = IntegrationState.NONE
    # The commit of its last landing or revert, and any doubt that a scan has raised since.
    landing: Json = field(default_factory=dict)
    vouched: bool = False
    # Only a model's approval has lifted it out of quarantine.
    advisory: bool = False
    # It has not been shared with the team.
    private: bool = False
    awaits_approval: bool = False
    refusals: int = 0
    # The member from which it has its trust.
    leader_id: str = ""
    # How a memory in a final state ended: the rule, the event, its time and the reason given.
    ending: Json = field(default_factory=dict)
    # These two are set for a reader, and never stored. `flagged`: contradicted, or stale here.
    project_id: str = ""
    flagged: bool = False

    schema_version = FORMAT
    _hidden = (
        "context",
        "lamport",
        "first_ms",
        "last_ms",
        "refusals",
        "leader_id",
        "ending",
        "landing",
        "project_id",
    )
    _derived = (
        *("schema_version", "text", "scope", "run_id", "task_id", "attempt_id", "author_agent"),
        *("adapter", "model", "effort", "commit_sha", "valid_at", "invalid_at", "recorded_at"),
        *("supersedes_id", "superseded_by_id", "withdrawal_reason", "subject_key", "redaction"),
        *("poisoning_risk", "poisoning_matches", "stale", "scope_path", "tags", "links", "extra"),
    )

    @cached_property
    def text(self) -> str:
        from provalume.model.sentences import sentence

        return sentence(self.memory_type, self.content)

    @cached_property
    def subject_key(self) -> str:
        from provalume.model.topics import topic_of

        return topic_of(self.content)

    @property
    def scope(self) -> Scope:
        everywhere = self.trust_state is TrustState.INTEGRATED or not self.branch
        return Scope(
            ScopeLevel.PROJECT if everywhere else ScopeLevel.BRANCH,
            self.project_id,
            self.repository_id,
            self.branch,
            self.run_id,
            self.task_id,
            self.attempt_id,
            self.agent_profile,
        )

    @property
    def scope_path(self) -> str:
        """Where it is filed, as in `acme/shop/api`. Empty for the whole project."""
        return read_once(FilingPayload, self, self.content).scope if "scope" in self.content else ""

    @property
    def tags(self) -> tuple[str, ...]:
        return read_once(FilingPayload, self, self.content).tags if "tags" in self.content else ()

    @property
    def links(self) -> tuple[Link, ...]:
        return links_of(self.content)

    @property
    def extra(self) -> Json:
        return read_once(FilingPayload, self, self.content).extra

    @property
    def author_agent(self) -> str | None:
        return self.agent_profile

    @property
    def recorded_at(self) -> str:
        return iso_time(self.first_ms)

    @property
    def valid_at(self) -> str:
        return self.occurred_at or self.recorded_at

    @property
    def invalid_at(self) -> str | None:
        return iso_time(Ending.read(self.ending).at) if self.ending else None

    @property
    def withdrawal_reason(self) -> str:
        return Ending.read(self.ending).reason

    @property
    def supersedes_id(self) -> str | None:
        return StatementContent.of(self).replaces or None

    @property
    def corrects(self) -> str | None:
        """What it set out to replace, even if its writer had no right to."""
        if "replaces" not in self.content and "corrects" not in self.content:
            return None  # It is asked of every memory that is saved or ranked.
        said = StatementContent.of(self)
        return said.replaces or said.corrects or None

    @property
    def superseded_by_id(self) -> str | None:
        superseded = self.trust_state is TrustState.SUPERSEDED
        return Ending.read(self.ending).event if superseded else None

    @property
    def redaction(self) -> Json:
        return redaction_report(self.context)

    @property
    def poisoning_risk(self) -> float:
        risk = mapping(self.context.get("screened")).get("risk")
        return risk if isinstance(risk, int | float) else 0.0

    @property
    def poisoning_matches(self) -> tuple[str, ...]:
        return tuple(texts(mapping(self.context.get("screened")), "matches"))

    @property
    def is_current(self) -> bool:
        return self.trust_state not in FINAL

    @property
    def is_landed(self) -> bool:
        return self.integration_state not in (IntegrationState.NONE, IntegrationState.REVERTED)

    @property
    def presentable_as_current_truth(self) -> bool:
        """Integrated, with no flag. `recall` also checks that it holds on the reader's branch."""
        flagged = (
            self.integration_state is IntegrationState.REVERTED
            or self.doubt
            or self.stale
            or self.flagged
        )
        return self.trust_state is TrustState.INTEGRATED and not flagged

    @property
    def doubt(self) -> str:
        """`uncertain` or `abandoned`, when a scan could not follow its change to the end."""
        return LastLanding.read(self.landing).doubt if self.landing else ""

    @property
    def stale(self) -> bool:
        """Whether its check failed when it was last run."""
        failed = self.verification_state is VerificationState.FAILED
        return failed and self.memory_type is not MemoryType.GOTCHA


_DEFAULTS = {name: vars(Memory)[name] for name in field_names(Memory) if name in vars(Memory)}
_FIELD_COUNT = len(field_names(Memory))
_STORED = {
    name: _DEFAULTS.get(name)
    for name in field_names(Memory)
    if name not in ("project_id", "flagged")
}
_STORED |= {"landing": {}, "ending": {}}
_TERMS = {
    name: {it.value: it for it in kind}
    for name, kind in (
        ("memory_type", MemoryType),
        ("source", Source),
        ("trust_state", TrustState),
        ("verification_state", VerificationState),
        ("review_state", ReviewState),
        ("integration_state", IntegrationState),
    )
}


def runs_of(memory: Memory) -> int:
    """How many passes or failures of a command it counts. 0 for a tally or a statement.

    This is asked of every memory that is ranked, so it does without reading the rest.
    """
    return int(memory.content.get("occurrences", 0))


def is_made_of_runs(memory: Memory) -> bool:
    return runs_of(memory) > 0


def memory_of(fields: Json) -> Memory:
    """As `Memory(**fields)`, in a third of the time."""
    whole = {**_DEFAULTS, "landing": {}, "ending": {}, **fields}
    if len(whole) != _FIELD_COUNT:
        raise TypeError("A memory has too few or too many fields.")
    return assemble(Memory, whole)


def to_document(memory: Memory) -> str:
    """The canonical stored form, which leaves defaults out."""
    values = vars(memory)
    return canonical({name: values[name] for name, it in _STORED.items() if values[name] != it})


def _from_document(document: str, project_id: str = "") -> Memory:
    values = json.loads(document)
    for name, terms in _TERMS.items():
        if name in values:
            values[name] = terms[values[name]]
    values["source_event_ids"], values["project_id"] = tuple(values["source_event_ids"]), project_id
    return memory_of(values)


def read_document(document: str, project_id: str = "") -> Memory:
    try:
        return _from_document(document, project_id)
    except (ValueError, TypeError, AttributeError, KeyError):
        raise IntegrityError("A stored memory is damaged: run `provalume rebuild`.") from None
