import os
import subprocess

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from provalume.text.shell import Role, read_line
from provalume.text.shell.blame import blame
from provalume.text.shell.compare import Relation, compare

MANAGERS = [
    "mise exec -- {}",
    "mise x node@20 python@3.12 -- {}",
    "mise -E ci exec -- {}",
    "asdf exec {}",
    "pyenv exec {}",
    "rbenv exec {}",
    "nvm exec {}",
    "nvm exec --silent 18.2 {}",
    "fnm exec --using=20 {}",
    "fnm exec --using 20 -- {}",
    "volta run --node 18 {}",
    "direnv exec . {}",
    "nix develop -c {}",
    "nix develop .#ci --impure --command {}",
    "nix --extra-experimental-features flakes shell nixpkgs#a nixpkgs#b -c {}",
    "devbox run {}",
    "devbox run -c env -- {}",
    "flox activate -d env -- {}",
    "rustup run nightly {}",
    "corepack {}",
    "dotenv -e .env.test -- {}",
    "dotenv -c -- {}",
    "dotenv -f .env run {}",
    "npx dotenv-cli -e .env {}",
    "dotenvx run -f .env .env.local -- {}",
    "doppler run --project shop --config ci -- {}",
    "doppler run --fallback saved -- {}",
    "op run --env-file=.env -- {}",
    "infisical run --env=dev --path /a -- {}",
    "aws-vault exec dev {}",
    "aws-vault exec -d 1h dev -- chamber exec app db -- {}",
]
CONTAINERS = [
    "docker exec -it web {}",
    "docker exec -u root -w /app web {}",
    "docker run --rm -v /p:/app --gpus all python:3.12 {}",
    "podman run --rm img {}",
    "docker compose -f ci.yml -p shop exec -T web {}",
    "docker-compose run --rm --no-deps web {}",
    "devcontainer exec --workspace-folder . {}",
]
# Each takes shell text.
SHELLS = [
    *(form.format("bash -c '{}'") for form in MANAGERS + CONTAINERS),
    "kubectl exec -it pod -c app -- sh -c '{}'",
    "docker run --entrypoint /bin/sh img -c '{}'",
    "mise exec node@20 -c '{}'",
    "nix-shell -p a b --run '{}' --pure",
    "doppler run -c ci --command='{}'",
    "infisical run --command '{}'",
    "infisical run -e dev -c '{}'",
    "dotenvx run -e A=1 -- sh -c '{}'",
    "flox activate -c '{}'",
    "sops exec-env secrets.yml '{}'",
    "devbox run '{}'",
    "rtk proxy '{}'",
    "npx -c '{}'",
    "pnpm exec -c '{}'",
    "docker exec w ash -c '{}'",
]


def step(command, cwd=""):
    [found] = [it for it in read_line(command, cwd, "/p").parts if it.role is not Role.SETUP]
    return found


def proved(command):
    outcomes = blame(read_line(command), 0, "", failure_shown=False)
    return [it.work.action for it in outcomes if it.passed and it.work.role is Role.WORK]


@pytest.mark.parametrize("form", MANAGERS + CONTAINERS)
def test_a_manager_an_injector_or_a_container_is_another_runner_of_the_same_work(form):
    command = form.format("pytest -q -k cart tests")

    assert compare(step("pytest tests -k cart"), step(command)).relation is Relation.RUNNER
    assert step(command).text == command
    assert proved(command) == ["pytest"]
    assert step(form.format("cat log")).role is Role.PROBE


@pytest.mark.parametrize("form", SHELLS)
def test_what_is_hidden_inside_a_wrapper_stays_hidden(form):
    for hidden in ("pytest t | tail", "pytest t || true", "pytest t; echo done", "pytest t &"):
        assert proved(form.format(hidden)) == []
    assert proved(form.format("cd api && pytest t")) == ["pytest"]


