import pytest

from tests.support import fail, match, succeed

BODY = "".join(f"line {number}\n" for number in range(10))


def label(pv):
    return pv.recall("test_total", memory_types=["gotcha"])[0].trust_label


@pytest.fixture(autouse=True)
def failed(repo, tracked):
    repo.commit({"cart.py": f"total = 1\n{BODY}"})
    fail(tracked)


@pytest.mark.parametrize("scanned", [True, False])
@pytest.mark.parametrize("route", ["on main", "uncommitted", "by a squash"])
@pytest.mark.parametrize("later", [{}, {"other.py": ""}, {"cart.py": f"total = 1\n{BODY}more\n"}])
def test_a_reverted_fix_says_so_until_it_is_back(repo, tracked, route, later, scanned):
    if route == "by a squash":
        repo.switch("side", create=True)
    (repo.write if route == "uncommitted" else repo.commit)({"cart.py": f"total = 2\n{BODY}"})
    succeed(tracked)
    if route == "by a squash":
        repo.switch("main"), repo.git("merge", "--squash", "side")
    if route != "on main":
        repo.commit(message="Land")
    repo.git("revert", "--no-edit", "HEAD")
    revert = repo.head
    repo.commit(later)
    scanned and tracked.scan()

    found = match(tracked)
    unseen = route == "by a squash" and not scanned
    assert ("not seen here" if unseen else "since reverted") in found.what_later_worked
    assert not found.resolved
    if route == "on main" or scanned:
        assert "fix undone" in label(tracked)

    repo.git("revert", "--no-edit", revert), tracked.scan()
    assert match(tracked).resolved
    assert "reverted" not in match(tracked).what_later_worked
    assert "fix undone" not in label(tracked)


@pytest.mark.parametrize("later", [f"total = 3\n{BODY}", f"total = 2\n{BODY}more\n"])
def test_later_work_on_a_fixed_file_is_no_revert(repo, tracked, later):
    repo.commit({"cart.py": f"total = 2\n{BODY}"}), succeed(tracked)
    repo.commit({"cart.py": later})

    assert match(tracked).resolved
    assert "reverted" not in match(tracked).what_later_worked


def test_a_fix_of_which_one_file_was_taken_back_names_that_file(repo, tracked):
    repo.commit({"other.py": ""}), repo.commit({"cart.py": f"total = 2\n{BODY}"}), succeed(tracked)
    repo.git("revert", "--no-edit", "HEAD")

    assert match(tracked).what_later_worked.endswith("(since reverted in part: cart.py)")
