"""What later worked: which open failures a pass answers, and in what way."""

from collections.abc import Iterator, Sequence

from provalume._dataclass import replace
from provalume._project import Project
from provalume.capture.interval import Interval, tree_of
from provalume.git import refs
from provalume.git.process import Unanswered
from provalume.git.trees import changed_between, is_object_id, snapshot
from provalume.journal.admission import PendingEvent
from provalume.model.aggregates import gotcha_aggregate
from provalume.model.contents.gotchas import GotchaContent
from provalume.model.contexts import Context
from provalume.model.enums import EventType, Source, TrustState
from provalume.model.events import Event
from provalume.model.fixes import WORKAROUNDS, Fix, FixKind
from provalume.model.index_keys import open_work_key
from provalume.model.lookups import fix_keys
from provalume.model.memories import Memory
from provalume.model.payloads.commands import CommandPayload
from provalume.model.runs import work_key
from provalume.model.values import Json
from provalume.text.output.causes.environment import is_environmental
from provalume.text.shell import Work, read_line
from provalume.text.shell.compare import Comparison, Relation, compare

__all__ = ["Fixes", "tree_changed", "tree_of"]

# A pass closes every failure that it answers, and says what changed for the latest of them.
MOST_DESCRIBED = 25
_CLOSING = (Relation.SAME, Relation.BROADER)
# A caller's word on which failure a pass mends says more than these do.
_WEAKER_THAN_DECLARED = (*WORKAROUNDS, FixKind.FLAKY, FixKind.UNKNOWN)


def tree_changed(project: Project, since: Event) -> bool | None:
    """Whether the worktree may differ from an event's tree. None where no tree was recorded."""
    git, then = project.git(), tree_of(Context.of(since))
    if git is None or then is None:
        return Context.of(since).is_tree_in_doubt or None
    now = snapshot(git, ignore=[project.location.database])
    return now is None or changed_between(git, then, now) != []


