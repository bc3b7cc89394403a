"""A hinted pattern finds all that it would find without its hints."""

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from provalume.text.output import masking, prefixes, run_identifiers
from provalume.text.output.causes import environment, launch_noise
from provalume.text.patterns import Hinted


def hinted_in(value):
    if isinstance(value, Hinted):
        yield value
    elif isinstance(value, tuple):
        for item in value:
            yield from hinted_in(item)


MODULES = (masking, prefixes, run_identifiers, environment, launch_noise)
HINTED = [it for module in MODULES for it in hinted_in(tuple(vars(module).values()))]


def test_a_pattern_is_tried_only_where_a_hint_stands_in_any_case():
    hinted = Hinted("seed|pod", r"\d+")

    assert [hinted.sub("N", it) for it in ("Seed 4", "port 4")] == ["Seed N", "port 4"]
    assert hinted.search("POD 4") and not hinted.search("4") and not hinted.match("pod 4")


@pytest.mark.parametrize("hinted", HINTED, ids=lambda it: it.hints[0])
def test_whatever_a_pattern_matches_holds_one_of_its_hints(hinted):
    pattern = hinted.pattern.search.__self__

    @settings(max_examples=25, derandomize=True, suppress_health_check=list(HealthCheck))
    @given(
        st.from_regex(
            pattern, alphabet=st.characters(max_codepoint=127, include_characters="…‘’“”•×µ")
        )
    )
    def check(text):
        assert hinted.is_hinted_in(text)

    check()
