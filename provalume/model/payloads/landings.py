"""The payloads of what became of a change, and of the changes that a scan follows."""

from provalume._dataclass import dataclass
from provalume.model.events import Event
from provalume.model.records import Payload


@dataclass(frozen=True)
class LandingPayload(Payload):
    """`integration.*`: a landing, a revert or a doubt."""

    branch: str = ""
    # `user` for the integration branch, `run` for a branch of the host program's.
    target: str = ""
    reason: str = ""
    # The rest is set by a scan alone: the watch, and the commit's place in the branch's history.
    watch: str = ""
    position: int | None = None
    # Whether the claims came with a change, which a reviewer could have read.
    carried: bool | None = None
    reviewed_by: tuple[str, ...] = ()


@dataclass(frozen=True)
class LandingReportPayload(Payload):
    """What the host program says when it reports a landing."""

    target: str
    subject: str
    resolves_signature: str


@dataclass(frozen=True)
class WatchPayload(Payload):
    """The `change.noted` that starts a watch."""

    paths: tuple[str, ...]
    # Two for each path: the blob before, and the blob after.
    blobs: tuple[str, ...]
    exact: bool
    # Its claims are private, and so is what becomes of them.
    drafts: bool = False


@dataclass(frozen=True)
class RenamingPayload(Payload):
    """A later `change.noted`, which adds the paths that a watch's files have moved to."""

    watch: str
    renamed: tuple[str, ...]


def in_branch_order(reports: list[Event]) -> list[Event]:
    """Landings and reverts by their place in the branch's history, however late each was seen."""
    if all(LandingPayload.of(report).position is not None for report in reports):
        return sorted(reports, key=lambda report: LandingPayload.of(report).position or 0)
    return reports
