"""The reviewers that commits name in their trailers."""

from collections.abc import Iterator, Sequence

from provalume._named_tuple import NamedTuple
from provalume.git.history import Commit
from provalume.git.process import Git

_LAYOUT = "%H%x00%an%x00%ae%x00%(trailers:key=Reviewed-by,valueonly,unfold)%x00"


class _People(NamedTuple):
    # The author's name and address.
    author: set[str]
    reviewers: list[str]


def reviewers_of(git: Git, commits: Sequence[Commit]) -> dict[Commit, list[str]]:
    """The `Reviewed-by:` trailers of each commit and of the one that it merged, in one call.

    A trailer that names the work's author is left out.
    """
    read = {it: [it.id, *it.parents[1:2]] for it in commits}
    people = _people(git, {it for ids in read.values() for it in ids}) if read else {}
    found = {}
    for commit, ids in read.items():
        # Whoever makes a merge is often the reviewer, so only the last commit's author is barred.
        author = people[ids[-1]].author
        named = dict.fromkeys(name for it in ids for name in people[it].reviewers)
        found[commit] = [it for it in named if it and author.isdisjoint(_identities(it))]
    return found


def _people(git: Git, commits: set[str]) -> dict[str, _People]:
    options = ("--no-show-signature", "--no-walk=unsorted", f"--format={_LAYOUT}", "--stdin")
    fields = (it.strip() for it in git.require("log", *options, "--", feed=commits).split("\0"))
    return {
        commit: _People(
            {name.casefold(), address.casefold()}, [it.strip() for it in trailers.splitlines()]
        )
        for commit, name, address, trailers in zip(fields, fields, fields, fields, strict=False)
    }


def _identities(person: str) -> Iterator[str]:
    name, _, address = person.casefold().partition("<")
    yield from (name.strip(), address.rstrip("> "))
