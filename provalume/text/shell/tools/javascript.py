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
_PACKAGE_RUNNER = RUNNER._replace(noise="-y|--yes --no-install --no", picks="-p|--package=")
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
    "bun test": Tool(
        Role.WORK,
        flags="--timeout= --preload= --coverage --rerun-each=",
        noise="--bail --reporter= --reporter-outfile= --only-failures",
        filters="-t|--test-name-pattern=",
        selects="-u|--update-snapshots --only",
        finds=_JS_TESTS.finds,
        telltale=r"^ [1-9]\d* fail$",
    ),
    "bun pm": Tool(subcommands=True, probes="ls bin why view hash whoami"),
    "npm config,pnpm config,yarn config": Tool(subcommands=True, probes="get list ls"),
    "bun build,yarn workspace,yarn publish,pnpm publish": Tool(Role.WORK),
    "npm run,yarn run,pnpm run,bun run": Tool(Role.WORK, subcommands=True),
    "bunx,yarn exec,yarn dlx,bun x": _PACKAGE_RUNNER,
    "npx,npm exec": _PACKAGE_RUNNER._replace(script="-c|--call="),
    "pnpm exec,pnpm dlx": _PACKAGE_RUNNER._replace(flags="-c|--shell-mode", takes_text=True),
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
    "biome": Tool(
        subcommands=True,
        flags="--unsafe --error-on-warnings --config-path=",
        noise="--reporter= --max-diagnostics= --colors=",
        filters="--only= --skip= --changed --staged --since=",
        selects="--write|--fix|--apply --diagnostic-level=",
        probes="explain rage",
        finds=r".",
        telltale=r"^Found \d+ errors?\.$",
    ),
    "deno": Tool(
        subcommands=True,
        flags="-A|--allow-all -c|--config= --import-map= -r|--reload --parallel --frozen",
        noise="--reporter= --fail-fast",
        filters="--filter= --ignore=",
        selects="--check --no-check --no-run --doc",
        probes="info doc outdated",
        installers="install add remove cache",
    ),
    "deno test": Tool(finds=_JS_TESTS.finds, telltale=r"^error: Test failed"),
    "deno task": Tool(goals=True, selects="-f|--filter= -r|--recursive", chdir="--cwd="),
    "turbo": Tool(
        subcommands=True,
        flags="--force --no-cache --cache= --concurrency= --parallel --env-mode=",
        noise="--continue --output-logs= --log-order= --log-prefix= --ui= --summarize --no-daemon",
        selects="-F|--filter= --affected --only",
        rehearses="--dry-run|--dry --graph",
        chdir="--cwd=",
        probes="ls query info bin",
        otherwise="run",
        telltale=r"^ ERROR +run failed",
    ),
    "turbo run": Tool(goals=True),
    "turbo prune,turbo watch,turbo gen,turbo daemon,turbo login,turbo link": Tool(Role.WORK),
    "nx": Tool(
        subcommands=True,
        flags="--skip-nx-cache|--skipNxCache --parallel= -c|--configuration=",
        noise="--output-style|--outputStyle= --nx-bail --tui=",
        selects="-t|--target|--targets= -p|--projects= --exclude= --base= --head= --all",
        probes="show graph list report",
        telltale=r"NX +Running targets? .* failed",
    ),
    "nx run": Tool(goals=True),
    "lerna": Tool(subcommands=True, noise="--stream", selects="--scope= --since", probes="ls list"),
    "lerna run": Tool(goals=True),
    "prettier": Tool(selects="-c|--check -w|--write", telltale=r"Code style issues"),
}
