"""Which steps of a line can be heard in its output, and what each of them could print."""

import posixpath
from collections.abc import Iterator, Sequence
from enum import Enum, auto

from provalume._named_tuple import NamedTuple
from provalume.text.output.dialects import DIALECTS, SCRIPT, TASKS, Dialect, dialect_of
from provalume.text.output.filters import View, filtered
from provalume.text.patterns import lazy
from provalume.text.shell.arguments import UNKNOWN, describe
from provalume.text.shell.model import DOERS, Line, Role, Work
from provalume.text.shell.words import is_temporary, locate

_CHECKS = lazy(r"(?i)test|spec|check|lint|verify|build|(?<![a-z])ci(?![a-z])")
_SHOWS = lazy(r"(?i)log|show|report|result|print|summar|view|status")
_LOG = lazy(r"(?i)(?<![a-z])(?:logs?|out|output|results?|reports?)(?![a-z])")
_SOURCE = lazy(
    r"\.(?:pyi?|go|mod|rs|[cm]?[jt]sx?|java|kt|cs|rb|php|[ch](?:pp)?|json|toml|ya?ml|cfg|ini)$"
)
# These put a name, a number or a sign before each line that they quote.
_PREFIXING = lazy(
    r"(?:git (?:-C \S+ )?(?:diff|grep|blame|log|show(?!.*:))|diff|nl)\b|\w*grep -\w*[nlc]"
)
_TALKING_EDITS = ("git", "patch", "apply_patch", "unzip", "tar", "mktemp")
_MUTE_PROBES = ("sleep", "true", "false", "test", "[", "[[", "((", "wait")


class Kind(Enum):
    CHECK = auto()  # its verdict can be read
    PROGRAM = auto()  # it is not known to run a check, though it might
    ECHO = auto()
    LISTING = auto()  # it prints nothing that could pass for a verdict
    QUOTE = auto()  # it prints stored text
    LOG = auto()  # it prints text that may well hold some other run's verdict


class Speaker(NamedTuple):
    """A step whose output is shown, at the place in the line where it is shown."""

    part: int  # its place in `Line.parts`
    kind: Kind
    dialect: Dialect = Dialect()
    view: View = View()
    errors_shown: bool = True
    in_order: bool = True  # its errors cannot turn up elsewhere in the output
    shares_pipe: bool = False  # other steps feed the same filters
    log_of_run: bool = False  # it is heard through a file that it wrote

    @property
    def dialects(self) -> tuple[Dialect, ...]:
        """Those in which it may speak."""
        return (self.dialect, *TASKS) if self.dialect.runs else (self.dialect,)


def speakers(line: Line) -> Iterator[Speaker]:
    """Give the steps in the order in which their output is shown."""
    for index, (work, step) in enumerate(zip(line.parts, line.steps, strict=True)):
        if step.piped and work.role not in DOERS:
            continue
        last = line.steps[step.into[-1]] if step.into else step
        if step.diverted or last.diverted or any(line.parts[i].role in DOERS for i in step.into):
            if work.role in DOERS and not step.muted and not step.joined:
                yield Speaker(index, Kind.PROGRAM, view=View(opaque=True), in_order=False)
        elif (writer := _writer(line, index)) is not None:
            yield _through_log(line, writer, index)
        elif kind := _kind(line, index):
            rivals = [it for it in line.steps if it.into[-1:] == step.into[-1:] and not it.piped]
            yield Speaker(
                index,
                kind,
                dialect_for(work, step.words) or Dialect(),
                _view(line, step.into),
                errors_shown=not step.muted,
                in_order=step.joined or step.muted,
                shares_pipe=bool(step.into) and len(rivals) > 1,
            )


def dialect_for(work: Work, words: Sequence[str]) -> Dialect | None:
    """Give the way in which a step states its result, if it is known to state one."""
    if work.routine or work.role is Role.PROBE:
        return None
    if "--test" in words and "node" in words:
        return DIALECTS["node --test"]
    if dialect := dialect_of(work.action):
        return dialect
    tool = describe(work.action)
    if tool.starts == "remote":
        inner = [posixpath.basename(it) for it in work.targets[1:4]]
        quoting = any(describe(it).quotes for it in inner[:1])
        return SCRIPT if not quoting and any(map(DIALECTS.get, inner)) else None
    if tool.quotes or describe(work.action.partition(" ")[0]) is not UNKNOWN:
        return None
    name = f"{work.tool} {work.action}"
    return SCRIPT if _CHECKS.search(name) and not _SHOWS.search(name) else None


def _kind(line: Line, index: int) -> Kind | None:
    work, step = line.parts[index], line.steps[index]
    tool = describe(work.action)
    if dialect_for(work, step.words):
        return Kind.LOG if step.loose else Kind.CHECK
    if work.action in ("echo", "printf"):
        return Kind.ECHO
    if work.role in DOERS:
        return Kind.LOG if tool.quotes or tool.relays else Kind.PROGRAM
    if work.role is not Role.PROBE:
        return Kind.LISTING if work.tool in _TALKING_EDITS else None
    if work.action in _MUTE_PROBES:
        return None
    if any(line.parts[i].action == "xargs" for i in step.into) or "-exec" in step.words:
        return Kind.LOG
    if not tool.quotes or _PREFIXING.match(" ".join(step.words[:6])):
        return Kind.LISTING
    files = _files(work)
    if files and all(map(_SOURCE.search, files)):
        return Kind.LISTING
    logs = any(_LOG.search(it) or is_temporary(it) or "$" in it for it in files)
    return Kind.LOG if logs or not files else Kind.QUOTE


def _files(work: Work) -> list[str]:
    takes_program = work.action in ("grep", "egrep", "rg", "sed", "awk", "jq")
    skip = takes_program and not any(flag.startswith("-e ") for flag in work.flags)
    return [locate(work.directory, target) for target in work.targets[skip:]]


def _view(line: Line, stages: Sequence[int], view: View = View()) -> View:  # noqa: B008
    for index in stages:
        work = line.parts[index]
        view = filtered(view, work.action, line.steps[index].words[1:])
    return view


def _writer(line: Line, reader: int) -> int | None:
    """Find the one earlier step whose output fills the file that a probe reads."""
    work = line.parts[reader]
    files = _files(work) if work.role is Role.PROBE and describe(work.action).quotes else []
    if len(files) != 1 or line.steps[reader].loose:
        return None
    writers = [i for i in range(reader) if files[0] in line.steps[i].writes]
    if not writers or line.steps[writers[-1]].appends:
        return None
    stage = writers[-1]
    sources = [i for i in range(stage + 1) if i == stage or stage in line.steps[i].into]
    sources = [i for i in sources if not line.steps[i].piped]
    if len(sources) != 1 or line.steps[sources[0]].loose or writers[0] < sources[0]:
        return None
    return sources[0] if line.parts[sources[0]].role in DOERS else None


def _through_log(line: Line, writer: int, reader: int) -> Speaker:
    work, step = line.parts[writer], line.steps[writer]
    file = _files(line.parts[reader])[0]
    stages = [i for i in step.into if file in line.steps[i].writes]
    view = _view(line, [i for i in step.into if stages and i <= stages[-1]])
    words = line.steps[reader].words
    view = filtered(view, line.parts[reader].action, words[1:-1])
    dialect = dialect_for(work, step.words)
    return Speaker(
        writer,
        Kind.CHECK if dialect else Kind.PROGRAM,
        dialect or Dialect(),
        _view(line, line.steps[reader].into, view),
        errors_shown=step.joined or not step.muted,
        in_order=step.joined or step.muted,
        log_of_run=True,
    )
