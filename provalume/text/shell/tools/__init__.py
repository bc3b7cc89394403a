"""All that is known about particular tools. `Tool` explains the columns.

To add a tool, add a row to its family's module, under its name or under "name subcommand". Several
names may share a row, with commas between them. A row needs only what the defaults in
`arguments.py` get wrong. Keys are computed from this table, so a changed row can regroup stored
commands.
"""

from provalume.text.shell.spec import Tool
from provalume.text.shell.tools import (
    javascript,
    languages,
    managers,
    python,
    systems,
    utilities,
    version_control,
    wrappers,
)

# Other names of a tool. The name that was typed becomes the runner.
NAMES = {
    "py.test": "pytest",
    "py": "python",
    "pypy": "python",
    "nodejs": "node",
    "gradlew": "gradle",
    "mvnw": "mvn",
    "gmake": "make",
    "apt": "apt-get",
    "mamba": "conda",
    "micromamba": "conda",
    "docker-compose": "docker compose",
    "podman-compose": "podman compose",
    "dotenv-cli": "dotenv",
    "django-admin": "django",
    "pnpx": "npx",
}
# Files in a project that are tools in their own right.
SCRIPTS = {"gradlew", "mvnw", "manage.py", "setup.py"}

# Flags of every tool that does work, unless its own row lists them.
COMMON = Tool(
    noise="-v -q --verbose --quiet --silent --verbosity= --color --colour --colors --no-color "
    "--no-colors --no-colour --ansi --no-ansi --progress --no-progress --log-level= --loglevel=",
    reads="--help -help",
    rehearses="--dry-run --dryrun --noop --simulate --what-if",
)
# Subcommands that are taken to read only, when their tool has no row.
READING = frozenset({"logs", "log", "status", "list", "ls", "show", "describe", "info"})
NOISE_VARIABLES = frozenset(
    {"NO_COLOR", "FORCE_COLOR", "CLICOLOR", "CLICOLOR_FORCE", "TERM", "COLUMNS", "PAGER"}
    | {"GIT_PAGER", "PYTHONUNBUFFERED", "PYTHONDONTWRITEBYTECODE", "PY_COLORS", "VERBOSE"}
    | {"RUST_BACKTRACE", "RUST_LOG", "CARGO_TERM_COLOR", "TF_LOG"}
)

_FAMILIES = (javascript, languages, managers, python, systems, utilities, version_control, wrappers)
TOOLS: dict[str, Tool] = {
    name: tool
    for family in _FAMILIES
    for names, tool in family.ROWS.items()
    for name in names.split(",")
}
