import sqlite3
from contextlib import closing

import pytest

from provalume import Provalume, SchemaVersionError, StoreError
from provalume.store import memory_rows, projection_tables, schema, tables
from provalume.store.tables import Store
from tests.support import fail


def execute(path, script):
    with closing(sqlite3.connect(path)) as database:
        database.executescript(script)


@pytest.mark.parametrize(
    ("script", "owner"),
    [
        ("CREATE TABLE notes (x)", "another program"),
        ("CREATE TABLE events (x); CREATE TABLE memories (x)", "Provalume 0.1"),
    ],
)
def test_another_programs_database_is_refused_unchanged_by_name(tmp_path, script, owner):
    execute(path := tmp_path / "other.db", script)
    before = path.read_bytes()

    with pytest.raises(StoreError, match=f"other.db belongs to {owner}"):
        Provalume.open(path)
    assert [it.read_bytes() for it in tmp_path.iterdir()] == [before]


def test_a_file_that_is_no_database_is_refused_unchanged(tmp_path):
    (path := tmp_path / "notes.txt").write_text("Dear diary " * 100)

    with pytest.raises(StoreError, match="not a Provalume store"):
        Provalume.open(path)
    assert path.read_text() == "Dear diary " * 100


def test_a_newer_format_is_refused_unchanged(tmp_path):
    Provalume.open(path := tmp_path / "m.db").close()
    execute(path, "PRAGMA user_version = 2")
    before = path.read_bytes()

    with pytest.raises(SchemaVersionError, match="format 2"):
        Provalume.open(path)
    assert path.read_bytes() == before


def test_a_locked_store_is_one_clear_error_and_can_still_warn(tmp_path):
    with Provalume.open(path := tmp_path / "m.db") as pv, closing(sqlite3.connect(path)) as other:
        fail(pv)
        other.execute("BEGIN IMMEDIATE")
        with (
            closing(Store(path, wait=0.01)) as store,
            pytest.raises(StoreError, match="is locked"),
            store.writing(),
        ):
            store.set("project_id", "other")

        warning = pv.preflight(command="pytest")
        assert (warning.matched, warning.warning_event_id) == (True, None)


def test_a_full_disk_is_one_clear_error_and_nothing_is_half_written(tmp_path):
    with Provalume.open(tmp_path / "m.db") as pv:
        fail(pv)
        database = pv._project.store.connection
        database.execute("PRAGMA max_page_count = 1")
        with pytest.raises(StoreError, match="disk is full"):
            pv.record_fact(statement="word " * 3_000)

        database.execute("PRAGMA max_page_count = 100000")
        assert fail(pv).seq == 2
        assert pv.audit().findings == ()


def test_a_closed_store_says_so(pv):
    pv.close()

    with pytest.raises(StoreError, match="closed"):
        fail(pv)


def test_the_project_id_is_a_label_and_no_filter(tmp_path):
    with Provalume.open(path := tmp_path / "m.db", project_id="shop") as pv:
        fail(pv)
    with Provalume.open(path) as same, Provalume.open(path, project_id="renamed") as renamed:
        assert (same.project_id, renamed.project_id) == ("shop", "renamed")
        assert renamed.preflight(command="pytest").matched


SQL = tables.SQL | memory_rows.SQL
# One runs only when the trust in a key changes, and the other only for a report.
WALKS = ("signed", "private")


@pytest.mark.parametrize("name", [it for it in SQL if it not in WALKS])
def test_no_fixed_statement_scans_or_sorts_a_table(pv, name):
    database = pv._project.store.connection
    plan = database.execute(f"EXPLAIN QUERY PLAN {SQL[name]}", [b""] * SQL[name].count("?"))
    steps = [row[3] for row in plan if "json_each" not in row[3]]

    assert [it for it in steps if it.startswith(("SCAN", "USE TEMP"))] == []


def test_the_kept_statements_are_those_of_the_schema():
    """`python -m provalume.store.schema` writes them again."""
    kept = projection_tables.STATEMENTS.read_text(encoding="utf-8")

    assert "".join(kept.split()) == "".join(schema.projection_statements().split())


def test_two_labels_on_one_file_draw_a_warning_until_init_chooses_one(repo, run, caplog):
    for label in (None, "till", "till", None):
        Provalume.open(root=repo.path, project_id=label).close()
    assert not caplog.text and "shares" not in run("doctor")

    Provalume.open(root=repo.path, project_id="blog").close()
    assert "project 'till', and shares every record with 'blog'" in caplog.text
    assert "till, blog" in run("doctor")

    run("init", "--project", "blog")
    assert "till, blog" not in run("doctor")
