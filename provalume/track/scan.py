"""`scan`: find out from git what has landed, been reverted or been abandoned, and journal it."""

from collections.abc import Iterator
from contextlib import closing, contextmanager

from provalume._project import Project
from provalume.errors import ValidationError
from provalume.git import refs
from provalume.git.process import Git, GitUnknown, Unanswered
from provalume.store.database import StoreLockedError
from provalume.track.pace import FIRST_PIECE, Allowance
from provalume.track.presence import Inspector
from provalume.track.report import Findings, ScanReport
from provalume.track.scan_progress import ScanProgress
from provalume.track.scanner import Scanner

SCAN_SECONDS = 30.0
_UNREADABLE = "git did not answer, or cannot read this repository: run `provalume doctor`."


class NoTrunk(Exception):
    """There is no integration branch to follow. The message says why."""


def scan(project: Project, seconds: float = SCAN_SECONDS) -> ScanReport:
    """Follow the newest evidence first, for about `seconds`. The next scan goes on from there."""
    if project.checkout is None:
        raise ValidationError("There is no git repository to scan here: run this inside one.")
    with project.store.reading():
        # The last scan may have been stopped by a piece that was too large for it.
        first_piece = 1 if ScanProgress.load(project.store).unfinished else FIRST_PIECE
    try:
        with open_scanner(project, Allowance(seconds, first_piece=first_piece)) as scanner:
            problem = _problem_of(scanner)
            return scanner.findings.report(scanner.trunk, problem)
    except NoTrunk as why:
        return Findings(project.store).report(None, str(why))


def _problem_of(scanner: Scanner) -> str:
    try:
        scanner.run()
    except StoreLockedError:
        return "the store is busy: scan again."
    except GitUnknown as unknown:
        return f"{unknown.reason}: scan again, with a longer --timeout if need be."
    return ""


@contextmanager
def open_scanner(project: Project, allowance: Allowance) -> Iterator[Scanner]:
    """Raises `NoTrunk`."""
    git = project.git()
    if git is None or project.checkout is None:
        raise NoTrunk("there is no repository.")
    git.seconds_left = min(git.seconds_left, allowance.seconds)
    trunk = project.trunk(git)
    if isinstance(trunk, Unanswered):
        raise NoTrunk(_UNREADABLE)
    if trunk is None:
        raise NoTrunk(_why_no_trunk(git))
    with closing(Inspector(project.checkout, git)) as inspector:
        yield Scanner(project, git, inspector, trunk, allowance)


def _why_no_trunk(git: Git) -> str:
    if refs.resolve(git, "HEAD") is None:
        return "the repository has no commits yet."
    return "no integration branch is known: name it with `provalume init --integration-branch`."
