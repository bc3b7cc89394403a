import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from provalume import DIGEST_BANNER, BudgetExceeded
from tests.support import scratch

OUR_LINE = re.compile(
    r"\[observed\] semantic [0-9a-f]{12} \([^\[\]]*\)|\d+ more left out for space\.|"
)
hostile = st.lists(
    st.sampled_from(
        ["\n", "\r", "\u2028", "\x1b[2K", '"', "]", "[x", "```", "| ", "note ", "é" * 90]
    )
    | st.text(max_size=5),
    max_size=12,
).map("".join)


@settings(max_examples=60)
@given(facts=st.lists(st.tuples(hostile, hostile), max_size=5), room=st.integers(0, 900))
def test_a_digest_is_banner_first_within_budget_and_stored_text_stays_quoted(facts, room):
    with scratch() as pv:
        for statement, agent in facts:
            pv.record_fact(statement=f"cart {statement}", agent_profile=agent)
        results = pv.recall("cart")
    digest = results.digest(char_budget=len(DIGEST_BANNER) + room)
    banner, *lines = digest.text.splitlines()

    assert banner == DIGEST_BANNER
    assert digest.chars_used == len(digest.text) <= digest.char_budget
    assert all(line.startswith("| ") or OUR_LINE.fullmatch(line) for line in lines)
    assert sum(line.startswith("[") for line in lines) == len(digest.items)
    assert len(digest.items) + digest.omitted_count + digest.suppressed_duplicates == len(results)


def test_a_budget_too_small_for_the_banner_is_refused(pv):
    with pytest.raises(BudgetExceeded):
        pv.recall().digest(token_budget=5)


def test_the_best_match_is_shortened_rather_than_dropped(pv):
    pv.record_fact(statement="cart " * 500)
    digest = pv.recall("cart").digest(char_budget=400)

    assert digest.items[0].text.endswith("…")
    assert digest.within_budget


def test_a_repeated_fact_is_said_once_under_its_best_label(pv):
    pv.record_fact(statement="Carts expire.")
    pv.record_fact(statement="Carts expire.", source="human")
    digest = pv.recall("carts").digest()

    assert [item.trust_label for item in digest.items] == ["reviewed, vouched"]
    assert digest.suppressed_duplicates == 1
