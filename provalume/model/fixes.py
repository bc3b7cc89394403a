"""What later worked after a failure, as a typed value, and whether it bears on the error."""

from collections.abc import Mapping
from enum import StrEnum
from typing import Any

from provalume._dataclass import dataclass
from provalume.model.events import mapping, number, text, texts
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
class Fix:
    """What came between a failure and the pass, landing or approval that answered it."""

    kind: FixKind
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
    # The fold adds these, from the answering event.
    event_id: str = ""
    recorded_at: str = ""
    branch: str = ""
    commit_sha: str = ""
    dirty: bool = False

    @classmethod
    def read(cls, stored: Mapping[str, Any]) -> "Fix":
        """Read a fix that any release, or any other store, wrote."""
        kind, installs = text(stored, "kind"), tuple(texts(stored, "installs"))
        return cls(
            kind=FixKind(kind) if kind in tuple(FixKind) else FixKind.UNKNOWN,
            command=text(stored, "command"),
            difference=text(stored, "difference"),
            broader=bool(stored.get("broader")),
            steps=tuple(texts(stored, "steps")) or installs,
            installs=installs,
            files=tuple(texts(stored, "files")),
            more_files=number(stored, "more_files") or 0,
            edited=bool(stored.get("edited")),
            after_commit=text(stored, "after_commit"),
            committed=tuple(texts(stored, "committed")),
            lands_pass=bool(stored.get("lands_pass")),
            reviewer=text(stored, "reviewer"),
            event_id=text(stored, "event_id"),
            recorded_at=text(stored, "recorded_at"),
            branch=text(stored, "branch"),
            commit_sha=text(stored, "commit_sha"),
            dirty=bool(stored.get("dirty")),
        )

    def entry(self, failure_id: str) -> Json:
        """The entry for the `fixes` of the event that answers a failure."""
        said = {
            "difference": self.difference,
            "broader": self.broader,
            "steps": list(self.steps) if self.steps != self.installs else [],
            "installs": list(self.installs),
            "files": list(self.files),
            "more_files": self.more_files,
            "edited": self.edited,
            "after_commit": self.after_commit,
            "committed": list(self.committed),
            "lands_pass": self.lands_pass,
            "reviewer": self.reviewer,
            "command": self.command,
        }
        return {"event_id": failure_id, "kind": self.kind} | {k: v for k, v in said.items() if v}

    @property
    def place(self) -> Json:
        """Where it was seen to work, in the form of an event's context."""
        return {"branch": self.branch, "commit_sha": self.commit_sha, "dirty": self.dirty}

    @property
    def changes_code(self) -> bool:
        return bool(self.files or self.more_files or self.edited or self.after_commit)

    @property
    def is_clean(self) -> bool:
        """Whether a command passed with nothing changed but the fix."""
        return sum((bool(self.steps), self.changes_code, self.kind in WORKAROUNDS)) == 1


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
