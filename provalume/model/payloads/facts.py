"""The payload of a fact, and the parts that a proposal or a decision shares with it."""

from provalume._dataclass import dataclass, field
from provalume.model.enums import FACTS, EventType
from provalume.model.records import Payload, Record
from provalume.model.values import Json

# The kinds whose payload may hold a caller's own keys beside ours, under any name.
STATED = FACTS | {EventType.AGENT_OBSERVATION, EventType.AGENT_PROPOSAL, EventType.DRAFT_SUBMITTED}


@dataclass(frozen=True)
class FactPayload(Payload):
    """`fact.observed`, `fact.changed` and `agent.observation`. Any other key is the caller's."""

    statement: str
    subject: str
    # An observation may give its statement under this name.
    text: str = ""
    reason: str = ""


@dataclass(frozen=True)
class LineagePayload(Payload):
    """The memories that a fact or a proposal takes the place of."""

    replaces: str = ""
    # Those that a fact supersedes only once its change has landed.
    on_landing: tuple[str, ...] = ()
    # A proposal's previous attempt, and the shared attempts that its approval ends.
    revises: str = ""
    retires: tuple[str, ...] = ()


@dataclass(frozen=True)
class Citation(Record):
    """A fingerprint of a whole file or, with `lines`, of some of its lines."""

    path: str
    digest: str
    start: int | None = None
    lines: int | None = None
    # The digest of the first line, by which the others are found when they have moved.
    first_line: str = ""
    # How many times the same lines stood in the file.
    copies: int | None = None


@dataclass(frozen=True)
class SupportPayload(Payload):
    """What a fact or a proposal offers in its own support."""

    check_command: str = ""
    citations: tuple[Citation, ...] = ()


@dataclass(frozen=True)
class StoredLink(Record):
    type: str
    target: str


@dataclass(frozen=True)
class FilingPayload(Payload):
    """Where a fact, a decision or a proposal is filed. Its memory holds the same keys."""

    scope: str = ""
    tags: tuple[str, ...] = ()
    links: tuple[StoredLink, ...] = ()
    # The caller's own data, to which nothing in Provalume gives a meaning.
    extra: Json = field(default_factory=dict)
