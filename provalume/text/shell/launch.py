"""Look through wrappers, runners and interpreters to the program that does the work."""

import posixpath
import re

from provalume.text.patterns import lazy
from provalume.text.shell.arguments import Arguments, Flag, describe
from provalume.text.shell.handover import given_script, gives_command, passes_on_masking_text
from provalume.text.shell.model import Role, UnreadableError
from provalume.text.shell.tools import NAMES, SCRIPTS, TOOLS
from provalume.text.shell.words import ASSIGNMENT, Word, locate, plain, shorten, tidy

MOST_LAUNCHERS = 12

_SCRIPT = lazy(r"\.(py|sh|bash|[cm]?[jt]s|rb|pl|php)$")
_BIN = lazy(r"(^|/)(\.?bin|sbin|Scripts)$")
_VERSIONED = lazy(r"(python|pypy|pip|gcc|g\+\+|clang|clang\+\+|ruby|php)-?[\d.]+")
_PINNED = lazy(r"([a-z][\w-]*)@(?:latest|next|[\d.]+)")
_RESERVED = lazy(
    r"if|then|elif|else|fi|for|while|until|do|done|case|esac|in|select|function|[!{}]|\[.*"
)
# Programs that `yarn NAME` and its kin find among the project's dependencies.
_NODE_PROGRAMS = lazy(r"(yarn|pnpm|bun) run (jest|vitest|mocha|tsc|eslint|prettier|playwright)")


