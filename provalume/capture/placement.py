"""The worktree, branch and tree that each step of a shell line ran on.

The tree is read when the line has ended. It is a step's only if nothing has changed it since.
"""

from collections.abc import Collection, Sequence
from functools import cached_property
from itertools import takewhile

from provalume._dataclass import replace
from provalume._project import Project, StrPath
from provalume.capture.context import add_git_context
from provalume.capture.waiting import waiting_records
from provalume.git.process import if_known
from provalume.git.touched import is_generated, is_source, switched_since, touched_since
from provalume.git.trees import DELETED
from provalume.journal.admission import PendingEvent
from provalume.model.contexts import Context
from provalume.model.enums import Source
from provalume.model.index_keys import edits_key
from provalume.model.payloads.commands import CommandPayload, EditPayload
from provalume.model.records import stored_fields
from provalume.model.tree_doubts import TreeDoubt
from provalume.model.values import Json
from provalume.text.shell import Line, Role, Work, read_line
from provalume.text.shell.edits import written_paths
from provalume.text.shell.rewrites import (
    Rewrites,
    deferred_steps,
    rewrites,
    switches_branch,
    takes_back,
)
from provalume.text.shell.words import is_anchored

MOST_FILES = 50
_TREE_FIELDS = ("commit_sha", "base_commit", "changes", "more_changes")


class Placement:
    """Places the steps of a line that has run. `pending` holds its command and its fields.

    `started_ns` is when it began, if that is known, and `before` is the event as placed then.
    """

    def __init__(
        self,
        project: Project,
        pending: PendingEvent,
        cwd: StrPath | None,
        *,
        started_ns: int | None = None,
        before: PendingEvent | None = None,
    ) -> None:
        self._project, self._pending_event, self._started_ns = project, pending, started_ns
        self._start = project.location.root / project.directory(cwd)
        self.line = project.read_line(CommandPayload.of(pending).command, cwd)
        self._home = _Site(project, self.line, pending, started_ns, before)
        self._sites = {project.location.root: self._home}
        self._by_directory: dict[str, _Site | None] = {"": self._home}

    def placed(
        self, pending: PendingEvent, parts: Sequence[Work], failed: Collection[Work] = ()
    ) -> tuple[PendingEvent, list[Work]]:
        """A result about `parts`, with its context. The steps that wait on `failed` never ran."""
        return replace(pending, context=self._context(parts, failed)), [*map(self.work, parts)]

    def work(self, part: Work) -> Work:
        """A step as it reads from the worktree that it ran in."""
        site = self._site(part) or self._home
        work = site.line.parts[self._index(part)]
        # With `make -C PATH`, the stored text names the place however it is read.
        return (
            work if site is self._home or read_line(work.text).parts[-1].key == work.key else part
        )

    def is_outside(self, part: Work) -> bool:
        """Whether a step ran in some other repository, or in a folder that is in none."""
        return self._site(part) is None

    def written(self, part: Work) -> list[str]:
        """The files that an edit names, each from the top of its worktree."""
        project, command = self._project, CommandPayload.of(self._pending_event).command
        paths = written_paths(part, self.line.steps[self._index(part)], command) or []
        placed = (
            project.at(path).directory(project.location.root / path) for path in paths[:MOST_FILES]
        )
        return [
            it for it in placed if it and not is_anchored(it) and not project.settings.excludes(it)
        ]

    def _context(self, parts: Sequence[Work], failed: Collection[Work]) -> Json:
        given = self._pending_event.context
        sites = {self._site(part) for part in parts}
        elsewhere = None in sites and given.get("branch") not in (None, self._project.branch())
        if "commit_sha" in given or elsewhere or not parts:
            return self._home.after.context  # The caller says which tree it was.
        if len(sites) > 1 or (site := sites.pop()) is None:
            return given | stored_fields(Context, tree=TreeDoubt.UNKNOWN)
        own = [self._index(part) for part in parts]
        stopped = {self._index(part) for part in failed}
        ran = [
            index
            for index, (part, step) in enumerate(zip(self.line.parts, self.line.steps, strict=True))
            if not step.after & stopped and self._may_reach(index, part, site)
        ]
        return site.context(own, ran)

    def _may_reach(self, index: int, part: Work, site: "_Site") -> bool:
        """Whether a step could have changed a worktree."""
        if self._site(part) is site or site.paths(index) is not None:
            return True
        return self._site(part) is None and part.tool != "git"

    def _index(self, part: Work) -> int:
        """A line may hold the same step twice."""
        return next(index for index, it in enumerate(self.line.parts) if it is part)

    def _site(self, part: Work) -> "_Site | None":
        if part.directory not in self._by_directory:
            self._by_directory[part.directory] = self._find_site(part.directory)
        return self._by_directory[part.directory]

    def _find_site(self, directory: str) -> "_Site | None":
        if not self._project.checkout or self._pending_event.source is Source.IMPORT:
            return self._home
        there = self._project.holding(directory)
        if there is None:
            return None
        root = there.location.root
        if root not in self._sites:
            command = there.storable(CommandPayload.of(self._pending_event).command)
            line = read_line(command, self._start.as_posix(), root.as_posix())
            if len(line.parts) != len(self.line.parts):
                return None
            self._sites[root] = _Site(there, line, self._pending_event, self._started_ns, None)
        return self._sites[root]


