"""The scanning that conversations do: a little before a briefing, and the rest between commands.

A briefing never waits for a backlog. While there is one, it follows only the evidence behind what
it would say, and leaves out what it could not follow.
"""

from contextlib import suppress
from enum import StrEnum
from itertools import chain, zip_longest

from provalume._project import Project
from provalume.briefing.briefing import Briefing, brief
from provalume.briefing.statements import listed_statements
from provalume.conversation.traces import SCAN_NOTE, Traces
from provalume.git.process import GitUnknown
from provalume.model.contents.fates import LastLanding
from provalume.model.contexts import Context
from provalume.model.memories import Memory
from provalume.model.payloads.facts import LineagePayload
from provalume.store.database import StoreLockedError
from provalume.track.changes import tested_on
from provalume.track.pace import Allowance, AllowanceSpent
from provalume.track.scan import NoTrunk, open_scanner
from provalume.track.scanner import Scanner
from provalume.track.watches import can_land

# One piece of each kind of work, whatever the size of the store.
OPENING = Allowance(1.0, patience=0, first_piece=25, takes_backlog=False)
FOR_BRIEFING = Allowance(0.75, first_piece=25)
BETWEEN_COMMANDS = Allowance(1.0, patience=0.1, first_piece=50, largest_piece=50)
# With less of a hook's time left, a piece would probably be cut short.
_LEAST_SECONDS = 0.5


class _Note(StrEnum):
    """What the last hook that scanned left for the next."""

    OPENED = "a briefing left a backlog"
    CARRIED_ON = "a piece of it was done"
    CUT_SHORT = "a piece of it was too large"


def opening_briefing(project: Project, traces: Traces, folder: str) -> Briefing | None:
    """The briefing after a short scan. None if the scan began an upgrade."""
    # Where nothing but briefings ever runs, they alone can work a backlog off.
    is_alone = traces.take(SCAN_NOTE) == _Note.OPENED
    with suppress(NoTrunk), open_scanner(project, OPENING._replace(takes_backlog=is_alone)) as scan:
        try:
            scan.run()
        except (GitUnknown, StoreLockedError):
            traces.keep(SCAN_NOTE, _Note.OPENED)
            return None if project.journal.is_upgrading else _followed(project, scan, folder)
    return brief(project, cwd=folder)


def carry_on(project: Project, traces: Traces) -> None:
    """Do a piece of the backlog. If the smallest fails, the rest waits for a briefing."""
    git = project.git()
    if git is None or git.seconds_left < _LEAST_SECONDS or project.journal.is_upgrading:
        return
    # Of the hooks that run at one time, only one gets the note.
    if not (note := traces.take(SCAN_NOTE)):
        return
    allowance = BETWEEN_COMMANDS._replace(seconds=min(BETWEEN_COMMANDS.seconds, git.seconds_left))
    if note == _Note.CUT_SHORT:
        allowance = allowance._replace(first_piece=1)
    try:
        with suppress(NoTrunk), open_scanner(project, allowance) as scan:
            scan.run()
    except (AllowanceSpent, StoreLockedError):
        traces.keep(SCAN_NOTE, _Note.CARRIED_ON)
    except GitUnknown:
        if note != _Note.CUT_SHORT:
            traces.keep(SCAN_NOTE, _Note.CUT_SHORT)


def _followed(project: Project, scan: Scanner, folder: str) -> Briefing:
    """A briefing in which nothing rests on evidence that the scan has yet to reach."""
    scan.allow(FOR_BRIEFING)
    store, asked, unknown = project.store, set[str](), set[str]()
    told: Briefing | None = None
    stated: list[Memory] = []
    listed_at, tip = -1, scan.trunk.tip
    while True:
        with store.reading():
            if listed_at != scan.findings.count:
                kinds = listed_statements(store).standing.values()
                stated = list(filter(None, chain(*zip_longest(*kinds))))
                listed_at = scan.findings.count
            fixes = [it.evidence[-1] for it in told.items if it.is_trap] if told else []
            ids = [*fixes, *(it.leader_id for it in stated if _may_have_moved(it, tip))]
            events = filter(None, (store.event(it) for it in dict.fromkeys(ids) if it not in asked))
            claims = [it for it in events if can_land(it) and tested_on(it)]
        asked.update(ids)
        missed = scan.follow_first(claims) if claims else set()
        if told and not missed and listed_at == scan.findings.count:
            return told
        # A fact that has landed may have replaced others.
        replaced = (LineagePayload.of(it).on_landing for it in claims if it.event_id in missed)
        unknown.update(missed, *replaced)
        withheld = unknown | {it.memory_id for it in stated if it.leader_id in unknown}
        told = brief(project, cwd=folder, withheld=withheld)


def _may_have_moved(statement: Memory, tip: str) -> bool:
    """Whether the integration branch may since have taken a statement's change in, or back."""
    recorded, landing = Context.of(statement), LastLanding.read(statement.landing)
    return (landing.commit_sha or recorded.base_commit or recorded.commit_sha) != tip
