"""Telling from a command's output that an agent client's sandbox refused it."""

from provalume.text.patterns import lazy

# The sandbox itself did not start, so nothing else has printed.
_NOT_STARTED = lazy(r"\s{0,20}(?:Exit code \d+\s{1,20})?(?:bwrap|sandbox-exec|apply-seccomp): ")
# What the clients and their proxies say. A line that only quotes it, as a test would, is no match.
_BLOCKED = lazy(
    r"(?im)^[^\n'\"`]{0,200}(?:blocked-by-allowlist|Connection blocked by network allowlist"
    r"|Network access was blocked|sandbox denied exec error)"
)
# Claude Code lists harmless denials too, so the command must also have complained of one.
_VIOLATIONS = "\n<sandbox_violations>"
_DENIED = lazy(r"(?i)operation not permitted|\bEPERM\b|read-only file system|\bEROFS\b")


def is_sandbox_refusal(command: str, output: str) -> bool:
    """Whether a command failed because a sandbox stopped it, which says nothing of the project."""
    if _NOT_STARTED.match(output):
        return "bwrap" not in command and "sandbox-exec" not in command
    own, listed, _ = output.partition(_VIOLATIONS)
    return bool(_BLOCKED.search(output) or (listed and _DENIED.search(own)))
