"""`Provalume`, the public face of the library.

Each method imports its use case when first called: `preflight`, `run` and `hook` start once per
agent command, and must not wait for SQLAlchemy or pydantic.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, ParamSpec, Self

from provalume import validation
from provalume._dataclass import field_names, replace
from provalume._project import Project, StrPath, locate, open_project
from provalume.capture.waiting import waiting_records
from provalume.config.settings import LEAST_BUDGET
from provalume.errors import ValidationError
from provalume.model.enums import EventType, MemoryType, Source, term
from provalume.model.payloads.decisions import DecisionPayload
from provalume.model.payloads.facts import FactPayload, LineagePayload
from provalume.model.payloads.landings import LandingReportPayload
from provalume.model.payloads.verdicts import PromotionPayload, ReviewPayload, WithdrawalPayload
from provalume.model.records import Payload, stored_fields
from provalume.model.values import Json

if TYPE_CHECKING:
    from datetime import datetime

    from provalume.audit.report import AuditReport, ProjectionStats
    from provalume.briefing.briefing import Briefing
    from provalume.capture.reports import ReportCounts
    from provalume.capture.run import RunResult
    from provalume.conversation.asynchronous import AsyncConversation
    from provalume.conversation.conversation import Conversation
    from provalume.model.events import Event
    from provalume.model.memories import Memory
    from provalume.model.metadata import Link
    from provalume.preflight.results import PreflightResult
    from provalume.proposals.queue import Proposal
    from provalume.recall.provenance import Provenance
    from provalume.recall.search import RecallResponse
    from provalume.recall.specs import EventFilter, MemoryFilter, RankingPolicy
    from provalume.review.duplicates import DuplicatePlan
    from provalume.sync.erasure import Erasure
    from provalume.sync.sync import SyncReport
    from provalume.track.fact_checks import VerifyReport
    from provalume.track.report import ScanReport
    from provalume.transfer.export import ExportResult
    from provalume.transfer.import_result import ImportResult
    from provalume.transfer.markdown.page_export import MarkdownExport

    Links = Iterable[str | tuple[str, str] | Mapping[str, str] | Link]
_Fields = ParamSpec("_Fields")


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
        waiting_records(project)
        self._project = project
        self._policy = policy
        if policy is not None and not hasattr(policy, "w_lex"):
            raise ValidationError("policy must be a RankingPolicy, or left out.")
        self._may_block = allow_blocking_preflight

    @property
    def project_id(self) -> str:
        return self._project.store.project_id

    @property
    def repository_id(self) -> str | None:
        return self._project.repository_id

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
            locate(validation.path(path, "path"), validation.path(root, "root")),
            project_id=validation.text(project_id, "project_id"),
            repository_id=validation.text(repository_id, "repository_id") or None,
            use_git=use_git,
            threshold=validation.fraction(poisoning_threshold, "poisoning_threshold"),
        )
        return cls(project, policy=policy, allow_blocking_preflight=allow_blocking_preflight)

    def close(self) -> None:
        self._project.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    # Commands: running them, recording how they ended, and asking before the next

    def run(
        self,
        command: Sequence[StrPath],
        *,
        cwd: StrPath | None = None,
        purpose: str = "",
        **fields: Any,
    ) -> RunResult:
        """Run a program, without a shell. Stream its output, and record how it ended.

        A failure to record is reported in the result's `problem`, and never raised. A command that
        a rule forbids is not run, and raises `PolicyViolation`.
        """
        from provalume.capture.run import program_of, run
        from provalume.preflight.command_rules import check_program

        here = self._project.at(Path(validation.path(cwd, "cwd") or "").absolute())
        if said := check_program(here.location, program_of(command), cwd, here.store):
            import logging

            logging.getLogger("provalume").warning("%s", said)
        return run(self._project, command, cwd=cwd, purpose=purpose, fields=fields, hosted=True)

    def observe(
        self,
        *,
        command: str,
        exit_code: int | None = None,
        output: str | bytes | None = None,
        cwd: StrPath | None = None,
        **fields: Any,
    ) -> list[Event]:
        """Record what a shell line that an agent ran really shows, which may be nothing.

        Give None for `exit_code` if the line was interrupted, left running or its status is
        unknown. `output` is all that it printed, errors included, so "" says that it was silent.
        `cwd` defaults to the project's root. Give a `run_id` for each conversation.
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
        passed = validation.flag(passed, "passed")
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
        from provalume.preflight.gate import preflight
        from provalume.preflight.request import PreflightRequest

        request = PreflightRequest(
            command=validation.text(command, "command"),
            error=validation.output(error_text, "error_text")
            or validation.text(error_kind, "error_kind"),
            subsystem=validation.text(subsystem, "subsystem"),
            files=validation.text_list(files, "files"),
            branch=validation.text(branch, "branch"),
            run_id=validation.text(run_id, "run_id"),
            cwd=validation.path(cwd, "cwd"),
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

        return record_report(self._project, Path(validation.path(path, "path") or ""), fields)

    # Briefings and conversations

    def brief(
        self, task: str = "", *, cwd: StrPath | None = None, budget: int | None = None
    ) -> Briefing:
        """What a conversation that started in `cwd` would be told. It records nothing.

        `budget` is in characters, and by default the project's setting. Help with a `task` comes
        on top of it.
        """
        from provalume.briefing.briefing import brief

        return brief(
            self._project,
            task=validation.text(task, "task"),
            cwd=validation.path(cwd, "cwd"),
            budget=None if budget is None else validation.integer(budget, "budget", LEAST_BUDGET),
        )

    def conversation(
        self,
        run_id: str | None = None,
        *,
        agent: str = "",
        model: str = "",
        cwd: StrPath | None = None,
        hold: bool = False,
    ) -> Conversation:
        """Brief one run of an agent, advise it, and record its work, exactly as the hooks do.

        Without a `run_id` it is a new run. `cwd` is where the agent works, by default the
        project's root. With `hold`, a command that is likely to fail is denied once.
        """
        from uuid import uuid4

        from provalume.conversation.conversation import PYTHON, Conversation, Participant

        who = Participant(
            run_id=validation.text(run_id, "run_id").strip() or str(uuid4()),
            agent=validation.text(agent, "agent") or PYTHON,
            model=validation.text(model, "model"),
            cwd=validation.path(cwd, "cwd") or "",
            hold=validation.flag(hold, "hold"),
        )
        return Conversation(self._project, who)

    def async_conversation(
        self,
        run_id: str | None = None,
        *,
        agent: str = "",
        model: str = "",
        cwd: StrPath | None = None,
        hold: bool = False,
    ) -> AsyncConversation:
        """As `conversation`, with methods that are awaited and never block the event loop."""
        from provalume.conversation.asynchronous import AsyncConversation

        talk = self.conversation(run_id, agent=agent, model=model, cwd=cwd, hold=hold)
        return AsyncConversation(talk)

    # Facts, decisions and proposals

    def record_fact(
        self,
        *,
        statement: str,
        subject: str = "",
        changed: bool = False,
        reason: str = "",
        cite: Iterable[StrPath] = (),
        check: str = "",
        scope: str = "",
        tags: Iterable[str] = (),
        links: Links = (),
        extra: Mapping[str, Any] | None = None,
        **fields: Any,
    ) -> Event:
        """Report a fact. With `changed`, it supersedes the earlier facts on its subject.

        `cite` takes `PATH[:LINES]` from the root. `check` is a shell line that `verify` will run.
        `scope` is a path such as `acme/shop/api`, and each link is a type and an id.
        """
        kind = EventType.FACT_CHANGED if changed else EventType.FACT_OBSERVED
        said = _said(FactPayload, statement=statement, subject=subject)
        said |= _texts(reason=reason) if reason else {}
        filing = {"scope": scope, "tags": tags, "links": links, "extra": extra}
        support = {"cite": cite, "check_command": check}
        # Programs written for Provalume 0.1 read `extra`'s keys from the payload itself.
        ours = {*field_names(FactPayload), *field_names(LineagePayload)}
        spare = {k: v for k, v in validation.mapping(extra, "extra").items() if k not in ours}
        return self._record(kind, Source.KERNEL, fields, **spare | said | filing | support)

    def record_decision(
        self,
        *,
        selected: str,
        rejected: Iterable[str] = (),
        rationale: str = "",
        authority: str = "",
        question: str = "",
        consequences: str = "",
        cite: Iterable[StrPath] = (),
        scope: str = "",
        tags: Iterable[str] = (),
        links: Links = (),
        extra: Mapping[str, Any] | None = None,
        **fields: Any,
    ) -> Event:
        """Record the operator's decision. It is integrated at once, on their authority."""
        said = _said(
            DecisionPayload,
            selected=selected,
            rejected=tuple(validation.text_list(rejected, "rejected")),
            rationale=rationale,
            authority=authority,
            question=question,
            consequences=consequences,
        )
        filing = {"scope": scope, "tags": tags, "links": links, "extra": extra, "cite": cite}
        return self._record(EventType.HUMAN_DECISION, Source.HUMAN, fields, **said, **filing)

    def forbid(
        self, command: str, *, instead: str = "", why: str = "", warn: bool = False, **fields: Any
    ) -> Event:
        """Record the operator's rule that a command must not be run, however it is spelt.

        Hooks, conversations and `run` deny it until it is invalidated; with `warn` they only tell.
        In an agent's shell, or with another `source`, it is a proposal and binds once approved.
        """
        from provalume._event_routes import forbid
        from provalume.model.payloads.command_rules import Prohibition

        said = _texts(command=validation.required(command, "The command"), instead=instead, why=why)
        terms = Prohibition(**said, warn=validation.flag(warn, "warn"))
        return forbid(self._project, terms, fields)

    def propose(
        self,
        *,
        text: str,
        memory_type: str | None = None,
        content: Mapping[str, Any] | None = None,
        agent: str = "",
        replaces: str = "",
        revises: str = "",
        cite: Iterable[StrPath] = (),
        check: str = "",
        scope: str = "",
        tags: Iterable[str] = (),
        links: Links = (),
        extra: Mapping[str, Any] | None = None,
        **fields: Any,
    ) -> Event:
        """Record an agent's own claim. It stays quarantined until someone else approves it.

        `replaces` names the memory that it corrects, which stands until then. `revises` names the
        author's earlier attempt. The kind defaults to that one's, or else to a fact.
        """
        author = {"agent_profile": agent or fields.get("agent_profile"), "source": Source.AGENT}
        return self._record(
            EventType.AGENT_PROPOSAL,
            Source.AGENT,
            fields | author,
            text=text,
            memory_type=None
            if memory_type is None
            else term(MemoryType, memory_type, "The memory type"),
            content=validation.mapping(content, "content"),
            cite=cite,
            check_command=check,
            scope=scope,
            tags=tags,
            links=links,
            extra=extra,
            **_said(LineagePayload, replaces=replaces, revises=revises),
        )

    def submit(self, memory_id: str, *, agent: str | None = None) -> Proposal:
        """Share a draft with the team, and ask the user's model reviewer if there is one.

        With `agent`, it must be that author's. Its old id leads to the shared copy.
        """
        from provalume.proposals.model_review.advice import consult
        from provalume.proposals.queue import read_proposal
        from provalume.proposals.submission import submit

        author = None if agent is None else validation.text(agent, "agent")
        claim = submit(self._project, memory_id, author)
        consult(self._project, claim)
        return read_proposal(self._project, claim.event_id)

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
        from provalume.validation.payloads import validate_payload

        kind, origin = term(EventType, event_type, "The event type"), term(Source, source, "source")
        return self._record(kind, origin, fields, **validate_payload(kind, payload))

    # Reviews, landings, checks and withdrawals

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
            if validation.flag(approved, "approved")
            else EventType.REVIEW_REJECTED
        )
        kind = EventType.REVIEW_CHANGES_REQUESTED if changes_requested else kind
        said = _said(
            ReviewPayload,
            reviewer=validation.required(reviewer, "reviewer"),
            subject=subject,
            finding=finding,
            findings=tuple(validation.remarks(findings, "findings")),
        )
        said |= {} if memory_id is None else {"memory_id": memory_id}
        return self._record(kind, Source.KERNEL, fields, **said)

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
        where = {"commit_sha": validation.required(commit_sha, "commit_sha"), "branch": branch}
        said = _said(
            LandingReportPayload,
            target=target,
            subject=subject,
            resolves_signature=resolves_signature,
        )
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
        from provalume.journal.memory_lookup import require_memory

        event = self._record(
            EventType.HUMAN_PROMOTION,
            term(Source, actor_source, "actor_source"),
            {},
            **_said(
                PromotionPayload,
                memory_id=memory_id,
                to=target,
                actor=validation.required(actor, "actor"),
                evidence=tuple(validation.text_list(evidence_event_ids, "evidence_event_ids")),
                note=note,
            ),
        )
        with self._project.store.reading():
            return require_memory(self._project.store, PromotionPayload.of(event).memory_id)

    def reject(self, memory_id: str, *, actor: str, reason: str = "") -> Event:
        """Turn a memory down, for good."""
        said = _said(WithdrawalPayload, memory_id=memory_id, actor=actor, reason=reason)
        return self._record(EventType.HUMAN_REJECTION, Source.HUMAN, {}, **said)

    def invalidate(self, memory_id: str, *, actor: str = "", reason: str = "") -> Event:
        """Withdraw a memory that is no longer true, for good."""
        said = _said(WithdrawalPayload, memory_id=memory_id, actor=actor, reason=reason)
        return self._record(EventType.HUMAN_INVALIDATION, Source.HUMAN, {}, **said)

    def supersede(
        self, old_id: str, *, statement: str, subject: str = "", reason: str = "", **fields: Any
    ) -> Event:
        """Replace a fact or a decision with the operator's statement. Both are kept, linked."""
        said = _said(FactPayload, statement=statement, subject=subject, reason=reason)
        old = validation.required(old_id, "old_id")
        return self._record(EventType.FACT_CHANGED, Source.HUMAN, fields, replaces=old, **said)

    def record_feedback(self, memory_id: str, *, helpful: bool, agent: str = "") -> Event:
        """Say whether a memory helped. Extensions may rank by it, and it never changes trust.

        The operator and each `agent` have one vote a day on a memory: their last.
        """
        from provalume.review.feedback import record_feedback

        helped, voter = validation.flag(helpful, "helpful"), validation.text(agent, "agent")
        return record_feedback(self._project, memory_id, helpful=helped, agent=voter)

    def duplicates(self, *, near: bool = False) -> DuplicatePlan:
        """Find exact and near duplicates. The plan merges the near ones only with `near`."""
        from provalume.review.duplicates import find

        return find(self._project, near=validation.flag(near, "near"))

    def merge_duplicates(self, plan: DuplicatePlan, *, actor: str = "") -> list[Event]:
        """Supersede a plan's duplicates. Raises `PolicyViolation` if its records have changed."""
        from provalume.review.duplicates import DuplicatePlan, merge

        if not isinstance(plan, DuplicatePlan):
            raise ValidationError("plan must be what `duplicates` returned.")
        return merge(self._project, plan, validation.text(actor, "actor"))

    def scan(self, *, timeout: float = 30) -> ScanReport:
        """Journal what has landed, been reverted or been abandoned. `timeout` is in seconds."""
        from provalume.track.scan import scan

        return scan(self._project, validation.seconds(timeout))

    def verify(self, memory_ids: Iterable[str] = (), *, timeout: float = 120) -> VerifyReport:
        """Run the accepted checks of these facts, or of all, allowing each `timeout` seconds."""
        from provalume.track.fact_checks import verify

        named = validation.text_list(memory_ids, "memory_ids")
        return verify(self._project, named, validation.seconds(timeout))

    def accept_check(self, memory_id: str, *, command: str) -> Event:
        """Let `verify` run someone else's check. `command` is the text that the operator read."""
        from provalume.track.fact_checks import accept

        return accept(self._project, memory_id, validation.text(command, "command"))

    # Recall and listings

    @property
    def memories(self) -> _Memories:
        """`memories.get(id)` gives one memory, or None."""
        return _Memories(self._project)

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
        scopes: Iterable[str] = (),
        tags: Iterable[str] = (),
        follow_links: bool = False,
        **fields: Any,
    ) -> RecallResponse:
        """Search by plain words, or with none for the most trusted. At most 200 results.

        `commit_sha` takes any revision, and answers what held there. `as_of` answers what was known
        at a time. A result must match one of the globs in `scopes`, and have all the `tags`.
        `follow_links` adds what the results link to, after them.
        """
        from provalume.extensions.config import enabled
        from provalume.recall.search import recall
        from provalume.recall.specs import RankingPolicy, RecallQuery, override_spec

        fields |= {"query": query, "branch": branch, "commit_sha": commit_sha, "as_of": as_of}
        fields |= {"min_trust": min_trust, "include_terminal": include_terminal, "limit": limit}
        fields |= {"memory_types": tuple(validation.text_list(memory_types, "memory_types"))}
        fields |= {
            "scopes": tuple(validation.text_list(scopes, "scopes")),
            "follow_links": follow_links,
        }
        fields |= {"tags": tuple(validation.text_list(tags, "tags"))}
        asked = override_spec(RecallQuery, RecallQuery(project_id=self.project_id), fields)
        policy = self._policy or RankingPolicy()
        if extensions := enabled():
            from provalume.extensions.recall_hook import extended_recall

            return extended_recall(self._project, extensions, asked, policy)
        return recall(self._project, asked, policy)

    def explain(self, memory_id: str) -> Provenance | None:
        """A memory's chain of evidence, by its id or that of any of its events. None if unknown."""
        from provalume.briefing.explanation import explain

        return explain(self._project, memory_id)

    def events(self, spec: EventFilter | None = None, **fields: Any) -> list[Event]:
        """Events in journal order. `fields` are those of `EventFilter`."""
        from provalume.recall import lists, specs

        return lists.events(self._project, specs.override_spec(specs.EventFilter, spec, fields))

    def memory_records(self, spec: MemoryFilter | None = None, **fields: Any) -> list[Memory]:
        """Memories, newest first. `fields` are those of `MemoryFilter`."""
        from provalume.recall import lists, specs

        return lists.memories(self._project, specs.override_spec(specs.MemoryFilter, spec, fields))

    def drafts(self, *, agent: str | None = None, limit: int | None = None) -> list[Proposal]:
        """The operator's queue, oldest first. With `agent`, that author's, newest first."""
        from provalume.proposals import queue

        project, most = (
            self._project,
            None if limit is None else validation.integer(limit, "limit", 1),
        )
        if agent is not None:
            return queue.of_author(project, project.label(validation.text(agent, "agent")), most)
        read = (queue.still_waiting(project, it) for it in queue.waiting_ids(project)[:most])
        return list(filter(None, read))

    def scopes(self, *globs: str, min_trust: str = "observed") -> dict[str, int]:
        """The scopes in use, or those that match a glob, each with its count of memories."""
        from provalume.recall.lists import scopes

        return scopes(self._project, globs, min_trust)

    def status(self) -> dict[str, Any]:
        from provalume.briefing.foretold import count_foretold
        from provalume.overview.status import status

        return status(self._project) | {"traps": count_foretold(self._project)}

    # Audit, sync, erasure, export and import

    def audit(
        self,
        *,
        deep: bool = True,
        claims: bool = False,
        run_checks: bool = False,
        base: str | None = None,
        remote: str | None = None,
        timeout: float = 120,
    ) -> AuditReport:
        """Verify every hash and pin and, if `deep`, replay and compare. Changes nothing.

        `claims` adds what this branch puts in doubt against `base`. So does `run_checks`, which
        allows each check that the base lists `timeout` seconds. `remote` audits the ledger there.
        """
        from provalume.audit.auditor import audit_remote, audit_store
        from provalume.audit.claims.results import ClaimsRequest

        wanted = claims or run_checks
        asked = ClaimsRequest(run_checks, validation.seconds(timeout)) if wanted else None
        base = validation.text(base, "base") or None
        if remote := validation.text(remote, "remote"):
            return audit_remote(self._project, remote, None, base, claims=asked)
        return audit_store(self._project, deep=deep, base=base, claims=asked)

    def rebuild(self, *, check_only: bool = False) -> ProjectionStats:
        """Fold the journal again. With `check_only`, only report what would differ."""
        from provalume.audit.replay import rebuild

        return rebuild(self._project, check_only=check_only)

    def sync(
        self,
        *,
        remote: StrPath | None = None,
        ledger: str | None = None,
        dry_run: bool = False,
        fetch_only: bool = False,
    ) -> SyncReport:
        """Publish shared events through git and fetch the team's. It waits for the network.

        `remote` is a remote's name or an address, and `ledger` names the ref. Both are remembered.
        """
        from provalume.sync.sync import SyncRequest, sync

        where = validation.path(remote, "remote"), validation.text(ledger, "ledger")
        return sync(self._project, SyncRequest(*where, fetch_only, dry_run=dry_run))

    def erase(
        self,
        memory_or_event_id: str | None = None,
        *,
        matching: str | None = None,
        reason: str = "",
        actor: str = "",
    ) -> Erasure:
        """Remove a memory's events, one event, or every event that holds a text. It is for good.

        It folds the journal again and rewrites the store's file, so it takes as long as `rebuild`.
        """
        from provalume.sync import erasure

        if (memory_or_event_id is None) == (matching is None):
            raise ValidationError("Give either an id or matching.")
        wanted = None if matching is None else validation.text(matching, "matching")
        said = _texts(actor=actor, reason=reason)
        return erasure.erase(
            self._project, erasure.ErasureRequest(memory_or_event_id, wanted, **said)
        )

    def export(
        self, directory: StrPath, *, signer: StrPath | bool | None = None, audit_first: bool = True
    ) -> ExportResult:
        """Write a complete backup. `signer` is an SSH key's file, or True for the store's key.

        A damaged chain or a secret refuses it, whatever `audit_first` says.
        """
        from provalume.transfer.export import export

        signing = signer if isinstance(signer, bool) else validation.path(signer, "signer")
        return export(self._project, _folder(directory), signer=signing or False)

    def export_markdown(self, directory: StrPath) -> MarkdownExport:
        """Write each shared record as a page. One with an edit that is not imported is `kept`."""
        from provalume.transfer.markdown.page_export import export_pages

        return export_pages(self._project, _folder(directory))

    def import_records(
        self,
        directory: StrPath,
        *,
        as_own: bool = False,
        allow_foreign_project: bool = False,
        require_signature: bool = False,
        quarantine_unknown: bool = False,
        verifier: None = None,
        apply: bool = True,
    ) -> ImportResult:
        """Bring in an export of this release or of 0.1, Markdown edits or a FAVA repository.

        Only with `as_own` does anything rise above `observed`. Markdown never does.
        """
        from provalume.transfer.import_formats import import_records
        from provalume.transfer.import_result import ImportOptions

        if verifier is not None:
            raise ValidationError("Exports are signed with SSH keys: use require_signature=True.")
        own = validation.flag(as_own, "as_own")
        options = ImportOptions(
            own, allow_foreign_project, require_signature, quarantine_unknown, apply
        )
        return import_records(self._project, _folder(directory), options)

    def _record(
        self, kind: EventType, source: Source, fields: Mapping[str, Any], /, **payload: Any
    ) -> Event:
        from provalume._event_routes import record_event

        return record_event(self._project, kind, source, payload, fields)


def _said(kind: Callable[_Fields, Payload], /, *_: _Fields.args, **fields: _Fields.kwargs) -> Json:
    """These fields of a payload in their JSON form. Those that should be text are validated."""
    texts = {name: it for name, it in fields.items() if kind.__annotations__[name] is str}
    return stored_fields(kind, *_, **fields) | _texts(**texts)


def _texts(**values: object) -> dict[str, str]:
    return {name: validation.text(value, name) for name, value in values.items()}


class _Memories:
    def __init__(self, project: Project) -> None:
        self._project = project

    def get(self, memory_id: str) -> Memory | None:
        from provalume.recall.lists import memory

        return memory(self._project, memory_id)


def _folder(directory: StrPath) -> Path:
    return Path(
        validation.required(validation.path(directory, "directory"), "directory")
    ).expanduser()
