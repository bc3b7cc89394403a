"""The payload of `human.decision`."""

from provalume._dataclass import dataclass
from provalume.model.records import Payload


@dataclass(frozen=True)
class DecisionPayload(Payload):
    """What the operator chose, and what they turned down."""

    question: str
    selected: str
    rejected: tuple[str, ...]
    rationale: str
    authority: str
    consequences: str
