"""JavaScript's package managers, test runners and checkers."""

from provalume.text.shell.model import Role
from provalume.text.shell.spec import Tool
from provalume.text.shell.tools.templates import RUNNER

_PACKAGES = Tool(
    subcommands=True,
    flags="-D|--save-dev -g|--global -f|--force --legacy-peer-deps --frozen-lockfile --immutable",
    noise="-s --no-fund --no-audit --reporter=",
    selects="-w|--workspace= -F|--filter= -r|--recursive --workspaces -t= --if-present",
    chdir="--prefix|--cwd|--dir|-C=",
    probes="ls list view info why outdated explain root whoami",
    installers="install ci add remove uninstall update upgrade rebuild link dedupe",
)
_SCRIPTED = _PACKAGES._replace(aliases="i=install t=run+test", otherwise="run")
_JS_TESTS = Tool(
    flags="-i|--runInBand -w|--maxWorkers= --ci --coverage --forceExit --detectOpenHandles",
    noise="--reporter= --reporters= --bail",
    filters="-t|--testNamePattern= -g|--grep=",
    selects="-c|--config= -u|--updateSnapshot -o --project= --passWithNoTests",
    reads="--showConfig",
    rehearses="--listTests --list",
    finds=r"[._](test|spec)\.\w+$|^[^.]*$",
)

ROWS = {
    "npm": _PACKAGES._replace(
        aliases="i=install add=install t=run+test test=run+test start=run+start run-script=run",
        telltale=r"^npm (ERR!|error) ",
    ),
    "yarn": _SCRIPTED._replace(aliases="=install", telltale=r"^error Command failed"),
    "pnpm": _SCRIPTED._replace(telltale=r"ELIFECYCLE|ERR_PNPM"),
    "bun": _PACKAGES._replace(aliases="i=install", otherwise="run"),
    "bun test,bun build,yarn workspace,yarn publish,pnpm publish": Tool(Role.WORK),
    "npm run,yarn run,pnpm run,bun run": Tool(Role.WORK, subcommands=True),
    "npx,bunx,npm exec,pnpm exec,pnpm dlx,yarn exec,yarn dlx,bun x": RUNNER._replace(
        noise="-y|--yes --no-install --no", picks="-p|--package="
    ),
    "jest,mocha": _JS_TESTS._replace(telltale=r"^Tests: +\d+ failed|^ +\d+ failing"),
    "vitest,playwright": _JS_TESTS._replace(subcommands=True, telltale=r"Test Files +\d+ failed"),
    "tsc": Tool(
        clusters=False,
        flags="--noEmit --skipLibCheck",
        noise="--pretty",
        selects="-p|--project= -b|--build",
        telltale=r"error TS\d+",
    ),
    "eslint": Tool(
        flags="--fix --ext=", noise="-f|--format=", selects="--quiet -c=", telltale=r"^✖ .*\([1-9]"
    ),
    "prettier": Tool(selects="-c|--check -w|--write", telltale=r"Code style issues"),
}
