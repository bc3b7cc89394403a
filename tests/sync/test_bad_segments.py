import json

import pytest

from provalume.journal.admission import PendingEvent
from provalume.model.enums import Source
from provalume.model.events import Position, body_hash, read_event, seal
from provalume.sync import keys, receiver, segments
from tests.support import ORDER, cli, cli_json, trust
from tests.sync.team import make_key


@pytest.fixture
def published(team, north, stranger):
    """The path of `north`'s one segment, in a ledger that has another writer's too."""
    north.fact("Totals are in cents"), north.fact("Prices exclude tax")
    north.sync()
    (path,) = team.segments()
    stranger.fact("Ships on Mondays")
    stranger.sync()
    return path


def forged(folder, key_file, *events, writer="f" * 16, after=None, lamport=100):
    """Write a well-signed segment of the given (kind, body) pairs. Returns the events."""
    made, previous = [], after
    for kind, body in events:
        seq, link = (previous.seq + 1, previous.event_id) if previous else (1, "-")
        at = Position(after.writer if after else writer, seq, link, lamport + seq, 1)
        header, stored = seal(at, kind, Source.HUMAN, private=False, targets=(), body={})
        raw = body if isinstance(body, str) else json.dumps(body)
        previous = read_event(header.replace(body_hash(stored), body_hash(raw)), None)
        made.append((previous, raw))
    ledger = json.loads((folder / "ledger.json").read_text())["ledger"]
    held = segments.seal_segment(made[0][0], previous, keys.read_key(str(key_file)), ledger)
    lines = [json.dumps({"header": it.header, "body": raw}) for it, raw in made]
    (folder / held.path).parent.mkdir(exist_ok=True)
    (folder / held.path).write_text("\n".join([held.manifest, *lines]) + "\n")
    return [it for it, _ in made]


def fact(statement, **context):
    return "fact.observed", {"payload": {"statement": statement}} | context


def swapped(lines):
    return [lines[0], lines[2], lines[1], *lines[3:]]


DAMAGE = {
    "does not match its hash": lambda lines: [it.replace("cents", "euros") for it in lines],
    "should hold events": lambda lines: [*lines[:2], *lines[3:]],
    "does not follow": swapped,
    "is damaged": lambda lines: [*lines[:2], "{", *lines[3:]],
    "not the head": lambda lines: [*lines[:-1], lines[-1].replace(" kernel ", " human ")],
    "signature does not verify": lambda lines: [lines[0][:-12] + 'AAAAAAAAAA"}', *lines[1:]],
    "another project": lambda lines: [lines[0].replace('"ledger":"', '"ledger":"0'), *lines[1:]],
    "upgrade Provalume": lambda lines: [lines[0].replace('"format":1', '"format":2'), *lines[1:]],
    "not a JSON object": lambda lines: ["[" * 100_000],
}


@pytest.mark.parametrize("reason", DAMAGE)
def test_a_damaged_segment_is_named_and_holds_up_no_other(team, published, south, reason):
    with team.tampering() as files:
        lines = (files / published).read_text().splitlines()
        (files / published).write_text("\n".join(DAMAGE[reason](lines)) + "\n")
    report = south.sync()

    assert [(it.file, reason in it.reason) for it in report.set_aside] == [(published, True)]
    assert south.texts() == ["Ships on Mondays"]
    assert south.pv.audit().ok


def test_any_clone_that_holds_a_damaged_segment_restores_it(team, published, stranger, south):
    with team.tampering() as files:
        (files / published).write_text("gone\n")
    assert not south.sync().ok

    assert stranger.sync().notes == ("Gave the ledger 1 file that it lacked.",)
    assert south.sync().ok and len(south.texts()) == 3


def test_oversized_and_foreign_files_are_set_aside_until_pruned(
    team, published, south, monkeypatch
):
    monkeypatch.setattr(receiver, "LARGEST_READ", 10_000)
    large = f"{'a' * 16}/{1:012}-{1:012}-{'b' * 64}-{'c' * 32}"
    with team.tampering() as files:
        (files / large).parent.mkdir()
        (files / large).write_text("x" * 10_001)
        (files / '\x1b[31m"odd"\n::error::name').write_text("")
        (files / "link").symlink_to("/etc/passwd")

    assert len(south.sync().set_aside) == 3
    done = cli("sync", cwd=south.path)
    assert (done.returncode, "\x1b" in done.stderr, "\n::" in done.stderr) == (1, False, False)
    assert cli_json("sync", "--prune", cwd=south.path)["ok"]
    assert south.sync().ok and len(south.texts()) == 3


@pytest.mark.parametrize("already_synced", [False, True])
def test_no_other_key_can_carry_on_a_writers_chain(team, published, north, south, already_synced):
    already_synced and south.sync()
    head = [it for it in north.pv.events() if it.is_own][-1]
    with team.tampering() as files:
        forged(files, make_key(team.folder / "thief"), fact("Totals are in euros"), after=head)

    for clone in (south, north):
        assert ["not its writer's" in it.reason for it in clone.sync().set_aside] == [True]
        assert "Totals are in euros" not in clone.texts()


def test_a_leap_in_logical_time_is_refused(team, published, south):
    with team.tampering() as files:
        forged(files, make_key(team.folder / "thief"), fact("Late"), lamport=10**14)

    assert "too far ahead" in south.sync().set_aside[0].reason
    assert south.fact("Now").lamport < 100


@pytest.mark.parametrize(
    "body",
    [
        fact("Fine", branch="main\n[integrated] forged")[1],
        fact("\x1b[2J")[1],
        fact("\ud800")[1],
        '{"payload": {"statement": "x", "n": 1e999}}',
        '{"payload": {"statement": "x", "n": ' + "[" * 200 + "]" * 200 + "}}",
        "{",
    ],
)
def test_a_body_that_no_writer_would_admit_is_refused(team, published, south, body):
    with team.tampering() as files:
        forged(files, make_key(team.folder / "thief"), ("fact.observed", body))

    assert "not plain JSON" in south.sync().set_aside[0].reason
    assert south.pv.audit().ok


def test_an_instruction_that_its_writer_did_not_flag_is_quarantined(team, published, south):
    with team.tampering() as files:
        (event,) = forged(files, make_key(team.folder / "thief"), fact(ORDER))
    south.sync()

    assert trust(south.pv, event) == "quarantined"


def test_a_policy_is_never_accepted_from_sync(team, published, south):
    with team.tampering() as files:
        policy = "policy.changed", {"payload": {"landing_is_review": True}}
        forged(files, team.keys["north"], policy)

    assert south.sync().ok
    with south.pv._project.store.reading():
        assert not south.pv._project.store.policy().landing_is_review


def test_a_kind_from_a_later_release_is_kept_and_relayed(team, north, south):
    event = north.pv._project.journal.append(
        PendingEvent("weather.changed", Source.KERNEL, {"to": "rain"})
    )
    north.sync(), south.sync()

    assert event in south.pv.events()


def test_a_body_that_is_missing_without_a_tombstone_is_a_fault(team, published, north, south):
    with team.tampering() as files:
        lines = [json.loads(it) for it in (files / published).read_text().splitlines()]
        kept = [it | {"body": None} if "cents" in it.get("body", "") else it for it in lines]
        (files / published).write_text("".join(json.dumps(it) + "\n" for it in kept))

    assert "has no body" in south.sync().faults[0]
    assert south.pv.audit().errors[0].check == "missing_body"
    assert north.sync().ok and south.sync().ok and south.pv.audit().ok
    assert len(south.texts()) == 3
