"""The payloads of reviews, promotions and withdrawals. Each targets the claims that it judges."""

from provalume._dataclass import dataclass
from provalume.model.enums import EventType
from provalume.model.events import Event
from provalume.model.payloads.facts import STATED, FactPayload
from provalume.model.records import Payload


@dataclass(frozen=True)
class ReviewPayload(Payload):
    """`review.*`."""

    reviewer: str
    subject: str
    finding: str
    findings: tuple[str, ...]
    # Set when the review names one record, and not a task or a subject.
    memory_id: str | None = None


@dataclass(frozen=True)
class BranchReviewPayload(Payload):
    """What a review of a branch's tip adds."""

    reviewed_branch: str
    # Uncommitted files that its claims were tested with, and that the tip lacks.
    strays: tuple[str, ...] = ()


@dataclass(frozen=True)
class PromotionPayload(Payload):
    """`human.promotion`."""

    memory_id: str
    to: str
    actor: str
    evidence: tuple[str, ...]
    note: str


@dataclass(frozen=True)
class RefusalPayload(Payload):
    """`promotion.refused`. When it refuses a promotion, it repeats that payload too."""

    to: str
    rule: str


@dataclass(frozen=True)
class WithdrawalPayload(Payload):
    """`human.invalidation` and `human.rejection`."""

    memory_id: str
    actor: str
    reason: str


@dataclass(frozen=True)
class BranchRejectionPayload(Payload):
    """`branch.rejected`."""

    branch: str
    actor: str | None = None
    reason: str | None = None


@dataclass(frozen=True)
class SupersessionPayload(Payload):
    """`fact.superseded` and `draft.revised`."""

    successor: str
    actor: str | None = None
    # `correction`, `duplicate` or `import`. Empty when the successor has landed.
    why: str = ""
    reason: str | None = None


@dataclass(frozen=True)
class VerdictPayload(Payload):
    """The keys that the families above share, for a reader that takes any verdict."""

    memory_id: str | None = None
    reviewer: str = ""
    actor: str = ""
    reason: str = ""
    note: str = ""
    finding: str = ""
    findings: tuple[str, ...] = ()
    successor: str = ""


_SILENT = VerdictPayload()


def verdict_of(event: Event) -> VerdictPayload:
    """An event read as a verdict. A statement's spare keys are its caller's, and say nothing."""
    if event.event_type == EventType.FACT_CHANGED:
        return VerdictPayload(reason=FactPayload.of(event).reason)
    return _SILENT if event.event_type in STATED else VerdictPayload.of(event)
