import pytest

from provalume import SignatureError
from provalume.transfer.foreign_fields import moment
from tests.support import ORDER, TOKEN, cli, cli_json, records, scratch
from tests.transfer.samples import (
    DATA,
    SAVINGS,
    copy_of,
    edit,
    everything,
    expected,
    outline,
    save_all,
    saying,
)

EXPECTED = expected("fava-data")
ADVISED = "01MAP6W2MSHMM5NKETM4XXY57H"
MONEY = "01MAP6W4TSZ1PSGAPTJ19H4ACE"
NEW_TTL = "01MAP6W7V5T46NS7TSKZW4PFZF"
TAX_DRAFT = "01MAP6WD6DWRDZY8P1TCM9THNR"
FORMAT_PRICE = "01MAP6WE81TAM3Q732ZHCCNR61"
MONEY_FORMAT = "01MAP6WFTDBANKB2QDMGX6SKVX"


@pytest.fixture
def fava(tmp_path):
    return copy_of("fava-data", tmp_path)


def file_of(fava, thought_id):
    return next(fava.rglob(f"{thought_id}.md"))


def by_thought(pv):
    oldest_first = sorted(everything(pv), key=lambda it: it.lamport)
    return {it.extra["fava"]["thought_id"]: it for it in oldest_first}


def approve(fava, thought_id, kind="human"):
    approval = f"{{kind: {kind}, actor: 'human:operator', approved_at: '2026-12-26T10:00:00Z'}}"
    edit(file_of(fava, thought_id), "validation_status: draft", "validation_status: approved")
    edit(file_of(fava, thought_id), "extra: {}", f"extra: {{approval: {approval}}}")


def accept_correction(fava):
    approve(fava, MONEY_FORMAT)
    edit(file_of(fava, FORMAT_PRICE), "agent_id:", f"superseded_by: {MONEY_FORMAT}\nagent_id:")


def state_for(record, *, as_own):
    vouched = as_own and record["approval_kind"] == "human"
    states = {"current": "reviewed" if vouched else "observed", "draft": "quarantined"}
    return states.get(record["final_state"], record["final_state"])


@pytest.mark.parametrize("as_own", [True, False])
def test_the_sample_arrives_in_text_lineage_and_state(pv, as_own):
    assert pv.import_records(DATA / "fava-data", as_own=as_own).ok

    found = by_thought(pv)
    ids = {name: it.memory_id for name, it in found.items()}
    assert len(everything(pv)) == len(found) == EXPECTED["counts"]["records"]
    for record in EXPECTED["records"]:
        memory = found[record["thought_id"]]
        # An approved decision that nobody vouches for is worded as our own decisions are.
        assert memory.content.get("selected", memory.text) == record["content"]
        assert memory.text == record["content"] or not as_own
        assert (memory.scope_path, memory.author_agent) == (record["scope"], record["agent_id"])
        assert memory.trust_state == state_for(record, as_own=as_own)
        assert memory.advisory == (as_own and record["approval_kind"] == "llm_advisory")
        assert memory.private == (record["approval_kind"] is None)
        is_decision = record["source_type"] in ("decision", "user_input")
        assert memory.memory_type == ("decision" if is_decision else "semantic")
        assert memory.superseded_by_id == ids.get(record["superseded_by"])
        assert memory.corrects == ids.get(record["supersedes_id"])
        assert memory.supersedes_id == (None if memory.private else memory.corrects)
        links = [(it["type"].lower(), ids[it["target_id"]]) for it in record["relationships"]]
        if record["parent_id"] != record["supersedes_id"]:
            links.append(("references", ids[record["parent_id"]]))
            assert memory.content["revises"] == ids[record["parent_id"]]
        assert [(it.type, it.target) for it in memory.links] == links


