"""What holds when a store has more matches than a query may read."""

import subprocess
import sys

import pytest

from provalume.model.enums import LADDER
from provalume.recall import lexical
from provalume.store import full_text, index_view
from provalume.store.places import Wanted
from provalume.text.search.index_terms import count_terms
from tests.counting import calls_of
from tests.support import fail, receive, records, scratch, stored_bytes, succeed


@pytest.fixture(autouse=True)
def little_work(monkeypatch):
    """So that a hundred memories are a crowd."""
    for name, value in {"READ_WHOLE": 20, "SAMPLED": 10, "REACH": 200}.items():
        monkeypatch.setattr(lexical, name, value)
    monkeypatch.setattr(index_view, "MOST_COUNTED", 30)


def crowd(pv, count, said="cart cart {}", **fields):
    with pv._project.journal.writing():
        return [pv.record_fact(statement=said.format(n), **fields) for n in range(count)]


def ids(results):
    return [it.memory_id for it in results]


@pytest.mark.parametrize("query", ["cart", "cart many", ""])
def test_filters_apply_before_any_candidate_is_cut(pv, query):
    said = "The cart has a long and wordy description of many things."
    filed = pv.record_fact(statement=said, scope="acme/shop", tags=["a", "b"], branch="main")
    chosen = pv.record_decision(selected=said)
    crowd(pv, 60, "cart many {}", scope="acme/other", tags=["a"], branch="main")
    crowd(pv, 30, "other {}", scope="acme/shop", tags=["c"], branch="main")

    for narrowing in ({"memory_types": ["decision"]}, {"min_trust": "verified"}):
        assert ids(pv.recall(query, limit=1, **narrowing)) == [chosen.event_id]
    assert ids(pv.recall(query, exclude_scopes=["branch"])) == [chosen.event_id]
    for narrowing in ({"tags": ["b"]}, {"tags": ["a"], "scopes": ["*/shop", "x"]}):
        assert ids(pv.recall(query, limit=1, **narrowing)) == [filed.event_id]
    assert not pv.recall(query, tags=["b", "c"]) and not pv.recall(query, scopes=["none"])


def test_withdrawn_and_unproved_records_neither_crowd_out_nor_reorder(pv):
    crowd(pv, 1, "The cart has a long and wordy description.")
    crowd(pv, 1, "The till has a long and wordy description.")
    before = [(it.memory_id, it.score) for it in pv.recall("cart till")]
    crowd(pv, 210, source="agent")
    for event in crowd(pv, 40, "cart {}"):
        pv.invalidate(event.event_id)

    assert [(it.memory_id, it.score) for it in pv.recall("cart till")] == before
    assert len(pv.recall("cart", min_trust="quarantined", limit=500)) == 200


def test_an_old_memory_is_found_by_a_rare_word_or_by_two_common_ones(pv):
    (rare,), (both,) = crowd(pv, 1, "cart zebra"), crowd(pv, 1, "cart till")
    crowd(pv, 1, "zebra zebra crossing")
    crowd(pv, 60, "cart {}")
    crowd(pv, 60, "till {}")

    assert pv.recall("zebra cart")[0].memory_id == rare.event_id
    assert pv.recall("till cart")[0].memory_id == both.event_id


@pytest.mark.parametrize("query", ["cart", ""])
def test_what_was_known_is_not_crowded_out_by_what_came_later(pv, query):
    (old,) = crowd(pv, 1, "The cart is old.", recorded_at="2020-01-01")
    crowd(pv, 100)

    assert ids(pv.recall(query, as_of="2021-01-01")) == [old.event_id]


def test_arrival_order_never_changes_what_is_recalled():
    histories = []
    for name in ("north", "south"):
        with scratch() as writer:
            crowd(writer, 50, f"cart {name} {{}}")
            histories += records(writer)
    answers = []
    for order in (histories, histories[::-1]):
        with scratch() as pv:
            receive(pv, order)
            answers.append([ids(pv.recall(it)) for it in ("cart", "south cart", "", "cart 7")])

    assert answers[0] == answers[1] and all(answers[0])


def test_a_common_words_rarity_is_estimated_from_the_newest_memories(pv):
    for number in range(60):
        crowd(pv, 1, f"cart {number}"), crowd(pv, 2, f"till {number} {{}}")
    crowd(pv, 7, "zebra {}", source="human")
    index = index_view.IndexView(pv._project.store, Wanted(LADDER), ["cart", "till", "zebra"])

    assert [index.holding[it] for it in ("cart", "till", "zebra")] == [60, 120, 7]


def test_memories_that_want_one_row_id_are_all_kept(monkeypatch):
    monkeypatch.setattr(full_text, "_ID_BITS", 0)
    with scratch() as pv:
        for name in ("north", "south", "east"):
            with scratch() as writer:
                crowd(writer, 1, f"cart {name}")
                receive(pv, records(writer))
        for left in (3, 2, 1):
            found = pv.recall("cart")
            assert len(found) == left
            pv.invalidate(found[0].memory_id)

        assert not pv.recall("cart") and pv.audit().findings == ()


