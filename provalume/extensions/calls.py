"""Calling an extension: checking what it answers, and failing open or closed."""

import logging
import sys
import threading
from collections.abc import Callable
from contextlib import nullcontext, redirect_stdout, suppress
from typing import TypeVar

import pydantic

from provalume._project import Project
from provalume.errors import PolicyViolation, ValidationError
from provalume.extensions.config import Extension
from provalume.extensions.loader import Code, load
from provalume.model import labels

LONGEST_NOTE = 300
MOST_NOTES = 5

_Result = TypeVar("_Result")
_Shape = TypeVar("_Shape", bound="Shape")


class Shape(pydantic.BaseModel):
    """An answer, or a built-in extension's settings. A key that is not known is a fault."""

    model_config = pydantic.ConfigDict(extra="forbid", frozen=True, strict=True)


class ExtensionError(Exception):
    """An extension did not load, raised, or answered nonsense. The message is safe to show."""


def attempt(project: Project, extension: Extension, work: Callable[[Code], _Result]) -> _Result:
    """Load an extension and work with it. Raises `ExtensionError`."""
    # What it prints would spoil a command's JSON. With threads about, the stream is not ours.
    alone = threading.active_count() == 1
    try:
        with redirect_stdout(sys.stderr) if alone else nullcontext():
            return work(load(extension.name, project.location.root))
    except KeyboardInterrupt:
        raise
    except BaseException as error:
        raise ExtensionError(sanitise(project, _cause(error))) from error


def _cause(error: BaseException) -> str:
    if isinstance(error, pydantic.ValidationError):
        return fault_in(error)
    with suppress(Exception):
        ours = isinstance(error, ValidationError)
        return str(error) if ours else f"{type(error).__name__}: {error}"
    return type(error).__name__


def fault_in(error: pydantic.ValidationError) -> str:
    """Describe a validation error. It repeats no value, since a setting may be a secret."""
    first = error.errors(include_input=False)[0]
    return f"{'.'.join(map(str, first['loc'])) or 'it'} is not valid ({first['msg']})"


def answer(shape: type[_Shape], given: object) -> _Shape:
    if given is not None and not isinstance(given, dict):
        raise ValidationError(f"it answered with a {type(given).__name__}, not a dict or None")
    return shape.model_validate(given or {})


def give_up_on(extension: Extension, fault: ExtensionError) -> None:
    """Refuse the request, or say that it goes on without the extension."""
    said = f"Extension {labels.name(extension.name)} failed ({fault})"
    if extension.fails_closed:
        raise PolicyViolation(
            f"{said}, and is set to fail closed: run `provalume doctor`.", rule="extension-failed"
        ) from fault
    logging.getLogger("provalume").warning("%s, and was skipped: run `provalume doctor`.", said)


def sanitise(project: Project, said: str) -> str:
    """An extension's words as untrusted data: one line, with no secret, instruction or label."""
    guard = project.guard
    line = labels.name(guard.withheld(guard.safe(said[: 20 * LONGEST_NOTE])), LONGEST_NOTE)
    # Joining lines can lay bare a secret, or bring an instruction together.
    return labels.name(guard.withheld(guard.safe(line)), LONGEST_NOTE).replace('"', "'")


def attributed_text(project: Project, extension: Extension, said: str) -> str:
    return f'extension {labels.name(extension.name)} says "{sanitise(project, said)}"'
