"""What one model has been told unasked, so that nothing is said twice, and what came of it."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from provalume._dataclass import replace
from provalume._named_tuple import NamedTuple
from provalume._project import Project
from provalume.model.contents.gotchas import GotchaContent
from provalume.model.enums import PASSES, EventType, Source
from provalume.model.events import Event, text
from provalume.model.index_keys import activity_key, gotchas_of_file_key, key, told_key
from provalume.model.memories import Memory
from provalume.model.payloads.bookkeeping import ToldPayload
from provalume.model.payloads.commands import CommandPayload
from provalume.model.result_lists import errors_in
from provalume.model.runs import LONGEST_COMMAND
from provalume.model.values import Json
from provalume.text.plain_text import clip

if TYPE_CHECKING:
    from provalume.briefing.briefing import Briefing
    from provalume.briefing.items import Message

HELD = "\n\nProvalume held this command once. Run it again to go ahead."
_COMMAND = "command"
_STATING = (EventType.HOOK_BRIEFED, EventType.HOOK_HELPED)


class Notice(NamedTuple):
    """Something to say about a failure. `fixes` holds the ids of the passes that it reports."""

    text: str
    gotcha_id: str
    fixes: tuple[str, ...] = ()


class OpenWarning(NamedTuple):
    """A warning with no outcome yet. It is `read` once the model has had a chance to act on it."""

    warning: Event
    read: bool


class Audience:
    """A conversation, or one subagent of it, which shares its files but not its context."""

    def __init__(self, project: Project, fields: Json, subagent: str = "") -> None:
        self._project, self._store, self._fields = project, project.store, fields
        self.run_id = project.label(text(fields, "run_id"))
        self.is_subagent = bool(subagent)
        self._name = key(self.run_id, subagent).hex()
        self._known: list[Event] | None = None

    @property
    def _told(self) -> list[Event]:
        # On Python 3.11 `cached_property` takes a lock for the whole class. A thread that held it
        # while waiting for the store would deadlock with one that asked this while writing.
        if self._known is None:
            self._known = self._read_told()
        return self._known

    def _read_told(self) -> list[Event]:
        """Newest first, back to the last time that the model started afresh."""
        told = []
        with self._store.reading():
            for event in self._store.linked_newest(told_key(self._name)):
                told.append(event)
                if ToldPayload.of(event).afresh:
                    break
        return told

    def was_warned_of(self, gotcha: Memory) -> bool:
        """Whether a warning has told of this failure, or of its error under another command."""
        warnings = (it for it in self._told if it.event_type == EventType.WARNING_SHOWN)
        named = {target for warning in warnings for target in warning.targets}
        with self._store.reading():
            told = [GotchaContent.of(it) for it in map(self._store.memory, named) if it]
        errors = errors_in(GotchaContent.of(gotcha).causes[:1]).keys()
        same = any(errors & errors_in(it.causes[:1]).keys() for it in told)
        return same or gotcha.memory_id in named

    def was_told(self, memory_id: str) -> bool:
        """Whether a briefing, or help with a task or a file, has held this memory."""
        return any(memory_id in it.targets for it in self._told if it.event_type in _STATING)

    def was_reminded_of(self, memory_id: str) -> bool:
        """Whether a decision has been told at a command that it rejected."""
        reminders = (it for it in self._told if ToldPayload.of(it).about == _COMMAND)
        return any(memory_id in it.targets for it in reminders)

    def was_told_of_file(self, path: str) -> bool:
        return any(_file_id(path) in ToldPayload.of(it).files for it in self._told)

    def was_briefed_on(self, event_id: str) -> bool:
        return any(event_id in ToldPayload.of(it).briefed for it in self._told)

    def knows_of(self, pass_id: str) -> bool:
        """Whether a warning told the model of a pass, or it ran it and was not compacted since."""
        if any(pass_id in ToldPayload.of(it).evidence for it in self._told):
            return True
        since = (
            self._told[-1].lamport if self._told and ToldPayload.of(self._told[-1]).afresh else 0
        )
        return not self.is_subagent and self._own_step(pass_id) > since

    def _own_step(self, event_id: str) -> int:
        """The Lamport time of a step of this run, and 0 for any other."""
        with self._store.reading():
            event = self._store.event(event_id)
        return event.lamport if event and self.run_id and event.run_id == self.run_id else 0

    def brief(self, briefing: "Briefing", *, resumed: bool) -> str:
        """The briefing's text, unless the model still has it or has itself brought all the news."""
        news = (it for it in briefing.items if not self.was_told(it.memory_id))
        stale = resumed and all(any(map(self._own_step, it.evidence)) for it in news)
        said, items = ("", ()) if stale else (briefing.text, briefing.items)
        with self._store.reading():
            active = bool(self._told) or self._store.linked_since(activity_key(self.run_id))
        if said or (active and not resumed):
            told = ToldPayload(
                chars=len(said),
                afresh=not resumed,
                traps=tuple(it.evidence[0] for it in items if it.is_trap),
                briefed=tuple(it.evidence[-1] for it in items if it.is_trap),
            )
            self._record(EventType.HOOK_BRIEFED, [it.memory_id for it in items], told)
        return said

    def warn(self, notice: Notice, command: str, *, hold: bool = False, late: bool = False) -> str:
        """Record a warning, and give its text. One that cannot be recorded would hold for ever."""
        said = notice.text + HELD if hold else notice.text
        told = ToldPayload(
            command=self._spelt(command),
            likely_to_fail=True,
            blocked=hold,
            late=late,
            evidence=notice.fixes,
            chars=len(said),
        )
        self._record(EventType.WARNING_SHOWN, [notice.gotcha_id], told)
        return said

    def offer(self, notice: Notice) -> str:
        told = ToldPayload(evidence=notice.fixes, chars=len(notice.text))
        self._record(EventType.HOOK_OFFERED, [notice.gotcha_id], told)
        return notice.text

    def remind(self, said: str, memory_id: str) -> str:
        told = ToldPayload(chars=len(said), about=_COMMAND)
        self._record(EventType.HOOK_HELPED, [memory_id], told)
        return said

    def help(self, message: "Message", files: Sequence[str] = ()) -> str:
        """Record help with a task, or with these files, and give its text.

        A client reads files in parallel. If another hook has just told any of it, this is silent.
        """
        said, memory_ids = message.text, [item.memory_id for item in message.items]
        told = ToldPayload(
            chars=len(said),
            evidence=tuple(fix for item in message.items for fix in item.evidence),
            about="file" if files else "task",
            files=tuple(map(_file_id, files)),
        )
        with self._project.journal.writing():
            self._known = None
            if any(map(self.was_told, memory_ids)):
                return ""
            self._record(EventType.HOOK_HELPED, memory_ids, told)
        return said

    def pending_warning(self) -> OpenWarning | None:
        """Ask before recording what the agent did, and hand the answer to `settle` after."""
        latest = next((it for it in self._told if it.event_type.startswith("warning.")), None)
        if latest is None or latest.event_type != EventType.WARNING_SHOWN:
            return None
        told = ToldPayload.of(latest)
        if told.blocked or told.late:
            return OpenWarning(latest, read=True)
        # Otherwise it reaches the model only with the result of the command that it is about.
        with self._store.reading():
            since = self._store.linked(activity_key(self.run_id), after=latest.lamport)
            ran = (CommandPayload.of(it).command for it in since)
            return OpenWarning(latest, told.command in ran)

    def settle(self, pending: OpenWarning | None, command: str, events: Sequence[Event]) -> None:
        """Wrong if the command passed, ignored if it was run again as it was, and else heeded."""
        if pending is None or not events:
            return
        warning, kind = pending.warning, EventType.WARNING_HEEDED
        if self._spelt(command) == ToldPayload.of(warning).command:
            results = [it for it in events if it.event_type != EventType.EDIT_NOTED]
            passed = bool(results) and all(it.event_type in PASSES for it in results)
            kind = EventType.WARNING_FALSE_POSITIVE if passed else EventType.WARNING_IGNORED
        if pending.read or kind is EventType.WARNING_FALSE_POSITIVE:
            named = (warning.event_id, *warning.targets)
            self._record(kind, named, ToldPayload(warning_event_id=warning.event_id))

    def _spelt(self, command: str) -> str:
        return clip(self._project.storable(command).strip(), LONGEST_COMMAND)

    def _record(self, kind: EventType, targets: Sequence[str], told: ToldPayload) -> None:
        from provalume.capture.context import envelope

        cause = {"causal_parent_event_id": told.warning_event_id} if told.warning_event_id else {}
        pending = envelope(self._project, kind, Source.ADAPTER, self._fields | cause)
        said = replace(told, audience=self._name).stored()
        event = self._project.journal.append(replace(pending, payload=said, targets=tuple(targets)))
        if self._known is not None:
            self._known.insert(0, event)


def _file_id(path: str) -> str:
    """A path could be altered on its way into the journal. Its digest cannot."""
    return gotchas_of_file_key(path).hex()[:12]
