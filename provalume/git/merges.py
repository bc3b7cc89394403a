"""Asking `git merge-tree` whether a change is in a commit.

It runs in a scratch repository that borrows the user's objects. In theirs it would run their merge
drivers and write objects.
"""

import os
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path

from provalume._named_tuple import NamedTuple
from provalume.git.checkout import Checkout
from provalume.git.file_merges import Merged, merge_files
from provalume.git.objects import held_blobs, look_up
from provalume.git.process import Git, if_known, required
from provalume.git.rounds import Answers, Rounds
from provalume.git.tree_reader import TreeReader
from provalume.git.trees import DELETED

_ISOLATION = {
    "GIT_CONFIG_GLOBAL": os.devnull,
    "GIT_CONFIG_NOSYSTEM": "1",
    "GIT_CONFIG_COUNT": "0",
    "GIT_CONFIG_PARAMETERS": "",
    "GIT_ATTR_NOSYSTEM": "1",
}
_CONFIG = (
    "[core]\nrepositoryformatversion = 1\nbare = true\nattributesFile = none\n"
    "[fastimport]\nunpackLimit = 0\n"
)
_WRITE_TREE = ("merge-tree", "--write-tree", "--no-messages")
# How git exits when it does not know an option.
_USAGE = 129
_QUOTED = str.maketrans({"\\": "\\\\", '"': '\\"', "\n": "\\n"})


class LaidTree(NamedTuple):
    """A commit's tree, or the empty one, with blobs laid over it."""

    commit: str | None
    changes: tuple[tuple[str, str], ...] = ()
    # File modes were not recorded, so they are taken from this commit, else from `commit`.
    like: str = ""


class _Merge(NamedTuple):
    base: LaidTree
    ours: LaidTree
    theirs: LaidTree


