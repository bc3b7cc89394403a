"""Opening the store that a command works on."""

from collections.abc import Iterator
from contextlib import closing, contextmanager
from typing import Literal

from provalume._dataclass import replace
from provalume._project import Project, ProjectLocation, locate, open_project
from provalume.capture.waiting import waiting_records, without_store
from provalume.cli.shared.exits import note
from provalume.errors import StoreError


@contextmanager
def open_store(
    db: str | None,
    label: str | None,
    *,
    missing: Literal["create", "empty", "ignore", "refuse"],
    may_leave: bool = False,
) -> Iterator[Project]:
    """Open the store that a command works on.

    `missing` says what to do when there is no store. Reading never creates one. With
    `may_leave`, a store that cannot be opened for now gives a project that leaves waiting records.
    """
    location = locate(db)
    if not location.has_store and missing != "create":
        absent = f"There is no store at {location.database}: {_first_step(location)}."
        if missing == "refuse":
            raise StoreError(absent)
        if missing == "empty":
            note(absent)
        location = replace(location, database=None)
    try:
        project = open_project(location, project_id=label)
    except StoreError as error:
        if not may_leave:
            raise
        project = without_store(location, error)
    waiting_records(project)
    with closing(project):
        yield project


def has_team(location: ProjectLocation) -> bool:
    """Whether the checkout shows that its memories are shared: it has a pin or a list of keys."""
    from provalume.sync.pins import LOCK_NAME
    from provalume.track.policy import SIGNERS_NAME

    return any((location.root / it).is_file() for it in (LOCK_NAME, SIGNERS_NAME))


def _first_step(location: ProjectLocation) -> str:
    if has_team(location):
        return "fetch the team's memories with `provalume sync`"
    return "start one with `provalume init`"
