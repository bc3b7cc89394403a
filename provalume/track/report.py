"""The result of `scan`."""

from dataclasses import dataclass

from provalume._project import Project
from provalume.git.process import if_known
from provalume.git.refs import Trunk, in_history
from provalume.journal.memory_lookup import memories_named
from provalume.model.enums import DOUBTS, LANDINGS
from provalume.model.events import Event
from provalume.model.payloads.landings import LandingPayload
from provalume.model.values import Value
from provalume.store.tables import Store


@dataclass(frozen=True)
class ScanFinding(Value):
    """What became of one memory's change."""

    memory_id: str
    # The branch that the evidence was recorded on, and the integration branch's commit.
    branch: str | None
    commit_sha: str | None
    reason: str


@dataclass(frozen=True)
class ScanReport(Value):
    """What this scan found that earlier ones had not. `problem` says why it did not finish."""

    integration_branch: str | None
    commit: str | None
    new_commits: int
    landed: tuple[ScanFinding, ...]
    reverted: tuple[ScanFinding, ...]
    uncertain: tuple[ScanFinding, ...]
    abandoned: tuple[ScanFinding, ...]
    notes: tuple[str, ...]
    problem: str

    _derived = ("complete",)

    @property
    def complete(self) -> bool:
        return not self.problem


class Findings:
    """Collects what a scan journals."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._found: dict[str, dict[str, ScanFinding]] = {}
        self.commits = 0
        # How many landings, reverts and doubts it has journalled.
        self.count = 0
        self.notes: list[str] = []

    def add(self, event: Event, branch: str | None = None) -> None:
        """Call this inside the transaction that appended the event."""
        if event.event_type not in LANDINGS | DOUBTS:
            return
        self.count += 1
        found = self._found.setdefault(event.event_type.partition(".")[2], {})
        reason = LandingPayload.of(event).reason
        for memory in memories_named(self._store, event):
            found[memory.memory_id] = ScanFinding(
                memory.memory_id, branch, event.commit_sha, reason
            )

    def report(self, trunk: Trunk | None, problem: str = "") -> ScanReport:
        kinds = ("landed", "reverted", "uncertain", "abandoned")
        landed, reverted, uncertain, abandoned = (
            tuple(self._found.get(it, {}).values()) for it in kinds
        )
        return ScanReport(
            integration_branch=trunk.name if trunk else None,
            commit=trunk.tip if trunk else None,
            new_commits=self.commits,
            landed=landed,
            reverted=reverted,
            uncertain=uncertain,
            abandoned=abandoned,
            notes=tuple(self.notes),
            problem=problem,
        )


def unpushed_trunk(project: Project) -> str:
    """The integration branch's name, if it has commits that count only once they are pushed."""
    git = project.git()
    trunk = if_known(project.trunk(git))
    if not (git and trunk and trunk.local and trunk.remote):
        return ""
    ahead = in_history(git, [trunk.local], trunk.remote).get(trunk.local) is False
    return trunk.name if ahead else ""
