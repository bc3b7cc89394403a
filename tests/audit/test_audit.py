import shutil
import sqlite3
import tempfile
from contextlib import closing
from pathlib import Path

import pytest
from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, precondition, rule

from provalume import IntegrityError, Provalume
from tests.support import COMMIT, REDIS, TOKEN, fail, succeed, tamper

TABLES = {
    "events": ["id", "lamport", "kind", "header", "body"],
    "memories": ["id", "subject", "type", "trust", "document"],
    "links": ["key", "lamport", "n"],
    "lookups": ["key", "m"],
    "heads": ["writer", "seq", "id"],
    "postings": ["place", "words", "labels", "length", "checksum"],
    "vocabulary": ["label", "partition", "memories", "length"],
}


def fill(pv):
    fail(pv, task_id="t", agent_profile="a")
    succeed(pv, task_id="t", agent_profile="a")
    pv.record_review(reviewer="b", approved=True, task_id="t")
    pv.record_integration(commit_sha=COMMIT, task_id="t")
    pv.propose(text="Coupons stack.")
    pv.preflight(command="pytest")


@pytest.fixture
def path(tmp_path):
    with Provalume.open(tmp_path / "m.db") as pv:
        fill(pv)
    return tmp_path / "m.db"


def audit(path):
    with Provalume.open(path) as pv:
        return pv.audit()


def altered(value, at):
    if isinstance(value, int):
        return value + 1_000 + at
    at %= len(value)
    if isinstance(value, bytes):
        return value[:at] + bytes([value[at] ^ 1]) + value[at + 1 :]
    return value[:at] + chr(ord(value[at]) ^ 1) + value[at + 1 :]


def literal(value):
    if isinstance(value, bytes):
        return f"x'{value.hex()}'"
    return "'" + value.replace("'", "''") + "'" if isinstance(value, str) else str(value)


class Tampering(RuleBasedStateMachine):
    """A store grows honestly, and at any point one edit is made to a copy of it."""

    def __init__(self):
        super().__init__()
        self.folder = Path(tempfile.mkdtemp())
        self.pv = Provalume.open(self.folder / "m.db", use_git=False)
        fill(self.pv)
        self.writes = 0

    @precondition(lambda self: self.writes < 4)
    @rule(kind=st.integers(0, 2))
    def write(self, kind):
        self.writes += 1
        if kind:
            fail(self.pv, f"make {kind}", REDIS)
        else:
            self.pv.invalidate(self.pv.record_fact(statement="Carts expire.").event_id)
        assert self.pv.audit().findings == ()

    @rule(table=st.sampled_from(sorted(TABLES)), data=st.data(), delete=st.sampled_from([0, 0, 1]))
    def any_edit_fails_the_audit(self, table, data, delete):
        columns, copy = TABLES[table], self.folder / "copy.db"
        with (
            closing(sqlite3.connect(self.folder / "m.db")) as ours,
            closing(sqlite3.connect(copy)) as other,
        ):
            ours.backup(other)
            rows = ours.execute(f"SELECT {', '.join(columns)} FROM {table}").fetchall()
        row = rows[data.draw(st.integers(0, 500)) % len(rows)]
        index = data.draw(st.integers(0, len(columns) - 1))
        value = altered(row[index], data.draw(st.integers(0, 2_000)))
        where = " AND ".join(
            f"{name} = {literal(it)}" for name, it in zip(columns, row, strict=True)
        )
        change = (
            f"DELETE FROM {table}"
            if delete
            else f"UPDATE {table} SET {columns[index]} = {literal(value)}"
        )

        assert tamper(copy, f"{change} WHERE {where}") > 0
        assert not audit(copy).ok

    def teardown(self):
        self.pv.close()
        shutil.rmtree(self.folder)


TestAnyEditToAnEventOrAProjectionFailsTheAudit = Tampering.TestCase
TestAnyEditToAnEventOrAProjectionFailsTheAudit.settings = settings(
    max_examples=25, stateful_step_count=12
)


def test_a_healthy_store_has_no_findings_and_is_left_as_it_was(path):
    before = path.read_bytes()
    report = audit(path)

    assert (report.findings, report.stats["events"], report.stats["transitions"]) == ((), 7, 7)
    assert path.read_bytes() == before


@pytest.mark.parametrize(
    ("statement", "words"),
    [
        ("UPDATE events SET body = replace(body, 'pytest', 'pytesT') WHERE n > 1", "(number 2 "),
        ("UPDATE events SET header = replace(header, ' agent ', ' human ')", "(number 6 "),
        ("UPDATE events SET body = NULL WHERE n = 5", "nothing says that it was erased"),
        ("UPDATE events SET body = x'ff00' WHERE n = 5", "Event "),
        ("DELETE FROM events WHERE n = 3", "number 3 is missing"),
        ("DELETE FROM events WHERE n = 7", "last events"),
        ("DELETE FROM events", "last events"),
    ],
)
def test_a_damaged_journal_is_named_and_is_not_rebuilt(path, statement, words):
    tamper(path, statement)

    assert words in audit(path).summary()
    with Provalume.open(path) as pv, pytest.raises(IntegrityError):
        pv.rebuild()
    assert not audit(path).ok


@pytest.mark.parametrize(
    "script",
    [
        "DELETE FROM memories",
        "UPDATE memories SET document = 'null'",
        "UPDATE postings SET words = words || ' planted'",
        "INSERT INTO postings (words) VALUES ('planted')",
        "UPDATE postings SET words = CAST(x'ff' AS TEXT)",
        "UPDATE postings SET rowid = rowid + (1 << 55)",
        # The index loses a word, and the rows keep it.
        "UPDATE postings SET words = 'x' || words; UPDATE postings_content SET c0 = substr(c0, 2)",
        "DELETE FROM postings_data",
        "DROP TABLE postings_config",
        "DELETE FROM vocabulary",
        "DROP TABLE vocabulary",
        "DROP TABLE postings",
        "INSERT INTO lookups VALUES (x'00', 0, 1)",
        "DROP TABLE lookups",
        "DROP INDEX events_by_lamport",
        "DROP TRIGGER events_refuse_delete",
        "DROP TRIGGER events_refuse_delete;"
        " CREATE TRIGGER events_refuse_delete BEFORE DELETE ON events BEGIN SELECT 1; END",
        "CREATE TRIGGER planted AFTER INSERT ON events BEGIN DELETE FROM lookups; END",
    ],
)
def test_a_rebuild_mends_all_but_the_journal_and_its_check_mends_nothing(path, script):
    with closing(sqlite3.connect(path)) as database:
        database.executescript(script)

    with Provalume.open(path) as pv:
        assert pv.rebuild(check_only=True).differences
        assert not pv.audit().ok
        pv.rebuild()
        assert pv.audit().findings == ()


def test_a_changed_pragma_is_reported(path):
    with closing(sqlite3.connect(path)) as database:
        database.execute("PRAGMA journal_mode = DELETE")
    with Provalume.open(path) as pv:
        assert [it.check for it in pv.audit().warnings] == ["pragmas"]
        pv._project.store.connection.execute("PRAGMA trusted_schema = ON")
        assert "trusted_schema" in pv.audit().summary()


def test_a_secret_that_got_in_fails_the_audit_without_being_repeated(pv, monkeypatch):
    with monkeypatch.context() as patched:
        patched.setattr("provalume.journal.admission.redact", lambda text, _: (text, ()))
        pv.record_fact(statement=f"Use {TOKEN}")
    report = pv.audit()

    assert [it.check for it in report.errors] == ["credential_scan"]
    assert TOKEN not in str(report.as_dict())
