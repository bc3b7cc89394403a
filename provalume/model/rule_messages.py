"""What each rule and refusal means, and what a claim still lacks, in words."""

from provalume.model import rules
from provalume.model.contexts import Context
from provalume.model.enums import FINAL, RUNS, MemoryType, TrustState
from provalume.model.rules import Case
from provalume.model.runs import is_screened

RULES = {
    "reported-by-run": "reported by a run, not by the agent",
    "operator-stated": "stated by an operator",
    "imported": "imported, or not signed by a trusted key, so its claims of trust do not count",
    "approved-by-another": "approved by someone other than its author",
    "model-approved": "a model reviewer approved it, which is advice and proves nothing",
    "command-passed": "the command passed",
    "command-failed": "the command failed",
    "check-accepted": "the operator accepted its check, and it ran",
    "check-passed": "its accepted check passed",
    "check-refuted": "its check failed on a clean tree of the integration branch",
    "reviewed-by-trailer": "the commit that landed it names a reviewer other than its author",
    "landing-is-review": "the project counts a landing on its protected branch as a review",
    "not-on-integration-branch": "the commit that was reported is not on the integration branch",
    "own-change-landed": "the host program reported it, and its change landed",
    "operator-vouched": "an operator vouched for it",
    "independent-review": "approved by someone other than its author",
    "operator-authority": "an operator's own word",
    "change-landed": "its change reached the integration branch",
    "withdrawn": "withdrawn as no longer true",
    "rejected": "turned down",
    "rejected-in-review": "turned down in a review",
    "branch-rejected": "its branch was rejected",
    "superseded": "replaced by a later fact",
    "revised": "its author wrote another draft",
    "untrusted-source": "only an operator or the host program can change trust",
    "untrusted-key": "no key in allowed_signers stands behind it",
    "same-key": "one's own key on a second machine is no independent reviewer",
    "needs-trusted-key": "its writer's key must be in allowed_signers on the integration branch",
    "unknown-reviewer": "an approval needs a named reviewer",
    "self-review": "an author cannot approve their own claim",
    "unknown-author": "with no known author, only an operator's approval counts",
    "instruction-like-text": "it reads like an instruction, so an operator must approve it by id",
    "final-state": "a final state stays final; fresh evidence starts a new memory",
    "no-skipped-rung": "a memory climbs one rung at a time",
    "not-a-promotion": "promotion only goes up; invalidate or reject it instead",
    "never-integrated": "failures, episodes and statistics are history, never project truth",
    "needs-approval": "it needs approval by someone other than its author",
    "needs-command-result": "only a run of the command, with its own exit status, can verify it",
    "needs-proof": "it needs a passing check, an operator's word, or its change to land",
    "needs-operator": "it needs a passing check, or an operator's word",
    "needs-landing": "its change must land on the integration branch",
    "changes-requested": "a reviewer has asked for changes",
    "not-verifiable": "episodes and statistics count events, and make no claim to verify",
}


def unmet_rule(case: Case) -> str | None:
    """The rule that keeps a claim from its next rung. None at the top and in a final state."""
    steps = rules.climb(case)
    state = steps[-1].to_state if steps else TrustState.QUARANTINED
    if state in FINAL or state is TrustState.INTEGRATED:
        return None
    if state is TrustState.QUARANTINED:
        return "instruction-like-text" if is_screened(case.claim) else "needs-approval"
    if state is TrustState.OBSERVED:
        return _lacking_proof(case)
    if state is TrustState.VERIFIED:
        return "changes-requested" if rules.changes_wanted(case) else "needs-approval"
    never = case.aggregate.memory_type in rules.NEVER_INTEGRATED
    return "never-integrated" if never else "needs-landing"


def _lacking_proof(case: Case) -> str:
    memory_type = case.aggregate.memory_type
    if memory_type in (MemoryType.EPISODIC, MemoryType.PERFORMANCE):
        return "not-verifiable"
    if Context.of(case.claim).capped == "untrusted":
        return "needs-trusted-key"
    if case.claim.event_type in RUNS or memory_type in (MemoryType.GOTCHA, MemoryType.PROCEDURAL):
        return "needs-command-result"
    return "needs-proof" if case.is_hosts_report else "needs-operator"
