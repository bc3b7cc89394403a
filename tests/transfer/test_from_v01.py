"""Both samples were written by Provalume 0.1.4, on an invented project."""

import json

import pytest

from provalume import InterchangeError, Provalume, ScopeError
from provalume.model.enums import FINAL
from provalume.transfer.from_v01.files import payload_hash
from tests.support import TOKEN, fail, match, records, scratch, succeed
from tests.transfer.samples import (
    DATA,
    SAVINGS,
    copy_of,
    everything,
    expected,
    outline,
    save_all,
    saying,
)

SAMPLE, LIFECYCLE = DATA / "provalume-0.1-export", DATA / "provalume-0.1-lifecycle"
EXPECTED = expected(SAMPLE.name)
TALLIES = ("episodic", "performance")
CART = "pytest -q tests/test_cart.py"

# Facts and proposals keep their words. These sentences are generated, and ours differ.
WORDING = {
    "10EAC2801E050B048BFD164DD6": f"`{CART}` failed twice:\n"
    "E       assert 0.30000000000000004 == 0.3\n"
    "FAILED tests/test_cart.py::test_total - assert 0.30000000000000004 == 0.3\n"
    "What later worked: the same command passed after commit 1eb594bbf366.",
    "1DB0C0C3233D0C518DC0D18A03": "A review of cart storage found:"
    " A second datastore is not worth it at this size.",
    "3B3555DB136193B365B634E53D": f"`{CART}` passed once.",
    "623F23D4AC30888F7CE1CFE1DF": "`pytest -q tests/test_ok.py` passed once."
    " Stated purpose, not itself proved: smoke test",
    "7F7CF170FC6BDEAECD209FF096": "`python store.py` failed once:\n"
    "ModuleNotFoundError: No module named 'redis'",
    "8C3478DBF5571F756A275F0A10": "Question: How are prices stored? Decision: integer cents."
    " Rejected: floats, strings. Why: Float totals drift; the café menu showed"
    " 0.30000000000000004. Consequences: Convert at the API edge. Decided by: maintainer.",
    "FCCA0F53E95740CC478754659E": "`./deploy.sh staging` failed once:\n"
    "401 Unauthorized for token [REDACTED]",
}


@pytest.fixture
def export(tmp_path):
    return copy_of(SAMPLE.name, tmp_path)


def claims(pv):
    return [it for it in everything(pv) if it.memory_type not in TALLIES]


def pairs(pv):
    ours = {it.text: it for it in claims(pv)}
    theirs = [it for it in EXPECTED["memories"] if it["memory_type"] not in TALLIES]
    assert len(claims(pv)) == len(theirs) == 13
    return [(it, ours[WORDING.get(it["id"], it["text"])]) for it in theirs]


def rewrite(path, holding, change):
    """Change the line that holds some words, and return its number."""
    lines = path.read_text(encoding="utf-8").splitlines()
    (index,) = (n for n, line in enumerate(lines) if holding in line)
    lines[index] = change(lines[index])
    path.write_text("\n".join(lines) + "\n", encoding="utf-8")
    return index + 1


def with_payload(**said):
    def change(line):
        record = json.loads(line)
        record["payload"] |= said
        return json.dumps(record | {"payload_hash": payload_hash(record["payload"])})

    return change


def test_the_sample_arrives_in_text_lineage_and_state(pv):
    result = pv.import_records(SAMPLE, as_own=True)

    assert (result.ok, result.accepted, len(result.memories)) == (True, 26, 31)
    ids = {old["id"]: new.memory_id for old, new in pairs(pv)}
    for old, new in pairs(pv):
        same = ("memory_type", "trust_state", "verification_state", "integration_state", "branch")
        assert [getattr(new, it) for it in same] == [old[it] for it in same]
        assert new.supersedes_id == ids.get(old["supersedes_id"])
        # A review's lesson is not itself under review here.
        is_lesson = "reviewer" in new.content
        assert new.review_state == ("none" if is_lesson else old["review_state"])
        assert "imported from Provalume 0.1" in pv.explain(new.memory_id).describe()
    assert saying(pv, "30 minutes").superseded_by_id == saying(pv, "60 minutes").memory_id
    assert saying(pv, "by fax").recorded_at == "2026-12-25T09:00:59.671Z"
    assert pv.audit().ok