class Launch:
    """One simple command, unwrapped.

    `outer` is the launch whose shell text it is part of. With `whole`, a new container is not
    looked into.
    """

    def __init__(
        self,
        words: list[Word],
        directory: str,
        outer: "Launch | None" = None,
        *,
        whole: bool = False,
    ) -> None:
        self.whole = whole
        self.directory = directory  # on this machine, also for a command in a container
        self.container = ""  # the name of the one that it runs in
        self.inside = ""  # its directory there, from where the container starts
        self.fresh = False  # the container is made for this one command
        self.opening: list[Word] = []  # the words before `shell_text`, if its commands need them
        self.dynamic = False  # `shell_text` holds an expansion of the shell that started it
        self.masked = False  # it may exit 0 although it failed
        self.shown: list[Word] = []  # the words that matter, as typed
        self.hoisted: list[Word] = []  # assignments that a dropped `env` made
        self.assignments: list[Word] = []  # assignments among the shown words
        self.runners: list[str] = []
        self.flags: list[Flag] = []
        self.targets: list[str] = []
        self.action = ""
        self.script = ""  # the file that is run, if it is not an installed tool
        self.inline = False  # the program is given in the command itself
        self.shell_text: str | None = None  # what `bash -c` or `eval` was given
        self.shell_options: list[str] = []  # the arguments of that shell before its text
        self.detached = False  # it is left running, so the status says nothing of how it ends
        self.asks = False  # for the version or for help
        self._next = "program"  # what the launcher so far makes of the next word
        self._typed = ""
        self._dropped = False
        self._words = words
        self._picked = False  # a runner's words name files or an environment
        if outer:
            self.flags, self.masked = list(outer.flags), outer.masked
        if outer and outer.container:
            self.container, self.inside = outer.container, directory
            self.directory = outer.directory
        for _ in range(MOST_LAUNCHERS):
            if not self._unwrap():
                return
        raise UnreadableError

    def _unwrap(self) -> bool:
        head, *tail = self._words
        if self._next == "program" and head.localised and "/" not in head.value:
            head = plain(f"./{head.value}")
        name = self._identify(head.value)
        if not self.shown and self._dropped and _RESERVED.fullmatch(head.raw):
            head = head._replace(raw=f"'{head.value}'")
        values = [word.value for word in tail]
        arguments = Arguments(name, values, script=bool(self.script) or self._next == "module")
        if found := _NODE_PROGRAMS.fullmatch(arguments.action):
            start = values.index(found[2])
            arguments = Arguments(f"{found[1]} exec", values[:start])
            arguments.action = found[1]
            return self._start(arguments, [head, *tail[:start]], tail[start:], found[1])
        own, rest = [head, *tail[: arguments.rest]], tail[arguments.rest :]
        if arguments.action == "eval" and tail and not re.match(r"[$`]", tail[0].value):
            self.action, self.shell_text = "eval", " ".join(values)
            return False
        self.detached |= _leaves_running(arguments, rest)
        self.masked |= arguments.tool.loses_status or arguments.has("masks")
        starts = "" if arguments.has("reads") else arguments.tool.starts
        if starts == "interpreter":
            return self._interpret(arguments, own, rest)
        if starts in ("wrapper", "runner", "container"):
            return self._hand_on(arguments, own, rest)
        return self._finish(arguments, own, rest)

    def _hand_on(self, arguments: Arguments, own: list[Word], rest: list[Word]) -> bool:
        """Go on to the command of a wrapper, a runner or a container, if it has one."""
        tool = arguments.tool
        contained = tool.starts == "container"
        script = given_script(arguments, own, rest)
        closed = (contained and self.detached) or (tool.fresh and self.whole)
        if closed or not (script or gives_command(arguments, rest)):
            return self._finish(arguments, own, rest)
        if contained:
            self._enter(arguments)
        if not script:
            kept = tool.starts != "wrapper" or rest[0].value in tool.finds_programs.split()
            return self._start(arguments, own, rest, arguments.action if kept else "")
        self._note_runner(arguments, arguments.action if tool.starts != "wrapper" else "")
        self.opening = [*self.shown, *script.opening]
        self.shell_text, self.dynamic = script.text.value, script.text.dynamic
        return False

    def _enter(self, arguments: Arguments) -> None:
        """Make a container's flags part of the runner, but for its variables and directory."""
        self.container = " ".join(arguments.names) or arguments.action
        self.fresh = arguments.tool.fresh
        flags = []
        for flag in arguments.flags:
            if flag.name in ("-e", "--remote-env") and ASSIGNMENT.match(flag.value or ""):
                self.assignments.append(plain(flag.value or ""))
            elif flag.name == "-w":
                flags.append(flag._replace(kind="chdir"))
            elif flag.kind != "noise" and flag.name not in ("--rm", "--name", "--entrypoint"):
                flags.append(flag if flag.kind == "rehearses" else flag._replace(kind="picks"))
        arguments.flags = flags
        if arguments.tool.elsewhere:
            self.flags.append(Flag("(elsewhere)", None, "selects"))

    def _identify(self, typed: str) -> str:
        """Name the table's row for a program, and note what its spelling says of the runner."""
        folder, name = posixpath.split(tidy(typed, self.directory))
        name = re.sub(r"\.(exe|cmd|bat)$", "", name)
        versioned = _VERSIONED.fullmatch(name) or _PINNED.fullmatch(name)
        tool = versioned[1] if versioned else name
        tool = NAMES.get(tool, tool)
        self._typed = name
        self.script = ""
        utility = describe(tool).role in (Role.PROBE, Role.SETUP, Role.EDIT)
        if self._next == "module":
            # `python -m test` is not the shell's `test`.
            return f"{tool}:module" if utility else tool.replace(" ", "_") or "?"
        # A project's `bin/rails` is the tool, but its `bin/test` is not the shell's `test`.
        installed = _BIN.search(folder) and (folder != "bin" or (tool in TOOLS and not utility))
        if installed and not _SCRIPT.search(name):
            # Where a wrapper is installed says nothing about the environment.
            if describe(tool).starts != "wrapper":
                self.runners.append(locate(self.directory, folder))
        elif name in SCRIPTS and name in NAMES:
            # A project's launcher for a tool, such as `./gradlew`, is a runner of that tool.
            self.runners.append(tidy(typed, self.directory))
            return tool
        elif "/" in typed or self._next == "script" or _SCRIPT.search(name):
            path = tidy(typed, self.directory)
            self.script = path if "/" in path or _SCRIPT.search(path) else f"./{path}"
            return tool if name in SCRIPTS else "./script"
        if tool != name and describe(tool).starts != "interpreter":
            self.runners.append(name)
        return tool if name in NAMES else tool.replace(" ", "_") or "?"

    def _absorb(self, arguments: Arguments, label: str = "") -> list[str]:
        """Keep the flags that matter, and return those that pick the environment."""
        picks = []
        for flag in arguments.flags:
            if flag.kind == "chdir" and self.container:
                self.inside = locate(self.inside, flag.value or "")
            elif flag.kind == "chdir":
                self.directory = locate(self.directory, flag.value or "")
            elif flag.kind == "picks":
                picks.append(f"{flag.name} {flag.value or ''}".rstrip())
            elif flag.kind not in ("noise", "inline", "script"):
                self.flags.append(flag._replace(name=f"{label} {flag.name}".lstrip()))
        return picks

    def _start(self, arguments: Arguments, own: list[Word], rest: list[Word], runner: str) -> bool:
        count = next(i for i, word in enumerate(rest) if not ASSIGNMENT.match(word.value))
        assignments = rest[:count]
        matters = any(flag.kind not in ("noise", "unknown") for flag in arguments.flags)
        if runner or matters or (assignments and self.shown):
            self._note_runner(arguments, runner)
            self.shown.extend(own + assignments)
            self.assignments.extend(assignments)
        else:
            self.hoisted.extend(map(shorten, assignments))
            self._dropped = True
        self._words, self._next = rest[count:], "program"
        return True

    def _note_runner(self, arguments: Arguments, runner: str) -> None:
        if not runner:
            arguments.flags = [flag for flag in arguments.flags if flag.kind != "unknown"]
        elif arguments.tool.marker:
            # Whatever stands before the marker is about the environment.
            arguments.flags = [
                it._replace(kind="picks") if it.kind == "unknown" else it for it in arguments.flags
            ]
        picks = [*self._absorb(arguments, arguments.action), *arguments.names]
        if runner:
            self.runners.append(" ".join([runner, *picks]))
            self._picked |= bool(picks or self.container)

    def _interpret(self, arguments: Arguments, own: list[Word], rest: list[Word]) -> bool:
        inline = next((flag for flag in arguments.flags if flag.kind == "inline"), None)
        label = self._typed if " " not in arguments.action else arguments.action
        if inline and inline.value is None and rest and not _only_parses(arguments):
            self.shell_text, self.dynamic = rest[0].value, rest[0].dynamic
            self.shell_options = [word.value for word in own[1:]]
            self.opening = [*self.shown, *own] if self._picked else []
            return False
        if inline and inline.name == "-m" and inline.value:
            self._absorb(arguments, arguments.action)
            self.runners.append(f"{label} -m")
            joined = own[-1].value != inline.value
            self.shown.extend(
                own[:-1] + ([plain(own[-1].value[: -len(inline.value)])] if joined else [])
            )
            self._words, self._next = [plain(inline.value), *rest], "module"
            return True
        if inline or not rest or rest[0].value == "-" or arguments.has("edits"):
            self.inline = inline is not None
            if label != arguments.action:
                self.runners.append(label)
            if inline:
                self.flags.append(Flag(inline.name, (inline.value or "").strip(), "selects"))
            skipped = 1 if rest and rest[0].value == "-" else 0
            return self._finish(arguments, own + rest[:skipped], rest[skipped:])
        self._absorb(arguments, arguments.action)
        self.runners.append(label)
        self.shown.extend(own)
        self._words, self._next = rest, "script"
        return True

    def _finish(self, arguments: Arguments, own: list[Word], rest: list[Word]) -> bool:
        self.runners.extend(self._absorb(arguments))
        self.shown.extend(own + rest)
        self.action = arguments.action
        self.masked |= passes_on_masking_text(arguments, [*own, *rest])
        # A folder at the top, such as `/app`, is where a container usually has the whole checkout.
        if self.inside and not re.fullmatch(r"/[^/]*", self.inside):
            self.flags.append(Flag("(in)", self.inside, "selects"))
        self.targets = [*arguments.names, *arguments.targets, *(word.value for word in rest)]
        flags = [(flag.name, flag.value, flag.kind) for flag in arguments.flags]
        asking = ["-h", "-V"] if len(own) == 2 else ["-h"]
        self.asks = not self.targets and any(flags == [(name, None, "unknown")] for name in asking)
        return False


def _leaves_running(arguments: Arguments, rest: list[Word]) -> bool:
    """Tell whether a command is started and not waited for. Starting a service is work itself."""
    tool = arguments.tool
    names_a_command = len(rest) > (1 if tool.starts == "remote" else 0)
    return tool.forks or (arguments.has("detaches") and names_a_command)


def _only_parses(arguments: Arguments) -> bool:
    return arguments.has("rehearses") or Flag("-o", "noexec", "flags") in arguments.flags
