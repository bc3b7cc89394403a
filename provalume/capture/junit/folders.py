"""Where a report's files are in the project. Its paths start where the tests were run."""

import os
import posixpath
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from functools import cached_property
from pathlib import Path

from provalume.errors import ValidationError
from provalume.git.process import Git, if_known

_MANIFEST_START = 1 << 16
_DEEPEST = 40


class Folders:
    """Paths are relative to the project's root, with forward slashes. The root is ""."""

    def __init__(self, root: Path, git: Git | None, report: Path) -> None:
        self._root, self._git, self._report = root.resolve(), git, report
        self._found: dict[str, dict[str, str]] = {}
        places = (report.resolve().parent, Path.cwd().resolve())
        inside = [it.relative_to(self._root) for it in places if it.is_relative_to(self._root)]
        near = (folder for it in inside for folder in _upwards("/".join(it.parts)) if folder)
        # The likeliest first: around the report, around the caller, and the root.
        self._near = [*dict.fromkeys(near), ""]

    @cached_property
    def _by_ending(self) -> dict[str, list[str]]:
        listed = self._git and if_known(self._git.text("ls-files", "-zco", "--exclude-standard"))
        files = defaultdict(list)
        for path in (listed or "").split("\0"):
            files[_ending(path)].append(path)
        return files

    def find(self, path: str) -> dict[str, str]:
        """Each folder that holds `path`, and the path from there. A `/` may stand for a dot."""
        if path not in self._found:
            found = {it: path for it in self._near if self.has(it, path)}
            for file in self._by_ending.get(_ending(path), ()):
                folder, rest = file[: -len(path)], file[-len(path) :]
                if folder[-1:] in "/" and rest.replace(".", "/") == path.replace(".", "/"):
                    found.setdefault(folder.removesuffix("/"), rest)
            self._found[path] = found
        return self._found[path]

    def choose(self, holders: Iterable[Iterable[str]]) -> str:
        """The folder that holds most of a report's files, given those that hold each one.

        Raises `ValidationError` if several hold as many, and nothing tells them apart.
        """
        votes = Counter(folder for folders in holders for folder in set(folders))
        most = max(votes.values(), default=0)
        best = sorted(folder for folder, count in votes.items() if count == most)
        best = [it for it in self._near if it in best][:1] or best or [""]
        if len(best) > 1:
            raise ValidationError(
                f"{self._report} may be of the tests in {best[0]} or in {best[1]}:"
                " record it from the folder that they ran in."
            )
        return best[0]

    def located(self, absolute: str) -> str | None:
        """The project's file for an absolute path, which may be another machine's."""
        parts = absolute.removeprefix(f"{self._root.as_posix()}/").split("/")[-_DEEPEST:]
        endings = ("/".join(parts[start:]) for start in range(len(parts)))
        return next((it for it in endings if self.has("", it)), None)

    def above(self, folder: str, manifest: str) -> list[str]:
        """The folders that hold a manifest, from `folder` up to the root."""
        return [it for it in _upwards(folder) if self.has(it, manifest)]

    def has(self, folder: str, path: str) -> bool:
        return not is_absolute(path) and os.path.isfile(self._root / folder / path)  # noqa: PTH113

    def manifest(self, folder: str, name: str) -> str:
        """The start of a build file, or "" if it cannot be read."""
        path = self._root / folder / name
        try:
            if not path.is_file() or path.is_symlink():
                return ""
            with path.open(encoding="utf-8-sig", errors="replace") as file:
                return file.read(_MANIFEST_START)
        except OSError:
            return ""


def is_absolute(path: str) -> bool:
    return re.match(r"(?:[A-Za-z]:)?/", path) is not None


def _upwards(folder: str) -> Sequence[str]:
    parts = folder.split("/") if folder else []
    return ["/".join(parts[:end]) for end in range(len(parts), -1, -1)]


def _ending(path: str) -> str:
    """The last word of a file's name, and its extension."""
    return ".".join(posixpath.basename(path).split(".")[-2:])
