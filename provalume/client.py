"""`Provalume`, the public face of the library.

Recall and audit load SQLAlchemy, so they are imported when first used: `preflight` and `run` start
once per agent command, and must not wait for it.
"""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

from provalume import checks
from provalume.errors import ValidationError
from provalume.memory.terms import EventType, MemoryType, Source, term
from provalume.project import Project, StrPath, locate, open_project

if TYPE_CHECKING:
    from datetime import datetime

    from provalume.audit.report import AuditReport, ProjectionStats
    from provalume.capture.reports import ReportCounts
    from provalume.capture.run import RunResult
    from provalume.memory.events import Event
    from provalume.memory.memories import Memory
    from provalume.preflight.results import PreflightResult
    from provalume.recall.provenance import Provenance
    from provalume.recall.search import RecallResponse
    from provalume.recall.specs import EventFilter, MemoryFilter, RankingPolicy
    from provalume.track.checks import VerifyReport
    from provalume.track.report import ScanReport


class Provalume:
    """One project's memory. Get one from `open`; threads may share it, but a fork may not.

    Writers take these as `**fields`: run_id, task_id, attempt_id, agent_profile, adapter, model,
    effort, branch, commit_sha, base_commit, worktree, repository_id, causal_parent_event_id,
    occurred_at, recorded_at, source and event_id. The branch and the commit default to the
    checkout's. A write that repeats an `event_id` returns the first event and records nothing.
    """

    def __init__(
        self,
        project: Project,
        *,
        policy: RankingPolicy | None = None,
        allow_blocking_preflight: bool = False,
    ) -> None:
        self._project = project
        self._policy = policy
        if policy is not None and not hasattr(policy, "w_lex"):
            raise ValidationError("policy must be a RankingPolicy, or left out.")
        self._may_block = allow_blocking_preflight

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
            project_id=checks.words(project_id, "project_id"),
            repository_id=checks.words(repository_id, "repository_id") or None,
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

    @property
    def project_id(self) -> str:
        return self._project.store.project_id

    @property
    def repository_id(self) -> str | None:
        return self._project.repository_id

    @property
    def memories(self) -> _Memories:
        """`memories.get(id)` gives one memory, or None."""
        return _Memories(self._project)

    # Commands

    def run(
        self,
        command: Sequence[StrPath],
        *,
        cwd: StrPath | None = None,
        purpose: str = "",
        **fields: Any,
    ) -> RunResult:
        """Run a program, without a shell. Stream its output, and record how it ended.

        A failure to record is reported in the result's `problem`, and never raised.
        """
        from provalume.capture.run import run

        return run(self._project, command, cwd=cwd, purpose=purpose, fields=fields, hosted=True)

    def observe(
        self,
        *,
        command: str,
        exit_code: int | None = None,
        output: str | bytes = "",
        cwd: StrPath | None = None,
        **fields: Any,
    ) -> list[Event]:
        """Record what a shell line that an agent ran really shows, which may be nothing.

        Give None for `exit_code` if the line was interrupted, left running or its status is
        unknown. `cwd` defaults to the project's root. Give a `run_id` for each conversation.
        """
        from provalume.capture.observe import observe

        return observe(self._project, command, exit_code, output, cwd=cwd, fields=fields)

    def observe_edit(self, *, path: StrPath | None = None, **fields: Any) -> Event:
        """Note that the agent changed a file, so that an earlier failure may no longer stand."""
        return self._record(EventType.EDIT_NOTED, Source.KERNEL, fields, files=path)

    def record_verification(
        self,
        *,
        command: str,
        passed: bool,
        exit_code: int | None = None,
        excerpt: str | bytes = "",
        purpose: str = "",
        resolves_signature: str = "",
        error_kind: str = "",
        cwd: StrPath | None = None,
        **fields: Any,
    ) -> Event:
        """Record a result that the host program saw. `excerpt` may be the whole output."""
        passed = checks.flag(passed, "passed")
        kind = EventType.VERIFICATION_PASSED if passed else EventType.VERIFICATION_FAILED
        said = _texts(purpose=purpose, error_kind=error_kind, resolves_signature=resolves_signature)
        ran = {"command": command, "exit_code": exit_code, "excerpt": excerpt, "cwd": cwd}
        return self._record(kind, Source.KERNEL, fields, **ran, **said)

    def preflight(
        self,
        *,
        command: str = "",
        error_kind: str = "",
        error_text: str | bytes = "",
        subsystem: str = "",
        files: Iterable[StrPath] = (),
        branch: str | None = None,
        run_id: str | None = None,
        cwd: StrPath | None = None,
        record: bool = True,
    ) -> PreflightResult:
        """All that is known about a command. With no `cwd`: as run from here, or from the root."""
        from provalume.preflight.gate import Request, preflight

        request = Request(
            command=checks.words(command, "command"),
            error=checks.output(error_text, "error_text") or checks.words(error_kind, "error_kind"),
            subsystem=checks.words(subsystem, "subsystem"),
            files=checks.several(files, "files"),
            branch=checks.words(branch, "branch"),
            run_id=checks.words(run_id, "run_id"),
            cwd=checks.path(cwd, "cwd"),
        )
        return preflight(self._project, replace(request, record=record, may_block=self._may_block))

    def record_warning_outcome(
        self, *, warning_event_id: str, heeded: bool, false_positive: bool = False
    ) -> Event:
        """Say what came of a warning. A false one is not given unasked until it fails again."""
        kind = EventType.WARNING_HEEDED if heeded else EventType.WARNING_IGNORED
        kind = EventType.WARNING_FALSE_POSITIVE if false_positive else kind
        return self._record(kind, Source.KERNEL, {}, warning_event_id=warning_event_id)

    def record_junit(self, path: StrPath, **fields: Any) -> ReportCounts:
        """Record a JUnit XML report, test by test. Reading one report twice adds nothing."""
        from provalume.capture.reports import record_report

        return record_report(self._project, Path(checks.path(path, "path") or ""), fields)

    # Claims

    def record_fact(
        self,
        *,
        statement: str,
        subject: str = "",
        changed: bool = False,
        reason: str = "",
        cite: Iterable[StrPath] = (),
        check: str = "",
        extra: Mapping[str, Any] | None = None,
        **fields: Any,
    ) -> Event:
        """Report a fact. With `changed`, it supersedes the earlier facts on its subject.

        `cite` takes `PATH[:LINES]` from the root. `check` is a shell line that `verify` will run.
        """
        kind = EventType.FACT_CHANGED if changed else EventType.FACT_OBSERVED
        said = _texts(statement=statement, subject=subject) | (
            _texts(reason=reason) if reason else {}
        )
        return self._record(
            kind,
            Source.KERNEL,
            fields,
            **(checks.table(extra, "extra") | said | {"cite": cite, "check_command": check}),
        )

    def record_decision(
        self,
        *,
        selected: str,
        rejected: Iterable[str] = (),
        rationale: str = "",
        authority: str = "",
        question: str = "",
        consequences: str = "",
        **fields: Any,
    ) -> Event:
        """Record the operator's decision. It is integrated at once, on their authority."""
        said = _texts(
            selected=selected,
            rationale=rationale,
            authority=authority,
            question=question,
            consequences=consequences,
        )
        alternatives = checks.several(rejected, "rejected")
        return self._record(
            EventType.HUMAN_DECISION, Source.HUMAN, fields, rejected=alternatives, **said
        )

    def propose(
        self,
        *,
        text: str,
        memory_type: str = "semantic",
        content: Mapping[str, Any] | None = None,
        agent: str = "",
        cite: Iterable[StrPath] = (),
        check: str = "",
        **fields: Any,
    ) -> Event:
        """Record an agent's own claim. It stays quarantined until someone else approves it."""
        author = {"agent_profile": agent or fields.get("agent_profile"), "source": Source.AGENT}
        return self._record(
            EventType.AGENT_PROPOSAL,
            Source.AGENT,
            fields | author,
            text=text,
            memory_type=term(MemoryType, memory_type, "The memory type"),
            content=checks.table(content, "content"),
            cite=cite,
            check_command=check,
        )

    def record_event(
        self,
        event_type: str,
        *,
        source: str = "kernel",
        payload: Mapping[str, Any] | None = None,
        project: bool = True,
        **fields: Any,
    ) -> Event:
        """Record any kind of event. It is always folded at once, whatever `project` says."""
        from provalume.outside import validated

        kind, origin = term(EventType, event_type, "The event type"), term(Source, source, "source")
        return self._record(kind, origin, fields, **validated(kind, payload))

    # Verdicts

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
        said = _texts(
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
        said = _texts(target=target, subject=subject, resolves_signature=resolves_signature)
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
            evidence=checks.several(evidence_event_ids, "evidence_event_ids"),
            **_texts(
                memory_id=memory_id, to=target, actor=checks.required(actor, "actor"), note=note
            ),
        )
        with self._project.store.reading():
            return require_memory(self._project.store, event.payload["memory_id"])

    def reject(self, memory_id: str, *, actor: str, reason: str = "") -> Event:
        """Turn a memory down, for good."""
        said = _texts(memory_id=memory_id, actor=actor, reason=reason)
        return self._record(EventType.HUMAN_REJECTION, Source.HUMAN, {}, **said)

    def invalidate(self, memory_id: str, *, actor: str = "", reason: str = "") -> Event:
        """Withdraw a memory that is no longer true, for good."""
        said = _texts(memory_id=memory_id, actor=actor, reason=reason)
        return self._record(EventType.HUMAN_INVALIDATION, Source.HUMAN, {}, **said)

    def supersede(
        self, old_id: str, *, statement: str, subject: str = "", reason: str = "", **fields: Any
    ) -> Event:
        """Replace a fact or a decision with the operator's statement. Both are kept, linked."""
        said = _texts(statement=statement, subject=subject, reason=reason)
        old = checks.required(old_id, "old_id")
        return self._record(EventType.FACT_CHANGED, Source.HUMAN, fields, replaces=old, **said)

    # Following git

    def scan(self, *, timeout: float = 30) -> ScanReport:
        """Journal what has landed, been reverted or been abandoned. `timeout` is in seconds."""
        from provalume.track.scan import scan

        return scan(self._project, checks.seconds(timeout))

    def verify(self, memory_ids: Iterable[str] = (), *, timeout: float = 120) -> VerifyReport:
        """Run the accepted checks of these facts, or of all, allowing each `timeout` seconds."""
        from provalume.track.checks import verify

        named = checks.several(memory_ids, "memory_ids")
        return verify(self._project, named, checks.seconds(timeout))

    def accept_check(self, memory_id: str, *, command: str) -> Event:
        """Let `verify` run someone else's check. `command` is the text that the operator read."""
        from provalume.track.checks import accept

        return accept(self._project, memory_id, checks.words(command, "command"))

    # Reading

    def recall(
        self,
        query: str = "",
        *,
        branch: str | None = None,
        commit_sha: str | None = None,
        memory_types: Iterable[str] = (),
        min_trust: str = "observed",
        include_terminal: bool = False,
        limit: int = 10,
        as_of: str | datetime | None = None,
        **fields: Any,
    ) -> RecallResponse:
        """Search by plain words, or with none for the most trusted. At most 200 results.

        `commit_sha` takes any revision, and answers what held there. `as_of` answers what was known
        at a time.
        """
        from provalume.recall.search import recall
        from provalume.recall.specs import RankingPolicy, RecallQuery, combined

        fields |= {"query": query, "branch": branch, "commit_sha": commit_sha, "as_of": as_of}
        fields |= {"min_trust": min_trust, "include_terminal": include_terminal, "limit": limit}
        fields |= {"memory_types": tuple(checks.several(memory_types, "memory_types"))}
        asked = combined(RecallQuery, RecallQuery(project_id=self.project_id), fields)
        return recall(self._project, asked, self._policy or RankingPolicy())

    def explain(self, memory_id: str) -> Provenance | None:
        """A memory's chain of evidence, by its id or that of any of its events. None if unknown."""
        from provalume.recall.provenance import explain

        return explain(self._project, memory_id)

    def events(self, spec: EventFilter | None = None, **fields: Any) -> list[Event]:
        """Events in journal order. `fields` are those of `EventFilter`."""
        from provalume.recall import listing, specs

        return listing.events(self._project, specs.combined(specs.EventFilter, spec, fields))

    def memory_records(self, spec: MemoryFilter | None = None, **fields: Any) -> list[Memory]:
        """Memories, newest first. `fields` are those of `MemoryFilter`."""
        from provalume.recall import listing, specs

        return listing.memories(self._project, specs.combined(specs.MemoryFilter, spec, fields))

    def status(self) -> dict[str, Any]:
        from provalume.recall.listing import status

        return status(self._project)

    # Checking

    def audit(self, *, deep: bool = True) -> AuditReport:
        """Verify every hash and, if `deep`, replay the journal and compare. Changes nothing."""
        from provalume.audit.auditor import audit

        return audit(self._project, deep=deep)

    def rebuild(self, *, check_only: bool = False) -> ProjectionStats:
        """Fold the journal again. With `check_only`, only report what would differ."""
        from provalume.audit.replay import rebuild

        return rebuild(self._project, check_only=check_only)

    def _record(
        self, kind: EventType, source: Source, fields: Mapping[str, Any], /, **payload: Any
    ) -> Event:
        from provalume.recording import record_event

        return record_event(self._project, kind, source, payload, fields)


class _Memories:
    def __init__(self, project: Project) -> None:
        self._project = project

    def get(self, memory_id: str) -> Memory | None:
        from provalume.recall.listing import memory

        return memory(self._project, memory_id)


def _texts(**values: object) -> dict[str, str]:
    return {name: checks.words(value, name) for name, value in values.items()}
