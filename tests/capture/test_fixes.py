import pytest

from tests.support import REDIS, WRONG_TOTAL, YAML, fail, match, succeed

PARALLEL = "pytest -n auto tests/integration"


def test_a_pass_after_a_commit_names_the_commit_and_the_files(repo, tracked):
    fail(tracked)
    commit = repo.commit({"cart.py": "total = 2\n"})
    succeed(tracked)

    found = match(tracked)
    assert found.what_later_worked == (
        f"the same command passed after commit {commit[:12]} (changed: cart.py);"
        f" see `git show {commit[:12]} -- cart.py`"
    )
    assert (found.resolved, found.resolution_commit_sha) == (True, commit)


def test_a_pass_after_an_uncommitted_edit_names_only_the_files_that_differ(repo, tracked):
    repo.write({"notes.txt": "already here"})
    fail(tracked)
    repo.write({"cart.py": "total = 2\n"})
    succeed(tracked)

    assert match(tracked).what_later_worked == "the same command passed after changes to cart.py"


@pytest.mark.parametrize("commit", [False, True])
def test_a_pass_on_the_same_tree_is_flaky_and_says_so(repo, tracked, commit):
    repo.write({"cart.py": "total = 2\n"})
    fail(tracked)
    if commit:
        repo.commit()
    succeed(tracked)

    assert match(tracked).what_later_worked.startswith(
        "the same command passed with nothing changed: it is flaky"
    )


def test_without_trees_it_is_unknown_what_changed(pv):
    fail(pv, "make"), succeed(pv, "make")
    for status in (1, 0):
        pv.observe(command="pytest", exit_code=status, output=WRONG_TOTAL, run_id="r")

    for command in ("make", "pytest"):
        said = match(pv, command).what_later_worked
        assert said == "the same command passed later; what changed is unknown"


def test_an_observed_edit_is_named(pv):
    fail(pv), pv.observe_edit(path="src/cart.py"), succeed(pv)

    assert match(pv).what_later_worked == "the same command passed after changes to src/cart.py"


def test_an_install_that_came_between_is_named(pv):
    succeed(pv, "pip install earlier")
    fail(pv, excerpt=REDIS)
    fail(pv, "pip install reddis", "ERROR: No matching distribution found for reddis")
    pv.observe(command="pip install redis && pytest", exit_code=0)

    assert match(pv).what_later_worked == "the same command passed after `pip install redis`"


def test_a_variant_shows_its_difference_and_leaves_the_failure_standing(pv):
    fail(pv, PARALLEL, "deadlock in db fixture teardown")
    succeed(pv, "pytest -p no:xdist tests/integration")
    succeed(pv, "pytest -n 1 tests/integration")

    found = match(pv, PARALLEL)
    assert found.what_later_worked == (
        "`pytest -p no:xdist tests/integration` passed (with -p no:xdist, without -n auto)"
    )
    assert not found.resolved
    assert not pv.preflight(command="pytest -p no:xdist tests/integration").matched


def test_another_runner_is_a_fix_for_a_fault_of_the_machine(pv):
    (
        fail(pv, excerpt="bash: pytest: command not found"),
        pv.observe_edit(),
        succeed(pv, "uv run pytest"),
    )

    assert match(pv).what_later_worked.startswith("`uv run pytest` passed (through uv run)")


def test_a_wider_pass_resolves_a_narrower_failure(pv):
    (
        fail(pv, "pytest tests/test_cart.py::test_total"),
        pv.observe_edit(),
        succeed(pv, "pytest tests"),
    )

    found = match(pv, "pytest tests/test_cart.py::test_total")
    assert (found.resolved, found.what_later_worked) == (
        True,
        "`pytest tests` passed after an edit",
    )


