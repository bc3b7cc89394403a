"""One memory as the report shows it: its label, marks, text and fields."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from provalume.model import labels
from provalume.model.contents.statements import ProposalContent, StatementContent
from provalume.model.contexts import Context
from provalume.model.enums import MemoryType, Source
from provalume.model.memories import Memory, runs_of
from provalume.model.values import canonical
from provalume.overview import failures
from provalume.overview.lineage import Lineage, MemoryRelation
from provalume.overview.timeline import Timeline
from provalume.recall.results import RecallResult
from provalume.text.plain_text import clean
from provalume.track.citations import citations_of, describe
from provalume.track.viewpoint import Viewpoint

_TRUTH = "current truth"
# Any other word or mark is a reason for caution.
_HARMLESS = {_TRUTH, "vouched", "private"}


@dataclass(frozen=True)
class OverviewEntry:
    id: str
    kind: MemoryType
    # Recall's own label, with a sentence for each of its flags. It lacks `current truth` where
    # the page shows any other reason for caution.
    label: str
    notes: Sequence[str]
    # What else a reader may narrow to, such as `imported` or `open`.
    marks: Sequence[str]
    text: str
    # The end of a gotcha's text, which says what later worked.
    outcome: str
    origin: str
    scope: str
    tags: Sequence[str]
    # Its subject, citations, check and metadata, by name.
    fields: dict[str, str]
    first_ms: int
    last_ms: int
    runs: int
    timeline: Timeline
    relations: Sequence[MemoryRelation]
    # The id that it had as a private draft.
    former_ids: Sequence[str]


def marks_of(memory: Memory, viewpoint: Viewpoint, *, waiting: bool) -> Iterator[str]:
    """What the page says of a memory beyond recall's label."""
    capped = Context.of(memory).capped
    if capped != "untrusted" and (capped or memory.source is Source.IMPORT):
        yield "imported"
    if memory.private:
        yield "private"
    if memory.poisoning_matches:
        yield "instruction-like"
    if failures.is_failure(memory):
        yield from failures.state_of(memory, viewpoint)
        if runs_of(memory) > 1:
            yield "recurring"
    if waiting:
        yield "waiting"


def entry_of(
    memory: Memory,
    result: RecallResult,
    marks: Sequence[str],
    timeline: Timeline,
    lineage: Lineage,
    queued: Sequence[MemoryRelation],
) -> OverviewEntry:
    """`queued` holds what a waiting draft would contradict, and what it resembles."""
    state, *words = result.trust_label.split(", ")
    if not _HARMLESS.issuperset([*words, *marks]):
        words = [it for it in words if it != _TRUTH]
    rivals = [MemoryRelation("contradicts", it) for it in result.contradicts]
    story, outcome = failures.split_text(memory)
    return OverviewEntry(
        id=memory.memory_id,
        kind=memory.memory_type,
        label=", ".join([state, *words]),
        notes=result.explanation.warnings,
        marks=marks,
        text=clean(story),
        outcome=clean(outcome),
        origin=result.provenance_summary,
        scope=labels.name(memory.scope_path, 200),
        tags=[labels.name(tag, 100) for tag in memory.tags],
        fields=_fields(memory),
        first_ms=memory.first_ms,
        last_ms=memory.last_ms,
        runs=runs_of(memory),
        timeline=timeline,
        relations=[*rivals, *lineage.of(memory), *queued],
        former_ids=lineage.former_ids(memory),
    )


def _fields(memory: Memory) -> dict[str, str]:
    said, proposed = StatementContent.of(memory), ProposalContent.of(memory).details
    fields = {
        "Subject": said.subject,
        "Cites": "\n".join(map(describe, citations_of(memory))),
        "Check": said.check_command,
        "Details": "\n".join(canonical(it) for it in (proposed, memory.extra) if it),
    }
    return {name: clean(value) for name, value in fields.items() if value}
