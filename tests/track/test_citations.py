import json
import os

import pytest

from provalume import ValidationError
from tests.support import cli_json, trust

SOURCE = "import os\n\ndef ttl():\n    return 60\n\ndef other():\n    return 60\n" + "# pad\n" * 20


@pytest.fixture(autouse=True)
def source(repo):
    repo.commit({"src/app.py": SOURCE})


def cited(pv, citation="src/app.py:3-4"):
    pv.record_fact(statement="Sessions last an hour.", cite=[citation], source="human")
    pv.scan()


def reason(pv, **options):
    (result,) = pv.recall("sessions", **options)
    assert result.stale is bool(result.stale_reason) is not result.presentable_as_current_truth
    return result.stale_reason


@pytest.mark.parametrize("commit", [False, True])
@pytest.mark.parametrize(
    ("files", "expected"),
    [
        ({"src/app.py": "# A header.\n\n" + SOURCE + "more = 1\n"}, ""),
        ({"src/app.py": "\ufeff" + SOURCE.replace("\n", " \r\n")}, ""),
        ({"src/app.py": None, "lib/core.py": "# Moved.\n" + SOURCE}, ""),
        ({"src/app.py": SOURCE.replace("60", "30", 1)}, "the cited src/app.py:3-4 has changed"),
        ({"src/app.py": None}, "the cited src/app.py:3-4 is gone"),
        (
            {"src/app.py": None, "b.py": SOURCE.replace("60", "30")},
            "the cited src/app.py:3-4 is gone",
        ),
    ],
)
def test_a_citation_survives_moves_and_goes_stale_with_its_content(
    repo, tracked, files, expected, commit
):
    cited(tracked)
    repo.commit(files) if commit else repo.write(files)

    assert reason(tracked) == expected


def test_a_twin_of_a_changed_line_does_not_keep_it_fresh(repo, tracked):
    cited(tracked, "src/app.py:4")
    repo.write({"src/app.py": SOURCE.replace("60", "30", 1)})

    assert reason(tracked) == "the cited src/app.py:4 has changed"


def test_staleness_is_a_flag_of_the_readers_tree_and_clears(repo, tracked):
    cited(tracked, "src/app.py")
    repo.commit({"src/app.py": SOURCE + "x = 1\n"})
    assert reason(tracked) == "the cited src/app.py has changed"
    assert reason(tracked, commit_sha="HEAD~1") == ""
    assert "stale" in tracked.recall("sessions").digest().text

    repo.git("revert", "--no-edit", "HEAD")
    assert reason(tracked) == ""


def test_a_citation_alone_proves_nothing_and_stores_no_content(tracked):
    claim = tracked.propose(text="Sessions last an hour.", cite=["src/app.py:3-4"], agent="a")
    tracked.scan()

    assert trust(tracked, claim) == "quarantined"
    assert "return 60" not in claim.body


def test_a_typed_path_starts_where_the_shell_is(repo, tracked):
    cli_json("fact", "Sessions last an hour.", "--cite", "app.py:3-4", cwd=repo.path / "src")
    repo.write({"src/app.py": ""})

    assert cli_json("recall", "sessions")[0]["stale"] is True


@pytest.mark.parametrize(
    "citation",
    [
        "absent.py",
        "src",
        "src/app.py:99",
        "src/app.py:4-3",
        "src/app.py:2",
        "../out",
        "link",
        ".git/config",
    ],
)
def test_only_text_in_this_worktree_can_be_cited(repo, tracked, citation):
    (repo.path.parent / "out").write_text("outside\n")
    (repo.path / "link").symlink_to(repo.path.parent / "out")

    with pytest.raises(ValidationError):
        cited(tracked, citation)
    assert tracked.events() == []


def test_a_path_with_the_systems_own_slash_is_one_file_and_is_exported_forward(tracked, tmp_path):
    for slash in (os.sep, "/"):
        tracked.record_fact(statement="Sessions last an hour.", cite=[f"src{slash}app.py"])

    tracked.export(tmp_path / "out")

    lines = (tmp_path / "out" / "memories.jsonl").read_text().splitlines()
    paths = {it["path"] for line in lines for it in json.loads(line)["content"]["citations"]}
    assert paths == {"src/app.py"}
