"""All that is known about particular tools. `Tool` explains the columns.

To add a tool, add a row under its name, or under "name subcommand". A row needs only what the
defaults in `arguments.py` get wrong. Keys are computed from this table, so a changed row can
regroup stored commands.
"""

from provalume.text.shell.model import Role
from provalume.text.shell.spec import Tool

PROBE, SETUP, EDIT, INSTALL, WORK = Role.PROBE, Role.SETUP, Role.EDIT, Role.INSTALL, Role.WORK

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

_PIP = Tool(
    subcommands=True,
    flags="-e|--editable -U|--upgrade -i|--index-url= -c|--constraint= -t|--target= -f= --user "
    "--break-system-packages --pre --system --no-binary= --only-binary= --trusted-host=",
    noise="--disable-pip-version-check --progress-bar= -y|--yes",
    selects="-r|--requirement= --no-deps",
    probes="list show freeze check index debug tree",
    installers="install uninstall sync",
    telltale=r"^ERROR: (Could not|No matching|Cannot install|Failed|Invalid req|.* pip )"
    r"|^error: (externally-managed|subprocess-exited|metadata-generation)",
)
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
_COMPILER = Tool(
    clusters=False,
    flags="-o= -I= -L= -D= -x= -isystem= -include=",
    placed="-l=",
    selects="-c -E -S -fsyntax-only",
    telltale=r"^\S+\.(c|cc|cpp|h|hpp):\d+:\d+: (fatal )?error|^collect2: error",
)
_CONTAINERS = Tool(
    subcommands=True,
    flags="-e|--env= -v|--volume= -p|--publish= -u|--user= -w|--workdir= --rm --name= "
    "--network= --platform= --build-arg= --entrypoint= --build --pull --mount= --env-file=",
    noise="--progress= -i -t -T",
    selects="-f|--file= --target= --profile=",
    detaches="-d|--detach",
    chores="login logout pull push tag stop kill rm rmi",
    probes="ps images logs inspect info ls top stats config",
    telltale=r"^(Error response from daemon|Cannot connect to the Docker|ERROR: failed to)",
)
_TERRAFORM = Tool(
    subcommands=True,
    clusters=False,
    flags="-var= -var-file= -out= -backend-config= -auto-approve -upgrade",
    noise="-no-color -compact-warnings -json",
    selects="-target= -destroy",
    chdir="-chdir=",
    probes="show output",
    telltale=r"^(│ )Error: ",
)
_SYSTEM = Tool(
    subcommands=True,
    flags="-y|--yes|--assume-yes",
    probes="list search show info policy",
    installers="install reinstall add remove uninstall del purge update upgrade",
    telltale=r"^E: ",
)
_PROJECT = Tool(
    subcommands=True,
    chdir="-C|--directory=",
    probes="show list tree info graph",
    installers="install sync add remove update require",
)
_RUNNER = Tool(WORK, starts="runner")

