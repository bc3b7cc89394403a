"""Syncing unattended: only with a ledger that the team already has, and never with a prompt."""

import os
import time
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from pathlib import Path

from provalume._project import Project, ProjectLocation, open_project
from provalume.errors import StoreError, ValidationError, describe
from provalume.git.process import Git, Unanswered
from provalume.git.remotes import error_line
from provalume.model.values import iso_time
from provalume.store.segments import file_lock
from provalume.sync import membership
from provalume.sync.sync import SyncRequest, sync
from provalume.text.plain_text import one_line, shorten
from provalume.text.secrets.redaction import redact

LONGEST_SECONDS = 600
FAILED = "failed"
# Git has no terminal already. These keep it, ssh and the credential manager from opening a window.
NO_PROMPTS = {
    "GIT_ASKPASS": "",
    "SSH_ASKPASS": os.devnull,
    "SSH_ASKPASS_REQUIRE": "never",
    "GCM_INTERACTIVE": "never",
}


def has_joined(project: Project) -> bool:
    """Whether this store has synced with a ledger before."""
    with project.store.reading():
        return bool(project.store.setting("ledger_name"))


def team_has_ledger(project: Project, seconds: float) -> bool:
    """Ask the remembered remote, or else origin. Raises if it does not answer in `seconds`."""
    try:
        at = membership.address(project, None, None)
    except ValidationError:
        if has_joined(project):
            raise
        return False
    git = Git(project.location.root, seconds, NO_PROMPTS)
    listing = git.text("ls-remote", "--", at.remote.where, at.ref)
    if isinstance(listing, Unanswered):
        raise ValidationError(f"The remote {at.remote} cannot be reached ({error_line(git)}).")
    return bool(listing)


@contextmanager
def next_in_line(database: Path) -> Iterator[bool]:
    """Wait for the unattended sync that is running. False if another is waiting already.

    That one starts later than this call, so it sends all that this one would.
    """
    with ExitStack() as running:
        try:
            # With no patience at all, two that come together could each give way to the other.
            with file_lock(Path(f"{database}-sync-waiting"), 0.5):
                lock = file_lock(Path(f"{database}-sync-running"), LONGEST_SECONDS + 10)
                running.enter_context(lock)
            is_next = True
        except StoreError:
            is_next = False
        yield is_next


def sync_unattended(location: ProjectLocation, *, fetch_only: bool) -> str:
    """Sync, unless that would start a ledger. Returns the outcome in a line."""
    try:
        with closing(open_project(location)) as project:
            if not team_has_ledger(project, 60):
                return "found no ledger, and starts none: `provalume sync` does"
            report = sync(project, SyncRequest(fetch_only=fetch_only))
    except Exception as error:
        return f"{FAILED}: {describe(error)}"
    if problems := [*report.set_aside, *report.faults]:
        return f"{FAILED}: {problems[0]}"
    return f"sent {report.sent:,} and received {report.received:,}"


def keep_outcome(database: Path, outcome: str) -> None:
    line = f"{iso_time(time.time_ns() // 1_000_000)} {shorten(one_line(redact(outcome)[0]), 300)}"
    with suppress(OSError):
        Path(f"{database}-sync").write_text(line, encoding="utf-8", errors="replace")


def last_outcome(database: Path) -> tuple[str, str]:
    """The time and the outcome of the last unattended sync. Both are empty if there was none."""
    try:
        line = Path(f"{database}-sync").read_text(encoding="utf-8", errors="replace")
    except OSError:
        return "", ""
    when, _, outcome = line.partition(" ")
    return when, outcome
