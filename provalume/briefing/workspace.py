"""What the reader's checkout adds to the commands: which files are the project's, which changed."""

import posixpath
import re
from collections.abc import Iterable, Sequence
from functools import cached_property

from provalume._project import Project
from provalume.briefing.commands import is_experiment, is_within, script_path
from provalume.briefing.history import RunHistory, RunStep
from provalume.capture.fixes import tree_of
from provalume.git.process import if_known
from provalume.git.trees import Tree, changed_between, is_object_id, snapshot
from provalume.model.contexts import Context
from provalume.model.payloads.commands import EditPayload
from provalume.text.shell import Role, Work
from provalume.text.shell.words import is_anchored, locate


class Workspace:
    """The reader's checkout, as far as it bears on which commands can be offered.

    With no repository, it goes by what runs were seen to write.
    """

    def __init__(self, project: Project, history: RunHistory) -> None:
        self._project, self._history, self._git = project, history, project.git()
        self._tracked: dict[str, bool] = {}
        self._made: dict[str, set[str]] = {}

    def has(self, path: str) -> bool | None:
        """Whether a path is in the checkout. None where there is no checkout to look in."""
        if self._git is None or is_anchored(path):
            return None
        return (self._project.location.root / path).exists()

    def is_scratch(self, step: RunStep, work: Work) -> bool:
        """Whether a check is an experiment, or runs something that is not the project's."""
        script = script_path(work)
        if script and work.role is not Role.SCRIPT and self._is_tracked(script):
            return False
        return is_experiment(work) or self.is_unavailable(step, work)

    def is_private(self, step: RunStep, work: Work) -> bool:
        """Whether a check concerns only the run that made it."""
        return self.is_scratch(step, work) or self._is_on_own_files(step, work)

    def is_unavailable(self, step: RunStep, work: Work) -> bool:
        """Whether a command needs a script or a folder that its run made, or that is gone."""
        script, folder = (
            "" if self._is_tracked(it) else it for it in (script_path(work), work.directory)
        )
        if work.role is Role.SCRIPT or (script and self.has(script)):
            return True
        made = self._made_by(step.run) if script or folder else set()
        if script in made or (folder and any(is_within(folder, it) for it in made)):
            return True
        return self._was_removed(step, script or folder)

    def _is_on_own_files(self, step: RunStep, work: Work) -> bool:
        """Whether a check was run only on files at the top that its run wrote, untracked since."""
        paths = _target_paths(work)
        loose = bool(paths) and all(posixpath.dirname(it) == work.directory for it in paths)
        made = loose and self._made_by(step.run).issuperset(paths)
        return made and not any(map(self._is_tracked, paths))

    def are_own_scripts(self, run: str, parts: Sequence[Work], files: Sequence[str]) -> bool:
        """Whether files are only what a run wrote at the top to try something, and then ran."""
        ran = {path for work in parts for path in (script_path(work), *_target_paths(work))}
        if ran.isdisjoint(files) or any("/" in it for it in ran.intersection(files)):
            return False
        return self._made_by(run).issuperset(files) and not any(map(self._is_tracked, ran))

    def names_own_file(self, step: RunStep, said: str) -> bool:
        """Whether some words name a file or a folder at the top that a step's run made."""
        made = (it for it in self._made_by(step.run) if not self._is_tracked(it))
        names = {it.partition(".")[0] for it in made if "/" not in it}
        names |= {script_path(it).partition(".")[0] for it in step.parts}
        return not names.isdisjoint(re.findall(r"[\w-]+", said))

    def changed_since(self, step: RunStep, paths: Iterable[str]) -> list[str]:
        """Those of the paths that git shows to differ from the tree on which a step ran."""
        then, wanted = tree_of(Context.of(step.event)), set(paths)
        now = self._tree if then and wanted else None
        changed = changed_between(self._git, then, now) if then and now else None
        return [path for path in changed or () if path in wanted]

    @cached_property
    def _tree(self) -> Tree | None:
        return snapshot(self._git, ignore=[self._project.location.database]) if self._git else None

    def _is_tracked(self, path: str) -> bool:
        """Whether git is known to track a path. Nothing else is recommended to the next run."""
        if not (path and self._git and self.has(path)):
            return False
        if path not in self._tracked:
            self._tracked[path] = bool(if_known(self._git.text("ls-files", "-z", "--", path)))
        return self._tracked[path]

    def _was_removed(self, step: RunStep, path: str) -> bool:
        commit = step.event.commit_sha or ""
        if not (path and self._git and self.has(path) is False and is_object_id(commit)):
            return False
        return bool(if_known(self._git.text("ls-tree", "--name-only", commit, "--", path)))

    def _made_by(self, run: str) -> set[str]:
        """The files that a run wrote, and the folders that it made."""
        if run not in self._made:
            made = self._made[run] = set()
            for step in (it for it in self._history.steps(run) if it.is_edit):
                made.update(EditPayload.of(step.event).files)
                folders = (it for it in step.parts if it.action == "mkdir")
                made.update(locate(it.directory, name) for it in folders for name in it.targets)
        return self._made[run]


def _target_paths(work: Work) -> list[str]:
    return [locate(work.directory, it.partition("::")[0]) for it in work.targets]
