"""SIGKILL at a random moment of each kind of work. Only a kill that lands inside it counts."""

import random
import shutil
from collections import Counter
from contextlib import closing

import pytest

from provalume import Provalume
from provalume._project import locate
from provalume.audit.recovery import recover
from provalume.store import database as database_module
from provalume.store import schema
from tests.stress import harness
from tests.stress.harness import (
    LEAK,
    Child,
    assert_sound,
    command,
    copy_of,
    fill,
    opened,
    remedies,
    scaled,
    state,
)
from tests.support import fail, records, stored_bytes, tamper
from tests.sync.team import Clone, Team, all_objects

pytestmark = [harness.needs_fork, harness.forks_knowingly]


def kill(times, start, work, check, *, database="m.db"):
    """Run `work` on copies of `start` until it has been killed `times` times.

    The first run is spared, and times the work. `check` may name what a kill left.
    """
    chance, left, span = random.Random(9), Counter(), None
    while left.total() < times:
        folder = copy_of(start)
        child = Child(lambda say: work(folder / database, say))  # noqa: B023
        moment = span and chance.uniform(0, span)
        said, ended = child.wait(moment, helpers_too=chance.random() < 0.5)
        outcome = check(folder / database, said)
        if ended:
            span = child.lasted * 1.3
        else:
            left[outcome] += 1
            span *= 1.02  # The machine may have become slower.
        shutil.rmtree(folder, ignore_errors=True)
    print(f"{times} kills: {dict(left)}")


@pytest.fixture
def filled(tmp_path):
    with opened(tmp_path / "start" / "m.db") as pv:
        fill(pv, 12)
    return tmp_path / "start"


@pytest.mark.parametrize("store", ["new", "used"])
def test_a_killed_writer_loses_nothing_that_was_acknowledged(filled, store):
    before = [it for it, _ in state(filled / "m.db")[0]] if store == "used" else []

    def work(path, say):
        with opened(path) as pv:
            for it in range(20):
                say(fail(pv, f"make part{it % 3}", f"error: no rule for piece{it}").header)

    def check(path, said):
        with opened(path) as pv:
            headers = [it for it, _ in records(pv)]
            assert headers[: len(before) + len(said)] == before + said
            assert len(headers) <= len(before) + len(said) + 1
            fail(pv)
        assert remedies(path) == {}
        return "after a first write" if said else "before a first write"

    kill(scaled(3, 150), filled, work, check, database="m.db" if store == "used" else "new.db")


def test_a_killed_import_can_be_run_again(filled, tmp_path, monkeypatch):
    monkeypatch.setattr("provalume.transfer.restore._BATCH", 10)
    with opened(filled / "m.db") as pv:
        pv.export(tmp_path / "backup")
    whole = state(filled / "m.db")

    def work(path, _):
        with opened(path) as pv:
            assert pv.import_records(tmp_path / "backup", as_own=True).ok

    def check(path, _):
        assert_sound(path)
        arrived = len(state(path)[0])
        work(path, None)
        assert state(path) == whole
        return "none" if not arrived else "all" if arrived == len(whole[0]) else "some"

    kill(scaled(3, 150), filled, work, check, database="new.db")


def test_a_killed_erasure_has_not_happened_or_doctor_says_how_to_finish_it(filled):
    with opened(filled / "m.db") as pv:
        leaked = fail(pv, f"bill --to '{LEAK}'", f"Error: no account for {LEAK}")
        pv.preflight(command=f"bill --to '{LEAK}'")
    before = state(filled / "m.db")

    def work(path, say):
        with opened(path) as pv:
            say(pv.erase(leaked.event_id).notes)

    def check(path, said):
        is_left = b"quaxw" in stored_bytes(path.parent).lower()
        assert not (said and is_left)
        advice, outcome = remedies(path), "finished"
        if state(path) == before:
            outcome = "not begun"
            work(path, lambda _: None)
        elif advice or is_left:
            outcome = "unscrubbed"
            assert advice == {"erasure": "run `provalume erase --finish`."}
            assert command("erase", "--finish", "--db", path).status == 0
        assert b"quaxw" not in stored_bytes(path.parent).lower()
        assert {it for it in before[0] if LEAK not in it[1]} <= set(state(path)[0])
        assert remedies(path) == {}
        return outcome

    kill(scaled(3, 150), filled, work, check)


