"""One tool call from start to end, whatever carried it: limits, the store, then the answer."""

import math
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass, replace
from typing import Any

from provalume import errors
from provalume._project import Project, ProjectLocation, open_project
from provalume.agents.mcp.answers import Answer
from provalume.agents.mcp.limits import Allowance, check_sizes
from provalume.agents.mcp.tools import Arguments, Tool
from provalume.agents.mcp.toolsets import TOOLSETS
from provalume.capture.refusals import HOUR_SECONDS, REFUSALS_AN_HOUR, record_refusal
from provalume.capture.waiting import waiting_records
from provalume.errors import PolicyViolation
from provalume.extensions.config import enabled
from provalume.model import labels
from provalume.text.plain_text import clean, one_line, shorten
from provalume.text.secrets.redaction import redact

SHARED_AGENT = "mcp-agent"


@dataclass(frozen=True)
class ServerOptions:
    """All that the operator chose when starting the server."""

    location: ProjectLocation
    agent: str = SHARED_AGENT
    read_only: bool = False
    # Calls a minute.
    rate_limit: int = 60
    label: str | None = None
    # Whether the place was named, and is not merely wherever the client started the server.
    chosen: bool = False
    # A key of `TOOLSETS`.
    toolset: str = "default"


class Service:
    """Answers tool calls, within the server's limits.

    The store is opened for each call, so one that is made, moved or mended later is noticed.
    """

    def __init__(self, launch: ServerOptions, clock: Callable[[], float] = time.monotonic) -> None:
        self._launch = launch
        self._calls = Allowance(launch.rate_limit, 60, clock)
        self._refusals = Allowance(REFUSALS_AN_HOUR, HOUR_SECONDS, clock)
        extended = _has_extensions()
        self._toolset = TOOLSETS[launch.toolset]
        self.instructions = self._toolset.instructions
        offered = self._toolset.tools.values()
        self._known = {it.name: it for it in offered if extended or not it.optional}
        self.tools = [it for it in self._known.values() if not (it.writes and launch.read_only)]

    def call(self, name: str, given: Mapping[str, Any]) -> Answer:
        """Answer one tool call. It never raises: a refusal or a fault is an answer that says so."""
        try:
            tool, arguments = self._admitted(name, given)
            return self._answer(tool, arguments)
        except PolicyViolation as error:
            self._journal_refusal(name, error.rule)
            return self._toolset.failure(_safe(error), error.rule)
        except Exception as error:
            return self._toolset.failure(_safe(error), "")

    def check(self) -> None:
        """Raise unless the store, if there is one, can be opened."""
        if self._launch.location.has_store:
            with self._opened(self._launch.location):
                pass

    def _admitted(self, name: str, given: Mapping[str, Any]) -> tuple[Tool, Arguments]:
        if wait := self._calls.take():
            raise PolicyViolation(
                f"The limit is {self._calls.most} calls a minute: wait {math.ceil(wait)} s.",
                rule="rate-limit",
            )
        tool = self._known.get(name)
        if tool is None:
            offered = ", ".join(it.name for it in self.tools)
            message = f"There is no tool {labels.name(name)}: use {offered}."
            raise PolicyViolation(message, rule="unknown-tool")
        if tool not in self.tools:
            message = "This server is read-only: tell the user what you would have saved."
            raise PolicyViolation(message, rule="read-only")
        check_sizes(given)
        return tool, tool.read(given)

    def _answer(self, tool: Tool, arguments: Arguments) -> Answer:
        launch, location = self._launch, self._launch.location
        absent = (
            ""
            if location.has_store
            else f"There is no store in {labels.name(str(location.root), 200)}"
        )
        if absent and tool.writes and not (location.checkout or launch.chosen):
            # A store in some stray folder would take the proposal where nobody will look.
            raise errors.StoreError(f"{absent}, which is no project: start the server with --root.")
        scratch = bool(absent) and not tool.writes
        with self._opened(replace(location, database=None) if scratch else location) as project:
            view = self._toolset.view(project, launch.agent, read_only=launch.read_only)
            answer: Answer = getattr(view, tool.name)(arguments)
        return answer.noting(f"{absent}: `provalume init` starts one.") if scratch else answer

    @contextmanager
    def _opened(self, location: ProjectLocation) -> Iterator[Project]:
        project = open_project(location, project_id=self._launch.label)
        waiting_records(project)
        with closing(project):
            yield project

    def _journal_refusal(self, tool: str, rule: str) -> None:
        if self._launch.location.has_store and not self._refusals.take():
            with suppress(Exception), self._opened(self._launch.location) as project:
                record_refusal(project, self._launch.agent, tool, rule)


def _has_extensions() -> bool:
    try:
        return bool(enabled())
    except errors.ValidationError:
        return True  # The server still starts, and each call that needs them names the fault.


def _safe(error: Exception) -> str:
    return shorten(one_line(redact(clean(errors.describe(error)))[0]), 600)
