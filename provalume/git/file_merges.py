"""A merge made file by file, for a git before 2.38, which has no `merge-tree --write-tree`."""

from enum import Enum

from provalume._named_tuple import NamedTuple
from provalume.git.objects import read_blobs
from provalume.git.process import Git, Unanswered
from provalume.git.trees import DELETED, blob_or_deleted


class Merged(Enum):
    UNCHANGED = "all of it was there already"
    CHANGED = "it merges cleanly, so some of it was not there"
    UNKNOWN = "it conflicts, or git cannot say"


class _File(NamedTuple):
    path: str
    mode: str
    blob: str


def merge_files(git: Git, base: str, ours: str, theirs: str) -> Merged:
    """What becomes of the tree `ours` when the change from `base` to `theirs` is merged into it.

    `git` must be in a scratch folder, since files are written there.
    """
    present, brought = _edits(git, base, ours), _edits(git, base, theirs)
    if isinstance(present, Unanswered) or isinstance(brought, Unanswered):
        return Merged.UNKNOWN
    found = {_merge_file(git, old, present.get(old, old), new) for old, new in brought.items()}
    return next((it for it in (Merged.UNKNOWN, Merged.CHANGED) if it in found), Merged.UNCHANGED)


def _edits(git: Git, old: str, new: str) -> dict[_File, _File] | Unanswered:
    """What became of each file that differs between two trees, following renames."""
    raw = git.text("diff-tree", "-r", "-z", "-M", "--no-abbrev", old, new)
    if isinstance(raw, Unanswered):
        return raw
    fields, edits = iter(raw.split("\0")), {}
    for field in filter(None, fields):
        old_mode, new_mode, was, became, status = field[1:].split(" ")
        path = next(fields)
        moved = next(fields) if status.startswith("R") else path
        edits[_File(path, old_mode, blob_or_deleted(was))] = _File(
            moved, new_mode, blob_or_deleted(became)
        )
    return edits


def _merge_file(git: Git, base: _File, ours: _File, theirs: _File) -> Merged:
    if ours in (theirs, base):
        return Merged.UNCHANGED if ours == theirs else Merged.CHANGED
    if DELETED in (base.blob, ours.blob, theirs.blob):
        return Merged.UNKNOWN
    path, mode, blob = map(_three_way, base, ours, theirs)
    content = _merge_lines(git, base, ours, theirs) if blob is Merged.UNKNOWN else blob
    found = {path, mode, content}
    return next(it for it in (Merged.UNKNOWN, Merged.CHANGED, Merged.UNCHANGED) if it in found)


def _three_way(base: str, ours: str, theirs: str) -> Merged:
    if theirs in (base, ours):
        return Merged.UNCHANGED
    return Merged.CHANGED if ours == base else Merged.UNKNOWN


def _merge_lines(git: Git, base: _File, ours: _File, theirs: _File) -> Merged:
    sides = {"ours": ours.blob, "base": base.blob, "theirs": theirs.blob}
    contents = read_blobs(git, sides.values())
    if isinstance(contents, Unanswered) or len(contents) < len(sides):
        return Merged.UNKNOWN
    for name, blob in sides.items():
        (git.directory / name).write_bytes(contents[blob])
    status, merged = git.call("merge-file", "--stdout", *sides)
    if status != 0:
        return Merged.UNKNOWN
    return Merged.UNCHANGED if merged == contents[ours.blob] else Merged.CHANGED
