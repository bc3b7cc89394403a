"""An adapter's way to the store: opened when first needed, and only ever from the worker."""

from collections.abc import Callable
from typing import TypeVar

from provalume import validation
from provalume._dataclass import replace
from provalume._project import Project, ProjectLocation, StrPath, locate, open_project
from provalume.capture.waiting import waiting_records
from provalume.client import Provalume
from provalume.errors import ValidationError
from provalume.integrations.worker import Worker
from provalume.model.events import Event

USUAL_TIMEOUT = 5.0
_Result = TypeVar("_Result")


class StoreConnection:
    def __init__(self, root: StrPath | None, path: StrPath | None, timeout: float) -> None:
        self.worker = Worker(USUAL_TIMEOUT)
        self._project: Project | None = None
        self._location: ProjectLocation | None = None
        try:
            # Now, since the host may change its working directory before the first record.
            self._location = locate(validation.path(path, "path"), validation.path(root, "root"))
            self.worker.timeout = validation.seconds(timeout)
        except Exception as error:
            self.worker.report(str(error))

    def ask(self, job: Callable[[Provalume], _Result], where: StrPath | None) -> _Result | None:
        return self.worker.do(lambda _: job(Provalume(self._opened(where))), even_late=False)

    def tell(self, job: Callable[[Provalume], Event | None], where: StrPath | None) -> Event | None:
        return self.worker.do(lambda _: job(Provalume(self._opened(where))), even_late=True)

    def testify(
        self, job: Callable[[Provalume], Event | None], where: StrPath | None
    ) -> Event | None:
        """As `tell`, for evidence about the worktree. If it comes late, it names no tree."""

        def in_time(until: float) -> Event | None:
            # A run is long, and the integration branch moves, so merge bases are not carried over.
            project = replace(self._opened(where), merge_bases={}, tree_known_until=until)
            return job(Provalume(project))

        return self.worker.do(in_time, even_late=True)

    def close(self) -> None:
        self.worker.stop(lambda: self._project.close() if self._project else None)

    def _opened(self, where: StrPath | None) -> Project:
        if self._location is None:
            raise ValidationError("The adapter has no project: give the project's folder as root.")
        # After a failure it is tried again, so a store that is mended mid-run is used.
        self._project = self._project or open_project(self._location)
        waiting_records(self._project)
        return self._project.at(where)
