import pytest

from tests.support import REDIS, WRONG_TOTAL, YAML, fail, succeed


def ran(pv, run, output=None, command="pytest"):
    pv.observe(command=command, exit_code=int(bool(output)), output=output or "", run_id=run)


def likely(pv, run="new", command="pytest"):
    return pv.preflight(command=command, run_id=run, record=False).likely_to_fail


@pytest.mark.parametrize(
    ("history", "expected"),
    [
        ([REDIS], False),
        ([REDIS, REDIS], True),
        ([REDIS, YAML], False),
        ([None, None, REDIS, REDIS], False),
        ([None, REDIS, REDIS, REDIS], True),
        ([REDIS, REDIS, REDIS, REDIS, None], False),
    ],
)
def test_it_takes_agreement_across_runs_and_no_later_pass(pv, history, expected):
    for run, output in enumerate(history):
        ran(pv, str(run), output)

    assert likely(pv) is expected


def test_many_failures_in_one_run_are_not_agreement(pv):
    for _ in range(4):
        ran(pv, "one", REDIS)

    assert not likely(pv)


@pytest.mark.parametrize("run", ["r", None])
def test_an_edit_and_test_loop_is_silent(pv, run):
    for output in (WRONG_TOTAL, WRONG_TOTAL, WRONG_TOTAL, YAML, WRONG_TOTAL, None, WRONG_TOTAL):
        pv.observe_edit(path="cart.py", run_id=run)
        assert not likely(pv, run)
        ran(pv, run, output)


def test_a_retry_with_nothing_changed_is_not_silent(pv):
    ran(pv, "r", WRONG_TOTAL), ran(pv, "r", command="cat cart.py")

    assert likely(pv, "r")
    assert not likely(pv, "r", "sed -i s/1/2/ cart.py && pytest")
    ran(pv, "r", command="python -c 'import fix'")
    assert not likely(pv, "r")


def test_an_edit_that_only_git_saw_is_an_edit(repo, tracked):
    fail(tracked), fail(tracked)
    assert likely(tracked, None)

    repo.write({"cart.py": "total = 2\n"})
    assert not likely(tracked, None)


@pytest.mark.parametrize(("error", "after_edit"), [(REDIS, True), (WRONG_TOTAL, False)])
def test_an_edit_may_cure_the_code_but_not_the_machine(pv, error, after_edit):
    ran(pv, "1", error), ran(pv, "2", error), pv.observe_edit(run_id="new")

    assert likely(pv) is after_edit


def test_a_fix_already_applied_silences_it_and_a_step_that_never_helped_does_not(pv):
    for run in "12":
        ran(pv, run, command="pip install -e ."), ran(pv, run, REDIS)
    ran(pv, "new", command="pip install -e .")

    assert likely(pv)
    assert not likely(pv, command="pip install redis && pytest")
    assert not likely(pv, command="uv run pytest")
    ran(pv, "new", command="pip install redis")
    assert not likely(pv)


def test_a_trap_that_returns_on_each_fresh_machine_outlasts_its_passes(pv):
    verdicts = []
    for run in "1234":
        verdicts.append(likely(pv, run))
        ran(pv, run, REDIS), ran(pv, run, command="pip install redis"), ran(pv, run)

    assert verdicts == [False, False, False, True]


def test_an_error_spreads_to_other_targets_only_once_two_have_shown_it(pv):
    ran(pv, "1", REDIS, "pytest tests/a.py"), ran(pv, "2", REDIS, "pytest tests/a.py")
    assert not likely(pv, command="pytest tests/c.py")

    ran(pv, "3", REDIS, "pytest tests/b.py")
    warning = pv.preflight(command="pytest tests/c.py", run_id="new")
    assert (warning.likely_to_fail, warning.matches[0].confidence) == (True, 0.7)


def test_a_false_alarm_silences_it_until_it_fails_again(pv):
    ran(pv, "1", REDIS), ran(pv, "2", REDIS)
    shown = pv.preflight(command="pytest").warning_event_id
    pv.record_warning_outcome(warning_event_id=shown, heeded=False, false_positive=True)
    assert not likely(pv)

    ran(pv, "3", REDIS)
    assert likely(pv)


def test_a_withdrawn_failure_and_an_agents_word_forecast_nothing(pv):
    fail(pv, "make", source="agent"), fail(pv, "make", source="agent")
    fail(pv), pv.invalidate(fail(pv).event_id)

    assert not likely(pv, command="make")
    assert not likely(pv)
    succeed(pv, "make"), fail(pv)
    assert not likely(pv)


def test_a_tool_that_cannot_start_is_warned_of_however_it_is_called(pv):
    missing = "/usr/bin/python: No module named pytest"
    ran(pv, "1", missing, "python -m pytest -p no:warnings")
    ran(pv, "2", missing, "python -m pytest -p no:warnings -k tax")

    assert likely(pv, command="python -m pytest tests/c.py")
    assert not likely(pv, command="uv run pytest tests/c.py")
    assert not likely(pv, command="pip install pytest && python -m pytest tests/c.py")


def test_a_refused_flag_says_nothing_against_a_call_without_it(pv):
    refused = "pytest: error: unrecognized arguments: --timeout=9"
    ran(pv, "1", refused, "pytest --timeout=9 tests/a.py")
    ran(pv, "2", refused, "pytest --timeout=9 tests/b.py -k tax")

    assert not likely(pv, command="pytest tests/c.py")


def test_a_call_that_takes_the_known_way_out_is_not_warned_of(pv):
    refused = "error: externally-managed-environment"
    for run, package in enumerate(["-e .", "tox"]):
        ran(pv, f"{run}", refused, f"pip install {package}")
        ran(pv, f"{run}", None, f"pip install --break-system-packages {package}")

    assert likely(pv, command="pip install -U roman")
    assert not likely(pv, command="pip install -U roman --break-system-packages")


def test_a_started_service_may_cure_an_error_as_an_install_may(pv):
    refused = "ConnectionRefusedError: [Errno 111] Connection refused"
    ran(pv, "1", refused), ran(pv, "2", refused)
    assert likely(pv)

    ran(pv, "new", command="docker compose up -d db")
    assert not likely(pv)


def test_a_test_that_outlasts_several_runs_edits_is_foreseen_after_one_more(pv):
    for run in ("1", "2", "3"):
        pv.observe_edit(path=f"{run}.py", run_id=run)
        assert not likely(pv, run)
        ran(pv, run, WRONG_TOTAL)
    pv.observe_edit(path="new.py", run_id="new")

    assert likely(pv)


def test_a_retry_under_another_filter_is_a_second_look_and_gets_no_warning(pv):
    talk = pv.conversation("run")
    talk.after("pytest | tail -3", exit_code=0, output=f"{WRONG_TOTAL}\n1 failed in 0.1s")

    assert not talk.before("pytest | tail -80")
    assert "nothing has changed" in talk.before("pytest | tail -3").text
