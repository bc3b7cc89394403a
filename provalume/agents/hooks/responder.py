"""Acting on a hook's event: check the rules, then tell the conversation, within a deadline."""

import os
import re
import time
from collections.abc import Callable
from contextlib import closing
from typing import TypeVar

from provalume._dataclass import replace
from provalume._project import Project, ProjectLocation, open_project
from provalume.agents.hooks.deadline import DEADLINE_SECONDS, LATE, Overdue, seconds_allowed, within
from provalume.agents.hooks.events import (
    AfterCommand,
    AfterEdit,
    AfterRead,
    BeforeCommand,
    BeforeCompaction,
    Client,
    HookEvent,
    SessionStart,
    UserPrompt,
)
from provalume.capture.waiting import WaitingRecords, waiting_records, without_store
from provalume.capture.waiting_folders import WaitingFolders
from provalume.conversation.conversation import SILENCE, Advice, Conversation, Participant, joined
from provalume.conversation.rulings import told_of
from provalume.conversation.traces import Traces
from provalume.errors import StoreError
from provalume.model.values import Json, text
from provalume.preflight.command_rules import UNCHECKED, EarlyStore
from provalume.text.patterns import lazy

OPENING_SECONDS = 4.0
# The share of a deadline after which git's state is unknown, so that there is time left to record.
_GIT_SHARE = 0.6
# The share after which an upgrade takes no further step.
_UPGRADE_SHARE = 0.75
# A hook that finishes one speaks only if it has this much of that share left.
_SPEAKING_SECONDS = 1.0
# What a hook takes beyond its deadline, to leave a record that it has not yet made.
GRACE_SECONDS = 2.0
LOCK_WAIT_SECONDS = 0.4
_Line = TypeVar("_Line", BeforeCommand, AfterCommand)
_MOVES = lazy(r"\b(?:cd|pushd|popd)\b")


class Responder:
    """`log` takes a client's name and a problem. Deadlines count from `started`."""

    def __init__(
        self,
        location: ProjectLocation,
        log: Callable[[str, str], None],
        started: float,
        *,
        hold: bool,
    ) -> None:
        self._location, self._store = location, EarlyStore(location, LOCK_WAIT_SECONDS)
        self._log, self._started, self._hold = log, started, hold
        self._ruled = SILENCE
        # The reply if nothing more comes of this run: what the rules say is told in any case.
        self.fallback: Json | None = None
        self._waiting: WaitingRecords | None = None

    def respond(self, client: Client, payload: Json, event: HookEvent) -> Json | None:
        with closing(self._store):
            if isinstance(event, BeforeCommand | AfterCommand):
                with within(self._left_of(seconds_allowed(DEADLINE_SECONDS))):
                    self._check_rules(client, payload, event)
            return self._go_on(client, payload, event)

    def _go_on(self, client: Client, payload: Json, event: HookEvent) -> Json | None:
        if self._ruled.deny or Traces(self._location.database).paused:
            return None
        seconds = seconds_allowed(
            OPENING_SECONDS if isinstance(event, SessionStart) else DEADLINE_SECONDS
        )
        if isinstance(event, AfterCommand | AfterEdit):
            return self._record(client, payload, event, seconds)
        with within(self._left_of(seconds)):
            return self._act(client, payload, event, seconds)

    def _left_of(self, seconds: float) -> float:
        return max(0.01, self._started + seconds - time.monotonic())

    def _record(
        self,
        client: Client,
        payload: Json,
        event: AfterCommand | AfterEdit,
        seconds: float,
    ) -> Json | None:
        """Act on an event that must not be lost. If time runs out, leave its record waiting."""
        if isinstance(event, AfterCommand) and client.reports_final_cwd:
            self._location.refuse_tracked_store()
            event = _from_its_start(event, Traces(self._location.database), _call(payload))
        # With an id, a second try cannot record it twice.
        payload = payload | {"tool_use_id": text(payload, "tool_use_id") or os.urandom(12).hex()}
        try:
            try:
                with within(self._left_of(seconds)):
                    return self._act(client, payload, event, seconds)
            except Overdue:
                if not self._is_safe:
                    self._started = time.monotonic()
                    with within(GRACE_SECONDS):
                        self._act(client, payload, event, GRACE_SECONDS, only_leaves=True)
                self._log(client.name, LATE)
                return None
        except (Overdue, Exception):
            if not self._is_safe:
                WaitingFolders(self._location).note_loss()
            raise

    @property
    def _is_safe(self) -> bool:
        return self._waiting is not None and self._waiting.is_safe

    def _open(self, event: HookEvent, seconds: float) -> Project:
        location = self._location
        if location.checkout:
            until = self._started + seconds * _GIT_SHARE
            location = replace(location, checkout=replace(location.checkout, until=until))
        try:
            return open_project(
                location, lock_wait=LOCK_WAIT_SECONDS, hurried=True, store=self._store.take()
            )
        except StoreError as error:
            if not isinstance(event, AfterCommand | AfterEdit):
                raise
            return without_store(location, error)

    def _check_rules(
        self,
        client: Client,
        payload: Json,
        event: BeforeCommand | AfterCommand,
    ) -> None:
        """A client that hears only denials before a command is told the rest with its result."""
        before = isinstance(event, BeforeCommand)
        if client.hears_before and not before:
            return
        heard = client.hears_before or not before
        try:
            ruling = self._store.check_rules(event.command, event.cwd)
        except Overdue:
            self.fallback = _reply(client, payload, Advice(UNCHECKED if heard else ""))
            raise
        if before if ruling.denies else heard:
            traces, session = Traces(self._location.database), text(payload, "session_id")
            self._ruled = Advice(told_of(ruling, traces, client.name, session), ruling.denies)
            self.fallback = _reply(client, payload, self._ruled)

    def _act(
        self,
        client: Client,
        payload: Json,
        event: HookEvent,
        seconds: float,
        *,
        only_leaves: bool = False,
    ) -> Json | None:
        traces, session = Traces(self._location.database), text(payload, "session_id")
        if isinstance(event, BeforeCommand) and not (client.hears_before or self._hold):
            self._location.refuse_tracked_store()
            traces.note_start(session, text(payload, "agent_id"), event.command)
            return None
        with closing(self._open(event, seconds)) as project:
            self._waiting = waiting_records(project)
            self._waiting.only_leaves |= only_leaves
            if isinstance(event, BeforeCommand) and client.reports_final_cwd:
                event = _from_its_start(event, traces, _call(payload))
            who = _participant(client, payload, hold=self._hold)
            talk = Conversation(project, who, lambda problem: self._log(client.name, problem))
            call_id = text(payload, "tool_use_id")
            if project.journal.is_upgrading and not only_leaves:
                until = self._started + seconds * _UPGRADE_SHARE
                advice = _tell_during_upgrade(project, talk, event, call_id, until)
            else:
                advice = _tell(talk, event, call_id)
        return _reply(client, payload, joined(self._ruled, advice))


