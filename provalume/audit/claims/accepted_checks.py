"""`provalume.checks`: the checks that CI may run, one a line, as reviewed on the base branch."""

from collections.abc import Iterable
from dataclasses import dataclass

from provalume._project import Project
from provalume.git.objects import read_files
from provalume.git.process import Git, required
from provalume.model.values import Value
from provalume.sync import committed_files
from provalume.text.file_input import as_utf8
from provalume.text.plain_text import clean, one_line, shorten
from provalume.track.fact_checks import check_of, facts_with_checks

CHECKS_NAME = "provalume.checks"
_HEADING = "# The checks that `provalume audit --run-checks` may run. Review each line as code."


@dataclass(frozen=True)
class ChecksWritten(Value):
    path: str
    added: tuple[str, ...]
    # The facts whose checks are not in the file, because nobody has accepted them here.
    not_accepted: int


def read_checks(raw: bytes) -> dict[str, int]:
    """Each check with its line's number. Only the white space around a line is forgiven."""
    checks: dict[str, int] = {}
    # Bytes split only where a reviewer sees a new line, so no check can hide in a comment.
    for number, line in enumerate(as_utf8(raw, "replace").splitlines(), 1):
        command = line.decode(errors="replace").lstrip("\ufeff").strip()
        if command and not command.startswith("#"):
            checks.setdefault(command, number)
    return checks


def committed_checks(git: Git, commit: str) -> dict[str, int]:
    files = required(read_files(git, commit, [CHECKS_NAME]))
    return read_checks(required(files.get(CHECKS_NAME, b"")))


def write_checks(project: Project, named: Iterable[str]) -> ChecksWritten:
    """Add the shared facts' checks that were accepted here. Teammates' lines stay."""
    path = project.location.root / CHECKS_NAME
    before = committed_files.read(path)
    listed = read_checks(before)
    facts = [it for it in facts_with_checks(project, named) if not it[0].private]
    added = {check_of(it): it for it, accepted in facts if accepted and check_of(it) not in listed}
    lines = [] if before.strip() else [_HEADING]
    for command, fact in added.items():
        lines += [
            "",
            f"# {fact.memory_id[:12]}: {shorten(one_line(clean(fact.text)), 80)}",
            command,
        ]
    if added:
        committed_files.append(path, ("\r\n" if b"\r\n" in before else "\n").join(lines))
    waiting = sum(check_of(it) not in listed and check_of(it) not in added for it, _ in facts)
    return ChecksWritten(str(path), tuple(added), waiting)
