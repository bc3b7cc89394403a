"""Putting a recall's results to the extensions, which may reorder, annotate or shorten them.

An answer only names results. Every result that is handed on is ours, with its own text and label.
"""

from collections.abc import Callable, Sequence
from dataclasses import replace

from provalume._project import Project
from provalume.errors import ValidationError
from provalume.extensions import calls
from provalume.extensions.config import Extension
from provalume.extensions.loader import Code
from provalume.extensions.passages import extract
from provalume.extensions.values import Lookups, Record, context_of, of_result
from provalume.model.contexts import is_capped
from provalume.model.enums import TrustState, rung
from provalume.recall.digest import LONGEST_EXTRACT, SHORTENED
from provalume.recall.results import RecallResult
from provalume.recall.search import RecallResponse, follow_links, recall
from provalume.recall.specs import MOST_RESULTS, RankingPolicy, RecallQuery
from provalume.track.viewpoint import Viewpoint


class _Answer(calls.Shape):
    order: list[str] = []  # noqa: RUF012
    notes: dict[str, list[str]] = {}  # noqa: RUF012
    reasons: dict[str, list[str]] = {}  # noqa: RUF012
    keep: dict[str, list[int]] = {}  # noqa: RUF012


def extended_recall(
    project: Project, extensions: Sequence[Extension], query: RecallQuery, policy: RankingPolicy
) -> RecallResponse:
    def search(most: int) -> list[RecallResult]:
        return recall(project, replace(query, limit=most, follow_links=False), policy).results

    results = arrange_results(project, extensions, query, search)
    if query.follow_links:
        # Only from the results that made the cut.
        viewpoint = Viewpoint(project, query.branch, query.commit_sha)
        results += follow_links(project, viewpoint, query, policy, results)
    return RecallResponse(results, query)


def arrange_results(
    project: Project,
    extensions: Sequence[Extension],
    query: RecallQuery,
    search: Callable[[int], list[RecallResult]],
) -> list[RecallResult]:
    """Search, then let each extension reorder, annotate or shorten the results.

    `search` gives the best results that the reader may see, up to a number.
    """
    results = search(max([query.limit, *(it.candidates for it in extensions)]))
    lookups = Lookups(project)
    for extension in extensions:
        try:
            results = consult(lookups, extension, query, results)
        except calls.ExtensionError as fault:
            calls.give_up_on(extension, fault)
    shown = _proof_first(project, results)[: min(query.limit, MOST_RESULTS)]
    return [it if it.rank == rank else replace(it, rank=rank) for rank, it in enumerate(shown, 1)]


def consult(
    lookups: Lookups, extension: Extension, query: RecallQuery, results: list[RecallResult]
) -> list[RecallResult]:
    """The results as one extension leaves them. Raises `ExtensionError`."""
    project = lookups.project

    def ask(code: Code) -> list[RecallResult]:
        if (function := code.functions.get("on_recall")) is None:
            return results
        context = context_of(lookups, extension.settings, project.label(query.agent_profile or ""))
        context = replace(
            context, query=project.guard.safe(query.query or ""), tags=tuple(query.tags)
        )
        given = function(tuple(map(of_result, results)), context)
        return _applied(project, extension, calls.answer(_Answer, given), results)

    return calls.attempt(project, extension, ask)


def _applied(
    project: Project, extension: Extension, answer: _Answer, results: list[RecallResult]
) -> list[RecallResult]:
    known = {it.memory_id: it for it in results}
    if {*answer.order, *answer.notes, *answer.reasons, *answer.keep} - known.keys():
        raise ValidationError("it named a record that is not among the results")
    if len(set(answer.order)) < len(answer.order):
        raise ValidationError("its order names a result twice")

    def quoted(said: Sequence[str]) -> list[str]:
        kept = [it for it in said if it.strip()][: calls.MOST_NOTES]
        return [calls.attributed_text(project, extension, it) for it in kept]

    for identity in {*answer.notes, *answer.reasons}:
        why = known[identity].explanation
        warnings = (*why.warnings, *quoted(answer.notes.get(identity, ())))
        reasons = (*why.reasons, *quoted(answer.reasons.get(identity, ())))
        why = replace(why, warnings=warnings, reasons=reasons)
        known[identity] = replace(known[identity], explanation=why)
    for identity, picked in answer.keep.items():
        # From a copy of our own, which the extension has not had in its hands.
        shorter = _extract(of_result(known[identity]), picked)
        known[identity] = replace(known[identity], extract=shorter)
    return [known[it] for it in dict.fromkeys([*answer.order, *known])]


def _extract(record: Record, picked: Sequence[int]) -> str:
    if not all(0 <= it < len(record.passages) for it in picked):
        raise ValidationError("it kept a passage that the record does not have")
    shorter = extract(record.passages, picked)
    saves = len(shorter) + len(SHORTENED) < len(record.text)
    return shorter if saves and len(shorter) <= LONGEST_EXTRACT else ""


def _proof_first(project: Project, results: list[RecallResult]) -> list[RecallResult]:
    """A stranger can tag a record to suit a rule, and still comes after what is proved."""

    def is_proved(result: RecallResult) -> bool:
        return rung(result.trust_state) > rung(TrustState.OBSERVED)

    def is_from_stranger(result: RecallResult) -> bool:
        memory = None if is_proved(result) else project.store.memory(result.memory_id)
        return memory is not None and is_capped(memory)

    if all(it.rank == rank for rank, it in enumerate(results, 1)):
        return results
    end = max((rank for rank, it in enumerate(results, 1) if is_proved(it)), default=0)
    with project.store.reading():
        return sorted(results[:end], key=is_from_stranger) + results[end:]
