"""Whether evidence applies where the reader stands."""

from collections.abc import Iterable, Mapping
from typing import Any

from provalume.git import refs
from provalume.memory.events import text
from provalume.memory.memories import Memory
from provalume.memory.terms import Applicability, IntegrationState, TrustState
from provalume.project import Project

Where = Mapping[str, Any]


class Viewpoint:
    """A reader's branch. It asks git a fixed number of questions, however much is judged."""

    def __init__(self, project: Project, branch: str | None = None) -> None:
        self._git = project.git()
        here = project.branch()
        self.branch = project.label(branch) if branch else here
        self._tip = "HEAD" if self.branch == here else f"refs/heads/{self.branch}"
        self._in_history: dict[str, bool] = {}

    def prepare(self, places: Iterable[Where]) -> None:
        """Look up, all at once, the commits of the evidence that is about to be judged."""
        elsewhere = [it for it in places if not self.branch or it.get("branch") != self.branch]
        if self._git and elsewhere:
            commits = [text(it, "commit_sha") for it in elsewhere]
            self._in_history |= refs.in_history(self._git, commits, self._tip)

    def of_memory(self, memory: Memory) -> Applicability:
        if not memory.is_current or memory.integration_state is IntegrationState.REVERTED:
            return Applicability.HISTORICAL
        if memory.is_landed or memory.trust_state is TrustState.INTEGRATED:
            return Applicability.CURRENT
        return self.of_place(memory.context)

    def of_place(self, where: Where) -> Applicability:
        """Whether the branch and the commit that something was recorded on are the reader's."""
        branch, commit = text(where, "branch"), text(where, "commit_sha")
        if (branch and branch == self.branch) or not (branch or commit):
            return Applicability.CURRENT
        if self._in_history.get(commit) and not where.get("dirty"):
            return Applicability.CURRENT
        known = (branch and self.branch) or self._in_history.get(commit) is False
        return Applicability.CROSS_SCOPE if known else Applicability.UNCERTAIN
