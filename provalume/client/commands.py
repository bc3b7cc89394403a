"""Running commands, recording how they ended, and asking before the next."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from provalume import checks
from provalume.client.handle import Handle, texts
from provalume.frozen import replace
from provalume.memory.terms import EventType, Source
from provalume.project import StrPath

if TYPE_CHECKING:
    from provalume.capture.reports import ReportCounts
    from provalume.capture.run import RunResult
    from provalume.memory.events import Event
    from provalume.preflight.results import PreflightResult


class Commands(Handle):
    def run(
        self,
        command: Sequence[StrPath],
        *,
        cwd: StrPath | None = None,
        purpose: str = "",
        **fields: Any,
    ) -> RunResult:
        """Run a program, without a shell. Stream its output, and record how it ended.

        A failure to record is reported in the result's `problem`, and never raised.
        """
        from provalume.capture.run import run

        return run(self._project, command, cwd=cwd, purpose=purpose, fields=fields, hosted=True)

    def observe(
        self,
        *,
        command: str,
        exit_code: int | None = None,
        output: str | bytes | None = None,
        cwd: StrPath | None = None,
        **fields: Any,
    ) -> list[Event]:
        """Record what a shell line that an agent ran really shows, which may be nothing.

        Give None for `exit_code` if the line was interrupted, left running or its status is
        unknown. `output` is all that it printed, errors included, so "" says that it was silent.
        `cwd` defaults to the project's root. Give a `run_id` for each conversation.
        """
        from provalume.capture.observe import observe

        return observe(self._project, command, exit_code, output, cwd=cwd, fields=fields)

    def observe_edit(self, *, path: StrPath | None = None, **fields: Any) -> Event:
        """Note that the agent changed a file, so that an earlier failure may no longer stand."""
        return self._record(EventType.EDIT_NOTED, Source.KERNEL, fields, files=path)

    def record_verification(
        self,
        *,
        command: str,
        passed: bool,
        exit_code: int | None = None,
        excerpt: str | bytes = "",
        purpose: str = "",
        resolves_signature: str = "",
        error_kind: str = "",
        cwd: StrPath | None = None,
        **fields: Any,
    ) -> Event:
        """Record a result that the host program saw. `excerpt` may be the whole output."""
        passed = checks.flag(passed, "passed")
        kind = EventType.VERIFICATION_PASSED if passed else EventType.VERIFICATION_FAILED
        said = texts(purpose=purpose, error_kind=error_kind, resolves_signature=resolves_signature)
        ran = {"command": command, "exit_code": exit_code, "excerpt": excerpt, "cwd": cwd}
        return self._record(kind, Source.KERNEL, fields, **ran, **said)

    def preflight(
        self,
        *,
        command: str = "",
        error_kind: str = "",
        error_text: str | bytes = "",
        subsystem: str = "",
        files: Iterable[StrPath] = (),
        branch: str | None = None,
        run_id: str | None = None,
        cwd: StrPath | None = None,
        record: bool = True,
    ) -> PreflightResult:
        """All that is known about a command. With no `cwd`: as run from here, or from the root."""
        from provalume.preflight.gate import PreflightRequest, preflight

        request = PreflightRequest(
            command=checks.text(command, "command"),
            error=checks.output(error_text, "error_text") or checks.text(error_kind, "error_kind"),
            subsystem=checks.text(subsystem, "subsystem"),
            files=checks.text_list(files, "files"),
            branch=checks.text(branch, "branch"),
            run_id=checks.text(run_id, "run_id"),
            cwd=checks.path(cwd, "cwd"),
        )
        return preflight(self._project, replace(request, record=record, may_block=self._may_block))

    def record_warning_outcome(
        self, *, warning_event_id: str, heeded: bool, false_positive: bool = False
    ) -> Event:
        """Say what came of a warning. A false one is not given unasked until it fails again."""
        kind = EventType.WARNING_HEEDED if heeded else EventType.WARNING_IGNORED
        kind = EventType.WARNING_FALSE_POSITIVE if false_positive else kind
        return self._record(kind, Source.KERNEL, {}, warning_event_id=warning_event_id)

    def record_junit(self, path: StrPath, **fields: Any) -> ReportCounts:
        """Record a JUnit XML report, test by test. Reading one report twice adds nothing."""
        from provalume.capture.reports import record_report

        return record_report(self._project, Path(checks.path(path, "path") or ""), fields)
