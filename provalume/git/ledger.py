"""The ledger's ref as a set of files: fetch it, read it, change it, and push it with a lease."""

import os
import time
from collections.abc import Iterable, Mapping
from typing import NamedTuple

from provalume.errors import RemoteError, StoreError
from provalume.git.process import Git
from provalume.git.remotes import RemoteCache, error_line

_FETCHED = "refs/fetched"
_NEXT = "refs/next"


class File(NamedTuple):
    blob: str
    # None for anything that is not a regular file.
    size: int | None


class LedgerRef:
    def __init__(self, cache: RemoteCache, ref: str) -> None:
        self.cache = cache
        self.ref = ref
        self.tip: str | None = None
        self.files: dict[str, File] = {}
        # Why the last push was turned down.
        self.refusal = ""

    def fetch(self) -> None:
        self.tip = self.cache.fetch(self.ref, _FETCHED)
        listing = self._ask("ls-tree", "-r", "-l", "-z", self.tip) if self.tip else b""
        self.files = {}
        for entry in filter(None, os.fsdecode(listing).split("\0")):
            about, _, path = entry.partition("\t")
            mode, _, blob, size = about.split()
            regular = mode.startswith("100") and size.isdecimal()
            self.files[path] = File(blob, int(size) if regular else None)

    def read(self, path: str) -> bytes:
        return self._ask("cat-file", "blob", self.files[path].blob)

    def write(self, content: bytes) -> str:
        """Store a file's content here, and return its blob id."""
        return self._ask("hash-object", "-w", "--stdin", feed=content).decode().strip()

    def push(self, blobs: Mapping[str, str], dropped: Iterable[str], *, afresh: bool) -> bool:
        """Change the fetched tip's files. False if the remote turned it down.

        With `afresh` the commit has no parent, so that what was removed is in no history.
        """
        commit = self._commit(blobs, dropped, afresh=afresh)
        git, lease = self.cache.git(), f"--force-with-lease={self.ref}:{self.tip or ''}"
        where = "--", self.cache.remote.where, f"{commit}:{self.ref}"
        status, report = git.call("push", "--porcelain", "--no-follow-tags", lease, *where)
        if status == 0:
            self._ask("update-ref", _FETCHED, commit)
            self.cache.git().call("gc", "--auto", "--quiet")
            return True
        refused = [it for it in report.split(b"\n") if it.startswith(b"!")]
        if status is None or not (refused or b"denied" in git.complaint or b"403" in git.complaint):
            raise self.cache.unreachable(git)
        self.refusal = error_line(git)
        return False

    def refused(self) -> RemoteError:
        return RemoteError(
            f"The remote {self.cache.remote} turned down the push to {self.ref} ({self.refusal}):"
            " check that you may push there, or use --fetch-only."
        )

    def _commit(self, blobs: Mapping[str, str], dropped: Iterable[str], *, afresh: bool) -> str:
        # The commit names no one: signatures say who wrote what.
        lines = [f"reset {_NEXT}", f"commit {_NEXT}", "mark :1"]
        lines += [f"committer Provalume <> {max(0, int(time.time()))} +0000", "data 5", "Sync"]
        if self.tip and afresh:
            tree = self._ask("rev-parse", f"{self.tip}^{{tree}}").decode().strip()
            lines.append(f'M 040000 {tree} ""')
        elif self.tip:
            lines.append(f"from {self.tip}")
        lines += [f"D {_quoted(path)}" for path in dropped]
        lines += [f"M 100644 {blob} {path}" for path, blob in blobs.items()]
        script = "\n".join([*lines, "", "get-mark :1", ""]).encode()
        return self._ask("fast-import", "--quiet", "--force", feed=script).decode().strip()

    def _ask(self, *arguments: str, feed: bytes | None = None) -> bytes:
        git: Git = self.cache.git()
        status, output = git.call(*arguments, feed=feed)
        if status != 0:
            raise StoreError(
                f"`git {arguments[0]}` failed in {self.cache.folder} ({error_line(git)}):"
                " check that its disk is not full, and try again."
            )
        return output


def _quoted(path: str) -> str:
    return '"' + "".join(f"\\{byte:03o}" for byte in os.fsencode(path)) + '"'
