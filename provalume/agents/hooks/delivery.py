"""What a payload comes to before it is acted on: one event, from one client, heard once."""

import sys

from provalume._named_tuple import NamedTuple
from provalume._project import ProjectLocation
from provalume.agents.hooks.clients import sender_of
from provalume.agents.hooks.events import (
    AfterCommand,
    BeforeCommand,
    Client,
    HookEvent,
    SessionStart,
    Wiring,
)
from provalume.conversation.traces import Traces
from provalume.model.values import Json, text

# What one hook notes for the others of its conversation.
_RIVALS, _HOLDS = "has several wirings", "holds"


class Delivery(NamedTuple):
    # The client that the hook was written for, and the one that ran it.
    named: Client
    client: Client
    payload: Json
    wiring: Wiring = "local"
    hold: bool = False

    @classmethod
    def of(
        cls, named: Client, payload: Json, wiring: Wiring = "local", *, hold: bool = False
    ) -> "Delivery":
        client = sender_of(payload, named)
        return cls(named, client, client.normalise(payload), wiring, hold)

    def event(self, location: ProjectLocation) -> HookEvent | None:
        """None if there is nothing to act on, or another hook has brought it already."""
        event = self.client.read(self.payload)
        if event is not None and not self._is_first(event, location):
            return None
        if isinstance(event, BeforeCommand | AfterCommand) and self._is_powershell:
            from provalume.text.shell.powershell import as_bash

            # `pytest tests\unit` is a line of both shells, and only the client knows of which.
            return event._replace(command=as_bash(event.command) or event.command)
        return event

    def holds(self, location: ProjectLocation) -> bool:
        """Whether to hold commands: of several wirings, all do if any does."""
        traces = Traces(location.database)
        return self.hold or all(traces.has(f"{self._session} {it}") for it in (_RIVALS, _HOLDS))

    @property
    def starts_or_ends_conversation(self) -> bool:
        return text(self.payload, "hook_event_name").lower() in ("sessionstart", "sessionend")

    def _is_first(self, event: HookEvent, location: ProjectLocation) -> bool:
        traces, rivals = Traces(location.database), f"{self._session} {_RIVALS}"
        # At a start, local hooks cannot know yet whether they are alone.
        alone = self.wiring == "local" and not isinstance(event, SessionStart)
        if alone and not self.client.runs_others_hooks and not traces.has(rivals):
            return True
        location.refuse_tracked_store()
        if self.wiring != "local":
            traces.keep(rivals, "yes")
        if self.hold:
            traces.keep(f"{self._session} {_HOLDS}", "yes")
        # Copilot names no call, so an event is also known by what it says. The hook that brings
        # it first also brings its repeats.
        call = text(self.payload, "agent_id"), text(self.payload, "tool_use_id")
        claimant = f"{self.named.name} {self.wiring}"
        return traces.is_first(ascii((self._session, call, event)), claimant)

    @property
    def _session(self) -> str:
        return text(self.payload, "session_id")

    @property
    def _is_powershell(self) -> bool:
        if text(self.payload, "tool_name").lower() == "powershell":
            return True
        return sys.platform == "win32" and self.client.powershell_on_windows