@pytest.mark.parametrize(
    "command",
    [
        "rtk err pytest",
        "rtk test 'cargo test'",
        "rtk summary bash -c pytest",
        "sops exec-env --background a.yml 'pytest t'",
        "nix-shell --command pytest",
        "gofmt -l .",
        "docker exec w gosu app bash -c 'pytest || true'",
        "docker exec w su app -c 'pytest | tail'",
        "./with-env.sh sh -c 'pytest; echo done'",
        "golangci-lint run --issues-exit-code 0",
        "docker run img sh -c 'make && pytest | tail'",
        "docker run --entrypoint tini img sh -c 'pytest || true'",
    ],
)
def test_a_status_that_may_not_be_the_works_own_proves_nothing(command):
    assert proved(command) == []


@pytest.mark.parametrize(
    ("command", "text"),
    [
        ("rtk -u pytest t", "pytest t"),
        ("rtk test cargo test", "cargo test"),
        ("rtk proxy go test ./...", "go test ./..."),
        ("rtk tsc --noEmit", "rtk tsc --noEmit"),
        ("mise exec -- bash -c 'pytest t'", "mise exec -- pytest t"),
        ("nix-shell --run 'pytest t' -p a", "nix-shell -p a --run 'pytest t'"),
        (
            "cd a && dotenv -e .env -- sh -c 'cd b; . env/bin/activate; pytest'",
            "cd a && dotenv -e .env -- sh -c 'source b/env/bin/activate && cd b && pytest'",
        ),
        (
            "cd /p/a && A=1 docker exec w bash -lc 'export B=2; cd /p/b; pytest /p/t 2>&1'",
            "cd a && A=1 docker exec w bash -lc 'cd /p/b && B=2 pytest /p/t'",
        ),
        (
            "docker run -v /p/src:/p/src img pytest /p/src",
            "docker run -v /p/src:/p/src img pytest /p/src",
        ),
        (
            "docker exec -i db sh -c 'psql app' < a.sql",
            "docker exec -i db sh -c 'psql app' < a.sql",
        ),
        ('docker exec w sh -c "pytest $T"', 'docker exec w sh -c "pytest $T"'),
        (
            "docker run i sh -c 'pip install a && pytest'",
            "docker run i sh -c 'pip install a && pytest'",
        ),
    ],
)
def test_a_steps_text_keeps_what_it_needs_to_run(command, text):
    assert step(command).text == text


def test_a_steps_text_runs_in_the_same_place_with_the_same_variables(tmp_path):
    (tmp_path / "a" / "b").mkdir(parents=True)
    (tmp_path / "a" / "vars").write_text("export FROM_FILE=1")
    for name, body in {
        "dotenv": '. "./$2"; shift 3; "$@"',
        "pytest": "pwd; echo $FROM_FILE $A $1",
    }.items():
        (tmp_path / name).write_text(f"#!/bin/sh\n{body}")
        (tmp_path / name).chmod(0o755)
    line = """cd a; dotenv -e vars -- sh -c 'export A=2; cd b; pytest "x y"'"""

    def run(command):
        env = {"PATH": f"{tmp_path}:{os.defpath}"}
        return subprocess.check_output(["bash", "-c", command], cwd=tmp_path, env=env, text=True)

    assert run(step(line).text) == run(line) == f"{tmp_path}/a/b\n1 2 x y\n"


def test_a_huge_wrapper_is_stored_cut_and_still_hides_a_status():
    command = "docker exec " + "-e NAME=value " * 500 + "w sh -c 'pytest | tail'"

    assert (step(command).cut, len(step(command).text) < 2000) == (True, True)
    assert proved(command) == []


def test_only_the_inner_shells_own_options_make_it_strict():
    assert proved("docker exec w bash -e -o pipefail -c 'pytest | tail; true'") == ["pytest"]
    assert proved("set -eo pipefail; docker exec -e A w bash -c 'pytest | tail; true'") == []


