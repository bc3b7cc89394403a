"""What `doctor` says of a store that has been opened under more than one `project_id`."""

from collections.abc import Iterator
from contextlib import closing, suppress

from provalume._project import ProjectLocation, given_labels, open_project
from provalume.audit.doctor import Diagnosis


def project_id_diagnoses(location: ProjectLocation) -> Iterator[Diagnosis]:
    if not location.has_store:
        return
    labels: list[str] = []
    # A store that cannot be read has a diagnosis of its own.
    with (
        suppress(Exception),
        closing(open_project(location, hurried=True)) as project,
        project.store.reading(),
    ):
        labels = given_labels(project.store, location.main_root.name)
    if len(labels) > 1:
        yield Diagnosis(
            "projects",
            f"{', '.join(labels)}: each shares every record with the others",
            "give each a file of its own, or choose one with `provalume init --project NAME`.",
            False,
        )
