"""One run of a hook: read the payload, act on it, reply. Whatever goes wrong, the agent goes on."""

import json
import os
import re
import sys
import time
from contextlib import closing, suppress
from typing import TypeVar

from provalume._dataclass import replace
from provalume._project import Project, ProjectLocation, locate, open_project
from provalume.agents.hooks.clients import CLIENTS
from provalume.agents.hooks.deadline import Overdue, within
from provalume.agents.hooks.delivery import Delivery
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
    Wiring,
)
from provalume.capture.waiting import WaitingRecords, waiting_records, without_store
from provalume.capture.waiting_folders import WaitingFolders
from provalume.conversation.conversation import SILENCE, Advice, Conversation, Participant, joined
from provalume.conversation.rulings import told_of
from provalume.conversation.traces import Traces
from provalume.errors import StoreError, ValidationError, describe
from provalume.model.events import text
from provalume.model.values import Json
from provalume.preflight.command_rules import UNCHECKED, check_rules
from provalume.text.file_input import read_at_most
from provalume.text.patterns import lazy

DEADLINE_SECONDS = 2.5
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
LARGEST_PAYLOAD = 128 << 20
_MOST_VALUES = 4_000_000
_LATE = "Stopped at its deadline: if this recurs, raise PROVALUME_HOOK_SECONDS."
_Line = TypeVar("_Line", BeforeCommand, AfterCommand)
_MOVES = lazy(r"\b(?:cd|pushd|popd)\b")


def respond(
    name: str, *, hold: bool = False, db: str | None = None, wiring: Wiring = "local"
) -> Json | None:
    """The reply to the payload on stdin, if there is anything to say. Never raises."""
    run = _Run(hold=hold, db=db)
    try:
        return run.respond(name, wiring) or run.fallback
    except Overdue:
        run.log(name, _LATE)
    except Exception as error:
        run.log(name, describe(error))
    finally:
        run.start_due_sync(name)
    return run.fallback


def _seconds(usual: float) -> float:
    with suppress(ValueError):
        if 0 < (chosen := float(os.environ.get("PROVALUME_HOOK_SECONDS", ""))) < 600:
            return chosen
    return usual


