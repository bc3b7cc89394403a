"""Importing an export of our own format: as a backup, or as someone else's word."""

import re
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from itertools import islice
from pathlib import Path

from provalume._project import Project
from provalume.errors import (
    IntegrityError,
    InterchangeError,
    SchemaVersionError,
    ScopeError,
    SignatureError,
)
from provalume.journal.admission import secret_notice, secrets_in
from provalume.journal.intake import Intake, read_foreign_event
from provalume.journal.progress import Progress
from provalume.journal.upgrade import mark_stale
from provalume.model.enums import EventType
from provalume.model.events import Event, chain_problem
from provalume.model.policy import SUSPECT, UNSIGNED
from provalume.model.sentences import counted
from provalume.sync import membership
from provalume.sync.json_lines import LONGEST_JUMP, EventLine, Strict, decode_line, numbered_lines
from provalume.sync.publisher import own_writers
from provalume.sync.sync import follow_policy
from provalume.transfer.import_result import ImportOptions, ImportResult, Issue
from provalume.transfer.manifest import (
    EVENTS,
    FILES,
    MEMORIES,
    TRANSITIONS,
    Manifest,
    mismatch,
    open_manifest,
)

_BATCH = 2_000
_ORIGIN = re.compile(f"([0-9a-f]{{32}}|{UNSIGNED})({SUSPECT})?")


class _Line(EventLine):
    id: str
    origin: str | None = None


class _Derived(Strict):
    memory_id: str


class _Conflict(InterchangeError):
    """A sound event that cannot stand beside what the store holds."""


def restore(
    project: Project, folder: Path, options: ImportOptions, progress: Progress
) -> ImportResult:
    manifest, key_id = open_manifest(folder)
    result = ImportResult()
    result.rejected += [
        Issue(it, 0, why) for it in FILES if (why := mismatch(folder, it, manifest))
    ]
    if key_id and result.rejected:
        raise SignatureError(f"The export is not as it was signed. {result.rejected[0]}")
    _check_sender(project, manifest, key_id, options)
    if (folder / EVENTS).is_file():
        with (folder / EVENTS).open("rb") as file:
            _Reader(project, options, result, progress).read(numbered_lines(file))
    result.memories, result.transitions = (_ids(folder / it) for it in (MEMORIES, TRANSITIONS))
    if options.as_own:
        _restore_settings(project, manifest)
    return result


def _check_sender(
    project: Project, manifest: Manifest, key_id: str | None, options: ImportOptions
) -> None:
    if options.require_signature:
        follow_policy(project)
        with project.store.reading():
            policy = project.store.policy()
        if not key_id or not (policy.trusts(key_id) or key_id in policy.own_keys):
            problem = "its key is not in allowed_signers" if key_id else "it is not signed"
            raise SignatureError(f"The export is refused, as {problem}: ask for `export --sign`.")
    if not (options.as_own or options.allow_foreign_project or _is_ours(project, manifest)):
        raise another_project(manifest.project)


def another_project(label: str) -> ScopeError:
    return ScopeError(
        f"These records are from another project ({label[:60]!r}):"
        " add --allow-foreign-project if they belong here.",
        rule="another-project",
    )


def _is_ours(project: Project, manifest: Manifest) -> bool:
    cover, root = membership.own_cover(project), membership.root_commit(project)
    if cover and manifest.ledger and cover.ledger == manifest.ledger.ledger:
        return True
    if root and manifest.root:
        return root == manifest.root
    return manifest.project == project.store.project_id


def _ids(path: Path) -> list[str]:
    ids = []
    with suppress(FileNotFoundError), path.open("rb") as file:
        for _, line in numbered_lines(file):
            with suppress(InterchangeError):
                ids.append(decode_line(_Derived, line).memory_id)
    return ids


def _restore_settings(project: Project, manifest: Manifest) -> None:
    store, cover = project.store, manifest.ledger
    kept = {
        "integration_branch": project.label(manifest.integration_branch or ""),
        "ledger": cover.model_dump_json() if cover else "",
    }
    with project.journal.writing():
        for name, value in kept.items():
            if value and not store.setting(name):
                store.set(name, value)


