import shutil

import pytest

from provalume import Provalume, StoreError
from tests.support import Repo, fail


def database(root=None):
    with Provalume.open(root=root) as pv:
        return pv.status()["database"]


def test_every_subdirectory_and_linked_worktree_finds_the_one_store(repo, tmp_path):
    repo.git("worktree", "add", "--quiet", "-b", "side", tmp_path / "side")
    places = [tmp_path / "side" / "docs", repo.path / "docs", repo.path, repo.path / ".provalume"]

    assert {database(place) for place in places} == {str(repo.path / ".provalume/provalume.db")}


def test_a_record_outlives_its_worktree_with_its_branch(repo, tracked, tmp_path):
    repo.git("worktree", "add", "--quiet", "-b", "side", tmp_path / "side")
    with Provalume.open(root=tmp_path / "side") as pv:
        fail(pv)
    repo.git("worktree", "remove", tmp_path / "side")

    assert tracked.recall("pytest")[0].scope.branch == "side"


def test_the_store_is_unseen_by_git_and_survives_a_clean(repo, tracked):
    fail(tracked)
    repo.git("add", "--all")
    repo.git("clean", "-fdx")

    assert repo.git("status", "--porcelain") == ""
    assert repo.open().preflight(command="pytest").matched


def test_where_git_cannot_be_told_the_store_stays_a_plain_self_ignoring_folder(repo):
    shutil.rmtree(repo.path / ".git/info")
    (repo.path / ".git/info").write_text("")
    fail(repo.open())
    repo.git("add", "--all")

    assert not (repo.path / ".provalume/.git").exists()
    assert repo.git("status", "--porcelain") == ""


def test_a_bare_repositorys_worktrees_share_a_store_in_its_git_directory(repo, tmp_path):
    repo.git("clone", "--quiet", "--bare", ".", tmp_path / "bare.git")
    Repo(tmp_path / "bare.git").git("worktree", "add", "--quiet", tmp_path / "work", "main")

    assert database(tmp_path / "work") == str(tmp_path / "bare.git/.provalume/provalume.db")


def test_a_submodule_is_a_project_of_its_own(repo, tmp_path):
    Repo.create(tmp_path / "library", {"a": "a"})
    repo.git(
        "-c",
        "protocol.file.allow=always",
        "submodule",
        "add",
        "--quiet",
        tmp_path / "library",
        "lib",
    )

    assert database(repo.path / "lib") == str(repo.path / "lib/.provalume/provalume.db")


def test_outside_git_a_subdirectory_finds_the_nearest_store(tmp_path, monkeypatch):
    top = database(tmp_path)
    (tmp_path / "sub").mkdir()
    monkeypatch.chdir(tmp_path / "sub")

    assert database() == top


def test_a_store_that_came_with_a_clone_is_refused_unchanged(repo, tmp_path):
    with repo.open() as pv:
        pv.record_decision(selected="anything")
    shutil.rmtree(repo.path / ".provalume/.git")
    repo.git("add", "--force", ".provalume/provalume.db")
    repo.commit()
    repo.git("clone", "--quiet", ".", tmp_path / "clone")

    with pytest.raises(StoreError, match="tracked by git"):
        database(tmp_path / "clone")
    assert Repo(tmp_path / "clone").git("status", "--porcelain", "--ignored") == ""


def test_spaces_and_other_scripts_in_a_path_hide_nothing(tmp_path):
    repo = Repo.create(tmp_path / "My Projects" / "тест (1)", {"a": "a"})
    repo.switch("исправление", create=True)

    assert fail(repo.open()).branch == "исправление"
