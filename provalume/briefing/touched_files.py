"""The files that an agent has just read or edited. Most shell lines name none."""

import os
import posixpath
from collections.abc import Iterator

from provalume._named_tuple import NamedTuple
from provalume._project import Project
from provalume.text.look_ups import FILE_READERS
from provalume.text.shell import Line, Role

MOST_FILES = 20


class TouchedFile(NamedTuple):
    # From the project's root, with forward slashes.
    path: str
    edited: bool


def files_touched_by(project: Project, line: Line) -> list[TouchedFile]:
    """The files that a shell line has shown or changed."""
    named = dict(sorted(_operands(line), key=lambda it: it.edited))
    there = (it for it in list(named.items())[: 5 * MOST_FILES] if _is_file(project, it[0]))
    return [TouchedFile(*it) for it in there]


def _operands(line: Line) -> Iterator[TouchedFile]:
    for part in line.parts:
        edits = part.role is Role.EDIT
        for target in part.targets if edits or part.action in FILE_READERS else ():
            yield TouchedFile(posixpath.normpath(posixpath.join(part.directory, target)), edits)
    yield from (TouchedFile(path, True) for step in line.steps for path in step.writes)


def _is_file(project: Project, path: str) -> bool:
    """An operand may as well be a pattern or a script, of any length."""
    return os.path.isfile(project.location.root / path)  # noqa: PTH113