@pytest.mark.parametrize("as_own", [True, False])
def test_recall_and_drafts_give_what_fava_gave(pv, as_own):
    pv.import_records(DATA / "fava-data", as_own=as_own)

    names = {it.memory_id: name for name, it in by_thought(pv).items()}
    for scope, listed in EXPECTED["governed_recall"].items():
        assert sorted(names[it.memory_id] for it in pv.recall(scopes=[scope])) == listed
    for scope, authors in EXPECTED["authoring_recall"].items():
        for author, listed in authors.items():
            own = [it for it in pv.drafts(agent=author) if it.scope_path == scope]
            # Nobody has vouched that a stranger's draft is this agent's.
            wanted = listed if as_own else []
            assert [names[it.memory_id] for it in own if it.status == "draft"] == wanted


def test_a_record_keeps_its_times_and_says_where_it_came_from(pv):
    pv.import_records(DATA / "fava-data", as_own=True)

    money = by_thought(pv)[MONEY]
    told = pv.explain(money.memory_id)
    assert money.recorded_at == "2026-12-25T09:00:24.793Z"
    assert told.reviews[0].recorded_at == "2026-12-25T09:00:25.621Z"
    assert told.describe().count("imported from FAVA Trails") == 2
    assert (money.tags, money.extra["ticket"]) == (("money",), "SHOP-12")
    assert "below the configured threshold" in saying(pv, "probably slow").withdrawal_reason
    assert pv.audit().ok


@pytest.mark.parametrize("modes", [(True, True, False), (False, False)])
def test_a_second_import_adds_nothing(pv, modes):
    first, *later = (pv.import_records(DATA / "fava-data", as_own=it) for it in modes)

    assert set(first.events) == set(pv.events(limit=1000))
    assert {(it.accepted, it.skipped_duplicates, *it.notes) for it in later} == {(0, 13)}


@pytest.mark.parametrize("as_own", [True, False])
def test_a_later_import_brings_a_new_approval_and_its_supersession(pv, fava, as_own):
    pv.import_records(fava, as_own=as_own)
    accept_correction(fava)

    assert pv.import_records(fava, as_own=as_own).accepted == 3
    old, new = (by_thought(pv)[it] for it in (FORMAT_PRICE, MONEY_FORMAT))
    assert new.trust_state == ("reviewed" if as_own else "observed")
    assert (old.superseded_by_id, new.supersedes_id) == (new.memory_id, old.memory_id)
    assert "Money.format" not in " ".join(it.text for it in pv.drafts())
    assert pv.import_records(fava, as_own=as_own).accepted == 0


def test_what_was_vouched_for_changes_only_on_the_operators_word(pv, fava):
    pv.import_records(fava, as_own=True)
    accept_correction(fava)

    result = pv.import_records(fava)

    assert result.accepted == 0
    assert "2 records" in result.notes[0] and "--as-own" in result.notes[0]


def test_vouching_later_gives_what_vouching_at_once_does(pv, fava):
    def current(client):
        return [it for it in outline(client) if it[1] not in ("superseded", "rejected")]

    pv.import_records(fava)
    pv.import_records(fava, as_own=True)

    with scratch() as direct:
        direct.import_records(fava, as_own=True)
        assert current(pv) == current(direct)
    assert pv.import_records(fava, as_own=True).accepted == 0


@pytest.mark.parametrize("as_own", [True, False])
def test_an_approval_never_covers_a_text_that_was_edited_after_it(pv, fava, as_own):
    pv.import_records(fava, as_own=as_own)
    original = by_thought(pv)[MONEY]
    edit(file_of(fava, MONEY), "integer cents", "floats")

    assert [pv.import_records(fava, as_own=as_own).accepted for _ in range(2)] == [1, 0]
    edited = by_thought(pv)[MONEY]
    assert (edited.trust_state, edited.corrects) == ("quarantined", original.memory_id)
    assert pv.explain(original.memory_id).trust_state == original.trust_state


