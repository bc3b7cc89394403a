"""Waiting records: what could not be written in time is left in a file for the next writer.

A record holds all that depends on the moment: its text, its tree and its time. What depends on the
store, such as the failures that a pass answers, is worked out when it is taken in. Each has an id,
so one that outlives its intake through a kill is not recorded twice.
"""

import math
import os
import time
from _thread import _local  # `threading` adds nothing to it but start-up time.
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

from provalume._dataclass import replace
from provalume._named_tuple import NamedTuple
from provalume._project import Project, ProjectLocation, open_project
from provalume.capture.waiting_folders import (
    WaitingFolder,
    WaitingFolders,
    is_being_written,
    read_record,
)
from provalume.errors import StoreError
from provalume.model.contexts import Context
from provalume.model.enums import EventType
from provalume.model.events import Event
from provalume.store.connection import can_write
from provalume.store.database import StoreLockedError

if TYPE_CHECKING:
    from provalume.capture.results import Result

# A hook spends this long on the records of others, but takes in a few so that they do not pile up.
HURRIED_SECONDS, FEWEST_RECORDS = 0.3, 3


class _Moment(NamedTuple):
    """When a record was made: to order its file by, and by the journal's clock."""

    ns: int
    wall_ms: int


class _Latest(_local):
    written = False
    left = False


