"""Comparing many earlier trees with one, in a single git call."""

from collections.abc import Iterable, Sequence

from provalume.git.process import Git
from provalume.git.trees import Tree, blob_or_deleted, changed_between, is_object_id

# The answer for one old commit may list every file of the project.
MOST_COMMITS = 25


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
    fields = iter(((pairs and git.text("diff-tree", *options, feed=pairs)) or "").split("\0"))
    diffs: dict[str, dict[str, tuple[str, str]]] = {}
    current: dict[str, tuple[str, str]] = {}
    for field in filter(None, fields):
        if field.startswith(":"):
            was, became = map(blob_or_deleted, field.split()[2:4])
            current[next(fields)] = was, became
        else:
            current = diffs[field] = {}
    return diffs
