from contextlib import closing

import pytest

from tests.audit.shop import CHECK, FACT, SETTINGS
from tests.sync.team import Team


@pytest.fixture
def team(isolated, tmp_path):
    files = {"settings.py": SETTINGS, "provalume.checks": f"{CHECK}\n"}
    with closing(Team(tmp_path, ("north",), files)) as made:
        yield made


@pytest.fixture
def north(team):
    """An enrolled clone that has shared one cited and checked fact."""
    clone = team.clone("north")
    clone.fact(FACT, cite=["settings.py:3"], check=CHECK)
    clone.sync()
    return clone
