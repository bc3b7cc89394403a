import pytest

from provalume.model.runs import main_parts
from provalume.text.shell import read_line
from provalume.text.shell.purposes import purpose_of

PURPOSES = {
    "test": [
        "pytest -q",
        ".venv/bin/python -m pytest tests",
        "uv run pytest",
        "python tests/runtests.py forms",
        "bin/test",
        "./scripts/run-tests.sh",
        "npm test",
        "pnpm --filter web test:unit",
        "npx vitest run",
        "node --test",
        "go test ./...",
        "cargo nextest run",
        "mvn clean verify",
        "./gradlew :app:testDebugUnitTest",
        "bundle exec rspec",
        "make check",
        "mise run test",
    ],
    "lint": ["ruff check .", "golangci-lint run", "npm run lint:tests", "make lint"],
    "types": ["mypy", "npx tsc --noEmit", "bun run typecheck", "yarn check-types"],
    "format": ["ruff format .", "gofmt -l .", "just fmt"],
    "build": ["make", "go build ./...", "npm run build", "cmake --build out", "turbo run build"],
    "install": ["pip install -e .", "npm ci", "python -m venv .venv", "make setup"],
    None: [
        "python reproduce_issue.py",
        "python test_edge_cases.py",
        "python test.py",
        "python -c 'import pytest'",
        "pytest --collect-only",
        "pytest --version",
        "npm run test:db:reset",
        "make deploy",
        "git commit -m test",
        "test -f setup.py",
    ],
}


@pytest.mark.parametrize(
    ("command", "purpose"), [(it, purpose) for purpose, some in PURPOSES.items() for it in some]
)
def test_a_commands_purpose_is_known_by_its_tool_or_by_the_name_of_its_task(command, purpose):
    assert purpose_of(main_parts(read_line(command))[0]) == purpose
