"""Python's test runners, checkers and package managers."""

from provalume.text.shell.model import Role
from provalume.text.shell.spec import Tool
from provalume.text.shell.tools.templates import PROJECT, RUNNER, SYSTEM

_PIP = Tool(
    subcommands=True,
    flags="-e|--editable -U|--upgrade -i|--index-url= -c|--constraint= -t|--target= -f= --user "
    "--break-system-packages --pre --system --no-binary= --only-binary= --trusted-host=",
    noise="--disable-pip-version-check --progress-bar= -y|--yes",
    selects="-r|--requirement= --no-deps",
    probes="list outdated show freeze check index debug tree",
    installers="install uninstall sync",
    telltale=r"^ERROR: (Could not|No matching|Cannot install|Failed|Invalid req|.* pip )"
    r"|^error: (externally-managed|subprocess-exited|metadata-generation)",
)
_PYTHON_FILES = r"\.pyi?$|^[^.]*$"
_LINTER = Tool(selects="--check --diff -c -l", finds=_PYTHON_FILES)
_UNITTEST = Tool(
    flags="--parallel= --keepdb --noinput|--no-input --settings=",
    noise="-b|--buffer -f|--failfast",
    filters="-k=",
    selects="-s= -p= -t=",
    finds=r"(^|[./])test[^/]*$",
    dotted=True,
    telltale=r"^FAILED \((failures|errors)=",
)

ROWS = {
    "pytest": Tool(
        flags="-n|--numprocesses= -p= -W= -o= --dist= --timeout= --import-mode= --assert= --cov= "
        "--strict-markers --forked --basetemp= --rootdir=",
        noise="-x|--exitfirst --maxfail= -s --capture= -r= -l|--showlocals --tb= --no-header "
        "--no-summary --durations= --disable-warnings --junitxml|--junit-xml= --full-trace "
        "--show-capture= --log-cli-level= --cov-report= --ff --color=",
        filters="-k= --deselect= --ignore= --ignore-glob= --lf|--last-failed --sw|--stepwise",
        selects="-m= -c= --setup-only --doctest-modules --pyargs",
        reads="--fixtures --fixtures-per-test --markers --cache-show",
        rehearses="--co|--collect-only --setup-plan",
        finds=r"(^|/)(test_[^/]*|[^/]*_test)\.py$|^[^.]*$",
        telltale=r"^=* ?(\d+ \w+, )*\d+ (failed|errors?)\b.* in \d|^(FAILED|ERROR) \S+\.py"
        r"|no tests ran|^ERROR: (usage|not found|file or dir)|while loading conftest",
    ),
    "unittest,django test,manage.py test": _UNITTEST,
    "django,manage.py,setup.py,coverage,pre-commit": Tool(subcommands=True),
    "coverage run": Tool(starts="interpreter", noise="-a -p --branch --source=", inline="-m="),
    "mypy": Tool(
        noise="--pretty --show-error-codes --no-error-summary",
        selects="-p|--package= -m|--module= -c=",
        finds=_PYTHON_FILES,
        telltale=r"^Found \d+ errors? in \d+ file",
    ),
    "ruff": Tool(subcommands=True, noise="--output-format= --statistics"),
    "ruff check": _LINTER._replace(
        flags="--fix", telltale=r"^Found \d+ errors?(\.| \(.*[1-9]\d* rem)"
    ),
    "ruff format,black": _LINTER._replace(telltale=r"(?i)^would reformat"),
    "flake8,pylint,pyright,isort": _LINTER,
    "tox,nox": Tool(flags="-r|--recreate", selects="-e= -s= -k= -m=", telltale=r": FAIL code \d"),
    "sphinx-build,sphinx": Tool(flags="-D= -d= -j=", selects="-b= -M= -c= -W"),
    "venv,virtualenv,ensurepip": Tool(Role.INSTALL),
    "pip,uv pip": _PIP,
    "uv": PROJECT._replace(installers="sync add remove venv lock", flags="--extra= --group="),
    "uv tool,uv python,pipx": PROJECT,
    "uv run,uvx,uv tool run,pipx run": RUNNER._replace(
        flags="--with= --with-requirements= --extra= --group= --env-file= --from= --spec=",
        noise="--frozen --locked --no-sync --offline -m|--module",
        selects="--package= --project=",
        picks="-p|--python=",
    ),
    "poetry,pdm,pipenv,hatch,rye,pixi,bundle,composer": PROJECT,
    "poetry run,pipenv run,bundle exec": RUNNER,
    "pdm run,hatch run,rye run,pixi run": RUNNER._replace(own_words=True),
    "conda": SYSTEM._replace(installers="install create update remove", flags="-y -n|--name= -c="),
    "conda activate,conda deactivate": Tool(Role.SETUP),
    "conda run": RUNNER._replace(picks="-n|--name= -p|--prefix=", noise="--no-capture-output"),
}
