"""Checking the store, sharing it and erasing from it."""

from __future__ import annotations

from typing import TYPE_CHECKING

from provalume.client.handle import Handle

if TYPE_CHECKING:
    from provalume.audit.report import AuditReport, ProjectionStats


class Keeping(Handle):
    def audit(self, *, deep: bool = True) -> AuditReport:
        """Verify every hash and, if `deep`, replay the journal and compare. Changes nothing."""
        from provalume.audit.auditor import audit

        return audit(self._project, deep=deep)

    def rebuild(self, *, check_only: bool = False) -> ProjectionStats:
        """Fold the journal again. With `check_only`, only report what would differ."""
        from provalume.audit.replay import rebuild

        return rebuild(self._project, check_only=check_only)
