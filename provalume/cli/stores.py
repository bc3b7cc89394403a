"""Opening the store that a command works on."""

from collections.abc import Iterator
from contextlib import closing, contextmanager
from typing import Literal

from provalume.cli.outcome import note
from provalume.errors import StoreError
from provalume.frozen import replace
from provalume.project import Place, Project, locate, open_project


@contextmanager
def opened(
    db: str | None, label: str | None, *, missing: Literal["create", "empty", "ignore", "refuse"]
) -> Iterator[Project]:
    """`missing` says what to do when there is no store. Reading never creates one."""
    place = locate(db)
    if not place.has_store and missing != "create":
        absent = f"There is no store at {place.database}: {_first_step(place)}."
        if missing == "refuse":
            raise StoreError(absent)
        if missing == "empty":
            note(absent)
        place = replace(place, database=None)
    project = open_project(place, project_id=label)
    with closing(project.store):
        yield project


def _first_step(place: Place) -> str:
    from provalume.ledger.pins import LOCK_NAME

    if (place.root / LOCK_NAME).is_file():
        return "fetch the team's memories with `provalume sync`"
    return "start one with `provalume init`"
