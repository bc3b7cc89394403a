"""Typed records read whatever was stored, and store exactly their fields."""

from typing import Any

from hypothesis import given, settings
from hypothesis import strategies as st

from provalume._dataclass import dataclass, field, replace
from provalume.model.enums import Source
from provalume.model.records import Payload, Record, stored_fields
from provalume.model.values import Json


@dataclass(frozen=True)
class Item(Record):
    name: str


@dataclass(frozen=True)
class Parcel(Payload):
    address: str
    weight: int | None
    source: Source = Source.AGENT
    fragile: bool = False
    price: float = 0.0
    note: str | None = None
    labels: tuple[str, ...] = ()
    items: tuple[Item, ...] = ()
    best: Item | None = None
    extra: Json = field(default_factory=dict)
    anything: Any = None


@dataclass(frozen=True)
class Holder:
    payload: Json


VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.sampled_from(["", "human", "x"]),
    lambda it: st.lists(it, max_size=2) | st.dictionaries(st.just("name"), it),
    max_leaves=4,
)


def test_a_field_is_left_out_only_while_it_has_its_default():
    assert Parcel("", None).stored() == {"address": "", "weight": None}
    assert Parcel("a", 0, note="", items=(Item("b"),)).stored() == {
        "address": "a",
        "weight": 0,
        "note": "",
        "items": [{"name": "b"}],
    }


def test_named_fields_are_stored_even_when_empty():
    fields = stored_fields(Parcel, address="a", weight=None, labels=(), best=Item("b"))

    assert fields == {"address": "a", "weight": None, "labels": [], "best": {"name": "b"}}


def test_a_value_of_the_wrong_type_reads_as_missing():
    stored = {"address": 1, "weight": True, "source": [], "labels": ["a", 2], "best": "x", "z": 1}

    assert Parcel.read(stored) == Parcel("", None, labels=("a",))


@settings(max_examples=50, derandomize=True, deadline=None)
@given(st.dictionaries(st.sampled_from(list(Parcel.__annotations__)), VALUES))
def test_whatever_is_read_can_be_stored_and_read_again(stored):
    parcel = Parcel.read(stored)

    assert Parcel.read(parcel.stored()) == parcel


def test_two_records_never_share_a_dictionary():
    assert Parcel.read({}).extra is not Parcel.read({}).extra


def test_a_payload_is_read_once_and_afresh_in_a_changed_copy():
    holder = Holder({"address": "a"})

    assert Parcel.of(holder) is Parcel.of(holder)
    assert Parcel.of(replace(holder, payload={"address": "b"})).address == "b"