class ScratchRepository:
    """A scratch repository, made when first needed. Its calls share the deadline of `git`."""

    def __init__(self, checkout: Checkout, git: Git, rounds: Rounds | None = None) -> None:
        rounds = rounds or Rounds()
        self._objects = checkout.common_dir / "objects"
        self._outer = git
        self._folder: tempfile.TemporaryDirectory[str] | None = None
        self.trees = TreeReader(git, rounds)
        self._held = Answers(rounds, self._find_blobs)
        self._tree_ids = Answers(rounds, self._find_trees)
        self._merged = Answers(rounds, self._merge_all)
        self._merges_in_bulk = True

    def close(self) -> None:
        if self._folder:
            self._folder.cleanup()

    def tree(
        self, commit: str | None, changes: Mapping[str, str] = {}, like: str = ""
    ) -> LaidTree | None:
        """A tree for `merge`. None if there are changes, and a blob or the commit is missing."""
        if not changes:
            return LaidTree(commit)
        if not all(self._held.get({*changes.values()} - {DELETED}).values()):
            return None
        if commit and not self.trees.commits[commit]:
            return None
        return LaidTree(commit, tuple(changes.items()), like)

    def merge(self, before: LaidTree | None, after: LaidTree | None, into: str) -> Merged:
        """What becomes of the commit `into` if the change between two trees is applied to it."""
        if before is None or after is None:
            return Merged.UNKNOWN
        return self._merged[_Merge(before, LaidTree(into), after)]

    def _find_blobs(self, blobs: list[str]) -> Iterator[tuple[str, bool]]:
        with self._git() as git:
            held = if_known(held_blobs(git, blobs)) or set()
        return ((it, it in held) for it in blobs)

    def _find_trees(self, commits: list[str]) -> Iterator[tuple[str, str | None]]:
        with self._git() as git:
            found = look_up(git, (f"{it}^{{tree}}" for it in commits))
        for commit in commits:
            tree = required(found).get(f"{commit}^{{tree}}")
            yield commit, tree.id if tree else None

    def _merge_all(self, merges: list[_Merge]) -> Iterator[tuple[_Merge, Merged]]:
        ids = self._tree_ids.get(it.commit for merge in merges for it in merge if it.commit)
        whole = [merge for merge in merges if all(ids[it.commit] for it in merge if it.commit)]
        for tree in {it for merge in whole for it in merge if it.changes}:
            self.trees.expect(filter(None, (tree.commit, tree.like)), [*dict(tree.changes)])
        found = dict(zip(whole, self._results(whole), strict=True)) if whole else {}
        return ((it, found.get(it, Merged.UNKNOWN)) for it in merges)

    def _results(self, merges: Sequence[_Merge]) -> list[Merged]:
        """A merge that git cannot make spoils the whole call, which is then split."""
        commits = self._graft(merges)
        if commits and len(merges) > 1 and self._merges_in_bulk:
            with self._git() as git:
                feed = "".join(f"{ours} {theirs}\n" for _, ours, theirs in commits).encode()
                status, output = git.call(*_WRITE_TREE, "--name-only", "--stdin", feed=feed)
            # Each record has a 1 if it is clean, the tree, and any paths in conflict.
            records = [it.split(b"\0") for it in output.split(b"\0\0")[:-1]]
            if status == 0 and len(records) == len(merges):
                trees = (it[1] if it[0] == b"1" else None for it in records)
                return list(map(self._judged, merges, trees))
            self._merges_in_bulk = status != _USAGE
        if commits:
            return list(map(self._merge_one, merges, commits))
        if half := len(merges) // 2:
            return self._results(merges[:half]) + self._results(merges[half:])
        return [Merged.UNKNOWN]

    def _merge_one(self, merge: _Merge, commits: Sequence[str]) -> Merged:
        with self._git() as git:
            status, tree = git.call(*_WRITE_TREE, *commits[1:])
            by_files = merge_files(git, *commits) if status == _USAGE else None
        return by_files or self._judged(merge, tree.strip() if status == 0 else None)

    def _judged(self, merge: _Merge, tree: bytes | None) -> Merged:
        if tree is None:
            return Merged.UNKNOWN
        same = tree.decode() == self._tree_ids[merge.ours.commit or ""]
        return Merged.UNCHANGED if same else Merged.CHANGED

    def _graft(self, merges: Sequence[_Merge]) -> list[list[str]]:
        """Git 2.39 cannot be given a merge base, so each pair of sides is grafted onto one.

        Returns the three commits of each merge, or nothing if git refuses one of them.
        """
        lines: list[str] = []
        for mark, tree in enumerate((it for merge in merges for it in merge), 1):
            lines += ["reset refs/scratch", "commit refs/scratch", f"mark :{mark}"]
            lines += ["committer provalume <provalume> 0 +0000", "data 1", str(mark % 3)]
            if side := (mark - 1) % 3:
                lines.append(f"from :{mark - side}")
            lines += [*self._laid(tree), "", f"get-mark :{mark}"]
        with self._git() as git:
            feed = [*lines, "reset refs/scratch"]
            made = (if_known(git.text("fast-import", "--quiet", feed=feed)) or "").split()
        return [made[at : at + 3] for at in range(0, len(made), 3)]

    def _laid(self, tree: LaidTree) -> Iterator[str]:
        """A tree, as `git fast-import` reads it."""
        yield f'M 040000 {self._tree_ids[tree.commit]} ""' if tree.commit else "deleteall"
        modes: dict[str, str] = {}
        for source in filter(None, (tree.commit, tree.like)):
            entries = self.trees.entries(source, dict(tree.changes)).items()
            modes |= {path: it.mode for path, it in entries if it.kind == "blob"}
        # Deletions come first, as a file may have taken the place of a folder, or the reverse.
        for path, blob in sorted(tree.changes, key=lambda it: it[1] != DELETED):
            action = "D" if blob == DELETED else f"M {modes.get(path, '100644')} {blob}"
            yield f'{action} "{path.translate(_QUOTED)}"'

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
            for name in ("refs", "objects/info", "objects/pack"):
                (folder / name).mkdir(parents=True)
            (folder / "HEAD").write_bytes(b"ref: refs/heads/main\n")
            (folder / "config").write_text(f"{_CONFIG}[extensions]\nobjectformat = {algorithm}\n")
            (folder / "objects/info/alternates").write_bytes(os.fsencode(self._objects) + b"\n")
        return Path(self._folder.name)
