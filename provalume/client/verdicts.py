"""Reviews, landings, checks and withdrawals: what moves a memory on the ladder."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, Any

from provalume import checks
from provalume.client.handle import Handle, texts
from provalume.errors import ValidationError
from provalume.memory.terms import EventType, Source, term

if TYPE_CHECKING:
    from provalume.memory.events import Event
    from provalume.memory.memories import Memory
    from provalume.review.duplicates import DuplicatePlan
    from provalume.track.checks import VerifyReport
    from provalume.track.report import ScanReport


class Verdicts(Handle):
    def record_review(
        self,
        *,
        reviewer: str,
        approved: bool,
        subject: str = "",
        finding: str = "",
        findings: Iterable[str | Mapping[str, Any]] = (),
        changes_requested: bool = False,
        memory_id: str | None = None,
        **fields: Any,
    ) -> Event:
        """Review one memory, or the claims so far that share the attempt, task or subject given."""
        kind = (
            EventType.REVIEW_APPROVED
            if checks.flag(approved, "approved")
            else EventType.REVIEW_REJECTED
        )
        kind = EventType.REVIEW_CHANGES_REQUESTED if changes_requested else kind
        said = texts(
            reviewer=checks.required(reviewer, "reviewer"), subject=subject, finding=finding
        )
        said |= {} if memory_id is None else {"memory_id": memory_id}
        listed = checks.remarks(findings, "findings")
        return self._record(kind, Source.KERNEL, fields, findings=listed, **said)

    def record_integration(
        self,
        *,
        commit_sha: str,
        target: str = "run",
        branch: str | None = None,
        resolves_signature: str = "",
        subject: str = "",
        **fields: Any,
    ) -> Event:
        """Report that the work of an attempt, a task, a subject or else a branch has landed."""
        where = {"commit_sha": checks.required(commit_sha, "commit_sha"), "branch": branch}
        said = texts(target=target, subject=subject, resolves_signature=resolves_signature)
        return self._record(EventType.INTEGRATION_LANDED, Source.KERNEL, fields | where, **said)

    def promote(
        self,
        memory_id: str,
        target: str,
        *,
        actor: str,
        actor_source: str = "human",
        evidence_event_ids: Iterable[str] = (),
        note: str = "",
    ) -> Memory:
        """Lift a memory by one rung, or raise `TrustError` with the rule that refused."""
        from provalume.journal.members import require_memory

        event = self._record(
            EventType.HUMAN_PROMOTION,
            term(Source, actor_source, "actor_source"),
            {},
            evidence=checks.text_list(evidence_event_ids, "evidence_event_ids"),
            **texts(
                memory_id=memory_id, to=target, actor=checks.required(actor, "actor"), note=note
            ),
        )
        with self._project.store.reading():
            return require_memory(self._project.store, event.payload["memory_id"])

    def reject(self, memory_id: str, *, actor: str, reason: str = "") -> Event:
        """Turn a memory down, for good."""
        said = texts(memory_id=memory_id, actor=actor, reason=reason)
        return self._record(EventType.HUMAN_REJECTION, Source.HUMAN, {}, **said)

    def invalidate(self, memory_id: str, *, actor: str = "", reason: str = "") -> Event:
        """Withdraw a memory that is no longer true, for good."""
        said = texts(memory_id=memory_id, actor=actor, reason=reason)
        return self._record(EventType.HUMAN_INVALIDATION, Source.HUMAN, {}, **said)

    def supersede(
        self, old_id: str, *, statement: str, subject: str = "", reason: str = "", **fields: Any
    ) -> Event:
        """Replace a fact or a decision with the operator's statement. Both are kept, linked."""
        said = texts(statement=statement, subject=subject, reason=reason)
        old = checks.required(old_id, "old_id")
        return self._record(EventType.FACT_CHANGED, Source.HUMAN, fields, replaces=old, **said)

    def record_feedback(self, memory_id: str, *, helpful: bool, agent: str = "") -> Event:
        """Say whether a memory helped. Extensions may rank by it, and it never changes trust.

        The operator and each `agent` have one vote a day on a memory: their last.
        """
        from provalume.review.feedback import record_feedback

        helped, voter = checks.flag(helpful, "helpful"), checks.text(agent, "agent")
        return record_feedback(self._project, memory_id, helpful=helped, agent=voter)

    def duplicates(self, *, near: bool = False) -> DuplicatePlan:
        """Find exact and near duplicates. The plan merges the near ones only with `near`."""
        from provalume.review.duplicates import find

        return find(self._project, near=checks.flag(near, "near"))

    def merge_duplicates(self, plan: DuplicatePlan, *, actor: str = "") -> list[Event]:
        """Supersede a plan's duplicates. Raises `PolicyViolation` if its records have changed."""
        from provalume.review.duplicates import DuplicatePlan, merge

        if not isinstance(plan, DuplicatePlan):
            raise ValidationError("plan must be what `duplicates` returned.")
        return merge(self._project, plan, checks.text(actor, "actor"))

    def scan(self, *, timeout: float = 30) -> ScanReport:
        """Journal what has landed, been reverted or been abandoned. `timeout` is in seconds."""
        from provalume.track.scan import scan

        return scan(self._project, checks.seconds(timeout))

    def verify(self, memory_ids: Iterable[str] = (), *, timeout: float = 120) -> VerifyReport:
        """Run the accepted checks of these facts, or of all, allowing each `timeout` seconds."""
        from provalume.track.checks import verify

        named = checks.text_list(memory_ids, "memory_ids")
        return verify(self._project, named, checks.seconds(timeout))

    def accept_check(self, memory_id: str, *, command: str) -> Event:
        """Let `verify` run someone else's check. `command` is the text that the operator read."""
        from provalume.track.checks import accept

        return accept(self._project, memory_id, checks.text(command, "command"))
