"""One thing that an agent is told, and the one compact form in which all such things are told."""

from collections.abc import Sequence
from typing import NamedTuple

from provalume.frozen import dataclass
from provalume.memory import labels
from provalume.memory.events import Event
from provalume.memory.memories import Memory
from provalume.memory.runs import is_screened
from provalume.memory.terms import MemoryType, Source, TrustState, rung
from provalume.memory.values import Value
from provalume.memory.wording import counted
from provalume.text.cleaning import shorten

# Enough of an id for `explain` to find it among millions.
SHOWN_ID = 8
LONGEST_STATEMENT = 450

_HEADINGS = {
    MemoryType.SEMANTIC: "Fact",
    MemoryType.DECISION: "Decision",
    MemoryType.PROCEDURAL: "How-to",
    MemoryType.GOTCHA: "Lesson",
}


@dataclass(frozen=True)
class Item(Value):
    """`text` is stored text, and is always quoted. The other fields are our own words."""

    heading: str
    trust: str
    # What `explain` takes to show the evidence.
    memory_id: str
    text: str
    # In how many runs it was seen. 0 for what was stated.
    runs: int = 0
    note: str = ""
    # The ids of the passes that it reports, by which nothing is said twice.
    evidence: tuple[str, ...] = ()

    def block(self) -> str:
        label = [self.trust, self.runs and counted(self.runs, "run"), self.memory_id[:SHOWN_ID]]
        title = f"{self.heading} [{', '.join(map(str, filter(None, label)))}] {self.note}"
        return "\n".join([title.rstrip(), *labels.quoted(self.text)])


class Message(NamedTuple):
    """Text for a model, and the items in it. It is empty when there is nothing to say."""

    text: str = ""
    items: tuple[Item, ...] = ()


def render(items: Sequence[Item], budget: int) -> Message:
    """The banner, then each item that still fits in `budget` characters, in the order given."""
    text, shown = f"{labels.DIGEST_BANNER}\n", []
    for item in items:
        block = f"\n{item.block()}"
        if len(text) + len(block) <= budget:
            text += block
            shown.append(item)
    return Message(text, tuple(shown)) if shown else Message()


def statement_item(memory: Memory, longest: int = LONGEST_STATEMENT) -> Item:
    """A fact, a decision, a how-to or a lesson, in its author's words."""
    heading = _HEADINGS.get(memory.memory_type, "Note")
    # What rests on the operator's word alone must not read as if a run had shown it.
    trust = "vouched" if memory.vouched else labels.trust_label(memory)
    return Item(heading, trust, memory.memory_id, shorten(memory.text, longest))


def may_be_told(memory: Memory) -> bool:
    """Whether a memory may be put before a model that did not ask for it.

    An agent's word needs an approval other than a model's, and what came from outside needs a
    trusted key. The caller must still see that it applies here and is not flagged.
    """
    if rung(memory.trust_state) < 1 or memory.advisory or "capped" in memory.context:
        return False
    # Text that was imported as a statement is a stranger's word until someone vouches for it.
    stated = "occurrences" not in memory.content
    unproved = memory.trust_state is TrustState.OBSERVED and memory.awaits_approval
    return not (unproved or (stated and memory.source is Source.IMPORT and not memory.vouched))


def is_first_hand(event: Event) -> bool:
    """Whether this store saw a step, read it in its own transcripts, or trusts the key that did."""
    believed = event.source is not Source.AGENT and not event.capped and not is_screened(event)
    return believed and event.body is not None
