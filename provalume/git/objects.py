"""Reading many objects in a fixed number of calls."""

from collections.abc import Iterable
from typing import NamedTuple

from provalume.git.process import Git

LARGEST_READ = 2 << 20


class GitObject(NamedTuple):
    id: str
    kind: str
    size: int


def look_up(git: Git, names: Iterable[str]) -> dict[str, GitObject] | None:
    """What each name, such as `COMMIT:PATH`, stands for. Missing ones are left out."""
    asked = [name for name in dict.fromkeys(names) if "\n" not in name]
    answer = git.text("cat-file", "--batch-check", feed=asked) if asked else ""
    if answer is None:
        return None
    rows = zip(asked, (line.split(" ") for line in answer.split("\n")), strict=False)
    return {
        name: GitObject(row[0], row[1], int(row[2]))
        for name, row in rows
        if len(row) == 3 and row[2].isdigit()
    }


def read_blobs(git: Git, names: Iterable[str]) -> dict[str, bytes | None] | None:
    """The content of each name that is a file. It is None for one that is too large to read."""
    entries = look_up(git, names)
    if entries is None:
        return None
    blobs = {name: entry for name, entry in entries.items() if entry.kind == "blob"}
    wanted = list({entry for entry in blobs.values() if entry.size <= LARGEST_READ})
    feed = "".join(f"{entry.id}\n" for entry in wanted).encode()
    status, output = git.call("cat-file", "--batch", feed=feed) if wanted else (0, b"")
    if status != 0:
        return None
    contents, offset = {}, 0
    for entry in wanted:
        start = output.index(b"\n", offset) + 1
        contents[entry.id] = output[start : start + entry.size]
        offset = start + entry.size + 1
    return {name: contents.get(entry.id) for name, entry in blobs.items()}
