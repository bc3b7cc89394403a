"""Which files of a worktree were written after some moment, by their change times."""

import os
import stat
from pathlib import Path

from provalume.git.checkout import Checkout
from provalume.git.process import Git, Unanswered
from provalume.git.trees import DELETED, is_litter
from provalume.text.patterns import lazy

# Above some 10,000 files, git is asked which ones it has to look at again.
_LARGE_INDEX = 1 << 20
_GENERATED = lazy(
    r"(?:^|/)(?:build|dist|target|coverage|htmlcov|generated|__snapshots__|\.next|[^/]*\.egg-info)/"
    r"|(?:\.(?:lock|log|snap|tsbuildinfo|pb\.go)|-lock\.(?:json|yaml)|_pb2\w*\.pyi?)$"
    r"|(?:^|/)(?:go\.sum|_version\.py)$"
)
_SOURCE = lazy(
    r"\.(?:pyi?|[cm]?[jt]sx?|vue|svelte|go|rs|java|kts?|scala|cs|fs|rb|php|[ch](?:pp|c|xx)?|swift"
    r"|dart|exs?|lua|sh|sql|proto|tf|toml|ini|cfg|ya?ml)$"
)


def is_generated(path: str) -> bool:
    """Whether a path is of the kind that running a tool writes, and nobody edits."""
    return any(is_litter(it) or _GENERATED.search(it) for it in (path, f"{path}/"))


def is_source(path: str) -> bool:
    return _SOURCE.search(path) is not None


def touched_since(
    checkout: Checkout, git: Git, changes: dict[str, str], since_ns: int
) -> dict[str, bool] | None:
    """The files written since then, each with whether git tracks it. None if git cannot say.

    `changes` are the uncommitted ones. A file that was changed and put back counts too.
    """
    index = _status(checkout.git_dir / "index")
    trusted = index and index.st_size > _LARGE_INDEX and _changed_ns(index) < since_ns
    listing = git.text(*(("diff-files", "--name-only") if trusted else ("ls-files",)), "-z")
    if isinstance(listing, Unanswered):
        return None
    tracked, touched = set(listing.split("\0")) - {""}, {}
    for path in tracked | changes.keys():
        if changes.get(path) == DELETED:
            # Only its folder tells when a file went.
            status = next(filter(None, map(_status, (checkout.root / path).parents)), None)
        elif (status := _status(f"{checkout.root}/{path}")) and stat.S_ISDIR(status.st_mode):
            continue
        if status and _changed_ns(status) >= since_ns:
            touched[path] = path in tracked
    return touched


def switched_since(checkout: Checkout, since_ns: int) -> bool:
    head = _status(checkout.git_dir / "HEAD")
    return head is not None and _changed_ns(head) >= since_ns


def _changed_ns(status: os.stat_result) -> int:
    # Unlike the time of modification, this cannot be set. On Windows it is that of creation.
    return status.st_mtime_ns if os.name == "nt" else status.st_ctime_ns


def _status(path: Path | str) -> os.stat_result | None:
    try:
        return os.lstat(path)
    except OSError:
        return None
