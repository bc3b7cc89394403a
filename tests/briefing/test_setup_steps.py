import pytest

from tests.briefing.runs import NO_REDIS, play, play_each, texts, told

VENV = "python -m venv .venv"
INSTALL = ".venv/bin/pip install -r requirements/tests.txt -e ."
TESTS = ".venv/bin/python -m pytest -q"


def test_one_run_tells_the_next_how_it_got_to_green(pv):
    play(pv, "first", ("python -m pytest", NO_REDIS), f"{VENV} && {INSTALL}", TESTS)

    assert texts(pv, "Set-up") == [f"{VENV}\n{INSTALL}"]
    (trap,) = told(pv, "Trap")
    assert (trap.note, "worked" in trap.text) == ("Without the set-up:", False)


def test_dead_ends_and_later_steps_are_left_out(pv):
    play(
        pv,
        "first",
        ("poetry install", "bash: poetry: command not found"),
        "pip install redis",
        "python -m venv old-env",
        "old-env/bin/pip install -e .",
        *(VENV, INSTALL, "git checkout -b fix", "cp .env.example .env", TESTS),
        *(".venv/bin/pip install greenlet", TESTS),
    )

    assert texts(pv, "Set-up") == [f"{VENV}\n{INSTALL}\ncp .env.example .env"]


def test_steps_that_led_to_no_passing_check_are_no_set_up(pv):
    play(pv, "first", VENV, INSTALL, (TESTS, NO_REDIS), "python poke.py")

    assert told(pv, "Set-up") == []


@pytest.mark.parametrize(
    "step", ["npm install lodash", "uv add httpx", "go get example.com/x", "go mod tidy"]
)
def test_adding_a_dependency_is_a_task_and_not_the_set_up(pv, step):
    play_each(pv, 3, step, "make test")

    assert told(pv, "Set-up") == []


def test_runs_in_a_checkout_that_is_ready_do_not_displace_the_whole_set_up(pv):
    play(pv, "first", VENV, INSTALL, TESTS)
    play_each(pv, 3, ".venv/bin/pip install -e .", TESTS)

    assert texts(pv, "Set-up") == [f"{VENV}\n{INSTALL}"]


def test_the_checkout_says_whether_the_set_up_is_needed_and_whether_it_still_holds(repo, tracked):
    repo.commit({".gitignore": ".venv/\n", "requirements/tests.txt": "pytest\n"})
    play(tracked, "first", VENV, INSTALL, TESTS)
    assert told(tracked, "Set-up")[0].note == "This checkout has no .venv yet."

    repo.write({".venv/pyvenv.cfg": ""})
    repo.commit({"cart.py": "total = 2\n"})
    assert told(tracked, "Set-up")[0].note == "This checkout has .venv already."

    repo.commit({"requirements/tests.txt": "pytest\nredis\n"})
    assert "In doubt: requirements/tests.txt changed" in told(tracked, "Set-up")[0].note


def test_each_package_has_its_own_set_up_and_that_of_the_reader_comes_first(repo, tracked):
    repo.commit({"web/package.json": "{}", "api/pyproject.toml": ""})
    play(tracked, "web", "cd web && npm ci && npm test")
    play(tracked, "api", "cd api && uv sync && uv run pytest")

    assert texts(tracked, "Set-up", cwd="web") == ["cd web && npm ci", "cd api && uv sync"]
    assert texts(tracked, "Set-up", cwd="api")[0] == "cd api && uv sync"
    assert texts(tracked, "Usual command", cwd="web")[0].startswith("cd web && npm test")


NO_MOCHA = ("npm test", "sh: 1: mocha: not found")
NO_DIST = ("npm test", "Error: Cannot find module '../dist/sum'")
NO_ENV = ("npm test", "Error: ENOENT: no such file or directory, open '.env'")
WHOLE = ["npm install", "npm run build", "cp .env.example .env"]
STRUGGLE = (NO_MOCHA, WHOLE[0], NO_DIST, WHOLE[1], NO_ENV, WHOLE[2], "npm test")


@pytest.mark.parametrize(
    ("later", "runs"),
    [
        (("npm install", "npm test"), 1),
        (("npm install", "npm run lint"), 1),
        ((NO_MOCHA, "npm install", NO_DIST, "npm run build", NO_ENV), 1),
        ((*WHOLE, "npm test"), 4),
    ],
    ids=["in a ready checkout", "only linted", "gave up", "followed the briefing"],
)
def test_later_runs_do_not_wear_away_the_steps_that_one_was_seen_to_need(pv, later, runs):
    play(pv, "first", *STRUGGLE)
    play_each(pv, 3, *later)

    assert [(it.text.split("\n"), it.runs) for it in told(pv, "Set-up")] == [(WHOLE, runs)]


@pytest.mark.parametrize(
    "later",
    [
        ("npm install", "npm test"),
        (*WHOLE, "npm test"),
        (*WHOLE, ("npm test", "AssertionError: expected 3 to equal 4"), "npm test"),
    ],
    ids=["in a ready checkout", "followed the briefing", "and worked on a test"],
)
def test_a_needed_step_outlasts_the_many_runs_that_never_missed_it(pv, later):
    play(pv, "first", *STRUGGLE)
    play_each(pv, 30, *later)

    assert texts(pv, "Set-up") == ["\n".join(WHOLE)]


def test_an_old_struggle_does_not_bring_back_a_way_that_later_runs_have_left(pv):
    play(pv, "first", *STRUGGLE)
    play_each(pv, 13, "pnpm install", "pnpm test")

    assert texts(pv, "Set-up") == ["pnpm install"]


@pytest.mark.parametrize("later", [0, 20])
def test_a_run_from_nothing_shows_that_a_step_is_needed_no_longer(pv, later):
    play(pv, "first", *STRUGGLE)
    play(pv, "second", NO_MOCHA, "npm install", "npm test")
    play_each(pv, later, "npm install", "npm test")

    assert texts(pv, "Set-up") == ["npm install"]


def test_a_set_up_says_so_if_the_tests_never_passed_after_it(pv):
    play(pv, "first", "npm install", "npm run lint", NO_ENV)
    assert told(pv, "Set-up")[0].note == "The tests still failed after it."

    play(pv, "first", "npm test")
    assert told(pv, "Set-up")[0].note == ""


def test_a_build_that_nothing_was_seen_to_need_is_no_step(pv):
    play(pv, "first", "npm install", "npm run build", "npm test")

    assert texts(pv, "Set-up") == ["npm install"]


def test_an_install_with_extras_stands_for_the_same_without(pv):
    extras = ['pip install -e ".[test]"', 'pip install -e ".[redis]"']
    play(pv, "first", "pip install -e .", *extras, "pytest")

    assert texts(pv, "Set-up") == ["\n".join(extras)]


def test_a_step_that_breaks_a_rule_gives_its_place_to_the_alternative_until_one_is_tried(pv):
    play(pv, "first", (TESTS, NO_REDIS), VENV, INSTALL, TESTS)
    pv.forbid("pip install", instead="uv pip install")

    (setup,), (trap,) = told(pv, "Set-up"), told(pv, "Trap")
    first, second = setup.text.split("\n")
    assert (first, setup.trust, trap.note) == (VENV, "observed", "Without the set-up:")
    assert second.startswith("# The install of ") and "requirements/tests.txt" in second
    assert second.endswith("names `uv pip install` instead (untried).")

    play(pv, "second", VENV, "uv pip install -e .", TESTS)
    assert texts(pv, "Set-up") == [f"{VENV}\nuv pip install -e ."]
