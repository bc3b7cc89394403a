"""Asking `git merge-tree` whether a change is in a commit.

It runs in a scratch repository that borrows the user's objects. In theirs it would run their merge
drivers and write objects.
"""

import os
import tempfile
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

from provalume.git.checkout import Checkout
from provalume.git.file_merges import Merged, merge_files
from provalume.git.objects import held_blobs
from provalume.git.process import Git, if_known
from provalume.git.trees import DELETED

_ISOLATION = {
    "GIT_CONFIG_GLOBAL": os.devnull,
    "GIT_CONFIG_NOSYSTEM": "1",
    "GIT_CONFIG_COUNT": "0",
    "GIT_CONFIG_PARAMETERS": "",
    "GIT_ATTR_NOSYSTEM": "1",
    **{
        f"GIT_{role}_{it}": "provalume"
        for role in ("AUTHOR", "COMMITTER")
        for it in ("NAME", "EMAIL")
    },
}
_CONFIG = "[core]\nrepositoryformatversion = 1\nbare = true\nattributesFile = none\n"
_WRITE_TREE = ("--write-tree", "--no-messages")
# How git exits when it does not know an option.
_USAGE = 129


class ScratchRepository:
    """A scratch repository, made when first needed. Its calls share the deadline of `git`."""

    def __init__(self, checkout: Checkout, git: Git) -> None:
        self._objects = checkout.common_dir / "objects"
        self._outer = git
        self._folder: tempfile.TemporaryDirectory[str] | None = None
        self._known: dict[tuple[str, ...], str | None] = {}
        self._held: dict[str, bool] = {}

    def close(self) -> None:
        if self._folder:
            self._folder.cleanup()

    def tree(
        self, commit: str | None, changes: Mapping[str, str] = {}, like: str = ""
    ) -> str | None:
        """A commit's tree with blobs laid over it, or None if an object is missing.

        File modes were not recorded, so they are taken from the commit `like`, else from `commit`.
        """
        if commit and not changes:
            return self._remembered("rev-parse", "--verify", "--quiet", f"{commit}^{{tree}}")
        if not self._holds({*changes.values()} - {DELETED}):
            return None
        modes: dict[str, str] = {}
        for source in filter(None, (commit, like) if changes else ()):
            listed = self._remembered("ls-tree", "-z", source, "--", *changes) or ""
            modes |= {row.partition("\t")[2]: row[:6] for row in listed.split("\0")}
        entries = [
            f"0 {'0' * len(commit or like)}\t{path}"
            if blob == DELETED
            else f"{modes.get(path, '100644')} {blob}\t{path}"
            for path, blob in changes.items()
        ]
        recipe = (commit or "--empty", *entries)
        if recipe not in self._known:
            laid = self._run("read-tree", recipe[0]) is not None
            feed = os.fsencode("".join(f"{entry}\0" for entry in entries))
            laid = laid and self._run("update-index", "-z", "--index-info", feed=feed) is not None
            # A partial clone lacks most of the commit's own blobs, and a merge needs few of them.
            self._known[recipe] = self._run("write-tree", "--missing-ok") if laid else None
        return self._known[recipe]

    def merge(self, before: str | None, after: str | None, into: str) -> Merged:
        """What becomes of the commit `into` if the change between two trees is applied to it."""
        target = self.tree(into)
        if not (before and after and target):
            return Merged.UNKNOWN
        # Git 2.39 cannot be given a merge base, so the two sides are grafted onto one.
        base = self._remembered("commit-tree", "-m", "base", before) or ""
        sides = [
            self._remembered("commit-tree", "-m", "side", "-p", base, it) for it in (target, after)
        ]
        with self._git() as git:
            status, merged = git.call("merge-tree", *_WRITE_TREE, *filter(None, sides))
            if status == _USAGE:
                return merge_files(git, before, target, after)
        if status != 0:
            return Merged.UNKNOWN
        return Merged.UNCHANGED if merged.strip() == target.encode() else Merged.CHANGED

    def look_for(self, blobs: Iterable[str]) -> None:
        """Find out, all at once, which of the blobs that trees will need are here."""
        if asked := set(blobs) - {DELETED} - self._held.keys():
            with self._git() as git:
                held = if_known(held_blobs(git, asked))
            self._held |= {} if held is None else {it: it in held for it in asked}

    def _holds(self, blobs: set[str]) -> bool:
        self.look_for(blobs)
        return all(map(self._held.get, blobs))

    def _remembered(self, *arguments: str) -> str | None:
        if arguments not in self._known:
            self._known[arguments] = self._run(*arguments)
        return self._known[arguments]

    def _run(self, *arguments: str, feed: bytes | None = None) -> str | None:
        with self._git() as git:
            reply = git.call(*arguments, feed=feed)
        return os.fsdecode(reply.output).removesuffix("\n") if reply.status == 0 else None

    @contextmanager
    def _git(self) -> Iterator[Git]:
        folder = self._prepared()
        # Before 2.32, only another home keeps git from the user's settings.
        places = dict.fromkeys(("GIT_DIR", "HOME", "XDG_CONFIG_HOME"), str(folder))
        git = Git(folder, self._outer.seconds_left, _ISOLATION | places)
        yield git
        self._outer.seconds_left = git.seconds_left
        self._outer.check_deadline()

    def _prepared(self) -> Path:
        if self._folder is None:
            algorithm = self._outer.require("rev-parse", "--show-object-format")
            self._folder = tempfile.TemporaryDirectory(prefix="provalume-")
            folder = Path(self._folder.name)
            for name in ("refs", "objects/info"):
                (folder / name).mkdir(parents=True)
            (folder / "HEAD").write_bytes(b"ref: refs/heads/main\n")
            (folder / "config").write_text(f"{_CONFIG}[extensions]\nobjectformat = {algorithm}\n")
            (folder / "objects/info/alternates").write_bytes(os.fsencode(self._objects) + b"\n")
        return Path(self._folder.name)
