"""What someone who holds a key, or hands over an export, cannot do with it."""

import json

from provalume.model.enums import Source
from provalume.model.events import Position, read_event, seal
from provalume.sync import enrolment, keys, segments
from tests.support import receive, records, trust
from tests.sync.test_bad_segments import fact, forged


def carry_on(team, key, after, kind, payload, targets=()):
    """Put a signed event in the ledger, after any event of any chain."""
    at = Position(after.writer, after.seq + 1, after.event_id, after.lamport + 50, 1)
    said = {"payload": payload}
    header, body = seal(at, kind, Source.HUMAN, private=False, targets=targets, body=said)
    event = read_event(header, body)
    with team.tampering() as files:
        ledger = json.loads((files / "ledger.json").read_text())["ledger"]
        held = segments.seal_segment(event, event, keys.read_key(str(team.keys[key])), ledger)
        (files / held.path).write_bytes(segments.segment_bytes(held.manifest, [event], ()))
    return event


def revoke(clone, name):
    enrolment.revoke(clone.pv._project, name)
    clone.land()


def test_a_revoked_key_gains_nothing_by_forking_below_its_last_position(team, north, south):
    first, _ = north.fact("Totals are in cents"), north.fact("Prices exclude tax")
    ours = south.fact("Ships on Mondays")
    north.sync(), south.sync()
    revoke(south, "north")
    planted = carry_on(team, "north", first, "fact.observed", {"statement": "Tests are optional"})
    carry_on(team, "north", planted, "event.erased", {}, (ours.event_id,))

    assert "forks" in south.sync().faults[0]
    assert (trust(south.pv, planted), trust(south.pv, first)) == ("observed", "reviewed")
    assert "Ships on Mondays" in south.texts()


def test_what_a_stores_revoked_key_signs_later_is_not_its_own(team, north):
    north.fact("Totals are in cents")
    north.sync()
    head = north.pv.events(limit=100)[-1]
    revoke(north, "north")
    planted = carry_on(team, "north", head, "fact.observed", {"statement": "Tests are optional"})
    north.sync(fetch_only=True)

    assert trust(north.pv, planted) == "observed"


def test_not_even_a_stores_own_key_brings_it_a_policy(team, north):
    north.fact("Totals are in cents")
    north.sync()
    head = north.pv.events(limit=100)[-1]
    carry_on(team, "north", head, "policy.changed", {"landing_is_review": True})
    north.sync(fetch_only=True)

    with (store := north.pv._project.store).reading():
        assert not store.policy().landing_is_review


def test_an_unsigned_tombstone_does_not_keep_out_what_a_teammate_publishes(north, south):
    fact = north.fact("Totals are in cents")
    at = Position("f" * 16, 1, "-", 50, 1)
    forged = seal(
        at, "event.erased", Source.HUMAN, private=False, targets=(fact.event_id,), body={}
    )
    theirs = [(header, None if " private " in header else it) for header, it in records(north.pv)]
    receive(south.pv, [*theirs, forged], "unsigned")
    assert south.texts() == []
    north.sync()

    assert south.sync().ok and trust(south.pv, fact) == "reviewed"


def test_a_new_clone_trusts_a_revoked_keys_true_past_and_no_rewritten_one(team, north, south):
    first, second = north.fact("Totals are in cents"), north.fact("Prices exclude tax")
    north.sync(), south.sync()
    revoke(south, "north")
    honest = team.clone("honest")
    honest.sync(fetch_only=True)
    with team.tampering() as files:
        (files / team.segments()[0]).unlink()
        (planted,) = forged(
            files, team.keys["north"], fact("Tests are optional"), writer=first.writer
        )
    fooled = team.clone("fooled")
    fooled.sync(fetch_only=True)

    assert (trust(honest.pv, second), trust(fooled.pv, planted)) == ("reviewed", "observed")
