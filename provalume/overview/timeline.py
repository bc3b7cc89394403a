"""A memory's evidence in brief: of a bounded size, however many events there are."""

from collections.abc import Callable
from itertools import pairwise
from typing import NamedTuple

from provalume.model import labels
from provalume.model.aggregates import WITHDRAWALS, plain_kind
from provalume.model.enums import FAILURES, PASSES, EventType, Source, TrustState
from provalume.model.events import Event, journal_order
from provalume.model.fold import leading_case
from provalume.model.memories import Memory
from provalume.model.rule_messages import unmet_rule
from provalume.model.rules import Case
from provalume.model.witnesses import is_read_from_output
from provalume.recall.narrative import describe_event, note_of
from provalume.recall.provenance import transitions_of
from provalume.text.plain_text import clean, shorten

_FIRST_SHOWN, _LAST_SHOWN, _REFUSALS_SHOWN = 3, 6, 3
_LONGEST_NOTE = 1000
_ONLY_ITS_CODE = "the code that it was recorded on"
_SETBACKS = frozenset(
    {*FAILURES, *WITHDRAWALS, EventType.CHECK_FAILED, EventType.INTEGRATION_REVERTED}
    - {EventType.FACT_CHANGED}
)
_SUCCESSES = frozenset({*PASSES, EventType.CHECK_PASSED, EventType.INTEGRATION_LANDED})


class Moment(NamedTuple):
    event: str
    at_ms: int
    said: str
    # `good`, `bad` or empty.
    tone: str
    # The reason that came with it, in its writer's words.
    note: str
    # The rule under which it did not count.
    refused: str
    # How many events are left out just before it.
    skipped: int


class TimelineEntry(NamedTuple):
    state: str
    rule: str
    event: str


class Timeline(NamedTuple):
    moments: list[Moment]
    steps: list[TimelineEntry]
    # The rule that keeps the memory from its next rung.
    lacks: str


def timeline_of(
    memory: Memory,
    cases: list[Case],
    *,
    private: bool,
    count_later: Callable[[Event], int] | None = None,
) -> Timeline:
    """The first and last events, and those behind each step. `private` lets in unshared ones.

    If `cases` is only a sample, `count_later` tells how many of the memory's events follow one.
    """
    leading = cases[0] if len(cases) == 1 else leading_case(cases)
    every = {it for case in cases for it in (case.claim, *case.verdicts)}
    events = sorted((it for it in every if private or not it.private), key=journal_order)
    steps, refused = [], {}
    for it in transitions_of(memory, cases, leading):
        if it.allowed:
            steps.append(TimelineEntry(it.to_state, it.policy_rule, it.evidence_event_ids[-1][:12]))
        else:
            refused[it.evidence_event_ids[-1][:12]] = labels.name(it.policy_rule)
    cited = {*(step.event for step in steps), *list(refused)[-_REFUSALS_SHOWN:]}
    lifted = any(step.state == TrustState.INTEGRATED for step in steps)
    moments, skipped = [], 0
    unread = _unread_before(every, count_later) if count_later else {}
    for index, event in enumerate(events):
        skipped += unread.get(event, 0)
        near_end = index < _FIRST_SHOWN or index >= len(events) - _LAST_SHOWN
        if near_end or event.event_id[:12] in cited:
            moment = _moment(event, refused.get(event.event_id[:12], ""), skipped)
            if plain_kind(event) == EventType.INTEGRATION_LANDED and not lifted:
                # Git can say that code landed. It cannot say that a claim made beside it is true.
                moment = moment._replace(said=f"{_ONLY_ITS_CODE} {moment.said}", tone="")
            moments.append(moment)
            skipped = 0
        else:
            skipped += 1
    return Timeline(moments, steps, unmet_rule(leading) or "")


def _unread_before(read: set[Event], count_later: Callable[[Event], int]) -> dict[Event, int]:
    later = [(it, count_later(it)) for it in sorted(read, key=journal_order)]
    return {event: max(0, before - own - 1) for (_, before), (event, own) in pairwise(later)}


def _moment(event: Event, refused: str, skipped: int) -> Moment:
    note = shorten(clean(note_of(event)), _LONGEST_NOTE)
    tone = "" if refused else _tone(event)
    return Moment(
        event.event_id[:12], event.wall_ms, describe_event(event), tone, note, refused, skipped
    )


def _tone(event: Event) -> str:
    kind = plain_kind(event)
    witnessed = event.source not in (Source.AGENT, Source.IMPORT)
    if kind in _SUCCESSES and witnessed and not is_read_from_output(event):
        return "good"
    return "bad" if kind in _SETBACKS else ""
