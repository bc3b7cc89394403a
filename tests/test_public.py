import json
import subprocess
import sys

import pytest

import provalume
from tests.support import fail


def test_importing_the_package_loads_none_of_it():
    code = "import provalume, sys; print(*sorted(m for m in sys.modules if 'provalume' in m))"

    assert (
        subprocess.check_output([sys.executable, "-c", code]) == b"provalume provalume._version\n"
    )


def test_every_public_name_resolves_and_no_other_does():
    assert all(getattr(provalume, name) for name in provalume.__all__)
    with pytest.raises(AttributeError):
        _ = provalume.Journal


def test_every_result_has_a_json_form(pv):
    event = fail(pv)
    recalled = pv.recall("pytest")
    results = [
        event,
        *pv.memory_records(),
        *recalled,
        recalled.digest(),
        pv.explain(event.event_id),
    ]

    for result in (*results, pv.preflight(command="pytest"), pv.audit(), pv.rebuild()):
        assert json.loads(json.dumps(result.as_dict())) == result.model_dump(mode="json")
