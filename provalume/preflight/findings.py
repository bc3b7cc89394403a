"""Rank what `preflight` found, say what became of each failure, and record the warning."""

from collections.abc import Sequence

from provalume._dataclass import replace
from provalume._project import Project
from provalume.capture.context import envelope
from provalume.errors import StoreError
from provalume.journal.memory_lookup import signer_of
from provalume.model import labels
from provalume.model.contents.gotchas import GotchaContent
from provalume.model.contexts import is_capped
from provalume.model.enums import Applicability, EventType, MemoryType, Source, rung
from provalume.model.events import text, texts
from provalume.model.fixes import Fix, FixKind
from provalume.model.memories import Memory
from provalume.model.payloads.bookkeeping import ToldPayload
from provalume.model.records import stored_fields
from provalume.model.sentences import error_of, listed
from provalume.preflight.forecast import Forecast
from provalume.preflight.matcher import (
    MOST_MATCHES,
    SAME_COMMAND,
    SAME_ERROR,
    SAME_ERROR_ELSEWHERE,
    SAME_KIND_OF_CALL,
    Hit,
)
from provalume.preflight.request import Findings, PreflightRequest
from provalume.preflight.results import PreflightMatch, PreflightResult
from provalume.preflight.summary import MOST_SHOWN, summarise
from provalume.text.output.signatures import signature
from provalume.text.plain_text import clip, shorten
from provalume.track.viewpoint import Viewpoint

# A warning is worth more now than its record is later, so it does not queue behind a writer.
RECORDING_WAIT = 0.5
_LONGEST_SHOWN = 400
_MOST_FILES = 3
_RULED_OUT = "a command that the operator has ruled out"
_AWAY = (Applicability.CROSS_SCOPE, Applicability.HISTORICAL)


def report(project: Project, request: PreflightRequest, found: Findings) -> PreflightResult:
    hits = sorted(found.hits, key=lambda hit: _rank(hit, found.forecast))
    notes, forecast, forbidden = found.notes, found.forecast, found.forbidden
    best = hits[:MOST_MATCHES]
    viewpoint = Viewpoint(project, request.branch)
    viewpoint.prepare(hit.memory for hit in best)
    with project.store.reading():
        matches = tuple(_match(project, hit, viewpoint, found.causes) for hit in best)
    matches = _with_reverts(project, matches, best) if viewpoint.is_worktree else matches
    matches = (*(_with_lesson(project, viewpoint, it, best[0]) for it in matches[:1]), *matches[1:])
    blocks = request.may_block and (forbidden or any(map(_would_block, matches)))
    likely = forecast.reason if forecast else ""
    trust = {hit.memory.memory_id: labels.trust_label(hit.memory) for hit in best}
    trust |= {match.memory_id: label for match, label in notes}
    every = sorted(
        [*matches, *(match for match, _ in notes)],
        key=lambda it: (it.memory_id not in found.rule_ids, -it.confidence),
    )
    matches, more = tuple(every[:MOST_MATCHES]), len(hits) + len(notes) > MOST_MATCHES
    result = PreflightResult(
        matched=True,
        likely_to_fail=forecast is not None,
        should_block=blocks,
        forbidden=forbidden,
        matches=matches,
        summary=summarise(matches, trust, more=more, likely=likely, blocks=blocks),
    )
    return _recorded(project, request, result, viewpoint.branch) if request.record else result


def _rank(hit: Hit, forecast: Forecast | None) -> tuple[object, ...]:
    memory = hit.memory
    foreseen = forecast is not None and forecast.gotcha.memory_id == memory.memory_id
    helps = GotchaContent.of(memory).helpfulness if hit.confidence > SAME_COMMAND else 0
    stands = GotchaContent.of(memory).stands
    recency = memory.last_ms, memory.lamport
    trusted = not is_capped(memory)
    order = (
        hit.confidence,
        trusted,
        foreseen,
        helps,
        stands,
        rung(memory.trust_state) > 0,
        *recency,
    )
    return tuple(-value for value in order)


def _with_reverts(
    project: Project, matches: Sequence[PreflightMatch], hits: Sequence[Hit]
) -> tuple[PreflightMatch, ...]:
    """Reopen the best matches whose fixes have been taken back, as by a revert or a stash."""
    resolved = (index for index, match in enumerate(matches[:MOST_SHOWN]) if match.resolved)
    fixes = {index: GotchaContent.of(hits[index].memory).fixes[0] for index in resolved}
    edits = {index: fix for index, fix in fixes.items() if fix.kind is FixKind.CHANGE}
    if not edits:
        return tuple(matches)
    from provalume.track.reverted_fixes import RevertedFix, RevertedFixes

    undoing, told = RevertedFixes(project), list(matches)
    for index, fix in edits.items():
        match, hit = matches[index], hits[index]
        with project.store.reading():
            ids = hit.memory.source_event_ids[-1], fix.event_id
            failure, passed = map(project.store.event, ids)
        undone = undoing.of(failure, passed) if failure and passed else RevertedFix()
        if undone.files:
            named = listed([labels.name(path) for path in undone.files], _MOST_FILES)
            first, *rest = match.what_later_worked.split("\n")
            first += " (since reverted)" if undone.wholly else f" (since reverted in part: {named})"
            worked = "\n".join([first, *rest])
            told[index] = replace(match, resolved=not undone.wholly, what_later_worked=worked)
    return tuple(told)


