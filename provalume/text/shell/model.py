"""The values that reading a shell line gives."""

from enum import StrEnum

from provalume._dataclass import dataclass
from provalume._named_tuple import NamedTuple


class Role(StrEnum):
    """What a command is for, which decides what is worth remembering about it."""

    PROBE = "probe"  # only reads
    SETUP = "setup"  # changes the shell's own state
    EDIT = "edit"  # changes files
    INSTALL = "install"  # changes the environment
    SCRIPT = "script"  # runs a one-off program
    WORK = "work"


# The roles of the commands that a line is run for.
DOERS = (Role.WORK, Role.SCRIPT, Role.INSTALL)


class Place(NamedTuple):
    """Where a line starts. `directory` is from the root; the others are absolute, or empty."""

    directory: str = ""
    root: str = ""
    home: str = ""


class UnreadableError(Exception):
    """The text is not shell that can be taken apart with confidence."""


@dataclass(frozen=True)
class Work:
    """One simple command of a line.

    Reading `text` again gives the same `key`, `shape`, `family` and `runner`. The role can differ,
    since it also depends on the rest of the line.
    """

    text: str
    key: str  # the same for the same work, whatever the wrappers and spelling
    shape: str  # the runner and the way of calling the tool, without what it was called on
    family: str  # the tool, its subcommand and the directory
    tool: str
    runner: str = ""
    directory: str = ""
    targets: tuple[str, ...] = ()
    role: Role = Role.WORK
    action: str = ""  # the tool and its subcommand, as the table of tools names them
    program: str = ""  # the first program started, which a shell names when it is missing
    flags: tuple[str, ...] = ()  # meaningful flags that change how the work is done
    variables: tuple[str, ...] = ()  # NAME=value
    filters: tuple[str, ...] = ()  # flags without which more is run
    scope: tuple[str, ...] = ()  # all else that chooses, or may choose, what is run
    cut: bool = False  # a digest stands in for some of `text`, so it cannot be run
    routine: bool = False  # housekeeping: its failure is worth remembering, its success is not
    container: str = ""  # the name of the container, service or image that it runs in


# Stands for whatever is not a part, among the causes of a status.
NO_PART = -1


class Status(NamedTuple):
    """What the exit status of a construct tells. Numbers index `Line.parts`."""

    passes: frozenset[int] = frozenset()  # parts that passed if it is zero
    causes: frozenset[int] = frozenset()  # parts whose failure can make it non-zero

    def both(self, other: "Status") -> "Status":
        return Status(self.passes | other.passes, self.causes | other.causes)


class Step(NamedTuple):
    """How one part's status and output reach the line's. Numbers index `Line.parts`."""

    proved: bool = False  # the line's exit 0 means that this part ran and passed
    decides: bool = False  # its failure can be the line's status, if only under pipefail
    after: frozenset[int] = frozenset()  # parts that passed if this one ran at all
    into: tuple[int, ...] = ()  # later stages of its pipeline
    piped: bool = False  # it reads an earlier stage
    writes: tuple[str, ...] = ()  # files that take its output, relative to the root
    hidden: bool = False  # neither of its output streams is shown
    muted: bool = False  # its error stream is not shown
    diverted: bool = False  # its standard output is not shown
    joined: bool = False  # its error stream goes where its standard output goes
    appends: bool = False  # the files that it writes keep what they held
    words: tuple[str, ...] = ()  # as the first program receives them, wrappers included
    gates: frozenset[int] = frozenset()  # it ran if none of these failed
    rescues: frozenset[int] = frozenset()  # one of these failed if it ran, as after `||`
    loose: bool = False  # it may run out of turn, or more than once
    recorded: bool = False  # `provalume run` started it, and has recorded its result
    reports: Status | None = None  # the status that its words spell out, as in `echo $?`


@dataclass(frozen=True)
class Line:
    """The simple commands of a shell line, in order."""

    parts: tuple[Work, ...]
    literal: bool = False
    steps: tuple[Step, ...] = ()  # one for each part
    opaque: bool = False  # the line can fail although no part did, as with `! command`