def test_a_killed_rebuild_changes_all_or_nothing(filled):
    mended = state(filled / "m.db")
    tamper(filled / "m.db", "DELETE FROM lookups")
    broken = state(filled / "m.db")

    def work(path, _):
        with opened(path) as pv:
            pv.rebuild()

    def check(path, _):
        found = state(path)
        assert found in (broken, mended)
        work(path, None)
        assert state(path) == mended
        return "mended" if found == mended else "as it was"

    kill(scaled(2, 100), filled, work, check)


def test_a_killed_migration_leaves_one_format_or_the_other(filled, monkeypatch):
    before = state(filled / "m.db")

    def step(connection):
        connection.execute("CREATE TABLE pairs AS SELECT a.header, b.n FROM events a, events b")
        connection.execute("UPDATE meta SET value = '' WHERE name = 'fold'")

    def work(path, _):
        opened(path).close()

    def check(path, _):
        with closing(database_module.sqlite3.connect(path)) as raw:
            (version,) = raw.execute("PRAGMA user_version").fetchone()
            tables = raw.execute("SELECT 1 FROM sqlite_master WHERE name = 'pairs'").fetchall()
        assert bool(tables) == (version == 2)
        assert state(path) == before
        return f"format {version}"

    monkeypatch.setattr(database_module, "SCHEMA_VERSION", 2)
    monkeypatch.setitem(schema.MIGRATIONS, 1, step)
    kill(scaled(3, 100), filled, work, check)


def test_a_killed_recovery_can_be_run_again(filled):
    before = state(filled / "m.db")

    def work(path, _):
        assert recover(locate(path)).complete

    def check(path, _):
        moved = path.with_name("m.db-damaged").exists()
        work(path, None)
        assert state(path) == before
        return "set aside" if moved else "in place"

    kill(scaled(2, 50), filled, work, check)


@pytest.mark.parametrize("occasion", ["first", "erasing"])
def test_a_killed_sync_can_be_run_again_and_the_team_converges(tmp_path, occasion):
    """A first sync makes its key and its cache. A later one here rewrites the ledger."""
    (start := tmp_path / "start").mkdir()
    with closing(Team(start, ("south",))) as team:
        north, south = team.clone("north"), team.clone("south")
        for clone in (north, south):
            clone.git("remote", "set-url", "origin", "../shop.git")
        leaked = south.fact(f"Ask {LEAK}")
        south.sync()
        north.fact("Totals are in cents")
        if occasion == "erasing":
            north.sync()
            south.pv.erase(leaked.event_id)
            south.sync()
            north.fact("Prices exclude tax")
        wanted = {*south.texts(), *north.texts()} - ({f"Ask {LEAK}"} - {*south.texts()})

    def work(root, _):
        with Provalume.open(root=root) as pv:
            assert pv.sync().ok

    def check(root, _):
        files = [it.name for it in (root / ".provalume").iterdir()]
        shared = []
        for clone in (Clone(root).start(), Clone(root.with_name("south")).start()):
            with clone.pv:
                assert clone.sync().ok and clone.pv.audit().ok
                assert set(clone.texts()) == wanted
                assert occasion == "first" or LEAK.encode() not in clone.every_byte()
                shared.append(clone.shared_state()[1])
        assert shared[0] == shared[1]
        return "cache in use" if any("-ledger." in it for it in files) else "cache at rest"

    assert occasion == "first" or LEAK.encode() in all_objects(
        north.path / ".provalume/provalume.db-ledger"
    )
    kill(scaled(1, 100), start, work, check, database="north")
