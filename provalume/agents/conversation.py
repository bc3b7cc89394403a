"""The one behaviour behind every client's hooks: record what happens, and speak when it helps."""

import time
from contextlib import suppress

from provalume.agents import recording
from provalume.agents.exclusions import Exclusions
from provalume.agents.hooks.events import (
    AfterCommand,
    AfterEdit,
    BeforeCommand,
    Client,
    HookEvent,
    SessionStart,
)
from provalume.agents.traces import Traces
from provalume.errors import ValidationError
from provalume.memory.events import Event, text
from provalume.memory.terms import FAILURES, Source
from provalume.memory.values import Json
from provalume.preflight.audience import Audience
from provalume.preflight.unasked import fix_after, warning_before
from provalume.project import Project

SCAN_SECONDS = 1.0


class Conversation:
    def __init__(self, project: Project, client: Client, payload: Json, traces: Traces) -> None:
        self._project, self._client, self._traces = project, client, traces
        self._session, self._call = text(payload, "session_id"), text(payload, "tool_use_id")
        self._cwd = text(payload, "cwd")
        self._exclusions = Exclusions(project)
        model = text(payload, "model")
        self._fields = recording.speaker(client.name, Source.ADAPTER, self._session, model)
        self._audience = Audience(project, self._fields, text(payload, "agent_id"))

    def respond(self, moment: HookEvent, *, hold: bool) -> str:
        """What to tell the model, which is mostly nothing."""
        if isinstance(moment, SessionStart):
            return self._opening(resumed=moment.resumed)
        if isinstance(moment, BeforeCommand | AfterCommand) and self._exclusions.command(
            moment.command, moment.cwd
        ):
            return ""
        if isinstance(moment, BeforeCommand):
            return self._before(moment, hold=hold)
        said = self._after(moment) if isinstance(moment, AfterCommand) else ""
        if isinstance(moment, AfterEdit):
            self._edited(moment)
        if not said and self._traces.take(f"{self._session} compacted"):
            return self._opening(resumed=False)
        return said

    def _opening(self, *, resumed: bool) -> str:
        from provalume.recall.opening import opening_digest
        from provalume.track.scan import scan

        self._traces.sweep()
        with suppress(ValidationError):  # There is no repository.
            scan(self._project, SCAN_SECONDS)
        digest = opening_digest(self._project)
        return self._audience.brief(digest.text, digest.provenance_refs, resumed=resumed)

    def _before(self, about: BeforeCommand, *, hold: bool) -> str:
        notice = warning_before(self._project, self._audience, about.command, about.cwd)
        return self._audience.warn(notice, about.command, hold=hold) if notice else ""

    def _after(self, ran: AfterCommand) -> str:
        project, audience = self._project, self._audience
        foreseen = None
        if not self._client.hears_before and ran.exit_code:
            foreseen = warning_before(project, audience, ran.command, ran.cwd, late=True)
        pending = audience.pending_warning()
        identity = recording.identity(self._call, self._session, ran)
        events = recording.result(project, ran, self._fields | {"event_id": identity})
        self._note(events)
        audience.settle(pending, ran.command, events)
        failures = [event for event in events if event.event_type in FAILURES]
        if not failures:
            return ""
        if notice := fix_after(project.at(ran.cwd), audience, failures[-1]):
            return audience.offer(notice)
        return audience.warn(foreseen, ran.command, late=True) if foreseen else ""

    def _edited(self, edited: AfterEdit) -> None:
        pending = self._audience.pending_warning()
        # Two edits of one file look alike, so a call's number alone must not make them one.
        identity = recording.identity(self._call, time.time_ns())
        fields = self._fields | {"event_id": identity}
        events = recording.edits(self._project, edited, self._cwd, fields)
        self._note(events)
        self._audience.settle(pending, "", events)

    def _note(self, events: list[Event]) -> None:
        if events:
            self._traces.captured(self._client.name)
