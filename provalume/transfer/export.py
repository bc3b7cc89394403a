"""`export`: the whole journal as JSON lines, with what was derived from it and a manifest."""

import os
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from provalume._project import Project, output_path
from provalume.audit.chain import ChainCheck
from provalume.errors import IntegrityError, PolicyViolation, ValidationError
from provalume.journal.memory_cases import cases_of
from provalume.journal.progress import Progress, no_progress
from provalume.model.events import FORMAT
from provalume.model.fold import leading_case
from provalume.model.values import Json, Value
from provalume.recall.provenance import transitions_of
from provalume.store.tables import Store
from provalume.sync import membership
from provalume.sync.json_lines import encode_line
from provalume.sync.keys import read_key, signing_key
from provalume.transfer.manifest import (
    EVENTS,
    MANIFEST,
    MEMORIES,
    SIGNATURE,
    TRANSITIONS,
    Summary,
    statement,
    summary,
)


@dataclass(frozen=True)
class ExportResult(Value):
    directory: str
    events: int
    memories: int
    transitions: int
    files: tuple[str, ...]

    @property
    def total(self) -> int:
        return self.events + self.memories + self.transitions


def export(
    project: Project, folder: Path, *, signer: str | bool, progress: Progress = no_progress
) -> ExportResult:
    """Write the journal, its memories and their transitions to a folder.

    The same store always gives the same bytes. A fault or a secret refuses the whole export.
    `signer` is an SSH key's file, or True for the store's key.
    """
    folder = output_path(folder)
    key = read_key(signer) if isinstance(signer, str) else signing_key(project) if signer else None
    store, root = project.store, membership.root_commit(project)
    with staging_folder(folder, replacing=(MANIFEST, EVENTS)) as stage, store.reading():
        refuse_unless_sound(project, progress)
        files = {
            EVENTS: _write(stage / EVENTS, _events(store, progress)),
            MEMORIES: _write(stage / MEMORIES, _memories(store)),
            TRANSITIONS: _write(stage / TRANSITIONS, _transitions(store)),
        }
        cover = membership.own_cover(project)
        manifest = encode_line(
            {
                "format": FORMAT,
                "project": store.project_id,
                "root": root,
                "ledger": cover and cover.model_dump(),
                "integration_branch": store.setting("integration_branch"),
                "heads": {writer: list(head) for writer, head in store.heads().items()},
                "files": {name: it.model_dump() for name, it in files.items()},
            }
        )
        (stage / MANIFEST).write_bytes(manifest)
        if key:
            (stage / SIGNATURE).write_bytes(key.sign(statement(manifest)).encode() + b"\n")
        (folder / SIGNATURE).unlink(missing_ok=True)
    names = [*files, MANIFEST]
    if key:
        names.append(SIGNATURE)
    events, memories, transitions = (it.lines for it in files.values())
    paths = tuple(str(folder / it) for it in names)
    return ExportResult(str(folder), events, memories, transitions, paths)


def refuse_unless_sound(project: Project, progress: Progress) -> None:
    for finding in ChainCheck(project.store, project.guard).findings(progress):
        if finding.severity == "info":
            continue
        if finding.check == "credential_scan":
            raise PolicyViolation(f"Nothing was exported. {finding.message}", rule="secret-found")
        if finding.check == "event_chain":
            raise IntegrityError(f"Nothing was exported. {finding.message}")


@contextmanager
def staging_folder(folder: Path, *, replacing: tuple[str, ...]) -> Iterator[Path]:
    """A place to write, whose files move into `folder` only if all goes well.

    A folder that holds the last of `replacing` without the first is not ours to write over.
    """
    try:
        if (folder / replacing[-1]).exists() and not (folder / replacing[0]).exists():
            raise ValidationError(f"{folder} holds another program's export: name a new folder.")
        folder.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=folder, prefix=".partial-") as stage:
            yield Path(stage)
            for path in sorted(Path(stage).iterdir(), key=lambda it: it.name != replacing[0]):
                os.replace(path, folder / path.name)  # noqa: PTH105
    except OSError as error:
        raise ValidationError(f"Cannot write to {folder} ({error.strerror}): check it.") from None


def _write(path: Path, records: Iterable[Json]) -> Summary:
    with path.open("wb") as file:
        lines = map(encode_line, records)
        return summary(line[:-1] for line in lines if file.write(line))


def _events(store: Store, progress: Progress) -> Iterator[Json]:
    for _, event in store.all_events():
        progress()
        stored = {"body": event.body, "origin": event.origin}
        yield {"id": event.event_id, "header": event.header} | {
            name: value for name, value in stored.items() if value is not None
        }


def _memories(store: Store) -> Iterator[Json]:
    return ({"id": it.memory_id} | it.as_dict() for it in store.all_memories())


def _transitions(store: Store) -> Iterator[Json]:
    for memory in store.all_memories():
        cases = cases_of(store, memory)
        yield from (it.as_dict() for it in transitions_of(memory, cases, leading_case(cases)))
