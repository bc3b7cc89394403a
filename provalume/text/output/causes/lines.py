"""Decide what each line of an output is, judging by that line alone."""

from typing import Literal

from provalume._dataclass import dataclass, replace
from provalume.text.memo import memo
from provalume.text.output.causes import patterns as patterns
from provalume.text.output.causes.bounds import lines_worth_reading
from provalume.text.output.causes.launch_noise import VERBOSE, failing_lines, is_wrappers_line
from provalume.text.output.masking import is_boilerplate

Kind = Literal[
    "blank",
    "passed",  # a test or step that went well
    "chatter",  # informational logging, and trouble that the program says it survived
    "verbose",  # debug logging
    "wrapper",  # the words of whatever started the program
    "warning",
    "advice",  # notes, hints and usage
    "frame",  # an entry of a stack trace
    "excerpt",  # quoted source code
    "boilerplate",  # counts, verdicts and stock trailers
    "test",  # names a failed test
    "diagnostic",  # an error at a position in a file
    "finding",  # a position in a file and a message, with no severity
    "exception",
    "error",  # labelled as an error, or in an operating system's words for one
    "logged",  # an error in a program's log, which it may well have outlived
    "trouble",  # merely worded like a problem
    "text",
]

_QUIET_LEVELS = ("trace", "debug", "info", "notice", "log")
_LEVEL_COLUMNS = 70


@dataclass(frozen=True)
class OutputLine:
    text: str
    """The stripped line, as it is shown."""
    body: str
    """The line without any prefix that a relaying tool added."""
    indent: int
    kind: Kind


def read_lines(output: str) -> list[OutputLine]:
    """Classify the lines of an output."""
    return classify(own_lines(output))


def own_lines(output: str) -> list[str]:
    """The lines of an output that are worth classifying, as their program printed them."""
    return failing_lines("\n".join(lines_worth_reading(output)))


def unrelayed(raw: str) -> str:
    """A line without any prefix that a relaying tool added, with its indentation."""
    return patterns.BANNER.sub("", patterns.RELAY.sub("", raw)).expandtabs(4)


def classify(raw_lines: list[str]) -> list[OutputLine]:
    known = {raw: _read(raw) for raw in set(raw_lines)}
    lines = [known[raw] for raw in raw_lines]
    if any(patterns.FAILURE_COUNT.search(line.body) for line in known.values()):
        return lines
    return [replace(o, kind="text") if patterns.NUMBERED.match(o.body) else o for o in lines]


@memo
def _read(raw: str) -> OutputLine:
    relayed = patterns.RELAY.sub("", raw)
    inner = unrelayed(raw)
    body = inner.strip()
    kind = _surrounding_kind(relayed) or (_kind(body) if body else "blank")
    if kind in ("text", "trouble") and patterns.BANNER.match(relayed):
        kind = "error"
    return OutputLine(relayed.strip() or raw.strip(), body, len(inner) - len(inner.lstrip()), kind)


def _surrounding_kind(text: str) -> Kind | None:
    # Reports indent the source and the output that they quote, and wrappers hardly do.
    if not text.startswith(("    ", "\t")) and is_wrappers_line(text.strip()):
        return "wrapper"
    return "verbose" if VERBOSE.match(text) else None


def _kind(body: str) -> Kind:
    if patterns.TRAILER.match(body):
        return "boilerplate"
    if patterns.TEST_HEADER.match(body) or patterns.PYTEST_SUMMARY.match(body):
        return "test"
    if patterns.DIAGNOSTIC.match(body):
        return "diagnostic"
    if patterns.EXCEPTION.match(body):
        return "exception"
    return _log_kind(body) or _harmless_kind(body) or _message_kind(body)


def _log_kind(body: str) -> Kind | None:
    found = patterns.LOG_LEVEL.search(body[:_LEVEL_COLUMNS])
    if not found:
        return None
    level = "".join(found.groups("")).lower()
    timestamped = patterns.TIMESTAMPED.match(body) or body.startswith("{")
    if level in _QUIET_LEVELS and (timestamped or found.start() <= 1):
        return "chatter"
    if level.startswith("warn"):
        return "warning"
    if not timestamped:
        return None
    if patterns.TOLERATED.search(body):
        return "chatter"
    return "logged" if level in ("error", "severe") else "error"


def _harmless_kind(body: str) -> Kind | None:
    if patterns.FRAME.match(body):
        return "frame"
    if patterns.EXCERPT.match(body):
        return "excerpt"
    if patterns.ADVICE.search(body):
        return "advice"
    warning, error = patterns.WARNING.search(body), patterns.ERROR.search(body)
    if warning and not (error and error.start() < warning.start()):
        return "warning"
    if not error and patterns.PASSED.search(body):
        return "passed"
    return "chatter" if patterns.TOLERATED.search(body) else None


def _is_troubled(body: str) -> bool:
    return bool(patterns.TROUBLE.search(patterns.NO_TROUBLE.sub("", body)))


def _message_kind(body: str) -> Kind:
    if is_boilerplate(body):
        return "boilerplate"
    if patterns.LISTED.match(body):
        return "finding" if "(warning)" in body else "diagnostic"
    located = patterns.LOCATED.match(body) and not patterns.TIMESTAMPED.match(body)
    if located and (patterns.LOCATED_PRECISELY.match(body) or _is_troubled(body)):
        return "finding"
    if patterns.ERROR.search(body):
        return "error"
    return "trouble" if _is_troubled(body) else "text"