@pytest.mark.parametrize(
    "other",
    [
        "ruff check .",
        "pytest -n auto tests/unit",
        "pytest -n auto tests/integration/test_db.py",
        "pytest -n auto tests/integration -k cart",
        "pytest -n auto tests/integration --collect-only",
        "cd web && pytest -n auto tests/integration",
    ],
)
def test_an_unrelated_or_narrower_pass_is_no_fix(pv, other):
    fail(pv, PARALLEL, task_id="t", purpose="tests")
    succeed(pv, other, task_id="t", purpose="tests")

    assert match(pv, PARALLEL).what_later_worked == ""


def test_a_failure_that_returns_reopens_and_keeps_its_old_fix(pv):
    fail(pv), pv.observe_edit(), succeed(pv), fail(pv)

    found = match(pv)
    assert (found.resolved, found.occurrences) == (False, 2)
    assert (
        found.what_later_worked
        == "the same command passed after an edit; it has failed again since"
    )


def test_one_pass_closes_every_error_that_the_command_has_shown(pv):
    for index in range(40):
        fail(pv, excerpt=YAML.replace("yaml", f"part{index}"))
    succeed(pv)

    gotchas = pv.memory_records(memory_types=["gotcha"])
    assert [it.content["open"] for it in gotchas] == [False] * 40


def test_a_caller_may_declare_the_fix(pv):
    fail(pv, "make")
    succeed(pv, "ninja", resolves_signature=match(pv, "make").failure_signature)

    assert match(pv, "make").what_later_worked == "`ninja` passed (reported as the fix)"


def test_a_fix_on_another_branch_says_where_it_is(repo, tracked):
    fail(tracked)
    repo.switch("side", create=True)
    commit = repo.commit({"cart.py": "total = 2\n"})
    succeed(tracked)
    repo.switch("main")
    assert f"(on branch side at {commit[:12]}, not seen here)" in match(tracked).what_later_worked

    repo.git("merge", "--quiet", "side")
    assert "not seen here" not in match(tracked).what_later_worked


def test_a_fix_that_was_rejected_or_never_came_leaves_the_failure_standing(repo, tracked):
    fail(tracked)
    repo.switch("side", create=True)
    repo.commit({"cart.py": "total = 2\n"})
    succeed(tracked)
    assert match(tracked).resolved
    tracked.record_event("branch.rejected", source="human", payload={"branch": "side"})
    assert "withdrawn" in match(tracked).what_later_worked
    repo.switch("main")
    assert not match(tracked).resolved

    repo.commit({"tax.py": ""})
    succeed(tracked)
    assert match(tracked).resolved
    assert "(changed: tax.py)" in match(tracked).what_later_worked


def test_a_pass_on_an_older_commit_is_no_fix(repo, tracked):
    repo.commit({"cart.py": "total = 2\n"})
    fail(tracked)
    repo.git("switch", "--quiet", "--detach", "HEAD~1")
    succeed(tracked)

    assert match(tracked).what_later_worked == ""


def test_a_failure_stands_again_when_its_own_tree_comes_back(repo, tracked):
    repo.write({"cart.py": "total = 2\n"})
    fail(tracked)
    repo.git("stash")
    succeed(tracked)
    assert match(tracked).resolved

    repo.git("stash", "pop")
    assert not match(tracked).resolved


def test_a_landing_may_be_declared_the_fix(pv):
    fail(pv)
    pv.record_integration(commit_sha="5" * 40, resolves_signature=match(pv).failure_signature)

    assert match(pv).what_later_worked == "work landed as commit 555555555555 (reported as the fix)"
    assert pv.rebuild().differences == ()


def test_a_pass_that_is_reported_with_a_failing_status_proves_nothing(pv):
    fail(pv), succeed(pv, exit_code=1)

    assert not match(pv).resolved


def test_an_imported_pass_never_says_that_nothing_changed(pv):
    told = {"command": "pytest", "run_id": "r", "source": "import"}
    pv.observe(exit_code=1, output="E   KeyError: 'tax'", **told)
    (passed,) = pv.observe(exit_code=0, **told)

    assert passed.payload["fixes"][0]["kind"] == "unknown"
