"""Giving each result its label, and each reason for caution."""

from collections.abc import Iterator, Sequence

from provalume._named_tuple import NamedTuple
from provalume._project import Project
from provalume.journal.command_rules import read_rules, rules_against
from provalume.journal.memory_lookup import signer_of
from provalume.model import labels
from provalume.model.contents.fates import LastLanding
from provalume.model.contents.gotchas import GotchaContent
from provalume.model.contents.procedures import ProcedureContent
from provalume.model.enums import (
    Applicability,
    IntegrationState,
    MemoryType,
    ReviewState,
    TrustState,
)
from provalume.model.memories import Memory
from provalume.model.search_terms import search_text
from provalume.recall.corrections import CORRECTION_WAITING, awaiting_correction
from provalume.recall.results import Explanation, RecallResult, ScoreBreakdown
from provalume.recall.specs import RecallQuery
from provalume.text.search.index_terms import Asked, has_phrase, index_terms, text_terms
from provalume.text.shell.model import Place
from provalume.track import freshness
from provalume.track.outdated_passes import out_of_date
from provalume.track.viewpoint import Viewpoint

_OUT_OF_DATE = "last run is out of date"


class Scored(NamedTuple):
    memory: Memory
    rivals: Sequence[Memory]
    applies: Applicability
    parts: ScoreBreakdown


class _Flag(NamedTuple):
    """A reason for caution: a word for the label, if it adds one, and a sentence."""

    word: str
    sentence: str


def present(
    project: Project,
    viewpoint: Viewpoint,
    query: RecallQuery,
    asked: Sequence[Asked],
    top: Sequence[Scored],
) -> list[RecallResult]:
    # Today's files say nothing of what was known at an earlier time.
    shown = [it.memory for it in top if query.as_of is None or it.memory.stale]
    stale = freshness.stale_reasons_by_id(project, viewpoint, shown)
    dated = out_of_date(project, viewpoint, shown)
    with project.store.reading():
        current = (it.memory for it in top if query.as_of is None)
        corrected = awaiting_correction(project.store, current)
        signers = [signer_of(project.store, it.memory) for it in top]
        ruled = not query.as_of and bool(read_rules(project.store))
        forbidden = [[*_forbidden(project, it.memory)] if ruled else [] for it in top]
    remarks = {_OUT_OF_DATE: dated, CORRECTION_WAITING: corrected}
    filters = [f"trust is {query.min_trust} or more"]
    if not query.include_terminal:
        filters.append("not withdrawn")
    if query.memory_types:
        filters.append("of a requested type")
    if query.scopes:
        filters.append("in a requested scope")
    if query.tags:
        filters.append("has the requested tags")
    return [
        _result(
            it,
            labels.origin(it.memory, signer),
            rank,
            asked,
            filters,
            stale.get(it.memory.memory_id, ""),
            [word for word, ids in remarks.items() if it.memory.memory_id in ids],
            [] if query.as_of else [*_undone_fixes(viewpoint, it.memory), *denied],
        )
        for rank, (it, signer, denied) in enumerate(zip(top, signers, forbidden, strict=True), 1)
    ]


def unflagged(
    project: Project, viewpoint: Viewpoint, rivalled: Sequence[tuple[Memory, Sequence[Memory]]]
) -> list[Memory]:
    """The memories that hold here, and that `present` would give no reason for caution."""
    holding = [
        memory
        for memory, rivals in rivalled
        if not rivals and viewpoint.of_memory(memory) is Applicability.CURRENT
    ]
    stale = freshness.stale_reasons_by_id(project, viewpoint, holding)
    with project.store.reading():
        if read_rules(project.store):
            holding = [it for it in holding if not any(_forbidden(project, it))]
    return [
        it
        for it in holding
        if not any(_standing(it, stale.get(it.memory_id, "")))
        and not any(_undone_fixes(viewpoint, it))
    ]


def flagged_label(
    viewpoint: Viewpoint, memory: Memory, rivals: Sequence[Memory], stale: str
) -> str:
    """A memory's state, with each word of caution that a result's label would have."""
    relations = _relations(memory, rivals, viewpoint.of_memory(memory))
    flags = [*_standing(memory, stale), *relations, *_undone_fixes(viewpoint, memory)]
    return ", ".join([labels.trust_label(memory), *(flag.word for flag in flags if flag.word)])


