import pytest

from tests.briefing.runs import play, play_each, texts, told
from tests.support import succeed


def commands(pv, **where):
    return [text.partition("  #")[0] for text in texts(pv, "Usual command", **where)]


def test_each_purpose_has_its_command_and_the_whole_suite_is_preferred(pv):
    play_each(pv, 3, "go build ./...", "go test ./cart/ -run TestTax -v", "golangci-lint run")
    play(pv, "last", "go test ./...")

    assert commands(pv) == ["go test ./...", "golangci-lint run", "go build ./..."]
    assert told(pv, "Usual command")[0].runs == 4


def test_the_size_of_the_suite_is_told_with_it(pv):
    play(pv, "run", "pytest -q")

    assert texts(pv, "Usual command") == ["pytest -q  # tests: 12 passed in 3 s"]


def test_a_runner_that_each_run_gave_other_targets_is_told_with_a_placeholder(pv):
    for name in ("forms", "admin", "auth"):
        play(pv, name, f"python tests/runtests.py --parallel 1 {name} {name}_regress")

    assert commands(pv) == ["python tests/runtests.py --parallel 1 <target>"]


@pytest.mark.parametrize(
    "steps",
    [
        ["python3 reproduce_issue.py"],
        ["python -c 'import shop'"],
        ["python test_edge_cases.py"],
        ["cat > run_tests.sh <<'EOF'\npytest\nEOF", "bash run_tests.sh"],
        ["cat > test_poke.py <<'EOF'\nassert 1\nEOF", "pytest test_poke.py"],
        ["mkdir poke", "cd poke && npm test"],
        ["cd /tmp/poke && go test ./..."],
        ["git commit -m test", "terraform apply", "pip install pytest"],
        ["mvn package -DskipTests"],
    ],
)
def test_scratch_scripts_one_offs_and_housekeeping_are_not_usual_however_often_they_pass(pv, steps):
    play_each(pv, 5, *steps)

    assert commands(pv) == []


def test_one_run_of_a_single_test_is_not_how_the_project_is_tested(pv):
    play(pv, "run", "pytest tests/test_cart.py::test_total", "pytest -k tax")

    assert commands(pv) == []


def test_another_projects_commands_are_not_told(pv):
    play_each(pv, 3, "pytest")
    play_each(pv, 2, "cd /srv/library && go test ./...", name="visit")

    assert commands(pv) == ["pytest"]


def test_a_command_that_no_longer_starts_is_no_longer_usual(pv):
    play_each(pv, 5, "npm test")
    play_each(pv, 2, ("npm test", 'npm error Missing script: "test"'), "npx vitest run", name="new")

    assert commands(pv) == ["npx vitest run"]


def test_git_tells_the_projects_script_from_a_runs_own_and_from_one_that_is_gone(repo, tracked):
    repo.commit({"scripts/test.sh": "pytest\n"})
    repo.write({"lint.sh": "ruff check\n"})
    play(tracked, "run", "echo 'exit 0' >> scripts/test.sh", "scripts/test.sh", "./lint.sh")
    assert commands(tracked) == ["scripts/test.sh"]

    repo.commit({"scripts/test.sh": None})
    assert commands(tracked) == ["./lint.sh"]


def test_a_workspace_filter_that_names_the_readers_package_is_preferred(pv):
    play_each(pv, 3, "pnpm --filter api test")
    play(pv, "web", "pnpm --filter web test")

    assert commands(pv, cwd="apps/web")[0] == "pnpm --filter web test"


def test_what_is_recorded_outside_any_run_counts_as_one_run(pv):
    for _ in range(4):
        succeed(pv, "make test")

    assert [it.runs for it in told(pv, "Usual command")] == [1]


def test_another_packages_command_is_told_only_if_it_is_news(pv):
    play_each(pv, 2, "npm test", "cd cli && npm test", "cd api && pytest")
    play(pv, "once", "cd docs && npx vitest run")

    assert commands(pv) == ["npm test", "cd api && pytest"]
    assert commands(pv, cwd="docs")[0] == "cd docs && npx vitest run"


def test_unittests_discovery_is_a_run_of_everything(pv):
    play(pv, "run", "python -m unittest discover -s tests")

    assert commands(pv) == ["python -m unittest discover -s tests"]


def test_a_reader_in_a_package_is_told_where_the_commands_start(pv):
    play(pv, "run", "cd web && npm test")

    assert "start at the project's root" in pv.brief(cwd="web").text
    assert "root" not in pv.brief().text


@pytest.mark.parametrize(
    "line",
    ["cargo test --no-run", "npm test -- --listTests", "make -i test", "ruff check --show-files ."],
)
def test_a_check_that_checks_nothing_is_no_usual_command(pv, line):
    play(pv, "run", line)

    assert commands(pv) == []


@pytest.mark.parametrize("first", ["npm run build", "npm run test:unit"])
def test_a_step_is_not_given_the_count_of_a_later_steps_tests(pv, first):
    pv.observe(command=f"{first} && npx mocha", exit_code=0, output="  2 passing (9ms)", run_id="a")
    pv.observe(command=f"{first} && npx mocha", exit_code=0, output="  2 passing (9ms)", run_id="b")

    (said,) = (it for it in texts(pv, "Usual command") if it.startswith(first))
    assert "passing" not in said
