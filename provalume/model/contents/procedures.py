"""What a procedure holds: a command that has passed."""

from provalume._dataclass import dataclass
from provalume.model.records import Content
from provalume.model.runs import parts_of
from provalume.text.shell import Work


@dataclass(frozen=True)
class ProcedureContent(Content):
    """A command's passes. A how-to that someone wrote has no `occurrences`."""

    command: str = ""
    work: tuple[str, ...] = ()  # its steps, if there are several
    test: str = ""
    exit_code: int | None = None
    purpose: str = ""
    occurrences: int = 0
    masked: bool = False  # no run of it has had an exit status of its own
    how_read: str = ""  # set while every pass is one that was read from output
    read_passes: int = 0

    @property
    def parts(self) -> tuple[Work, ...]:
        """The steps that passed."""
        return parts_of(self.command, self.work)
