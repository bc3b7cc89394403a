"""Reaching a remote from a repository of our own, with the project's transport settings."""

import os
import re
import shutil
from collections import Counter
from pathlib import Path
from typing import NamedTuple

from provalume.errors import RemoteError, StoreError, ValidationError
from provalume.git.checkout import Checkout
from provalume.git.process import Git, Unanswered, if_known
from provalume.text.plain_text import clean, one_line, shorten
from provalume.text.secrets.redaction import redact

NETWORK_SECONDS = 600.0

_TRANSPORT = re.compile(
    r"(url|http|credential|ssh|protocol)\..*|core\.(sshcommand|askpass|gitproxy)"
    r"|remote\..*\.(url|pushurl|proxy|proxyauthmethod|receivepack|uploadpack|vcs)"
)
# Whatever the user's own settings say, nothing runs, lingers or is logged in our repository.
_OURS = (
    ("core.hooksPath", os.devnull),
    ("core.logAllRefUpdates", "false"),
    ("gc.autoDetach", "false"),
    ("maintenance.auto", "false"),
    ("push.gpgSign", "false"),
)
_FETCH = ("fetch", "--quiet", "--no-tags", "--no-recurse-submodules", "--no-write-fetch-head")

_Settings = list[tuple[str, str]]


class Remote(NamedTuple):
    # The name of one of the project's remotes, or else an address.
    where: str
    is_named: bool

    def __str__(self) -> str:
        return shorten(redact(clean(self.where))[0], 200)


def find_remote(checkout: Checkout | None, typed: str) -> Remote:
    names = checkout.git().require("remote").split() if checkout else []
    if typed in names:
        return Remote(typed, is_named=True)
    if not typed.startswith("-") and os.path.isdir(folder := os.path.expanduser(typed)):  # noqa: PTH111, PTH112
        return Remote(os.path.abspath(folder), is_named=False)  # noqa: PTH100
    if not typed.startswith("-") and re.search(r"[:/\\]", typed):
        return Remote(typed, is_named=False)
    others = f"choose one of {', '.join(names)}" if names else "add one with `git remote add`"
    raise ValidationError(
        f"There is no remote named {typed[:60]!r}: {others}, or give --remote an address."
    )


class RemoteCache:
    """A bare repository through which we talk to one remote. The project's own is never written."""

    def __init__(self, folder: Path, remote: Remote, checkout: Checkout | None) -> None:
        self.folder = folder
        self.remote = remote
        # A remote's relative address is read from the top of the worktree.
        self._directory = checkout.root if checkout else folder.parent
        self._env = {"GIT_DIR": str(folder)}
        theirs = _settings(checkout.git()) if checkout else []
        if not (folder / "HEAD").exists():
            self._create(dict(theirs).get("extensions.objectformat", "sha1"))
        # Some settings add up, so those that reach us anyway must not be given twice.
        missing = Counter(theirs) - Counter(_settings(self.git()))
        given = [
            it for it in dict.fromkeys(theirs) if it in missing and _TRANSPORT.fullmatch(it[0])
        ]
        self._env |= _as_environment([*given, *_OURS])

    def git(self) -> Git:
        return Git(self._directory, NETWORK_SECONDS, self._env, online=True)

    def fetch(self, name: str, into: str, *options: str) -> str | None:
        """Fetch one ref or commit. Returns its commit, or None if the remote has no such ref."""
        git = self.git()
        status, _ = git.call(*_FETCH, *options, "--", self.remote.where, f"+{name}:{into}")
        fetched = f"{into}^{{commit}}"
        if status == 0 and (commit := if_known(git.text("rev-parse", "--verify", fetched))):
            return commit
        if status and b"couldn't find remote ref" in git.complaint:
            return None
        raise self.unreachable(git)

    def branch(self, name: str | None) -> tuple[str, str] | None:
        """The name and the tip of one of the remote's branches, or of its default branch."""
        git, wanted = self.git(), f"refs/heads/{name}" if name else "HEAD"
        listing = git.text("ls-remote", "--symref", "--", self.remote.where, wanted)
        if isinstance(listing, Unanswered):
            raise self.unreachable(git)
        rows = [line.split("\t") for line in listing.split("\n")]
        said = [row[0] for row in rows if row[1:] == [wanted]]
        named = [it.removeprefix("ref: refs/heads/") for it in said if it.startswith("ref: ")]
        tips = [it for it in said if not it.startswith("ref: ")]
        return (name or next(iter(named), "HEAD"), tips[0]) if tips else None

    def is_sound(self) -> bool:
        return self.git().call("fsck", "--no-dangling", "--no-progress").status == 0

    def unreachable(self, git: Git) -> RemoteError:
        if b"No space left on device" in git.complaint:
            return RemoteError(
                f"A disk is full, here or at the remote {self.remote}:"
                " free some space and try again."
            )
        return RemoteError(
            f"The remote {self.remote} cannot be reached ({error_line(git)}):"
            " check the network and your access, then try again."
        )

    def _create(self, object_format: str) -> None:
        remove_folder(self.folder)
        git = self.git()
        options = "--quiet", "--bare", "--template=", f"--object-format={object_format}"
        if git.call("init", *options).status != 0:
            raise StoreError(f"Cannot create {self.folder} ({error_line(git)}): check its folder.")


def error_line(git: Git) -> str:
    """The line in which git said what went wrong."""
    lines = [one_line(it) for it in clean(git.complaint[:10_000]).split("\n") if it.strip()]
    if git.seconds_left <= 0 or not lines:
        return "git did not answer"
    line = next((it for it in lines if not it.lower().startswith(("warning", "hint"))), lines[0])
    return shorten(redact(re.sub(r"^(fatal|error|remote): ", "", line))[0], 200)


def remove_folder(folder: Path) -> None:
    try:
        # Git writes its objects read-only, and Windows will not delete those.
        for path in folder.rglob("*") if os.name == "nt" else ():
            path.chmod(0o700)
        if folder.is_symlink() or folder.is_file():
            folder.unlink()
        elif folder.exists():
            shutil.rmtree(folder)
    except OSError as error:
        raise StoreError(f"Cannot delete {folder} ({error.strerror}): delete it by hand.") from None


def _settings(git: Git) -> _Settings:
    entries = (it.partition("\n") for it in git.require("config", "--list", "-z").split("\0"))
    return [(name, value if assigned else "true") for name, assigned, value in entries if name]


def _as_environment(settings: _Settings) -> dict[str, str]:
    """Settings as git reads them from the environment, where no process listing shows a token."""
    inherited = os.environ.get("GIT_CONFIG_COUNT", "")
    start = int(inherited) if inherited.isdecimal() else 0
    env = {"GIT_CONFIG_COUNT": str(start + len(settings))}
    for index, (name, value) in enumerate(settings, start):
        env |= {f"GIT_CONFIG_KEY_{index}": name, f"GIT_CONFIG_VALUE_{index}": value}
    return env
