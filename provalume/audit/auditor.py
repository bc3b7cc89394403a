"""`audit`: check a store and its pins, or a remote ledger with no store at all."""

import tempfile
from collections.abc import Callable, Iterator
from contextlib import closing
from pathlib import Path
from typing import TYPE_CHECKING, Literal

from provalume._dataclass import replace
from provalume._project import Project
from provalume.audit import journal_audit
from provalume.audit.base_branch import Base, local_base, remote_base
from provalume.audit.claims.results import ClaimsRequest
from provalume.audit.report import AuditReport, Finding
from provalume.errors import StoreError, ValidationError
from provalume.git.ledger import LedgerRef
from provalume.git.remotes import RemoteCache
from provalume.journal.journal import Journal
from provalume.journal.progress import Progress, no_progress
from provalume.model.sentences import counted, listed
from provalume.store.tables import Store
from provalume.sync import pins
from provalume.sync.pins import LOCK_NAME, Pin
from provalume.track.policy import policy_in

# The rest of `sync` loads pydantic and cryptography, which the audit of a store does without.
if TYPE_CHECKING:
    from provalume.sync.membership import Address


def audit_store(
    project: Project,
    *,
    deep: bool,
    base: str | None = None,
    claims: ClaimsRequest | None = None,
    progress: Progress = no_progress,
) -> AuditReport:
    report = journal_audit.audit_journal(project, deep=deep, progress=progress)
    if not report.ok:
        return report
    # The pins in a worktree are about the project's store, and a scratch store is not that.
    branch = local_base(project, base) if project.store.path else None
    found = _pin_findings(project, branch, report, complete=False)
    report = _extend_report(report, [], list(found), ["pins"])
    return _with_claims(report, project, claims, base, lambda name: local_base(project, name))


def audit_remote(
    project: Project,
    remote: str,
    name: str | None,
    base: str | None,
    progress: Progress = no_progress,
    *,
    claims: ClaimsRequest | None = None,
    allow_empty: bool = False,
) -> AuditReport:
    """Read the whole ledger into a temporary store. `project`'s own is asked only for defaults."""
    from provalume.sync import membership

    at = membership.address(project, remote, name)
    with tempfile.TemporaryDirectory() as folder, closing(Store(None, spill=True)) as store:
        ledger = LedgerRef(RemoteCache(Path(folder, "ledger"), at.remote, project.checkout), at.ref)
        ledger.fetch()
        branch = remote_base(project, at.remote, base, Path(folder, "code"))
        fresh = replace(project, journal=Journal(store, project.guard))
        findings = _adopt(fresh, branch)
        findings += _read(fresh, ledger, at, progress)
        _adopt(fresh, branch)  # A revoked key counts only once its true head is here.
        report = _audit_received(fresh, branch, findings, progress)
        if not ledger.files and report.ok:
            absent = (
                f"There is nothing to audit: {at.remote} has no {at.ref}. Run `provalume sync`."
            )
            if not allow_empty:
                raise StoreError(absent)
            # With no ledger there is nothing to pin, either.
            return replace(report, findings=(*findings, Finding("segments", "warning", absent)))

        def base_named(name: str | None) -> Base | None:
            same = branch and name in (None, branch.name)
            return branch if same else remote_base(project, at.remote, name, Path(folder, "code"))

        return _with_claims(report, fresh, claims, base, base_named)


def _audit_received(
    fresh: Project, branch: Base | None, findings: list[Finding], progress: Progress
) -> AuditReport:
    from provalume.sync.faults import untrusted_writers
    from provalume.sync.publisher import own_writers

    store, report = fresh.store, journal_audit.audit_journal(fresh, deep=True, progress=progress)
    pinned = list(_pin_findings(fresh, branch, report, complete=True))
    with store.reading():
        ours = sum(store.heads()[it][0] for it in own_writers(store))
        stats = report.stats | {"events": report.stats["events"] - ours, "chain_head": None}
        untrusted = sorted(untrusted_writers(store))
    if untrusted:
        message = f"No enrolled key stands behind {listed(untrusted, 3)}: held at `observed`."
        pinned.append(Finding("signatures", "info", message))
    report = replace(report, stats=stats, chain_head=None)
    return _extend_report(report, findings, pinned, ["segments", "signatures", "pins"])


