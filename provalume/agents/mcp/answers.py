"""Each tool's result as both text and data, since clients show a model only one or the other."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

from provalume.agents.mcp.limits import LARGEST_ANSWER, size_of
from provalume.briefing.briefing import Briefing
from provalume.extensions.notes import notes_of
from provalume.model.labels import DIGEST_BANNER, name, quoted
from provalume.model.memories import Memory
from provalume.model.values import Json, plain
from provalume.preflight.results import PreflightResult
from provalume.preflight.summary import MOST_SHOWN
from provalume.proposals.queue import Proposal, describe_proposal
from provalume.recall.digest import compose, heading
from provalume.recall.provenance import Provenance
from provalume.recall.results import RecallResult
from provalume.review.feedback import Votes
from provalume.text.plain_text import shorten

_LONGEST_RESULT = 1_500
_MOST_SCOPES = 30
# The most items of a list and characters of a text, tried in turn until an answer fits.
_CUTS = ((12, 8_000), (6, 2_000), (3, 300))
# A digest is sent twice.
_LARGEST_BUDGET = LARGEST_ANSWER // 2
_SUBMIT_NEXT = "Only you and the operator can see it. When it is ready, submit it for review."


class Answer(NamedTuple):
    text: str
    data: Json
    failed: bool = False

    @property
    def fits(self) -> bool:
        # With room for the protocol's envelope and for a note.
        return size_of([self.text, self.data]) <= LARGEST_ANSWER - 1_024

    def noting(self, note: str) -> "Answer":
        return self._replace(text=f"{self.text}\n\n{note}", data=self.data | {"note": note})


def failure(message: str, rule: str = "") -> Answer:
    return Answer(message, {"error": message} | ({"rule": rule} if rule else {}), failed=True)


def with_banner(sections: Sequence[str], data: Json) -> Answer:
    return Answer("\n\n".join([DIGEST_BANNER, *sections]), {"banner": DIGEST_BANNER, **plain(data)})


def briefing(told: Briefing) -> Answer:
    said = told.text.removeprefix(DIGEST_BANNER).lstrip("\n") or "Nothing is known yet."
    return with_banner(
        [said], {"briefing": said, "count": len(told.items), "omitted": told.left_out}
    )


def listing(results: Sequence[RecallResult], scopes: Mapping[str, int]) -> Answer:
    shown = list(results)
    named = [name(it, 200) for it in sorted(scopes, key=lambda it: -scopes[it])[:_MOST_SCOPES]]
    while True:
        omitted = len(results) - len(shown)
        blocks = [_block(result) for result in shown] or ["Nothing found."]
        if omitted:
            blocks.append(f"{omitted} more left out for space.")
        data: Json = {"count": len(shown), "results": [_entry(result) for result in shown]}
        if named:
            blocks.append(f"Scopes: {', '.join(named)}")
            data["scopes"] = named
        answer = with_banner(blocks, data | ({"omitted": omitted} if omitted else {}))
        if answer.fits or not shown:
            return answer
        shown.pop()


def _block(result: RecallResult) -> str:
    body = quoted(shorten(result.text, _LONGEST_RESULT))
    return "\n".join([heading(result), *body, *_notes(result)])


def _notes(result: RecallResult) -> list[str]:
    return [f"Note: {warning}." for warning in result.explanation.warnings]


def _standing(result: RecallResult) -> Json:
    """What must be read before the text, so it comes first."""
    return {
        "memory_id": result.memory_id,
        "memory_type": result.memory_type,
        "label": result.trust_label,
        "trust_state": result.trust_state,
        "current_truth": result.presentable_as_current_truth,
        "warnings": result.explanation.warnings,
    }


def _entry(result: RecallResult) -> Json:
    return _standing(result) | {
        "text": shorten(result.text, _LONGEST_RESULT),
        "provenance": result.provenance_summary,
        "score": result.score,
        "reasons": result.explanation.reasons,
        **{key: it for key in ("scope", "tags", "links") if (it := result.content.get(key))},
    }


def digest(results: Sequence[RecallResult], budget: int) -> Answer:
    made = compose(results, min(budget, _LARGEST_BUDGET), include_reasons=False)
    data = {
        "banner": DIGEST_BANNER,
        "digest": made.text,
        "count": len(made.items),
        "chars_used": made.chars_used,
        "omitted": made.omitted_count,
        "warnings": made.warnings,
        "memory_ids": made.provenance_refs,
    }
    answer = Answer(made.text, plain(data))
    return answer if answer.fits else digest(results, made.chars_used * 3 // 4)


def warning(result: PreflightResult) -> Answer:
    data = {"matched": result.matched, "likely_to_fail": result.likely_to_fail}
    if not result.matched:
        return with_banner(["Nothing is known against this."], data | {"matches": []})
    more = len(result.matches) - MOST_SHOWN
    blocks = result.should_block or result.forbidden
    told = data | {"should_block": blocks, "matches": result.matches[:MOST_SHOWN]}
    told |= {"forbidden": True} if result.forbidden else {}
    told |= {"omitted": more} if more > 0 else {}
    return fit(result.summary.removeprefix(DIGEST_BANNER).lstrip("\n"), told)


def explanation(provenance: Provenance, result: RecallResult) -> Answer:
    # The story's own heading lacks the memory's origin, and whether it is current truth.
    story = provenance.describe().partition("\n")[2]
    text = "\n".join([heading(result), *_notes(result), story])
    return fit(text, _standing(result) | provenance.as_dict())


def receipt(draft: Memory, outlook: str = _SUBMIT_NEXT) -> Answer:
    label = f"{draft.trust_state}, unproved"
    if draft.poisoning_matches:
        outlook = "It reads like an instruction: revise it into a plain statement."
    data = {"event_id": draft.memory_id, "memory_id": draft.memory_id, "label": label}
    data |= {"trust_state": str(draft.trust_state), "author": draft.author_agent or ""}
    said = f"[{label}] {draft.memory_type} {draft.memory_id[:12]} is saved as a draft."
    if notes := notes_of(draft.content):
        lines = "\n".join([said, *(f"Note: {it}." for it in notes)])
        return with_banner([lines], data | {"notes": notes}).noting(outlook)
    return with_banner([said], data).noting(outlook)


def tally(memory_id: str, counts: Votes) -> Answer:
    said = f"{memory_id[:12]}: {counts.helpful:,} helpful, {counts.harmful:,} harmful."
    return with_banner([said], {"memory_id": memory_id} | counts._asdict())


def submission(draft: Proposal) -> Answer:
    answer = fit(describe_proposal(draft), _draft_entry(draft))
    waits = draft.status == "submitted"
    return (
        answer.noting("It waits for the operator: `drafts` shows the verdict.") if waits else answer
    )


def drafts(own: Sequence[Proposal]) -> Answer:
    shown = [replace(it, text=shorten(it.text, _LONGEST_RESULT)) for it in own]
    while True:
        data = {"count": len(shown), "drafts": list(map(_draft_entry, shown))}
        data |= {"omitted": len(own) - len(shown)} if len(shown) < len(own) else {}
        answer = with_banner(list(map(describe_proposal, shown)) or ["You have no drafts."], data)
        if answer.fits or not shown:
            return answer
        shown.pop()


def _draft_entry(draft: Proposal) -> Json:
    entry = {"memory_id": draft.memory_id, "label": draft.trust_label, "status": draft.status}
    told = ("text", "replaces", "revises", "reason", "advice")
    return entry | {key: it for key in told if (it := getattr(draft, key))}


def fit(text: str, data: Json) -> Answer:
    whole = plain(data)
    for most, longest in _CUTS:
        cut = _cut(whole, most, longest)
        # Only the end is dropped: a cut in the middle could start a line with stored text.
        kept = shorten(text, longest + 4_000)
        answer = with_banner([kept], cut | ({} if cut == whole else {"truncated": True}))
        if answer.fits:
            break
    return answer


def _cut(value: Any, most: int, longest: int) -> Any:
    if isinstance(value, dict):
        # Reasons for caution and steps of trust are the last to go.
        whole = ("warnings", "transitions")
        return {k: _cut(v, 4 * most if k in whole else most, longest) for k, v in value.items()}
    if isinstance(value, list):
        ends = value if len(value) <= most else [value[0], *value[1 - most :]]
        return [_cut(item, most, longest) for item in ends]
    return shorten(value, longest) if isinstance(value, str) else value
