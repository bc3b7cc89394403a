"""Whether evidence applies where the reader stands: a worktree, a branch or a commit."""

from collections.abc import Iterable, Mapping
from typing import Any

from provalume._dataclass import replace
from provalume._project import Project
from provalume.errors import ValidationError
from provalume.git import refs
from provalume.git.process import Git, required
from provalume.git.trees import is_object_id
from provalume.model import labels
from provalume.model.contents.gotchas import GotchaContent, stored_fixes
from provalume.model.contexts import Context
from provalume.model.enums import LANDINGS, Applicability, EventType, IntegrationState, TrustState
from provalume.model.events import Event, text
from provalume.model.fixes import Fix, FixKind
from provalume.model.index_keys import fate_key, withdrawn_key
from provalume.model.memories import Memory
from provalume.model.payloads.landings import in_branch_order
from provalume.model.sentences import what_worked

Where = Mapping[str, Any]
# Each costs two git calls. Beyond these, a failure may have had any commit.
_MOST_FAILURES_PLACED = 3
_MOST_FIXES_PLACED = 3


def _is_edit(fix: Fix) -> bool:
    return fix.kind is FixKind.CHANGE and bool(fix.files)


class Viewpoint:
    """Judges whether evidence applies to the reader's tree.

    It asks git a fixed number of questions, however much is judged.
    """

    def __init__(self, project: Project, branch: str | None = None, at: str | None = None) -> None:
        self._project = project
        self.git = project.git()
        here = project.branch()
        self.branch = project.label(branch) if branch else None if at else here
        self.is_worktree = not at and self.branch == here
        # The commit whose history counts. None where git cannot place the reader.
        self.tip: str | None = "HEAD" if self.git else None
        if self.git and not self.is_worktree:
            tip = refs.resolve(self.git, at) if at else refs.branch_tip(self.git, branch or "")
            self.tip = required(tip)
            if at and self.tip is None:
                raise ValidationError(f"git knows no commit {project.label(at)[:70]!r}: check it.")
        self._pinned = bool(at)
        self._in_history: dict[str, bool] = {}
        self._fates: dict[str, Where] = {}
        self._lacked: dict[tuple[str, str], bool] = {}
        self._commits: dict[Fix, tuple[str, list[str]]] = {}
        self._on_trunk: bool | None = None
        self._expected: list[Fix] = []
        self._reverted: dict[Fix, bool] = {}

    def prepare(self, memories: Iterable[Memory], *, fates: bool = True) -> None:
        """Look up, all at once, the commits behind the memories that are about to be judged.

        Only `of_fix` needs the `fates` of their fixes.
        """
        places: list[Where] = []
        fated: list[Fix] = []
        for memory in memories:
            fixes = stored_fixes(memory.content)
            if away := [it for it in (memory.context, *fixes) if not self._is_own_branch(it)]:
                places += [*away, memory.landing]
            if fates and fixes:
                fated += GotchaContent.of(memory).fixes
        if fated:
            with self._project.store.reading():  # One transaction for them all.
                found = [(fix, self._fate_of(fix)) for fix in fated]
            # Where it landed is no matter for a fix on the reader's own branch, unless reverted.
            places += [
                it for fix, it in found if it.get("reverted") or not self._is_own_branch(fix.place)
            ]
            self._expected += fated
        self.look_up(text(place, "commit_sha") for place in places)

    def look_up(self, commits: Iterable[str]) -> None:
        unknown = set(filter(None, commits)) - self._in_history.keys()
        if self.git and self.tip and unknown:
            self._in_history |= refs.in_history(self.git, unknown, self.tip)

    def holds(self, commit: str | None) -> bool | None:
        """Whether a commit that was looked up is in the reader's history. None if unknown."""
        return self._in_history.get(commit or "")

    def of_memory(self, memory: Memory) -> Applicability:
        if not memory.is_current or memory.integration_state is IntegrationState.REVERTED:
            return Applicability.HISTORICAL
        if memory.trust_state is TrustState.INTEGRATED and memory.vouched and not memory.landing:
            return Applicability.CURRENT
        recorded = self._of_place(memory.context)
        if memory.doubt == "abandoned":
            return Applicability.HISTORICAL
        if memory.doubt and (memory.is_landed or recorded is not Applicability.CURRENT):
            return Applicability.UNCERTAIN
        if memory.is_landed and recorded is not Applicability.CURRENT:
            return self._of_landing(memory.landing)
        return recorded

    def of_fix(self, fix: Fix) -> Applicability:
        """Whether the tree on which a command passed is part of the reader's."""
        fate, recorded = self._fate_of(fix), self._of_place(fix.place)
        undone = fate.get("reverted") and self._of_landing(fate) is Applicability.CURRENT
        if undone or fate.get("withdrawn"):
            return Applicability.HISTORICAL
        if fate and recorded is not Applicability.CURRENT:
            recorded = self._of_landing(fate)
        gone = recorded is Applicability.CURRENT and self._is_reverted(fix)
        return Applicability.HISTORICAL if gone else recorded

    def worded(self, fix: Fix) -> str:
        """A recorded fix in words, with its whereabouts if the reader's tree does not have it."""
        whereabouts = {
            Applicability.CROSS_SCOPE: f" (on {labels.location_label(fix.place)}, not seen here)",
            Applicability.HISTORICAL: " (since reverted or withdrawn)",
        }
        return what_worked(self.with_commit(fix)) + whereabouts.get(self.of_fix(fix), "")

    def _is_reverted(self, fix: Fix) -> bool:
        """A fix committed straight to the reader's branch had no landing for a scan to undo."""
        if not (self.git and self.is_worktree and _is_edit(fix)):
            return False
        if fix not in self._reverted:
            from provalume.track.reverted_fixes import RevertedFixes

            asked = [it for it in (fix, *self._expected) if _is_edit(it)]
            found, self._expected = RevertedFixes(self._project).by_commits(asked), []
            self._reverted |= {it: it in found for it in asked}
        return self._reverted[fix]

    def came_without(self, failure: Event, commit: str) -> bool:
        """Whether git shows that a failure's tree was clean, and did not have a commit."""
        tested = failure.commit_sha or ""
        if not self.git or not is_object_id(tested) or Context.of(failure).changed_blobs != {}:
            return False
        if (commit, tested) not in self._lacked and len(self._lacked) < _MOST_FAILURES_PLACED:
            found = refs.in_history(self.git, [commit], tested)
            self._lacked[commit, tested] = found.get(commit) is False
        return self._lacked.get((commit, tested), False)

    def arrival_of(self, fix: Fix) -> str:
        """The commit that brought a fix: its landing, or else the one that it passed on."""
        fate = self._fate_of(fix)
        if fate:
            return "" if fate.get("reverted") else text(fate, "commit_sha")
        return "" if fix.dirty else fix.commit_sha

    def with_commit(self, fix: Fix) -> Fix:
        """A fix that passed uncommitted, with the commit that has since brought it here, if any."""
        if not (self.git and self.is_worktree and fix.dirty and fix.files) or fix.committed:
            return fix
        if fix not in self._commits and len(self._commits) < _MOST_FIXES_PLACED:
            self._commits[fix] = self._commit_of(self.git, fix)
        commit, changed = self._commits.get(fix, ("", []))
        committed = tuple(path for path in fix.files if path in changed)
        return replace(fix, after_commit=commit, committed=committed) if committed else fix

    def _commit_of(self, git: Git, fix: Fix) -> tuple[str, list[str]]:
        from provalume.git.history import first_commit_of, last_change

        with self._project.store.reading():
            passed = self._project.store.event(fix.event_id)
        path, since = fix.files[0], fix.commit_sha
        blob = (Context.of(passed).changed_blobs or {}).get(path, "") if passed else ""
        found = first_commit_of(git, path, blob, since=since)
        # A landing holds the change even if the file has had other edits.
        return (
            found if found[0] else last_change(git, path, since=since, until=self.arrival_of(fix))
        )

    def _of_place(self, where: Where) -> Applicability:
        if self._is_own_branch(where):
            return Applicability.CURRENT
        place = Context.read(where)
        branch, commit = place.branch, place.commit_sha
        if not (branch or commit or self._pinned):
            return Applicability.CURRENT
        # At a commit, evidence from an uncommitted tree was let in only if that commit holds it.
        if self.holds(commit) and (self._pinned or not place.dirty):
            return Applicability.CURRENT
        known = (branch and self.branch) or self.holds(commit) is False
        return Applicability.CROSS_SCOPE if known else Applicability.UNCERTAIN

    def _of_landing(self, landing: Where) -> Applicability:
        holds = self.holds(text(landing, "commit_sha"))
        if holds or (not self._pinned and (self.tip is None or self._is_on_trunk())):
            return Applicability.CURRENT
        return Applicability.UNCERTAIN if holds is None else Applicability.CROSS_SCOPE

    def _is_own_branch(self, where: Where) -> bool:
        return not self._pinned and bool(self.branch) and where.get("branch") == self.branch

    def _is_on_trunk(self) -> bool:
        """What has landed holds on the integration branch, even if this copy of it lags."""
        if self._on_trunk is None:
            self._on_trunk = self._project.is_trunk(self.branch or "")
        return self._on_trunk

    def _fate_of(self, fix: Fix) -> Where:
        """The withdrawal, or else the last landing or revert, of the pass behind a fix."""
        passed, store = fix.event_id, self._project.store
        if passed not in self._fates:
            with store.reading():
                told = [it for it in store.linked(fate_key(passed)) if it.event_type in LANDINGS]
                withdrawn = store.linked_since(withdrawn_key(passed))
            self._fates[passed] = {"withdrawn": True} if withdrawn else {}
            for last in [] if withdrawn else in_branch_order(told)[-1:]:
                reverted = last.event_type == EventType.INTEGRATION_REVERTED
                self._fates[passed] = {"commit_sha": last.commit_sha, "reverted": reverted}
        return self._fates[passed]
