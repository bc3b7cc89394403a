"""How a command ends: its output, its exit status, and errors as one line each."""

import io
import json
import os
import sys
from collections.abc import Callable
from contextlib import suppress

from provalume import errors

OK = 0
FAILED = 1  # a failed check, or a refusal
UNUSABLE = 2  # wrong usage, or nothing to work on
_INTERRUPTED = 130
_READER_LEFT = 141

_FAILURES = (
    errors.PolicyViolation,
    errors.IntegrityError,
    errors.UnknownId,
    errors.BudgetExceeded,
    errors.InterchangeError,
    errors.RemoteError,
)


def print_json(value: object) -> None:
    from provalume.model.values import plain

    # The same JSON, spelt so that a CI runner finds no `##[command]` in it.
    print(json.dumps(plain(value), indent=2).replace("##", "#\\u0023"))


def note(message: str) -> None:
    """One line on stderr. It may repeat what the user typed, so it is redacted too."""
    from provalume.text.plain_text import clean, one_line, shorten
    from provalume.text.secrets.redaction import redact

    with suppress(OSError):
        if sys.stderr:
            safe = shorten(one_line(redact(clean(message))[0]), 600).replace("##", "# #")
            print(f"provalume: {safe}", file=sys.stderr, flush=True)


def run_guarded(command: Callable[[], int], *, as_json: bool) -> int:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="replace")
    try:
        status = command()
        if sys.stdout:
            sys.stdout.flush()
        return status
    except errors.ProvalumeError as error:
        if as_json and isinstance(error, errors.PolicyViolation):
            print_json({"ok": False, "rule": error.rule, "reason": str(error)})
        note(str(error))
        return FAILED if isinstance(error, _FAILURES) else UNUSABLE
    except KeyboardInterrupt:
        return _INTERRUPTED
    except BrokenPipeError:
        # Python would complain again when it flushes at exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), 1)
        return _READER_LEFT
    except Exception as error:
        if os.environ.get("PROVALUME_DEBUG"):
            raise
        note(errors.describe(error))
        return FAILED
