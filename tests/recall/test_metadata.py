"""Scopes, tags and links."""

import pytest

from provalume import ValidationError
from provalume.model.metadata import in_scopes
from tests.support import ORDER, TOKEN, trust


def found(pv, query="", **narrowing):
    return [result.text for result in pv.recall(query, **narrowing)]


@pytest.mark.parametrize(
    ("glob", "matched"),
    [
        ("acme/shop", ["acme/shop"]),
        ("acme/*", ["acme/shop", "acme/blog"]),
        ("acme/shop/**", ["acme/shop", "acme/shop/api"]),
        ("**/api", ["acme/shop/api", "api"]),
        ("acme/s*/", ["acme/shop"]),
        ("other/**/api", []),
    ],
)
def test_a_star_stays_within_one_name_and_two_span_any_number(glob, matched):
    scopes = ["", "acme", "acme/shop", "acme/blog", "acme/shop/api", "api"]

    assert [scope for scope in scopes if in_scopes(scope, [glob])] == matched


def test_facts_decisions_and_proposals_are_filed_alike(pv):
    first = pv.record_fact(statement="Totals are cents.")
    filing = {"scope": "/acme/shop/", "tags": ["money", "money"], "extra": {"ticket": 7}}
    filing["links"] = [f"DEPENDS_ON:{first.event_id[:8]}"]

    for event in (
        pv.record_fact(statement="Tax is rounded.", **filing),
        pv.record_decision(selected="Round half up", **filing),
        pv.propose(text="Coupons are cents.", agent="a", **filing),
    ):
        memory = pv.memories.get(event.event_id).as_dict()
        assert (memory["scope_path"], memory["tags"]) == ("acme/shop", ["money"])
        assert memory["links"] == [{"type": "depends_on", "target": first.event_id}]
        assert memory["extra"] == {"ticket": 7}
    assert pv.scopes() == {"acme/shop": 2}
    assert pv.scopes("acme/*", min_trust="quarantined") == {"acme/shop": 3}
    assert pv.scopes("blog") == {}


def test_readers_span_every_scope_unless_they_narrow(pv):
    pv.record_fact(statement="Port one.", scope="acme/shop", tags=["net", "prod"])
    pv.record_fact(statement="Port two.", scope="acme/blog", tags=["net"])
    pv.record_fact(statement="Port three.")

    assert len(found(pv, "port")) == 3
    for query in ("port", ""):
        assert sorted(found(pv, query, scopes=["acme/**"])) == ["Port one.", "Port two."]
        assert found(pv, query, tags=["net", "prod"]) == ["Port one."]
        assert found(pv, query, scopes="acme/blog", as_of="2999-01-01") == ["Port two."]
    assert [it.text for it in pv.memory_records(scopes=["*/blog"], tags="net")] == ["Port two."]
    assert found(pv, "prod") == ["Port one."]


def test_narrowing_comes_before_the_cut(pv):
    pv.record_fact(statement="The port of the blog is written down elsewhere.", scope="blog")
    for number in range(210):
        pv.record_fact(statement=f"Port {number}", scope="shop")

    assert len(found(pv, "port", scopes=["blog"])) == 1


def test_neighbouring_scopes_neither_contradict_nor_supersede_each_other(pv):
    shop = pv.record_fact(statement="80", subject="port", scope="acme/shop")
    blog = pv.record_fact(statement="81", subject="port", scope="acme/blog")
    assert not pv.explain(shop.event_id).contradicts

    pv.record_fact(statement="82", subject="port", scope="acme/blog", changed=True)
    wider = pv.record_fact(statement="83", subject="port", scope="acme")

    assert (trust(pv, shop), trust(pv, blog)) == ("observed", "superseded")
    assert pv.explain(shop.event_id).contradicts == (wider.event_id,)


def test_links_are_followed_one_hop_and_only_on_request(pv):
    far = pv.record_fact(statement="Far.")
    near = pv.record_fact(statement="Near.", links=[far.event_id])
    draft = pv.propose(text="Unproved.", agent="a")
    links = [("depends_on", near.event_id), draft.event_id, "f" * 64]
    start = pv.record_fact(statement="Start.", scope="shop", links=links)

    assert found(pv, "start") == ["Start."]
    _, followed = pv.recall("start", follow_links=True, scopes=["shop"], limit=1)
    assert (followed.text, followed.rank) == ("Near.", 2)
    assert followed.explanation.reasons[0] == f"linked from {start.event_id[:12]} as depends_on"


def test_a_link_leads_to_what_held_at_the_time_asked_about(pv):
    old = pv.record_fact(statement="Old.", scope="shop", tags=["t"], recorded_at="2020-01-01")
    pv.record_fact(statement="Start.", links=[old.event_id], recorded_at="2020-01-02")
    new = pv.supersede(old.event_id, statement="New.")

    assert found(pv, "start", follow_links=True) == ["Start.", "New."]
    assert found(pv, "start", follow_links=True, as_of="2021-01-01") == ["Start.", "Old."]
    assert (new.payload["scope"], new.payload["tags"]) == ("shop", ["t"])


def test_a_link_that_says_supersedes_withdraws_nothing(pv):
    fact = pv.record_fact(statement="Old.")
    pv.record_fact(statement="New.", links=[f"supersedes:{fact.event_id}"])

    assert trust(pv, fact) == "observed"


def test_filing_is_redacted_and_screened_like_any_text(pv):
    leaky = pv.record_fact(statement="A.", scope=TOKEN, tags=[TOKEN], extra={"a": [TOKEN]})

    assert TOKEN not in leaky.body
    assert trust(pv, pv.record_fact(statement="B.", tags=[ORDER])) == "quarantined"


@pytest.mark.parametrize(
    "filing",
    [
        *({"scope": it} for it in ("a//b", "a/../b", "a b", "acme/*", "a" * 201, 5)),
        *({"tags": it} for it in (["a\nb"], [5], list(map(str, range(33))))),
        *({"links": it} for it in (["abcd"], ["likes:" + "f" * 64], [5], 5, [{"type": "x"}])),
    ],
    ids=lambda filing: str(filing)[:24],
)
def test_bad_filing_records_nothing(pv, filing):
    with pytest.raises(ValidationError):
        pv.record_decision(selected="A", **filing)

    assert pv.events() == []