def _with_lesson(
    project: Project, viewpoint: Viewpoint, match: PreflightMatch, hit: Hit
) -> PreflightMatch:
    """Lead a failure that stands with the way out that hooks and briefings give for its error."""
    content = GotchaContent.of(hit.memory)
    # An error that the caller has just met stands, whatever became of it before.
    least = SAME_ERROR_ELSEWHERE if match.resolved else SAME_KIND_OF_CALL
    if match.confidence < least or not content.occurrences:
        return match
    from provalume.briefing.lessons import Lessons

    lessons = Lessons(project, viewpoint)
    with project.store.reading():
        lesson = lessons.best(content.causes, content.parts)
        if lesson is None or any(it.event_id == lesson.fix.event_id for it in content.fixes):
            return match
        said = [lessons.sentence(lesson), *match.what_later_worked.splitlines()]
    return replace(match, what_later_worked="\n".join(dict.fromkeys(said)))


def _would_block(match: PreflightMatch) -> bool:
    certain = match.confidence == SAME_ERROR and rung(match.trust_state) > 1
    return certain and match.occurrences > 1 and not match.resolved


def _match(
    project: Project, hit: Hit, viewpoint: Viewpoint, causes: Sequence[str]
) -> PreflightMatch:
    memory, content = hit.memory, GotchaContent.of(hit.memory)
    fixes = content.fixes
    attempt, evidence = _what_happened(memory, causes)
    worked = [_RULED_OUT if _is_ruled_out(project, it) else viewpoint.worded(it) for it in fixes]
    if content.reopened:
        worked[0] += _since_the_fix(project, memory, viewpoint)
    return PreflightMatch(
        memory_id=memory.memory_id,
        memory_type=memory.memory_type,
        failure_signature=content.failure_signature,
        previous_attempt=attempt,
        failure_evidence=evidence,
        what_later_worked="\n".join(worked),
        resolution_commit_sha=fixes[0].commit_sha if fixes else "",
        resolved_at=fixes[0].recorded_at if fixes else None,
        resolved=not content.stands and viewpoint.of_fix(fixes[0]) not in _AWAY,
        applicability=viewpoint.of_memory(memory),
        provenance=labels.origin(memory, signer_of(project.store, memory)),
        trust_state=memory.trust_state,
        occurrences=content.occurrences or 1,
        match_reasons=hit.reasons,
        confidence=hit.confidence,
    )


def _is_ruled_out(project: Project, fix: Fix) -> bool:
    if not fix.advised:
        return False
    from provalume.briefing.command_rules import is_ruled_out

    with project.store.reading():
        return any(is_ruled_out(project.store, line) for line in fix.advised)


def _since_the_fix(project: Project, gotcha: Memory, viewpoint: Viewpoint) -> str:
    """A failure counts against a fix only if it may have had that fix."""
    fix = GotchaContent.of(gotcha).fixes[0]
    with project.store.reading():
        failure = project.store.event(gotcha.source_event_ids[-1])
    if failure and failure.branch != fix.branch and viewpoint.git:
        if (
            viewpoint.of_fix(fix) is Applicability.CROSS_SCOPE
            and failure.branch == viewpoint.branch
        ):
            return ""
        arrival = viewpoint.arrival_of(fix) if fix.kind is FixKind.CHANGE else ""
        if arrival and viewpoint.came_without(failure, arrival):
            return f"; the last failure was on a commit without {arrival[:12]}, which brought this"
    return "; it has failed again since"


def _what_happened(memory: Memory, asked: Sequence[str]) -> tuple[str, str]:
    content = GotchaContent.of(memory)
    if content.occurrences:
        # Of several failures in one output, show first the ones that were asked about.
        wanted = {signature(cause) for cause in asked}
        causes = sorted(content.causes, key=lambda it: not wanted or signature(it) not in wanted)
        error = error_of(replace(content, causes=tuple(causes)))
        return clip(content.command, _LONGEST_SHOWN), error
    rejected = memory.memory_type is MemoryType.DECISION
    stated = memory.content
    attempt = ", ".join(texts(stated, "rejected")) if rejected else text(stated, "subject")
    return attempt, shorten(memory.text, _LONGEST_SHOWN)


def _recorded(
    project: Project, request: PreflightRequest, result: PreflightResult, branch: str | None
) -> PreflightResult:
    fields = {"branch": branch, "run_id": request.run_id}
    payload = stored_fields(
        ToldPayload,
        command=clip(project.storable(request.command), _LONGEST_SHOWN),
        subsystem=request.subsystem,
        top_confidence=result.matches[0].confidence,
        likely_to_fail=result.likely_to_fail,
        blocked=result.should_block,
    )
    pending = replace(
        envelope(project, EventType.WARNING_SHOWN, Source.KERNEL, fields),
        payload=payload,
        targets=tuple(match.memory_id for match in result.matches),
    )
    try:
        with project.journal.writing(wait=RECORDING_WAIT):
            event = project.journal.append(pending)
    except StoreError:
        return result
    return replace(result, warning_event_id=event.event_id)
