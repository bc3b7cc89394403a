"""Which files are transcripts, and which directories are this project's."""

import os
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from fnmatch import fnmatchcase
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from provalume._project import Project, ProjectLocation
from provalume.agents.transcripts import claude_code, codex, copilot, gemini_cli, opencode
from provalume.agents.transcripts.lines import COMPRESSED, objects
from provalume.git.checkout import find_checkout
from provalume.model.values import Json

Reader = claude_code.Reader | codex.Reader | copilot.Reader | gemini_cli.Reader | opencode.Reader
_OPENING_LINES = 500
# Claude Code makes worktrees here, and has mostly removed them by the time of an import.
_CLAUDES_WORKTREE = re.compile(r".*[/\\]\.claude[/\\]worktrees[/\\][^/\\]+")


class Transcript(NamedTuple):
    path: Path
    # It keeps track of open calls, so it serves one pass over the lines.
    reader: Reader
    started_in: str
    # Each line's object, or None for a damaged one. Reading may raise `OSError`.
    lines: Iterator[Json | None]


def usual_folders() -> list[Path]:
    def folder(variable: str, usual: str) -> Path:
        return Path(os.environ.get(variable) or usual).expanduser()

    codex = folder("CODEX_HOME", "~/.codex")
    return [
        folder("CLAUDE_CONFIG_DIR", "~/.claude") / "projects",
        codex / "sessions",
        codex / "archived_sessions",
        folder("GEMINI_CLI_HOME", "~") / ".gemini" / "tmp",
        folder("COPILOT_HOME", "~/.copilot") / "session-state",
        folder("XDG_DATA_HOME", "~/.local/share") / "opencode",
    ]


def candidates(location: Path) -> Iterator[Path]:
    """The file itself, or the files in a folder that are named as transcripts are."""
    if os.path.isfile(location):  # noqa: PTH113
        yield location
    for folder, inner, names in os.walk(location):
        inner.sort()
        for name in sorted(names):
            if name.endswith((".jsonl", COMPRESSED)) or fnmatchcase(name, opencode.DATABASE):
                yield Path(folder, name)


def transcripts_in(path: Path) -> list[Transcript]:
    """The conversations in a file: none if it is no client's. May raise `OSError`."""
    if not path.is_file():
        return []
    if fnmatchcase(path.name, opencode.DATABASE):
        return [
            Transcript(path, opencode.Reader(session, cwd), cwd, opencode.parts(path, session))
            for session, cwd in opencode.sessions(path)
        ]
    packed = path.name.endswith(COMPRESSED)
    if packed and path.with_suffix("").exists():
        return []  # Codex has unpacked it, to carry on with the conversation.
    for line in filter(None, islice(objects(path), _OPENING_LINES)):
        for reader in (claude_code.Reader, codex.Reader, copilot.Reader):
            if cwd := reader.started_in(line):
                return [Transcript(path, reader(), cwd, objects(path))]
        if cwd := gemini_cli.started_in(line, path):
            return [Transcript(path, gemini_cli.Reader(cwd), cwd, objects(path))]
    if packed:
        raise OSError("It is cut short, or holds no transcript.")
    return []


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
