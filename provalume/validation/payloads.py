"""Validating a payload that was not built by one of our own methods."""

from collections.abc import Mapping
from typing import Any

import pydantic

from provalume import validation
from provalume.errors import ValidationError
from provalume.model.values import Json


class _Payload(pydantic.BaseModel):
    """The keys that the fold gives a meaning. Any others are stored as they come."""

    model_config = pydantic.ConfigDict(extra="allow", strict=True)

    command: str | None = None
    exit_code: int | None = None
    excerpt: str | bytes | None = None
    purpose: str | None = None
    error_kind: str | None = None
    statement: str | None = None
    subject: str | None = None
    text: str | None = None
    selected: str | None = None
    reviewer: str | None = None
    finding: str | None = None
    memory_id: str | None = None
    replaces: str | None = None
    revises: str | None = None
    branch: str | None = None
    reason: str | None = None
    outcome: str | None = None
    task_category: str | None = None
    rejected: list[str] | tuple[str, ...] | None = None
    findings: list[str] | tuple[str, ...] | None = None


def validate_payload(kind: str, payload: Mapping[str, Any] | None) -> Json:
    given = validation.mapping(payload, "payload")
    try:
        _Payload.model_validate(
            {name: given[name] for name in given.keys() & _Payload.model_fields}
        )
    except pydantic.ValidationError as error:
        first = error.errors(include_input=False)[0]
        problem = f"{first['loc'][0]}: {first['msg'].lower()}"
        raise ValidationError(f"The payload of {kind} is not valid ({problem}).") from None
    return given
