"""Run a command, stream it, and record what happened against the tree that was tested."""

import re
import shlex
import signal
import time
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

from provalume import validation
from provalume._dataclass import dataclass, replace
from provalume._project import Project, StrPath
from provalume.capture.context import add_git_context, envelope
from provalume.capture.output import Output
from provalume.capture.placement import Placement
from provalume.capture.process import Finished, execute
from provalume.capture.results import Result, prepare_reported_result, prepare_result
from provalume.capture.waiting import waiting_records
from provalume.errors import StoreError, ValidationError, describe
from provalume.journal.admission import Guard, PendingEvent
from provalume.model.contexts import Context
from provalume.model.enums import EventType, Source
from provalume.model.events import Event
from provalume.model.payloads.commands import CommandPayload
from provalume.model.records import stored_fields
from provalume.model.runs import main_parts
from provalume.model.values import Value
from provalume.text.output.sandboxes import is_sandbox_refusal
from provalume.text.secrets.redaction import MARKER, is_secret_name

# A result may have taken an hour to get, so it is worth the store's whole wait, but not in silence.
_SILENT_WAIT = 1.0


@dataclass(frozen=True)
class RunResult(Value):
    """How a command ended. A signal gives 128 plus its number, and a missing program 127."""

    exit_code: int
    # None when the result could not be recorded; `problem` then says why, unless it is `waiting`.
    event: Event | None = None
    problem: str = ""
    # The store could not be written, so the result waits in a file for the next writer.
    waiting: bool = False

    _derived = ("passed",)

    @property
    def passed(self) -> bool:
        return self.exit_code == 0


def program_of(command: object) -> list[str]:
    if isinstance(command, str | bytes):
        raise ValidationError('Give the command as a list, such as ["pytest", "-q"].')
    arguments = validation.text_list(command, "command")
    if any(re.search("[\0\ud800-\udc7f\udd00-\udfff]", argument) for argument in arguments):
        raise ValidationError(
            "An argument holds a NUL or a lone surrogate: no program can take it."
        )
    if not arguments or not arguments[0]:
        raise ValidationError("There is no command to run: name one, as in `run -- pytest`.")
    return arguments


def run(
    project: Project,
    command: Sequence[StrPath],
    *,
    cwd: StrPath | None,
    purpose: str,
    fields: Mapping[str, Any],
    hosted: bool,
    on_wait: Callable[[], None] | None = None,
) -> RunResult:
    """Run a program, stream its output, and record how it ended.

    When `hosted` in another program, a signal was meant for that program too, and reaches it.

    `on_wait` is called if the result has to queue behind another writer.
    """
    arguments, directory = program_of(command), Path(validation.path(cwd, "cwd") or "").absolute()
    if not directory.is_dir():
        raise ValidationError(f"{directory} is not a folder: give cwd one that exists.")
    pending = envelope(project, EventType.VERIFICATION_PASSED, Source.KERNEL, fields)
    payload = stored_fields(
        CommandPayload,
        command=_spelled(project.guard, arguments),
        purpose=validation.text(purpose, "purpose"),
    )
    before = pending = replace(
        pending, payload=payload, context=pending.context | stored_fields(Context, ran=True)
    )
    # From here on a fault of ours must not change the command's result, whatever it is.
    problem, started_ns = "", time.time_ns()
    try:
        project = project.at(directory)
        # Taken first, since the command itself may write to the tree.
        before = add_git_context(project, pending, tree=True)
    except Exception as error:
        problem = describe(error)
    finished = execute(arguments, str(directory) if cwd else None)
    events, waiting = [], waiting_records(project)
    waiting.begin_record()
    try:
        if on_wait and not problem and not waiting.avoids_store and _is_busy(project):
            on_wait()
        if not problem:
            placement = Placement(project, pending, directory, started_ns=started_ns, before=before)
            events = waiting.keep(project, [_result(project, before, placement, finished)])
    except Exception as error:
        problem = describe(error)
    if hosted:
        for number in finished.signals:
            signal.raise_signal(number)
    return RunResult(finished.exit_code, events[0] if events else None, problem, waiting.has_left)


def _is_busy(project: Project) -> bool:
    try:
        with project.store.writing(wait=_SILENT_WAIT):
            return False
    except StoreError as error:
        return "is locked" in str(error)


def _spelled(guard: Guard, arguments: Sequence[str]) -> str:
    """The shell line for a program. Quoting can disguise a secret, so redaction comes first."""
    words = []
    for argument in arguments:
        name, assigns, _ = argument.partition("=")
        secret = assigns and name.isidentifier() and is_secret_name(name)
        word = f"{name}={MARKER}" if secret else guard.safe(argument)
        readable = "'" in word and not set(word) & set('"$`\\!')
        words.append(f'"{word}"' if readable else shlex.quote(word))
    return " ".join(words)


def _result(
    project: Project, pending: PendingEvent, placement: Placement, finished: Finished
) -> Result:
    line = placement.line
    pending = replace(
        pending,
        payload=pending.payload | stored_fields(CommandPayload, exit_code=finished.exit_code),
    )
    output, command = Output(project.guard, finished.output), CommandPayload.of(pending).command
    if finished.interrupted or (finished.exit_code and is_sandbox_refusal(command, output.text)):
        noted = replace(pending, kind=EventType.COMMAND_NOTED)
        return prepare_result(project, noted, main_parts(line), Output(project.guard, ""))
    if finished.exit_code:
        pending = replace(pending, kind=EventType.VERIFICATION_FAILED)
    return prepare_reported_result(project, pending, line, output, placement)
