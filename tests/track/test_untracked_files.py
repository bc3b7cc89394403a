import pytest

from provalume import ValidationError
from tests.support import Repo, cli, succeed, trust


@pytest.fixture
def passed(repo, tracked):
    """A pass on a branch, beside a note that is never committed."""
    repo.switch("side", create=True)
    repo.write({"cart.py": "total = 2\n", "tax.py": "rate = 5\n", "notes.txt": "Ask about tax\n"})
    event = succeed(tracked, agent_profile="a")
    repo.git("add", "cart.py", "tax.py"), repo.git("commit", "-m", "Tax")
    return event


def approve(pv):
    verdict = {"reviewer": "operator", "reviewed_branch": "side"}
    return pv.record_event("review.approved", source="human", payload=verdict)


def test_a_scan_names_the_file_that_keeps_a_change_from_landing(repo, tracked, passed):
    repo.switch("main"), repo.git("merge", "--squash", "side"), repo.git("commit", "-m", "Squash")
    report = tracked.scan()

    (finding,) = report.uncertain
    assert "notes.txt" in finding.reason
    assert "tax.py" not in finding.reason
    assert not report.landed
    assert not tracked.scan().uncertain

    repo.commit()
    assert len(tracked.scan().landed) == 1


def test_running_again_without_the_stray_file_lands(repo, tracked, passed):
    repo.switch("main"), repo.git("merge", "side")
    assert "notes.txt" in cli("scan").stdout

    repo.write({"notes.txt": None})
    succeed(tracked, agent_profile="a")
    assert len(tracked.scan().landed) == 1
    assert not tracked.memories.get(passed.event_id).doubt


def test_a_scan_says_once_that_only_a_stray_file_stands_in_the_way(repo, tracked):
    repo.write({"run.log": "started\n"})
    succeed(tracked), succeed(tracked, "make")

    (note,) = tracked.scan().notes
    assert "run.log" in note
    assert tracked.scan().notes == ()


def test_work_that_has_not_arrived_is_not_blamed_on_a_stray_file(repo, tracked, passed):
    repo.switch("main"), repo.write({"cart.py": "total = 2\n", "tax.py": "rate = 6\n"})
    repo.git("add", "cart.py", "tax.py"), repo.git("commit", "-m", "Other tax")
    report = tracked.scan()

    assert "notes.txt" not in str(report.as_dict())
    assert not report.landed


def test_a_review_that_covers_nothing_names_the_file_in_the_way(tracked, passed):
    with pytest.raises(ValidationError, match=r"Nothing was reviewed.*notes\.txt"):
        approve(tracked)

    assert trust(tracked, passed) == "verified"


def test_a_review_that_covers_only_some_names_the_file_that_kept_out_the_rest(
    repo, tracked, passed
):
    repo.write({"notes.txt": None})
    succeed(tracked, "make", agent_profile="a")

    done = cli("review", "--branch", "side", "--approve")

    assert done.returncode == 0 and "make" in done.stdout
    assert "not reviewed" in done.stderr and "notes.txt" in done.stderr
    succeed(tracked, agent_profile="a")
    assert "strays" not in approve(tracked).payload


def link(repo, name, target):
    (repo.path / name).symlink_to(target)


def read_only(repo, name):
    (repo.path / name).touch(0o444)


LEFT_BESIDE = {
    "worktree": (True, lambda repo: repo.git("worktree", "add", "--detach", ".claude/trees/a")),
    "mount points": (True, lambda repo: repo.write({".bashrc": "", "docs/.codex": ""})),
    "read-only mount points": (True, lambda repo: [read_only(repo, it) for it in ("HEAD", ".env")]),
    "link out": (True, lambda repo: link(repo, "result", repo.path.parent)),
    "dangling link out": (True, lambda repo: link(repo, "last.log", "../nowhere")),
    "another repository": (False, lambda repo: Repo.create(repo.path / "dep", {"a": ""})),
    "settings": (False, lambda repo: repo.write({".bashrc": "export A=1\n"})),
    "empty files": (False, lambda repo: repo.write({".env": ""})),
    "empty module": (False, lambda repo: read_only(repo, "__init__.py")),
    "link that a file names": (False, lambda repo: link(repo, "total", repo.path.parent)),
    "link found by its name": (False, lambda repo: link(repo, "conftest.py", "../conftest.py")),
    "link inside": (False, lambda repo: link(repo, "result", "docs")),
}


@pytest.mark.parametrize("thing", LEFT_BESIDE)
def test_only_what_cannot_be_why_the_tests_passed_is_left_out(repo, tracked, thing):
    lands, leave = LEFT_BESIDE[thing]
    repo.switch("side", create=True), repo.commit({"cart.py": "total = 2\n"})
    leave(repo), succeed(tracked)
    repo.switch("main"), repo.git("merge", "--no-ff", "side")

    assert bool(tracked.scan().landed) is lands
