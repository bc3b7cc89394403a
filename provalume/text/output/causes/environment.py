"""Judge whether a failure lies outside the code."""

from provalume.text.memo import memo
from provalume.text.patterns import Hinted, verbose

# In lower case. These are no pattern, since compiling so long a one is a tenth of a hook's time.
_PHRASES = (
    # Something is not installed.
    *("no module named", "command not found", "executable not found", "executable file not found"),
    *("not recognized as an internal", "not recognized as the name", "bad interpreter"),
    *("not found in path", "not found in $path", "cannot open shared object", "cannot find -l"),
    *("library not found", "library not loaded", "cannot load such file", "can't find package"),
    *("could not find a package config", "could not find gem", "no required module provides"),
    *("was not found in the package", 'by not providing "find', ".lock': file exists"),
    *("distributionnotfound", "packagenotfounderror", "failed to spawn"),
    # The command line is wrong, or was run in the wrong place.
    *("arguments are required", "missing script", "flag provided but not", "can't open file"),
    *("not a git repository", "not a git command", "file or directory not found"),
    *("could not read package.json", "no makefile found", "go.mod file not found"),
    *("settings are not configured", "environment variable", "unbound variable"),
    *("dubious ownership", "identity unknown"),
    # The machine refuses.
    *("permission denied", "operation not permitted", "read-only file system", "no space left"),
    *("too many open files", "cannot allocate memory", "address already in use"),
    *("access is denied", "are you root", "could not get lock"),
    # A package manager refuses.
    *("pep 668", "break-system-packages", "no matching distribution", "no matching version"),
    *("could not find a version", "unable to locate package", "no installation candidate"),
    *("resolutionimpossible", "no solution found", "minversion", "could not resolve dependenc"),
    *("requires python", "requires a different python", "unmet dependencies"),
    *("no virtual environment", "unsupportedclassversion"),
    # The network fails.
    *("connection refused", "connection reset", "connection timed out", "could not resolve host"),
    *("could not resolve proxy", "name or service not known", "name resolution", "no such host"),
    *("network is unreachable", "host is unreachable", "no route to host", "unknownhost"),
    *("failed to connect", "couldn't connect", "could not connect", "cannot connect"),
    *("can't connect", "unable to connect", "host key verification", "ssl certificate"),
    "authentication failed",
    # The locale is missing.
    *("unsupported locale", "change locale", "setting locale"),
)
_CODES = (
    "eacces|eperm|enospc|eaddrinuse|eresolve|ebadengine|e404"
    "|econnrefused|econnreset|enotfound|eai_again"
)
# The same kinds, where words vary. They are given text in lower case too.
_FORMS = (
    Hinted(
        "not found",
        r"(?:\d:\ \S+: | linker\ \S+ | module\ '[\w.]+' | glibc_[\d.]+')\ not\ found",
    ),
    Hinted(
        "cannot find|could not find|can't locate",
        r"""
          cannot\ find\ (?:module|package)\ ['"](?![./]|[a-z]:) | can't\ locate\ \S+\ in\ @inc
        | could\ not\ find\ (?:\w+\ \(missing | .cargo\.toml)
        """,
    ),
    Hinted(
        "not installed|env: |enoent|usage:|cd: ",
        r"\bnot\ installed | \benv:\ .*no\ such | spawn\ \S+\ enoent | ^usage: | \bcd:\ ",
    ),
    Hinted(
        "option|flag|switch|command|choice|argument",
        r"""
          (?:unrecogni[sz]ed|unknown|invalid|illegal|no\ such|bad)
          \ (?:command[\ -]line\ )?
          (?:option|flag|switch|(?:sub)?command(?!\ name)|choice|arguments?:)
        | (?:unknown|unexpected)\ argument\ ['"`]?-
        """,
    ),
    Hinted(_CODES, rf"\b(?:{_CODES})\b"),
    Hinted(
        "externally|certificate|needs at least|was refused|codec",
        r"""
          externally.managed | certificate.verify.failed | needs\ at\ least\ \w+\ v?\d
        | connection\ to\ the\ server\ \S+\ was\ refused | '(?:ascii|charmap|latin-1|cp\d+)'\ codec
        """,
    ),
)
_UNSET_VARIABLE = Hinted(
    "missing | set|is required",
    r"""
      (?i:missing)\ [A-Z]+_[A-Z_]+\b
    | \b[A-Z]+_[A-Z_]+\ (?i:is\ not\ set|must\ be\ set|is\ required)
    """,
)
_ASSERTED = verbose(r"(?m)^(?:E\ +)?(?:assert\ |AssertionError|expect\()")


@memo
def is_environmental(cause: str) -> bool:
    """Tell whether a cause lies in the machine or the invocation, which no edit will cure."""
    lowered = cause.lower()
    said = any(map(lowered.__contains__, _PHRASES)) or any(it.search(lowered) for it in _FORMS)
    return bool(said or _UNSET_VARIABLE.search(cause)) and not _ASSERTED.search(cause)
