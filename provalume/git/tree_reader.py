"""Reading commits' trees for many changes, which share their git calls."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence

from provalume._named_tuple import NamedTuple
from provalume.git.objects import Entry, entries_at, fits_command_line, look_up, may_be_in_tree
from provalume.git.process import Git, GitUnknown, required
from provalume.git.rounds import Answers, Rounds
from provalume.git.trees import DELETED, blob_or_deleted

Blobs = dict[str, tuple[str, str]]
_DIFF = ("diff-tree", "--stdin", "--always", "-r", "-z", "--no-renames", "--no-abbrev")
_KINDS = {"040000": "tree", "160000": "commit"}
# Git answers for every path in every commit of a call.
_MOST_ENTRIES_AT_ONCE = 200_000


class _Difference(NamedTuple):
    path: str
    old: str
    new: str
    new_mode: str


class TreeReader:
    """Commits are named by their ids. Raises `GitUnknown` when git cannot say."""

    def __init__(self, git: Git, rounds: Rounds) -> None:
        self._git = git
        # The full id of each commit. None for one that is not here.
        self.commits = Answers(rounds, self._find_commits)
        self._entries = Answers(rounds, self._read_entries)
        self._diffs = Answers(rounds, self._read_diffs)

    def entries(self, commit: str, paths: Iterable[str]) -> dict[str, Entry]:
        """What a commit has at each path. A path that is left out is not in it."""
        found = self._entries.get((commit, it) for it in paths)
        return {path: entry for (_, path), entry in found.items() if entry}

    def expect(self, commits: Iterable[str], paths: Sequence[str]) -> None:
        """Have these entries read along with the next that are needed."""
        self._entries.expect((commit, path) for commit in commits for path in paths)

    def diff(self, old: str, new: str) -> Blobs | None:
        """Each path that differs, with its blob in either commit. None if one of them is gone."""
        known = self._diffs[old, new]
        return None if known is None else dict(known)

    def _find_commits(self, names: list[str]) -> Iterator[tuple[str, str | None]]:
        found = required(look_up(self._git, (f"{it}^{{commit}}" for it in names)))
        for name in names:
            commit = found.get(f"{name}^{{commit}}")
            yield name, commit.id if commit else None

    def _read_diffs(
        self, pairs: list[tuple[str, str]]
    ) -> Iterator[tuple[tuple[str, str], Blobs | None]]:
        ids = self.commits.get(it for pair in pairs for it in pair)
        here = {it: (old, new) for it in pairs if (old := ids[it[0]]) and (new := ids[it[1]])}
        yield from ((it, None) for it in pairs if it not in here)
        for pair, differences in zip(here, self._differences([*here.values()]), strict=True):
            yield pair, {it.path: (it.old, it.new) for it in differences}

    def _read_entries(
        self, asked: list[tuple[str, str]]
    ) -> Iterator[tuple[tuple[str, str], Entry | None]]:
        paths: dict[str, set[str]] = defaultdict(set)
        for commit, path in asked:
            paths[commit].add(path)
        for commits, wanted in _in_calls(paths):
            for commit, found in zip(commits, self._entries_in(commits, wanted), strict=True):
                yield from (((commit, it), found.get(it)) for it in paths[commit])

    def _entries_in(self, commits: list[str], paths: set[str]) -> Iterator[dict[str, Entry]]:
        """The first commit is listed, and the others are compared with it."""
        first = required(entries_at(self._git, commits[0], paths))
        named = sorted(filter(may_be_in_tree, paths))
        if len(commits) == 1 or not named:
            yield from [first] * len(commits)
            return
        ids = [it for it in self.commits.get(commits).values() if it]
        if len(ids) < len(commits):
            raise GitUnknown("a commit is missing")
        options = ("-t", "--ignore-submodules=none", "--", *named)
        yield first
        for differences in self._differences([(ids[0], it) for it in ids[1:]], *options):
            # A file that became a folder is both deleted and added.
            gone = {it.path for it in differences}
            yield {path: it for path, it in first.items() if path not in gone} | {
                it.path: Entry(it.new_mode, _KINDS.get(it.new_mode, "blob"), it.new)
                for it in differences
                if it.new != DELETED
            }

    def _differences(self, pairs: list[tuple[str, str]], *options: str) -> list[list[_Difference]]:
        """What differs between each old and new commit, both named by their full ids."""
        feed = [f"{new} {old}" for old, new in pairs]
        fields = iter((self._git.require(*_DIFF, *options, feed=feed) if feed else "").split("\0"))
        found: list[list[_Difference]] = []
        for field in filter(None, fields):
            if field.startswith(":"):
                _, mode, old, new, _ = field.split(" ")
                found[-1].append(
                    _Difference(next(fields), blob_or_deleted(old), blob_or_deleted(new), mode)
                )
            else:
                found.append([])
        if len(found) != len(pairs):
            raise GitUnknown(self._git.unanswered("diff-tree").reason)
        return found


def _in_calls(paths: dict[str, set[str]]) -> Iterator[tuple[list[str], set[str]]]:
    """The commits in groups that one call can answer, each with all of its paths."""
    commits: list[str] = []
    wanted: set[str] = set()
    for commit, own in paths.items():
        both = wanted | own
        fits = fits_command_line(both) and len(both) * len(commits) <= _MOST_ENTRIES_AT_ONCE
        if commits and not fits:
            yield commits, wanted
            commits, both = [], own
        commits.append(commit)
        wanted = both
    yield commits, wanted
