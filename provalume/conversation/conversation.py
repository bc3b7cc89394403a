"""One agent's conversation with the memory: record what happens, and speak when it helps."""

import os
import time
from collections.abc import Callable
from contextlib import suppress

from provalume import validation
from provalume._dataclass import dataclass
from provalume._forks import ForkGuard
from provalume._named_tuple import NamedTuple
from provalume._project import Project, StrPath
from provalume.capture.waiting import waiting_records
from provalume.conversation import recorder
from provalume.conversation.exclusions import Exclusions
from provalume.conversation.rulings import told_of
from provalume.conversation.traces import SCAN_NOTE, Traces, compaction_note
from provalume.errors import describe
from provalume.model.enums import FAILURES, Source
from provalume.model.events import Event
from provalume.model.labels import DIGEST_BANNER
from provalume.model.values import Json
from provalume.preflight.command_rules import check_rules
from provalume.preflight.shown_warnings import Audience

PYTHON = "python"


@dataclass(frozen=True)
class Advice:
    """What to tell the model, which is mostly nothing. It is false when there is nothing to tell.

    With `deny`, do not run the command: give the model `text` in place of its output.
    """

    text: str = ""
    deny: bool = False

    def __bool__(self) -> bool:
        return bool(self.text)

    def __str__(self) -> str:
        return self.text

    def as_dict(self) -> Json:
        return {"text": self.text, "deny": self.deny}


SILENCE = Advice()


class Participant(NamedTuple):
    """Who is talking, and how they want to be spoken to."""

    run_id: str
    agent: str
    # A client's name, or PYTHON. It names a file, so it is never a caller's text.
    adapter: str = PYTHON
    model: str = ""
    subagent: str = ""
    # Where commands run and relative paths start. "" is the project's root.
    cwd: str = ""
    # Whether a command that is likely to fail is denied once.
    hold: bool = False
    # Whether the model hears what `before` says. If not, a warning comes with the failure.
    hears_before: bool = False
    # A hook checks the rules itself, before it opens the project.
    checks_rules: bool = True


