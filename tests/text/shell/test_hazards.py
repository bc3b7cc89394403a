import pytest

from provalume.model.runs import main_parts
from provalume.text.shell import read_line
from provalume.text.shell.hazards import may_be_offered


def work(line):
    return main_parts(read_line(line))[0]


@pytest.mark.parametrize(
    "line",
    [
        "rm -rf data",
        "rm -rf node_modules ~/build",
        "git reset --hard origin/main",
        "git clean -fdx",
        "git push -f origin main",
        "docker compose down -v",
        "npx prisma migrate reset --force",
        "bin/rails db:drop db:create",
        "psql -c 'DROP DATABASE shop'",
        "git commit --no-verify -m x",
        "git commit -nm x",
        "HUSKY=0 git commit -m x",
        "mvn install -DskipTests",
        "./gradlew build -x test",
        "npx jest -u",
        "pytest --ignore=tests/db",
        "NODE_TLS_REJECT_UNAUTHORIZED=0 npm ci",
        "pip install --trusted-host mirror.test -e .",
    ],
)
def test_what_destroys_data_or_switches_a_check_off_is_never_offered(line):
    assert not may_be_offered(work(line))


@pytest.mark.parametrize(
    "line",
    [
        "rm -rf node_modules web/dist",
        "docker compose up -d db",
        "npm ci --ignore-scripts",
        "pytest -x tests/test_cart.py",
        "python manage.py migrate",
        "git submodule update --init",
    ],
)
def test_ordinary_cures_may_be_offered(line):
    assert may_be_offered(work(line))


def test_a_check_that_was_off_already_is_no_part_of_the_advice():
    failed, passed = work("mvn package -DskipTests"), work("./mvnw package -DskipTests")

    assert may_be_offered(passed, instead_of=failed)
