"""What a release stored opens, whole, in every later one."""

import json
import shutil
from pathlib import Path

import pytest

from provalume import EventType, Provalume
from provalume.model.fold import FOLD_VERSION
from tests.frozen.build import remembered
from tests.frozen.projections import RELEASED_FOLD_VERSIONS
from tests.support import Repo, cli, records, scratch, tamper

FIXTURES = sorted(Path(__file__).parent.glob("format-*"))


@pytest.fixture(params=FIXTURES, ids=lambda it: it.name)
def fixture(request):
    return request.param


def expected(fixture):
    return json.loads((fixture / "expected.json").read_text())


def exported_events(fixture):
    return map(json.loads, (fixture / "export" / "events.jsonl").read_bytes().splitlines())


def test_every_kind_of_event_is_in_a_fixture():
    frozen = {it["header"].split()[6] for fixture in FIXTURES for it in exported_events(fixture)}

    assert sorted(set(EventType) - frozen) == [], "Add these to every_kind.py, and see build.py."
    assert sorted(frozen - set(EventType)) == [], "Stores hold these: put them back."


def test_format_1_has_a_fixture():
    assert expected(Path(__file__).with_name("format-1"))


def test_a_released_store_opens_whole_and_goes_on(fixture, tmp_path):
    lines, copy = exported_events(fixture), shutil.copy(fixture / "provalume.db", tmp_path)
    if FOLD_VERSION not in RELEASED_FOLD_VERSIONS:
        # Until its release, the fold may still change under this number.
        tamper(
            copy, f"UPDATE meta SET value = '0' WHERE name = 'fold' AND value = '{FOLD_VERSION}'"
        )

    with Provalume.open(copy, use_git=False) as pv:
        assert records(pv) == [(it["header"], it.get("body")) for it in lines]
        assert remembered(pv) == expected(fixture)
        assert pv.audit().findings == ()
        assert pv.recall("数据库") and pv.preflight(command="pytest -n auto tests").matched
        pv.record_fact(statement="Written by a later release")
        assert pv.rebuild().differences == ()


def test_a_released_export_restores(fixture):
    with scratch() as pv:
        assert pv.import_records(fixture / "export", as_own=True).ok
        assert remembered(pv) == expected(fixture)


def test_a_released_ledger_passes_the_audit_and_syncs(fixture, tmp_path):
    Repo(tmp_path).git("clone", "--quiet", "--mirror", fixture / "remote.bundle", "shop.git")
    Repo(tmp_path).git("clone", "--quiet", "--branch", "main", "shop.git", "shop")
    clone = Repo(tmp_path / "shop")

    assert (
        cli("audit", "--remote", "origin", "--base", "main", "--strict", cwd=clone.path).returncode
        == 0
    )
    with clone.open() as pv:
        assert pv.sync().ok
        assert remembered(pv) == {
            id_: it for id_, it in expected(fixture).items() if not it["private"]
        }
        pv.record_fact(statement="Written by a later release")
        assert pv.sync().sent
