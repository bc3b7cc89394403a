"""What an edited or a new page asks for, and whether the store has heard it already."""

from functools import cached_property

from provalume._project import Project
from provalume.capture.context import already_recorded
from provalume.journal.admission import PendingEvent
from provalume.journal.memory_lookup import find_memory
from provalume.model.enums import EventType, Source
from provalume.model.memories import Memory, is_made_of_runs
from provalume.transfer.markdown.pages import Editable, Page, editable_of, fingerprint, plain_words


class Edits:
    """Tells which pages' edits are new to the store. Expects the caller's transaction."""

    def __init__(self, project: Project) -> None:
        self._project, self._store = project, project.store

    def name(self, page: Page) -> str:
        """The same edit has the same name in any file. No secret goes into it."""
        safe = self._project.guard.safe
        said = fingerprint(safe(page.document.body), Editable())
        filing = safe(page.editable.model_dump_json())
        digest = fingerprint(f"{page.id} {said} {filing}", Editable())
        # In groups, so that no project's pattern for hexadecimal keys takes it for one.
        return "markdown:" + ".".join(digest[at : at + 6] for at in range(0, 30, 6))

    def original(self, page: Page) -> Memory | None:
        return find_memory(self._store, page.id) if page.id else None

    def is_pending(self, page: Page) -> bool:
        """Whether a page says something that the store does not hold."""
        if not self._asks(page):
            return False
        original, words = self.original(page), self._words(page.document.body)
        named = PendingEvent(
            EventType.AGENT_PROPOSAL, Source.IMPORT, {}, {"external_id": self.name(page)}
        )
        if already_recorded(self._project, named):
            return False
        # A teammate may have imported the same file, and shared the outcome.
        corrected = original.memory_id if original else None
        return not any(
            (not page.id or it.corrects == corrected) and not _refiles(page, it)
            for it in self._statements.get(words, ())
        )

    def is_idle(self, page: Page) -> bool:
        """Whether a page was changed, but in no way that a proposal could carry."""
        return bool(page.id) and not page.is_untouched and not self._asks(page)

    def _asks(self, page: Page) -> bool:
        if page.id and not page.is_edited:
            return False
        original = self.original(page)
        same = original and self._words(page.document.body) == self._words(original.text)
        return not (original and same) or _refiles(page, original)

    def _words(self, text: str) -> str:
        """Stored text is redacted again, since it may have been written under fewer rules."""
        return plain_words(self._project.guard.safe(text))

    @cached_property
    def _statements(self) -> dict[str, list[Memory]]:
        found: dict[str, list[Memory]] = {}
        for memory in self._store.all_memories():
            if not is_made_of_runs(memory) and not memory.private:
                found.setdefault(self._words(memory.text), []).append(memory)
        return found


def _refiles(page: Page, memory: Memory) -> bool:
    """A field that is left empty is inherited, so it changes nothing."""
    held = editable_of(memory).model_dump()
    return any(value and value != held[name] for name, value in page.editable.model_dump().items())
