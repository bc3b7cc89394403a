"""The briefing as a page shows it: each item with the steps that it rests on."""

from collections.abc import Container, Iterator, Mapping, Sequence
from dataclasses import dataclass

from provalume._project import Project
from provalume.briefing.briefing import brief
from provalume.briefing.history import RunHistory, RunStep
from provalume.briefing.items import Item
from provalume.briefing.sentences import LONGEST_COMMAND, brief_error
from provalume.model import labels
from provalume.model.events import Event, journal_order
from provalume.store.tables import Store
from provalume.text.plain_text import clean, one_line, shorten

_ROOM_FOR_ALL = 1_000_000
_FAILURES_AT_EACH_END = 3


@dataclass(frozen=True)
class ShownStep:
    at_ms: int
    # `passed`, `failed` or `ran`.
    result: str
    trust: str
    run: str
    command: str
    error: str
    # The memory that it is part of. Empty if the page has none.
    id: str
    # How many failures are left out just before it.
    skipped: int


@dataclass(frozen=True)
class ShownItem:
    heading: str
    trust: str
    runs: int
    id: str
    text: str
    note: str
    # Whether the briefing's budget has room for it.
    fits: bool
    steps: Sequence[ShownStep]


@dataclass(frozen=True)
class ShownBriefing:
    items: Sequence[ShownItem]
    # How many items agents are told that rest on something which the page leaves out.
    left_out: int


def known_items(project: Project) -> dict[Item, bool]:
    """All that a conversation at the top of the checkout could be told, and whether each fits."""
    briefing = brief(project)
    known = brief(project, budget=_ROOM_FOR_ALL).items if briefing.left_out else briefing.items
    told = set(briefing.items)
    return {it: it in told for it in known}


def shown_briefing(
    store: Store, known: Mapping[Item, bool], held: Container[str], *, private: bool
) -> ShownBriefing:
    """The `known_items`, as far as the page may hold them.

    `held` has the ids of the page's memories. `private` lets in what rests on unshared events.
    """
    items, left_out = [], 0
    with store.reading():
        history = RunHistory(store)
        for item, fits in known.items():
            events = sorted(filter(None, map(store.event, item.evidence)), key=journal_order)
            if item.memory_id in held and (private or not any(it.private for it in events)):
                items.append(_shown(item, [*_steps(events, history, held)], fits=fits))
            else:
                left_out += fits
    return ShownBriefing(items, left_out)


def _shown(item: Item, steps: Sequence[ShownStep], *, fits: bool) -> ShownItem:
    text = clean(item.text)
    return ShownItem(
        item.heading, item.trust, item.runs, item.memory_id, text, item.note, fits, steps
    )


def _steps(
    events: Sequence[Event], history: RunHistory, held: Container[str]
) -> Iterator[ShownStep]:
    """Of many failures, the first and the last. A lone event is in its memory's timeline."""
    steps = [RunStep.of(it) for it in events] if len(events) > 1 else []
    failed = [it.event.event_id for it in steps if it.failed]
    repeats, skipped = set(failed[_FAILURES_AT_EACH_END:-_FAILURES_AT_EACH_END]), 0
    for step in steps:
        event = step.event
        if event.event_id in repeats:
            skipped += 1
            continue
        line, memory_id = " && ".join(it.text for it in step.parts), history.memory_id(step)
        yield ShownStep(
            at_ms=event.wall_ms,
            result="passed" if step.passed else "failed" if step.failed else "ran",
            trust=step.trust,
            run=labels.who(event.run_id, 40) if event.run_id else "",
            command=shorten(one_line(clean(line)), LONGEST_COMMAND),
            error=clean(brief_error(next(iter(step.errors.values()), ""))),
            id=memory_id if memory_id in held else "",
            skipped=skipped,
        )
        skipped = 0
