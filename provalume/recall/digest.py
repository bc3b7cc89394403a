"""A digest: recall's results as text for a prompt. Banner first, labelled, never over budget."""

from collections.abc import Sequence

from provalume._dataclass import dataclass, replace
from provalume.errors import BudgetExceeded
from provalume.model.enums import MemoryType
from provalume.model.labels import DIGEST_BANNER, quoted
from provalume.model.values import Value
from provalume.recall.results import RecallResult
from provalume.text.plain_text import one_line, shorten

DEFAULT_BUDGET = 4_000
CHARS_PER_TOKEN = 4
LONGEST_ITEM = 700
LONGEST_EXTRACT = 2 * LONGEST_ITEM
# Less than this of an item would mislead more than it tells.
_SHORTEST_ITEM = 120
SHORTENED = "shortened to some of its sentences; `explain` has them all"


@dataclass(frozen=True)
class DigestItem(Value):
    memory_id: str
    memory_type: MemoryType
    text: str
    trust_label: str
    provenance: str
    reasons: tuple[str, ...]
    warnings: tuple[str, ...]
    chars: int


@dataclass(frozen=True)
class Digest(Value):
    banner: str
    items: tuple[DigestItem, ...]
    text: str
    char_budget: int
    omitted_count: int
    suppressed_duplicates: int

    _derived = ("chars_used", "warnings", "provenance_refs", "explanations")

    @property
    def chars_used(self) -> int:
        return len(self.text)

    @property
    def within_budget(self) -> bool:
        return self.chars_used <= self.char_budget

    @property
    def warnings(self) -> tuple[str, ...]:
        return tuple(f"{it.memory_id[:12]}: {note}" for it in self.items for note in it.warnings)

    @property
    def provenance_refs(self) -> tuple[str, ...]:
        return tuple(item.memory_id for item in self.items)

    @property
    def explanations(self) -> dict[str, tuple[str, ...]]:
        return {item.memory_id: item.reasons for item in self.items}


def compose(results: Sequence[RecallResult], budget: int, include_reasons: bool) -> Digest:
    if budget < len(DIGEST_BANNER):
        raise BudgetExceeded(
            f"A digest needs {len(DIGEST_BANNER)} characters for its banner: raise the budget."
        )
    distinct: dict[tuple[str, str], RecallResult] = {}
    for result in results:
        distinct.setdefault((result.memory_type, one_line(result.text)), result)
    text = DIGEST_BANNER
    items: list[DigestItem] = []
    for result in distinct.values():
        body = result.extract or shorten(result.text, LONGEST_ITEM)
        block = _block(result, body, include_reasons)
        excess = len(text) + len(block) - budget
        if excess > 0 and not items and result.extract:
            # An extract promises that no negation is missing, so it is never cut in its turn.
            result = replace(result, extract="")
            body = shorten(result.text, LONGEST_ITEM)
            block = _block(result, body, include_reasons)
            excess = len(text) + len(block) - budget
        if excess > 0 and not items and len(body) - excess >= _SHORTEST_ITEM:
            # Part of the best match is worth more than the whole of a worse one.
            body = shorten(body, len(body) - excess)
            block = _block(result, body, include_reasons)
        if len(text) + len(block) <= budget:
            text += block
            items.append(_item(result, body, len(block)))
    omitted = len(distinct) - len(items)
    note = f"\n\n{omitted} more left out for space."
    if omitted and len(text) + len(note) <= budget:
        text += note
    return Digest(DIGEST_BANNER, tuple(items), text, budget, omitted, len(results) - len(distinct))


def heading(result: RecallResult) -> str:
    where = f"{result.memory_type} {result.memory_id[:12]} ({result.provenance_summary})"
    return f"[{result.trust_label}] {where}"


def _block(result: RecallResult, body: str, include_reasons: bool) -> str:
    lines = [heading(result), *quoted(body)]
    lines += [f"Note: {warning}." for warning in _warnings(result)]
    if include_reasons:
        lines.append(f"Why: {'; '.join(result.explanation.reasons)}.")
    return "\n\n" + "\n".join(lines)


def _warnings(result: RecallResult) -> tuple[str, ...]:
    return (*result.explanation.warnings, *([SHORTENED] if result.extract else []))


def _item(result: RecallResult, body: str, chars: int) -> DigestItem:
    why = result.explanation
    return DigestItem(
        result.memory_id,
        result.memory_type,
        body,
        result.trust_label,
        result.provenance_summary,
        why.reasons,
        _warnings(result),
        chars,
    )
