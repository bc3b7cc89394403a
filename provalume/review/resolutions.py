"""What a landing or an approval settles: a failure's fix, or an earlier review's lesson."""

from collections.abc import Iterable, Iterator

from provalume._dataclass import replace
from provalume._project import Project
from provalume.capture.interval import MOST_FILES
from provalume.git import refs
from provalume.git.history import last_change
from provalume.git.process import if_known
from provalume.git.trees import diff_blobs
from provalume.journal.admission import PendingEvent
from provalume.model.aggregates import claim_aggregate, claim_type, gotcha_aggregate
from provalume.model.contents.gotchas import GotchaContent
from provalume.model.enums import AUTHORITIES, PASSES, REVIEWS, EventType
from provalume.model.events import Event
from provalume.model.fixes import Fix, FixKind, entry_target
from provalume.model.memories import Memory
from provalume.model.payloads.commands import DeclaredFixPayload
from provalume.model.payloads.landings import LandingReportPayload
from provalume.model.payloads.verdicts import BranchReviewPayload
from provalume.model.rules import actor_of
from provalume.model.topics import claim_topic, normalise
from provalume.review.coverage import claims_under
from provalume.text import changed_files

_MOST_LESSONS = 100


def declare_fixes(
    project: Project, landing: Event, claims: Iterable[Event], *, branch: str | None = None
) -> None:
    """Give a landing's commit to the failure that it names, and to those that its work mended.

    `branch` is where the commit is, if that is not the integration branch.
    """
    passes = [claim for claim in claims if claim.event_type in PASSES]
    fixes = {
        gotcha.memory_id: (gotcha, fix) for gotcha, fix in _fixed_failures(project, landing, passes)
    }
    aggregate = gotcha_aggregate(LandingReportPayload.of(landing).resolves_signature)
    if (named := project.store.live_memory(aggregate.key)) and GotchaContent.of(
        named
    ).awaits_commit:
        closers = {fix.event_id for fix in GotchaContent.of(named).fixes[:1]}
        lands_pass = any(it.event_id in closers for it in passes)
        fixes[named.memory_id] = named, Fix(FixKind.LANDED, lands_pass=lands_pass)
    entries = tuple(
        _in_commit(project, fix, gotcha, landing.commit_sha or "").entry(
            gotcha.source_event_ids[-1]
        )
        for gotcha, fix in fixes.values()
    )
    if entries:
        where = {"commit_sha": landing.commit_sha} | ({"branch": branch} if branch else {})
        failures = tuple(map(entry_target, entries))
        project.journal.append(
            PendingEvent(
                EventType.FIX_DECLARED,
                landing.source,
                DeclaredFixPayload(entries).stored(),
                where,
                failures,
            )
        )


def _fixed_failures(
    project: Project, landing: Event, passes: Iterable[Event]
) -> Iterator[tuple[Memory, Fix]]:
    """The failures that the landed task's passes closed without showing what had changed.

    An orchestrator tests in a worktree that it may not name, so only the landing shows the change.
    """
    store = project.store
    for passed in passes if landing.task_id or landing.attempt_id else ():
        aggregates = map(claim_aggregate, filter(None, map(store.event, passed.targets)))
        for gotcha in filter(None, (store.live_memory(it.key) for it in aggregates if it)):
            if GotchaContent.of(gotcha).stands:
                continue
            fix = GotchaContent.of(gotcha).fixes[0]
            if fix.event_id != passed.event_id or fix.lands_pass:
                continue
            if fix.kind is FixKind.DECLARED:
                yield gotcha, Fix(FixKind.LANDED, lands_pass=True)
            elif fix.kind is FixKind.UNKNOWN:
                change = replace(fix, kind=FixKind.CHANGE, after_commit=landing.commit_sha or "")
                yield gotcha, replace(change, lands_pass=True)


def _in_commit(project: Project, fix: Fix, gotcha: Memory, commit: str) -> Fix:
    """Add the files that a commit brought. For a merge, a commit behind it shows them."""
    git = project.git()
    parent = if_known(refs.resolve(git, f"{commit}^")) if git else None
    if not git or not parent:
        return fix
    paths, content = diff_blobs(git, parent, commit) or {}, GotchaContent.of(gotcha)
    files = list(changed_files.ties(paths, content.causes, content.whole_failure))
    if not files:
        return fix
    shown, changed = last_change(git, files[0], since=parent, until=commit)
    return replace(
        fix,
        files=tuple(files[:MOST_FILES]),
        more_files=len(files[MOST_FILES:]),
        after_commit=shown or commit,
        committed=tuple(it for it in files[:MOST_FILES] if it in changed),
    )


def lessons_of(project: Project, review: Event) -> Iterator[Event]:
    """The earlier reviews of the same work: its subject, its task, its attempt or its branch."""
    subject, branch = claim_topic(review), BranchReviewPayload.of(review).reviewed_branch
    yield from claims_under(project, "topic", subject)
    own = review.task_id or review.attempt_id or ""
    for earlier in claims_under(project, "task_id" if review.task_id else "attempt_id", own):
        # One task may be reviewed for several things, and "attempt 1" is in many tasks.
        other_subject = subject and claim_topic(earlier) not in ("", subject)
        if not other_subject and earlier.task_id == review.task_id:
            yield earlier
    for earlier in claims_under(project, "branch", branch):
        if BranchReviewPayload.of(earlier).reviewed_branch == branch:
            yield earlier


def resolve_lessons(project: Project, review: Event, earlier: Iterable[Event]) -> bool:
    """If a review approves, resolve what these earlier ones found. Tells whether it did."""
    reviewer, store = actor_of(review), project.store
    if review.event_type != EventType.REVIEW_APPROVED or review.source not in AUTHORITIES:
        return False
    work = (review, *filter(None, map(store.event, review.targets)))
    authors = {normalise(it.agent_profile or "") for it in work}
    lessons = [
        it
        for it in dict.fromkeys(earlier)
        if it.event_type in REVIEWS and claim_type(it) and it.lamport < review.lamport
        if _may_resolve(reviewer, it, authors) and _stands(store.memory(it.event_id))
    ][-_MOST_LESSONS:]
    if lessons:
        named = tuple(it.event_id for it in lessons)
        said = DeclaredFixPayload(
            tuple(map(Fix(FixKind.APPROVED, reviewer=reviewer).entry, named))
        ).stored()
        where = {k: v for k, v in review.context.items() if k in ("branch", "commit_sha")}
        private = all(it.private for it in lessons)
        # The approval itself does not name them, since that would raise their trust.
        project.journal.append(
            PendingEvent(EventType.FIX_DECLARED, review.source, said, where, named, private)
        )
    return bool(lessons)


def _may_resolve(reviewer: str, lesson: Event, authors: set[str]) -> bool:
    """Whoever found a fault may say that it is mended. The work's author may not."""
    barred = {"", *authors, normalise(lesson.agent_profile or "")}
    return normalise(reviewer) not in barred - {normalise(actor_of(lesson))}


def _stands(lesson: Memory | None) -> bool:
    return lesson is not None and lesson.is_current and not GotchaContent.of(lesson).fixes
