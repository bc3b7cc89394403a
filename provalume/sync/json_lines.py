"""JSON lines from outside this store, as segments and exports hold them."""

import codecs
from collections.abc import Iterator
from typing import IO, TypeVar

import pydantic

from provalume.errors import InterchangeError, UnknownRecordVersion
from provalume.model.events import FORMAT
from provalume.model.values import Json, canonical

LONGEST_LINE = 8 << 20
# How far ahead of a store's logical clock a batch of events may be. Without a bound, one event
# could use up all the time that a header has room for.
LONGEST_JUMP = 10_000_000


class Strict(pydantic.BaseModel):
    model_config = pydantic.ConfigDict(strict=True, frozen=True)


class EventLine(Strict):
    header: str
    body: str | None = None


class _Versioned(Strict):
    format: int


_Model = TypeVar("_Model", bound=pydantic.BaseModel)


def encode_line(record: Json) -> bytes:
    return canonical(record).encode() + b"\n"


def decode_line(model: type[_Model], line: bytes) -> _Model:
    if len(line) > LONGEST_LINE:
        raise InterchangeError(f"it is longer than {LONGEST_LINE >> 20} MiB")
    try:
        return model.model_validate_json(line)
    except pydantic.ValidationError as error:
        first = error.errors(include_input=False)[0]
        if b"\0" in line[:8]:
            raise InterchangeError("it is not UTF-8 text") from None
        if not first["loc"]:
            raise InterchangeError("it is not a JSON object") from None
        raise InterchangeError(f"its {first['loc'][0]} is missing or malformed") from None


def decode_versioned(model: type[_Model], line: bytes) -> _Model:
    """As `decode_line`, for a record that states its format."""
    if (found := decode_line(_Versioned, line).format) != FORMAT:
        raise UnknownRecordVersion(
            f"it has format {found}, and this release reads {FORMAT}: upgrade Provalume"
        )
    return decode_line(model, line)


def numbered_lines(file: IO[bytes]) -> Iterator[tuple[int, bytes]]:
    """Each line that holds anything, however it was saved. An overlong one comes cut short."""
    number = 0
    while line := file.readline(LONGEST_LINE + 2):
        number, rest = number + 1, line
        while rest and not rest.endswith(b"\n"):
            rest = file.readline(LONGEST_LINE)
        if line := line.removeprefix(codecs.BOM_UTF8).strip():
            yield number, line
