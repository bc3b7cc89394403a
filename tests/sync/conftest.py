from contextlib import closing

import pytest

from tests.sync.team import Team


@pytest.fixture
def team(isolated, tmp_path):
    """A project whose integration branch trusts the keys of `north` and `south`."""
    with closing(Team(tmp_path, ("north", "south"))) as made:
        yield made


@pytest.fixture
def north(team):
    return team.clone("north")


@pytest.fixture
def south(team):
    return team.clone("south")


@pytest.fixture
def stranger(team):
    """A clone that signs with a key of its store's own making."""
    return team.clone("stranger")
