"""Validating callers' arguments, so that a mistake is one clear error and never a bad record."""

import os
from collections.abc import Iterable, Mapping
from typing import Any

from provalume.errors import ValidationError
from provalume.text.plain_text import clean


def text(value: object, name: str) -> str:
    """Text that may be empty or None."""
    if value is None or isinstance(value, str):
        return value or ""
    raise ValidationError(f"{name} must be text, not {type(value).__name__}.")


def required(value: object, name: str) -> str:
    if not clean(text(value, name)).strip():
        raise ValidationError(f"{name} is empty: give some text.")
    return str(value)


def text_list(value: object, name: str) -> list[str]:
    """A list of texts or paths. One text alone is a list of one, not of its letters."""
    if value is None or isinstance(value, str | os.PathLike):
        value = [value] if value else []
    if not isinstance(value, Iterable) or isinstance(value, bytes):
        raise ValidationError(f"{name} must be a list of texts, not {type(value).__name__}.")
    return [text(os.fspath(it) if isinstance(it, os.PathLike) else it, name) for it in value]


def remarks(value: object, name: str) -> list[str]:
    """As `several`, where an item may also be a mapping, whose values are read out in order."""
    if isinstance(value, list | tuple):
        value = [" ".join(map(str, it.values())) if isinstance(it, Mapping) else it for it in value]
    return text_list(value, name)


def output(value: object, name: str) -> str | bytes:
    return value if isinstance(value, bytes) else text(value, name)


def flag(value: object, name: str) -> bool:
    # "false" and None must not pass for a verdict.
    if isinstance(value, int) and value in (0, 1):
        return bool(value)
    raise ValidationError(f"{name} must be True or False.")


def integer(value: object, name: str, least: int = 0) -> int:
    if isinstance(value, int) and not isinstance(value, bool) and least <= value < 2**62:
        return value
    bound = f", {least} or more" if least >= 0 else ""
    raise ValidationError(f"{name} must be a whole number{bound}.")


def status(value: object) -> int | None:
    return None if value is None else integer(value, "exit_code", -(2**62))


def known_names(given: Iterable[str], allowed: Iterable[str]) -> None:
    allowed = sorted(allowed)
    if unknown := sorted(set(given) - set(allowed)):
        raise ValidationError(f"There is no field {unknown[0]!r}: use {', '.join(allowed)}.")


def fraction(value: object, name: str) -> float:
    if isinstance(value, int | float) and 0 < value <= 1:
        return value
    raise ValidationError(f"{name} must be a number above 0, and at most 1.")


def seconds(value: object) -> float:
    if isinstance(value, int | float) and 0 < value <= 86_400:
        return value
    raise ValidationError("timeout must be a number of seconds above 0, and at most a day.")


def path(value: object, name: str) -> str | None:
    spelt = os.fspath(value) if isinstance(value, os.PathLike) else value
    if "\0" in text(spelt, name):
        raise ValidationError(f"{name} holds a NUL, which no path can.")
    return None if spelt is None else str(spelt)


def mapping(value: object, name: str) -> dict[str, Any]:
    if value is None or isinstance(value, Mapping):
        return {str(key): item for key, item in (value or {}).items()}
    raise ValidationError(f"{name} must be a mapping, not {type(value).__name__}.")
