import copy
import dataclasses
import inspect
import pickle

import pytest

from provalume import MemoryFilter, RankingPolicy, _dataclass
from tests.support import fail


def test_results_are_dataclasses_to_the_standard_library(pv):
    fail(pv)
    result = pv.preflight(command="pytest")

    assert dataclasses.asdict(result)["matches"][0]["occurrences"] == 1
    assert (
        dataclasses.replace(result, summary="") == _dataclass.replace(result, summary="") != result
    )
    assert pickle.loads(pickle.dumps(result)) == copy.deepcopy(result) == result
    assert hash(result) == hash(_dataclass.replace(result))
    with pytest.raises(dataclasses.FrozenInstanceError):
        result.matched = False


def test_a_public_class_shows_its_fields_to_help_and_to_editors():
    parameters = inspect.signature(MemoryFilter).parameters

    assert list(parameters) == [it.name for it in dataclasses.fields(MemoryFilter)]
    assert parameters["limit"].default == MemoryFilter().limit


def test_a_missing_or_unknown_field_is_refused(pv):
    event = fail(pv)

    for mistake in (lambda: type(event)(seq=1), lambda: _dataclass.replace(event, colour="red")):
        with pytest.raises(TypeError):
            mistake()


def test_a_copy_does_not_keep_what_was_worked_out_from_the_old_fields(pv):
    pv.record_fact(statement="Old")
    (memory,) = pv.memory_records()

    assert (memory.text, _dataclass.replace(memory, content={"statement": "New"}).text) == (
        "Old",
        "New",
    )


def test_a_spec_takes_keywords_only():
    policy = dataclasses.replace(RankingPolicy(w_lex=2), w_trust=0)

    assert (policy.w_lex, policy.w_trust, policy.w_type) == (2, 0, RankingPolicy.w_type)
    assert all(it.kw_only for it in dataclasses.fields(policy))
    with pytest.raises(TypeError):
        RankingPolicy(2)


def test_a_subclass_with_its_own_constructor_has_its_own_signature():
    class Steep(RankingPolicy):
        def __init__(self, slope):
            super().__init__(w_lex=slope)

    assert "w_lex" in inspect.signature(RankingPolicy).parameters
    assert list(inspect.signature(Steep).parameters) == ["slope"] and Steep(3).w_lex == 3
