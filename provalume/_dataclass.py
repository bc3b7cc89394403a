"""Frozen dataclasses for the modules that `preflight`, `run` and `hook` load. See adr/0003.

Importing `dataclasses`, and having it compile each class's methods, is a fifth of their start-up.
These share their methods instead. To a type checker, and to the functions of `dataclasses`, they
are ordinary frozen dataclasses.
"""

from collections.abc import Collection
from operator import attrgetter
from typing import TYPE_CHECKING, Any, TypeVar

__all__ = ["assemble", "dataclass", "field", "field_names", "replace"]


_Value = TypeVar("_Value")
_new, _set = object.__new__, object.__setattr__


def field_names(value: Any) -> Collection[str]:
    """The fields of a dataclass of either kind, or of an instance."""
    kind = value if isinstance(value, type) else type(value)
    names: Collection[str] = kind.__dict__.get("_specs") or value.__dataclass_fields__
    return names


def assemble(kind: type[_Value], fields: dict[str, Any]) -> _Value:
    """An instance that takes over a dict of all its fields, unchecked. For what is made in bulk."""
    value = _new(kind)
    _set(value, "__dict__", fields)
    return value


class _Spec(dict[str, Any]):
    """The arguments of one `field(...)`."""


class _FromTwin:
    """An attribute for `dataclasses` or `inspect`, taken from a real dataclass on first use."""

    def __init__(self, owner: Any, name: str) -> None:
        self._owner, self._name = owner, name

    def __get__(self, _: object, kind: type) -> Any:
        import dataclasses

        owner = self._owner
        specs = [
            (name, owner.__annotations__[name], dataclasses.field(**spec))
            for name, spec in owner._specs.items()
        ]
        twin = dataclasses.make_dataclass(owner.__name__, specs, frozen=True)
        if self._name == "__signature__":
            import inspect

            # A subclass may have a constructor of its own, which `inspect` then reads.
            is_inherited = inspect.getattr_static(kind, "__init__") is vars(owner)["__init__"]
            return inspect.signature(twin) if is_inherited else None
        value = getattr(twin, self._name)
        setattr(owner, self._name, value)
        return value


def _freeze(cls: Any, *, eq: bool, kw_only: bool) -> Any:
    specs = cls._specs = {name: _spec_of(cls, name) for name in cls.__annotations__}
    for spec in specs.values() if kw_only else ():
        spec["kw_only"] = True
    names, known = tuple(specs), frozenset(specs)
    by_position = () if kw_only else names
    defaults = {name: it["default"] for name, it in specs.items() if "default" in it}
    made = [(name, it["default_factory"]) for name, it in specs.items() if "default_factory" in it]

    def initialise(self: Any, /, *given: Any, **named: Any) -> None:
        values = defaults | dict(zip(names, given, strict=False)) if given else defaults.copy()
        values |= named
        _set(self, "__dict__", values)
        for name, make in made:
            if name not in values:
                values[name] = make()
        if values.keys() != known or len(given) > len(by_position):
            raise TypeError(f"{cls.__name__} takes {', '.join(names)}")

    compared = attrgetter("__class__", *(it for it in names if specs[it].get("compare", True)))

    def shown(self: Any) -> str:
        said = (f"{it}={getattr(self, it)!r}" for it in names if specs[it].get("repr", True))
        return f"{cls.__name__}({', '.join(said)})"

    cls.__init__, cls.__repr__ = initialise, shown
    cls.__match_args__ = by_position  # type: ignore[misc]
    cls.__setattr__ = cls.__delattr__ = _refuse
    if eq:
        cls.__eq__ = lambda a, b: (
            compared(a) == compared(b) if type(a) is type(b) else NotImplemented
        )
        cls.__hash__ = lambda self: hash(compared(self))
    for name in ("__dataclass_fields__", "__dataclass_params__", "__signature__"):
        setattr(cls, name, _FromTwin(cls, name))
    return cls


def _spec_of(cls: type, name: str) -> _Spec:
    if name not in vars(cls):
        return _Spec()
    given = vars(cls)[name]
    if not isinstance(given, _Spec):
        return _Spec(default=given)
    delattr(cls, name)
    return given


def _refuse(self: object, name: str, *_: object) -> None:
    from dataclasses import FrozenInstanceError

    raise FrozenInstanceError(f"cannot change field {name!r}")


if TYPE_CHECKING:
    from dataclasses import dataclass, field, replace
else:
    field = _Spec

    def dataclass(*, frozen, eq=True, kw_only=False):
        return lambda cls: _freeze(cls, eq=eq, kw_only=kw_only)

    def replace(value, /, **changes):
        kind, old = type(value), value.__dict__
        names = kind.__dict__.get("_specs") or field_names(value)
        # A cached property's value must not outlive the fields that it came from.
        values = (old if len(old) == len(names) else {it: old[it] for it in names}) | changes
        if len(values) != len(names):
            raise TypeError(f"{kind.__name__} takes {', '.join(names)}")
        return assemble(kind, values)
