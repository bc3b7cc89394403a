"""Walk a parsed line as a shell would, noting each command and what its status decides."""

import re

from provalume._dataclass import replace
from provalume._named_tuple import NamedTuple
from provalume.text.patterns import lazy
from provalume.text.shell.invocation import bounded_launch, inner_shell, local_launch, variables_of
from provalume.text.shell.launch import Launch
from provalume.text.shell.model import NO_PART, Line, Role, Status, Step, UnreadableError, Work
from provalume.text.shell.nodes import Node
from provalume.text.shell.state import Shell
from provalume.text.shell.statuses import Statuses
from provalume.text.shell.streams import Streams, apply_redirects, passed_on
from provalume.text.shell.syntax import parse
from provalume.text.shell.words import (
    ASSIGNMENT,
    Word,
    expand,
    locate,
    plain,
    shorten,
)
from provalume.text.shell.work import build

MOST_PARTS = 400
MOST_ROUNDS = 8
DEEPEST = 48

_CAPTURE = lazy(r'\w+=("?)\$\((?!\()(.*)\)\1', re.S)
# Matches the words of `provalume run`, joined by NULs, whatever starts it.
_OUR_RUN = lazy(r"(?<![^\0/\\])provalume(?:\.exe|[@=][\w=.]{1,20})?\0run\0")
_PASSIVE = (Role.PROBE, Role.SETUP)


class _Context(NamedTuple):
    after: frozenset[int] = frozenset()
    streams: Streams = Streams()
    tested: bool = False  # `set -e` is suspended here
    depth: int = 0
    gates: frozenset[int] = frozenset()
    rescues: frozenset[int] = frozenset()
    loose: bool = False
    recorded: bool = False
    words: tuple[Word, ...] = ()  # of the simple command in hand


def walk(text: str, shell: Shell) -> Line:
    """Read shell text into its parts, or raise `UnreadableError`."""
    walker = _Walker()
    status = walker.visit(parse(text), shell, _Context())
    causes = status.causes | walker.exits
    steps = [
        step._replace(proved=i in status.passes and i < walker.sure_until, decides=i in causes)
        for i, step in enumerate(walker.steps)
    ]
    return Line(tuple(walker.parts), steps=tuple(steps), opaque=NO_PART in causes)


