"""Reading a command's exit status and output from whatever a shell tool returned or raised."""

import json
import re
from collections.abc import Mapping
from contextlib import suppress
from typing import NamedTuple

_STATUS = ("exit_code", "returncode", "return_code", "exit_status", "exitCode")
_UNFINISHED = ("timed_out", "timedOut", "interrupted")
_PHRASE = r"(?:exit(?:ed)?(?: with)?(?:[ _](?:code|status))?|return[ _]?code)"
# A bare `exit 0` is a line of a script, which `make` or `cat` may have printed.
_STATED = re.compile(
    rf"(?!exit \d)[\[(]?(?:(?:command|process) )?(?:(?:failed|succeeded|finished) with )?"
    rf"{_PHRASE}(?: ?[:=])? ?(-?\d{{1,10}})[\]).:]?",
    re.IGNORECASE,
)
_ECHOES_A_STATUS = re.compile(rf"\$\{{?(?:\?|PIPESTATUS)|\b{_PHRASE}(?: ?[:=]|(?<!exit) )", re.I)

# What frameworks' shells add. Left in, it would make one error look like another in each framework.
_LABELS = re.compile(r"^\[std(?:out|err)\](?: |\n|\Z)|\A[<(]no output[>)]\Z", re.MULTILINE)
_JOB_HANDLES = re.compile(r"^PID: \d+ .{0,300}\nOutput: .*\nStatus: .*\n\{.*\Z", re.MULTILINE)


class Outcome(NamedTuple):
    """How a command ended. `exit_code` is None unless the tool states it."""

    exit_code: int | None = None
    output: str = ""


def read_outcome(result: object, command: str) -> Outcome:
    """The status is a field of `result`, the number in a tuple, or a first or last line of text."""
    status, output = _outcome(result, command)
    return Outcome(status, _LABELS.sub("", _JOB_HANDLES.sub("", output)))


def _outcome(result: object, command: str) -> Outcome:
    if isinstance(result, Outcome):
        return result
    if isinstance(result, BaseException):
        return _raised(result, command)
    if isinstance(result, str | bytes):
        return _from_text(text_of(result), command)
    if any(_field(result, name) is not None for name in (*_STATUS, "stdout", "output")):
        return _from_fields(result)
    numbers = [it for it in result if type(it) is int] if isinstance(result, tuple) else []
    if len(numbers) == 1:
        return Outcome(numbers[0], text_of(result))
    return _from_text(text_of(result), command)


def is_error(result: object) -> bool:
    """Whether a file tool failed. Many say so in text, as the OpenAI SDK does for any exception."""
    text = text_of(result).lstrip()[:20].lower()
    return isinstance(result, Exception) or text.startswith(("error:", "error ", "an error "))


def with_details(content: object, details: object) -> object:
    """A result whose `details` the model does not read: its outcome if they have a status."""
    if any(_has(details, name) for name in _STATUS):
        status, text = _from_fields(details).exit_code, text_of(content)
        if status is None:
            return Outcome()
        return Outcome(status, text.removesuffix(f"\n\nExit code: {status}") if status else text)
    return content


def text_of(content: object) -> str:
    """The text of a message or a result, which may be a list of strings or of content blocks."""
    if isinstance(content, bytes):
        return content.decode(errors="replace")
    if isinstance(content, list | tuple):
        return "\n".join(filter(None, map(text_of, content)))
    text = content if isinstance(content, str) else _field(content, "text")
    return text if isinstance(text, str) else ""


def _field(result: object, name: str) -> object:
    return result.get(name) if isinstance(result, Mapping) else getattr(result, name, None)


def _has(result: object, name: str) -> bool:
    return name in result if isinstance(result, Mapping) else hasattr(result, name)


def _from_fields(result: object) -> Outcome:
    if any(_field(result, name) for name in _UNFINISHED):
        return Outcome()
    status = next((it for name in _STATUS if type(it := _field(result, name)) is int), None)
    printed = _field(result, "stdout") or _field(result, "output")
    return Outcome(status, text_of([printed, _field(result, "stderr")]))


def _from_text(text: str, command: str) -> Outcome:
    if text.startswith("{"):
        with suppress(ValueError, RecursionError):
            fields = json.loads(text)
            if fields.keys() & {"stdout", "stderr", "output"}:
                return _from_fields(fields)
    # The line could then be the command's own, and be about only a part of it.
    if _ECHOES_A_STATUS.search(command):
        return Outcome(None, text)
    first, _, after_first = text.strip().partition("\n")
    before_last, _, last = text.strip().rpartition("\n")
    header, footer = (_STATED.fullmatch(line.strip()) for line in (first, last))
    if header and footer and int(header[1]) != int(footer[1]):
        return Outcome(None, text)
    if header:
        return Outcome(int(header[1]), after_first)
    return Outcome(int(footer[1]), before_last) if footer else Outcome(None, text)


def _raised(error: BaseException, command: str) -> Outcome:
    """An error that states no failing status is the tool's, and says nothing of the command."""
    for link in filter(None, (error, error.__cause__ or error.__context__)):
        for outcome in (_from_fields(link), _from_text(str(link), command)):
            if outcome.exit_code:
                return outcome
    return Outcome()