def test_an_edited_draft_takes_the_place_of_the_old_one(pv, fava):
    pv.import_records(fava, as_own=True)
    edit(file_of(fava, TAX_DRAFT), "per request", "per process")
    approve(fava, TAX_DRAFT)
    pv.import_records(fava, as_own=True)

    assert saying(pv, "per request").trust_state == "superseded"
    assert saying(pv, "per process").trust_state == "reviewed"


def test_an_approval_that_names_no_approver_proves_nothing(pv, fava):
    edit(file_of(fava, TAX_DRAFT), "validation_status: draft", "validation_status: approved")

    assert [pv.import_records(fava, as_own=True).accepted > 0 for _ in range(2)] == [True, False]
    assert (saying(pv, "tax table").trust_state, saying(pv, "tax table").source) == (
        "observed",
        "import",
    )


def test_what_was_turned_down_here_is_not_approved_by_an_import(pv, fava):
    pv.import_records(fava, as_own=True)
    pv.reject(saying(pv, "tax table").memory_id, actor="operator")
    approve(fava, TAX_DRAFT)

    assert pv.import_records(fava, as_own=True).accepted == 0


@pytest.mark.parametrize("as_own", [True, False])
def test_a_tombstone_withdraws_and_revives_nothing(pv, fava, as_own):
    edit(file_of(fava, NEW_TTL), "status: approved", "status: tombstoned")
    pv.import_records(fava, as_own=as_own)

    assert saying(pv, "60 minutes").trust_state == "invalidated"
    assert saying(pv, "30 minutes").trust_state == "superseded"


@pytest.mark.parametrize("as_own", [True, False])
def test_an_erased_record_does_not_return_even_when_edited(pv, fava, as_own):
    pv.import_records(fava, as_own=as_own)
    for thought_id in (ADVISED, TAX_DRAFT):
        pv.erase(by_thought(pv)[thought_id].memory_id)
    edit(file_of(fava, TAX_DRAFT), "per request", "per process")
    pv.import_records(fava, as_own=True)

    assert not {ADVISED, TAX_DRAFT} & by_thought(pv).keys()


def test_a_record_that_a_teammate_erased_does_not_return(north, south, fava):
    north.pv.import_records(fava)
    north.sync(), south.sync()
    south.pv.erase(by_thought(south.pv)[ADVISED].memory_id)
    south.sync(), north.sync()

    assert north.pv.import_records(fava).accepted == 0


def test_imported_text_is_redacted_and_screened(pv, fava):
    edit(file_of(fava, MONEY), "totals drift", f"of {TOKEN}")
    edit(file_of(fava, ADVISED), "0.1 + 0.2 is not 0.3.", ORDER)
    pv.import_records(fava, as_own=True)

    assert TOKEN not in str(records(pv))
    assert (saying(pv, ORDER).trust_state, saying(pv, ORDER).private) == ("quarantined", True)
    assert pv.import_records(fava, as_own=True).accepted == 0


@pytest.mark.parametrize("saving", SAVINGS)
def test_files_import_alike_however_they_were_saved(pv, fava, saving):
    save_all([*fava.rglob("*.md"), fava / "config.yaml"], saving)

    with scratch() as clean:
        clean.import_records(DATA / "fava-data", as_own=True)
        assert pv.import_records(fava, as_own=True).ok
        assert outline(pv) == outline(clean)


def test_values_are_read_as_their_writer_meant(pv, fava):
    edit(file_of(fava, MONEY), "ticket: SHOP-12", "ticket: a --- b\n    due: 2027-01-02")
    edit(file_of(fava, MONEY), "- money", "- 2026\n  - no")
    pv.import_records(fava)

    money = by_thought(pv)[MONEY]
    assert (money.extra["ticket"], money.extra["due"]) == ("a --- b", "2027-01-02")
    assert money.tags == ("2026", "no")


