import subprocess
import sys

import pytest

from provalume import Provalume
from provalume.audit import second_process
from provalume.config.secret_patterns import read_pattern
from provalume.journal import admission
from tests.audit.test_audit import audit, fill
from tests.support import TOKEN, tamper


@pytest.fixture
def path(tmp_path):
    with Provalume.open(tmp_path / "m.db") as pv:
        fill(pv)
    return tmp_path / "m.db"


@pytest.fixture
def share(monkeypatch):
    """Call it to have any journal count as large. It returns the statuses of the processes."""
    started, launch = [], second_process._launch

    def launched(*files):
        started.append(launch(*files))
        return started[-1]

    def share():
        monkeypatch.setattr(second_process, "FEWEST_EVENTS", 0)
        monkeypatch.setattr(second_process, "_AT_ONCE", 3)
        monkeypatch.setattr(second_process, "_cores", lambda: 2)
        monkeypatch.setattr(second_process, "_launch", launched)
        return lambda: [it.returncode for it in started]

    return share


@pytest.mark.parametrize(
    ("edit", "sound"),
    [
        ("UPDATE meta SET value = value", True),
        ("DELETE FROM links WHERE note IS NOT NULL", False),
        ("UPDATE links SET note = x'00' WHERE n = 2", False),
        ("UPDATE memories SET trust = 'integrated'", False),
        ("UPDATE events SET body = replace(body, 'Coupons', 'Refunds')", False),
    ],
)
def test_the_report_is_the_same_with_a_second_process(path, share, edit, sound):
    assert tamper(path, edit) > 0
    alone, statuses = audit(path), share()

    assert audit(path) == alone
    assert alone.ok is sound
    assert statuses() == [0]


def test_it_finds_secrets_by_our_rules_and_by_the_projects(path, share, monkeypatch):
    with Provalume.open(path) as pv:
        with monkeypatch.context() as unguarded:
            unguarded.setattr(admission, "redact", lambda text, _: (text, ()))
            pv.record_fact(statement=f"Deploy with {TOKEN}.")
        pv._project.journal.guard = admission.Guard((read_pattern("Coupons", "a test"),))
        alone, statuses = pv.audit(), share()

        assert pv.audit() == alone
    assert [it.severity for it in alone.findings] == ["warning", "error"]
    assert statuses() == [0]


def test_it_reads_a_teammates_events_under_the_same_policy(team, north, share):
    south = team.clone("south")
    south.sync()
    statuses = share()

    assert any(it.signed_by for it in south.pv.events())
    assert south.pv.audit().ok
    assert statuses() == [0]


@pytest.mark.parametrize("program", ["raise SystemExit(3)", "pass", "print('no answer')"])
def test_the_audit_does_the_work_itself_if_the_second_process_fails(
    path, share, monkeypatch, program
):
    tamper(path, "DELETE FROM links WHERE note IS NOT NULL")
    alone, statuses = audit(path), share()
    monkeypatch.setattr(second_process, "_PROGRAM", program)

    assert audit(path) == alone
    assert len(statuses()) == 1


def test_an_audit_of_a_store_loads_no_heavy_library(path):
    line = [sys.executable, "-X", "importtime", "-m", "provalume", "audit", "--db", path]
    done = subprocess.run(line, capture_output=True, text=True, check=True)
    loaded = {it.rpartition("|")[2].strip() for it in done.stderr.splitlines()}

    assert done.stdout.startswith("Audit passed") and "sqlite3" in loaded
    assert not loaded & {"sqlalchemy", "pydantic", "cryptography", "typer", "rich"}
