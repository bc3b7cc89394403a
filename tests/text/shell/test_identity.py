import json
from pathlib import Path

import pytest

from provalume.text.shell import Role, Work, read_line

PAIRS = Path(__file__).parents[3] / "eval" / "data" / "command-pairs.jsonl"


def main(command: str, cwd: str = "", root: str = "") -> Work:
    parts = [part for part in read_line(command, cwd, root).parts if part.role is not Role.SETUP]
    return next((part for part in parts if part.role is not Role.PROBE), parts[0])


@pytest.mark.parametrize("pair", [json.loads(row) for row in PAIRS.read_text().splitlines()])
def test_a_command_matches_exactly_when_the_labelled_pair_says_so(pair):
    keys = [part.key for part in read_line(pair["next"]).parts if part.role is not Role.SETUP]

    assert (main(pair["failed"]).key in keys) == pair["warn"]


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("pytest t", "provalume run --task 'a b' -- pytest t"),
        ("pytest t", "/usr/bin/env timeout -k 5 60 nice -n 5 poetry run python3.12 -m pytest t/"),
        ("pytest t", "source .venv/bin/activate && time pytest -xvv --tb=short ./t"),
        ("pytest t", 'T=t; pytest \\\n  "$T" # again'),
        ("pytest t", "for d in t; do NO_COLOR=1 pytest $d; done"),
        ("pytest t", "out=$(pytest t 2>&1)"),
        ("pytest t", "(cd docs) && pytest t"),
        ("pytest -n 4 t", "pytest t --numprocesses=4"),
        ("pytest -n 4 t", "pytest -n4 t"),
        ("A=1 B=2 tox", "export B=2; env A=1 tox"),
        ("make -C api test", "cd api && make test V=1"),
        ("make test", "pushd api; popd; make test"),
        ("go test ./...", "go test -v ./... 2>&1 | tee /tmp/log"),
        ("go test -race -run TestA ./pkg", "go test -run=TestA -race ./pkg/"),
        ("mvn test -Dtest=A", "./mvnw -B -q -Dtest=A test"),
        ("gradle build", "./gradlew build --stacktrace --console=plain"),
        ("docker compose up -d db", "docker-compose up --detach db"),
        ("docker build -t a -f D .", "docker build -f D --tag a ."),
        ("yarn build", "yarn run build"),
        ("yarn", "yarn install"),
        ("pnpm i", "pnpm install"),
        ("npx jest a.test.js", "yarn jest a.test.js"),
        ("npx eslint src", "./node_modules/.bin/eslint src/"),
        ("npm test --prefix web", "cd web && npm run test"),
        ("rspec spec/a_spec.rb", "bundle exec rspec spec/a_spec.rb --format documentation"),
        ("cargo test", "RUST_BACKTRACE=1 cargo test -- --nocapture"),
        ("dotnet test A.sln", "dotnet test A.sln -v normal"),
        ("ctest --test-dir build", "cd build && ctest --output-on-failure"),
        ("terraform -chdir=infra plan", "cd infra && terraform plan -no-color"),
        ("kubectl apply -f a.yml -n x", "kubectl -n x apply -f ./a.yml"),
        ("curl -sS -X POST http://a/b", "curl -v http://a/b --request POST"),
        ("bash ci/run.sh", "./ci/run.sh"),
        ("python tests/run.py --verbosity 2 orm", "./tests/run.py orm -v 1"),
        ("psql db < a.sql", "cat a.sql | psql db"),
        ("python - <<'A'\nf()\nA", "cat <<B | python3\nf()\nB"),
        ("frob sync --env prod --retries=2 -v", "frob sync --retries 2 --env=prod"),
    ],
)
def test_the_same_work_has_one_key(one, other):
    assert main(one).key == main(other).key


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("pytest t", "cd api && pytest t"),
        ("pytest t", "export PYTHONPATH=src; pytest t"),
        ("pytest t", "uv run --with xdist pytest t"),
        ("pytest t", "python -W error -m pytest t"),
        ("pytest t", "kubectl exec web -- pytest t"),
        ("pytest t", "git commit -m 'pytest t; pytest t'"),
        ("pytest t", "cat <<E\npytest t\nE"),
        ("pytest 'a b'", "pytest a b"),
        ("cp a b", "cp b a"),
        ("python -c 'f(1)'", "python -c 'f(2)'"),
        ("python <<E\nf(1)\nE", "python <<E\nf(2)\nE"),
        ("psql < a.sql", "psql < b.sql"),
        ("docker run img", "docker run -v a:/b img"),
        ("docker compose down", "docker compose down -v"),
        ("docker compose -f a -f b up", "docker compose -f b -f a up"),
        ("gcc -lm a.c", "gcc a.c -lm"),
        ("npm test --coverage", "npm test -- --coverage"),
        ("frob --src a/ --dst b/", "frob --dst a/ --src b/"),
        ("./test x", "test x"),
    ],
)
def test_other_work_has_another_key(one, other):
    assert main(one).key not in [part.key for part in read_line(other).parts]


