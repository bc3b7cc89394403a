"""Which of the things that came between a failure and its pass is named as the fix."""

import pytest

from provalume.model.contents.gotchas import GotchaContent
from tests.support import REDIS, TOKEN, WRONG_TOTAL, fail, match, stored_bytes, succeed

NO_STUB = "ModuleNotFoundError: No module named 'shop.cart_pb2'"
REFUSED = "ConnectionRefusedError: [Errno 111] Connection refused"
NO_URL = "KeyError: 'DATABASE_URL'"
NO_TIMEOUT = "(eval):1: command not found: timeout"
UNKNOWN = "the same command passed later; what changed is unknown"


def ran(pv, command, status=0, output="", run="r"):
    return pv.observe(command=command, exit_code=status, output=output, run_id=run)


def worked(pv, command="pytest"):
    return match(pv, command).what_later_worked


def may_be_told(pv):
    (gotcha,) = pv.memory_records(memory_types=["gotcha"])
    return GotchaContent.of(gotcha).is_tied_to(GotchaContent.of(gotcha).fixes[0])


@pytest.mark.parametrize(
    ("error", "line", "named"),
    [
        (NO_STUB, "make proto", "make proto"),
        (NO_STUB, "make proto 2>&1 | tail -3", "make proto"),
        (REFUSED, "docker compose up -d db", "docker compose up -d db"),
        (REFUSED, "./bin/api &", "./bin/api"),
        ("OperationalError: no such table: orders", "alembic upgrade head", "alembic upgrade head"),
        (NO_URL, "cp .env.example .env", "cp .env.example .env"),
        (NO_URL, "export DATABASE_URL=sqlite://", "export DATABASE_URL=sqlite://"),
        (REDIS, "source .venv/bin/activate", "source .venv/bin/activate"),
        ("error: the index is damaged. Run `make mend`.", "make mend", "make mend"),
    ],
)
def test_the_step_that_is_tied_to_the_error_gets_the_credit(repo, tracked, error, line, named):
    ran(tracked, "pytest", 1, error)
    repo.write({"README.md": "hello\n"})
    for command in ("make docs", line, "ruff check .", "git status", "pytest"):
        ran(tracked, command)

    assert worked(tracked) == f"the same command passed after `{named}`"
    assert may_be_told(tracked)


def test_a_step_earlier_in_the_passes_own_line_counts(pv):
    fail(pv, excerpt=NO_URL)
    succeed(pv, "cp .env.example .env && pytest && make docs")

    assert worked(pv) == "the same command passed after `cp .env.example .env`"


def test_a_step_that_the_failures_own_line_had_run_is_no_fix(pv):
    ran(pv, "pip install -e . && pytest", 1, f"E   {REDIS}\n1 error in 0.1s")
    pv.observe_edit(path="pyproject.toml", run_id="r")
    ran(pv, "pip install -e . && pytest")

    assert worked(pv) == "the same command passed after changes to pyproject.toml"


@pytest.mark.parametrize(
    ("line", "status"),
    [
        ("make proto", 2),
        ("python /tmp/generate.py", 0),
        ("python repro.py", 0),
        ("python - <<EOF\nimport generate\nEOF", 0),
        ("kill 4242", 0),
        ("cd ../other && pip install -e .", 0),
    ],
)
def test_after_any_other_step_it_is_unknown_what_changed(repo, tracked, line, status):
    ran(tracked, "cd api && pytest", 1, NO_STUB)
    ran(tracked, f"cd api && {line}", status)
    ran(tracked, "cd api && pytest")

    assert worked(tracked, "cd api && pytest") == UNKNOWN


def test_checks_and_look_ups_between_leave_a_failure_flaky(tracked):
    ran(tracked, "pytest", 1, WRONG_TOTAL)
    for command in ("cat cart.py", "mypy .", "pytest"):
        ran(tracked, command)

    assert "it is flaky" in worked(tracked)


@pytest.mark.parametrize("setting", ["run_id", "attempt_id"])
def test_a_pass_in_another_setting_does_not_show_flakiness(tracked, setting):
    fail(tracked, **{setting: "one"}), succeed(tracked, **{setting: "two"})

    assert worked(tracked) == UNKNOWN


def test_a_routine_build_gets_no_credit_for_an_edit(pv):
    ran(pv, "pytest", 1, WRONG_TOTAL)
    pv.observe_edit(path="cart.py", run_id="r")
    ran(pv, "make"), ran(pv, "pytest")

    assert worked(pv) == "the same command passed after changes to cart.py"


