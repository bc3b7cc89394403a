import pytest

from tests.briefing.runs import EDIT, NO_PYTEST, NO_REDIS, play, play_each, texts, told
from tests.support import ORDER, WRONG_TOTAL, receive, records, scratch

REFUSED = "E   ConnectionRefusedError: [Errno 111] Connection refused"


def way_out(pv):
    warning = pv.preflight(command="pytest -k tax", error_text=REFUSED, record=False)
    return warning.matches[0].what_later_worked.splitlines()[0]


def test_one_error_is_one_trap_whatever_command_met_it(pv):
    for run, line in enumerate(["pytest", "python -m pytest", "python3 -m pytest -q"]):
        tests = f"tests/test_{run}.py"
        play(pv, f"{run}", (f"{line} {tests}", NO_PYTEST), "python poke.py", f"bin/test {tests}")

    (trap,) = told(pv, "Trap")

    assert trap.runs == 3
    assert trap.text.endswith("What later worked: `bin/test <target>` passed.")


def test_runs_are_counted_and_not_repeats(pv):
    play(pv, "only", *[("pytest", NO_PYTEST)] * 5)
    assert told(pv, "Trap") == []

    play(pv, "next", ("pytest", NO_PYTEST))
    assert [it.runs for it in told(pv, "Trap")] == [2]


def test_one_run_is_enough_when_it_found_the_way_out(pv):
    play(pv, "only", ("pytest", REFUSED), "ls", "docker compose up -d db", "pytest")

    assert len(told(pv, "Trap")) == 1
    assert way_out(pv) == "the same command passed after `docker compose up -d db`"


@pytest.mark.parametrize("error", [WRONG_TOTAL, "E   KeyError: 'coupon'", NO_REDIS])
def test_a_test_that_fails_while_someone_works_on_it_is_no_trap(pv, error):
    play_each(pv, 4, ("pytest", error), EDIT, "pytest")

    assert told(pv, "Trap") == []


def test_a_test_that_no_run_gets_past_is_a_trap_until_it_passes(pv):
    play_each(pv, 3, ("pytest", WRONG_TOTAL), "pytest tests/test_tax.py")
    assert "test_total" in texts(pv, "Trap")[0]

    play(pv, "mender", EDIT, "pytest")
    assert told(pv, "Trap") == []


def test_a_trap_retires_when_runs_do_the_same_and_do_not_meet_it(pv):
    play_each(pv, 4, ("pytest tests/test_a.py", NO_PYTEST), "bin/test")
    play_each(pv, 5, "bin/test", name="heeding")
    play_each(pv, 2, "pytest tests/test_b.py", name="spared")
    assert len(told(pv, "Trap")) == 1

    play(pv, "third", "pytest tests/test_c.py")
    assert told(pv, "Trap") == []


def test_runs_that_take_the_way_out_first_do_not_retire_the_trap(pv):
    play_each(pv, 2, ("pytest", REFUSED), "docker compose up -d db", "pytest")
    play_each(pv, 5, "docker compose up -d db", "pytest", name="briefed")

    assert len(told(pv, "Trap")) == 1


def test_the_way_out_is_what_most_runs_did_and_then_the_shortest(pv):
    play(pv, "long", ("pytest", REFUSED), "make db-up", "docker compose up -d", "pytest")
    play(pv, "short", ("pytest", REFUSED), "make services", "pytest")
    assert way_out(pv).endswith("after `make services`")

    play_each(pv, 2, ("pytest", REFUSED), "docker compose up -d", "pytest", name="earlier")
    play(pv, "latest", ("pytest", REFUSED), "sudo service postgresql start", "pytest")
    assert way_out(pv).endswith("after `docker compose up -d`")


def test_a_dead_end_is_no_part_of_the_way_out(pv):
    failure = ("pytest", REFUSED)
    play(pv, "run", failure, "make services", failure, "docker compose up -d", "pytest")

    assert "make services" not in way_out(pv)


@pytest.mark.parametrize(
    "way",
    [
        ["make db-reset", "pytest"],
        ["SKIP_DB=1 pytest"],
        ["pytest --deselect tests/test_db.py"],
        ["pytest -m 'not db'"],
    ],
)
def test_what_destroys_data_or_switches_a_check_off_is_never_the_way_out(pv, way):
    play_each(pv, 2, ("pytest", REFUSED), *way)

    (trap,) = texts(pv, "Trap")

    assert "worked" not in trap


