"""The branch against which an audit is held: its signers, its review rules and its pins."""

from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from provalume._project import Project
from provalume.config.settings import SETTINGS_NAME
from provalume.errors import RemoteError, ValidationError
from provalume.git import refs
from provalume.git.clones import is_whole, lend_objects
from provalume.git.process import Git, GitUnknown, if_known, required
from provalume.git.remotes import NETWORK_SECONDS, Remote, RemoteCache
from provalume.sync.pins import LOCK_NAME, Pin, read_pins
from provalume.track.policy import SIGNERS_NAME, files_at


class Base(NamedTuple):
    name: str
    tip: str
    files: dict[str, bytes]
    # The lock file where the worktree's branch left this one. None if that cannot be told.
    parted: Callable[[], bytes | None]
    # Fetches the whole history of the base and of HEAD. None if there is nowhere to get them.
    history: Callable[[], Git | None] = lambda: None

    def inherited_pins(self) -> set[Pin]:
        lock = self.parted()
        return read_pins(self.files[LOCK_NAME] if lock is None else lock)


def local_base(project: Project, chosen: str | None) -> Base | None:
    git = project.git()
    trunk = required(refs.find_trunk(git, chosen or project.chosen_trunk())) if git else None
    if not git or not trunk:
        return _missing(chosen)
    files = _files(git, trunk.tip)
    return Base(trunk.name, trunk.tip, files, lambda: _lock_between(git, "HEAD", trunk.tip))


def remote_base(project: Project, ledger: Remote, chosen: str | None, folder: Path) -> Base | None:
    """The branch as the code's remote has it now. A clone's own refs may be a pull request's."""
    from provalume.sync.membership import is_the_codes_remote

    git = project.git()
    remotes = git.require("remote").split() if git else []
    remote = ledger if is_the_codes_remote(project, ledger) else Remote("origin", is_named=True)
    if not git or remote.where not in remotes:
        return local_base(project, chosen)
    cache = RemoteCache(folder, remote, project.checkout)
    found = cache.branch(chosen or project.chosen_trunk())
    if found is None:
        return _missing(chosen)
    name, tip = found
    ref = name if name == "HEAD" else f"refs/heads/{name}"
    if required(refs.resolve(git, tip)):
        files = _files(git, tip)
    else:
        files = _files(cache.git(), cache.fetch(ref, "refs/base", "--depth=1") or tip)

    def history() -> Git | None:
        return _history(RemoteCache(folder.with_name("history"), remote, project.checkout), ref)

    def parted() -> bytes | None:
        here = Git(git.directory)
        if (lock := _lock_between(here, "HEAD", tip)) is not None:
            return lock
        # Only now is a shallow clone's missing history worth fetching.
        head, whole = required(refs.resolve(here, "HEAD")), history()
        return _lock_between(whole, head, tip) if head and whole else None

    return Base(name, tip, files, parted, history)


def _history(cache: RemoteCache, ref: str) -> Git | None:
    """The cache, once it has all of `ref` and of the worktree's HEAD."""
    here = Git(cache.git().directory)
    if is_whole(here):
        lend_objects(here, cache.folder)
    head = required(refs.resolve(here, "HEAD"))
    try:
        if not (head and cache.fetch(ref, "refs/base")):
            return None
        held = required(refs.resolve(cache.git(), head)) or cache.fetch(head, "refs/head")
    except RemoteError:
        return None
    return cache.git() if held else None


def _missing(chosen: str | None) -> Base | None:
    if chosen:
        raise ValidationError(f"There is no branch {chosen[:60]!r}: check the name after --base.")
    return None


def _files(git: Git, commit: str) -> dict[str, bytes]:
    """A partial clone fetches those that it lacks."""
    online = git if git.online else Git(git.directory, NETWORK_SECONDS, online=True)
    try:
        return files_at(online, commit, SETTINGS_NAME, SIGNERS_NAME, LOCK_NAME)
    except GitUnknown as unknown:
        raise ValidationError(
            f"The base branch cannot be read, as {unknown.reason}:"
            " check the file, and in a partial clone that its remote can be reached."
        ) from None


def _lock_between(git: Git, head: str, tip: str) -> bytes | None:
    """None if it cannot be told, and then every pin of the base is held against the branch."""
    commit = if_known(refs.merge_base(git, head, tip))
    return _files(git, commit)[LOCK_NAME] if commit else None
