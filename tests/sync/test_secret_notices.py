"""An event from before a redaction rule existed is worth a notice, and fails nothing."""

import pytest

from provalume import PolicyViolation
from provalume.audit.journal_audit import MOST_FINDINGS
from tests.support import TOKEN, cli, scratch

NEWLY_KNOWN = "Deploy with DB_PW=" + "Walrus" + "2931x"


@pytest.fixture
def unredacted(monkeypatch):
    def record(pv, statement):
        with monkeypatch.context() as patched:
            patched.setattr("provalume.journal.admission.redact", lambda text, _: (text, ()))
            return pv.record_fact(statement=statement).event_id

    return record


def test_sync_and_a_strict_audit_pass_with_a_notice_until_it_is_erased(north, south, unredacted):
    erase = f"provalume erase {unredacted(north.pv, NEWLY_KNOWN)[:12]}"

    assert erase in str(cli("sync", "--dry-run", cwd=north.path).stdout)
    report = north.sync()
    assert report.ok and report.sent and erase in " ".join(report.notes)
    assert south.sync().ok and south.texts() == [NEWLY_KNOWN]
    audit = cli("audit", "--strict", cwd=south.path)
    assert (
        audit.returncode == 0 and erase in str(audit.stdout) and "Walrus" not in str(audit.stdout)
    )
    north.pv.erase(erase.split()[-1])
    assert erase not in str(north.pv.audit().as_dict())


def test_an_import_takes_it_with_a_notice(pv, unredacted, tmp_path):
    event_id = unredacted(pv, NEWLY_KNOWN)
    pv.export(tmp_path / "export")

    with scratch() as other:
        result = other.import_records(tmp_path / "export", allow_foreign_project=True)

    assert result.ok and f"provalume erase {event_id[:12]}" in result.notes[0]


def test_notices_hide_no_secret_that_every_release_knows(north, unredacted):
    for number in range(MOST_FINDINGS + 1):
        unredacted(north.pv, f"{NEWLY_KNOWN} in region {number}")
    leak = unredacted(north.pv, f"{NEWLY_KNOWN} and {TOKEN}")

    error, notice = north.pv.audit().findings

    assert (error.severity, error.detail) == ("error", {"event_id": leak})
    assert (notice.severity, len(notice.detail["event_ids"])) == ("info", MOST_FINDINGS + 1)
    with pytest.raises(PolicyViolation, match=leak[:12]):
        north.sync()