class WaitingRecords:
    """The records that wait for one open store. Get it from `waiting_records`."""

    def __init__(self, project: Project) -> None:
        # Fixes are found with git, even by a handle that records without it.
        self._project = replace(project, checkout=project.location.checkout)
        self._folders = WaitingFolders(project.location)
        self._seconds_left = HURRIED_SECONDS if project.journal.hurried else math.inf
        self._taken = 0
        # Whether the last intake stopped short, so that a newer record must wait its turn.
        self._is_blocked = False
        self._finished: list[tuple[WaitingFolder, Path, bool]] = []
        self._refusals: dict[WaitingFolder, tuple[list[Path], str]] = {}
        # Threads share a handle, and each asks what became of its own record.
        self._latest = _Latest()
        # Set to leave each record at once, without a look at the store.
        self.only_leaves = False

    # Leaving

    def begin_record(self) -> None:
        """Forget what became of this thread's last record."""
        self._latest.written = self._latest.left = False

    @property
    def has_left(self) -> bool:
        """Whether this thread's record waits in a file."""
        return self._latest.left

    @property
    def is_safe(self) -> bool:
        """Whether this thread's record is in the store or in a file."""
        return self._latest.written or self._latest.left

    def keep(self, project: Project, results: "Sequence[Result]") -> list[Event]:
        """Append results, or else leave them and return nothing. Raises if neither can be done."""
        made = _Moment(time.time_ns(), project.journal.clock())
        if not results:
            return []
        try:
            events = self._append_in_turn(project, results)
        except StoreError as error:
            self._leave(results, made, error)
            if not _passes(error, project.location):
                raise
            return []
        except BaseException as error:
            # A deadline may fall just after the commit, and only an id tells the two cases apart.
            if not isinstance(error, Exception) and Context.of(results[0].pending).external_id:
                with suppress(StoreError):
                    self._leave(results, made, StoreError())
            raise
        self._latest.written = True
        return events

    def _append_in_turn(self, project: Project, results: "Sequence[Result]") -> list[Event]:
        from provalume.capture.results import append_results

        if not self.avoids_store:
            with project.journal.writing():
                if not self._is_blocked:
                    return append_results(project, results)
        raise StoreLockedError(f"{project.location.database} is busy: try again.")

    def _leave(self, results: "Sequence[Result]", made: _Moment, cause: StoreError) -> None:
        from provalume.capture.waiting_format import encode

        content = encode(results, made.wall_ms, self._project.guard, self._secret())
        if not self._folders.put(made.ns, content):
            raise cause
        self._latest.left = True

    def note_loss(self) -> None:
        """Count a record that could be neither written nor left."""
        self._folders.note_loss()

    def _secret(self) -> bytes | None:
        from provalume.store.writer import stored_writer

        with suppress(StoreError), self._project.store.snapshot():
            writer = stored_writer(self._project.store)
            return writer.secret if writer else None
        return None

    @property
    def avoids_store(self) -> bool:
        """Whether the store's memories may not even be read."""
        return self.only_leaves or self._project.journal.is_upgrading

    def edited_since(self, run_id: str, since_ns: int) -> set[str]:
        """The files that a run's waiting records name as edited after a time."""
        from provalume.capture.waiting_format import decode
        from provalume.model.payloads.commands import EditPayload

        edited: set[str] = set()
        for _, path in self._listed(writable=False):
            with suppress(OSError, ValueError):
                newer = path.name > f"{since_ns:020d}"
                for result in decode(read_record(path), since_ns, None) if newer else ():
                    is_edit = result.pending.kind == EventType.EDIT_NOTED
                    if is_edit and Context.of(result.pending).run_id == run_id:
                        edited.update(EditPayload.of(result.pending).files)
        return edited

    # Taking in. These are the journal's `Backlog`.

    def is_due(self) -> bool:
        """Whether any record waits that this handle could take in now."""
        return self._has_time and not self.avoids_store and bool(self._listed())

    def any_waits(self) -> bool:
        return bool(self._listed(writable=False))

    def take_in(self) -> None:
        """Append waiting records, oldest first, at the start of the caller's transaction."""
        self._finished, self._is_blocked = [], False
        for folder, path in self._listed():
            started = time.monotonic()
            if not self._has_time:
                self._is_blocked = True
                return
            try:
                self._finished.append((folder, path, self._take(path)))
            except OSError:
                continue  # The last writer has just deleted it, or it is another user's.
            except StoreError:
                if not self._project.store.is_in_transaction():
                    raise
                # The store is damaged, and the caller may be about to mend it.
                self._is_blocked = True
                return
            self._seconds_left -= time.monotonic() - started
            self._taken += 1

    def committed(self) -> None:
        """Delete the files that `take_in` is done with."""
        finished, self._finished = self._finished, []
        for folder, path, was_recorded in finished:
            with suppress(OSError):
                path.unlink()
                if not was_recorded:
                    folder.note_loss()

    def out_of_reach(self) -> list[Path]:
        """The folders that still hold records which this handle cannot take in."""
        reached = {folder for folder, _ in self._listed()}
        held = (it for it in self._folders.all() if not all(map(is_being_written, it.records())))
        return [it.path for it in held if it not in reached]

    def _take(self, path: Path) -> bool:
        """False if the file holds nothing that can be recorded."""
        from provalume.capture.results import append_results, identified
        from provalume.capture.waiting_format import decode

        project = self._project
        content = b""
        with suppress(ValueError):
            content = read_record(path)
        try:
            results = decode(content, project.journal.clock(), self._secret())
            with project.journal.attempt():
                append_results(project, identified(results, path.stem), late=True)
        except StoreError:
            raise
        except Exception:  # No file may stand in the way of every write.
            return False
        return True

    @property
    def _has_time(self) -> bool:
        return self._seconds_left > 0 or self._taken < FEWEST_RECORDS

    def _listed(self, *, writable: bool = True) -> list[tuple[WaitingFolder, Path]]:
        found = []
        for folder in self._folders.all():
            records = [it for it in folder.records() if not is_being_written(it)]
            if not records or (writable and not os.access(folder.path, os.W_OK)):
                continue
            if not self._is_refused(folder, records):
                found += [(folder, it) for it in records]
        return sorted(found, key=lambda it: it[1].name)

    def _is_refused(self, folder: WaitingFolder, records: list[Path]) -> bool:
        """Git is asked again only when the folder's records have changed."""
        if self._refusals.get(folder, ([], ""))[0] != records:
            self._refusals[folder] = records, folder.refusal()
        return bool(self._refusals[folder][1])


def waiting_records(project: Project) -> WaitingRecords:
    """A project's waiting records. From the first call on, its reads and writes take them in."""
    backlog = project.journal.backlog
    if not isinstance(backlog, WaitingRecords):
        backlog = project.journal.backlog = WaitingRecords(project)
    return backlog


def without_store(location: ProjectLocation, error: StoreError) -> Project:
    """A project that can only leave records, for a store that is locked or may not be written.

    It raises `error` if waiting would not get past it.
    """
    if not _passes(error, location):
        raise error
    location.refuse_tracked_store()
    project = replace(open_project(replace(location, database=None)), location=location)
    waiting_records(project).only_leaves = True
    return project


def _passes(error: StoreError, location: ProjectLocation) -> bool:
    """Whether an error is no fault of the store's, so that another writer will not meet it."""
    database = location.database
    is_barred = database is not None and database.is_file() and not can_write(database)
    return isinstance(error, StoreLockedError) or is_barred
