"""Which files are transcripts, and which directories are this project's."""

import os
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from provalume._project import Project, ProjectLocation
from provalume.agents.transcripts import claude_code, codex
from provalume.agents.transcripts.lines import objects
from provalume.git.checkout import find_checkout

Reader = claude_code.Reader | codex.Reader
COMPRESSED = ".jsonl.zst"
_OPENING_LINES = 500
# Claude Code makes worktrees here, and has mostly removed them by the time of an import.
_CLAUDES_WORKTREE = re.compile(r".*[/\\]\.claude[/\\]worktrees[/\\][^/\\]+")


class Transcript(NamedTuple):
    path: Path
    reader: type[Reader]
    started_in: str


def usual_folders() -> list[Path]:
    claude = Path(os.environ.get("CLAUDE_CONFIG_DIR") or "~/.claude").expanduser()
    codex = Path(os.environ.get("CODEX_HOME") or "~/.codex").expanduser()
    return [claude / "projects", codex / "sessions", codex / "archived_sessions"]


def candidates(location: Path) -> Iterator[Path]:
    """The file itself, or the files in a folder that are named as transcripts are."""
    if os.path.isfile(location):  # noqa: PTH113
        yield location
    for folder, inner, names in os.walk(location):
        inner.sort()
        yield from (Path(folder, it) for it in sorted(names) if it.endswith((".jsonl", COMPRESSED)))


def recognise(path: Path) -> Transcript | None:
    """The transcript in a file, or None if it is no client's. May raise `OSError`."""
    if path.name.endswith(COMPRESSED) or not path.is_file():
        return None
    for line in filter(None, islice(objects(path), _OPENING_LINES)):
        for reader in (claude_code.Reader, codex.Reader):
            if cwd := reader.started_in(line):
                return Transcript(path, reader, cwd)
    return None


class Worktrees:
    """A project's worktrees, with those that are gone and can still be told."""

    def __init__(self, project: Project) -> None:
        self._project = project
        location = project.location
        self._common = location.checkout.common_dir if location.checkout else None
        self._known = {location.root, location.main_root, *self._registered()}
        self._views: dict[str, Project | None] = {}

    def around(self, cwd: str) -> Project | None:
        """The project as seen from the worktree that held `cwd`. None if it is not ours."""
        if cwd not in self._views:
            self._views[cwd] = None
            with suppress(OSError, ValueError):
                if os.path.isabs(cwd) and (root := self._root(Path(os.path.realpath(cwd)))):  # noqa: PTH117
                    location = ProjectLocation(root, None, self._project.location.database)
                    self._views[cwd] = replace(self._project, location=location, checkout=None)
        return self._views[cwd]

    def _root(self, folder: Path) -> Path | None:
        roots = [it for it in self._known if folder.is_relative_to(it)]
        if checkout := find_checkout(folder):
            if checkout.common_dir == self._common:
                roots.append(checkout.root)
            else:  # A repository inside ours is another project.
                roots = [it for it in roots if not checkout.root.is_relative_to(it)]
        if roots and (made := _CLAUDES_WORKTREE.match(str(folder))):
            roots.append(Path(made[0]))
        return max(roots, key=lambda it: len(it.parts), default=None)

    def _registered(self) -> Iterator[Path]:
        for pointer in self._common.glob("worktrees/*/gitdir") if self._common else ():
            with suppress(OSError, ValueError):
                named = os.fsdecode(pointer.read_bytes()).strip()
                if named:
                    yield (pointer.parent / named).resolve().parent
