"""What the events say that note what an agent was told, what came of it, and what was refused."""

from provalume._dataclass import dataclass
from provalume.model.records import Payload


@dataclass(frozen=True)
class ToldPayload(Payload):
    """`warning.*` and `hook.*`. The event's targets are the memories that were told."""

    audience: str = ""
    chars: int = 0
    evidence: tuple[str, ...] = ()
    # A warning.
    command: str = ""
    subsystem: str = ""
    top_confidence: float = 0.0
    likely_to_fail: bool = False
    blocked: bool = False
    late: bool = False
    # What came of a warning.
    warning_event_id: str = ""
    # A briefing.
    afresh: bool = False
    traps: tuple[str, ...] = ()
    briefed: tuple[str, ...] = ()
    # Help with a task or with files.
    about: str = ""
    files: tuple[str, ...] = ()


@dataclass(frozen=True)
class RefusedCallPayload(Payload):
    """`mcp.refused`."""

    tool: str
    reason: str


@dataclass(frozen=True)
class FeedbackPayload(Payload):
    """`feedback.*`."""

    memory_id: str
