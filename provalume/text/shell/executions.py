"""Every program that a shell line may start, however deeply it is nested.

`read_line` finds the work whose result a line's status shows, and gives up when unsure. This asks
only what may run, so it takes every branch, and reads what it can of a broken line.
"""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import takewhile
from typing import NamedTuple

from provalume.text.patterns import lazy
from provalume.text.shell.commands import Command, split_commands
from provalume.text.shell.launchers import Handover, handover, program_name
from provalume.text.shell.model import UnreadableError
from provalume.text.shell.nodes import Heredoc
from provalume.text.shell.state import Shell
from provalume.text.shell.substitutions import SubstitutionMasker
from provalume.text.shell.words import ASSIGNMENT, Word, expand, locate, plain, unquote

DEEPEST = 24
MOST_ROUNDS = 16
# The directory of a command in a container or on another machine.
ELSEWHERE = "$elsewhere"

_MOST_TOKENS = 1_000_000
_ENDINGS = ("", "'", '"', ")", ')"', '")', "))")
_SETUP = ("cd", "pushd", "popd", "export", "declare", "typeset", "local", "readonly", "unset")
_BRACES = lazy(r"([^{}'\"$]*+)\{([^{}'\"$,]*+,[^{}'\"$]*+)\}([^{}'\"$]*+)")


class Execution(NamedTuple):
    """One program, with the arguments that it reads itself."""

    program: str  # as typed
    arguments: tuple[str, ...]
    directory: str  # from the root, or absolute
    variables: tuple[str, ...] = ()  # NAME=value
    launcher: "Execution | None" = None


class _Scope(NamedTuple):
    shell: Shell
    launcher: Execution | None = None
    depth: int = 0


def find_executions(line: str, directory: str = "", root: str = "") -> list[Execution]:
    """The programs of a line, each after the one that launches it. Never raises."""
    return list(_of_script(line, _Scope(Shell(directory, root))))


def _split(text: str) -> tuple[SubstitutionMasker, list[Command]]:
    """What is left open is closed. Failing that, whatever could open anything is dropped."""
    text = text.replace("\r\n", "\n")
    for ending in _ENDINGS:
        with suppress(UnreadableError):
            masker = SubstitutionMasker((text + ending).encode(errors="replace"))
            return masker, split_commands(masker, _MOST_TOKENS)
    bare = text[:_MOST_TOKENS].translate(str.maketrans("()", ";;", "'\"<"))
    masker = SubstitutionMasker(bare.encode(errors="replace"))
    return masker, split_commands(masker, _MOST_TOKENS)


def _of_script(text: str, scope: _Scope) -> Iterator[Execution]:
    if not text or scope.depth > DEEPEST:
        return
    masker, commands = _split(text)
    # These are taken from the end, as the commands that they belong to are reached.
    inner, documents = masker.substitutions()[::-1], list(masker.heredocs.items())[::-1]
    starts = [it.words[0].start for it in reversed(commands) if it.words]
    entered: dict[int, Shell] = {}
    loops: dict[str, list[str]] = {}
    piped = ""
    for index, command in enumerate(commands):
        if command.opens:
            entered[index] = scope.shell.fork()
        if command.ends_subshell and command.group in entered:
            vars(scope.shell).update(vars(entered[command.group]))
        if command.words:
            starts.pop()
        end = starts[-1] if starts else len(masker.source)
        given = "\n".join(it.value for it in command.here_strings) or piped
        while inner and inner[-1][0] < end:
            yield from _of_script(inner.pop()[1], _forked(scope))
        while documents and documents[-1][0] < end:
            document = documents.pop()[1]
            given = document.body
            yield from _of_document(document, scope)
        raws = [word.raw for word in command.words]
        yield from _of_command(raws, scope, given, loops)
        piped = _printed(raws, given) if command.pipes else ""


def _forked(scope: _Scope) -> _Scope:
    return _Scope(scope.shell.fork(), scope.launcher, scope.depth + 1)


def _of_document(document: Heredoc, scope: _Scope) -> Iterator[Execution]:
    """A heredoc is only text, but for the substitutions in one whose delimiter is not quoted."""
    if unquote(document.delimiter) == document.delimiter:
        quoted = document.body.replace('"', "'")
        for _, text in _split(f'"{quoted}"')[0].substitutions():
            yield from _of_script(text, _forked(scope))


def _printed(raws: list[str], given: str) -> str:
    """What a command writes into a pipe, if the line spells it out."""
    if raws[:1] in (["echo"], ["printf"]):
        said = [unquote(it) for it in raws[1:] if it not in ("-e", "-n")]
        return " ".join(it for it in said if not it.startswith("%s")).replace("\\n", "\n")
    return given if raws == ["cat"] else ""


def _of_command(
    raws: list[str], scope: _Scope, given: str, loops: dict[str, list[str]]
) -> Iterator[Execution]:
    raws = raws[3:] if raws[:1] == ["function"] else raws
    raws = raws[2:] if raws[:2] == ["time", "{"] else raws
    known = scope.shell.known()
    if raws[1:] and raws[0] in ("for", "select"):
        loops[raws[1]] = [it.value for it in _expanded(raws[3:], known)][:MOST_ROUNDS]
        return
    assigned = list(takewhile(ASSIGNMENT.match, raws))
    assignments = [expand(raw, known, split=False)[0] for raw in assigned]
    if len(assigned) == len(raws):
        for word in assignments:
            scope.shell.assign(word)
        return
    typed = " ".join(raws)
    name = next((it for it in loops if f"${it}" in typed or f"${{{it}}}" in typed), "")
    for turn in [{name: value} for value in loops.get(name, ())] or [{}]:
        words = _expanded(raws[len(assigned) :], known | turn)
        if words and words[0].value in _SETUP:
            scope.shell.apply(words[0].value, words)
        yield from _of_words([it.value for it in (*assignments, *words)], scope, given)


def _expanded(raws: Sequence[str], known: dict[str, str]) -> list[Word]:
    words = []
    for raw in raws:
        braces = _BRACES.fullmatch(raw) if len(raw) < 1_000 else None
        choices = [braces[1] + it + braces[3] for it in braces[2].split(",")] if braces else [raw]
        words += [word for choice in choices for word in expand(choice, known)]
    return words


def _of_words(values: Sequence[str], scope: _Scope, given: str) -> Iterator[Execution]:
    own = tuple(takewhile(ASSIGNMENT.match, values))
    if len(own) == len(values) or scope.depth > DEEPEST:
        return
    program, *arguments = values[len(own) :]
    inherited = scope.launcher.variables if scope.launcher else ()
    variables = (*inherited, *(word.value for word in scope.shell.exports()), *own)
    handed = handover(program_name(program), arguments, given)
    read = tuple(arguments[: handed.own])
    execution = Execution(program, read, scope.shell.directory, variables, scope.launcher)
    yield execution
    if handed.commands or handed.script or handed.runs_input:
        inner = _Scope(_shell_of(handed, execution, scope.shell), execution, scope.depth + 1)
        yield from _of_script(given if handed.runs_input else handed.script, inner)
        for words in handed.commands:
            yield from _of_words(words, inner, given)


def _shell_of(handed: Handover, launcher: Execution, outer: Shell) -> Shell:
    if launcher.program == "eval":
        return outer
    shell = Shell(ELSEWHERE) if handed.elsewhere else outer.fork()
    shell.directory = locate(shell.directory, handed.directory, shell.root)
    for variable in launcher.variables:
        shell.assign(plain(variable))
    return shell