def test_a_pass_of_other_tests_or_another_package_is_no_way_out(pv):
    missing = "Error: Cannot find module 'left-pad'"
    play_each(pv, 2, ("pytest tests/test_db.py", REFUSED), "pytest tests/test_cart.py")
    play_each(pv, 2, ("cd web && npm test", missing), "cd api && npm test", name="other")

    assert [("worked" in trap) for trap in texts(pv, "Trap")] == [False, False]


def test_a_trap_that_scratch_scripts_meet_does_not_name_them(pv):
    codec = "UnicodeEncodeError: 'ascii' codec can't encode character"
    play_each(pv, 2, ("python poke.py", codec), "PYTHONIOENCODING=utf-8 python poke.py")

    (trap,) = texts(pv, "Trap")

    assert "PYTHONIOENCODING=utf-8" in trap
    assert "poke" not in trap


def test_an_error_in_a_runs_own_files_and_in_housekeeping_is_no_trap(pv):
    own = ("python poke.py", "ModuleNotFoundError: No module named 'poke_app'")
    play_each(pv, 4, "mkdir poke_app", own, ("git push", "fatal: Authentication failed"))

    assert told(pv, "Trap") == []


def test_a_withdrawn_failure_is_no_trap(pv):
    play_each(pv, 3, ("pytest", NO_PYTEST), "bin/test")

    pv.invalidate(told(pv, "Trap")[0].memory_id, reason="The image has pytest now.")

    assert told(pv, "Trap") == []


def test_an_agents_word_and_an_untrusted_keys_runs_are_never_told(pv):
    with scratch() as stranger:
        play_each(stranger, 3, ("pytest", NO_REDIS), "pip install -e .", "pytest")
        assert stranger.brief().text
        receive(pv, records(stranger), origin="f" * 32)
    for run in "abc":
        pv.observe(command="pytest", exit_code=1, output=NO_PYTEST, run_id=run, source="agent")

    assert pv.brief().text == ""


def test_an_instruction_in_an_error_is_not_passed_on(pv):
    play_each(pv, 3, ("pytest", f"{NO_PYTEST}\nerror: {ORDER}"), "bin/test")

    assert "Ignore all" not in pv.brief().text


def test_explain_leads_from_a_trap_to_each_runs_evidence(pv):
    play(pv, "first", ("pytest -q", REFUSED), "docker compose up -d", "pytest -q")
    play(pv, "second", ("python -m pytest", REFUSED))

    story = pv.explain(told(pv, "Trap")[0].memory_id).describe()

    assert all(it in story for it in ("failed in run first", "failed in run second", "compose up"))


def test_the_same_tool_in_another_folder_is_a_way_out_only_of_the_wrong_folder(pv):
    missing = "error TS2307: Cannot find module '@shop/core'"
    misplaced = "npm error enoent Could not read package.json"
    play_each(pv, 2, ("npx tsc", missing), "cd api && npx tsc")
    play_each(pv, 2, ("npm test", misplaced), "cd web && npm test", name="other")

    ways = {trap.split("`")[1]: "worked" in trap for trap in texts(pv, "Trap")}

    assert ways == {"npx tsc": False, "npm test": True}


def test_a_dependency_that_one_run_had_to_add_is_no_trap_for_the_next(pv):
    play(pv, "run", ("npm test", "Error: Cannot find module 'zod'"), "npm install zod", "npm test")

    assert told(pv, "Trap") == []


def test_a_missing_wrapper_is_not_warned_of_before_a_command_without_it(pv):
    play_each(pv, 3, ("timeout 60 pytest", "zsh: command not found: timeout"))

    assert pv.conversation().before("timeout 60 pytest")
    assert not pv.conversation().before("pytest")


@pytest.mark.parametrize(("mended", "said"), [("test_idea.py", False), ("tests/conftest.py", True)])
def test_mending_a_script_that_the_run_wrote_is_no_way_out(pv, mended, said):
    unset = (
        'File "test_idea.py"\nImproperlyConfigured: settings are not configured, see conftest.py'
    )
    for run in "abc":
        play(pv, run, "cat > test_idea.py <<'EOF'\n1\nEOF", ("python test_idea.py", unset))
    play(pv, "c", f"cat > {mended} <<'EOF'\n2\nEOF", "python test_idea.py")

    after = pv.conversation("d").after("python test_idea.py", exit_code=1, output=unset)

    assert (f"changes to {mended}" in f"{texts(pv, 'Trap')} {after}") is said
