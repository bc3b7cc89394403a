"""What later worked after a failure, as a typed value."""

from collections.abc import Mapping
from enum import StrEnum
from typing import Any, Self

from provalume._dataclass import dataclass, replace
from provalume.model.contexts import Context
from provalume.model.events import text
from provalume.model.records import Record, stored_fields
from provalume.model.values import Json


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

    @property
    def advised(self) -> tuple[str, ...]:
        """The lines that whoever follows this fix would run, besides the one that failed."""
        return (*self.steps, self.command) if self.kind in WORKAROUNDS else self.steps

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
