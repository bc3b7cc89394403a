"""What `audit --claims` is asked, and what it finds."""

from typing import Literal, NamedTuple

from provalume._dataclass import dataclass
from provalume.model import labels
from provalume.model.sentences import counted
from provalume.model.values import Value

Severity = Literal["info", "warning", "error"]


class ClaimsRequest(NamedTuple):
    run_checks: bool
    # The time allowed for each run of a check.
    seconds: float


class Spot(NamedTuple):
    """A line of the branch's files, from 1. A file that is gone has no line."""

    path: str
    line: int | None = None


@dataclass(frozen=True)
class Doubt(Value):
    """`statement`, `check` and `excerpt` are untrusted text. Only a failed check is an error."""

    memory_id: str
    kind: str
    severity: Severity
    reason: str
    statement: str
    path: str
    line: int | None
    check: str = ""
    excerpt: str = ""

    @property
    def headline(self) -> str:
        return f"{self.kind.capitalize()} {self.memory_id[:12]}: {self.reason}."

    @property
    def where(self) -> str:
        return labels.name(self.path, 200) + (f":{self.line}" if self.line else "")

    @property
    def quotation(self) -> str:
        return "\n".join(
            filter(None, (self.statement, self.check and f"$ {self.check}", self.excerpt))
        )


@dataclass(frozen=True)
class ClaimsReport(Value):
    """`commit` is where the branch left `base`. `notes` say what was left out, and why."""

    base: str
    commit: str
    examined: int
    checks_run: int
    doubts: tuple[Doubt, ...]
    notes: tuple[str, ...]

    def summary(self) -> str:
        doubted = len({it.memory_id for it in self.doubts if it.severity != "info"})
        return (
            f"Against {labels.name(self.base)} at {self.commit[:12]}: {doubted:,} of"
            f" {counted(self.examined, 'claim')} in doubt, {counted(self.checks_run, 'check')} run."
        )