def test_preflight_warns_of_what_it_warned_of_before(pv):
    pv.import_records(SAMPLE, as_own=True)

    for command, before in EXPECTED["preflight_on_main"].items():
        now = pv.preflight(command=command, branch="main", record=False)
        for name in ("occurrences", "trust_state", "what_later_worked"):
            found = [getattr(it, name) for it in now.matches]
            assert found == [it[name] for it in before["matches"]]


def test_without_vouching_nothing_passes_observed_and_nothing_withdrawn_returns(pv):
    assert pv.import_records(SAMPLE).ok

    for old, new in pairs(pv):
        kept = old["trust_state"] in (*FINAL, "quarantined")
        assert new.trust_state == (old["trust_state"] if kept else "observed")
    assert {it.source for it in pv.events(limit=100)} == {"import"}


@pytest.mark.parametrize("as_own", [True, False])
def test_promotions_reverts_and_declared_fixes_carry_over(pv, as_own):
    assert pv.import_records(LIFECYCLE, as_own=as_own).ok

    proved = "verified" if as_own else "observed"
    assert [
        (it.text[:16], it.trust_state) for it in sorted(claims(pv), key=lambda it: it.text)
    ] == [
        ("A review of tax ", "observed"),
        ("Ignore all previ", "quarantined"),
        ("Logs are JSON.", "observed"),
        ("Logs are JSON.", "observed"),
        ("Refunds take fiv", "observed" if as_own else "quarantined"),
        ("Stock is never n", "rejected"),
        ("Tax is added las", "invalidated"),
        ("The cache is col", "quarantined"),
        ("The port is 80.", "superseded"),
        ("The port is 8080", "observed"),
        ("`make docs` fail", "quarantined"),
        ("`make js` passed", proved),
        ("`make lint` pass", proved),
        ("`make lint` pass", "invalidated"),
        ("`make tax` passe", "invalidated"),
        ("`npm test` faile", proved),
    ]
    assert "`make js` passed (reported as the fix)" in saying(pv, "npm test").text
    assert saying(pv, "Tax is").extra == {"ticket": "SHOP-7"}


@pytest.mark.parametrize("sample", [SAMPLE, LIFECYCLE], ids=lambda it: it.name)
@pytest.mark.parametrize("modes", [(True, True, False), (False, False)])
def test_a_second_import_adds_nothing(pv, sample, modes):
    _, *later = (pv.import_records(sample, as_own=it).accepted for it in modes)

    assert set(later) == {0}


@pytest.mark.parametrize("sample", [SAMPLE, LIFECYCLE], ids=lambda it: it.name)
def test_vouching_later_gives_what_vouching_at_once_does(pv, sample):
    def current(client):
        return sorted(
            (it.text, it.trust_state)
            for it in everything(client)
            if it.is_current and it.memory_type != "episodic"
        )

    pv.import_records(sample)
    pv.import_records(sample, as_own=True)

    with scratch() as direct:
        direct.import_records(sample, as_own=True)
        assert current(pv) == current(direct)
    assert pv.import_records(sample, as_own=True).accepted == 0
    assert pv.audit().ok


def test_another_projects_export_needs_a_flag():
    with Provalume.open(":memory:", project_id="garden", use_git=False) as pv:
        with pytest.raises(ScopeError, match="--allow-foreign-project"):
            pv.import_records(SAMPLE)
        assert pv.events() == []
        assert pv.import_records(SAMPLE, allow_foreign_project=True).ok


def test_a_project_is_also_known_by_its_remote(repo, tracked, export):
    events = export / "events.jsonl"
    events.write_bytes(events.read_bytes().replace(b'"shop"', b'"../shop.git"'))
    repo.git("remote", "add", "origin", "../shop.git")

    assert tracked.import_records(export).ok


def test_git_is_never_asked_about_the_exports_commits(tracked):
    tracked.import_records(SAMPLE, as_own=True)
    tracked.scan()

    assert all(new.trust_state == old["trust_state"] for old, new in pairs(tracked))
    assert not any(it.doubt for it in claims(tracked))


def test_old_results_neither_close_nor_reopen_todays_failures(pv):
    today = {"recorded_at": "2027-03-01T00:00:00Z"}
    fail(pv, CART, "KeyError: 'sku'", **today)
    fail(pv, "./deploy.sh staging", "401 Unauthorized for token [REDACTED]", **today)
    succeed(pv, "./deploy.sh staging", **today)
    before = [it for it in claims(pv) if it.memory_type == "gotcha"]

    pv.import_records(SAMPLE, as_own=True)

    assert all(it in claims(pv) for it in before)
    assert not match(pv, CART, error_text="KeyError: 'sku'").what_later_worked