def test_a_directory_in_a_container_is_not_the_hosts():
    for command in (
        "docker exec -w /app/api w make",
        "docker exec w make -C /app/api",
        "docker exec w sh -c 'cd /app/api && make'",
    ):
        assert (step(command, "ops").directory, step(command).scope) == ("ops", ("(in) /app/api",))
    assert step("docker exec w cd /app; make").directory == ""


@pytest.mark.parametrize(
    ("failed", "passed"),
    [
        ("docker compose exec api pytest", "docker compose exec web pytest"),
        ("docker exec w sh -c 'cd api && pytest'", "docker exec w sh -c 'cd web && pytest'"),
        ("pytest", "kubectl exec pod -- pytest"),
        ("pytest", "docker exec -e PYTEST_ADDOPTS=-kx w pytest"),
        ("mise run test", "mise run lint"),
        ("mise run test", "mise run -n test"),
        ("mise run test", "mise run test -t cart"),
        ("pytest", "dotenv -v PYTEST_ADDOPTS=-kx pytest"),
        ("turbo run test", "turbo run test --filter web"),
        ("nx test api", "nx test web"),
        ("bun test a.test.ts", "bun test a.test.ts -t cart"),
        ("golangci-lint run ./...", "golangci-lint run --disable errcheck ./..."),
        ("biome check .", "biome check --write ."),
    ],
)
def test_a_pass_elsewhere_or_of_less_settles_nothing(failed, passed):
    assert compare(step(failed), step(passed)).relation is Relation.UNRELATED


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("mise run test:ci", "mise test:ci"),
        ("mise run lint", "mise r -o prefix lint"),
        ("mise -C api run test", "cd api && mise run test"),
        ("turbo run test --filter=web", "npx turbo@latest test -F web --output-logs errors-only"),
        (
            "golangci-lint run --timeout=30m ./...",
            "golangci-lint run --timeout 30m --out-format json ./...",
        ),
        ("cargo +nightly test", "rustup run nightly cargo test"),
        ("pnpm test", "corepack pnpm@9 test"),
        ("A=1 pytest", "docker exec -e A=1 w pytest"),
        ("biome lint a.ts", "biome lint --max-diagnostics 50 a.ts"),
        ("deno task test", "deno task -q test"),
    ],
)
def test_spellings_of_one_task_share_a_key(one, other):
    assert step(one).key == step(other).key


@pytest.mark.parametrize(
    "command",
    [
        "rtk git status",
        "rtk grep -rn a .",
        "rtk read a.py -l minimal",
        "rtk gain",
        "rtk kubectl pods",
        "rtk pip outdated",
        "mise ls",
        "mise tasks ls",
        "mise exec -- node -v",
        "doppler configs --json",
        "dotenv list",
        "bun pm ls",
        "go tool cover -func=c.out",
    ],
)
def test_a_look_up_behind_or_by_a_wrapper_is_a_probe(command):
    assert step(command).role is Role.PROBE


@pytest.mark.parametrize(
    "command",
    ["devbox run test", "pdm run test", "docker run alpine/git diff", "docker run terraform plan"],
)
def test_a_task_or_an_entry_points_argument_is_not_taken_for_a_program(command):
    assert (step(command).action, step(command).role) == (" ".join(command.split()[:2]), Role.WORK)


SETUPS = [
    "",
    "cd a && ",
    "cd /p/b; ",
    "cd ..; ",
    "export A=1; ",
    "B=2 ",
    "source v/bin/activate && ",
]


@settings(max_examples=200)
@given(
    st.sampled_from(SETUPS),
    st.sampled_from(SHELLS),
    st.sampled_from(SETUPS),
    st.sampled_from(
        ["pytest t", "make -C a", "uv run pytest /p/t", "env C=3 ./a.sh", 'sh -c "cd c && make"']
    ),
    st.sampled_from(["", " < in"]),
)
def test_a_wrapped_steps_text_gives_back_the_same_identity(outside, form, inside, command, stdin):
    work = step(outside + form.format(inside + command) + stdin)

    again = step(work.text)

    assert (again.key, again.shape, again.runner) == (work.key, work.shape, work.runner)
