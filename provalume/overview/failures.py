"""How each failure stands now, and over time how many were new, came again or stood open."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from itertools import accumulate
from typing import NamedTuple

from provalume.model.content import content_after_fix
from provalume.model.contents.gotchas import GotchaContent
from provalume.model.enums import FIXES, Applicability, TrustState
from provalume.model.fixes import FixKind
from provalume.model.memories import Memory
from provalume.model.records import stored_fields
from provalume.model.rules import Case
from provalume.model.sentences import sentence
from provalume.model.witnesses import can_answer
from provalume.track.viewpoint import Viewpoint

_HOUR_MS = 3_600_000
_PERIODS_MS = (_HOUR_MS, 24 * _HOUR_MS, 7 * 24 * _HOUR_MS)
_FEWEST_PERIODS, _MOST_PERIODS = 14, 52
# The epoch fell on a Thursday, and weeks start on a Monday.
_A_MONDAY_MS = 4 * 24 * _HOUR_MS
# A pass that nothing explains closes a failure, and is no fix.
_UNEXPLAINED = {FixKind.FLAKY: "flaky", FixKind.UNKNOWN: "passed later"}


class FailureHistory(NamedTuple):
    """One gotcha's wall times: each failure, and each time that it opened (1) or closed (-1)."""

    failed: list[int]
    turns: list[tuple[int, int]]


class Trend(NamedTuple):
    """A count for each period. `open` is as the period ended."""

    start_ms: int
    period_ms: int
    first: list[int]
    again: list[int]
    open: list[int]


def is_failure(memory: Memory) -> bool:
    """A command that was seen to fail. An agent's word is not one, nor is what was withdrawn."""
    seen = memory.is_current and memory.trust_state is not TrustState.QUARANTINED
    return seen and bool(GotchaContent.of(memory).failure_signature)


def state_of(failure: Memory, viewpoint: Viewpoint) -> list[str]:
    """Words for how it stands here. None for a fix that was undone, which recall's label says."""
    content = GotchaContent.of(failure)
    if content.stands:
        return ["open", *(["worked around"] * content.worked_around)]
    fixes = content.fixes
    reach = [viewpoint.of_fix(it) for it in fixes]
    if Applicability.HISTORICAL in reach:
        return []
    if reach[0] is Applicability.CROSS_SCOPE:
        return ["passed elsewhere"]
    return [_UNEXPLAINED.get(fixes[0].kind, "fixed")]


def split_text(memory: Memory) -> tuple[str, str]:
    """A memory's text up to what later worked, and the rest."""
    if not GotchaContent.of(memory).fixes:
        return memory.text, ""
    unfixed = stored_fields(GotchaContent, resolution=None, workaround=None, reopened=False)
    story = sentence(memory.memory_type, memory.content | unfixed)
    return story, memory.text.removeprefix(story).lstrip()


def history_of(memory: Memory, cases: Sequence[Case]) -> FailureHistory:
    return FailureHistory([case.claim.wall_ms for case in cases], list(_turns(memory, cases)))


def _turns(memory: Memory, cases: Sequence[Case]) -> Iterator[tuple[int, int]]:
    # Teammates' clocks disagree, and nothing may close before it has opened.
    is_open, latest = False, 0
    for case in cases:
        if not is_open:
            is_open, latest = True, max(latest, case.claim.wall_ms)
            yield latest, 1
        for later in case.verdicts:
            answers = later.event_type in FIXES and can_answer(later, memory.source)
            if (
                is_open
                and answers
                and not GotchaContent.read(content_after_fix({}, case.claim.event_id, later)).stands
            ):
                is_open, latest = False, max(latest, later.wall_ms)
                yield latest, -1


def trend_of(histories: Mapping[str, FailureHistory], now_ms: int) -> Trend:
    """By the hour, the day or the week, for at most a year up to now."""
    earliest = min((min(it.failed) for it in histories.values()), default=now_ms)
    fitting = (it for it in _PERIODS_MS if (now_ms - earliest) // it + 2 <= _MOST_PERIODS)
    period = next(fitting, _PERIODS_MS[-1])
    last = now_ms - (now_ms - _A_MONDAY_MS) % period
    count = min(max(1 - (earliest - last) // period, _FEWEST_PERIODS), _MOST_PERIODS)
    start = last - (count - 1) * period
    first, again, turns = Counter[int](), Counter[int](), Counter[int]()
    for history in histories.values():
        periods = [min((it - start) // period, count - 1) for it in history.failed]
        first.update(periods[:1])
        again.update(periods[1:])
        for at, turn in history.turns:
            turns[min(max((at - start) // period, 0), count - 1)] += turn
    new, repeated, turned = ([it[n] for n in range(count)] for it in (first, again, turns))
    return Trend(start, period, new, repeated, list(accumulate(turned)))
