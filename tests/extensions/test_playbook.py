from contextlib import closing

import pytest

from provalume import PolicyViolation, TrustError, ValidationError
from provalume.review.feedback import votes
from tests.extensions.plugins import approve, call, configure, notes, texts
from tests.support import receive, records, scratch
from tests.sync.team import Team

BOOST = {"match": {"tags_include": ["runbook"]}, "action": {"boost": 1.5}}
PLAIN, RUNBOOK = "Carts expire daily.", "Carts expire daily at noon."
RULE = {"tags": ["ace-playbook"]}


@pytest.fixture(autouse=True)
def enabled(isolated):
    configure("[extensions.playbook]")


def stock(pv):
    pv.record_fact(statement=PLAIN, scope="shop/api")
    pv.record_fact(statement=RUNBOOK, tags=["runbook"], scope="shop/api")


def rule(pv, extra=BOOST, **more):
    return pv.record_decision(selected="A house rule", extra=extra, **RULE, **more).event_id


def best(pv):
    return pv.recall("carts expire", limit=1)[0]


def counts(pv, identity):
    with pv._project.store.reading():
        return votes(pv._project.store, identity)


def test_a_new_boost_rule_boosts_from_its_approval_until_its_withdrawal(pv):
    stock(pv)
    draft = pv.propose(text="Runbooks come first.", agent="a", extra=BOOST, **RULE)
    pv.record_fact(statement="Nobody approved this.", extra=BOOST, **RULE)
    assert best(pv).text == PLAIN

    approve(pv, draft)
    assert best(pv).text == RUNBOOK and "by 1.50" in best(pv).explanation.reasons[-1]

    pv.invalidate(draft.event_id)
    assert best(pv).text == PLAIN


@pytest.mark.parametrize(
    ("match", "scope", "applies"),
    [
        ({"memory_type": "semantic", "age_lt_days": 1, "trust_below": "verified"}, "shop", True),
        ({}, "blog", False),
        ({"memory_type": "decision"}, "", False),
        ({"age_gt_days": 1}, "", False),
        ({"trust_below": "observed"}, "", False),
        ({"words": ["weekly"]}, "", False),
        ({"unheard_of": 1}, "", False),
    ],
)
def test_a_rule_demotes_only_where_all_its_conditions_hold(pv, match, scope, applies):
    stock(pv)
    terms = {"match": match | {"tags_exclude": ["runbook"]}, "action": {"deprioritize": 0.6}}
    rule(pv, terms, scope=scope)

    assert texts(pv.recall("carts expire")) == [PLAIN, RUNBOOK][:: -1 if applies else 1]


def test_a_rule_that_cannot_be_read_is_vetoed_or_says_so(pv):
    with pytest.raises(PolicyViolation, match="needs an action"):
        pv.propose(text="Runbooks come first.", extra={"match": {}}, **RULE)
    rule(pv, {"match": {"tag": "x"}})

    assert "not applied" in pv.recall(**RULE)[0].explanation.warnings[0]


def test_an_anti_pattern_is_flagged_on_proposals_and_results(pv):
    rule(pv, {"rule_type": "anti_pattern", "match": {"words": ["noon"]}})

    assert "A house rule" in notes(pv.propose(text="Deploy at noon."))
    assert not notes(pv.propose(text="Deploy at dawn."))
    assert "lack its reasons" in notes(pv.propose(text="Tabs.", memory_type="decision"))
    stock(pv)
    assert pv.recall("carts").digest().text.count("anti-pattern") == 1


@pytest.mark.parametrize(("helpful", "factor"), [(True, "1.91"), (False, "1.18")])
def test_only_journalled_feedback_moves_a_rule_and_it_never_moves_trust(
    tracked, run, helpful, factor
):
    stock(tracked)
    identity = rule(tracked, BOOST | {"helpful_count": 900})
    before = tracked.memory_records()

    for _ in range(3):
        tracked.record_feedback(identity, helpful=helpful, agent="a")
        run("feedback", identity[:8], "--helpful" if helpful else "--harmful")
        assert not call("b", "feedback", memory_id=identity, helpful=helpful).failed
    tracked.rebuild()

    assert f"by {factor}" in tracked.recall("noon")[0].explanation.reasons[-1]
    assert len(tracked.events()) == 6
    assert tracked.memory_records() == before and tracked.audit().ok


def test_a_voter_has_one_vote_a_day_and_may_change_it(pv, monkeypatch):
    identity, today = rule(pv), pv._project.journal.clock()

    for now, helpful in ((today, True), (today, False), (today + 86_400_000, False)):
        monkeypatch.setattr(pv._project.journal, "clock", lambda now=now: now)
        pv.record_feedback(identity, helpful=helpful)

    assert counts(pv, identity) == (0, 2)


def test_feedback_cannot_be_stuffed_or_given_on_a_draft(tracked, run, monkeypatch):
    identity, draft = rule(tracked), tracked.propose(text="Mine.", agent="a").event_id
    with scratch() as stranger:
        receive(stranger, records(tracked))
        vote = stranger.record_feedback(identity, helpful=True)
        assert receive(tracked, [(vote.header, vote.body)], origin="f" * 16)
    with pytest.raises(ValidationError):
        tracked.record_event("feedback.helpful", payload={"memory_id": identity})
    with pytest.raises(TrustError):
        tracked.record_feedback(draft, helpful=True)
    assert "No memory has" in call("b", "feedback", memory_id=draft, helpful=True).text
    assert counts(tracked, identity) == (0, 0)

    monkeypatch.setenv("CLAUDECODE", "1")
    for name in "xy":
        run("feedback", identity, "--helpful", "--agent", name)
    assert counts(tracked, identity) == (1, 0)


def test_a_teammates_votes_arrive_with_a_sync(tmp_path):
    with closing(Team(tmp_path, ("north", "south"))) as team:
        north, south = team.clone("north"), team.clone("south")
        identity = rule(north.pv)
        north.pv.record_feedback(identity, helpful=True, agent="a")
        north.sync(), south.sync()
        south.pv.record_feedback(identity, helpful=True, agent="a")

        assert counts(south.pv, identity) == (2, 0)
