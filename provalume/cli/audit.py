"""`provalume audit`."""

from pathlib import Path
from typing import Annotated

from typer import Option

from provalume import validation
from provalume.audit.claims.results import ClaimsRequest
from provalume.cli.shared.options import AsJson, Db, Label, Ledger
from provalume.errors import ValidationError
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
    from provalume.cli import audit_answer

    if ledger and not remote:
        raise ValidationError("--ledger names a ledger on a remote: add --remote.")
    seconds = validation.seconds(timeout)
    asked = ClaimsRequest(run_checks, seconds) if claims or run_checks else None
    return audit_answer.audit(
        strict=strict,
        remote=remote,
        ledger=ledger,
        allow_empty=allow_empty,
        base=base,
        asked=asked,
        code_quality=code_quality,
        db=db,
        project=project,
        as_json=as_json,
    )
