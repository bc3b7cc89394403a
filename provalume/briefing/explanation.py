"""Explaining a memory together with the set-up or the trap that a briefing tells under its id."""

from collections.abc import Iterator
from dataclasses import replace

from provalume._project import Project
from provalume.briefing.briefing import derived_items
from provalume.briefing.history import RunStep
from provalume.briefing.items import Item
from provalume.model import labels
from provalume.model.events import journal_order
from provalume.recall import provenance
from provalume.store.tables import Store
from provalume.text.plain_text import one_line, shorten

_LONGEST_COMMAND = 200


def explain(project: Project, typed: str) -> provenance.Provenance | None:
    found = provenance.explain(project, typed)
    if found is None or not found.verifications:
        return found
    with project.store.reading():
        # A usual command rests on its memory's own passes, which the story has told.
        items = [it for it in derived_items(project) if it.memory_id == found.memory_id]
        told = ["\n".join(_lines(project.store, it)) for it in items if it.evidence[1:]]
    return replace(found, story="\n\n".join([found.story, *told]))


def _lines(store: Store, item: Item) -> Iterator[str]:
    yield f"Briefings tell it as a {item.heading.lower()}, from these steps"
    for event in sorted(filter(None, map(store.event, item.evidence)), key=journal_order):
        step = RunStep.of(event)
        result = "passed" if step.passed else "failed" if step.failed else "ran"
        run = f" in run {labels.who(event.run_id, 40)}" if event.run_id else ""
        when = event.recorded_at[:16].replace("T", " ")
        yield f"  {event.event_id[:12]}  {when}  {result}{run}"
        command = shorten(one_line(" && ".join(it.text for it in step.parts)), _LONGEST_COMMAND)
        yield from (f"  {'':<12}  {line}" for line in labels.quoted(command))