class _Run:
    def __init__(self, *, hold: bool, db: str | None) -> None:
        self._hold, self._db = hold, db
        self._location: ProjectLocation | None = None
        self._started = time.monotonic()
        self._sync_is_due = False
        self._ruled = SILENCE
        # The reply if nothing more comes of this run: what the rules say is told in any case.
        self.fallback: Json | None = None
        self._waiting: WaitingRecords | None = None

    def respond(self, name: str, wiring: Wiring) -> Json | None:
        if name not in CLIENTS:
            raise ValidationError("There is no such client: run `provalume setup` again.")
        with within(_seconds(DEADLINE_SECONDS)):
            delivery = Delivery.of(CLIENTS[name], _payload(), wiring, hold=self._hold)
            client, payload = delivery.client, delivery.payload
            self._location = location = self._with_a_store(self._locate(text(payload, "cwd")))
            if not location.database or not location.has_store:
                return None
            self._sync_is_due = delivery.starts_or_ends_conversation
            event = delivery.event(location)
            self._hold = delivery.holds(location)
            if isinstance(event, BeforeCommand | AfterCommand):
                self._check_rules(client, payload, event, location)
        if event is None or self._ruled.deny or Traces(location.database).paused:
            return None
        seconds = _seconds(OPENING_SECONDS if isinstance(event, SessionStart) else DEADLINE_SECONDS)
        if isinstance(event, AfterCommand | AfterEdit):
            return self._record(client, payload, event, location, seconds)
        with within(self._left_of(seconds)):
            return self._act(client, payload, event, location, seconds)

    def _left_of(self, seconds: float) -> float:
        return max(0.01, self._started + seconds - time.monotonic())

    def _record(
        self,
        client: Client,
        payload: Json,
        event: AfterCommand | AfterEdit,
        location: ProjectLocation,
        seconds: float,
    ) -> Json | None:
        """Act on an event that must not be lost. If time runs out, leave its record waiting."""
        if isinstance(event, AfterCommand) and client.reports_final_cwd:
            location.refuse_tracked_store()
            event = _from_its_start(event, Traces(location.database), _call(payload))
        # With an id, a second try cannot record it twice.
        payload = payload | {"tool_use_id": text(payload, "tool_use_id") or os.urandom(12).hex()}
        try:
            try:
                with within(self._left_of(seconds)):
                    return self._act(client, payload, event, location, seconds)
            except Overdue:
                if not self._is_safe:
                    self._started = time.monotonic()
                    with within(GRACE_SECONDS):
                        self._act(client, payload, event, location, GRACE_SECONDS, only_leaves=True)
                self.log(client.name, _LATE)
                return None
        except (Overdue, Exception):
            if not self._is_safe:
                WaitingFolders(location).note_loss()
            raise

    @property
    def _is_safe(self) -> bool:
        return self._waiting is not None and self._waiting.is_safe

    def _open(self, location: ProjectLocation, event: HookEvent, seconds: float) -> Project:
        if location.checkout:
            until = self._started + seconds * _GIT_SHARE
            location = replace(location, checkout=replace(location.checkout, until=until))
        try:
            return open_project(location, lock_wait=LOCK_WAIT_SECONDS, hurried=True)
        except StoreError as error:
            if not isinstance(event, AfterCommand | AfterEdit):
                raise
            return without_store(location, error)

    def _check_rules(
        self,
        client: Client,
        payload: Json,
        event: BeforeCommand | AfterCommand,
        location: ProjectLocation,
    ) -> None:
        """A client that hears only denials before a command is told the rest with its result."""
        before = isinstance(event, BeforeCommand)
        if client.hears_before and not before:
            return
        heard = client.hears_before or not before
        try:
            ruling = check_rules(location, event.command, event.cwd)
        except Overdue:
            self.fallback = _reply(client, payload, Advice(UNCHECKED if heard else ""))
            raise
        if before if ruling.denies else heard:
            traces, session = Traces(location.database), text(payload, "session_id")
            self._ruled = Advice(told_of(ruling, traces, client.name, session), ruling.denies)
            self.fallback = _reply(client, payload, self._ruled)

    def _locate(self, cwd: str) -> ProjectLocation:
        if re.search("[\0\ud800-\udc7f\udd00-\udfff]", cwd):
            raise ValidationError("The payload's cwd is no path: check the client's version.")
        # Outside git, only the process's own directory is searched upwards for a store.
        with suppress(OSError):
            os.chdir(cwd or ".")
            return locate(self._db)
        return locate(self._db, cwd)

    def _with_a_store(self, location: ProjectLocation) -> ProjectLocation:
        """A submodule that has no store of its own is part of the project around it."""
        while (
            not location.has_store
            and location.checkout
            and (outer := location.checkout.superproject())
        ):
            location = locate(self._db, outer.root)
        return location

    def _act(
        self,
        client: Client,
        payload: Json,
        event: HookEvent,
        location: ProjectLocation,
        seconds: float,
        *,
        only_leaves: bool = False,
    ) -> Json | None:
        traces, session = Traces(location.database), text(payload, "session_id")
        if isinstance(event, BeforeCommand) and not (client.hears_before or self._hold):
            location.refuse_tracked_store()
            traces.note_start(session, text(payload, "agent_id"), event.command)
            return None
        with closing(self._open(location, event, seconds)) as project:
            self._waiting = waiting_records(project)
            self._waiting.only_leaves |= only_leaves
            if isinstance(event, BeforeCommand) and client.reports_final_cwd:
                event = _from_its_start(event, traces, _call(payload))
            who = _participant(client, payload, hold=self._hold)
            talk = Conversation(project, who, lambda problem: self.log(client.name, problem))
            call_id = text(payload, "tool_use_id")
            if project.journal.is_upgrading and not only_leaves:
                until = self._started + seconds * _UPGRADE_SHARE
                advice = _tell_during_upgrade(project, talk, event, call_id, until)
            else:
                advice = _tell(talk, event, call_id)
        return _reply(client, payload, joined(self._ruled, advice))

    def start_due_sync(self, client: str) -> None:
        """Last of all, so that it takes neither time nor the store's lock from the briefing."""
        if not (self._sync_is_due and self._location):
            return
        from provalume.agents.hooks.background_sync import start_sync

        try:
            start_sync(self._location)
        except ValidationError:
            pass  # `doctor` names a fault in the user's config.
        except Exception as error:
            self.log(client, describe(error))

    def log(self, client: str, problem: str) -> None:
        with suppress(Exception):
            location = self._location or locate(self._db)
            if location.database and location.has_store:
                location.refuse_tracked_store()
                Traces(location.database).failed(client if client in CLIENTS else "hook", problem)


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


def _payload() -> Json:
    refusal = ValidationError("A payload of more than 128 MiB was left unread.")
    raw = read_at_most(sys.stdin.buffer, LARGEST_PAYLOAD, refusal)
    # Parsed, a value takes some twenty times its size.
    if len(raw) > _MOST_VALUES and sum(map(raw.count, b",[{")) > _MOST_VALUES:
        raise ValidationError(f"A payload of more than {_MOST_VALUES:,} values was left unread.")
    with suppress(ValueError, RecursionError):
        if isinstance(payload := json.loads(raw.decode("utf-8-sig", errors="replace")), dict):
            return payload
    raise ValidationError("The payload was not a JSON object: check the client's version.")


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
