"""`typing.NamedTuple` for the modules that `preflight`, `run` and `hook` load. See adr/0003.

The standard one compiles a constructor for each class, which is a tenth of their start-up. Most
classes make a few values in such a process, or none.
"""

from collections import namedtuple
from itertools import count
from operator import itemgetter
from typing import TYPE_CHECKING, Any

__all__ = ["NamedTuple"]

# The standard library's readers of a position work on any tuple, and are faster than a property.
_POSITIONS = namedtuple("_POSITIONS", "a b c d e f g h i j k l m n o p")
_READERS = [getattr(_POSITIONS, name) for name in _POSITIONS._fields]
# A class that has made this many values gets the standard constructor, which is faster.
_WORTH_COMPILING = 30


class _Tuple(tuple[Any, ...]):
    __slots__ = ()
    _fields: tuple[str, ...]

    def _asdict(self) -> dict[str, Any]:
        return dict(zip(self._fields, self, strict=True))

    def _replace(self, /, **changes: Any) -> Any:
        changed = tuple.__new__(type(self), map(changes.pop, self._fields, self))
        if changes:
            raise TypeError(f"{type(self).__name__} takes {', '.join(self._fields)}")
        return changed

    def __getnewargs__(self) -> tuple[Any, ...]:
        return tuple(self)

    def __repr__(self) -> str:
        said = (f"{name}={value!r}" for name, value in self._asdict().items())
        return f"{type(self).__name__}({', '.join(said)})"


def _tuple_class(name: str, body: dict[str, Any]) -> Any:
    kind: Any = type(name, (_Tuple,), body | {"__slots__": ()})
    names = tuple(kind.__annotations__)
    for attribute in ("_fields", "__match_args__"):
        setattr(kind, attribute, names)
    defaults = {it: body[it] for it in names if it in body}
    uses = count()

    def create(cls: Any, /, *given: Any, **named: Any) -> Any:
        if next(uses) == _WORTH_COMPILING:
            kind.__new__ = namedtuple(name, names, defaults=defaults.values()).__new__
        rest = names[len(given) :]
        values = defaults | named
        if given[len(names) :] or named.keys() - rest or set(rest).difference(values):
            raise TypeError(f"{name} takes {', '.join(names)}")
        return tuple.__new__(cls, (*given, *map(values.get, rest)))

    kind.__new__ = create
    for position, field in enumerate(names):
        is_near = position < len(_READERS)
        setattr(kind, field, _READERS[position] if is_near else property(itemgetter(position)))
    return kind


if TYPE_CHECKING:
    from typing import NamedTuple
else:

    class _Maker(type):
        def __new__(cls, name, bases, body):
            return _tuple_class(name, body) if bases else super().__new__(cls, name, bases, body)

    class NamedTuple(metaclass=_Maker):
        """Derive a class from this, as from the standard one."""