def _call(payload: Json) -> str:
    return f"{text(payload, 'session_id')} {text(payload, 'tool_use_id')}"


def _reply(client: Client, payload: Json, advice: Advice) -> Json | None:
    if advice.deny:
        return client.deny(advice.text)
    return client.add_context(text(payload, "hook_event_name"), advice.text) if advice else None


def _participant(client: Client, payload: Json, *, hold: bool) -> Participant:
    return Participant(
        run_id=text(payload, "session_id"),
        agent=client.name,
        adapter=client.name,
        model=text(payload, "model"),
        subagent=text(payload, "agent_id"),
        cwd=text(payload, "cwd"),
        hold=hold,
        hears_before=client.hears_before,
        checks_rules=False,
    )


def _tell(talk: Conversation, event: HookEvent, call_id: str) -> Advice:
    match event:
        case SessionStart(resumed):
            return Advice(talk.briefing(resumed=resumed))
        case UserPrompt(said):
            return talk.prompt(said)
        case AfterRead(paths):
            return talk.read(*paths)
        case BeforeCommand(command, cwd):
            return talk.before(command, cwd=cwd)
        case AfterCommand(command, cwd, status, output):
            return talk.after(command, exit_code=status, output=output, cwd=cwd, call_id=call_id)
        case AfterEdit(paths):
            return talk.edited(*paths, call_id=call_id)
        case BeforeCompaction():
            talk.compacted()
            return SILENCE


def _tell_during_upgrade(
    project: Project, talk: Conversation, event: HookEvent, call_id: str, until: float
) -> Advice:
    """Record first, and carry the upgrade on in the time that is left. Speak once it is over."""
    journal = project.journal
    if isinstance(event, AfterCommand | AfterEdit):
        _tell(talk, event, call_id)
        journal.upgrade_until(until)
        return SILENCE
    journal.upgrade_until(until)
    has_time = not journal.is_upgrading and until - time.monotonic() > _SPEAKING_SECONDS
    # The start of a command is always noted, so that an edit during its run is noticed.
    if has_time or isinstance(event, BeforeCommand):
        return _tell(talk, event, call_id)
    if isinstance(event, SessionStart | BeforeCompaction):
        talk.compacted()  # So that the briefing comes with the first result after the upgrade.
    return SILENCE


def _from_its_start(event: _Line, traces: Traces, call: str) -> _Line:
    """A line with the directory in which it started, which only the event before it gives."""
    if not _MOVES.search(event.command):
        return event
    if isinstance(event, BeforeCommand):
        traces.keep(call, event.cwd)
        return event
    if started := traces.take(call):
        return event._replace(cwd=started)
    # That event was missed. A leading `cd` to where the line ended can still be walked back.
    first = re.match(r"\s*cd\s+(?:\./)?([\w.@+/-]+?)/?\s*(?:&&|;|\n|$)", event.command)
    suffix = f"/{first[1]}" if first and event.exit_code == 0 else ""
    return event._replace(cwd=event.cwd.removesuffix(suffix))
