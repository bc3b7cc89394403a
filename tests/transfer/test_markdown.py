from pathlib import Path

import pytest
import yaml
from hypothesis import given, settings
from hypothesis import strategies as st

from provalume import PolicyViolation
from provalume.text.plain_text import clean
from tests.support import (
    ORDER,
    TOKEN,
    cli,
    cli_json,
    fail,
    records,
    scratch,
    stored_bytes,
    succeed,
)
from tests.transfer.samples import SAVINGS, edit, everything, save_all, saying


@pytest.fixture
def out(pv, tmp_path):
    """An export of a fact, a decision, a failure and a submitted draft."""
    filing = {"scope": "acme/shop", "tags": ["carts", "2026"], "subject": "carts --- expiry"}
    pv.record_fact(statement="Carts last a day.", source="human", **filing)
    pv.record_decision(selected="integer cents", question="Prices?")
    fail(pv, run_id="run-1")
    pv.submit(pv.propose(text="Coupons never stack.", agent="builder").event_id)
    pv.export_markdown(tmp_path / "out")
    return tmp_path / "out"


def page(out, start):
    return next(out.rglob(f"{start}*.md"))


def contents(folder):
    return {it.relative_to(folder): it.read_bytes() for it in folder.rglob("*") if it.is_file()}


def approve(pv, words):
    draft = saying(pv, words).memory_id
    pv.record_review(reviewer="operator", approved=True, memory_id=draft, source="human")


def test_each_shared_record_has_a_page_with_front_matter(pv, out):
    fact = saying(pv, "Carts")
    path = out / "acme/shop/facts" / f"carts-last-a-day-{fact.memory_id[:12]}.md"
    _, front, body = ("\n" + path.read_text()).split("\n---\n")

    fields = yaml.safe_load(front)
    assert (fields["id"], fields["trust"]) == (fact.memory_id, "reviewed, vouched")
    assert (fields["tags"], fields["subject"]) == (["carts", "2026"], "carts --- expiry")
    assert body == "\nCarts last a day.\n"
    folders = sorted(it.parent.name for it in out.rglob("*.md"))
    assert folders == ["decisions", "facts", "facts", "gotchas"]


def test_private_drafts_and_unapproved_instructions_are_left_out(pv, out):
    before = contents(out)
    pv.propose(text="A half-baked thought"), pv.record_fact(statement=ORDER)

    assert pv.export_markdown(out).written == ()
    assert contents(out) == before


def test_an_export_is_deterministic_and_a_change_touches_one_file(pv, out, tmp_path):
    pv.rebuild()
    pv.export_markdown(tmp_path / "again")
    assert contents(tmp_path / "again") == contents(out)

    names = contents(out).keys()
    fail(pv, run_id="run-1")
    assert [Path(it).parent.name for it in pv.export_markdown(out).written] == ["gotchas"]
    pv.invalidate(saying(pv, "Carts").memory_id, reason="Carts are gone.")
    assert len(pv.export_markdown(out).written) == 1
    assert "trust: invalidated" in page(out, "carts").read_text()
    assert contents(out).keys() == names


def test_teammates_write_the_same_pages(team, north, south):
    north.fact("Carts last a day."), fail(south.pv)
    north.sync(), south.sync(), north.sync()
    north.pv.export_markdown(team.folder / "pages")

    assert south.pv.export_markdown(team.folder / "pages").written == ()


def test_a_secret_refuses_the_export(repo, tracked, tmp_path):
    tracked.record_fact(statement="The key is ACME-123456.")
    repo.write({"provalume.toml": "[redaction]\npatterns = ['ACME-\\d+']\n"})

    with repo.open() as stricter, pytest.raises(PolicyViolation, match="secret"):
        stricter.export_markdown(tmp_path / "out")
    assert not (tmp_path / "out").exists()


def test_a_re_export_removes_erased_records_and_nothing_else(pv, out):
    (out / "facts/notes.md").write_text("Mine.")
    (out / "logo.png").write_bytes(b"png")
    with scratch() as teammate:
        teammate.record_fact(statement="Not synced yet.")
        teammate.export_markdown(out)
    before = contents(out)
    pv.erase(saying(pv, "Carts").memory_id)

    (removed,) = pv.export_markdown(out).removed

    assert contents(out).keys() == before.keys() - {Path(removed)}
    assert b"Carts" not in stored_bytes(out)
    assert not (out / "acme").exists()


