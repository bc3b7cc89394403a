"""What the events about commands and edits say."""

from collections.abc import Sequence
from functools import cached_property

from blake3 import blake3

from provalume._dataclass import dataclass
from provalume.model.records import Payload
from provalume.model.runs import parts_of, work_key, work_texts
from provalume.model.values import Json
from provalume.text.output.signatures import signature
from provalume.text.shell import Work

_SIGNS_OF_A_PASS = {"silence": "it printed nothing", "next step": "the step that waited on it ran"}


@dataclass(frozen=True)
class CommandPayload(Payload):
    """`verification.*`, `command.*`, `output.passed` and `agent.failure_report`.

    A run's lists hold edits among its commands, so an `edit.noted` reads as one too.
    """

    command: str = ""
    work: tuple[str, ...] = ()  # the steps of the line that this is about, unless it is all of it
    exit_code: int | None = None
    excerpt: str = ""
    causes: tuple[str, ...] = ()  # as stored: read `stated_causes`
    purpose: str = ""
    error_kind: str = ""
    test: str = ""
    files: tuple[str, ...] = ()
    masked: bool = False  # the exit status was not the step's own
    known_by: str = ""
    one_off: bool = False
    again: tuple[str, ...] = ()
    returned: tuple[str, ...] = ()
    resolves_signature: str = ""
    fixes: tuple[Json, ...] = ()  # see `Fix.entry`

    @property
    def shell_text(self) -> str:
        """The steps that this is about, as one line."""
        return " && ".join(work_texts(self.command, self.work))

    @cached_property
    def parts(self) -> tuple[Work, ...]:
        """The steps that this is about. Empty for an edit that no command made."""
        return parts_of(self.command, self.work)

    @property
    def stated_causes(self) -> Sequence[str]:
        """The lines that state each failure. They are not stored when they are the excerpt."""
        return self.causes or ((self.excerpt,) if self.excerpt else ())

    @cached_property
    def failure_signature(self) -> str:
        """One name for a command together with the set of errors that it gave."""
        errors = sorted({signature(cause) for cause in self.stated_causes})
        return blake3("\0".join((work_key(self.parts), *errors)).encode()).hexdigest(16)

    @property
    def how_read(self) -> str:
        """Say how a pass that was read from output is known."""
        sign = _SIGNS_OF_A_PASS.get(self.known_by) or " ".join(self.excerpt.split())
        return f"read from its output: {sign}".rstrip(": ")


@dataclass(frozen=True)
class EditPayload(Payload):
    """`edit.noted`."""

    files: tuple[str, ...] = ()
    work: tuple[str, ...] = ()  # the step that made the edit, if it can be run again

    @property
    def parts(self) -> tuple[Work, ...]:
        return parts_of("", self.work)


@dataclass(frozen=True)
class DeclaredFixPayload(Payload):
    """`fix.declared`."""

    fixes: tuple[Json, ...]  # see `Fix.entry`
