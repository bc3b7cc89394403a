"""The names that programs written for Provalume 0.1 import."""

import os
from pathlib import Path

import pytest

from provalume import DIGEST_BANNER, BudgetExceeded
from provalume.integrations import generic
from provalume.integrations.orkestra import (
    OrkestraAdapter,
    OrkestraContext,
    is_available,
    safe_digest,
    safe_preflight,
)
from tests.support import COMMIT, REDIS, fail, trust


@pytest.fixture
def digest(pv):
    fail(pv, excerpt=REDIS), fail(pv, "make")
    return pv.recall().digest()


@pytest.fixture
def adapter(pv):
    return OrkestraAdapter(pv, OrkestraContext("shop", run_id="r", branch="work"))


def test_a_digest_follows_the_instructions_unless_it_is_empty(pv, digest):
    assert generic.splice_digest("Do.", digest, heading="H") == f"Do.\n\nH\n\n{digest.text}\n"
    assert generic.splice_digest("Do.", pv.recall("unrelated").digest()) == "Do."
    assert generic.splice_digest("Do.", None) == "Do."


def test_a_file_loses_whole_items_and_never_its_banner(digest):
    whole = generic.render_for_file(digest, limit=10_000)
    assert generic.render_for_file(digest, limit=len(whole)) == whole

    cut = generic.render_for_file(digest, limit=len(whole) - 1)

    assert cut == whole[: -digest.items[-1].chars - 1] + "\n" and DIGEST_BANNER in cut
    with pytest.raises(BudgetExceeded):
        generic.render_for_file(digest, limit=100)


def test_files_last_for_the_block_and_never_replace_the_users(digest):
    Path("CLAUDE.md").write_text("Mine")

    with pytest.raises(KeyError), generic.materialized(digest, ".") as made:
        assert [it.name for it in made.written] == ["AGENTS.md", "GEMINI.md"]
        assert generic.generated_paths(".") == made.written
        with pytest.raises(RuntimeError, match=r"AGENTS\.md"):
            generic.assert_clean(".")
        raise KeyError

    assert generic.cleanup(made.skipped) == []
    assert [(it.name, it.read_text()) for it in Path().iterdir()] == [("CLAUDE.md", "Mine")]


@pytest.mark.skipif(os.name != "posix", reason="needs links")
def test_no_file_is_written_through_a_link(digest, tmp_path):
    Path("AGENTS.md").symlink_to(tmp_path / "outside")

    assert not generic.materialize(digest, ".", vendors=["codex"]).any_written
    assert not (tmp_path / "outside").exists()


def test_an_orkestra_run_leaves_lessons_counts_and_trust(pv, adapter):
    work = {"task_id": "t", "attempt_id": "1"}
    adapter.run_started(run_id="r")
    adapter.verification(command="pytest", passed=False, excerpt=REDIS, agent="a", **work)
    passed = adapter.verification(command="make", passed=True, agent="a", worktree=None, **work)
    adapter.reviewer_finding(finding="Slow.", reviewer="reviewer", files=("a.py",), **work)
    adapter.review_verdict(reviewer="reviewer", approved=True, **work)
    ended = adapter.attempt_completed(
        outcome="success", error_kind="TIMEOUT", agent="a", kind="migration", **work
    )
    adapter.task_completed(task_id="t", outcome="success", kind="migration", agent="a")
    adapter.integration_landed(commit_sha=COMMIT, task_id="t")
    adapter.human_decision(question="Runner?", selected="pytest", rejected=("nose",))
    adapter.run_completed(run_id="r", outcome="success", task_count=1)

    assert trust(pv, passed) == "integrated"
    assert (ended.run_id, ended.branch, ended.payload["error_kind"]) == ("r", "work", "timeout")
    assert "a on migration: 1/1 succeeded." in safe_digest(adapter, query="migrations").text
    assert safe_preflight(adapter, command="pytest").matched
    assert adapter.preflight(command="nose").matches[0].memory_type == "decision"

    adapter.integration_reverted(commit_sha=COMMIT)
    assert pv.explain(passed.event_id).integration_state == "reverted"


def test_rejecting_a_branch_withdraws_its_evidence(pv, adapter):
    passed = adapter.verification(command="make", passed=True)

    adapter.branch_rejected(branch="work", reason="Wrong approach.")

    assert trust(pv, passed) == "rejected"


def test_the_safe_calls_give_none_when_memory_is_gone(pv, adapter):
    pv.close()

    assert safe_digest(adapter, query="x") is None
    assert safe_preflight(adapter, command="pytest") is None
    assert is_available()
