import pytest

from provalume import ValidationError
from tests.support import cli, succeed, trust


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
