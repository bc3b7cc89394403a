"""Provalume 0.1's names for Orkestra, over the library. New hosts should use `generic.Adapter`.

As in 0.1, the adapter's methods raise, and only `safe_digest` and `safe_preflight` do not.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from importlib.util import find_spec
from typing import Any

from provalume.client import Provalume
from provalume.errors import describe
from provalume.integrations.worker import log
from provalume.model.enums import EventType
from provalume.model.events import Event
from provalume.model.values import CONTEXT_FIELDS, Json
from provalume.preflight.results import PreflightResult
from provalume.recall.digest import Digest

ERROR_KIND_MAP = {
    "TIMEOUT": "timeout",
    "VERIFY_FAILED": "test_failure",
    "POLICY_VIOLATION": "policy_violation",
    "ADAPTER_ERROR": "adapter_error",
    "MERGE_CONFLICT": "merge_conflict",
    "QUOTA_EXHAUSTED": "quota",
    "CANCELLED": "cancelled",
}
# Orkestra's words, and ours.
_RENAMED = {"agent": "agent_profile", "kind": "task_category"}


@dataclass(frozen=True)
class OrkestraContext:
    project_id: str
    repository_id: str | None = None
    run_id: str | None = None
    branch: str | None = None
    base_commit: str | None = None

    def fields(self, **overrides: Any) -> Json:
        """The envelope fields of an event in this run."""
        own = {name: it for name, it in vars(self).items() if name != "project_id"}
        return _given(own) | _given(overrides)


class OrkestraAdapter:
    """`**more` takes task_id, attempt_id, agent, adapter, model, effort, worktree and the like."""

    def __init__(self, provalume: Provalume, context: OrkestraContext) -> None:
        self.pv = provalume
        self.context = context

    def run_started(self, *, run_id: str, **more: Any) -> Event:
        return self._record(EventType.RUN_STARTED, more, run_id=run_id)

    def run_completed(
        self, *, run_id: str, outcome: str, task_count: int = 0, **more: Any
    ) -> Event:
        said = {"outcome": outcome, "task_count": task_count}
        return self._record(EventType.RUN_COMPLETED, more | said, run_id=run_id)

    def task_completed(
        self, *, task_id: str, outcome: str, kind: str = "general", **more: Any
    ) -> Event:
        said = {"outcome": outcome, "kind": kind}
        return self._record(EventType.TASK_COMPLETED, more | said, task_id=task_id)

    def attempt_completed(
        self,
        *,
        task_id: str,
        attempt_id: str,
        outcome: str,
        error_kind: str | None = None,
        **more: Any,
    ) -> Event:
        """Give the task's `kind` here too: an agent's work is counted at its attempts."""
        said = {"outcome": outcome, "error_kind": ERROR_KIND_MAP.get(error_kind or "", error_kind)}
        ids = {"task_id": task_id, "attempt_id": attempt_id}
        return self._record(EventType.ATTEMPT_COMPLETED, {"kind": "general"} | more | said, **ids)

    def verification(self, *, command: str, passed: bool, **more: Any) -> Event:
        said = _picked(more, "exit_code", "excerpt", "purpose", "resolves_signature", "error_kind")
        return self.pv.record_verification(
            command=command, passed=passed, cwd=more.get("worktree"), **said, **self._fields(more)
        )

    def review_verdict(self, *, reviewer: str, approved: bool, **more: Any) -> Event:
        said = _picked(more, "changes_requested", "subject", "finding", "findings")
        return self.pv.record_review(
            reviewer=reviewer, approved=approved, **said, **self._fields(more)
        )

    def reviewer_finding(self, *, finding: str, reviewer: str, **more: Any) -> Event:
        return self._record(EventType.REVIEW_FINDING, more, finding=finding, reviewer=reviewer)

    def human_decision(self, *, question: str, selected: str, **more: Any) -> Event:
        said = _picked(more, "rejected", "rationale", "authority", "consequences")
        return self.pv.record_decision(
            question=question, selected=selected, **said, **self._fields(more)
        )

    def integration_landed(self, *, commit_sha: str, **more: Any) -> Event:
        said = _picked(more, "target", "resolves_signature")
        return self.pv.record_integration(commit_sha=commit_sha, **said, **self._fields(more))

    def integration_reverted(self, *, commit_sha: str, **more: Any) -> Event:
        return self._record(EventType.INTEGRATION_REVERTED, more, commit_sha=commit_sha)

    def branch_rejected(self, *, branch: str, reason: str = "") -> Event:
        return self._record(EventType.BRANCH_REJECTED, {}, branch=branch, reason=reason)

    def brief_digest(
        self,
        *,
        query: str,
        char_budget: int = 2_000,
        task_id: str | None = None,
        agent: str | None = None,
    ) -> Digest:
        branch = self.context.branch
        found = self.pv.recall(query, branch=branch, task_id=task_id, agent_profile=agent)
        return found.digest(char_budget=char_budget)

    def preflight(
        self,
        *,
        command: str = "",
        subsystem: str = "",
        files: Sequence[str] = (),
        record: bool = True,
    ) -> PreflightResult:
        asked: Json = {"command": command, "subsystem": subsystem, "files": files, "record": record}
        return self.pv.preflight(**asked, branch=self.context.branch, run_id=self.context.run_id)

    def _fields(self, more: Mapping[str, Any]) -> Json:
        return self.context.fields(**_picked(_ours(more), *CONTEXT_FIELDS))

    def _record(self, kind: EventType, more: Mapping[str, Any], /, **own: Any) -> Event:
        given = _given(_ours({**more, **own}))
        payload = {name: it for name, it in given.items() if name not in CONTEXT_FIELDS}
        return self.pv.record_event(kind, payload=payload, **self._fields(given))


def safe_digest(
    adapter: OrkestraAdapter, *, query: str, char_budget: int = 2_000, **more: Any
) -> Digest | None:
    """None when memory cannot answer."""
    try:
        return adapter.brief_digest(query=query, char_budget=char_budget, **more)
    except Exception as error:
        log.warning("%s", describe(error))
        return None


def safe_preflight(adapter: OrkestraAdapter, **question: Any) -> PreflightResult | None:
    """None when memory cannot answer."""
    try:
        return adapter.preflight(**question)
    except Exception as error:
        log.warning("%s", describe(error))
        return None


def is_available() -> bool:
    """Whether what a store needs is installed. Orkestra itself is never imported."""
    return all(find_spec(name) for name in ("_sqlite3", "sqlalchemy", "tree_sitter_bash"))


def _ours(values: Mapping[str, Any]) -> Json:
    return {_RENAMED.get(name, name): it for name, it in values.items()}


def _given(values: Mapping[str, Any]) -> Json:
    return {name: it for name, it in values.items() if it is not None}


def _picked(values: Mapping[str, Any], *names: str) -> Json:
    return {name: it for name, it in _given(values).items() if name in names}
