import json

import pytest

from provalume.cli.app import dispatch
from provalume.cli.outcome import guarded


@pytest.fixture
def run(capsys):
    """Runs a command in this process, and gives its JSON or all that it printed."""

    def ran(*arguments, status=0):
        assert guarded(lambda: dispatch(arguments), as_json=False) == status
        printed = capsys.readouterr()
        return json.loads(printed.out) if "--json" in arguments else printed.out + printed.err

    return ran
