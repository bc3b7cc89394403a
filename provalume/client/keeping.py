"""Checking the store, sharing it and erasing from it."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING

from provalume import checks
from provalume.client.handle import Handle, texts
from provalume.errors import ValidationError
from provalume.project import StrPath

if TYPE_CHECKING:
    from provalume.audit.report import AuditReport, ProjectionStats
    from provalume.ledger.arrivals import ImportResult
    from provalume.ledger.erasing import Erasure
    from provalume.ledger.exporting import ExportResult
    from provalume.ledger.markdown.writing import MarkdownExport
    from provalume.ledger.sync import SyncReport


class Keeping(Handle):
    def audit(self, *, deep: bool = True) -> AuditReport:
        """Verify every hash and pin and, if `deep`, replay and compare. Changes nothing."""
        from provalume.ledger.checking import audit_store

        return audit_store(self._project, deep=deep)

    def rebuild(self, *, check_only: bool = False) -> ProjectionStats:
        """Fold the journal again. With `check_only`, only report what would differ."""
        from provalume.audit.replay import rebuild

        return rebuild(self._project, check_only=check_only)

    def sync(
        self,
        *,
        remote: StrPath | None = None,
        ledger: str | None = None,
        dry_run: bool = False,
        fetch_only: bool = False,
    ) -> SyncReport:
        """Publish shared events through git and fetch the team's. It waits for the network.

        `remote` is a remote's name or an address, and `ledger` names the ref. Both are remembered.
        """
        from provalume.ledger.sync import SyncRequest, preview, sync

        request = SyncRequest(
            checks.path(remote, "remote"), checks.text(ledger, "ledger"), fetch_only
        )
        return preview(self._project, request) if dry_run else sync(self._project, request)

    def erase(
        self,
        memory_or_event_id: str | None = None,
        *,
        matching: str | None = None,
        reason: str = "",
        actor: str = "",
    ) -> Erasure:
        """Remove a memory's events, one event, or every event that holds a text. It is for good.

        It folds the journal again and rewrites the store's file, so it takes as long as `rebuild`.
        """
        from provalume.ledger import erasing

        if (memory_or_event_id is None) == (matching is None):
            raise ValidationError("Give either an id or matching.")
        wanted, project = checks.text(matching, "matching"), self._project
        if memory_or_event_id is None:
            events = erasing.events_matching(project, wanted)
        else:
            events = erasing.events_named(project, memory_or_event_id)
        return erasing.erase(project, events, hide=wanted, **texts(actor=actor, reason=reason))

    def export(
        self, directory: StrPath, *, signer: StrPath | bool | None = None, audit_first: bool = True
    ) -> ExportResult:
        """Write a complete backup. `signer` is an SSH key's file, or True for the store's key.

        A damaged chain or a secret refuses it, whatever `audit_first` says.
        """
        from provalume.ledger import exporting, keys

        if isinstance(signer, bool) or signer is None:
            key = keys.signing_key(self._project) if signer else None
        else:
            key = keys.read_key(checks.path(signer, "signer") or "")
        return exporting.export(self._project, _folder(directory), key=key)

    def export_markdown(self, directory: StrPath) -> MarkdownExport:
        """Write each shared record as a page. One with an edit that is not imported is `kept`."""
        from provalume.ledger.markdown.writing import export_pages

        return export_pages(self._project, _folder(directory))

    def import_records(
        self,
        directory: StrPath,
        *,
        as_own: bool = False,
        allow_foreign_project: bool = False,
        require_signature: bool = False,
        quarantine_unknown: bool = False,
        verifier: None = None,
        apply: bool = True,
    ) -> ImportResult:
        """Bring in an export of this release or of 0.1, Markdown edits or a FAVA repository.

        Only with `as_own` does anything rise above `observed`. Markdown never does.
        """
        from provalume.ledger.arrivals import ImportOptions
        from provalume.ledger.importing import import_records

        if verifier is not None:
            raise ValidationError("Exports are signed with SSH keys: use require_signature=True.")
        own = checks.flag(as_own, "as_own")
        options = ImportOptions(
            own, allow_foreign_project, require_signature, quarantine_unknown, apply
        )
        return import_records(self._project, _folder(directory), options)


def _folder(directory: StrPath) -> Path:
    return Path(checks.required(checks.path(directory, "directory"), "directory")).expanduser()
