"""`erase`: remove events' text for good, and leave a tombstone that says who did and why."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

from provalume._project import Project
from provalume.errors import PolicyViolation, TrustError, UnknownId, ValidationError
from provalume.git.process import if_known
from provalume.git.refs import USUAL_TRUNKS
from provalume.journal.admission import strings
from provalume.journal.memory_cases import cases_of
from provalume.journal.memory_lookup import full_id, with_copies
from provalume.journal.progress import Progress, no_progress
from provalume.model.enums import Source
from provalume.model.erasure import INDELIBLE, team_would_erase
from provalume.model.events import Event, journal_order
from provalume.model.values import Json, Value
from provalume.store import segments
from provalume.sync import keys
from provalume.sync.scrubber import scrub, taking_turns
from provalume.sync.sync import follow_policy
from provalume.sync.tombstones import local_notes_on, write_tombstones
from provalume.text.plain_text import clean

SHORTEST_MATCH = 4


@dataclass(frozen=True)
class Erasure(Value):
    event_ids: tuple[str, ...]
    tombstone_ids: tuple[str, ...]
    # Whether the team's ledger may hold any of it, until the next sync.
    needs_sync: bool
    notes: tuple[str, ...]


@dataclass(frozen=True)
class ErasureRequest:
    # The id of a memory or an event, or else a text to look for.
    named: str | None = None
    matching: str | None = None
    actor: str = ""
    reason: str = ""


class Found(NamedTuple):
    """The events that an erasure would take, by where the text stands in them."""

    in_text: list[Event]
    # Those that hold it only in their context, such as a branch's name, with the field's name.
    in_metadata: list[tuple[Event, str]]

    @property
    def events(self) -> list[Event]:
        return sorted([*self.in_text, *(it for it, _ in self.in_metadata)], key=journal_order)


def _events_named(project: Project, typed: str) -> list[Event]:
    """A memory's events, or one event, with the local notes that were made of them."""
    store = project.store
    with store.reading():
        identity = full_id(store, typed)
        if identity is None:
            raise UnknownId(f"Nothing has the id {str(typed)[:70]!r}: see `provalume events`.")
        memory, event = store.memory(identity), store.event(identity)
        found = (
            [case.claim for case in cases_of(store, memory)] if memory else [event] if event else []
        )
        if any(it.event_type in INDELIBLE for it in found):
            raise ValidationError("That event holds only keys and settings, and cannot be erased.")
        found = with_copies(store, found)
        return _erasable([*found, *local_notes_on(store, {it.event_id for it in found})])


def _events_matching(project: Project, wanted: str, progress: Progress) -> Found:
    """Every event that holds a text, in any case."""
    needle = clean(wanted).strip().casefold()
    if len(needle) < SHORTEST_MATCH:
        raise ValidationError(f"Give at least {SHORTEST_MATCH} characters to look for.")
    found = Found([], [])
    with project.store.reading():
        for _, event in project.store.all_events():
            progress()
            if not _erasable([event]):
                continue
            if _field_holding(event.payload, needle):
                found.in_text.append(event)
            elif field := _field_holding(event.context, needle):
                found.in_metadata.append((event, field))
    return found


def _field_holding(fields: Json, needle: str) -> str:
    """The name of the first field that holds a text, or ""."""
    for field, value in fields.items():
        for said, name in strings({field: value}):
            # A key is the format's own word, unless it could not be one.
            if (name or not re.fullmatch(r"[a-z_]+", said)) and needle in said.casefold():
                return field or "?"
    return ""


def _refuse_integration_branch(project: Project, wanted: str) -> None:
    """Nearly every event names that branch, so nobody means this who has not seen the list."""
    trunk = if_known(project.trunk(project.git()))
    chosen = (trunk and trunk.name) or project.chosen_trunk()
    needle = clean(wanted).strip().casefold()
    for name in [chosen] if chosen else USUAL_TRUNKS:
        if len(needle) >= SHORTEST_MATCH and needle in name.casefold():
            raise PolicyViolation(
                f"That text matches the integration branch, {name}, and so all that was recorded"
                " on it: give a longer text, or run `provalume erase` without --yes.",
                rule="matches-integration-branch",
            )


def _erasable(events: list[Event]) -> list[Event]:
    kept = {it for it in events if it.body is not None and it.event_type not in INDELIBLE}
    return sorted(kept, key=journal_order)


def erase(
    project: Project,
    request: ErasureRequest,
    confirm: Callable[[Found], None] | None = None,
    progress: Progress = no_progress,
) -> Erasure:
    """Write tombstones for the events asked for, blank their bodies and scrub the store's files.

    `confirm` is shown the events first, and raises to stop. Without it, a text that matches the
    integration branch's name is refused. A request for no events only scrubs.
    """
    if request.matching is not None and confirm is None:
        _refuse_integration_branch(project, request.matching)
    with project.journal.writing():
        pass  # This takes in the records that wait, so that the search finds them.
    if request.matching is not None:
        found = _events_matching(project, request.matching, progress)
    else:
        found = Found([] if request.named is None else _events_named(project, request.named), [])
    if (events := found.events) and confirm:
        confirm(found)
    actor, reason = request.actor, request.reason
    # The tombstone must not repeat the text that is erased.
    if hide := clean(request.matching or "").strip():
        actor, reason = (re.sub(f"(?i){re.escape(hide)}", "[erased]", it) for it in (actor, reason))
    with taking_turns(project):
        _check_right(project, events)
        with project.journal.writing():
            tombstones = write_tombstones(project.journal, events, Source.HUMAN, actor, reason)
            shared = any(not it.private for it in events) and bool(
                segments.held_segments(project.store)
            )
        notes = [*scrub(project), *_unsearched(project, request)]
    return Erasure(tuple(it.event_id for it in events), tuple(tombstones), shared, tuple(notes))


def _unsearched(project: Project, request: ErasureRequest) -> list[str]:
    backlog = project.journal.backlog
    return [
        f"Records wait in {folder}, and cannot be taken in from here: they may hold the text."
        for folder in (backlog.out_of_reach() if backlog and request.matching else ())
    ]


def _check_right(project: Project, events: list[Event]) -> None:
    with project.store.reading():
        if all(team_would_erase(project.store.policy(), it) for it in events):
            return
    follow_policy(project)
    keys.signing_key(project)
    with project.store.reading():
        theirs = [it for it in events if not team_would_erase(project.store.policy(), it)]
    if theirs:
        raise TrustError(
            f"Event {theirs[0].event_id[:12]} is another writer's, and erasing it takes a trusted"
            " key: ask its writer, or run `provalume enrol`. Nothing was erased.",
            rule="needs-trusted-key",
        )
