"""Memory for any orchestrator: its work goes in, and a digest for the next prompt comes out.

Nothing here raises or waits beyond its timeout. What goes wrong is logged to the `provalume`
logger and listed in `Adapter.problems`, and the host carries on as it would without memory.
"""

import secrets
import shlex
from collections.abc import Mapping, Sequence
from typing import Any, Self

from provalume import validation
from provalume._project import StrPath
from provalume.client import Provalume
from provalume.integrations.connection import USUAL_TIMEOUT, StoreConnection
from provalume.integrations.prompts import (
    DEFAULT_VENDORS,
    SENTINEL,
    VENDOR_FILES,
    MaterializeResult,
    assert_clean,
    cleanup,
    generated_paths,
    materialize,
    materialized,
    render_for_file,
    splice_digest,
)
from provalume.model.enums import EventType, MemoryType
from provalume.model.events import Event
from provalume.recall.results import RecallResult

__all__ = [
    "DEFAULT_VENDORS",
    "SENTINEL",
    "VENDOR_FILES",
    "Adapter",
    "Attempt",
    "MaterializeResult",
    "Task",
    "assert_clean",
    "cleanup",
    "generated_paths",
    "materialize",
    "materialized",
    "render_for_file",
    "splice_digest",
]

# Episodes and statistics help an orchestrator choose. To the agent that it chose they are noise.
LESSONS = (MemoryType.GOTCHA, MemoryType.PROCEDURAL, MemoryType.SEMANTIC, MemoryType.DECISION)


class _Work:
    """A run, a task or an attempt. Making one records its start."""

    def __init__(
        self,
        link: StoreConnection,
        level: str,
        fields: Mapping[str, Any],
        category: str = "",
        worktree: StrPath | None = None,
    ) -> None:
        self._link = link
        self._level = level
        self._fields = dict(fields)
        self._category = category
        self._worktree = worktree
        link.tell(lambda pv: self._milestone(pv, "started", {}), worktree)

    def finished(self, *, succeeded: bool | None, summary: str = "") -> Event | None:
        """Give None for work that was cancelled, which counts neither for nor against its agent."""

        def record(pv: Provalume) -> Event:
            outcome = "cancelled"
            if succeeded is not None:
                outcome = "success" if validation.flag(succeeded, "succeeded") else "failed"
            return self._milestone(pv, "completed", {"outcome": outcome, "summary": summary})

        return self._link.tell(record, self._worktree)

    def _milestone(self, pv: Provalume, stage: str, said: Mapping[str, str]) -> Event:
        payload = {name: it for name, it in {"task_category": self._category, **said}.items() if it}
        kind = EventType(f"{self._level}.{stage}")
        return pv.record_event(kind, payload=payload, **self._fields)


class Adapter(_Work):
    """One run of an orchestrator. Threads may share it, but each process needs its own.

    `timeout` is the most seconds that any call may take. A record that misses it is still written,
    in order, if the store frees up. `path` names another store, as in `Provalume.open`.
    """

    def __init__(
        self,
        root: StrPath | None = None,
        *,
        run_id: str | None = None,
        name: str = "generic",
        timeout: float = USUAL_TIMEOUT,
        path: StrPath | None = None,
    ) -> None:
        self.run_id = run_id or _fresh_id()
        super().__init__(
            StoreConnection(root, path, timeout), "run", {"run_id": self.run_id, "adapter": name}
        )

    def task(self, task_id: str, *, category: str = "") -> "Task":
        """Start a task. Agents' successes are counted by `category`, such as "migration"."""
        return Task(self._link, self._fields | {"task_id": task_id}, category)

    def recall(self, query: str, **options: Any) -> list[RecallResult]:
        """As `Provalume.recall`, and empty when memory cannot answer."""
        return self._link.ask(lambda pv: pv.recall(query, **options).results, None) or []

    @property
    def problems(self) -> tuple[str, ...]:
        """What has gone wrong, a line for each distinct problem."""
        return tuple(self._link.worker.problems)

    def close(self) -> None:
        self._link.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


