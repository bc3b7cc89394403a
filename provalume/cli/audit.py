"""`provalume audit`."""

import os
from pathlib import Path
from typing import Annotated

from typer import Option

from provalume import validation
from provalume._project import output_path
from provalume.audit.claims.results import ClaimsReport, ClaimsRequest
from provalume.audit.report import AuditReport
from provalume.cli import ci_reports
from provalume.cli.shared.exits import FAILED, OK, print_json
from provalume.cli.shared.options import AsJson, Db, Label, Ledger
from provalume.cli.shared.stores import open_store
from provalume.cli.shared.terminal import progress, show, show_table
from provalume.errors import StoreError, ValidationError
from provalume.model import labels
from provalume.track.fact_checks import CHECK_SECONDS


def audit(
    strict: Annotated[bool, Option("--strict", help="Fail on warnings too.")] = False,
    remote: Annotated[
        str | None,
        Option(metavar="NAME|URL", help="Audit the team's ledger there. It needs no store."),
    ] = None,
    ledger: Ledger = None,
    allow_empty: Annotated[
        bool, Option("--allow-empty", help="Only warn if the remote has no ledger and no pin yet.")
    ] = False,
    base: Annotated[
        str | None,
        Option(
            metavar="BRANCH",
            help="Where signers, pins and checks are read. By default the trunk, and for --claims"
            " a pull request's target.",
        ),
    ] = None,
    claims: Annotated[
        bool, Option("--claims", help="Also say which claims this branch puts in doubt.")
    ] = False,
    run_checks: Annotated[
        bool,
        Option("--run-checks", help="As --claims, and run the base's provalume.checks here."),
    ] = False,
    timeout: Annotated[
        float, Option(metavar="SECONDS", help="Time allowed for each check.")
    ] = CHECK_SECONDS,
    code_quality: Annotated[
        Path | None, Option(metavar="FILE", help="Also write GitLab's code quality report here.")
    ] = None,
    db: Db = None,
    project: Label = None,
    as_json: AsJson = False,
) -> int:
    """Verify every hash and pin, replay the journal and compare. Changes nothing.

    Example: provalume audit --remote origin --claims --run-checks
    """
    from provalume.audit.auditor import audit_remote, audit_store

    if ledger and not remote:
        raise ValidationError("--ledger names a ledger on a remote: add --remote.")
    seconds = validation.seconds(timeout)
    asked = ClaimsRequest(run_checks, seconds) if claims or run_checks else None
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
