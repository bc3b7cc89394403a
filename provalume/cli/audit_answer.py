"""Carrying out `provalume audit` and printing its report, without Typer."""

import gc
import os
from pathlib import Path

from provalume._project import output_path
from provalume.audit.auditor import audit_remote, audit_store
from provalume.audit.claims.results import ClaimsReport, ClaimsRequest
from provalume.audit.report import AuditReport
from provalume.cli import ci_reports
from provalume.cli.shared.exits import FAILED, OK, print_json
from provalume.cli.shared.stores import open_store
from provalume.cli.shared.terminal import progress, show, show_table
from provalume.errors import StoreError, ValidationError
from provalume.model import labels

# A replay makes millions of objects and hardly any cycles, so collecting often only slows it.
_OBJECTS_BETWEEN_COLLECTIONS = 200_000


def audit(
    *,
    strict: bool = False,
    remote: str | None = None,
    ledger: str | None = None,
    allow_empty: bool = False,
    base: str | None = None,
    asked: ClaimsRequest | None = None,
    code_quality: Path | None = None,
    db: str | None = None,
    project: str | None = None,
    as_json: bool = False,
) -> int:
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    gc.enable()
    code_quality = code_quality and output_path(code_quality)
    opened = open_store(db, project, missing="ignore" if remote else "refuse")
    with progress("Checking events") as tick, opened as found:
        if remote:
            report = audit_remote(
                found, remote, ledger, base, tick, claims=asked, allow_empty=allow_empty
            )
        else:
            report = audit_store(found, deep=True, base=base, claims=asked, progress=tick)
    if strict and not remote and report.ok and not report.stats["events"]:
        raise StoreError("There is nothing to audit: the store holds no events yet.")
    return _conclude(report, code_quality, strict=strict, as_json=as_json)


def _conclude(report: AuditReport, quality: Path | None, *, strict: bool, as_json: bool) -> int:
    ok, summary = report.ok and not (strict and report.warnings), report.summary()
    if report.ok and not ok:
        summary = f"Audit failed: --strict allows no warning. {report.warnings[0].message}"
    on_github = os.environ.get("GITHUB_ACTIONS")
    if as_json:
        print_json(report.as_dict() | {"ok": ok, "summary": summary})
    else:
        _show(report, summary, ok=ok)
        for annotation in ci_reports.annotations(report) if on_github else ():
            print(annotation)
    if on_github and (page := os.environ.get("GITHUB_STEP_SUMMARY")):
        _save(Path(page), "a", ci_reports.job_summary(report, summary))
    if quality:
        _save(quality, "w", ci_reports.code_quality(report))
    return OK if ok else FAILED


def _show(report: AuditReport, summary: str, *, ok: bool) -> None:
    show(summary, "green" if ok else "red")
    unsaid = [it for it in report.ledger_findings if it.message not in summary]
    show_table([(it.severity, it.check, it.message) for it in unsaid])
    if ok and report.chain_head:
        show(f"Chain head: {report.chain_head}", "dim")
    if report.claims:
        _show_claims(report.claims)


def _show_claims(claims: ClaimsReport) -> None:
    lines = [claims.summary(), *(f"Note: {it}" for it in claims.notes)]
    lines += ["", labels.DIGEST_BANNER] if claims.doubts else []
    for it in claims.doubts:
        lines += ["", f"[{it.severity}] {it.where}  {it.headline}", *labels.quoted(it.quotation)]
    show("\n".join(lines))


def _save(path: Path, mode: str, text: str) -> None:
    try:
        with path.open(mode, encoding="utf-8", errors="replace") as file:
            file.write(text)
    except OSError as error:
        raise ValidationError(f"Cannot write {path} ({error.strerror}): check the path.") from None
