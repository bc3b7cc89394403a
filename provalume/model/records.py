"""The base of typed payloads and contents: frozen values whose fields are the stored keys.

    @dataclass(frozen=True)
    class Parcel(Payload):
        address: str                    # no default: always stored
        items: tuple[str, ...] = ()     # a default: left out while it has that value
        weight: int | None = None       # None tells a missing key from an empty one

A field is a `str`, `int`, `float`, `bool`, `Json`, `Any`, `StrEnum` or `Record`, a `tuple[X, ...]`
of those, or `X | None`. Fields are not inherited.
"""

from collections.abc import Callable, Mapping
from enum import StrEnum
from types import UnionType
from typing import (
    Any,
    ClassVar,
    NamedTuple,
    ParamSpec,
    Protocol,
    Self,
    TypeVar,
    get_args,
    get_origin,
)

from provalume._dataclass import assemble
from provalume.model.values import Json

# What a reader returns for a value of the wrong type.
_UNUSABLE: Any = object()
_SCALARS = frozenset({str, int, float, bool})
_Reader = Callable[[Any], Any]
_Fields = ParamSpec("_Fields")


class Record:
    """A JSON object with known keys."""

    # The name under which a holder keeps what it has read as this kind.
    _kept_as: ClassVar[str]

    def __init_subclass__(cls) -> None:
        cls._kept_as = f"{cls.__module__}.{cls.__qualname__}"

    @classmethod
    def read(cls, stored: Mapping[str, Any]) -> Self:
        """Read what any release or program wrote. This never fails.

        Unknown keys are ignored. A key that is missing, or of the wrong type, gives the field's
        default, or else its type's empty value. A list loses its items of the wrong type.
        """
        readers, as_given, blanks, factories, _ = _LAYOUTS.get(cls) or _layout(cls)
        values = blanks.copy()
        for name, make in factories:
            values[name] = make()
        for name, given in stored.items():
            if type(given) is as_given.get(name):
                values[name] = given
            elif name in readers and (value := readers[name](given)) is not _UNUSABLE:
                values[name] = value
        return assemble(cls, values)

    def stored(self) -> Json:
        """The JSON form: every field, less those that have their default."""
        layout, values = _layout(type(self)), self.__dict__
        defaults = layout.defaults
        return {
            name: _plain(values[name])
            for name in layout.readers
            if name not in defaults or values[name] != defaults[name]
        }


_Kind = TypeVar("_Kind", bound=Record)


class _HasPayload(Protocol):
    @property
    def payload(self) -> Json: ...


class _HasContent(Protocol):
    @property
    def content(self) -> Json: ...


class Payload(Record):
    """What one family of events says."""

    @classmethod
    def of(cls, event: _HasPayload) -> Self:
        """An event's payload. It is read once, and kept with the event."""
        return read_once(cls, event, event.payload)


class Content(Record):
    """What one kind of memory holds."""

    @classmethod
    def of(cls, memory: _HasContent) -> Self:
        """A memory's content. It is read once, and kept with the memory."""
        return read_once(cls, memory, memory.content)


def stored_fields(
    kind: Callable[_Fields, Record], /, *_: _Fields.args, **fields: _Fields.kwargs
) -> Json:
    """Exactly these fields of a record in their JSON form, even those that have their default.

    It is for a writer that adds to a dictionary. The type checker holds the names to `kind`.
    """
    for name, it in fields.items():
        if type(it) not in _SCALARS:
            fields[name] = _plain(it)
    return fields


def read_once(kind: type[_Kind], holder: object, stored: Json) -> _Kind:
    """`kind.read(stored)`, cached on the frozen value that holds `stored`."""
    found: tuple[Json, _Kind] | None = holder.__dict__.get(kind._kept_as)
    if found is None or found[0] is not stored:
        found = holder.__dict__[kind._kept_as] = stored, kind.read(stored)
    return found[1]


class _Layout(NamedTuple):
    readers: dict[str, _Reader]
    # The type whose values need no reader, if a field has one. Most values are of it.
    as_given: dict[str, type | None]
    # What a field is when its key is missing. Those that can be changed are made afresh.
    blanks: Json
    factories: list[tuple[str, Callable[[], Any]]]
    defaults: Json


_LAYOUTS: dict[type, _Layout] = {}


def _layout(kind: type) -> _Layout:
    """How a class is read and stored. It is worked out on first use, to keep start-up light."""
    return _LAYOUTS.get(kind) or _LAYOUTS.setdefault(kind, _new_layout(kind))


def _new_layout(kind: Any) -> _Layout:
    layout = _Layout({}, {}, {}, [], {})
    for name, spec in kind._specs.items():
        hint = kind.__annotations__[name]
        layout.readers[name] = _reader(hint)
        present = get_args(hint)[0] if get_origin(hint) is UnionType else hint
        layout.as_given[name] = present if present in _SCALARS else None
        if "default_factory" in spec:
            layout.defaults[name] = spec["default_factory"]()
        elif "default" in spec:
            layout.defaults[name] = spec["default"]
        blank = layout.blanks[name] = layout.defaults.get(name, _empty(hint))
        if isinstance(blank, dict):
            layout.factories.append((name, blank.copy))
    return layout


def _reader(hint: Any) -> _Reader:
    origin = get_origin(hint) or hint
    if origin is UnionType:
        present = _reader(get_args(hint)[0])
        return lambda it: None if it is None else present(it)
    if hint == tuple[str, ...]:
        return _texts
    if origin is tuple:
        return _list_reader(_reader(get_args(hint)[0]))
    if hint is Any:
        return lambda it: it
    if hint is bool:
        return bool
    if hint in (int, float):
        numbers = (int, hint)
        return lambda it: it if type(it) in numbers else _UNUSABLE
    if issubclass(origin, Record):
        return lambda it: hint.read(it) if isinstance(it, dict) else _UNUSABLE
    if issubclass(origin, StrEnum):
        members = {member.value: member for member in hint}
        return lambda it: members.get(it, _UNUSABLE) if isinstance(it, str) else _UNUSABLE
    return lambda it: it if isinstance(it, origin) else _UNUSABLE


def _texts(given: Any) -> Any:
    if not isinstance(given, list | tuple):
        return _UNUSABLE
    return tuple([it for it in given if isinstance(it, str)])


def _list_reader(item: _Reader) -> _Reader:
    def read(given: Any) -> Any:
        if not isinstance(given, list | tuple):
            return _UNUSABLE
        return tuple([it for it in map(item, given) if it is not _UNUSABLE])

    return read


def _empty(hint: Any) -> Any:
    """The value of a field with no default whose key is missing. An enum's is its first member."""
    origin = get_origin(hint) or hint
    if origin is UnionType or hint is Any:
        return None
    if issubclass(origin, Record):
        return hint.read({})
    return next(iter(hint)) if issubclass(origin, StrEnum) else origin()


def _plain(value: Any) -> Any:
    if isinstance(value, tuple):
        return [it if type(it) is str else _plain(it) for it in value]
    return value.stored() if isinstance(value, Record) else value
