"""Reading many objects in few calls. What a partial clone lacks is never taken to be absent."""

from collections.abc import Iterable, Sequence

from provalume._named_tuple import NamedTuple
from provalume.git.process import Git, Unanswered

LARGEST_READ = 2 << 20
# Windows allows a command line of 32,767 characters.
_LONGEST_PATHS = 24_000


class GitObject(NamedTuple):
    id: str
    kind: str
    size: int


class Entry(NamedTuple):
    """What a commit has at a path: a `blob`, a `tree`, or a submodule's `commit`."""

    mode: str
    kind: str
    id: str


def look_up(git: Git, names: Iterable[str]) -> dict[str, GitObject] | Unanswered:
    """The objects with these ids, less those that are not here. For paths, see `entries_at`."""
    asked = [name for name in dict.fromkeys(names) if "\n" not in name]
    answer = git.text("cat-file", "--batch-check", feed=asked) if asked else ""
    if isinstance(answer, Unanswered):
        return answer
    rows = zip(asked, (line.split(" ") for line in answer.split("\n")), strict=False)
    return {
        name: GitObject(row[0], row[1], int(row[2]))
        for name, row in rows
        if len(row) == 3 and row[2].isdigit()
    }


def entries_at(git: Git, commit: str, paths: Iterable[str]) -> dict[str, Entry] | Unanswered:
    """What a commit has at each path. A path that is left out is not in it. No blob is needed."""
    wanted = set(filter(may_be_in_tree, paths))
    if not wanted:
        return {}
    named = sorted(wanted) if fits_command_line(wanted) else []
    options = ("-z", "-t", "--full-tree", *(() if named else ("-r",)))
    listing = git.text("ls-tree", *options, "--end-of-options", commit, *named)
    if isinstance(listing, Unanswered):
        return listing
    rows = (row.partition("\t") for row in listing.split("\0"))
    return {path: Entry(*about.split(" ")) for about, _, path in rows if path in wanted}


def fits_command_line(paths: Iterable[str]) -> bool:
    return sum(len(it) + 3 for it in paths) <= _LONGEST_PATHS


def may_be_in_tree(path: str) -> bool:
    return "\0" not in path and {"", ".", ".."}.isdisjoint(path.split("/"))


def held_blobs(git: Git, ids: Iterable[str]) -> set[str] | Unanswered:
    """Those of the blobs that are here. Most ways of asking fail in a partial clone, or fetch."""
    asked = set(ids)
    options = ("--objects", "--no-walk", "--missing=allow-any", "--ignore-missing", "--stdin")
    listed = git.text("rev-list", *options, feed=asked) if asked else ""
    return listed if isinstance(listed, Unanswered) else asked.intersection(listed.split())


def read_blobs(git: Git, ids: Iterable[str]) -> dict[str, bytes] | Unanswered:
    """The content of each blob, less those that are too large or that this clone lacks."""
    wanted = readable_blobs(git, ids)
    return wanted if isinstance(wanted, Unanswered) else contents_of(git, [*wanted.values()])


def readable_blobs(git: Git, ids: Iterable[str]) -> dict[str, GitObject] | Unanswered:
    """Those of the blobs that are here, and not too large to read."""
    held = set(ids) if git.online else held_blobs(git, ids)
    found = held if isinstance(held, Unanswered) else look_up(git, held)
    if isinstance(found, Unanswered):
        return found
    return {it.id: it for it in found.values() if it.kind == "blob" and it.size <= LARGEST_READ}


def contents_of(git: Git, wanted: Sequence[GitObject]) -> dict[str, bytes] | Unanswered:
    """The content of blobs that are known to be here."""
    feed = "".join(f"{entry.id}\n" for entry in wanted).encode()
    status, output = git.call("cat-file", "--batch", feed=feed) if wanted else (0, b"")
    if status != 0:
        return git.unanswered("cat-file")
    contents, offset = {}, 0
    for entry in wanted:
        start = output.index(b"\n", offset) + 1
        contents[entry.id] = output[start : start + entry.size]
        offset = start + entry.size + 1
    return contents


def read_files(
    git: Git, commit: str, paths: Iterable[str]
) -> dict[str, bytes | Unanswered] | Unanswered:
    """The content of each path at which a commit has a file, or why it cannot be read."""
    entries = entries_at(git, commit, paths)
    if isinstance(entries, Unanswered):
        return entries
    ids = {path: entry.id for path, entry in entries.items() if entry.kind == "blob"}
    contents = read_blobs(git, ids.values())
    if isinstance(contents, Unanswered):
        return contents
    why = f"is larger than {LARGEST_READ >> 20} MiB, or this clone has not fetched it"
    return {
        path: contents.get(blob, Unanswered(f"{path} at {commit[:12]} {why}"))
        for path, blob in ids.items()
    }
