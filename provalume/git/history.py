"""The integration branch's first-parent history, read only as far back as it is needed."""

from bisect import bisect_right
from collections.abc import Iterable, Iterator, Sequence

from provalume._named_tuple import NamedTuple
from provalume.git.objects import look_up
from provalume.git.process import Git, Unanswered, if_known, required
from provalume.git.refs import merge_base
from provalume.git.trees import DELETED, blob_or_deleted, is_object_id
from provalume.text.patterns import lazy

_COMMIT_LINE = lazy(r"[0-9a-f]{40,64}")
# A commit is sought among so many of the latest, then among eight times as many.
_FIRST_REACH = 256
_DIFF = ("diff-tree", "--stdin", "-r", "-z", "--root", "--always", "--no-abbrev")


class Commit(NamedTuple):
    id: str
    parents: tuple[str, ...]
    # Its number along the first parents, from 1 at the root.
    position: int


class Diff(NamedTuple):
    """What a commit changed against its first parent."""

    # The blob before and after, by path.
    blobs: dict[str, tuple[str, str]]
    # The new path of each file that it moved.
    renames: dict[str, str]


class TrunkHistory:
    """The integration branch's first-parent commits. Raises `GitUnknown` when git cannot say."""

    def __init__(self, git: Git, tip: str, seen: tuple[str, int] | None) -> None:
        """`seen` is the tip that was read last time, with its position."""
        self._git = git
        self.tip = tip
        self._diffs: dict[str, Diff] = {}
        self._before: dict[str, int] = {}
        # The newest commit that has not been read, with its position, which is 0 if all have.
        self._unread = seen or ("", 0)
        self._entries: dict[str, Commit | None] = {}
        # The parents of the commits in `_entries` that were read together.
        self._parents: dict[str, list[str]] = {}
        self._mapped_after: int | None = None
        # The positions at which each path changed, among those after `_indexed_after`.
        self._changed_at: dict[str, list[int]] = {}
        self._commits: dict[int, Commit] = {}
        self._positions: dict[str, int] = {}
        # Whether the history only grew. If not, it was rewritten or this is the first reading.
        self.continues = seen is not None and self._extend(*seen)
        if not self.continues:
            self._read_all()
        self.length = self._indexed_after = self._positions[tip]

    def _extend(self, seen: str, position: int) -> bool:
        listed = self._since(seen, "--first-parent", "--parents")
        rows = [line.split() for line in reversed(listed.splitlines())]
        if rows[0][1:2] != [seen] if rows else seen != self.tip:
            return False
        self._positions[seen] = position
        self._add(rows, position + 1)
        return True

    def _since(self, commit: str, *options: str) -> str:
        """The listing of what follows a commit. Nothing follows one that this clone lacks."""
        listed = self._git.text("rev-list", *options, self.tip, f"^{commit}", "--")
        return "" if isinstance(listed, Unanswered) and self._lacks(commit) else required(listed)

    def _lacks(self, commit: str) -> bool:
        return not required(look_up(self._git, [f"{commit}^{{commit}}"]))

    def _read_all(self) -> None:
        self._add(self._listing(self.tip), 1)
        self._unread = "", 0

    def _read_back(self, position: int) -> None:
        """Read the commits from a position on."""
        commit, last = self._unread
        if last >= max(position, 1):
            rows = self._listing(commit, f"--max-count={max(last - position + 1, _FIRST_REACH)}")
            self._add(rows, last - len(rows) + 1)
            self._unread = (rows[0][1], last - len(rows)) if rows[0][1:] else ("", 0)

    def _listing(self, commit: str, *options: str) -> list[list[str]]:
        listed = self._git.require(
            "rev-list", "--first-parent", "--parents", *options, commit, "--"
        )
        return [line.split() for line in reversed(listed.splitlines())]

    def _reaches(self) -> Iterator[int]:
        """Positions that lie ever further back, down to 0."""
        reach = _FIRST_REACH
        while reach < self.length:
            yield self.length - reach
            reach *= 8
        yield 0

    def _add(self, rows: Sequence[Sequence[str]], first: int) -> None:
        for position, (commit, *parents) in enumerate(rows, first):
            self._commits[position] = Commit(commit, tuple(parents), position)
            self._positions[commit] = position

    def after(self, position: int) -> list[Commit]:
        """The commits that follow a position, oldest first."""
        self._read_back(position + 1)
        return [self._commits[it] for it in range(position + 1, self.length + 1)]

    def at(self, position: int) -> Commit:
        self._read_back(position)
        return self._commits[position]

    def is_placed(self, commit: str) -> bool:
        """Whether it is already known where on the branch a commit is, or that it is not."""
        return commit in self._positions or commit in self._entries

    def position_of(self, commit: str) -> int | None:
        for position in self._reaches():
            if self.is_placed(commit):
                break
            self._read_back(position)
        return self._positions.get(commit)

    def entry_of(self, commit: str) -> Commit | None:
        """The first commit on the branch whose history holds `commit`: itself, or a merge."""
        if position := self.position_of(commit):
            return self.at(position)
        if commit not in self._entries:
            descendants = self._since(commit, "--ancestry-path").split()
            positions = [self._positions[it] for it in descendants if it in self._positions]
            self._entries[commit] = self.at(min(positions)) if positions else None
        return self._entries[commit]

    def expect(self, commits: Iterable[str]) -> None:
        """Find the entries of these commits all at once. They are here, and named in full."""
        if asked := {it for it in commits if not self.is_placed(it)}:
            self._entries |= dict.fromkeys(self._read_parents([*asked, f"^{self.tip}"]))
        for position in self._reaches():
            if not all(map(self.is_placed, asked)):
                self._read_back(position)
            if not all(map(self.is_placed, asked)):
                self._map_entries(position)

    def _map_entries(self, after: int) -> None:
        """Find the entry of every commit that was merged after a position."""
        if self._mapped_after is not None and after >= self._mapped_after:
            return
        listed = self._read_parents([self.tip, *([f"^{self.at(after).id}"] if after else [])])
        unseen = listed - self._positions.keys()
        for commit in self.after(after):
            brought = list(commit.parents[1:])
            while brought:
                if (it := brought.pop()) in unseen:
                    unseen.remove(it)
                    self._entries[it] = commit
                    brought += self._parents[it]
        self._mapped_after = after

    def _read_parents(self, span: Sequence[str]) -> set[str]:
        listed = self._git.require("rev-list", "--parents", "--stdin", feed=span)
        parents = {commit: rest for commit, *rest in map(str.split, listed.splitlines())}
        self._parents |= parents
        return set(parents)

    def base_of(self, commit: str) -> str | None:
        """Where a commit's work left the branch, as that was before it took the commit in.

        None if they share no history.
        """
        entry = self.entry_of(commit)
        seen, ahead, shared = {commit}, [commit], set()
        while ahead and commit in self._parents:
            for parent in set(self._parents[ahead.pop()]) - seen:
                seen.add(parent)
                is_own = parent in self._parents and self._entries.get(parent, False) == entry
                ahead.append(parent) if is_own else shared.add(parent)
        if len(shared) == 1 or (shared and shared <= self._positions.keys()):
            return max(shared, key=lambda it: self._positions.get(it, 0))
        return required(merge_base(self._git, commit, entry.parents[0] if entry else self.tip))

    def touching(self, paths: Iterable[str], after: int) -> list[Commit]:
        """The commits after a position that change one of these paths, oldest first."""
        if after < self._indexed_after:
            commits = self.after(after)[: self._indexed_after - after]
            earlier: dict[str, list[int]] = {}
            for commit, diff in zip(commits, self.diffs(commits), strict=True):
                for path in diff.blobs:
                    earlier.setdefault(path, []).append(commit.position)
            for path, positions in earlier.items():
                self._changed_at[path] = positions + self._changed_at.get(path, [])
            self._indexed_after = after
        lists = (self._changed_at.get(path, []) for path in paths)
        found = {position for it in lists for position in it[bisect_right(it, after) :]}
        return [self._commits[it] for it in sorted(found)]

    def fork_of(self, base: str | None) -> int:
        """The last position at which a change that was made on `base` cannot yet be present."""
        if base and base not in self._before:
            self._before[base] = self.position_of(base) or self._fork_off_chain(base)
        return self._before[base] if base else 0

    def _fork_off_chain(self, base: str) -> int:
        if entry := self.entry_of(base):
            return entry.position - 1
        if self._lacks(base):
            return 0
        shared = required(self._git.text_if_any("merge-base", base, self.tip))
        return self.fork_of(shared) if shared and shared != base else 0

    def diffs(self, commits: Sequence[Commit]) -> list[Diff]:
        unread = [" ".join((it.id, *it.parents[:1])) for it in commits if it.id not in self._diffs]
        if unread:
            raw = self._git.text(*_DIFF, "-M", feed=unread)
            if isinstance(raw, Unanswered):
                self._diffs |= self._diffs_without_blobs(unread)
            else:
                self._diffs |= _parse_diffs(raw)
        return [self._diffs[commit.id] for commit in commits]

    def _diffs_without_blobs(self, pairs: Sequence[str]) -> dict[str, Diff]:
        """A partial clone lacks the contents by which an edited file's rename is recognised.

        So a file that went while others came is taken to have moved, which only adds doubt.
        """
        diffs = _parse_diffs(self._git.require(*_DIFF, "-M100%", feed=pairs))
        for blobs, renames in diffs.values():
            came = {it for it, (old, _) in blobs.items() if old == DELETED} - {*renames.values()}
            went = {it for it, (_, new) in blobs.items() if new == DELETED} - renames.keys()
            namesakes = {it.rpartition("/")[2]: it for it in sorted(came)}
            first = min(came, default="")
            renames |= {it: namesakes.get(it.rpartition("/")[2], first) for it in went if came}
        return diffs

    def merged_since(self, seen: str) -> list[str]:
        """Every commit that has joined the branch's history, along any parent."""
        return self._git.require("rev-list", self.tip, f"^{seen}", "--").split()


