"""There is one format so far, so these play a later release that has a second."""

import sqlite3
import subprocess
import sys
from contextlib import closing

import pytest

from provalume import Provalume, SchemaVersionError
from tests.support import fail, records

LATER_RELEASE = """
import os, sys
from provalume import Provalume
from provalume.store import database, schema

def step(connection):
    connection.execute("CREATE TABLE sizes AS SELECT n, length(header) AS size FROM events")
    if sys.argv[2] == "killed":
        os._exit(9)

database.SCHEMA_VERSION, schema.MIGRATIONS[1] = 2, step
print(*(it.event_id for it in Provalume.open(sys.argv[1]).events()))
"""


@pytest.fixture
def stored(tmp_path):
    with Provalume.open(tmp_path / "m.db") as pv:
        return tmp_path / "m.db", [fail(pv).event_id, fail(pv).event_id], records(pv)


def later_release(path, fate="spared"):
    arguments = [sys.executable, "-c", LATER_RELEASE, path, fate]
    return subprocess.Popen(arguments, stdout=subprocess.PIPE, text=True)


def test_a_store_is_migrated_once_however_many_open_it_together(stored):
    path, ids, _ = stored
    openers = [later_release(path) for _ in range(3)]

    assert [it.communicate()[0].split() for it in openers] == [ids] * 3
    with closing(sqlite3.connect(path)) as database:
        assert database.execute("SELECT count(*) FROM sizes").fetchone() == (2,)
    with pytest.raises(SchemaVersionError, match="format 2"):
        Provalume.open(path)


def test_an_interrupted_migration_leaves_the_store_as_it_was(stored):
    path, ids, before = stored
    killed = later_release(path, "killed")
    killed.communicate()

    assert killed.returncode == 9
    with Provalume.open(path) as pv:
        assert records(pv) == before and pv.audit().findings == ()
    assert later_release(path).communicate()[0].split() == ids
