"""Importing a FAVA Trails data repository, and later whatever has changed in it.

FAVA edits a record in place, and the journal never does. So one record may have several versions
here, each a claim of its own under the name `fava:ID:N`.
"""

from collections import defaultdict
from dataclasses import replace
from itertools import count
from pathlib import Path

from provalume._project import Project
from provalume.errors import InterchangeError
from provalume.journal.memory_lookup import find_memory, require_memory
from provalume.journal.progress import Progress
from provalume.model.contents.statements import DecisionContent, is_proposal
from provalume.model.enums import EventType, Source
from provalume.model.memories import Memory
from provalume.model.sentences import counted
from provalume.text.plain_text import one_line
from provalume.transfer.from_fava import fava_events as drafts
from provalume.transfer.from_fava.files import Repository, Thought, read_repository
from provalume.transfer.import_result import ImportOptions, ImportResult, Issue
from provalume.transfer.importer import Importer, is_settled

ORIGIN = "FAVA Trails"

_SHARED_CLAIMS = (EventType.DRAFT_SUBMITTED, EventType.FACT_OBSERVED, EventType.HUMAN_DECISION)
_UNVOUCHED = "changed since you vouched for them: repeat with --as-own to follow."
_EDITED = "changed after approval: the new text waits in `provalume review`."
_UNLINKED = "named a record that is not here: `extra.fava.unlinked` keeps its id."


def import_fava(
    project: Project, root: Path, options: ImportOptions, progress: Progress
) -> ImportResult:
    repository = read_repository(root)
    importer = Importer(project, options, ORIGIN, progress)
    importer.result.rejected += repository.unreadable
    importer.result.conflicts += repository.conflicts
    importer.set_aside_unknown(repository.too_new)
    importer.result.memories = list(repository.thoughts)
    mover = _Mover(importer, repository)
    importer.each(repository.thoughts.values(), mover.take, _issue)
    # A record can be superseded only once its successor is here.
    importer.each(filter(mover.successor_of, repository.thoughts.values()), mover.supersede, _issue)
    importer.result.notes += [
        f"{counted(len(ids), 'record')} {it}" for it, ids in mover.noted.items()
    ]
    return importer.result


def _issue(thought: Thought, reason: str) -> Issue:
    return Issue(thought.file, 0, reason, thought.id)


