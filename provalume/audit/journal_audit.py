"""Auditing one journal: verify its chain, replay a copy of it, and compare the projections."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, nullcontext, suppress
from itertools import islice

from provalume._project import Project
from provalume.audit.chain import ChainCheck, leak_findings
from provalume.audit.replay import replay, summarise
from provalume.audit.report import AuditReport, Finding
from provalume.audit.second_process import SecondProcess, SecondProcessError, is_worthwhile, started
from provalume.errors import IntegrityError
from provalume.journal.progress import Progress, no_progress
from provalume.model.sentences import counted
from provalume.model.values import Json
from provalume.store import inspection
from provalume.store.connection import PRAGMAS
from provalume.store.tables import Store
from provalume.store.writer import stored_writer

MOST_FINDINGS = 20


def audit_journal(project: Project, *, deep: bool, progress: Progress = no_progress) -> AuditReport:
    with suppress(SecondProcessError):
        return _Audit(project, progress, deep=deep, may_share=deep).run()
    return _Audit(project, progress, deep=deep, may_share=False).run()


class _Audit:
    """One audit. With `may_share`, a second process may take a part of the work."""

    def __init__(
        self, project: Project, progress: Progress, *, deep: bool, may_share: bool
    ) -> None:
        self._project, self._progress = project, progress
        self._deep, self._may_share = deep, may_share
        self._findings: list[Finding] = []
        self._checks = ["pragmas", "sqlite_integrity"]
        self._stats: Json = {"events": 0, "chain_head": None}

    def run(self) -> AuditReport:
        store, findings, stats = self._project.store, self._findings, self._stats
        with store.reading():
            findings += _pragmas(store)
        try:
            with closing(inspection.private_copy(store)) as copy, copy.writing():
                self._check_file(copy)
                shares = self._may_share and is_worthwhile(copy)
                with started(copy, self._project.guard) if shares else nullcontext() as second:
                    self._check_journal(copy, second)
        except IntegrityError as error:
            message = str(error).replace("The scratch store", str(store.path or "The store"))
            findings.append(Finding(self._checks[-1], "error", message))
        if contradicted := stats.get("unresolved_contradictions"):
            message = f"{counted(contradicted, 'claim')} in disagreement: see `provalume recall`."
            findings.append(Finding("contradictions", "info", message))
        return AuditReport(tuple(findings), tuple(self._checks), stats, stats["chain_head"])

    def _check_file(self, copy: Store) -> None:
        if complaint := inspection.damage(copy):
            raise IntegrityError(
                f"SQLite finds the file damaged ({complaint}): run `provalume recover`."
            )
        self._checks += ["append_only_triggers", "schema"]
        self._findings += _schema(copy)
        self._checks += ["credential_scan", "event_chain"]

    def _check_journal(self, copy: Store, second: SecondProcess | None) -> None:
        chain = ChainCheck(copy, None if second else self._project.guard)
        faults = list(islice(chain.findings(self._progress), MOST_FINDINGS))
        self._findings += faults
        after_faults = len(self._findings)
        self._findings += [_fork(writer, side.seq) for writer, side in chain.forks.items()]
        try:
            self._stats |= _counts(copy)
            if self._deep and not any(fault.check == "event_chain" for fault in faults):
                self._checks.append("projection_consistency")
                self._findings += _projections(copy, self._progress, second)
                self._stats |= _replayed_counts(self._project, copy)
        except (IntegrityError, sqlite3.Error) as error:
            if second:  # Its findings must not be lost with the rest of the replay.
                raise SecondProcessError from error
            raise
        if second:
            leaks = islice(leak_findings(second.leaks()), MOST_FINDINGS - len(faults))
            self._findings[after_faults:after_faults] = leaks


def _fork(writer: str, seq: int) -> Finding:
    """Whether it is a fault depends on the pins, which the caller holds."""
    message = f"The chain of writer {writer} forks at number {seq}, and both sides are kept."
    return Finding("forks", "info", message, {"writer": writer})


def _pragmas(store: Store) -> Iterator[Finding]:
    wanted: Json = PRAGMAS | ({"journal_mode": "wal"} if store.path else {})
    for name, value in wanted.items():
        if (found := store.pragma(name)) != value:
            message = f"PRAGMA {name} is {found}, not {value}: set it back with sqlite3."
            yield Finding("pragmas", "warning" if name == "journal_mode" else "error", message)


def _schema(store: Store) -> Iterator[Finding]:
    for kind, name in inspection.schema_differences(store):
        check = "append_only_triggers" if kind == "trigger" else "schema"
        message = (
            f"The {kind} {name[:60]!r} is missing, altered or foreign: run `provalume rebuild`."
        )
        yield Finding(check, "error", message)


def _projections(
    copy: Store, progress: Progress, second: SecondProcess | None
) -> Iterator[Finding]:
    if writer := inspection.shortened_chain(copy):
        message = f"The last events of writer {writer} are missing: run `provalume recover`."
        yield Finding("event_chain", "error", message)
        return
    for name, row_id in replay(copy, progress, second.links() if second else None)[1]:
        where = f" at the id that starts {row_id}" if row_id else ""
        message = f"The {name} projection differs from the journal{where}: run `provalume rebuild`."
        yield Finding("projection_consistency", "error", message, {"id": row_id})


def _counts(store: Store) -> Json:
    writer = stored_writer(store)
    head = store.head(writer.id) if writer else None
    return {
        "events": inspection.count_events(store),
        "chain_head": head[1] if head else None,
        "memories_by_trust": inspection.count_memories(store, "trust"),
        "memories_by_type": inspection.count_memories(store, "type"),
    }


def _replayed_counts(project: Project, copy: Store) -> Json:
    folded = summarise(copy, project.branch(), 0)
    endings = folded.invalidations + folded.supersessions + folded.rejections
    return {
        "transitions": folded.promotions + endings,
        "refused_transitions": folded.refusals,
        "unresolved_contradictions": folded.contradictions,
    }
