"""What a landing or an approval settles: a failure's fix, or an earlier review's lesson."""

from collections.abc import Iterable, Iterator

from provalume.capture.interval import MOST_FILES
from provalume.frozen import replace
from provalume.git import refs
from provalume.git.history import last_change
from provalume.git.trees import diff_blobs
from provalume.journal.admission import Draft
from provalume.memory.events import Event, text
from provalume.memory.fixes import Fix, FixKind, awaits_commit, fixes_of, whole_failure
from provalume.memory.memories import Memory
from provalume.memory.rules import actor_of
from provalume.memory.runs import causes_of
from provalume.memory.subjects import claim_subject, claim_type, gotcha_subject
from provalume.memory.terms import AUTHORITIES, PASSES, REVIEWS, EventType
from provalume.memory.topics import named_topic, normal
from provalume.project import Project
from provalume.review.coverage import claims_under
from provalume.text import changed_files

_MOST_LESSONS = 100


def declare_fixes(
    project: Project, landing: Event, claims: Iterable[Event], *, branch: str | None = None
) -> None:
    """Give a landing's commit to the failure that it names, and to those that its work mended.

    `branch` is where the commit is, if that is not the integration branch.
    """
    store, fixes = project.store, dict(_mended(project, landing, claims))
    named = store.live_memory(gotcha_subject(text(landing.payload, "resolves_signature")).key)
    if named and awaits_commit(named.content):
        fixes[named.memory_id] = named, Fix(FixKind.LANDED)
    entries = [
        _in_commit(project, fix, gotcha, landing.commit_sha or "").entry(
            gotcha.source_event_ids[-1]
        )
        for gotcha, fix in fixes.values()
    ]
    if entries:
        where = {"commit_sha": landing.commit_sha} | ({"branch": branch} if branch else {})
        failures = tuple(entry["event_id"] for entry in entries)
        project.journal.append(
            Draft(EventType.FIX_DECLARED, landing.source, {"fixes": entries}, where, failures)
        )


def _mended(
    project: Project, landing: Event, claims: Iterable[Event]
) -> Iterator[tuple[str, tuple[Memory, Fix]]]:
    """The failures that the landed task's passes closed without showing what had changed.

    An orchestrator tests in a worktree that it may not name, so only the landing shows the change.
    """
    store = project.store
    if not (landing.task_id or landing.attempt_id):
        return
    for passed in (it for it in claims if it.event_type in PASSES):
        for failure in filter(None, map(store.event, passed.targets)):
            subject = claim_subject(failure)
            gotcha = store.live_memory(subject.key) if subject else None
            if not gotcha or gotcha.content.get("open", True):
                continue
            fix = fixes_of(gotcha.content)[0]
            if fix.event_id == passed.event_id and fix.kind is FixKind.DECLARED:
                yield gotcha.memory_id, (gotcha, Fix(FixKind.LANDED))
            elif fix.event_id == passed.event_id and fix.kind is FixKind.UNKNOWN:
                yield gotcha.memory_id, (gotcha, _as_change(fix, landing))


def _as_change(fix: Fix, landing: Event) -> Fix:
    commit = landing.commit_sha or ""
    return Fix(FixKind.CHANGE, command=fix.command, broader=fix.broader, after_commit=commit)


def _in_commit(project: Project, fix: Fix, gotcha: Memory, commit: str) -> Fix:
    """Add the files that a commit brought. For a merge, a commit behind it shows them."""
    git = project.git()
    parent = refs.resolve(git, f"{commit}^") if git else None
    if not git or not parent:
        return fix
    paths, content = diff_blobs(git, parent, commit) or {}, gotcha.content
    files = list(changed_files.ties(paths, causes_of(content), whole_failure(content)))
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
    subject, branch = named_topic(review.payload), text(review.payload, "reviewed_branch")
    yield from claims_under(project, "topic", subject)
    own = ("task_id", review.task_id) if review.task_id else ("attempt_id", review.attempt_id)
    for earlier in claims_under(project, own[0], own[1] or ""):
        # One task may be reviewed for several things, and "attempt 1" is in many tasks.
        other_subject = subject and named_topic(earlier.payload) not in ("", subject)
        if not other_subject and earlier.task_id == review.task_id:
            yield earlier
    for earlier in claims_under(project, "branch", branch):
        if text(earlier.payload, "reviewed_branch") == branch:
            yield earlier


def resolve_lessons(project: Project, review: Event, earlier: Iterable[Event]) -> bool:
    """If a review approves, resolve what these earlier ones found. Tells whether it did."""
    reviewer, store = actor_of(review), project.store
    if review.event_type != EventType.REVIEW_APPROVED or review.source not in AUTHORITIES:
        return False
    work = (review, *filter(None, map(store.event, review.targets)))
    authors = {normal(it.agent_profile or "") for it in work}
    lessons = [
        it.event_id
        for it in dict.fromkeys(earlier)
        if it.event_type in REVIEWS and claim_type(it) and it.lamport < review.lamport
        if _may_resolve(reviewer, it, authors) and _stands(store.memory(it.event_id))
    ][-_MOST_LESSONS:]
    if lessons:
        fixes = [Fix(FixKind.APPROVED, reviewer=reviewer).entry(it) for it in lessons]
        where = {
            name: it for name in ("branch", "commit_sha") if (it := text(review.context, name))
        }
        # The approval itself does not name them, since that would raise their trust.
        project.journal.append(
            Draft(EventType.FIX_DECLARED, review.source, {"fixes": fixes}, where, tuple(lessons))
        )
    return bool(lessons)


def _may_resolve(reviewer: str, lesson: Event, authors: set[str]) -> bool:
    """Whoever found a fault may say that it is mended. The work's author may not."""
    barred = {"", *authors, normal(lesson.agent_profile or "")}
    return normal(reviewer) not in barred - {normal(actor_of(lesson))}


def _stands(lesson: Memory | None) -> bool:
    return lesson is not None and lesson.is_current and not fixes_of(lesson.content)