class _Mover:
    def __init__(self, importer: Importer, repository: Repository) -> None:
        self._importer, self._store = importer, importer.store
        self._as_own = importer.options.as_own
        self._thoughts = repository.thoughts
        self._unreadable = {it.record_id for it in (*repository.unreadable, *repository.too_new)}
        self.noted: dict[str, set[str]] = defaultdict(set)

    def take(self, thought: Thought) -> None:
        """Record a thought's text and the verdict on it, where they are new."""
        versions = self._versions(thought)
        if versions is None:
            self._importer.result.skipped_duplicates += 1
            return
        if not versions and thought.fields.superseded_by in self._unreadable:
            raise InterchangeError("its successor cannot be read, and it would pass for current")
        approves = self._has_new_approval(thought, versions)
        adds = self._needs_version(thought, versions, approves=approves)
        ends = thought.is_withdrawn and any(it.is_current for it in versions)
        if not (approves or adds or ends):
            self._importer.result.skipped_duplicates += 1
        elif self._may_change(thought, versions):
            if adds or approves:
                self._advance(thought, versions, adds=adds, approves=approves)
            for memory in self._standing(thought) if thought.is_withdrawn else ():
                self._importer.judge(drafts.withdrawal(self._importer, thought), memory)

    def successor_of(self, thought: Thought) -> Thought | None:
        """As in FAVA, only an approved successor retires a record, even one withdrawn since."""
        successor = self._thoughts.get(thought.fields.superseded_by)
        was_approved = successor and (successor.is_approved or successor.approval.kind)
        return successor if was_approved and successor is not thought else None

    def supersede(self, thought: Thought) -> None:
        importer, standing = self._importer, self._standing(thought)
        successor = self.successor_of(thought)
        if not successor or not self._may_change(thought, standing):
            return
        heir = self._find(successor.id)
        for memory in standing:
            if heir:
                importer.judge(drafts.supersession(importer, successor, heir, "correction"), memory)
            else:
                importer.judge(drafts.withdrawal(importer, thought), memory)

    def _versions(self, thought: Thought) -> list[Memory] | None:
        """What the store holds of a thought, oldest first. None if any of it was erased."""
        importer, found = self._importer, []
        for number in count():
            if (event := importer.known(f"fava:{thought.id}:{number}")) is None:
                break
            if (memory := find_memory(self._store, event.event_id)) is None:
                return None
            found.append(memory)
        born = thought.fields.created_at
        erased = not found and any(importer.was_erased_elsewhere(it, born) for it in _SHARED_CLAIMS)
        return None if erased else found

    def _standing(self, thought: Thought) -> list[Memory]:
        return [it for it in self._versions(thought) or () if it.is_current]

    def _find(self, thought_id: str) -> Memory | None:
        """The version that stands for a thought: the last one shared, or else the last."""
        thought = self._thoughts.get(thought_id)
        versions = (self._versions(thought) if thought else None) or []
        return max(reversed(versions), key=lambda it: not it.private, default=None)

    def _may_change(self, thought: Thought, versions: list[Memory]) -> bool:
        allowed = self._as_own or all(it.source is Source.IMPORT for it in versions)
        if not allowed:
            self.noted[_UNVOUCHED].add(thought.id)
        return allowed

    def _is_vouched(self, thought: Thought) -> bool:
        return self._as_own and bool(thought.approver)

    def _has_new_approval(self, thought: Thought, versions: list[Memory]) -> bool:
        """An approval is taken once, so that it never covers a text that was edited afterwards."""
        approvers = ["human"] if thought.approver == "human" else ["human", "llm_advisory"]
        taken = any(self._importer.known(drafts.approval_name(thought, it)) for it in approvers)
        if not thought.is_approved or taken:
            return False
        if versions and is_settled(versions[-1]) and self._says(versions[-1], thought):
            return False
        return self._is_vouched(thought) or all(is_proposal(it.content) for it in versions)

    def _needs_version(self, thought: Thought, versions: list[Memory], *, approves: bool) -> bool:
        if not versions or (approves and not self._is_vouched(thought)):
            return True
        last = versions[-1]
        if not self._says(last, thought):
            standing = [it for it in versions if it.is_current]
            return approves or (bool(standing) and not self._says(standing[0], thought))
        # The operator now vouches for what first came without their word.
        vouches = approves or (self._as_own and not thought.is_approved)
        return vouches and last.source is Source.IMPORT and not is_settled(last)

    def _says(self, memory: Memory, thought: Thought) -> bool:
        held = DecisionContent.of(memory).selected or memory.text
        # What is held may have been redacted under fewer rules.
        safe = self._importer.project.guard.safe
        return one_line(safe(held)) == one_line(safe(thought.body))

    def _advance(
        self, thought: Thought, versions: list[Memory], *, adds: bool, approves: bool
    ) -> None:
        importer, earlier = self._importer, versions if adds else versions[:-1]
        latest = self._add(thought, versions, approves=approves) if adds else versions[-1]
        if approves and self._is_vouched(thought):
            # A model's advice must not send the team what reads like an instruction.
            if latest.private and (thought.approver == "human" or not latest.poisoning_matches):
                latest = importer.share(latest)
            replaced = bool(latest.corrects) and self._retires_original(thought)
            importer.judge(drafts.approval(importer, thought, replaced=replaced), latest)
        for memory in earlier:
            if memory.is_current and (approves or memory.private):
                importer.judge(drafts.supersession(importer, thought, latest, "import"), memory)

    def _retires_original(self, thought: Thought) -> bool:
        original = self._thoughts.get(thought.fields.supersedes_id)
        if original is None or original.fields.superseded_by != thought.id:
            return False
        return self._may_change(original, self._standing(original))

    def _add(self, thought: Thought, versions: list[Memory], *, approves: bool) -> Memory:
        importer, replaces = self._importer, not approves or self._retires_original(thought)
        filing = drafts.filing(importer, thought, self._find, replaces=replaces)
        if "unlinked" in filing["extra"]["fava"]:
            self.noted[_UNLINKED].add(thought.id)
        if not approves and (shared := [it for it in versions if not it.private]):
            self.noted[_EDITED].add(thought.id)
            filing["replaces"] = shared[-1].memory_id
        plain = approves and not self._is_vouched(thought)
        pending = (drafts.statement if plain else drafts.proposal)(importer, thought, filing)
        name = {"external_id": f"fava:{thought.id}:{len(versions)}"}
        event = importer.append(replace(pending, context=pending.context | name))
        return require_memory(self._store, event.event_id)