@pytest.mark.parametrize(
    "spelling",
    [
        "2026-12-25 09:00:24",
        "2026-12-25T10:00:24+01:00",
        "2026-12-25 09:00:24 UTC",
        "2026/12/25 09:00:24",
        "25.12.2026 09:00:24",
        "12/25/2026 9:00:24 AM",
        "December 25th, 2026 at 09:00:24",
        "Fri, 25 Dec 2026 09:00:24 GMT",
        "20261225T090024Z",
        1798189224,
        1798189224000,
    ],
)
def test_a_time_may_be_spelled_in_any_way_that_has_one_meaning(spelling):
    assert moment(spelling) == 1798189224000


@pytest.mark.parametrize(
    ("old", "new", "line", "said"),
    [
        ("'2026-12-25T09:00:33.357883Z'", "01/02/2026", 8, "either of two days"),
        ("status: draft", "status: maybe", 7, "validation_status must be"),
        ("agent-a", "agent: a: b", 4, "YAML cannot be read"),
        ("agent-a", "!!python/object/apply:os.getpid []", 4, "YAML cannot be read"),
        ("extra: {}", "extra: {a: &a [1, 1], b: [*a, *a]}", 12, "alias"),
        ("extra: {}", "extra: " + "[" * 50_000, 12, "nest"),
        ("confidence: 0.4", "validation_status: approved", 7, "twice"),
        ("schema_version: 1", "schema_version: 2", 2, "schema_version 2"),
        ("\n---\n", "\n", 1, "closing"),
        ("Try", "<<<<<<< ours\nA\n=======\nB\n>>>>>>> theirs\n", 14, "merge conflict"),
        ("Try caching the tax table per request.", "", 0, "no text"),
        ("Try", "word " * 5000, 0, "split it"),
    ],
    ids=lambda it: str(it)[:24],
)
def test_an_unreadable_record_is_named_and_the_rest_arrive(pv, fava, old, new, line, said):
    edit(file_of(fava, TAX_DRAFT), old, new)

    (issue,) = pv.import_records(fava, as_own=True).rejected

    assert (fava / issue.file, issue.line) == (file_of(fava, TAX_DRAFT), line)
    assert said in issue.reason
    assert len(everything(pv)) == 12


def test_a_record_waits_while_its_successor_is_unreadable(pv, fava):
    edit(file_of(fava, NEW_TTL), "agent_id:", "agent_id")
    assert len(pv.import_records(fava, as_own=True).rejected) == 2
    assert not pv.recall("sessions").results

    edit(file_of(fava, NEW_TTL), "agent_id", "agent_id:")
    assert pv.import_records(fava, as_own=True).ok
    assert saying(pv, "30 minutes").superseded_by_id == saying(pv, "60 minutes").memory_id


def test_a_link_to_a_missing_record_is_kept_by_its_old_id(pv, fava):
    file_of(fava, ADVISED).unlink()

    assert "not here" in pv.import_records(fava).notes[0]
    assert by_thought(pv)[MONEY].extra["fava"]["unlinked"] == [f"depends_on:{ADVISED}"]


def test_a_linked_file_is_not_read(pv, fava, tmp_path):
    draft = file_of(fava, TAX_DRAFT)
    draft.symlink_to(draft.rename(tmp_path / "elsewhere.md"))

    assert [it.reason for it in pv.import_records(fava).rejected] == ["it is not a regular file"]


def test_a_dry_run_and_a_missing_signature_store_nothing(pv, fava):
    assert pv.import_records(fava, as_own=True, apply=False).accepted == 34
    with pytest.raises(SignatureError):
        pv.import_records(fava, require_signature=True)
    assert pv.events() == []


def test_the_command_recognises_a_repository_and_no_agent_can_vouch(repo, fava):
    assert cli("import", fava, "--as-own", env={"CLAUDECODE": "1"}).returncode == 1
    assert cli_json("import", fava / "trails", "--as-own")["memories_read"] == 13
