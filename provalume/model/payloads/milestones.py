"""What the events about the start and the end of some work say."""

from provalume._dataclass import dataclass
from provalume.model.records import Payload


@dataclass(frozen=True)
class MilestonePayload(Payload):
    """`run.*`, `task.*`, `attempt.*` and `agent.outcome_report`."""

    outcome: str = ""
    task_category: str = ""
    summary: str = ""
    note: str = ""
    already_counted: bool = False  # an earlier event has added this work to its agent's score
