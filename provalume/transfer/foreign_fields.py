"""Reading the fields of a record that another program wrote, and that a person may have edited."""

import re
from contextlib import suppress
from datetime import datetime
from email.utils import parsedate_to_datetime
from itertools import product
from typing import Annotated, Any, TypeVar

import pydantic

from provalume.errors import InterchangeError, ValidationError
from provalume.model.values import milliseconds

_DAYS = ("%Y %m %d", "%d %m %Y", "%m %d %Y", "%d %b %Y", "%d %B %Y", "%b %d %Y", "%B %d %Y")
_CLOCKS = ("", " %H:%M", " %H:%M:%S", " %H:%M:%S.%f", " %I:%M %p", " %I:%M:%S %p")
_DAY = re.compile(r"(\w+)[-/., ]+(\w+?)(?:st|nd|rd|th)?[-/., ]+(\d+)(?:[T, ]+(?:at )?(.+))?")
_UTC = re.compile(r" ?(?:UTC|GMT|z)$")
_EPOCH = re.compile(r"(\d{10})(\.\d+|\d{3})?")


class Unreadable(InterchangeError):
    """A record that cannot be taken, with the field or the line that is at fault if known."""

    def __init__(self, reason: str, *, field: str = "", line: int = 0) -> None:
        super().__init__(reason)
        self.field = field
        self.line = line


def moment(value: object) -> int:
    """Milliseconds since 1970, from any spelling that has one meaning. No zone means UTC."""
    spelled = _UTC.sub("Z", " ".join(str(value).split()))
    if epoch := _EPOCH.fullmatch(spelled):
        return round(float(f"{epoch[1]}.{(epoch[2] or '0').lstrip('.')}") * 1000)
    with suppress(ValidationError):
        return milliseconds(spelled)
    found = set()
    for reading in _readings(spelled):
        with suppress(ValidationError):
            found.add(milliseconds(reading))
    if len(found) != 1:
        problem = "could be either of two days" if found else "is no time"
        raise ValueError(f"{str(value)[:40]!r} {problem}: write it as 2026-03-01T12:00:00Z")
    return found.pop()


def _readings(spelled: str) -> list[datetime]:
    readings = []
    parts = _DAY.fullmatch(spelled)
    plain = " ".join(filter(None, parts.groups())) if parts else ""
    for day, clock, zone in product(_DAYS, _CLOCKS, ("", "%z", " %z")):
        with suppress(ValueError):
            readings.append(datetime.strptime(plain, day + clock + zone))
    if not readings and re.match(r"[A-Za-z]{3},? ", spelled):
        with suppress(ValueError):
            readings.append(parsedate_to_datetime(spelled.removesuffix("Z")))
    return readings


def _as_text(value: object) -> object:
    # YAML reads an unquoted 2026 or true as something else than its writer meant.
    if isinstance(value, bool):
        return str(value).lower()
    return str(value).strip() if isinstance(value, str | int | float) else value


def _as_list(value: object) -> object:
    return value.split(",") if isinstance(value, str) else value


Time = Annotated[int, pydantic.BeforeValidator(moment)]
Text = Annotated[str, pydantic.BeforeValidator(_as_text)]
Texts = Annotated[tuple[Text, ...], pydantic.BeforeValidator(_as_list)]
Lowered = pydantic.BeforeValidator(lambda it: it.strip().lower() if isinstance(it, str) else it)


class Loose(pydantic.BaseModel):
    """Unknown fields are ignored, and an empty one counts as left out."""

    model_config = pydantic.ConfigDict(frozen=True)

    @pydantic.model_validator(mode="before")
    @classmethod
    def _without_blanks(cls, given: Any) -> Any:
        if not isinstance(given, dict):
            return given
        return {name: value for name, value in given.items() if value not in (None, "")}


_Model = TypeVar("_Model", bound=Loose)


def validate_fields(model: type[_Model], given: object) -> _Model:
    try:
        return model.model_validate(given)
    except pydantic.ValidationError as error:
        first = error.errors(include_input=False)[0]
    field = next((it for it in reversed(first["loc"]) if isinstance(it, str)), "")
    context = first.get("ctx", {})
    if not field:
        raise Unreadable("it is not a mapping of names to values")
    if first["type"] == "value_error":
        raise Unreadable(f"its {field} {context['error']}", field=field)
    if first["type"] == "literal_error":
        raise Unreadable(f"its {field} must be {context['expected']}", field=field)
    problem = "missing" if first["type"] == "missing" else "malformed"
    raise Unreadable(f"its {field} is {problem}", field=field)