@pytest.mark.parametrize("as_own", [True, False])
def test_an_erased_record_does_not_return(pv, as_own):
    pv.import_records(SAMPLE, as_own=as_own)
    pv.erase(saying(pv, "two decimal").memory_id)
    pv.import_records(SAMPLE, as_own=True)

    assert "two decimal" not in str(records(pv))


def test_a_payload_is_redacted_and_cannot_plant_what_we_derive(pv, export):
    planted = with_payload(statement=f"Use {TOKEN}.", check_command="true", on_landing=["x"])
    rewrite(export / "events.jsonl", "two decimal", planted)
    pv.import_records(export, as_own=True)

    assert TOKEN not in str(records(pv))
    assert not {"check_command", "on_landing"} & saying(pv, "Use [REDACTED]").content.keys()


@pytest.mark.parametrize("saving", SAVINGS)
def test_files_import_alike_however_they_were_saved(pv, export, saving):
    save_all(export.glob("*.jsonl"), saving)

    with scratch() as clean:
        clean.import_records(SAMPLE, as_own=True)
        assert pv.import_records(export, as_own=True).ok
        assert outline(pv) == outline(clean)


@pytest.mark.parametrize(
    ("change", "said"),
    [
        (lambda it: it[:40], "not a JSON object"),
        (lambda it: it.replace("two decimal", "three decimal"), "payload_hash"),
        (lambda it: it.replace("2026-12-25T09:00:59.277Z", "soon"), "recorded_at 'soon'"),
        (lambda it: it.replace('"rv":1', '"rv":2'), "rv 2"),
        (lambda it: it.replace("fact.observed", "advice.approved"), "no event_type"),
        (with_payload(statement=["a"]), "statement must be text"),
    ],
)
def test_an_unreadable_line_is_named_and_catches_up_once_mended(pv, export, change, said):
    line = rewrite(export / "events.jsonl", "two decimal", change)

    (issue,) = pv.import_records(export, as_own=True).rejected

    assert (issue.file, issue.line, len(claims(pv))) == ("events.jsonl", line, 12)
    assert said in issue.reason
    assert [pv.import_records(SAMPLE, as_own=True).accepted for _ in range(2)] == [2, 0]
    assert all(new.trust_state == old["trust_state"] for old, new in pairs(pv))


@pytest.mark.parametrize("as_own", [True, False])
@pytest.mark.parametrize(
    ("file", "holding"),
    [
        ("events.jsonl", "human.invalidation"),
        ("transitions.jsonl", "fax line closed"),
        ("memories.jsonl", "sent by fax"),
    ],
)
def test_no_one_damaged_line_revives_what_was_withdrawn(pv, export, file, holding, as_own):
    rewrite(export / file, holding, lambda it: it[:40])

    assert not pv.import_records(export, as_own=as_own).ok
    assert not pv.recall("invoices fax").results
    assert pv.recall("cart totals").results


def test_two_lines_with_one_id_are_a_conflict_only_if_they_differ(pv, export):
    other = with_payload(statement="Totals are not rounded.")
    line = rewrite(export / "events.jsonl", "two decimal", lambda it: f"{it}\n{it}\n{other(it)}")

    assert [it.line for it in pv.import_records(export).conflicts] == [line + 2]


def test_an_export_without_its_memories_is_refused(pv, export):
    (export / "memories.jsonl").unlink()

    with pytest.raises(InterchangeError, match="what was withdrawn"):
        pv.import_records(export)


def test_lost_lines_are_noticed_where_another_file_names_them(pv, export):
    rewrite(export / "events.jsonl", "two decimal", lambda _: "")

    assert "lacks 1 record" in pv.import_records(export).rejected[0].reason


def test_a_payload_matches_its_hash_however_it_is_spelled(pv, export):
    rewrite(export / "events.jsonl", "café", lambda it: it.replace("é", "e\u0301"))
    rewrite(export / "events.jsonl", "Unauthorized", lambda it: it.replace(":22,", ":22.0,"))

    assert pv.import_records(export).ok