# A key may hold several names, with commas between them.
_ROWS: dict[str, Tool] = {
    # The shell and the file utilities
    "cd,pushd,popd,export,unset,set,source,.,shopt,alias,unalias,declare,typeset,local,readonly,"
    "ulimit,umask,trap,deactivate,hash,exit,return,break,continue,shift,disown,:": Tool(SETUP),
    "ls,pwd,echo,printf,true,wc,stat,file,du,df,tree,date,whoami,id,uname,hostname,printenv,"
    "basename,dirname,realpath,readlink,nproc,free,ps,seq,yes,md5sum,sha1sum,sha256sum,whereis,"
    "locale,ss,netstat,fd,jobs": Tool(PROBE),
    "sleep": Tool(PROBE, routine=True),
    "kill,pkill,killall": Tool(clusters=False, routine=True),
    "eval": Tool(Role.SCRIPT),
    "test,[,[[,((,which,type,false,cmp,pgrep,lsof,read,wait": Tool(PROBE, silent=True),
    "cat,tac,nl,less,more,bat,sort,uniq,cut,tr,column,od,xxd,hexdump,strings,jq,zcat,rev,paste,"
    "fold,comm,man,journalctl,dmesg": Tool(PROBE, quotes=True),
    "head,tail": Tool(PROBE, flags="-n= -c=", quotes=True),
    "grep,egrep,fgrep,zgrep,rg,ag,ack,diff": Tool(
        PROBE, flags="-A= -B= -C= -m= -e=", silent=True, quotes=True
    ),
    "sed,awk,gawk,yq": Tool(PROBE, flags="-e= -f= -F=", edits="-i|--in-place", quotes=True),
    "find": Tool(PROBE, clusters=False, edits="-delete"),
    "xargs": Tool(PROBE, flags="-n= -I= -P= -d= -L=", starts="remote", quotes=True),
    "mv,rm,cp,mkdir,rmdir,touch,ln,chmod,chown,tee,truncate,unzip,gunzip,mktemp": Tool(EDIT),
    "patch,apply_patch": Tool(EDIT, reads="--dry-run", telltale=r"FAILED|can't find file to patch"),
    "tar": Tool(flags="-f= -C=", reads="-t", edits="-x"),
    "ssh": Tool(
        flags="-i= -p= -o= -l= -F= -J= -L=",
        detaches="-f",
        starts="remote",
        routine=True,
        quotes=True,
    ),
    "scp,sftp,ping": Tool(flags="-i= -P= -o= -F= -J=", routine=True),
    "rsync": Tool(flags="-e=", rehearses="-n|--dry-run", routine=True),
    "wget": Tool(
        flags="-O|--output-document= -o= -P= --header=",
        routine=True,
        telltale=r" ERROR \d{3}: |^Connecting to .* failed: ",
        relays=r"-O -( |$)",
    ),
    "curl": Tool(
        flags="-H|--header= -u|--user= -k|--insecure -L|--location -m|--max-time= -x|--proxy= -b= "
        "-A= -o|--output= -O|--remote-name",
        noise="-s -S|--show-error -i|--include -w|--write-out= -#",
        selects="-X|--request= -d|--data= --data-raw= --data-binary= --json= -F= -I -f|--fail",
        routine=True,
        relays=r"^(?!(.* )?(-O|-o (?!-)))",
    ),
    # Wrappers
    "timeout,gtimeout": Tool(starts="wrapper", skips=1, noise="-s|--signal= -k|--kill-after="),
    "time,nohup,exec,builtin,unbuffer,chronic,caffeinate": Tool(starts="wrapper", noise="-f= -o="),
    "nice,ionice,stdbuf": Tool(starts="wrapper", noise="-n= -c= -o= -e= -i="),
    "setsid": Tool(starts="wrapper", forks=True),
    "screen,systemd-run,daemonize,at,batch": Tool(forks=True),
    "command": Tool(PROBE, starts="wrapper", reads="-v -V", silent=True),
    "env,cross-env": Tool(PROBE, starts="wrapper", flags="-i -u|--unset=", chdir="-C|--chdir="),
    "sudo,doas": Tool(
        starts="runner", flags="-u|--user= -g=", noise="-n -E -H", detaches="-b|--background"
    ),
    "xvfb-run": Tool(starts="runner", noise="-a -s="),
    "provalume": Tool(
        subcommands=True,
        probes="preflight recall explain memories events status doctor audit replay duplicates",
        quotes=True,
    ),
    "provalume run": Tool(starts="wrapper"),
    # Interpreters
    "python": Tool(starts="interpreter", flags="-W= -X=", noise="-u -B", inline="-c= -m="),
    "bash,sh,zsh,dash": Tool(
        starts="interpreter", flags="-o=", noise="-x -l|--login", rehearses="-n", inline="-c"
    ),
    "node,tsx,ts-node": Tool(
        starts="interpreter",
        flags="-r|--require= --import= --loader=",
        selects="--test -c|--check",
        inline="-e|--eval= -p|--print=",
    ),
    "ruby,perl": Tool(starts="interpreter", flags="-I= -M= -r=", inline="-e|-E=", edits="-i"),
    "php": Tool(starts="interpreter", flags="-d=", selects="-l", inline="-r="),
    # Version control
    "git": Tool(
        subcommands=True,
        flags="-c=",
        noise="--no-pager",
        chdir="-C=",
        probes="status rev-parse rev-list ls-files ls-tree ls-remote describe merge-base shortlog "
        "for-each-ref show-ref check-ignore name-rev count-objects",
        editors="checkout switch restore apply am reset clean mv rm revert cherry-pick",
        chores="add commit fetch pull push tag remote gc clone init branch config prune worktree "
        "merge rebase",
        telltale=r"^fatal: |^error: (pathspec|failed to push|Your local|patch failed|No such rem)"
        r"|^CONFLICT |^No stash entries",
    ),
    "git log,git show,git blame,git cat-file,git reflog": Tool(PROBE, quotes=True),
    "git diff,git grep": Tool(PROBE, quotes=True, silent=True),
    "git stash": Tool(EDIT, subcommands=True, flags="-m=", probes="list show"),
    "git commit": Tool(
        flags="-a|--all",
        selects="-m|--message= -F= -n|--no-verify",
        telltale=r"^fatal: |^nothing (added )?to commit|^no changes added",
    ),
    "git push": Tool(
        flags="-u|--set-upstream -f|--force --force-with-lease",
        selects="-d",
        rehearses="-n|--dry-run",
    ),
    "git pull": Tool(flags="-r|--rebase --ff-only"),
    "git branch,git tag": Tool(reads="-l|--list -a -r -v --show-current --contains", silent=True),
    "git remote,git worktree": Tool(subcommands=True, reads="-v", probes="list show get-url"),
    "git config": Tool(reads="--get -l|--list", silent=True),
    "gh": Tool(subcommands=True, quotes=True),
    "gh pr,gh issue,gh run,gh repo": Tool(subcommands=True, probes="view list diff checks status"),
    # Python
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
    "venv,virtualenv,ensurepip": Tool(INSTALL),
    "pip,uv pip": _PIP,
    "uv": _PROJECT._replace(installers="sync add remove venv lock", flags="--extra= --group="),
    "uv tool,uv python,pipx": _PROJECT,
    "uv run,uvx,uv tool run,pipx run": _RUNNER._replace(
        flags="--with= --with-requirements= --extra= --group= --env-file= --from= --spec=",
        noise="--frozen --locked --no-sync --offline -m|--module",
        selects="--package= --project=",
        picks="-p|--python=",
    ),
    "poetry,pdm,pipenv,hatch,rye,pixi,bundle,composer": _PROJECT,
    "poetry run,pdm run,pipenv run,hatch run,rye run,pixi run,bundle exec": _RUNNER,
    "conda": _SYSTEM._replace(installers="install create update remove", flags="-y -n|--name= -c="),
    "conda activate,conda deactivate": Tool(SETUP),
    "conda run": _RUNNER._replace(picks="-n|--name= -p|--prefix=", noise="--no-capture-output"),
    "nvm,pyenv": Tool(subcommands=True, probes="ls versions which", installers="install"),
    "nvm use,pyenv shell,pyenv activate": Tool(SETUP),
    # JavaScript
    "npm": _PACKAGES._replace(
        aliases="i=install add=install t=run+test test=run+test start=run+start run-script=run",
        telltale=r"^npm (ERR!|error) ",
    ),
    "yarn": _SCRIPTED._replace(aliases="=install", telltale=r"^error Command failed"),
    "pnpm": _SCRIPTED._replace(telltale=r"ELIFECYCLE|ERR_PNPM"),
    "bun": _PACKAGES._replace(aliases="i=install", otherwise="run"),
    "bun test,bun build,yarn workspace,yarn publish,pnpm publish": Tool(WORK),
    "npm run,yarn run,pnpm run,bun run": Tool(WORK, subcommands=True),
    "npx,bunx,npm exec,pnpm exec,pnpm dlx,yarn exec,yarn dlx,bun x": _RUNNER._replace(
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
    # Compiled languages
    "cargo": Tool(
        subcommands=True,
        flags="-F|--features= -j|--jobs= -r|--release --locked --offline --no-default-features "
        "--test-threads= -D= -W=",
        noise="--nocapture --show-output --no-fail-fast --message-format= --color=",
        selects="-p|--package= --lib --bins --bin= --test= --tests --doc --example= --no-run -A= "
        "--manifest-path= --workspace --all-targets --all-features --target=",
        aliases="t=test b=build c=check r=run",
        probes="tree metadata search",
        installers="install add fetch update",
        telltale=r"^error(\[E\d+\]|: (could not compile|test failed))",
    ),
    "go": Tool(
        subcommands=True,
        clusters=False,
        flags="-o= -p= -timeout= -mod= -ldflags= -parallel= -cover -coverprofile=",
        noise="-x -json -failfast -count=",
        filters="-run= -skip= -short",
        selects="-tags= -race -bench= -c",
        rehearses="-list= -n",
        chdir="-C=",
        probes="env list doc",
        installers="get install",
        telltale=r"^(--- FAIL|FAIL\t)|^\S+\.go:\d+:\d+: ",
    ),
    "go test,go vet,go build": Tool(finds=r"(?<!\.go)$", recursion="..."),
    "go mod": Tool(INSTALL, subcommands=True, probes="graph why"),
    "gcc,g++,cc,c++,clang,clang++": _COMPILER,
    "make,ninja": Tool(
        goals=True,
        settings=True,
        flags="-j|--jobs -B|--always-make",
        noise="-s -k|--keep-going --no-print-directory",
        selects="-f|--file= -i -t -q",
        rehearses="-n|--dry-run|--just-print",
        chdir="-C|--directory=",
        telltale=r"^g?make(\[\d+\])?: \*\*\* |^ninja: (error|build stopped)",
    ),
    "just,task,rake": Tool(goals=True, settings=True, selects="-l -T", rehearses="-n|--dry-run"),
    "cmake": Tool(
        clusters=False,
        flags="-D= -G= -j|--parallel --config=",
        selects="-S= -B= --build= --install= -t|--target= --preset= -E= -P=",
        telltale=r"^CMake Error",
    ),
    "ctest": Tool(
        clusters=False,
        flags="-j|--parallel -C=",
        noise="-V -VV --output-on-failure",
        filters="-R= -E= -L= -LE= --rerun-failed",
        selects="-I= --preset=",
        rehearses="-N|--show-only",
        chdir="--test-dir=",
        telltale=r"^The following tests FAILED",
    ),
    "mvn": Tool(
        goals=True,
        clusters=False,
        flags="-T= -s= -U -o|--offline -am",
        noise="-B|--batch-mode -e -X -ntp|--no-transfer-progress",
        selects="-pl|--projects= -f|--file= -P= -rf= -N -fn",
        telltale=r"BUILD FAILURE|^\[ERROR\] Failed to execute goal",
    ),
    "gradle": Tool(
        goals=True,
        clusters=False,
        flags="--offline --refresh-dependencies --rerun-tasks",
        noise="-i|--info -d|--debug -s|--stacktrace --console= --warning-mode= --continue --scan",
        filters="--tests= -x|--exclude-task=",
        rehearses="-m|--dry-run",
        chdir="-p|--project-dir=",
        telltale=r"^BUILD FAILED",
    ),
    "java,javac": Tool(clusters=False, flags="-cp|-classpath= -d=", selects="-jar="),
    "dotnet": Tool(
        subcommands=True,
        clusters=False,
        flags="-c|--configuration= -r|--runtime= -o|--output=",
        noise="-v|--verbosity= --nologo -l|--logger=",
        filters="--filter=",
        selects="--project= -f|--framework= -t",
        installers="restore add",
        telltale=r"^Build FAILED|^Failed! +-|: error (CS|MSB|NU)\d+",
    ),
    # Ruby and PHP
    "rspec": Tool(
        noise="-f|--format= -b|--backtrace --fail-fast",
        filters="-e|--example= --only-failures",
        selects="-t|--tag=",
        finds=r"_spec\.rb$|^[^.]*$",
        telltale=r"^\d+ examples?, [1-9]\d* failure",
    ),
    "rails": Tool(subcommands=True, settings=True, selects="-n="),
    "phpunit": Tool(noise="--testdox", filters="--filter=", telltale=r"^(FAILURES|ERRORS)!"),
    # Systems
    "apt-get,apt-cache,apk,dnf,yum,brew,gem,rustup": _SYSTEM,
    "docker,podman": _CONTAINERS,
    "docker compose,docker buildx,docker image,docker container,docker volume,docker network,"
    "podman compose": Tool(subcommands=True, probes=_CONTAINERS.probes, quotes=True),
    "docker build,docker buildx build,podman build": Tool(flags="-t|--tag=", noise="-q"),
    "docker run,docker exec,docker compose run,docker compose exec,podman run,podman exec": Tool(
        starts="remote", quotes=True
    ),
    "docker compose down": Tool(flags="-v|--volumes"),
    "kubectl,helm": Tool(
        subcommands=True,
        noise="-o|--output=",
        selects="-n|--namespace= -f|--filename= -k= -l|--selector= -c= --context=",
        probes="get describe logs top explain list status",
        quotes=True,
        telltale=r"^Error from server",
    ),
    "kubectl exec": Tool(flags="-i|--stdin -t|--tty"),
    "systemctl": Tool(
        subcommands=True,
        detaches="--no-block",
        probes="status show cat is-active is-enabled is-failed list-units list-unit-files",
        quotes=True,
    ),
    "aws logs": Tool(
        WORK,
        subcommands=True,
        probes="tail get-log-events filter-log-events describe-log-groups describe-log-streams",
    ),
    "terraform,tofu": _TERRAFORM,
    "psql,mysql": Tool(
        flags="-h= -p= -U= -u= -v=",
        selects="-c= -e= -f= -d=",
        inspects=r"(?i)\\[dl]\w*\+?( \S+)?|(show|describe) [^;]*;?",
    ),
    "sqlite3": Tool(
        clusters=False, inspects=r"\.(tables|schema|fullschema|indexes|databases|dbinfo|dump)\b.*"
    ),
}

TOOLS = {name: tool for names, tool in _ROWS.items() for name in names.split(",")}
