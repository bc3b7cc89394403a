"""Importing an export of Provalume 0.1: its events again, each naming what it covered there."""

from collections import Counter
from dataclasses import replace
from pathlib import Path
from typing import Any

from provalume._project import Project
from provalume.capture.claims import record_completion
from provalume.capture.output import Output
from provalume.capture.results import record_reported_result
from provalume.errors import InterchangeError
from provalume.git.process import required
from provalume.journal.admission import PendingEvent
from provalume.journal.memory_lookup import find_memory
from provalume.journal.progress import Progress
from provalume.model.aggregates import WITHDRAWALS
from provalume.model.contents.gotchas import GotchaContent
from provalume.model.contexts import Context
from provalume.model.enums import (
    AGENT_CLAIMS,
    FINAL,
    LANDINGS,
    OURS_ALONE,
    PASSES,
    REVIEWS,
    EventType,
    Source,
    TrustState,
)
from provalume.model.events import Event, text, texts
from provalume.model.fixes import Fix, FixKind
from provalume.model.index_keys import uses_key
from provalume.model.payloads.commands import CommandPayload, DeclaredFixPayload
from provalume.model.payloads.facts import LineagePayload
from provalume.model.payloads.verdicts import SupersessionPayload
from provalume.model.records import stored_fields
from provalume.model.runs import main_parts
from provalume.model.sentences import counted
from provalume.model.uses import forms_of
from provalume.proposals.approval import share_if_approved
from provalume.review.judgements import record_judgement, target_claims
from provalume.text.shell import Line as ShellLine
from provalume.transfer.from_v01.files import (
    OldEvent,
    OldLine,
    OldMemory,
    OldTransition,
    read_export,
)
from provalume.transfer.from_v01.history import OldHistory, order
from provalume.transfer.from_v01.names import Names
from provalume.transfer.from_v01.payloads import CARRIED, COMMANDS, OUTCOMES, pending_event_of
from provalume.transfer.import_result import ImportOptions, ImportResult, Issue
from provalume.transfer.importer import Importer
from provalume.transfer.manifest import MEMORIES
from provalume.transfer.restore import another_project

ORIGIN = "Provalume 0.1"

_KNOWN_KINDS = frozenset(EventType) - OURS_ALONE
_COVERING = (REVIEWS - {EventType.REVIEW_FINDING}) | LANDINGS
_COMPLETIONS = (EventType.ATTEMPT_COMPLETED, EventType.TASK_COMPLETED)
_ENDING_KINDS = {
    TrustState.INVALIDATED: EventType.HUMAN_INVALIDATION,
    TrustState.REJECTED: EventType.HUMAN_REJECTION,
    TrustState.SUPERSEDED: EventType.FACT_SUPERSEDED,
}

_Step = OldLine[OldEvent] | OldLine[OldTransition]


def import_v01(
    project: Project, folder: Path, options: ImportOptions, progress: Progress
) -> ImportResult:
    export = read_export(folder)
    if not (options.as_own or options.allow_foreign_project):
        _refuse_if_foreign(project, {it.record.project_id for it in export.events})
    importer, history = Importer(project, options, ORIGIN, progress), OldHistory(export)
    result, names = importer.result, Names(importer)
    mover = _Mover(importer, history, names)
    result.rejected += export.unreadable
    result.conflicts += export.conflicts
    importer.set_aside_unknown([*export.too_new, *_of_unknown_kinds(export.events)])
    result.memories = [it.record.id for it in export.memories]
    result.transitions = [it.record.id for it in export.transitions]
    steps: list[_Step] = [it for it in export.events if it.record.event_type in _KNOWN_KINDS]
    if options.as_own:
        steps += history.promotions()
    importer.each(sorted(steps, key=lambda it: order(it.record)), mover.take, _issue)
    ended = [it for it in export.memories if it.record.trust_state in FINAL]
    importer.each(ended, lambda it: mover.end(it.record), _issue)
    importer.each([history.events], names.retire_stand_ins, lambda _, why: Issue(MEMORIES, 0, why))
    result.notes += [f"{counted(n, 'event')} {what}" for what, n in mover.noted.items()]
    return result


def _issue(line: OldLine[Any], reason: str) -> Issue:
    return line.issue(reason)


def _refuse_if_foreign(project: Project, labels: set[str]) -> None:
    """0.1 named a project after its first remote's address, or else its folder."""
    git, ours = project.git(), {project.store.project_id, project.location.main_root.name}
    if git and labels - ours:
        remotes = required(git.text_if_any("config", "--get-regexp", r"^remote\..*\.url$"))
        ours.update((remotes or "").split()[1::2])
    if foreign := sorted(labels - ours):
        raise another_project(project.label(foreign[0]))


