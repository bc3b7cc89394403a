"""`export --format markdown`: one page for each shared record, and no one's edit lost."""

import os
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from provalume._project import Project, output_path
from provalume.errors import ValidationError
from provalume.journal.progress import Progress, no_progress
from provalume.model.memories import Memory
from provalume.model.values import Value
from provalume.transfer.export import refuse_unless_sound
from provalume.transfer.foreign_fields import Unreadable
from provalume.transfer.front_matter import markdown_files, parse, read_text
from provalume.transfer.import_result import Issue
from provalume.transfer.markdown.edits import Edits
from provalume.transfer.markdown.folder import MARKER, mark
from provalume.transfer.markdown.pages import FOLDERS, Page, name_of, plain_words, render

_EDITED = "it has an edit that is not imported: import it, or delete the file to drop it"


@dataclass(frozen=True)
class MarkdownExport(Value):
    """`files` are the records' pages. The other lists name files within `directory`."""

    directory: str
    memories: int
    files: tuple[str, ...]
    written: tuple[str, ...]
    removed: tuple[str, ...]
    # Written over, though they had edits of a kind that proposes nothing.
    restored: tuple[str, ...]
    # Left as they were found, and so out of date.
    kept: tuple[Issue, ...]

    _derived = ("ok",)

    @property
    def ok(self) -> bool:
        return not self.kept


def export_pages(
    project: Project, folder: Path, progress: Progress = no_progress
) -> MarkdownExport:
    """Write each shared record as a Markdown page.

    The same store always gives the same bytes. A fault or a secret refuses the whole export.
    """
    store, folder = project.store, output_path(folder)
    with store.reading():
        refuse_unless_sound(project, progress)
        shown = filter(_is_shown, store.all_memories())
        wanted = {name_of(it, store.event(it.memory_id)): it for it in shown}
        try:
            folder.mkdir(parents=True, exist_ok=True)
            return _Writer(project, folder).write(dict(sorted(wanted.items())), progress)
        except OSError as error:
            raise ValidationError(
                f"Cannot write to {error.filename or folder} ({error.strerror}): check it."
            ) from None


def _is_shown(memory: Memory) -> bool:
    """Agents read a repository's files, so what reads like an instruction needs approval first."""
    suspect = memory.poisoning_matches and not memory.vouched
    return memory.memory_type in FOLDERS and not (memory.private or suspect)


class _Writer:
    def __init__(self, project: Project, folder: Path) -> None:
        self._store, self._folder = project.store, folder
        self._edits = Edits(project)
        self._restored: list[str] = []
        self._kept: list[Issue] = []

    def write(self, wanted: dict[str, Memory], progress: Progress) -> MarkdownExport:
        others = dict(self._pages_besides(wanted))
        if not os.path.lexists(self._folder / MARKER):
            mark(self._folder, (name for name, page in others.items() if not (page and page.id)))
        written = []
        for name, memory in wanted.items():
            progress()
            if self._put(name, memory):
                written.append(name)
        current = {it.memory_id for it in wanted.values()}
        gone = [(name, it) for name, it in others.items() if it and it.id not in current]
        removed = [name for name, page in gone if self._remove(name, page)]
        files = tuple(str(self._folder / it) for it in wanted)
        changes = tuple(written), tuple(removed), tuple(self._restored), tuple(self._kept)
        return MarkdownExport(str(self._folder), len(wanted), files, *changes)

    def _pages_besides(self, wanted: dict[str, Memory]) -> Iterator[tuple[str, Page | None]]:
        for path in markdown_files(self._folder):
            if (name := path.relative_to(self._folder).as_posix()) not in wanted:
                try:
                    yield name, Page.of(parse(read_text(path)))
                except Unreadable:
                    yield name, None

    def _put(self, name: str, memory: Memory) -> bool:
        path, fresh = self._folder / name, render(memory)
        if any((self._folder / it).is_symlink() for it in Path(name).parents[:-1]):
            return self._keep(name, "one of its folders is a link: remove that")
        if os.path.lexists(path):
            try:
                # Git may have changed its line ends, which reading undoes.
                if (found := read_text(path)) == fresh:
                    return False
                page = Page.of(parse(found))
            except Unreadable as error:
                return self._keep(name, str(error), error.line)
            if page.id != memory.memory_id:
                return self._keep(name, "it is not this record's page: move it away")
            if self._edits.is_pending(page):
                return self._keep(name, _EDITED)
            body, wanted = page.document.body, parse(fresh).body
            respaced = body != wanted and plain_words(body) == plain_words(wanted)
            if respaced or self._edits.is_idle(page):
                self._restored.append(name)
        path.parent.mkdir(parents=True, exist_ok=True)
        partial = path.with_name(f".{path.name}.{os.getpid()}")
        try:
            with partial.open("xb") as file:
                file.write(fresh.encode())
            partial.replace(path)
        finally:
            partial.unlink(missing_ok=True)
        return True

    def _remove(self, name: str, page: Page) -> bool:
        """A page whose record this store never held may be a teammate's, and stays."""
        event = self._store.event(page.id) if page.id else None
        if event is None or "checksum" not in page.document.fields:
            return False
        if self._edits.is_pending(page):
            gone = "erased" if event.body is None else "no longer exported"
            return self._keep(name, f"its record is {gone}, but it has been edited: delete it")
        (self._folder / name).unlink()
        with suppress(OSError):
            for parent in Path(name).parents[:-1]:
                (self._folder / parent).rmdir()
        return True

    def _keep(self, name: str, reason: str, line: int = 0) -> bool:
        self._kept.append(Issue(name, line, reason))
        return False
