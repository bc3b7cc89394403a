import pytest
from hypothesis import given
from hypothesis import strategies as st

from provalume.extensions.passages import GAP, extract, split
from tests.extensions.plugins import call, configure
from tests.support import records

TOPICS = ("billing", "search", "mobile", "support", "design", "finance", "growth", "legal")
FILLER = " ".join(f"The {it} team reads the weekly figures on a shared dashboard." for it in TOPICS)
START, ANSWER = "Invoices are sent monthly.", "Refunds reach the card within five days."
LONG = f"{START} {FILLER} {FILLER.replace('weekly', 'daily')} {ANSWER}"


def test_a_digest_is_shortened_and_marked_and_nothing_else_changes(tracked, run):
    event = tracked.record_fact(statement=LONG)
    whole, stored = tracked.recall("refunds"), records(tracked)
    configure("[extensions.compression]")

    found = tracked.recall("refunds")
    (item,) = found.digest().items

    assert ANSWER not in whole.digest().text
    assert START in item.text and ANSWER in item.text and len(item.text) < 0.65 * len(LONG)
    assert GAP in item.text and all(it.strip() in LONG for it in item.text.split(GAP))
    assert "Note: shortened" in found.digest().text and item.trust_label == whole[0].trust_label
    assert found[0].as_dict() == whole[0].as_dict()
    assert tracked.explain(event.event_id).text == LONG and records(tracked) == stored
    assert found.digest().text in run("recall", "refunds", "--digest", "4000")
    assert call("a", "recall", query="refunds", char_budget=4000).text == found.digest().text


def test_short_records_opted_out_records_and_commands_are_left_alone(pv, install):
    pv.record_fact(statement=LONG, tags=["secom-skip"])
    pv.record_fact(statement=f"{START} The end is near.")
    pv.record_verification(command="make", passed=True, purpose=LONG)
    before = pv.recall().digest()
    install(
        "def on_recall(results, _): return {'keep': {it.memory_id: [] for it in results}}",
        "[extensions.compression]",
    )

    assert len(before.items) == 3 and pv.recall().digest() == before


@pytest.mark.parametrize(
    "vital",
    [
        "Never send the invoice twice.",
        "The gateway doesn’t retry the charge.",
        "The gateway is\nnot the owner of the charge.",
        "The cache holds the totals. That is wrong.",
        "The cache holds the totals. We stopped doing this in the spring.",
        "Rejected: the shared cache.",
        "The old way is DEPRECATED for the shop.",
        "Run the script with `make all. Then the rest` first.",
        "Die Rechnung wird nie zweimal gesendet.",
        "\n\n```sh\nmake the thing.\n\nThen the other thing.\n```\n\n",
        "\n\nThings to avoid:\n- The shared cache.\n- The nightly job.\n\n",
        "\n\n# Old advice\n\nThe cache holds the totals.",
    ],
)
def test_what_could_turn_the_meaning_stays_whatever_is_picked(vital):
    shorter = extract(split(f"{START} {FILLER} {vital} {FILLER}"), [])

    assert vital.strip() in shorter and len(shorter) < len(vital) + 200


@given(
    st.lists(st.sampled_from([*FILLER.split(". "), ". ", "\n", "```", "- ", "`", "No", ":"])),
    st.data(),
)
def test_an_extract_is_the_stored_text_in_order_with_gaps(parts, data):
    text = "".join(parts)
    passages = split(text)
    picked = data.draw(st.sets(st.integers(0, max(0, len(passages) - 1))))

    rest = text
    for piece in extract(passages, picked).split(GAP):
        assert piece.strip() in rest
        rest = rest[rest.index(piece.strip()) + len(piece.strip()) :]
    assert extract(passages, range(len(passages))).strip() == text.strip()


def test_an_extract_is_shown_whole_or_not_at_all(pv):
    cautions = FILLER.replace("reads", "never reads") + " " + FILLER.replace("reads", "cannot read")
    pv.record_fact(statement=f"{LONG} {cautions}")
    plain = pv.recall().digest(char_budget=600)
    configure("[extensions.compression]")

    assert cautions in pv.recall().digest().text
    assert pv.recall().digest(char_budget=600) == plain
