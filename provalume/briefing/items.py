"""One thing that an agent is told, and the one compact form in which all such things are told."""

from collections.abc import Callable, Sequence

from provalume._dataclass import dataclass
from provalume._named_tuple import NamedTuple
from provalume.journal.memory_lookup import signer_of
from provalume.model import labels
from provalume.model.contexts import is_capped
from provalume.model.enums import MemoryType, Source, TrustState, rung
from provalume.model.memories import Memory, is_made_of_runs
from provalume.model.sentences import counted
from provalume.model.values import Value
from provalume.store.tables import Store
from provalume.text.plain_text import one_line, shorten

# Enough of an id for `explain` to find it among millions.
SHOWN_ID = 8
LONGEST_STATEMENT = 450
TRAP = "Trap"

_HEADINGS = {
    MemoryType.SEMANTIC: "Fact",
    MemoryType.DECISION: "Decision",
    MemoryType.PROCEDURAL: "How-to",
    MemoryType.GOTCHA: "Lesson",
}


@dataclass(frozen=True)
class Item(Value):
    """One thing that an agent is told.

    `text` is stored text, and is always quoted. The other fields are our own words.
    """

    heading: str
    trust: str
    # What `explain` takes to show the evidence.
    memory_id: str
    text: str
    # In how many runs it was seen. 0 for what was stated.
    runs: int = 0
    note: str = ""
    # The ids of the events that it rests on. A trap's start with a failure and end with its fix.
    evidence: tuple[str, ...] = ()

    @property
    def is_trap(self) -> bool:
        return self.heading == TRAP

    def block(self, short_id: "ShortId | None" = None) -> str:
        return _block([self], short_id or _cut)


class Message(NamedTuple):
    """Text for a model, and the items in it. It is empty when there is nothing to say."""

    text: str = ""
    items: tuple[Item, ...] = ()


ShortId = Callable[[str], str]


def render(items: Sequence[Item], budget: int) -> Message:
    """The banner, then each item that still fits in `budget` characters, in the order given."""
    shown: list[Item] = []
    for item in items:
        if len(text_of([*shown, item])) <= budget:
            shown.append(item)
    return Message(text_of(shown), tuple(shown)) if shown else Message()


def text_of(items: Sequence[Item], short_id: ShortId | None = None) -> str:
    """The banner and all of the items. One-line items of a kind share a label, to keep it short."""
    groups: list[list[Item]] = []
    for item in items:
        group = next((it for it in groups if _share_a_label(it[0], item)), None)
        groups.append([item]) if group is None else group.append(item)
    blocks = (_block(group, short_id or _cut) for group in groups)
    return "\n".join([labels.DIGEST_BANNER, "", *blocks])


def _share_a_label(first: Item, item: Item) -> bool:
    plain = all(not it.note and "\n" not in it.text for it in (first, item))
    # What runs have shown is verified or observed, and the lower of the two does for both.
    alike = first.trust == item.trust or bool(first.runs and item.runs)
    return plain and first.heading == item.heading and alike


def _block(items: Sequence[Item], short_id: ShortId) -> str:
    """The ids stand in the order of the lines."""
    first, counts = items[0], sorted(it.runs for it in items)
    runs = counted(counts[-1], "run") if counts[-1] else ""
    runs = runs if counts[0] == counts[-1] else f"{counts[0]:,} to {runs}"
    trust = first.trust if all(it.trust == first.trust for it in items) else TrustState.OBSERVED
    label = [trust, runs, " ".join(short_id(it.memory_id) for it in items)]
    heading = first.heading + "s" * (len(items) > 1)
    title = f"{heading} [{', '.join(filter(None, label))}] {first.note}".rstrip()
    return "\n".join([title, *(line for it in items for line in labels.quoted(it.text))])


def _cut(memory_id: str) -> str:
    return memory_id[:SHOWN_ID]


def statement_item(store: Store, memory: Memory, longest: int = LONGEST_STATEMENT) -> Item:
    """A fact, a decision, a how-to or a lesson, in its author's words."""
    heading = _HEADINGS.get(memory.memory_type, "Note")
    # What rests on the operator's word alone must not read as if a run had shown it.
    trust = "vouched" if memory.vouched else labels.trust_label(memory)
    trust = ", ".join(filter(None, [trust, labels.signed(signer_of(store, memory))]))
    return Item(heading, trust, memory.memory_id, shorten(one_line(memory.text), longest))


def may_be_told(memory: Memory) -> bool:
    """Whether a memory may be put before a model that did not ask for it.

    An agent's word needs an approval other than a model's, and what came from outside needs a
    trusted key. The caller must still see that it applies here and is not flagged.
    """
    if rung(memory.trust_state) < 1 or memory.advisory or is_capped(memory):
        return False
    # Text that was imported as a statement is a stranger's word until someone vouches for it.
    stated = not is_made_of_runs(memory)
    unproved = memory.trust_state is TrustState.OBSERVED and memory.awaits_approval
    return not (unproved or (stated and memory.source is Source.IMPORT and not memory.vouched))
