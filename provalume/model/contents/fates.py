"""What became of a memory: the typed forms of `Memory.landing` and `Memory.ending`."""

from provalume._dataclass import dataclass
from provalume.model.records import Record


@dataclass(frozen=True)
class LastLanding(Record):
    """The commit of its last landing or revert, and any doubt that a scan has raised since."""

    commit_sha: str | None = None
    doubt: str = ""
    reason: str | None = None


@dataclass(frozen=True)
class Ending(Record):
    """How a memory came to a final state."""

    rule: str
    # Its successor, or else the verdict.
    event: str
    at: int
    reason: str