def test_an_edit_survives_exports_until_it_is_imported(pv, out):
    edit(page(out, "carts"), "last a day", "last a week")

    (kept,) = pv.export_markdown(out).kept
    assert (out / kept.file, "a week" in page(out, "carts").read_text()) == (
        page(out, "carts"),
        True,
    )

    pv.import_records(out)
    assert pv.export_markdown(out).ok
    assert "a week" not in page(out, "carts").read_text()


def test_an_edit_to_an_erased_record_is_neither_deleted_nor_imported(pv, out):
    edit(page(out, "carts"), "last a day", "last a week")
    pv.erase(saying(pv, "Carts").memory_id)

    assert "erased" in pv.export_markdown(out).kept[0].reason
    assert "erased" in pv.import_records(out).rejected[0].reason


def test_nothing_is_written_through_a_link(pv, tmp_path):
    pv.record_fact(statement="Carts last a day.")
    (tmp_path / "elsewhere").mkdir(), (tmp_path / "out").mkdir()
    (tmp_path / "out/facts").symlink_to(tmp_path / "elsewhere")

    assert not pv.export_markdown(tmp_path / "out").ok
    assert contents(tmp_path / "elsewhere") == {}


@pytest.mark.parametrize("saving", [None, *SAVINGS])
def test_unchanged_files_import_as_nothing(pv, out, saving):
    save_all(out.rglob("*.md") if saving else (), saving)
    edit_free = pv.import_records(out, as_own=True)
    fail(pv), succeed(pv)
    outdated = pv.import_records(out)

    for result in (edit_free, outdated):
        assert (result.ok, result.accepted, result.notes) == (True, 0, [])
    assert pv.export_markdown(out).ok


@settings(max_examples=30)
@given(words=st.text("-`<>=#:'\" \n\ta\u00e9\u0301\u2028", min_size=1, max_size=30))
def test_any_text_comes_back_unchanged(words, tmp_path_factory):
    folder = tmp_path_factory.mktemp("pages")
    with scratch() as pv:
        said = words if clean(words).strip() else "---"
        pv.record_fact(statement=said, subject=words, extra={words: [words, None, 1.5]})
        fail(pv, excerpt=f"<<<<<<< ours\n{words}\n>>>>>>> theirs")
        pv.export_markdown(folder)

        result = pv.import_records(folder)
        assert (result.ok, result.skipped_duplicates, result.notes) == (True, 2, [])
        assert pv.export_markdown(folder).written == ()


@pytest.mark.parametrize("as_own", [True, False])
def test_an_edited_body_is_a_correction_that_waits_for_approval(pv, out, as_own):
    original = saying(pv, "Carts")
    edit(page(out, "carts"), "last a day", "last a week")

    assert [pv.import_records(out, as_own=as_own).accepted for _ in range(2)] == [1, 0]
    draft = saying(pv, "a week")
    assert (draft.trust_state, draft.corrects) == ("quarantined", original.memory_id)
    assert "imported from Markdown" in pv.explain(draft.memory_id).describe()
    assert [it.text for it in pv.recall(tags=["carts"])] == ["Carts last a day."]

    approve(pv, "a week")
    (current,) = pv.recall(tags=["carts"])
    assert (current.text, current.scope_path) == ("Carts last a week.", "acme/shop")
    assert pv.import_records(out).accepted == 0
    assert len(pv.export_markdown(out).written) == 2


def test_a_second_edit_takes_the_place_of_the_first(pv, out):
    for old, new in (("a day", "a week"), ("a week", "a month")):
        edit(page(out, "carts"), old, new)
        pv.import_records(out)

    assert [it.text for it in pv.drafts() if it.replaces] == ["Carts last a month."]


@pytest.mark.parametrize("ending", ["reject", "erase"])
def test_an_edit_that_was_turned_down_or_erased_does_not_return(pv, out, ending):
    edit(page(out, "carts"), "a day", "a week")
    pv.import_records(out)
    getattr(pv, ending)(saying(pv, "a week").memory_id, actor="operator")

    assert pv.import_records(out).accepted == 0


def test_an_edit_that_a_teammate_imported_is_not_proposed_again(team, north, south):
    pages = team.folder / "pages"
    north.fact("Carts last a day.")
    north.pv.export_markdown(pages)
    edit(page(pages, "carts"), "a day", "a week")
    (pages / "new.md").write_text("Coupons never stack.")
    north.pv.import_records(pages)
    approve(north.pv, "a week"), approve(north.pv, "Coupons")
    north.sync(), south.sync()

    result = south.pv.import_records(pages)

    assert (result.ok, result.accepted) == (True, 0)