class _Walker:
    def __init__(self) -> None:
        self.parts: list[Work] = []
        self.steps: list[Step] = []
        self.exits: set[int] = set()  # parts that can end the line early with a failure
        self.sure_until = MOST_PARTS  # from here on, the line may already have ended with 0
        self._streams = Streams()  # of the latest part
        self._visits = 0
        self._statuses = Statuses()

    def visit(self, node: Node, shell: Shell, context: _Context) -> Status:
        self._visits += 1
        if context.depth > DEEPEST or len(self.parts) >= MOST_PARTS or self._visits > 5000:
            raise UnreadableError
        streams = apply_redirects(context.streams, node.redirects, shell)
        context = context._replace(depth=context.depth + 1, streams=streams)
        match node.kind:
            case "command":
                return self._command(node, shell, context)
            case "sequence":
                return self._sequence(node, shell, context)
            case "chain":
                return self._chain(node, shell, context)
            case "pipeline":
                return self._pipeline(node, shell, context)
            case "subshell":
                return self.visit(node.children[0], shell.fork(), context)
            case "for":
                return self._loop(node, shell, context)
            case _:
                return self._masked(node, shell, context)

    def _masked(self, node: Node, shell: Shell, context: _Context) -> Status:
        shell = shell.fork() if node.kind == "background" else shell
        loose = context.loose or node.kind != "negation"
        context = context._replace(tested=True, loose=loose)
        self._statuses.ended(None)
        causes = [self.visit(child, shell, context).causes for child in node.children]
        if node.kind == "maybe":
            # The first statement is the condition, whose failure is not the construct's.
            return Status(causes=frozenset().union(*(causes[1:] or causes)))
        return Status(causes=frozenset([NO_PART] if node.kind == "negation" else []))

    def _loop(self, node: Node, shell: Shell, context: _Context) -> Status:
        name, *raws = node.words
        values = [word for raw in raws for word in expand(raw, shell.known())]
        listed = not any(word.dynamic or re.search(r"[*?{]", word.raw) for word in values)
        rounds = values if listed and 0 < len(values) <= MOST_ROUNDS else []
        causes: frozenset[int] = frozenset()
        shell.forget(name)
        context = context._replace(loose=context.loose or not rounds)
        for turn in range(len(rounds) or 1):
            if rounds:
                shell.assign(plain(f"{name}={rounds[turn].value}"))
            for child in node.children:
                causes |= self.visit(child, shell, context).causes
        return Status(causes=causes)

    def _sequence(self, node: Node, shell: Shell, context: _Context) -> Status:
        fatal = last = Status()
        for child in node.children:
            strict = shell.errexit and not context.tested
            gates = context.gates | fatal.causes
            inner = context._replace(after=context.after | fatal.passes, gates=gates)
            last = self.visit(child, shell, inner)
            self._statuses.ended(last, child)
            # `set -e` lets a failure pass in all but the last link of a chain.
            stops = strict and child.kind in ("command", "pipeline", "subshell")
            if stops or _gives_up(child):
                fatal = fatal.both(last)
            elif strict:
                fatal = fatal.both(Status(causes=last.causes))
        return fatal.both(last)

    def _chain(self, node: Node, shell: Shell, context: _Context) -> Status:
        status, options = Status(), (shell.errexit, shell.pipefail)
        for operator, child in zip(("&&", *node.words), node.children, strict=True):
            inner = context._replace(
                after=context.after | (status.passes if operator == "&&" else frozenset()),
                tested=context.tested or child is not node.children[-1],
                gates=context.gates | (status.causes if operator == "&&" else {NO_PART}),
                rescues=status.causes if operator == "||" else context.rescues,
            )
            if child is not node.children[0]:
                self._statuses.ended(status)
            if operator == "&&":
                status = status.both(self.visit(child, shell, inner))
            elif _is_failing_exit(child):
                # `a || exit 1` fails exactly when `a` does, so the exit is no cause of its own.
                exits, sure_until = set(self.exits), self.sure_until
                self.visit(child, shell.fork(), inner)
                self.exits, self.sure_until = exits | status.causes, sure_until
            else:
                status = Status(causes=self.visit(child, shell, inner).causes)
            if child is node.children[0]:
                options = (shell.errexit, shell.pipefail)
        # A `set` in a later link may not have run.
        shell.errexit, shell.pipefail = shell.errexit and options[0], shell.pipefail and options[1]
        return status

    def _pipeline(self, node: Node, shell: Shell, context: _Context) -> Status:
        whole = last = Status()
        first, stages = len(self.parts), []
        for child in node.children:
            start, streams = len(self.parts), context.streams
            if start > first:
                fed = passed_on(self.parts[-1], self._streams) if start == first + 1 else None
                streams = streams._replace(piped=True, stdin=fed or Streams().stdin)
            last = self.visit(child, shell.fork(), context._replace(streams=streams))
            whole = whole.both(last)
            stages.append(last)
            later = tuple(range(start, len(self.parts)))
            for index in range(first, start):
                self.steps[index] = self.steps[index]._replace(into=self.steps[index].into + later)
            self._note_log(first, start)
        self._statuses.piped(node, stages)
        # The agent's shell may have pipefail set already, so any stage can be a cause.
        return Status(whole.passes if shell.pipefail else last.passes, whole.causes)

    def _note_log(self, first: int, index: int) -> None:
        """Treat `work | tee log` as a way of reading the work's output, not as an edit."""
        if first < index < len(self.parts) and self.parts[index].action == "tee":
            logs = self.parts[first].role not in (Role.PROBE, Role.EDIT)
            self.parts[index] = replace(self.parts[index], role=Role.PROBE if logs else Role.EDIT)

    def _command(self, node: Node, shell: Shell, context: _Context) -> Status:
        count = next((i for i, raw in enumerate(node.words) if not ASSIGNMENT.match(raw)), None)
        known = shell.known()
        assignments = [expand(raw, known, split=False)[0] for raw in node.words[:count]]
        words = [word for raw in node.words[len(assignments) :] for word in expand(raw, known)]
        if not words:
            return self._assign(assignments, shell, context)
        typed = words
        recorded = context.recorded or bool(_OUR_RUN.search("\0".join(it.value for it in typed)))
        context = context._replace(words=(*context.words, *typed), recorded=recorded)
        launch = _launched([*shell.launchers, *words], shell)
        if launch.shell_text is not None:
            status = self._nested(launch, assignments, shell, context)
        else:
            status = self._simple(launch, assignments, typed, shell, context)
        return Status(causes=status.causes) if launch.detached or launch.masked else status

    def _simple(
        self,
        launch: Launch,
        assignments: list[Word],
        typed: list[Word],
        shell: Shell,
        context: _Context,
    ) -> Status:
        launch = bounded_launch(launch, shell)
        work = build(launch, variables_of(assignments, shell), context.streams, shell)
        status = self._add(work, shell, context)
        if work.role is Role.SETUP and (shell.enclosure or not work.container):
            start = next((i for i, word in enumerate(typed) if word.value == work.tool), 0)
            shell.apply(work.action, [shorten(word) for word in typed[start:]])
        self._note_exit(work, typed)
        return status

    def _note_exit(self, work: Work, typed: list[Word]) -> None:
        index = len(self.parts) - 1
        if work.action == "exit" and work.targets != ("0",):
            self.exits.add(index)
        if work.action == "trap" and any("exit" in target for target in work.targets):
            self.sure_until = 0
        elif typed[0].value == "exec" or _skips_the_rest(work):
            self.sure_until = min(self.sure_until, index + 1)

    def _add(self, work: Work, shell: Shell, context: _Context) -> Status:
        streams = self._streams = context.streams
        files = [word.value for _, word in streams.saves]
        files.extend(work.targets if work.action == "tee" else ())
        writes = tuple(locate(shell.directory, file) for file in files)
        shell.written.update(writes)
        # A file in a container is not the one that another step reads under the same name.
        writes = () if shell.enclosure and work.container else writes
        hidden = not (streams.stdout_shown or streams.stderr_shown)
        step = Step(
            after=context.after,
            piped=streams.piped,
            writes=writes,
            hidden=hidden,
            muted=not streams.stderr_shown,
            diverted=not streams.stdout_shown,
            joined=streams.joined,
            appends=any(it == ">>" for it, _ in streams.saves) or "-a" in work.scope,
            words=tuple(word.value for word in context.words),
            gates=context.gates,
            rescues=context.rescues,
            loose=context.loose,
            recorded=context.recorded,
            reports=self._statuses.spelt_by(context.words) if work.role is Role.PROBE else None,
        )
        self.steps.append(step)
        self.parts.append(work)
        index = frozenset([len(self.parts) - 1])
        return Status(index, index)

    def _assign(self, assignments: list[Word], shell: Shell, context: _Context) -> Status:
        status = Status()
        for word in assignments:
            if captured := _CAPTURE.fullmatch(word.raw):
                inner = context._replace(streams=context.streams._replace(stdout_shown=False))
                try:
                    node = parse(captured[2])
                except UnreadableError:
                    node = Node("negation")
                status = self.visit(node, shell.fork(), inner)
            self._statuses.assigned(word)
            shell.assign(shorten(word))
        return status

    def _nested(
        self, launch: Launch, assignments: list[Word], shell: Shell, context: _Context
    ) -> Status:
        inner = inner_shell(launch, assignments, shell, context.streams)
        context = context._replace(tested=context.tested and launch.action == "eval")
        # Of the words that started this shell, only a time limit bears on what runs in it.
        limits = tuple(word for word in context.words if word.value.endswith("timeout"))
        context = context._replace(words=limits, loose=context.loose or launch.detached)
        self._statuses.ended(None)
        return self.visit(parse(launch.shell_text or ""), inner, context)