def steps(pv, action):
    """How many instructions SQLite runs, which unlike time is the same on every machine."""
    counted = []
    # A term is looked up in each of FTS5's segments, whose number goes up and down as they merge.
    pv._project.store.connection.execute("INSERT INTO postings (postings) VALUES ('optimize')")
    pv._project.store.connection.set_progress_handler(lambda: counted.append(1), 10)
    action()
    pv._project.store.connection.set_progress_handler(None, 0)
    return len(counted)


def test_the_work_does_not_grow_with_the_store(pv):
    actions = [
        *(lambda it=it: pv.recall(it) for it in ("cart", "", "cart 7", "cart cart-7 zebra")),
        lambda: pv.recall("cart", tags=["rare"]),
        lambda: pv.recall("cart", scopes=["acme/**"], memory_types=["semantic"]),
        pv.brief,
        pv.memory_records,
        pv.drafts,
    ]
    crowd(pv, 1, tags=["rare"], source="human")
    crowd(pv, 60, source="human", scope="acme/shop")
    small = [steps(pv, it) for it in actions]
    crowd(pv, 600, "cart cart x{}", source="human", scope="acme/shop")

    assert [steps(pv, it) for it in actions] == pytest.approx(small, rel=0.2, abs=3)


def test_the_index_follows_every_change(pv):
    fail(pv, "make zebra", "Error: no stripes")
    succeed(pv, "make zebra")
    pv.invalidate(crowd(pv, 3, tags=["a"], scope="acme")[0].event_id)

    assert pv.rebuild(check_only=True).differences == ()
    assert pv.scopes() == {"acme": 2}


def test_erased_text_leaves_the_pages_of_the_index(repo, tracked):
    crowd(tracked, 3)
    (erased,) = crowd(tracked, 1, "ZEBRAFISH", tags=["aquarium"])
    tracked.invalidate(erased.event_id)  # Its first row is now deleted, and still on those pages.
    # As the index spells them, without the start that a term may share with the one before it.
    traces = [b"brafish", b"quarium".hex().encode()]
    assert all(it in stored_bytes(repo.path / ".provalume") for it in traces)

    tracked.erase(erased.event_id)
    assert not any(it in stored_bytes(repo.path / ".provalume") for it in traces)


def test_an_edited_index_cannot_lift_a_memory_past_a_filter(pv):
    crowd(pv, 1, source="agent")
    run = pv._project.store.connection.execute
    ((place,),) = run("SELECT place FROM postings").fetchall()
    lifted = bytes([place[0] + 32]) + place[1:]
    run("UPDATE postings SET rowid = rowid + (32 << 55), place = ?", (lifted,))
    run("UPDATE vocabulary SET partition = partition + 32")

    assert not pv.recall("cart") and not pv.audit().ok


def test_recall_and_the_briefing_load_nothing_heavy(tracked):
    tracked.record_decision(selected="integer cents")
    program = (
        "import sys, provalume;"
        "pv = provalume.Provalume.open();"
        "assert pv.recall('cents') and pv.brief().text;"
        "print(*{'sqlalchemy', 'pydantic', 'numpy'} & set(sys.modules), end='')"
    )

    assert subprocess.check_output([sys.executable, "-c", program]) == b""


@pytest.mark.parametrize("read_whole", [20, 100, 1_000])
def test_leaving_outdone_memories_unread_changes_no_result(pv, monkeypatch, read_whole):
    monkeypatch.setattr(lexical, "READ_WHOLE", read_whole)
    monkeypatch.setattr(index_view, "MOST_COUNTED", 1_000)
    for count, said in ((2, "zebra {}"), (1, "zebra cart"), (3, "till and cart {}")):
        crowd(pv, count, said)
    crowd(pv, 55, "a cart rolls {}")
    crowd(pv, 55, "till till {}")
    queries = ["zebra cart", "zebra cart till", "cart till", 'zebra "cart rolls"', '"cart rolls"']

    def answers():
        with calls_of(lexical.Matches, "_weigh_matches") as weighing:
            found = [[(it.memory_id, it.score) for it in pv.recall(q, limit=200)] for q in queries]
        return found, sum(len(call.args[0]._found) for call in weighing.call_args_list)

    found, read = answers()
    monkeypatch.setattr(lexical.Matches, "_is_outdone", lambda *_: False)
    found_in_all, all_read = answers()

    assert found == found_in_all and all(found) and read < all_read


@pytest.mark.parametrize("others", [0, 20])
def test_a_term_counts_each_time_it_stands_beside_itself(others):
    texts = [("cart cart cart carts", "cart", "cart"), ("cart car cart", "", "car")]
    sought = ["cart", "car", *map(str, range(others))]

    assert [it[:2] for it in count_terms(sought, texts)] == [(6, 0), (2, 3)]
    assert [it[:2] for it in count_terms(sought, texts[1:])] == [(2, 3)]
