"""The results of `preflight`."""

from provalume._dataclass import dataclass
from provalume.model.enums import Applicability, MemoryType, TrustState
from provalume.model.values import Value

# The first reason of a match that is a statement about a file.
CITES_FILE, NAMES_FILE = "it cites this file", "it names this file or its folder"
# The same, of a rule.
FORBIDS, DISCOURAGES = "a rule forbids this", "a rule advises against this"


@dataclass(frozen=True)
class PreflightMatch(Value):
    """One earlier failure, or one decision that rejected what is about to be tried.

    For a statement about a file, `previous_attempt` is the file and `failure_evidence` the text.
    """

    memory_id: str
    memory_type: MemoryType
    failure_signature: str
    previous_attempt: str
    failure_evidence: str
    what_later_worked: str
    resolution_commit_sha: str
    resolved_at: str | None
    # The command has passed since, and that fix is not on another branch or reverted.
    resolved: bool
    applicability: Applicability
    provenance: str
    trust_state: TrustState
    occurrences: int
    match_reasons: tuple[str, ...]
    confidence: float


@dataclass(frozen=True)
class PreflightResult(Value):
    """`matched` means that something is known. `likely_to_fail` is the bar for speaking unasked."""

    matched: bool = False
    likely_to_fail: bool = False
    should_block: bool = False
    matches: tuple[PreflightMatch, ...] = ()
    summary: str = ""
    # None when nothing matched, and when the warning was not or could not be recorded.
    warning_event_id: str | None = None
    # A rule forbids the command. It is then the first of the matches.
    forbidden: bool = False
