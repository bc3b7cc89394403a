"""Where a command's input comes from and where its output goes."""

from provalume._named_tuple import NamedTuple
from provalume.text.shell.model import Work
from provalume.text.shell.nodes import Heredoc, Redirect
from provalume.text.shell.state import Shell
from provalume.text.shell.words import (
    Word,
    bounded,
    digest,
    expand,
    localise,
    quote,
    shorten,
    tidy,
    unquote,
)

_SHOWN = ("/dev/stdout", "/dev/stderr", "/dev/tty")


class Input(NamedTuple):
    """What a command reads on its standard input."""

    text: str = ""  # the redirection, as shell
    identity: str = ""


class Streams(NamedTuple):
    stdin: Input = Input()
    piped: bool = False
    saves: tuple[tuple[str, Word], ...] = ()  # redirections of standard output into files
    stdout_shown: bool = True
    stderr_shown: bool = True
    joined: bool = False  # standard error goes where standard output goes


def apply_redirects(streams: Streams, redirects: tuple[Redirect, ...], shell: Shell) -> Streams:
    for operator, target, heredoc in redirects:
        word = expand(target, shell.known(), split=False)[0]
        word = shorten(localise(word, shell.directory, shell.root))
        if heredoc:
            streams = streams._replace(stdin=_document(heredoc))
        elif operator == "<<<":
            streams = streams._replace(stdin=Input(f"<<< {word.raw}", f"<<{digest(word.value)}"))
        elif operator in ("<", "0<"):
            streams = streams._replace(stdin=_file(word))
        elif ">" in operator and word.value not in _SHOWN:
            streams = _output(streams, operator, word)
    return streams


def passed_on(work: Work, streams: Streams) -> Input:
    """Say what a stage feeds the next, when a redirection could say the same."""
    if work.flags or streams.saves:
        return Input()
    if work.action == "cat" and not work.targets:
        return streams.stdin
    if work.action == "cat" and len(work.targets) == 1:
        return _file(Word(quote(work.targets[0]), work.targets[0]))
    if work.action in ("echo", "printf"):
        text = bounded(" ".join(work.targets))
        return Input(f"<<< {quote(text)}", f"<<{digest(text)}")
    return Input()


def _file(word: Word) -> Input:
    if word.value == "/dev/null":
        return Input()
    return Input(f"< {word.raw}", f"<{quote(tidy(word.value))}")


def _document(heredoc: Heredoc) -> Input:
    body = bounded(heredoc.body)
    name = "EOF" if "EOF" not in body else f"EOF_{digest(body)}"
    opening = name if unquote(heredoc.delimiter) == heredoc.delimiter else f"'{name}'"
    return Input(f"<<{opening}\n{body}\n{name}", f"<<{digest(body)}")


def _output(streams: Streams, operator: str, word: Word) -> Streams:
    if operator.endswith("&") and word.value.isdigit():
        if operator == "2>&" and word.value == "1":
            return streams._replace(stderr_shown=streams.stdout_shown, joined=True)
        return streams
    if operator.startswith("2"):
        return streams._replace(stderr_shown=False, joined=False)
    if operator[0] not in "1>&":
        return streams
    kept = word.value and not word.value.startswith("/dev/")
    return streams._replace(
        saves=((">>" if ">>" in operator else ">", word),) if kept else (),
        stdout_shown=False,
        stderr_shown=streams.stderr_shown and "&" not in operator,
        joined="&" in operator,
    )
