"""The tools of Rust, Go, C and C++, Java, .NET, Ruby and PHP, and the build systems."""

from provalume.text.shell.model import Role
from provalume.text.shell.spec import Tool

_COMPILER = Tool(
    clusters=False,
    flags="-o= -I= -L= -D= -x= -isystem= -include=",
    placed="-l=",
    selects="-c -E -S -fsyntax-only",
    telltale=r"^\S+\.(c|cc|cpp|h|hpp):\d+:\d+: (fatal )?error|^collect2: error",
)

ROWS = {
    # Compiled languages
    "cargo": Tool(
        subcommands=True,
        flags="-F|--features= -j|--jobs= -r|--release --locked --offline --no-default-features "
        "--test-threads= -D= -W=",
        noise="--nocapture --show-output --no-fail-fast --message-format= --color=",
        selects="-p|--package= --lib --bins --bin= --test= --tests --doc --example= --no-run -A= "
        "--manifest-path= --workspace --all-targets --all-features --target=",
        picks="+",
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
    "go mod": Tool(Role.INSTALL, subcommands=True, probes="graph why"),
    "go tool": Tool(subcommands=True, probes="cover pprof"),
    "golangci-lint": Tool(
        subcommands=True,
        flags="--timeout= -j|--concurrency= --fix",
        noise="--out-format= --output.text.path= --output.json.path= --max-same-issues= "
        "--max-issues-per-linter= --show-stats --color=",
        selects="-c|--config= -E|--enable= -D|--disable= --enable-only= -n|--new --new-from-rev= "
        "--build-tags=",
        masks="--issues-exit-code=",
        probes="linters formatters",
        telltale=r"^[1-9]\d* issues:$",
    ),
    "golangci-lint run,staticcheck": Tool(finds=r"(?<!\.go)$", recursion="..."),
    # These list or print what is badly formatted, and exit 0 all the same.
    "gofmt,gofumpt,goimports": Tool(
        clusters=False, flags="-s -e -r= -local=", masks="-l -d", edits="-w", finds=r"."
    ),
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
}