def _parse_diffs(raw: str) -> dict[str, Diff]:
    diffs: dict[str, Diff] = {}
    fields, diff = iter(raw.split("\0")), Diff({}, {})
    for field in fields:
        if field.startswith(":"):
            _, _, old, new, status = field.split(" ")
            path = next(fields)
            if status.startswith("R"):
                moved = diff.renames[path] = next(fields)
                diff.blobs[moved], new = (blob_or_deleted(""), new), ""
            diff.blobs[path] = blob_or_deleted(old), blob_or_deleted(new)
        elif _COMMIT_LINE.fullmatch(field):
            diff = diffs[field] = Diff({}, {})
    return diffs


def renames_since(git: Git, tip: str, since: str) -> list[tuple[str, str]] | None:
    """Each (old, new) pair of paths that was moved between two commits, oldest first."""
    options = ("-M", "--diff-filter=R", "--name-status", "-z", "--format=", "--reverse")
    raw = if_known(git.text("log", "--no-show-signature", *options, tip, f"^{since}", "--"))
    fields = (raw or "").split("\0")
    return None if raw is None else list(zip(fields[1::3], fields[2::3], strict=False))


def last_change(git: Git, path: str, *, since: str, until: str) -> tuple[str, list[str]]:
    """The last commit after `since` that changed a file, and all that it changed.

    It is ("", []) if none is known.
    """
    if not (is_object_id(since) and is_object_id(until)):
        return "", []
    options = ["-1", "-z", "--format=%H", "--name-only", "--no-renames", "--full-diff"]
    options += ["--no-show-signature", "--no-follow", "--no-merges"]
    raw = if_known(git.text("log", *options, until, f"^{since}", "--", path)) or ""
    commit, _, changed = raw.partition("\0")
    return commit, list(filter(None, changed.removeprefix("\n").split("\0")))


def first_commit_of(git: Git, path: str, blob: str, *, since: str) -> tuple[str, list[str]]:
    """As `last_change`, for the first commit up to HEAD that gave a file this content."""
    if not (is_object_id(since) and is_object_id(blob)):
        return "", []
    options = ("--no-show-signature", "--format=%H", f"--find-object={blob}", "--reverse")
    listed = if_known(git.text("log", *options, "HEAD", f"^{since}", "--", path))
    commits = (listed or "").split()
    return last_change(git, path, since=since, until=commits[0]) if commits else ("", [])