def _result(
    scored: Scored,
    origin: str,
    rank: int,
    asked: Sequence[Asked],
    filters: list[str],
    stale: str,
    remarks: Sequence[str],
    unusable: list[_Flag],
) -> RecallResult:
    memory, rivals, applies, parts = scored
    flags = [*_standing(memory, stale), *_relations(memory, rivals, applies), *unusable]
    holds = applies is Applicability.CURRENT and not flags and _OUT_OF_DATE not in remarks
    truth = memory.presentable_as_current_truth and holds
    label = [labels.trust_label(memory), *(flag.word for flag in flags if flag.word)]
    if truth:
        label.append("current truth")
    label += remarks
    reasons = (*([_match(memory, asked)] if asked else []), f"trust is {label[0]}")
    warnings = tuple(flag.sentence for flag in flags)
    return RecallResult(
        memory_id=memory.memory_id,
        memory_type=memory.memory_type,
        text=memory.text,
        content=memory.content,
        trust_state=memory.trust_state,
        trust_label=", ".join(label),
        scope=memory.scope,
        scope_path=memory.scope_path,
        tags=memory.tags,
        links=memory.links,
        commit_sha=memory.commit_sha,
        recorded_at=memory.recorded_at,
        valid_at=memory.valid_at,
        invalid_at=memory.invalid_at,
        score=parts.total,
        rank=rank,
        explanation=Explanation(reasons, tuple(filters), parts, applies, warnings),
        provenance_summary=origin,
        contradicts=tuple(rival.memory_id for rival in rivals),
        stale=bool(stale),
        stale_reason=stale,
        presentable_as_current_truth=truth,
    )


def _match(memory: Memory, asked: Sequence[Asked]) -> str:
    said = search_text(memory)
    held = set(index_terms(said))
    held.update(
        it.term for it in asked if it.is_phrase and has_phrase(text_terms(said).words, it.term)
    )
    matched = ", ".join(it.word for it in asked if it.term in held)
    return f"matches {matched}" if matched else "close in meaning"


def _standing(memory: Memory, stale: str) -> Iterator[_Flag]:
    if memory.trust_state is TrustState.QUARANTINED:
        planted = "it reads like an instruction" if memory.poisoning_matches else ""
        yield _Flag("unproved", planted or "nothing but its author's word supports it")
    if memory.superseded_by_id:
        yield _Flag("", f"superseded by {memory.superseded_by_id[:12]}")
    elif not memory.is_current:
        yield _Flag("", f"{memory.trust_state} on {(memory.invalid_at or '')[:10]}")
    if stale:
        yield _Flag("stale", stale)
    if memory.integration_state is IntegrationState.REVERTED:
        commit = LastLanding.read(memory.landing).commit_sha or ""
        yield _Flag(
            "reverted",
            f"its change was reverted in {labels.name(commit[:12]) or 'git'}",
        )
    if memory.review_state is ReviewState.CHANGES_REQUESTED:
        yield _Flag("changes requested", "a reviewer has asked for changes")


def _undone_fixes(viewpoint: Viewpoint, memory: Memory) -> Iterator[_Flag]:
    fixes = GotchaContent.of(memory).fixes
    if any(viewpoint.of_fix(fix) is Applicability.HISTORICAL for fix in fixes):
        said = "what later worked has since been reverted or withdrawn, so it may fail again"
        yield _Flag("fix undone", said)


def _forbidden(project: Project, memory: Memory) -> Iterator[_Flag]:
    """The rule, if any, that denies a command which the memory says has worked."""
    lines = [line for fix in GotchaContent.of(memory).fixes for line in fix.advised]
    if memory.memory_type is MemoryType.PROCEDURAL:
        lines.append(ProcedureContent.of(memory).command)
    broken = (
        it for line in filter(None, lines) for it in rules_against(project.store, line, Place)
    )
    if rule := next((it for it in broken if not it.terms.warn), None):
        said = (
            f"rule {rule.memory.memory_id[:12]} forbids a command that worked here: do not run it"
        )
        yield _Flag("forbidden", said)


def _relations(memory: Memory, rivals: Sequence[Memory], applies: Applicability) -> Iterator[_Flag]:
    if rivals:
        ids = ", ".join(rival.memory_id[:12] for rival in rivals[:3])
        yield _Flag("contradicted", f"contradicts {ids}")
    if memory.doubt and memory.is_current and applies is not Applicability.CURRENT:
        yield _Flag(memory.doubt, labels.name(LastLanding.read(memory.landing).reason or "", 200))
    elif applies is Applicability.CROSS_SCOPE and memory.is_landed:
        yield _Flag("not here yet", "it has landed, but this branch does not have that commit")
    elif applies is Applicability.CROSS_SCOPE:
        yield _Flag("other branch", "from another branch, so it may not hold here")
    elif applies is Applicability.UNCERTAIN and memory.trust_state is TrustState.INTEGRATED:
        yield _Flag("uncertain", "git cannot tell whether it holds here")
