"""What a decision or a proposal adds when it is a rule against a command."""

from provalume._dataclass import dataclass
from provalume.model.records import Payload, Record


@dataclass(frozen=True)
class Prohibition(Record):
    """One command that must not be run. With `warn`, it is told and not denied."""

    command: str
    instead: str = ""
    why: str = ""
    warn: bool = False


@dataclass(frozen=True)
class RulePayload(Payload):
    """Beside the keys of `human.decision` or `agent.proposal`, which say the same in words."""

    forbids: Prohibition | None = None
