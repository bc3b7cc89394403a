"""What a gotcha holds: a failure that runs met, and what later worked."""

from collections.abc import Sequence
from functools import cached_property

from provalume._dataclass import dataclass
from provalume.model.fixes import WORKAROUNDS, Fix, FixKind
from provalume.model.records import Content
from provalume.model.runs import main_parts, parts_of
from provalume.model.values import Json
from provalume.text.shell import Work, read_line

# When no more code than this changed, the cure lies in it, whatever the error names.
_FEW_FILES = 1


def stored_fixes(content: Json) -> list[Json]:
    """A memory's fixes as stored, each of which reads as the context in which it worked.

    This is asked of every memory that is ranked, so it does without reading the rest.
    """
    fixes = (content.get("resolution"), content.get("workaround")) if "open" in content else ()
    return [it for it in fixes if it and isinstance(it, dict)]


@dataclass(frozen=True)
class GotchaContent(Content):
    """A command's failures with one set of errors.

    A gotcha that someone wrote, such as a review's lesson, has no `occurrences`. It may have a fix.
    """

    command: str = ""
    work: tuple[str, ...] = ()  # its steps, if there are several
    test: str = ""
    exit_code: int | None = None
    purpose: str = ""
    occurrences: int = 0
    causes: tuple[str, ...] = ()
    excerpt: str = ""
    error_kind: str = ""
    failure_signature: str = ""
    missing_wrapper: str = ""
    files: tuple[str, ...] = ()  # those that were being changed
    branch: str | None = None  # of the last failure
    last_seen_at: str = ""
    open: bool | None = None  # as stored: read `stands`
    reopened: bool = False
    worked_around: bool = False
    # The latest fix and the latest way around, as stored: read `fixes`.
    resolution: Json | None = None
    workaround: Json | None = None

    @property
    def stands(self) -> bool:
        """Whether nothing has closed it since it last happened."""
        return self.open is not False

    @cached_property
    def parts(self) -> tuple[Work, ...]:
        """The steps that failed."""
        return parts_of(self.command, self.work)

    @cached_property
    def fixes(self) -> Sequence[Fix]:
        """What is known to have worked after the failure, the latest first."""
        if self.open is None:
            return ()
        around = self.workaround if self.workaround != self.resolution else None
        return tuple([Fix.read(it) for it in (self.resolution, around) if it])

    @property
    def helpfulness(self) -> int:
        """Its rank among those with one error: higher with a fix, and highest with a clean one."""
        return max((1 + fix.is_clean for fix in self.fixes), default=0)

    @property
    def is_fixed_elsewhere(self) -> bool:
        """Whether it was closed on another branch than its own, which may never get the fix."""
        return not self.stands and self.was_answered_elsewhere

    @property
    def was_answered_elsewhere(self) -> bool:
        """Whether its latest fix is known to be on another branch than its last failure."""
        return bool(self.branch) and any(
            it.branch not in ("", self.branch) for it in self.fixes[:1]
        )

    @property
    def declared_commit(self) -> str | None:
        """The commit that was reported as its latest fix, if one was."""
        return next((it.commit_sha for it in self.fixes[:1] if it.kind is FixKind.LANDED), None)

    @property
    def awaits_commit(self) -> bool:
        """Whether a commit may be declared as the fix: the first to be declared is."""
        return bool(self.failure_signature) and (self.stands or self.declared_commit is None)

    @property
    def errors(self) -> list[str]:
        """Its first causes, and what its output says is wrong with the environment."""
        from provalume.text.output.causes.environment import is_environmental

        causes = self.causes[:3]
        lines = (it[:300] for it in self.excerpt.splitlines()[:100])
        return [*causes, *[it for it in lines if it not in causes and is_environmental(it)][:2]]

    @property
    def whole_failure(self) -> str:
        """Its command and output, which name more files than its causes do."""
        return f"{self.command}\n{self.excerpt}"

    def wrapper_dropped_by(self, command: str) -> str:
        """The wrapper whose absence was the error, if a command does without it."""
        from provalume.text import remedies

        wrapper = self.missing_wrapper
        return wrapper if wrapper and not remedies.uses(command, wrapper) else ""

    def is_tied_to(self, fix: Fix) -> bool:
        """Whether a fix plainly bears on the error, and may be told unasked."""
        if fix.kind in (FixKind.FLAKY, FixKind.UNKNOWN):
            return False
        if fix.kind in (FixKind.DECLARED, FixKind.LANDED, FixKind.APPROVED) or not fix.changes_code:
            return True
        from provalume.text import remedies
        from provalume.text.output.causes.environment import is_environmental

        steps = (part for step in fix.steps for part in main_parts(read_line(step)))
        environmental = any(map(is_environmental, self.causes[:1]))
        if any(remedies.tie(it, self.errors) for it in steps):
            return True
        if environmental and fix.kind in WORKAROUNDS:
            return True
        from provalume.text import changed_files

        ties = changed_files.ties(fix.files, self.causes, self.whole_failure)
        suspects = [it for it in ties.values() if it >= 0]
        few = 0 < len(suspects) <= _FEW_FILES and not fix.more_files
        return any(suspects) or (few and not environmental and not remedies.is_lacking(self.causes))
