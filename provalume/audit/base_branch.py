"""The branch against which an audit is held: its signers, its review rules and its pins."""

from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from provalume._project import Project
from provalume.config.settings import SETTINGS_NAME
from provalume.errors import RemoteError, ValidationError
from provalume.git import refs
from provalume.git.process import Git, GitUnknown, if_known, required
from provalume.git.remotes import NETWORK_SECONDS, Remote, RemoteCache
from provalume.sync.membership import is_the_codes_remote
from provalume.sync.pins import LOCK_NAME, Pin, read_pins
from provalume.track.policy import SIGNERS_NAME, files_at


class Base(NamedTuple):
    name: str
    files: dict[str, bytes]
    # The lock file where the worktree's branch left this one. None if that cannot be told.
    parted: Callable[[], bytes | None]

    def inherited_pins(self) -> set[Pin]:
        lock = self.parted()
        return read_pins(self.files[LOCK_NAME] if lock is None else lock)


def local_base(project: Project, chosen: str | None) -> Base | None:
    git = project.git()
    trunk = required(refs.find_trunk(git, chosen or project.chosen_trunk())) if git else None
    if not git or not trunk:
        return _missing(chosen)
    return Base(trunk.name, _files(git, trunk.tip), lambda: _lock_between(git, "HEAD", trunk.tip))


def remote_base(project: Project, ledger: Remote, chosen: str | None, folder: Path) -> Base | None:
    """The branch as the code's remote has it now. A clone's own refs may be a pull request's."""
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

    def parted() -> bytes | None:
        here = Git(git.directory)
        if (lock := _lock_between(here, "HEAD", tip)) is not None:
            return lock
        # Only now is a shallow clone's missing history worth fetching.
        whole = RemoteCache(folder.with_name("history"), remote, project.checkout)
        try:
            base = whole.fetch(ref, "refs/base")
            head = whole.fetch(required(refs.resolve(here, "HEAD")) or ref, "refs/head")
        except RemoteError:
            return None
        return _lock_between(whole.git(), head, base) if head and base else None

    return Base(name, files, parted)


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