def _with_claims(
    report: AuditReport,
    project: Project,
    asked: ClaimsRequest | None,
    base: str | None,
    base_named: Callable[[str | None], Base | None],
) -> AuditReport:
    """A request's target branch is what the claims are held against. It never names the signers."""
    if asked is None or not report.ok:
        return report
    from provalume.audit.claims.comparison import target_branch
    from provalume.audit.claims.review import review_claims

    claims = review_claims(project, base_named(base or target_branch()), asked)
    found = [
        Finding("claims", it.severity, it.headline, {"path": it.path, "line": it.line})
        for it in claims.doubts
    ]
    return replace(_extend_report(report, [], found, ["claims"]), claims=claims)


def _extend_report(
    report: AuditReport, before: list[Finding], after: list[Finding], checks: list[str]
) -> AuditReport:
    findings = (
        *before[: journal_audit.MOST_FINDINGS],
        *report.findings,
        *after[: journal_audit.MOST_FINDINGS],
    )
    return replace(report, findings=findings, checks_run=(*report.checks_run, *checks))


def _adopt(fresh: Project, base: Base | None) -> list[Finding]:
    if base is None:
        message = "There is no base branch, so no key is trusted: name one with --base."
        return [Finding("signatures", "warning", message)]
    with fresh.journal.writing():
        policy, notes = policy_in(fresh, base.files, base.name)
        fresh.journal.adopt(policy, {})
    return [Finding("signatures", "warning", note) for note in notes]


def _read(
    fresh: Project, ledger: LedgerRef, at: "Address", progress: Progress
) -> Iterator[Finding]:
    from provalume.sync import membership
    from provalume.sync.receiver import Receiver, SetAside

    if not ledger.files:
        return
    if membership.read_cover(ledger) is None:
        message = f"{membership.COVER} is missing or damaged: have a teammate sync."
        yield Finding("segments", "error", message)
        return
    receiver = Receiver(fresh.journal, ledger, progress)
    receiver.receive(membership.cover_for(fresh, ledger, at, join=False).ledger)
    for path, reason in sorted(receiver.set_aside.items()):
        yield Finding("segments", "error", str(SetAside(path, reason)))


def _pin_findings(
    project: Project, base: Base | None, report: AuditReport, *, complete: bool
) -> Iterator[Finding]:
    """`complete` says that the store holds all that the ledger does."""
    try:
        here = pins.pinned_here(project) if complete or project.store.path else set()
        there = (
            pins.read_pins(base.files[LOCK_NAME], f"{LOCK_NAME} on {base.name}") if base else set()
        )
    except ValidationError as error:
        yield _at_lock("error", str(error))
        return
    with project.store.reading():
        found = [it for pin in sorted(here | there) for it in _unmet(project.store, pin, complete)]
        forked = [it.detail["writer"] for it in report.findings if it.check == "forks"]
        forks = pins.open_forks(project.store, here | there, forked)
    yield from sorted(found, key=lambda it: it.severity)
    if forks:
        from provalume.sync.faults import describe_fork

        yield from (Finding("event_chain", "error", describe_fork(it)) for it in forks)
    # A branch that is merely behind its base has removed nothing.
    if (
        base
        and pins.lost_pins(here, there)
        and (lost := pins.lost_pins(here, base.inherited_pins()))
    ):
        yield _at_lock(
            "error",
            f"{LOCK_NAME} has lost or lowered {counted(len(lost), 'pin')} of {base.name}'s, first"
            f" that of writer {lost[0].writer}: take the file from {base.name}, and pin again.",
        )
    if complete and not here | there:
        message = "Nothing is pinned, so a rollback would not show: commit a `provalume pin`."
        yield Finding("pins", "warning", message)


def _unmet(store: Store, pin: Pin, complete: bool) -> Iterator[Finding]:
    event = store.event(pin.head)
    if event and (event.writer, event.seq) == pin[:2]:
        return
    from provalume.sync.publisher import own_writers

    named = f"Event number {pin.seq} of writer {pin.writer} is pinned"
    if event or pin.seq <= (store.head(pin.writer) or (0,))[0]:
        yield _at_lock("error", f"{named}, but another stands in its place: restore the original.")
    elif complete:
        remedy = "have a clone that holds it run `provalume sync`"
        yield _at_lock("error", f"{named}, but the ledger lacks it: {remedy}.")
    elif pin.writer in own_writers(store):
        yield _at_lock("error", f"{named}, but this store has lost it: sync, or restore a copy.")
    else:
        yield _at_lock("warning", f"{named}, but has not arrived here: run `provalume sync`.")


def _at_lock(severity: Literal["warning", "error"], message: str) -> Finding:
    return Finding("pins", severity, message, {"path": LOCK_NAME})
