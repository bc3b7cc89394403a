"""Damage in one clone stays there."""

import pytest

from provalume import IntegrityError
from provalume.errors import RemoteError
from tests.support import fail, tamper


def test_a_damaged_event_is_never_published(team, north):
    north.fact("Totals are in cents")
    tamper(north.pv._project.store.path, "UPDATE events SET body = replace(body, 'cents', 'euros')")

    with pytest.raises(IntegrityError, match="provalume recover"):
        north.sync()
    assert not team.tip


def test_a_damaged_signature_is_never_published(team, north):
    north.fact("Totals are in cents")
    north.sync()
    path = north.pv._project.store.path
    tamper(path, "UPDATE segments SET blob = 'other', manifest = replace(manifest, 'U1NI', 'U1NJ')")
    with team.tampering() as files:
        (files / team.segments()[0]).unlink()
    tip = team.tip

    with pytest.raises(IntegrityError, match="provalume recover"):
        north.sync()
    assert team.tip == tip


def test_a_sound_segment_is_not_blamed_for_the_damage_of_the_store_that_reads_it(north, south):
    fail(north.pv), fail(south.pv)
    south.sync(fetch_only=True), north.sync()
    tamper(south.pv._project.store.path, "UPDATE memories SET document = '{'")

    with pytest.raises(IntegrityError, match="provalume rebuild"):
        south.sync(fetch_only=True)


@pytest.mark.parametrize("emptied", ["objects/*/*", "refs/fetched"])
def test_a_damaged_cache_is_replaced(north, south, emptied):
    north.fact("Totals are in cents")
    north.sync()
    for file in (north.path / ".provalume/provalume.db-ledger").glob(emptied):
        file.unlink()
        file.touch()
    north.fact("Prices exclude tax")

    assert north.sync().sent == 1
    assert south.sync().ok and len(south.texts()) == 2


def test_a_sound_cache_outlasts_a_remote_that_cannot_be_reached(north, tmp_path):
    north.fact("Totals are in cents")
    north.sync()

    with pytest.raises(RemoteError, match="cannot be reached"):
        north.sync(remote=tmp_path / "gone.git")
    assert (north.path / ".provalume/provalume.db-ledger/refs/fetched").exists()
