"""`Provalume`, the public face of the library. Its methods stand in this package by topic.

Recall and audit load SQLAlchemy, so they are imported when first used: `preflight` and `run` start
once per agent command, and must not wait for it.
"""

from __future__ import annotations

from typing import TYPE_CHECKING, Self

from provalume import checks
from provalume.client.claims import Claims
from provalume.client.commands import Commands
from provalume.client.conversations import Conversations
from provalume.client.keeping import Keeping
from provalume.client.reading import Reading
from provalume.client.verdicts import Verdicts
from provalume.project import StrPath, locate, open_project

if TYPE_CHECKING:
    from provalume.recall.specs import RankingPolicy


class Provalume(Commands, Conversations, Claims, Verdicts, Reading, Keeping):
    """One project's memory. Get one from `open`; threads may share it, but a fork may not.

    Writers take these as `**fields`: run_id, task_id, attempt_id, agent_profile, adapter, model,
    effort, branch, commit_sha, base_commit, worktree, repository_id, causal_parent_event_id,
    occurred_at, recorded_at, source and event_id. The branch and the commit default to the
    checkout's. A write that repeats an `event_id` returns the first event and records nothing.
    """

    @classmethod
    def open(
        cls,
        path: StrPath | None = None,
        *,
        project_id: str | None = None,
        repository_id: str | None = None,
        root: StrPath | None = None,
        policy: RankingPolicy | None = None,
        use_git: bool = True,
        poisoning_threshold: float = 0.5,
        allow_blocking_preflight: bool = False,
    ) -> Self:
        """Open the store of the project around `root` (by default, here), creating it if need be.

        `path` names another file, or ":memory:" for a scratch store. `project_id` is only a label.
        """
        project = open_project(
            locate(checks.path(path, "path"), checks.path(root, "root")),
            project_id=checks.text(project_id, "project_id"),
            repository_id=checks.text(repository_id, "repository_id") or None,
            use_git=use_git,
            threshold=checks.fraction(poisoning_threshold, "poisoning_threshold"),
        )
        return cls(project, policy=policy, allow_blocking_preflight=allow_blocking_preflight)

    def close(self) -> None:
        self._project.store.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()
