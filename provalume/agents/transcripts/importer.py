"""Recording the steps of many transcripts, oldest first, and each of them once."""

import heapq
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, closing, suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple

from provalume._project import Project, open_project
from provalume.agents.hooks.events import AfterEdit
from provalume.agents.transcripts import discovery
from provalume.agents.transcripts.lines import COMPRESSED
from provalume.agents.transcripts.tool_calls import ToolCall
from provalume.capture.context import already_recorded, envelope
from provalume.conversation import recorder
from provalume.conversation.exclusions import Exclusions
from provalume.errors import ValidationError
from provalume.model.enums import FAILURES, PASSES, EventType, Source
from provalume.model.events import Event
from provalume.model.index_keys import activity_key
from provalume.model.payloads.commands import CommandPayload
from provalume.model.values import Json, Value, iso_time, milliseconds

# A hook runs this long at most after its client has noted the time.
_HOOK_LAG_MS = 10_000
_CLOCK_SLACK_MS = 86_400_000


@dataclass(frozen=True)
class ImportReport(Value):
    dry_run: bool
    # This project's, and those that were passed over as another's.
    transcripts: int = 0
    other_projects: int = 0
    # What is new. A fix is a pass that answers a failure.
    events: int = 0
    failures: int = 0
    passes: int = 0
    fixes: int = 0
    # Tool calls that were left out.
    already_known: int = 0
    excluded: int = 0
    unreadable_lines: int = 0
    unreadable_files: tuple[str, ...] = ()


class _Dated(NamedTuple):
    wall_ms: int
    client: str
    step: ToolCall


def holds_transcripts(path: Path) -> bool:
    for candidate in discovery.candidates(path):
        with suppress(OSError):
            if candidate.name.endswith(COMPRESSED) or discovery.transcripts_in(candidate):
                return True
    return False


def import_from(
    project: Project, places: Sequence[Path], *, dry_run: bool, tick: Callable[[], None]
) -> ImportReport:
    """Record the tool calls in a project's transcripts.

    `tick` is called for each tool call. A dry run records into a scratch store.
    """
    with ExitStack() as stack:
        target = open_project(replace(project.location, database=None)) if dry_run else project
        if dry_run:
            stack.enter_context(closing(target.store))
        run = _Import(project, target)
        streams = [run.steps(it) for it in run.ours(places)]
        # A pass answers only what failed before it, whichever conversation that was in.
        for dated in heapq.merge(*streams, key=lambda it: it.wall_ms):
            run.take(dated)
            tick()
    return ImportReport(dry_run, unreadable_files=tuple(run.unreadable), **run.counts)


class _Import:
    def __init__(self, project: Project, target: Project) -> None:
        self._project = project
        self._worktrees = discovery.Worktrees(target)
        self._latest_ms = project.journal.clock() + _CLOCK_SLACK_MS
        self._hooked_since: dict[str, int | None] = {}
        self.counts: Counter[str] = Counter()
        self.unreadable: list[str] = []

    def ours(self, places: Iterable[Path]) -> Iterator[discovery.Transcript]:
        for path in dict.fromkeys(it for place in places for it in discovery.candidates(place)):
            try:
                found = discovery.transcripts_in(path)
            except OSError:
                self.unreadable.append(str(path))
                continue
            ours = [it for it in found if self._worktrees.around(it.started_in)]
            self.counts["transcripts"] += len(ours)
            self.counts["other_projects"] += len(found) - len(ours)
            yield from ours

    def steps(self, transcript: discovery.Transcript) -> Iterator[_Dated]:
        reader = transcript.reader
        try:
            for line in transcript.lines:
                self.counts["unreadable_lines"] += line is None
                for step in reader.read(line or {}):
                    if wall_ms := self._time_of(step.ended_at or (line or {}).get("timestamp")):
                        yield _Dated(wall_ms, reader.client, step)
                    else:
                        self.counts["unreadable_lines"] += 1
        except OSError:
            self.unreadable.append(str(transcript.path))

    def take(self, dated: _Dated) -> None:
        try:
            events = self._record(dated)
        except ValidationError:
            self.counts["unreadable_lines"] += 1
            return
        self.counts["events"] += len(events)
        for event in events:
            self.counts["failures"] += event.event_type in FAILURES
            self.counts["passes"] += event.event_type in PASSES
            self.counts["fixes"] += bool(CommandPayload.of(event).fixes)

    def _record(self, dated: _Dated) -> list[Event]:
        moment, setting = dated.step.moment, dated.step.setting
        cwd = setting.cwd if isinstance(moment, AfterEdit) else moment.cwd
        if (view := self._worktrees.around(cwd)) is None:
            return []
        fields = _fields(dated)
        if self._is_known(view, fields) or self._was_hooked(setting.session, dated.wall_ms):
            self.counts["already_known"] += 1
            return []
        if isinstance(moment, AfterEdit):
            return recorder.edits(view, moment.paths, cwd, fields)
        if Exclusions(view).command(moment.command, cwd):
            self.counts["excluded"] += 1
            return []
        return recorder.result(view, recorder.CommandResult(*moment), fields)

    def _is_known(self, view: Project, fields: Json) -> bool:
        pending = envelope(view, EventType.COMMAND_NOTED, Source.IMPORT, fields)
        for project in (self._project, view):
            with project.store.reading():
                if already_recorded(project, pending):
                    return True
        return False

    def _was_hooked(self, session: str, wall_ms: int) -> bool:
        """Once hooks have heard a conversation, what they left out, as in a pause, stays out."""
        if session not in self._hooked_since:
            store = self._project.store
            with store.reading():
                done = store.linked(activity_key(self._project.label(session)))
                first = next((it for it in done if it.source is Source.ADAPTER), None)
            self._hooked_since[session] = first.wall_ms - _HOOK_LAG_MS if first else None
        since = self._hooked_since[session]
        return since is not None and wall_ms >= since

    def _time_of(self, written: object) -> int | None:
        with suppress(ValidationError, OverflowError):
            if (wall_ms := milliseconds(written)) < self._latest_ms:
                return wall_ms
        return None


def _fields(dated: _Dated) -> Json:
    (_, call, setting, _), when = dated.step, iso_time(dated.wall_ms)
    return recorder.speaker(dated.client, Source.IMPORT, setting.session, setting.model) | {
        "branch": setting.branch,
        "recorded_at": when,
        "occurred_at": when,
        "event_id": recorder.identity(call, setting.session, when),
    }
