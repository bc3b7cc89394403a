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
_RUNGS = {state: height for height, state in enumerate(LADDER)}


def rung(state: TrustState) -> int:
    """The height of a state on the ladder. Final states are below it."""
    return _RUNGS.get(state, -1)


class MemoryType(StrEnum):
    EPISODIC = "episodic"
    SEMANTIC = "semantic"
    PROCEDURAL = "procedural"
    DECISION = "decision"
    GOTCHA = "gotcha"
    PERFORMANCE = "performance"


# The kinds that are stated in words, and not derived from runs.
STATEMENTS = (MemoryType.SEMANTIC, MemoryType.DECISION)
TALLIES = (MemoryType.EPISODIC, MemoryType.PERFORMANCE)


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


class LinkType(StrEnum):
    """What one record says of another. Even `supersedes` is only said, and withdraws nothing."""

    DEPENDS_ON = "depends_on"
    REVISED_BY = "revised_by"
    AUTHORED_BY = "authored_by"
    REFERENCES = "references"
    SUPERSEDES = "supersedes"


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
    # A pass read from a step's output. Release 0.2.0 takes `command.*` kinds for proved.
    OUTPUT_PASSED = "output.passed"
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
    INTEGRATION_UNCERTAIN = "integration.uncertain"
    INTEGRATION_ABANDONED = "integration.abandoned"
    CHANGE_NOTED = "change.noted"
    CHECK_ACCEPTED = "check.accepted"
    CHECK_PASSED = "check.passed"
    CHECK_FAILED = "check.failed"
    CHECK_REFUTED = "check.refuted"
    CHECK_TIMED_OUT = "check.timed_out"
    POLICY_CHANGED = "policy.changed"
    COMMIT_RECORDED = "commit.recorded"
    BRANCH_REJECTED = "branch.rejected"
    FACT_OBSERVED = "fact.observed"
    FACT_CHANGED = "fact.changed"
    FACT_SUPERSEDED = "fact.superseded"
    FIX_DECLARED = "fix.declared"
    AGENT_PROPOSAL = "agent.proposal"
    AGENT_OBSERVATION = "agent.observation"
    AGENT_FAILURE_REPORT = "agent.failure_report"
    AGENT_OUTCOME_REPORT = "agent.outcome_report"
    DRAFT_SUBMITTED = "draft.submitted"
    DRAFT_REVISED = "draft.revised"
    ADVICE_APPROVED = "advice.approved"
    ADVICE_REJECTED = "advice.rejected"
    ADVICE_FAILED = "advice.failed"
    WARNING_SHOWN = "warning.shown"
    WARNING_HEEDED = "warning.heeded"
    WARNING_IGNORED = "warning.ignored"
    WARNING_FALSE_POSITIVE = "warning.false_positive"
    FEEDBACK_HELPFUL = "feedback.helpful"
    FEEDBACK_HARMFUL = "feedback.harmful"
    HOOK_BRIEFED = "hook.briefed"
    HOOK_OFFERED = "hook.offered"
    HOOK_HELPED = "hook.helped"
    MCP_CALL = "mcp.call"
    MCP_REFUSED = "mcp.refused"
    IMPORT_APPLIED = "import.applied"
    IMPORT_REJECTED = "import.rejected"
    EVENT_ERASED = "event.erased"
    WRITER_JOINED = "writer.joined"


_KINDS = tuple(EventType)


def _kinds(*prefixes: str) -> frozenset[str]:
    return frozenset([kind for kind in _KINDS if kind.startswith(prefixes)])


PASSES = _kinds("verification.passed", "command.succeeded", "output.passed")
FAILURES = _kinds("verification.failed", "command.failed")
RUNS = PASSES | FAILURES
FACTS = _kinds("fact.observed", "fact.changed")
# What can close a failure.
FIXES = PASSES | _kinds("fix.")
REVIEWS = _kinds("review.")
APPROVALS = (EventType.REVIEW_APPROVED, EventType.HUMAN_PROMOTION)
LANDINGS = _kinds("integration.landed", "integration.reverted")
DOUBTS = _kinds("integration.uncertain", "integration.abandoned")
CHECKS = _kinds("check.passed", "check.failed")
MILESTONES = _kinds("run.", "task.", "attempt.")
AGENT_CLAIMS = _kinds("agent.")
FEEDBACK = _kinds("feedback.")
# What came of asking a model reviewer.
ADVICE = _kinds("advice.")
# Drafts and local bookkeeping, which are never shared with a team.
PRIVATE = _kinds(
    "agent.", "warning.", "hook.", "mcp.", "import.", "promotion.", "policy."
) | _kinds("edit.noted", "command.noted", "change.noted", "check.accepted", "check.timed_out")
PRIVATE |= _kinds("draft.revised", "advice.failed")
# What Provalume found out for itself, which no caller may report.
OURS_ALONE = DOUBTS | _kinds(
    "advice.",
    "draft.",
    "feedback.",
    "check.",
    "change.",
    "policy.",
    "promotion.",
    "event.",
    "hook.",
    "output.",
    "writer.",
    "fix.",
    "fact.superseded",
    "command.noted",
)

_Term = TypeVar("_Term", bound=StrEnum)


def term(vocabulary: type[_Term], value: object, name: str) -> _Term:
    """Read an enum member or its value, or say which values `name` takes."""
    if isinstance(value, str) and value in vocabulary._value2member_map_:
        return vocabulary(value)
    shown = repr(value)[:60]
    near = [it for it in vocabulary if it[:4] == str(value)[:4]] if len(vocabulary) > 10 else []
    choices = ", ".join((near or list(vocabulary))[:10])
    lead = "one such as" if len(vocabulary) > 10 else "one of"
    raise ValidationError(f"{name} cannot be {shown}: use {lead} {choices}.")