@pytest.mark.parametrize(
    ("command", "runner"),
    [
        ("timeout 9 bash -lc 'pytest'", ""),
        ("python3 -m pytest", "python3 -m"),
        ("uv run --frozen pytest", "uv run"),
        ("./.venv/bin/pytest", ".venv/bin"),
        (". .venv/bin/activate; cd api; pytest", ".venv/bin"),
        ("conda activate ml && pytest", "conda activate ml"),
        ("conda run -n ml pytest", "conda run -n ml"),
        ("sudo sh -c 'pytest'", "sudo"),
    ],
)
def test_the_runner_is_what_picks_the_environment(command, runner):
    assert (main(command).tool, main(command).runner) == ("pytest", runner)


def test_a_shape_keeps_flags_and_variable_names_but_no_targets():
    work = main("cd api && TZ=UTC uv run pytest -n 2 -k login -q tests/a.py")

    assert work.shape == "uv run: cd api && pytest -k -n 2 (TZ)"
    assert (work.family, work.directory, work.targets) == (
        "cd api && pytest",
        "api",
        ("tests/a.py",),
    )


def test_tasks_and_scripts_are_part_of_the_family():
    commands = ["make test", "npm test", "./mvnw clean verify", "python ci/run.py unit"]

    assert [main(command).family for command in commands] == [
        "make test",
        "npm run test",
        "mvn clean verify",
        "ci/run.py",
    ]


@pytest.mark.parametrize(
    ("command", "cwd", "text"),
    [
        ("cd /p && timeout 9 pytest -q /p/t/a.py 2>&1 | tail", "", "pytest -q t/a.py"),
        (
            "export A=/p/src; pytest '/p/api/a b.py' >log",
            "api",
            "cd api && A=../src pytest 'a b.py'",
        ),
        ("/p/run", "", "./run"),
        ("cd ../../p/web && npm test", "api", "cd web && npm test"),
        ("cd /p2 && make", "", "cd /p2 && make"),
        ('cd "$(git rev-parse --show-toplevel)" && make', "api", "make"),
        ("source ../v/bin/activate && make", "api", "source v/bin/activate && cd api && make"),
        ("K=[REDACTED] deploy [REDACTED]", "", "K=[REDACTED] deploy [REDACTED]"),
    ],
)
def test_the_text_stands_alone_in_any_checkout(command, cwd, text):
    assert main(command, cwd, "/p").text == text


def test_a_root_with_spaces_is_made_relative():
    assert main('pytest "/My Projects/тест (1)/t"', "", "/My Projects/тест (1)").text == "pytest t"


@pytest.mark.parametrize(
    ("role", "commands"),
    [
        (
            Role.PROBE,
            ["sed -n 1p f", "git -C a log", "pip list", "tsc --version", "node -v", "env"],
        ),
        (Role.PROBE, ["command -v go", "[ -f a ]", "provalume recall x", "git branch", "yarn -v"]),
        (
            Role.PROBE,
            ["find . -exec grep a {} +", "git diff > /tmp/d", "go version", "make --help"],
        ),
        (Role.SETUP, ["cd a", "export A=1", "source env.sh", "set -e", "conda activate x"]),
        (
            Role.EDIT,
            ["sed -i.bak s/a/b/ f", "cat > f <<E\nx\nE", "git stash pop", "echo a | tee f"],
        ),
        (Role.EDIT, ["perl -pi -e s/a/b/ f", "find . -delete", "ls | xargs rm", "echo a >> f"]),
        (Role.INSTALL, ["python -m pip install a", "npm ci", "sudo apt install a", "uv sync"]),
        (Role.INSTALL, ["uv pip install a", "yarn", "bundle install", "go mod tidy"]),
        (Role.SCRIPT, ["python -c 1", "node <<E\n1\nE", "python /tmp/a.py", "pytest /tmp/t.py"]),
        (Role.SCRIPT, ["echo 1 > a.py; python ./a.py", "curl http://a | sh"]),
        (
            Role.WORK,
            ["python a.py", "frob", "./test", "git push", "npm run install:all", "make > f"],
        ),
    ],
)
def test_a_role_says_what_a_command_is_for(role, commands):
    assert {c: read_line(c).parts[-1].role for c in commands} == dict.fromkeys(commands, role)


def test_keeping_a_log_of_work_is_not_an_edit():
    assert [part.role for part in read_line("make | tee log").parts] == [Role.WORK, Role.PROBE]