def test_no_edit_of_front_matter_changes_trust(pv, out):
    before = records(pv)
    edit(page(out, "coupons"), "trust: quarantined", "trust: integrated\napproved_by: operator")
    edit(page(out, "carts"), "trust: reviewed, vouched", "trust: rejected")

    assert "change nothing" in pv.import_records(out, as_own=True).notes[0]
    assert records(pv) == before
    assert len(pv.export_markdown(out).restored) == 2


@pytest.mark.parametrize(("old", "new"), [("last a", "last\na"), ("scope: acme/shop\n", "")])
def test_an_edit_that_proposes_nothing_is_not_undone_in_silence(pv, out, old, new):
    edit(page(out, "carts"), old, new)

    assert pv.import_records(out).accepted == 0
    assert [out / it for it in pv.export_markdown(out).restored] == [page(out, "carts")]


def test_new_filing_is_a_correction_too(pv, out):
    edit(page(out, "carts"), "scope: acme/shop", "scope: acme/web")
    pv.import_records(out)

    draft = saying(pv, "Carts")
    assert (draft.trust_state, draft.scope_path) == ("quarantined", "acme/web")
    assert draft.tags == ("carts", "2026")


def test_a_new_file_is_a_proposal_whatever_it_claims(pv, out):
    front = "---\ntrust: integrated\nsource: human\nauthor: builder\ntags: a, b\n---\n"
    (out / "decisions/tabs.md").write_text(f"{front}Indent with tabs.")
    (out / "plain.md").write_text(f"# Deploys\n\nThey use {TOKEN}.\n")

    assert [pv.import_records(out, as_own=True).accepted for _ in range(2)] == [2, 0]
    tabs, plain = saying(pv, "tabs"), saying(pv, "# Deploys\n\nThey use [REDACTED]")
    assert (tabs.memory_type, tabs.tags, tabs.author_agent) == ("decision", ("a", "b"), None)
    assert {(it.trust_state, it.private) for it in (tabs, plain)} == {("quarantined", True)}


def test_files_that_were_there_before_are_no_proposals(pv, tmp_path):
    (tmp_path / "guide [old].md").write_text("A guide.")
    pv.export_markdown(tmp_path)
    (tmp_path / "README.md").write_text("About this folder.")

    assert pv.import_records(tmp_path).accepted == 0


@pytest.mark.parametrize(
    ("start", "old", "new", "line", "said"),
    [
        ("pytest", "1200", "1300", 0, "made of evidence"),
        ("carts", "kind: semantic", "kind: a: b", 3, "YAML"),
        ("carts", "id: ", "id: x", 2, "id is damaged"),
        ("carts", "scope: acme/shop", "scope: acme shop", 0, "no scope"),
        ("carts", "Carts last a day.", "", 0, "no text"),
        ("carts", "Carts last", "<<<<<<< a\nA\n=======\nB\n>>>>>>> b\n", 15, "merge conflict"),
    ],
)
def test_a_bad_edit_is_named_and_kept_and_the_rest_arrive(pv, out, start, old, new, line, said):
    edit(page(out, start), old, new)
    (out / "new.md").write_text("Deploys are on Mondays.")

    result = pv.import_records(out)

    (issue,) = result.rejected
    assert (out / issue.file, issue.line, result.accepted) == (page(out, start), line, 1)
    assert said in issue.reason
    assert [it.file for it in pv.export_markdown(out).kept] == [issue.file]


def test_an_edit_of_a_superseded_record_names_its_successor(pv, out):
    edit(page(out, "carts"), "a day", "a week")
    successor = pv.supersede(saying(pv, "Carts").memory_id, statement="Carts last an hour.")
    count = len(everything(pv))

    assert successor.event_id[:12] in pv.import_records(out).rejected[0].reason
    assert len(everything(pv)) == count


def test_the_commands_go_round(repo, tracked):
    tracked.record_fact(statement="Carts last a day.")
    export = ("export", "--format", "markdown", "--out", "records")
    path = repo.path / cli_json(*export)["files"][0]
    edit(path, "a day", "a week")

    refused = cli(*export)
    assert (refused.returncode, path.name in refused.stderr) == (1, True)
    assert "1 file became a proposal" in cli("import", path).stdout
