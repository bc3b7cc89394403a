"""The one behaviour behind every client's hooks: record what happens, and speak when it helps."""

from contextlib import suppress
from pathlib import Path

from blake3 import blake3

from provalume.agents.exclusions import Exclusions
from provalume.agents.moments import About, Client, Edited, Moment, Opening, Ran
from provalume.agents.traces import Traces
from provalume.capture.observe import observe, observe_edits
from provalume.errors import ValidationError
from provalume.memory.events import Event, text
from provalume.memory.terms import FAILURES, Source
from provalume.memory.values import Json
from provalume.preflight.audience import Audience
from provalume.preflight.unasked import fix_after, warning_before
from provalume.project import Project
from provalume.text.cleaning import clip

# Reading more output than this would not fit in a hook's deadline.
LONGEST_OUTPUT = 300_000
MOST_EDITED = 50
SCAN_SECONDS = 1.0


class Conversation:
    def __init__(self, project: Project, client: Client, payload: Json, traces: Traces) -> None:
        self._project, self._client, self._traces = project, client, traces
        self._session, self._call = text(payload, "session_id"), text(payload, "tool_use_id")
        self._cwd = text(payload, "cwd")
        self._exclusions = Exclusions(project)
        self._fields: Json = {
            "source": Source.ADAPTER,
            "run_id": self._session,
            "agent_profile": client.name,
            "adapter": client.name,
            "model": text(payload, "model"),
        }
        self._audience = Audience(project, self._fields, text(payload, "agent_id"))

    def respond(self, moment: Moment, *, hold: bool) -> str:
        """What to tell the model, which is mostly nothing."""
        if isinstance(moment, Opening):
            return self._opening(resumed=moment.resumed)
        if isinstance(moment, About | Ran) and self._exclusions.command(moment.command, moment.cwd):
            return ""
        if isinstance(moment, About):
            return self._before(moment, hold=hold)
        said = self._after(moment) if isinstance(moment, Ran) else ""
        if isinstance(moment, Edited):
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

    def _before(self, about: About, *, hold: bool) -> str:
        notice = warning_before(self._project, self._audience, about.command, about.cwd)
        return self._audience.warn(notice, about.command, hold=hold) if notice else ""

    def _after(self, ran: Ran) -> str:
        project, audience = self._project, self._audience
        foreseen = None
        if not self._client.hears_before and ran.exit_code:
            foreseen = warning_before(project, audience, ran.command, ran.cwd, late=True)
        pending = audience.pending_warning()
        fields = self._fields | {"event_id": self._identity(ran)}
        output = clip(ran.output, LONGEST_OUTPUT)
        events = observe(project, ran.command, ran.exit_code, output, cwd=ran.cwd, fields=fields)
        self._note(events)
        audience.settle(pending, ran.command, events)
        failures = [event for event in events if event.event_type in FAILURES]
        if notice := failures and fix_after(project.at(ran.cwd), audience, failures[-1]):
            return audience.offer(notice)
        return audience.warn(foreseen, ran.command, late=True) if foreseen and failures else ""

    def _identity(self, ran: Ran) -> str | None:
        """A hook that is wired twice must not count twice, and some models reuse call ids."""
        said = repr((self._session, self._call, ran.command, ran.exit_code, ran.output))
        return blake3(said.encode(errors="replace")).hexdigest(12) if self._call else None

    def _edited(self, edited: Edited) -> None:
        project = self._project
        paths = [str(Path(self._cwd, path)) for path in edited.paths[:MOST_EDITED] if path]
        inside = [it for it in paths if not Path(project.at(it).directory(it)).is_absolute()]
        if inside or not paths:
            # An excluded file goes unnamed, but a pass after it must not be called flaky.
            named = [path for path in inside if not self._exclusions.path(path)]
            pending = self._audience.pending_warning()
            events = [observe_edits(project, named, self._fields)]
            self._note(events)
            self._audience.settle(pending, "", events)

    def _note(self, events: list[Event]) -> None:
        if events:
            self._traces.captured(self._client.name)
