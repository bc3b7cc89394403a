"""Crowds, full and read-only disks, power cuts and clocks that jump."""

import ctypes
import gc
import os
import random
import shutil
import tempfile
import time
from collections import Counter
from contextlib import closing, suppress
from pathlib import Path

import pytest

from provalume import ProvalumeError
from provalume._project import locate
from provalume.agents.mcp.service import ServerOptions, Service
from provalume.git.ledger import LedgerRef
from provalume.store.database import Database
from tests.agents.hooks import Agent
from tests.stress import harness
from tests.stress.harness import (
    LEAK,
    Child,
    assert_sound,
    command,
    fill,
    opened,
    remedies,
    scaled,
    state,
)
from tests.support import REDIS, Repo, fail, records, stored_bytes, succeed, trust
from tests.sync.team import Clone, Team

pytestmark = [harness.needs_fork, harness.forks_knowingly]

NOBODY = 65534
CLONE_NEWNS, MS_REC, MS_PRIVATE = 0x20000, 0x4000, 0x40000


def test_thirty_two_writers_on_a_new_store_lose_nothing(tmp_path):
    path, each = tmp_path / "m.db", scaled(5, 200)

    def work(say):
        with opened(path) as pv:
            for it in range(each):
                started = time.monotonic()
                event = fail(pv, f"make w{os.getpid()}", f"error: no rule for part{it}")
                say([event.event_id, time.monotonic() - started])

    writers = [Child(work) for _ in range(32)]
    said = [it for writer in writers for it in writer.wait()[0]]

    with opened(path) as pv:
        events = pv.events(limit=10**6)
    assert sorted(it.event_id for it in events) == sorted(it for it, _ in said)
    assert [it.seq for it in events] == list(range(1, 32 * each + 1))
    assert_sound(path)
    print(f"{len(said)} writes, of which the slowest took {max(it for _, it in said):.1f} s")


def mount_small_disk(folder):
    """A file system of 4 MiB that only this process and its children see."""
    libc = ctypes.CDLL(None)
    return hasattr(libc, "unshare") and not (
        libc.unshare(CLONE_NEWNS)
        or libc.mount(b"none", b"/", None, ctypes.c_ulong(MS_REC | MS_PRIVATE), None)
        or libc.mount(b"tmpfs", bytes(folder), b"tmpfs", ctypes.c_ulong(0), b"size=4m")
    )


class Disk:
    """A small disk, or where none can be mounted a limit on the size of files."""

    def __init__(self, folder):
        self.is_real, self._ballast = mount_small_disk(folder), folder / "ballast"

    def leave(self, room):
        import resource

        self._ballast.unlink(missing_ok=True)
        if not self.is_real:
            hard = resource.getrlimit(resource.RLIMIT_FSIZE)[1]
            resource.setrlimit(resource.RLIMIT_FSIZE, (hard if room is None else room, hard))
        elif room is not None:
            self._ballast.write_bytes(
                bytes(max(0, shutil.disk_usage(self._ballast.parent).free - room))
            )


def test_a_full_disk_refuses_clearly_and_all_works_again_once_there_is_room(tmp_path):
    (folder := tmp_path / "disk").mkdir()
    team, path, chance = Team(tmp_path), folder / "m.db", random.Random(9)

    def work(say):
        disk = Disk(folder)
        for turn in range(scaled(4, 100)):
            for old in folder.iterdir():
                shutil.rmtree(old) if old.is_dir() else old.unlink()
            with opened(path) as pv:
                fill(pv, 2)
                leaked = pv.record_fact(statement=f"Ask {LEAK}")
            sync = "sync", "--remote", team.remote.path, "--ledger", f"turn{turn}"
            erase = "erase", leaked.event_id, "--yes"
            asked = [("fact", "Prices exclude tax"), sync, erase, ("rebuild",)][turn % 4]
            before = {it for it, _ in state(path)[0]}
            disk.leave(chance.choice((0, 40_000, 80_000, 160_000, 320_000)) + turn * 500)
            done = command(*asked, "--db", path)
            disk.leave(None)
            assert done.status == 0 or not disk.is_real or "disk" in done.err, done
            assert "Unexpected" not in done.err and "damaged" not in done.err, done
            assert set(remedies(path)) <= {"erasure"}
            assert before <= {it for it, _ in state(path)[0]}
            assert done.status or turn % 4 or "exclude tax" in state(path)[0][-1][1]
            command(*asked, "--db", path) if asked == erase else None
            assert command(*sync, "--db", path).status == 0 and remedies(path) == {}
            assert asked != erase or LEAK.encode() not in stored_bytes(folder)
            say(f"{'tmpfs' if disk.is_real else 'limit'}, {'refused' if done.status else 'fitted'}")

    outcomes = Counter(Child(work).wait()[0])
    assert any("refused" in it for it in outcomes)
    print(dict(outcomes))


@pytest.mark.parametrize("locked", ["file", "folder", "both"])
def test_a_read_only_store_refuses_writes_unchanged_and_doctor_says_why(locked):
    def work(_):
        path = Path(folder, "store", "m.db")
        os.environ["HOME"] = folder
        os.chdir(folder)
        # All that is imported late is imported now, as another user may not be able to.
        with opened(Path(folder, "warm.db")) as pv:
            fill(pv, 2)
        remedies(Path(folder, "warm.db")), command("fact", "Warm", "--db", Path(folder, "warm.db"))
        if os.getuid() == 0:
            os.chown(folder, NOBODY, NOBODY)
            os.setgid(NOBODY), os.setuid(NOBODY)
        with opened(path) as pv:
            fill(pv, 2)
        before = state(path)
        path.chmod(0o600 if locked == "folder" else 0o400)
        path.parent.chmod(0o700 if locked == "file" else 0o500)

        done = command("fact", "Prices exclude tax", "--db", path)
        assert done.status == 2 and "writ" in done.err, done
        assert "files beside it" in " ".join(remedies(path).values())
        if locked == "file":
            assert "cents" in command("recall", "totals", "--db", path).out
        for file in (path.parent, *path.parent.iterdir()):
            file.chmod(0o700)
        assert state(path) == before and remedies(path) == {}, remedies(path)
        assert command("fact", "Prices exclude tax", "--db", path).status == 0

    with tempfile.TemporaryDirectory() as folder:
        Child(work).wait()


