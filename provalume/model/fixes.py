"""What later worked after a failure, as a typed value, and whether it bears on the error."""

from collections.abc import Mapping
from enum import StrEnum
from typing import Any, Self

from provalume._dataclass import dataclass, replace
from provalume.model.contexts import Context
from provalume.model.events import mapping, text
from provalume.model.records import Record, stored_fields
from provalume.model.runs import causes_of, main_parts
from provalume.model.values import Json
from provalume.text import changed_files, remedies
from provalume.text.output.causes.failure_signs import is_environmental
from provalume.text.shell import read_line

# When no more code than this changed, the cure lies in it, whatever the error names.
_FEW_FILES = 1


class FixKind(StrEnum):
    """How a later pass relates to a failure."""

    CHANGE = "change"  # files changed
    INSTALL = "install"
    STEP = "step"  # a build, a started service or the like
    FLAKY = "flaky"  # the tree is known to be the same, and nothing was done
    UNKNOWN = "unknown"
    DECLARED = "declared"
    LANDED = "landed"
    APPROVED = "approved"  # of a review's lesson
    RUNNER = "runner"  # another runner, or a wrapper left out
    VARIANT = "variant"


# These show a way around the failure. The command that failed may well fail again.
WORKAROUNDS = (FixKind.RUNNER, FixKind.VARIANT)


@dataclass(frozen=True)
class Fix(Record):
    """What came between a failure and the pass, landing or approval that answered it."""

    kind: FixKind = FixKind.UNKNOWN
    command: str = ""  # that passed
    difference: str = ""  # from the command that failed
    broader: bool = False
    steps: tuple[str, ...] = ()  # in the order in which they ran
    installs: tuple[str, ...] = ()  # those of the steps that install packages
    files: tuple[str, ...] = ()  # the likeliest first
    more_files: int = 0
    edited: bool = False  # files were edited, and it is not known which
    after_commit: str = ""
    committed: tuple[str, ...] = ()  # those of the files that `after_commit` changed
    lands_pass: bool = False  # a landing of the work whose pass had closed the failure
    reviewer: str = ""
    # The fold adds these, from the answering event. In an entry, `event_id` is the failure's.
    event_id: str = ""
    recorded_at: str = ""
    branch: str = ""
    commit_sha: str = ""
    dirty: bool = False

    @classmethod
    def read(cls, stored: Mapping[str, Any]) -> Self:
        """Read a fix that any release, or any other store, wrote."""
        fix = super().read(stored)
        return replace(fix, steps=fix.installs) if fix.installs and not fix.steps else fix

    def entry(self, failure_id: str) -> Json:
        """The entry for the `fixes` of the event that answers a failure."""
        steps = self.steps if self.steps != self.installs else ()
        said = replace(self, steps=steps, recorded_at="", branch="", commit_sha="", dirty=False)
        return said.stored() | stored_fields(Fix, event_id=failure_id, kind=self.kind)

    @property
    def place(self) -> Json:
        """Where it was seen to work, in the form of an event's context."""
        return stored_fields(
            Context, branch=self.branch, commit_sha=self.commit_sha, dirty=self.dirty
        )

    @property
    def changes_code(self) -> bool:
        return bool(self.files or self.more_files or self.edited or self.after_commit)

    @property
    def is_clean(self) -> bool:
        """Whether a command passed with nothing changed but the fix."""
        return sum((bool(self.steps), self.changes_code, self.kind in WORKAROUNDS)) == 1


def entry_target(entry: Json) -> str:
    """The id of the failure that an entry of an event's `fixes` answers."""
    return text(entry, "event_id")


def fixes_of(content: Mapping[str, Any]) -> list[Fix]:
    """What is known to have worked after a gotcha's failure, the latest first."""
    if "open" not in content:
        return []
    latest, around = (mapping(content.get(name)) for name in ("resolution", "workaround"))
    return [Fix.read(it) for it in (latest, around if around != latest else {}) if it]


def awaits_commit(gotcha: Mapping[str, Any]) -> bool:
    """Whether a commit may be declared as the fix: the first to be declared for a failure is."""
    declared = any(fix.kind is FixKind.LANDED for fix in fixes_of(gotcha)[:1])
    return "failure_signature" in gotcha and (gotcha["open"] or not declared)


def dropped_wrapper(gotcha: Mapping[str, Any], command: str) -> str:
    """The wrapper whose absence was a gotcha's error, if a command does without it."""
    wrapper = text(gotcha, "missing_wrapper")
    return wrapper if wrapper and not remedies.uses(command, wrapper) else ""


def is_tied(fix: Fix, gotcha: Mapping[str, Any]) -> bool:
    """Whether a fix plainly bears on the error in a gotcha's content, and may be told unasked."""
    if fix.kind in (FixKind.FLAKY, FixKind.UNKNOWN):
        return False
    if fix.kind in (FixKind.DECLARED, FixKind.LANDED, FixKind.APPROVED) or not fix.changes_code:
        return True
    causes = causes_of(gotcha)
    steps = (part for step in fix.steps for part in main_parts(read_line(step)))
    environmental = any(map(is_environmental, causes[:1]))
    if any(remedies.tie(it, errors_of(gotcha)) for it in steps):
        return True
    if environmental and fix.kind in WORKAROUNDS:
        return True
    ties = changed_files.ties(fix.files, causes, whole_failure(gotcha))
    suspects = [it for it in ties.values() if it >= 0]
    few = 0 < len(suspects) <= _FEW_FILES and not fix.more_files
    return any(suspects) or (few and not environmental and not remedies.is_lacking(causes))


def errors_of(gotcha: Mapping[str, Any]) -> list[str]:
    """A failure's first causes, and what its output says is wrong with the environment."""
    causes = causes_of(gotcha)[:3]
    lines = (it[:300] for it in text(gotcha, "excerpt").splitlines()[:100])
    return [*causes, *[it for it in lines if it not in causes and is_environmental(it)][:2]]


def whole_failure(gotcha: Mapping[str, Any]) -> str:
    """A failure's command and output, which name more files than its causes do."""
    return f"{text(gotcha, 'command')}\n{text(gotcha, 'excerpt')}"
