"""The payloads of a proposal, of its shared copy, and of a model's advice on it."""

from provalume._dataclass import dataclass, field
from provalume.model.records import Payload
from provalume.model.values import Json


@dataclass(frozen=True)
class ProposalPayload(Payload):
    """`agent.proposal`."""

    text: str = ""
    memory_type: str = ""
    subject: str | None = None
    # The proposer's own details. Only `subject` in them has a meaning.
    content: Json = field(default_factory=dict)

    @property
    def stated_subject(self) -> str:
        return self.subject or ProposalPayload.read(self.content).subject or ""


@dataclass(frozen=True)
class SubmissionPayload(Payload):
    """What `draft.submitted` adds to the payload of the draft that it copies."""

    drafted_as: str


@dataclass(frozen=True)
class AdvicePayload(Payload):
    """`advice.*`: what a model reviewer was sent, and what it answered."""

    endpoint: str = ""
    loopback: bool | None = None
    model: str = ""
    protocol: str = ""
    # The scope whose rubric was used, and the names of the fields that were sent.
    rubric: str | None = None
    sent: tuple[str, ...] = ()
    reason: str = ""
    probability: float | None = None
    threshold: float | None = None
    # Advice that was given in another program, where it replaced the original.
    replaced: bool = False