class Task(_Work):
    """Get one from `Adapter.task`."""

    def __init__(self, link: StoreConnection, fields: Mapping[str, Any], category: str) -> None:
        super().__init__(link, "task", fields, category)
        self._failed: list[str] = []

    def attempt(
        self,
        agent: str,
        *,
        attempt_id: str | None = None,
        worktree: StrPath | None = None,
        model: str | None = None,
        effort: str | None = None,
    ) -> "Attempt":
        """Start one agent profile's try. `worktree` is where it works, from the project's root."""
        # Numbering from 1 would let a review cover the first attempt of an earlier run.
        own = {"attempt_id": attempt_id or _fresh_id(), "agent_profile": agent}
        return Attempt(self, self._fields | own | {"model": model, "effort": effort}, worktree)


class Attempt(_Work):
    """Get one from `Task.attempt`. A method that records returns its event, or else None."""

    def __init__(self, task: Task, fields: Mapping[str, Any], worktree: StrPath | None) -> None:
        super().__init__(task._link, "attempt", fields, task._category, worktree)
        self._failed = task._failed
        # A verdict names the work, and is not the work's author speaking.
        self._ids = {name: fields[name] for name in ("run_id", "task_id", "attempt_id", "adapter")}

    def brief(self, prompt: str, *, query: str | None = None, char_budget: int = 2_000) -> str:
        """The prompt, followed by a digest if anything bears on it, and otherwise unchanged.

        With no `query`, it asks about the prompt's words and what has failed in this task.
        """

        def spliced(pv: Provalume) -> str:
            words = " ".join([*self._failed[-3:], prompt]) if query is None else query
            found = pv.recall(words, memory_types=LESSONS)
            return splice_digest(prompt, found.digest(char_budget=char_budget))

        return self._link.ask(spliced, self._worktree) or prompt

    def verified(
        self, command: str | Sequence[StrPath], *, exit_code: int | None, output: str | bytes = ""
    ) -> Event | None:
        """Report a command that the host itself ran, before the worktree changes again.

        Give None for `exit_code` if it was interrupted, which proves nothing either way.
        """

        def record(pv: Provalume) -> Event | None:
            if validation.status(exit_code) is None:
                return None
            line = command if isinstance(command, str) else shlex.join(map(str, command))
            if exit_code:
                self._failed.append(line)
            ran: dict[str, Any] = {"exit_code": exit_code, "excerpt": output, "cwd": self._worktree}
            return pv.record_verification(command=line, passed=not exit_code, **ran, **self._fields)

        return self._link.testify(record, self._worktree)

    def reviewed(
        self, reviewer: str, *, approved: bool, finding: str = "", changes_requested: bool = False
    ) -> Event | None:
        """A verdict on what this attempt has proved so far. Its own agent's approval is void."""
        said: dict[str, Any] = {"finding": finding, "changes_requested": changes_requested}
        said |= {"reviewer": reviewer, "approved": approved}
        return self._link.tell(lambda pv: pv.record_review(**said, **self._ids), self._worktree)

    def landed(self, commit: str) -> Event | None:
        """This attempt's work is in `commit`. It counts if the integration branch holds that."""
        return self._moved(EventType.INTEGRATION_LANDED, commit)

    def reverted(self, commit: str) -> Event | None:
        """`commit` took this attempt's work out again."""
        return self._moved(EventType.INTEGRATION_REVERTED, commit)

    def _moved(self, kind: EventType, commit: str) -> Event | None:
        def record(pv: Provalume) -> Event:
            where: dict[str, Any] = self._ids | {
                "commit_sha": validation.required(commit, "commit")
            }
            return pv.record_event(kind, payload={"target": "run"}, **where)

        return self._link.tell(record, None)


def _fresh_id() -> str:
    return secrets.token_hex(6)