class _Reader:
    def __init__(
        self, project: Project, options: ImportOptions, result: ImportResult, progress: Progress
    ) -> None:
        self._project, self._store = project, project.store
        self._options, self._result, self._progress = options, result, progress
        with self._store.reading():
            self._own = set(own_writers(self._store))
            self._latest = self._store.last_lamport() + LONGEST_JUMP
        # One lost line strands the rest of its writer's chain, which is said once.
        self._stranded: Counter[str] = Counter()
        self._noticed: list[str] = []

    def read(self, lines: Iterator[tuple[int, bytes]]) -> None:
        batches = iter(lambda: list(islice(lines, _BATCH)), [])
        self._project.journal.in_batches(partial(self._take_all, batch) for batch in batches)
        for writer, count in self._stranded.items():
            why = f"{counted(count, 'event')} of writer {writer} came after one that is missing"
            self._result.rejected.append(Issue(EVENTS, 0, why))
        if self._noticed:
            self._result.notes.append(secret_notice(self._noticed))

    def _take_all(self, batch: list[tuple[int, bytes]]) -> None:
        with self._project.journal.receiving() as intake:
            for number, line in batch:
                self._progress()
                try:
                    self._take(intake, decode_line(_Line, line))
                except (InterchangeError, IntegrityError, SchemaVersionError) as error:
                    issue = Issue(EVENTS, number, str(error).partition(": run `")[0].rstrip("."))
                    self._list_for(error).append(issue)
        if self._options.as_own:
            self._project.journal.honour_tombstones()

    def _list_for(self, error: Exception) -> list[Issue]:
        if isinstance(error, SchemaVersionError) and self._options.quarantine_unknown:
            return self._result.quarantined
        return self._result.conflicts if isinstance(error, _Conflict) else self._result.rejected

    def _take(self, intake: Intake, line: _Line) -> None:
        as_own = self._options.as_own
        if as_own and line.origin is not None and not _ORIGIN.fullmatch(line.origin):
            raise InterchangeError("its origin is malformed")
        event = read_foreign_event(
            self._store, line.header, line.body, line.origin if as_own else UNSIGNED
        )
        if event.event_id != line.id:
            raise InterchangeError("its header does not match its id")
        known = self._store.event(event.event_id)
        if not known and not self._has_a_place(event):
            self._stranded[event.writer] += 1
            return
        # Another store's drafts and bookkeeping are no business of this one.
        body = line.body if as_own or not event.private else None
        if body and not known and not as_own:
            self._check_for_secrets(event)
        intake.take(line.header, body, event.origin)
        if known:
            self._result.skipped_duplicates += 1
        else:
            self._result.accept(self._store.event(event.event_id) or event, self._options)
        if (
            event.is_own
            and event.event_type == EventType.POLICY_CHANGED
            and not (known and known.is_own)
        ):
            self._store.remembered.clear()
            mark_stale(self._store)

    def _check_for_secrets(self, event: Event) -> None:
        leaks = secrets_in(event, self._project.guard)
        if leaks.refused:
            raise InterchangeError("it holds what looks like a secret")
        if leaks.noticed:
            self._noticed.append(event.event_id)

    def _has_a_place(self, event: Event) -> bool:
        before = self._store.event(event.prev_event_hash) if event.prev_event_hash else None
        if event.prev_event_hash and before is None:
            return False
        if problem := chain_problem(before, event):
            raise InterchangeError(f"it {problem}")
        if self._options.as_own:
            return True
        if event.seq <= (self._store.head(event.writer) or (0,))[0]:
            raise _Conflict(f"writer {event.writer} has another event number {event.seq} here")
        if event.writer in self._own:
            raise _Conflict("it carries on this store's own chain: use --as-own for a backup")
        if event.lamport > self._latest:
            raise InterchangeError("its logical time is too far ahead")
        return True
