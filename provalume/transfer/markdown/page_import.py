"""`import` of Markdown pages. Whoever wrote one, and whatever it says, it is only a proposal."""

from collections import Counter, defaultdict
from dataclasses import replace
from functools import cached_property
from pathlib import Path

from provalume._project import Project
from provalume.capture.claims import is_statement
from provalume.capture.metadata import validate_metadata
from provalume.errors import InterchangeError
from provalume.journal.progress import Progress
from provalume.model.contexts import Context
from provalume.model.enums import EventType, MemoryType, Source
from provalume.model.index_keys import drafts_key
from provalume.model.memories import Memory
from provalume.model.payloads.facts import LineagePayload
from provalume.model.payloads.proposals import ProposalPayload
from provalume.model.payloads.verdicts import SupersessionPayload
from provalume.model.sentences import counted
from provalume.proposals.drafts import record_proposal
from provalume.transfer.foreign_fields import Unreadable, validate_fields
from provalume.transfer.front_matter import MarkdownDocument, read_document
from provalume.transfer.import_result import ImportOptions, ImportResult, Issue
from provalume.transfer.importer import Importer, whole_text
from provalume.transfer.markdown.edits import Edits
from provalume.transfer.markdown.folder import pages_in
from provalume.transfer.markdown.pages import FOLDERS, New, Page

ORIGIN = "Markdown"

_PROPOSED = "became a proposal: see `provalume review`."
_IGNORED = "had edits that change nothing: only a new text, subject, scope, tags or links count."
_NOT_HERE = "showed a record that this store does not hold: `provalume sync` may bring it."


def import_pages(
    project: Project, path: Path, options: ImportOptions, progress: Progress
) -> ImportResult:
    reader = _Reader(Importer(project, options, ORIGIN, progress))
    return reader.read(path)


class _Reader:
    def __init__(self, importer: Importer) -> None:
        self._importer, self._store, self._result = importer, importer.store, importer.result
        self._edits = Edits(importer.project)
        self._noted: Counter[str] = Counter()

    def read(self, path: Path) -> ImportResult:
        self._importer.each(pages_in(path), self._take, lambda it, why: Issue(it[0], 0, why))
        self._result.notes += [f"{counted(n, 'file')} {it}" for it, n in self._noted.items()]
        return self._result

    def _take(self, found: tuple[str, Path]) -> None:
        (name, path), document = found, MarkdownDocument({}, "")
        try:
            document = read_document(path)
            page = Page.of(document)
            if not page.id and "checksum" in document.fields and "trust" in document.fields:
                raise Unreadable("its id is damaged: restore it, or drop checksum too", field="id")
            if self._edits.is_pending(page):
                document.refuse_conflict()
                self._propose(name, page)
            else:
                self._pass_over(page)
        except Unreadable as error:
            line = error.line or document.line_of(error.field)
            self._result.rejected.append(Issue(name, line, str(error)))

    def _pass_over(self, page: Page) -> None:
        if page.id and not self._store.event(page.id):
            self._noted[_NOT_HERE] += 1
            return
        self._result.skipped_duplicates += 1
        if self._edits.is_idle(page):
            self._noted[_IGNORED] += 1

    def _propose(self, name: str, page: Page) -> None:
        importer, original = self._importer, self._correctable(page) if page.id else None
        said = validate_metadata(importer.project, page.editable.model_dump())
        words = whole_text(page.document.body)
        if original:
            said |= (
                ProposalPayload(words).stored()
                | LineagePayload(replaces=original.memory_id).stored()
            )
        else:
            said |= ProposalPayload(words, _kind_of(name, page)).stored()
        told = {"external_id": self._edits.name(page), "imported_file": name}
        earlier = self._waiting[importer.project.label(name)]
        pending = importer.pending_event(
            EventType.AGENT_PROPOSAL, Source.IMPORT, said, None, **told
        )
        event = record_proposal(importer.project, pending)
        for attempt in earlier:
            revised = SupersessionPayload(event.event_id).stored()
            ending = importer.pending_event(EventType.DRAFT_REVISED, Source.IMPORT, revised, None)
            importer.append(replace(ending, targets=(attempt,)))
        self._noted[_PROPOSED] += 1

    def _correctable(self, page: Page) -> Memory:
        original = self._edits.original(page)
        if original is None and self._store.event(page.id):
            raise InterchangeError("its record was erased: delete the file")
        if original is None:
            raise Unreadable("no record here has its id: run `provalume sync`", field="id")
        if successor := original.superseded_by_id:
            raise InterchangeError(
                f"its record was superseded by {successor[:12]}: move the edit there, and delete"
                " this file"
            )
        if not original.is_current:
            raise InterchangeError(
                f"its record is {original.trust_state}, which is final: move the text to a new"
                " file, and delete this one"
            )
        if not is_statement(original):
            raise InterchangeError(
                "its record is made of evidence, which no edit can correct: delete the file, and"
                " use `provalume invalidate` if the record is wrong"
            )
        return original

    @cached_property
    def _waiting(self) -> dict[str, list[str]]:
        """By file, the drafts that earlier edits made, and that nobody has acted on."""
        found: dict[str, list[str]] = defaultdict(list)
        for draft in self._store.linked(drafts_key("")):
            memory = self._store.memory(draft.event_id) if draft.private else None
            if memory and memory.is_current:
                found[Context.of(draft).imported_file].append(draft.event_id)
        return found


def _kind_of(name: str, page: Page) -> MemoryType:
    if stated := validate_fields(New, page.document.fields).kind:
        return MemoryType.SEMANTIC if stated == "fact" else MemoryType(stated)
    by_folder = (kind for kind, folder in FOLDERS.items() if Path(name).parent.name == folder)
    return next(by_folder, MemoryType.SEMANTIC)
