"""`provalume audit`, `rebuild`, `recover` and `eval`."""

import json
import os
from pathlib import Path
from typing import Annotated

from typer import Option

from provalume._project import locate, output_path
from provalume.audit import replay, scenarios
from provalume.audit.report import AuditReport, Finding
from provalume.cli.govern.trust import operator_only
from provalume.cli.shared.exits import FAILED, OK, note, print_json
from provalume.cli.shared.options import AsJson, Db, Label, Ledger
from provalume.cli.shared.stores import open_store
from provalume.cli.shared.terminal import progress, show, show_table
from provalume.errors import StoreError, ValidationError
from provalume.model.sentences import counted
from provalume.text.plain_text import clean, one_line


def audit(
    strict: Annotated[bool, Option("--strict", help="Fail on warnings too.")] = False,
    remote: Annotated[
        str | None,
        Option(metavar="NAME|URL", help="Audit the team's ledger there. It needs no store."),
    ] = None,
    ledger: Ledger = None,
    base: Annotated[
        str | None,
        Option(metavar="BRANCH", help="Where signers and pins are read. By default, the trunk."),
    ] = None,
    db: Db = None,
    project: Label = None,
    as_json: AsJson = False,
) -> int:
    """Verify every hash and pin, replay the journal and compare. Changes nothing.

    Example: provalume audit --remote origin --strict
    """
    if ledger and not remote:
        raise ValidationError("--ledger names a ledger on a remote: add --remote.")
    report = _audited(db, project, remote, ledger, base)
    ok, summary = report.ok and not (strict and report.warnings), report.summary()
    if report.ok and not ok:
        summary = f"Audit failed: --strict allows no warning. {report.warnings[0].message}"
    if as_json:
        print_json(report.as_dict() | {"ok": ok, "summary": summary})
        return OK if ok else FAILED
    show(summary, "green" if ok else "red")
    show_table(
        [(it.severity, it.check, it.message) for it in report.findings if it.message not in summary]
    )
    if ok and report.chain_head:
        show(f"Chain head: {report.chain_head}", "dim")
    for finding in (*report.errors, *report.warnings) if os.environ.get("GITHUB_ACTIONS") else ():
        print(_annotation(finding))
    return OK if ok else FAILED


def _audited(
    db: str | None, label: str | None, remote: str | None, ledger: str | None, base: str | None
) -> AuditReport:
    from provalume.audit.auditor import audit_remote, audit_store

    with progress("Checking events") as tick:
        if remote:
            with open_store(db, label, missing="ignore") as found:
                return audit_remote(found, remote, ledger, base, tick)
        with open_store(db, label, missing="refuse") as found:
            report = audit_store(found, deep=True, base=base, progress=tick)
    if report.ok and not report.stats["events"]:
        raise StoreError("There is nothing to audit: the store holds no events yet.")
    return report


def _annotation(finding: Finding) -> str:
    """A finding as a GitHub Actions workflow command, which must stay on its one line."""
    where = f",file={finding.detail['path']}" if "path" in finding.detail else ""
    message = one_line(clean(finding.message)).replace("%", "%25")
    return f"::{finding.severity} title=Provalume {finding.check}{where}::{message}"


def rebuild(
    check: Annotated[
        bool, Option("--check", help="Change nothing, and exit 1 if anything would change.")
    ] = False,
    db: Db = None,
    project: Label = None,
    as_json: AsJson = False,
) -> int:
    """Derive the memories and indexes again from the journal.

    Example: provalume rebuild --check
    """
    with open_store(db, project, missing="refuse") as found, progress("Folding events") as tick:
        stats = replay.rebuild(found, check_only=check, progress=tick)
    if as_json:
        print_json(stats)
    else:
        changed = ", ".join(stats.differences)
        outcome = f"{'Would mend' if check else 'Mended'}: {changed}." if changed else "No change."
        kept = (
            f"{stats.memories_written:,} {'memory' if stats.memories_written == 1 else 'memories'}"
        )
        show(f"Folded {counted(stats.events_processed, 'event')} into {kept}. {outcome}")
    return FAILED if check and stats.differences else OK


def evaluate(
    names: Annotated[
        list[str] | None,
        Option("--scenario", metavar="NAME", help="Play only this one. May be repeated."),
    ] = None,
    out: Annotated[Path | None, Option(metavar="FILE", help="Also write the JSON here.")] = None,
    as_json: AsJson = False,
) -> int:
    """Replay the trust scenarios against this installation.

    Example: provalume eval --scenario poisoning
    """
    out = out and output_path(out)
    report = scenarios.play(names or ())
    try:
        if out:
            out.write_text(json.dumps(report, indent=2) + "\n")
    except OSError as error:
        raise ValidationError(f"Cannot write {out} ({error.strerror}): check the path.") from None
    if as_json:
        print_json(report)
    else:
        rows = []
        for played in report["scenarios"]:
            rows.append(
                ("ok" if played["passed"] else "failed", played["name"], played["description"])
            )
            rows += [("", "", f"Not so: {it}") for it, held in played["checks"].items() if not held]
        show_table(rows)
        show(report["summary"])
    return OK if report["passed"] else FAILED


def recover(db: Db = None, as_json: AsJson = False) -> int:
    """Replace a damaged store with one that holds every event that is still intact.

    Example: provalume recover
    """
    from provalume.audit import recovery

    operator_only("recover a store")
    with progress("Reading events") as tick:
        done = recovery.recover(locate(db), tick)
    if as_json:
        print_json(done)
    else:
        show(f"Recovered {counted(done.events, 'event')}. The old files are in {done.directory}.")
        for remark in done.notes:
            note(remark)
    return OK if done.complete else FAILED