class _Site:
    """One worktree, with the line as it reads from there. Numbers index the line's parts."""

    def __init__(
        self,
        project: Project,
        line: Line,
        pending: PendingEvent,
        started_ns: int | None,
        before: PendingEvent | None,
    ) -> None:
        self._project, self.line, self._pending_event = project, line, pending
        self._started_ns, self._before = started_ns, before
        self._paths: dict[int, list[str] | None] = {}

    @cached_property
    def after(self) -> PendingEvent:
        return add_git_context(self._project, self._pending_event, tree=True)

    def context(self, own: Sequence[int], ran: Sequence[int]) -> Json:
        parts = self.line.parts
        changing = [it for it in ran if self._rewrites(it)]
        earlier = [it for it in changing if it <= min(own)]
        later = [it for it in changing if it > min(own)]
        # A formatter is run for what it writes. A script may write what it then goes on to check.
        writers = [it for it in earlier if it not in own or parts[it].role is not Role.SCRIPT]
        switches = [parts[it] for it in later if switches_branch(parts[it])]
        deferred = [step for it in ran for step in deferred_steps(parts[it])]
        switched = bool(switches) or any(map(switches_branch, deferred)) or self._was_switched(ran)
        before = [it for it in earlier if it not in own]
        put_back = self._was_put_back(before, later) or (before and any(map(rewrites, deferred)))
        left = self._branch_left_by(switches)
        # On no known branch, a pass would answer the failures of every branch.
        if put_back or (switches and not left):
            doubt = TreeDoubt.OTHER
        elif switched or self._changed_by(later, own) or self._changed_meanwhile(writers):
            doubt = TreeDoubt.UNKNOWN
        else:
            unchanged = set(earlier) <= set(own)
            return (self._before if self._before and unchanged else self.after).context
        # A commit without `changes` would be read as a clean tree, so both go.
        dropped = (*_TREE_FIELDS, "branch") if switched else _TREE_FIELDS
        kept = {name: it for name, it in self.after.context.items() if name not in dropped}
        return (
            kept
            | Context(branch=left or "").stored()
            | self._pending_event.context
            | stored_fields(Context, tree=doubt)
        )

    def _branch_left_by(self, switches: Sequence[Work]) -> str | None:
        """The branch from which the line went on to the present one, if it moved just once."""
        git = self._project.git()
        if not git or len(switches) != 1 or self._pending_event.source is Source.IMPORT:
            return None
        if not {"-", self._project.branch()}.intersection(switches[0].targets):
            return None
        name = if_known(git.text("rev-parse", "--symbolic-full-name", "@{-1}")) or ""
        return self._project.label(name.removeprefix("refs/heads/")) or None

    def paths(self, index: int) -> list[str] | None:
        """The worktree's own files that a step names as written. None if it may write others."""
        if index not in self._paths:
            self._paths[index] = self._find_paths(index)
        return self._paths[index]

    def _find_paths(self, index: int) -> list[str] | None:
        work, step = self.line.parts[index], self.line.steps[index]
        named = written_paths(work, step, CommandPayload.of(self._pending_event).command)
        if named is None or (rewrites(work) and work.role is not Role.EDIT):
            return None
        return [it for it in named if not is_anchored(it) and not is_generated(it)]

    def _rewrites(self, index: int) -> Rewrites:
        return Rewrites.NEVER if self.paths(index) == [] else rewrites(self.line.parts[index])

    def _was_put_back(self, earlier: Sequence[int], later: Sequence[int]) -> bool:
        """Whether the line set a tree up for the step, and took it down afterwards."""
        parts = self.line.parts
        if any(parts[it].action in ("git stash pop", "git stash apply") for it in later):
            return True
        edits = [it for it in earlier if self._rewrites(it) is Rewrites.SURELY]
        written = {path for it in edits for path in self.paths(it) or ()}
        restores = (it for it in later if parts[it].action in ("cp", "mv"))
        # Going on to another branch undoes a checkout, but takes an edit along or leaves it there.
        moved = any(takes_back(parts[it]) for it in edits)
        undoing = (it for it in later if moved or not switches_branch(parts[it]))
        return bool(edits) and (
            any(takes_back(parts[it]) for it in undoing)
            or any(written.intersection(self.paths(it) or ()) for it in restores)
        )

    def _changed_by(self, later: Sequence[int], own: Sequence[int]) -> bool:
        """Whether a later step may have changed the tree. The files' times can clear it."""
        counted = (it for it in later if it not in own or self._rewrites(it) > Rewrites.PERHAPS)
        worst = max(map(self._rewrites, counted), default=Rewrites.NEVER)
        if worst in (Rewrites.NEVER, Rewrites.SURELY):
            return bool(worst)
        return self._started_ns is None or bool(self._touched)

    def _changed_meanwhile(self, earlier: Sequence[int]) -> bool:
        """Whether a file was written while the line ran, and not by a step that came first."""
        if self._touched is None:
            return True
        if not self._touched or not self._touched.isdisjoint(self._edited_by_tools):
            return bool(self._touched)
        in_turn = (it for it in earlier if not self.line.steps[it].loose)
        named = [self.paths(it) for it in in_turn if self._rewrites(it) >= Rewrites.LIKELY]
        if None in named:
            return False
        explained = tuple(f"{path}/" for paths in named for path in paths or ())
        return not all(f"{path}/".startswith(explained) for path in self._touched)

    def _was_switched(self, ran: Sequence[int]) -> bool:
        """Whether someone else checked another branch out."""
        checkout, since = self._project.checkout, self._started_ns
        steps = (self.line.parts[it] for it in ran)
        by_the_line = any(it.tool in ("git", "gh") and it.role is not Role.PROBE for it in steps)
        return bool(checkout and since and not by_the_line and switched_since(checkout, since))

    @cached_property
    def _touched(self) -> set[str] | None:
        """The files written while the line ran, less what a run generates. None if git fails."""
        checkout, since = self._project.checkout, self._started_ns
        changes = Context.of(self.after).changed_blobs
        if checkout is None or since is None or changes is None:
            return set()
        gone = Context.of(self._before).changed_blobs or {} if self._before else {}
        changes = {path: it for path, it in changes.items() if not it == gone.get(path) == DELETED}
        touched = touched_since(checkout, checkout.git(), changes, since)
        if touched is None:
            return None
        return {
            path
            for path, tracked in touched.items()
            if ((tracked or is_source(path)) and not is_generated(path))
            or path in self._edited_by_tools
        }

    @cached_property
    def _edited_by_tools(self) -> set[str]:
        """What the run's other calls, such as a subagent's, have edited since the line began."""
        store, since_ms = self._project.store, (self._started_ns or 0) // 1_000_000
        run = self._project.label(Context.of(self._pending_event).run_id)
        waiting = waiting_records(self._project)
        left = waiting.edited_since(run, self._started_ns or 0)
        if waiting.avoids_store:
            return left
        with store.reading():
            edits = takewhile(lambda it: it.wall_ms > since_ms, store.linked_newest(edits_key(run)))
            return left | {path for edit in edits for path in EditPayload.of(edit).files}