def test_files_that_a_tied_step_outranks_are_counted(pv):
    ran(pv, "pytest", 1, REDIS)
    pv.observe_edit(path="views.py", run_id="r")
    ran(pv, "pip install rich"), ran(pv, "pip install redis"), ran(pv, "pytest")

    assert worked(pv) == "the same command passed after `pip install redis` (1 file changed too)"


def test_a_new_environment_is_a_way_around_and_names_its_steps(pv):
    ran(pv, "python -m pytest", 2, "E   ImportError: cannot import name 'Markup' from 'flask'")
    ran(pv, "python -m venv .venv && .venv/bin/pip install -e . | tail; .venv/bin/python -m pytest")

    found = match(pv, "python -m pytest")
    assert found.what_later_worked.endswith(
        "after `python -m venv .venv` and `.venv/bin/pip install -e .`"
    )
    assert not found.resolved


def test_an_exported_secret_is_not_stored_and_an_export_is_not_shared(repo, tracked):
    ran(tracked, "pytest", 1, "KeyError: 'API_TOKEN'")
    exports = [it for _ in range(2) for it in ran(tracked, f"export API_TOKEN={TOKEN}")]
    ran(tracked, "pytest")

    assert "export API_TOKEN=" in worked(tracked)
    assert [it.private for it in exports] == [True, True]
    assert TOKEN.encode() not in stored_bytes(repo.path)


@pytest.mark.parametrize("error", [NO_TIMEOUT, "bash: line 1: timeout: command not found"])
def test_a_missing_wrapper_is_left_out_and_stays_missing(tracked, error):
    ran(tracked, "timeout 60 pytest", 127, error)
    ran(tracked, "pytest"), ran(tracked, "pytest")

    found = match(tracked, "timeout 9 pytest")
    assert (found.resolved, found.what_later_worked) == (False, "`pytest` passed (without timeout)")
    assert not tracked.preflight(command="pytest").matched

    ran(tracked, "brew install coreutils"), ran(tracked, "timeout 60 pytest")
    assert match(tracked, "timeout 9 pytest").resolved


def test_a_wrapper_that_is_missing_inside_a_task_was_not_left_out(pv):
    ran(pv, "make test", 2, "/bin/sh: timeout: command not found")
    assert not match(pv, "make test").resolved

    ran(pv, "brew install coreutils"), ran(pv, "make test")
    assert worked(pv, "make test") == "the same command passed after `brew install coreutils`"


def test_a_formatter_is_the_fix_for_what_a_check_of_the_format_found(pv):
    ran(pv, "ruff format --check", 1, "Would reformat: cart.py\n1 file would be reformatted")
    ran(pv, "make fmt"), ran(pv, "ruff format --check")

    assert worked(pv, "ruff format --check") == "the same command passed after `make fmt`"


@pytest.mark.parametrize(
    ("error", "files", "tied"),
    [
        (WRONG_TOTAL, ["a.py", "b.py", "c.py", "shop/cart.py"], True),
        (WRONG_TOTAL, ["prices.py", "README.md"], True),
        (WRONG_TOTAL, ["a.py", "b.py", "c.py", "d.py"], False),
        (WRONG_TOTAL, ["README.md"], False),
        (WRONG_TOTAL, [], False),
        (REFUSED, ["cart.py"], False),
        ("Could not locate executable `lerna`", ["cart.py"], False),
        (REDIS, ["requirements.txt"], True),
    ],
)
def test_changes_are_told_unasked_only_if_they_bear_on_the_error(pv, error, files, tied):
    fail(pv, excerpt=error), pv.observe_edit(path=files), succeed(pv)

    assert may_be_told(pv) is tied


def test_the_line_to_look_at_names_the_commit_that_changed_the_likeliest_file(repo, tracked):
    fail(tracked)
    mended = repo.commit({"my shop/cart.py": "total = 2\n", "api.py": ""})
    repo.commit({"README.md": "hello\n"})
    succeed(tracked)

    assert worked(tracked).endswith(f"see `git show {mended[:12]} -- 'my shop/cart.py' api.py`")


def test_a_fix_that_is_committed_after_its_pass_says_where_to_look(repo, tracked):
    fail(tracked)
    repo.write({"cart.py": "total = 2\n"})
    succeed(tracked)
    assert "git show" not in worked(tracked)

    mended = repo.commit()
    repo.commit({"cart.py": "total = 2\ntax = 1\n"})
    assert worked(tracked).endswith(f"see `git show {mended[:12]} -- cart.py`")
