"""What the memories hold that count events: episodes, and an agent's performance."""

from provalume._dataclass import dataclass
from provalume.model.records import Content


@dataclass(frozen=True)
class EpisodeContent(Content):
    """One run, task or attempt. An agent's own report has no level, name or counts."""

    level: str = ""
    name: str = ""
    agent_profile: str = ""
    task_id: str = ""
    passed: int = 0
    failed: int = 0
    outcome: str = ""
    task_category: str = ""
    summary: str = ""
    note: str = ""


@dataclass(frozen=True)
class PerformanceContent(Content):
    """How one agent has done in one category of tasks."""

    agent_profile: str | None
    task_category: str
    attempts: int
    successes: int
    success_rate: float
