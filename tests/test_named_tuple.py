"""Our named tuples behave as the standard library's do."""

import copy
import pickle
import typing

import pytest

from provalume._named_tuple import NamedTuple


class Ours(NamedTuple):
    name: str
    index: int
    size: int = 3
    tags: tuple = ()

    @property
    def double(self):
        return 2 * self.size


class Standard(typing.NamedTuple):
    name: str
    index: int
    size: int = 3
    tags: tuple = ()

    @property
    def double(self):
        return 2 * self.size


def outcome(kind, given, named):
    try:
        made = kind(*given, **named)
    except TypeError:
        return "refused"
    shown = repr(made).removeprefix(kind.__name__)
    return tuple(made), made._asdict(), made.index, made.double, hash(made), shown


@pytest.mark.parametrize("count", range(6))
@pytest.mark.parametrize("names", ["", "index", "tags", "size name index", "size tags", "colour"])
def test_any_arguments_give_what_they_give_the_standard_class(count, names):
    given, named = range(count), {name: len(name) for name in names.split()}

    body = {
        name: it for name, it in vars(Standard).items() if name in ("double", "__annotations__")
    }
    fresh = type(NamedTuple)("Ours", (NamedTuple,), body | Standard._field_defaults)

    # Enough calls for the class to change its constructor on the way.
    assert [outcome(fresh, given, named) for _ in range(40)] == [
        outcome(Standard, given, named)
    ] * 40


def test_a_value_is_copied_matched_and_never_changed():
    value = Ours("a", 1)

    assert pickle.loads(pickle.dumps(value)) == copy.deepcopy(value) == ("a", 1, 3, ())
    assert value._replace(size=4).double == 8
    match value:
        case Ours(name, index):
            assert (name, index) == ("a", 1)
    for name in ("size", "colour"):
        with pytest.raises(AttributeError):
            setattr(value, name, 1)
    with pytest.raises(TypeError):
        value._replace(colour="red")


def test_every_field_of_a_long_tuple_is_read_by_its_name():
    names = [f"field{number}" for number in range(40)]
    kind = type(NamedTuple)("Long", (NamedTuple,), {"__annotations__": dict.fromkeys(names, int)})

    assert [getattr(kind(*range(40)), name) for name in names] == list(range(40))
