"""What was done between a failure and a pass, and which of it is likeliest to be the cure."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import islice, takewhile

from provalume._project import Project
from provalume.git.history import last_change
from provalume.git.trees import Tree, changed_between
from provalume.journal.admission import PendingEvent
from provalume.model.contents.gotchas import GotchaContent
from provalume.model.contexts import Context
from provalume.model.enums import RUNS, EventType, Source
from provalume.model.events import Event
from provalume.model.fixes import Fix, FixKind
from provalume.model.index_keys import RunList, edits_key, steps_key
from provalume.model.memories import Memory
from provalume.model.payloads.commands import CommandPayload, EditPayload
from provalume.text import changed_files, remedies
from provalume.text.shell import Role, Work, read_line
from provalume.text.shell.purposes import Purpose, purpose_of

MOST_FILES = 10
_MOST_EVENTS = 100
_MOST_RANKED_FILES = 500
_CHECKS = (Purpose.TEST, Purpose.LINT, Purpose.TYPES)


def tree_of(context: Context) -> Tree | None:
    """The tree that an event was recorded on, if its uncommitted changes are known."""
    changes = context.changed_blobs
    return (
        None if changes is None else Tree(context.commit_sha or None, changes, context.more_changes)
    )


class Interval:
    """The span from a gotcha's last failure to a pass that is being recorded."""

    def __init__(
        self, project: Project, gotcha: Memory, failure: Event, pending: PendingEvent
    ) -> None:
        self._project, self._store, self._git = project, project.store, project.git()
        self._gotcha, self._failure, self._pending_event = gotcha, failure, pending
        self._run = project.label(Context.of(pending).run_id)
        before, self._tree = tree_of(Context.of(failure)), tree_of(Context.of(pending))
        # None where the two trees cannot be compared.
        self._differing = (
            changed_between(self._git, before, self._tree) if before and self._tree else None
        )

    @cached_property
    def _causes(self) -> list[str]:
        """Found only if there is a step or a file to weigh against them."""
        return GotchaContent.of(self._gotcha).errors

    def fix(self, earlier: Sequence[Work]) -> Fix:
        """The likeliest cure. `earlier` holds the pass's own steps that have no event."""
        edits = [it for it in self._since(edits_key, self._runs()) if not _is_remedy(it)]
        # An edit to an ignored file leaves the tree as it was, and is a change all the same.
        edited = sorted({path for edit in edits for path in EditPayload.of(edit).files})
        ties = self._ties(self._differing or edited)
        unnamed = bool(edits) and not ties and self._differing is None
        suspects = [path for path, tie in ties.items() if tie >= 0]
        candidates = [it for it in self._candidates(earlier) if not self._is_scratch(it, edited)]
        in_code = bool(suspects) or unnamed
        steps = remedies.likeliest(candidates, self._causes, edited=in_code) if candidates else []
        closest = max((remedies.tie(it, self._causes) for it in steps), default=0)
        files = suspects if steps else list(ties)
        named = [it for it in files if ties[it] > 0 or closest < remedies.FITS][:MOST_FILES]
        commit, committed = self._commit_of(named) if named or not steps else ("", ())
        installs = tuple(it.text for it in steps if it.role is Role.INSTALL)
        if steps and (closest or not (files or unnamed)):
            kind = FixKind.INSTALL if installs else FixKind.STEP
        elif files or unnamed or commit:
            kind = FixKind.CHANGE
        else:
            kind = FixKind.FLAKY if self._was_idle(earlier) else FixKind.UNKNOWN
        return Fix(
            kind,
            steps=tuple(it.text for it in steps),
            installs=installs,
            files=tuple(named),
            more_files=len(files) - len(named),
            edited=unnamed,
            after_commit=commit,
            committed=committed,
        )

    def _runs(self) -> list[str]:
        # What was done here today did not come between two imported events.
        return [self._run] if self._pending_event.source is Source.IMPORT else [self._run, ""]

    def _since(self, listing: RunList, runs: Sequence[str]) -> list[Event]:
        """The latest entries on these runs' lists that follow the failure, oldest first."""
        found: list[Event] = []
        for run in dict.fromkeys(runs):
            newest = self._store.linked_newest(listing(run))
            later = takewhile(lambda it: it.lamport > self._failure.lamport, newest)
            found += islice(later, _MOST_EVENTS)
        return sorted(found, key=lambda event: event.lamport)

    def _candidates(self, earlier: Sequence[Work]) -> Iterator[Work]:
        runs = self._runs()
        if self._failure.is_own and self._differing is not None:
            # One conversation may cure what the next, in the same checkout, finds cured.
            runs.append(self._failure.run_id or "")
        done = [
            part
            for event in self._since(steps_key, runs)
            for part in CommandPayload.of(event).parts
        ]
        if not (done or earlier):
            return
        failed = CommandPayload.of(self._failure).parts[0]
        in_vain = self._steps_before(failed)
        for step in (*done, *earlier):
            repeats = step.family == failed.family and step.role is not Role.INSTALL
            if not repeats and _call(step) not in in_vain and self._reaches(step, failed):
                yield step

    def _steps_before(self, failed: Work) -> set[tuple[object, ...]]:
        """The failed step, and what its own line had done before it."""
        calls = [_call(it) for it in read_line(CommandPayload.of(self._failure).command).parts]
        own = _call(failed)
        return {own, *(calls[: calls.index(own)] if own in calls else ())}

    def _reaches(self, step: Work, failed: Work) -> bool:
        """A step in one package counts for another only if the error points to it."""
        inner, outer = sorted((f"{step.directory}/", f"{failed.directory}/"), key=len, reverse=True)
        if outer == "/" or inner.startswith(outer):
            return True
        return step.role is not Role.INSTALL and remedies.tie(step, self._causes) >= remedies.FITS

    def _is_scratch(self, step: Work, edited: Sequence[str]) -> bool:
        """Whether a step runs a script that was written for the occasion."""
        written = (*edited, *(self._tree.changes if self._tree else ()))
        return step.action == "./script" and any(
            f"/{it}".endswith(f"/{step.tool}") for it in written
        )

    def _ties(self, paths: Sequence[str]) -> dict[str, int]:
        if not paths:
            return {}
        content = GotchaContent.of(self._gotcha)
        known = {path for fix in content.fixes for path in fix.files}
        # Of files that are tied alike, those that mended it before come first.
        ordered = sorted(paths, key=lambda path: path not in known)
        ties = changed_files.ties(ordered[:_MOST_RANKED_FILES], self._causes, content.whole_failure)
        return ties | dict.fromkeys(ordered[_MOST_RANKED_FILES:], 0)

    def _commit_of(self, files: Sequence[str]) -> tuple[str, tuple[str, ...]]:
        """The commit to look at, if the pass is on another, and which of the files it changed."""
        old, new = self._failure.commit_sha, Context.of(self._pending_event).commit_sha
        if not old or not new or old == new or self._differing == []:
            return "", ()
        if self._git and self._tree and files and files[0] not in self._tree.changes:
            commit, changed = last_change(self._git, files[0], since=old, until=new)
            if commit:
                return commit, tuple(it for it in files if it in changed)
        return new, ()

    def _was_idle(self, earlier: Sequence[Work]) -> bool:
        """Whether the tree and the setting are known to be the same, and only checks were run."""
        failure = self._failure
        now = [*map(self._project.label, _setting(Context.of(self._pending_event)))]
        moved = _setting(Context.of(failure)) != now
        if self._differing != [] or moved or not failure.is_own:
            return False
        since = self._store.of_writer(failure.writer, failure.lamport, self._store.last_lamport())
        events = list(islice(since, _MOST_EVENTS + 1))
        if len(events) > _MOST_EVENTS or any(
            it.event_type == EventType.EDIT_NOTED for it in events
        ):
            return False
        ran = (it for it in events if it.event_type in (*RUNS, EventType.COMMAND_NOTED))
        steps = [*earlier, *(part for event in ran for part in CommandPayload.of(event).parts)]
        retried = {part.key for part in CommandPayload.of(failure).parts}
        return all(it.key in retried or _changes_nothing(it) for it in steps)


def _setting(context: Context) -> list[str]:
    return [context.run_id, context.task_id, context.attempt_id, context.worktree, context.branch]


def _is_remedy(event: Event) -> bool:
    edit = EditPayload.of(event)
    return bool(edit.work) and all(map(remedies.may_change, edit.parts))


def _call(step: Work) -> tuple[object, ...]:
    """A step without its directory, which a line that is read again no longer has."""
    return step.tool, step.family.rpartition(" && ")[2], step.targets, step.flags, step.scope


def _changes_nothing(step: Work) -> bool:
    harmless = step.role is Role.PROBE or step.action in ("cd", "git add", "git commit")
    return harmless or purpose_of(step) in _CHECKS
