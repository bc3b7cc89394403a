import pytest

from provalume.text.remedies import may_change, tie
from provalume.text.shell import read_line
from tests.support import REDIS, WRONG_TOTAL, YAML

NO_STUB = "ModuleNotFoundError: No module named 'shop.cart_pb2'"
REFUSED = "Error: connect ECONNREFUSED 127.0.0.1:5432"
NO_TABLE = "sqlite3.OperationalError: no such table: orders"
NO_URL = "KeyError: 'DATABASE_URL'"


def step(command):
    return read_line(command).parts[-1]


@pytest.mark.parametrize(
    "command",
    [
        "pip install -e .",
        "python -m venv .venv",
        "npm run build",
        "make",
        "make proto",
        "go generate ./...",
        "npx prisma generate",
        "python manage.py migrate",
        "bin/rails db:test:prepare",
        "docker compose up -d db",
        "docker run -d -p 5432:5432 example/store",
        "redis-server --daemonize yes",
        "npm run dev &",
        "cp .env.example .env",
        "export DATABASE_URL=sqlite://",
        "source .venv/bin/activate",
        "nvm use 20",
        "rm -rf node_modules",
        "git submodule update --init",
        "mise trust",
    ],
)
def test_steps_that_change_the_environment_the_build_or_a_service(command):
    assert may_change(step(command))


@pytest.mark.parametrize(
    "command",
    [
        "cat Makefile",
        "cd web",
        "pytest tests/db",
        "make test",
        "npm run test:db",
        "ruff check --fix .",
        "git commit -m build",
        "git checkout dev",
        "pip install --dry-run redis",
        "python repro_migration.py",
        "python tests/runtests.py migrations",
        "python /tmp/generate.py",
        "python -c 'import redis'",
        "python - <<EOF\nprint(1)\nEOF",
        "sed -i s/a/b/ cart.py",
        "cp cart.py cart.py.bak",
        "rm repro.py",
        "docker compose down",
        "gh pr create --title build",
    ],
)
def test_look_ups_checks_housekeeping_and_one_offs_change_nothing(command):
    assert not may_change(step(command))


@pytest.mark.parametrize(
    ("error", "closer", "farther"),
    [
        (NO_STUB, "make proto", "pip install rich"),
        (REDIS, "pip install redis", "pip install -r requirements.txt"),
        (REDIS, "pip install -r requirements.txt", "pip install rich"),
        (YAML, "pip install PyYAML==6.0", "npm run build"),
        (REFUSED, "docker compose up -d", "npm ci"),
        (REFUSED, "./bin/api &", "make proto"),
        (NO_TABLE, "alembic upgrade head", "docker compose up -d"),
        (NO_URL, "export DATABASE_URL=x", "cp .env.example .env"),
        (NO_URL, "cp .env.example .env", "export DEBUG=1"),
        ("bash: ./gradlew: Permission denied", "chmod +x gradlew", "chmod +x other.sh"),
        ("Cannot find module '@shop/core/dist/index.js'", "pnpm build", "rm notes.txt"),
    ],
)
def test_a_step_ranks_by_its_tie_to_the_error(error, closer, farther):
    assert tie(step(closer), [error]) > tie(step(farther), [error])


@pytest.mark.parametrize(
    "command", ["pip install rich", "make", "cp cart.py test_cart.py", "make cart", "pytest"]
)
def test_a_failed_assertion_is_tied_to_no_step(command):
    assert tie(step(command), [WRONG_TOTAL]) == 0


@pytest.mark.parametrize(("path", "tied"), [("node_modules/.bin/tsc", True), ("web/src", False)])
def test_an_install_is_tied_only_to_a_missing_file_that_it_could_bring(path, tied):
    assert bool(tie(step("npm ci"), [f"zsh: no such file or directory: {path}"])) is tied
