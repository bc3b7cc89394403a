import os

import pytest

from provalume.git.process import Git, Unanswered
from provalume.git.refs import find_trunk
from provalume.git.trees import snapshot
from tests.support import Repo, fail, stored_bytes


def test_evidence_names_its_commit_its_merge_base_and_its_uncommitted_blobs(repo, tracked):
    base = repo.head
    repo.switch("side", create=True)
    tip = repo.commit({"tax.py": "rate = 2\n"})
    odd = '-odd "name" é.py'
    repo.write({"cart.py": "hidden content\n", odd: "x\n", "docs/guide.md": None})
    repo.write({"__pycache__/cart.pyc": "litter"})
    event = fail(tracked)

    assert (event.branch, event.commit_sha, event.base_commit) == ("side", tip, base)
    assert dict(event.context["changes"]) == {
        "cart.py": repo.git("hash-object", "cart.py"),
        odd: repo.git("hash-object", "--", odd),
        "docs/guide.md": "-",
    }
    assert b"hidden content" not in stored_bytes(repo.path / ".provalume")


def test_recording_changes_nothing_in_the_repository(repo, tracked):
    repo.write({"cart.py": "total = 2\n", "new.py": ""})
    before = stored_bytes(repo.path / ".git")
    fail(tracked)

    assert stored_bytes(repo.path / ".git") == before


def test_no_commit_and_a_detached_head_leave_those_fields_unknown(repo, tracked, tmp_path):
    repo.git("switch", "--quiet", "--detach")
    unborn = fail(Repo.create(tmp_path / "new").open())

    assert (fail(tracked).branch, fail(tracked).commit_sha) == (None, repo.head)
    assert (unborn.branch, unborn.commit_sha) == ("main", None)


def test_this_worktree_is_not_attached_to_another_branchs_evidence(repo, tracked):
    repo.write({"cart.py": "total = 2\n"})
    event = fail(tracked, branch="elsewhere")

    assert event.commit_sha is None
    assert "changes" not in event.context


@pytest.mark.parametrize("script", [None, "#!/bin/sh\nexec /bin/sleep 600\n"])
def test_a_missing_or_hung_git_gives_unknown(repo, tmp_path, monkeypatch, script):
    if script:
        (tmp_path / "git").write_text(script)
        (tmp_path / "git").chmod(0o755)
    monkeypatch.setenv("PATH", os.fspath(tmp_path))

    assert isinstance(Git(repo.path, seconds=0.2).text("status"), Unanswered)


def test_a_git_hooks_variables_do_not_redirect_us(repo, tracked, tmp_path, monkeypatch):
    head, other = repo.head, Repo.create(tmp_path / "other", {"a": "b"})
    monkeypatch.setenv("GIT_DIR", str(other.path / ".git"))

    assert fail(tracked).commit_sha == head


def test_the_integration_branch_is_the_remotes_default_unless_one_is_chosen(repo, tmp_path):
    repo.switch("develop", create=True)
    repo.git("clone", "--quiet", ".", tmp_path / "clone")
    git = Git(tmp_path / "clone")

    assert find_trunk(git).name == "develop"
    assert find_trunk(git, "main").name == "main"
    assert find_trunk(git, "absent") is None


def test_our_own_entry_in_a_clients_settings_is_no_part_of_a_change(repo):
    repo.commit({".mcp.json": "{}"})
    repo.write({".mcp.json": '{"provalume": {}}', ".gemini/settings.json": "{}"})

    assert list(snapshot(Git(repo.path)).changes) == [".gemini/settings.json"]
