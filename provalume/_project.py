"""Finding a project, and opening its store, its settings and its repository as one `Project`.

A hook that has nothing to do only finds the project, so all else is loaded when it is first used.
"""

from __future__ import annotations

import os
import time
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

from provalume._dataclass import dataclass, field, replace
from provalume.config.settings import Settings, load_settings
from provalume.errors import StoreError, ValidationError
from provalume.git import home
from provalume.git.checkout import NO_DEADLINE, STORE_FOLDER, Checkout, find_checkout
from provalume.git.process import Git, Unanswered, if_known, required
from provalume.text.plain_text import one_line, shorten

if TYPE_CHECKING:
    from provalume.git.refs import Trunk
    from provalume.journal.admission import Guard
    from provalume.journal.journal import Journal
    from provalume.store.tables import Store
    from provalume.text.shell import Line

SCRATCH = ":memory:"
_GIVEN_LABELS = "given_project_ids"
_MOST_LABELS = 20
_LABEL_WAIT_SECONDS = 0.4
StrPath = str | os.PathLike[str]


@dataclass(frozen=True)
class ProjectLocation:
    """Where a project is. Finding it opens and creates nothing."""

    root: Path
    checkout: Checkout | None
    # None for a scratch store.
    database: Path | None

    @property
    def has_store(self) -> bool:
        return self.database is None or os.path.lexists(self.database)

    @property
    def main_root(self) -> Path:
        return (self.checkout and self.checkout.main_worktree()) or self.root

    def refuse_tracked_store(self) -> None:
        """Raise if the store came with a clone, since its files may then lead anywhere."""
        if self.database and self.checkout:
            home.refuse_if_tracked(self.database, replace(self.checkout, until=NO_DEADLINE))

    def settings(self) -> Settings:
        return load_settings([self.root, self.main_root])


def output_path(typed: StrPath) -> Path:
    """Where the user asked for output to go. Raises if a committed link would redirect it."""
    home.refuse_committed_links(Path(typed))
    return Path(typed).expanduser()


def locate(path: StrPath | None = None, root: StrPath | None = None) -> ProjectLocation:
    try:
        start = Path(root or Path.cwd()).resolve()
        named = None if path in (None, SCRATCH) else Path(path or "").expanduser().absolute()
        named = named and named.parent.parent.resolve() / named.parent.name / named.name
        usable = start.is_dir() or not start.exists()
    except (OSError, TypeError, ValueError, RuntimeError) as error:
        raise ValidationError(f"The project's folder cannot be used ({error}).") from None
    if not usable:
        raise ValidationError(f"{start} is not a folder: give the project's folder as root.")
    checkout = find_checkout(start)
    default = home.default_store(start, checkout, search=root is None)
    top = checkout.root if checkout else default.parent.parent
    return ProjectLocation(top, checkout, default if path is None else named)


@dataclass(frozen=True)
class Project:
    """An open project: its location, store, journal and settings. Every use case takes one."""

    location: ProjectLocation
    journal: Journal
    # None outside a repository, and when the caller asked not to use git.
    checkout: Checkout | None
    repository_id: str | None = None
    settings: Settings = Settings()
    merge_bases: dict[str, str | None] = field(default_factory=dict)
    # After this time on the monotonic clock, the worktree may not be the one that was tested.
    tree_known_until: float = NO_DEADLINE

    @property
    def store(self) -> Store:
        return self.journal.store

    @property
    def guard(self) -> Guard:
        return self.journal.guard

    def close(self) -> None:
        self.store.close()

    def git(self) -> Git | None:
        git = self.checkout.git() if self.checkout else None
        if git:
            git.seconds_left = min(git.seconds_left, self.tree_known_until - time.monotonic())
        return git

    def branch(self) -> str | None:
        in_time = time.monotonic() < self.tree_known_until
        name = self.checkout.branch() if self.checkout and in_time else None
        return self.label(name) if name else None

    def git_user(self) -> str:
        git = self.git()
        return (git and if_known(git.text_if_any("config", "user.name"))) or ""

    def label(self, text: str) -> str:
        """A name as it would be stored, so that it can be looked up."""
        return one_line(self.guard.safe(text))

    def configure(self, *, label: str | None, integration_branch: str | None) -> None:
        """Keep what the operator gave to `init`."""
        from provalume.git.refs import find_trunk, resolve

        git = self.git()
        if (
            integration_branch
            and git
            and required(resolve(git, "HEAD"))
            and not required(find_trunk(git, integration_branch))
        ):
            raise ValidationError(f"There is no branch {integration_branch!r}: check its name.")
        given = {"project_id": label and self.store.project_id}
        given[_GIVEN_LABELS] = given["project_id"]
        given["integration_branch"] = integration_branch and self.label(integration_branch)
        for name, value in given.items():
            if value:
                with self.store.writing():
                    self.store.set(name, value)

    def chosen_trunk(self) -> str | None:
        with self.store.reading():
            return self.store.setting("integration_branch")

    def trunk(self, git: Git | None) -> Trunk | Unanswered | None:
        from provalume.git.refs import find_trunk

        return find_trunk(git, self.chosen_trunk()) if git else None

    def is_trunk(self, branch: str) -> bool:
        from provalume.git.refs import USUAL_TRUNKS

        trunk = if_known(self.trunk(self.git()))
        named = trunk.name if trunk else self.chosen_trunk()
        return branch == named if named else branch in USUAL_TRUNKS

    def at(self, cwd: StrPath | None) -> Project:
        """The same project, seen from the linked worktree that holds `cwd`, if one does."""
        return (self.holding(cwd) if cwd else None) or self

    def holding(self, directory: StrPath) -> Project | None:
        """Like `at`, but None if the directory is in none of the project's worktrees.

        A submodule is part of the worktree around it. Any other repository is not.
        """
        here, named = self.location.checkout, os.path.expanduser(directory)  # noqa: PTH111
        if here is None or "\0" in named or named.startswith(("$", "`")):
            return None
        there = find_checkout(Path(os.path.realpath(here.root / named)))
        while there and there.common_dir != here.common_dir:
            there = there.superproject()
        if there is None or there == here:
            return self if there else None
        there = replace(there, until=here.until)
        location = replace(self.location, root=there.root, checkout=there)
        return replace(self, location=location, checkout=self.checkout and there)

    def for_line(self, command: str, cwd: StrPath | None) -> tuple[Project, StrPath | None]:
        """The project as seen from the worktree in which a line ends, and `cwd` from there."""
        start = self.at(cwd)
        parts = start.read_line(command, cwd).parts
        end = start.at(parts[-1].directory) if parts else start
        return (start, cwd) if end is start else (end, start.location.root / start.directory(cwd))

    def storable(self, command: str) -> str:
        """A shell line without its secrets, and without the content that it writes to files."""
        from provalume.text.shell.content import strip_content

        return strip_content(self.guard.safe(command)).line

    def read_line(self, command: str, cwd: StrPath | None = None) -> Line:
        """Parse a command as it would be stored, so that no secret shapes a key."""
        from provalume.text.shell import read_line

        return read_line(self.storable(command), self.directory(cwd), self.location.root.as_posix())

    def directory(self, cwd: StrPath | None) -> str:
        """A working directory relative to the root, with forward slashes. "" is the root."""
        if not cwd or cwd == str(self.location.root):
            return ""
        whole = Path(os.path.normpath(self.location.root / self.guard.safe(os.fspath(cwd))))
        for candidate in (whole, Path(os.path.realpath(whole))):
            if candidate.is_relative_to(self.location.root):
                return "/".join(candidate.relative_to(self.location.root).parts)
        return whole.as_posix()


