"""Citations: a fingerprint of some lines of a file, which is found again wherever they move.

A citation proves nothing. It only shows when what a claim was about has changed.
"""

import codecs
import os
import re
from collections.abc import Iterable, Sequence
from pathlib import Path

from blake3 import blake3

from provalume._dataclass import replace
from provalume._named_tuple import NamedTuple
from provalume._project import Project
from provalume.errors import PathConfinementError, ValidationError
from provalume.git.history import renames_since
from provalume.git.objects import LARGEST_READ, read_files
from provalume.git.process import Git, Unanswered, if_known
from provalume.git.trees import is_object_id, snapshot
from provalume.model import labels
from provalume.model.contents.statements import StatementContent
from provalume.model.memories import Memory
from provalume.model.payloads.facts import Citation

MOST_CITATIONS = 20
_RANGE = re.compile(r"(.+):L?(\d{1,9})(?:[-:]L?(\d{1,9}))?", re.DOTALL)


def lines_of(content: bytes) -> list[bytes]:
    """Line ends, trailing spaces and a byte order mark are no part of what a file says."""
    return [line.rstrip() for line in content.removeprefix(codecs.BOM_UTF8).splitlines()]


def _digest(lines: Sequence[bytes]) -> str:
    return blake3(b"\n".join(lines)).hexdigest(16)


def starts_of(lines: Sequence[bytes], citation: Citation) -> list[int]:
    """Each line of a file, from 1, at which the cited content stands."""
    size, digest = citation.lines, citation.digest
    if size is None:
        return [1] if _digest(lines) == digest else []
    starts = (index for index, line in enumerate(lines) if _digest([line]) == citation.first_line)
    return [start + 1 for start in starts if _digest(lines[start : start + size]) == digest]


def stands_in(lines: Sequence[bytes], citation: Citation) -> bool:
    return len(starts_of(lines, citation)) >= (citation.copies or 1)


def _read(root: Path, path: str) -> bytes | None:
    """A regular file of the worktree. A link that leads out of it, or into `.git`, is not one."""
    try:
        real = (root / path).resolve()
        inside = real.is_relative_to(root) and ".git" not in real.relative_to(root).parts
        return (
            real.read_bytes()
            if inside and real.is_file() and real.stat().st_size <= LARGEST_READ
            else None
        )
    except (OSError, ValueError, RuntimeError):
        return None


def cite(project: Project, typed: str) -> Citation:
    """Fingerprint `PATH`, `PATH:LINE` or `PATH:FIRST-LAST`. A relative path starts at the root."""
    root, ranged = project.location.root, _RANGE.fullmatch(typed)
    if ranged and os.path.lexists(root / typed):
        ranged = None
    path = project.directory(ranged[1] if ranged else typed)
    content = _read(root, path) if project.guard.leaves_alone(path) else None
    if content is None:
        outside = os.path.isabs(path)  # noqa: PTH117
        raise (PathConfinementError if outside else ValidationError)(
            f"Cannot cite {path!r}: name a file in this worktree, of 2 MiB at most."
        )
    lines = lines_of(content)
    if not ranged:
        return Citation(path, _digest(lines))
    first, last = int(ranged[2]), int(ranged[3] or ranged[2])
    cited = lines[first - 1 : last] if 1 <= first <= last <= len(lines) else []
    if not any(cited):
        raise ValidationError(
            f"{path} has no text at lines {first}-{last}: it has {len(lines)} lines."
        )
    citation = Citation(path, _digest(cited), first, len(cited), _digest(cited[:1]))
    # A line such as `return True` must not pass for unchanged because a twin of it still stands.
    return replace(citation, copies=len(starts_of(lines, citation)))


def citations_of(memory: Memory) -> list[Citation]:
    return [it for it in StatementContent.of(memory).citations if it.path]


def describe(citation: Citation) -> str:
    start, size = citation.start, citation.lines or 1
    span = "" if start is None else f":{start}" + (f"-{start + size - 1}" if size > 1 else "")
    return labels.name(citation.path, 200) + span


class Files(NamedTuple):
    """The worktree's files, or those of `commit`."""

    root: Path
    git: Git | None
    commit: str | None = None

    def read(self, paths: Iterable[str]) -> dict[str, list[bytes]] | None:
        """The lines of those that exist. None if git cannot say."""
        if self.commit is None or self.git is None:
            contents = {path: _read(self.root, path) for path in set(paths)}
        elif isinstance(files := read_files(self.git, self.commit, paths), Unanswered):
            return None
        else:
            contents = {path: if_known(content) for path, content in files.items()}
            if None in contents.values():
                return None
        return {path: lines_of(it) for path, it in contents.items() if it is not None}

    def new_homes(self, paths: Iterable[str], since: str) -> dict[str, set[str]]:
        """Where each missing file may have gone: along its renames, or to an uncommitted file."""
        git = self.git
        moves = (
            renames_since(git, self.commit or "HEAD", since)
            if git and is_object_id(since)
            else None
        )
        tree = snapshot(git) if git and self.commit is None else None
        homes = {path: {path} for path in paths}
        for old, new in moves or ():
            for places in homes.values():
                places.update([new] if old in places else [])
        return {path: places | set(tree.changes if tree else ()) for path, places in homes.items()}


def stale_reasons(files: Files, memories: Iterable[Memory]) -> dict[str, str]:
    """Why each memory's cited content no longer stands, by id, in a fixed number of git calls."""
    cited = [(memory, it) for memory in memories for it in citations_of(memory)]
    contents = files.read(it.path for _, it in cited)
    if contents is None:
        return {
            memory.memory_id: "git could not show the files that it cites" for memory, _ in cited
        }
    lost = [(memory, it) for memory, it in cited if it.path not in contents]
    homes: dict[str, set[str]] = {}
    if lost:
        oldest = min((memory for memory, _ in lost), key=lambda memory: memory.lamport)
        homes = files.new_homes(
            {it.path for _, it in lost}, oldest.base_commit or oldest.commit_sha or ""
        )
        contents |= files.read(path for places in homes.values() for path in places) or {}
    reasons: dict[str, str] = {}
    for memory, citation in cited:
        path = citation.path
        places = [contents[it] for it in homes.get(path, [path]) if it in contents]
        if not any(stands_in(lines, citation) for lines in places):
            what = "is gone" if path in homes else "has changed"
            reasons.setdefault(memory.memory_id, f"the cited {describe(citation)} {what}")
    return reasons
