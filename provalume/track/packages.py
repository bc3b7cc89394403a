"""The packages of a monorepo, and which changed files can matter to a command run in one."""

import posixpath
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from functools import cached_property

from provalume.git.process import Git, Unanswered, required
from provalume.text.patterns import lazy
from provalume.text.shell import Work

_MANIFEST = lazy(
    r"package\.json|deno\.jsonc?|pyproject\.toml|setup\.(?:py|cfg)|go\.mod|Cargo\.toml|pom\.xml"
    r"|build\.gradle(?:\.kts)?|Gemfile|composer\.json|mix\.exs|pubspec\.yaml|Package\.swift"
    r"|.+\.(?:[cf]sproj|gemspec)"
)
_DECLARED_NAME = lazy(
    r"""^[ \t{]{0,8}(?:"?name"? ?[:=] ?["']?|module |<artifactId>)([\w@./-]+)""", re.MULTILINE
)
# Maven names a module's parent before the module.
_PARENT = lazy(r"<parent>.{0,500}?</parent>", re.DOTALL)
_NAME = lazy(r"[\w@./-]+")
_PROSE = lazy(r".*\.(?:md|rst|adoc)|(?:LICEN[CS]E|NOTICE|AUTHORS|CODEOWNERS|\.git).*")
# A flag or a subcommand that names one package of a workspace.
_SELECTOR = lazy(r"(?:^| )(?:--filter|--workspace|--package|--scope|-[wpF]|-pl|workspace)[ =](\S+)")
# A command that is run in one of these works on the project around it.
_INNER_FOLDER = lazy(r"(?:^|/)(?:tests?|specs?|e2e|build[\w-]*|out|src|docs?|scripts|bin)(?:/|$)")
_LARGEST_MANIFEST = 200_000


class Packages:
    """A package is a folder with a manifest, and "" is the root. It asks git once, if at all."""

    def __init__(self, git: Git) -> None:
        self._git = git
        self._texts: dict[str, str] = {}
        self._known_names: dict[str, set[str]] = {}

    def may_affect(self, parts: Sequence[Work], changed: Sequence[str]) -> bool:
        """Whether a change lies in the commands' packages, or in one that those depend on.

        The files of a folder around a package, such as a lock file, count too. Any change affects
        a command of the root.
        """
        if isinstance(self._tracked, Unanswered):
            return bool(changed)
        own = {package for part in parts for package in self._packages_of(part)}
        if not own or "" in own:
            return bool(changed)
        around = {folder for package in own for folder in _folders_around(package)}
        needed = self._with_dependencies(own)
        for path in changed:
            folder, name = posixpath.split(path)
            inside = not own.isdisjoint(_folders_around(path)) or self._holding(path) in needed
            if inside or (folder in around and not _PROSE.fullmatch(name)):
                return True
        return False

    def _packages_of(self, part: Work) -> set[str]:
        if part.directory.startswith(("/", "..")):
            return {""}
        here = self._holding(f"{part.directory}/.") if part.directory else ""
        if not here and part.directory and not self._manifests.get(""):
            here = "" if _INNER_FOLDER.search(part.directory) else part.directory
        named = [self._named(it.strip("'\"")) for it in _SELECTOR.findall(part.text)]
        if named and all(named):
            return set(named)
        paths = (posixpath.join(part.directory, it.partition("::")[0]) for it in part.targets)
        held = {self._holding(f"{posixpath.normpath(path)}/.") or here for path in paths}
        return held or {here}

    def _holding(self, path: str) -> str:
        """The innermost package around a path."""
        return next((it for it in _folders_around(path) if it in self._manifests), "")

    def _named(self, name: str) -> str:
        name = name.removeprefix("./")
        return next((it for it in self._manifests if it == name or name in self._names(it)), "")

    def _with_dependencies(self, own: Iterable[str]) -> set[str]:
        """A package depends on each one whose name stands anywhere in its manifest."""
        found, waiting = set(own), list(own)
        while waiting:
            said = _NAME.findall(self._text(waiting.pop()))
            words = {*said, *(word for it in said if "../" in it for word in it.split("/"))}
            new = [it for it in self._manifests.keys() - found if words & self._names(it)]
            found.update(new)
            # The root's manifest lists every member of the workspace.
            waiting += filter(None, new)
        return found

    def _names(self, package: str) -> set[str]:
        if package not in self._known_names:
            said = _PARENT.sub("", self._text(package), count=1)
            declared = _DECLARED_NAME.findall(said)[:1]
            self._known_names[package] = {*declared, posixpath.basename(package)} - {""}
        return self._known_names[package]

    def _text(self, package: str) -> str:
        if package not in self._texts:
            self._texts[package] = "\n".join(map(self._read, self._manifests.get(package, ())))
        return self._texts[package]

    def _read(self, path: str) -> str:
        file = self._git.directory / path
        with suppress(OSError):
            if not file.is_symlink() and file.stat().st_size <= _LARGEST_MANIFEST:
                return file.read_text(encoding="utf-8-sig", errors="replace")
        return ""

    @cached_property
    def _tracked(self) -> str | Unanswered:
        return self._git.text("ls-files", "-z")

    @cached_property
    def _manifests(self) -> dict[str, list[str]]:
        found: dict[str, list[str]] = {}
        for path in required(self._tracked).split("\0"):
            folder, _, name = path.rpartition("/")
            if _MANIFEST.fullmatch(name):
                found.setdefault(folder, []).append(path)
        return found


def _folders_around(path: str) -> Iterator[str]:
    """Innermost first, ending with the root."""
    while path:
        path = path.rpartition("/")[0]
        yield path
