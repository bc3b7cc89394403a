import pytest

from provalume.text.shell import read_line
from provalume.text.shell.compare import Comparison, Relation, compare


def relate(failed: str, passed: str) -> Comparison:
    return compare(read_line(failed).parts[-1], read_line(passed).parts[-1])


def test_the_same_work_differs_at_most_in_its_runner():
    assert relate("pytest t", "timeout 9 pytest -q t/") == Comparison(Relation.SAME, "")
    assert relate("pytest t", "uv run pytest t") == Comparison(Relation.RUNNER, "through uv run")
    assert relate("sudo make", "make") == Comparison(Relation.RUNNER, "without sudo")


@pytest.mark.parametrize(
    ("failed", "passed", "difference"),
    [
        ("pytest -n auto t", "pytest -p no:xdist t", "with -p no:xdist, without -n auto"),
        ("pip install x", "pip install --break-system-packages x", "with --break-system-packages"),
        ("pip install -e .", "pip install --no-build-isolation -e .", "with --no-build-isolation"),
        ("python t/run.py orm", "PYTHONPATH=. python t/run.py orm", "with PYTHONPATH=."),
        ("./run.py orm", "./run.py --settings=lite orm", "with --settings lite"),
        ("./run.py orm", "./run.py --parallel 1 orm", "with --parallel 1"),
        ("npm test", "npm test -- --runInBand", "with -- --runInBand"),
        ("make all", "make all CC=clang", "with CC=clang"),
        ("gcc a.c", "gcc a.c -lm", "with -l m"),
    ],
)
def test_a_variant_shows_its_difference(failed, passed, difference):
    assert relate(failed, passed) == Comparison(Relation.VARIANT, difference)


@pytest.mark.parametrize(
    ("failed", "passed"),
    [
        ("pytest tests/test_a.py::t", "pytest tests"),
        ("pytest tests/a.py::t[1]", "pytest tests/a.py::t"),
        ("pytest tests/test_a.py", "pytest ."),
        ("pytest a.py", "pytest b.py a.py"),
        ("pytest -k login tests", "pytest tests"),
        ("go test -run TestA ./pkg/a", "go test ./..."),
        ("python -m unittest tests.test_a.A", "python -m unittest tests.test_a"),
        ("rspec spec/a_spec.rb:12", "rspec spec"),
        ("mypy src/a.py", "mypy src"),
    ],
)
def test_a_pass_that_ran_all_the_failed_work_is_broader(failed, passed):
    assert relate(failed, passed).relation is Relation.BROADER
    assert relate(passed, failed).relation is Relation.UNRELATED


@pytest.mark.parametrize(
    ("failed", "passed"),
    [
        ("pytest t", "pytest t --deselect t/a.py::b"),
        ("pytest t", "pytest t --lf"),
        ("pytest t", "pytest t --collect-only"),
        ("pytest t", "pytest t --help"),
        ("pytest t", "PYTEST_ADDOPTS='-k a' pytest t"),
        ("pytest t -k a", "pytest t -k b"),
        ("pytest t -m slow", "pytest t"),
        ("pytest t/test_a.py", "pytest"),
        ("pytest t/test_a.py", "pytest t --ignore t/test_a.py"),
        ("pytest repro.py", "pytest ."),
        ("pytest tests2/test_a.py", "pytest tests"),
        ("pytest ../test_a.py", "pytest ."),
        ("pytest -n 2 t/test_a.py", "pytest t"),
        ("go test ./pkg/a", "go test ./pkg"),
        ("go test -race ./a", "go test ./a"),
        ("cargo test -p a", "cargo test -p b"),
        ("cargo test --workspace", "cargo test"),
        ("cargo test", "cargo test --no-run"),
        ("make -C a test", "make -C b test"),
        ("make test", "make -n test"),
        ("make test", "make test TESTS=a"),
        ("mvn package", "mvn package -DskipTests"),
        ("mvn test", "mvn test -Dtest=A"),
        ("gradle build", "gradle build -x test"),
        ("npm test", "npm test -- -t login"),
        ("mypy --strict src", "mypy src"),
        ("pip install a", "pip install --dry-run a"),
        ("pip install -r a.txt", "pip install -r b.txt"),
        ("git push", "git push --dry-run"),
        ("pre-commit run", "SKIP=mypy pre-commit run"),
        ("python -c 'f(1)'", "python -c 'f(2)'"),
        ("python <<E\n1\nE", "python <<E\n2\nE"),
        ("./run.py --keepdb orm", "./run.py --keepdb admin"),
        ("./run.py a", "./run.py a b"),
        ("frob t/", "frob t/ --only=a"),
        ("frob t/", "frob t/ -n"),
    ],
)
def test_a_narrower_or_doubtful_pass_is_no_fix(failed, passed):
    assert relate(failed, passed) == Comparison(Relation.UNRELATED, "")


@pytest.mark.parametrize(
    "command",
    [
        "pnpm --filter {} test",
        "npm --prefix {} test",
        "npm test -w {}",
        "yarn workspace {} test",
        "turbo run test --filter={}",
        "lerna run test --scope={}",
        "nx run {}:test",
        "cargo test -p {}",
        "mvn -pl {} test",
        "./gradlew :{}:test",
        "uv run --package {} pytest",
        "make test SERVICE={}",
        "DIR={} make test",
        "just --working-directory={} test",
        "jest --rootDir={}",
        "BUNDLE_GEMFILE={}/Gemfile bundle exec rspec",
        "docker compose run -w /src/{} dev pytest",
        "{}/.venv/bin/pytest",
    ],
)
def test_a_packages_result_never_settles_another_packages(command):
    assert relate(command.format("web"), command.format("api")).relation is Relation.UNRELATED
    assert relate(command.format("web"), command.format("web")).relation is Relation.SAME
