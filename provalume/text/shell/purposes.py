"""What a command is run for: to test, lint, check types, format, build or install."""

import posixpath
import re
from enum import StrEnum
from functools import lru_cache

from provalume.text.patterns import lazy
from provalume.text.shell.model import Role, Work


class Purpose(StrEnum):
    TEST = "test"
    LINT = "lint"
    TYPES = "types"
    FORMAT = "format"
    BUILD = "build"
    INSTALL = "install"


# Tools, or their subcommands, with commas between them.
_TOOLS = {
    Purpose.TEST: "pytest,unittest,nose2,tox,nox,django test,manage.py test,setup.py test,jest,"
    "mocha,vitest,ava,karma,playwright test,cypress run,bun test,deno test,go test,gotestsum,"
    "ginkgo,cargo test,cargo nextest,dotnet test,rspec,rails test,phpunit,pest,ctest,meson test,"
    "bazel test,mix test,swift test,flutter test,dart test,hatch test,bats,prove",
    Purpose.LINT: "ruff check,flake8,pylint,pre-commit run,lint-imports,eslint,oxlint,stylelint,"
    "biome check,biome lint,biome ci,deno lint,golangci-lint run,go vet,staticcheck,cargo clippy,"
    "rubocop,standardrb,phpcs,clang-tidy,cppcheck,shellcheck,ktlint",
    Purpose.TYPES: "mypy,pyright,basedpyright,ty check,pyrefly check,tsc,vue-tsc,tsgo,"
    "svelte-check,deno check,cargo check,phpstan,psalm,srb tc",
    Purpose.FORMAT: "ruff format,black,isort,prettier,biome format,deno fmt,gofmt,gofumpt,"
    "goimports,go fmt,golangci-lint fmt,cargo fmt,rustfmt,dotnet format,clang-format,php-cs-fixer",
    Purpose.BUILD: "build,uv build,poetry build,hatch build,setup.py build,setup.py build_ext,"
    "vite build,next build,webpack,esbuild,tsup,bun build,go build,cargo build,dotnet build,"
    "meson compile,bazel build,swift build,mix compile",
}
_BY_ACTION = {name: purpose for purpose, names in _TOOLS.items() for name in names.split(",")}

# These run a task that the project defines, so only the task's name tells what it is for.
_TASK_RUNNER = lazy(
    r"(?:(?:npm|yarn|pnpm|bun|mise|turbo|nx|lerna|composer|pdm|hatch|pixi) run|deno task"
    r"|yarn workspace|make|ninja|just|task|rake|mise|turbo|nx|composer|mvn|gradle|poe|invoke)"
    r"(?: |$)"
)
# The first word of a task's name that is listed here decides, as `lint` does in `lint:tests`.
_TASK_WORDS = {
    **dict.fromkeys(("test", "tests", "spec", "e2e", "unittest", "pytest"), Purpose.TEST),
    **dict.fromkeys(("lint", "vet", "clippy", "eslint", "rubocop"), Purpose.LINT),
    **dict.fromkeys(("typecheck", "types", "type", "tsc", "mypy"), Purpose.TYPES),
    **dict.fromkeys(("fmt", "format", "prettier"), Purpose.FORMAT),
    **dict.fromkeys(("build", "compile", "assemble", "package", "all"), Purpose.BUILD),
    **dict.fromkeys(("setup", "bootstrap", "deps"), Purpose.INSTALL),
}
_WHOLE_CHECKS = ("check", "verify", "ci")
# A task such as `test:db:reset` or `build:watch` is named after a purpose that it does not serve.
_SIDE_TASKS = frozenset({"clean", "reset", "watch", "serve", "up", "down", "deploy", "publish"})
# A project's own runner. `test_cart.py` is one test, and `test.py` is mostly an experiment.
_RUNNER_SCRIPT = lazy(
    r"run[_-]?(?:all[_-])?(tests?|lint)(?:\.\w+)?"
    r"|(tests?|check|ci|lint|build|typecheck|format|bootstrap|setup)(?:\.(?:sh|bash))?"
)


@lru_cache(512)
def purpose_of(work: Work) -> Purpose | None:
    """None for a command that serves none of these purposes, or is not known to."""
    if work.role is Role.INSTALL:
        return Purpose.INSTALL
    if work.role is not Role.WORK or work.routine:
        return None
    words = work.action.split()
    for size in range(len(words), 0, -1):
        if purpose := _BY_ACTION.get(" ".join(words[:size])):
            return purpose
    if work.action == "./script":
        named = _RUNNER_SCRIPT.fullmatch(posixpath.basename(work.tool))
        return _of_task(named[1] or named[2], work.tool) if named else None
    if work.tool in ("node", "tsx") and "--test" in work.scope:
        return Purpose.TEST
    if work.tool == "cmake" and any(it.startswith("--build") for it in work.scope):
        return Purpose.BUILD
    return _of_tasks(work)


def is_task(work: Work) -> bool:
    """Whether a command runs a task that the project defines, as `make lint` does."""
    return _TASK_RUNNER.match(work.action) is not None


def _of_tasks(work: Work) -> Purpose | None:
    call = work.family.rpartition("&& ")[2]
    if not (runner := _TASK_RUNNER.match(call)):
        return None
    tasks = call[runner.end() :].split() or work.targets[:2]
    if not tasks:
        return Purpose.BUILD if work.tool in ("make", "ninja") else None
    found = [purpose for task in tasks if (purpose := _of_task(task, work.tool))]
    # `mvn clean compile test` is run for its tests.
    return min(found, key=list(Purpose).index, default=None)


def _of_task(task: str, tool: str) -> Purpose | None:
    words = [it.lower() for it in re.findall(r"[A-Z]?[a-z\d]+", task)]
    if _SIDE_TASKS.intersection(words):
        return None
    if task in _WHOLE_CHECKS:
        is_script = tool in ("npm", "yarn", "pnpm", "bun") and task == "check"
        return Purpose.LINT if is_script else Purpose.TEST
    return next((_TASK_WORDS[word] for word in words if word in _TASK_WORDS), None)
