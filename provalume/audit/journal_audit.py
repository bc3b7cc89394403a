"""Auditing one journal: verify its chain, replay a copy of it, and compare the projections."""

from collections.abc import Iterator
from contextlib import closing
from itertools import islice

from provalume._project import Project
from provalume.audit.chain import ChainCheck
from provalume.audit.replay import replay, summarise
from provalume.audit.report import AuditReport, Finding
from provalume.errors import IntegrityError
from provalume.journal.progress import Progress, no_progress
from provalume.model.sentences import counted
from provalume.model.values import Json
from provalume.store import inspection, queries
from provalume.store.connection import PRAGMAS
from provalume.store.tables import Store
from provalume.store.writer import stored_writer

MOST_FINDINGS = 20


def audit_journal(project: Project, *, deep: bool, progress: Progress = no_progress) -> AuditReport:
    with project.store.reading():
        findings = list(_pragmas(project.store))
    checks = ["pragmas", "sqlite_integrity"]
    stats: Json = {"events": 0, "chain_head": None}
    try:
        with closing(inspection.private_copy(project.store)) as copy, copy.writing():
            if complaint := inspection.damage(copy):
                raise IntegrityError(
                    f"SQLite finds the file damaged ({complaint}): run `provalume recover`."
                )
            checks += ["append_only_triggers", "schema"]
            findings += _schema(copy)
            checks += ["credential_scan", "event_chain"]
            chain = ChainCheck(copy, project.guard)
            faults = list(islice(chain.findings(progress), MOST_FINDINGS))
            findings += faults
            findings += [_fork(writer, side.seq) for writer, side in chain.forks.items()]
            stats |= _counts(copy)
            if deep and not any(fault.check == "event_chain" for fault in faults):
                checks.append("projection_consistency")
                findings += _projections(copy, progress)
                stats |= _replayed_counts(project, copy)
    except IntegrityError as error:
        message = str(error).replace("The scratch store", str(project.store.path or "The store"))
        findings.append(Finding(checks[-1], "error", message))
    if contradicted := stats.get("unresolved_contradictions"):
        message = f"{counted(contradicted, 'claim')} in disagreement: see `provalume recall`."
        findings.append(Finding("contradictions", "info", message))
    return AuditReport(tuple(findings), tuple(checks), stats, stats["chain_head"])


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


def _projections(copy: Store, progress: Progress) -> Iterator[Finding]:
    if writer := inspection.shortened_chain(copy):
        message = f"The last events of writer {writer} are missing: run `provalume recover`."
        yield Finding("event_chain", "error", message)
        return
    for name, row_id in replay(copy, progress)[1]:
        where = f" at the id that starts {row_id}" if row_id else ""
        message = f"The {name} projection differs from the journal{where}: run `provalume rebuild`."
        yield Finding("projection_consistency", "error", message, {"id": row_id})


def _counts(store: Store) -> Json:
    writer = stored_writer(store)
    head = store.head(writer.id) if writer else None
    return {
        "events": sum(queries.count_events(store).values()),
        "chain_head": head[1] if head else None,
        "memories_by_trust": queries.count_memories(store, "trust"),
        "memories_by_type": queries.count_memories(store, "type"),
    }


def _replayed_counts(project: Project, copy: Store) -> Json:
    folded = summarise(copy, project.branch(), 0)
    endings = folded.invalidations + folded.supersessions + folded.rejections
    return {
        "transitions": folded.promotions + endings,
        "refused_transitions": folded.refusals,
        "unresolved_contradictions": folded.contradictions,
    }