def open_project(
    location: ProjectLocation,
    *,
    project_id: str | None = None,
    repository_id: str | None = None,
    use_git: bool = True,
    threshold: float = 0.5,
    lock_wait: float | None = None,
    hurried: bool = False,
    store: Store | None = None,
) -> Project:
    """Open the store at a location, creating it if there is none, or take over the open `store`."""
    from provalume.journal.admission import Guard
    from provalume.journal.journal import Journal
    from provalume.store.database import LOCK_WAIT_SECONDS
    from provalume.store.tables import Store

    settings = location.settings()
    guard = Guard(settings.redaction_patterns, threshold)
    if location.database:
        if location.checkout and os.path.lexists(location.database.parent):
            home.refuse_if_tracked(location.database, location.checkout)
        if location.database.is_dir():
            raise StoreError(f"{location.database} is a folder: name the store's file instead.")
        if not location.has_store or location.database.parent.name == STORE_FOLDER:
            home.make_home(location.database, _checkout_around(location))
    store = store or Store(
        location.database, wait=LOCK_WAIT_SECONDS if lock_wait is None else lock_wait
    )
    try:
        journal = Journal(store, guard, hurried=hurried)
        _label(store, guard, project_id, location.main_root.name)
    except BaseException:
        store.close()
        raise
    return Project(
        location, journal, location.checkout if use_git else None, repository_id, settings
    )


def _checkout_around(location: ProjectLocation) -> Checkout | None:
    inside = location.database and location.database.is_relative_to(location.main_root)
    return location.checkout if inside else None


def _label(store: Store, guard: Guard, given: str | None, default: str) -> None:
    """The label given when a store is made is kept. A later one holds for that handle only."""
    with store.reading():
        stored = store.setting("project_id")
    store.project_id = shorten(one_line(guard.safe(given or stored or default)), 200) or "project"
    if stored is None:
        with store.writing():
            if store.setting("project_id") is None:
                store.set("project_id", store.project_id)
    if given:
        _warn_if_shared(store, default)


def given_labels(store: Store, default: str) -> list[str]:
    """The `project_id`s that callers have opened a store with. Expects the caller's transaction."""
    first = store.setting("project_id") or default
    return (store.setting(_GIVEN_LABELS) or ("" if first == default else first)).splitlines()


def _warn_if_shared(store: Store, default: str) -> None:
    """A label filters nothing, so two that meet in one file are probably a mistake."""
    with store.reading():
        known = given_labels(store, default)
    if store.project_id not in known and len(known) < _MOST_LABELS:
        with suppress(StoreError), store.writing(wait=_LABEL_WAIT_SECONDS):
            labels = dict.fromkeys([*given_labels(store, default), store.project_id])
            store.set(_GIVEN_LABELS, "\n".join(labels))
    if others := [it for it in known if it != store.project_id]:
        import logging

        logging.getLogger("provalume").warning(
            "%s is also the store of project %r, and shares every record with %r:"
            " give each project a file of its own.",
            store.path,
            others[0],
            store.project_id,
        )