def test_no_way_in_takes_an_unwritable_store_for_a_working_one():
    def work(_):
        def write_each_way():
            told = Agent(Repo(Path.cwd()), "one").after("pytest", 1, REDIS)
            answer = Service(ServerOptions(locate())).call("propose", {"text": "Coupons stack."})
            return told, answer, command("fact", "Prices exclude tax"), command("doctor")

        def start_in(name):
            Path(folder, name).mkdir()
            os.chdir(Path(folder, name))
            assert command("init").status == 0
            _, answer, fact, doctor = write_each_way()
            assert (answer.failed, fact.status, doctor.status) == (False, 0, 0), doctor

        os.environ["HOME"] = folder
        start_in("warm")
        if os.getuid() == 0:
            os.chown(folder, NOBODY, NOBODY)
            os.setgid(NOBODY), os.setuid(NOBODY)
        start_in("shop")
        gc.collect()  # A connection that is still open could go on writing.
        locate().database.chmod(0o400)

        told, answer, fact, doctor = write_each_way()

        assert told == ""
        assert answer.failed and "writ" in answer.text and "event_id" not in answer.data, answer
        assert fact.status == 2 and "writ" in fact.err, fact
        assert doctor.status == 1 and "last good capture at" in doctor.out, doctor

    with tempfile.TemporaryDirectory() as folder:
        Child(work).wait()


def test_a_power_cut_that_takes_all_that_was_not_flushed_forks_no_chain(tmp_path, monkeypatch):
    """The disk is played by a copy of the store's files, made whenever they are flushed."""
    with closing(Team(tmp_path, ("north", "south"))) as team:
        north, south = team.clone("north"), team.clone("south")
        path, flush, push, disk = north.pv._project.store.path, Database.flush, LedgerRef.push, {}
        files = [Path(f"{path}{it}") for it in ("", "-wal", "-mark")]

        def flushing(store):
            flush(store)
            disk.update({it: it.read_bytes() for it in files})

        def pushing(*arguments, **options):
            push(*arguments, **options)
            raise ProvalumeError("The power has gone.")

        north.fact("Totals are in cents")
        flushing(north.pv._project.store)
        north.fact("Prices exclude tax")
        with monkeypatch.context() as patch, suppress(ProvalumeError):
            patch.setattr(Database, "flush", flushing), patch.setattr(LedgerRef, "push", pushing)
            north.sync()
        north.pv.close()
        for file, content in disk.items():
            file.write_bytes(content)
        north.start().fact("Ships on Mondays")

        assert north.sync().ok and south.sync().ok and len(south.texts()) == 3


def test_a_log_that_lost_its_end_leaves_a_whole_store_and_doctor_tells_of_the_loss(tmp_path):
    path, chance = tmp_path / "m.db", random.Random(9)
    opened(path).close()
    with opened(path) as pv:
        fill(pv, 3)
        before, files = records(pv), {it: it.read_bytes() for it in tmp_path.glob("m.db*")}
    log = files.pop(Path(f"{path}-wal"))
    for _ in range(scaled(2, 50)):
        for file, content in files.items():
            file.write_bytes(content) if file.name in ("m.db", "m.db-mark") else None
        Path(f"{path}-wal").write_bytes(log[: chance.randrange(len(log))])

        assert set(remedies(path)) == {"history"}
        with opened(path) as pv:
            assert records(pv) == before[: len(records(pv))]
            assert fail(pv).writer not in before[0][0]


def test_a_clock_that_jumps_either_way_reorders_nothing(tmp_path, monkeypatch):
    chance, now, year = random.Random(9), time.time(), 365 * 86_400

    def jump():
        moment = now + chance.choice((-50 * year, -year, -3600, 0, 3600, year, 200 * year))
        monkeypatch.setattr(time, "time", lambda: moment)
        monkeypatch.setattr(time, "time_ns", lambda: int(moment * 1e9))

    with closing(Team(tmp_path, ("north", "south"))) as team:
        clones: list[Clone] = [team.clone("north"), team.clone("south")]
        for turn in range(scaled(2, 30)):
            one, other = clones[turn % 2], clones[1 - turn % 2]
            jump()
            failure = fail(one.pv, f"make part{turn}", f"error: no rule for piece{turn}")
            fact = one.fact(f"Rule {turn} holds")
            jump()
            assert one.sync().ok and other.sync().ok
            succeed(one.pv, f"make part{turn}")
            other.pv.invalidate(fact.event_id, reason="wrong")
            jump()
            assert trust(other.pv, fact) == "invalidated"
            assert failure.event_id in [it.memory_id for it in other.pv.recall(f"piece{turn}")]
            assert not one.pv.preflight(command=f"make part{turn}").likely_to_fail
        for clone in (*clones, clones[0]):
            assert clone.sync().ok and clone.pv.audit().ok
        assert clones[0].shared_state()[1] == clones[1].shared_state()[1]
        assert trust(clones[0].pv, fact) == trust(clones[1].pv, fact) == "invalidated"
