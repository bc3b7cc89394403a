"""Finding the statements about a file, by index look-ups alone."""

import os
from collections.abc import Iterator
from itertools import islice

from provalume._named_tuple import NamedTuple
from provalume._project import Project
from provalume.git.process import if_known
from provalume.model.index_keys import cited_key, named_key
from provalume.model.memories import Memory

_MOST_READ = 12
_MOST_FOLDERS = 12


class Mention(NamedTuple):
    memory: Memory
    # The file that was asked about, from the project's root.
    path: str
    # Whether the memory cites the file. Otherwise its text names the file or a folder around it.
    cited: bool


def mentions_of(project: Project, path: str) -> list[Mention]:
    """What cites the file, then what names it, then what names its folders, nearest first.

    The memories may have any trust. `path` is from the root, with forward slashes.
    """
    if not path or os.path.isabs(path):  # noqa: PTH117
        return []
    found: dict[str, Mention] = {}
    for memory in _listed(project, cited_key(path)):
        found[memory.memory_id] = Mention(memory, path, cited=True)
    for memory in _naming(project, path):
        found.setdefault(memory.memory_id, Mention(memory, path, cited=False))
    return list(found.values())


def _naming(project: Project, path: str) -> Iterator[Memory]:
    parts = path.split("/")
    cuts = range(1, min(len(parts), _MOST_FOLDERS))
    yield from _listed(project, named_key(path))
    for ending in ("/".join(parts[-cut:]) for cut in reversed(cuts)):
        if (named := _listed(project, named_key(ending))) and _is_only(project, ending, path):
            yield from named
    for cut in reversed(cuts):
        yield from _listed(project, named_key("/".join(parts[:cut]) + "/"))


def _listed(project: Project, listing: bytes) -> list[Memory]:
    with project.store.reading():
        return [it for it in islice(project.store.ranked(listing), _MOST_READ) if it.is_current]


def _is_only(project: Project, ending: str, path: str) -> bool:
    """Whether a name such as `utils.py` can mean no other file of the project."""
    if os.path.lexists(project.location.root / ending):
        return False
    git = project.git()
    listed = if_known(git.text("ls-files", "-z")) if git else None
    if listed is None:
        return "/" in ending
    # A new file, or one in a dependency's folder, is not the one that was written of.
    return {it for it in listed.split("\0") if it.endswith(f"/{ending}")} == {path}
