"""`provalume sync`, `enrol` and `pin`."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from provalume._project import Project, locate
from provalume.cli.govern.trust import operator_only
from provalume.cli.shared.exits import FAILED, OK, note, print_json
from provalume.cli.shared.options import AsJson, Db, Label, Ledger
from provalume.cli.shared.stores import open_store
from provalume.cli.shared.terminal import progress, show, show_table
from provalume.errors import ValidationError
from provalume.model.events import Event
from provalume.model.gists import gist_of
from provalume.model.sentences import counted
from provalume.text.plain_text import one_line, shorten

if TYPE_CHECKING:
    from provalume.sync.sync import SyncReport

MOST_SHOWN = 20


def sync(
    remote: Annotated[
        str | None,
        Option(metavar="NAME|URL", help="Where the ledger is. It is remembered; origin at first."),
    ] = None,
    ledger: Ledger = None,
    dry_run: Annotated[bool, Option("--dry-run", help="Show what would leave.")] = False,
    fetch_only: Annotated[bool, Option("--fetch-only", help="Send nothing.")] = False,
    join: Annotated[
        bool, Option("--join", help="Join a ledger that does not look like this project's.")
    ] = False,
    prune: Annotated[
        bool, Option("--prune", help="Remove the files that were set aside from the ledger.")
    ] = False,
    restore: Annotated[
        bool, Option("--restore", help="Put back the bodies that an untrusted key blanked.")
    ] = False,
    db: Db = None,
    project: Label = None,
    as_json: AsJson = False,
) -> int:
    """Publish this store's shared events through git, and fetch the team's.

    Example: provalume sync --dry-run
    """
    from provalume.sync import sync as exchange

    if join or prune:
        operator_only("join or prune a ledger")
    if restore and fetch_only:
        raise ValidationError("--restore changes the ledger, and --fetch-only sends nothing.")
    if restore and not dry_run:
        operator_only("undo an erasure")
    request = exchange.SyncRequest(remote, ledger, fetch_only, join, prune, dry_run)
    if not (location := locate(db)).has_store:
        exchange.check_remote(location, request)
    guard = partial(operator_only, "choose where memories are sent")
    with (
        open_store(db, project, missing="empty" if dry_run else "create") as found,
        progress("Receiving events") as tick,
    ):
        report = _with_blanked(
            found,
            lambda: exchange.sync(found, request, tick, guard),
            restore=restore,
            dry_run=dry_run,
        )
    if as_json:
        print_json(report)
    elif dry_run:
        leaving = counted(len(report.outgoing), "event")
        show(f"Would send {leaving} to {report.remote} ({report.ref}).")
        show_table([event_row(it) for it in report.outgoing])
        for remark in report.notes:
            show(f"Note: {remark}")
    else:
        _show_sync(report, fetch_only=fetch_only)
    return OK if report.ok else FAILED


def _with_blanked(
    project: Project, exchange: Callable[[], "SyncReport"], *, restore: bool, dry_run: bool
) -> "SyncReport":
    """Sync, and tell of the bodies that are blank without right, or that were put back."""
    from dataclasses import replace

    from provalume.sync.blanked import blanked_events, restore_blanked

    restored = restore_blanked(project) if restore and not dry_run else []
    report = exchange()
    notes = list(report.notes)
    if restore and not dry_run:
        notes.append(f"Put back the text of {counted(len(restored), 'event')}.")
    blanked = blanked_events(project)
    if restore and dry_run:
        return replace(report, outgoing=(*report.outgoing, *blanked))
    if blanked:
        notes.append(
            f"An untrusted key blanked {counted(len(blanked), 'event')} in the ledger. See which"
            " with `provalume sync --restore --dry-run`, then restore or erase."
        )
    return replace(report, notes=tuple(notes))


def _show_sync(report: "SyncReport", *, fetch_only: bool) -> None:
    did = [] if fetch_only else [f"sent {counted(report.sent, 'event')}"]
    did += [
        f"received {counted(report.received, 'event') if fetch_only else f'{report.received:,}'}"
    ]
    if report.erased:
        did.append(f"erased {report.erased:,}")
    show(f"Synced with {report.remote} ({report.ref}): {', '.join(did)}.")
    for remark in report.notes:
        show(f"Note: {remark}")
    for problem in (*report.set_aside[:MOST_SHOWN], *report.faults):
        note(str(problem))
    if report.set_aside:
        files = counted(len(report.set_aside), "file")
        note(f"{files} set aside: a clone with a sound copy restores it; `sync --prune` drops it.")


def event_row(event: Event) -> tuple[str, str, str]:
    return event.event_id[:12], event.event_type, shorten(one_line(gist_of(event)), 70)


def enrol(
    name: Annotated[
        str | None,
        Argument(metavar="[NAME]", help="The key's holder. By default, git's user.email."),
    ] = None,
    key: Annotated[
        str | None, Option(metavar="FILE", help="Enrol this SSH key, not the store's.")
    ] = None,
    new_key: Annotated[
        Path | None, Option(metavar="FILE", help="Make a key for a CI job, and write it here.")
    ] = None,
    revoke: Annotated[
        bool, Option("--revoke", help="Stop trusting what NAME's keys sign from now on.")
    ] = False,
    db: Db = None,
    project: Label = None,
    as_json: AsJson = False,
) -> None:
    """Add a person's or a CI job's key to allowed_signers, so that their evidence counts.

    Example: provalume enrol ci --new-key ~/ci-key
    """
    from provalume.sync import enrolment, keys

    if sum(map(bool, (key, new_key, revoke))) > 1 or (revoke and not name):
        raise ValidationError("Give only one of --key, --new-key and NAME --revoke.")
    operator_only("enrol or revoke a key")
    with open_store(db, project, missing="refuse" if revoke else "create") as found:
        if revoke:
            done = enrolment.revoke(found, name or "")
        else:
            holder = enrolment.holder(found, name, is_new=bool(new_key))
            chosen = enrolment.new_key(found, new_key) if new_key else enrolment.own_key(found, key)
            done = enrolment.enrol(found, holder, chosen)
    if as_json:
        print_json(done)
        return
    did = "Revoked" if revoke else "Enrolled" if done.changed else "Already enrolled:"
    show(f"{did} {done.name} in {done.file}.")
    if new_key:
        show(
            f"Give the job the content of {new_key} as the secret {keys.VARIABLE}, then delete it."
        )
    show("Next: commit that file. It counts once it is on the remote's integration branch.", "dim")


def pin(
    accept_forks: Annotated[
        bool, Option("--accept-forks", help="Pin both sides of a fork, so that audits pass again.")
    ] = False,
    db: Db = None,
    project: Label = None,
    as_json: AsJson = False,
) -> None:
    """Write the chains' heads to provalume.lock, so that a rollback fails the audit.

    Example: provalume pin
    """
    from provalume.sync import pins

    if accept_forks:
        operator_only("accept a fork")
    with open_store(db, project, missing="refuse") as found:
        report = pins.pin(found, accept_forks=accept_forks)
    if as_json:
        print_json(report)
        return
    heads = counted(report.pins, "head")
    show(
        f"Pinned {heads} in {report.file}: commit it."
        if report.changed
        else f"{report.file} already pins {heads}."
    )
    for remark in report.notes:
        show(f"Note: {remark}")