class Fixes:
    """The search for one pass's fixes, inside the transaction that records it."""

    def __init__(self, project: Project, pending: PendingEvent, *, late: bool = False) -> None:
        self._project, self._pending_event = project, pending
        self._store = project.store
        self._git = project.git()
        self._context = Context.of(pending)
        self._command = CommandPayload.of(pending).command
        self._imported = pending.source is Source.IMPORT
        self._is_old = late or self._imported or bool(self._context.imported_from)
        self._descents: dict[tuple[str, str], bool] = {}
        self._run = project.label(self._context.run_id)

    def find(
        self, parts: Sequence[Work], line: Sequence[Work], declared: str = ""
    ) -> tuple[tuple[str, ...], list[Json]]:
        """The failures to name, and their fixes. `line` is a whole chain that passed, if any."""
        related = {found[0].memory_id: found for found in self._related(parts, line)}
        newest = sorted(related.values(), key=lambda found: -found[0].last_ms)
        fixes = {
            gotcha.source_event_ids[-1]: fix
            for gotcha, how, part in newest[:MOST_DESCRIBED]
            if (fix := self._describe(gotcha, how, self._earlier(parts, part)))
        }
        aggregate = gotcha_aggregate(declared, self._pending_event.source)
        if declared and (gotcha := self._store.live_memory(aggregate.key)):
            latest = gotcha.source_event_ids[-1]
            # A commit that was declared says more than a later pass that is.
            content = GotchaContent.of(gotcha)
            landed = not content.stands and content.declared_commit
            found = fixes.get(latest)
            if found.kind in _WEAKER_THAN_DECLARED if found else not landed:
                fixes[latest] = Fix(FixKind.DECLARED)
        rest = [g.source_event_ids[-1] for g, how, _ in newest if how.relation in _CLOSING]
        entries = [fix.entry(failure) for failure, fix in fixes.items()]
        return tuple(dict.fromkeys([*fixes, *rest])), entries

    def _related(
        self, parts: Sequence[Work], line: Sequence[Work]
    ) -> Iterator[tuple[Memory, Comparison, Work]]:
        if len(line) > 1:
            for gotcha in self._open(open_work_key(work_key(line))):
                yield gotcha, self._unless_unwrapped(gotcha, Comparison(Relation.SAME)), line[0]
        for part in parts:
            for gotcha in (found for place in fix_keys(part) for found in self._open(place)):
                how = compare(GotchaContent.of(gotcha).parts[0], part)
                if how.relation is not Relation.UNRELATED:
                    yield gotcha, self._unless_unwrapped(gotcha, how), part

    def _unless_unwrapped(self, gotcha: Memory, how: Comparison) -> Comparison:
        """A pass without the wrapper that was missing is a way around it, and mends nothing."""
        wrapper = GotchaContent.of(gotcha).wrapper_dropped_by(self._command)
        if not wrapper or wrapper in how.difference:
            return how
        difference = ", ".join(filter(None, [f"without {wrapper}", how.difference]))
        return Comparison(Relation.RUNNER, difference)

    def _earlier(self, parts: Sequence[Work], passed: Work) -> Sequence[Work]:
        """The steps before one in a line that is recorded whole, and so gives them no events."""
        if self._pending_event.kind != EventType.VERIFICATION_PASSED:
            return ()
        typed = read_line(self._command).parts
        steps = typed if passed in typed else parts
        return steps[: steps.index(passed)] if passed in steps else ()

    def _open(self, place: bytes) -> list[Memory]:
        return [gotcha for gotcha in self._store.looked_up(place) if self._may_answer(gotcha)]

    def _may_answer(self, gotcha: Memory) -> bool:
        content, commit = GotchaContent.of(gotcha), self._context.commit_sha
        if gotcha.trust_state is TrustState.QUARANTINED:
            return False
        if self._imported and gotcha.source is not Source.IMPORT:
            return False
        if self._is_old and gotcha.last_ms > (self._pending_event.wall_ms or gotcha.last_ms):
            return False
        if not content.stands and (content.branch or "") != self._context.branch:
            return False
        if not content.stands and (landed := content.declared_commit):
            # The declared fix stands, unless the command now passes without it.
            return bool(self._git and commit) and self._descends(commit, landed) is False
        # A pass on an older commit shows when the fault came in, and mends nothing.
        failed = gotcha.commit_sha
        moved = commit and failed and failed != commit and not self._context.changes
        return not moved or self._descends(failed or "", commit) is False

    def _descends(self, commit: str, ancestor: str) -> bool | None:
        """None if git does not answer. A commit that it lacks descends from nothing."""
        if (commit, ancestor) not in self._descents:
            git = self._git if is_object_id(commit) and is_object_id(ancestor) else None
            base = refs.merge_base(git, ancestor, commit) if git else None
            ends = (refs.resolve(git, it) for it in (commit, ancestor) if git)
            if isinstance(base, Unanswered) and None not in ends:
                return None
            self._descents[commit, ancestor] = base == ancestor
        return self._descents[commit, ancestor]

    def _describe(self, gotcha: Memory, how: Comparison, earlier: Sequence[Work]) -> Fix | None:
        failure = self._store.event(gotcha.source_event_ids[-1])
        # The first way around a failure is the one that answered it.
        answered = GotchaContent.of(gotcha).worked_around
        if not GotchaContent.of(gotcha).stands and how.relation not in _CLOSING:
            return None
        if failure is None or (how.relation is Relation.VARIANT and answered):
            return None
        fix = Interval(self._project, gotcha, failure, self._pending_event).fix(earlier)
        kind = _kind(gotcha, how, fix)
        # Another run, with its own installs, might have passed without the variation.
        elsewhere = fix.steps and (failure.run_id or self._run) != self._run
        if kind in WORKAROUNDS and (answered or elsewhere):
            return None
        broader = how.relation is Relation.BROADER
        return replace(fix, kind=kind, difference=how.difference, broader=broader)


def _kind(gotcha: Memory, how: Comparison, between: Fix) -> FixKind:
    if how.relation is Relation.VARIANT:
        return FixKind.VARIANT
    if how.relation is Relation.RUNNER:
        # After an edit, a fault in the code that passes under another runner was simply mended.
        environmental = any(map(is_environmental, GotchaContent.of(gotcha).causes[:1]))
        if environmental or between.kind is not FixKind.CHANGE:
            return FixKind.RUNNER
    return between.kind
