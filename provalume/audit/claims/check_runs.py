"""Running a check on the branch and, if it fails there, on a copy of the base. Records nothing."""

import os
import posixpath
import shlex
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from provalume._project import Project
from provalume.audit.claims.comparison import Comparison
from provalume.audit.claims.results import Severity
from provalume.capture.output import Output
from provalume.git.clones import check_out_copy
from provalume.model import labels
from provalume.track.fact_checks import execute
from provalume.track.refutation import could_not_run

# Installed dependencies, which the copy borrows. Build output would carry the branch's code along.
_DEPENDENCIES = frozenset({".venv", "venv", "node_modules", "vendor", ".bundle"})


class Failure(NamedTuple):
    severity: Severity
    reason: str
    excerpt: str


class _Run(NamedTuple):
    # None if time ran out.
    status: int | None
    excerpt: str
    is_answer: bool


class CheckRunner:
    """`folder` is an empty one that the caller removes."""

    def __init__(self, project: Project, change: Comparison, folder: Path, seconds: float) -> None:
        self._guard, self._change = project.guard, change
        self._folder, self._seconds = folder, seconds

    def failure_of(self, command: str) -> Failure | None:
        """None if the check passes. It is an error unless the base is seen to fare no better."""
        here = self._run(command, self._change.root)
        if here.status == 0:
            return None
        there = self._run_on_base(command, here) if self._change.changed else here
        base = labels.name(self._change.base.name)
        late = f"gave no answer within {self._seconds:g} seconds"
        failed = "its check " + (late if here.status is None else f"exited with {here.status}")
        if there.status == 0:
            return Failure("error", f"{failed} on this branch, and passes on {base}", here.excerpt)
        if here.is_answer and not there.is_answer:
            reason = f"{failed} on this branch, and could not be run on {base}"
            return Failure("error", reason, here.excerpt)
        if there.is_answer:
            reason = f"{failed}, but already fails on {base}, so this is not the branch's doing"
        else:
            reason = f"{failed} and cannot run on {base} either, so the fact is unchecked"
        return Failure("warning", reason, here.excerpt)

    def _run_on_base(self, command: str, here: _Run) -> _Run:
        copy = self._base_copy
        there = self._run(command, copy)
        packaged = any((copy / it).exists() for it in ("pyproject.toml", "setup.py"))
        if there.status and here.is_answer and packaged:
            # An editable install leads back to the branch's code, unless the base's comes first.
            first = shlex.quote(f"{copy / 'src'}{os.pathsep}{copy}")
            path = f"{first}${{PYTHONPATH:+'{os.pathsep}'$PYTHONPATH}}"
            again = self._run(f"export PYTHONPATH={path}; {command}", copy)
            return again if again.status == 0 else there
        return there

    def _run(self, command: str, root: Path) -> _Run:
        status, printed = execute(command, root, self._seconds)
        causes = Output(self._guard, printed).causes if status else ()
        is_answer = status is not None and not could_not_run(status, causes)
        return _Run(status, next(iter(causes), ""), is_answer)

    @cached_property
    def _base_copy(self) -> Path:
        change, copy = self._change, self._folder / self._change.root.name
        check_out_copy(change.git, change.fork, copy)
        untracked = change.worktree.require("ls-files", "-z", "--others", "--directory")
        for path in (it.rstrip("/") for it in untracked.split("\0")):
            link = copy / path
            if posixpath.basename(path) in _DEPENDENCIES and _is_inside(link.parent, copy):
                # Without it the check cannot run on the base, and the report says that.
                with suppress(OSError):
                    link.symlink_to(change.root / path, target_is_directory=True)
        return copy


def _is_inside(path: Path, folder: Path) -> bool:
    return path.resolve().is_relative_to(folder.resolve())