class Conversation:
    """One agent's run. Get one from `Provalume.conversation`; threads may share it.

    No method raises because the memory failed: it logs the problem, and says nothing. All that
    was told is kept in the store, so another object with the same `run_id` carries on from here.
    """

    def __init__(
        self, project: Project, who: Participant, on_error: Callable[[str], None] | None = None
    ) -> None:
        self._project, self._who, self._on_error = project, who, on_error
        self._traces = Traces(project.location.database)
        self._waiting = waiting_records(project)
        self._exclusions = Exclusions(project)
        self._fields = recorder.speaker(who.adapter, Source.ADAPTER, who.run_id, who.model)
        self._fields["agent_profile"] = who.agent
        self._hears_before = who.hears_before
        self._lock = ForkGuard()

    def briefing(self, task: str = "", *, resumed: bool = False) -> str:
        """What a model should know as it starts, or has just been compacted. Perhaps empty.

        A `task` adds what `prompt` would say. With `resumed` the model still has what it was told,
        and is briefed only if there is news.
        """
        opening = self._guarded(lambda audience: self._briefing(audience, resumed=resumed))
        return joined(opening, self.prompt(task) if task else SILENCE).text

    def prompt(self, text: str) -> Advice:
        """The few statements that clearly bear on what the person asks. `text` is never stored."""
        from provalume.conversation.help import help_with_task

        return self._helped(
            lambda it: help_with_task(self._here, it, validation.text(text, "task"))
        )

    def before(self, command: str, *, cwd: StrPath | None = None) -> Advice:
        """Ask before running a shell line. Do not run it if the advice says `deny`."""
        self._hears_before = True
        ruled = self._ruled(command, cwd)
        if ruled.deny:
            return ruled
        advice = self._guarded(lambda it: self._before(it, command, self._folder(cwd)))
        return joined(ruled, advice)

    def after(
        self,
        command: str,
        *,
        exit_code: int | None,
        output: str | bytes = "",
        cwd: StrPath | None = None,
        call_id: str = "",
    ) -> Advice:
        """Record how a shell line ended. After a failure, the advice is the way out, if known.

        `exit_code` is None if the line was interrupted or left running. `cwd` is where it started.
        A `call_id` that is given twice is recorded once.
        """

        def respond(audience: Audience) -> Advice:
            result = recorder.CommandResult(command, self._folder(cwd), exit_code, output)
            return self._after(audience, result, call_id)

        advice = self._recording(respond)
        if self._hears_before:
            return advice
        return joined(self._guarded(lambda it: self._late_reminder(it, command, cwd)), advice)

    def read(self, *paths: StrPath) -> Advice:
        """What is on record about files that the agent has just read, the first time it does."""
        return self._helped(lambda audience: self._file_help(audience, paths, edited=False))

    def edited(self, *paths: StrPath, call_id: str = "") -> Advice:
        """Note that the agent changed these files. The advice is as for `read`."""
        return self._recording(lambda audience: self._edited(audience, paths, call_id))

    def compacted(self) -> None:
        """Note that the model has lost its context. The next advice is the briefing again."""

        def note(_: Audience) -> Advice:
            self._traces.keep(self._compaction_note, "yes")
            return SILENCE

        self._guarded(note)

    def subagent(self, name: str) -> "Conversation":
        """The same run, for a model that shares its files but has not heard what it was told."""
        who = self._who._replace(subagent=validation.required(name, "name"))
        return Conversation(self._project, who, self._on_error)

    def _ruled(self, command: str, cwd: StrPath | None) -> Advice:
        """What the rules say. They hold during a pause or an upgrade, and for excluded commands."""
        if not self._who.checks_rules:
            return SILENCE
        try:
            folder, line = self._folder(cwd), validation.text(command, "command")
            ruling = check_rules(
                self._project.at(folder).location, line, folder, self._project.store
            )
        except Exception:
            return SILENCE  # An argument is unusable, which the rest of `before` logs.
        return Advice(
            told_of(ruling, self._traces, self._who.adapter, self._who.run_id), ruling.denies
        )

    def _guarded(self, respond: Callable[[Audience], Advice]) -> Advice:
        try:
            with self._lock:
                if self._traces.paused:
                    return SILENCE
                return respond(Audience(self._project, self._fields, self._who.subagent))
        except Exception as error:
            with suppress(Exception):
                (self._on_error or self._log)(describe(error))
            return SILENCE

    def _recording(self, respond: Callable[[Audience], Advice]) -> Advice:
        """Like `_guarded`, and a failure that comes before the record is safe counts as a loss."""

        def counting(audience: Audience) -> Advice:
            self._waiting.begin_record()
            try:
                return respond(audience)
            except Exception:
                if not self._waiting.is_safe:
                    self._waiting.note_loss()
                raise

        advice = self._guarded(counting)
        # Advice would be lost if a hook's deadline came during the scan.
        if not advice and self._traces.has(SCAN_NOTE):
            self._guarded(self._carry_scan_on)
        return advice

    def _log(self, problem: str) -> None:
        import logging

        said = self._traces.failed(self._who.adapter, problem)
        logging.getLogger("provalume").warning("The agent goes on without memory: %s", said)

    def _briefing(self, audience: Audience, *, resumed: bool) -> Advice:
        from provalume.conversation.scans import opening_briefing

        if not resumed:
            self._traces.take(self._compaction_note)
        briefing = opening_briefing(self._here, self._traces, self._folder(None))
        self._traces.sweep()
        if briefing is None:
            # It comes with the first result after the upgrade.
            self._traces.keep(self._compaction_note, "yes")
            return SILENCE
        return Advice(audience.brief(briefing, resumed=resumed))

    def _carry_scan_on(self, _: Audience) -> Advice:
        from provalume.conversation.scans import carry_on

        if not (self._waiting.avoids_store or self._waiting.has_left):
            carry_on(self._here, self._traces)
        return SILENCE

    def _before(self, audience: Audience, command: str, cwd: str) -> Advice:
        if self._exclusions.command(validation.text(command, "command"), cwd):
            return SILENCE
        self._traces.note_start(self._who.run_id, self._who.subagent, command)
        if self._project.journal.is_upgrading:
            return SILENCE
        from provalume.preflight.hook_warnings import warning_before
        from provalume.preflight.rejections import reminder_before

        notice = warning_before(self._project, audience, command, cwd)
        heard = self._who.hears_before or self._who.adapter == PYTHON
        reminder = Advice(reminder_before(self._project, audience, command, cwd) if heard else "")
        if notice is None:
            return reminder
        warning = Advice(audience.warn(notice, command, hold=self._who.hold), deny=self._who.hold)
        return joined(reminder, warning)

    def _late_reminder(self, audience: Audience, command: str, cwd: StrPath | None) -> Advice:
        folder = self._folder(cwd)
        if not isinstance(command, str) or self._project.journal.is_upgrading:
            return SILENCE
        if self._exclusions.command(command, folder):
            return SILENCE
        from provalume.preflight.rejections import reminder_before

        return Advice(reminder_before(self._project, audience, command, folder))

    def _after(self, audience: Audience, result: recorder.CommandResult, call_id: str) -> Advice:
        project, command, cwd = (
            self._project,
            validation.text(result.command, "command"),
            result.cwd,
        )
        if self._exclusions.command(command, cwd):
            return SILENCE
        if self._waiting.avoids_store:
            self._record_result(result, call_id)
            return SILENCE
        from provalume.preflight.hook_warnings import fix_after, warning_before

        foreseen = None
        if not self._hears_before and result.exit_code:
            foreseen = warning_before(project, audience, command, cwd, late=True)
        pending = audience.pending_warning()
        events = self._record_result(result, call_id)
        if self._waiting.has_left:
            return SILENCE
        audience.settle(pending, command, events)
        failures = [event for event in events if event.event_type in FAILURES]
        if failures and (notice := fix_after(project.at(cwd), audience, failures[-1])):
            return Advice(audience.offer(notice))
        if failures and foreseen:
            return Advice(audience.warn(foreseen, command, late=True))
        from provalume.conversation.help import help_with_command

        return self._helped(lambda it: help_with_command(project, it, command, cwd))

    def _record_result(self, result: recorder.CommandResult, call_id: str) -> list[Event]:
        identity = recorder.identity(call_id, self._who.run_id, result)
        line = self._who.run_id, self._who.subagent, result.command
        fields = self._fields | {"event_id": identity}
        events = recorder.result(
            self._project, result, fields, self._traces.started_at(*line), self._waiting.keep
        )
        self._traces.forget_start(*line)
        self._note_capture(events)
        return events

    def _edited(self, audience: Audience, paths: tuple[StrPath, ...], call_id: str) -> Advice:
        pending = None if self._waiting.avoids_store else audience.pending_warning()
        # Two edits of one file look alike, so a call's number alone must not make them one.
        fields = self._fields | {"event_id": recorder.identity(call_id, time.time_ns())}
        named = validation.text_list(paths, "paths")
        events = recorder.edits(
            self._project, named, self._folder(None), fields, self._waiting.keep
        )
        self._note_capture(events)
        if self._waiting.avoids_store or self._waiting.has_left:
            return SILENCE
        audience.settle(pending, "", events)
        return self._helped(lambda it: self._file_help(it, paths, edited=True))

    def _file_help(self, audience: Audience, paths: tuple[StrPath, ...], *, edited: bool) -> str:
        from provalume.conversation.help import help_with_paths

        named = validation.text_list(paths, "paths")
        return help_with_paths(self._project, audience, named, self._folder(None), edited=edited)

    def _helped(self, find_help: Callable[[Audience], str]) -> Advice:
        """Any briefing that is due, then the help. A failure of one does not lose the other."""
        briefing = self._guarded(self._briefing_if_compacted)
        return joined(briefing, self._guarded(lambda audience: Advice(find_help(audience))))

    def _briefing_if_compacted(self, audience: Audience) -> Advice:
        if self._traces.take(self._compaction_note):
            return self._briefing(audience, resumed=False)
        return SILENCE

    @property
    def _here(self) -> Project:
        return self._project.at(self._who.cwd)

    @property
    def _compaction_note(self) -> str:
        return compaction_note(self._who.run_id, self._who.subagent)

    def _folder(self, cwd: StrPath | None) -> str:
        """A command's directory as an absolute path."""
        start = self._project.location.root / self._who.cwd
        return os.fspath(start / (validation.path(cwd, "cwd") or ""))

    def _note_capture(self, events: list[Event]) -> None:
        if events or self._waiting.has_left:
            self._traces.captured(self._who.adapter)


def joined(first: Advice, second: Advice) -> Advice:
    """Two messages under one banner."""
    if not (first and second):
        return first or second
    rest = second.text.removeprefix(DIGEST_BANNER) if DIGEST_BANNER in first.text else second.text
    return Advice(f"{first.text}\n{rest.lstrip()}", first.deny or second.deny)