def _of_unknown_kinds(events: list[OldLine[OldEvent]]) -> list[Issue]:
    unknown = (it for it in events if it.record.event_type not in _KNOWN_KINDS)
    return [it.issue(f"0.1 has no event_type {it.record.event_type[:40]!r}") for it in unknown]


class _Mover:
    def __init__(self, importer: Importer, history: OldHistory, names: Names) -> None:
        self._importer, self._project, self._store = importer, importer.project, importer.store
        self._history, self._names = history, names
        self._as_own = importer.options.as_own
        self._last_runs: dict[bytes, int] = {}
        self.noted: Counter[str] = Counter()

    def take(self, step: _Step) -> None:
        old = step.record
        if isinstance(old, OldTransition):
            self._promote(old)
        elif why := self._left_out(old):
            self.noted[why] += 1
        elif not self._names.is_due(old):
            self._importer.result.skipped_duplicates += 1
            self._extend(old)
        elif self._history.may_have_been_withdrawn(old):
            raise InterchangeError(f"its memory is not in {MEMORIES}, and may have been withdrawn")
        else:
            self._record(old, self._pending_event(old))

    def _left_out(self, old: OldEvent) -> str:
        kind = old.event_type
        if kind not in CARRIED or (kind.startswith("warning.") and not self._as_own):
            return "of bookkeeping made no memory, and stayed behind."
        # As an import it would be observed, and it was only ever an agent's word.
        unvouched = old.source is Source.AGENT and kind not in AGENT_CLAIMS and not self._as_own
        return "that an agent reported can come only with --as-own." if unvouched else ""

    def _pending_event(self, old: OldEvent) -> PendingEvent:
        pending = pending_event_of(self._importer, old)
        context = pending.context | {"external_id": self._names.name(old.id)}
        if parent := self._names.event(context.pop("causal_parent_event_id", "")):
            context["causal_parent_event_id"] = parent.event_id
        return replace(pending, context=context)

    def _record(self, old: OldEvent, pending: PendingEvent) -> None:
        kind = pending.kind
        if kind in COMMANDS:
            self._record_run(old, pending)
        elif kind in _COVERING:
            verdict = self._cover(pending, self._names.claims(self._history.covered_by(old)))
            if kind == EventType.INTEGRATION_LANDED:
                self._declare_fixes(old, verdict)
        elif kind in WITHDRAWALS:
            self._record_withdrawal(old, pending)
        elif kind in _COMPLETIONS:
            self._record_completion(old, pending)
        elif kind.startswith("warning."):
            self._record_warning(old, pending)
        else:
            self._importer.append(pending)

    def _record_run(self, old: OldEvent, pending: PendingEvent) -> None:
        project, payload = self._project, dict(pending.payload)
        output = Output(project.guard, payload.pop("excerpt", ""))
        command = CommandPayload.of(pending).command
        if pending.kind == EventType.AGENT_FAILURE_REPORT:
            payload |= output.of_failure()
            payload |= stored_fields(CommandPayload, command=project.storable(command))
            self._importer.append(replace(pending, payload=payload, redacted=output.redacted))
            return
        line, source = project.read_line(command), pending.source
        if pending.kind in PASSES:
            for failure in self._names.claims(self._history.mended_by(old))[:1]:
                named = CommandPayload.of(failure).failure_signature
                payload |= stored_fields(CommandPayload, resolves_signature=named)
        elif source is not Source.AGENT and self._last_run_here(line) > old.recorded_at:
            # An old failure must not reopen what has been fixed since, so it groups apart.
            source = Source.IMPORT
        record_reported_result(
            project, replace(pending, payload=payload, source=source), line, output
        )

    def _last_run_here(self, line: ShellLine) -> int:
        uses = uses_key("exact", forms_of(main_parts(line))["exact"])
        if uses not in self._last_runs:
            runs = (
                it for it in self._store.linked_newest(uses) if not Context.of(it).imported_from
            )
            self._last_runs[uses] = next((it.wall_ms for it in runs), 0)
        return self._last_runs[uses]

    def _record_completion(self, old: OldEvent, pending: PendingEvent) -> None:
        if stand_in := self._names.event(old.id):
            # The work must not count as done already on account of its own stand-in.
            self._importer.append(replace(pending, payload=stand_in.payload))
        else:
            record_completion(self._project, pending)

    def _cover(self, pending: PendingEvent, claims: list[Event]) -> Event:
        with self._importer.at(pending.wall_ms or 0):
            return self._importer.append(
                target_claims(pending, share_if_approved(self._project, pending, claims))
            )

    def _extend(self, old: OldEvent) -> None:
        """Give a verdict that is already here to the claims that have only now arrived."""
        known = self._names.event(old.id)
        if known is None or old.event_type not in (EventType.REVIEW_APPROVED, *LANDINGS):
            return
        for claim in self._names.claims(self._history.covered_by(old)):
            name = f"{self._names.name(old.id)}:{claim.event_id[:12]}"
            is_late = (
                claim.lamport > known.lamport and claim.event_type != EventType.DRAFT_SUBMITTED
            )
            if is_late and not self._importer.known(name):
                pending = self._pending_event(old)
                self._cover(
                    replace(pending, context=pending.context | {"external_id": name}), [claim]
                )

    def _declare_fixes(self, old: OldEvent, landing: Event) -> None:
        for failure in self._names.claims(self._history.mended_by(old)):
            gotcha = find_memory(self._store, failure.event_id)
            is_last = gotcha and gotcha.source_event_ids[-1] == failure.event_id
            if not gotcha or not is_last or not GotchaContent.of(gotcha).awaits_commit:
                continue
            # A pass that named its own commit was the fix in 0.1, and stays it.
            if (
                GotchaContent.of(gotcha).stands
                or not GotchaContent.of(gotcha).fixes[0].after_commit
            ):
                said = DeclaredFixPayload((Fix(FixKind.LANDED).entry(failure.event_id),)).stored()
                fix = self._importer.pending_event(
                    EventType.FIX_DECLARED,
                    landing.source,
                    said,
                    landing.wall_ms,
                    commit_sha=landing.commit_sha,
                )
                self._importer.append(target_claims(fix, [failure]))

    def _record_withdrawal(self, old: OldEvent, pending: PendingEvent) -> None:
        claims = self._names.claims(self._history.ended_by(old))
        if pending.kind != EventType.FACT_CHANGED:
            self._importer.append(target_claims(pending, claims))
            return
        # Only a supersession that takes place may be shown as lineage.
        heeded = [it for it in claims if self._as_own or it.source is Source.IMPORT]
        lineage = LineagePayload(replaces=heeded[-1].event_id if heeded else "").stored()
        named = tuple(it.event_id for it in heeded)
        self._importer.append(replace(pending, payload=pending.payload | lineage, targets=named))

    def _record_warning(self, old: OldEvent, pending: PendingEvent) -> None:
        if pending.kind not in OUTCOMES:
            matched = (self._history.members(it) for it in texts(old.payload, "matches"))
            claims = self._names.claims([it[0] for it in matched if it])
            self._importer.append(replace(pending, targets=tuple(it.event_id for it in claims)))
        elif warning := self._names.event(text(old.payload, "warning_event_id")):
            said, named = {"warning_event_id": warning.event_id}, warning.targets
            self._importer.append(
                replace(pending, payload=said, targets=(warning.event_id, *named))
            )

    def _promote(self, step: OldTransition) -> None:
        name = self._names.name(step.id)
        claims = self._names.claims(self._history.members(step.memory_id))
        memory = find_memory(self._store, claims[-1].event_id) if claims else None
        if memory and memory.is_current and not self._importer.known(name):
            said = {"to": step.to_state, "actor": step.actor, "note": step.note}
            pending = self._importer.pending_event(
                EventType.HUMAN_PROMOTION,
                step.actor_source,
                said | {"memory_id": memory.memory_id},
                step.recorded_at,
                external_id=name,
            )
            with self._importer.at(step.recorded_at):
                record_judgement(self._project, pending, memory)

    def end(self, old: OldMemory) -> None:
        """Withdraw what 0.1 had withdrawn and no event has: after a revert, or a lost line."""
        claims = self._names.standing(self._history.members(old.id))
        mine = [it for it in claims if self._as_own or it.source is Source.IMPORT]
        if len(mine) < len(claims):
            self.noted["that you vouched for can be withdrawn only with --as-own."] += 1
        if not mine:
            return
        step, heir = self._history.endings.get(old.id), self._history.successors.get(old.id)
        heirs = self._names.claims(self._history.members(heir.id)) if heir else []
        kind = _ENDING_KINDS[old.trust_state]
        if kind == EventType.FACT_SUPERSEDED and not heirs:
            kind = EventType.HUMAN_INVALIDATION
        said = SupersessionPayload(
            heirs[0].event_id if heirs else "", reason=step.note if step else None
        ).stored()
        when = old.invalid_at or (step.recorded_at if step else mine[-1].wall_ms)
        source = self._importer.authority(Source.KERNEL)
        self._importer.append(
            target_claims(
                self._importer.pending_event(kind, source, said | {"why": "import"}, when), mine
            )
        )
