"""The tree that a command was run on: its commit and its uncommitted changes, never contents."""

import os
import re
import stat
from collections.abc import Container, Iterable, Sequence
from contextlib import suppress
from pathlib import Path

from provalume._named_tuple import NamedTuple
from provalume.git.bystanders import bystanders
from provalume.git.process import Git, Unanswered, if_known
from provalume.text.patterns import lazy

# The answer for one old commit may list every file of the project.
MOST_COMMITS = 25
MOST_CHANGES = 200
DELETED = "-"
# The content of a link, a submodule or a very large file, which is not hashed.
UNKNOWN = "?"
_LARGEST_HASHED = 16 << 20

# What running a tool leaves behind in a project that does not ignore it. It is nobody's change.
_LITTER = lazy(
    r"(?:^|/)(?:__pycache__|node_modules|\.venv|\.tox|\.nox|\.hypothesis|\.\w+_cache|\.provalume)/"
    r"|(?:^|/)(?:\.coverage|\.DS_Store)$|\.pyc$|\.db-(?:wal|shm|mark|anchor)$"
)
# Where `setup` wires a client. That edit is often never committed, and nothing would ever land.
_WIRING = lazy(
    r"(?:\.cursor/|\.)mcp\.json|\.claude/settings\.local\.json|\.gemini/settings\.json"
    r"|\.codex/(?:hooks\.json|config\.toml)"
)
_FIELDS_BEFORE_PATH = {"1": 8, "u": 10, "?": 1}


class Tree(NamedTuple):
    # None before the first commit.
    commit: str | None
    # Blob ids by path.
    changes: dict[str, str]
    # Whether there are more changes than are listed.
    partial: bool = False


def snapshot(git: Git, *, ignore: Container[Path | None] = ()) -> Tree | None:
    """The worktree as it is now, or None if git cannot say. `ignore` holds files that are ours."""
    listing = git.text(
        *("status", "--porcelain=v2", "--branch", "--no-ahead-behind", "--no-renames"),
        *("--untracked-files=all", "-z"),
    )
    if isinstance(listing, Unanswered):
        return None
    commit, paths, untracked = None, [], []
    for entry in listing.split("\0"):
        if entry.startswith("# branch.oid ") and not entry.endswith("(initial)"):
            commit = entry.split()[-1]
        elif entry[:1] in _FIELDS_BEFORE_PATH:
            path = entry.split(" ", _FIELDS_BEFORE_PATH[entry[0]])[-1]
            if entry[0] != "?":
                paths.append(path)
            elif not (is_litter(path) or git.directory / path in ignore):
                untracked.append(path)
    # A tree with more changes than can be listed is partial whatever these are.
    harmless = bystanders(git, untracked[: 2 * MOST_CHANGES])
    paths += [it for it in untracked if it not in harmless]
    paths = [it for it in paths if not (_WIRING.fullmatch(it) and _names_us(git.directory / it))]
    return Tree(commit, blob_ids(git, paths[:MOST_CHANGES]), len(paths) > MOST_CHANGES)


def is_litter(path: str) -> bool:
    return _LITTER.search(path) is not None


def _names_us(path: Path) -> bool:
    with suppress(OSError):
        status = path.lstat()
        if stat.S_ISREG(status.st_mode) and status.st_size <= _LARGEST_HASHED:
            return b"provalume" in path.read_bytes()
    return False


def blob_ids(git: Git, paths: list[str]) -> dict[str, str]:
    """The ids that these files would have if they were committed."""
    found, files = dict.fromkeys(sorted(paths), UNKNOWN), []
    for path in found:
        try:
            status = os.lstat(git.directory / path)
        except (FileNotFoundError, NotADirectoryError):
            found[path] = DELETED
        except OSError:
            continue
        else:
            if stat.S_ISREG(status.st_mode) and status.st_size <= _LARGEST_HASHED:
                files.append(path)
    hashes = if_known(git.text("hash-object", "--", *files)) if files else None
    return found if hashes is None else found | dict(zip(files, hashes.split(), strict=False))


def changed_between(git: Git | None, old: Tree, new: Tree) -> list[str] | None:
    """The paths whose content differs between two trees, or None if that cannot be told."""
    before, after = dict(old.changes), dict(new.changes)
    if old.commit != new.commit:
        if git is None or old.commit is None or new.commit is None:
            return None
        committed = diff_blobs(git, old.commit, new.commit)
        if committed is None:
            return None
        for path, (was, became) in committed.items():
            before.setdefault(path, was)
            after.setdefault(path, became)
    differing = sorted(p for p in before.keys() | after.keys() if before.get(p) != after.get(p))
    unsure = old.partial or new.partial or UNKNOWN in after.values()
    return None if unsure and not differing else differing


def diff_blobs(git: Git, old: str, new: str) -> dict[str, tuple[str, str]] | None:
    """Each path that differs between two commits, with its blob id in either."""
    if not (is_object_id(old) and is_object_id(new)):
        return None
    raw = git.text("diff-tree", "-r", "-z", "--no-renames", "--no-abbrev", old, new, "--")
    if isinstance(raw, Unanswered):
        return None
    entries = raw.split("\0")
    return {
        path: (blob_or_deleted(modes.split()[2]), blob_or_deleted(modes.split()[3]))
        for modes, path in zip(entries[::2], entries[1::2], strict=False)
    }


def blob_or_deleted(blob: str) -> str:
    return blob if blob.strip("0") else DELETED


def is_object_id(text: str) -> bool:
    """Stored text reaches git's command line only if it cannot be an option or a range."""
    return re.fullmatch(r"[0-9a-f]{7,64}", text) is not None


def changed_since(git: Git, trees: Sequence[Tree], now: Tree) -> list[list[str] | None]:
    """For each tree, the paths whose content differs in `now`, or None if that cannot be told."""
    older = dict.fromkeys(it.commit or "" for it in trees if it.commit != now.commit)
    diffs = _diffs(git, [*filter(is_object_id, older)][:MOST_COMMITS], now.commit or "")
    changed = []
    for tree in trees:
        if (diff := diffs.get(tree.commit or "")) is None:
            changed.append(changed_between(None, tree, now))
            continue
        before = {path: blobs[1] for path, blobs in diff.items()} | tree.changes
        after = {path: blobs[0] for path, blobs in diff.items()} | now.changes
        old = tree._replace(commit=now.commit, changes=before)
        changed.append(changed_between(None, old, now._replace(changes=after)))
    return changed


def _diffs(git: Git, commits: Iterable[str], base: str) -> dict[str, dict[str, tuple[str, str]]]:
    """For each commit that git has, the paths that differ, with their blobs in `base` and in it."""
    pairs = [f"{commit} {base}" for commit in commits] if is_object_id(base) else []
    options = ("--stdin", "--always", "-r", "-z", "--no-renames", "--no-abbrev")
    raw = if_known(git.text("diff-tree", *options, feed=pairs)) if pairs else None
    fields = iter((raw or "").split("\0"))
    diffs: dict[str, dict[str, tuple[str, str]]] = {}
    current: dict[str, tuple[str, str]] = {}
    for field in filter(None, fields):
        if field.startswith(":"):
            was, became = map(blob_or_deleted, field.split()[2:4])
            # Where only the mode differs, the ids must not say that the file is the same.
            current[next(fields)] = was, UNKNOWN if was == became else became
        else:
            current = diffs[field] = {}
    return diffs
