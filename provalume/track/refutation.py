"""Whether a failed check shows a fact to be false, or only that the check no longer fits.

Invalidation is final and staleness is not, so every doubt is settled in favour of the fact.
"""

import re
from collections.abc import Iterable
from fnmatch import fnmatchcase

from provalume.git.process import Git
from provalume.git.trees import DELETED, diff_blobs
from provalume.model import labels
from provalume.model.contents.fates import LastLanding
from provalume.model.contents.statements import StatementContent
from provalume.model.contexts import Context
from provalume.model.memories import Memory
from provalume.text.output.causes.environment import is_environmental
from provalume.track.citations import citations_of

# From here up the shell could not start the program, or a signal ended it.
_NOT_STARTED = 126
_NOTHING_TO_CHECK = re.compile(
    r"(?i)no such file|\bENOENT\b|ERROR: not found|no tests ran|no tests? (?:files? )?found"
    r"|no rule to make target|cannot find (?:module|the (?:file|path))|sh: .*syntax error"
)
_WORD = re.compile(r"""[^\s'"`;|&<>()=:,]+""")


def excuse(git: Git, fact: Memory, tip: str, status: int, causes: Iterable[str]) -> str:
    """Why a check's failure at `tip` says nothing about its fact. Empty if it refutes it."""
    lost = _lost_files(git, fact, tip)
    if lost is None:
        return "git cannot say whether the files that it reads have moved"
    cited = {citation.path for citation in citations_of(fact)}
    check = StatementContent.of(fact).check_command
    for path in sorted(lost):
        if path in cited or is_named_by(check, path):
            return f"{labels.name(path, 200)} has been moved or deleted: state the fact afresh"
    return "it could not run as written" if could_not_run(status, causes) else ""


def could_not_run(status: int, causes: Iterable[str]) -> bool:
    """Whether a check failed for want of a program, a file or a service, and so gave no answer."""
    unable = any(is_environmental(it) or _NOTHING_TO_CHECK.search(it) for it in causes)
    return unable or not 0 <= status < _NOT_STARTED


def _lost_files(git: Git, fact: Memory, tip: str) -> set[str] | None:
    """The files that were there when a fact was stated or landed, and are not at `tip`."""
    commits = filter(None, {fact.commit_sha, LastLanding.read(fact.landing).commit_sha})
    # A squashed branch's commit may have been collected, and then the landing has to serve.
    diffs = [it for commit in commits if (it := diff_blobs(git, commit, tip)) is not None]
    lost = {path for diff in diffs for path, (_, now) in diff.items() if now == DELETED}
    added = (
        path for path, blob in (Context.of(fact).changed_blobs or {}).items() if blob != DELETED
    )
    return lost | {it for it in added if not (git.directory / it).exists()} if diffs else None


def is_named_by(check: str, path: str) -> bool:
    """Whether a word of a check may mean a file."""
    return any(_names(word, path) for word in words_of(check))


def words_of(check: str) -> list[str]:
    return _WORD.findall(check)


def _names(word: str, path: str) -> bool:
    """Whether a word may mean a file or a folder that holds it, from whatever directory."""
    pattern = word.removeprefix("./").strip("/")
    return any(fnmatchcase(f"/{path}/", f"*/{it}/*") for it in (pattern, f"{pattern}.py"))
