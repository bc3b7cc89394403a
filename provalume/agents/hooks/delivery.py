"""What a payload comes to before it is acted on: one event, from one client, heard once."""

import sys
from typing import NamedTuple

from provalume._project import ProjectLocation
from provalume.agents.hooks.clients import sender_of
from provalume.agents.hooks.events import AfterCommand, BeforeCommand, Client, HookEvent
from provalume.conversation.traces import Traces
from provalume.model.events import text
from provalume.model.values import Json


class Delivery(NamedTuple):
    # The client that the hook was written for, and the one that ran it.
    named: Client
    client: Client
    payload: Json

    @classmethod
    def of(cls, named: Client, payload: Json) -> "Delivery":
        client = sender_of(payload, named)
        return cls(named, client, client.normalise(payload))

    def event(self, location: ProjectLocation) -> HookEvent | None:
        """None if there is nothing to act on, or another client's hook has brought it already."""
        event = self.client.read(self.payload)
        if event is not None and self.client.runs_others_hooks:
            # Copilot names no call, so an event is known by what it says. The hook that brings
            # it first also brings its repeats.
            said = text(self.payload, "session_id"), text(self.payload, "agent_id"), event
            location.refuse_tracked_store()
            if not Traces(location.database).is_first(ascii(said), self.named.name):
                return None
        if isinstance(event, BeforeCommand | AfterCommand) and self._is_powershell:
            from provalume.text.shell.powershell import as_bash

            # `pytest tests\unit` is a line of both shells, and only the client knows of which.
            return event._replace(command=as_bash(event.command) or event.command)
        return event

    @property
    def _is_powershell(self) -> bool:
        if text(self.payload, "tool_name").lower() == "powershell":
            return True
        return sys.platform == "win32" and self.client.powershell_on_windows
