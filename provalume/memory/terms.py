"""The closed vocabularies of the stored format and the public interface."""

from enum import StrEnum
from typing import TypeVar

from provalume.errors import ValidationError


class TrustState(StrEnum):
    """Five rungs, then three final states."""

    QUARANTINED = "quarantined"
    OBSERVED = "observed"
    VERIFIED = "verified"
    REVIEWED = "reviewed"
    INTEGRATED = "integrated"
    INVALIDATED = "invalidated"
    SUPERSEDED = "superseded"
    REJECTED = "rejected"


LADDER = tuple(TrustState)[:5]
FINAL = tuple(TrustState)[5:]


def rung(state: TrustState) -> int:
    """The height of a state on the ladder. Final states are below it."""
    return LADDER.index(state) if state in LADDER else -1


class MemoryType(StrEnum):
    EPISODIC = "episodic"
    SEMANTIC = "semantic"
    PROCEDURAL = "procedural"
    DECISION = "decision"
    GOTCHA = "gotcha"
    PERFORMANCE = "performance"


class Source(StrEnum):
    """How an event came in. Nothing in a payload can change it."""

    HUMAN = "human"
    KERNEL = "kernel"
    ADAPTER = "adapter"
    AGENT = "agent"
    IMPORT = "import"


# Sources that saw a command run, and sources whose reviews, landings and withdrawals count.
WITNESSES = frozenset({Source.HUMAN, Source.KERNEL, Source.ADAPTER})
AUTHORITIES = frozenset({Source.HUMAN, Source.KERNEL})


class ScopeLevel(StrEnum):
    GLOBAL = "global"
    PROJECT = "project"
    REPOSITORY = "repository"
    BRANCH = "branch"
    RUN = "run"
    TASK = "task"
    ATTEMPT = "attempt"
    AGENT = "agent"


class Applicability(StrEnum):
    CURRENT = "current"
    HISTORICAL = "historical"
    CROSS_SCOPE = "cross_scope"
    UNCERTAIN = "uncertain"


class VerificationState(StrEnum):
    UNKNOWN = "unknown"
    PASSED = "passed"
    FAILED = "failed"


class ReviewState(StrEnum):
    NONE = "none"
    APPROVED = "approved"
    CHANGES_REQUESTED = "changes_requested"
    REJECTED = "rejected"


class IntegrationState(StrEnum):
    NONE = "none"
    INTEGRATED_RUN = "integrated_run"
    ACCEPTED_USER = "accepted_user"
    REVERTED = "reverted"


class ResolutionStatus(StrEnum):
    """Whether the events behind a memory can all be read."""

    RESOLVED = "resolved"
    UNRESOLVABLE = "unresolvable"
    BROKEN = "broken"


class EventType(StrEnum):
    RUN_STARTED = "run.started"
    RUN_COMPLETED = "run.completed"
    TASK_STARTED = "task.started"
    TASK_COMPLETED = "task.completed"
    ATTEMPT_STARTED = "attempt.started"
    ATTEMPT_COMPLETED = "attempt.completed"
    VERIFICATION_PASSED = "verification.passed"
    VERIFICATION_FAILED = "verification.failed"
    COMMAND_SUCCEEDED = "command.succeeded"
    COMMAND_FAILED = "command.failed"
    COMMAND_NOTED = "command.noted"
    EDIT_NOTED = "edit.noted"
    REVIEW_APPROVED = "review.approved"
    REVIEW_REJECTED = "review.rejected"
    REVIEW_CHANGES_REQUESTED = "review.changes_requested"
    REVIEW_FINDING = "review.finding"
    HUMAN_DECISION = "human.decision"
    HUMAN_PROMOTION = "human.promotion"
    HUMAN_INVALIDATION = "human.invalidation"
    HUMAN_REJECTION = "human.rejection"
    PROMOTION_REFUSED = "promotion.refused"
    INTEGRATION_LANDED = "integration.landed"
    INTEGRATION_REVERTED = "integration.reverted"
    COMMIT_RECORDED = "commit.recorded"
    BRANCH_REJECTED = "branch.rejected"
    FACT_OBSERVED = "fact.observed"
    FACT_CHANGED = "fact.changed"
    AGENT_PROPOSAL = "agent.proposal"
    AGENT_OBSERVATION = "agent.observation"
    AGENT_FAILURE_REPORT = "agent.failure_report"
    AGENT_OUTCOME_REPORT = "agent.outcome_report"
    WARNING_SHOWN = "warning.shown"
    WARNING_HEEDED = "warning.heeded"
    WARNING_IGNORED = "warning.ignored"
    WARNING_FALSE_POSITIVE = "warning.false_positive"
    MCP_CALL = "mcp.call"
    MCP_REFUSED = "mcp.refused"
    IMPORT_APPLIED = "import.applied"
    IMPORT_REJECTED = "import.rejected"
    EVENT_ERASED = "event.erased"


def _kinds(*prefixes: str) -> frozenset[str]:
    return frozenset(kind for kind in EventType if kind.startswith(prefixes))


PASSES = _kinds("verification.passed", "command.succeeded")
FAILURES = _kinds("verification.failed", "command.failed")
RUNS = PASSES | FAILURES
FACTS = _kinds("fact.")
REVIEWS = _kinds("review.")
LANDINGS = _kinds("integration.")
MILESTONES = _kinds("run.", "task.", "attempt.")
# Drafts and local bookkeeping, which are never shared with a team.
PRIVATE = _kinds("agent.", "warning.", "mcp.", "import.", "promotion.", "edit.", "command.noted")

_Term = TypeVar("_Term", bound=StrEnum)


def term(vocabulary: type[_Term], value: object, name: str) -> _Term:
    """Read an enum member or its value, or say which values `name` takes."""
    if isinstance(value, str) and value in vocabulary._value2member_map_:
        return vocabulary(value)
    shown = repr(value)[:60]
    raise ValidationError(f"{name} cannot be {shown}: use one of {', '.join(vocabulary)}.")
