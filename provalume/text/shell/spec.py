"""The vocabulary of the table of tools."""

from typing import Literal

from provalume._named_tuple import NamedTuple
from provalume.text.shell.model import Role


class Tool(NamedTuple):
    """What is known about a tool, or about one of its subcommands.

    Flags are listed with spaces between them. `-n|--jobs=` gives two spellings of one flag, and the
    `=` says that it takes a value. A subcommand has its tool's flags and telltale as well as its
    own, and its tool's role unless it names one.
    """

    role: Role | None = None

    flags: str = ""  # change how the work is done: a pass with others is a variant
    noise: str = ""  # change only what is printed: no part of the identity
    filters: str = ""  # without them, more is run
    selects: str = ""  # choose what is run: a pass with others is unrelated
    chdir: str = ""  # name the directory to work in
    picks: str = ""  # choose the environment: part of the runner
    placed: str = ""  # mean something else before the targets than after them
    reads: str = ""  # make the command a probe
    edits: str = ""  # make the command an edit
    inline: str = ""  # give an interpreter its program
    rehearses: str = ""  # only say what would be done: routine, and unrelated to a real run
    detaches: str = ""  # make it return before what it started has ended
    masks: str = ""  # make it exit 0 whatever it finds
    script: str = ""  # give a runner its command as shell text

    subcommands: bool = False  # the next word names a subcommand
    probes: str = ""  # subcommands, by role
    editors: str = ""
    installers: str = ""
    chores: str = ""  # subcommands that are routine
    aliases: str = ""  # `i=install`; `t=run+test` for two words; `=install` for no subcommand
    otherwise: str = ""  # the subcommand implied before a word that is none of the above

    # A `wrapper` leaves no trace, a `runner` picks the environment, an `interpreter` takes a
    # script, a `container` is a runner with files of its own, and a `remote` passes on all that
    # follows its first target untouched.
    starts: Literal["", "wrapper", "runner", "interpreter", "container", "remote"] = ""
    skips: int = 0  # words before its command: a time limit, a profile, a container
    names: str = ""  # matches further words before its command, such as versions
    marker: str = ""  # if one of these words is given, its command comes after it
    takes_text: bool = False  # a command of one word with spaces in it is shell text
    own_words: bool = False  # a word that names no known program may be a task or an argument
    fresh: bool = False  # each call starts from nothing, whatever the last one installed
    elsewhere: bool = False  # its container never holds this checkout, so the work is other work
    finds_programs: str = ""  # programs that a wrapper runs although they are not on the path
    loses_status: bool = False  # it may exit 0 although its command failed
    forks: bool = False  # it may return before what it started has ended, whatever its flags
    clusters: bool = True  # `-ab` is `-a -b`
    settings: bool = False  # `NAME=value` among the arguments is a flag
    goals: bool = False  # its operands name tasks, so they count as the subcommand
    finds: str = ""  # targets add up, and one that matches is also found from a parent directory
    dotted: bool = False  # `a.b` is inside `a`
    recursion: str = ""  # what must end a directory for it to be searched, as in `./...`
    inspects: str = ""  # matches a statement, given to a database client, that only reads
    routine: bool = False  # housekeeping: its failure is worth remembering, its success is not

    telltale: str = ""  # matches a line that it prints only when it fails
    silent: bool = False  # it can exit 1 without a word
    quotes: bool = False  # it prints stored text, which may be about some other failure
    relays: str = ""  # matches its flags when it prints what it downloads, which is stored text too