def _launched(words: list[Word], shell: Shell) -> Launch:
    launch = local_launch(words, shell)
    if launch.fresh and launch.shell_text and "<<" not in launch.shell_text:
        # A step in a new container cannot be run again without the steps that prepared it.
        inner = walk(launch.shell_text, Shell())
        acting = [i for i, part in enumerate(inner.parts) if part.role not in _PASSIVE]
        if len(acting) > 1:
            launch = shell.launch(words, whole=True)
            launch.masked = not all(inner.steps[i].proved for i in acting)
    return launch


def _skips_the_rest(work: Work) -> bool:
    """Tell whether the shell may end with 0 after this part, and run nothing more."""
    if work.action == "set":
        return "-n" in work.scope or "noexec" in work.text
    return work.action == "exit" and not _fails(work.targets)


def _fails(arguments: tuple[str, ...]) -> bool:
    return len(arguments) == 1 and re.fullmatch(r"[1-9]\d?", arguments[0]) is not None


def _is_failing_exit(node: Node) -> bool:
    """Recognise what follows `||` in `|| exit`, `|| exit 1` and `|| { echo ...; exit 1; }`."""
    if node.kind == "command" and node.words in (("exit",), ("exit", "$?")):
        return True
    last = node.children[-1] if node.kind == "sequence" and node.children else node
    return last.kind == "command" and last.words[:1] == ("exit",) and _fails(last.words[1:])


def _gives_up(node: Node) -> bool:
    return node.kind == "chain" and node.words[-1] == "||" and _is_failing_exit(node.children[-1])
