"""The results of `audit` and `rebuild`."""

from typing import Literal

from provalume._dataclass import dataclass, field
from provalume.audit.claims.results import ClaimsReport
from provalume.model.sentences import counted
from provalume.model.values import Json, Value


@dataclass(frozen=True)
class Finding(Value):
    check: str
    severity: Literal["info", "warning", "error"]
    message: str
    detail: Json = field(default_factory=dict)


@dataclass(frozen=True)
class AuditReport(Value):
    findings: tuple[Finding, ...]
    checks_run: tuple[str, ...]
    stats: Json
    chain_head: str | None
    # Set when the claims were asked for, and the store or ledger is sound. Each doubt is a finding.
    claims: ClaimsReport | None = None

    _derived = ("ok",)

    @property
    def ledger_findings(self) -> list[Finding]:
        """Those about the store or the ledger itself, not about the branch."""
        return [finding for finding in self.findings if finding.check != "claims"]

    @property
    def errors(self) -> list[Finding]:
        return [finding for finding in self.findings if finding.severity == "error"]

    @property
    def warnings(self) -> list[Finding]:
        return [finding for finding in self.findings if finding.severity == "warning"]

    @property
    def ok(self) -> bool:
        return not self.errors

    def summary(self) -> str:
        if self.errors:
            return f"Audit failed. First fault ({self.errors[0].check}): {self.errors[0].message}"
        events, checks = counted(self.stats["events"], "event"), len(self.checks_run)
        warned = f", {counted(len(self.warnings), 'warning')}" if self.warnings else ""
        return f"Audit passed: {events}, {checks} checks{warned}."


@dataclass(frozen=True)
class ProjectionStats(Value):
    """What folding the journal gave. `differences` names each projection that was not so before."""

    events_processed: int
    memories_written: int
    promotions: int
    refusals: int
    invalidations: int
    supersessions: int
    rejections: int
    contradictions: int
    differences: tuple[str, ...]
